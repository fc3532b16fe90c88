/* Vector exponential, logarithm and power. They work on a strip at a time, in place, so that its
 * independent chains of arithmetic overlap. */
#ifndef KDELB_LIB_ELEMENTARY_H
#define KDELB_LIB_ELEMENTARY_H

#include <stdbool.h>

#include "lib/vector/exp_polynomial.h"
#include "lib/vector/vector.h"

#define EXP_LIMIT ((real)BY_PRECISION(EXP_FLOAT_LIMIT, EXP_DOUBLE_LIMIT))

/* The degrees that this precision can use. A plan's degree may be raised, since the coefficients
 * above it are zero; a loop that knows its degree is faster, so the short one gets its own. */
enum {
    LEAST_DEGREE = LOOKUP_BITS ? 2 : 3,
    SHORT_DEGREE = LOOKUP_BITS ? BY_PRECISION(2, 4) : BY_PRECISION(4, 8),
    GREATEST_DEGREE = LOOKUP_BITS ? BY_PRECISION(3, 6) : BY_PRECISION(7, EXP_GREATEST_DEGREE)
};

/* 2^(-rate x) for a positive rate, by an exp_polynomial in this precision. */
typedef struct exp_plan {
    vec table[2]; /* each entry less what its own index adds to its bits in strip_decay */
    real rate, greatest;
    int degree;
    real coefficients[EXP_GREATEST_DEGREE];
} exp_plan;

SPECIALISED exp_plan exp_plan_for(const exp_polynomial *polynomial, double rate)
{
    exp_plan plan = {
        .rate = (real)rate, .greatest = (real)(EXP_LIMIT / rate), .degree = polynomial->degree};
    for (int power = 0; power < EXP_GREATEST_DEGREE; power++) {
        plan.coefficients[power] = (real)polynomial->coefficients[power];
    }
#if LOOKUP_BITS
    vec_bits index = {0};
    for (size_t i = 0; i < EXP_TABLE_SIZE; i++) {
        plan.table[i / LANES][i % LANES] = (real)EXP_TABLE[i];
        index[i % LANES] = (real_bits)i << (FRACTION_BITS - LOOKUP_BITS);
        if (i % LANES == LANES - 1) {
            plan.table[i / LANES] = (vec)((vec_bits)plan.table[i / LANES] - index);
        }
    }
#endif
    return plan;
}

/* 2^-min(rate x, EXP_LIMIT) for rate x >= -EXP_LIMIT, within the polynomial's error and
 * EXP_ROUNDINGS. The exponent is split into a multiple of the table's step, which goes straight
 * into the result's bits, and a small fraction. */
SPECIALISED void strip_decay(const exp_plan *plan, vec x[STRIP_VECTORS])
{
    const vec rounder = vec_all(ROUNDER / (1 << LOOKUP_BITS));
    vec rounded[STRIP_VECTORS];
    vec sum[STRIP_VECTORS];
    FOR_STRIP (v) {
        x[v] = vec_min(x[v], vec_all(plan->greatest));
        rounded[v] = vec_fma(x[v], vec_all(-plan->rate), rounder);
        x[v] = vec_fma(x[v], vec_all(-plan->rate), rounder - rounded[v]);
        sum[v] = vec_all(plan->coefficients[plan->degree - 1]);
    }
    UNROLL
    for (int power = GREATEST_DEGREE - 2; power >= 0; power--) {
        if (power < LEAST_DEGREE - 1 || power < plan->degree - 1) {
            FOR_STRIP (v) {
                sum[v] = vec_fma(sum[v], x[v], vec_all(plan->coefficients[power]));
            }
        }
    }
    FOR_STRIP (v) {
        const vec_bits steps = (vec_bits)rounded[v] << (FRACTION_BITS - LOOKUP_BITS);
        x[v] = vec_fma(sum[v], x[v], vec_all(1));
#if LOOKUP_BITS
        x[v] *= (vec)((vec_bits)vec_lookup(plan->table, (vec_bits)rounded[v]) + steps);
#else
        x[v] = (vec)((vec_bits)x[v] + steps);
#endif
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
    exp_plan exponential;
    bool by_products, has_half;
    int whole;
} power_plan;

SPECIALISED power_plan power_plan_for(double exponent, const exp_polynomial *polynomial)
{
    power_plan plan = {.exponential = exp_plan_for(polynomial, exponent)};
    if (power_is_by_products(exponent)) {
        plan.by_products = true;
        plan.whole = (int)exponent;
        plan.has_half = plan.whole < exponent;
    }
    return plan;
}

/* y = x^exponent for x >= 0. Products lose exponent + 1 roundings; the logarithm's route loses
 * 8 |ln y| of them and the exponential's error, and clamps y like the exponential. */
SPECIALISED void strip_power(const power_plan *plan, vec x[STRIP_VECTORS])
{
    vec y[STRIP_VECTORS];
    FOR_STRIP (v) {
        y[v] = x[v];
    }
    if (!plan->by_products) {
        strip_log2(y);
        FOR_STRIP (v) {
            y[v] = vec_max(-y[v], vec_all(-plan->exponential.greatest));
        }
        strip_decay(&plan->exponential, y);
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
