/* Each family's size in the complex plane, and its smoothness where it has a cusp or an edge. */
#include "src/kernel/families/families.h"

static double leftmost(ellipse region)
{
    return region.low - region.overhang;
}

static double rightmost(ellipse region)
{
    return region.high + region.overhang;
}

static bool is_whole(double shape)
{
    return shape == floor(shape);
}

static double decay_modulus(const kdelb_kernel *kernel, ellipse region)
{
    (void)kernel;
    return -leftmost(region);
}

static double growth_modulus(const kdelb_kernel *kernel, ellipse region)
{
    (void)kernel;
    return rightmost(region);
}

static double rational_modulus(const kdelb_kernel *kernel, ellipse region)
{
    const double shape = kernel->shape + kernel->family->shape_offset;
    return leftmost(region) > -1 ? -shape * log1p(leftmost(region)) : INFINITY;
}

/* Half the sum of the distances to the foci changes no faster than the point moves, so its excess
 * at a pole bounds the pole's distance from the ellipse. Of the poles, on the unit circle at odd
 * multiples of pi / shape, the first has the least. */
static double student_pole_distance(double shape, ellipse region)
{
    const double across = cos(M_PI / shape);
    const double up = sin(M_PI / shape);
    const double beyond_high =
        (1 - 2 * region.high * across) / (hypot(region.high - across, up) + region.high);
    const double excess = (hypot(region.low - across, up) + region.low + beyond_high) / 2;
    return excess - region.overhang - 16 * DOUBLE_ROUNDING * (1 + region.low);
}

/* Write u^shape = -exp(w) with |Im w| <= pi. Then |1 + u^shape| >= min(|w|, 1) / 2, and u is within
 * exp(|w| / shape) - 1 of a pole. Below shape 1, u^shape stays in the right half plane with u. */
static double student_modulus(const kdelb_kernel *kernel, ellipse region)
{
    const double shape = kernel->shape;
    if (!is_whole(shape) && !(leftmost(region) > 0)) {
        return INFINITY;
    }
    if (shape < 1) {
        return 0;
    }
    const double distance = student_pole_distance(shape, region);
    return distance > 0 ? -log(lesser(shape * log1p(distance), 1) / 2) : INFINITY;
}

/* The slope's profile is u^(shape - 1) f^2. */
static double student_slope_modulus(const kdelb_kernel *kernel, ellipse region)
{
    const double of_profile = student_modulus(kernel, region);
    const double worst = kernel->shape < 1 ? leftmost(region) : rightmost(region);
    return isinf(of_profile) ? INFINITY : 2 * of_profile + (kernel->shape - 1) * log(worst);
}

/* The real part of r is least at the left end, and its size greatest at the right. */
static double matern_modulus(const kdelb_kernel *kernel, ellipse region)
{
    if (!(leftmost(region) > 0)) {
        return INFINITY;
    }
    const double least = sqrt(leftmost(region));
    const double greatest = sqrt(rightmost(region));
    const double factor = kernel->shape > 2   ? 1 + greatest + greatest * greatest / 3
                          : kernel->shape > 1 ? 1 + greatest
                          : kernel->shape > 0 ? 1
                                              : 1 / least;
    return log(factor) - least;
}

static double polyweight_modulus(const kdelb_kernel *kernel, ellipse region)
{
    if (region.low > 1) {
        return -INFINITY;
    }
    const double nearest_edge = is_whole(kernel->shape) ? region.high : rightmost(region);
    return nearest_edge < 1 ? kernel->shape * log1p(-leftmost(region)) : INFINITY;
}

/* Cauchy's estimate on the disc about r of radius r sin(pi / (4 shape)). There z^(2 shape) is in
 * the right half plane, so |g - 1| <= min(1, exp(pi / 2) r^(2 shape)). */
static smoothness student_smoothness(double shape)
{
    if (shape < 0.5) {
        return (smoothness){.order = 2 * shape, .rate = 1};
    }
    return (smoothness){.order = 2 * shape, .size = 5, .rate = 1 / sin(M_PI / (4 * shape))};
}

/* The derivatives are exp(-r) times polynomials, and none is above 1 before the third, or 8/3. */
static smoothness matern_smoothness(double shape)
{
    return (smoothness){.order = 2 * shape, .size = 1, .rate = 1};
}

/* Cauchy's estimate on the disc about r of radius (1 - r) / (2 shape), where |g| <= e g(r). */
static smoothness polyweight_smoothness(double shape)
{
    return (smoothness){.order = shape,
                        .size = M_E,
                        .rate = shape < 1 ? 2 : 4 * shape,
                        .is_polynomial_inside = is_whole(shape)};
}

/* Those that are positive definite are mixtures of Gaussians, or products of such on each axis. */
const approximation_row DECAY_APPROXIMATION = {decay_modulus, NULL, INFINITY};
const approximation_row GROWTH_APPROXIMATION = {growth_modulus, NULL, -1};
const approximation_row RATIONAL_APPROXIMATION = {rational_modulus, NULL, INFINITY};
const approximation_row STUDENT_APPROXIMATION = {student_modulus, student_smoothness, 1};
const approximation_row STUDENT_SLOPE_APPROXIMATION = {student_slope_modulus, NULL, -1};
const approximation_row MATERN_APPROXIMATION = {matern_modulus, matern_smoothness, INFINITY};
const approximation_row POLYWEIGHT_APPROXIMATION = {polyweight_modulus, polyweight_smoothness, -1};
