/* The polynomial engine's two sweeps: sources into moments, and moments into sums at targets.
 *
 * A gradient is the sum of g(u) (y - x) for the slope's profile g. So each column of weights gives
 * dim + 1 sets of moments: those of the weights times each coordinate, then of the weights alone.
 */
#ifndef KDELB_SRC_MOMENTS_H
#define KDELB_SRC_MOMENTS_H

#include "src/kde/engine.h"
#include "src/kernel/approximation/expansion.h"

enum {
    BLOCKS_PER_FLUSH = 32,
    /* A lane's running sum until it is flushed, the sums within a block and across the lanes, and a
     * gradient's coordinates. */
    MOMENT_ROUNDINGS = BLOCKS_PER_FLUSH + BLOCK_VECTORS + 24
};

/* Sets `*out` to problem_width rows of `terms` moments. */
kdelb_status moments_new(scope *call, const problem *task, const expansion *form,
                         const double **out);
double moments_new_seconds(const problem *task, const expansion *form);

/* Delivers the sums with this error for each pair. Targets farther than `radius` from the centre,
 * as a scaled distance, are handed back. */
kdelb_status moments_evaluate(scope *call, const problem *task, const expansion *form,
                              const double *moments, double radius, double error, row_list rows,
                              ledger *book);
double moments_evaluate_seconds(const problem *task, const expansion *form, size_t targets);

#endif
