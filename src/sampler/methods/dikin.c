/* The soft-threshold Dikin walk proposes from N(x, (r^2 / d) Phi(x)^-1), where
 *
 *     Phi(x) = sum_i a_i a_i^T / (b_i - a_i x)^2 + L^2 I,
 *
 * and applies the rule of Metropolis and Hastings. The walk is affine invariant, so it runs in
 * whitened coordinates, where Phi is well conditioned however thin the polytope is. */
#include <cblas.h>

#include "lib/numeric/cholesky.h"
#include "src/sampler/chains.h"

enum {
    MOST_DIKIN_DIMENSIONS = 2048
};

typedef struct dikin {
    double *normals;   /* of each level, whitened */
    double *threshold; /* the second term of Phi, whitened */
    double *weighted, *levels, *room, *move;
    double *factors, *trial_factors; /* of each chain's Phi */
    double *proposals, *values;
    double *bars; /* the greatest rise of f that each proposal may bring */
} dikin;

static kdelb_status prepare(scope *call, kdelb_sampler *sampler)
{
    const size_t dim = sampler->dim;
    const size_t chains = sampler->options.chains;
    const size_t levels = sampler->domain.levels;
    if (!sampler->domain.exist) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "the Dikin walk needs a box or a polytope, and the potential has neither");
    }
    if (dim > MOST_DIKIN_DIMENSIONS) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "the potential's dimension is %zu, past the Dikin walk's limit of %d", dim,
                    MOST_DIKIN_DIMENSIONS);
    }
    dikin *state = NULL;
    ALLOCATE(call, state, 1);
    ALLOCATE(call, state->normals, levels * dim);
    ALLOCATE(call, state->weighted, levels * dim);
    ALLOCATE(call, state->threshold, dim * dim);
    ALLOCATE(call, state->levels, levels);
    ALLOCATE(call, state->room, levels);
    ALLOCATE(call, state->move, dim);
    ALLOCATE(call, state->factors, chains * dim * dim);
    ALLOCATE(call, state->trial_factors, chains * dim * dim);
    ALLOCATE(call, state->proposals, chains * dim);
    ALLOCATE(call, state->values, chains);
    ALLOCATE(call, state->bars, chains);
    sampler->state = state;
    return KDELB_OK;
}

/* Returns whether the point is strictly inside, and Phi there positive definite. */
static bool factor_at(const kdelb_sampler *sampler, const double *point, double *factor)
{
    const dikin *state = sampler->state;
    const walls *domain = &sampler->domain;
    const size_t dim = sampler->dim;
    walls_levels(domain, 1, point, state->room, state->levels);
    size_t walled = 0;
    for (size_t level = 0; level < domain->levels; level++) {
        const double below = 1 / (state->levels[level] - domain->lower[level]);
        const double above = 1 / (domain->upper[level] - state->levels[level]);
        if (!(below >= 0 && above >= 0)) {
            return false;
        }
        if (below + above > 0) {
            double *row = state->weighted + walled++ * dim;
            row_clear(row, dim);
            row_add(hypot(below, above), state->normals + level * dim, row, dim);
        }
    }
    row_copy(state->threshold, factor, dim * dim);
    sampler_gram(state->weighted, walled, dim, 1, 1, factor);
    return row_is_finite(factor, dim * dim) && cholesky(factor, dim) == dim;
}

/* L^2 is the declared Lipschitz constant's square, or else the declared smoothness. Failing both,
 * it is the curvature that the chains' gradients show along a whitened axis. */
static void set_threshold(const kdelb_sampler *sampler)
{
    const dikin *state = sampler->state;
    const size_t dim = sampler->dim;
    const double lipschitz = sampler->known->lipschitz;
    row_clear(state->threshold, dim * dim);
    if (lipschitz > 0 || sampler->known->smoothness > 0) {
        sampler_gram(state->normals, dim, dim,
                     lipschitz > 0 ? lipschitz * lipschitz : sampler->known->smoothness, 0,
                     state->threshold);
        return;
    }
    const size_t size = sampler->count * dim;
    const double measured =
        row_dot(sampler->now.gradients, sampler->now.gradients, size) / (double)size;
    for (size_t axis = 0; axis < dim; axis++) {
        state->threshold[axis * dim + axis] = sampler->options.skip_warmup ? 1 : measured;
    }
}

static kdelb_status begin(scope *call, kdelb_sampler *sampler)
{
    const dikin *state = sampler->state;
    const size_t dim = sampler->dim;
    row_clear(state->weighted, dim * dim);
    for (size_t axis = 0; axis < dim; axis++) {
        state->weighted[axis * dim + axis] = 1;
    }
    row_copy(sampler->domain.normals, state->weighted + dim * dim, sampler->domain.faces * dim);
    metric_transposed(&sampler->map, sampler->domain.levels, state->weighted, state->normals);
    set_threshold(sampler);
    for (size_t chain = 0; chain < sampler->count; chain++) {
        TRY(scope_poll(call));
        REQUIRE(call,
                factor_at(sampler, sampler->now.points + chain * dim,
                          state->factors + chain * dim * dim),
                "the Dikin ellipsoid is flat at the start of chain %zu, which must be well inside "
                "the domain",
                chain);
    }
    if (sampler->step.value == 0) {
        sampler->step.value = 1;
    }
    return KDELB_OK;
}

/* A proposal outside the domain is replaced by the chain's own point, with a bar that it fails. */
static void propose(const kdelb_sampler *sampler, size_t chain)
{
    const dikin *state = sampler->state;
    const size_t dim = sampler->dim;
    const int order = (int)dim;
    const double *point = sampler->now.points + chain * dim;
    const double *factor = state->factors + chain * dim * dim;
    double *trial_factor = state->trial_factors + chain * dim * dim;
    double *proposal = state->proposals + chain * dim;
    random_stream stream = sampler_noise(sampler, NOISE_METHOD, chain, sampler->sweeps);
    double bar = -log(random_uniform(&stream));
    random_normals(&stream, dim, state->move);
    bar += row_dot(state->move, state->move, dim) / 2;
    cblas_dtrsv(CblasRowMajor, CblasLower, CblasTrans, CblasNonUnit, order, factor, order,
                state->move, 1);
    metric_forward(&sampler->map, 1, state->move, state->room);
    row_copy(point, proposal, dim);
    row_add(sampler->step.value / sqrt((double)dim), state->room, proposal, dim);
    if (!factor_at(sampler, proposal, trial_factor)) {
        row_copy(point, proposal, dim);
        state->bars[chain] = -INFINITY;
        return;
    }
    cblas_dtrmv(CblasRowMajor, CblasLower, CblasTrans, CblasNonUnit, order, trial_factor, order,
                state->move, 1);
    bar -= row_dot(state->move, state->move, dim) / 2;
    for (size_t at = 0; at < dim * dim; at += dim + 1) {
        bar += log(trial_factor[at] / factor[at]);
    }
    state->bars[chain] = bar;
}

static kdelb_status advance(scope *call, kdelb_sampler *sampler)
{
    const dikin *state = sampler->state;
    const size_t dim = sampler->dim;
    for (size_t chain = 0; chain < sampler->count; chain++) {
        TRY(scope_poll(call));
        propose(sampler, chain);
    }
    TRY(sampler_query(call, sampler, sampler->count, state->proposals, state->values, NULL));
    for (size_t chain = 0; chain < sampler->count; chain++) {
        const double value = state->values[chain];
        if (tally_proposal(&sampler->counts, value,
                           value - sampler->now.values[chain] < state->bars[chain])) {
            sampler->now.values[chain] = value;
            row_copy(state->proposals + chain * dim, sampler->now.points + chain * dim, dim);
            row_copy(state->trial_factors + chain * dim * dim, state->factors + chain * dim * dim,
                     dim * dim);
        }
    }
    return KDELB_OK;
}

const sampler_method SAMPLER_DIKIN = {.number = KDELB_SAMPLER_DIKIN,
                                      .default_chains = 8,
                                      .acceptance_goal = 0.33,
                                      .prepare = prepare,
                                      .begin = begin,
                                      .advance = advance};
