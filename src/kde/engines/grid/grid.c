#include "src/kde/engines/grid/grid.h"

typedef struct grid_plan {
    grid mesh;
    bins sources;
    /* The field at the sources' own blocks, where those were the targets; else its weights are
     * null. */
    field ready;
} grid_plan;

static kdelb_status admit(scope *call, const problem *task)
{
    const frame *space = task->pairs.frame;
    if (space->kernel.family->id != KDELB_KERNEL_GAUSSIAN) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "the grid method needs the Gaussian kernel, not the %s",
                    space->kernel.family->name);
    }
    if (space->dim > MOST_GRID_AXES) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "the grid method serves up to %d dimensions, not %zu", MOST_GRID_AXES,
                    space->dim);
    }
    if (task->eps + task->rel < grid_least_goal(space->dim)) {
        return FAIL(call, KDELB_ERROR_ACCURACY,
                    "the grid method's rounding allows no tolerance below %g",
                    grid_least_goal(space->dim));
    }
    return KDELB_OK;
}

static bool mesh_serves(const grid_plan *plan, const problem *task)
{
    return plan && plan->mesh.goal <= grid_goal(task) &&
           (plan->mesh.shape.has_slope || !task->slope);
}

static bool field_serves(const grid_plan *plan, const problem *task)
{
    return plan->ready.weights == task->weights && plan->ready.is_gradient == (task->slope != NULL);
}

static kdelb_status estimate(scope *call, const problem *task, row_list rows, const void *earlier,
                             double to_beat, double *seconds)
{
    const grid_plan *plan = earlier;
    const bool is_ready = mesh_serves(plan, task) && field_serves(plan, task);
    *seconds = grid_least_seconds(task, rows.count, is_ready);
    if (is_ready) {
        *seconds += (double)(rows.count * field_components(task)) * grid_point_seconds(&plan->mesh);
    } else if (*seconds < to_beat) {
        grid sketch;
        TRY(grid_choose(call, task, &sketch, seconds));
    }
    /* Where the goal is relative, the targets in the tails will come back. */
    if (!is_ready && problem_absolute_goal(task) > 2 * task->eps) {
        *seconds += tree_overhead_seconds(task, rows.count / 16 + 1, earlier != NULL);
    }
    return KDELB_OK;
}

static kdelb_status prepare(scope *call, const problem *task, const void *earlier, const void **out)
{
    const grid_plan *old = earlier;
    *out = earlier;
    if (mesh_serves(old, task) && field_serves(old, task)) {
        return KDELB_OK;
    }
    grid_plan *plan = NULL;
    ALLOCATE_ZEROED(call, plan, 1);
    *out = plan;
    if (mesh_serves(old, task)) {
        plan->mesh = old->mesh;
        plan->sources = old->sources;
    } else {
        double seconds = 0;
        TRY(grid_choose(call, task, &plan->mesh, &seconds));
        TRY(grid_complete(call, task, &plan->mesh));
        TRY(bins_new(call, &plan->mesh, &task->pairs.sources->working, &plan->sources));
    }
    if (task->pairs.targets != task->pairs.sources) {
        return KDELB_OK;
    }
    layout tiles;
    TRY(coverage_choose(call, task, &plan->mesh, &plan->sources, &plan->sources, &tiles));
    return field_compute(call, task, &plan->mesh, &plan->sources, &tiles, &plan->ready);
}

typedef struct reading {
    const problem *task;
    const grid *mesh;
    field values;
    bins targets;
    ledger *book;
} reading;

typedef struct reading_workspace {
    piece_room room;
    double *sums;
} reading_workspace;

enum {
    TARGETS_PER_DELIVERY = 2048
};

static kdelb_status set_up(scope *call, const void *shared, void *workspace)
{
    const reading *work = shared;
    reading_workspace *space = workspace;
    TRY(piece_room_new(call, work->mesh, &work->targets, &space->room));
    ALLOCATE(call, space->sums,
             size_min(work->targets.count, TARGETS_PER_DELIVERY) * problem_width(work->task));
    return KDELB_OK;
}

static void read_tile(const reading *work, const block_points *at, size_t tile, double *sums)
{
    const grid *mesh = work->mesh;
    const size_t width = problem_width(work->task);
    if (tile == NO_BLOCK) {
        memset(sums, 0, at->rows.count * width * sizeof *sums);
        return;
    }
    for (size_t component = 0; component < field_components(work->task); component++) {
        const size_t result = work->task->slope ? component + component / mesh->dim : component;
        CPU_SELECT(grid_vector)
            ->interpolate(mesh, at, work->values.components[component] + tile * mesh->tile_size,
                          sums + result, width);
    }
    problem_bound_gradient_sizes(work->task, sums, at->rows.count);
}

static kdelb_status read_piece(scope *call, const void *shared, void *workspace, size_t task)
{
    const reading *work = shared;
    const reading_workspace *space = workspace;
    const point_piece *piece = &work->targets.pieces[task];
    const level *last = &work->values.plan.levels[work->mesh->dim];
    const uint64_t key = work->targets.blocks.keys[piece->block];
    const uint32_t block = key_find(&last->blocks, key);
    const block_points whole = bins_open(work->mesh, &work->targets, piece, &space->room);
    if (block == NO_BLOCK) {
        ledger_hand_back(work->book, whole.rows);
        return KDELB_OK;
    }
    const size_t tile = last->tiles[block];
    const double error =
        grid_error(work->mesh, key, tile == NO_BLOCK ? 0 : work->values.near_masses[tile]);
    for (size_t part = 0; part < pieces_of(piece->count, TARGETS_PER_DELIVERY); part++) {
        const block_points at =
            block_part(work->mesh, &whole, piece_at(piece->count, TARGETS_PER_DELIVERY, part));
        read_tile(work, &at, tile, space->sums);
        TRY(ledger_deliver(call, work->book,
                           &(estimates){.rows = at.rows,
                                        .sums = space->sums,
                                        .errors = {&error, 0},
                                        .includes_self = true}));
    }
    return KDELB_OK;
}

/* The grid only ever runs first, so `rows` is all the targets. */
static kdelb_status evaluate(scope *call, const problem *task, const void *prepared, row_list rows,
                             ledger *book)
{
    const grid_plan *plan = prepared;
    const grid *mesh = &plan->mesh;
    reading work = {task, mesh, plan->ready, plan->sources, book};
    if (task->pairs.targets != task->pairs.sources) {
        TRY(bins_new(call, mesh, &task->pairs.targets->working, &work.targets));
        bool suffices = false;
        if (field_serves(plan, task)) {
            TRY(coverage_suffices(call, task, mesh, &plan->sources, &work.targets,
                                  &plan->ready.plan, &suffices));
        }
        if (!suffices) {
            layout tiles;
            TRY(coverage_choose(call, task, mesh, &plan->sources, &work.targets, &tiles));
            TRY(field_compute(call, task, mesh, &plan->sources, &tiles, &work.values));
        }
    }
    return parallel_for(call, &(job){.tasks = work.targets.piece_count,
                                     .seconds = (double)(rows.count * field_components(task)) *
                                                grid_point_seconds(mesh),
                                     .shared = &work,
                                     .set_up = set_up,
                                     .workspace_size = sizeof(reading_workspace),
                                     .run = read_piece});
}

const engine GRID_ENGINE = {admit, estimate, prepare, evaluate};
