/* Failed allocations and cancellation, on each route. */
#include "tests/reduction/points.h"
#include "tests/support/faults.h"

typedef struct exercise {
    const kdelb_kernel *kernel;
    kdelb_array x, y, counts;
    size_t near_distance;
} exercise;

static kdelb_status count(const kdelb_context *context, void *state)
{
    const exercise *chosen = state;
    kdelb_counting *m = NULL;
    kdelb_status status = kdelb_counting_new(context, chosen->kernel, 2, NULL, &m);
    status = status ? status
                    : kdelb_distance_counts(m, NULL, NULL, chosen->x, chosen->y, chosen->counts);
    kdelb_counting_free(m);
    return status;
}

static kdelb_status decide(const kdelb_context *context, void *state)
{
    const exercise *chosen = state;
    int32_t answer = 0;
    return kdelb_decide_near(context, NULL, NULL, chosen->x, chosen->y, chosen->near_distance,
                             chosen->near_distance + 1, &answer);
}

TEST(counts_and_decisions_survive)
{
    uint64_t seed = 1;
    exercise chosen = {.x = whole_points(2, 2, 1, &seed),
                       .y = whole_points(40, 2, 1, &seed),
                       .counts = scratch_array(KDELB_I64, 2, 3, 0)};
    /* The tiny scale needs an MPFR oracle. */
    chosen.kernel = scratch_kernel(KDELB_KERNEL_GAUSSIAN, 1, 0);
    assert_survives_faults(count, &chosen);
    chosen.kernel = scratch_kernel(KDELB_KERNEL_GAUSSIAN, 1e-9, 0);
    assert_survives_faults(count, &chosen);
    chosen.x = whole_points(2, 12, 1, &seed);
    chosen.y = whole_points(40, 12, 1, &seed);
    for (chosen.near_distance = 0; chosen.near_distance < 12; chosen.near_distance += 5) {
        assert_survives_faults(decide, &chosen);
    }
}

RUN_TESTS(CASE(counts_and_decisions_survive))
