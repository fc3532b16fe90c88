/* Polynomials for 2^f near zero, from which the tolerance picks the shortest. Where the instruction
 * set can look up sixteenths of a power of two in registers, they cover less and are shorter. */
#ifndef KDELB_LIB_EXP_POLYNOMIAL_H
#define KDELB_LIB_EXP_POLYNOMIAL_H

#include <stdbool.h>

enum {
    EXP_GREATEST_DEGREE = 11,
    EXP_TABLE_SIZE = 16,
    /* Horner's rule on these damped terms, with rounded coefficients, loses this many roundings. */
    EXP_ROUNDINGS = 5,
    /* The vector exponential clamps its argument to plus or minus these. That keeps a product with
     * a weight clear of subnormal numbers, which are slow. */
    EXP_FLOAT_LIMIT = 80,
    EXP_DOUBLE_LIMIT = 900
};

typedef struct exp_polynomial {
    int degree;
    double error;                             /* relative, before rounding */
    double coefficients[EXP_GREATEST_DEGREE]; /* of f, f^2, ...; the constant term is 1 */
} exp_polynomial;

/* 2^(i / EXP_TABLE_SIZE). */
extern const double EXP_TABLE[EXP_TABLE_SIZE];

/* The shortest polynomial within this relative error, or else the longest. */
const exp_polynomial *exp_polynomial_within(double error);

/* Small multiples of a half need no logarithm and no exponential. */
static inline bool power_is_by_products(double exponent)
{
    return exponent <= 12 && 2 * exponent == (int)(2 * exponent);
}

/* Of the vector power, in multiply-adds. */
static inline double power_cost(double exponent)
{
    return !power_is_by_products(exponent) ? 50 : exponent + (exponent > (int)exponent ? 16 : 0);
}

#endif
