#include "lib/array/integer.h"

kdelb_status integer_read(scope *call, const char *name, kdelb_array array, size_t row, size_t col,
                          interval *out)
{
    if (array.type == KDELB_U8 || array.type == KDELB_I64) {
        const void *element = element_at(array, row, col);
        interval_set_integer(out, array.type == KDELB_U8 ? *(const uint8_t *)element
                                                         : *(const int64_t *)element);
        return KDELB_OK;
    }
    MPFR_DECL_INIT(rough, 53);
    element_read(array, row, col, rough);
    REQUIRE(call, mpfr_number_p(rough), "%s has %s at row %zu, column %zu", name,
            mpfr_nan_p(rough) ? "a NaN" : "an infinity", row, col);
    if (mpfr_regular_p(rough) && mpfr_get_exp(rough) > MOST_BITS) {
        return FAIL(call, KDELB_ERROR_LIMIT, "%s has more than %d bits at row %zu, column %zu",
                    name, MOST_BITS, row, col);
    }
    element_enclose(array, row, col, out);
    REQUIRE(call, !out->is_undefined && mpz_cmp_ui(mpq_denref(out->ratio), 1) == 0,
            "%s is not an integer at row %zu, column %zu", name, row, col);
    return KDELB_OK;
}

kdelb_status integer_write(scope *call, const char *name, kdelb_array array, size_t row, size_t col,
                           const interval *value)
{
    mpz_srcptr integer = mpq_numref(value->ratio);
    if (value->is_undefined) {
        return FAIL(call, KDELB_ERROR_LIMIT, "%s needs more than %d bits at row %zu, column %zu",
                    name, MOST_BITS, row, col);
    }
    if (array.type == KDELB_I64 && mpz_fits_slong_p(integer)) {
        *(int64_t *)element_at(array, row, col) = mpz_get_si(integer);
        return KDELB_OK;
    }
    const size_t bits = mpz_sizeinbase(integer, 2);
    const bool is_rounded = array.type != KDELB_MPQ && mpz_sgn(integer) != 0 &&
                            bits - mpz_scan1(integer, 0) > element_bits(array, row, col);
    if (is_rounded || element_write_ratio(call, name, array, row, col, value->ratio) != KDELB_OK) {
        return FAIL(call, KDELB_ERROR_RANGE,
                    "the %s%zu-bit integer for row %zu, column %zu of %s does not fit %s: use MPQ",
                    mpz_sgn(integer) < 0 ? "negative " : "", bits, row, col, name,
                    element_type_name(array.type));
    }
    return KDELB_OK;
}
