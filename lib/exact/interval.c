/* Storage and arithmetic. Calls to read a sign would cost as much as a short product, so this file
 * takes MPFR's macros. */
#undef MPFR_USE_NO_MACRO

#include "lib/exact/interval.h"

#include "lib/call/memory.h"

static void clear_ratios(void *pointer, size_t bytes)
{
    interval *numbers = pointer;
    for (size_t i = 0; i < bytes / sizeof *numbers; i++) {
        mpq_clear(numbers[i].ratio);
    }
}

kdelb_status intervals_new(scope *call, size_t count, size_t bits, interval **out)
{
    interval *numbers = NULL;
    ALLOCATE_ZEROED(call, numbers, count);
    *out = numbers;
    if (bits == EXACT) {
        for (size_t i = 0; i < count; i++) {
            numbers[i].is_exact = true;
            mpq_init(numbers[i].ratio);
        }
        memory_on_release(numbers, clear_ratios);
        return KDELB_OK;
    }
    const mpfr_prec_t precision = (mpfr_prec_t)bits;
    const size_t limbs_each = mpfr_custom_get_size(precision) / sizeof(mp_limb_t);
    mp_limb_t *limbs = NULL;
    ALLOCATE(call, limbs, size_product(count, 3 * limbs_each));
    for (size_t i = 0; i < count; i++) {
        mpfr_ptr parts[] = {numbers[i].low, numbers[i].high, numbers[i].spare};
        for (size_t part = 0; part < 3; part++) {
            (mpfr_custom_init_set)(parts[part], MPFR_ZERO_KIND, 0, precision, limbs);
            limbs += limbs_each;
        }
    }
    return KDELB_OK;
}

size_t interval_bits(const interval *x)
{
    return x->is_exact ? EXACT : (size_t)mpfr_get_prec(x->low);
}

/* Passes undefinedness on to `out`, and returns whether there is anything left to compute. */
static bool defined_from(interval *out, const interval *x, const interval *y)
{
    out->is_undefined = x->is_undefined || y->is_undefined;
    return !out->is_undefined;
}

void interval_set(interval *out, const interval *x)
{
    const bool is_undefined = x->is_undefined;
    if (x->is_exact) {
        interval_set_ratio(out, x->ratio);
    } else {
        mpfr_set(out->low, x->low, MPFR_RNDD);
        mpfr_set(out->high, x->high, MPFR_RNDU);
    }
    out->is_undefined = is_undefined;
}

void interval_set_double(interval *out, double x)
{
    out->is_undefined = false;
    if (out->is_exact) {
        mpq_set_d(out->ratio, x);
    } else if (mpfr_set_d(out->low, x, MPFR_RNDD) == 0) {
        mpfr_set(out->high, out->low, MPFR_RNDU);
    } else {
        mpfr_set_d(out->high, x, MPFR_RNDU);
    }
}

void interval_set_integer(interval *out, int64_t x)
{
    out->is_undefined = false;
    if (out->is_exact) {
        mpq_set_si(out->ratio, x, 1);
    } else {
        mpfr_set_si(out->low, x, MPFR_RNDD);
        mpfr_set_si(out->high, x, MPFR_RNDU);
    }
}

void interval_set_mpfr(interval *out, mpfr_srcptr x)
{
    out->is_undefined = out->is_exact && mpfr_regular_p(x) &&
                        (mpfr_get_exp(x) > MOST_BITS || mpfr_get_exp(x) < -MOST_BITS);
    if (!out->is_exact) {
        mpfr_set(out->low, x, MPFR_RNDD);
        mpfr_set(out->high, x, MPFR_RNDU);
    } else if (!out->is_undefined) {
        mpfr_get_q(out->ratio, x);
    }
}

void interval_set_ratio(interval *out, mpq_srcptr x)
{
    out->is_undefined = false;
    if (out->is_exact) {
        mpq_set(out->ratio, x);
    } else {
        mpfr_set_q(out->low, x, MPFR_RNDD);
        mpfr_set_q(out->high, x, MPFR_RNDU);
    }
}

bool interval_is_zero(const interval *x)
{
    if (x->is_undefined) {
        return false;
    }
    return x->is_exact ? mpq_sgn(x->ratio) == 0 : mpfr_zero_p(x->low) && mpfr_zero_p(x->high);
}

void interval_negate(interval *out, const interval *x)
{
    interval_set(out, x);
    if (out->is_exact) {
        mpq_neg(out->ratio, out->ratio);
    } else {
        mpfr_swap(out->low, out->high);
        mpfr_neg(out->low, out->low, MPFR_RNDD);
        mpfr_neg(out->high, out->high, MPFR_RNDU);
    }
}

void interval_abs(interval *out, const interval *x)
{
    if (x->is_exact ? mpq_sgn(x->ratio) < 0
                    : mpfr_cmpabs(x->low, x->high) >= 0 && mpfr_sgn(x->low) < 0) {
        interval_negate(out, x);
    } else {
        interval_set(out, x);
    }
    if (!out->is_exact && mpfr_sgn(out->low) < 0) {
        mpfr_set_zero(out->low, 1);
    }
}

/* Opposite infinities, or zero times one, leave no enclosure. */
static void check_ends(interval *out)
{
    out->is_undefined = mpfr_nan_p(out->low) || mpfr_nan_p(out->high);
}

static void apply_exact(void (*operation)(mpq_ptr, mpq_srcptr, mpq_srcptr), interval *out,
                        const interval *x, const interval *y)
{
    operation(out->ratio, x->ratio, y->ratio);
    const size_t limbs = mpz_size(mpq_numref(out->ratio)) + mpz_size(mpq_denref(out->ratio));
    out->is_undefined = limbs > MOST_BITS / GMP_NUMB_BITS;
}

void interval_add(interval *out, const interval *x, const interval *y)
{
    if (!defined_from(out, x, y)) {
        return;
    }
    if (out->is_exact) {
        apply_exact(mpq_add, out, x, y);
        return;
    }
    mpfr_add(out->low, x->low, y->low, MPFR_RNDD);
    mpfr_add(out->high, x->high, y->high, MPFR_RNDU);
    check_ends(out);
}

typedef int mpfr_operation(mpfr_ptr, mpfr_srcptr, mpfr_srcptr, mpfr_rnd_t);

/* Sets out to [a op b, c op d], where any of the four may belong to out. */
static void apply_ends(mpfr_operation *operation, interval *out, mpfr_srcptr a, mpfr_srcptr b,
                       mpfr_srcptr c, mpfr_srcptr d)
{
    operation(out->spare, a, b, MPFR_RNDD);
    operation(out->high, c, d, MPFR_RNDU);
    mpfr_swap(out->low, out->spare);
    check_ends(out);
}

void interval_subtract(interval *out, const interval *x, const interval *y)
{
    if (!defined_from(out, x, y)) {
        return;
    }
    if (out->is_exact) {
        apply_exact(mpq_sub, out, x, y);
    } else {
        apply_ends(mpfr_sub, out, x->low, y->high, x->high, y->low);
    }
}

static bool straddles_zero(const interval *x)
{
    return mpfr_sgn(x->low) < 0 && mpfr_sgn(x->high) > 0;
}

/* x times or over a y of one sign. `inner` and `outer` are the ends of y that give the smaller and
 * the larger magnitude. */
static void apply_signed(mpfr_operation *operation, interval *out, const interval *x,
                         bool y_is_positive, mpfr_srcptr inner, mpfr_srcptr outer)
{
    mpfr_srcptr to_low = y_is_positive ? x->low : x->high;
    mpfr_srcptr to_high = y_is_positive ? x->high : x->low;
    const bool low_is_positive = (mpfr_sgn(to_low) > 0) == y_is_positive;
    const bool high_is_positive = (mpfr_sgn(to_high) > 0) == y_is_positive;
    apply_ends(operation, out, to_low, low_is_positive ? inner : outer, to_high,
               high_is_positive ? outer : inner);
}

void interval_multiply(interval *out, const interval *x, const interval *y)
{
    if (!defined_from(out, x, y)) {
        return;
    }
    if (out->is_exact) {
        apply_exact(mpq_mul, out, x, y);
        return;
    }
    if (!mpfr_signbit(x->low) && !mpfr_signbit(y->low)) {
        mpfr_mul(out->low, x->low, y->low, MPFR_RNDD);
        mpfr_mul(out->high, x->high, y->high, MPFR_RNDU);
        check_ends(out);
        return;
    }
    const interval *first = straddles_zero(y) ? y : x;
    const interval *second = straddles_zero(y) ? x : y;
    if (straddles_zero(second)) {
        /* Both are mere noise about zero, so a symmetric enclosure loses nothing of value. */
        mpfr_mul(out->spare, mpfr_cmpabs(x->low, x->high) > 0 ? x->low : x->high,
                 mpfr_cmpabs(y->low, y->high) > 0 ? y->low : y->high, MPFR_RNDA);
        mpfr_abs(out->high, out->spare, MPFR_RNDU);
        mpfr_neg(out->low, out->high, MPFR_RNDD);
    } else if (mpfr_sgn(second->low) >= 0) {
        apply_signed(mpfr_mul, out, first, true, second->low, second->high);
    } else {
        apply_signed(mpfr_mul, out, first, false, second->high, second->low);
    }
}

void interval_square(interval *out, const interval *x)
{
    interval_abs(out, x);
    interval_multiply(out, out, out);
}

void interval_divide(interval *out, const interval *x, const interval *y)
{
    if (!defined_from(out, x, y)) {
        return;
    }
    if (out->is_exact && mpq_sgn(y->ratio) != 0) {
        apply_exact(mpq_div, out, x, y);
    } else if (!out->is_exact && mpfr_sgn(y->low) > 0) {
        apply_signed(mpfr_div, out, x, true, y->high, y->low);
    } else if (!out->is_exact && mpfr_sgn(y->high) < 0) {
        apply_signed(mpfr_div, out, x, false, y->low, y->high);
    } else {
        out->is_undefined = true;
    }
}

static void apply_double(void (*operation)(interval *, const interval *, const interval *),
                         interval *out, const interval *x, double y)
{
    interval constant = {.is_exact = out->is_exact};
    if (out->is_exact) {
        mpq_init(constant.ratio);
        mpq_set_d(constant.ratio, y);
        operation(out, x, &constant);
        mpq_clear(constant.ratio);
    } else {
        MPFR_DECL_INIT(value, 53);
        mpfr_set_d(value, y, MPFR_RNDN);
        *constant.low = *value;
        *constant.high = *value;
        operation(out, x, &constant);
    }
}

void interval_add_double(interval *out, const interval *x, double y)
{
    apply_double(interval_add, out, x, y);
}

void interval_multiply_double(interval *out, const interval *x, double y)
{
    apply_double(interval_multiply, out, x, y);
}

void interval_divide_double(interval *out, const interval *x, double y)
{
    apply_double(interval_divide, out, x, y);
}

void interval_scale(interval *out, const interval *x, long power_of_two)
{
    out->is_undefined = x->is_undefined;
    if (!out->is_exact) {
        mpfr_mul_2si(out->low, x->low, power_of_two, MPFR_RNDD);
        mpfr_mul_2si(out->high, x->high, power_of_two, MPFR_RNDU);
    } else if (power_of_two >= 0) {
        mpq_mul_2exp(out->ratio, x->ratio, (mp_bitcnt_t)power_of_two);
    } else {
        mpq_div_2exp(out->ratio, x->ratio, (mp_bitcnt_t)-power_of_two);
    }
}
