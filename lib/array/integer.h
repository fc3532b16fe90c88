/* Integers of any size, to and from elements of checked arrays. */
#ifndef KDELB_LIB_INTEGER_H
#define KDELB_LIB_INTEGER_H

#include "lib/array/element.h"

/* The integer in an exact interval whose denominator is 1. */
static inline mpz_ptr integer_of(interval *x)
{
    return mpq_numref(x->ratio);
}

/* Sets an exact `out`, and refuses an element that is not an integer. */
kdelb_status integer_read(scope *call, const char *name, kdelb_array array, size_t row, size_t col,
                          interval *out);

/* Stores an exact integer. One that the element cannot hold exactly is KDELB_ERROR_RANGE. */
kdelb_status integer_write(scope *call, const char *name, kdelb_array array, size_t row, size_t col,
                           const interval *value);

#endif
