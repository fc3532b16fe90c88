/* One row of x without its zeros, which change no Schur polynomial, and as integers over a common
 * denominator where those are of a size to work with. */
#ifndef KDELB_SRC_EXACT_ROW_H
#define KDELB_SRC_EXACT_ROW_H

#include "lib/array/pack.h"
#include "lib/exact/interval.h"

typedef struct exact_row {
    kdelb_array x;
    const packed *doubles; /* null unless they are exactly x */
    double most_bits;      /* of a denominator or a binary exponent that is worth clearing */

    size_t row, count;
    size_t *columns; /* of each variable in x */
    bool has_integers;
    mpz_ptr integers, denominator;
    double integer_bits, denominator_bits; /* log2 of the largest integer, and of the denominator */
    size_t *twin;                          /* as in an instance; set by schur_find_twins */

    interval *ratios;
} exact_row;

/* Room for any row of x, for a shape with this many cells. `doubles` may be null. */
kdelb_status schur_row_new(scope *call, kdelb_array x, const packed *doubles, int64_t cells,
                           exact_row *out);

void schur_row_load(exact_row *all, size_t row);
void schur_find_twins(exact_row *all);

#endif
