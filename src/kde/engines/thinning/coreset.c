/* The coreset engine: the sources are halved, round after round, for as long as the goal allows.
 *
 * For a positive definite kernel with k(x, x) = 1, the Cauchy-Schwarz inequality in its Hilbert
 * space bounds a function at every target by its norm. The change from all the halvings has a norm
 * of at most the sum of theirs. Nothing is random, and the bound is proved after the fact. */
#include <stdlib.h>

#include "lib/call/memory.h"
#include "lib/numeric/tree.h"
#include "src/kde/dense.h"
#include "src/kde/engines/thinning/halving.h"
#include "src/kernel/approximation/approximation.h"

enum {
    LEAF_SIZE = 12,
    MOST_BLOCK_AXES = 16,
    LEAST_BLOCK_GROUPS = 4,
    MOST_BLOCK_GROUPS = 96,
    /* A round that removes under one source in this many is the last. */
    LEAST_PROGRESS = 8,
    /* A trial on some of the sources may take one part in this many of the time to beat. */
    TRIAL_PARTS = 16,
    FIRST_TRIAL_STEP = 128,
    TRIAL_GROWTH = 4,
    /* Scaling a moved weight to its column's norm, and adding it to its heir's. */
    ROUNDINGS_PER_ROUND = 8
};

/* A round over blocks of B costs a multiple of 1 / B, which grows with the dimension because pairs
 * are then farther apart. So a block is this much for each axis, over the goal. */
static const double BLOCK_PER_AXIS = 2;
/* The square root of a kernel value's error is lost in each round: this share of the goal. */
static const double VALUE_SHARE = 1.0 / 256;
/* The square root of the least such error, below which no round can be proved. */
static const double LEAST_GOAL = 2e-7;
/* Each round leaves a little over half, so all of them take this many times the first. */
static const double ROUNDS_OF_WORK = 2.2;
/* Measured: each round that a trial skips adds this share to the size that is left, for each axis.
 */
static const double GROWTH_PER_ROUND = 0.07;

typedef struct coreset_plan {
    thinned kept;
    double norm; /* of the change, over a column's 1-norm */
} coreset_plan;

/* A component of the gradient at x is an inner product too, with a function of squared norm
 * -2 scale f'(0). These kernels are log-convex in u, so that is their greatest slope. */
static double error_gain(const problem *task)
{
    const kdelb_kernel *kernel = &task->pairs.frame->kernel;
    return !task->slope ? 1
                        : BOUND_SLACK * kernel->stretch * sqrt(2 * kernel->sensitivity.slope_in_u) /
                              task->slope->steepness;
}

static double allowed_norm(const problem *task)
{
    return thinned_goal(task) / error_gain(task);
}

static size_t block_size_for(const problem *task)
{
    const double axes = (double)size_min(task->pairs.frame->dim, MOST_BLOCK_AXES);
    const double groups =
        lesser(BLOCK_PER_AXIS * axes / allowed_norm(task) / HALVING_GROUP, MOST_BLOCK_GROUPS);
    return HALVING_GROUP * size_max((size_t)groups, LEAST_BLOCK_GROUPS);
}

static double thinning_seconds(const problem *task, size_t count)
{
    const size_t block_size = block_size_for(task);
    return tree_build_seconds(count, task->pairs.frame->dim, LEAF_SIZE) +
           ROUNDS_OF_WORK * halvings_seconds(task, count, block_size);
}

static int compare_by_price(const void *left, const void *right)
{
    const halving *pair[] = {left, right};
    double prices[2];
    for (size_t i = 0; i < 2; i++) {
        prices[i] = pair[i]->removed > 0 ? pair[i]->norm / (double)pair[i]->removed : INFINITY;
    }
    if (prices[0] != prices[1]) {
        return prices[0] < prices[1] ? -1 : 1;
    }
    return (pair[0]->block > pair[1]->block) - (pair[0]->block < pair[1]->block);
}

/* The first `block` proposals together, for as many as fit in the budget. */
static halving affordable(const halving *proposals, size_t count, double budget)
{
    halving total = {0};
    for (; total.block < count && total.norm + proposals[total.block].norm <= budget;
         total.block++) {
        total.norm += proposals[total.block].norm;
        total.removed += proposals[total.block].removed;
    }
    return total;
}

/* Moves weights to their heirs and closes the gaps. No 1-norm can grow, and a column of magnitudes
 * still bounds the column that it belongs to. */
static void merge(size_t dim, const uint32_t *heirs, thinned *kept)
{
    const size_t columns = kept->origin->columns;
    for (size_t i = 0; i < kept->count; i++) {
        if (heirs[i] != i) {
            for (size_t col = 0; col < columns; col++) {
                kept->weights[heirs[i] * columns + col] += kept->weights[i * columns + col];
            }
            kept->masses[heirs[i]] += kept->masses[i];
        }
    }
    size_t count = 0;
    for (size_t i = 0; i < kept->count; i++) {
        if (heirs[i] == i) {
            memmove(kept->points + count * dim, kept->points + i * dim, dim * sizeof(double));
            memmove(kept->weights + count * columns, kept->weights + i * columns,
                    columns * sizeof(double));
            kept->masses[count++] = kept->masses[i];
        }
    }
    kept->count = count;
}

/* Each round takes the cheapest blocks for up to half of what is left of the budget, so that a few
 * costly ones do not use up what later rounds could do more with. The last may spend it all. */
static kdelb_status run_rounds(scope *call, const problem *task, double allowed, coreset_plan *plan)
{
    const size_t block_size = block_size_for(task);
    thinned *kept = &plan->kept;
    const double accuracy = pow(VALUE_SHARE * allowed_norm(task), 2);
    uint32_t *heirs = NULL;
    halving *proposals = NULL;
    ALLOCATE(call, heirs, kept->count);
    ALLOCATE(call, proposals, pieces_of(kept->count, block_size));
    for (bool is_last = false; !is_last && kept->count > 1;) {
        /* Blocks of even size, since a short one costs as much as a long one. */
        const size_t groups = pieces_of(kept->count, HALVING_GROUP);
        const size_t size = HALVING_GROUP * pieces_of(groups, pieces_of(kept->count, block_size));
        const size_t blocks = pieces_of(kept->count, size);
        TRY(halvings_propose(call, task, kept, size, accuracy, heirs, proposals));
        qsort(proposals, blocks, sizeof *proposals, compare_by_price);
        plan->norm += ROUNDINGS_PER_ROUND * DOUBLE_ROUNDING;
        halving taken = affordable(proposals, blocks, (allowed - plan->norm) / 2);
        if (taken.removed * LEAST_PROGRESS < kept->count) {
            taken = affordable(proposals, blocks, allowed - plan->norm);
            is_last = true;
        }
        for (size_t i = taken.block; i < blocks; i++) {
            const span refused = piece_at(kept->count, size, proposals[i].block);
            for (size_t row = refused.first; row < refused.first + refused.count; row++) {
                heirs[row] = (uint32_t)row;
            }
        }
        plan->norm += taken.norm;
        merge(task->pairs.frame->dim, heirs, kept);
    }
    return KDELB_OK;
}

/* Thins these sources, in the tree's order so that adjacent ones are close. They may use `share` of
 * the goal. */
static kdelb_status thin(scope *call, const problem *task, row_list rows, double share,
                         coreset_plan *plan)
{
    const packed *sources = &task->pairs.sources->working;
    uint32_t *order = NULL;
    ALLOCATE(call, order, rows.count);
    const size_t before_tree = memory_mark(call);
    tree index;
    TRY(tree_build(
        call,
        &(tree_input){
            .points = sources->values, .dim = sources->cols, .rows = rows, .leaf_size = LEAF_SIZE},
        &index));
    memcpy(order, index.order, rows.count * sizeof *order);
    memory_release(call, before_tree);
    *plan = (coreset_plan){0};
    TRY(thinned_copy(call, task, (row_list){.index = order, .count = rows.count}, &plan->kept));
    memory_free(call, order);
    const size_t before_rounds = memory_mark(call);
    TRY(run_rounds(call, task, share * allowed_norm(task), plan));
    memory_release(call, before_rounds);
    return KDELB_OK;
}

/* Gives back the room of the sources that have gone. */
static kdelb_status shrink(scope *call, size_t dim, thinned *kept)
{
    const thinned old = *kept;
    const size_t columns = old.origin->columns;
    ALLOCATE(call, kept->points, old.count * (dim + columns + 1));
    kept->weights = kept->points + old.count * dim;
    kept->masses = kept->weights + old.count * columns;
    memcpy(kept->points, old.points, old.count * dim * sizeof(double));
    memcpy(kept->weights, old.weights, old.count * columns * sizeof(double));
    memcpy(kept->masses, old.masses, old.count * sizeof(double));
    memory_free(call, old.points);
    return KDELB_OK;
}

static bool serves(const coreset_plan *earlier, const problem *task)
{
    return earlier && earlier->kept.origin == task->weights && earlier->norm <= allowed_norm(task);
}

static kdelb_status admit(scope *call, const problem *task)
{
    const kdelb_kernel *kernel = &task->pairs.frame->kernel;
    const approximation_row *row = kernel->family->approximation;
    TRY(thinned_admit(call, task, "coreset"));
    if (!row || kernel->shape > row->greatest_definite_shape) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "the coreset method needs a kernel known to be positive definite, which the %s "
                    "kernel of shape %g is not",
                    kernel->family->name, kernel->shape);
    }
    if (task->slope &&
        (kernel->family->geometry == GEOMETRY_MANHATTAN || isinf(kernel->sensitivity.slope_in_u))) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "the coreset method cannot bound the gradient of the %s kernel of shape %g, "
                    "which has a cusp",
                    kernel->family->name, kernel->shape);
    }
    if (task->slope && task->rel > 0) {
        return FAIL(
            call, KDELB_ERROR_UNSUPPORTED,
            "the coreset method cannot bound the sizes of a gradient's terms, which rel_eps "
            "is measured against");
    }
    return KDELB_OK;
}

/* The last rounds cost the most, so the size that is left depends little on the size at the start.
 * A trial on every `step`th source finds it, unless it is too near the trial's own size to tell. */
static kdelb_status try_on_some(scope *call, const problem *task, size_t step, size_t *count)
{
    const size_t tried = task->pairs.sources->working.rows / step;
    if (tried < HALVING_GROUP) {
        return KDELB_OK;
    }
    uint32_t *rows = NULL;
    ALLOCATE(call, rows, tried);
    double mass = 0;
    for (size_t i = 0; i < tried; i++) {
        rows[i] = (uint32_t)(i * step);
        mass += *strided_row(task->weights->masses, rows[i]);
    }
    coreset_plan trial;
    const double share = mass > 0 ? mass / task->weights->total_mass : 1;
    TRY(thin(call, task, (row_list){.index = rows, .count = tried}, share, &trial));
    if (2 * trial.kept.count < tried) {
        const double axes = (double)size_min(task->pairs.frame->dim, MOST_BLOCK_AXES / 2);
        const double growth = 1 + GROWTH_PER_ROUND * axes * log2((double)step);
        *count = (size_t)(growth * (double)trial.kept.count);
    }
    return KDELB_OK;
}

static kdelb_status estimate(scope *call, const problem *task, row_list rows, const void *earlier,
                             double to_beat, double *seconds)
{
    const coreset_plan *known = earlier;
    if (serves(known, task)) {
        *seconds = known->kept.points || task->is_forced
                       ? dense_seconds(task, known->kept.count, rows.count)
                       : INFINITY;
        return KDELB_OK;
    }
    const size_t sources = task->pairs.sources->working.rows;
    const double thinning = thinning_seconds(task, sources);
    *seconds = INFINITY;
    if (allowed_norm(task) < LEAST_GOAL || thinning > to_beat) {
        return KDELB_OK;
    }
    size_t count = sources;
    const double trial_seconds = (isinf(to_beat) ? thinning : to_beat) / TRIAL_PARTS;
    for (size_t step = FIRST_TRIAL_STEP;
         step > 1 && count == sources && thinning / (double)step <= trial_seconds;
         step /= TRIAL_GROWTH) {
        TRY(try_on_some(call, task, step, &count));
    }
    *seconds = thinning + dense_seconds(task, count, rows.count);
    return KDELB_OK;
}

static kdelb_status prepare(scope *call, const problem *task, const void *earlier,
                            const void **prepared)
{
    if (serves(earlier, task)) {
        *prepared = earlier;
        return KDELB_OK;
    }
    coreset_plan *plan = NULL;
    ALLOCATE(call, plan, 1);
    *prepared = plan;
    const thinned all = thinned_to_all(task);
    if (allowed_norm(task) >= LEAST_GOAL) {
        TRY(thin(call, task, (row_list){.count = all.count}, 1, plan));
        if (plan->kept.count < all.count) {
            return shrink(call, task->pairs.frame->dim, &plan->kept);
        }
        memory_free(call, plan->kept.points);
    }
    *plan = (coreset_plan){.kept = all};
    return KDELB_OK;
}

static kdelb_status evaluate(scope *call, const problem *task, const void *prepared, row_list rows,
                             ledger *book)
{
    const coreset_plan *plan = prepared;
    return thinned_evaluate(call, task, &plan->kept, plan->norm * error_gain(task), rows, book);
}

const engine CORESET_ENGINE = {
    .admit = admit, .estimate = estimate, .prepare = prepare, .evaluate = evaluate};
