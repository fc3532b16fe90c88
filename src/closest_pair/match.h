/* The closest pair, for other modules, and what its two metrics share. */
#ifndef KDELB_CLOSEST_PAIR_MATCH_H
#define KDELB_CLOSEST_PAIR_MATCH_H

#include <kdelb/array.h>

#include "lib/exact/interval.h"

/* A row of x and a row of y. */
typedef struct match {
    size_t i, j;
} match;

static inline bool match_precedes(match left, match right)
{
    return left.i != right.i ? left.i < right.i : left.j < right.j;
}

static inline bool match_equals(match left, match right)
{
    return left.i == right.i && left.j == right.j;
}

/* To the caller, who may want neither. */
static inline void match_report(match pair, size_t *i, size_t *j)
{
    if (i) {
        *i = pair.i;
    }
    if (j) {
        *j = pair.j;
    }
}

/* Both searches lay the larger set across the vector lanes, and pass the smaller one by it. */
static inline match match_of(bool is_x_larger, size_t larger_row, size_t smaller_row)
{
    return is_x_larger ? (match){larger_row, smaller_row} : (match){smaller_row, larger_row};
}

/* These take checked sets of one positive width, neither empty, and set an exact `distance` unless
 * it is null. */
kdelb_status closest_euclidean(scope *call, kdelb_array x, kdelb_array y, match *pair,
                               interval *distance);
kdelb_status closest_hamming(scope *call, kdelb_array x, kdelb_array y, match *pair,
                             interval *distance);

#endif
