/* Every target against every point of a sum: the direct engine, and the last step of the engines
 * that first replace the sources by fewer. */
#ifndef KDELB_SRC_DENSE_H
#define KDELB_SRC_DENSE_H

#include "src/kde/engine.h"

/* The pairs may use `share` of the goal, and `error` is what the sum's points have cost already. */
kdelb_status dense_evaluate(scope *call, const problem *task, const tile_sum *sum, row_list rows,
                            double share, double error, ledger *book);

/* Estimated seconds for that. */
double dense_seconds(const problem *task, size_t sources, size_t targets);

#endif
