/* The scope of one public call: its message, memory, progress, and floating-point and MPFR state.
 *
 * Every public function has the form
 *
 *     scope call;
 *     scope_begin(&call, context);
 *     return scope_end(&call, work(&call, ...));
 *
 * The scope owns whatever `work` allocates, so `work` may return early at any point. */
#ifndef KDELB_LIB_SCOPE_H
#define KDELB_LIB_SCOPE_H

#include <fenv.h>
#include <stdatomic.h>
#include <stdbool.h>

#include <kdelb/core.h>

enum {
    MESSAGE_CAPACITY = 320
};

struct kdelb_context {
    size_t threads, memory_limit; /* zero: ask the system when it matters */
    kdelb_progress_fn progress;
    void *progress_user;
};

/* Allocations that are freed together, newest first. */
typedef struct arena {
    struct arena_block *newest;
    size_t made;
} arena;

typedef struct scope {
    struct scope *root; /* the calling thread's scope; differs from this one in a worker */
    arena memory;
    kdelb_status refusal; /* why the last allocation failed */
    char message[MESSAGE_CAPACITY];

    femode_t caller_mode;
    int caller_exceptions;
    long caller_least_exponent, caller_greatest_exponent;
    unsigned caller_flags;

    /* Only the root's copy of the rest is in use. */
    kdelb_context settings;
    atomic_size_t bytes_held;
    atomic_bool stopping;
    double seconds_expected, seconds_done, fraction_reported, next_report_time;
} scope;

void scope_begin(scope *call, const kdelb_context *context);
/* Frees the scope's memory, restores the thread's state, and publishes the message of a failure. */
kdelb_status scope_end(scope *call, kdelb_status status);

/* Announces work estimated at this many seconds, against which progress is measured. */
void scope_expect(scope *call, double seconds);
/* Keeps the fraction done so far, for reports that come while no work is expected. */
void scope_note_progress(scope *call);
/* Reports progress when it is due. Any loop that may run for 50 ms calls this. */
kdelb_status scope_poll(scope *call);

void scope_explain(scope *call, const char *format, ...) __attribute__((format(printf, 2, 3)));

#define FAIL(call, status, ...) (scope_explain(call, __VA_ARGS__), (kdelb_status)(status))

#define TRY(step)                                                                                  \
    do {                                                                                           \
        const kdelb_status outcome_ = (step);                                                      \
        if (outcome_ != KDELB_OK) {                                                                \
            return outcome_;                                                                       \
        }                                                                                          \
    } while (0)

#define REQUIRE(call, condition, ...)                                                              \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            return FAIL(call, KDELB_ERROR_ARGUMENT, __VA_ARGS__);                                  \
        }                                                                                          \
    } while (0)

#endif
