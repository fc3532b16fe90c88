/* What hiding proves, in interval arithmetic.
 *
 * For a fixed x and two blocks that are still uniformly random, their sums differ by s or more with
 * probability at most 2 exp(-(s / w)^2). In the box w = 2 sqrt(d0 + 1), by Serfling's inequality.
 * Anywhere w = 2 |x|, by pairing the coordinates at random and Hoeffding's. A link matters only at
 * a prox point within M / (1 - G) of the origin, whose x counts as if at most mu G further out, and
 * moving there shifts a link by at most mu L d0. A union bound over r Q links ends the proof. */
#include "src/hard/instance.h"

#include "lib/call/sized.h"
#include "lib/exact/interval.h"

enum {
    BITS = 128
};

static double rounded_up(const interval *x)
{
    return mpfr_get_d(x->high, MPFR_RNDU);
}

static void set_root(interval *out, double whole_number)
{
    interval_set_double(out, whole_number);
    interval_power(out, out, 0.5);
}

/* Returns whether there is a width, which outside the box takes G < 1. */
static bool set_width(const hard_shape *shape, interval *width, interval *spare)
{
    const chain *f = &shape->whole;
    if (shape->is_box) {
        set_root(width, 4 * (f->block_size + 1));
        return true;
    }
    interval *lipschitz = spare;
    interval *reach = spare + 1;
    set_root(lipschitz, f->block_size * (4 * (double)shape->links + 1));
    interval_multiply_double(lipschitz, lipschitz, f->slope);
    interval_negate(width, lipschitz);
    interval_add_double(width, width, 1);
    if (!interval_above(width, 0)) {
        return false;
    }
    interval_set_double(reach, f->radius);
    interval_divide(reach, reach, width);
    interval_multiply_double(width, lipschitz, f->smoothing);
    interval_add(width, width, reach);
    interval_scale(width, width, 1);
    return true;
}

static void set_shift(const chain *f, interval *shift)
{
    interval_set_double(shift, f->smoothing);
    interval_multiply_double(shift, shift, f->slope);
    interval_multiply_double(shift, shift, f->block_size);
}

/* 2 r Q, from the halves of Q, which a double holds exactly. */
static void set_events(const hard_shape *shape, interval *events)
{
    const uint64_t low_half = shape->query_budget & UINT32_MAX;
    interval_set_double(events, (double)(shape->query_budget - low_half));
    interval_add_double(events, events, (double)low_half);
    interval_multiply_double(events, events, 2 * (double)shape->links);
}

/* min(1, factor exp(-deviations^2)), which destroys `deviations`. */
static double tail(interval *deviations, const interval *factor)
{
    interval_square(deviations, deviations);
    interval_negate(deviations, deviations);
    interval_exp(deviations, deviations);
    interval_multiply(deviations, deviations, factor);
    return fmin(rounded_up(deviations), 1);
}

kdelb_status hard_certified_threshold(scope *call, const hard_shape *shape, double *out)
{
    interval *width = NULL;
    TRY(intervals_new(call, 3, BITS, &width));
    interval *sum = width + 1;
    REQUIRE(call, set_width(shape, width, width + 1),
            "options->slope makes the chain %.3g-Lipschitz, and a threshold is certified only "
            "below 1: give options->threshold, or a gentler slope",
            chain_lipschitz(&shape->whole));
    set_events(shape, sum);
    interval_divide_double(sum, sum, shape->failure_probability);
    interval_log(sum, sum);
    interval_power(sum, sum, 0.5);
    interval_multiply(width, width, sum);
    set_shift(&shape->whole, sum);
    interval_add(sum, sum, width);
    *out = rounded_up(sum);
    return KDELB_OK;
}

static kdelb_status find_probabilities(scope *call, const hard_shape *shape,
                                       kdelb_certificate_info *info)
{
    interval *width = NULL;
    TRY(intervals_new(call, 3, BITS, &width));
    interval *deviations = width + 1;
    interval *factor = width + 2;
    const bool has_width = set_width(shape, width, width + 1);
    set_shift(&shape->whole, deviations);
    interval_negate(deviations, deviations);
    interval_add_double(deviations, deviations, shape->whole.threshold);
    info->leak_probability = 1;
    if (has_width && interval_above(deviations, 0)) {
        interval_divide(deviations, deviations, width);
        set_events(shape, factor);
        info->leak_probability = tail(deviations, factor);
    }
    interval_set_double(factor, 2);
    interval_set_double(deviations, info->margin);
    interval_divide(deviations, deviations, shape->is_box ? width : factor);
    info->hit_probability = tail(deviations, factor);
    return KDELB_OK;
}

static kdelb_status hard_certificate(scope *call, const kdelb_hard *hard, double margin,
                                     kdelb_certificate_info *info)
{
    REQUIRE(call, hard, "hard is null");
    REQUIRE(call, isfinite(margin) && margin >= 0,
            "margin is %g, but it must be finite and not negative", margin);
    REQUIRE(call, info, "info is null");
    TRY(sized_check(call, info, SIZE_THROUGH(kdelb_certificate_info, paper_log10_cap_mass)));
    const hard_shape *shape = &hard->shape;
    const double usual = shape->whole.threshold / (shape->is_box ? 1 : shape->whole.radius);
    kdelb_certificate_info found = {.rounds = shape->links,
                                    .query_budget = shape->query_budget,
                                    .margin = margin > 0 ? margin : usual,
                                    .paper_rounds =
                                        (double)shape->dim / pow(log((double)shape->dim), 3),
                                    .paper_log10_cap_mass = hard_log_cap_mass(shape) / M_LN10};
    TRY(find_probabilities(call, shape, &found));
    sized_write(info, &found, sizeof found);
    return KDELB_OK;
}

kdelb_status kdelb_hard_certificate(const kdelb_hard *hard, double margin,
                                    kdelb_certificate_info *info)
{
    scope call;
    scope_begin(&call, NULL);
    return scope_end(&call, hard_certificate(&call, hard, margin, info));
}
