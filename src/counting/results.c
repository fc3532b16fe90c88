#include "src/counting/results.h"

#include "lib/array/element.h"
#include "lib/exact/certify.h"

enum {
    /* A width of 2^-42, and the rounding of the result, are within 1e-12. */
    DOUBLE_RESULT_BITS = 41
};

static size_t accuracy_of(kdelb_array out, size_t row, size_t col)
{
    return out.type == KDELB_F64 ? DOUBLE_RESULT_BITS : element_bits(out, row, col);
}

static bool has_one_sign(const interval *x)
{
    return interval_at_least(x, 0) || interval_at_most(x, 0);
}

static kdelb_status refuse_underflow(scope *call, const char *name, kdelb_array out, size_t row,
                                     size_t col)
{
    return FAIL(call, KDELB_ERROR_RANGE,
                "the value for row %zu, column %zu of %s is below the normal range of %s%s", row,
                col, name, element_type_name(out.type), out.type == KDELB_MPFR ? "" : ": use MPFR");
}

kdelb_status counting_store(scope *call, const char *name, kdelb_array out, size_t row, size_t col,
                            interval *value, bool *met)
{
    if (has_one_sign(value) && !interval_is_zero(value) &&
        element_would_underflow(call, out.type, value)) {
        return refuse_underflow(call, name, out, row, col);
    }
    if (!interval_within_ulp(value, accuracy_of(out, row, col))) {
        *met = false;
        return KDELB_OK;
    }
    return element_write_interval(call, name, out, row, col, value);
}

/* The entry whose size has the greatest lower bound; null if each may be zero. */
static interval *largest_entry(interval *values, size_t count, mpfr_srcptr *size)
{
    interval *largest = NULL;
    for (size_t i = 0; i < count; i++) {
        const bool is_positive = mpfr_sgn(values[i].low) > 0;
        mpfr_srcptr inner = is_positive ? values[i].low : values[i].high;
        if ((is_positive || mpfr_sgn(inner) < 0) && (!largest || mpfr_cmpabs(inner, *size) > 0)) {
            largest = &values[i];
            *size = inner;
        }
    }
    return largest;
}

/* Whether every width is a quarter ulp of the largest entry, or less. */
static kdelb_status check_column(scope *call, kdelb_array out, size_t col, interval *values,
                                 bool *met)
{
    mpfr_srcptr size = NULL;
    const interval *largest = largest_entry(values, out.rows, &size);
    for (size_t row = 0; *met && row < out.rows; row++) {
        interval *value = &values[row];
        mpfr_sub(value->spare, value->high, value->low, MPFR_RNDU);
        mpfr_mul_2ui(value->spare, value->spare, accuracy_of(out, row, col) + 1, MPFR_RNDU);
        *met = mpfr_zero_p(value->spare) ||
               (largest && mpfr_number_p(value->spare) && mpfr_cmpabs(value->spare, size) <= 0);
    }
    if (*met && largest && element_would_underflow(call, out.type, largest)) {
        return refuse_underflow(call, "out", out, (size_t)(largest - values), col);
    }
    return KDELB_OK;
}

kdelb_status counting_store_column(scope *call, kdelb_array out, size_t col, interval *values,
                                   bool *met)
{
    for (size_t row = 0; row < out.rows; row++) {
        *met = *met && !values[row].is_undefined;
    }
    if (*met && !values->is_exact) {
        TRY(check_column(call, out, col, values, met));
    }
    for (size_t row = 0; *met && row < out.rows; row++) {
        TRY(element_write_interval(call, "out", out, row, col, &values[row]));
    }
    return KDELB_OK;
}

kdelb_status counting_store_zero(scope *call, kdelb_array out)
{
    MPFR_DECL_INIT(zero, 2);
    mpfr_set_zero(zero, 1);
    return element_write(call, "out", out, 0, 0, zero);
}
