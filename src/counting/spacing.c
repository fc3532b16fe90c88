/* Nodes at which a combination of the columns swings between -1 and 1, as Chebyshev's polynomials
 * do. They are found in double, and are then exact by definition. Since tau is stationary there,
 * their rounding moves it only to second order. */
#include "lib/call/memory.h"
#include "src/counting/nodes.h"

enum {
    MOST_NEWTON_STEPS = 200
};

/* Newton's method converges quadratically, so a step this short leaves only rounding. */
static const double LAST_STEP = 1e-7;

/* Times D. A greater one would move tau by under a hundredth of a bit. */
static const double VAST_SCALE = 1e6;

static double chebyshev_share(size_t node, size_t max_distance)
{
    const double sine = sin(M_PI / 2 * (double)node / (double)max_distance);
    return sine * sine;
}

void spacing_chebyshev(size_t max_distance, interval *reaches)
{
    for (size_t node = 1; node < max_distance; node++) {
        interval_set_double(&reaches[node], chebyshev_share(node, max_distance));
    }
}

/* For (1 + u)^-power: Chebyshev's nodes in the value of column 1. */
void spacing_in_power(double scale, double power, size_t max_distance, interval *reaches)
{
    const double slope = scale / (double)max_distance;
    const double fall = expm1(-power * log1p(slope));
    for (size_t node = 1; node < max_distance; node++) {
        const double level = -log1p(fall * chebyshev_share(node, max_distance));
        interval_set_double(&reaches[node], expm1(level / power));
        interval_divide_double(&reaches[node], &reaches[node], slope);
    }
}

/* The z in [low, high] at which the sum of atan(exp(z + log_k[p])) is `phase`, from a guess. */
static double solve_phase(const double *log_k, size_t count, double phase, double low, double high,
                          double z)
{
    for (int attempt = 0; attempt < MOST_NEWTON_STEPS; attempt++) {
        z = z >= low && z <= high ? z : (low + high) / 2;
        double excess = -phase;
        double slope = 0;
        for (size_t p = 0; p < count; p++) {
            const double tangent = exp(z + log_k[p]);
            excess += atan(tangent);
            slope += 1 / (tangent + 1 / tangent);
        }
        *(excess < 0 ? &low : &high) = z;
        const double step = excess == 0 ? 0 : -excess / slope;
        if (fabs(step) < LAST_STEP || high - low < LAST_STEP) {
            return fabs(step) < LAST_STEP ? z + step : z;
        }
        z += step;
    }
    return (low + high) / 2;
}

/* For 1 / (1 + t b_p), with t = reach^power and b_p = (scale p / D)^power. With k_p = sqrt(1 + b_p)
 * and t = sin^2 phi, node l solves sum_p atan(k_p tan phi) = l pi / 2. The unknown is
 * z = ln tan phi, so that no scale or power overflows. */
kdelb_status spacing_rational(scope *call, double scale, double power, size_t max_distance,
                              interval *reaches)
{
    const double count = (double)max_distance;
    double *log_k = NULL;
    ALLOCATE(call, log_k, max_distance);
    for (size_t p = 0; p < max_distance; p++) {
        log_k[p] = log_add(0, power * (log(scale) + log((double)(p + 1) / count))) / 2;
    }
    /* If every k were equal, z would be `plain` less ln k. Its distance from there varies slowly.
     */
    double shift = 0;
    double drift_of_shift = 0;
    for (size_t node = 1; node < max_distance; node++) {
        TRY(scope_poll(call));
        const double phase = M_PI / 2 * (double)node;
        const double plain = log(tan(phase / count));
        const double z = solve_phase(log_k, max_distance, phase, plain - log_k[max_distance - 1],
                                     plain - log_k[0], plain + shift + drift_of_shift);
        drift_of_shift = node > 1 ? z - plain - shift : 0;
        shift = z - plain;
        MPFR_DECL_INIT(reach, 53);
        mpfr_set_d(reach, -log_add(0, -2 * z) / power, MPFR_RNDN);
        mpfr_exp(reach, reach, MPFR_RNDN);
        interval_set_mpfr(&reaches[node], reach);
    }
    memory_free(call, log_k);
    return KDELB_OK;
}

/* For a profile with a cusp at zero, and rows with c = 1 - reach. A row is then singular where the
 * Cauchy kernel of slope reach / c has its pole, so those slopes are made the best for a Cauchy
 * kernel of a vast scale. For a single inner node the even spacing is as good, and is kept. */
kdelb_status spacing_about_cusp(scope *call, size_t max_distance, interval *reaches)
{
    if (max_distance <= 2) {
        return KDELB_OK;
    }
    const double scale = VAST_SCALE * (double)max_distance;
    TRY(spacing_rational(call, scale, 1, max_distance, reaches));
    for (size_t node = 1; node < max_distance; node++) {
        const double slope = scale * interval_to_double(&reaches[node]);
        interval_set_double(&reaches[node], slope / (1 + slope));
    }
    return KDELB_OK;
}
