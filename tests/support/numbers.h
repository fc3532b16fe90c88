/* Shorthand for the arithmetic of the references. */
#ifndef KDELB_TESTS_NUMBERS_H
#define KDELB_TESTS_NUMBERS_H

#include "tests/support/reference.h"

#define NUMBER(name) MPFR_DECL_INIT(name, REFERENCE_BITS)
#define N MPFR_RNDN

static inline mpfr_ptr at(kdelb_array array, size_t row, size_t col)
{
    return (mpfr_ptr)array.data + row * array.cols + col;
}

static inline kdelb_array as_mpfr(kdelb_array array)
{
    const kdelb_array copy = scratch_array(KDELB_MPFR, array.rows, array.cols, REFERENCE_BITS);
    assert_ok(kdelb_array_copy(array, copy));
    return copy;
}

#endif
