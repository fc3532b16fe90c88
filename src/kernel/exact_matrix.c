#include "src/kernel/exact_matrix.h"

#include "lib/array/element.h"
#include "lib/exact/certify.h"
#include "src/kernel/exact_pair.h"

enum {
    ENTRIES_PER_TASK = 256
};

typedef struct filling {
    const pairing *pairs;
    kdelb_array out;
    /* What is prepared for the precision of the first attempts, if anything. */
    size_t bits;
    kdelb_kernel tabulated;
    rounded_points sources;
} filling;

/* Some entries of one row. */
typedef struct stretch {
    const filling *work;
    size_t row;
    span cols;
} stretch;

static kdelb_status attempt_stretch(scope *call, const void *problem, size_t bits, bool *met)
{
    const stretch *entries = problem;
    const filling *work = entries->work;
    const bool is_prepared = bits != EXACT && bits == work->bits;
    const kdelb_kernel *kernel = is_prepared ? &work->tabulated : &work->pairs->frame->given;
    exact_pair pair;
    TRY(exact_pair_new(call, work->pairs, &IDENTITY_METRIC, bits, work->out.type, &pair));
    pair.sources_end = entries->cols.first + entries->cols.count;
    if (is_prepared && work->sources.coordinates) {
        TRY(exact_pair_share_sources(call, &pair, &work->sources));
    }
    for (size_t col = entries->cols.first; *met && col < pair.sources_end; col++) {
        TRY(exact_pair_evaluate(call, &pair, kernel, entries->row, col));
        if (interval_above(pair.exponent, 0x1p61)) {
            return FAIL(call, KDELB_ERROR_RANGE,
                        "the value for row %zu, column %zu of out does not fit any type",
                        entries->row, col);
        }
        exp_table_apply(kernel->exponentials, pair.scratch, pair.exponent);
        interval_multiply(pair.factor, pair.factor, pair.scratch);
        *met = interval_within_ulp(pair.factor, element_bits(work->out, entries->row, col)) ||
               element_would_underflow(call, work->out.type, pair.factor);
        if (*met) {
            TRY(element_write_interval(call, "out", work->out, entries->row, col, pair.factor));
        }
    }
    return KDELB_OK;
}

static kdelb_status fill_stretch(scope *call, const filling *work, size_t row, span cols)
{
    return certify(call, element_bits(work->out, row, cols.first), attempt_stretch,
                   &(stretch){work, row, cols});
}

kdelb_status exact_matrix_entry(scope *call, const pairing *pairs, kdelb_array out, size_t row,
                                size_t col)
{
    return fill_stretch(call, &(filling){.pairs = pairs, .out = out}, row, (span){col, 1});
}

static kdelb_status run_task(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)workspace;
    const filling *work = shared;
    const size_t across = pieces_of(work->out.cols, ENTRIES_PER_TASK);
    return fill_stretch(call, work, task / across,
                        piece_at(work->out.cols, ENTRIES_PER_TASK, task % across));
}

kdelb_status exact_matrix(scope *call, const pairing *pairs, kdelb_array out)
{
    const kdelb_kernel *kernel = &pairs->frame->given;
    const double entries = (double)out.rows * (double)out.cols;
    filling work = {.pairs = pairs,
                    .out = out,
                    .bits = certify_first_bits(kdelb_array_bits(out)),
                    .tabulated = *kernel};
    if (work.bits != EXACT) {
        TRY(kernel_tabulate_exp(call, kernel, work.bits, entries, &work.tabulated.exponentials));
    }
    /* Then the rounded sources take at most a few times the memory of the result. */
    if (work.bits != EXACT && out.rows > 1 && out.rows * 4 >= pairs->frame->dim) {
        exact_pair pair;
        TRY(exact_pair_new(call, pairs, &IDENTITY_METRIC, work.bits, out.type, &pair));
        TRY(exact_pair_round_sources(call, &pair, &work.sources));
    }
    const double seconds = entries * exact_pair_seconds(pairs->frame->dim, work.bits);
    scope_expect(call, seconds);
    return parallel_for(call, &(job){.tasks = out.rows * pieces_of(out.cols, ENTRIES_PER_TASK),
                                     .seconds = seconds,
                                     .shared = &work,
                                     .run = run_task,
                                     .calls_back = kernel->custom != NULL});
}
