#include "lib/call/memory.h"
#include "lib/call/parallel.h"
#include "lib/call/sized.h"

typedef struct context_handle {
    kdelb_context settings;
    arena memory;
} context_handle;

static kdelb_status context_new(scope *call, const kdelb_context_options *given,
                                kdelb_context **out)
{
    REQUIRE(call, out, "out is null");
    *out = NULL;
    kdelb_context_options options;
    TRY(sized_read(call, given, SIZE_THROUGH(kdelb_context_options, progress_user), &options,
                   sizeof options));
    if (options.threads > MOST_THREADS) {
        return FAIL(call, KDELB_ERROR_LIMIT, "options->threads is %zu, past the limit of %d",
                    options.threads, MOST_THREADS);
    }
    context_handle *handle = NULL;
    ALLOCATE(call, handle, 1);
    handle->settings = (kdelb_context){.threads = options.threads,
                                       .memory_limit = options.memory_limit,
                                       .progress = options.progress,
                                       .progress_user = options.progress_user};
    handle->memory = memory_detach(call);
    *out = &handle->settings;
    return KDELB_OK;
}

kdelb_status kdelb_context_new(const kdelb_context_options *options, kdelb_context **out)
{
    scope call;
    scope_begin(&call, NULL);
    return scope_end(&call, context_new(&call, options, out));
}

void kdelb_context_free(kdelb_context *context)
{
    if (context) {
        arena_free(((context_handle *)context)->memory);
    }
}
