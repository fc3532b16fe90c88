/* The unit of error analyses, and arithmetic that keeps its rounding errors. */
#ifndef KDELB_LIB_ROUNDING_H
#define KDELB_LIB_ROUNDING_H

#include <math.h>

/* The relative error of one rounding. */
static const double DOUBLE_ROUNDING = 0x1p-53;
static const double FLOAT_ROUNDING = 0x1p-24;

/* Bounds are themselves computed in double, from sums of up to 2^31 terms. This covers that. */
static const double BOUND_SLACK = 1 + 0x1p-16;

/* Unlike fmin and fmax these compile to one instruction. They are for numbers that are not NaN. */
static inline double lesser(double a, double b)
{
    return a < b ? a : b;
}

static inline double greater(double a, double b)
{
    return a > b ? a : b;
}

/* ln(exp(a) + exp(b)), of which one may be minus infinity. */
static inline double log_add(double a, double b)
{
    return greater(a, b) + log1p(exp(-fabs(a - b)));
}

/* The unevaluated sum high + low, which carries about 106 bits. */
typedef struct twofold {
    double high, low;
} twofold;

static inline twofold exact_sum(double a, double b)
{
    const double sum = a + b;
    const double from_b = sum - a;
    return (twofold){sum, (a - (sum - from_b)) + (b - from_b)};
}

static inline twofold exact_product(double a, double b)
{
    const double product = a * b;
    return (twofold){product, fma(a, b, -product)};
}

static inline twofold twofold_add(twofold a, twofold b)
{
    const twofold sum = exact_sum(a.high, b.high);
    return exact_sum(sum.high, sum.low + a.low + b.low);
}

/* Compensated summation: the total is good to about one rounding however many terms it has. */
static inline void accumulate(twofold *total, double term)
{
    const twofold sum = exact_sum(total->high, term);
    total->high = sum.high;
    total->low += sum.low;
}

static inline double twofold_value(twofold x)
{
    return x.high + x.low;
}

#endif
