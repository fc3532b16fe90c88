#include "src/kde/engines/tree/tree.h"

#include "lib/call/memory.h"
#include "src/kde/dense.h"
#include "src/kde/survey.h"

enum {
    LEAST_LEAF = 64,
    MOST_LEAF = 768,
    TASKS = 512
};

static const double UNPRUNED_WASTE = 0.3;
static const double SECONDS_TO_SET_UP = 4e-6;
static const double SECONDS_PER_BLOCK = 3.5e-6;
static const double SECONDS_PER_LEAF = 200e-9; /* a full leaf's worth of sources, opened */
static const double SECONDS_PER_TARGET = 12e-9;

/* Leaves grow with the dimension, as boxes prune less and each source costs more to pack. */
static size_t source_leaf_size(const problem *task)
{
    return size_clamp(16 * task->pairs.frame->dim, LEAST_LEAF, MOST_LEAF);
}

/* Few targets lie far apart, and a block of them would reach most of the sources. */
static size_t target_leaf_size(const problem *task, size_t targets)
{
    const size_t dim = task->pairs.frame->dim;
    const double share = (double)targets / (double)task->pairs.sources->working.rows;
    const double full = (double)size_clamp(32 * dim, LEAST_LEAF, MOST_LEAF);
    return size_max((size_t)(full * lesser(2 * sqrt(share), 1)), 1);
}

static kdelb_status admit(scope *call, const problem *task)
{
    const kdelb_kernel *kernel = &task->pairs.frame->kernel;
    if (kernel->custom || kernel->family->geometry == GEOMETRY_DOT) {
        return FAIL(
            call, KDELB_ERROR_UNSUPPORTED,
            "the tree method bounds a built-in kernel by distance, which the %s kernel does "
            "not allow",
            kernel->family->name);
    }
    return KDELB_OK;
}

/* The share of the sources that a block must open to cover the `share` within reach of a target:
 * its own width and a leaf's are added along each axis. Groups do better than boxes would. */
static double share_opened(const problem *task, size_t targets, double share)
{
    const double sources = (double)task->pairs.sources->working.rows;
    const double axes = lesser((double)task->pairs.frame->dim, 4);
    const double own = (double)target_leaf_size(task, targets) / (double)targets;
    const double leaf = (double)source_leaf_size(task) / sources;
    const double width = pow(share, 1 / axes) + 0.55 * (pow(own, 1 / axes) + pow(leaf, 1 / axes));
    return lesser(pow(width, axes), share + (1 - share) * (groups_wanted(task) ? 0.3 : 1));
}

static double pair_seconds(const problem *task, size_t targets)
{
    const size_t sources = task->pairs.sources->working.rows;
    const size_t block_size = size_max(2 * target_leaf_size(task, targets) / 3, 1);
    const double for_nodes = SECONDS_PER_LEAF * (double)sources / (double)source_leaf_size(task);
    return (dense_seconds(task, sources, block_size) + for_nodes) / (double)sources /
           (double)block_size;
}

static double walk_seconds(const problem *task, const survey *sample, size_t targets)
{
    const kdelb_kernel *kernel = &task->pairs.frame->kernel;
    const double goal = greater(problem_absolute_goal(task), 1e-300);
    if (!task->slope && 1 - kernel_at(kernel, task->pairs.reach) < goal) {
        return 0;
    }
    /* In many dimensions the bound on a distance is well short of the distance. */
    const double looseness = groups_wanted(task) ? 1.25 : 1;
    const double outer =
        looseness * kernel_reach(kernel, task->is_plan_fixed ? goal / 2 : 10 * goal);
    const double inner = task->slope ? outer : looseness * kernel_reach(kernel, 1e4 * goal);
    const double float_saving = block_allows_float(task) && goal < 2e-5 ? 0.45 : 0;
    double shares = 0;
    for (size_t i = 0; i < sample->targets; i++) {
        const double opened = share_opened(task, targets, survey_share_within(sample, i, outer));
        const double in_double = share_opened(task, targets, survey_share_within(sample, i, inner));
        /* Where little is left out, the blocks are mostly too wide for float as well. */
        const double waste = groups_wanted(task) ? UNPRUNED_WASTE * opened * opened : 0;
        shares += waste + opened - float_saving * (opened - in_double);
    }
    return shares / (double)sample->targets * (double)targets *
           (double)task->pairs.sources->working.rows * pair_seconds(task, targets);
}

double tree_overhead_seconds(const problem *task, size_t targets, bool is_prepared)
{
    const size_t dim = task->pairs.frame->dim;
    const size_t sources = task->pairs.sources->working.rows;
    const size_t leaf = target_leaf_size(task, targets);
    const double for_sources = tree_build_seconds(sources, dim, source_leaf_size(task)) +
                               groups_seconds(task, sources + 100 * groups_wanted(task));
    return SECONDS_TO_SET_UP + (is_prepared ? 0 : for_sources) + groups_seconds(task, targets) +
           tree_build_seconds(targets, dim, leaf) + SECONDS_PER_TARGET * (double)targets +
           SECONDS_PER_BLOCK * (double)pieces_of(targets, leaf);
}

static kdelb_status estimate(scope *call, const problem *task, row_list rows, const void *earlier,
                             double to_beat, double *seconds)
{
    *seconds = tree_overhead_seconds(task, rows.count, earlier != NULL);
    if (*seconds < to_beat) {
        survey sample;
        TRY(survey_take(call, task, rows, to_beat, &sample));
        *seconds += walk_seconds(task, &sample, rows.count);
    }
    return KDELB_OK;
}

static kdelb_status prepare(scope *call, const problem *task, const void *earlier, const void **out)
{
    tree_plan *plan = NULL;
    ALLOCATE(call, plan, 1);
    *out = plan;
    if (earlier) {
        *plan = *(const tree_plan *)earlier;
    } else {
        const packed *sources = &task->pairs.sources->working;
        TRY(groups_choose_centres(call, task, &plan->centres));
        TRY(groups_assign(call, task, &plan->centres, sources->values,
                          (row_list){.count = sources->rows}, &plan->groups));
        TRY(index_build(call, task, source_leaf_size(task), plan->groups.labels,
                        plan->centres.count, &plan->index));
    }
    return index_weigh(call, task, &plan->index);
}

const tree *tree_of_plan(const void *plan)
{
    return &((const tree_plan *)plan)->index.tree;
}

/* A piece of a leaf. Only a leaf of equal points has more than one. */
typedef struct leaf_piece {
    uint32_t leaf, first, count;
} leaf_piece;

typedef struct walks {
    tree_job shared;
    leaf_piece *pieces;
    size_t count, per_task;
} walks;

/* Depth first, so that consecutive blocks are neighbours and share their sources in cache. */
static kdelb_status list_pieces(scope *call, walks *work)
{
    const tree *targets = &work->shared.targets;
    const size_t size = work->shared.block_size;
    uint32_t *stack = NULL;
    ALLOCATE(call, stack, targets->roots + targets->levels);
    ALLOCATE(call, work->pieces, targets->node_count + targets->count / size);
    size_t depth = 0;
    while (depth < targets->roots) {
        stack[depth] = (uint32_t)depth;
        depth++;
    }
    while (depth > 0) {
        const uint32_t number = stack[--depth];
        const tree_node node = targets->nodes[number];
        if (node.child) {
            stack[depth++] = node.child + 1;
            stack[depth++] = node.child;
        }
        for (size_t i = 0; !node.child && i < pieces_of(node.count, size); i++) {
            const span piece = piece_at(node.count, size, i);
            work->pieces[work->count++] =
                (leaf_piece){number, node.first + (uint32_t)piece.first, (uint32_t)piece.count};
        }
    }
    return KDELB_OK;
}

static kdelb_status set_up(scope *call, const void *shared, void *workspace)
{
    return walker_new(call, &((const walks *)shared)->shared, workspace);
}

static kdelb_status walk_pieces(scope *call, const void *shared, void *workspace, size_t task)
{
    const walks *work = shared;
    const span some = piece_at(work->count, work->per_task, task);
    for (const leaf_piece *piece = work->pieces + some.first;
         piece < work->pieces + some.first + some.count; piece++) {
        TRY(walk_block(call, workspace, piece->leaf, (span){piece->first, piece->count}));
    }
    return KDELB_OK;
}

static kdelb_status evaluate(scope *call, const problem *task, const void *prepared, row_list rows,
                             ledger *book)
{
    const tree_plan *plan = prepared;
    const packed *targets = &task->pairs.targets->working;
    walks work = {.shared = {.task = task,
                             .plan = plan,
                             .sum = index_sum(task, &plan->index),
                             .targets = plan->index.tree,
                             .target_groups = plan->groups,
                             .block_size = source_leaf_size(task),
                             .book = book}};
    if (task->pairs.targets != task->pairs.sources || rows.index) {
        tree_job *shared = &work.shared;
        shared->block_size = target_leaf_size(task, rows.count);
        TRY(groups_assign(call, task, &plan->centres, targets->values, rows,
                          &shared->target_groups));
        TRY(tree_build(call,
                       &(tree_input){targets->values, targets->cols, rows, shared->block_size,
                                     shared->target_groups.labels, plan->centres.count},
                       &shared->targets));
    }
    TRY(list_pieces(call, &work));
    work.per_task = pieces_of(work.count, TASKS);
    double seconds = 0;
    if (work.count > 1) {
        const double likely = SECONDS_PER_BLOCK * (double)work.count;
        survey sample;
        TRY(survey_take(call, task, rows, likely, &sample));
        seconds = likely + walk_seconds(task, &sample, rows.count);
    }
    return parallel_for(call, &(job){.tasks = pieces_of(work.count, work.per_task),
                                     .seconds = seconds,
                                     .shared = &work,
                                     .set_up = set_up,
                                     .workspace_size = sizeof(walker),
                                     .run = walk_pieces});
}

const engine TREE_ENGINE = {admit, estimate, prepare, evaluate};
