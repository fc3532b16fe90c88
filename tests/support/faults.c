#include "tests/support/faults.h"

#include <stdatomic.h>
#include <time.h>

#include "lib/call/scope.h"

typedef enum fault {
    FAULT_ALLOCATION,
    FAULT_CANCEL,
    FAULT_KINDS
} fault;

static const kdelb_status STATUS_OF[FAULT_KINDS] = {KDELB_ERROR_MEMORY, KDELB_ERROR_CANCELLED};

/* The occasions for each fault so far, and the one, from 1, on which it strikes. */
static atomic_size_t occasions[FAULT_KINDS];
static size_t strikes_at[FAULT_KINDS];
static atomic_long blocks_held;
static bool is_clock_racing;

static bool strikes(fault kind)
{
    return ++occasions[kind] == strikes_at[kind];
}

/* The linker's --wrap fixes these symbols. */
void *real_malloc(size_t bytes) __asm__("__real_malloc");
void real_free(void *pointer) __asm__("__real_free");
int real_clock(clockid_t clock, struct timespec *time) __asm__("__real_clock_gettime");
void *faulty_malloc(size_t bytes) __asm__("__wrap_malloc");
void counted_free(void *pointer) __asm__("__wrap_free");
int racing_clock(clockid_t clock, struct timespec *time) __asm__("__wrap_clock_gettime");

void *faulty_malloc(size_t bytes)
{
    void *pointer = strikes(FAULT_ALLOCATION) ? NULL : real_malloc(bytes);
    blocks_held += pointer != NULL;
    return pointer;
}

void counted_free(void *pointer)
{
    blocks_held -= pointer != NULL;
    real_free(pointer);
}

/* A second passes at each reading, so that progress is always due. */
int racing_clock(clockid_t clock, struct timespec *time)
{
    static _Atomic(time_t) seconds;
    if (!is_clock_racing) {
        return real_clock(clock, time);
    }
    *time = (struct timespec){.tv_sec = ++seconds};
    return 0;
}

static int cancel_when_due(void *user, double fraction)
{
    (void)user;
    assert_true(fraction >= 0 && fraction <= 1);
    return strikes(FAULT_CANCEL);
}

const kdelb_context *faulty_context(void)
{
    static const kdelb_context context = {.threads = 1, .progress = cancel_when_due};
    return &context;
}

static kdelb_status run(operation_fn *operation, void *state, fault kind, size_t occasion)
{
    occasions[kind] = 0;
    strikes_at[kind] = occasion;
    is_clock_racing = true;
    const kdelb_status status = operation(faulty_context(), state);
    is_clock_racing = false;
    strikes_at[kind] = 0;
    return status;
}

void check_survives_faults(operation_fn *operation, void *state, const char *file, int line)
{
    /* A handle in `state` may keep what its first use allocates. */
    check_status(run(operation, state, FAULT_CANCEL, 0), KDELB_OK, "", file, line);
    const long held = blocks_held;
    for (fault kind = 0; kind < FAULT_KINDS; kind++) {
        bool has_struck = true;
        for (size_t occasion = 1; has_struck; occasion++) {
            const kdelb_status status = run(operation, state, kind, occasion);
            has_struck = occasions[kind] >= occasion;
            check_status(status, has_struck ? STATUS_OF[kind] : KDELB_OK, "", file, line);
            if (blocks_held != held) {
                print_error("%ld blocks leaked with %s on occasion %zu\n", blocks_held - held,
                            kdelb_status_name(status), occasion);
                _fail(file, line);
            }
        }
    }
}
