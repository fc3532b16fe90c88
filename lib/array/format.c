/* Number to text, laid out like printf's %g but with no regard to the locale. */
#include <stdio.h>

#include "lib/array/check.h"
#include "lib/array/element.h"
#include "lib/array/owned.h"
#include "lib/call/memory.h"

enum {
    /* A sign, a point, leading zeros, an exponent and the terminator. */
    DECORATION_BYTES = 32,
    LEAST_PLAIN_EXPONENT = -4
};

/* Lays out d.ddd times 10^exponent. */
static void lay_out(char *out, size_t capacity, char *digits, long exponent)
{
    if (*digits == '-') {
        *out++ = *digits++;
        capacity--;
    }
    const bool is_plain = exponent >= LEAST_PLAIN_EXPONENT && exponent < (long)strlen(digits);
    const int before_point = !is_plain ? 1 : exponent < 0 ? 0 : (int)exponent + 1;
    size_t length = strlen(digits);
    while (length > (size_t)before_point && digits[length - 1] == '0') {
        digits[--length] = '\0';
    }
    const char *after_point = digits + before_point;
    const char *point = *after_point ? "." : "";
    if (before_point == 0) {
        stpcpy(mempcpy(out, "0.000", (size_t)(1 - exponent)), digits);
        return;
    }
    char *end = stpcpy(stpcpy(mempcpy(out, digits, (size_t)before_point), point), after_point);
    if (!is_plain) {
        (void)snprintf(end, capacity - (size_t)(end - out), "e%+03ld", exponent);
    }
}

static kdelb_status format_decimal(scope *call, kdelb_array array, size_t row, size_t col,
                                   size_t digits, const char **out)
{
    size_t bits = element_bits(array, row, col) + 2;
    if (array.type == KDELB_MPQ) {
        /* Enough that no rounding boundary falls between the ratio and its binary value. */
        mpq_srcptr ratio = element_at(array, row, col);
        bits = 4 * digits +
               GMP_NUMB_BITS * (mpz_size(mpq_numref(ratio)) + mpz_size(mpq_denref(ratio)) + 1);
    } else if (digits == 0) {
        digits = mpfr_get_str_ndigits(10, (mpfr_prec_t)element_bits(array, row, col));
    }
    kdelb_array holder;
    TRY(array_allocate(call, KDELB_MPFR, 1, 1, bits, &holder));
    mpfr_ptr value = holder.data;
    element_read(array, row, col, value);
    if (!mpfr_regular_p(value)) {
        const char *with_sign = mpfr_nan_p(value) ? "-nan" : mpfr_inf_p(value) ? "-inf" : "-0";
        *out = with_sign + (mpfr_nan_p(value) || !mpfr_signbit(value));
        return KDELB_OK;
    }
    const size_t capacity = digits + DECORATION_BYTES;
    char *text = NULL;
    ALLOCATE(call, text, 2 * capacity);
    mpfr_exp_t exponent = 0;
    mpfr_get_str(text + capacity, &exponent, 10, digits, value, MPFR_RNDN);
    lay_out(text, capacity, text + capacity, exponent - 1);
    *out = text;
    return KDELB_OK;
}

static kdelb_status format_ratio(scope *call, mpq_srcptr ratio, const char **out)
{
    char *text = NULL;
    ALLOCATE(call, text,
             mpz_sizeinbase(mpq_numref(ratio), 10) + mpz_sizeinbase(mpq_denref(ratio), 10) +
                 DECORATION_BYTES);
    mpq_get_str(text, 10, ratio);
    *out = text;
    return KDELB_OK;
}

static kdelb_status array_format(scope *call, kdelb_array array, size_t row, size_t col,
                                 size_t digits, char *text, size_t capacity, size_t *needed)
{
    TRY(array_check_element(call, array, row, col));
    REQUIRE(call, text || capacity == 0, "text is null, but capacity is %zu", capacity);
    if (digits > MOST_BITS) {
        return FAIL(call, KDELB_ERROR_LIMIT, "digits is %zu, past the limit of %d", digits,
                    MOST_BITS);
    }
    const char *whole = "";
    if (array.type == KDELB_MPQ && digits == 0) {
        TRY(format_ratio(call, element_at(array, row, col), &whole));
    } else {
        TRY(format_decimal(call, array, row, col, digits, &whole));
    }
    const size_t size = strlen(whole) + 1;
    if (needed) {
        *needed = size;
    }
    if (!text) {
        return KDELB_OK;
    }
    if (capacity < size) {
        return FAIL(call, KDELB_ERROR_RANGE, "capacity is %zu, but the text needs %zu bytes",
                    capacity, size);
    }
    memcpy(text, whole, size);
    return KDELB_OK;
}

kdelb_status kdelb_array_format(kdelb_array array, size_t row, size_t col, size_t digits,
                                char *text, size_t capacity, size_t *needed)
{
    scope call;
    scope_begin(&call, NULL);
    return scope_end(&call, array_format(&call, array, row, col, digits, text, capacity, needed));
}
