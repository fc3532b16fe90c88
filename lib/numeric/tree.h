/* The one spatial tree: bounding boxes, each halved across its longest side. */
#ifndef KDELB_LIB_TREE_H
#define KDELB_LIB_TREE_H

#include "lib/array/pack.h"

typedef struct tree_node {
    uint32_t first, count; /* of the tree's points */
    uint32_t child;        /* the first of two adjacent children; zero in a leaf */
    uint32_t root;
} tree_node;

/* Nodes are numbered level by level, from the roots. A leaf holds at most the leaf size, unless
 * its points are all the same. Only a root can be empty. */
typedef struct tree {
    size_t dim, count, roots, node_count, levels;
    const double *points;  /* a copy, in the tree's order */
    const uint32_t *order; /* each point's row in the input */
    const tree_node *nodes;
    const double *boxes;        /* for each node its least coordinates, then its greatest */
    const size_t *level_starts; /* levels + 1 node numbers */
} tree;

typedef struct tree_input {
    const double *points;
    size_t dim;
    row_list rows;
    size_t leaf_size;
    /* Optional: the root, below `roots`, that each of `rows` belongs under. */
    const uint32_t *labels;
    size_t roots;
} tree_input;

kdelb_status tree_build(scope *call, const tree_input *input, tree *out);
double tree_build_seconds(size_t count, size_t dim, size_t leaf_size);

static inline const double *tree_box(const tree *index, size_t node)
{
    return index->boxes + 2 * node * index->dim;
}

#endif
