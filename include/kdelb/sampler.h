/* Samplers for a log-concave density exp(-f), which they see through an oracle alone, and the
 * diagnostics that say whether to trust their draws. */
#ifndef KDELB_SAMPLER_H
#define KDELB_SAMPLER_H

#include <kdelb/oracle.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A named method runs or fails. Each comment says what its `step` is. */
typedef int32_t kdelb_sampler_method;
enum {
    /* Always one whose limit is the target itself: at present HMC, on every kind of target. */
    KDELB_SAMPLER_AUTO = 0,
    /* Hamiltonian Monte Carlo that reflects off the domain's walls. The leapfrog step, in the
     * coordinates of the learnt metric. */
    KDELB_SAMPLER_HMC = 1,
    /* The proximal sampler with a Metropolised inner draw. The variance eta of its noise. */
    KDELB_SAMPLER_PROXIMAL = 2,
    /* The soft-threshold Dikin walk, on a box or polytope of at most 2,048 dimensions. The radius
     * r of its ellipsoid. */
    KDELB_SAMPLER_DIKIN = 3,
    /* Random-walk Metropolis, many steps a round, from values alone. The increment's sd on each
     * axis; a tuned step is in the coordinates of the learnt metric. */
    KDELB_SAMPLER_PICARD_METROPOLIS = 4,
    /* Langevin dynamics, many steps a round, on all of R^d. The time step dt. Both are biased by
     * it: by about 1% in variance at the default step. A step uses a gradient that was taken within
     * a tenth of one step's movement, in root mean square. The underdamped friction is 2 sqrt(c),
     * where c is the declared smoothness, or else the curvature that warm-up measures, or else 1.
     */
    KDELB_SAMPLER_PICARD_LANGEVIN = 5,
    KDELB_SAMPLER_PICARD_UNDERDAMPED = 6,
    /* The proximal sampler with an exact inner draw, by rejection. As KDELB_SAMPLER_PROXIMAL. */
    KDELB_SAMPLER_PROXIMAL_REJECTION = 7
};

/* One thread at a time may use a sampler and its oracle. */
typedef struct kdelb_sampler kdelb_sampler;
typedef struct kdelb_sampler_options {
    size_t size;
    uint64_t seed;
    /* Advanced together, one batch a round; at most 65,536. Default: 32, or 8 for the Dikin walk
     * and 4 for the Picard methods, or fewer to fit the oracle's max_batch. */
    size_t chains;
    /* Picard methods: steps tried in one round, where 1 is the sequential chain; default 64.
     * Proximal rejection: proposals in one round; default 8. At most 65,536. Others ignore it. */
    size_t window;
    double step; /* zero: tuned */
    /* Input, 1 x dim or chains x dim, in the domain; none: found, and dispersed. Several rows set
     * the default of `chains`. */
    kdelb_array start;
    kdelb_sampler_method method;
    /* Nonzero: the chains run from their starts at once, and nothing is learnt or checked. A step
     * of zero then comes from the potential's constants, which the biased methods require. */
    uint32_t skip_warmup;
} kdelb_sampler_options;

typedef struct kdelb_sampler_info {
    size_t size;
    uint64_t chains;
    uint64_t draws; /* rows that the last call filled, also when a limit or a cancel ended it */
    uint64_t warmup_rounds;
    /* Proposals since warm-up that were rejected because their energy rose by over 1,000, and
     * because f or its gradient was not finite. */
    uint64_t divergences, nonfinite;
    double acceptance;           /* the share of proposals since warm-up; zero before the first */
    double step;                 /* in force; zero until it is tuned */
    kdelb_sampler_method method; /* the one that runs, and so never AUTO */
    uint32_t reserved;
} kdelb_sampler_info;

/* Makes no query, and takes its context from the oracle. The dimension is at most 2^20.
 *
 * KDELB_ERROR_ARGUMENT for a domain that is empty or flat. KDELB_ERROR_UNSUPPORTED for a method
 * that cannot serve the domain. KDELB_ERROR_LIMIT if chains times window is past the oracle's
 * max_batch, or if a start must be found among over 2,048 oblique faces in over 2,048 dimensions.
 * The caller frees `*out` with kdelb_sampler_free. */
kdelb_status kdelb_sampler_new(kdelb_oracle *oracle, const kdelb_sampler_options *options,
                               kdelb_sampler **out);
void kdelb_sampler_free(kdelb_sampler *sampler);

/* Fills output `draws` (n x dim, F64 or F32). Row t * chains + c is chain c's t-th draw. The first
 * call warms up, even if n is zero. A later call continues, so that the rows of all calls together
 * are those of one long call.
 *
 * That holds too after the oracle's round budget, a cancel or a failing callback ends a call: the
 * report says how many rows were filled, and those are valid.
 *
 * KDELB_ERROR_ACCURACY if the chains do not settle, as on an improper density, one with separate
 * modes, or one too narrow for doubles to resolve. Warm-up gives up after 300,000 gradients a
 * chain, and much sooner if the chains keep spreading. It serves sds from 1e-50 to 1e50. The same
 * status ends a chain that is stuck, and a biased method whose step is unstable or reaches a point
 * where f is not finite. KDELB_ERROR_ARGUMENT, naming the chain, if f is not finite at a start. */
kdelb_status kdelb_sampler_draw(kdelb_sampler *sampler, kdelb_array draws);

kdelb_status kdelb_sampler_report(const kdelb_sampler *sampler, kdelb_sampler_info *info);

/* The rank-normalised split diagnostics of Vehtari, Gelman, Simpson, Carpenter and Buerkner, as
 * Stan and ArviZ compute them. Input `draws` is n x dim in kdelb_sampler_draw's order, where n is
 * below 2^31 and a multiple of `chains`, with at least 10 draws a chain. Each output is a vector of
 * dim (F64 or F32), or none.
 *
 * Trust a column whose R-hat is below 1.01 and whose effective sample sizes are above 100 a chain.
 * All three are NaN for a column that is constant. */
kdelb_status kdelb_diagnose(const kdelb_context *context, kdelb_array draws, size_t chains,
                            kdelb_array bulk_ess, kdelb_array tail_ess, kdelb_array rhat);

#ifdef __cplusplus
}
#endif
#endif
