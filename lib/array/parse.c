/* Text to number. The grammar is checked here, so that no locale can widen it. */
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "lib/array/check.h"
#include "lib/array/element.h"
#include "lib/array/owned.h"
#include "lib/call/memory.h"

static const char BLANKS[] = " \t\r\n";
static const char DIGITS[] = "0123456789";

/* A power of ten that still fits MOST_BITS. */
enum {
    MOST_DIGITS = MOST_BITS / 4
};

typedef enum notation {
    NOTATION_NONE,
    NOTATION_SPECIAL,
    NOTATION_DECIMAL,
    NOTATION_RATIO
} notation;

static const char *after_sign(const char *text)
{
    return text + (*text == '+' || *text == '-');
}

static notation notation_of(const char *text)
{
    const char *next = after_sign(text);
    if (!strcasecmp(next, "inf") || !strcasecmp(next, "infinity") || !strcasecmp(next, "nan")) {
        return NOTATION_SPECIAL;
    }
    size_t digits = strspn(next, DIGITS);
    next += digits;
    if (digits > 0 && *next == '/') {
        digits = strspn(++next, DIGITS);
        return digits > 0 && !next[digits] ? NOTATION_RATIO : NOTATION_NONE;
    }
    if (*next == '.') {
        const size_t decimals = strspn(++next, DIGITS);
        next += decimals;
        digits += decimals;
    }
    if (digits > 0 && (*next == 'e' || *next == 'E')) {
        next = after_sign(next + 1);
        digits = strspn(next, DIGITS);
        next += digits;
    }
    return digits > 0 && !*next ? NOTATION_DECIMAL : NOTATION_NONE;
}

/* Takes the text apart as it reads it. */
static kdelb_status read_exact_decimal(scope *call, char *text, mpq_ptr out)
{
    char *marker = text + strcspn(text, "eE");
    double exponent = *marker ? (double)strtol(marker + 1, NULL, 10) : 0;
    *marker = '\0';
    char *point = strchr(text, '.');
    if (point) {
        exponent -= (double)strlen(point + 1);
        memmove(point, point + 1, strlen(point));
    }
    if (fabs(exponent) > MOST_DIGITS) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "text has an exponent past the limit of %d for an exact number", MOST_DIGITS);
    }
    mpz_set_str(mpq_numref(out), text, 10);
    mpz_ui_pow_ui(mpq_denref(out), 10, (unsigned long)fabs(exponent));
    if (exponent > 0) {
        mpz_mul(mpq_numref(out), mpq_numref(out), mpq_denref(out));
        mpz_set_ui(mpq_denref(out), 1);
    }
    return KDELB_OK;
}

static kdelb_status parse_exact(scope *call, kdelb_array array, size_t row, size_t col, char *text,
                                notation form)
{
    kdelb_array holder;
    TRY(array_allocate(call, KDELB_MPQ, 1, 1, 0, &holder));
    mpq_ptr value = holder.data;
    text += *text == '+';
    if (form == NOTATION_RATIO) {
        mpq_set_str(value, text, 10);
        REQUIRE(call, mpz_sgn(mpq_denref(value)) != 0, "text has a denominator of zero");
    } else {
        TRY(read_exact_decimal(call, text, value));
    }
    mpq_canonicalize(value);
    REQUIRE(call, !element_is_integer(array.type) || mpz_cmp_ui(mpq_denref(value), 1) == 0,
            "text is not a whole number, which %s needs", element_type_name(array.type));
    return element_write_ratio(call, "array", array, row, col, value);
}

static kdelb_status parse_rounded(scope *call, kdelb_array array, size_t row, size_t col,
                                  const char *text, notation form)
{
    kdelb_array holder;
    TRY(array_allocate(call, KDELB_MPFR, 1, 1, element_bits(array, row, col) + 2, &holder));
    mpfr_ptr value = holder.data;
    round_to_odd(value, mpfr_strtofr(value, text, NULL, 10, MPFR_RNDZ));
    if (form == NOTATION_DECIMAL && mpfr_regular_p(value) &&
        mpfr_get_exp(value) == mpfr_get_emax()) {
        return FAIL(call, KDELB_ERROR_RANGE, "text is too large for any type");
    }
    return element_write(call, "array", array, row, col, value);
}

/* Returns false for what is not finite, which the general route judges. */
static bool parse_hardware_float(kdelb_array array, size_t row, size_t col, const char *text)
{
    locale_t plain = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    void *element = element_at(array, row, col);
    const double value = array.type == KDELB_F64
                             ? (*(double *)element = strtod_l(text, NULL, plain))
                             : (*(float *)element = strtof_l(text, NULL, plain));
    freelocale(plain);
    return isfinite(value);
}

static kdelb_status array_parse(scope *call, kdelb_array array, size_t row, size_t col,
                                const char *text)
{
    TRY(array_check_element(call, array, row, col));
    REQUIRE(call, text, "text is null");
    text += strspn(text, BLANKS);
    size_t length = strlen(text);
    while (length > 0 && strchr(BLANKS, text[length - 1])) {
        length--;
    }
    if (length > MOST_BITS) {
        return FAIL(call, KDELB_ERROR_LIMIT, "text is past the limit of %d characters", MOST_BITS);
    }
    char *trimmed = NULL;
    ALLOCATE(call, trimmed, length + 1);
    memcpy(trimmed, text, length);
    trimmed[length] = '\0';

    const notation form = notation_of(trimmed);
    REQUIRE(call, form != NOTATION_NONE, "text \"%.40s\" is neither a decimal nor p/q", trimmed);
    const bool holds_exactly = array.type == KDELB_MPQ || element_is_integer(array.type);
    if (form == NOTATION_RATIO || (form == NOTATION_DECIMAL && holds_exactly)) {
        return parse_exact(call, array, row, col, trimmed, form);
    }
    if (element_is_hardware_float(array.type) && parse_hardware_float(array, row, col, trimmed)) {
        return KDELB_OK;
    }
    return parse_rounded(call, array, row, col, trimmed, form);
}

kdelb_status kdelb_array_parse(kdelb_array array, size_t row, size_t col, const char *text)
{
    scope call;
    scope_begin(&call, NULL);
    return scope_end(&call, array_parse(&call, array, row, col, text));
}
