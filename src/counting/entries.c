/* The entries of M. */
#include <float.h>

#include "lib/array/element.h"
#include "lib/array/owned.h"
#include "lib/call/memory.h"
#include "src/counting/solver.h"

enum {
    /* A custom profile is within 8 ulp, and so within 2^5 of its roundings. */
    PROFILE_ERROR_EXPONENT = 5,
    STEPS_PER_ENTRY = 10
};

/* Sets values[p] = scale (offset + alpha p). Where f may jump, u is rounded only once, so that an
 * entry that is exactly on the edge is seen to be. */
static kdelb_status set_arguments(scope *call, const kdelb_counting *m, const interval *alpha,
                                  const interval *offset, interval *values)
{
    const bool may_jump = m->kernel.family->has_edge || m->kernel.custom;
    interval *step = NULL;
    TRY(intervals_new(call, 2, may_jump && alpha->is_exact ? EXACT : interval_bits(values), &step));
    interval *u = step + 1;
    interval_set(step, alpha);
    interval_multiply_double(step, step, m->kernel.scale);
    interval_set(u, offset);
    interval_multiply_double(u, u, m->kernel.scale);
    for (size_t p = 0; p < m->size; p++) {
        interval_set(&values[p], u);
        interval_add(u, u, step);
    }
    return KDELB_OK;
}

/* The profile does not rise, so its values at the two ends of each u enclose it. */
static kdelb_status apply_custom(scope *call, const kdelb_counting *m, kdelb_type type,
                                 interval *values)
{
    const size_t bits = type == KDELB_F64 ? DBL_MANT_DIG : interval_bits(values);
    kdelb_array ends;
    kdelb_array results;
    interval *end = NULL;
    TRY(array_allocate(call, type, 2 * m->size, 1, bits, &ends));
    TRY(array_allocate(call, type, 2 * m->size, 1, bits, &results));
    TRY(intervals_new(call, 1, bits, &end));
    for (size_t p = 0; p < m->size; p++) {
        interval_set(end, &values[p]);
        TRY(element_write(call, "u", ends, 2 * p, 0, end->low));
        TRY(element_write(call, "u", ends, 2 * p + 1, 0, end->high));
    }
    if (kernel_call_profile(call, &m->kernel, ends, results) != KDELB_OK) {
        char cause[MESSAGE_CAPACITY];
        memcpy(cause, call->message, sizeof cause);
        return FAIL(call, KDELB_ERROR_CALLBACK, "%s, given %s arrays", cause,
                    element_type_name(type));
    }
    for (size_t p = 0; p < m->size; p++) {
        interval *value = &values[p];
        element_read(results, 2 * p, 0, value->high);
        element_read(results, 2 * p + 1, 0, value->spare);
        mpfr_min(value->low, value->spare, value->high, MPFR_RNDD);
        mpfr_max(value->high, value->spare, value->high, MPFR_RNDU);
        mpfr_mul_2si(value->spare, value->high, PROFILE_ERROR_EXPONENT - (long)bits, MPFR_RNDU);
        interval_widen(value, value->spare);
    }
    return KDELB_OK;
}

static kdelb_status apply_family(scope *call, const kdelb_counting *m, interval *values)
{
    interval *exponent = NULL;
    TRY(intervals_new(call, 2 + FAMILY_SCRATCH, interval_bits(values), &exponent));
    interval *factor = exponent + 1;
    for (size_t p = 0; p < m->size; p++) {
        m->kernel.family->enclose(&m->kernel, &values[p], exponent, factor, factor + 1);
        if (interval_is_zero(exponent)) {
            interval_set(&values[p], factor);
        } else {
            TRY(scope_poll(call));
            exp_table_apply(m->kernel.exponentials, exponent, exponent);
            interval_multiply(&values[p], factor, exponent);
        }
    }
    return KDELB_OK;
}

/* An exponential kernel's row is a geometric sequence. */
static kdelb_status set_powers(scope *call, const kdelb_counting *m, const interval *alpha,
                               const interval *offset, interval *values)
{
    interval *ratio = NULL;
    TRY(intervals_new(call, 1, interval_bits(values), &ratio));
    interval_set(ratio, alpha);
    interval_multiply_double(ratio, ratio, -m->kernel.scale);
    interval_exp(ratio, ratio);
    interval_set(values, offset);
    interval_multiply_double(values, values, -m->kernel.scale);
    interval_exp(values, values);
    for (size_t p = 1; p < m->size; p++) {
        interval_multiply(&values[p], &values[p - 1], ratio);
    }
    return KDELB_OK;
}

kdelb_status counting_enclose_row(scope *call, const kdelb_counting *m, const interval *alpha,
                                  const interval *offset, kdelb_type profile_type, interval *values)
{
    if (m->kernel.custom && values->is_exact) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED, "a custom kernel has no MPQ results");
    }
    const size_t mark = memory_mark(call);
    if (m->traits.is_exponential) {
        TRY(set_powers(call, m, alpha, offset, values));
    } else {
        TRY(set_arguments(call, m, alpha, offset, values));
        TRY(m->kernel.custom ? apply_custom(call, m, profile_type, values)
                             : apply_family(call, m, values));
    }
    memory_release(call, mark);
    return KDELB_OK;
}

typedef struct row_job {
    const kdelb_counting *m;
    counting_nodes nodes;
    size_t bits;
    kdelb_type profile_type;
    row_taker *take;
    const void *shared;
} row_job;

static kdelb_status hand_over_row(scope *call, const void *shared, void *workspace, size_t row)
{
    (void)workspace;
    const row_job *work = shared;
    interval *values = NULL;
    TRY(intervals_new(call, work->m->size, work->bits, &values));
    TRY(counting_enclose_row(call, work->m, &work->nodes.alpha[row], &work->nodes.offset[row],
                             work->profile_type, values));
    return work->take(call, work->shared, row, values);
}

kdelb_status counting_admit_exact(scope *call, double count, double bits)
{
    if (bits > MOST_BITS || count * bits / CHAR_BIT > (double)memory_available(call) / 2) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "an exact result needs %.3g numbers of %.3g bits, past the limit of memory or "
                    "of %d bits: use MPFR",
                    count, bits, MOST_BITS);
    }
    return KDELB_OK;
}

kdelb_status counting_for_rows(scope *call, const kdelb_counting *m, size_t bits,
                               kdelb_type profile_type, row_taker *take, const void *shared)
{
    const size_t mark = memory_mark(call);
    const double entries = (double)m->size * (double)m->size;
    kdelb_counting with_table = *m;
    row_job work = {&with_table, {0}, bits, profile_type, take, shared};
    if (!m->traits.is_exponential) {
        TRY(kernel_tabulate_exp(call, &m->kernel, bits, entries, &with_table.kernel.exponentials));
    }
    TRY(counting_enclose_nodes(call, m, bits, &work.nodes));
    if (bits == EXACT && m->alpha) {
        size_t longest = 0;
        for (size_t row = 0; row < m->size; row++) {
            longest = size_max(longest, interval_exact_bits(&m->alpha[row]) +
                                            interval_exact_bits(&m->offset[row]));
        }
        const double scale_bits = DBL_MANT_DIG + fabs(log2(m->kernel.scale));
        TRY(counting_admit_exact(call, entries,
                                 ((double)longest + scale_bits) * greater(m->kernel.shape, 1)));
    }
    const job rows = {.tasks = m->size,
                      .seconds = entries * STEPS_PER_ENTRY * counting_step_seconds(bits),
                      .shared = &work,
                      .run = hand_over_row,
                      .calls_back = m->kernel.custom != NULL};
    scope_expect(call, rows.seconds);
    TRY(parallel_for(call, &rows));
    memory_release(call, mark);
    return KDELB_OK;
}
