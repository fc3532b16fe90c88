#include "src/kde/engines/polynomial/moments.h"

#include "lib/call/memory.h"

enum {
    /* The sources are cut into chunks whose moments are added in order. */
    MOST_CHUNKS = 32,
    LEAST_CHUNK = 2048,
    MOST_CHUNK_MOMENTS = 1 << 22,
    MOST_TARGET_BLOCKS = 16,
    /* A task of targets takes about this many steps, or else a single block. */
    TERMS_PER_TASK = 1 << 14,
    /* Beyond this many, the running sums of the lanes leave the second-level cache. */
    CACHED_MOMENTS = 1 << 14,
    /* And beyond this many, a block's variables leave the first. */
    CACHED_VARIABLES = 80
};

/* Measured, for each point. A branch is a monomial with grandchildren, which takes a call. */
typedef struct sweep_costs {
    double point, axis, set, term, branch;
} sweep_costs;

static const sweep_costs SOURCE_SECONDS = {0.8e-9, 0.35e-9, 0.5e-9, 0.019e-9, 0.125e-9};
static const sweep_costs TARGET_SECONDS = {1e-9, 0.25e-9, 0.6e-9, 0.017e-9, 0.115e-9};
static const double UNCACHED_VARIABLE_FACTOR = 1.8;
static const double SECONDS_PER_UNCACHED_TERM = 0.005e-9;
static const double SECONDS_PER_TAYLOR_STEP = 0.03e-9;
static const double SECONDS_PER_MONOMIAL = 6e-9;
static const double SECONDS_PER_FLUSHED_MOMENT = 2e-9;
static const double SECONDS_PER_CHECKED_RESULT = 8e-9;

static size_t block_size(void)
{
    return BLOCK_VECTORS * CPU_SELECT(expansion_loops)->lanes;
}

static double sweep_seconds(const sweep_costs *each, const problem *task, const expansion *form,
                            size_t points)
{
    const double terms = (double)form->terms;
    double branches = form->degree < 2 ? 0 : terms;
    for (size_t less = 0; less < 2 && branches > 0; less++) {
        branches *= (double)(form->degree - less) / (double)(form->variables + form->degree - less);
    }
    const double term =
        each->term * (form->variables > CACHED_VARIABLES ? UNCACHED_VARIABLE_FACTOR : 1);
    const double padded = (double)(block_size() * pieces_of(points, block_size()));
    return padded *
           (each->point + each->axis * (double)form->dim +
            (double)problem_width(task) * (each->set + term * terms + each->branch * branches));
}

/* What turns a side's variables back into scaled coordinates about the centre. */
static double coordinate_unit(const problem *task, const expansion_side *side)
{
    return task->pairs.frame->kernel.stretch / (side->unit * side->gain);
}

/* ---- sources ---- */

typedef struct source_job {
    const problem *task;
    const expansion *form;
    size_t chunk, count; /* sources in a chunk, and moments in all */
    twofold *totals;     /* chunks x count */
} source_job;

typedef struct source_workspace {
    point_block block;
    double *weights, *lane_sums;
} source_workspace;

static size_t chunk_count(const problem *task, const expansion *form)
{
    const size_t affordable = MOST_CHUNK_MOMENTS / size_max(problem_width(task) * form->terms, 1);
    return size_clamp(task->pairs.sources->working.rows / LEAST_CHUNK, 1,
                      size_clamp(affordable, 2, MOST_CHUNKS));
}

double moments_new_seconds(const problem *task, const expansion *form)
{
    const size_t sources = task->pairs.sources->working.rows;
    const double count = (double)problem_width(task) * (double)form->terms;
    const size_t flushes = sources / (BLOCKS_PER_FLUSH * block_size()) + chunk_count(task, form);
    const size_t taylor_steps = form->is_split ? 0 : form->degree * (form->degree + 3) / 2;
    return sweep_seconds(&SOURCE_SECONDS, task, form, sources) +
           (double)sources * (SECONDS_PER_TAYLOR_STEP * (double)taylor_steps +
                              (count > CACHED_MOMENTS ? SECONDS_PER_UNCACHED_TERM * count : 0)) +
           SECONDS_PER_MONOMIAL * (double)form->terms +
           SECONDS_PER_FLUSHED_MOMENT * count * (double)flushes;
}

static kdelb_status set_up_sources(scope *call, const void *shared, void *workspace)
{
    const source_job *work = shared;
    source_workspace *space = workspace;
    TRY(point_block_new(call, work->form, &space->block));
    ALLOCATE(call, space->weights, space->block.size);
    ALLOCATE_ZEROED(call, space->lane_sums, work->count * CPU_SELECT(expansion_loops)->lanes);
    return KDELB_OK;
}

static void add_block(const source_job *work, source_workspace *space, row_list rows)
{
    const problem *task = work->task;
    const expansion *form = work->form;
    const expansion_loops *loops = CPU_SELECT(expansion_loops);
    const point_block *block = &space->block;
    const strided given = task->weights->values;
    const double unit = coordinate_unit(task, &form->sources);
    double *sums = space->lane_sums;
    loops->stage(form, true, task->pairs.sources->working.values, rows, block);
    memset(space->weights + rows.count, 0, (block->size - rows.count) * sizeof *space->weights);
    for (size_t col = 0; col < task->weights->columns; col++) {
        for (size_t i = 0; i < rows.count; i++) {
            space->weights[i] = strided_row(given, rows.first + i)[col];
        }
        for (size_t axis = 0; task->slope && axis < form->dim; axis++) {
            const double *coordinates = block->variables + axis * block->size;
            for (size_t i = 0; i < block->size; i++) {
                block->spare[i] = space->weights[i] * coordinates[i] * unit;
            }
            loops->add_moments(form, block, block->spare, sums);
            sums += form->terms * loops->lanes;
        }
        loops->add_moments(form, block, space->weights, sums);
        sums += form->terms * loops->lanes;
    }
}

/* Moves the lanes' sums into compensated ones, so that rounding does not grow with the sources. */
static void flush(size_t count, double *lane_sums, twofold *totals)
{
    const size_t lanes = CPU_SELECT(expansion_loops)->lanes;
    for (size_t moment = 0; moment < count; moment++) {
        double sum = 0;
        for (size_t lane = 0; lane < lanes; lane++) {
            sum += lane_sums[moment * lanes + lane];
        }
        accumulate(&totals[moment], sum);
    }
    memset(lane_sums, 0, count * lanes * sizeof *lane_sums);
}

static kdelb_status sum_chunk(scope *call, const void *shared, void *workspace, size_t task)
{
    const source_job *work = shared;
    source_workspace *space = workspace;
    const span chunk = piece_at(work->task->pairs.sources->working.rows, work->chunk, task);
    const size_t blocks = pieces_of(chunk.count, space->block.size);
    twofold *totals = work->totals + task * work->count;
    memset(totals, 0, work->count * sizeof *totals);
    for (size_t i = 0; i < blocks; i++) {
        const span rows = piece_at(chunk.count, space->block.size, i);
        add_block(work, space, (row_list){.first = chunk.first + rows.first, .count = rows.count});
        if ((i + 1) % BLOCKS_PER_FLUSH == 0 || i + 1 == blocks) {
            flush(work->count, space->lane_sums, totals);
        }
        TRY(scope_poll(call));
    }
    return KDELB_OK;
}

kdelb_status moments_new(scope *call, const problem *task, const expansion *form,
                         const double **out)
{
    const size_t sources = task->pairs.sources->working.rows;
    const size_t blocks = pieces_of(sources, block_size());
    source_job work = {.task = task,
                       .form = form,
                       .chunk = block_size() * pieces_of(blocks, chunk_count(task, form)),
                       .count = size_product(problem_width(task), form->terms)};
    const size_t chunks = pieces_of(sources, work.chunk);
    double *moments = NULL;
    ALLOCATE(call, moments, work.count);
    const size_t mark = memory_mark(call);
    const monomial *monomials = NULL;
    TRY(expansion_monomials(call, form, &monomials));
    ALLOCATE(call, work.totals, chunks * work.count);
    TRY(parallel_for(call, &(job){.tasks = chunks,
                                  .seconds = moments_new_seconds(task, form),
                                  .shared = &work,
                                  .set_up = set_up_sources,
                                  .workspace_size = sizeof(source_workspace),
                                  .run = sum_chunk}));
    for (size_t i = work.count; i < chunks * work.count; i += work.count) {
        for (size_t moment = 0; moment < work.count; moment++) {
            accumulate(&work.totals[moment], twofold_value(work.totals[i + moment]));
        }
    }
    for (size_t i = 0; i < work.count; i += form->terms) {
        for (size_t term = 0; term < form->terms; term++) {
            moments[i + term] = twofold_value(work.totals[i + term]) * monomials[term].multinomial;
        }
    }
    memory_release(call, mark);
    *out = moments;
    return KDELB_OK;
}

/* ---- targets ---- */

typedef struct target_job {
    const problem *task;
    const expansion *form;
    const double *moments;
    double greatest_square, error;
    row_list rows;
    size_t rows_per_task;
    ledger *book;
} target_job;

typedef struct target_workspace {
    point_block block;
    double *sums, *errors;
    bool *is_outside;
} target_workspace;

double moments_evaluate_seconds(const problem *task, const expansion *form, size_t targets)
{
    const bool is_checked_singly = task->rel > 0 || task->slope || task->leaves_one_out;
    const double checked = is_checked_singly ? (double)(targets * problem_width(task)) : 0;
    return sweep_seconds(&TARGET_SECONDS, task, form, targets) +
           SECONDS_PER_CHECKED_RESULT * checked;
}

static kdelb_status set_up_targets(scope *call, const void *shared, void *workspace)
{
    const target_job *work = shared;
    target_workspace *space = workspace;
    const size_t rows = size_min(work->rows_per_task, work->rows.count);
    TRY(point_block_new(call, work->form, &space->block));
    ALLOCATE(call, space->sums, rows * problem_width(work->task));
    ALLOCATE(call, space->errors, rows);
    ALLOCATE(call, space->is_outside, rows);
    return KDELB_OK;
}

static void form_gradients(const target_job *work, const point_block *block, size_t count,
                           double *sums)
{
    const problem *task = work->task;
    const size_t dim = work->form->dim;
    const double unit = coordinate_unit(task, &work->form->targets);
    const double gain = 1 / task->slope->peak;
    for (size_t i = 0; i < count; i++) {
        for (size_t col = 0; col < task->weights->columns; col++, sums += dim + 1) {
            for (size_t axis = 0; axis < dim; axis++) {
                const double coordinate = block->variables[axis * block->size + i] * unit;
                sums[axis] = (sums[axis] - coordinate * sums[dim]) * gain;
            }
        }
    }
}

/* A dot product's own term is not the weight, which is all that the ledger can take out. Its error
 * in the expansion, and the lesser one in computing it here, stay behind as absolute ones. */
static void remove_own_terms(const target_job *work, row_list rows, target_workspace *space)
{
    const problem *task = work->task;
    const weight_table *weights = task->weights;
    const size_t dim = work->form->dim;
    for (size_t i = 0; i < rows.count; i++) {
        const size_t row = row_at(rows, i);
        const double *point = task->pairs.sources->working.values + row * dim;
        double square = 0;
        for (size_t axis = 0; axis < dim; axis++) {
            square += point[axis] * point[axis];
        }
        const double own = exp(task->pairs.frame->kernel.scale * square);
        for (size_t col = 0; col < weights->columns; col++) {
            space->sums[i * weights->columns + col] -= own * strided_row(weights->values, row)[col];
        }
        space->errors[i] = 2 * work->error * own * *strided_row(weights->masses, row);
    }
}

/* Delivers the runs of targets between those that are out of range. */
static kdelb_status deliver(scope *call, const target_job *work, row_list rows,
                            target_workspace *space)
{
    const problem *task = work->task;
    const bool is_dot = task->pairs.frame->kernel.family->geometry == GEOMETRY_DOT;
    const double absolute = is_dot ? 0 : work->error;
    const bool has_own_errors = is_dot && task->leaves_one_out;
    if (has_own_errors) {
        remove_own_terms(work, rows, space);
    }
    for (size_t first = 0; first < rows.count;) {
        const bool *outside = memchr(space->is_outside + first, true, rows.count - first);
        const size_t end = outside ? (size_t)(outside - space->is_outside) : rows.count;
        const estimates run = {.rows = rows_within(rows, first, end - first),
                               .sums = space->sums + first * problem_width(task),
                               .errors = has_own_errors ? (strided){space->errors + first, 1}
                                                        : (strided){&absolute, 0},
                               .relative = {.fixed = is_dot ? work->error : 0},
                               .includes_self = !is_dot};
        if (end > first) {
            TRY(ledger_deliver(call, work->book, &run));
        }
        if (outside) {
            ledger_hand_back(work->book, rows_within(rows, end, 1));
        }
        first = end + 1;
    }
    return KDELB_OK;
}

static kdelb_status sum_targets(scope *call, const void *shared, void *workspace, size_t task)
{
    const target_job *work = shared;
    target_workspace *space = workspace;
    const expansion_loops *loops = CPU_SELECT(expansion_loops);
    const point_block *block = &space->block;
    const size_t width = problem_width(work->task);
    const span piece = piece_at(work->rows.count, work->rows_per_task, task);
    const row_list rows = rows_within(work->rows, piece.first, piece.count);
    for (size_t first = 0; first < rows.count; first += block->size) {
        const size_t count = size_min(block->size, rows.count - first);
        double *sums = space->sums + first * width;
        loops->stage(work->form, false, work->task->pairs.targets->working.values,
                     rows_within(rows, first, count), block);
        for (size_t i = 0; i < count; i++) {
            space->is_outside[first + i] = !(block->squares[i] <= work->greatest_square);
        }
        for (size_t set = 0; set < width; set++) {
            loops->evaluate(work->form, block, work->moments + set * work->form->terms,
                            block->spare);
            for (size_t i = 0; i < count; i++) {
                sums[i * width + set] = block->spare[i];
            }
        }
        if (work->task->slope) {
            form_gradients(work, block, count, sums);
            problem_bound_gradient_sizes(work->task, sums, count);
        }
    }
    return deliver(call, work, rows, space);
}

kdelb_status moments_evaluate(scope *call, const problem *task, const expansion *form,
                              const double *moments, double radius, double error, row_list rows,
                              ledger *book)
{
    const double staged_radius = radius * form->targets.unit / task->pairs.frame->kernel.stretch;
    const size_t blocks =
        size_clamp(TERMS_PER_TASK / (problem_width(task) * form->terms), 1, MOST_TARGET_BLOCKS);
    /* The radius has BOUND_SLACK in it, half of which is kept for the squares' rounding. */
    const target_job work = {.task = task,
                             .form = form,
                             .moments = moments,
                             .greatest_square = staged_radius * staged_radius / BOUND_SLACK,
                             .error = error,
                             .rows = rows,
                             .rows_per_task = blocks * block_size(),
                             .book = book};
    return parallel_for(call, &(job){.tasks = pieces_of(rows.count, work.rows_per_task),
                                     .seconds = moments_evaluate_seconds(task, form, rows.count),
                                     .shared = &work,
                                     .set_up = set_up_targets,
                                     .workspace_size = sizeof(target_workspace),
                                     .run = sum_targets});
}
