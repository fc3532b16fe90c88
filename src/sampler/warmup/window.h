/* What one window of warm-up saw, and what is learnt from it.
 *
 * For points of covariance A and gradients of covariance C, the metric that brings the target
 * nearest to a standard normal in Fisher divergence has S S^T = the geometric mean of A and C^-1.
 * For a Gaussian that is exact from any cloud of points, stationary or not.
 *
 * Directions are found on two thirds of the chains and measured on the rest. Noise then leaves the
 * metric alone, however few the samples are beside the dimension. */
#ifndef KDELB_SAMPLER_WINDOW_H
#define KDELB_SAMPLER_WINDOW_H

#include "src/sampler/chains.h"

/* Row chain * records + t is a chain's t-th record. */
typedef struct window {
    size_t dim, chains, records;
    double *points, *gradients, *values;
    double *mean_gradient; /* once the gradients are centred */
    bool has_cliffs;       /* where f jumps, and so its gradient says nothing of the width */
} window;

static inline size_t window_rows(const window *seen)
{
    return seen->chains * seen->records;
}

static inline span window_training(const window *seen)
{
    return (span){0, seen->chains * 2 / 3 * seen->records};
}

static inline span window_held_out(const window *seen)
{
    const size_t first = window_training(seen).count;
    return (span){first, window_rows(seen) - first};
}

/* Subtracts each column's mean, and stores it. */
void window_centre(double *rows, size_t count, size_t dim, double *mean);
/* Each column's mean square over some rows. */
void window_mean_squares(const double *rows, span some, size_t dim, double *out);

/* The least variance to assume for a gradient of this mean, along a line where the points have
 * this variance. */
double window_gradient_floor(const window *seen, double mean_gradient, double variance);
/* By how much to stretch each axis of a centred window, judged on some of its rows. */
kdelb_status window_scales(scope *call, const window *seen, span some, double *scales);

/* Orthonormal rows near the `rank` leading right singular vectors of count x dim rows. */
kdelb_status window_leading(scope *call, const double *rows, size_t count, size_t dim, size_t rank,
                            double *out);

/* Adds to the whitened gradients a linear force that stands for the walls. `densities` are each
 * level's at its lower and upper wall. The points are centred on `mean`, and not yet whitened. */
kdelb_status window_add_walls(scope *call, const kdelb_sampler *sampler, const double *mean,
                              const double *densities, window *seen);

/* Natural logarithms of the stretches that a metric underwent. */
typedef struct metric_change {
    double greatest, typical;
} metric_change;

/* Improves the metric from a window whose points are centred, and leaves those in the new whitened
 * coordinates. */
kdelb_status window_learn(scope *call, window *seen, bool wants_dense, metric *map,
                          metric_change *out);

typedef struct mixing {
    double widest; /* the greatest sd in any whitened direction */
    /* The greatest share of a variance that lies between half-chains, over the axes, the widest
     * direction and f. It is near 1 for chains that drift or keep apart. */
    double apart;
    bool is_level; /* f neither fell nor rose, nor varied more than it can for stationary chains */
} mixing;

kdelb_status window_assess(scope *call, const window *seen, mixing *out);

#endif
