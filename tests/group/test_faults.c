#include "tests/group/team.h"
#include "tests/support/faults.h"

static kdelb_status sum_on_three_ranks(const kdelb_context *context, void *state)
{
    member *whole = state;
    whole->context = context;
    team crew = team_for(3, *whole);
    return team_run(&crew);
}

TEST(a_fault_on_any_rank_reaches_all)
{
    uint64_t seed = 1;
    member whole = {.kernel = scratch_kernel(KDELB_KERNEL_GAUSSIAN, 1, 0),
                    .sources = make_points(CLOUD_NORMAL, 6, 1, 0, &seed),
                    .targets = make_points(CLOUD_NORMAL, 6, 1, 0, &seed),
                    .out = scratch_array(KDELB_F64, 6, 1, 0),
                    .options = {.size = sizeof whole.options, .output = KDELB_OUTPUT_MEAN}};
    values_of(whole.targets)[0] = 1e7; /* too far for parts in double */
    assert_survives_faults(sum_on_three_ranks, &whole);
}

RUN_TESTS(CASE(a_fault_on_any_rank_reaches_all))
