/* The multipole engine: an adaptive fast multipole method on Taylor expansions, in which each
 * interaction takes the least order that its own share of the goal allows. */
#ifndef KDELB_SRC_MULTIPOLE_H
#define KDELB_SRC_MULTIPOLE_H

#include <string.h>

#include "src/kde/block.h"
#include "src/kde/engines/multipole/terms.h"
#include "src/kde/index.h"

enum {
    /* Bounds are tabulated at 16 distances an octave, from 2^-14 to 2^24, and at zero. */
    BIN_BITS = 4,
    LEAST_BIN_EXPONENT = -14,
    DISTANCE_BINS = (38 << BIN_BITS) + 1,
    MOST_BLOCK_TARGETS = 192
};

/* A ball about the centre of a node's box. The radii are scaled. */
typedef struct ball {
    double centre[MOST_AXES];
    double radius; /* holds the points */
    double corner; /* holds the box */
} ball;

/* The kernel at a bin's least distance, and bounds on its coefficients from there outward. */
typedef struct distance_bin {
    double value;
    line_bound orders[MOST_EXPANSION_ORDER + 1];
} distance_bin;

typedef struct multipole_plan {
    source_index index;
    const ball *balls;
    const distance_bin *bins;
    term_table terms;
    /* Each node's radius in the mean, by mass, of its sources' distances to the greatest order. */
    const double *mean_radii;
    const double *moments; /* nodes x columns x terms, for the index's weights */
} multipole_plan;

kdelb_status balls_new(scope *call, const tree *nodes, double stretch, const ball **out);
kdelb_status bins_tabulate(scope *call, const kdelb_kernel *kernel, size_t order,
                           const distance_bin **out);
kdelb_status raise_moments(scope *call, const problem *task, multipole_plan *plan);

static inline size_t bin_of(double distance)
{
    int64_t bits = 0;
    memcpy(&bits, &distance, sizeof bits);
    const int64_t bin =
        (bits >> (52 - BIN_BITS)) - ((int64_t)(1023 + LEAST_BIN_EXPONENT) << BIN_BITS) + 1;
    return bin < 0 ? 0 : size_min((size_t)bin, DISTANCE_BINS - 1);
}

/* Doubles of scratch for the expansion routines. */
static inline size_t expansion_scratch(const term_table *terms)
{
    return VECTOR_ROOM * (terms->cube_size + 3 * terms->below[terms->order] + VECTOR_ROOM);
}

/* What all the descents of one evaluation share. */
typedef struct multipole_job {
    const problem *task;
    const multipole_plan *plan;
    tile_sum sum;
    tree targets;
    const ball *target_balls;
    const uint32_t *subtrees;                    /* one for each task */
    double break_even[MOST_EXPANSION_ORDER + 1]; /* pairs that cost as much as an interaction */
    double slope_unit; /* the gradient's greatest size, in scaled coordinates */
    ledger *book;
} multipole_job;

/* The parallel-for's two halves. */
extern const size_t DESCENT_SIZE;
kdelb_status descent_set_up(scope *call, const void *shared, void *workspace);
kdelb_status descend_subtree(scope *call, const void *shared, void *workspace, size_t task);

#endif
