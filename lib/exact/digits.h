/* Dot products of long numbers in fixed point, several times faster than in MPFR. They form only
 * the upper half of each product, skip leading zeros, and carry and round once for the whole sum.
 */
#ifndef KDELB_LIB_DIGITS_H
#define KDELB_LIB_DIGITS_H

#include "lib/exact/interval.h"

typedef struct digit_vectors {
    size_t length, digits;
    int width;       /* of a digit, in bits */
    int64_t *planes; /* digit d of element k of vector v is at (v digits + d) length + k */
    size_t *ends;    /* at v digits + d: the elements from this one on have no such digit */
    /* A dot product is within 2^error of the true one for each term, in units of its two scales. */
    long error;
} digit_vectors;

/* Vectors of zeros with at least this many bits. Leaves `planes` null where MPFR is the better
 * choice: for numbers so long that its products are faster, or for want of memory. */
kdelb_status digit_vectors_new(scope *call, size_t count, size_t length, size_t bits,
                               digit_vectors *out);

/* Sets an element, once, to a finite value over 2^scale. That is below 1 in size, or else the
 * element is meaningless. The elements of a vector are set in rising order. */
void digits_set(const digit_vectors *vectors, size_t vector, size_t element, mpfr_srcptr value,
                long scale);

/* Sets `out` to 2^scale times the dot product, to nearest. Both sets have one length and precision.
 */
void digits_dot(const digit_vectors *a, size_t a_vector, const digit_vectors *b, size_t b_vector,
                long scale, mpfr_ptr out);

#endif
