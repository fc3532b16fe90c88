#include "lib/exact/reals.h"

#include "lib/array/owned.h"

kdelb_status reals_new(scope *call, size_t count, size_t bits, mpfr_ptr *out)
{
    kdelb_array numbers;
    TRY(array_allocate(call, KDELB_MPFR, count, 1, bits, &numbers));
    *out = numbers.data;
    return KDELB_OK;
}

long reals_exponent(mpfr_srcptr values, size_t count)
{
    long top = -MODEST_EXPONENT;
    for (size_t i = 0; i < count; i++) {
        top = mpfr_regular_p(&values[i]) ? long_max(top, mpfr_get_exp(&values[i]))
              : mpfr_zero_p(&values[i])  ? top
                                         : MODEST_EXPONENT;
    }
    return top < MODEST_EXPONENT ? top : MODEST_EXPONENT;
}

long interval_width_exponent(interval *x)
{
    mpfr_sub(x->spare, x->high, x->low, MPFR_RNDU);
    return x->is_undefined ? MODEST_EXPONENT : reals_exponent(x->spare, 1);
}
