/* Decides exactly which of two pairs is closer, and says how far a rival need be sought. */
#ifndef KDELB_CLOSEST_PAIR_JUDGE_H
#define KDELB_CLOSEST_PAIR_JUDGE_H

#include "src/closest_pair/match.h"
#include "src/closest_pair/sets.h"

/* The best pair so far. Its bounds are on squared distances, in working units. */
typedef struct champion {
    match pair;
    double ceiling;       /* no pair that is farther apart can win */
    double later_ceiling; /* the same for pairs after this one, which a tie does not serve */
} champion;

typedef struct judge {
    const point_sets *sets;
    champion best;
    interval *numbers; /* exact scratch */
} judge;

/* With this pair as the best. */
kdelb_status judge_start(scope *call, const point_sets *sets, match pair, judge *out);
/* Makes the pair the best if it is. */
kdelb_status judge_offer(scope *call, judge *self, match pair);

/* The ceiling for computed distances of pairs that are not before `earliest`, and have one point
 * within `size` of the origin. Negative if none of them can win. */
double judge_reach(const judge *self, match earliest, double size);

kdelb_status judge_distance(scope *call, const judge *self, match pair, interval *distance);

#endif
