/* The two sets of whole points that a reduction starts from. */
#ifndef KDELB_SRC_REDUCTION_POINTS_H
#define KDELB_SRC_REDUCTION_POINTS_H

#include <kdelb/array.h>

#include "lib/call/scope.h"
#include "lib/numeric/lattice.h"

/* Moved together so that no coordinate is negative. */
typedef struct whole_points {
    lattice_points x, y;
    int greatest; /* coordinate */
} whole_points;

/* Checks the arrays' shapes and limits. */
kdelb_status whole_points_check(scope *call, kdelb_array x, kdelb_array y);

/* Read checked arrays. The first refuses a pair whose squared distance is above `max_distance`,
 * and the second an element that is not 0 or 1. If either set is empty, they only check. */
kdelb_status whole_points_read(scope *call, kdelb_array x, kdelb_array y, size_t max_distance,
                               whole_points *out);
kdelb_status whole_points_read_bits(scope *call, kdelb_array x, kdelb_array y, whole_points *out);

#endif
