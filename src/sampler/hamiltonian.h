/* One transition of Hamiltonian Monte Carlo for all the chains, in lock-step. */
#ifndef KDELB_SAMPLER_HAMILTONIAN_H
#define KDELB_SAMPLER_HAMILTONIAN_H

#include "src/sampler/billiard.h"
#include "src/sampler/chains.h"

enum {
    MOST_LEAPFROGS = 1024
};

/* Warm-up does not count an energy error of this many roundings of f. */
static const double FORGIVEN_ROUNDINGS = 8;

typedef struct trajectory {
    double step;
    double first_energy;
    double error;     /* the rise in energy; infinite once the trajectory is lost */
    double threshold; /* the greatest error that is accepted */
    bool is_lost, is_nonfinite;
} trajectory;

typedef struct hamiltonian {
    double leapfrogs; /* their mean number in a transition, which is at least 1 */
    double duration;  /* that a transition should last, once warm-up has measured it */
    size_t thinning;  /* transitions for each draw */
    size_t thinned;   /* of those, how many are done */
    bool is_warming;  /* forgives energy errors of chains that are still falling to the mode */
    uint64_t transitions, gradients;
    uint32_t *idle; /* how many transitions each chain has rejected in a row */

    billiard table;
    ensemble trial;
    double *momenta, *room, *times;
    trajectory *paths;
} hamiltonian;

typedef struct transition_outcome {
    double acceptance; /* the expected share of the chains */
    double nonfinite;  /* the share that met a point where f is not finite */
    double time;       /* flown by all chains together; table.impulses are of this transition */
} transition_outcome;

kdelb_status hamiltonian_new(scope *call, kdelb_sampler *sampler);

/* Evaluates the chains anew, after a change of the metric or of the difference step. */
kdelb_status hamiltonian_refresh(scope *call, kdelb_sampler *sampler);

kdelb_status hamiltonian_transition(scope *call, kdelb_sampler *sampler, double step,
                                    transition_outcome *out);

#endif
