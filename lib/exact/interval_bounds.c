/* What reads or moves the ends of an interval. */
#include "lib/exact/interval.h"

/* The sign of one end less `bound`; `unknown` where there is no such end. */
static int compare_end(const interval *x, bool upper, double bound, int unknown)
{
    if (x->is_undefined) {
        return unknown;
    }
    if (x->is_exact) {
        MPFR_DECL_INIT(limit, 53);
        mpfr_set_d(limit, bound, MPFR_RNDN);
        return -mpfr_cmp_q(limit, x->ratio);
    }
    mpfr_srcptr end = upper ? x->high : x->low;
    return mpfr_nan_p(end) ? unknown : mpfr_cmp_d(end, bound);
}

bool interval_above(const interval *x, double bound)
{
    return compare_end(x, false, bound, -1) > 0;
}

bool interval_at_least(const interval *x, double bound)
{
    return compare_end(x, false, bound, -1) >= 0;
}

bool interval_at_most(const interval *x, double bound)
{
    return compare_end(x, true, bound, 1) <= 0;
}

double interval_to_double(const interval *x)
{
    MPFR_DECL_INIT(value, 53);
    if (x->is_undefined) {
        mpfr_set_nan(value);
    } else if (x->is_exact) {
        mpfr_set_q(value, x->ratio, MPFR_RNDN);
    } else {
        mpfr_add(value, x->low, x->high, MPFR_RNDN);
        mpfr_div_2ui(value, value, 1, MPFR_RNDN);
    }
    return mpfr_get_d(value, MPFR_RNDN);
}

size_t interval_exact_bits(const interval *x)
{
    return mpz_sizeinbase(mpq_numref(x->ratio), 2) + mpz_sizeinbase(mpq_denref(x->ratio), 2);
}

static long exponent_of(mpfr_srcptr x)
{
    return mpfr_regular_p(x) ? mpfr_get_exp(x) : mpfr_zero_p(x) ? -HUGE_EXPONENT : HUGE_EXPONENT;
}

long interval_exponent(const interval *x)
{
    if (x->is_undefined) {
        return HUGE_EXPONENT;
    }
    if (x->is_exact) {
        MPFR_DECL_INIT(truncated, 2);
        mpfr_set_q(truncated, x->ratio, MPFR_RNDZ);
        return exponent_of(truncated);
    }
    const long low = exponent_of(x->low);
    const long high = exponent_of(x->high);
    return low > high ? low : high;
}

long intervals_exponent(const interval *values, size_t count)
{
    long top = -HUGE_EXPONENT;
    for (size_t i = 0; i < count; i++) {
        const long exponent = interval_exponent(&values[i]);
        top = exponent > top ? exponent : top;
    }
    return top;
}

void interval_max(interval *out, const interval *x, const interval *y)
{
    out->is_undefined = x->is_undefined || y->is_undefined;
    if (out->is_exact) {
        mpq_set(out->ratio, mpq_cmp(x->ratio, y->ratio) > 0 ? x->ratio : y->ratio);
    } else {
        mpfr_max(out->low, x->low, y->low, MPFR_RNDD);
        mpfr_max(out->high, x->high, y->high, MPFR_RNDU);
    }
}

void interval_widen(interval *x, mpfr_srcptr radius)
{
    mpfr_sub(x->low, x->low, radius, MPFR_RNDD);
    mpfr_add(x->high, x->high, radius, MPFR_RNDU);
}

void interval_set_about(interval *out, mpfr_srcptr middle, long radius_exponent)
{
    out->is_undefined = false;
    mpfr_set_ui_2exp(out->spare, 1, radius_exponent, MPFR_RNDU);
    mpfr_sub(out->low, middle, out->spare, MPFR_RNDD);
    mpfr_add(out->high, middle, out->spare, MPFR_RNDU);
}
