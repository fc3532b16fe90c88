/* The two passes over a point: into sums by block, and from slopes by block to a gradient. */
#ifndef KDELB_HARD_BLOCKS_H
#define KDELB_HARD_BLOCKS_H

#include <stddef.h>
#include <stdint.h>

#include "lib/vector/cpu.h"

enum {
    HARD_GROUP = 8 /* points that share a pass: whole vectors on every instruction set */
};

/* Where blocks are few, each has several running sums, so that additions do not wait on each other.
 * Coordinate j goes to sum slots[j], which belongs to block slots[j] / copies. */
typedef struct block_map {
    size_t dim;
    size_t blocks; /* the idle one too */
    size_t copies;
    size_t group; /* HARD_GROUP, or 1 if that many points' sums would not stay in cache */
    const uint32_t *slots;
} block_map;

static inline size_t block_scratch_size(const block_map *map)
{
    return map->blocks * map->copies * map->group;
}

typedef struct block_summary {
    double *sums;   /* by block */
    double squares; /* |x|^2 */
    double peak;    /* the greatest |x_j| */
} block_summary;

/* Of at most map->group row-major points. A point's sums do not depend on the others. */
typedef void block_sums_fn(const block_map *map, const double *points, size_t count,
                           double *scratch, block_summary *out);
CPU_DECLARE(block_sums_fn, hard_block_sums);

/* Row i of `gradients` is radial[i] x_j + slopes[i blocks + the block of j]. */
typedef void block_spread_fn(const block_map *map, const double *points, size_t count,
                             const double *radial, const double *slopes, double *scratch,
                             double *gradients);
CPU_DECLARE(block_spread_fn, hard_block_spread);

#endif
