/* A row-major lower triangle is LAPACK's column-major upper one, so nothing is transposed. */
#include "lib/numeric/cholesky.h"

#include <lapacke.h>

#include "lib/numeric/rounding.h"

/* A squared pivot is what remains of a diagonal entry after `order` subtractions. Below this many
 * of their roundings, it may be nothing but their error. */
static const double LEAST_PIVOT_IN_ROUNDINGS = 64;

/* Above what rounding leaves in a computed covariance or inverse, and far below a real mistake. */
static const double GREATEST_ASYMMETRY = 1e-6;

kdelb_status check_symmetry(scope *call, const char *name, const double *matrix, size_t order)
{
    for (size_t row = 0; row < order; row++) {
        for (size_t col = 0; col < row; col++) {
            const double size =
                sqrt(fabs(matrix[row * order + row])) * sqrt(fabs(matrix[col * order + col]));
            REQUIRE(call,
                    fabs(matrix[row * order + col] - matrix[col * order + row]) <=
                        GREATEST_ASYMMETRY * size,
                    "%s is not symmetric at row %zu, column %zu", name, row, col);
        }
    }
    return KDELB_OK;
}

size_t cholesky(double *matrix, size_t order)
{
    const lapack_int size = (lapack_int)order;
    const lapack_int failed = LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'U', size, matrix, size);
    const size_t factored = failed ? (size_t)failed - 1 : order;
    const double least_share = LEAST_PIVOT_IN_ROUNDINGS * (double)order * DOUBLE_ROUNDING;
    for (size_t row = 0; row < factored; row++) {
        double *entries = matrix + row * order;
        double diagonal = 0;
        for (size_t col = 0; col < order; col++) {
            entries[col] = col <= row ? entries[col] : 0;
            diagonal += entries[col] * entries[col];
        }
        if (!(entries[row] * entries[row] > least_share * diagonal)) {
            return row;
        }
    }
    return factored;
}

void cholesky_invert_factor(double *factor, size_t order)
{
    const lapack_int size = (lapack_int)order;
    LAPACKE_dtrtri_work(LAPACK_COL_MAJOR, 'U', 'N', size, factor, size);
}
