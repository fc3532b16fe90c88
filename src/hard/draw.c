/* The one-round sampler. Since f >= f0, a draw from exp(-f0) that is accepted with probability
 * exp(f0 - f) is a draw from exp(-f), and no proposal depends on any answer. */
#include "src/hard/base.h"

#include <inttypes.h>

#include "lib/array/pack.h"

/* With these, the default number of proposals is ample down to an acceptance of about 0.6. */
enum {
    PROPOSALS_PER_DRAW = 2,
    SPARE_PROPOSALS = 64
};

static const uint64_t MOST_PROPOSALS = (uint64_t)1 << 40;
/* Of 1 + f0 + |x|: far above the rounding in f and f0, and far below any effect on the draws. */
static const double GREATEST_SHORTFALL = 1e-10;
static const double SECONDS_PER_COORDINATE = 8e-9;

typedef struct verdict {
    double least; /* that f can be */
    double most;  /* at which the proposal is accepted */
} verdict;

typedef struct drawing {
    base_law law;
    uint64_t seed, accepted;
    kdelb_array draws;
    verdict *verdicts; /* for one piece */
} drawing;

typedef struct proposing {
    const drawing *work;
    span rows;
    size_t rows_per_task;
    double *points;
} proposing;

static kdelb_status propose(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)call;
    (void)workspace;
    const proposing *piece = shared;
    const drawing *work = piece->work;
    const span rows = piece_at(piece->rows.count, piece->rows_per_task, task);
    for (size_t i = rows.first; i < rows.first + rows.count; i++) {
        random_stream stream = random_start(work->seed, piece->rows.first + i);
        const double base =
            hard_base_draw(&work->law, &stream, piece->points + i * work->law.shape.dim);
        work->verdicts[i] = (verdict){base - GREATEST_SHORTFALL * (1 + base + work->law.mode),
                                      base - log(random_uniform(&stream))};
    }
    return KDELB_OK;
}

static kdelb_status make_proposals(scope *call, void *state, span rows, size_t piece,
                                   double *points)
{
    drawing *work = state;
    const size_t dim = work->law.shape.dim;
    if (!work->verdicts) {
        ALLOCATE(call, work->verdicts, piece);
    }
    const proposing shared = {work, rows, pieces_of(COORDINATES_PER_TASK / 8, dim), points};
    return parallel_for(call, &(job){.tasks = pieces_of(rows.count, shared.rows_per_task),
                                     .seconds = SECONDS_PER_COORDINATE * (double)(rows.count * dim),
                                     .shared = &shared,
                                     .run = propose});
}

static kdelb_status take_proposals(scope *call, void *state, span rows, const double *points,
                                   const double *values)
{
    drawing *work = state;
    const size_t dim = work->law.shape.dim;
    for (size_t i = 0; i < rows.count; i++) {
        REQUIRE(call, values[i] >= work->verdicts[i].least,
                "oracle is not an instance of this kind with these parameters: f is %.17g at "
                "proposal %zu, where it would be at least %.17g",
                values[i], rows.first + i, work->verdicts[i].least);
        if (values[i] <= work->verdicts[i].most && work->accepted++ < work->draws.rows) {
            TRY(store(call, work->draws, (row_list){.first = work->accepted - 1, .count = 1}, 0,
                      dim, points + i * dim));
        }
    }
    return KDELB_OK;
}

static kdelb_status hard_draw(scope *call, kdelb_oracle *oracle, kdelb_hard_kind kind,
                              const kdelb_hard_options *parameters, uint64_t proposals,
                              drawing *work)
{
    hard_shape shape;
    TRY(hard_shape_behind(call, oracle, kind, parameters, &shape));
    TRY(meter_check_output(call, "draws", &work->draws, work->draws.rows, shape.dim));
    const size_t wanted = work->draws.rows;
    if (wanted == 0) {
        return KDELB_OK;
    }
    if (proposals == 0) {
        proposals = size_max(wanted, size_min(PROPOSALS_PER_DRAW * wanted + SPARE_PROPOSALS,
                                              meter_max_batch(oracle)));
    }
    REQUIRE(call, proposals >= wanted, "proposals is %" PRIu64 ", fewer than the %zu rows of draws",
            proposals, wanted);
    if (proposals > MOST_PROPOSALS) {
        return FAIL(call, KDELB_ERROR_LIMIT, "%" PRIu64 " proposals are past the limit of 2^40",
                    proposals);
    }
    hard_base_new(&shape, &work->law);
    /* Making the proposals is most of the work, and reports its own progress. */
    scope_expect(call, SECONDS_PER_COORDINATE * (double)proposals * (double)shape.dim);
    TRY(meter_stream(call, oracle, &(point_stream){proposals, work, make_proposals, take_proposals},
                     0));
    if (work->accepted < wanted) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "%" PRIu64 " of %" PRIu64 " proposals were accepted, too few for %zu draws",
                    work->accepted, proposals, wanted);
    }
    return KDELB_OK;
}

kdelb_status kdelb_hard_draw(kdelb_oracle *oracle, kdelb_hard_kind kind,
                             const kdelb_hard_options *parameters, uint64_t seed,
                             uint64_t proposals, kdelb_array draws, uint64_t *accepted)
{
    scope call;
    scope_begin(&call, oracle ? meter_context(oracle) : NULL);
    drawing work = {.seed = seed, .draws = draws};
    const kdelb_status status = hard_draw(&call, oracle, kind, parameters, proposals, &work);
    if (accepted) {
        *accepted = work.accepted;
    }
    return scope_end(&call, status);
}
