/* 1 / (1 + p), with p = u^shape. */
#include "src/kernel/families/families.h"

#include "lib/call/memory.h"

/* L = ln(1 + p), so r dL/dr = 2 shape p / (1 + p) <= 2 shape L. Below shape 1/2 the slope at zero
 * is infinite, but p moves by at most h^(2 shape). An error in p reaches k times p / (1 + p), which
 * turns strip_power's |ln p| into at most 1 + L. */
static sensitivity student_sensitivity(double shape)
{
    return (sensitivity){.slope = greater(2 * shape, 1),
                         .holder = lesser(2 * shape, 1),
                         .elasticity = 2 * shape,
                         .slope_in_u = shape >= 1 ? shape : INFINITY,
                         .fixed_roundings = 2 * shape + 11,
                         .growing_roundings = 8,
                         .logarithm_roundings = 8 + 2 * shape};
}

static twofold logarithm(const kdelb_kernel *kernel, twofold u)
{
    const double log_power = kernel->shape * log(u.high);
    return (twofold){-log_add(log_power, 0), 0};
}

static void enclose(const kdelb_kernel *kernel, const interval *u, interval *exponent,
                    interval *factor, interval *scratch)
{
    interval_set_integer(exponent, 0);
    exp_table_power(kernel->exponentials, scratch, u, kernel->shape, scratch + 1);
    interval_add_double(scratch, scratch, 1);
    interval_power(factor, scratch, -1);
}

/* The slope's profile is p / (u (1 + p)^2), and zero at u = 0. A relative change of u changes it by
 * at most shape + 1 times as much, at any level; |ln p| is below 700 wherever it counts. */
static sensitivity slope_sensitivity(double shape)
{
    return (sensitivity){.holder = 1,
                         .fixed_elasticity = 2 * (shape + 1),
                         .slope_in_u = INFINITY,
                         .fixed_roundings = 2 * shape + 8,
                         .growing_roundings = 8,
                         .logarithm_roundings = 24 + 6 * shape};
}

static twofold slope_logarithm(const kdelb_kernel *kernel, twofold u)
{
    if (u.high == 0) {
        return (twofold){-INFINITY, 0};
    }
    return (twofold){(kernel->shape - 1) * log(u.high) + 2 * logarithm(kernel, u).high, 0};
}

static void enclose_slope(const kdelb_kernel *kernel, const interval *u, interval *exponent,
                          interval *factor, interval *scratch)
{
    enclose(kernel, u, exponent, factor, scratch);
    interval_square(factor, factor);
    exp_table_power(kernel->exponentials, scratch, u, kernel->shape - 1, scratch + 1);
    interval_multiply(factor, factor, scratch);
}

static const family_row SLOPE_FAMILY = {
    .profile = PROFILE_STUDENT_SLOPE,
    .sensitivity = slope_sensitivity,
    .logarithm = slope_logarithm,
    .enclose = enclose_slope,
    .approximation = &STUDENT_SLOPE_APPROXIMATION,
};

static bool student_derivative(double shape, derivative *out)
{
    *out = (derivative){.factor = shape,
                        .divisor = 1,
                        .steepest = pow(greater(2 * shape - 1, 0) / (2 * shape + 1), 1 / shape),
                        .family = &SLOPE_FAMILY,
                        .shape = shape};
    return shape >= 0.5;
}

static bool is_analytic_at(double shape, twofold u)
{
    return u.high > 0 || shape == floor(shape);
}

/* The reciprocal of the binomial series of 1 + p. */
static kdelb_status series(scope *call, const kdelb_kernel *kernel, const interval *u, size_t count,
                           interval *coefficients, interval *scratch)
{
    const bool is_polynomial =
        kernel->shape == floor(kernel->shape) && kernel->shape < (double)count;
    const size_t terms = is_polynomial ? (size_t)kernel->shape + 1 : count;
    interval *power = NULL;
    TRY(intervals_new(call, terms, interval_bits(u), &power));
    if (!interval_is_zero(u)) {
        interval_power(&power[0], u, kernel->shape);
        interval_set_double(&scratch[0], kernel->shape);
        binomial_series(u, 1, &scratch[0], terms, power, &scratch[1]);
    } else if (is_polynomial) {
        interval_set_integer(&power[terms - 1], 1);
    }
    for (size_t j = 1; j < count; j++) {
        TRY(scope_poll(call));
        interval_set_integer(&coefficients[j], 0);
        for (size_t i = 1; i <= j && i < terms; i++) {
            interval_multiply(scratch, &power[i], &coefficients[j - i]);
            interval_subtract(&coefficients[j], &coefficients[j], scratch);
        }
        interval_multiply(&coefficients[j], &coefficients[j], &coefficients[0]);
    }
    return KDELB_OK;
}

/* The nearest poles are on the unit circle at the angle pi / shape. A fractional shape has a branch
 * point at zero, where its series still converges. */
static bool series_reaches(double shape, double centre, double end)
{
    const double reach = fabs(end - centre);
    const double to_pole_squared = 1 + centre * (centre - 2 * cos(M_PI / shape));
    return (shape < 1 || reach * reach < to_pole_squared) &&
           (shape == floor(shape) || reach <= centre);
}

/* The same reciprocal. Its terms may cancel, so their sizes follow a recurrence of their own. */
static void fast_series(double shape, double u, size_t count, double *coefficients, double *sizes)
{
    const bool is_polynomial = shape == floor(shape) && shape < (double)count;
    const size_t terms = is_polynomial ? (size_t)shape + 1 : count;
    double power[MOST_EXPANSION_ORDER] = {pow(u, shape)};
    if (is_polynomial) {
        power[terms - 1] = 1;
        for (size_t i = terms - 1; i > 1; i--) {
            power[i - 1] = power[i] * u * (double)i / (shape - (double)i + 1);
        }
    }
    for (size_t i = 1; !is_polynomial && i < terms; i++) {
        power[i] = u > 0 ? power[i - 1] * (shape - (double)i + 1) / ((double)i * u) : 0;
    }
    coefficients[0] = 1 / (1 + power[0]);
    sizes[0] = coefficients[0] * (1 + shape / 10);
    for (size_t j = 1; j < count; j++) {
        double sum = 0;
        double size = 0;
        for (size_t i = 1; i <= j && i < terms; i++) {
            sum -= power[i] * coefficients[j - i];
            size += fabs(power[i]) * sizes[j - i];
        }
        coefficients[j] = sum * coefficients[0];
        sizes[j] = size * sizes[0];
    }
}

/* On a complex disc of this radius about a point of a line, w = sqrt(u) has |Im w| <= radius and
 * Re w >= r - radius. This bounds |1 + w^(2 shape)| below there: by the modulus of w where that is
 * far from 1, and by its angle elsewhere. */
static double least_denominator(double shape, double r, double radius)
{
    const double inner_power = 2.0 / 3;
    const double inner = pow(inner_power, 0.5 / shape);
    const double modulus = greater(r - radius, inner);
    const double power = pow(modulus, 2 * shape);
    const double angle = 2 * shape * asin(lesser(radius / modulus, 1));
    const double by_angle = angle < M_PI ? sin(greater(angle, M_PI / 2)) * greater(power, 1) : 0;
    const double outer = greater(by_angle, power - 1);
    return r - radius < inner ? lesser(outer, 1 - inner_power) : outer;
}

/* The least distance from the point of the unit circle at this angle to the reals from x on. */
static double distance_to_ray(double angle, double x)
{
    return hypot(greater(x - cos(angle), 0), sin(angle));
}

/* A whole shape has partial fractions 1 / (shape (u - pole)), up to a phase. On a line, u - pole
 * has two roots whose product is r^2 - pole; by the Grace-Walsh-Szego theorem neither is nearer
 * than sqrt(pole) is to r. */
static void bound_by_poles(double shape, double r, size_t count, line_bound *bounds)
{
    const double inverse = 1 / distance_to_ray(M_PI / 2 / shape, r);
    double size =
        shape == floor(shape) ? BOUND_SLACK / distance_to_ray(M_PI / shape, r * r) : INFINITY;
    for (size_t order = 1; order < count; order++) {
        const double p = (double)order;
        size *= inverse;
        bounds[order] = (line_bound){(p + 1) * size, inverse * (p + 2) / (p + 1)};
    }
}

/* The discs must clear the poles, at distance sin(pi / (2 shape)) or more, and for a fractional
 * shape the branch point at zero. */
static void line_bounds(double shape, double r, size_t count, line_bound *bounds)
{
    static const double SHARES[] = {0.45, 0.7, 0.8, 0.93};
    const double to_poles = sin(M_PI / 2 / greater(shape, 1));
    const double spans[] = {to_poles, to_poles * r, r - 1};
    bound_by_poles(shape, r, count, bounds);
    for (size_t i = 0; i < sizeof SHARES / sizeof *SHARES * (r > 1 ? 3 : 1); i++) {
        const double wanted = SHARES[i % 4] * spans[i / 4];
        const double radius = shape == floor(shape) ? wanted : lesser(wanted, r);
        const double least = lesser(least_denominator(shape, r, radius), 1e200);
        if (least > 0) {
            apply_cauchy_bound(1 / least, radius, count, bounds);
        }
    }
}

/* pi^(d/2) Gamma(1 + a) Gamma(1 - a) / Gamma(1 + d/2), with a = d / (2 shape). */
static bool log_volume(double shape, size_t dim, interval *out, interval *scratch)
{
    set_log_gaussian_volume(dim, out);
    add_log_gamma(out, -1, 1, (double)dim / 2, scratch);
    for (int sign = -1; sign <= 1; sign += 2) {
        interval_set_double(scratch, sign * (double)dim / 2);
        interval_divide_double(scratch, scratch, shape);
        interval_add_double(scratch, scratch, 1);
        interval_log_gamma(scratch, scratch);
        interval_add(out, out, scratch);
    }
    return shape > (double)dim / 2;
}

/* p is a ratio of gamma variates. */
static double draw_log_radius(double shape, size_t dim, random_stream *stream)
{
    const double share = (double)dim / (2 * shape);
    const double numerator = random_log_gamma(stream, share);
    return (numerator - random_log_gamma(stream, 1 - share)) / (2 * shape);
}

static counting_traits counting(const kdelb_kernel *kernel, size_t max_distance)
{
    (void)max_distance;
    return (counting_traits){.paper_nodes = NODES_GRID,
                             .best_nodes = NODES_CHEBYSHEV_RATIONAL,
                             .is_binomial = kernel->shape == 1,
                             .cauchy_power = kernel->shape};
}

/* Theorem 5.6: (7 e)^(2 shape D). */
static bool tau_bound(const kdelb_kernel *kernel, size_t max_distance, interval *out,
                      interval *scratch)
{
    (void)scratch;
    set_smooth_tau_bound(kernel->shape, max_distance, out);
    return kernel->scale == 1 && kernel->shape >= 1;
}

const family_row STUDENT_FAMILY = {
    .id = KDELB_KERNEL_STUDENT,
    .name = "Student",
    .profile = PROFILE_STUDENT,
    .cost = 4,
    .takes_power = true,
    .density_scale = 1,
    .check_shape = check_positive_shape,
    .sensitivity = student_sensitivity,
    .derivative = student_derivative,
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
    .tau_bound = tau_bound,
    .approximation = &STUDENT_APPROXIMATION,
};
