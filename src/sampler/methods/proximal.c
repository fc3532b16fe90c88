/* The proximal sampler alternates y = x + sqrt(eta) N(0, I) with a draw of x from
 * exp(-f(x) - |x - y|^2 / (2 eta)).
 *
 * With s a subgradient at a point w that depends on y alone, that law is N(y - eta s, eta I) on the
 * box, times exp(-D), where D(z) = f(z) - f(w) - <s, z - w> is not negative. One method draws from
 * it by Metropolis's rule, and the other by rejection. */
#include "src/sampler/chains.h"

/* Past this many variances of the target, a larger eta would gain nothing. */
static const double GREATEST_STEP_IN_VARIANCES = 100;
/* A D below minus these, absolute and relative to f, is not rounding or a finite difference. */
static const double CONVEXITY_SLACK = 1e-3;
static const double CONVEXITY_RELATIVE_SLACK = 1e-9;

typedef struct proximal {
    ensemble anchors;                      /* w, with plain gradients */
    double *noisy;                         /* y */
    double *proposals, *values, *excesses; /* a window of them for each chain */
    random_stream *streams;
} proximal;

static kdelb_status prepare(scope *call, kdelb_sampler *sampler)
{
    const size_t chains = sampler->options.chains;
    const size_t proposals = chains * sampler->options.window;
    proximal *state = NULL;
    ALLOCATE(call, state, 1);
    TRY(ensemble_new(call, chains, sampler->dim, &state->anchors));
    ALLOCATE(call, state->noisy, chains * sampler->dim);
    ALLOCATE(call, state->proposals, proposals * sampler->dim);
    ALLOCATE(call, state->values, 2 * proposals);
    state->excesses = state->values + proposals;
    ALLOCATE(call, state->streams, chains);
    sampler->state = state;
    return KDELB_OK;
}

/* The steps of the theory: D is then about 1 for rejection, and varies by about 1 for Metropolis.
 */
static kdelb_status begin(scope *call, kdelb_sampler *sampler)
{
    (void)call;
    if (sampler->greatest_variance > 0) {
        sampler->greatest_step = GREATEST_STEP_IN_VARIANCES * sampler->greatest_variance;
    }
    if (sampler->step.value == 0) {
        const double dim = (double)sampler->dim;
        const double share = sampler->method == &SAMPLER_PROXIMAL ? 1 / sqrt(dim) : 2 / dim;
        const double lipschitz = sampler->known->lipschitz;
        sampler->step.value =
            fmin(sampler->known->smoothness > 0   ? share / sampler->known->smoothness
                 : lipschitz > 0                  ? share / (8 * lipschitz * lipschitz)
                 : sampler->greatest_variance > 0 ? share * sampler->greatest_variance
                                                  : share,
                 sampler->greatest_step);
    }
    return KDELB_OK;
}

static void draw_proposal(const kdelb_sampler *sampler, size_t chain, double *proposal)
{
    const proximal *state = sampler->state;
    const walls *domain = &sampler->domain;
    const size_t dim = sampler->dim;
    const double eta = sampler->step.value;
    const double sd = sqrt(eta);
    random_stream *stream = &state->streams[chain];
    random_normals(stream, dim, proposal);
    for (size_t axis = 0; axis < dim; axis++) {
        const size_t at = chain * dim + axis;
        const double mean = state->noisy[at] - eta * state->anchors.gradients[at];
        proposal[axis] = mean + sd * proposal[axis];
        /* A normal that happens to be inside is already a truncated one. */
        if (proposal[axis] < domain->lower[axis] || proposal[axis] > domain->upper[axis]) {
            proposal[axis] =
                random_truncated_normal(stream, mean, sd, domain->lower[axis], domain->upper[axis]);
        }
    }
}

/* Two rounds. An anchor without a usable answer gets a slope of zero and an infinite value. */
static kdelb_status propose(scope *call, kdelb_sampler *sampler)
{
    const proximal *state = sampler->state;
    const ensemble anchors = state->anchors;
    const size_t dim = sampler->dim;
    const size_t window = sampler->options.window;
    const double sd = sqrt(sampler->step.value);
    for (size_t chain = 0; chain < sampler->count; chain++) {
        state->streams[chain] = sampler_noise(sampler, NOISE_METHOD, chain, sampler->sweeps);
        double *noisy = state->noisy + chain * dim;
        random_normals(&state->streams[chain], dim, noisy);
        for (size_t axis = 0; axis < dim; axis++) {
            noisy[axis] = sampler->now.points[chain * dim + axis] + sd * noisy[axis];
            anchors.points[chain * dim + axis] = lesser(
                greater(noisy[axis], sampler->domain.lower[axis]), sampler->domain.upper[axis]);
        }
    }
    TRY(sampler_query(call, sampler, sampler->count, anchors.points, anchors.values,
                      anchors.gradients));
    for (size_t chain = 0; chain < sampler->count; chain++) {
        double *slope = anchors.gradients + chain * dim;
        if (!isfinite(anchors.values[chain]) ||
            !isfinite(sampler->step.value * sqrt(row_dot(slope, slope, dim)))) {
            anchors.values[chain] = INFINITY;
            row_clear(slope, dim);
        }
        for (size_t i = 0; i < window; i++) {
            draw_proposal(sampler, chain, state->proposals + (chain * window + i) * dim);
        }
    }
    return sampler_query(call, sampler, sampler->count * window, state->proposals, state->values,
                         NULL);
}

/* <s, to - from>, without the cancellation of two dot products. */
static double linear_rise(const kdelb_sampler *sampler, size_t chain, const double *from,
                          const double *to)
{
    const proximal *state = sampler->state;
    const double *slope = state->anchors.gradients + chain * sampler->dim;
    double *difference = state->noisy + chain * sampler->dim;
    row_copy(to, difference, sampler->dim);
    row_add(-1, from, difference, sampler->dim);
    return row_dot(slope, difference, sampler->dim);
}

static void take(kdelb_sampler *sampler, size_t chain, size_t proposal)
{
    const proximal *state = sampler->state;
    const size_t dim = sampler->dim;
    row_copy(state->proposals + proposal * dim, sampler->now.points + chain * dim, dim);
    sampler->now.values[chain] = state->values[proposal];
}

static kdelb_status advance_by_metropolis(scope *call, kdelb_sampler *sampler)
{
    const proximal *state = sampler->state;
    const size_t dim = sampler->dim;
    TRY(propose(call, sampler));
    for (size_t chain = 0; chain < sampler->count; chain++) {
        const double rise = state->values[chain] - sampler->now.values[chain] -
                            linear_rise(sampler, chain, sampler->now.points + chain * dim,
                                        state->proposals + chain * dim);
        if (tally_proposal(&sampler->counts, state->values[chain],
                           rise < -log(random_uniform(&state->streams[chain])))) {
            take(sampler, chain, chain);
        }
    }
    return KDELB_OK;
}

static double excess_of(const kdelb_sampler *sampler, size_t chain, size_t proposal)
{
    const proximal *state = sampler->state;
    const size_t dim = sampler->dim;
    return state->values[proposal] - state->anchors.values[chain] -
           linear_rise(sampler, chain, state->anchors.points + chain * dim,
                       state->proposals + proposal * dim);
}

/* A chain whose proposals all fail stays where it is. The chance of that depends on y alone, so the
 * law of x given y is still kept. */
static kdelb_status advance_by_rejection(scope *call, kdelb_sampler *sampler)
{
    const proximal *state = sampler->state;
    const size_t window = sampler->options.window;
    TRY(propose(call, sampler));
    for (size_t proposal = 0; proposal < sampler->count * window; proposal++) {
        const size_t chain = proposal / window;
        const double excess = excess_of(sampler, chain, proposal);
        state->excesses[proposal] = excess;
        if (isfinite(excess) &&
            excess < -CONVEXITY_SLACK - CONVEXITY_RELATIVE_SLACK * fabs(state->values[proposal])) {
            return FAIL(call, KDELB_ERROR_CALLBACK,
                        "f is %g below its tangent near chain %zu: it is not convex, or its "
                        "gradient is wrong",
                        -excess, chain);
        }
    }
    for (size_t chain = 0; chain < sampler->count; chain++) {
        bool is_taken = false;
        for (size_t proposal = chain * window; proposal < (chain + 1) * window; proposal++) {
            const double excess = state->excesses[proposal];
            if (tally_proposal(&sampler->counts, excess,
                               excess < -log(random_uniform(&state->streams[chain]))) &&
                !is_taken) {
                take(sampler, chain, proposal);
                is_taken = true;
            }
        }
    }
    return KDELB_OK;
}

const sampler_method SAMPLER_PROXIMAL = {.number = KDELB_SAMPLER_PROXIMAL,
                                         .default_chains = 32,
                                         .acceptance_goal = 0.6,
                                         .prepare = prepare,
                                         .begin = begin,
                                         .advance = advance_by_metropolis};

const sampler_method SAMPLER_PROXIMAL_REJECTION = {.number = KDELB_SAMPLER_PROXIMAL_REJECTION,
                                                   .default_chains = 32,
                                                   .default_window = 8,
                                                   .acceptance_goal = 0.3,
                                                   .prepare = prepare,
                                                   .begin = begin,
                                                   .advance = advance_by_rejection};
