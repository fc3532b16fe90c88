/* Parts in double. Each is found to half the tolerance, and the other half covers the joining.
 *
 * SUM: the parts' allowances add up to the whole one.
 * LOG: the logarithm of a sum of exponentials moves no more than its arguments do. The ledger
 *      leaves a part 2.5 ulp of its own size, which weighted is that of the result plus ln(ranks).
 * MEAN: the result is the parts' average, weighted by their denominators. Each of those is within a
 *      quarter of the parts' tolerance, which moves the average by half that times K |u| / K 1. */
#include "lib/call/memory.h"
#include "lib/call/parallel.h"
#include "src/group/tally.h"

enum {
    ROWS_PER_STORE = 256,
    /* Past this, a power of two takes any double to zero. */
    DEEPEST_SCALING = -2200
};

/* For LOG the total is in units of exp(level), and for MEAN of 2^level. */
typedef struct running {
    twofold total;
    double level;
} running;

/* A MEAN keeps its denominator after the columns. */
static size_t width_of(const tally *book)
{
    return book->out.cols + (book->output == KDELB_OUTPUT_MEAN);
}

static kdelb_status open_totals(scope *call, tally *book)
{
    running *totals = NULL;
    ALLOCATE(call, totals, book->rows.count * width_of(book));
    for (size_t at = 0; at < book->rows.count * width_of(book); at++) {
        totals[at] = (running){.level = -INFINITY};
    }
    book->totals = totals;
    return KDELB_OK;
}

static kdelb_status find_part(scope *call, kde_oracle *oracle, const request *asked,
                              kdelb_array targets, kdelb_array *part, kdelb_kde_info *info)
{
    const size_t columns = oracle->weights.given_columns;
    const size_t width = columns + (oracle->options.output == KDELB_OUTPUT_MEAN ? 2 : 0);
    double *values = NULL;
    ALLOCATE(call, values, size_product(targets.rows, width));
    *part = kdelb_f64(values, targets.rows, width);
    oracle->options.eps = asked->eps;
    oracle->options.rel_eps = asked->rel_eps;
    kde_query query = {.output = oracle->options.output,
                       .targets_name = "targets",
                       .targets = targets,
                       .is_part = true,
                       .out = *part,
                       .info = info};
    query.out.cols = columns;
    return oracle_answer(call, oracle, query);
}

static void add_logarithm(running *sum, double logarithm)
{
    if (logarithm > sum->level) {
        const double shrink = exp(sum->level - logarithm);
        sum->total = (twofold){sum->total.high * shrink, sum->total.low * shrink};
        sum->level = logarithm;
    }
    if (logarithm != -INFINITY) {
        accumulate(&sum->total, exp(logarithm - sum->level));
    }
}

static double scaled(double value, double exponent)
{
    return exponent == 0 ? value : scalbn(value, (int)greater(exponent, DEEPEST_SCALING));
}

static void add_weighted(running *sum, double value, double exponent)
{
    if (exponent > sum->level) {
        sum->total = (twofold){scaled(sum->total.high, sum->level - exponent),
                               scaled(sum->total.low, sum->level - exponent)};
        sum->level = exponent;
    }
    accumulate(&sum->total, scaled(value, exponent - sum->level));
}

static kdelb_status add_part(scope *call, tally *book, kdelb_array part)
{
    const size_t columns = book->out.cols;
    for (size_t row = 0; row < part.rows; row++) {
        const double *values = (const double *)part.data + row * part.cols;
        running *sums = (running *)book->totals + row * width_of(book);
        for (size_t col = 0; col < width_of(book); col++) {
            if (book->output == KDELB_OUTPUT_SUM || isnan(values[0])) {
                accumulate(&sums[col].total, col < columns ? values[col] : NAN);
            } else if (book->output == KDELB_OUTPUT_LOG) {
                add_logarithm(&sums[col], values[col]);
            } else if (values[columns] > 0) {
                add_weighted(&sums[col], (col < columns ? values[col] : 1) * values[columns],
                             values[columns + 1]);
            }
        }
    }
    return scope_poll(call);
}

/* Returns whether the results are sound. A part that was missed, an overflow and a mean of nothing
 * all leave a NaN. */
static bool finish_row(const tally *book, const running *sums, double *results)
{
    bool is_sound = true;
    for (size_t col = 0; col < book->out.cols; col++) {
        results[col] = twofold_value(sums[col].total);
        if (book->output == KDELB_OUTPUT_MEAN) {
            results[col] /= twofold_value(sums[book->out.cols].total);
        }
        is_sound &= isfinite(results[col]) != 0;
        if (book->output == KDELB_OUTPUT_LOG) {
            results[col] = sums[col].level + log(results[col]);
        }
    }
    return is_sound;
}

static kdelb_status close_totals(scope *call, tally *book)
{
    const size_t columns = book->out.cols;
    double *results = NULL;
    uint32_t *missed = NULL;
    size_t misses = 0;
    ALLOCATE(call, results, size_min(book->rows.count, ROWS_PER_STORE) * columns);
    ALLOCATE(call, missed, book->rows.count);
    for (size_t piece = 0; piece < pieces_of(book->rows.count, ROWS_PER_STORE); piece++) {
        const span some = piece_at(book->rows.count, ROWS_PER_STORE, piece);
        for (size_t i = 0; i < some.count; i++) {
            const running *sums = (const running *)book->totals + (some.first + i) * width_of(book);
            if (!finish_row(book, sums, results + i * columns)) {
                memset(results + i * columns, 0, columns * sizeof *results);
                missed[misses++] = (uint32_t)row_at(book->rows, some.first + i);
            }
        }
        TRY(store(call, book->out, rows_within(book->rows, some.first, some.count), 0, columns,
                  results));
    }
    book->rows = (row_list){.index = missed, .count = misses};
    return KDELB_OK;
}

const tally_method DOUBLE_TALLY = {open_totals, find_part, add_part, close_totals};
