/* Vectors in twice double's precision. Where each low part is within one rounding of its high part
 * and nothing underflows, a product is within 2^-103 relative and a quotient within 2^-101. */
#ifndef KDELB_LIB_PAIR_H
#define KDELB_LIB_PAIR_H

#include "lib/vector/wide.h"

/* The unevaluated sum high + low. */
typedef struct vec_pair {
    vec high, low;
} vec_pair;

SPECIALISED vec_pair pair_all(double value)
{
    return (vec_pair){vec_all(value), {0}};
}

/* The same sum with its low part within one rounding. */
SPECIALISED vec_pair pair_normalised(vec_pair x)
{
    const vec sum = x.high + x.low;
    return (vec_pair){sum, vec_sum_error(x.high, x.low, sum)};
}

SPECIALISED vec_pair pair_abs(vec_pair x)
{
    return (vec_pair){vec_abs(x.high), vec_select(x.high < 0, -x.low, x.low)};
}

/* One column of the rows at `starts`. `lows` may be null. */
SPECIALISED vec_pair pair_gather(const double *highs, const double *lows,
                                 const size_t starts[LANES], size_t col)
{
    return (vec_pair){wide_gather(highs + col, starts),
                      lows ? wide_gather(lows + col, starts) : (vec){0}};
}

/* The same sum with its low part within one rounding, if that was the smaller part. */
SPECIALISED vec_pair pair_settled(vec_pair x)
{
    const vec sum = x.high + x.low;
    return (vec_pair){sum, x.low - (sum - x.high)};
}

SPECIALISED vec_pair pair_sum(vec_pair x, vec_pair y)
{
    const vec sum = x.high + y.high;
    return (vec_pair){sum, vec_sum_error(x.high, y.high, sum) + (x.low + y.low)};
}

SPECIALISED vec_pair pair_product(vec_pair x, vec_pair y)
{
    const vec leading = x.high * y.high;
    const vec error = vec_product_error(x.high, y.high, leading);
    return (vec_pair){leading, vec_fma(x.high, y.low, vec_fma(x.low, y.high, error))};
}

SPECIALISED vec_pair pair_quotient(vec_pair x, vec_pair y)
{
    const vec reciprocal = 1 / y.high;
    const vec leading = x.high * reciprocal;
    const vec excess = vec_product_error(leading, y.high, x.high);
    return (vec_pair){leading, (vec_fma(-leading, y.low, x.low) - excess) * reciprocal};
}

SPECIALISED vec_pair pair_scaled(vec_pair x, vec exact_factor)
{
    return (vec_pair){x.high * exact_factor, x.low * exact_factor};
}

#define pair_select(mask, yes, no) pair_blend((vec_bits)(mask), yes, no)
SPECIALISED vec_pair pair_blend(vec_bits mask, vec_pair yes, vec_pair no)
{
    return (vec_pair){vec_blend(mask, yes.high, no.high), vec_blend(mask, yes.low, no.low)};
}

#endif
