#include "src/kde/careful_sum.h"

#include <float.h>

#include "lib/call/memory.h"

/* Terms this far below a column's sum so far are dropped; 2^31 of them are one rounding. */
static const double NEGLIGIBLE_TERM = 0x1p-84;

/* One column's running sum, in units of exp(shift): the greatest kernel value among its terms. */
typedef struct running {
    bool is_started;
    twofold shift;
    double size;     /* the sum of the terms' sizes */
    double weighted; /* the same, each times its logarithm's distance from the shift */
    double cutoff;   /* of that distance */
} running;

static size_t components_of(const problem *task)
{
    return task->slope ? task->pairs.frame->dim + 1 : 1;
}

kdelb_status careful_tools_new(scope *call, const ledger *book, const exact_metric *metric,
                               careful_tools *out)
{
    const problem *task = book->task;
    out->task = task;
    out->log_negligible = ledger_log_negligible(book);
    ALLOCATE(call, out->findings, problem_width(task));
    ALLOCATE(call, out->direction, components_of(task));
    out->direction[components_of(task) - 1] = 1;
    const kdelb_kernel *profile = task->slope ? &task->slope->profile : &task->pairs.frame->kernel;
    return careful_pairs_new(call, &task->pairs, profile, metric, &out->pairs);
}

kdelb_status careful_sums_new(scope *call, const problem *task, size_t count, careful_sum **out)
{
    running *columns = NULL;
    twofold *sums = NULL;
    ALLOCATE(call, *out, count);
    ALLOCATE(call, columns, count * task->weights->columns);
    ALLOCATE(call, sums, count * problem_width(task));
    for (size_t i = 0; i < count; i++) {
        (*out)[i].columns = columns + i * task->weights->columns;
        (*out)[i].sums = sums + i * problem_width(task);
    }
    return KDELB_OK;
}

void careful_sum_start(const problem *task, careful_sum *sum, size_t target)
{
    memset(sum->columns, 0, task->weights->columns * sizeof *sum->columns);
    memset(sum->sums, 0, problem_width(task) * sizeof *sum->sums);
    *sum = (careful_sum){.target = target,
                         .columns = sum->columns,
                         .sums = sum->sums,
                         .least_argument = INFINITY,
                         .log_ignored = -INFINITY};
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

kdelb_status careful_sum_add(scope *call, careful_tools *tools, careful_sum *sum, row_list sources)
{
    const problem *task = tools->task;
    const size_t components = components_of(task);
    const size_t target = sum->target;
    careful_pairs_aim(&tools->pairs, target);
    for (size_t batch = 0; batch < pieces_of(sources.count, CAREFUL_BATCH); batch++) {
        const span piece = piece_at(sources.count, CAREFUL_BATCH, batch);
        const row_list rows = rows_within(sources, piece.first, piece.count);
        careful_pairs_evaluate(&tools->pairs, rows);
        for (size_t i = 0; i < rows.count; i++) {
            const size_t source = row_at(rows, i);
            twofold logarithm = tools->pairs.logarithms[i];
            if (task->slope && logarithm.high > -INFINITY) {
                set_direction(task, target, source, tools->direction, &logarithm);
            }
            sum->is_unsettled |= isnan(logarithm.high);
            if (!(logarithm.high > -INFINITY) || (task->leaves_one_out && source == target)) {
                continue;
            }
            sum->least_argument = lesser(sum->least_argument, tools->pairs.arguments[i]);
            const double *weights = strided_row(task->weights->values, source);
            for (size_t col = 0; col < task->weights->columns; col++) {
                if (weights[col] != 0) {
                    add_term(&sum->columns[col], sum->sums + col * components, tools->direction,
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

double careful_sum_ignorable(const careful_tools *tools, const careful_sum *sum)
{
    const problem *task = tools->task;
    double least = INFINITY;
    for (size_t col = 0; col < task->weights->columns; col++) {
        const running *column = &sum->columns[col];
        if (task->weights->column[col].is_gauge) {
            least = lesser(least, column->shift.high +
                                      log(column->size / task->weights->column[col].norm));
        }
    }
    const double relative =
        task->rel > 0 ? log(task->rel) + (least < INFINITY ? least : 0) : -INFINITY;
    return greater(greater(log(task->eps), relative), tools->log_negligible) -
           log(4 * task->weights->total_mass);
}

kdelb_status careful_sum_deliver(scope *call, careful_tools *tools, const careful_sum *sum,
                                 ledger *book)
{
    const problem *task = tools->task;
    const double log_ignored = sum->log_ignored;
    const size_t components = components_of(task);
    careful_pairs_aim(&tools->pairs, sum->target);
    const pair_error each = careful_pairs_error(&tools->pairs, sum->least_argument);
    /* A gradient's direction joins the logarithm, with the rounding of a number up to 300. */
    const double fixed = each.fixed + DOUBLE_ROUNDING * (task->slope ? 1000 : 8);
    for (size_t col = 0; col < task->weights->columns; col++) {
        const running *column = &sum->columns[col];
        const double norm = task->weights->column[col].norm;
        const twofold shift = column->is_started      ? column->shift
                              : isfinite(log_ignored) ? (twofold){log_ignored, 0}
                                                      : (twofold){0, 0};
        const double at_shift = fixed + each.growth * (fabs(shift.high) + (task->slope ? 300 : 0));
        double error = LOG_ERROR_MARGIN * (at_shift * column->size +
                                           (each.growth + 2 * DOUBLE_ROUNDING) * column->weighted) +
                       2 * exp(distance_above((twofold){log_ignored, 0}, shift)) * norm +
                       (column->is_started ? norm * DBL_MIN : 0);
        if (sum->is_unsettled || !(at_shift + each.growth * 1000 <= GREATEST_LOG_ERROR)) {
            error = INFINITY;
        }
        for (size_t i = 0; i < components; i++) {
            tools->findings[col * components + i] =
                (finding){.value = twofold_value(sum->sums[col * components + i]),
                          .error = error,
                          .least = greater(column->size - error, 0),
                          .shift = shift};
        }
    }
    return ledger_deliver_findings(call, book, sum->target, tools->findings);
}
