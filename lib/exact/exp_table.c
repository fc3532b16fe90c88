/* exp(x) = 2^k 2^f, with k whole and f in [0, 1). Tables serve f's leading bytes, and a Taylor
 * series the rest. Each factor is kept as 2^part - 1, a fraction in fixed point. Every step rounds
 * down, so the result is a lower bound, and none can reach 1 and overflow. */
#include "lib/exact/exp_table.h"

#include <math.h>

#include "lib/call/memory.h"
#include "lib/call/parallel.h"
#include "lib/exact/reals.h"

enum {
    MOST_LIMBS = 64,
    DIGIT_BITS = 8,
    DIGITS = 1 << DIGIT_BITS,
    MOST_LEVELS = GMP_NUMB_BITS / DIGIT_BITS,
    /* A table's entry costs less than a tenth of one of MPFR's exponentials. */
    LEAST_USES = 256,
    /* In units of the last limb, a constant is short by under 2 and a product by under 1. A step of
     * the series adds that to the next step's error, and is then scaled by the remainder's power.
     * So with its tail the series is short by under 3 terms + 1, where terms <= MOST_LIMBS. A
     * level adds 5, and all levels together at most double an error: 2 (193 + 40) < 2^9. */
    FIXED_ERROR_EXPONENT = 9,
    GREATEST_ARGUMENT_EXPONENT = 50,
    /* A logarithm's series is quick if its variable is below this power of two. */
    GREATEST_SERIES_EXPONENT = -30
};

struct exp_table {
    size_t limbs, levels, terms;
    interval *log2_e;
    mp_limb_t *powers;       /* 2^(digit / 256^(level + 1)) - 1, by level and digit */
    mp_limb_t *coefficients; /* (ln 2)^k / k!, for k from 1 */
};

/* Adds 3 * 2^62 to a value, rounding down, so that the top limb holds the whole part and the others
 * the fraction. Returns the whole part. */
static long to_fixed_point(mpfr_srcptr value, size_t limbs, mp_limb_t *out)
{
    const unsigned long bias = 3UL << 62;
    mpfr_t sum;
    (mpfr_custom_init_set)(sum, MPFR_ZERO_KIND, 0, (mpfr_prec_t)(limbs + 1) * GMP_NUMB_BITS, out);
    mpfr_add_ui(sum, value, bias, MPFR_RNDD);
    return (long)(out[limbs] - bias);
}

static void store_fraction(mpfr_srcptr value, size_t limbs, mp_limb_t *out)
{
    mp_limb_t fixed[MOST_LIMBS + 1];
    to_fixed_point(value, limbs, fixed);
    memcpy(out, fixed, limbs * sizeof *out);
}

/* `work` is two numbers with a limb to spare. */
static void fill_table(const exp_table *table, mpfr_ptr work)
{
    mpfr_ptr step = work;
    mpfr_ptr value = work + 1;
    const size_t limbs = table->limbs;
    mpfr_set_ui(step, 2, MPFR_RNDD);
    for (size_t level = 0; level < table->levels; level++) {
        for (int bit = 0; bit < DIGIT_BITS; bit++) {
            mpfr_sqrt(step, step, MPFR_RNDD);
        }
        mpfr_set_ui(value, 1, MPFR_RNDD);
        for (size_t digit = 0; digit < DIGITS; digit++) {
            store_fraction(value, limbs, table->powers + (level * DIGITS + digit) * limbs);
            mpfr_mul(value, value, step, MPFR_RNDD);
        }
    }
    mpfr_const_log2(step, MPFR_RNDD);
    mpfr_set_ui(value, 1, MPFR_RNDD);
    for (size_t k = 1; k <= table->terms; k++) {
        mpfr_mul(value, value, step, MPFR_RNDD);
        mpfr_div_ui(value, value, k, MPFR_RNDD);
        store_fraction(value, limbs, table->coefficients + (k - 1) * limbs);
    }
}

kdelb_status exp_table_new(scope *call, size_t bits, double uses, const exp_table **out)
{
    const size_t limbs = pieces_of(bits, GMP_NUMB_BITS);
    *out = NULL;
    if (bits == EXACT || limbs > MOST_LIMBS || uses < LEAST_USES) {
        return KDELB_OK;
    }
    exp_table *table = NULL;
    mpfr_ptr work = NULL;
    ALLOCATE(call, table, 1);
    table->limbs = limbs;
    table->levels = size_min(limbs + 1, MOST_LEVELS);
    table->terms = pieces_of(limbs * GMP_NUMB_BITS, table->levels * DIGIT_BITS) - 1;
    ALLOCATE(call, table->powers, (table->levels * DIGITS + table->terms) * limbs);
    table->coefficients = table->powers + table->levels * DIGITS * limbs;
    TRY(intervals_new(call, 2, bits, &table->log2_e));
    TRY(reals_new(call, 2, (limbs + 1) * GMP_NUMB_BITS, &work));
    interval *log_2 = table->log2_e + 1;
    mpfr_const_log2(log_2->low, MPFR_RNDD);
    mpfr_const_log2(log_2->high, MPFR_RNDU);
    interval_power(table->log2_e, log_2, -1);
    fill_table(table, work);
    *out = table;
    return KDELB_OK;
}

/* Sets `excess` to 2^fraction - 1. Spoils the fraction. */
static void raise_two(const exp_table *table, mp_limb_t *fraction, mp_limb_t *excess)
{
    const size_t limbs = table->limbs;
    const size_t table_bits = table->levels * DIGIT_BITS;
    const mp_limb_t digits = fraction[limbs - 1];
    mp_limb_t product[2 * MOST_LIMBS];
    fraction[limbs - 1] &= table_bits < GMP_NUMB_BITS ? ~(mp_limb_t)0 >> table_bits : 0;
    memset(excess, 0, limbs * sizeof *excess);
    /* Horner's rule. Step k's result is yet to be scaled by k - 1 remainders, so it drops limbs. */
    for (size_t k = table->terms; k > 0; k--) {
        const size_t dropped = (k - 1) * table_bits / GMP_NUMB_BITS;
        const mp_size_t kept = (mp_size_t)(limbs - dropped);
        mp_limb_t *sum = excess + dropped;
        mpn_add_n(sum, sum, table->coefficients + (k - 1) * limbs + dropped, kept);
        mpn_mul_n(product, sum, fraction + dropped, kept);
        mpn_copyi(sum, product + kept, kept);
    }
    for (size_t level = 0; level < table->levels; level++) {
        const size_t digit = digits >> (GMP_NUMB_BITS - DIGIT_BITS * (level + 1)) & (DIGITS - 1);
        const mp_limb_t *power = table->powers + (level * DIGITS + digit) * limbs;
        mpn_mul_n(product, excess, power, (mp_size_t)limbs);
        mpn_add_n(excess, excess, power, (mp_size_t)limbs);
        mpn_add_n(excess, excess, product + limbs, (mp_size_t)limbs);
    }
}

void exp_table_apply(const exp_table *table, interval *out, const interval *x)
{
    if (!table || x->is_undefined || !mpfr_regular_p(x->low) || !mpfr_regular_p(x->high)) {
        interval_exp(out, x);
        return;
    }
    /* The exponential's relative error is at most twice its argument's error, while that is below
     * 1. Forming x log2(e) costs the argument under 2^3 roundings of x. */
    const long bits = mpfr_get_prec(out->low);
    const long size = mpfr_get_exp(x->low);
    const long rounding = long_max(size + 3, FIXED_ERROR_EXPONENT) - bits;
    mpfr_sub(out->spare, x->high, x->low, MPFR_RNDU);
    const long error = long_max(reals_exponent(out->spare, 1), rounding) + 3;
    if (size > GREATEST_ARGUMENT_EXPONENT || error > 0) {
        interval_exp(out, x);
        return;
    }
    mp_limb_t fraction[MOST_LIMBS + 1];
    mp_limb_t excess[MOST_LIMBS + 1];
    mpfr_mul(out->spare, x->low, mpfr_signbit(x->low) ? table->log2_e->high : table->log2_e->low,
             MPFR_RNDD);
    const long whole = to_fixed_point(out->spare, table->limbs, fraction);
    raise_two(table, fraction, excess);
    mpn_rshift(excess, excess, (mp_size_t)table->limbs, 1);
    excess[table->limbs - 1] |= (mp_limb_t)1 << (GMP_NUMB_BITS - 1);
    mpfr_t result;
    (mpfr_custom_init_set)(result, MPFR_REGULAR_KIND, whole + 1,
                           (mpfr_prec_t)table->limbs * GMP_NUMB_BITS, excess);
    out->is_undefined = false;
    mpfr_set(out->low, result, MPFR_RNDD);
    mpfr_mul_2si(out->spare, out->low, error, MPFR_RNDU);
    mpfr_add(out->high, out->low, out->spare, MPFR_RNDU);
}

/* With g the logarithm in double and w = (x - e^g) / (x + e^g), ln x = g + 2 (w + w^3 / 3 + ...).
 * Sets scratch[0] to that, and returns whether w is small enough. */
static bool enclose_logarithm(const exp_table *table, const interval *x, interval *scratch)
{
    interval *sum = &scratch[0];
    interval *power = &scratch[1];
    interval *square = &scratch[2];
    long exponent = 0;
    const double guess =
        log(mpfr_get_d_2exp(&exponent, x->low, MPFR_RNDN)) + M_LN2 * (double)exponent;
    interval_set_double(sum, guess);
    exp_table_apply(table, square, sum);
    interval_subtract(power, x, square);
    interval_add(square, x, square);
    interval_divide(power, power, square);
    const long size = interval_exponent(power);
    if (size > GREATEST_SERIES_EXPONENT) {
        return false;
    }
    interval_square(square, power);
    interval_scale(power, power, 1);
    interval_add(sum, sum, power);
    /* From w^k on, the terms add up to less than |w|^k. `power` becomes each in turn. */
    const long bits = mpfr_get_prec(sum->low);
    for (long k = 3; size > -bits && k * size > -bits; k += 2) {
        interval_multiply(power, power, square);
        if (k > 3) {
            interval_multiply_double(power, power, (double)k - 2);
        }
        interval_divide_double(power, power, (double)k);
        interval_add(sum, sum, power);
    }
    mpfr_set_ui_2exp(sum->spare, 1, -bits, MPFR_RNDU);
    interval_widen(sum, sum->spare);
    return true;
}

void exp_table_power(const exp_table *table, interval *out, const interval *x, double exponent,
                     interval *scratch)
{
    if (table && interval_bits(x) == interval_bits(table->log2_e) &&
        !interval_power_is_quick(exponent) && interval_above(x, 0) && mpfr_number_p(x->high) &&
        enclose_logarithm(table, x, scratch)) {
        interval_multiply_double(scratch, scratch, exponent);
        exp_table_apply(table, out, scratch);
    } else {
        interval_power(out, x, exponent);
    }
}
