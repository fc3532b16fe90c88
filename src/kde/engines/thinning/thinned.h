/* What the sampling and coreset engines share: fewer sources that stand for all of them, and are
 * then summed pair by pair. */
#ifndef KDELB_SRC_THINNED_H
#define KDELB_SRC_THINNED_H

#include "src/kde/engine.h"

/* The weights here may be above the tile's 2, but they keep about the same 1-norms, which are below
 * 2^32. No kernel value is above 1, so nothing overflows even in float. */
typedef struct thinned {
    const weight_table *origin; /* the weights that these stand for */
    size_t count;
    double *points, *weights, *masses; /* null if all the sources are kept as they are */
    double excess;                     /* no 1-norm has grown by more than this share */
} thinned;

/* The refusals that both engines make. */
kdelb_status thinned_admit(scope *call, const problem *task, const char *method);

/* The error, as a mass, that thinning may cost. */
double thinned_goal(const problem *task);

/* All the sources, as they are. */
thinned thinned_to_all(const problem *task);

/* Copies these sources, with their weights and masses. */
kdelb_status thinned_copy(scope *call, const problem *task, row_list rows, thinned *out);

/* `error` is what thinning has cost at any target, as a mass. */
kdelb_status thinned_evaluate(scope *call, const problem *task, const thinned *kept, double error,
                              row_list rows, ledger *book);

#endif
