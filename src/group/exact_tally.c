/* Parts in MPFR, at a precision that makes their errors slight, or in MPQ. A MEAN's parts are its
 * numerators and then its denominator. */
#include "lib/array/element.h"
#include "lib/array/owned.h"
#include "src/group/tally.h"

enum {
    JOINING_GUARD_BITS = 64,
    /* Each total is followed by its level, which for LOG makes its unit exp(level). */
    NUMBERS_PER_TOTAL = 2
};

static size_t width_for(kdelb_kde_output output, size_t columns)
{
    return columns + (output == KDELB_OUTPUT_MEAN);
}

/* The one past the last row is scratch. */
static interval *total_at(const tally *book, size_t row, size_t col)
{
    const size_t width = width_for(book->output, book->out.cols);
    return (interval *)book->totals + NUMBERS_PER_TOTAL * (row * width + col);
}

static kdelb_status open_totals(scope *call, tally *book)
{
    const size_t count = book->rows.count * width_for(book->output, book->out.cols) + 1;
    const size_t bits = book->asked.bits == EXACT ? EXACT : book->asked.bits + JOINING_GUARD_BITS;
    interval *totals = NULL;
    TRY(intervals_new(call, NUMBERS_PER_TOTAL * count, bits, &totals));
    book->totals = totals;
    return KDELB_OK;
}

static kdelb_status answer_columns(scope *call, const kde_oracle *oracle, kde_query query)
{
    const kdelb_array part = query.out;
    query.out.cols = oracle->weights.given_columns;
    TRY(oracle_answer(call, oracle, query));
    if (part.cols == query.out.cols) {
        return KDELB_OK;
    }
    weight_table ones;
    TRY(weights_new(call, kdelb_none(), oracle->sources.given.rows, KDELB_OUTPUT_SUM, false,
                    &ones));
    query.other_weights = &ones;
    query.out.data = element_at(part, 0, query.out.cols);
    query.out.cols = 1;
    return oracle_answer(call, oracle, query);
}

static kdelb_status find_part(scope *call, kde_oracle *oracle, const request *asked,
                              kdelb_array targets, kdelb_array *part, kdelb_kde_info *info)
{
    const kdelb_kde_output output = oracle->options.output;
    TRY(array_allocate(call, asked->bits == EXACT ? KDELB_MPQ : KDELB_MPFR, targets.rows,
                       width_for(output, oracle->weights.given_columns), asked->bits, part));
    oracle->options.eps = 0;
    oracle->options.rel_eps = 0;
    if (element_is_hardware_float((kdelb_type)asked->result_type)) {
        oracle->options.method = KDELB_KDE_DIRECT;
    }
    /* A part is not the caller's result, so the caller's exponent range must not bind it. */
    const long least = call->caller_least_exponent;
    const long greatest = call->caller_greatest_exponent;
    call->caller_least_exponent = mpfr_get_emin();
    call->caller_greatest_exponent = mpfr_get_emax();
    const kdelb_status status =
        answer_columns(call, oracle,
                       (kde_query){.output = output == KDELB_OUTPUT_LOG ? output : KDELB_OUTPUT_SUM,
                                   .targets_name = "targets",
                                   .targets = targets,
                                   .profile_type = (kdelb_type)asked->result_type,
                                   .out = *part,
                                   .info = info});
    call->caller_least_exponent = least;
    call->caller_greatest_exponent = greatest;
    return status;
}

/* Levels are parts themselves, and so intervals of no width. */
static void add_logarithm(interval *total, interval *logarithm, interval *scratch)
{
    interval *level = total + 1;
    if (interval_is_zero(total)) {
        interval_set(level, logarithm);
    }
    interval_subtract(scratch, logarithm, level);
    if (interval_above(scratch, 0)) {
        interval_negate(scratch, scratch);
        interval_exp(scratch, scratch);
        interval_multiply(total, total, scratch);
        interval_set(level, logarithm);
        interval_set_integer(scratch, 0);
    }
    interval_exp(scratch, scratch);
    interval_add(total, total, scratch);
}

static kdelb_status add_part(scope *call, tally *book, kdelb_array part)
{
    interval *term = total_at(book, book->rows.count, 0);
    for (size_t row = 0; row < part.rows; row++) {
        for (size_t col = 0; col < part.cols; col++) {
            interval *total = total_at(book, row, col);
            element_enclose(part, row, col, term);
            if (book->output != KDELB_OUTPUT_LOG) {
                interval_add(total, total, term);
            } else if (!mpfr_inf_p((mpfr_srcptr)element_at(part, row, col))) {
                add_logarithm(total, term, term + 1);
            }
        }
    }
    return scope_poll(call);
}

static kdelb_status store_total(scope *call, const tally *book, size_t position, size_t col)
{
    const size_t row = row_at(book->rows, position);
    interval *total = total_at(book, position, col);
    if (book->output == KDELB_OUTPUT_LOG) {
        if (interval_is_zero(total)) {
            MPFR_DECL_INIT(minus_infinity, 2);
            mpfr_set_inf(minus_infinity, -1);
            return element_write(call, "out", book->out, row, col, minus_infinity);
        }
        interval_log(total, total);
        interval_add(total, total, total + 1);
    } else if (book->output == KDELB_OUTPUT_MEAN) {
        const interval *denominator = total_at(book, position, book->out.cols);
        if (interval_is_zero(denominator)) {
            return FAIL(call, KDELB_ERROR_SINGULAR,
                        "no source reaches target %zu with a value in MPFR's range, so its mean is "
                        "zero over zero",
                        row);
        }
        interval_divide(total, total, denominator);
    }
    if (total->is_undefined) {
        return FAIL(call, KDELB_ERROR_LIMIT, "the result at target %zu needs more than %d bits",
                    row, MOST_BITS);
    }
    return element_write_interval(call, "out", book->out, row, col, total);
}

static kdelb_status close_totals(scope *call, tally *book)
{
    for (size_t position = 0; position < book->rows.count; position++) {
        for (size_t col = 0; col < book->out.cols; col++) {
            TRY(store_total(call, book, position, col));
        }
    }
    book->rows.count = 0;
    return KDELB_OK;
}

const tally_method EXACT_TALLY = {open_totals, find_part, add_part, close_totals};
