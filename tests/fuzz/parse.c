/* Any text must parse as the C library and GMP read it, or be refused; and what is written of a
 * number must read back the same. The first byte picks the type and the precision. */
#include "tests/support/support.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum {
    MOST_TEXT = 200,
    /* Larger exponents are legal, but make exact numbers of megabytes. */
    MOST_EXACT_EXPONENT = 2000
};

static void check_round_trip(kdelb_array pair)
{
    char *texts[2];
    for (size_t row = 0; row < 2; row++) {
        size_t needed = 0;
        assert_ok(kdelb_array_format(pair, row, 0, 0, NULL, 0, &needed));
        texts[row] = scratch_array(KDELB_U8, needed, 1, 0).data;
        assert_ok(kdelb_array_format(pair, row, 0, 0, texts[row], needed, NULL));
        assert_int_equal(strlen(texts[row]) + 1, needed);
        assert_ok(kdelb_array_parse(pair, 1, 0, texts[row]));
    }
    assert_string_equal(texts[0], texts[1]);
}

static void check_decimal(kdelb_array pair, const char *text, kdelb_status status)
{
    char *end = NULL;
    const double expected = pair.type == KDELB_F32 ? strtof(text, &end) : strtod(text, &end);
    const bool is_whole = end != text && !end[strspn(end, " \t\r\n")];
    const bool is_legal = is_whole && !strpbrk(text, "xX(\v\f");
    assert_int_equal(status == KDELB_ERROR_ARGUMENT, !is_legal);
    if (status == KDELB_OK) {
        const double value = pair.type == KDELB_F32 ? *(float *)pair.data : *values_of(pair);
        assert_true(isnan(expected) ? isnan(value)
                                    : value == expected && !signbit(value) == !signbit(expected));
    } else if (is_legal) {
        assert_true(status == KDELB_ERROR_RANGE && isinf(expected));
    }
}

/* Rounding the exact reading must give the rounded reading. */
static void check_against_exact(kdelb_array pair, const char *text)
{
    const kdelb_array exact = scratch_array(KDELB_MPQ, 1, 1, 0);
    if (kdelb_array_parse(exact, 0, 0, text) == KDELB_OK) {
        mpfr_ptr values = pair.data;
        mpfr_set_q(values + 1, exact.data, MPFR_RNDN);
        assert_true(mpfr_equal_p(values, values + 1));
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char text[MOST_TEXT] = {0};
    if (size == 0 || size > MOST_TEXT) {
        return 0;
    }
    memcpy(text, data + 1, size - 1);
    const kdelb_type type = KDELB_F64 + data[0] % KDELB_MPQ;
    const char *marker = strpbrk(text, "eE");
    const double exponent = marker ? fabs((double)strtol(marker + 1, NULL, 10)) : 0;
    const bool is_float = type == KDELB_F64 || type == KDELB_F32;
    if (!is_float && exponent > MOST_EXACT_EXPONENT && exponent < 1e7) {
        return 0;
    }
    mpfr_set_emin(mpfr_get_emin_min());
    mpfr_set_emax(mpfr_get_emax_max());
    const kdelb_array pair = scratch_array(type, 2, 1, 1 + data[0]);
    const kdelb_status status = kdelb_array_parse(pair, 0, 0, text);
    assert_true(status == KDELB_OK || status == KDELB_ERROR_ARGUMENT ||
                status == KDELB_ERROR_RANGE || status == KDELB_ERROR_LIMIT);
    if (is_float && !strchr(text, '/')) {
        check_decimal(pair, text, status);
    }
    if (status == KDELB_OK && type == KDELB_MPFR) {
        check_against_exact(pair, text);
    }
    if (status == KDELB_OK) {
        check_round_trip(pair);
    }
    return free_scratch(NULL);
}
