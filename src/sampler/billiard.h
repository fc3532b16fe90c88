/* Straight flight that reflects off the domain's walls. In whitened coordinates each reflection is
 * specular, so the flight keeps volume and kinetic energy, and can be reversed. */
#ifndef KDELB_SAMPLER_BILLIARD_H
#define KDELB_SAMPLER_BILLIARD_H

#include "src/sampler/walls.h"

typedef struct billiard {
    const walls *domain;
    const metric *map;
    /* What each level's lower and upper wall has pushed. Over the time flown, this is the density
     * of that level at that wall. */
    double *impulses;
    double *levels, *rates, *room; /* of all the points in flight */
    double *motion;                /* one point's rates, and then its momentum */
    /* What a unit impulse at a level does to `motion`, cached by the level modulo `slots`. */
    size_t slots;
    size_t *cached;
    double *responses;
} billiard;

kdelb_status billiard_new(scope *call, const walls *domain, const metric *map, size_t count,
                          billiard *out);

/* After a change of the metric. */
void billiard_forget(billiard *table);

/* Flies each of `count` points for its own time, and changes its whitened momentum at each wall.
 * `velocities` are the metric's image of the momenta. A flight with absurdly many reflections is
 * abandoned, and its time becomes NaN. */
kdelb_status billiard_fly(scope *call, billiard *table, size_t count, double *times, double *points,
                          double *momenta, const double *velocities);

#endif
