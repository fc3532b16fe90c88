/* A sampler's insides, and the table row that each method fills.
 *
 * Whatever changes the chains does so only after its last query has succeeded, and draws its noise
 * by (seed, chain, step). A call that was cut short can therefore be taken up where it stopped. */
#ifndef KDELB_SAMPLER_CHAINS_H
#define KDELB_SAMPLER_CHAINS_H

#include <kdelb/sampler.h>

#include "lib/call/memory.h"
#include "lib/numeric/rounding.h"
#include "src/oracle/meter.h"
#include "src/sampler/rows.h"
#include "src/sampler/walls.h"

typedef struct sampler_method {
    kdelb_sampler_method number;
    size_t default_chains;
    size_t default_window;  /* zero if it has no window */
    double acceptance_goal; /* zero if its step is not tuned by its acceptance */
    /* Optional: refuses what it cannot serve, and allocates sampler->state. */
    kdelb_status (*prepare)(scope *call, kdelb_sampler *sampler);
    /* Once the chains are in place. Sets a step of zero, and may bound its tuning. */
    kdelb_status (*begin)(scope *call, kdelb_sampler *sampler);
    /* Leaves each chain's next draw in sampler->now.points. */
    kdelb_status (*advance)(scope *call, kdelb_sampler *sampler);
} sampler_method;

extern const sampler_method SAMPLER_HMC, SAMPLER_PROXIMAL, SAMPLER_PROXIMAL_REJECTION,
    SAMPLER_DIKIN, SAMPLER_PICARD_METROPOLIS, SAMPLER_PICARD_LANGEVIN, SAMPLER_PICARD_UNDERDAMPED;

/* Finite differences span this share of a leapfrog step. */
static const double DIFFERENCE_SHARE = 0x1p-8;

/* A point for each chain, with f and its whitened gradient there. */
typedef struct ensemble {
    double *points, *values, *gradients;
} ensemble;

typedef struct tally {
    uint64_t proposed, accepted, divergences, nonfinite;
} tally;

typedef enum sampler_stage {
    STAGE_START,
    STAGE_WARM_UP,
    STAGE_BEGIN,
    STAGE_TUNE,
    STAGE_DRAW
} sampler_stage;

/* A positive number that is steered so that a rate, which falls as it rises, meets a goal. */
typedef struct tuner {
    double value;
    int streak; /* of rates near 1 if positive, and near 0 if negative */
} tuner;

struct kdelb_sampler {
    arena memory;
    kdelb_oracle *oracle;
    const target *known;
    const sampler_method *method;
    void *state;                   /* the method's own */
    kdelb_sampler_options options; /* with its defaults filled in, and without its start */
    size_t dim;
    size_t count; /* the chains that move: warm-up runs more than the caller may have asked for */

    walls domain;
    metric map;
    ensemble now;
    size_t given_starts;
    const double *starts; /* those, or one point inside the domain */
    struct hamiltonian *dynamics;
    struct warmup *warmup;
    arena warmup_memory;
    struct warp *warp;
    struct differences *differences;
    double difference_step; /* in whitened coordinates */

    double greatest_variance; /* of a coordinate in warm-up; zero without one */
    tuner step;
    double greatest_step;

    sampler_stage stage;
    bool is_drawing;
    size_t tunings;
    uint64_t sweeps;  /* that the method has finished */
    size_t rows_left; /* of the last sweep, which the caller has yet to get */
    tally counts;
    uint64_t rows_filled, warmup_rounds;
};

typedef enum noise_purpose {
    NOISE_ANCHOR,
    NOISE_START,
    NOISE_DYNAMICS,
    NOISE_METHOD,
    NOISE_VELOCITY
} noise_purpose;

static inline random_stream sampler_noise(const kdelb_sampler *sampler, noise_purpose purpose,
                                          size_t chain, uint64_t step)
{
    return random_start_at(sampler->options.seed, chain, purpose, step);
}

/* Counts a proposal whose value is `value`, and returns whether it is accepted. */
static inline bool tally_proposal(tally *counts, double value, bool passes)
{
    const bool is_accepted = isfinite(value) && passes;
    counts->proposed++;
    counts->accepted += is_accepted;
    counts->nonfinite += isfinite(value) ? 0U : 1U;
    return is_accepted;
}

kdelb_status ensemble_new(scope *call, size_t count, size_t dim, ensemble *out);
void ensemble_copy_row(ensemble from, size_t source, ensemble to, size_t row, size_t dim);

/* After seeing `rate`. */
void tuner_steer(tuner *knob, double rate, double goal, double gain);

/* Values, and plain gradients unless those are null, in as few rounds as the oracle allows. */
kdelb_status sampler_query(scope *call, const kdelb_sampler *sampler, size_t count,
                           const double *points, double *values, double *gradients);

/* Room for sampler_evaluate. */
kdelb_status sampler_prepare_gradients(scope *call, kdelb_sampler *sampler);
/* Fills in the values and whitened gradients of all chains. `room` holds a point for each. */
kdelb_status sampler_evaluate(scope *call, const kdelb_sampler *sampler, ensemble at, double *room);

/* Checks the caller's starts against the domain, or finds a point inside it. */
kdelb_status sampler_prepare_starts(scope *call, kdelb_sampler *sampler, kdelb_array start);
/* If f is steep at a point of the domain, moves that to a lower one. */
kdelb_status sampler_descend(scope *call, const kdelb_sampler *sampler, double *anchor,
                             double *anchor_value);
/* Puts every chain where f is finite, and its gradient too if the chains have dynamics. */
kdelb_status sampler_start(scope *call, kdelb_sampler *sampler);

#endif
