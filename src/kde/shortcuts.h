/* What a multiprecision sum works out once for all its targets, at one precision. Each part is
 * optional, and is left out where it would not pay or would not fit in memory. */
#ifndef KDELB_SRC_SHORTCUTS_H
#define KDELB_SRC_SHORTCUTS_H

#include "lib/exact/exp_table.h"
#include "src/kde/engine.h"
#include "src/kernel/exact_pair.h"

typedef struct shortcuts {
    size_t bits;
    exact_lattice lattice;
    const interval *level_values; /* with these, no pair needs the next two */
    rounded_points sources;
    const exp_table *exponentials;
    const interval *weights;
    bool has_negative_weights; /* or may have */
    double target_seconds;     /* an estimate */
} shortcuts;

kdelb_status shortcuts_new(scope *call, const problem *task, const exact_metric *metric,
                           kdelb_type result_type, row_list rows, size_t bits, shortcuts *out);

#endif
