/* Upper bounds on sizes, with an exponent too wide to overflow. Each operation may fall short by a
 * rounding, which bound_settled makes good for a whole formula. */
#ifndef KDELB_SRC_BOUND_H
#define KDELB_SRC_BOUND_H

#include <float.h>
#include <stdint.h>
#include <string.h>

/* mantissa 2^exponent. Once settled, the mantissa is in [1, 2), or this is NO_SIZE. */
typedef struct bound {
    double mantissa;
    int64_t exponent;
} bound;

/* Other exponents stay below 2^59 in size, so zero stays the least through a few products. */
static const bound NO_SIZE = {0, -(INT64_C(1) << 61)};

/* 2^exponent for an exponent of at most 0, or something tiny above it. */
static inline double fraction_at(int64_t exponent)
{
    enum {
        LEAST = -500
    };
    const uint64_t bits = (uint64_t)((exponent < LEAST ? LEAST : exponent) + DBL_MAX_EXP - 1)
                          << (DBL_MANT_DIG - 1);
    double power = 0;
    memcpy(&power, &bits, sizeof power);
    return power;
}

static inline bound bound_product(bound x, bound y)
{
    return (bound){x.mantissa * y.mantissa, x.exponent + y.exponent};
}

static inline bound bound_sum(bound x, bound y)
{
    const int64_t exponent = x.exponent > y.exponent ? x.exponent : y.exponent;
    return (bound){x.mantissa * fraction_at(x.exponent - exponent) +
                       y.mantissa * fraction_at(y.exponent - exponent),
                   exponent};
}

static inline bound bound_settled(bound x)
{
    const uint64_t fraction_mask = (UINT64_C(1) << (DBL_MANT_DIG - 1)) - 1;
    const double raised = x.mantissa * (1 + 0x1p-48);
    uint64_t bits = 0;
    memcpy(&bits, &raised, sizeof bits);
    const int64_t shift = (int64_t)(bits >> (DBL_MANT_DIG - 1)) - (DBL_MAX_EXP - 1);
    bits = (bits & fraction_mask) | (uint64_t)(DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
    bound result = {0, x.exponent + shift};
    memcpy(&result.mantissa, &bits, sizeof bits);
    return raised == 0 ? NO_SIZE : result;
}

#endif
