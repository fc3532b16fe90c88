/* The kernel matrix. The tile computes every entry; where its bound falls short, the careful pairs
 * compute those entries again, and intervals take what is left. */
#include "lib/array/check.h"
#include "lib/array/element.h"
#include "lib/call/memory.h"
#include "src/kernel/careful_pair.h"
#include "src/kernel/exact_matrix.h"
#include "src/kernel/tile.h"

enum {
    FEWEST_COLUMNS = 24,
    ROWS_PER_TASK = 96,
    COLUMNS_PER_TASK = 4096
};

static const double DOUBLE_TOLERANCE = 1e-12;
static const double SECONDS_PER_STORE = 0.5e-9;
/* Below this logarithm a value rounds to zero. */
static const double LEAST_LOGARITHM = -746;

typedef struct matrix_job {
    tile_sum sum;
    kdelb_array out;
    double tolerance;
    size_t tasks_across;
} matrix_job;

typedef struct matrix_workspace {
    pair_tile pairs;
    careful_pairs careful;
    double *centre, *arguments;
    uint32_t *doubtful;
    double greatest_representable, least_underflowing; /* arguments, as far as they are known */
} matrix_workspace;

/* Which of the tile's values meet the tolerance. */
typedef struct trust {
    double least;
    bool zeros_are_exact;
} trust;

static bool is_doubtful(double value, trust limits)
{
    return !(value >= limits.least) & !(limits.zeros_are_exact & (value == 0));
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

/* Replaces the values of the listed columns. Those that stay listed need intervals. */
static size_t mend_carefully(const matrix_job *work, careful_pairs *careful, size_t row,
                             uint32_t *cols, size_t count, size_t first, double *values)
{
    size_t failures = 0;
    careful_pairs_aim(careful, row);
    const pair_error each = careful_pairs_error(careful, 0);
    for (size_t batch = 0; batch < pieces_of(count, CAREFUL_BATCH); batch++) {
        const span part = piece_at(count, CAREFUL_BATCH, batch);
        careful_pairs_evaluate(careful,
                               (row_list){.index = cols + part.first, .count = part.count});
        for (size_t i = 0; i < part.count; i++) {
            const twofold logarithm = careful->logarithms[i];
            const double level = lesser(fabs(logarithm.high), -LEAST_LOGARITHM);
            const double error = each.fixed + each.growth * level;
            const double value =
                logarithm.high < LEAST_LOGARITHM ? 0 : exp(logarithm.high) * (1 + logarithm.low);
            const bool is_sound = error + 4 * DOUBLE_ROUNDING <= work->tolerance && isfinite(value);
            values[cols[part.first + i] - first] = is_sound ? value : 0;
            cols[failures] = cols[part.first + i];
            failures += !is_sound;
        }
    }
    return failures;
}

/* Sets to zero the doubtful values whose arguments show that they underflow, and lists the rest. */
static size_t list_doubtful(matrix_workspace *space, span cols, double *values,
                            const double *arguments, trust limits)
{
    const double underflowing = space->least_underflowing;
    size_t count = 0;
    for (size_t i = 0; i < cols.count; i++) {
        const bool is_open = (arguments[i] < underflowing) & is_doubtful(values[i], limits);
        space->doubtful[count] = (uint32_t)(cols.first + i);
        count += is_open;
    }
    for (size_t i = 0; i < cols.count; i++) {
        values[i] = arguments[i] < underflowing ? values[i] : 0;
    }
    for (size_t k = 0; k < count; k++) {
        const double argument = arguments[space->doubtful[k] - cols.first];
        if (argument > space->greatest_representable && argument < space->least_underflowing) {
            const bool underflows = tile_log_bound(&space->pairs, NULL, argument) < LEAST_LOGARITHM;
            *(underflows ? &space->least_underflowing : &space->greatest_representable) = argument;
        }
    }
    return count;
}

static kdelb_status store_row(scope *call, const matrix_job *work, matrix_workspace *space,
                              size_t row, span cols, double *values, const double *arguments,
                              trust limits)
{
    size_t count = 0;
    for (size_t i = 0; i < cols.count; i++) {
        count += is_doubtful(values[i], limits);
    }
    if (count > 0) {
        count = list_doubtful(space, cols, values, arguments, limits);
        count =
            mend_carefully(work, &space->careful, row, space->doubtful, count, cols.first, values);
    }
    TRY(store(call, work->out, (row_list){.first = row, .count = 1}, cols.first, cols.count,
              values));
    for (size_t k = 0; k < count; k++) {
        TRY(exact_matrix_entry(call, work->sum.pairs, work->out, row, space->doubtful[k]));
    }
    return KDELB_OK;
}

static kdelb_status set_up(scope *call, const void *shared, void *workspace)
{
    const matrix_job *work = shared;
    const pairing *pairs = work->sum.pairs;
    matrix_workspace *space = workspace;
    ALLOCATE(call, space->centre, 2 * pairs->frame->dim);
    TRY(careful_pairs_new(call, pairs, &pairs->frame->kernel, &IDENTITY_METRIC, &space->careful));
    TRY(tile_new(call, &work->sum, false, size_min(ROWS_PER_TASK, work->out.rows), &space->pairs));
    ALLOCATE(call, space->arguments, TILE_ROWS * space->pairs.capacity);
    ALLOCATE(call, space->doubtful, space->pairs.capacity);
    return KDELB_OK;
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
    space->greatest_representable = -INFINITY;
    space->least_underflowing = INFINITY;

    for (size_t panel = 0; panel < pieces_of(cols.count, pairs->capacity); panel++) {
        span sources = piece_at(cols.count, pairs->capacity, panel);
        sources.first += cols.first;
        tile_stage(pairs, sources);
        for (size_t group = 0; group < pieces_of(rows.count, TILE_ROWS); group++) {
            const span some = piece_at(rows.count, TILE_ROWS, group);
            double *values = tile_arguments(pairs, some);
            memcpy(space->arguments, values, some.count * pairs->capacity * sizeof *values);
            TRY(tile_apply_profile(call, pairs, some));
            for (size_t i = 0; i < some.count; i++) {
                const bool is_clear = !has_edge || pairs->edge_gaps[i] > recipe.edge_band;
                TRY(store_row(call, work, space, rows.first + some.first + i, sources,
                              values + i * pairs->capacity, space->arguments + i * pairs->capacity,
                              (trust){is_clear ? trusted : INFINITY,
                                      has_edge && is_clear && isfinite(trusted)}));
            }
        }
        TRY(scope_poll(call));
    }
    return KDELB_OK;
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
    /* Columns fill the vector lanes, so a narrow matrix is found as its transpose. Only a dot
     * product can overflow, and its message would then name the wrong entry. */
    const bool is_turned =
        y.rows < FEWEST_COLUMNS && x.rows > y.rows && kernel->family->geometry != GEOMETRY_DOT;
    out = is_turned ? array_transposed(out) : out;
    frame space;
    point_set sources;
    point_set targets;
    TRY(frame_new(call, kernel, kdelb_none(), is_turned ? "x" : "y", is_turned ? x : y, &space,
                  &sources));
    TRY(frame_place(call, &space, is_turned ? "y" : "x", is_turned ? y : x, &targets));
    if (array_is_empty(out)) {
        return KDELB_OK;
    }
    const pairing pairs = pairing_of(&space, &sources, &targets);
    if (!element_is_hardware_float(out.type) || sources.is_wild || targets.is_wild) {
        return exact_matrix(call, &pairs, out);
    }
    const matrix_job work = {
        .sum = {.pairs = &pairs, .points = sources.working.values, .count = out.cols},
        .out = out,
        .tolerance = out.type == KDELB_F32 ? FLOAT_ROUNDING / 4 : DOUBLE_TOLERANCE,
        .tasks_across = pieces_of(out.cols, COLUMNS_PER_TASK)};
    const double seconds = (double)out.rows * (double)out.cols *
                           (tile_pair_seconds(&work.sum, false) + SECONDS_PER_STORE);
    scope_expect(call, seconds);
    return parallel_for(call,
                        &(job){.tasks = work.tasks_across * pieces_of(out.rows, ROWS_PER_TASK),
                               .seconds = seconds,
                               .shared = &work,
                               .set_up = set_up,
                               .workspace_size = sizeof(matrix_workspace),
                               .run = fill_block,
                               .calls_back = kernel->custom != NULL});
}

kdelb_status kdelb_kernel_matrix(const kdelb_context *context, const kdelb_kernel *kernel,
                                 kdelb_array x, kdelb_array y, kdelb_array out)
{
    scope call;
    scope_begin(&call, context);
    return scope_end(&call, kernel_matrix(&call, kernel, x, y, out));
}
