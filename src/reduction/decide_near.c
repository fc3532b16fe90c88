/* Theorems A.4 and A.6. With the Gaussian kernel exp(-rate * distance), a near pair gives some
 * target a sum of at least high = exp(-rate near), and without one every sum is at most
 * low = n exp(-rate far). A rate of ln(2 n) / (far - near) makes low half of high. The oracle may
 * err by a third of that gap, which leaves a sixth of it on each side of the midpoint for the
 * roundings here. */
#include <float.h>

#include "lib/array/element.h"
#include "src/reduction/hamming_ball.h"
#include "src/reduction/query.h"

enum {
    MOST_DECISION_BITS = 1 << 20
};

static kdelb_status decide_by_oracle(scope *call, oracle_link link, size_t near_distance,
                                     size_t far_distance, bool *is_near)
{
    const double points = (double)link.points->y.count;
    const double dim = (double)link.points->y.dim;
    const double rate = log(2 * points) / (double)(far_distance - near_distance);
    /* Its error is a few roundings of under 2^20, and so far below the margin. */
    const double log2_high = -rate * (double)near_distance / M_LN2;
    link.log2_eps = log2_high - log2(6 * points);
    if (-link.log2_eps > MOST_DECISION_BITS) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "the oracle would need %.3g bits, past the limit of %d", -link.log2_eps,
                    MOST_DECISION_BITS);
    }
    /* As in the paper, the points are scaled to a diameter of at most 1. */
    kdelb_kernel kernel;
    TRY(kernel_make(call, KDELB_KERNEL_GAUSSIAN, rate * dim, 0, &kernel));
    link.kernel = &kernel;
    MPFR_DECL_INIT(stretch, DBL_MANT_DIG);
    MPFR_DECL_INIT(midpoint, DBL_MANT_DIG);
    MPFR_DECL_INIT(sum, DBL_MANT_DIG);
    mpfr_set_d(stretch, dim, MPFR_RNDN);
    mpfr_rec_sqrt(stretch, stretch, MPFR_RNDZ);
    mpfr_set_d(midpoint, log2_high + log2(0.75), MPFR_RNDN);
    mpfr_exp2(midpoint, midpoint, MPFR_RNDN);
    mpfr_set_zero(sum, 1);
    const kdelb_type type = query_fits_double(link.log2_eps) ? KDELB_F64 : KDELB_MPFR;
    TRY(query_prepare(call, &link, type, DBL_MANT_DIG, false));
    TRY(query_ask(call, &link, stretch, sum));
    *is_near = false;
    for (size_t row = 0; !*is_near && row < link.sums.rows; row++) {
        element_read(link.sums, row, 0, sum);
        *is_near = mpfr_greater_p(sum, midpoint);
    }
    return KDELB_OK;
}

static kdelb_status decide_near(scope *call, oracle_link link, kdelb_array x, kdelb_array y,
                                size_t near_distance, size_t far_distance, int32_t *answer)
{
    REQUIRE(call, answer, "answer is null");
    REQUIRE(call, near_distance < far_distance,
            "far_distance is %zu, but it must be above near_distance, %zu", far_distance,
            near_distance);
    whole_points points;
    TRY(whole_points_check(call, x, y));
    TRY(whole_points_read_bits(call, x, y, &points));
    TRY(scope_poll(call));
    link.points = &points;
    bool is_near = x.rows > 0 && y.rows > 0;
    if (is_near && near_distance < x.cols) {
        TRY(!link.function && hamming_ball_is_small(&points, near_distance)
                ? hamming_ball_search(call, &points, near_distance, &is_near)
                : decide_by_oracle(call, link, near_distance, far_distance, &is_near));
    }
    *answer = is_near;
    return KDELB_OK;
}

kdelb_status kdelb_decide_near(const kdelb_context *context, kdelb_kde_fn oracle, void *user,
                               kdelb_array x, kdelb_array y, size_t near_distance,
                               size_t far_distance, int32_t *answer)
{
    scope call;
    scope_begin(&call, context);
    const oracle_link link = {.function = oracle, .user = user};
    return scope_end(&call, decide_near(&call, link, x, y, near_distance, far_distance, answer));
}
