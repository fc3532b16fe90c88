/* Every operation, with each allocation failing and cancelled at each progress call. */
#include "tests/contract/operations.h"
#include "tests/support/faults.h"

typedef struct attempt {
    const operation *call;
    handles with;
    arguments given;
} attempt;

static kdelb_status run(const kdelb_context *context, void *state)
{
    (void)context;
    const attempt *self = state;
    return self->call->run(&self->with, self->given.arrays);
}

TEST(handles_give_the_same_bits_after_any_fault)
{
    attempt self = {.with = handles_new(faulty_context())};
    for (self.call = OPERATIONS; self.call < OPERATIONS + OPERATION_COUNT; self.call++) {
        arguments expected;
        arguments_answer(self.call, &self.with, &expected);
        arguments_make_precise(self.call, &self.given);
        assert_survives_faults(run, &self);
        arguments_set(self.call, &self.given);
        assert_survives_faults(run, &self);
        assert_true(arguments_equal(&self.given, &expected));
    }
    handles_free(&self.with);
}

RUN_TESTS(CASE(handles_give_the_same_bits_after_any_fault))
