/* Chebyshev series of a profile: how long they must be, and their coefficients. */
#include <float.h>
#include <string.h>

#include "src/kernel/approximation/approximation.h"

enum {
    FIT_SEARCH_STEPS = 18,
    /* Each shrinks the disc of a Cauchy estimate fourfold. */
    SLOPE_TRIALS = 8,
    /* A cosine, its product with a value, the compensated sum and its scaling, all doubled. */
    COEFFICIENT_ROUNDINGS = 16,
    NODE_ROUNDINGS = 8,
    /* 1 + (2 / pi) ln(MOST_COEFFICIENTS) is less. */
    LEBESGUE_CONSTANT = 4
};

/* The range of ln ln rho: a thinner ellipse proves no degree that a size_t can hold, and a fatter
 * one overflows. */
static const double THINNEST = -48;
static const double FATTEST = 6.55;
/* Covers the rounding of an ellipse and of the logarithms that a degree is made from. */
static const double LENGTH_SLACK = 1 + 0x1p-40;

/* Bernstein: if |f| <= M inside the ellipse whose semi-axes add up to rho times its focal radius,
 * the series after degree n is at most 2 M rho^-n / (rho - 1). */
static series_length length_by(const kdelb_kernel *profile, double low, double high,
                               double log_error, double log_log_rho)
{
    const double log_rho = exp(log_log_rho);
    const double growth = expm1(log_rho);
    const double overhang = (high - low) * (growth * (growth / (1 + growth)) / 4) * LENGTH_SLACK;
    const ellipse region = {low, high, overhang};
    const double log_modulus = isfinite(overhang)
                                   ? profile->family->approximation->log_modulus(profile, region)
                                   : INFINITY;
    const double excess = log_modulus + log(2 * BOUND_SLACK / growth) - log_error;
    return (series_length){LENGTH_SLACK * excess / log_rho, region};
}

/* Every ellipse gives a true bound. The degree falls and then rises with rho, since ln M is convex
 * in ln rho, so a golden-section search finds the best. */
series_length chebyshev_length(const kdelb_kernel *profile, double low, double high,
                               double log_error, int steps)
{
    const double golden = (sqrt(5) - 1) / 2;
    double start = THINNEST;
    double width = FATTEST - THINNEST;
    series_length thin = length_by(profile, low, high, log_error, start + (1 - golden) * width);
    series_length fat = length_by(profile, low, high, log_error, start + golden * width);
    for (int step = 0; step < steps; step++) {
        if (fat.degree < thin.degree) {
            start += (1 - golden) * width;
            width *= golden;
            thin = fat;
            fat = length_by(profile, low, high, log_error, start + golden * width);
        } else {
            width *= golden;
            fat = thin;
            thin = length_by(profile, low, high, log_error, start + (1 - golden) * width);
        }
    }
    series_length best = fat.degree < thin.degree ? fat : thin;
    best.degree = greater(best.degree, 0);
    return best;
}

/* Cauchy's estimate of |f'| between the foci. */
static double greatest_slope(const kdelb_kernel *profile, ellipse region)
{
    double least = INFINITY;
    region.overhang = lesser(region.overhang, region.high - region.low);
    for (int trial = 0; trial < SLOPE_TRIALS; trial++) {
        const double modulus = exp(profile->family->approximation->log_modulus(profile, region));
        if (!(modulus / region.overhang < least)) {
            break;
        }
        least = modulus / region.overhang;
        region.overhang /= 4;
    }
    return least;
}

/* cos(pi i / (2 count)) over a whole period, from the first quadrant, where it is most accurate. */
static void fill_cosines(size_t count, double *cosines)
{
    for (size_t i = 0; i <= count; i++) {
        const double value = cos(M_PI * (double)i / (double)(2 * count));
        cosines[i] = value;
        cosines[2 * count - i] = -value;
        cosines[2 * count + i] = -value;
        cosines[4 * count - i] = value;
    }
}

/* Interpolation at the zeros of a Chebyshev polynomial folds the series' tail onto its head, which
 * at most doubles the error. Errors in the values grow by the Lebesgue constant. */
fit_outcome chebyshev_fit(const kdelb_kernel *profile, double middle, double half, double error,
                          chebyshev_series *out)
{
    const series_length length =
        chebyshev_length(profile, middle - half, middle + half, log(error / 2), FIT_SEARCH_STEPS);
    if (!(length.degree <= MOST_COEFFICIENTS - 1)) {
        const ellipse thinnest = {middle - half, middle + half, DBL_MIN};
        return profile->family->approximation->log_modulus(profile, thinnest) < INFINITY
                   ? FIT_TOO_LONG
                   : FIT_NOT_ANALYTIC;
    }
    const size_t count = (size_t)ceil(length.degree) + 1;
    const sensitivity *traits = &profile->sensitivity;
    double cosines[4 * MOST_COEFFICIENTS + 1] = {0};
    double values[MOST_COEFFICIENTS];
    double greatest = 0;
    double value_roundings = 0;
    fill_cosines(count, cosines);
    for (size_t node = 0; node < count; node++) {
        const twofold u = {middle + half * cosines[2 * node + 1], 0};
        const twofold logarithm = profile->family->logarithm(profile, u);
        values[node] = exp(logarithm.high) * (1 + logarithm.low);
        if (values[node] > 0) {
            const double level = traits->has_exact_exponent ? 0 : fabs(logarithm.high);
            const double roundings = 4 + traits->logarithm_roundings * (1 + level);
            value_roundings = greater(value_roundings, values[node] * roundings);
            greatest = greater(greatest, values[node]);
        }
    }
    for (size_t k = 0; k < count; k++) {
        twofold sum = {0, 0};
        for (size_t node = 0, angle = k; node < count; node++) {
            accumulate(&sum, values[node] * cosines[angle]);
            angle += 2 * k;
            angle -= angle >= 4 * count ? 4 * count : 0;
        }
        out->coefficients[k] = twofold_value(sum) * (k > 0 ? 2 : 1) / (double)count;
    }
    value_roundings += NODE_ROUNDINGS * (middle + half) * greatest_slope(profile, length.region);
    out->count = count;
    out->error = error + DOUBLE_ROUNDING * (LEBESGUE_CONSTANT * value_roundings +
                                            COEFFICIENT_ROUNDINGS * (double)count * greatest);
    return FIT_FOUND;
}

void chebyshev_to_powers(const chebyshev_series *series, size_t degree, double *powers)
{
    /* Two successive Chebyshev polynomials, starting from T_0 and T_-1 = T_1. */
    double rows[2][MOST_COEFFICIENTS + 1] = {{1}, {0, 1}};
    memset(powers, 0, (degree + 1) * sizeof *powers);
    for (size_t k = 0; k <= degree; k++) {
        const double *current = rows[k % 2];
        double *next = rows[(k + 1) % 2];
        next[0] = -next[0];
        for (size_t power = 0; power <= k; power++) {
            powers[power] += series->coefficients[k] * current[power];
            next[power + 1] = 2 * current[power] - next[power + 1];
        }
    }
}
