#include "src/kde/block.h"

#include "lib/call/memory.h"

/* Float's summation alone loses more than this. */
static const double LEAST_FLOAT_GOAL = 2e-6;

/* Under a relative goal, the level of the pairs that make up a sum: for most targets, and for one
 * that has missed already. */
static const double TYPICAL_LEVEL = 16;
static const double RETRY_LEVEL = 200;

bool block_allows_float(const problem *task)
{
    return !task->is_retry && !task->is_plan_fixed && !task->slope &&
           !task->pairs.frame->kernel.custom;
}

bool block_may_use_float(const problem *task)
{
    return greater(task->eps, task->rel) >= LEAST_FLOAT_GOAL && block_allows_float(task);
}

kdelb_status block_new(scope *call, const problem *task, const tile_sum *sum, size_t most_targets,
                       bool has_float, bool leaves_own_out, block *out)
{
    const size_t dim = task->pairs.frame->dim;
    *out = (block){.task = task, .sum = sum, .width = problem_width(task), .has_float = has_float};
    ALLOCATE(call, out->sums, size_product(most_targets, out->width));
    ALLOCATE(call, out->errors, most_targets * (1 + out->width + dim) + 2 * dim);
    out->values = out->errors + most_targets;
    out->gathered = out->values + most_targets * out->width;
    out->targets.centre = out->gathered + most_targets * dim;
    if (leaves_own_out) {
        ALLOCATE(call, out->own, most_targets);
    }
    if (has_float) {
        TRY(tile_new(call, sum, true, most_targets, &out->in_float));
    }
    return tile_new(call, sum, false, most_targets, &out->in_double);
}

void block_aim(block *work, row_list rows, const double *points, const uint32_t *positions)
{
    const frame *space = work->task->pairs.frame;
    const double *all = work->task->pairs.targets->working.values;
    for (size_t i = 0; work->own && i < rows.count; i++) {
        work->own[i] = positions ? positions[row_at(rows, i)] : (uint32_t)row_at(rows, i);
    }
    work->rows = rows;
    work->targets.points = points ? points : rows_gather(all, space->dim, rows, work->gathered);
    work->targets.count = rows.count;
    work->targets.own = work->own;
    tile_measure_targets(space, &work->targets);
    memset(work->sums, 0, rows.count * work->width * sizeof *work->sums);
    memset(work->errors, 0, rows.count * sizeof *work->errors);
}

static double level_of(const problem *task)
{
    return task->is_retry ? RETRY_LEVEL : task->eps >= task->rel ? 1 : TYPICAL_LEVEL;
}

pair_tile *block_start(block *work, bool is_single, double allowed)
{
    const problem *task = work->task;
    const tile_recipe recipe =
        tile_recipe_within(work->sum, &work->targets, is_single, allowed, level_of(task));
    pair_tile *chosen = is_single ? &work->in_float : &work->in_double;
    tile_start(chosen, &recipe, &work->targets, work->sums, work->errors);
    return chosen;
}

pair_tile *block_start_fastest(block *work, double share)
{
    const problem *task = work->task;
    const double allowed = share * greater(task->eps, task->rel);
    if (work->has_float && block_may_use_float(task)) {
        pair_tile *single = block_start(work, true, allowed);
        if (tile_recipe_error(work->sum, &single->recipe, level_of(task)) <= allowed) {
            return single;
        }
    }
    return block_start(work, false, allowed);
}

kdelb_status block_deliver(scope *call, block *work, ledger *book, pair_error relative,
                           double error)
{
    const weight_table *weights = work->task->weights;
    const size_t per_column = work->width / weights->columns;
    bool is_error_common = true;
    const double first_error = work->errors[0];
    for (size_t i = 0; i < work->rows.count; i++) {
        is_error_common &= work->errors[i] == first_error;
        work->errors[i] += error;
    }
    /* What the exponential's clamp leaves of sources far away is shown as the zero that it is. */
    for (size_t col = 0; col < work->width; col++) {
        const double floor = relative.floor * weights->column[col / per_column].norm;
        for (size_t at = col; at < work->rows.count * work->width; at += work->width) {
            const double value = twofold_value(work->sums[at]);
            work->values[at] = fabs(value) <= floor ? 0 : value;
        }
    }
    relative.floor *= 2;
    return ledger_deliver(call, book,
                          &(estimates){.rows = work->rows,
                                       .sums = work->values,
                                       .errors = {work->errors, !is_error_common},
                                       .relative = relative,
                                       .includes_self = !work->own});
}
