/* Chains that lag far behind the others, or cannot move. */
#ifndef KDELB_SAMPLER_STRAGGLERS_H
#define KDELB_SAMPLER_STRAGGLERS_H

#include "src/sampler/chains.h"

/* Whether some chain has rejected more proposals in a row than chance explains, when it takes
 * `stride` transitions to get anywhere. */
bool stragglers_are_stuck(const kdelb_sampler *sampler, size_t stride);

/* Overwrites each by one of the best chains, unless a ridge of f lies between the two: that would
 * hide a second mode, which a log-concave density does not have. */
kdelb_status stragglers_replace(scope *call, kdelb_sampler *sampler, size_t stride);

#endif
