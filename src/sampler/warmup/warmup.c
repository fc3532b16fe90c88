#include "src/sampler/warmup/warmup.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "src/sampler/hamiltonian.h"
#include "src/sampler/warmup/stragglers.h"
#include "src/sampler/warmup/window.h"

enum {
    LEAST_CHAINS = 32,
    MOST_RECORDED_CHAINS = 64,
    ALWAYS_DENSE_DIMENSIONS = 128,
    SHORT_RECORDS = 4,
    FULL_RECORDS = 16,
    DENSE_SAMPLES_PER_AXIS = 4,
    LEAST_BURN = 4,
    MOST_BURN = 64,
    POLISHES = 10,
    PATIENCE = 5, /* windows, after which a metric that only wavers counts as settled */
    MOST_WINDOWS = 100,
    LEAST_GRADIENT_BUDGET = 40000,
    GRADIENT_BUDGET_PER_AXIS = 20
};

static const double ACCEPTANCE_GOAL = 0.8;
static const double CLIFF_FREE_GOAL = 0.8;
static const double CLIFFS_SEEN = 0.03; /* of trajectories */
static const double GAIN = 1.2;
/* A little over a quarter period of the widest direction: longer favours means, and shorter
 * variances. */
static const double DURATION_IN_WIDTHS = 1.75;
/* A metric that changes by no more than these logarithms is nearly right, and then steady. */
static const double NEAR_CHANGE = 1.4;
static const double STEADY_CHANGE = 0.25;
static const double WILD_CHANGE = 4.6;
/* Half-chains of 8 independent records have 1/8 of the variance between them, and those of a random
 * walk or a drift at least 3/4. */
static const double MIXED_SHARE = 0.45;
/* A target that is still this wide in some whitened direction needs a dense metric. */
static const double WIDTH_FOR_DENSE = 1.8;
static const double FARTHEST = 1e100;
/* Roundings of x, in steps, and of f must stay below this. */
static const double RESOLUTION = 1.0 / 32;

typedef enum phase {
    PHASE_OPEN,
    PHASE_BURN,
    PHASE_CULL,
    PHASE_RECORD,
    PHASE_CLOSE,
    PHASE_POLISH,
    PHASE_DONE
} phase;

typedef struct warmup {
    phase next;
    size_t windows, iteration;
    size_t wavering; /* windows since the last that was lengthened */
    size_t stride;   /* transitions for each record */
    bool wants_dense, has_mixed, is_last;
    tuner step, reach; /* the reach is the most leapfrogs that keep clear of cliffs */
    double most_leapfrogs, widest;

    window seen;
    double *mean, *impulses;
    double time, losses;
} warmup;

size_t warmup_chains(const kdelb_sampler *sampler)
{
    return size_max(sampler->options.chains, LEAST_CHAINS);
}

static size_t full_records(const kdelb_sampler *sampler, bool is_dense)
{
    const size_t chains = size_min(sampler->count, MOST_RECORDED_CHAINS);
    const size_t wanted = is_dense ? 2 * pieces_of(DENSE_SAMPLES_PER_AXIS * sampler->dim, 2 * chains) : 0;
    return size_max(wanted, FULL_RECORDS);
}

kdelb_status warmup_new_metric(scope *call, kdelb_sampler *sampler)
{
    const size_t dim = sampler->dim;
    /* A dense metric, its window and the work of learning it take about this many matrices. */
    const size_t dense_bytes = 20 * dim * dim * sizeof(double);
    const bool may_be_dense = dim <= ALWAYS_DENSE_DIMENSIONS ||
                              (dim <= MOST_DENSE_DIMENSIONS && dense_bytes < memory_available(call));
    /* Each reflection would cost a product with the stretches. */
    const bool may_stretch = dim > ALWAYS_DENSE_DIMENSIONS && !sampler->domain.exist;
    TRY(metric_new(call, dim, may_stretch, may_be_dense, &sampler->map));
    for (size_t axis = 0; axis < dim; axis++) {
        sampler->map.scale[axis] = fmin(walls_unit_at(sampler->starts[axis]),
                                        sampler->domain.upper[axis] / 2 - sampler->domain.lower[axis] / 2);
    }
    return KDELB_OK;
}

/* What suits a standard normal. */
static double usual_step(size_t dim)
{
    return 1 / sqrt(sqrt((double)dim));
}

static kdelb_status warmup_new(scope *call, kdelb_sampler *sampler)
{
    const size_t dim = sampler->dim;
    const double leapfrogs = 2 + 2 / usual_step(dim);
    warmup *state = NULL;
    ALLOCATE(call, state, 1);
    *state = (warmup){.stride = 1,
                      .wants_dense = dim <= ALWAYS_DENSE_DIMENSIONS,
                      .step = {.value = usual_step(dim)},
                      .reach = {.value = leapfrogs},
                      .most_leapfrogs = leapfrogs,
                      .widest = 1,
                      .seen = {.dim = dim,
                               .chains = size_min(sampler->count, MOST_RECORDED_CHAINS),
                               .records = SHORT_RECORDS}};
    const size_t rows = state->seen.chains * full_records(sampler, sampler->map.factor != NULL);
    ALLOCATE(call, state->seen.points, rows * dim);
    ALLOCATE(call, state->seen.gradients, rows * dim);
    ALLOCATE(call, state->seen.values, rows);
    ALLOCATE(call, state->seen.mean_gradient, dim);
    ALLOCATE(call, state->mean, dim);
    ALLOCATE(call, state->impulses, 2 * sampler->domain.levels);
    sampler->warmup = state;
    sampler->warmup_memory = memory_detach(call);
    sampler->dynamics->is_warming = true;
    return KDELB_OK;
}

static double greatest_magnitude(const double *values, size_t count)
{
    double greatest = 0;
    for (size_t i = 0; i < count; i++) {
        greatest = greater(greatest, fabs(values[i]));
    }
    return greatest;
}

static void set_dynamics(kdelb_sampler *sampler)
{
    warmup *state = sampler->warmup;
    hamiltonian *dynamics = sampler->dynamics;
    const double duration = DURATION_IN_WIDTHS * state->widest;
    state->step.value = fmin(state->step.value, duration);
    state->reach.value = fmax(fmin(state->reach.value, state->most_leapfrogs), 1);
    dynamics->leapfrogs = fmin(duration / state->step.value, state->reach.value);
    dynamics->duration = dynamics->leapfrogs * state->step.value;
    /* A large f needs a longer difference to rise above its rounding. */
    const double noise = DOUBLE_ROUNDING * greatest_magnitude(sampler->now.values, sampler->count);
    sampler->difference_step = state->step.value * fmin(fmax(4 * sqrt(noise), DIFFERENCE_SHARE), 0.25);
}

/* One transition, and its tuning. Sets whether the step is still far from right. */
static kdelb_status move(scope *call, kdelb_sampler *sampler, double gain, transition_outcome *outcome,
                         bool *is_hunting)
{
    warmup *state = sampler->warmup;
    hamiltonian *dynamics = sampler->dynamics;
    const size_t budget = LEAST_GRADIENT_BUDGET + GRADIENT_BUDGET_PER_AXIS * sampler->dim;
    if (state->windows >= MOST_WINDOWS || dynamics->gradients >= budget) {
        return FAIL(call, KDELB_ERROR_ACCURACY,
                    "the chains did not settle in %zu windows and %" PRIu64 " gradients of "
                    "warm-up: the density may be improper, have separate modes or heavy tails, be too "
                    "narrow for doubles, or come with a wrong gradient",
                    state->windows, dynamics->gradients);
    }
    set_dynamics(sampler);
    const double step = state->step.value;
    TRY(hamiltonian_transition(call, sampler, step, outcome));
    *is_hunting = tuner_steer(&state->step, outcome->acceptance, ACCEPTANCE_GOAL, gain);
    if (outcome->cliffs > 1 - CLIFF_FREE_GOAL) {
        state->reach.value = fmin(state->reach.value, dynamics->leapfrogs);
    }
    tuner_steer(&state->reach, 1 - outcome->cliffs, CLIFF_FREE_GOAL, gain);
    set_dynamics(sampler);
    *is_hunting &= state->step.value != step;
    state->iteration++;
    return KDELB_OK;
}

static kdelb_status open_window(scope *call, kdelb_sampler *sampler)
{
    warmup *state = sampler->warmup;
    if (greatest_magnitude(sampler->now.points, sampler->count * sampler->dim) > FARTHEST) {
        return FAIL(call, KDELB_ERROR_ACCURACY,
                    "the chains did not settle, but ran past %g in warm-up: the density seems to be improper",
                    FARTHEST);
    }
    set_dynamics(sampler);
    TRY(hamiltonian_refresh(call, sampler));
    row_clear(state->impulses, 2 * sampler->domain.levels);
    state->time = state->losses = 0;
    state->iteration = 0;
    state->next = state->is_last ? PHASE_POLISH : PHASE_BURN;
    return KDELB_OK;
}

static kdelb_status burn(scope *call, kdelb_sampler *sampler)
{
    warmup *state = sampler->warmup;
    transition_outcome outcome;
    bool is_hunting = false;
    TRY(move(call, sampler, GAIN, &outcome, &is_hunting));
    if (state->iteration >= LEAST_BURN * state->stride + (is_hunting ? MOST_BURN : 0)) {
        state->next = PHASE_CULL;
    }
    return KDELB_OK;
}

static kdelb_status cull(scope *call, kdelb_sampler *sampler)
{
    TRY(stragglers_replace(call, sampler));
    sampler->warmup->iteration = 0;
    sampler->warmup->next = PHASE_RECORD;
    return KDELB_OK;
}

static kdelb_status record(scope *call, kdelb_sampler *sampler)
{
    warmup *state = sampler->warmup;
    const window *seen = &state->seen;
    transition_outcome outcome;
    bool is_hunting = false;
    TRY(move(call, sampler, GAIN / 2, &outcome, &is_hunting));
    row_add(1, sampler->dynamics->table.impulses, state->impulses, 2 * sampler->domain.levels);
    state->time += outcome.time;
    state->losses += outcome.losses;
    if (state->iteration % state->stride != 0) {
        return KDELB_OK;
    }
    const size_t records = state->iteration / state->stride;
    for (size_t chain = 0; chain < seen->chains; chain++) {
        ensemble_copy_row(sampler->now, chain, (ensemble){seen->points, seen->values, seen->gradients},
                          chain * seen->records + records - 1, sampler->dim);
    }
    state->next = records == seen->records ? PHASE_CLOSE : PHASE_RECORD;
    return KDELB_OK;
}

/* Decides what the next window should do differently, or that none is needed. */
static void plan(kdelb_sampler *sampler, metric_change change, mixing seen)
{
    warmup *state = sampler->warmup;
    const bool was_full = state->seen.records == full_records(sampler, state->wants_dense);
    const bool is_mixed = was_full && seen.apart < MIXED_SHARE && !stragglers_are_stuck(sampler);
    const bool is_near = change.greatest < NEAR_CHANGE;
    const bool is_steady = is_near && change.typical < STEADY_CHANGE &&
                           fabs(log(seen.widest / state->widest)) < 2 * STEADY_CHANGE;
    const bool turns_dense = !state->wants_dense && sampler->map.factor && was_full && is_near &&
                             seen.widest > WIDTH_FOR_DENSE;
    state->is_last = is_mixed && (is_steady || state->has_mixed) && !turns_dense;
    state->has_mixed = is_mixed;
    state->wants_dense |= turns_dense;
    state->widest = fmin(fmax(seen.widest, 1e-6), 1e6);
    if (!is_near) {
        state->step = (tuner){.value = usual_step(sampler->dim)};
    }
    state->wavering = change.greatest < WILD_CHANGE ? state->wavering + 1 : 0;
    state->seen.records = is_near || state->wavering >= PATIENCE || is_mixed
                              ? full_records(sampler, state->wants_dense)
                              : SHORT_RECORDS;
    if (!was_full || turns_dense || (!is_near && state->wavering < PATIENCE)) {
        return;
    }
    const bool is_cut_short = state->reach.value >= state->most_leapfrogs &&
                              state->most_leapfrogs < MOST_LEAPFROGS &&
                              DURATION_IN_WIDTHS * state->widest > state->step.value * state->most_leapfrogs;
    if (is_cut_short) {
        state->most_leapfrogs = fmin(2 * state->most_leapfrogs, MOST_LEAPFROGS);
        state->reach.value = state->most_leapfrogs;
    } else if (!is_mixed && (is_steady || state->wavering >= PATIENCE)) {
        state->stride *= 2;
        state->wavering = 0;
    }
}

static kdelb_status close_window(scope *call, kdelb_sampler *sampler)
{
    warmup *state = sampler->warmup;
    window *seen = &state->seen;
    const size_t dim = sampler->dim;
    /* Learning overwrites the window, so after a failure it is run again. */
    state->next = PHASE_OPEN;
    seen->has_cliffs = state->losses > CLIFFS_SEEN * (double)state->iteration;
    window_centre(seen->points, window_rows(seen), dim, state->mean);
    window_mean_squares(seen->points, (span){0, window_rows(seen)}, dim, seen->mean_gradient);
    sampler->greatest_variance = greatest_magnitude(seen->mean_gradient, dim);
    if (sampler->domain.exist) {
        for (size_t wall = 0; wall < 2 * sampler->domain.levels; wall++) {
            state->impulses[wall] /= state->time;
        }
        TRY(window_add_walls(call, sampler, state->mean, state->impulses, seen));
    }
    metric_change change;
    mixing mixed;
    TRY(window_learn(call, seen, state->wants_dense, &sampler->map, &change));
    TRY(window_assess(call, seen, &mixed));
    if (getenv("KDELB_TRACE")) fprintf(stderr, "w%zu rec %zu stride %zu grads %lu step %.3g leap %.1f/%.0f change %.2f %.2f widest %.3g apart %.2f dense %d rank %zu cliffs %.2f f %.4g\n", state->windows, seen->records, state->stride, sampler->dynamics->gradients, state->step.value, sampler->dynamics->leapfrogs, state->most_leapfrogs, change.greatest, change.typical, mixed.widest, mixed.apart, sampler->map.is_dense, sampler->map.rank, state->losses/(double)state->iteration, sampler->now.values[0]);
    plan(sampler, change, mixed);
    state->windows++;
    return KDELB_OK;
}

static kdelb_status check_resolution(scope *call, const kdelb_sampler *sampler)
{
    const warmup *state = sampler->warmup;
    double *roundings = state->seen.mean_gradient;
    random_stream stream = sampler_noise(sampler, NOISE_START, 0, UINT64_MAX);
    for (size_t axis = 0; axis < sampler->dim; axis++) {
        roundings[axis] = DOUBLE_ROUNDING * state->mean[axis] * (random_bits(&stream) % 2 ? 1 : -1);
    }
    metric_whiten(&sampler->map, 1, roundings);
    const double size = greatest_magnitude(sampler->now.values, sampler->count);
    if (greatest_magnitude(roundings, sampler->dim) > RESOLUTION * state->step.value) {
        return FAIL(call, KDELB_ERROR_ACCURACY,
                    "the density is improper, or too narrow for doubles to resolve at coordinates of up to %g: "
                    "centre the variables", greatest_magnitude(state->mean, sampler->dim));
    }
    if (FORGIVEN_ROUNDINGS * DOUBLE_ROUNDING * size > RESOLUTION) {
        return FAIL(call, KDELB_ERROR_ACCURACY,
                    "f is about %g, too large for doubles to resolve the density: subtract a constant", size);
    }
    return KDELB_OK;
}

/* Tunes the step to the final metric, and freezes it. */
static kdelb_status polish(scope *call, kdelb_sampler *sampler)
{
    warmup *state = sampler->warmup;
    hamiltonian *dynamics = sampler->dynamics;
    while (state->iteration < POLISHES) {
        transition_outcome outcome;
        bool is_hunting = false;
        TRY(move(call, sampler, GAIN / (1 + (double)state->iteration / 3), &outcome, &is_hunting));
    }
    TRY(check_resolution(call, sampler));
    if (sampler->differences) {
        TRY(hamiltonian_refresh(call, sampler));
    }
    dynamics->is_warming = false;
    dynamics->thinning = size_max(state->stride / 2, 1);
    if (sampler->method == &SAMPLER_HMC && sampler->options.step == 0) {
        sampler->step.value = state->step.value;
    }
    state->next = PHASE_DONE;
    return KDELB_OK;
}

kdelb_status warmup_run(scope *call, kdelb_sampler *sampler, double share)
{
    static kdelb_status (*const PHASES[])(scope *, kdelb_sampler *) = {
        [PHASE_OPEN] = open_window, [PHASE_BURN] = burn,          [PHASE_CULL] = cull,
        [PHASE_RECORD] = record,    [PHASE_CLOSE] = close_window, [PHASE_POLISH] = polish};
    if (!sampler->warmup) {
        TRY(warmup_new(call, sampler));
    }
    while (sampler->warmup->next != PHASE_DONE) {
        /* Most targets need about a hundred transitions. */
        const double done = (double)sampler->dynamics->transitions;
        call->seconds_done = share * done / (done + 50);
        TRY(PHASES[sampler->warmup->next](call, sampler));
    }
    arena_free(sampler->warmup_memory);
    sampler->warmup_memory = (arena){0};
    sampler->warmup = NULL;
    call->seconds_done = share;
    return KDELB_OK;
}
