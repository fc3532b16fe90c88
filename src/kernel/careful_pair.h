/* Logarithms of kernel values from twofold geometry. They are about ten times dearer than the pair
 * tile's values, but keep their accuracy at any distance and at an edge. */
#ifndef KDELB_SRC_CAREFUL_PAIR_H
#define KDELB_SRC_CAREFUL_PAIR_H

#include "src/kernel/exact_pair.h"

enum {
    CAREFUL_BATCH = 128
};

/* One thread's workspace. */
typedef struct careful_pairs {
    const pairing *pairs;
    const kdelb_kernel *profile; /* the working kernel, or that of its slope */
    size_t target;
    drift moved;
    double edge_band;
    exact_pair rational; /* its `pairs` is null where there is none */
    double arguments[CAREFUL_BATCH];
    twofold logarithms[CAREFUL_BATCH];
} careful_pairs;

/* `metric` may be null, at the price of failing on a pair that lies on an edge. */
kdelb_status careful_pairs_new(scope *call, const pairing *pairs, const kdelb_kernel *profile,
                               const exact_metric *metric, careful_pairs *out);
void careful_pairs_aim(careful_pairs *work, size_t target);

/* Sets u and the logarithms for up to a batch of sources. A logarithm is NaN for a pair that
 * lies on an edge and cannot be settled. */
void careful_pairs_evaluate(careful_pairs *work, row_list sources);

/* The logarithm of a pair whose u is this or more is within fixed + growth |logarithm|. */
pair_error careful_pairs_error(const careful_pairs *work, double least_argument);

#endif
