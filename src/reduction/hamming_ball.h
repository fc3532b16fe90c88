/* Theorem A.6's first case: look up every point of a small Hamming ball. */
#ifndef KDELB_SRC_REDUCTION_HAMMING_BALL_H
#define KDELB_SRC_REDUCTION_HAMMING_BALL_H

#include "src/reduction/points.h"

/* Whether looking up a ball of this radius is quicker than a pass over y. */
bool hamming_ball_is_small(const whole_points *points, size_t radius);

/* Whether some pair of 0/1 points is within the radius of a small ball. */
kdelb_status hamming_ball_search(scope *call, const whole_points *points, size_t radius, bool *out);

#endif
