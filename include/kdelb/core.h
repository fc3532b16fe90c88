/* Statuses, messages and the context.
 *
 * Rules for the whole library:
 * - A failure returns a status and sets this thread's message. It frees what it took, and leaves
 *   handles usable and outputs unspecified. Nothing prints, exits or aborts.
 * - A failed constructor stores null, and every *_free accepts null.
 * - A handle copies what it needs, so inputs and handles may be freed in any order. A callback and
 *   its `user` pointer must outlive every handle made from them.
 * - A const handle may be used from many threads at once. Callbacks run on the calling thread.
 * - Every *_options and *_info struct starts with `size`, which the caller sets to its sizeof. A
 *   zero field means the default, and a null options pointer means all defaults. */
#ifndef KDELB_CORE_H
#define KDELB_CORE_H

#include <stddef.h>
#include <stdint.h>

#define KDELB_VERSION_MAJOR 1
#define KDELB_VERSION_MINOR 0
#define KDELB_VERSION_PATCH 0

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t kdelb_status;
enum {
    KDELB_OK = 0,
    KDELB_ERROR_ARGUMENT = 1,    /* null, wrong shape, NaN or infinity, value outside its domain */
    KDELB_ERROR_UNSUPPORTED = 2, /* a valid request that this method or number type cannot serve */
    KDELB_ERROR_ACCURACY = 3,    /* the accuracy asked for cannot be guaranteed */
    KDELB_ERROR_RANGE = 4,       /* the result does not fit the output's type */
    KDELB_ERROR_SINGULAR = 5,    /* a division by zero, or a matrix with no inverse */
    KDELB_ERROR_LIMIT = 6,       /* past a stated limit of size or memory */
    KDELB_ERROR_MEMORY = 7,      /* the system refused an allocation */
    KDELB_ERROR_CALLBACK = 8,    /* a callback returned nonzero, or broke its promise */
    KDELB_ERROR_CANCELLED = 9    /* the progress callback returned nonzero */
};

/* The constant's name, such as "KDELB_ERROR_RANGE". A static string, never null. */
const char *kdelb_status_name(kdelb_status status);

/* This thread's last failure: argument, index (from 0) and cause. Empty before the first. The
 * library owns the text, which only the thread's next failure changes. */
const char *kdelb_last_error(void);

/* The version of the library that is loaded, such as "1.0.0". */
const char *kdelb_version(void);

/* The vector code in use: "avx512", "avx2", "neon" or "generic". It is the best that the CPU has,
 * unless KDELB_CPU in the environment names another that the CPU has. Chosen once a process. */
const char *kdelb_cpu_path(void);

/* Called as work starts and then several times a second, with a fraction in [0, 1] that never
 * falls. A nonzero return ends the call with KDELB_ERROR_CANCELLED. */
typedef int (*kdelb_progress_fn)(void *user, double fraction);

/* The resources that a call may use. Wherever a context is taken, null means all defaults.
 * Results have the same bits for any number of threads. */
typedef struct kdelb_context kdelb_context;
typedef struct kdelb_context_options {
    size_t size;
    size_t threads;      /* at most 1024; default: the CPUs this process may use */
    size_t memory_limit; /* bytes of working memory for one call; default: the machine's memory */
    kdelb_progress_fn progress;
    void *progress_user;
} kdelb_context_options;

/* The caller frees `*out` with kdelb_context_free. */
kdelb_status kdelb_context_new(const kdelb_context_options *options, kdelb_context **out);
void kdelb_context_free(kdelb_context *context);

#ifdef __cplusplus
}
#endif
#endif
