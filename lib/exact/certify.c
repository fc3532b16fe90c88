#include "lib/exact/certify.h"

#include "lib/call/memory.h"
#include "lib/call/parallel.h"

enum {
    GUARD_BITS = 40,
    /* Cancellation among doubles costs at most about 4,300 bits. Beyond these limits the trouble
     * is a tie that no precision resolves. */
    MOST_EXTRA_BITS = 1 << 15,
    MOST_GROWTH = 8
};

size_t certify_first_bits(size_t wanted_bits)
{
    return wanted_bits == EXACT ? EXACT : 64 * pieces_of(wanted_bits + GUARD_BITS, 64) - 1;
}

kdelb_status certify(scope *call, size_t wanted_bits, attempt_fn *attempt, const void *problem)
{
    const size_t limit =
        size_min(MOST_GROWTH * wanted_bits + MOST_EXTRA_BITS, (size_t)2 * MOST_BITS);
    size_t bits = certify_first_bits(wanted_bits);
    for (; bits <= limit; bits = 2 * bits + 1) {
        const size_t mark = memory_mark(call);
        bool met = true;
        TRY(attempt(call, problem, bits, &met));
        memory_release(call, mark);
        if (met) {
            return KDELB_OK;
        }
        if (bits == EXACT) {
            return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                        "out is MPQ, but the result is not a rational number of under %d bits: "
                        "use MPFR",
                        MOST_BITS);
        }
    }
    return FAIL(call, KDELB_ERROR_ACCURACY,
                "%zu bits of working precision do not reach the accuracy asked for", bits / 2);
}

bool interval_within_ulp(const interval *x, size_t bits)
{
    if (x->is_undefined) {
        return false;
    }
    if (x->is_exact || mpfr_equal_p(x->low, x->high)) {
        return true;
    }
    MPFR_DECL_INIT(width, 53);
    mpfr_sub(width, x->high, x->low, MPFR_RNDU);
    mpfr_mul_2ui(width, width, bits + 1, MPFR_RNDU);
    return mpfr_number_p(width) && mpfr_cmpabs(width, x->low) <= 0 &&
           mpfr_cmpabs(width, x->high) <= 0;
}
