/* From an engine's estimates to the ledger's findings: each sum with its whole error. */
#include <float.h>

#include "lib/call/memory.h"
#include "src/kde/ledger.h"

enum {
    RESULTS_PER_STORE = 512
};

/* A settled pair error is under 0.23 with the placement's, so a true magnitude is at most this
 * many times a computed one. */
static const double MAGNITUDE_MARGIN = 1.3;

/* The pairs' errors add up to sum |u| k (fixed + growth L). By Jensen's inequality that is at most
 * M (fixed + growth ln(|u|_1 / M)), where M = K |u|; and with 1 added to the logarithm it rises
 * with M, so `most` may be any upper bound on M. */
static double total_error(pair_error each, double absolute, double most, double norm)
{
    return absolute + most * (each.fixed + each.growth * level_between(norm, most));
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

static void find_gradient(const ledger *book, const double *sums, double mass_error,
                          pair_error each, finding *findings)
{
    const weight_table *weights = book->task->weights;
    const size_t dim = book->task->pairs.frame->dim;
    for (size_t col = 0; col < weights->given_columns; col++) {
        const double *own = sums + col * (dim + 1);
        const double absolute = mass_error * weights->column[col].norm;
        const double most = MAGNITUDE_MARGIN * (own[dim] + absolute);
        const double error =
            absolute + most * (each.fixed +
                               each.growth * gradient_level(book, most, weights->column[col].norm));
        for (size_t axis = 0; axis < dim; axis++) {
            findings[col * (dim + 1) + axis] = (finding){
                .value = own[axis], .error = error, .least = greater(own[dim] - error, 0)};
        }
    }
}

/* `self` is the weights of a term still to be taken out, or null. */
static void find_sums(const ledger *book, const double *sums, const double *self, double mass_error,
                      pair_error each, finding *findings)
{
    const weight_table *weights = book->task->weights;
    const bool is_mean = book->output == KDELB_OUTPUT_MEAN;
    /* Without the sum of its magnitudes, a column's terms are at most its greatest weight times a
     * MEAN's denominator, or else at most its norm. */
    const double count = is_mean ? weights->column[weights->ones].norm : 0;
    const double most_ones =
        is_mean ? MAGNITUDE_MARGIN * (fabs(sums[weights->ones]) + mass_error * count) : 0;
    for (size_t col = 0; col < weights->columns; col++) {
        const weight_column *column = &weights->column[col];
        const bool is_gauged = column->magnitude != NO_COLUMN;
        const size_t sized = is_gauged ? column->magnitude : col;
        const double absolute = mass_error * column->norm;
        const double most = is_gauged ? MAGNITUDE_MARGIN * (fabs(sums[sized]) + absolute)
                            : is_mean ? column->greatest * most_ones
                                      : column->norm;
        const double error = total_error(each, absolute, most, column->norm);
        const double value = sums[col] - (self ? self[col] : 0);
        findings[col] = (finding){
            .value =
                sized == col && is_gauged && !book->task->is_plan_fixed ? greater(value, 0) : value,
            .error = isnan(value) ? INFINITY : error,
            .least = greater(fabs(sums[sized] - (self ? self[sized] : 0)) - error, 0)};
    }
}

/* The weights' own rounding, and that of taking a term out, come on top of the engine's. */
static pair_error combined(pair_error engine_part, pair_error placement)
{
    return (pair_error){.fixed = engine_part.fixed + placement.fixed + 2 * DOUBLE_ROUNDING,
                        .growth = engine_part.growth + placement.growth};
}

static double judge(const ledger *book, const estimates *given, size_t position, finding *findings,
                    double *results)
{
    const problem *task = book->task;
    const frame *space = task->pairs.frame;
    const size_t row = row_at(given->rows, position);
    const double *sums = given->sums + position * problem_width(task);
    /* A bound can underflow with its sum. Only past an edge is a zero with no error believed. */
    const double least_error = space->kernel.family->has_edge ? 0 : DBL_MIN;
    const double mass_error =
        greater(least_error, *strided_row(given->errors, position) + given->relative.floor +
                                 task->weights->floor);
    pair_error placement = book->placement;
    if (book->is_placement_by_target) {
        const double *point = task->pairs.targets->working.values + row * space->dim;
        placement = ledger_placement_error(task, frame_size_of(space, point));
    }
    const pair_error each = combined(given->relative, placement);
    if (task->slope) {
        find_gradient(book, sums, mass_error, each, findings);
    } else {
        const bool has_self = task->leaves_one_out && given->includes_self;
        find_sums(book, sums, has_self ? strided_row(task->weights->values, row) : NULL, mass_error,
                  each, findings);
    }
    return isfinite(each.fixed) ? ledger_finish_target(book, row, findings, results) : INFINITY;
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
    const weight_table *weights = book->task->weights;
    for (size_t col = 0; col < cols; col++) {
        const bool is_positive =
            weights->column[col].magnitude == col && !book->task->is_plan_fixed;
        const double least = is_positive ? 0 : -INFINITY;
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
    const size_t batch = size_max(RESULTS_PER_STORE / cols, 1);
    finding *findings = NULL;
    double *results = NULL;
    ALLOCATE(call, findings, width);
    ALLOCATE(call, results, batch * cols);
    const double common = common_share(book, given);
    double worst = common <= 1 ? common : 0;
    size_t underflows = 0;
    for (size_t piece = 0; piece < pieces_of(given->rows.count, batch); piece++) {
        const span some = piece_at(given->rows.count, batch, piece);
        if (common <= 1 && width == 1) {
            apply_gains(book, given->sums + some.first, some.count, 1, 1, results);
        } else if (common <= 1) {
            apply_gains(book, given->sums + some.first * width, some.count, cols, width, results);
        }
        for (size_t i = 0; !(common <= 1) && i < some.count; i++) {
            const double share = judge(book, given, some.first + i, findings, results + i * cols);
            if (share <= 1) {
                worst = greater(worst, share);
            } else {
                memset(results + i * cols, 0, cols * sizeof *results);
                underflows +=
                    given->relative.floor > 0 && given->sums[(some.first + i + 1) * width - 1] == 0;
                ledger_hand_back(book, rows_within(given->rows, some.first + i, 1));
            }
        }
        TRY(store(call, book->out, rows_within(given->rows, some.first, some.count), 0, cols,
                  results));
    }
    ledger_record_share(book, worst);
    atomic_fetch_add_explicit(&book->underflows, underflows, memory_order_relaxed);
    return KDELB_OK;
}

kdelb_status ledger_deliver(scope *call, ledger *book, const estimates *results)
{
    const size_t mark = memory_mark(call);
    const kdelb_status status = deliver(call, book, results);
    memory_release(call, mark);
    return status;
}
