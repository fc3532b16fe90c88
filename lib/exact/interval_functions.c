/* Transcendental functions of intervals, with the few cases of each that are rational. */
#include <math.h>
#include <stdlib.h>

#include "lib/exact/reals.h"

enum {
    /* Up to here MPFR divides as fast as it adds. */
    LONG_DIVISION_BITS = 128
};

void interval_set_pi(interval *out)
{
    out->is_undefined = out->is_exact;
    if (!out->is_exact) {
        mpfr_const_pi(out->low, MPFR_RNDD);
        mpfr_const_pi(out->high, MPFR_RNDU);
    }
}

/* Sets high to the number above low, or to low itself where rounding it down was exact. */
static void close_above(interval *out, int rounding_of_low)
{
    mpfr_set(out->high, out->low, MPFR_RNDU);
    if (rounding_of_low != 0) {
        mpfr_nextabove(out->high);
    }
}

void interval_exp(interval *out, const interval *x)
{
    if (interval_is_zero(x)) {
        interval_set_integer(out, 1);
        return;
    }
    out->is_undefined = x->is_undefined || x->is_exact;
    if (out->is_undefined) {
        return;
    }
    mpfr_sub(out->spare, x->high, x->low, MPFR_RNDU);
    if (mpfr_number_p(out->spare) && mpfr_cmp_ui(out->spare, 1) <= 0) {
        /* One exponential serves both ends, since exp(w) <= 1 + 2 w on [0, 1]. */
        close_above(out, mpfr_exp(out->low, x->low, MPFR_RNDD));
        mpfr_mul(out->spare, out->spare, out->high, MPFR_RNDU);
        mpfr_mul_2ui(out->spare, out->spare, 1, MPFR_RNDU);
        mpfr_add(out->high, out->high, out->spare, MPFR_RNDU);
    } else {
        mpfr_exp(out->low, x->low, MPFR_RNDD);
        mpfr_exp(out->high, x->high, MPFR_RNDU);
    }
}

/* For a function that is zero at zero and irrational at every other ratio: returns whether there
 * is an interval left to work on. */
static bool set_unless_zero(interval *out, const interval *x)
{
    interval_set(out, x);
    if (interval_is_zero(out)) {
        return false;
    }
    out->is_undefined |= out->is_exact;
    return !out->is_undefined;
}

typedef int mpfr_function(mpfr_ptr, mpfr_srcptr, mpfr_rnd_t);

/* Applies a function whose slope is at most 1 in size, with one evaluation for both ends. */
static void apply_contraction(mpfr_function *function, interval *x)
{
    mpfr_sub(x->spare, x->high, x->low, MPFR_RNDU);
    close_above(x, function(x->low, x->low, MPFR_RNDD));
    interval_widen(x, x->spare);
    x->is_undefined = mpfr_nan_p(x->low);
}

void interval_expm1(interval *out, const interval *x)
{
    if (set_unless_zero(out, x)) {
        mpfr_expm1(out->low, out->low, MPFR_RNDD);
        mpfr_expm1(out->high, out->high, MPFR_RNDU);
    }
}

void interval_sin(interval *out, const interval *x)
{
    if (set_unless_zero(out, x)) {
        apply_contraction(mpfr_sin, out);
    }
}

/* Copies x without its negative part, and returns whether there is an interval to work on. */
static bool set_positive_part(interval *out, const interval *x)
{
    interval_set(out, x);
    if (out->is_undefined || out->is_exact) {
        return false;
    }
    if (mpfr_sgn(out->low) <= 0) {
        mpfr_set_zero(out->low, 1);
    }
    if (mpfr_sgn(out->high) <= 0) {
        mpfr_set_zero(out->high, 1);
    }
    return true;
}

void interval_log(interval *out, const interval *x)
{
    if (set_positive_part(out, x)) {
        mpfr_log(out->low, out->low, MPFR_RNDD);
        mpfr_log(out->high, out->high, MPFR_RNDU);
    } else if (interval_at_least(out, 1) && interval_at_most(out, 1)) {
        interval_set_integer(out, 0);
    } else {
        out->is_undefined = true;
    }
}

void interval_log1p(interval *out, const interval *x)
{
    if (set_unless_zero(out, x) && set_positive_part(out, out)) {
        mpfr_log1p(out->low, out->low, MPFR_RNDD);
        mpfr_log1p(out->high, out->high, MPFR_RNDU);
    }
}

/* A double is a whole number over a power of two, so repeated square roots decide whether the
 * power is rational. */
static bool power_of_ratio(mpq_ptr x, double exponent)
{
    mpz_ptr parts[] = {mpq_numref(x), mpq_denref(x)};
    if (mpq_sgn(x) <= 0) {
        mpq_set_ui(x, exponent == 0, 1);
        return exponent >= 0;
    }
    double whole = fabs(exponent);
    while (whole != floor(whole)) {
        if (!mpz_perfect_square_p(parts[0]) || !mpz_perfect_square_p(parts[1])) {
            return false;
        }
        mpz_sqrt(parts[0], parts[0]);
        mpz_sqrt(parts[1], parts[1]);
        whole *= 2;
    }
    if (mpq_cmp_ui(x, 1, 1) == 0) {
        return true;
    }
    if (whole * (double)(mpz_sizeinbase(parts[0], 2) + mpz_sizeinbase(parts[1], 2)) > MOST_BITS) {
        return false;
    }
    mpz_pow_ui(parts[0], parts[0], (unsigned long)whole);
    mpz_pow_ui(parts[1], parts[1], (unsigned long)whole);
    if (exponent < 0) {
        mpq_inv(x, x);
    }
    return true;
}

/* Raises an end to a positive multiple of a half by squaring, many times faster than the general
 * power. */
static void power_by_squaring(mpfr_ptr end, double exponent, mpfr_rnd_t rounding, mpfr_ptr base)
{
    const bool is_whole = exponent == floor(exponent);
    const unsigned long power = (unsigned long)(is_whole ? exponent : 2 * exponent);
    if (!is_whole) {
        mpfr_sqrt(end, end, rounding);
    }
    if (power & (power - 1)) {
        mpfr_set(base, end, rounding);
    }
    for (int bit = 62 - __builtin_clzl(power); bit >= 0; bit--) {
        mpfr_sqr(end, end, rounding);
        if (power >> bit & 1) {
            mpfr_mul(end, end, base, rounding);
        }
    }
}

/* The reciprocal of x >= 0. One long division serves both ends of a narrow interval, since
 * 1 / low - 1 / high is at most its width over low^2. */
static void invert(interval *x)
{
    const bool is_long = mpfr_get_prec(x->low) > LONG_DIVISION_BITS && mpfr_regular_p(x->low) &&
                         labs(mpfr_get_exp(x->low)) < MOST_BITS;
    const long width = is_long ? interval_width_exponent(x) : MODEST_EXPONENT;
    const long size = is_long ? mpfr_get_exp(x->low) : 0;
    mpfr_set_ui(x->spare, 1, MPFR_RNDN);
    if (width > size - LONG_DIVISION_BITS) {
        mpfr_swap(x->low, x->high);
        mpfr_div(x->low, x->spare, x->low, MPFR_RNDD);
        mpfr_div(x->high, x->spare, x->high, MPFR_RNDU);
        return;
    }
    close_above(x, mpfr_div(x->low, x->spare, x->high, MPFR_RNDD));
    if (width > -MODEST_EXPONENT) {
        mpfr_mul_2si(x->spare, x->spare, width + 2 - 2 * size, MPFR_RNDU);
        mpfr_add(x->high, x->high, x->spare, MPFR_RNDU);
    }
}

static void general_power(interval *x, double exponent)
{
    MPFR_DECL_INIT(power, 53);
    MPFR_DECL_INIT(spread, 53);
    mpfr_set_d(power, exponent, MPFR_RNDN);
    if (exponent < 0) {
        mpfr_swap(x->low, x->high);
    }
    /* The results' ratio is at most exp(spread), and so 1 + 2 spread if that is at most 1. */
    mpfr_sub(spread, x->high, x->low, MPFR_RNDA);
    mpfr_div(spread, spread, exponent > 0 ? x->low : x->high, MPFR_RNDA);
    mpfr_mul(spread, spread, power, MPFR_RNDA);
    const int rounding = mpfr_pow(x->low, x->low, power, MPFR_RNDD);
    if (mpfr_number_p(spread) && mpfr_cmpabs_ui(spread, 1) <= 0) {
        close_above(x, rounding);
        mpfr_mul_2ui(spread, spread, 1, MPFR_RNDU);
        mpfr_fma(x->high, x->high, spread, x->high, MPFR_RNDU);
    } else {
        mpfr_pow(x->high, x->high, power, MPFR_RNDU);
    }
}

bool interval_power_is_quick(double exponent)
{
    return 2 * exponent == floor(2 * exponent) && fabs(exponent) < MOST_BITS;
}

void interval_power(interval *out, const interval *x, double exponent)
{
    if (!set_positive_part(out, x)) {
        out->is_undefined = out->is_undefined || !power_of_ratio(out->ratio, exponent);
        return;
    }
    if (exponent == 0) {
        interval_set_integer(out, 1);
    } else if (interval_power_is_quick(exponent)) {
        power_by_squaring(out->low, fabs(exponent), MPFR_RNDD, out->spare);
        power_by_squaring(out->high, fabs(exponent), MPFR_RNDU, out->spare);
        if (exponent < 0) {
            invert(out);
        }
    } else {
        general_power(out, exponent);
    }
}

void interval_log_gamma(interval *out, const interval *x)
{
    if (!set_positive_part(out, x) || mpfr_zero_p(out->low)) {
        out->is_undefined = true;
        return;
    }
    /* The function is not monotone, but its slope at t is at most t + 1 / t in size. */
    MPFR_DECL_INIT(slope, 53);
    mpfr_ui_div(slope, 1, out->low, MPFR_RNDU);
    mpfr_add(slope, slope, out->high, MPFR_RNDU);
    mpfr_sub(out->spare, out->high, out->low, MPFR_RNDU);
    mpfr_mul(out->spare, out->spare, slope, MPFR_RNDU);
    close_above(out, mpfr_lngamma(out->low, out->low, MPFR_RNDD));
    mpfr_sub(out->low, out->low, out->spare, MPFR_RNDD);
    mpfr_add(out->high, out->high, out->spare, MPFR_RNDU);
}
