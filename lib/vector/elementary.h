/* Vector exponential, logarithm and power. They work on a strip at a time, in place, so that its
 * independent chains of arithmetic overlap. */
#ifndef KDELB_LIB_ELEMENTARY_H
#define KDELB_LIB_ELEMENTARY_H

#include <stdbool.h>

#include "lib/vector/exp_polynomial.h"
#include "lib/vector/vector.h"

#define EXP_LIMIT ((real)BY_PRECISION(EXP_FLOAT_LIMIT, EXP_DOUBLE_LIMIT))

/* An exp_polynomial in this precision. */
typedef struct exp_plan {
    int degree;
    real coefficients[EXP_GREATEST_DEGREE];
} exp_plan;

static inline exp_plan exp_plan_for(const exp_polynomial *polynomial)
{
    exp_plan plan = {.degree = polynomial->degree};
    for (int power = 0; power < EXP_GREATEST_DEGREE; power++) {
        plan.coefficients[power] = (real)polynomial->coefficients[power];
    }
    return plan;
}

/* 2^max(x, -EXP_LIMIT) for x <= EXP_LIMIT, within the polynomial's error and EXP_ROUNDINGS. */
SPECIALISED void strip_exp2(const exp_plan *plan, vec x[STRIP_VECTORS])
{
    vec fraction[STRIP_VECTORS];
    vec sum[STRIP_VECTORS];
    FOR_STRIP (v) {
        x[v] = vec_max(x[v], vec_all(-EXP_LIMIT));
        fraction[v] = vec_remainder(x[v]);
        sum[v] = vec_all(plan->coefficients[plan->degree - 1]);
    }
    UNROLL
    for (int power = EXP_GREATEST_DEGREE - 2; power >= 0; power--) {
        if (power < 2 || power < plan->degree - 1) {
            FOR_STRIP (v) {
                sum[v] = vec_fma(sum[v], fraction[v], vec_all(plan->coefficients[power]));
            }
        }
    }
    FOR_STRIP (v) {
        x[v] = vec_scale(vec_fma(sum[v], fraction[v], vec_all(1)), x[v] - fraction[v]);
    }
}

/* log2 x for normal x > 0, within 6 roundings. With x = 2^e m and m within a factor sqrt(2) of 1,
 * it is e + 2 atanh(s) / ln 2, where s = (m - 1) / (m + 1) and s^2 < 0.03. */
SPECIALISED void strip_log2(vec x[STRIP_VECTORS])
{
    enum {
        TERMS = BY_PRECISION(5, 10),
        BIAS = BY_PRECISION(127, 1023)
    };
    const vec_bits one = (vec_bits)vec_all(1);
    FOR_STRIP (v) {
        const vec_bits moved = (vec_bits)x[v] + (one - (vec_bits)vec_all((real)M_SQRT1_2));
        const vec_bits biased = moved >> FRACTION_BITS;
        const vec exponent = (vec)(biased + (vec_bits)vec_all(ROUNDER)) - (ROUNDER + BIAS);
        const vec mantissa = (vec)((vec_bits)x[v] - (biased << FRACTION_BITS) + one);
        const vec ratio = (mantissa - 1) / (mantissa + 1);
        const vec square = ratio * ratio;
        vec sum = vec_all((real)(2 * M_LOG2E / (2 * TERMS - 1)));
        UNROLL
        for (int term = TERMS - 2; term >= 0; term--) {
            sum = vec_fma(sum, square, vec_all((real)(2 * M_LOG2E / (2 * term + 1))));
        }
        x[v] = vec_fma(sum, ratio, exponent);
    }
}

/* An exponent of at least zero. */
typedef struct power_plan {
    real exponent;
    bool by_products, has_half;
    int whole;
} power_plan;

static inline power_plan power_plan_for(double exponent)
{
    power_plan plan = {.exponent = (real)exponent};
    if (power_is_by_products(exponent)) {
        plan.by_products = true;
        plan.whole = (int)exponent;
        plan.has_half = plan.whole < exponent;
    }
    return plan;
}

/* y = x^exponent for x >= 0. Products lose exponent + 1 roundings; the logarithm's route loses
 * 8 |ln y| of them and the exponential's error, and clamps y like the exponential. */
SPECIALISED void strip_power(const power_plan *plan, const exp_plan *exponential,
                             vec x[STRIP_VECTORS])
{
    vec y[STRIP_VECTORS];
    FOR_STRIP (v) {
        y[v] = x[v];
    }
    if (!plan->by_products) {
        strip_log2(y);
        FOR_STRIP (v) {
            y[v] = vec_min(y[v] * plan->exponent, vec_all(EXP_LIMIT));
        }
        strip_exp2(exponential, y);
        FOR_STRIP (v) {
            x[v] = vec_select(x[v] > 0, y[v], vec_all(0));
        }
        return;
    }
    int factors = plan->whole;
    if (plan->has_half) {
        FOR_STRIP (v) {
            y[v] = vec_sqrt(x[v]);
        }
    } else if (factors-- == 0) {
        FOR_STRIP (v) {
            y[v] = vec_all(1);
        }
    }
    for (; factors > 0; factors--) {
        FOR_STRIP (v) {
            y[v] *= x[v];
        }
    }
    FOR_STRIP (v) {
        x[v] = y[v];
    }
}

#endif
