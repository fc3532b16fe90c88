#include "lib/array/check.h"
#include "lib/array/element.h"
#include "lib/array/pack.h"
#include "lib/call/sized.h"
#include "src/sampler/hamiltonian.h"
#include "src/sampler/warmup/warmup.h"
#include "src/sampler/warp.h"

enum {
    MOST_SAMPLER_DIMENSIONS = 1 << 20,
    MOST_CHAINS = 1 << 16,
    MOST_WINDOW = 1 << 16,
    METHOD_COUNT = KDELB_SAMPLER_PROXIMAL_REJECTION + 1,
    TUNINGS = 40,
    PROPOSALS_PER_TUNING = 32
};

/* The share of a first call's progress that goes to warm-up. */
static const double WARMUP_SHARE = 0.25;

/* Robbins and Monro's falling gain, and the tunings after which it has halved. */
static const double FIRST_GAIN = 3;
static const double GAIN_HALVING = 6;

static const sampler_method *const METHODS[METHOD_COUNT] = {
    [KDELB_SAMPLER_AUTO] = &SAMPLER_HMC,
    [KDELB_SAMPLER_HMC] = &SAMPLER_HMC,
    [KDELB_SAMPLER_PROXIMAL] = &SAMPLER_PROXIMAL,
    [KDELB_SAMPLER_DIKIN] = &SAMPLER_DIKIN,
    [KDELB_SAMPLER_PICARD_METROPOLIS] = &SAMPLER_PICARD_METROPOLIS,
    [KDELB_SAMPLER_PICARD_LANGEVIN] = &SAMPLER_PICARD_LANGEVIN,
    [KDELB_SAMPLER_PICARD_UNDERDAMPED] = &SAMPLER_PICARD_UNDERDAMPED,
    [KDELB_SAMPLER_PROXIMAL_REJECTION] = &SAMPLER_PROXIMAL_REJECTION};

static kdelb_status check_limit(scope *call, const char *name, size_t value, size_t limit)
{
    return value <= limit ? KDELB_OK
                          : FAIL(call, KDELB_ERROR_LIMIT,
                                 "%s is %zu, past the sampler's limit of %zu", name, value, limit);
}

static kdelb_status check_options(scope *call, size_t dim, kdelb_sampler_options *options)
{
    REQUIRE(call, options->method >= 0 && options->method < METHOD_COUNT,
            "options->method is %d, which is not a sampler", (int)options->method);
    REQUIRE(call, isfinite(options->step) && options->step >= 0,
            "options->step is %g, but it must be finite and not negative", options->step);
    TRY(check_limit(call, "the potential's dimension", dim, MOST_SAMPLER_DIMENSIONS));
    kdelb_array *start = &options->start;
    if (start->type != KDELB_NONE) {
        const bool is_one_point = start->rows <= 1 || (start->cols == 1 && dim > 1);
        if (options->chains == 0 && !is_one_point) {
            options->chains = start->rows;
        }
        const bool is_turned = dim == 1 && start->cols > 1 && start->cols == options->chains;
        TRY(array_check_shape(call, "options->start", start,
                              is_one_point && !is_turned ? 1 : options->chains, dim));
    }
    TRY(check_limit(call, "options->chains", options->chains, MOST_CHAINS));
    return check_limit(call, "options->window", options->window, MOST_WINDOW);
}

/* Defaults shrink to fit one round. What the caller chose does not. */
static kdelb_status settle_batch(scope *call, const kdelb_oracle *oracle,
                                 const sampler_method *method, kdelb_sampler_options *options)
{
    const size_t max_batch = meter_max_batch(oracle);
    if (method->default_window == 0) {
        options->window = 1;
    }
    if (options->chains == 0) {
        const size_t window = options->window ? options->window : method->default_window;
        options->chains = size_clamp(max_batch / window, 1, method->default_chains);
    }
    if (options->window == 0) {
        options->window = size_clamp(max_batch / options->chains, 1, method->default_window);
    }
    if (options->chains * options->window > max_batch) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "%zu chains with %zu queries each are past the oracle's max_batch of %zu",
                    options->chains, options->window, max_batch);
    }
    return KDELB_OK;
}

static kdelb_status build(scope *call, kdelb_sampler *sampler, kdelb_array start)
{
    const bool warms_up = !sampler->options.skip_warmup;
    TRY(walls_new(call, sampler->known, &sampler->domain));
    if (sampler->method->prepare) {
        TRY(sampler->method->prepare(call, sampler));
    }
    TRY(sampler_prepare_starts(call, sampler, start));
    sampler->count = warms_up ? warmup_chains(sampler) : sampler->options.chains;
    TRY(ensemble_new(call, sampler->count, sampler->dim, &sampler->now));
    TRY(warms_up ? warmup_prepare(call, sampler)
                 : metric_new(call, sampler->dim, false, false, &sampler->map));
    if (warms_up || sampler->method == &SAMPLER_HMC) {
        TRY(hamiltonian_new(call, sampler));
    }
    return KDELB_OK;
}

static kdelb_status sampler_new(scope *call, kdelb_oracle *oracle,
                                const kdelb_sampler_options *given, kdelb_sampler **out)
{
    REQUIRE(call, out, "out is null");
    *out = NULL;
    REQUIRE(call, oracle, "oracle is null");
    const target *known = meter_target(oracle);
    kdelb_sampler_options options;
    TRY(sized_read(call, given, SIZE_THROUGH(kdelb_sampler_options, skip_warmup), &options,
                   sizeof options));
    TRY(check_options(call, known->dim, &options));
    TRY(settle_batch(call, oracle, METHODS[options.method], &options));
    TRY(scope_poll(call));

    kdelb_sampler *sampler = NULL;
    ALLOCATE(call, sampler, 1);
    *sampler = (kdelb_sampler){.oracle = oracle,
                               .known = known,
                               .method = METHODS[options.method],
                               .options = options,
                               .dim = known->dim,
                               .difference_step = options.step > 0 && options.skip_warmup
                                                      ? DIFFERENCE_SHARE * options.step
                                                      : DIFFERENCE_SHARE,
                               .step = {.value = options.step},
                               .greatest_step = INFINITY};
    sampler->options.start = kdelb_none();
    TRY(build(call, sampler, options.start));
    meter_retain(oracle);
    sampler->memory = memory_detach(call);
    *out = sampler;
    return KDELB_OK;
}

kdelb_status kdelb_sampler_new(kdelb_oracle *oracle, const kdelb_sampler_options *options,
                               kdelb_sampler **out)
{
    scope call;
    scope_begin(&call, oracle ? meter_context(oracle) : NULL);
    return scope_end(&call, sampler_new(&call, oracle, options, out));
}

void kdelb_sampler_free(kdelb_sampler *sampler)
{
    if (sampler) {
        kdelb_oracle_free(sampler->oracle);
        arena_free(sampler->warmup_memory);
        arena_free(sampler->memory);
    }
}

static kdelb_status sweep(scope *call, kdelb_sampler *sampler)
{
    TRY(sampler->method->advance(call, sampler));
    sampler->sweeps++;
    return KDELB_OK;
}

static kdelb_status tune_step(scope *call, kdelb_sampler *sampler)
{
    const double goal = sampler->method->acceptance_goal;
    if (goal == 0 || sampler->options.step > 0 || sampler->options.skip_warmup) {
        return KDELB_OK;
    }
    for (; sampler->tunings < TUNINGS; sampler->tunings++) {
        while (sampler->counts.proposed < PROPOSALS_PER_TUNING) {
            TRY(sweep(call, sampler));
        }
        const double rate = (double)sampler->counts.accepted / (double)sampler->counts.proposed;
        tuner_steer(&sampler->step, rate, goal,
                    FIRST_GAIN / (1 + (double)sampler->tunings / GAIN_HALVING));
        sampler->step.value = fmin(sampler->step.value, sampler->greatest_step);
        sampler->counts = (tally){0};
    }
    return KDELB_OK;
}

static kdelb_status get_ready(scope *call, kdelb_sampler *sampler)
{
    if (sampler->stage == STAGE_START) {
        TRY(sampler_start(call, sampler));
        sampler->stage = sampler->options.skip_warmup ? STAGE_BEGIN : STAGE_WARM_UP;
    }
    if (sampler->stage == STAGE_WARM_UP) {
        TRY(warmup_run(call, sampler, WARMUP_SHARE));
        sampler->count = sampler->options.chains;
        sampler->counts = (tally){0};
        sampler->stage = STAGE_BEGIN;
    }
    if (sampler->stage == STAGE_BEGIN) {
        TRY(sampler->method->begin(call, sampler));
        sampler->stage = STAGE_TUNE;
    }
    TRY(tune_step(call, sampler));
    sampler->stage = STAGE_DRAW;
    return KDELB_OK;
}

static kdelb_status deliver(scope *call, kdelb_sampler *sampler, kdelb_array draws)
{
    const double done_before = call->seconds_done;
    const bool is_warped = warp_is_in_use(sampler);
    const double *last_sweep = is_warped ? sampler->warp->points : sampler->now.points;
    while (sampler->rows_filled < draws.rows) {
        if (sampler->rows_left == 0) {
            TRY(sweep(call, sampler));
            sampler->rows_left = sampler->count;
            if (is_warped) {
                warp_undo(sampler->warp, sampler->count, sampler->dim, sampler->now.points,
                          sampler->warp->points);
            }
        }
        const row_list rows = {.first = sampler->rows_filled,
                               .count =
                                   size_min(sampler->rows_left, draws.rows - sampler->rows_filled)};
        const double *points = last_sweep + (sampler->count - sampler->rows_left) * sampler->dim;
        if (store(call, draws, rows, 0, sampler->dim, points) != KDELB_OK) {
            return FAIL(call, KDELB_ERROR_RANGE, "draws from row %zu on do not fit F32: use F64",
                        rows.first);
        }
        sampler->rows_left -= rows.count;
        sampler->rows_filled += rows.count;
        call->seconds_done =
            done_before + (1 - done_before) * (double)sampler->rows_filled / (double)draws.rows;
    }
    return KDELB_OK;
}

static kdelb_status warm_and_deliver(scope *call, kdelb_sampler *sampler, kdelb_array draws)
{
    scope_expect(call, 1);
    TRY(scope_poll(call));
    if (sampler->stage != STAGE_DRAW) {
        const uint64_t rounds_before = kdelb_oracle_rounds(sampler->oracle);
        const kdelb_status status = get_ready(call, sampler);
        if (!sampler->options.skip_warmup) {
            sampler->warmup_rounds += kdelb_oracle_rounds(sampler->oracle) - rounds_before;
        }
        TRY(status);
    }
    return deliver(call, sampler, draws);
}

static kdelb_status sampler_draw(scope *call, kdelb_sampler *sampler, kdelb_array draws)
{
    REQUIRE(call, sampler, "sampler is null");
    REQUIRE(call, !sampler->is_drawing,
            "sampler was asked to draw from inside one of its own calls");
    sampler->rows_filled = 0;
    const bool is_series = sampler->dim == 1 && draws.rows == 1;
    TRY(array_check_double_output(call, "draws", &draws, is_series ? draws.cols : draws.rows,
                                  sampler->dim, "samplers work in double: use F64 or F32"));
    sampler->is_drawing = true;
    const kdelb_status status = warm_and_deliver(call, sampler, draws);
    sampler->is_drawing = false;
    return status;
}

kdelb_status kdelb_sampler_draw(kdelb_sampler *sampler, kdelb_array draws)
{
    scope call;
    scope_begin(&call, sampler ? meter_context(sampler->oracle) : NULL);
    return scope_end(&call, sampler_draw(&call, sampler, draws));
}

static kdelb_status sampler_report(scope *call, const kdelb_sampler *sampler,
                                   kdelb_sampler_info *info)
{
    REQUIRE(call, sampler, "sampler is null");
    REQUIRE(call, info, "info is null");
    TRY(sized_check(call, info, SIZE_THROUGH(kdelb_sampler_info, reserved)));
    const bool is_ready = sampler->stage == STAGE_DRAW;
    const tally counts = is_ready ? sampler->counts : (tally){0};
    const kdelb_sampler_info report = {
        .chains = sampler->options.chains,
        .draws = sampler->rows_filled,
        .warmup_rounds = sampler->warmup_rounds,
        .divergences = counts.divergences,
        .nonfinite = counts.nonfinite,
        .acceptance = counts.proposed ? (double)counts.accepted / (double)counts.proposed : 0,
        .step = is_ready ? sampler->step.value : sampler->options.step,
        .method = sampler->method->number};
    sized_write(info, &report, sizeof report);
    return KDELB_OK;
}

kdelb_status kdelb_sampler_report(const kdelb_sampler *sampler, kdelb_sampler_info *info)
{
    scope call;
    scope_begin(&call, NULL);
    return scope_end(&call, sampler_report(&call, sampler, info));
}
