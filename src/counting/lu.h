/* LU with partial pivoting in plain MPFR, and the backward error of solving by it. */
#ifndef KDELB_SRC_COUNTING_LU_H
#define KDELB_SRC_COUNTING_LU_H

#include "lib/exact/interval.h"

typedef struct lu_factors {
    size_t size, bits;
    long log_size;  /* log2 of the size, rounded up */
    mpfr_ptr *rows; /* A, whose entries are at most 1 in size; then L and U */
    size_t *source; /* row i of the factors came from row source[i] of A */
    bool is_odd;    /* that permutation */
    /* Every computed solution y of A y = b, and also L U, belong to a matrix that is within 2^eta
     * of A in the maximum norm. The caller starts it at the exponent of twice A's own error. */
    long eta;
} lu_factors;

/* With an A of zeros. */
kdelb_status lu_new(scope *call, size_t size, size_t bits, lu_factors *out);

/* Clears `*is_factored` if it meets a pivot that is no greater than the error. */
kdelb_status lu_factor(scope *call, lu_factors *lu, bool *is_factored);

/* Solves in place, for a right-hand side in the factors' order of rows. */
kdelb_status lu_solve(scope *call, const lu_factors *lu, mpfr_ptr y);

/* Estimated seconds for that. */
double lu_solve_seconds(const lu_factors *lu);

#endif
