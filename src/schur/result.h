/* From an enclosure or an exact value to an element of the caller's output vector. */
#ifndef KDELB_SRC_RESULT_H
#define KDELB_SRC_RESULT_H

#include <kdelb/array.h>

#include "lib/exact/interval.h"

typedef struct destination {
    kdelb_array out;
    size_t row;
    bool is_log; /* it takes the value's logarithm */
} destination;

/* The relative error that a double bound for F64 or F32 may have. It leaves room for rounding the
 * result, and for the few roundings of a logarithm. */
static inline double schur_tolerance(kdelb_type type)
{
    return type == KDELB_F64 ? 0.99e-12 : 0x1p-26;
}

/* Stores the value, which it spoils, if that is narrow enough; `*met` says whether it was. */
kdelb_status schur_store_interval(scope *call, destination to, interval *value, bool *met);

kdelb_status schur_store_ratio(scope *call, destination to, mpq_srcptr value);
kdelb_status schur_store_integer(scope *call, destination to, mpz_srcptr value);
kdelb_status schur_store_truth(scope *call, destination to, bool is_one); /* 1 or 0 */

/* The failures that any route may meet. */
kdelb_status schur_refuse_range(scope *call, destination to);
kdelb_status schur_refuse_negative(scope *call, destination to);

#endif
