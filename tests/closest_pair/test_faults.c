#include "tests/support/faults.h"

typedef struct pair_case {
    kdelb_metric metric;
    kdelb_array x, y, distance;
} pair_case;

static kdelb_status find(const kdelb_context *context, void *state)
{
    const pair_case *c = state;
    return kdelb_closest_pair(context, c->metric, c->x, c->y, NULL, NULL, c->distance);
}

TEST(each_route)
{
    uint64_t seed = 1;
    pair_case c = {KDELB_METRIC_SQUARED_EUCLIDEAN, make_points(CLOUD_NORMAL, 600, 2, 0, &seed),
                   make_points(CLOUD_NORMAL, 700, 2, 0, &seed), scratch_array(KDELB_F64, 1, 1, 0)};
    assert_survives_faults(find, &c);
    values_of(c.x)[0] = 1e300;
    assert_survives_faults(find, &c);
    c.metric = KDELB_METRIC_HAMMING;
    c.x = kdelb_view(KDELB_U8, c.x.data, 600, 16);
    c.y = kdelb_view(KDELB_U8, c.y.data, 700, 16);
    assert_survives_faults(find, &c);
}

RUN_TESTS(CASE(each_route))
