/* Where the density vanishes like a power at a side of the box, as a gamma or beta density does,
 * f's gradient is unbounded there and no step resolves it. Such an axis is sampled in a coordinate
 * y that sends the side to infinity: a logarithm for one side, and a logit for two. */
#ifndef KDELB_SAMPLER_WARP_H
#define KDELB_SAMPLER_WARP_H

#include "src/sampler/chains.h"

typedef struct warped_axis {
    size_t axis;
    double lower, upper; /* infinite for a side that is not warped */
} warped_axis;

typedef struct warp {
    size_t count;
    warped_axis *axes;
    double *points; /* room for a sweep in the caller's coordinates */
} warp;

/* Room, if the sampler may come to need a warp. */
kdelb_status warp_prepare(scope *call, kdelb_sampler *sampler);

/* If f is logarithmic at a side near the chains, warps every such side, and moves the chains and
 * the walls to the new coordinates. `widest` is the chains' greatest whitened sd. */
kdelb_status warp_find(scope *call, kdelb_sampler *sampler, const double *mean,
                       const double *variances, double widest);

/* Whether the chains' coordinates differ from the caller's. */
static inline bool warp_is_in_use(const kdelb_sampler *sampler)
{
    return sampler->warp && sampler->warp->count > 0;
}

/* The caller's coordinates of `count` points. */
void warp_undo(const warp *map, size_t count, size_t dim, const double *points, double *out);

/* Turns f and its gradient, which may be null, into the potential of y and its gradient. */
void warp_answers(const warp *map, point_batch answers);

#endif
