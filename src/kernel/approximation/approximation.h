/* Polynomials close to a profile on a range of u, with proved errors. */
#ifndef KDELB_SRC_APPROXIMATION_H
#define KDELB_SRC_APPROXIMATION_H

#include "src/kernel/family.h"

/* The ellipse with foci `low` and `high` that passes `overhang` beyond each. */
typedef struct ellipse {
    double low, high, overhang;
} ellipse;

/* Of g(r) = f(r^2) on the whole line. Its derivatives of each order j from 1 to `order` are at most
 * size j! rate^j. For an order below 1, moving r by h moves g by at most (rate h)^order instead. */
typedef struct smoothness {
    double order, size, rate;
    bool is_polynomial_inside; /* of degree `order`, up to u = 1 */
} smoothness;

/* What a family adds to its row for the methods that approximate it. */
typedef struct approximation_row {
    /* ln of a bound inside the ellipse on the continuation of f from between the foci; infinity
     * unless that is analytic there. */
    double (*log_modulus)(const kdelb_kernel *kernel, ellipse region);
    /* Null for a family that is analytic on all of u >= 0. */
    smoothness (*smoothness)(double shape);
    /* The kernel is positive definite in every dimension, and 1 at distance zero, for shapes up to
     * this. Negative if it never is. */
    double greatest_definite_shape;
} approximation_row;

/* From this degree on, f's Chebyshev series is within exp(log_error) of it. The degree is not a
 * whole number, and is infinite if f is not analytic on the range. */
typedef struct series_length {
    double degree;
    ellipse region; /* the one that proves it */
} series_length;

/* More `steps` of search come closer to the best ellipse. */
series_length chebyshev_length(const kdelb_kernel *profile, double low, double high,
                               double log_error, int steps);

enum {
    MOST_COEFFICIENTS = 96
};

/* The sum of coefficients[k] T_k((u - middle) / half) is within `error` of f for u within `half` of
 * `middle`. */
typedef struct chebyshev_series {
    size_t count;
    double coefficients[MOST_COEFFICIENTS];
    double error;
} chebyshev_series;

typedef enum fit_outcome {
    FIT_FOUND,
    FIT_NOT_ANALYTIC,
    FIT_TOO_LONG,
    FIT_TOO_FINE
} fit_outcome;

/* The series' error is `error`, and then its own rounding. */
fit_outcome chebyshev_fit(const kdelb_kernel *profile, double middle, double half, double error,
                          chebyshev_series *out);

/* Rewrites the terms up to `degree` in powers of their argument. */
void chebyshev_to_powers(const chebyshev_series *series, size_t degree, double *powers);

#endif
