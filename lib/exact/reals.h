/* Plain MPFR numbers, for work whose error is bounded by analysis and kept as an exponent. */
#ifndef KDELB_LIB_REALS_H
#define KDELB_LIB_REALS_H

#include "lib/exact/interval.h"

/* A few exponents within this can be added without overflow. */
static const long MODEST_EXPONENT = 1L << 56;

static inline long long_max(long left, long right)
{
    return left > right ? left : right;
}

/* `count` zeros, owned by the scope. */
kdelb_status reals_new(scope *call, size_t count, size_t bits, mpfr_ptr *out);

/* An e with |x| < 2^e for each of the values, and at least -MODEST_EXPONENT. MODEST_EXPONENT means
 * that there is no bound. */
long reals_exponent(mpfr_srcptr values, size_t count);

/* The same for the width of x, whose low end then stands for it. Uses x's scratch. */
long interval_width_exponent(interval *x);

#endif
