/* The tree engine: for each block of targets, it opens the groups of sources whose bounds leave the
 * most doubt, until what remains fits the goal. */
#ifndef KDELB_SRC_TREE_ENGINE_H
#define KDELB_SRC_TREE_ENGINE_H

#include "src/kde/block.h"
#include "src/kde/engines/tree/groups.h"
#include "src/kde/index.h"

typedef struct tree_plan {
    source_index index;
    group_centres centres;
    grouping groups;
} tree_plan;

/* What all the walks of one evaluation share. */
typedef struct tree_job {
    const problem *task;
    const tree_plan *plan;
    tile_sum sum;
    tree targets;
    grouping target_groups;
    size_t block_size;
    ledger *book;
} tree_job;

/* One thread's workspace. */
typedef struct walker {
    const tree_job *work;
    block targets;
    struct open_node *heap;
    size_t heap_size;
    twofold *settled; /* by column */
} walker;

kdelb_status walker_new(scope *call, const tree_job *work, walker *out);

/* Sums and delivers some of the targets of one leaf. */
kdelb_status walk_block(scope *call, walker *state, size_t leaf, span targets);

#endif
