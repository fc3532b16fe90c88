/* A block of targets with its pair tiles and its sums: the workspace of every engine that adds up
 * pairs. */
#ifndef KDELB_SRC_BLOCK_H
#define KDELB_SRC_BLOCK_H

#include "src/kde/engine.h"

typedef struct block {
    const problem *task;
    const tile_sum *sum;
    size_t width;
    row_list rows;
    tile_targets targets;
    pair_tile in_double, in_float; /* the latter only if `has_float` */
    bool has_float;
    twofold *sums;
    double *errors; /* per target, as masses */
    double *gathered, *values;
    uint32_t *own;
} block;

/* Whether any pair may run in float. None may under a fixed plan, which is to be linear in the
 * weights up to double's rounding. */
bool block_allows_float(const problem *task);
/* Whether float could meet the goal on pairs that matter. */
bool block_may_use_float(const problem *task);

/* In leave-one-out, a block that does not leave its targets' own terms out has the ledger do so. */
kdelb_status block_new(scope *call, const problem *task, const tile_sum *sum, size_t most_targets,
                       bool has_float, bool leaves_own_out, block *out);

/* Zeroes the sums for these targets. `points` is their coordinates, or null to have them gathered.
 * In leave-one-out, `positions` is each source's place among the sum's points, or null if that is
 * its row. */
void block_aim(block *work, row_list rows, const double *points, const uint32_t *positions);

/* Starts one of the tiles, on the fastest recipe within a relative error, or else the best. */
pair_tile *block_start(block *work, bool is_single, double allowed);
/* Starts the float tile if it is within `share` of the goal, and else the double one. */
pair_tile *block_start_fastest(block *work, double share);

/* Delivers the sums, with `error` more for every target. The tiles have been flushed. */
kdelb_status block_deliver(scope *call, block *work, ledger *book, pair_error relative,
                           double error);

#endif
