/* The multiprecision sum: one direct loop, in intervals or in rationals. Every part of the promise
 * is at least its tolerance times the sum of the terms' sizes, so that is what this aims for. */
#include "lib/array/element.h"
#include "lib/call/memory.h"
#include "lib/exact/certify.h"
#include "src/kde/careful.h"
#include "src/kernel/exact_pair.h"

enum {
    SOURCES_PER_POLL = 64
};

/* Exponents within this of the shift are safe in MPFR's range, which ends at 2^62. */
static const double SHIFT_SPAN = 0x1p40;

typedef struct exact_job {
    const kde_oracle *oracle;
    const problem *task;
    const kde_query *query;
    fine_tolerance tolerance;
    row_list rows;
    exact_metric metric;
    kdelb_kernel profile;
    size_t wanted_bits;
} exact_job;

typedef struct exact_target {
    const exact_job *work;
    size_t row;
} exact_target;

/* One target's sums, in units of exp(shift). */
typedef struct exact_sums {
    exact_pair pair;
    size_t count;
    interval *values, *sizes; /* `count` of each, and after them the sum of the kernel's values */
    interval *kernel_total, *weight_total, *shift;
    interval *term, *weight, *scratch;
    bool has_term;
} exact_sums;

static kdelb_status exact_sums_new(scope *call, const exact_job *work, size_t bits, exact_sums *out)
{
    *out = (exact_sums){.count = work->query->out.cols};
    TRY(intervals_new(call, 2 * out->count + 5 + FAMILY_SCRATCH, bits, &out->values));
    out->sizes = out->values + out->count;
    out->kernel_total = out->sizes + out->count;
    out->weight_total = out->kernel_total + 1;
    out->shift = out->kernel_total + 2;
    out->term = out->kernel_total + 3;
    out->weight = out->kernel_total + 4;
    out->scratch = out->kernel_total + 5;
    return exact_pair_new(
        call, &work->task->pairs, &work->metric, bits,
        work->query->profile_type ? work->query->profile_type : work->query->out.type, &out->pair);
}

/* Turns the pair's factor into its value over exp(shift), moving the shift if it must. */
static void apply_exponent(exact_sums *sums)
{
    interval *above = sums->scratch;
    interval_subtract(above, sums->pair.exponent, sums->shift);
    if (!above->is_exact && (!interval_at_most(above, SHIFT_SPAN) ||
                             (!sums->has_term && !interval_at_least(above, -SHIFT_SPAN)))) {
        interval_negate(above, above);
        interval_exp(above, above);
        for (size_t i = 0; sums->has_term && i <= 2 * sums->count; i++) {
            interval_multiply(&sums->values[i], &sums->values[i], above);
        }
        interval_set(sums->shift, sums->pair.exponent);
        interval_set_integer(above, 0);
    }
    sums->has_term = true;
    interval_exp(above, above);
    interval_multiply(sums->pair.factor, sums->pair.factor, above);
}

static void add_term(exact_sums *sums, size_t index, interval *term)
{
    interval_add(&sums->values[index], &sums->values[index], term);
    interval_abs(term, term);
    interval_add(&sums->sizes[index], &sums->sizes[index], term);
}

/* Adds the weighted value in `term` along each axis of x - y, or along its signs. */
static void add_gradient_terms(const frame *space, exact_sums *sums, size_t col)
{
    for (size_t axis = 0; axis < space->dim; axis++) {
        const interval *apart = &sums->pair.apart[axis];
        if (space->given.family->geometry != GEOMETRY_MANHATTAN) {
            interval_multiply(sums->scratch, sums->term, apart);
        } else {
            const int sign = interval_is_zero(apart) ? 0 : interval_at_least(apart, 0) ? 1 : -1;
            interval_multiply_double(sums->scratch, sums->term, sign);
        }
        add_term(sums, col * space->dim + axis, sums->scratch);
    }
}

static void read_weight(const weight_table *weights, size_t source, size_t col, interval *out)
{
    if (weights->given.type == KDELB_NONE) {
        interval_set_integer(out, 1);
    } else {
        element_enclose(weights->given, source, col, out);
    }
}

static kdelb_status add_source(scope *call, const exact_job *work, exact_sums *sums, size_t target,
                               size_t source)
{
    const problem *task = work->task;
    bool matters = work->query->output == KDELB_OUTPUT_MEAN;
    for (size_t col = 0; col < task->weights->given_columns; col++) {
        read_weight(task->weights, source, col, sums->weight);
        matters |= !interval_is_zero(sums->weight);
    }
    if (!matters) {
        return KDELB_OK;
    }
    interval_add(sums->weight_total, sums->weight_total, sums->weight);
    TRY(exact_pair_evaluate(call, &sums->pair, &work->profile, target, source));
    if (interval_is_zero(sums->pair.factor) || (task->slope && interval_is_zero(sums->pair.u))) {
        return KDELB_OK;
    }
    apply_exponent(sums);
    interval_add(sums->kernel_total, sums->kernel_total, sums->pair.factor);
    for (size_t col = 0; col < task->weights->given_columns; col++) {
        read_weight(task->weights, source, col, sums->weight);
        interval_multiply(sums->term, sums->pair.factor, sums->weight);
        if (task->slope) {
            add_gradient_terms(task->pairs.frame, sums, col);
        } else {
            add_term(sums, col, sums->term);
        }
    }
    return KDELB_OK;
}

/* Moves every constant factor into the shift, or into `multiplier`. */
static kdelb_status set_gain(scope *call, const exact_job *work, exact_sums *sums, size_t row,
                             interval *multiplier)
{
    const problem *task = work->task;
    interval_set_integer(multiplier, 1);
    if (task->slope) {
        interval_multiply_double(multiplier, multiplier, -task->slope->factor);
        interval_multiply_double(multiplier, multiplier, task->pairs.frame->given.scale);
        interval_divide_double(multiplier, multiplier, task->slope->divisor);
    } else if (work->query->output == KDELB_OUTPUT_MEAN) {
        if (interval_is_zero(sums->kernel_total)) {
            return FAIL(call, KDELB_ERROR_SINGULAR,
                        "no source reaches target %zu, so its mean is zero over zero", row);
        }
        interval_divide(multiplier, multiplier, sums->kernel_total);
        interval_set_integer(sums->shift, 0);
    } else if (work->oracle->is_density) {
        frame_log_peak(task->pairs.frame, &work->metric, sums->term, sums->scratch);
        interval_add(sums->shift, sums->shift, sums->term);
        interval_divide(multiplier, multiplier, sums->weight_total);
    }
    return KDELB_OK;
}

/* Whether the value's width is within the tolerance times `size`, or within an ulp anyway. */
static bool is_accurate(const exact_job *work, const interval *value, interval *size, size_t bits)
{
    if (interval_within_ulp(value, bits)) {
        return true;
    }
    if (value->is_undefined || size->is_undefined) {
        return false;
    }
    interval_abs(size, size);
    interval_multiply_double(size, size, work->tolerance.mantissa);
    interval_scale(size, size, work->tolerance.exponent);
    mpfr_sub(size->spare, value->high, value->low, MPFR_RNDU);
    return mpfr_number_p(size->spare) && mpfr_lessequal_p(size->spare, size->low);
}

static kdelb_status store_result(scope *call, const exact_job *work, exact_sums *sums, size_t row,
                                 size_t col, const interval *multiplier, bool *met)
{
    const kdelb_array out = work->query->out;
    interval *value = &sums->values[col];
    interval *size = &sums->sizes[col];
    const bool is_zero = interval_is_zero(size);
    interval_multiply(value, value, multiplier);
    if (work->query->output == KDELB_OUTPUT_LOG) {
        if (is_zero) {
            MPFR_DECL_INIT(minus_infinity, 2);
            mpfr_set_inf(minus_infinity, -1);
            return element_write(call, "out", out, row, col, minus_infinity);
        }
        interval_log(value, value);
        interval_add(value, value, sums->shift);
        interval_set_integer(size, 1);
    } else if (!is_zero) {
        if (interval_above(sums->shift, 0x1p61)) {
            return FAIL(call, KDELB_ERROR_RANGE, "the sum at target %zu does not fit any type",
                        row);
        }
        interval_exp(sums->scratch, sums->shift);
        interval_multiply(value, value, sums->scratch);
        interval_multiply(size, size, sums->scratch);
        interval_multiply(size, size, multiplier);
    }
    *met = is_accurate(work, value, size, element_bits(out, row, col)) ||
           element_would_underflow(call, out.type, value);
    return *met ? element_write_interval(call, "out", out, row, col, value) : KDELB_OK;
}

static kdelb_status attempt_target(scope *call, const void *context, size_t bits, bool *met)
{
    const exact_job *work = ((const exact_target *)context)->work;
    const size_t row = ((const exact_target *)context)->row;
    exact_sums sums;
    TRY(exact_sums_new(call, work, bits, &sums));
    for (size_t source = 0; source < work->oracle->sources.given.rows; source++) {
        if (!work->task->leaves_one_out || source != row) {
            TRY(add_source(call, work, &sums, row, source));
        }
        if (source % SOURCES_PER_POLL == SOURCES_PER_POLL - 1) {
            TRY(scope_poll(call));
        }
    }
    interval *multiplier = sums.weight;
    TRY(set_gain(call, work, &sums, row, multiplier));
    for (size_t col = 0; *met && col < sums.count; col++) {
        TRY(store_result(call, work, &sums, row, col, multiplier, met));
    }
    return KDELB_OK;
}

static kdelb_status sum_target(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)workspace;
    const exact_job *work = shared;
    return certify(call, work->wanted_bits, attempt_target,
                   &(exact_target){work, row_at(work->rows, task)});
}

kdelb_status exact_evaluate(scope *call, const kde_oracle *oracle, const problem *task,
                            const kde_query *query, fine_tolerance tolerance, row_list rows)
{
    const frame *space = task->pairs.frame;
    const size_t sources = oracle->sources.given.rows;
    exact_job work = {.oracle = oracle,
                      .task = task,
                      .query = query,
                      .tolerance = tolerance,
                      .rows = rows,
                      .profile = task->slope
                                     ? kernel_rescaled(&task->slope->profile, space->given.scale)
                                     : space->given,
                      .wanted_bits = kdelb_array_bits(query->out)};
    if (work.wanted_bits != EXACT) {
        const double needed = greater(-log2(tolerance.mantissa) - (double)tolerance.exponent, 1);
        work.wanted_bits = (size_t)lesser(needed, (double)work.wanted_bits);
    }
    TRY(exact_metric_new(call, space, &work.metric));
    const double seconds = (double)rows.count * (double)(sources + 1) *
                           exact_pair_seconds(space->dim, work.wanted_bits);
    scope_expect(call, seconds);
    return parallel_for(call, &(job){.tasks = rows.count,
                                     .seconds = seconds,
                                     .shared = &work,
                                     .run = sum_target,
                                     .calls_back = space->given.custom != NULL});
}
