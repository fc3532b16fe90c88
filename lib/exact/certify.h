/* The one loop that raises precision until a result is known to be accurate enough. */
#ifndef KDELB_LIB_CERTIFY_H
#define KDELB_LIB_CERTIFY_H

#include <kdelb/array.h>

#include "lib/exact/interval.h"

/* Computes at `bits` of precision, and clears `*met` unless every result was accurate enough. */
typedef kdelb_status attempt_fn(scope *call, const void *problem, size_t bits, bool *met);

/* Attempts at rising precision, from a little above `wanted_bits`; or once, when that is EXACT.
 * What an attempt allocates is freed after it. */
kdelb_status certify(scope *call, size_t wanted_bits, attempt_fn *attempt, const void *problem);

/* The precision of the first attempt. */
size_t certify_first_bits(size_t wanted_bits);

/* Whether storing x in an element of `bits` bits would be within one ulp. Always so for a defined
 * exact x. */
bool interval_within_ulp(const interval *x, size_t bits);

#endif
