#include "src/sampler/warmup/schedule.h"

#include <inttypes.h>

#include "src/sampler/warmup/stragglers.h"
#include "src/sampler/warp.h"

enum {
    SHORT_RECORDS = 4,
    FULL_RECORDS = 16,
    DENSE_SAMPLES_PER_AXIS = 4,
    PATIENCE = 3, /* windows without progress, after which a metric that wavers counts as settled */
    LEAPFROGS_BEFORE_HOPS = 16,
    /* Chains that must feel their way from a wall may need the first to reach the widest scale that
     * is served. That is cheap, so a costly warm-up is allowed only the second. */
    MOST_GROWTHS = 120,
    MOST_COSTLY_GROWTHS = 40,
    MOST_WINDOWS = 200,
    MOST_GRADIENTS = 300000,
    /* Past this many, chains that are lost in rounding are not going to find their way out. */
    GRADIENTS_BEFORE_DOUBT = 20000
};

/* Logarithms of the metric's change: below the first it is nearly right, and below the second
 * steady. */
static const double NEAR_CHANGE = 1.4;
static const double STEADY_CHANGE = 0.25;

/* Half-chains of 8 independent records have 1/8 of the variance between them, and those of a random
 * walk or a drift at least 3/4. */
static const double MIXED_SHARE = 0.45;
/* A target that is still this wide in some whitened direction needs a dense metric. */
static const double WIDTH_FOR_DENSE = 1.8;
static const double GREATEST_WIDTH = 1e6;
static const double GROWTH = 3;         /* of a variance, which chance does not explain */
static const double CLIFFS_SEEN = 0.03; /* of trajectories */
/* Hops diffuse, and are slow to leave a stiff place, so they must promise this much more. */
static const double HOP_ADVANTAGE = 4;
static const double FARTHEST = 1e100;
/* Roundings of x, in steps, and of f must stay below this. */
static const double RESOLUTION = 1.0 / 32;

size_t schedule_full_records(const kdelb_sampler *sampler, bool is_dense)
{
    const size_t chains = size_min(sampler->count, MOST_RECORDED_CHAINS);
    const size_t samples = is_dense ? DENSE_SAMPLES_PER_AXIS * sampler->dim : 0;
    return size_max(2 * pieces_of(samples, 2 * chains), FULL_RECORDS);
}

/* What suits a standard normal. */
static double usual_step(size_t dim)
{
    return 1 / sqrt(sqrt((double)dim));
}

void schedule_reset(const kdelb_sampler *sampler, warmup *state)
{
    state->next = PHASE_OPEN;
    state->after_opening = PHASE_BURN;
    state->stalled = state->wavering = 0;
    state->least_value = INFINITY;
    row_clear(state->record_variances, sampler->dim);
    state->stride = 1;
    state->wants_dense = sampler->dim <= ALWAYS_DENSE_DIMENSIONS;
    state->has_mixed = state->is_hopping = false;
    state->step = (tuner){.value = usual_step(sampler->dim)};
    state->most_leapfrogs = 2 + 2 / usual_step(sampler->dim);
    state->widest = 1;
    state->seen.records = SHORT_RECORDS;
}

void schedule_note_progress(const kdelb_sampler *sampler)
{
    warmup *state = sampler->warmup;
    double value = 0;
    for (size_t chain = 0; chain < sampler->count; chain++) {
        value += sampler->now.values[chain] / (double)sampler->count;
    }
    bool has_progressed = value < state->least_value - sqrt((double)sampler->dim) - 1;
    state->least_value = fmin(state->least_value, value);
    for (size_t axis = 0; axis < sampler->dim; axis++) {
        if (state->variances[axis] > GROWTH * state->record_variances[axis]) {
            state->record_variances[axis] = state->variances[axis];
            has_progressed = true;
        }
    }
    if (sampler->greatest_variance > GROWTH * state->record_variance) {
        state->record_variance = sampler->greatest_variance;
        state->growths++;
    }
    state->stalled = has_progressed ? 0 : state->stalled + 1;
    state->wavering = has_progressed ? 0 : state->wavering + 1;
    state->seen.has_cliffs = state->is_hopping || state->stalled >= PATIENCE ||
                             state->nonfinite > CLIFFS_SEEN * (double)state->iteration;
}

static bool resolves_values(const kdelb_sampler *sampler)
{
    const double size = sampler_greatest_magnitude(sampler->now.values, sampler->count);
    return FORGIVEN_ROUNDINGS * DOUBLE_ROUNDING * size <= RESOLUTION;
}

/* The chains have not mixed, or not for long. Longer trajectories help more than more of them. */
static void lengthen(const kdelb_sampler *sampler, bool is_mixed, bool is_steady)
{
    warmup *state = sampler->warmup;
    const bool is_cut_short = !state->is_hopping && DURATION_IN_WIDTHS * state->widest >
                                                        state->step.value * state->most_leapfrogs;
    if (is_cut_short && state->most_leapfrogs < LEAPFROGS_BEFORE_HOPS) {
        state->most_leapfrogs *= 2;
    } else if (is_cut_short) {
        state->hop = state->step;
        state->after_opening = PHASE_TRY_HOPS;
    }
    if ((!is_cut_short || state->most_leapfrogs >= MOST_LEAPFROGS) && !is_mixed &&
        (is_steady || state->wavering >= PATIENCE)) {
        state->stride *= 2;
        state->wavering = 0;
    }
}

void schedule_plan(const kdelb_sampler *sampler, metric_change change, mixing seen)
{
    warmup *state = sampler->warmup;
    const bool was_full = state->seen.records == schedule_full_records(sampler, state->wants_dense);
    const bool is_mixed = was_full && seen.apart < MIXED_SHARE && seen.is_level &&
                          resolves_values(sampler) && !stragglers_are_stuck(sampler, state->stride);
    const bool is_near = change.greatest < NEAR_CHANGE;
    const bool is_steady = is_near && change.typical < STEADY_CHANGE &&
                           fabs(log(seen.widest / state->widest)) < 2 * STEADY_CHANGE;
    const bool turns_dense = !state->wants_dense && sampler->map.factor && was_full && is_near &&
                             seen.widest > WIDTH_FOR_DENSE;
    const bool is_last = is_mixed && (is_steady || state->has_mixed) && !turns_dense;

    state->windows++;
    state->has_mixed = is_mixed;
    state->wants_dense |= turns_dense;
    state->widest = fmin(fmax(seen.widest, 1), GREATEST_WIDTH);
    const bool has_arrived = is_near || is_mixed || state->stalled >= PATIENCE;
    if (!has_arrived) {
        state->step = (tuner){.value = usual_step(sampler->dim)};
    }
    state->seen.records =
        has_arrived ? schedule_full_records(sampler, state->wants_dense) : SHORT_RECORDS;
    state->after_opening = is_last ? PHASE_POLISH : PHASE_BURN;
    if (is_last && !state->is_hopping) {
        /* Chains that mix had at least half the length that they need. */
        state->most_leapfrogs = fmin(2 * state->most_leapfrogs, MOST_LEAPFROGS);
    }
    if (was_full && has_arrived && !turns_dense && !is_last) {
        lengthen(sampler, is_mixed, is_steady);
    }
    if ((was_full || state->windows > PATIENCE) && sampler->warp && !warp_is_in_use(sampler)) {
        state->next = PHASE_PROBE;
    }
}

/* Each gait is judged by the squared distance that it covers for a gradient. Trajectories are given
 * the benefit of their full duration at the present step. If cliffs limit them, that step halves
 * with each doubling of their length, until hops win. */
void schedule_choose_gait(const kdelb_sampler *sampler)
{
    warmup *state = sampler->warmup;
    const double by_hops =
        HOP_ACCEPTANCE_GOAL * HOP_LEAPFROGS * state->hop.value * state->hop.value;
    const double by_trajectories =
        ACCEPTANCE_GOAL * DURATION_IN_WIDTHS * state->widest * state->step.value;
    state->is_hopping = by_hops > HOP_ADVANTAGE * by_trajectories;
    if (state->is_hopping) {
        state->step = state->hop;
        state->stride *= (size_t)fmin(state->most_leapfrogs / 2, FULL_RECORDS);
    }
    state->most_leapfrogs =
        state->is_hopping ? HOP_LEAPFROGS : fmin(2 * state->most_leapfrogs, MOST_LEAPFROGS);
}

kdelb_status schedule_check_resolution(scope *call, const kdelb_sampler *sampler)
{
    const warmup *state = sampler->warmup;
    double *roundings = state->seen.mean_gradient;
    random_stream stream = sampler_noise(sampler, NOISE_START, 0, UINT64_MAX);
    for (size_t axis = 0; axis < sampler->dim; axis++) {
        const double size = fabs(state->mean[axis]) + sqrt(state->variances[axis]);
        roundings[axis] = DOUBLE_ROUNDING * (random_bits(&stream) % 2 ? size : -size);
    }
    metric_whiten(&sampler->map, 1, roundings);
    if (sampler_greatest_magnitude(roundings, sampler->dim) > RESOLUTION * state->step.value) {
        return FAIL(
            call, KDELB_ERROR_ACCURACY,
            "the density is improper, or too narrow for doubles to resolve at coordinates of "
            "up to %g: centre the variables",
            sampler_greatest_magnitude(sampler->now.points, sampler->dim));
    }
    if (!resolves_values(sampler)) {
        return FAIL(
            call, KDELB_ERROR_ACCURACY,
            "f is about %g, too large for doubles to resolve the density: it may be improper, or "
            "need a constant subtracted",
            sampler->now.values[0]);
    }
    return KDELB_OK;
}

kdelb_status schedule_check_progress(scope *call, const kdelb_sampler *sampler)
{
    const warmup *state = sampler->warmup;
    const uint64_t gradients = sampler->dynamics->gradients;
    const bool is_costly = gradients > GRADIENTS_BEFORE_DOUBT;
    if (state->growths > (is_costly ? MOST_COSTLY_GROWTHS : MOST_GROWTHS) ||
        sampler->greatest_variance > FARTHEST * FARTHEST ||
        (state->next == PHASE_OPEN && !metric_is_within(&sampler->map, FARTHEST))) {
        return FAIL(call, KDELB_ERROR_ACCURACY,
                    "the chains did not settle, but kept spreading, to an sd of %g: the density "
                    "seems to be improper, or on a scale that is out of reach",
                    sqrt(sampler->greatest_variance));
    }
    if (state->windows >= MOST_WINDOWS || gradients >= MOST_GRADIENTS) {
        return FAIL(
            call, KDELB_ERROR_ACCURACY,
            "the chains did not settle in %" PRIu64 " gradients of warm-up: the density may "
            "be improper, have separate modes or many undeclared walls, or come with a wrong "
            "gradient",
            gradients);
    }
    return is_costly && state->next == PHASE_CULL ? schedule_check_resolution(call, sampler)
                                                  : KDELB_OK;
}
