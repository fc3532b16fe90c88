/* Numbers that are never wrong: an interval of MPFR bounds, or an exact rational.
 *
 * A formula written with these serves both MPFR and MPQ results. All the numbers of one
 * calculation have the same precision, and precision EXACT selects rationals. A value that cannot
 * be enclosed (a division by an interval about zero, an irrational value in exact arithmetic) is
 * undefined, and so is whatever is computed from it. Results may alias arguments. */
#ifndef KDELB_LIB_INTERVAL_H
#define KDELB_LIB_INTERVAL_H

#include <stdint.h>

#include <gmp.h>
#include <mpfr.h>

#include "lib/call/scope.h"

enum {
    EXACT = 0,
    /* GMP aborts when memory runs out, so no single number may pass this many bits. */
    MOST_BITS = 1 << 24
};

/* The exponent of what is infinite or undefined, and negated that of zero. No number has it. */
static const long HUGE_EXPONENT = 1L << 62;

typedef struct interval {
    bool is_exact, is_undefined;
    union {
        struct {
            mpfr_t low, high;
            mpfr_t spare; /* scratch for the operation that writes this interval */
        };
        mpq_t ratio;
    };
} interval;

/* `count` zeros, owned by the scope. */
kdelb_status intervals_new(scope *call, size_t count, size_t bits, interval **out);

size_t interval_bits(const interval *x);

/* Alone among these, it may pass from an exact x, or another precision, to an interval. */
void interval_set(interval *out, const interval *x);
void interval_set_double(interval *out, double x);
void interval_set_integer(interval *out, int64_t x);
void interval_set_mpfr(interval *out, mpfr_srcptr x);
void interval_set_ratio(interval *out, mpq_srcptr x);
void interval_set_pi(interval *out);

bool interval_is_zero(const interval *x);
/* Whether every value in x is above, or at least, `bound`. */
bool interval_above(const interval *x, double bound);
bool interval_at_least(const interval *x, double bound);
bool interval_at_most(const interval *x, double bound);
/* A value in x, to nearest. */
double interval_to_double(const interval *x);
/* The least e with |x| < 2^e throughout. */
long interval_exponent(const interval *x);
long intervals_exponent(const interval *values, size_t count);
/* The bits that an exact x takes to write down. */
size_t interval_exact_bits(const interval *x);

void interval_max(interval *out, const interval *x, const interval *y);
/* These two are not for exact numbers. The second gives middle +- 2^radius_exponent. */
void interval_widen(interval *x, mpfr_srcptr radius);
void interval_set_about(interval *out, mpfr_srcptr middle, long radius_exponent);

void interval_negate(interval *out, const interval *x);
void interval_abs(interval *out, const interval *x);
void interval_add(interval *out, const interval *x, const interval *y);
void interval_subtract(interval *out, const interval *x, const interval *y);
void interval_multiply(interval *out, const interval *x, const interval *y);
void interval_square(interval *out, const interval *x);
void interval_divide(interval *out, const interval *x, const interval *y);
void interval_add_double(interval *out, const interval *x, double y);
void interval_multiply_double(interval *out, const interval *x, double y);
void interval_divide_double(interval *out, const interval *x, double y);
void interval_scale(interval *out, const interval *x, long power_of_two);

void interval_exp(interval *out, const interval *x);
void interval_expm1(interval *out, const interval *x);
void interval_sin(interval *out, const interval *x);
/* The rest take x >= 0, and ignore any part of x below zero. */
void interval_log(interval *out, const interval *x);
void interval_log1p(interval *out, const interval *x);
void interval_power(interval *out, const interval *x, double exponent);
void interval_log_gamma(interval *out, const interval *x);

/* Whether this power takes only products, a root and a division. */
bool interval_power_is_quick(double exponent);

#endif
