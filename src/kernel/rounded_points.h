/* Points in plain MPFR, whitened once, from which u follows in a few operations an axis. */
#ifndef KDELB_SRC_ROUNDED_POINTS_H
#define KDELB_SRC_ROUNDED_POINTS_H

#include "src/kernel/family.h"

/* Exponents of bounds on a point's coordinates and on their errors. No error is -HUGE_EXPONENT. */
typedef struct point_bounds {
    long size, error;
} point_bounds;

typedef struct rounded_points {
    size_t dim;
    mpfr_ptr coordinates; /* point by point */
    point_bounds *bounds;
} rounded_points;

kdelb_status rounded_points_new(scope *call, size_t count, size_t dim, size_t bits,
                                rounded_points *out);

/* Sets one point from enclosures of its coordinates, which it spoils. */
void rounded_points_set(const rounded_points *points, size_t index, interval *coordinates);

/* Encloses u / scale between the first of `target` and one source, and also their difference unless
 * `apart` is null. False where the points' errors are too large for that, beside their distance. */
bool rounded_points_measure(geometry kind, const rounded_points *target,
                            const rounded_points *sources, size_t source, interval *out,
                            interval *apart, interval *scratch);

#endif
