#include "src/kde/dense.h"

#include "lib/call/memory.h"
#include "src/kde/block.h"

enum {
    /* Enough targets to hide the packing of each source, while they stay in the last cache. */
    MOST_BLOCK_TARGETS = 256 * TILE_ROWS,
    MOST_BLOCK_VALUES = 1 << 20,
    LEAST_BLOCKS = 12,
    TARGETS_PER_AXIS = 24,
    /* With fewer blocks than this, the sources are cut into slabs too, to keep threads busy. */
    LEAST_TASKS = 32,
    LEAST_SLAB = 2048
};

/* Float is likely to meet a goal from here up. */
static const double LIKELY_FLOAT_GOAL = 2e-5;
static const double SECONDS_PER_PACKED_VALUE = 0.25e-9;
static const double SECONDS_PER_TARGET = 12e-9;

typedef struct dense_job {
    const problem *task;
    const tile_sum *sum;
    row_list rows;
    double share, error;
    ledger *book;
    size_t block_size, slabs, slab_size;
    twofold *slab_sums; /* slabs x rows x (width + 1), the last being the error */
} dense_job;

static size_t block_size_for(const problem *task, size_t targets)
{
    const size_t values_each = task->pairs.frame->dim + 4 * problem_width(task);
    const size_t most = size_clamp(MOST_BLOCK_VALUES / values_each, TILE_ROWS, MOST_BLOCK_TARGETS);
    /* Few targets make smaller blocks, for the threads' sake, as far as the cost of packing allows.
     */
    const size_t least = TARGETS_PER_AXIS * size_max(task->pairs.frame->dim, 8);
    const size_t size = size_min(size_max(targets / LEAST_BLOCKS, least), most);
    const size_t even = pieces_of(targets, pieces_of(targets, size));
    return size_min(TILE_ROWS * pieces_of(even, TILE_ROWS), targets);
}

double dense_seconds(const problem *task, size_t sources, size_t targets)
{
    const tile_sum sum = problem_sum(task);
    const bool is_single =
        block_may_use_float(task) && greater(task->eps, task->rel) >= LIKELY_FLOAT_GOAL;
    const double packed_values = (double)pieces_of(targets, block_size_for(task, targets)) *
                                 (double)sources *
                                 (double)(task->pairs.frame->dim + sum.columns + 5);
    return (double)sources * (double)targets * tile_pair_seconds(&sum, is_single) +
           SECONDS_PER_PACKED_VALUE * packed_values + SECONDS_PER_TARGET * (double)targets;
}

static kdelb_status set_up(scope *call, const void *shared, void *workspace)
{
    const dense_job *work = shared;
    const problem *task = work->task;
    /* Points that stand in for the sources have no target's own term to leave out. */
    const bool leaves_own_out =
        task->leaves_one_out && work->sum->points == task->pairs.sources->working.values;
    return block_new(call, task, work->sum, work->block_size, block_may_use_float(task),
                     leaves_own_out, workspace);
}

static pair_tile *start_block(const dense_job *work, block *targets, span rows)
{
    block_aim(targets, rows_within(work->rows, rows.first, rows.count), NULL, NULL);
    return block_start_fastest(targets, work->share);
}

static kdelb_status finish_block(scope *call, const dense_job *work, block *targets,
                                 const pair_tile *pairs)
{
    return block_deliver(call, targets, work->book, pairs->recipe.error, work->error);
}

static kdelb_status sum_slab(scope *call, const void *shared, void *workspace, size_t task)
{
    const dense_job *work = shared;
    block *targets = workspace;
    const size_t slab = task % work->slabs;
    const span rows = piece_at(work->rows.count, work->block_size, task / work->slabs);
    pair_tile *pairs = start_block(work, targets, rows);
    if (isfinite(pairs->recipe.error.fixed)) {
        TRY(tile_add(call, pairs, piece_at(work->sum->count, work->slab_size, slab)));
        TRY(tile_flush(call, pairs));
    }
    if (work->slabs == 1) {
        return finish_block(call, work, targets, pairs);
    }
    const size_t width = targets->width;
    for (size_t i = 0; i < rows.count; i++) {
        twofold *kept = work->slab_sums + (slab * work->rows.count + rows.first + i) * (width + 1);
        memcpy(kept, targets->sums + i * width, width * sizeof *kept);
        kept[width] = (twofold){targets->errors[i], 0};
    }
    return KDELB_OK;
}

static kdelb_status join_slabs(scope *call, const void *shared, void *workspace, size_t task)
{
    const dense_job *work = shared;
    block *targets = workspace;
    const span rows = piece_at(work->rows.count, work->block_size, task);
    const pair_tile *pairs = start_block(work, targets, rows);
    const size_t width = targets->width;
    for (size_t slab = 0; slab < work->slabs; slab++) {
        for (size_t i = 0; i < rows.count; i++) {
            const twofold *kept =
                work->slab_sums + (slab * work->rows.count + rows.first + i) * (width + 1);
            for (size_t col = 0; col < width; col++) {
                accumulate(&targets->sums[i * width + col], twofold_value(kept[col]));
            }
            targets->errors[i] += kept[width].high;
        }
    }
    return finish_block(call, work, targets, pairs);
}

kdelb_status dense_evaluate(scope *call, const problem *task, const tile_sum *sum, row_list rows,
                            double share, double error, ledger *book)
{
    const size_t block_size = block_size_for(task, rows.count);
    const size_t blocks = pieces_of(rows.count, block_size);
    dense_job work = {.task = task,
                      .sum = sum,
                      .rows = rows,
                      .share = share,
                      .error = error,
                      .book = book,
                      .block_size = block_size};
    /* A single target is a query whose caller cares for latency, and it starts no thread. */
    const size_t slabs =
        rows.count == 1 ? 1 : size_min(pieces_of(LEAST_TASKS, blocks), sum->count / LEAST_SLAB);
    work.slab_size = size_max(pieces_of(sum->count, size_max(slabs, 1)), 1);
    work.slabs = size_max(pieces_of(sum->count, work.slab_size), 1);
    if (work.slabs > 1) {
        ALLOCATE(call, work.slab_sums, work.slabs * rows.count * (problem_width(task) + 1));
    }
    job tasks = {.tasks = blocks * work.slabs,
                 .seconds = dense_seconds(task, sum->count, rows.count),
                 .shared = &work,
                 .set_up = set_up,
                 .workspace_size = sizeof(block),
                 .run = sum_slab,
                 .calls_back = task->pairs.frame->kernel.custom != NULL};
    TRY(parallel_for(call, &tasks));
    if (work.slabs == 1) {
        return KDELB_OK;
    }
    tasks.tasks = blocks;
    tasks.seconds = 0;
    tasks.run = join_slabs;
    return parallel_for(call, &tasks);
}
