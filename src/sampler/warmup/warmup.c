/* Each phase does one thing that cannot be interrupted halfway, and names the next. */
#include "src/sampler/warmup/warmup.h"

#include "src/sampler/warmup/schedule.h"
#include "src/sampler/warmup/stragglers.h"
#include "src/sampler/warp.h"

enum {
    LEAST_CHAINS = 32,
    LEAST_BURN = 4,
    MOST_HUNT = 64,
    TRIAL_HOPS = 16,
    POLISHES = 10
};

static const double GAIN = 1.2;

static const double LONGEST_DIFFERENCE = 0.25; /* of a step */

size_t warmup_chains(const kdelb_sampler *sampler)
{
    return size_max(sampler->options.chains, LEAST_CHAINS);
}

kdelb_status warmup_prepare(scope *call, kdelb_sampler *sampler)
{
    const size_t dim = sampler->dim;
    const walls *domain = &sampler->domain;
    /* A dense metric, its window and the work of learning it take about this many matrices. */
    const size_t dense_bytes = 20 * dim * dim * sizeof(double);
    const bool may_be_dense =
        dim <= ALWAYS_DENSE_DIMENSIONS ||
        (dim <= MOST_DENSE_DIMENSIONS && dense_bytes < memory_available(call));
    /* Each reflection would cost a product with the stretches. */
    const bool may_stretch = dim > ALWAYS_DENSE_DIMENSIONS && !domain->exist;
    TRY(metric_new(call, dim, may_stretch, may_be_dense, &sampler->map));
    for (size_t axis = 0; axis < dim; axis++) {
        sampler->map.scale[axis] = fmin(walls_unit_at(sampler->starts[axis]),
                                        domain->upper[axis] / 2 - domain->lower[axis] / 2);
    }
    return warp_prepare(call, sampler);
}

static kdelb_status warmup_new(scope *call, kdelb_sampler *sampler)
{
    const size_t dim = sampler->dim;
    warmup *state = NULL;
    ALLOCATE(call, state, 1);
    *state =
        (warmup){.seen = {.dim = dim, .chains = size_min(sampler->count, MOST_RECORDED_CHAINS)}};
    const size_t rows =
        state->seen.chains * schedule_full_records(sampler, sampler->map.factor != NULL);
    ALLOCATE(call, state->seen.points, rows * dim);
    ALLOCATE(call, state->seen.gradients, rows * dim);
    ALLOCATE(call, state->seen.values, rows);
    ALLOCATE(call, state->seen.mean_gradient, dim);
    ALLOCATE_ZEROED(call, state->mean, dim);
    ALLOCATE_ZEROED(call, state->variances, dim);
    ALLOCATE(call, state->impulses, 2 * sampler->domain.levels);
    ALLOCATE(call, state->record_variances, dim);
    schedule_reset(sampler, state);
    sampler->warmup = state;
    sampler->warmup_memory = memory_detach(call);
    sampler->dynamics->is_warming = true;
    return KDELB_OK;
}

static void set_dynamics(kdelb_sampler *sampler, tuner *step, double most_leapfrogs)
{
    hamiltonian *dynamics = sampler->dynamics;
    dynamics->duration = DURATION_IN_WIDTHS * sampler->warmup->widest;
    step->value = fmin(step->value, dynamics->duration);
    dynamics->leapfrogs = fmin(dynamics->duration / step->value, most_leapfrogs);
    /* A large f needs a longer difference to rise above its rounding. */
    const double noise =
        DOUBLE_ROUNDING * sampler_greatest_magnitude(sampler->now.values, sampler->count);
    sampler->difference_step =
        step->value * fmin(fmax(4 * sqrt(noise), DIFFERENCE_SHARE), LONGEST_DIFFERENCE);
}

/* One transition, after which the step is steered. It keeps a streak while it is far from right. */
static kdelb_status move(scope *call, kdelb_sampler *sampler, double gain,
                         transition_outcome *outcome)
{
    warmup *state = sampler->warmup;
    const bool is_trial = state->next == PHASE_TRY_HOPS;
    tuner *step = is_trial ? &state->hop : &state->step;
    const double most_leapfrogs = is_trial ? HOP_LEAPFROGS : state->most_leapfrogs;
    set_dynamics(sampler, step, most_leapfrogs);
    TRY(hamiltonian_transition(call, sampler, step->value, outcome));
    tuner_steer(step, outcome->acceptance,
                is_trial || state->is_hopping ? HOP_ACCEPTANCE_GOAL : ACCEPTANCE_GOAL, gain);
    step->streak = step->value < sampler->dynamics->duration ? step->streak : 0;
    set_dynamics(sampler, step, most_leapfrogs);
    state->iteration++;
    return KDELB_OK;
}

static void enter(warmup *state, phase next)
{
    state->next = next;
    state->iteration = 0;
}

static kdelb_status open_window(scope *call, kdelb_sampler *sampler)
{
    warmup *state = sampler->warmup;
    set_dynamics(sampler, &state->step, state->most_leapfrogs);
    TRY(hamiltonian_refresh(call, sampler));
    row_clear(state->impulses, 2 * sampler->domain.levels);
    state->time = state->nonfinite = 0;
    enter(state, state->after_opening);
    state->after_opening = PHASE_BURN;
    return KDELB_OK;
}

static kdelb_status try_hops(scope *call, kdelb_sampler *sampler)
{
    transition_outcome outcome;
    TRY(move(call, sampler, GAIN, &outcome));
    if (sampler->warmup->iteration == TRIAL_HOPS) {
        schedule_choose_gait(sampler);
        enter(sampler->warmup, PHASE_BURN);
    }
    return KDELB_OK;
}

static kdelb_status burn(scope *call, kdelb_sampler *sampler)
{
    warmup *state = sampler->warmup;
    transition_outcome outcome;
    TRY(move(call, sampler, GAIN, &outcome));
    if (state->iteration >= LEAST_BURN * state->stride + (state->step.streak ? MOST_HUNT : 0)) {
        enter(state, PHASE_CULL);
    }
    return KDELB_OK;
}

static kdelb_status cull(scope *call, kdelb_sampler *sampler)
{
    TRY(stragglers_replace(call, sampler, sampler->warmup->stride));
    enter(sampler->warmup, PHASE_RECORD);
    return KDELB_OK;
}

static kdelb_status record(scope *call, kdelb_sampler *sampler)
{
    warmup *state = sampler->warmup;
    const window *seen = &state->seen;
    transition_outcome outcome;
    TRY(move(call, sampler, GAIN / 2, &outcome));
    row_add(1, sampler->dynamics->table.impulses, state->impulses, 2 * sampler->domain.levels);
    state->time += outcome.time;
    state->nonfinite += outcome.nonfinite;
    if (state->iteration % state->stride != 0) {
        return KDELB_OK;
    }
    const size_t records = state->iteration / state->stride;
    for (size_t chain = 0; chain < seen->chains; chain++) {
        ensemble_copy_row(sampler->now, chain,
                          (ensemble){seen->points, seen->values, seen->gradients},
                          chain * seen->records + records - 1, sampler->dim);
    }
    state->next = records == seen->records ? PHASE_CLOSE : PHASE_RECORD;
    return KDELB_OK;
}

static kdelb_status close_window(scope *call, kdelb_sampler *sampler)
{
    warmup *state = sampler->warmup;
    window *seen = &state->seen;
    const size_t dim = sampler->dim;
    /* Learning overwrites the window, so after a failure it is run again. */
    state->next = PHASE_OPEN;
    window_centre(seen->points, window_rows(seen), dim, state->mean);
    window_mean_squares(seen->points, (span){0, window_rows(seen)}, dim, state->variances);
    sampler->greatest_variance = sampler_greatest_magnitude(state->variances, dim);
    schedule_note_progress(sampler);
    if (state->is_hopping) {
        /* Hops do not resolve the gradient's extremes, so the points alone set their metric. */
        row_clear(seen->gradients, window_rows(seen) * dim);
    } else if (sampler->domain.exist) {
        for (size_t wall = 0; wall < 2 * sampler->domain.levels; wall++) {
            state->impulses[wall] /= state->time;
        }
        TRY(window_add_walls(call, sampler, state->mean, state->impulses, seen));
    }
    metric_change change;
    mixing mixed;
    TRY(window_learn(call, seen, state->wants_dense, &sampler->map, &change));
    TRY(window_assess(call, seen, &mixed));
    schedule_plan(sampler, change, mixed);
    return KDELB_OK;
}

/* If any side needs a warp, warm-up starts again in the new coordinates. */
static kdelb_status probe_sides(scope *call, kdelb_sampler *sampler)
{
    warmup *state = sampler->warmup;
    TRY(warp_find(call, sampler, state->mean, state->variances, state->widest));
    state->next = PHASE_OPEN;
    if (warp_is_in_use(sampler)) {
        sampler->map.is_dense = false;
        for (size_t axis = 0; axis < sampler->dim; axis++) {
            sampler->map.scale[axis] =
                state->variances[axis] > 0 ? sqrt(state->variances[axis]) : 1;
        }
        for (size_t i = 0; i < sampler->warp->count; i++) {
            sampler->map.scale[sampler->warp->axes[i].axis] = 1;
        }
        schedule_reset(sampler, state);
    }
    return KDELB_OK;
}

/* Tunes the step to the final metric, and freezes it. */
static kdelb_status polish(scope *call, kdelb_sampler *sampler)
{
    warmup *state = sampler->warmup;
    hamiltonian *dynamics = sampler->dynamics;
    if (state->iteration < POLISHES) {
        transition_outcome outcome;
        return move(call, sampler, GAIN / (1 + (double)state->iteration / 3), &outcome);
    }
    TRY(schedule_check_resolution(call, sampler));
    if (sampler->differences) {
        TRY(hamiltonian_refresh(call, sampler));
    }
    dynamics->is_warming = false;
    dynamics->thinning = state->is_hopping ? state->stride : size_max(state->stride / 2, 1);
    if (sampler->method == &SAMPLER_HMC && sampler->options.step == 0) {
        sampler->step.value = state->step.value;
    }
    state->next = PHASE_DONE;
    return KDELB_OK;
}

kdelb_status warmup_run(scope *call, kdelb_sampler *sampler, double share)
{
    static kdelb_status (*const PHASES[])(scope *, kdelb_sampler *) = {
        [PHASE_OPEN] = open_window,  [PHASE_TRY_HOPS] = try_hops, [PHASE_BURN] = burn,
        [PHASE_CULL] = cull,         [PHASE_RECORD] = record,     [PHASE_CLOSE] = close_window,
        [PHASE_PROBE] = probe_sides, [PHASE_POLISH] = polish};
    if (!sampler->warmup) {
        TRY(warmup_new(call, sampler));
    }
    while (sampler->warmup->next != PHASE_DONE) {
        /* Most targets need about a hundred transitions. */
        const double done = (double)sampler->dynamics->transitions;
        call->seconds_done = share * done / (done + 50);
        TRY(schedule_check_progress(call, sampler));
        TRY(PHASES[sampler->warmup->next](call, sampler));
    }
    arena_free(sampler->warmup_memory);
    sampler->warmup_memory = (arena){0};
    sampler->warmup = NULL;
    call->seconds_done = share;
    return KDELB_OK;
}
