/* The one exact elimination. */
#ifndef KDELB_LIB_ELIMINATE_H
#define KDELB_LIB_ELIMINATE_H

#include "lib/exact/interval.h"

/* Gaussian elimination, in place, on an exact row-major matrix with cols >= rows. Rows are
 * exchanged only at a zero pivot. `determinant` gets that of the leading square; where it is zero,
 * the matrix is left as it was. */
kdelb_status eliminate(scope *call, interval *matrix, size_t rows, size_t cols,
                       interval *determinant);

#endif
