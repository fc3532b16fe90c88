#include "lib/array/element.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static const struct {
    const char *name;
    size_t size, bits;
} TYPES[] = {
    [KDELB_NONE] = {"none", 0, 0},
    [KDELB_F64] = {"F64", sizeof(double), DBL_MANT_DIG},
    [KDELB_F32] = {"F32", sizeof(float), FLT_MANT_DIG},
    [KDELB_I64] = {"I64", sizeof(int64_t), 63},
    [KDELB_U8] = {"U8", sizeof(uint8_t), 8},
    [KDELB_MPFR] = {"MPFR", sizeof(mpfr_t), 0},
    [KDELB_MPQ] = {"MPQ", sizeof(mpq_t), EXACT},
};

size_t element_size(kdelb_type type)
{
    return (size_t)type < sizeof TYPES / sizeof *TYPES ? TYPES[type].size : 0;
}

const char *element_type_name(kdelb_type type)
{
    return TYPES[type].name;
}

size_t element_bits(kdelb_array array, size_t row, size_t col)
{
    if (array.type == KDELB_MPFR) {
        return (size_t)mpfr_get_prec((mpfr_srcptr)element_at(array, row, col));
    }
    return TYPES[array.type].bits;
}

void round_to_odd(mpfr_ptr truncated, int rounding)
{
    if (rounding != 0 && mpfr_min_prec(truncated) < mpfr_get_prec(truncated)) {
        (rounding < 0 ? mpfr_nextabove : mpfr_nextbelow)(truncated);
    }
}

/* mpfr_set_d is slower than this, for a normal number. */
static int set_double(mpfr_ptr out, double value, mpfr_rnd_t direction)
{
    if (!isnormal(value)) {
        return mpfr_set_d(out, value, direction);
    }
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    const uint64_t unit = UINT64_C(1) << (DBL_MANT_DIG - 1);
    const long digits = (long)(unit | bits % unit);
    const long exponent = (long)((bits << 1) / (2 * unit)) + DBL_MIN_EXP - DBL_MANT_DIG - 1;
    return mpfr_set_si_2exp(out, value < 0 ? -digits : digits, exponent, direction);
}

void element_read(kdelb_array array, size_t row, size_t col, mpfr_ptr out)
{
    const void *element = element_at(array, row, col);
    int rounding = 0;
    switch (array.type) {
    case KDELB_F64:
        rounding = set_double(out, *(const double *)element, MPFR_RNDZ);
        break;
    case KDELB_F32:
        rounding = mpfr_set_flt(out, *(const float *)element, MPFR_RNDZ);
        break;
    case KDELB_I64:
        rounding = mpfr_set_si(out, *(const int64_t *)element, MPFR_RNDZ);
        break;
    case KDELB_U8:
        rounding = mpfr_set_ui(out, *(const uint8_t *)element, MPFR_RNDZ);
        break;
    case KDELB_MPFR:
        rounding = mpfr_set(out, (mpfr_srcptr)element, MPFR_RNDZ);
        break;
    default:
        rounding = mpfr_set_q(out, element, MPFR_RNDZ);
    }
    round_to_odd(out, rounding);
}

int element_sign(kdelb_array array, size_t row, size_t col)
{
    MPFR_DECL_INIT(value, 2);
    element_read(array, row, col, value);
    return mpfr_sgn(value);
}

void element_enclose(kdelb_array array, size_t row, size_t col, interval *out)
{
    if (array.type == KDELB_MPQ) {
        interval_set_ratio(out, element_at(array, row, col));
    } else if (array.type == KDELB_MPFR) {
        interval_set_mpfr(out, element_at(array, row, col));
    } else {
        MPFR_DECL_INIT(value, 64);
        element_read(array, row, col, value);
        interval_set_mpfr(out, value);
    }
}

static kdelb_status out_of_range(scope *call, const char *name, kdelb_array array, size_t row,
                                 size_t col)
{
    return FAIL(call, KDELB_ERROR_RANGE,
                "the value for row %zu, column %zu of %s does not fit %s%s", row, col, name,
                element_type_name(array.type),
                array.type == KDELB_MPFR ? "'s exponent range" : ": use MPFR");
}

/* Brings a value rounded in the library's wide exponent range into the caller's. */
static bool fit_caller_range(const scope *call, mpfr_ptr value)
{
    if (!mpfr_regular_p(value)) {
        return true;
    }
    const mpfr_exp_t exponent = mpfr_get_exp(value);
    if (exponent < call->root->caller_least_exponent) {
        mpfr_set_zero(value, mpfr_sgn(value));
    } else if (exponent > call->root->caller_greatest_exponent) {
        mpfr_set_nan(value);
        return false;
    }
    return true;
}

static bool write_element(const scope *call, kdelb_type type, void *element, mpfr_srcptr value)
{
    switch (type) {
    case KDELB_F64:
        *(double *)element = mpfr_get_d(value, MPFR_RNDN);
        return isfinite(*(double *)element) || !mpfr_number_p(value);
    case KDELB_F32:
        *(float *)element = mpfr_get_flt(value, MPFR_RNDN);
        return isfinite(*(float *)element) || !mpfr_number_p(value);
    case KDELB_I64:
        *(int64_t *)element = mpfr_get_si(value, MPFR_RNDN);
        return mpfr_fits_slong_p(value, MPFR_RNDN);
    case KDELB_U8:
        *(uint8_t *)element = (uint8_t)mpfr_get_ui(value, MPFR_RNDN);
        return mpfr_fits_ulong_p(value, MPFR_RNDN) && mpfr_get_ui(value, MPFR_RNDN) <= UINT8_MAX;
    case KDELB_MPFR:
        mpfr_set((mpfr_ptr)element, value, MPFR_RNDN);
        return fit_caller_range(call, element);
    default:
        if (!mpfr_number_p(value) ||
            (mpfr_regular_p(value) && labs(mpfr_get_exp(value)) > MOST_BITS)) {
            return false;
        }
        mpfr_get_q(element, value);
        return true;
    }
}

kdelb_status element_write(scope *call, const char *name, kdelb_array array, size_t row, size_t col,
                           mpfr_srcptr value)
{
    if (!write_element(call, array.type, element_at(array, row, col), value)) {
        return out_of_range(call, name, array, row, col);
    }
    return KDELB_OK;
}

kdelb_status element_write_ratio(scope *call, const char *name, kdelb_array array, size_t row,
                                 size_t col, mpq_srcptr value)
{
    void *element = element_at(array, row, col);
    if (array.type == KDELB_MPQ) {
        mpq_set(element, value);
        return KDELB_OK;
    }
    if (array.type == KDELB_MPFR) {
        mpfr_set_q(element, value, MPFR_RNDN);
        return element_write(call, name, array, row, col, element);
    }
    MPFR_DECL_INIT(odd, 128);
    round_to_odd(odd, mpfr_set_q(odd, value, MPFR_RNDZ));
    return element_write(call, name, array, row, col, odd);
}

kdelb_status element_write_interval(scope *call, const char *name, kdelb_array array, size_t row,
                                    size_t col, interval *value)
{
    if (value->is_exact) {
        return element_write_ratio(call, name, array, row, col, value->ratio);
    }
    mpfr_add(value->spare, value->low, value->high, MPFR_RNDN);
    mpfr_div_2ui(value->spare, value->spare, 1, MPFR_RNDN);
    return element_write(call, name, array, row, col, value->spare);
}

kdelb_status element_convert_row(scope *call, kdelb_array from, const char *name, kdelb_array to,
                                 size_t row)
{
    const char *source = element_at(from, row, 0);
    char *destination = element_at(to, row, 0);
    MPFR_DECL_INIT(value, 64);
    for (size_t col = 0; col < from.cols; col++) {
        const void *element = source + (ptrdiff_t)(col * TYPES[from.type].size) * from.col_stride;
        void *converted = destination + (ptrdiff_t)(col * TYPES[to.type].size) * to.col_stride;
        bool fits = true;
        if (from.type == KDELB_MPQ) {
            TRY(element_write_ratio(call, name, to, row, col, element));
        } else if (from.type == KDELB_MPFR) {
            fits = write_element(call, to.type, converted, element);
        } else if (from.type == KDELB_F64 && to.type == KDELB_MPFR) {
            set_double(converted, *(const double *)element, MPFR_RNDN);
            fits = fit_caller_range(call, converted);
        } else {
            element_read(from, row, col, value);
            fits = write_element(call, to.type, converted, value);
        }
        if (!fits) {
            return out_of_range(call, name, to, row, col);
        }
    }
    return KDELB_OK;
}

bool element_would_underflow(const scope *call, kdelb_type type, const interval *x)
{
    if (x->is_undefined || x->is_exact) {
        return false;
    }
    /* Ten bits short of the widest range, below which MPFR can no longer tell sizes apart. */
    const long widest = mpfr_get_emin_min() + 10;
    const long callers = call->root->caller_least_exponent;
    const long least = type == KDELB_F64   ? DBL_MIN_EXP
                       : type == KDELB_F32 ? FLT_MIN_EXP
                       : callers > widest  ? callers
                                           : widest;
    mpfr_srcptr outer = mpfr_cmpabs(x->low, x->high) > 0 ? x->low : x->high;
    return mpfr_zero_p(outer) || (mpfr_regular_p(outer) && mpfr_get_exp(outer) < least);
}
