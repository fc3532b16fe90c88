#include "src/schur/shape.h"

#include <inttypes.h>

#include "lib/call/memory.h"

enum {
    MOST_PARTS = 1 << 20
};

kdelb_status schur_check_list(scope *call, const char *name, const int64_t *list, size_t count,
                              size_t most)
{
    REQUIRE(call, list || count == 0, "%s is null, but count is %zu", name, count);
    if (count > most) {
        return FAIL(call, KDELB_ERROR_LIMIT, "%s has %zu elements, past the limit of %zu", name,
                    count, most);
    }
    for (size_t i = 0; i < count; i++) {
        REQUIRE(call, list[i] >= 0, "%s[%zu] is %" PRId64 ", but it must not be negative", name, i,
                list[i]);
    }
    return KDELB_OK;
}

/* Copies the nonzero parts in descending order. */
static kdelb_status copy_parts(scope *call, const int64_t *parts, size_t count, shape *form)
{
    int64_t *kept = NULL;
    ALLOCATE(call, kept, count);
    bool rises = false;
    bool falls = false;
    for (size_t i = 0; i < count; i++) {
        if (parts[i] == 0) {
            continue;
        }
        const int64_t before = form->length > 0 ? kept[form->length - 1] : parts[i];
        rises |= parts[i] > before;
        falls |= parts[i] < before;
        REQUIRE(call, !(rises && falls),
                "parts[%zu] is %" PRId64 " after %" PRId64
                ", but parts must be in descending or ascending order",
                i, parts[i], before);
        if (parts[i] > MOST_SCHUR_COUNT - form->cells) {
            return FAIL(call, KDELB_ERROR_LIMIT,
                        "parts[%zu] is %" PRId64 ", which takes the shape past 2^62 cells", i,
                        parts[i]);
        }
        form->cells += parts[i];
        kept[form->length++] = parts[i];
    }
    for (size_t i = 0; rises && i < form->length / 2; i++) {
        const int64_t held = kept[i];
        kept[i] = kept[form->length - 1 - i];
        kept[form->length - 1 - i] = held;
    }
    form->parts = kept;
    return KDELB_OK;
}

static kdelb_status schur_new(scope *call, const int64_t *parts, size_t count, kdelb_schur **out)
{
    REQUIRE(call, out, "out is null");
    *out = NULL;
    TRY(schur_check_list(call, "parts", parts, count, MOST_PARTS));
    kdelb_schur *schur = NULL;
    ALLOCATE_ZEROED(call, schur, 1);
    TRY(copy_parts(call, parts, count, &schur->form));
    schur->settings = call->settings;
    schur->memory = memory_detach(call);
    *out = schur;
    return KDELB_OK;
}

kdelb_status kdelb_schur_new(const kdelb_context *context, const int64_t *parts, size_t count,
                             kdelb_schur **out)
{
    scope call;
    scope_begin(&call, context);
    return scope_end(&call, schur_new(&call, parts, count, out));
}

void kdelb_schur_free(kdelb_schur *schur)
{
    if (schur) {
        arena_free(schur->memory);
    }
}
