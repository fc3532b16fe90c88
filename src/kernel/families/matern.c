/* exp(-r) times 1, 1 + r or 1 + r + u/3. The derivative in u lowers the shape by one, so shape
 * -1/2, which is exp(-r) / r, exists too but is not offered to callers. */
#include <float.h>

#include "src/kernel/families/families.h"

/* The logarithm of the polynomial factor, for any u that is a double. */
static const double GREATEST_LOG_FACTOR = 710;

static const char *check_shape(double shape)
{
    return shape == 0.5 || shape == 1.5 || shape == 2.5 ? NULL : "0.5, 1.5 or 2.5";
}

/* dL/dr <= 1, and L is concave in u since the kernel is a mixture of Gaussians. The exponent loses
 * four roundings times r, and r <= 2 L + 3. */
static sensitivity matern_sensitivity(double shape)
{
    return (sensitivity){.slope = 1,
                         .holder = 1,
                         .elasticity = 2,
                         .fixed_elasticity = shape < 0 ? 2 : 0,
                         .slope_in_u = shape > 2   ? 1.0 / 6
                                       : shape > 1 ? 0.5
                                                   : INFINITY,
                         .fixed_roundings = 20,
                         .growing_roundings = 8,
                         .logarithm_roundings = 2 * GREATEST_LOG_FACTOR,
                         .has_exact_exponent = true};
}

static bool matern_derivative(double shape, derivative *out)
{
    const double golden_ratio = (1 + sqrt(5)) / 2;
    *out = (derivative){.factor = 1,
                        .divisor = shape > 2 ? 6 : 2,
                        .steepest = shape > 2   ? golden_ratio * golden_ratio
                                    : shape > 1 ? 1
                                                : 0,
                        .family = &MATERN_FAMILY,
                        .shape = shape - 1};
    return true;
}

static twofold logarithm(const kdelb_kernel *kernel, twofold u)
{
    const double r = sqrt(u.high);
    if (r == 0) {
        return (twofold){kernel->shape < 0 ? -INFINITY : 0, 0};
    }
    const double log_factor = kernel->shape > 2   ? log1p(r + u.high / 3)
                              : kernel->shape > 1 ? log1p(r)
                              : kernel->shape > 0 ? 0
                                                  : -log(r);
    twofold result = exact_sum(-r, log_factor);
    result.low -= (fma(-r, r, u.high) + u.low) / (2 * r);
    return result;
}

static void enclose_shape(double shape, const interval *u, interval *exponent, interval *factor,
                          interval *scratch)
{
    interval_power(exponent, u, 0.5);
    interval_set_integer(factor, 1);
    if (shape < 0) {
        interval_divide(factor, factor, exponent);
    }
    if (shape > 1) {
        interval_add(factor, factor, exponent);
    }
    if (shape > 2) {
        interval_divide_double(scratch, u, 3);
        interval_add(factor, factor, scratch);
    }
    interval_negate(exponent, exponent);
}

static void enclose(const kdelb_kernel *kernel, const interval *u, interval *exponent,
                    interval *factor, interval *scratch)
{
    enclose_shape(kernel->shape, u, exponent, factor, scratch);
}

static bool is_analytic_at(double shape, twofold u)
{
    (void)shape;
    return u.high > 0;
}

/* From the differential equation 4 u f'' + 4 (1 - shape) f' = f. */
static kdelb_status series(scope *call, const kdelb_kernel *kernel, const interval *u, size_t count,
                           interval *coefficients, interval *scratch)
{
    (void)call;
    derivative slope;
    matern_derivative(kernel->shape, &slope);
    enclose_shape(slope.shape, u, &scratch[0], &coefficients[1], &scratch[1]);
    interval_exp(&scratch[0], &scratch[0]);
    interval_multiply(&coefficients[1], &coefficients[1], &scratch[0]);
    interval_divide_double(&coefficients[1], &coefficients[1], -slope.divisor);
    for (size_t j = 2; j < count; j++) {
        const double before = (double)j - 1;
        interval *next = &coefficients[j];
        interval_multiply_double(next, &coefficients[j - 1], 4 * before * (before - kernel->shape));
        interval_subtract(next, &coefficients[j - 2], next);
        interval_divide(next, next, u);
        interval_divide_double(next, next, 4 * before * (double)j);
    }
    return KDELB_OK;
}

/* The series converges even at the branch point, zero. */
static bool series_reaches(double shape, double centre, double end)
{
    (void)shape;
    return end <= 2 * centre;
}

/* Each derivative in u is -1/2 times the next of g(m) = r^m K_m(r), which satisfy
 * u g(m - 1) = g(m + 1) - 2 m g(m), with no cancellation once m is negative. */
static void fast_series(double shape, double u, size_t count, double *coefficients, double *sizes)
{
    const double r = sqrt(u);
    const double decay = exp(-r);
    const double inverse = 1 / u;
    double g[MOST_EXPANSION_ORDER + 4] = {3 * (1 + r) + u, 1 + r, 1, r * inverse};
    const size_t first = (size_t)(2.5 - shape);
    double factor = shape > 2 ? decay / 3 : decay;
    for (size_t j = 0; j < count; j++) {
        const size_t at = first + j;
        if (at > 3) {
            g[at] = (g[at - 2] + (2 * (double)at - 7) * g[at - 1]) * inverse;
        }
        coefficients[j] = factor * g[at];
        sizes[j] = fabs(coefficients[j]) * (1 + r / 20);
        factor *= -0.5 / (double)(j + 1);
    }
}

/* Two bounds. The jump of f across its cut, at u = -s, is at most c s^shape, and f is an integral
 * of 1 / (u + s) against that; for p > 2 shape, Chebyshev's |U_p| <= p + 1 then gives the first.
 * For the second, on a complex disc of radius R <= r, w = sqrt(u) stays within R of r. Where its
 * real part is r - R + x, its size is at most r - R + sqrt(2 r x), and exp(-x) caps the factor's
 * growth. */
static void line_bounds(double shape, double r, size_t count, line_bound *bounds)
{
    const double jump = shape > 2 ? 1.0 / 45 : shape > 1 ? 1.0 / 3 : 1;
    double beta[2] = {tgamma(shape + 1) * sqrt(M_PI) / tgamma(shape + 1.5), 1 / (shape + 1)};
    double power = 1;
    for (size_t order = 1; order < count; order++) {
        const double excess = (double)order - 2 * shape;
        bounds[order] = (line_bound){INFINITY, INFINITY};
        if (excess > 0 && r > 0) {
            /* B(shape + 1, excess / 2), two orders at a time. */
            double *own = &beta[order % 2];
            power /= r;
            bounds[order] =
                (line_bound){((double)order + 1) * jump / M_PI * *own * power * BOUND_SLACK, 1 / r};
            *own *= excess / (excess + 2 * shape + 2);
        }
    }
    for (size_t widest = 1; widest < count && (double)widest < r + 1; widest++) {
        const double radius = lesser((double)widest, r);
        const double modulus = r - radius + 0.61 * sqrt(r + 1);
        const double factor = 1 + (shape > 1 ? modulus : 0) +
                              (shape > 2 ? (modulus * modulus + 0.37 * (r + 1)) / 3 : 0);
        apply_cauchy_bound(factor * exp(radius - r) + DBL_MIN, radius, count, bounds);
    }
}

/* r is a mixture of gamma variates of shapes d, d + 1 and d + 2, one for each term of the factor.
 * These are their weights, times three. */
static void mixture_weights(double shape, size_t dim, double cumulative[3])
{
    const double d = (double)dim;
    cumulative[0] = 3;
    cumulative[1] = cumulative[0] + (shape > 1 ? 3 * d : 0);
    cumulative[2] = cumulative[1] + (shape > 2 ? d * (d + 1) : 0);
}

/* pi^(d/2) d! / Gamma(1 + d/2), times the weights' total. */
static bool log_volume(double shape, size_t dim, interval *out, interval *scratch)
{
    double cumulative[3];
    mixture_weights(shape, dim, cumulative);
    set_log_gaussian_volume(dim, out);
    add_log_gamma(out, 1, 1, (double)dim, scratch);
    add_log_gamma(out, -1, 1, (double)dim / 2, scratch);
    interval_set_double(scratch, cumulative[2]);
    interval_divide_double(scratch, scratch, cumulative[0]);
    interval_log(scratch, scratch);
    interval_add(out, out, scratch);
    return true;
}

static double draw_log_radius(double shape, size_t dim, random_stream *stream)
{
    double cumulative[3];
    mixture_weights(shape, dim, cumulative);
    return random_log_gamma(stream, (double)(dim + random_index(stream, cumulative, 3)));
}

/* The kernel is positive definite, so the paper reflects it. Its best rows stop short of where
 * exp(-r) would make them small, at a u that was found by trial. */
static counting_traits counting(const kdelb_kernel *kernel, size_t max_distance)
{
    const double last_u = greater((double)max_distance, 1) * pow(2 * kernel->shape + 0.5, 2) / 2;
    return (counting_traits){.paper_nodes = NODES_REFLECTED_GRID,
                             .best_nodes = NODES_REFLECTED_RATIONAL,
                             .shared_end = lesser(last_u / kernel->scale, 1)};
}

const family_row MATERN_FAMILY = {
    .id = KDELB_KERNEL_MATERN,
    .name = "Matern",
    .profile = PROFILE_MATERN,
    .cost = 23,
    .density_scale = 1,
    .check_shape = check_shape,
    .sensitivity = matern_sensitivity,
    .derivative = matern_derivative,
    .logarithm = logarithm,
    .enclose = enclose,
    .is_analytic_at = is_analytic_at,
    .series = series,
    .series_reaches = series_reaches,
    .fast_series = fast_series,
    .line_bounds = line_bounds,
    .log_volume = log_volume,
    .draw_log_radius = draw_log_radius,
    .counting = counting,
    .approximation = &MATERN_APPROXIMATION,
};
