/* The paper's lower bound on the target's mass in the cap |x| <= M, Z >= t: the cap's volume, times
 * the least density in the ball, over an upper bound on the normaliser. It is for comparison only,
 * so it is computed in double, by logarithms. */
#include "src/hard/instance.h"

#include <mpfr.h>

#include "lib/numeric/rounding.h"

/* While a (1 - b) is below this, the cap holds over a thousandth of the ball, so its share may be
 * taken from its complement's. Above it, the direct series ends within 5 d terms. */
static const double NEARLY_HALF = 4;
static const double LARGE = 0x1p512;

/* ln(Gamma(x) / Gamma(y)), which cancels too much for doubles. */
static double log_gamma_ratio(double x, double y)
{
    MPFR_DECL_INIT(top, 128);
    MPFR_DECL_INIT(bottom, 128);
    mpfr_set_d(top, x, MPFR_RNDN);
    mpfr_set_d(bottom, y, MPFR_RNDN);
    mpfr_lngamma(top, top, MPFR_RNDN);
    mpfr_lngamma(bottom, bottom, MPFR_RNDN);
    mpfr_sub(top, top, bottom, MPFR_RNDN);
    return mpfr_get_d(top, MPFR_RNDN);
}

/* The regularised incomplete beta function I_x(p, q), over x^p (1 - x)^q / B(p, q). */
static double beta_series(double p, double q, double x)
{
    double sum = 0;
    double term = 1 / p;
    for (size_t n = 0; term > DOUBLE_ROUNDING * sum; n++) {
        sum += term;
        term *= x * (p + q + (double)n) / (p + 1 + (double)n);
    }
    return sum;
}

/* ln(I_b(a, 1/2) / 2), with a = (d + 1) / 2 and b = 1 - depth, where depth = t^2 / (2 d0 M^2). */
static double log_cap_share(double dim, double depth)
{
    const double a = (dim + 1) / 2;
    const double log_factor =
        a * log1p(-depth) + (log(depth) - log(M_PI)) / 2 + log_gamma_ratio(a + 0.5, a);
    if (a * depth < NEARLY_HALF && depth < 0.5) {
        return log1p(-exp(log_factor) * beta_series(0.5, a, depth)) - M_LN2;
    }
    return log_factor + log(beta_series(a, 0.5, 1 - depth)) - M_LN2;
}

/* The logarithm of the integral of exp(M - |x|) outside the ball, over the ball's volume. That is
 * the sum over j from 1 to d of d! / ((d - j)! M^j). */
static double log_outside(size_t dim, double radius)
{
    double log_scale = 0;
    double sum = 0;
    double term = 1;
    for (size_t factor = dim; factor > 0 && term > DOUBLE_ROUNDING * sum; factor--) {
        term *= (double)factor / radius;
        sum += term;
        if (sum > LARGE) {
            term /= sum;
            log_scale += log(sum);
            sum = 1;
        }
    }
    return log_scale + log(sum);
}

double hard_log_cap_mass(const hard_shape *shape)
{
    const chain *f = &shape->whole;
    const double dim = (double)shape->dim;
    const double height = f->threshold / f->radius;
    const double depth = height * height / (2 * f->block_size);
    if (shape->is_box || depth >= 1) {
        return -INFINITY;
    }
    const double share = log_cap_share(dim, depth);
    /* The paper allows 1 for smoothing, which lowers the norm's term by at most mu / 2. */
    const double allowance = greater(1, f->smoothing / 2);
    const double chain_most = chain_lipschitz(f) * f->radius;
    if (shape->has_quadratic) {
        const double square = f->radius * f->radius;
        const double log_volume_share = dim / 2 * log(square / 2) - log_gamma_ratio(dim / 2 + 1, 1);
        return share + log_volume_share - greater(square, chain_most + square / 2) -
               (f->radius + allowance);
    }
    const double outside = allowance + log_outside(shape->dim, f->radius);
    return share - chain_most - log_add(outside, 0);
}
