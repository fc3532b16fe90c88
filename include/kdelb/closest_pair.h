/* The bichromatic closest pair, found directly and exactly. */
#ifndef KDELB_CLOSEST_PAIR_H
#define KDELB_CLOSEST_PAIR_H

#include <kdelb/array.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t kdelb_metric;
enum {
    KDELB_METRIC_SQUARED_EUCLIDEAN = 0,
    KDELB_METRIC_HAMMING = 1 /* rows are U8, eight bits to an element; only here are bits packed */
};

/* Sets *i and *j to the rows of inputs x (n x d) and y (m x d) that are closest in exact
 * arithmetic, and of several such pairs to the least (i, j). Neither set may be empty; each may
 * have 2^31 - 1 rows and 2^20 columns.
 *
 * Output `distance` (1 x 1) gets their exact distance, rounded to nearest. It may be I64 or U8 if
 * that is an integer. Where it is not zero and outside the type's normal range, the call fails with
 * KDELB_ERROR_RANGE. `distance` may be none, and i and j null. */
kdelb_status kdelb_closest_pair(const kdelb_context *context, kdelb_metric metric, kdelb_array x,
                                kdelb_array y, size_t *i, size_t *j, kdelb_array distance);

#ifdef __cplusplus
}
#endif
#endif
