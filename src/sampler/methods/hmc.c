/* Hamiltonian Monte Carlo as a method: the transitions of warm-up, with all tuning frozen. */
#include "src/sampler/hamiltonian.h"

enum {
    UNTUNED_LEAPFROGS = 8,
    /* Tuned chains accept about half or more of their proposals, so chance does not explain this
     * many. */
    STUCK_TRANSITIONS = 250
};

static kdelb_status begin(scope *call, kdelb_sampler *sampler)
{
    (void)call;
    hamiltonian *dynamics = sampler->dynamics;
    if (sampler->options.skip_warmup) {
        dynamics->leapfrogs = UNTUNED_LEAPFROGS;
        if (sampler->step.value == 0) {
            const double curvature =
                sampler->known->smoothness > 0 ? sampler->known->smoothness : 1;
            sampler->step.value = 1 / sqrt(curvature * sqrt((double)sampler->dim));
        }
    } else if (sampler->options.step > 0) {
        dynamics->leapfrogs =
            fmin(fmax(dynamics->duration / sampler->step.value, 1), MOST_LEAPFROGS);
    }
    return KDELB_OK;
}

static kdelb_status advance(scope *call, kdelb_sampler *sampler)
{
    hamiltonian *dynamics = sampler->dynamics;
    const bool is_tuned = !sampler->options.skip_warmup && sampler->options.step == 0;
    for (size_t chain = 0; is_tuned && chain < sampler->count; chain++) {
        if (dynamics->idle[chain] >= STUCK_TRANSITIONS * dynamics->thinning) {
            return FAIL(call, KDELB_ERROR_ACCURACY,
                        "chain %zu is stuck: it has rejected %u proposals in a row, where f is far "
                        "stiffer than warm-up saw it to be",
                        chain, (unsigned)dynamics->idle[chain]);
        }
    }
    for (; dynamics->thinned < dynamics->thinning; dynamics->thinned++) {
        transition_outcome outcome;
        TRY(hamiltonian_transition(call, sampler, sampler->step.value, &outcome));
    }
    dynamics->thinned = 0;
    return KDELB_OK;
}

const sampler_method SAMPLER_HMC = {
    .number = KDELB_SAMPLER_HMC, .default_chains = 32, .begin = begin, .advance = advance};
