/* Finds the sources that matter to each careful sum: by a tree, or by screening all of them. */
#include "src/kde/careful.h"

#include "lib/call/memory.h"
#include "src/kde/careful_sum.h"

enum {
    TREE_TARGETS_PER_TASK = 16,
    /* Enough to hide the packing of each source, unless their sums would take this many values. */
    SCREENED_TARGETS_PER_TASK = 32 * TILE_ROWS,
    MOST_VALUES_PER_TASK = 1 << 18,
    /* The exact metric settles pairs on an edge, and is cheap up to here. */
    MOST_CHEAP_METRIC_DIMENSIONS = 32
};

static const double SECONDS_PER_PAIR = 5e-9;
static const double SECONDS_PER_AXIS = 0.4e-9;
/* The share of the pairs that the screen is expected to pass. */
static const double SCREENED_SHARE = 0.05;
/* A logarithm this far out lets few more pairs through the screen. */
static const double SCREEN_ERROR = 0.05;

typedef struct careful_job {
    const problem *task;
    const tree *index;
    row_list rows;
    size_t targets_per_task;
    ledger *book;
    const exact_metric *metric;
    tile_sum screened; /* the sources, with no weights */
} careful_job;

typedef struct pending {
    uint32_t node;
    double log_bound;
} pending;

typedef struct careful_workspace {
    careful_tools tools;
    careful_sum *sums;
    pending *stack;

    pair_tile screen;
    double *points; /* the targets, then their centre */
    double *cuts;   /* each target's least argument that is known not to matter */
    uint32_t *chosen;
} careful_workspace;

double careful_seconds(const problem *task, size_t targets)
{
    const tile_sum sum = problem_sum(task);
    const double each = SECONDS_PER_PAIR + SECONDS_PER_AXIS * (double)task->pairs.frame->dim;
    return (double)targets * (double)sum.count *
           (tile_pair_seconds(&sum, false) + SCREENED_SHARE * each);
}

static kdelb_status set_up(scope *call, const void *shared, void *workspace)
{
    const careful_job *work = shared;
    careful_workspace *space = workspace;
    const size_t targets = work->index ? 1 : work->targets_per_task;
    TRY(careful_tools_new(call, work->book, work->metric, &space->tools));
    TRY(careful_sums_new(call, work->task, targets, &space->sums));
    if (work->index) {
        ALLOCATE(call, space->stack, work->index->roots + work->index->levels + 1);
        return KDELB_OK;
    }
    TRY(tile_new(call, &work->screened, false, targets, &space->screen));
    ALLOCATE(call, space->points, (targets + 2) * work->task->pairs.frame->dim);
    ALLOCATE(call, space->cuts, targets);
    ALLOCATE(call, space->chosen, space->screen.capacity);
    return KDELB_OK;
}

/* ---- by a tree ---- */

static pending bound_node(const careful_job *work, size_t target, size_t node)
{
    const problem *task = work->task;
    const frame *coordinates = task->pairs.frame;
    const double *point = task->pairs.targets->working.values + target * coordinates->dim;
    const drift moved = pairing_drift(&task->pairs, frame_size_of(coordinates, point), false);
    const double r = range_widened(kernel_box_range(&coordinates->kernel, coordinates->dim, point,
                                                    point, tree_box(work->index, node)),
                                   moved)
                         .least;
    return (pending){(uint32_t)node, task->slope ? kernel_log_slope_beyond(task->slope, r)
                                                 : kernel_log_at(&coordinates->kernel, r)};
}

/* Pushes nodes so that the nearest comes off first. */
static void push_nodes(const careful_job *work, careful_workspace *space, span nodes, size_t *depth)
{
    const size_t base = *depth;
    for (size_t node = nodes.first; node < nodes.first + nodes.count; node++) {
        if (work->index->nodes[node].count > 0) {
            const pending entry = bound_node(work, space->sums->target, node);
            size_t at = (*depth)++;
            for (; at > base && space->stack[at - 1].log_bound > entry.log_bound; at--) {
                space->stack[at] = space->stack[at - 1];
            }
            space->stack[at] = entry;
        }
    }
}

static kdelb_status walk(scope *call, const careful_job *work, careful_workspace *space)
{
    const tree *index = work->index;
    careful_sum *sum = space->sums;
    double ignorable = careful_sum_ignorable(&space->tools, sum);
    size_t depth = 0;
    push_nodes(work, space, (span){0, index->roots}, &depth);
    while (depth > 0) {
        const pending next = space->stack[--depth];
        const tree_node *node = &index->nodes[next.node];
        if (next.log_bound <= ignorable) {
            sum->log_ignored = greater(sum->log_ignored, next.log_bound);
        } else if (node->child) {
            push_nodes(work, space, (span){node->child, 2}, &depth);
        } else {
            TRY(careful_sum_add(
                call, &space->tools, sum,
                (row_list){.index = index->order + node->first, .count = node->count}));
            ignorable = careful_sum_ignorable(&space->tools, sum);
        }
    }
    return KDELB_OK;
}

static kdelb_status walk_targets(scope *call, const void *shared, void *workspace, size_t task)
{
    const careful_job *work = shared;
    careful_workspace *space = workspace;
    const span piece = piece_at(work->rows.count, work->targets_per_task, task);
    for (size_t i = 0; i < piece.count; i++) {
        careful_sum_start(work->task, space->sums, row_at(work->rows, piece.first + i));
        TRY(walk(call, work, space));
        TRY(careful_sum_deliver(call, &space->tools, space->sums, work->book));
        TRY(scope_poll(call));
    }
    return KDELB_OK;
}

/* ---- by the pair tile's arguments ---- */

/* The nearest source goes first, since it decides how many of the others matter. */
static kdelb_status screen_row(scope *call, careful_workspace *space, size_t target, span sources,
                               const double *arguments)
{
    careful_sum *sum = &space->sums[target];
    double cut = space->cuts[target];
    size_t candidates = 0;
    for (size_t i = 0; i < sources.count; i++) {
        space->chosen[candidates] = (uint32_t)i;
        candidates += arguments[i] < cut;
    }
    if (candidates == 0) {
        return KDELB_OK;
    }
    size_t nearest = space->chosen[0];
    for (size_t k = 1; k < candidates; k++) {
        nearest = arguments[space->chosen[k]] < arguments[nearest] ? space->chosen[k] : nearest;
    }
    TRY(careful_sum_add(call, &space->tools, sum,
                        (row_list){.first = sources.first + nearest, .count = 1}));

    const double ignorable = careful_sum_ignorable(&space->tools, sum);
    double known_to_matter = -INFINITY;
    size_t kept = 0;
    for (size_t k = 0; k < candidates; k++) {
        const size_t i = space->chosen[k];
        if (i == nearest || arguments[i] >= cut) {
            continue;
        }
        if (arguments[i] > known_to_matter) {
            const double bound =
                tile_log_bound(&space->screen, space->tools.task->slope, arguments[i]);
            if (bound <= ignorable) {
                sum->log_ignored = greater(sum->log_ignored, bound);
                cut = arguments[i];
                continue;
            }
            known_to_matter = arguments[i];
        }
        space->chosen[kept++] = (uint32_t)(sources.first + i);
    }
    space->cuts[target] = cut;
    return careful_sum_add(call, &space->tools, sum,
                           (row_list){.index = space->chosen, .count = kept});
}

static kdelb_status screen_targets(scope *call, const void *shared, void *workspace, size_t task)
{
    const careful_job *work = shared;
    const frame *coordinates = work->task->pairs.frame;
    careful_workspace *space = workspace;
    pair_tile *screen = &space->screen;
    const span piece = piece_at(work->rows.count, work->targets_per_task, task);
    const row_list rows = rows_within(work->rows, piece.first, piece.count);
    tile_targets targets = {.points = rows_gather(work->task->pairs.targets->working.values,
                                                  coordinates->dim, rows, space->points),
                            .count = rows.count,
                            .centre = space->points + rows.count * coordinates->dim};
    tile_measure_targets(coordinates, &targets);
    const tile_recipe recipe =
        tile_recipe_within(&work->screened, &targets, false, SCREEN_ERROR, GREATEST_LEVEL);
    tile_start(screen, &recipe, &targets, NULL, NULL);
    for (size_t i = 0; i < rows.count; i++) {
        careful_sum_start(work->task, &space->sums[i], row_at(rows, i));
        space->cuts[i] = INFINITY;
    }
    for (size_t panel = 0; panel < pieces_of(work->screened.count, screen->capacity); panel++) {
        const span sources = piece_at(work->screened.count, screen->capacity, panel);
        tile_stage(screen, sources);
        for (size_t group = 0; group < pieces_of(rows.count, TILE_ROWS); group++) {
            const span some = piece_at(rows.count, TILE_ROWS, group);
            const double *arguments = tile_arguments(screen, some);
            for (size_t i = 0; i < some.count; i++) {
                TRY(screen_row(call, space, some.first + i, sources,
                               arguments + i * screen->capacity));
            }
        }
        TRY(scope_poll(call));
    }
    for (size_t i = 0; i < rows.count; i++) {
        TRY(careful_sum_deliver(call, &space->tools, &space->sums[i], work->book));
    }
    return KDELB_OK;
}

kdelb_status careful_evaluate(scope *call, const problem *task, const tree *sources, row_list rows,
                              ledger *book)
{
    const frame *space = task->pairs.frame;
    const packed *points = &task->pairs.sources->working;
    const size_t fitting = size_clamp(MOST_VALUES_PER_TASK / (space->dim + problem_width(task)), 1,
                                      SCREENED_TARGETS_PER_TASK);
    careful_job work = {
        .task = task,
        .index = sources,
        .rows = rows,
        .targets_per_task = sources ? TREE_TARGETS_PER_TASK : size_min(fitting, rows.count),
        .book = book,
        .screened = {.pairs = &task->pairs, .points = points->values, .count = points->rows}};
    exact_metric metric;
    if (space->kernel.family->has_edge &&
        (space->is_diagonal || space->dim <= MOST_CHEAP_METRIC_DIMENSIONS)) {
        TRY(exact_metric_new(call, space, &metric));
        work.metric = &metric;
    }
    const double seconds = careful_seconds(task, rows.count);
    scope_expect(call, seconds);
    return parallel_for(call, &(job){.tasks = pieces_of(rows.count, work.targets_per_task),
                                     .seconds = seconds,
                                     .shared = &work,
                                     .set_up = set_up,
                                     .workspace_size = sizeof(careful_workspace),
                                     .run = sources ? walk_targets : screen_targets});
}
