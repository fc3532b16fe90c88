/* (1 - u)^shape for u < 1, and zero from there on. */
#include "src/kernel/families/families.h"

static const char *check_shape(double shape)
{
    return shape >= 0 && shape <= GREATEST_SHAPE ? NULL : "one from 0 to 1e6";
}

/* An error in u is unbounded relative to k, so the edge's own analysis takes all of it. */
static sensitivity polyweight_sensitivity(double shape)
{
    return (sensitivity){.holder = 1,
                         .fixed_roundings = 2 * shape + 2,
                         .growing_roundings = 9,
                         .logarithm_roundings = 4 + 2 * shape};
}

static bool polyweight_derivative(double shape, derivative *out)
{
    *out = (derivative){.factor = shape,
                        .divisor = 1,
                        .steepest = 1 / (2 * shape - 1),
                        .family = &POLYWEIGHT_FAMILY,
                        .shape = shape - 1};
    return shape >= 1;
}

static twofold logarithm(const kdelb_kernel *kernel, twofold u)
{
    const double gap = (1 - u.high) - u.low;
    return (twofold){gap > 0 ? kernel->shape * log(gap) : -INFINITY, 0};
}

static void enclose(const kdelb_kernel *kernel, const interval *u, interval *exponent,
                    interval *factor, interval *scratch)
{
    interval_set_integer(exponent, 0);
    interval_set_integer(factor, 0);
    if (!interval_at_least(u, 1)) {
        interval_negate(scratch, u);
        interval_add_double(scratch, scratch, 1);
        exp_table_power(kernel->exponentials, factor, scratch, kernel->shape, scratch + 1);
        factor->is_undefined |= !interval_above(scratch, 0);
    }
}

static bool is_analytic_at(double shape, twofold u)
{
    (void)shape;
    return u.high != 1 || u.low != 0;
}

static kdelb_status series(scope *call, const kdelb_kernel *kernel, const interval *u, size_t count,
                           interval *coefficients, interval *scratch)
{
    (void)call;
    interval_negate(&scratch[0], u);
    interval_add_double(&scratch[0], &scratch[0], 1);
    interval_set_double(&scratch[1], kernel->shape);
    binomial_series(&scratch[0], -1, &scratch[1], count, coefficients, &scratch[2]);
    return KDELB_OK;
}

/* No series crosses the edge. A whole shape's is finite, and the others' reach as far as the edge
 * is. */
static bool series_reaches(double shape, double centre, double end)
{
    if (centre > 1) {
        return end >= 1;
    }
    return (shape > 0 ? end <= 1 : end < 1) &&
           (shape == floor(shape) || centre - end <= 1 - centre);
}

/* pi^(d/2) Gamma(shape + 1) / Gamma(shape + 1 + d/2). */
static bool log_volume(double shape, size_t dim, interval *out, interval *scratch)
{
    set_log_gaussian_volume(dim, out);
    add_log_gamma(out, 1, shape, 1, scratch);
    add_log_gamma(out, -1, shape, 1 + (double)dim / 2, scratch);
    return true;
}

/* u is a beta variate. */
static double draw_log_radius(double shape, size_t dim, random_stream *stream)
{
    const double part = random_log_gamma(stream, (double)dim / 2);
    return -log1p(exp(random_log_gamma(stream, shape + 1) - part)) / 2;
}

/* An edge that the distances can reach tells them apart far better than smooth decay does. */
static counting_traits counting(const kdelb_kernel *kernel, size_t max_distance)
{
    (void)max_distance;
    return (counting_traits){.paper_nodes = NODES_GRID,
                             .best_nodes = kernel->scale > 1 ? NODES_STAIRCASE : NODES_CHEBYSHEV};
}

const family_row POLYWEIGHT_FAMILY = {
    .id = KDELB_KERNEL_POLYWEIGHT,
    .name = "polyweight",
    .profile = PROFILE_POLYWEIGHT,
    .cost = 4,
    .takes_power = true,
    .has_edge = true,
    .density_scale = 1,
    .check_shape = check_shape,
    .sensitivity = polyweight_sensitivity,
    .derivative = polyweight_derivative,
    .logarithm = logarithm,
    .enclose = enclose,
    .is_analytic_at = is_analytic_at,
    .series = series,
    .series_reaches = series_reaches,
    .log_volume = log_volume,
    .draw_log_radius = draw_log_radius,
    .counting = counting,
    .approximation = &POLYWEIGHT_APPROXIMATION,
};
