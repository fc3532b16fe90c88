/* The one Cholesky factorisation. Matrices are row-major, finite, and of at most 2^15 rows. */
#ifndef KDELB_LIB_CHOLESKY_H
#define KDELB_LIB_CHOLESKY_H

#include "lib/call/scope.h"

/* Refuses the argument `name` unless it is symmetric but for rounding. */
kdelb_status check_symmetry(scope *call, const char *name, const double *matrix, size_t order);

/* Replaces a symmetric matrix, of which the lower triangle is read, by the lower triangular L with
 * L L^T equal to it. Returns the first column that rounding cannot tell from a combination of
 * those before it, or `order` if the matrix is positive definite. */
size_t cholesky(double *matrix, size_t order);

/* Replaces such a factor by its inverse. */
void cholesky_invert_factor(double *factor, size_t order);

#endif
