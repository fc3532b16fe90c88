/* The sources in a tree, with their weights: what the tree and multipole engines walk. */
#ifndef KDELB_SRC_INDEX_H
#define KDELB_SRC_INDEX_H

#include "lib/numeric/tree.h"
#include "src/kde/engine.h"

typedef struct source_index {
    tree tree;
    const uint32_t *positions; /* each source's place in the tree's order */

    const weight_table *table;  /* the one that the rest was made from */
    strided weights, masses;    /* in the tree's order */
    const double *node_weights; /* nodes x columns, each good to a rounding of its sizes' sum */
    const double *node_masses;
    const double *node_gauges; /* the node's least share of any gauge column */
} source_index;

/* `labels` and `roots` are as in tree_input. */
kdelb_status index_build(scope *call, const problem *task, size_t leaf_size, const uint32_t *labels,
                         size_t roots, source_index *out);
/* Makes the index's weights the task's, unless they are already. */
kdelb_status index_weigh(scope *call, const problem *task, source_index *index);

/* The sum as the pair tile takes it, over the sources in the tree's order. */
tile_sum index_sum(const problem *task, const source_index *index);

/* A node's pairs with a box of targets, all taken as one value that is within `error` of each. */
typedef struct settlement {
    double value, error;
    double least, greatest; /* the kernel's range over the pairs */
} settlement;

settlement settle_range(const problem *task, distance_range range);

#endif
