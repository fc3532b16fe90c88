/* The table rows, and the formulas that several of them share. */
#ifndef KDELB_SRC_FAMILIES_H
#define KDELB_SRC_FAMILIES_H

#include "src/kernel/approximation/approximation.h"

extern const family_row GAUSSIAN_FAMILY, LAPLACIAN_FAMILY, EXP_DOT_FAMILY,
    RATIONAL_QUADRATIC_FAMILY, STUDENT_FAMILY, MATERN_FAMILY, POLYWEIGHT_FAMILY;

extern const approximation_row DECAY_APPROXIMATION, GROWTH_APPROXIMATION, RATIONAL_APPROXIMATION,
    STUDENT_APPROXIMATION, STUDENT_SLOPE_APPROXIMATION, MATERN_APPROXIMATION,
    POLYWEIGHT_APPROXIMATION;

static const double GREATEST_SHAPE = 1e6;

const char *check_positive_shape(double shape);
bool is_analytic_everywhere(double shape, twofold u);

/* Completes the series of (base + direction t)^exponent, given its first coefficient. */
void binomial_series(const interval *base, double direction, const interval *exponent, size_t count,
                     interval *coefficients, interval *scratch);

/* Lowers each bound to Cauchy's, where that is less, for a kernel of size at most `greatest` on the
 * complex disc of this radius. */
void apply_cauchy_bound(double greatest, double radius, size_t count, line_bound *bounds);

/* Sets `out` to (7 e)^(2 power D), the heart of the bounds on tau for slowly decaying kernels. */
void set_smooth_tau_bound(double power, size_t max_distance, interval *out);

/* Sets `out` to (dim / 2) ln pi, the log volume of the Gaussian and a factor of the others. */
void set_log_gaussian_volume(size_t dim, interval *out);
/* Adds sign * ln Gamma(first + second), with the sum taken exactly. */
void add_log_gamma(interval *total, double sign, double first, double second, interval *scratch);

#endif
