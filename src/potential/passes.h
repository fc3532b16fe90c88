/* The vector loops of the built-in potentials, other than products with a matrix. */
#ifndef KDELB_POTENTIAL_PASSES_H
#define KDELB_POTENTIAL_PASSES_H

#include "lib/numeric/panels.h"

/* Whether lower <= x <= upper on every axis, which a NaN is not. `lower` may be null. */
typedef bool in_box_fn(const double *x, const double *lower, const double *upper, size_t dim);
CPU_DECLARE(in_box_fn, potential_in_box);

/* offsets = points - mean, for row-major points of count x dim. */
typedef void centre_fn(const double *points, size_t count, size_t dim, const double *mean,
                       double *offsets);
CPU_DECLARE(centre_fn, potential_centre);

/* A Gaussian's value for a diagonal precision, and its gradient unless that is null. */
typedef double diagonal_fn(const double *x, const double *mean, const double *precision, size_t dim,
                           double *gradient);
CPU_DECLARE(diagonal_fn, potential_diagonal_gaussian);

/* A chunk's product of factors up to 2 cannot overflow, and its slopes stay in cache. */
enum {
    LOGISTIC_CHUNK_PANELS = 16
};

/* With z the product of each of at most PANEL_POINTS points with at most a chunk of panels, adds
 * the sum of ln(1 + exp(z)) to its value, and that sum's gradient unless `gradients` is null.
 * `slopes` has room for every z. */
typedef void logistic_chunk_fn(const panels *design, span which, const double *points, size_t count,
                               double *slopes, double *values, double *gradients);
CPU_DECLARE(logistic_chunk_fn, potential_logistic_chunk);

#endif
