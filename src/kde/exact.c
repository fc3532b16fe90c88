/* The multiprecision sum: one direct loop, in intervals or in rationals. Every part of the promise
 * is at least its tolerance times the sum of the terms' sizes, so that is what this aims for. */
#include "lib/array/element.h"
#include "lib/exact/certify.h"
#include "src/kde/exact_sums.h"

typedef struct exact_target {
    const exact_job *work;
    size_t position; /* in `rows` */
} exact_target;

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
    if (!sums->has_signs) {
        interval_set(size, value);
    }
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
    const size_t position = ((const exact_target *)context)->position;
    const size_t row = row_at(work->rows, position);
    exact_sums sums;
    TRY(exact_sums_new(call, work, bits, &sums));
    TRY(exact_sums_add(call, work, &sums, position));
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
    return certify(call, work->wanted_bits, attempt_target, &(exact_target){work, task});
}

kdelb_status exact_evaluate(scope *call, const kde_oracle *oracle, const problem *task,
                            const kde_query *query, fine_tolerance tolerance, row_list rows)
{
    const frame *space = task->pairs.frame;
    exact_job work = {.oracle = oracle,
                      .task = task,
                      .query = query,
                      .tolerance = tolerance,
                      .rows = rows,
                      .profile = task->slope
                                     ? kernel_rescaled(&task->slope->profile, space->given.scale)
                                     : space->given,
                      .profile_type = query->profile_type ? query->profile_type : query->out.type,
                      .wanted_bits = kdelb_array_bits(query->out)};
    if (work.wanted_bits != EXACT) {
        const double needed = greater(-log2(tolerance.mantissa) - (double)tolerance.exponent, 1);
        work.wanted_bits = (size_t)lesser(needed, (double)work.wanted_bits);
    }
    TRY(exact_metric_new(call, space, &work.metric));
    TRY(shortcuts_new(call, task, &work.metric, work.profile_type, rows,
                      certify_first_bits(work.wanted_bits), &work.first));
    work.profile.exponentials = work.first.exponentials;
    const double seconds = (double)rows.count * work.first.target_seconds;
    scope_expect(call, seconds);
    return parallel_for(call, &(job){.tasks = rows.count,
                                     .seconds = seconds,
                                     .shared = &work,
                                     .run = sum_target,
                                     .calls_back = space->given.custom != NULL});
}
