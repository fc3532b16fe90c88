/* The grid engine in one dimension, from which the others follow by products.
 *
 * A weight is spread onto the grid by a B-spline, the grid is convolved with `taps`, and the same
 * B-spline interpolates. The taps are the Gaussian with both splines' smoothing undone. */
#ifndef KDELB_SRC_GRID_WINDOW_H
#define KDELB_SRC_GRID_WINDOW_H

#include <stdbool.h>
#include <stddef.h>

enum {
    LEAST_ORDER = 4,
    MOST_ORDER = 12,
    TERMS = 16,     /* of the series that undoes the smoothing */
    ORDER_ROOM = 16 /* MOST_ORDER, rounded up to whole vectors */
};

typedef struct window {
    size_t order; /* even: the number of cells that a point touches */
    double width; /* the Gaussian's standard deviation, in cells */
    bool has_slope;
    double error; /* in one axis's factor, or in its slope over the steepest, for exact taps */
    double series[TERMS];
} window;

/* Nearly the least width at which this order is within `error`; quick, but not proved. */
double window_width_guess(size_t order, double error, bool has_slope);
/* A window that is proved to be within `error`. */
window window_within(size_t order, double error, bool has_slope);

/* The tap between cells `offset` apart, for the Gaussian or for its slope over the steepest. */
double window_tap(const window *shape, double offset, bool is_slope);
/* Bounds both kinds of tap that the window has, and the terms that they are summed from. */
double window_tap_bound(const window *shape, double offset);
/* An offset beyond which every tap is below `size`. */
size_t window_reach(const window *shape, double size);

/* weights[i] = sum over p of coefficients[p][i] (f - 1/2)^p, for a point at fraction f of a cell.
 */
void window_coefficients(size_t order, double coefficients[MOST_ORDER][ORDER_ROOM]);

#endif
