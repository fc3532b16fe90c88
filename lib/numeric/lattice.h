/* Distances between points with small whole coordinates. */
#ifndef KDELB_LIB_LATTICE_H
#define KDELB_LIB_LATTICE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "lib/vector/cpu.h"

/* Coordinate a of point i is coordinates[a * count + i]. Differences must fit int16_t, and
 * distances uint32_t. */
typedef struct lattice_points {
    int16_t *coordinates;
    size_t count, dim;
} lattice_points;

/* Sets out[j] to the squared, or else the Manhattan, distance from one of `from` to each of `to`.
 */
typedef void lattice_distances_fn(lattice_points from, size_t index, lattice_points to,
                                  bool is_squared, uint32_t *out);
CPU_DECLARE(lattice_distances_fn, lattice_distances);

/* A bound on every such distance, from the two sets' boxes. Neither set is empty. */
double lattice_reach(lattice_points from, lattice_points to, bool is_squared);

#endif
