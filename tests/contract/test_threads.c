/* Every operation, on the same handles from several threads. ThreadSanitizer runs this too. */
#include <pthread.h>

#include "tests/contract/operations.h"

enum {
    CALLERS = 3,
    REPEATS = 3
};

typedef struct caller {
    const operation *call;
    const handles *with;
    arguments given, precise;
    kdelb_status status;
} caller;

static void *call_repeatedly(void *argument_of_thread)
{
    caller *self = argument_of_thread;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        self->status |= self->call->run(self->with, self->given.arrays);
        self->status |= self->call->run(self->with, self->precise.arrays);
    }
    return NULL;
}

TEST(shared_handles_give_each_thread_the_same_bits)
{
    static caller callers[CALLERS];
    handles with = handles_new(NULL);
    for (const operation *call = OPERATIONS; call < OPERATIONS + OPERATION_COUNT; call++) {
        pthread_t threads[CALLERS];
        for (size_t k = 0; k < CALLERS; k++) {
            callers[k] = (caller){.call = call, .with = &with};
            arguments_set(call, &callers[k].given);
            arguments_make_precise(call, &callers[k].precise);
            assert_int_equal(pthread_create(&threads[k], NULL, call_repeatedly, &callers[k]), 0);
        }
        arguments expected;
        arguments_answer(call, &with, &expected);
        for (size_t k = 0; k < CALLERS; k++) {
            assert_int_equal(pthread_join(threads[k], NULL), 0);
            if (callers[k].status != KDELB_OK || !arguments_equal(&callers[k].given, &expected)) {
                fail_msg("%s", call->name);
            }
        }
    }
    handles_free(&with);
}

RUN_TESTS(CASE(shared_handles_give_each_thread_the_same_bits))
