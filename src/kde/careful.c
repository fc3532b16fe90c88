#include "src/kde/careful.h"

#include <float.h>

#include "lib/call/memory.h"
#include "src/kernel/careful_pair.h"

enum {
    TARGETS_PER_TASK = 16,
    /* The exact metric settles pairs on an edge, and is cheap up to here. */
    MOST_CHEAP_METRIC_DIMENSIONS = 32
};

/* Terms this far below a column's sum so far are dropped; 2^31 of them are one rounding. */
static const double NEGLIGIBLE_TERM = 0x1p-84;
/* Beyond it, an error in a logarithm is no longer one of first order in its term. */
static const double GREATEST_LOG_ERROR = 0.1;
static const double SECONDS_PER_PAIR = 5e-9;
static const double SECONDS_PER_AXIS = 0.4e-9;

typedef struct careful_job {
    const problem *task;
    const tree *index;
    row_list rows;
    ledger *book;
    const exact_metric *metric;
    double log_negligible;
} careful_job;

/* One column's running sum, in units of exp(shift): the greatest kernel value among its terms. */
typedef struct running {
    bool is_started;
    twofold shift;
    double size;     /* the sum of the terms' sizes */
    double weighted; /* the same, each times its logarithm's distance from the shift */
    double cutoff;   /* of that distance */
} running;

typedef struct pending {
    uint32_t node;
    double log_bound;
} pending;

typedef struct careful_workspace {
    careful_pairs pairs;
    running *columns;
    twofold *sums;
    double *direction;
    finding *findings;
    pending *stack;
} careful_workspace;

double careful_seconds(const problem *task, size_t targets)
{
    return (double)targets * (double)task->pairs.sources->working.rows *
           (SECONDS_PER_PAIR + SECONDS_PER_AXIS * (double)task->pairs.frame->dim);
}

static size_t components_of(const problem *task)
{
    return task->slope ? task->pairs.frame->dim + 1 : 1;
}

static kdelb_status set_up(scope *call, const void *shared, void *workspace)
{
    const careful_job *work = shared;
    const problem *task = work->task;
    careful_workspace *space = workspace;
    ALLOCATE(call, space->columns, task->weights->columns);
    ALLOCATE(call, space->sums, problem_width(task));
    ALLOCATE(call, space->findings, problem_width(task));
    ALLOCATE(call, space->direction, components_of(task));
    if (work->index) {
        ALLOCATE(call, space->stack, work->index->roots + work->index->levels + 1);
    }
    const kdelb_kernel *profile = task->slope ? &task->slope->profile : &task->pairs.frame->kernel;
    return careful_pairs_new(call, &task->pairs, profile, work->metric, &space->pairs);
}

/* Sets the gradient's direction with its greatest component scaled to 1, and moves the rest of its
 * size into the logarithm. */
static void set_direction(const problem *task, size_t target, size_t source, double *direction,
                          twofold *logarithm)
{
    const frame *space = task->pairs.frame;
    const double *from = task->pairs.targets->working.values + target * space->dim;
    const double *to = task->pairs.sources->working.values + source * space->dim;
    double widest = 0;
    for (size_t axis = 0; axis < space->dim; axis++) {
        const double toward = to[axis] - from[axis];
        direction[axis] = space->kernel.family->geometry == GEOMETRY_MANHATTAN
                              ? (toward > 0) - (toward < 0)
                              : toward * space->kernel.stretch;
        widest = greater(widest, fabs(direction[axis]));
    }
    for (size_t axis = 0; axis < space->dim; axis++) {
        direction[axis] /= widest;
    }
    accumulate(logarithm, log(widest / task->slope->peak));
    logarithm->high = widest > 0 ? logarithm->high : -INFINITY;
}

static double distance_above(twofold logarithm, twofold shift)
{
    return (logarithm.high - shift.high) + (logarithm.low - shift.low);
}

static void add_term(running *column, twofold *sums, const double *direction, size_t components,
                     double weight, twofold logarithm)
{
    double above = column->is_started ? distance_above(logarithm, column->shift) : INFINITY;
    if (above > 0) {
        const double shrink = exp(-above);
        for (size_t i = 0; i < components; i++) {
            sums[i] = (twofold){sums[i].high * shrink, sums[i].low * shrink};
        }
        /* A rescaling rounds like a term at that distance would, and twice more. */
        column->weighted =
            shrink > 0 ? (column->weighted + (above + 2) * column->size) * shrink : 0;
        column->size *= shrink;
        column->shift = logarithm;
        column->is_started = true;
        column->cutoff = log(NEGLIGIBLE_TERM * (column->size + fabs(weight)));
        above = 0;
    }
    if (above < column->cutoff) {
        return;
    }
    const double term = weight * exp(above);
    for (size_t i = 0; i < components; i++) {
        accumulate(&sums[i], term * direction[i]);
    }
    column->size += fabs(term);
    column->weighted -= above * fabs(term);
}

static kdelb_status add_sources(scope *call, const problem *task, careful_workspace *space,
                                row_list sources)
{
    const size_t components = components_of(task);
    const size_t target = space->pairs.target;
    for (size_t batch = 0; batch < pieces_of(sources.count, CAREFUL_BATCH); batch++) {
        const span piece = piece_at(sources.count, CAREFUL_BATCH, batch);
        const row_list rows = rows_within(sources, piece.first, piece.count);
        careful_pairs_evaluate(&space->pairs, rows);
        for (size_t i = 0; i < rows.count; i++) {
            const size_t source = row_at(rows, i);
            twofold logarithm = space->pairs.logarithms[i];
            if (task->slope && logarithm.high > -INFINITY) {
                set_direction(task, target, source, space->direction, &logarithm);
            }
            if (logarithm.high == -INFINITY || (task->leaves_one_out && source == target)) {
                continue;
            }
            const double *weights = strided_row(task->weights->values, source);
            for (size_t col = 0; col < task->weights->columns; col++) {
                if (weights[col] != 0) {
                    add_term(&space->columns[col], space->sums + col * components, space->direction,
                             components, weights[col], logarithm);
                }
            }
        }
        if (batch % 64 == 63) {
            TRY(scope_poll(call));
        }
    }
    return KDELB_OK;
}

/* The logarithm of a kernel value that may be ignored, at all the sources together. */
static double log_ignorable(const careful_job *work, const careful_workspace *space)
{
    const problem *task = work->task;
    double least = INFINITY;
    for (size_t col = 0; col < task->weights->columns; col++) {
        const running *column = &space->columns[col];
        if (task->weights->column[col].is_gauge) {
            least = lesser(least, column->shift.high +
                                      log(column->size / task->weights->column[col].norm));
        }
    }
    const double relative = task->rel > 0 ? log(task->rel) + lesser(least, 0) : -INFINITY;
    return greater(greater(log(task->eps), relative), work->log_negligible) -
           log(4 * task->weights->total_mass);
}

static pending bound_node(const careful_job *work, const careful_workspace *space, size_t node)
{
    const problem *task = work->task;
    const frame *coordinates = task->pairs.frame;
    const double *point =
        task->pairs.targets->working.values + space->pairs.target * coordinates->dim;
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
            const pending entry = bound_node(work, space, node);
            size_t at = (*depth)++;
            for (; at > base && space->stack[at - 1].log_bound > entry.log_bound; at--) {
                space->stack[at] = space->stack[at - 1];
            }
            space->stack[at] = entry;
        }
    }
}

/* Sets `log_ignored` to the greatest logarithm of a kernel value that was left out. */
static kdelb_status walk(scope *call, const careful_job *work, careful_workspace *space,
                         double *log_ignored)
{
    const tree *index = work->index;
    double ignorable = log_ignorable(work, space);
    size_t depth = 0;
    push_nodes(work, space, (span){0, index->roots}, &depth);
    while (depth > 0) {
        const pending next = space->stack[--depth];
        const tree_node *node = &index->nodes[next.node];
        if (next.log_bound <= ignorable) {
            *log_ignored = greater(*log_ignored, next.log_bound);
        } else if (node->child) {
            push_nodes(work, space, (span){node->child, 2}, &depth);
        } else {
            TRY(add_sources(call, work->task, space,
                            (row_list){.index = index->order + node->first, .count = node->count}));
            ignorable = log_ignorable(work, space);
        }
    }
    return KDELB_OK;
}

static void gather_findings(const problem *task, careful_workspace *space, double log_ignored)
{
    const size_t components = components_of(task);
    const pair_error each = space->pairs.error;
    /* A gradient's direction joins the logarithm, with the rounding of a number up to 300. */
    const double fixed = each.fixed + DOUBLE_ROUNDING * (task->slope ? 1000 : 8);
    for (size_t col = 0; col < task->weights->columns; col++) {
        const running *column = &space->columns[col];
        const double norm = task->weights->column[col].norm;
        const twofold shift = column->is_started      ? column->shift
                              : isfinite(log_ignored) ? (twofold){log_ignored, 0}
                                                      : (twofold){0, 0};
        const double at_shift = fixed + each.growth * (fabs(shift.high) + (task->slope ? 300 : 0));
        double error = 1.125 * (at_shift * column->size +
                                (each.growth + 2 * DOUBLE_ROUNDING) * column->weighted) +
                       2 * exp(distance_above((twofold){log_ignored, 0}, shift)) * norm +
                       (column->is_started ? norm * DBL_MIN : 0);
        if (!(at_shift + each.growth * 1000 <= GREATEST_LOG_ERROR)) {
            error = INFINITY;
        }
        for (size_t i = 0; i < components; i++) {
            space->findings[col * components + i] =
                (finding){.value = twofold_value(space->sums[col * components + i]),
                          .error = error,
                          .least = greater(column->size - error, 0),
                          .shift = shift};
        }
    }
}

static kdelb_status sum_targets(scope *call, const void *shared, void *workspace,
                                size_t task_number)
{
    const careful_job *work = shared;
    const problem *task = work->task;
    careful_workspace *space = workspace;
    const span piece = piece_at(work->rows.count, TARGETS_PER_TASK, task_number);
    space->direction[components_of(task) - 1] = 1;
    for (size_t i = 0; i < piece.count; i++) {
        const size_t target = row_at(work->rows, piece.first + i);
        memset(space->columns, 0, task->weights->columns * sizeof *space->columns);
        memset(space->sums, 0, problem_width(task) * sizeof *space->sums);
        careful_pairs_aim(&space->pairs, target);
        double log_ignored = -INFINITY;
        TRY(work->index ? walk(call, work, space, &log_ignored)
                        : add_sources(call, task, space,
                                      (row_list){.count = task->pairs.sources->working.rows}));
        gather_findings(task, space, log_ignored);
        TRY(ledger_deliver_findings(call, work->book, target, space->findings));
        TRY(scope_poll(call));
    }
    return KDELB_OK;
}

kdelb_status careful_evaluate(scope *call, const problem *task, const tree *sources, row_list rows,
                              ledger *book)
{
    const frame *space = task->pairs.frame;
    careful_job work = {task, sources, rows, book, NULL, ledger_log_negligible(book)};
    exact_metric metric;
    if (space->kernel.family->has_edge &&
        (space->is_diagonal || space->dim <= MOST_CHEAP_METRIC_DIMENSIONS)) {
        TRY(exact_metric_new(call, space, &metric));
        work.metric = &metric;
    }
    const double seconds = careful_seconds(task, rows.count);
    scope_expect(call, seconds);
    return parallel_for(call, &(job){.tasks = pieces_of(rows.count, TARGETS_PER_TASK),
                                     .seconds = seconds,
                                     .shared = &work,
                                     .set_up = set_up,
                                     .workspace_size = sizeof(careful_workspace),
                                     .run = sum_targets});
}
