/* The oracle, as the library's own algorithms use it. */
#ifndef KDELB_ORACLE_METER_H
#define KDELB_ORACLE_METER_H

#include <kdelb/oracle.h>

#include "src/potential/formula.h"

const target *meter_target(const kdelb_oracle *oracle);
const kdelb_context *meter_context(const kdelb_oracle *oracle);
/* UINT64_MAX if there is none. */
uint64_t meter_max_batch(const kdelb_oracle *oracle);
/* kdelb_oracle_free releases, so handles may be freed in any order. */
void meter_retain(kdelb_oracle *oracle);

/* One round on trusted row-major points; gradients may be null. Outside the domain the value is
 * +infinity, the gradient is zero, and the potential's callback does not see the point. A
 * callback's NaN or infinite answers pass through. Gradients of a values-only potential cost
 * 2 dim + 1 queries a point. The scope's progress is left where it was. */
kdelb_status meter_query(scope *call, kdelb_oracle *oracle, size_t count, const double *points,
                         double *values, double *gradients);

/* array_check_output, for results that are only as good as a double. */
kdelb_status meter_check_output(scope *call, const char *name, kdelb_array *out, size_t rows,
                                size_t cols);

/* A round of values whose points are made a piece at a time, in order, since all of them might not
 * fit in memory. No point may depend on an answer of the same round. */
typedef struct point_stream {
    size_t count;
    void *state;
    /* Writes these rows of the round to `points`, which still holds the piece before them. Every
     * piece but the last has `piece` rows. */
    kdelb_status (*make)(scope *call, void *state, span rows, size_t piece, double *points);
    kdelb_status (*take)(scope *call, void *state, span rows, const double *points,
                         const double *values);
} point_stream;

/* Progress advances by the share of `seconds` that is done. */
kdelb_status meter_stream(scope *call, kdelb_oracle *oracle, const point_stream *round,
                          double seconds);

/* One round of finite differences, for a batch that wants gradients. */
kdelb_status meter_differences(scope *call, kdelb_oracle *oracle, point_batch batch,
                               double seconds);

#endif
