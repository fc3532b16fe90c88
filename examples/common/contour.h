/* The outline of the region where a function on a grid is above a level, as SVG path data. */
#ifndef KDELB_EXAMPLES_CONTOUR_H
#define KDELB_EXAMPLES_CONTOUR_H

#include <stdio.h>

typedef struct grid {
    const double *values; /* row by row */
    int rows, cols;
    double spacing; /* in the path's units, to whole numbers of which it is rounded */
} grid;

/* Writes closed loops, for the even-odd rule. The first value is at the origin. */
void contour_write(FILE *out, const grid *field, double level);

#endif
