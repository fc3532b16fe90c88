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

/* For a kernel like exp(-r). From one column to the next, the last row's r grows by `rate` on
 * average, so these are the Gaussian's best nodes with r in place of u. */
void spacing_in_radius(double scale, size_t max_distance, interval *reaches)
{
    const double rate = sqrt(scale) / (double)max_distance;
    for (size_t node = 1; node < max_distance; node++) {
        const double radius = -log1p(expm1(-rate) * chebyshev_share(node, max_distance)) / rate;
        interval_set_double(&reaches[node], radius);
        interval_square(&reaches[node], &reaches[node]);
    }
}

/* ln(1 + exp(x)). */
static double soft_plus(double x)
{
    return greater(x, 0) + log1p(exp(-fabs(x)));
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
        log_k[p] = soft_plus(power * (log(scale) + log((double)(p + 1) / count))) / 2;
    }
    /* If every k were equal, z would be `plain` less ln k. Its distance from there varies slowly. */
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
        mpfr_set_d(reach, -soft_plus(-2 * z) / power, MPFR_RNDN);
        mpfr_exp(reach, reach, MPFR_RNDN);
        interval_set_mpfr(&reaches[node], reach);
    }
    memory_free(call, log_k);
    return KDELB_OK;
}
