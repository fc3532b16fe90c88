#include "src/oracle/meter.h"

#include <inttypes.h>
#include <math.h>

#include "lib/array/check.h"
#include "lib/array/convert.h"
#include "lib/array/element.h"
#include "lib/call/sized.h"
#include "lib/vector/row.h"

enum {
    COORDINATES_PER_PIECE = 1 << 20 /* the 8 MiB of the observer's contract */
};

struct kdelb_oracle {
    counted life;
    kdelb_context settings;
    const kdelb_potential *potential;
    kdelb_oracle_options options;
    uint64_t rounds, queries;
    bool is_answering;
};

const target *meter_target(const kdelb_oracle *oracle)
{
    return &oracle->potential->known;
}

const kdelb_context *meter_context(const kdelb_oracle *oracle)
{
    return &oracle->settings;
}

uint64_t meter_max_batch(const kdelb_oracle *oracle)
{
    return oracle->options.max_batch;
}

void meter_retain(kdelb_oracle *oracle)
{
    counted_retain(&oracle->life);
}

static kdelb_status admit(scope *call, const kdelb_oracle *oracle, size_t queries)
{
    REQUIRE(call, !oracle->is_answering, "oracle was queried from inside one of its own rounds");
    if (oracle->rounds >= oracle->options.max_rounds) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "the oracle has used all the %" PRIu64 " rounds of its max_rounds",
                    oracle->options.max_rounds);
    }
    if (queries > oracle->options.max_batch) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "a round of %zu queries is past the oracle's max_batch of %" PRIu64, queries,
                    oracle->options.max_batch);
    }
    return KDELB_OK;
}

static kdelb_status evaluate(scope *call, kdelb_oracle *oracle, point_batch batch)
{
    oracle->is_answering = true;
    const kdelb_status status = potential_evaluate(call, oracle->potential, batch);
    oracle->is_answering = false;
    return status;
}

/* Counts answered points, and shows them to the observer. */
static kdelb_status record(scope *call, kdelb_oracle *oracle, point_batch batch, bool opens_round)
{
    oracle->rounds += opens_round;
    oracle->queries += batch.count;
    if (!oracle->options.observer) {
        return KDELB_OK;
    }
    const kdelb_array points = kdelb_f64(batch.points, batch.count, batch.dim);
    const kdelb_array values = kdelb_f64(batch.values, batch.count, 1);
    oracle->is_answering = true;
    const int code =
        oracle->options.observer(oracle->options.observer_user, oracle->rounds, &points, &values);
    oracle->is_answering = false;
    if (code != 0) {
        return FAIL(call, KDELB_ERROR_CALLBACK, "the observer returned %d in round %" PRIu64, code,
                    oracle->rounds);
    }
    return KDELB_OK;
}

/* For work that is part of a longer call, whose progress is measured in other units. */
static kdelb_status evaluate_aside(scope *call, kdelb_oracle *oracle, point_batch batch)
{
    const double expected = call->seconds_expected;
    const double done = call->seconds_done;
    scope_note_progress(call);
    call->seconds_expected = 0;
    const kdelb_status status = evaluate(call, oracle, batch);
    call->seconds_expected = expected;
    call->seconds_done = done;
    return status;
}

kdelb_status meter_stream(scope *call, kdelb_oracle *oracle, const point_stream *round,
                          double seconds)
{
    TRY(admit(call, oracle, round->count));
    const size_t dim = meter_target(oracle)->dim;
    const size_t piece = size_clamp(COORDINATES_PER_PIECE / dim, 1, round->count);
    double *points = NULL;
    ALLOCATE(call, points, piece * (dim + 1));
    for (size_t index = 0; index * piece < round->count; index++) {
        const span rows = piece_at(round->count, piece, index);
        const point_batch batch = {rows.count, dim, points, points + piece * dim, NULL};
        TRY(scope_poll(call));
        TRY(round->make(call, round->state, rows, piece, points));
        TRY(evaluate_aside(call, oracle, batch));
        TRY(record(call, oracle, batch, index == 0));
        TRY(round->take(call, round->state, rows, points, batch.values));
        call->seconds_done += seconds * (double)rows.count / (double)round->count;
    }
    memory_free(call, points);
    return KDELB_OK;
}

kdelb_status meter_query(scope *call, kdelb_oracle *oracle, size_t count, const double *points,
                         double *values, double *gradients)
{
    const point_batch batch = {count, meter_target(oracle)->dim, points, values, gradients};
    if (count == 0) {
        return KDELB_OK;
    }
    if (gradients && meter_target(oracle)->values_only) {
        return meter_differences(call, oracle, batch, 0);
    }
    TRY(admit(call, oracle, count));
    TRY(evaluate_aside(call, oracle, batch));
    return record(call, oracle, batch, true);
}

static kdelb_status oracle_new(scope *call, const kdelb_potential *potential,
                               const kdelb_oracle_options *given, kdelb_oracle **out)
{
    REQUIRE(call, out, "out is null");
    *out = NULL;
    REQUIRE(call, potential, "potential is null");
    kdelb_oracle_options options;
    TRY(sized_read(call, given, SIZE_THROUGH(kdelb_oracle_options, observer_user), &options,
                   sizeof options));
    options.max_rounds = options.max_rounds ? options.max_rounds : UINT64_MAX;
    options.max_batch = options.max_batch ? options.max_batch : UINT64_MAX;
    kdelb_oracle *oracle = NULL;
    ALLOCATE_ZEROED(call, oracle, 1);
    oracle->settings = call->settings;
    oracle->potential = potential;
    oracle->options = options;
    counted_begin(&oracle->life, call, &potential->life);
    *out = oracle;
    return KDELB_OK;
}

kdelb_status kdelb_oracle_new(const kdelb_context *context, const kdelb_potential *potential,
                              const kdelb_oracle_options *options, kdelb_oracle **out)
{
    scope call;
    scope_begin(&call, context);
    return scope_end(&call, oracle_new(&call, potential, options, out));
}

void kdelb_oracle_free(kdelb_oracle *oracle)
{
    if (oracle) {
        counted_release(&oracle->life);
    }
}

kdelb_status meter_check_output(scope *call, const char *name, kdelb_array *out, size_t rows,
                                size_t cols)
{
    return array_check_double_output(call, name, out, rows, cols,
                                     "potentials work in double: use F64 or F32");
}

static kdelb_status check_answer(scope *call, const char *name, kdelb_array *out, size_t cols,
                                 kdelb_array points)
{
    if (out->type == KDELB_NONE) {
        return KDELB_OK;
    }
    TRY(meter_check_output(call, name, out, points.rows, cols));
    return array_check_apart(call, name, *out, "points", points);
}

/* The output's own memory if the answers can go straight there, and else scratch. */
static kdelb_status answer_room(scope *call, kdelb_array out, size_t count, double **room)
{
    *room = out.data;
    if (!potential_reads_in_place(out)) {
        ALLOCATE(call, *room, count);
    }
    return KDELB_OK;
}

static kdelb_status deliver(scope *call, const char *name, const double *answers, kdelb_array out)
{
    if (out.type == KDELB_NONE || answers == out.data) {
        return KDELB_OK;
    }
    return array_convert(call, kdelb_f64(answers, out.rows, out.cols), name, out);
}

/* One round on the caller's points, which `batch` lacks as yet. */
static kdelb_status answer(scope *call, kdelb_oracle *oracle, kdelb_array points, point_batch batch,
                           size_t queries)
{
    const double seconds = potential_seconds(oracle->potential, queries);
    scope_expect(call, seconds);
    const bool checks_later =
        oracle->potential->f.takes_any_point && potential_reads_in_place(points);
    batch.points = points.data;
    if (!checks_later) {
        TRY(potential_read(call, "points", points, &batch.points));
    }
    if (queries > batch.count) {
        return meter_differences(call, oracle, batch, seconds);
    }
    TRY(evaluate(call, oracle, batch));
    if (checks_later && !row_is_finite(batch.values, batch.count)) {
        TRY(potential_read(call, "points", points, &batch.points));
    }
    return record(call, oracle, batch, true);
}

static kdelb_status oracle_query(scope *call, kdelb_oracle *oracle, kdelb_array points,
                                 kdelb_array values, kdelb_array gradients)
{
    REQUIRE(call, oracle, "oracle is null");
    const target *known = meter_target(oracle);
    TRY(array_check_shape(call, "points", &points, points.rows, known->dim));
    TRY(check_answer(call, "values", &values, 1, points));
    TRY(check_answer(call, "gradients", &gradients, known->dim, points));
    TRY(array_check_apart(call, "values", values, "gradients", gradients));
    if (points.rows == 0) {
        return KDELB_OK;
    }
    const bool wants_gradients = gradients.type != KDELB_NONE;
    const size_t queries =
        points.rows * (wants_gradients && known->values_only ? 2 * known->dim + 1 : 1);
    TRY(admit(call, oracle, queries));
    point_batch batch = {.count = points.rows, .dim = known->dim};
    TRY(answer_room(call, values, batch.count, &batch.values));
    if (wants_gradients) {
        TRY(answer_room(call, gradients, batch.count * batch.dim, &batch.gradients));
    }
    TRY(answer(call, oracle, points, batch, queries));
    TRY(deliver(call, "values", batch.values, values));
    return deliver(call, "gradients", batch.gradients, gradients);
}

kdelb_status kdelb_oracle_query(kdelb_oracle *oracle, kdelb_array points, kdelb_array values,
                                kdelb_array gradients)
{
    scope call;
    scope_begin(&call, oracle ? &oracle->settings : NULL);
    return scope_end(&call, oracle_query(&call, oracle, points, values, gradients));
}

uint64_t kdelb_oracle_rounds(const kdelb_oracle *oracle)
{
    return oracle ? oracle->rounds : 0;
}

uint64_t kdelb_oracle_queries(const kdelb_oracle *oracle)
{
    return oracle ? oracle->queries : 0;
}
