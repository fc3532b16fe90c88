/* (1 + u)^-shape. */
#include <float.h>

#include "src/kernel/families/families.h"

/* L = shape ln(1 + u) is concave in u, so u dL/du <= L. The rounding of 1 + u is raised to the
 * power, which then loses what strip_power does. */
static sensitivity rational_sensitivity(double shape)
{
    return (sensitivity){.slope = shape,
                         .holder = 1,
                         .elasticity = 2,
                         .slope_in_u = shape,
                         .fixed_roundings = 3 * shape + 3,
                         .growing_roundings = 10,
                         .logarithm_roundings = 6};
}

/* The same profile at shape + 1. */
static const family_row SLOPE_FAMILY;

static bool rational_derivative(double shape, derivative *out)
{
    *out = (derivative){.factor = shape,
                        .divisor = 1,
                        .steepest = 1 / (2 * shape + 1),
                        .family = &SLOPE_FAMILY,
                        .shape = shape};
    return true;
}

static twofold logarithm(const kdelb_kernel *kernel, twofold u)
{
    return (twofold){-(kernel->shape + kernel->family->shape_offset) * log1p(u.high), 0};
}

static void enclose(const kdelb_kernel *kernel, const interval *u, interval *exponent,
                    interval *factor, interval *scratch)
{
    interval_set_integer(exponent, 0);
    interval_add_double(scratch, u, 1);
    exp_table_power(kernel->exponentials, factor, scratch, -kernel->shape, scratch + 1);
    if (kernel->family == &SLOPE_FAMILY) {
        interval_divide(factor, factor, scratch);
    }
}

static kdelb_status series(scope *call, const kdelb_kernel *kernel, const interval *u, size_t count,
                           interval *coefficients, interval *scratch)
{
    (void)call;
    interval_add_double(&scratch[0], u, 1);
    interval_set_double(&scratch[1], -kernel->shape);
    binomial_series(&scratch[0], 1, &scratch[1], count, coefficients, &scratch[2]);
    return KDELB_OK;
}

static bool series_reaches(double shape, double centre, double end)
{
    (void)shape;
    return end - centre < 1 + centre;
}

static void fast_series(double shape, double u, size_t count, double *coefficients, double *sizes)
{
    const double inverse = 1 / (1 + u);
    /* The roundings of 1 + u are raised to the shape. */
    const double amplification = 1 + shape / 10;
    coefficients[0] = shape == 1 ? inverse : pow(inverse, shape);
    sizes[0] = coefficients[0] * amplification;
    for (size_t j = 1; j < count; j++) {
        coefficients[j] = coefficients[j - 1] * (inverse * (1 - shape - (double)j) / (double)j);
        sizes[j] = fabs(coefficients[j]) * amplification;
    }
}

/* On a line the kernel generates Gegenbauer polynomials, the p-th of which is at most
 * (2 shape)_p / p!. So coefficient p is at most that times (1 + r^2)^(-shape - p/2). */
static void line_bounds(double shape, double r, size_t count, line_bound *bounds)
{
    const double inverse = 1 / sqrt(1 + r * r);
    double size = pow(inverse, 2 * shape) * BOUND_SLACK + DBL_MIN;
    for (size_t order = 1; order < count; order++) {
        const double p = (double)order;
        size *= inverse * (2 * shape + p - 1) / p;
        bounds[order] = (line_bound){size, inverse * greater((2 * shape + p) / (p + 1), 1)};
    }
}

/* pi^(d/2) Gamma(shape - d/2) / Gamma(shape). */
static bool log_volume(double shape, size_t dim, interval *out, interval *scratch)
{
    set_log_gaussian_volume(dim, out);
    add_log_gamma(out, 1, shape, -(double)dim / 2, scratch);
    add_log_gamma(out, -1, shape, 0, scratch);
    return shape > (double)dim / 2;
}

/* u is a ratio of gamma variates. */
static double draw_log_radius(double shape, size_t dim, random_stream *stream)
{
    const double numerator = random_log_gamma(stream, (double)dim / 2);
    return (numerator - random_log_gamma(stream, shape - (double)dim / 2)) / 2;
}

/* A shape that is large beside D behaves as the Gaussian does. The threshold was found by trial. */
static counting_traits counting(const kdelb_kernel *kernel, size_t max_distance)
{
    const double decay = kernel->shape * lesser(log2(1 + kernel->scale), 3);
    const bool is_steep = kernel->shape > 1 && decay > (double)max_distance;
    return (counting_traits){.paper_nodes = NODES_REFLECTED_GRID,
                             .best_nodes =
                                 is_steep ? NODES_CHEBYSHEV_IN_POWER : NODES_CHEBYSHEV_RATIONAL,
                             .is_binomial = true,
                             .cauchy_power = kernel->shape == 1};
}

/* Theorem 6.4: 2^shape (7 e)^(2 D). */
static bool tau_bound(const kdelb_kernel *kernel, size_t max_distance, interval *out,
                      interval *scratch)
{
    set_smooth_tau_bound(1, max_distance, out);
    interval_set_integer(scratch, 2);
    interval_power(scratch, scratch, kernel->shape);
    interval_multiply(out, out, scratch);
    return kernel->scale == 1 && kernel->shape >= 1;
}

static const family_row SLOPE_FAMILY = {
    .profile = PROFILE_RATIONAL,
    .shape_offset = 1,
    .sensitivity = rational_sensitivity,
    .logarithm = logarithm,
    .enclose = enclose,
    .approximation = &RATIONAL_APPROXIMATION,
};

const family_row RATIONAL_QUADRATIC_FAMILY = {
    .id = KDELB_KERNEL_RATIONAL_QUADRATIC,
    .name = "rational quadratic",
    .profile = PROFILE_RATIONAL,
    .cost = 4,
    .takes_power = true,
    .density_scale = 1,
    .check_shape = check_positive_shape,
    .sensitivity = rational_sensitivity,
    .derivative = rational_derivative,
    .logarithm = logarithm,
    .enclose = enclose,
    .is_analytic_at = is_analytic_everywhere,
    .series = series,
    .series_reaches = series_reaches,
    .fast_series = fast_series,
    .line_bounds = line_bounds,
    .log_volume = log_volume,
    .draw_log_radius = draw_log_radius,
    .counting = counting,
    .tau_bound = tau_bound,
    .approximation = &RATIONAL_APPROXIMATION,
};
