/* The two sets, as the caller gave them and in the doubles that the search works with. */
#ifndef KDELB_CLOSEST_PAIR_SETS_H
#define KDELB_CLOSEST_PAIR_SETS_H

#include <kdelb/array.h>

#include "lib/call/scope.h"

/* No working coordinate is larger, so no sum of squares overflows. */
static const double GREATEST_COORDINATE = 0x1p400;

/* Where the caller's numbers are not doubles of moderate size, the working ones are shifted,
 * divided by 2^exponent, clamped and rounded. Clamping moves no two points apart, so a pair that is
 * far apart in working coordinates is so in truth. */
typedef struct point_sets {
    kdelb_array x, y;
    const double *working_x, *working_y;
    size_t dim;
    bool is_faithful; /* the working coordinates are the caller's own */
    bool is_integral; /* faithful, and all integers */
    long exponent;
} point_sets;

kdelb_status point_sets_prepare(scope *call, kdelb_array x, kdelb_array y, point_sets *sets);

#endif
