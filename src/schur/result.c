#include "src/schur/result.h"

#include "lib/array/element.h"
#include "lib/exact/certify.h"

kdelb_status schur_refuse_range(scope *call, destination to)
{
    return FAIL(call, KDELB_ERROR_RANGE,
                "the value for row %zu of out is outside the normal range of %s%s", to.row,
                element_type_name(to.out.type), to.out.type == KDELB_MPFR ? "" : ": use MPFR");
}

kdelb_status schur_refuse_negative(scope *call, destination to)
{
    return FAIL(call, KDELB_ERROR_ARGUMENT,
                "the value at row %zu of x is negative, and so has no logarithm", to.row);
}

kdelb_status schur_store_interval(scope *call, destination to, interval *value, bool *met)
{
    *met = false;
    if (to.is_log && interval_is_zero(value)) {
        *met = true;
        mpfr_set_inf(value->low, -1);
        return element_write(call, "out", to.out, to.row, 0, value->low);
    }
    if (to.is_log) {
        if (!interval_above(value, 0)) {
            const bool is_negative = !value->is_undefined && mpfr_sgn(value->high) < 0;
            return is_negative ? schur_refuse_negative(call, to) : KDELB_OK;
        }
        interval_log(value, value);
    }
    *met = interval_within_ulp(value, element_bits(to.out, to.row, 0));
    if (!*met) {
        return KDELB_OK;
    }
    if (interval_is_zero(value)) {
        interval_set_integer(value, 0); /* whatever the signs of its ends were */
    } else if (element_would_underflow(call, to.out.type, value)) {
        return schur_refuse_range(call, to);
    }
    return element_write_interval(call, "out", to.out, to.row, 0, value);
}

typedef struct rounding {
    destination to;
    mpq_srcptr value;
} rounding;

static kdelb_status round_ratio(scope *call, const void *problem, size_t bits, bool *met)
{
    const rounding *task = problem;
    interval *enclosure = NULL;
    TRY(intervals_new(call, 1, bits, &enclosure));
    interval_set_ratio(enclosure, task->value);
    return schur_store_interval(call, task->to, enclosure, met);
}

kdelb_status schur_store_ratio(scope *call, destination to, mpq_srcptr value)
{
    if (to.out.type != KDELB_MPQ) {
        return certify(call, element_bits(to.out, to.row, 0), round_ratio, &(rounding){to, value});
    }
    if (!to.is_log) {
        return element_write_ratio(call, "out", to.out, to.row, 0, value);
    }
    if (mpq_sgn(value) < 0) {
        return schur_refuse_negative(call, to);
    }
    if (mpq_cmp_ui(value, 1, 1) != 0) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "out is MPQ, but the logarithm for row %zu is not rational: use MPFR", to.row);
    }
    return schur_store_truth(call, (destination){to.out, to.row, false}, false);
}

kdelb_status schur_store_integer(scope *call, destination to, mpz_srcptr value)
{
    const mp_limb_t one = 1;
    mpq_t ratio;
    *mpq_numref(ratio) = *value;
    mpz_roinit_n(mpq_denref(ratio), &one, 1);
    /* No integer underflows. */
    return to.is_log ? schur_store_ratio(call, to, ratio)
                     : element_write_ratio(call, "out", to.out, to.row, 0, ratio);
}

kdelb_status schur_store_truth(scope *call, destination to, bool is_one)
{
    const mp_limb_t limb = is_one;
    mpz_t value;
    return schur_store_integer(call, to, mpz_roinit_n(value, &limb, 1));
}
