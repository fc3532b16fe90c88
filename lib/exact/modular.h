/* Large integer determinants from their residues, for eliminate.c. Matrices are row-major. */
#ifndef KDELB_LIB_MODULAR_H
#define KDELB_LIB_MODULAR_H

#include "lib/exact/interval.h"

/* Sets `*bits` so that the determinant is below 2^bits in size. */
kdelb_status modular_bound(scope *call, mpz_srcptr matrix, size_t order, size_t *bits);

kdelb_status modular_determinant(scope *call, mpz_srcptr matrix, size_t order, size_t bits,
                                 mpz_ptr out);

/* An estimate for one core. */
double modular_seconds(size_t order, double bits);

/* Sets whether a matrix of ratios has an inverse modulo one prime, which proves that it has one. */
kdelb_status modular_proves_inverse(scope *call, const interval *matrix, size_t order, bool *out);

#endif
