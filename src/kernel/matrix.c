/* The kernel matrix. The tile computes every entry; where its bound falls short, the careful pairs
 * compute that stretch of the row again, and intervals take what is left. */
#include "lib/array/check.h"
#include "lib/array/element.h"
#include "lib/call/memory.h"
#include "lib/exact/certify.h"
#include "src/kernel/careful_pair.h"
#include "src/kernel/tile.h"

enum {
    ROWS_PER_TASK = 96,
    COLUMNS_PER_TASK = 4096,
    EXACT_ENTRIES_PER_TASK = 256
};

static const double DOUBLE_TOLERANCE = 1e-12;
static const double SECONDS_PER_STORE = 0.5e-9;
/* Below this logarithm a value is less than the least normal double. */
static const double LEAST_LOGARITHM = -709;

typedef struct matrix_job {
    tile_sum sum;
    kdelb_array out;
    double tolerance;
    size_t tasks_across;
} matrix_job;

typedef struct matrix_workspace {
    pair_tile pairs;
    careful_pairs careful;
    double *centre;
} matrix_workspace;

/* Some entries of one row. */
typedef struct exact_entries {
    const matrix_job *work;
    size_t row;
    span cols;
} exact_entries;

static const exact_metric NO_METRIC = {0};

static kdelb_status attempt_entries(scope *call, const void *problem, size_t bits, bool *met)
{
    const exact_entries *entries = problem;
    const pairing *pairs = entries->work->sum.pairs;
    const kdelb_array out = entries->work->out;
    exact_pair pair;
    TRY(exact_pair_new(call, pairs, &NO_METRIC, bits, out.type, &pair));
    for (size_t col = entries->cols.first; col < entries->cols.first + entries->cols.count; col++) {
        TRY(exact_pair_evaluate(call, &pair, &pairs->frame->given, entries->row, col));
        if (interval_above(pair.exponent, 0x1p61)) {
            return FAIL(call, KDELB_ERROR_RANGE,
                        "the value for row %zu, column %zu of out does not fit any type",
                        entries->row, col);
        }
        interval_exp(pair.scratch, pair.exponent);
        interval_multiply(pair.factor, pair.factor, pair.scratch);
        *met = interval_within_ulp(pair.factor, element_bits(out, entries->row, col)) ||
               element_would_underflow(call, out.type, pair.factor);
        if (!*met) {
            return KDELB_OK;
        }
        TRY(element_write_interval(call, "out", out, entries->row, col, pair.factor));
    }
    return KDELB_OK;
}

static kdelb_status fill_exactly(scope *call, const matrix_job *work, size_t row, span cols)
{
    return certify(call, element_bits(work->out, row, cols.first), attempt_entries,
                   &(exact_entries){work, row, cols});
}

static kdelb_status fill_carefully(scope *call, const matrix_job *work, careful_pairs *careful,
                                   size_t row, span cols)
{
    careful_pairs_aim(careful, row);
    careful_pairs_evaluate(careful, (row_list){.first = cols.first, .count = cols.count});
    double values[CAREFUL_BATCH];
    for (size_t i = 0; i < cols.count; i++) {
        const twofold logarithm = careful->logarithms[i];
        const double level = lesser(fabs(logarithm.high), -LEAST_LOGARITHM);
        const double error = careful->error.fixed + careful->error.growth * level;
        values[i] =
            logarithm.high < 2 * LEAST_LOGARITHM ? 0 : exp(logarithm.high) * (1 + logarithm.low);
        if (!(error + 4 * DOUBLE_ROUNDING <= work->tolerance) || !isfinite(values[i])) {
            return fill_exactly(call, work, row, cols);
        }
    }
    return store(call, work->out, (row_list){.first = row, .count = 1}, cols.first, cols.count,
                 values);
}

/* The least value whose bound meets the tolerance. */
static double least_trusted(const matrix_job *work, const tile_recipe *recipe,
                            const tile_targets *rows)
{
    const kdelb_kernel *kernel = &work->sum.pairs->frame->kernel;
    if (kernel->custom) {
        return 0;
    }
    const pair_error placed =
        kernel_drift_error(kernel, pairing_drift(work->sum.pairs, rows->size, false));
    const double spare = work->tolerance / 2 - recipe->error.fixed - 2 * placed.fixed;
    if (!(spare > 0)) {
        return INFINITY;
    }
    const double by_level = exp(-spare / (recipe->error.growth + 2 * placed.growth));
    /* At an edge, 1 - u must be many bands for its power to be right. */
    const double gap = 4 * kernel->shape * recipe->edge_band / work->tolerance;
    const double by_edge = gap > 0 ? pow(gap, kernel->shape) : 0;
    return greater(greater(by_level, by_edge), 4 * recipe->error.floor / work->tolerance);
}

static kdelb_status store_row(scope *call, const matrix_job *work, matrix_workspace *space,
                              size_t row, span cols, const double *values, double trusted,
                              bool zeros_are_exact)
{
    for (size_t piece = 0; piece < pieces_of(cols.count, CAREFUL_BATCH); piece++) {
        const span part = piece_at(cols.count, CAREFUL_BATCH, piece);
        const span entries = {cols.first + part.first, part.count};
        size_t doubtful = 0;
        for (size_t i = part.first; i < part.first + part.count; i++) {
            doubtful += !(values[i] >= trusted) & !(zeros_are_exact & (values[i] == 0));
        }
        TRY(doubtful ? fill_carefully(call, work, &space->careful, row, entries)
                     : store(call, work->out, (row_list){.first = row, .count = 1}, entries.first,
                             entries.count, values + part.first));
    }
    return KDELB_OK;
}

static kdelb_status set_up(scope *call, const void *shared, void *workspace)
{
    const matrix_job *work = shared;
    const pairing *pairs = work->sum.pairs;
    matrix_workspace *space = workspace;
    ALLOCATE(call, space->centre, 2 * pairs->frame->dim);
    TRY(careful_pairs_new(call, pairs, &pairs->frame->kernel, &NO_METRIC, &space->careful));
    return tile_new(call, &work->sum, false, ROWS_PER_TASK, &space->pairs);
}

static kdelb_status fill_block(scope *call, const void *shared, void *workspace, size_t task)
{
    const matrix_job *work = shared;
    const frame *coordinates = work->sum.pairs->frame;
    matrix_workspace *space = workspace;
    pair_tile *pairs = &space->pairs;
    const span rows = piece_at(work->out.rows, ROWS_PER_TASK, task / work->tasks_across);
    const span cols = piece_at(work->out.cols, COLUMNS_PER_TASK, task % work->tasks_across);
    tile_targets targets = {.points = work->sum.pairs->targets->working.values +
                                      rows.first * coordinates->dim,
                            .count = rows.count,
                            .centre = space->centre};
    tile_measure_targets(coordinates, &targets);
    const double typical_level = 100;
    const tile_recipe recipe =
        tile_recipe_within(&work->sum, &targets, false, work->tolerance / 4, typical_level);
    const double trusted = least_trusted(work, &recipe, &targets);
    const bool has_edge = coordinates->kernel.family->has_edge;
    tile_start(pairs, &recipe, &targets, NULL, NULL);

    for (size_t panel = 0; panel < pieces_of(cols.count, pairs->capacity); panel++) {
        span sources = piece_at(cols.count, pairs->capacity, panel);
        sources.first += cols.first;
        tile_stage(pairs, sources);
        for (size_t group = 0; group < pieces_of(rows.count, TILE_ROWS); group++) {
            const span some = piece_at(rows.count, TILE_ROWS, group);
            const double *values = NULL;
            TRY(tile_values(call, pairs, some, &values));
            for (size_t i = 0; i < some.count; i++) {
                const bool is_clear = !has_edge || pairs->edge_gaps[i] > recipe.edge_band;
                TRY(store_row(call, work, space, rows.first + some.first + i, sources,
                              values + i * pairs->capacity, is_clear ? trusted : INFINITY,
                              has_edge && is_clear && isfinite(trusted)));
            }
        }
        TRY(scope_poll(call));
    }
    return KDELB_OK;
}

static kdelb_status fill_exact_piece(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)workspace;
    const matrix_job *work = shared;
    const size_t row = task / work->tasks_across;
    return fill_exactly(
        call, work, row,
        piece_at(work->out.cols, EXACT_ENTRIES_PER_TASK, task % work->tasks_across));
}

static kdelb_status kernel_matrix(scope *call, const kdelb_kernel *kernel, kdelb_array x,
                                  kdelb_array y, kdelb_array out)
{
    REQUIRE(call, kernel, "kernel is null");
    TRY(points_check(call, "x", x, 0));
    TRY(points_check(call, "y", y, x.rows > 0 ? x.cols : 0));
    TRY(array_check_output(call, "out", &out, x.rows, y.rows));
    TRY(array_check_apart(call, "out", out, "x", x));
    TRY(array_check_apart(call, "out", out, "y", y));
    frame space;
    point_set sources;
    point_set targets;
    TRY(frame_new(call, kernel, kdelb_none(), "y", y, &space, &sources));
    TRY(frame_place(call, &space, "x", x, &targets));
    if (array_is_empty(out)) {
        return KDELB_OK;
    }
    const pairing pairs = pairing_of(&space, &sources, &targets);
    matrix_job work = {.sum = {.pairs = &pairs, .points = sources.working.values, .count = y.rows},
                       .out = out,
                       .tolerance = out.type == KDELB_F32 ? FLOAT_ROUNDING / 4 : DOUBLE_TOLERANCE};
    const double entries = (double)out.rows * (double)out.cols;
    job tasks = {.shared = &work, .calls_back = kernel->custom != NULL};
    if (element_is_hardware_float(out.type) && !sources.is_wild && !targets.is_wild) {
        work.tasks_across = pieces_of(out.cols, COLUMNS_PER_TASK);
        tasks.tasks = work.tasks_across * pieces_of(out.rows, ROWS_PER_TASK);
        tasks.seconds = entries * (tile_pair_seconds(&work.sum, false) + SECONDS_PER_STORE);
        tasks.set_up = set_up;
        tasks.workspace_size = sizeof(matrix_workspace);
        tasks.run = fill_block;
    } else {
        work.tasks_across = pieces_of(out.cols, EXACT_ENTRIES_PER_TASK);
        tasks.tasks = work.tasks_across * out.rows;
        tasks.seconds = entries * exact_pair_seconds(space.dim, kdelb_array_bits(out));
        tasks.run = fill_exact_piece;
    }
    scope_expect(call, tasks.seconds);
    return parallel_for(call, &tasks);
}

kdelb_status kdelb_kernel_matrix(const kdelb_context *context, const kdelb_kernel *kernel,
                                 kdelb_array x, kdelb_array y, kdelb_array out)
{
    scope call;
    scope_begin(&call, context);
    return scope_end(&call, kernel_matrix(&call, kernel, x, y, out));
}
