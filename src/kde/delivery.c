/* From an engine's estimates to the ledger's findings: each sum with its whole error. */
#include <float.h>

#include "lib/call/memory.h"
#include "src/kde/ledger.h"

enum {
    RESULTS_PER_STORE = 512,
    FINDINGS_PER_BATCH = 256 /* they stay in the first-level cache */
};

/* A settled pair error is under 0.23 with the placement's, so a true magnitude is at most this
 * many times a computed one. */
static const double MAGNITUDE_MARGIN = 1.3;

/* Targets that are judged together, a column at a time. */
typedef struct batch {
    row_list rows;
    const double *sums;
    bool has_self;      /* each sum has a term that is still to be taken out */
    pair_error *errors; /* each floor is the target's whole absolute error, as a mass */
    finding *findings;
    double *shares;
} batch;

/* A sum of positive weights is never shown below zero, unless it has to be linear in them. */
static double least_sum(const problem *task, size_t col)
{
    return task->weights->column[col].magnitude == col && !task->is_plan_fixed ? 0 : -INFINITY;
}

/* The pairs' errors add up to sum |u| k (fixed + growth L). By Jensen's inequality that is at most
 * M (fixed + growth ln(|u|_1 / M)), where M = K |u|; and with 1 added to the logarithm it rises
 * with M, so `most` may be any upper bound on M. */
static double total_error(pair_error each, double most, double norm)
{
    return each.floor * norm + most * (each.fixed + each.growth * level_between(norm, most));
}

/* The same for a gradient. Every slope's profile g has g u < 2, so a term at level L is below
 * sqrt(2) exp(-L / 2) / peak. Past twice the level of `most`, and a margin, all the terms together
 * therefore err by less than `growth` times it. */
static double gradient_level(const ledger *book, double most, double norm)
{
    return lesser(
        2 * level_between(norm, most * book->task->slope->peak / (M_SQRT2 * GREATEST_LEVEL)),
        GREATEST_LEVEL);
}

static void find_gradient(const ledger *book, const batch *work, size_t col,
                          finding *restrict findings)
{
    const size_t dim = book->task->pairs.frame->dim;
    const size_t width = problem_width(book->task);
    const double norm = book->task->weights->column[col].norm;
    for (size_t i = 0; i < work->rows.count; i++) {
        const size_t first = i * width + col * (dim + 1);
        const double *own = work->sums + first;
        const pair_error each = work->errors[i];
        const double absolute = each.floor * norm;
        const double most = MAGNITUDE_MARGIN * (own[dim] + absolute);
        const double error =
            absolute + most * (each.fixed + each.growth * gradient_level(book, most, norm));
        for (size_t axis = 0; axis < dim; axis++) {
            findings[first + axis] = (finding){
                .value = own[axis], .error = error, .least = greater(own[dim] - error, 0)};
        }
    }
}

static void find_sums(const ledger *book, const batch *work, size_t col, finding *restrict findings)
{
    const weight_table *weights = book->task->weights;
    const weight_column column = weights->column[col];
    const bool is_gauged = column.magnitude != NO_COLUMN;
    const double least_value = least_sum(book->task, col);
    const size_t sized = is_gauged ? column.magnitude : col;
    /* Without the sum of its magnitudes, a column's terms are at most its greatest weight times a
     * MEAN's denominator, or else at most its norm. */
    const bool is_bounded = is_gauged || book->output == KDELB_OUTPUT_MEAN;
    const size_t bound = is_gauged || !is_bounded ? sized : weights->ones;
    const double bound_norm = is_gauged ? column.norm : weights->column[bound].norm;
    const double margin = MAGNITUDE_MARGIN * (is_gauged ? 1 : column.greatest);
    for (size_t i = 0; i < work->rows.count; i++) {
        const double *sums = work->sums + i * weights->columns;
        const pair_error each = work->errors[i];
        const double most =
            is_bounded ? margin * (fabs(sums[bound]) + each.floor * bound_norm) : column.norm;
        const double error = total_error(each, most, column.norm);
        double value = sums[col];
        double size = sums[sized];
        if (work->has_self) {
            const double *self = strided_row(weights->values, row_at(work->rows, i));
            value -= self[col];
            size -= self[sized];
        }
        findings[i * weights->columns + col] = (finding){.value = greater(value, least_value),
                                                         .error = isnan(value) ? INFINITY : error,
                                                         .least = greater(fabs(size) - error, 0)};
    }
}

/* The weights' own rounding, and that of taking a term out, come on top of the engine's. */
static pair_error combined(pair_error engine_part, pair_error placement)
{
    return (pair_error){.fixed = engine_part.fixed + placement.fixed + 2 * DOUBLE_ROUNDING,
                        .growth = engine_part.growth + placement.growth};
}

static void find_errors(const ledger *book, const estimates *given, span some,
                        pair_error *restrict errors)
{
    const problem *task = book->task;
    const frame *space = task->pairs.frame;
    /* A bound can underflow with its sum. Only past an edge is a zero with no error believed. */
    const double least_error = space->kernel.family->has_edge ? 0 : DBL_MIN;
    const double floor = given->relative.floor + task->weights->floor;
    pair_error each = combined(given->relative, book->placement);
    for (size_t i = 0; i < some.count; i++) {
        if (book->is_placement_by_target) {
            const size_t row = row_at(given->rows, some.first + i);
            const double *point = task->pairs.targets->working.values + row * space->dim;
            each = combined(given->relative,
                            ledger_placement_error(task, frame_size_of(space, point)));
        }
        const double absolute = *strided_row(given->errors, some.first + i) + floor;
        errors[i] = (pair_error){each.fixed, each.growth, greater(least_error, absolute)};
    }
}

/* Sets the results, and hands back the targets that miss, as any with an infinite error does. */
static void judge(ledger *book, const estimates *given, span some, batch *work, double *results)
{
    const problem *task = book->task;
    const size_t cols = book->out.cols;
    find_errors(book, given, some, work->errors);
    for (size_t col = 0;
         col < (task->slope ? task->weights->given_columns : task->weights->columns); col++) {
        (task->slope ? find_gradient : find_sums)(book, work, col, work->findings);
    }
    ledger_finish(book, work->rows, work->findings, results, work->shares);
    double worst = 0;
    size_t misses = 0;
    for (size_t i = 0; i < some.count; i++) {
        worst = greater(worst, work->shares[i] <= 1 ? work->shares[i] : 0);
        misses += work->shares[i] > 1;
    }
    ledger_record_share(book, worst);
    if (misses == 0) {
        return;
    }
    size_t underflows = 0;
    for (size_t i = 0; i < some.count; i++) {
        if (work->shares[i] > 1) {
            memset(results + i * cols, 0, cols * sizeof *results);
            underflows +=
                given->relative.floor > 0 && work->sums[(i + 1) * problem_width(task) - 1] == 0;
            ledger_hand_back(book, rows_within(work->rows, i, 1));
        }
    }
    atomic_fetch_add_explicit(&book->underflows, underflows, memory_order_relaxed);
}

/* The share that one bound for all these targets uses, if they need nothing but their gains. */
static double common_share(const ledger *book, const estimates *given)
{
    const problem *task = book->task;
    if (book->output != KDELB_OUTPUT_SUM || task->slope || given->errors.stride != 0 ||
        book->is_placement_by_target || (task->leaves_one_out && given->includes_self)) {
        return INFINITY;
    }
    for (size_t col = 0; col < book->out.cols; col++) {
        if (book->gains[col].plain == 0) {
            return INFINITY;
        }
    }
    const pair_error each = combined(given->relative, book->placement);
    return BOUND_SLACK *
           (*given->errors.values + given->relative.floor + task->weights->floor + each.fixed +
            each.growth + book->gain_error) /
           book->eps;
}

SPECIALISED void apply_gains(const ledger *book, const double *restrict sums, size_t count,
                             size_t cols, size_t width, double *restrict results)
{
    for (size_t col = 0; col < cols; col++) {
        const double least = least_sum(book->task, col);
        const double factor = book->gains[col].plain;
        for (size_t i = 0; i < count; i++) {
            results[i * cols + col] = greater(sums[i * width + col], least) * factor;
        }
    }
}

static kdelb_status deliver(scope *call, ledger *book, const estimates *given)
{
    const size_t cols = book->out.cols;
    const size_t width = problem_width(book->task);
    const double common = common_share(book, given);
    const bool is_one_bound_enough = common <= 1;
    const size_t most =
        size_max(size_min((is_one_bound_enough ? RESULTS_PER_STORE : FINDINGS_PER_BATCH) / width,
                          given->rows.count),
                 1);
    batch work = {.has_self = book->task->leaves_one_out && given->includes_self};
    double *results = NULL;
    ALLOCATE(call, results, most * (cols + 1));
    work.shares = results + most * cols;
    if (is_one_bound_enough) {
        ledger_record_share(book, common);
    } else {
        ALLOCATE(call, work.findings, most * width);
        ALLOCATE(call, work.errors, most);
    }
    for (size_t piece = 0; piece < pieces_of(given->rows.count, most); piece++) {
        const span some = piece_at(given->rows.count, most, piece);
        work.rows = rows_within(given->rows, some.first, some.count);
        work.sums = given->sums + some.first * width;
        if (!is_one_bound_enough) {
            judge(book, given, some, &work, results);
        } else if (width == 1) {
            apply_gains(book, work.sums, some.count, 1, 1, results);
        } else {
            apply_gains(book, work.sums, some.count, cols, width, results);
        }
        TRY(store(call, book->out, work.rows, 0, cols, results));
    }
    return KDELB_OK;
}

kdelb_status ledger_deliver(scope *call, ledger *book, const estimates *results)
{
    const size_t mark = memory_mark(call);
    const kdelb_status status = deliver(call, book, results);
    memory_release(call, mark);
    return status;
}
