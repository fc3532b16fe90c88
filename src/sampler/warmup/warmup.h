/* Warm-up, which every method shares: Hamiltonian transitions in windows, each of which improves
 * the metric, until a window shows that the chains have forgotten where they began. */
#ifndef KDELB_SAMPLER_WARMUP_H
#define KDELB_SAMPLER_WARMUP_H

#include "src/sampler/chains.h"

size_t warmup_chains(const kdelb_sampler *sampler);

/* A first metric, with room for what may be learnt. */
kdelb_status warmup_prepare(scope *call, kdelb_sampler *sampler);

/* Leaves the chains stationary, their dynamics tuned, and the target's variance measured.
 * Progress rises to `share`. The scope must hold no memory. */
kdelb_status warmup_run(scope *call, kdelb_sampler *sampler, double share);

#endif
