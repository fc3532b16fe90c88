/* A value is the sum of digit_d 2^(-width (d + 1)), and every digit has the value's sign. */
#include "lib/exact/digits.h"

#include <math.h>

#include "lib/call/memory.h"
#include "lib/call/parallel.h"

__extension__ typedef __int128 wide_sum;

enum {
    /* Beyond this, GMP's subquadratic products win. */
    MOST_DIGIT_BITS = 12000,
    /* A column's sum, and the carry into it, must fit a signed 128-bit word. */
    COLUMN_BITS = 126,
    LEAST_WIDTH = 48,
    MOST_DIGITS = MOST_DIGIT_BITS / LEAST_WIDTH + 1,
    MEMORY_SHARE = 4
};

kdelb_status digit_vectors_new(scope *call, size_t count, size_t length, size_t bits,
                               digit_vectors *out)
{
    const double terms = (double)length * (double)pieces_of(bits, LEAST_WIDTH);
    *out = (digit_vectors){.length = length};
    if (bits == EXACT || bits > MOST_DIGIT_BITS || terms > exp2(COLUMN_BITS - 2 * LEAST_WIDTH) ||
        (double)count * terms * sizeof(int64_t) > (double)memory_available(call) / MEMORY_SHARE) {
        return KDELB_OK;
    }
    out->width = (COLUMN_BITS - (int)ceil(log2(terms + 1))) / 2;
    out->digits = pieces_of(bits, (size_t)out->width);
    /* With N digits, truncating the two factors loses under 2 units of the last digit, and the
     * products of digits that are left out under N more. */
    out->error = (long)ceil(log2((double)out->digits + 2)) - out->width * (long)out->digits;
    ALLOCATE_ZEROED(call, out->planes, count * out->digits * length);
    ALLOCATE_ZEROED(call, out->ends, count * out->digits);
    return KDELB_OK;
}

static mp_limb_t limb_or_zero(const mp_limb_t *limbs, long count, long index)
{
    return index >= 0 && index < count ? limbs[index] : 0;
}

void digits_set(const digit_vectors *vectors, size_t vector, size_t element, mpfr_srcptr value,
                long scale)
{
    if (!mpfr_regular_p(value)) {
        return;
    }
    const mp_limb_t *limbs = mpfr_custom_get_significand(value);
    const long count = (long)pieces_of((size_t)mpfr_get_prec(value), GMP_NUMB_BITS);
    const mp_limb_t mask = ((mp_limb_t)1 << vectors->width) - 1;
    const int64_t sign = mpfr_signbit(value) ? -1 : 1;
    long position = count * GMP_NUMB_BITS + (scale - mpfr_get_exp(value));
    for (size_t plane = vector * vectors->digits; plane < (vector + 1) * vectors->digits; plane++) {
        position -= vectors->width;
        const long shift = position & (GMP_NUMB_BITS - 1);
        const long index = (position - shift) / GMP_NUMB_BITS;
        const mp_limb_t low = limb_or_zero(limbs, count, index) >> shift;
        const mp_limb_t high = limb_or_zero(limbs, count, index + 1) << 1 << (63 - shift);
        const int64_t digit = (int64_t)((low | high) & mask);
        vectors->planes[plane * vectors->length + element] = sign * digit;
        vectors->ends[plane] = digit != 0 ? element + 1 : vectors->ends[plane];
    }
}

/* Adds the products of one plane of b with two neighbouring planes of a, which share its loads. */
static void add_two_columns(const int64_t *a, size_t length, const int64_t *b, size_t count,
                            wide_sum *columns)
{
    wide_sum first = columns[0];
    wide_sum second = columns[1];
    for (size_t k = 0; k < count; k++) {
        first += (wide_sum)a[k] * b[k];
        second += (wide_sum)a[length + k] * b[k];
    }
    columns[0] = first;
    columns[1] = second;
}

static void add_column(const int64_t *a, const int64_t *b, size_t count, wide_sum *column)
{
    wide_sum sum = *column;
    for (size_t k = 0; k < count; k++) {
        sum += (wide_sum)a[k] * b[k];
    }
    *column = sum;
}

/* Carries from the last column up, into a two's complement integer. Returns its number of limbs. */
static size_t carry_columns(const wide_sum *columns, size_t digits, int width, mp_limb_t *limbs)
{
    const mp_limb_t mask = ((mp_limb_t)1 << width) - 1;
    /* Four more digits hold any carry, and leave limbs that are all sign. */
    const size_t steps = digits + 4;
    wide_sum carry = 0;
    wide_sum pending = 0;
    int pending_bits = 0;
    size_t count = 0;
    for (size_t step = 0; step < steps; step++) {
        carry += step < digits ? columns[digits - 1 - step] : 0;
        pending |= (wide_sum)((mp_limb_t)carry & mask) << pending_bits;
        carry >>= width;
        pending_bits += width;
        if (pending_bits >= GMP_NUMB_BITS) {
            limbs[count++] = (mp_limb_t)pending;
            pending >>= GMP_NUMB_BITS;
            pending_bits -= GMP_NUMB_BITS;
        }
    }
    return count;
}

void digits_dot(const digit_vectors *a, size_t a_vector, const digit_vectors *b, size_t b_vector,
                long scale, mpfr_ptr out)
{
    const size_t digits = a->digits;
    const size_t length = a->length;
    const int64_t *a_planes = a->planes + a_vector * digits * length;
    wide_sum columns[MOST_DIGITS];
    memset(columns, 0, digits * sizeof *columns);
    for (size_t j = 0; j < digits; j++) {
        const int64_t *plane = b->planes + (b_vector * digits + j) * length;
        const size_t count = b->ends[b_vector * digits + j];
        size_t i = 0;
        for (; count > 0 && i + j + 1 < digits; i += 2) {
            add_two_columns(a_planes + i * length, length, plane, count, &columns[i + j]);
        }
        if (i + j + 1 == digits) {
            add_column(a_planes + i * length, plane, count, &columns[i + j]);
        }
    }
    mp_limb_t limbs[MOST_DIGITS + 4];
    const mp_size_t count = (mp_size_t)carry_columns(columns, digits, a->width, limbs);
    const bool is_negative = limbs[count - 1] >> (GMP_NUMB_BITS - 1);
    if (is_negative) {
        mpn_neg(limbs, limbs, count);
    }
    mpz_t sum;
    mpfr_set_z_2exp(out, mpz_roinit_n(sum, limbs, is_negative ? -count : count),
                    scale - a->width * ((long)digits + 1), MPFR_RNDN);
}
