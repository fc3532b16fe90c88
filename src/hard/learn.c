/* The learner, which shows that hiding holds for no more rounds than it claims.
 *
 * Round l stretches the link into block l past its threshold, by loading block l - 1. It asks for
 * f there, and with each unplaced coordinate nudged in turn. Only a nudge in block l eases the
 * link, and one elsewhere is too small to stretch another. The first round needs no load, since
 * the first term has no threshold. */
#include "src/hard/instance.h"

#include "lib/array/check.h"
#include "lib/array/convert.h"
#include "lib/numeric/rounding.h"

/* An answer counts if it is within this share of the signal from where it should be. */
static const double GREATEST_MISFIT = 0.25;
/* Well above the roundings in a value. */
static const double LEAST_RELATIVE_SIGNAL = 1e-13;
static const double SECONDS_PER_COORDINATE = 0.2e-9;

typedef struct learner {
    hard_shape shape;
    double load, nudge; /* the loaded block's sum, and a nudge's size */
    double *signals;    /* by block: what a nudge there does to f in its round */
    double *partition;
    size_t learnt;
    size_t *unplaced, unplaced_count;
    double *base;   /* the round's first point */
    double *values; /* its value, and then one for each unplaced coordinate */
} learner;

/* What the chain alone would answer in the round for `block`, with `gain` added to that block. */
static kdelb_status predict(scope *call, const learner *work, size_t block, double gain,
                            chain_workspace *room, chain_answer *answer)
{
    /* Terms further from the load are zero, so the round for block 3 stands for later ones. */
    const size_t place = size_min(block, 3);
    const chain f = hard_truncated(&work->shape, place + 2);
    double sums[5] = {0};
    const double load = block > 0 ? work->load : 0;
    sums[place > 0 ? place - 1 : 0] = load;
    sums[place] += gain;
    const double nudge_square = work->nudge * work->nudge;
    const chain_point x = {sums, load * load / f.block_size + nudge_square,
                           nudge_square - gain * gain / f.block_size};
    return chain_solve(call, &f, x, room, answer);
}

static kdelb_status plan(scope *call, learner *work, size_t blocks)
{
    const chain *f = &work->shape.whole;
    const double pull = chain_pull(f);
    if (f->threshold <= pull) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "the threshold %g does not exceed mu L d0 = %g, so blocks do not answer one at "
                    "a time",
                    f->threshold, pull);
    }
    work->load = f->threshold + 1 + 4 * pull;
    work->nudge = lesser(1, (f->threshold - pull) / 2);
    chain_workspace room;
    TRY(chain_workspace_new(call, f, &room));
    ALLOCATE(call, work->signals, blocks);
    for (size_t block = 0; block < blocks; block++) {
        double slopes[5];
        chain_answer miss = {.slopes = slopes};
        chain_answer hit = {.slopes = slopes};
        TRY(predict(call, work, block, 0, &room, &miss));
        TRY(predict(call, work, block, work->nudge, &room, &hit));
        const double load = block > 0 ? work->load : 0;
        if (miss.weight < 1 || hit.weight < 1 || (work->shape.is_box && load > f->block_size)) {
            return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                        "block %zu needs a point whose block of %zu sums to %g, which is outside "
                        "the %s: the blocks are too small for this threshold",
                        block, work->shape.block_size, load, work->shape.is_box ? "box" : "ball");
        }
        work->signals[block] = hit.value - miss.value;
        const double size = miss.value + work->shape.has_quadratic * load * load / f->block_size;
        if (!(fabs(work->signals[block]) > LEAST_RELATIVE_SIGNAL * size)) {
            return FAIL(call, KDELB_ERROR_ACCURACY,
                        "a coordinate of block %zu moves f by too little to tell from rounding",
                        block);
        }
    }
    return KDELB_OK;
}

/* Row 0 of a round is the base, and row i has coordinate unplaced[i - 1] nudged. Every piece but
 * the last is full, so a later piece need only undo the nudges of the one before. */
static kdelb_status make_probes(scope *call, void *state, span rows, size_t piece, double *points)
{
    (void)call;
    const learner *work = state;
    const size_t dim = work->shape.dim;
    for (size_t row = rows.first; row < rows.first + rows.count; row++, points += dim) {
        if (row < piece) {
            memcpy(points, work->base, dim * sizeof *points);
        } else if (row > piece) {
            points[work->unplaced[row - piece - 1]] = 0;
        }
        if (row > 0) {
            points[work->unplaced[row - 1]] = work->nudge;
        }
    }
    return KDELB_OK;
}

static kdelb_status take_values(scope *call, void *state, span rows, const double *points,
                                const double *values)
{
    (void)call;
    (void)points;
    const learner *work = state;
    memcpy(work->values + rows.first, values, rows.count * sizeof *values);
    return KDELB_OK;
}

/* 1 for a coordinate of the round's block and 0 for any other, but for rounding. */
static double response(const learner *work, size_t position)
{
    const double quadratic = work->shape.has_quadratic ? work->nudge * work->nudge / 2 : 0;
    return (work->values[position + 1] - work->values[0] - quadratic) / work->signals[work->learnt];
}

static kdelb_status place_block(scope *call, learner *work)
{
    size_t hits = 0;
    size_t misses = 0;
    for (size_t i = 0; i < work->unplaced_count; i++) {
        hits += fabs(response(work, i) - 1) < GREATEST_MISFIT;
        misses += fabs(response(work, i)) < GREATEST_MISFIT;
    }
    REQUIRE(call, hits == work->shape.block_size && hits + misses == work->unplaced_count,
            "oracle is not an instance of this kind with these parameters: %zu coordinates answer "
            "as block %zu would, where %zu should, and %zu as no block would",
            hits, work->learnt, work->shape.block_size, work->unplaced_count - hits - misses);
    memset(work->base, 0, work->shape.dim * sizeof *work->base);
    size_t left = 0;
    for (size_t i = 0; i < work->unplaced_count; i++) {
        const size_t j = work->unplaced[i];
        if (response(work, i) > 0.5) {
            work->partition[j] = (double)work->learnt;
            work->base[j] = work->load / work->shape.whole.block_size;
        } else {
            work->unplaced[left++] = j;
        }
    }
    work->unplaced_count = left;
    work->learnt++;
    return KDELB_OK;
}

static double seconds_for(const hard_shape *shape, size_t block)
{
    return SECONDS_PER_COORDINATE * (double)shape->dim *
           (double)(shape->dim - block * shape->block_size + 1);
}

static kdelb_status run_rounds(scope *call, kdelb_oracle *oracle, learner *work, size_t blocks)
{
    const hard_shape *shape = &work->shape;
    scope_expect(call,
                 (seconds_for(shape, 0) + seconds_for(shape, blocks - 1)) / 2 * (double)blocks);
    while (work->learnt < blocks) {
        const point_stream round = {work->unplaced_count + 1, work, make_probes, take_values};
        TRY(meter_stream(call, oracle, &round, seconds_for(shape, work->learnt)));
        TRY(place_block(call, work));
    }
    return KDELB_OK;
}

static kdelb_status hard_learn(scope *call, kdelb_oracle *oracle, kdelb_hard_kind kind,
                               const kdelb_hard_options *parameters, size_t blocks,
                               kdelb_array partition, learner *work)
{
    TRY(hard_shape_behind(call, oracle, kind, parameters, &work->shape));
    const size_t dim = work->shape.dim;
    const size_t most = work->shape.whole.length;
    REQUIRE(call, blocks <= most, "blocks is %zu, but the chain reads only %zu", blocks, most);
    blocks = blocks ? blocks : most;
    TRY(array_check_shape(call, "partition", &partition, 1, dim));
    TRY(array_check_distinct(call, "partition", partition));
    if (partition.type == KDELB_U8) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED, "partition is U8, which cannot hold -1");
    }
    TRY(plan(call, work, blocks));
    ALLOCATE(call, work->partition, dim);
    ALLOCATE(call, work->unplaced, dim);
    ALLOCATE(call, work->values, dim + 1);
    ALLOCATE_ZEROED(call, work->base, dim);
    for (size_t j = 0; j < dim; j++) {
        work->partition[j] = -1;
        work->unplaced[j] = j;
    }
    work->unplaced_count = dim;
    const kdelb_status status = run_rounds(call, oracle, work, blocks);
    TRY(array_convert(call, kdelb_f64(work->partition, 1, dim), "partition", partition));
    return status;
}

kdelb_status kdelb_hard_learn(kdelb_oracle *oracle, kdelb_hard_kind kind,
                              const kdelb_hard_options *parameters, size_t blocks,
                              kdelb_array partition, size_t *learnt)
{
    scope call;
    scope_begin(&call, oracle ? meter_context(oracle) : NULL);
    learner work = {0};
    const kdelb_status status =
        hard_learn(&call, oracle, kind, parameters, blocks, partition, &work);
    if (learnt) {
        *learnt = work.learnt;
    }
    return scope_end(&call, status);
}
