/* The one exact elimination. */
#ifndef KDELB_LIB_ELIMINATE_H
#define KDELB_LIB_ELIMINATE_H

#include "lib/exact/interval.h"

/* Gaussian elimination, in place, on an exact row-major matrix with cols >= rows. Rows are
 * exchanged only at a zero pivot. `determinant` gets that of the leading square; where it is zero,
 * the matrix is left as it was. */
kdelb_status eliminate(scope *call, interval *matrix, size_t rows, size_t cols,
                       interval *determinant);

/* `count` zeros, owned by the scope. */
kdelb_status integers_new(scope *call, size_t count, mpz_ptr *out);

/* The determinant of a square row-major matrix of order >= 1, which it spoils. It is quickest with
 * the short entries first. */
kdelb_status integer_determinant(scope *call, mpz_ptr matrix, size_t order, mpz_ptr out);

/* Estimates for one core: of a product of two integers, and of a determinant of this many bits. */
double integer_product_seconds(double left_bits, double right_bits);
double integer_determinant_seconds(size_t order, double bits);

#endif
