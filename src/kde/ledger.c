#include "src/kde/ledger.h"

#include <float.h>
#include <stdlib.h>

#include "lib/array/element.h"
#include "lib/call/memory.h"

enum {
    PLAIN_EXPONENT_LIMIT = 500,
    WORD_BITS = 64
};

static const twofold LN2 = {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
/* Forming a result from its sum and its gain rounds at most this often, a density's total weight
 * included. */
static const double RESULT_ROUNDINGS = 11;
static const double MOST_PARTS = 0x1p20;
static const double BEYOND_ANY_GAIN = 1e12;

/* ---- gains ---- */

static twofold times_ln2(double count)
{
    const twofold product = exact_product(count, LN2.high);
    return (twofold){product.high, product.low + count * LN2.low};
}

/* value * exp(shift) * 2^exponent, with no overflow or underflow on the way. */
static double rescale(double value, twofold shift, long exponent)
{
    if (fabs(shift.high) > BEYOND_ANY_GAIN) {
        return shift.high < 0 || value == 0 ? 0 : INFINITY;
    }
    const double doublings = rint(shift.high * M_LOG2E);
    const double rest = exp(twofold_value(twofold_add(shift, times_ln2(-doublings))));
    return scalbln(value * rest, exponent + (long)doublings);
}

static gain gain_of(const kde_oracle *oracle, const ledger *book, const weight_column *column)
{
    gain result = {.factor = 1, .exponent = column->exponent};
    if (book->task->slope) {
        result.factor = book->task->slope->steepness;
    } else if (oracle->is_density) {
        const double doublings = rint(oracle->log_peak.high * M_LOG2E);
        result.factor = rescale(1, oracle->log_peak, -(long)doublings) / column->norm;
        result.exponent = (long)doublings;
    }
    if (labs(result.exponent) < PLAIN_EXPONENT_LIMIT) {
        result.plain = scalbln(result.factor, result.exponent);
    }
    result.logarithm =
        twofold_add(times_ln2((double)result.exponent), (twofold){log(result.factor), 0});
    result.least_normal =
        scalbln(book->out.type == KDELB_F32 ? FLT_MIN : DBL_MIN, -result.exponent) / result.factor;
    return result;
}

/* Sums from both ends, since subtracting a dominant weight from the total would cancel. */
static kdelb_status weigh_others(scope *call, const weight_table *weights, size_t count,
                                 ledger *book)
{
    double *others = NULL;
    ALLOCATE(call, others, count);
    twofold running = {0, 0};
    for (size_t i = 0; i < count; i++) {
        others[i] = twofold_value(running);
        accumulate(&running, *strided_row(weights->values, i));
    }
    running = (twofold){0, 0};
    for (size_t i = count; i-- > 0;) {
        others[i] = log(weights->column[0].norm / (others[i] + twofold_value(running)));
        accumulate(&running, *strided_row(weights->values, i));
    }
    book->log_others = others;
    return KDELB_OK;
}

/* An edge is the one thing that rounded coordinates can move by much; the engines that serve such
 * kernels allow for it themselves. */
pair_error ledger_placement_error(const problem *task, double size)
{
    if (!task->pairs.is_rounded) {
        return (pair_error){0};
    }
    const drift moved = pairing_drift(&task->pairs, size, false);
    return pair_error_settled(kernel_drift_error(&task->pairs.frame->kernel, moved),
                              GREATEST_LEVEL);
}

kdelb_status ledger_open(scope *call, const kde_oracle *oracle, const problem *task,
                         const kde_query *query, double eps, double rel_eps, ledger *out)
{
    const weight_table *weights = task->weights;
    const frame *space = task->pairs.frame;
    const packed *targets = &task->pairs.targets->working;
    *out = (ledger){.task = task,
                    .output = query->output,
                    .out = query->out,
                    .parts = query->is_part ? MOST_PARTS : 1,
                    .eps = eps,
                    .rel_eps = rel_eps,
                    .gain_error = RESULT_ROUNDINGS * DOUBLE_ROUNDING +
                                  (double)space->dim * space->distortion};
    gain *gains = NULL;
    ALLOCATE(call, gains, weights->given_columns);
    for (size_t col = 0; col < weights->given_columns; col++) {
        gains[col] = gain_of(oracle, out, &weights->column[col]);
    }
    out->gains = gains;
    ALLOCATE_ZEROED(call, out->missed, pieces_of(targets->rows, WORD_BITS));
    if (oracle->is_density && task->leaves_one_out) {
        TRY(weigh_others(call, weights, targets->rows, out));
    }
    out->placement = ledger_placement_error(task, frame_size_of(space, targets->least) +
                                                      frame_size_of(space, targets->greatest));
    const double slight = greater(eps, rel_eps) / 1000;
    out->is_placement_by_target = !(out->placement.fixed + out->placement.growth <= slight);
    return KDELB_OK;
}

double ledger_log_negligible(const ledger *book)
{
    const weight_table *weights = book->task->weights;
    double least = INFINITY;
    for (size_t col = 0; col < weights->given_columns; col++) {
        least = lesser(least, -book->gains[col].logarithm.high - log(weights->column[col].norm));
    }
    return book->output == KDELB_OUTPUT_SUM ? least + log(DBL_MIN / book->parts) : -INFINITY;
}

/* ---- misses ---- */

void ledger_hand_back(ledger *book, row_list rows)
{
    for (size_t i = 0; i < rows.count; i++) {
        const size_t row = row_at(rows, i);
        atomic_fetch_or_explicit(&book->missed[row / WORD_BITS], (uint64_t)1 << row % WORD_BITS,
                                 memory_order_relaxed);
    }
}

kdelb_status ledger_take_missed(scope *call, ledger *book, row_list *rows)
{
    const size_t words = pieces_of(book->out.rows, WORD_BITS);
    size_t count = 0;
    for (size_t word = 0; word < words; word++) {
        count += book->missed[word] ? (size_t)__builtin_popcountll(book->missed[word]) : 0;
    }
    *rows = (row_list){0};
    if (count == 0) {
        return KDELB_OK;
    }
    uint32_t *index = NULL;
    ALLOCATE(call, index, count);
    for (size_t word = 0; word < words; word++) {
        for (uint64_t bits = atomic_exchange(&book->missed[word], 0); bits; bits &= bits - 1) {
            index[rows->count++] = (uint32_t)(word * WORD_BITS + (size_t)__builtin_ctzll(bits));
        }
    }
    rows->index = index;
    return KDELB_OK;
}

void ledger_record_share(ledger *book, double share)
{
    double known = atomic_load(&book->worst_share);
    while (share > known && !atomic_compare_exchange_weak(&book->worst_share, &known, share)) {
    }
}

/* ---- from findings to results ---- */

/* Each returns the share of its allowance that the result uses: above 1, or NaN, for a miss. */

SPECIALISED double finish_sum(const ledger *book, size_t col, const finding *found, double eps_unit,
                              double *result)
{
    const gain *scale = &book->gains[col];
    double absolute = book->eps * eps_unit;
    double excused = scale->least_normal;
    if (found->shift.high == 0 && scale->plain != 0) {
        *result = found->value * scale->plain;
    } else {
        const twofold inverse = {-found->shift.high, -found->shift.low};
        *result = rescale(found->value * scale->factor, found->shift, scale->exponent);
        absolute = rescale(absolute, inverse, 0);
        excused = rescale(DBL_MIN / scale->factor, inverse, -scale->exponent);
    }
    const double error = found->error + book->gain_error * fabs(found->value);
    /* An overflow is for the exact route to confirm and to report. */
    if (!isfinite(*result)) {
        return INFINITY;
    }
    return error * (2 * book->parts) <= excused ? 0
                                                : error / (absolute + book->rel_eps * found->least);
}

SPECIALISED double finish_logarithm(const ledger *book, size_t row, size_t col,
                                    const finding *found, double *result)
{
    if (found->value == 0 && found->error == 0) {
        *result = -INFINITY;
        return 0;
    }
    const double own = log(found->value);
    const double others = book->log_others ? book->log_others[row] : 0;
    const twofold gained = book->gains[col].logarithm;
    const twofold offset = found->shift.high == 0 ? gained : twofold_add(found->shift, gained);
    *result = offset.high + (offset.low + (own + others));
    if (!(found->error <= found->value / 2) || !isfinite(*result)) {
        return INFINITY;
    }
    const double own_roundings = 4 * (fabs(own) + others) + 64;
    const double error = found->error / (found->value - found->error) + book->gain_error +
                         DOUBLE_ROUNDING * (own_roundings - 2 * fabs(*result));
    return greater(error, 0) / book->rel_eps;
}

SPECIALISED double finish_mean(const ledger *book, size_t col, const finding *top,
                               const finding *bottom, double *result)
{
    if (!(bottom->error <= bottom->value / 2 && bottom->value > 0)) {
        return INFINITY;
    }
    const double ratio = top->value / bottom->value;
    const bool is_shifted = top->shift.high != 0 || bottom->shift.high != 0;
    const finding mean = {
        .value = ratio,
        .error = (top->error + fabs(ratio) * bottom->error) / (bottom->value - bottom->error),
        .least = top->least / (bottom->value + bottom->error),
        .shift = is_shifted
                     ? twofold_add(top->shift, (twofold){-bottom->shift.high, -bottom->shift.low})
                     : top->shift};
    return finish_sum(book, col, &mean, book->task->weights->column[col].greatest, result);
}

/* Stores a part's denominator after the target's row. */
static double finish_denominator(const ledger *book, size_t row, finding bottom)
{
    double *stored = (double *)element_at(book->out, row, 0) + book->out.cols;
    if (fabs(bottom.shift.high) > BEYOND_ANY_GAIN) {
        return INFINITY;
    }
    const double doublings = rint(bottom.shift.high * M_LOG2E);
    int exponent = 0;
    stored[0] = frexp(rescale(bottom.value, bottom.shift, -(long)doublings), &exponent);
    stored[1] = doublings + exponent;
    if (bottom.value == 0 && bottom.error == 0) {
        return 0;
    }
    const double error = bottom.error / (bottom.value - bottom.error) + book->gain_error;
    const bool is_sound = bottom.value > bottom.error;
    return is_sound ? DENOMINATOR_DIVISOR * error / (book->eps + book->rel_eps) : INFINITY;
}

/* A part's means are zero where it has no denominator to give. */
static void finish_denominators(const ledger *book, row_list rows, const finding *findings,
                                double *results, double *shares)
{
    const size_t cols = book->out.cols;
    for (size_t i = 0; i < rows.count; i++) {
        const finding bottom = findings[i * problem_width(book->task) + book->task->weights->ones];
        const double share = finish_denominator(book, row_at(rows, i), bottom);
        shares[i] = greater(shares[i], share);
        if (!(share * BOUND_SLACK <= 1) || bottom.value == 0) {
            memset(results + i * cols, 0, cols * sizeof *results);
            shares[i] = share == 0 ? 0 : INFINITY;
        }
    }
}

/* One result of every target. `place` is where it lies among a target's findings. */
SPECIALISED void finish_column(const ledger *book, kdelb_kde_output output, row_list rows,
                               size_t col, size_t place, const finding *findings,
                               double *restrict results, double *restrict shares)
{
    const weight_table *weights = book->task->weights;
    const size_t width = problem_width(book->task);
    for (size_t i = 0; i < rows.count; i++) {
        const finding *own = findings + i * width;
        double *result = results + i * book->out.cols;
        const double share =
            output == KDELB_OUTPUT_SUM
                ? finish_sum(book, col, own + place, weights->column[col].norm, result)
            : output == KDELB_OUTPUT_LOG
                ? finish_logarithm(book, row_at(rows, i), col, own + place, result)
                : finish_mean(book, col, own + place, own + weights->ones, result);
        shares[i] = share * BOUND_SLACK <= 1 ? greater(shares[i], share) : INFINITY;
    }
}

void ledger_finish(const ledger *book, row_list rows, const finding *findings, double *results,
                   double *shares)
{
    const problem *task = book->task;
    const size_t axes = task->slope ? task->pairs.frame->dim : 1;
    memset(shares, 0, rows.count * sizeof *shares);
    for (size_t at = 0; at < book->out.cols; at++) {
        const size_t col = at / axes;
        const size_t place = task->slope ? at + col : at;
        if (book->output == KDELB_OUTPUT_SUM) {
            finish_column(book, KDELB_OUTPUT_SUM, rows, col, place, findings, results + at, shares);
        } else if (book->output == KDELB_OUTPUT_LOG) {
            finish_column(book, KDELB_OUTPUT_LOG, rows, col, place, findings, results + at, shares);
        } else {
            finish_column(book, KDELB_OUTPUT_MEAN, rows, col, place, findings, results + at,
                          shares);
        }
    }
    if (book->parts > 1 && book->output == KDELB_OUTPUT_MEAN) {
        finish_denominators(book, rows, findings, results, shares);
    }
}

kdelb_status ledger_deliver_findings(scope *call, ledger *book, size_t row, const finding *findings)
{
    const row_list one = {.first = row, .count = 1};
    double *results = NULL;
    ALLOCATE(call, results, book->out.cols);
    double share = 0;
    ledger_finish(book, one, findings, results, &share);
    if (share > 1) {
        ledger_hand_back(book, one);
    } else {
        ledger_record_share(book, share);
        TRY(store(call, book->out, one, 0, book->out.cols, results));
    }
    memory_free(call, results);
    return KDELB_OK;
}
