/* The arithmetics in which a formula can run, so that each formula is written once: integers,
 * balls of any precision (long_balls.h), and vectors of balls in twice double's precision
 * (balls.vec.c). The last two enclose the true result. */
#ifndef KDELB_SRC_RING_H
#define KDELB_SRC_RING_H

#include <stdint.h>

#include "lib/call/scope.h"

typedef struct number number;
typedef struct ring ring;

/* Results may alias arguments, except that add_product's may not. */
struct ring {
    size_t size; /* of a number, in bytes */
    void (*set_integer)(number *out, int64_t x);
    void (*set)(number *out, const number *x);
    void (*subtract)(number *out, const number *x, const number *y);
    void (*multiply)(number *out, const number *x, const number *y);
    /* Integers must divide exactly. */
    void (*divide)(number *out, const number *x, const number *y);
    /* out += x y, or out -= x y. */
    void (*add_product)(number *out, const number *x, const number *y, bool is_negated);
    /* Of a square row-major matrix, which it spoils. */
    kdelb_status (*determinant)(scope *call, const ring *self, number *matrix, size_t order,
                                number *out);
    /* Optional: whether x makes a better pivot than y. */
    bool (*is_better_pivot)(const number *x, const number *y);
};

extern const ring SCHUR_INTEGERS; /* of mpz_t */

static inline number *number_at(const ring *over, const number *numbers, size_t index)
{
    return (number *)((const char *)numbers + index * over->size);
}

/* `out` must not be x. */
void schur_power(const ring *over, number *out, const number *x, uint64_t exponent);

/* Exchanges two separate stretches of numbers. */
void schur_exchange(const ring *over, number *left, number *right, size_t count);

/* A ring's determinant by Gaussian elimination, where any division is allowed. */
kdelb_status schur_gaussian_determinant(scope *call, const ring *over, number *matrix, size_t order,
                                        number *out);

#endif
