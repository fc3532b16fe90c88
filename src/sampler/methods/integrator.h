/* One step of Langevin dynamics under a frozen gradient g, with standard normals m and n:
 *
 *     x += coast v - pull g + shake m
 *     v  = decay v - coast g + shared_shake m + own_shake n */
#ifndef KDELB_SAMPLER_INTEGRATOR_H
#define KDELB_SAMPLER_INTEGRATOR_H

#include "src/sampler/chains.h"

typedef struct integrator {
    bool has_velocity;
    double coast, pull, shake, decay, shared_shake, own_shake;
    double tolerance;        /* how far from x, in root mean square, g may have been taken */
    double stable_curvature; /* the chain explodes along any greater one */
} integrator;

/* Euler's step. */
integrator integrator_overdamped(double step);
/* Exact for a constant gradient. */
integrator integrator_underdamped(double step, double friction);

/* `noise` holds m, and then n if there is a velocity. */
void integrator_apply(const integrator *scheme, size_t dim, const double *gradient,
                      const double *noise, double *point, double *velocity);

/* The greatest eigenvalue of f's Hessian, averaged over warm-up's chains. */
kdelb_status integrator_measure_curvature(scope *call, const kdelb_sampler *sampler, double *out);

#endif
