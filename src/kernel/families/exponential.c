/* The Gaussian, the Laplacian and the exponential of a dot product: exp(-u), or exp(u), on three
 * geometries. */
#include "src/kernel/families/families.h"

static double rate(const kdelb_kernel *kernel)
{
    return kernel->family->geometry == GEOMETRY_DOT ? 1 : -1;
}

/* L = r^2, so dL/dr = 2 r <= 1 + L. The vector profile rounds a constant and a product on the way
 * to its exponent. */
static sensitivity gaussian_sensitivity(double shape)
{
    (void)shape;
    return (sensitivity){
        .slope = 1, .holder = 1, .elasticity = 2, .slope_in_u = 1, .growing_roundings = 3};
}

/* L = r. */
static sensitivity laplacian_sensitivity(double shape)
{
    (void)shape;
    return (sensitivity){
        .slope = 1, .holder = 1, .elasticity = 1, .slope_in_u = 1, .growing_roundings = 3};
}

/* Every error is one in u, which the geometry bounds. */
static sensitivity dot_sensitivity(double shape)
{
    (void)shape;
    return (sensitivity){.holder = 1, .slope_in_u = 1};
}

static bool gaussian_derivative(double shape, derivative *out)
{
    *out = (derivative){
        .factor = 1, .divisor = 1, .steepest = 0.5, .family = &GAUSSIAN_FAMILY, .shape = shape};
    return true;
}

static bool laplacian_derivative(double shape, derivative *out)
{
    *out = (derivative){
        .factor = 1, .divisor = 1, .steepest = 0, .family = &LAPLACIAN_FAMILY, .shape = shape};
    return true;
}

static twofold logarithm(const kdelb_kernel *kernel, twofold u)
{
    return (twofold){rate(kernel) * u.high, rate(kernel) * u.low};
}

static void enclose(const kdelb_kernel *kernel, const interval *u, interval *exponent,
                    interval *factor, interval *scratch)
{
    (void)scratch;
    (rate(kernel) > 0 ? interval_set : interval_negate)(exponent, u);
    interval_set_integer(factor, 1);
}

static kdelb_status series(scope *call, const kdelb_kernel *kernel, const interval *u, size_t count,
                           interval *coefficients, interval *scratch)
{
    (void)call;
    (void)u;
    (void)scratch;
    for (size_t j = 1; j < count; j++) {
        interval_divide_double(&coefficients[j], &coefficients[j - 1], rate(kernel) * (double)j);
    }
    return KDELB_OK;
}

static bool gaussian_log_volume(double shape, size_t dim, interval *out, interval *scratch)
{
    (void)shape;
    (void)scratch;
    set_log_gaussian_volume(dim, out);
    return true;
}

static bool laplacian_log_volume(double shape, size_t dim, interval *out, interval *scratch)
{
    (void)shape;
    (void)scratch;
    interval_set_integer(out, 2);
    interval_log(out, out);
    interval_multiply_double(out, out, (double)dim);
    return true;
}

static counting_traits counting(const kdelb_kernel *kernel, size_t max_distance)
{
    (void)max_distance;
    (void)kernel;
    return (counting_traits){.paper_nodes = NODES_EVEN_IN_VALUE,
                             .best_nodes = NODES_CHEBYSHEV_IN_VALUE,
                             .is_exponential = true};
}

/* Theorem 5.1: (5 e / (1 - exp(-B / D)))^D. */
static bool tau_bound(const kdelb_kernel *kernel, size_t max_distance, interval *out,
                      interval *scratch)
{
    interval_set_double(scratch, -kernel->scale);
    interval_divide_double(scratch, scratch, greater((double)max_distance, 1));
    interval_expm1(scratch, scratch);
    interval_set_integer(out, 1);
    interval_exp(out, out);
    interval_multiply_double(out, out, -5);
    interval_divide(out, out, scratch);
    interval_power(out, out, (double)max_distance);
    return true;
}

const family_row GAUSSIAN_FAMILY = {
    .id = KDELB_KERNEL_GAUSSIAN,
    .name = "Gaussian",
    .profile = PROFILE_EXPONENTIAL,
    .cost = 8,
    .density_scale = 0.5,
    .sensitivity = gaussian_sensitivity,
    .derivative = gaussian_derivative,
    .logarithm = logarithm,
    .enclose = enclose,
    .is_analytic_at = is_analytic_everywhere,
    .series = series,
    .log_volume = gaussian_log_volume,
    .counting = counting,
    .tau_bound = tau_bound,
    .approximation = &DECAY_APPROXIMATION,
};

const family_row LAPLACIAN_FAMILY = {
    .id = KDELB_KERNEL_LAPLACIAN,
    .name = "Laplacian",
    .geometry = GEOMETRY_MANHATTAN,
    .profile = PROFILE_EXPONENTIAL,
    .cost = 8,
    .density_scale = 1,
    .sensitivity = laplacian_sensitivity,
    .derivative = laplacian_derivative,
    .logarithm = logarithm,
    .enclose = enclose,
    .is_analytic_at = is_analytic_everywhere,
    .series = series,
    .log_volume = laplacian_log_volume,
    .counting = counting,
    .tau_bound = tau_bound,
    .approximation = &DECAY_APPROXIMATION,
};

const family_row EXP_DOT_FAMILY = {
    .id = KDELB_KERNEL_EXP_DOT,
    .name = "exponential dot-product",
    .geometry = GEOMETRY_DOT,
    .profile = PROFILE_EXPONENTIAL,
    .cost = 8,
    .sensitivity = dot_sensitivity,
    .logarithm = logarithm,
    .enclose = enclose,
    .is_analytic_at = is_analytic_everywhere,
    .series = series,
    .approximation = &GROWTH_APPROXIMATION,
};
