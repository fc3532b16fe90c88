/* The descent through the targets' tree, with the list of source nodes still to be accounted for.
 * Each node may spend a part of what its ancestors have left of the goal. */
#include "src/kde/engines/multipole/descent.h"
#include "lib/call/memory.h"

/* Shares of the goal, and of what is left of the far field's. */
static const double FLOAT_SHARE = 0.15;
static const double DOUBLE_SHARE = 0.05;
/* Most near nodes cost far less than their share, so one may take several. */
static const double GREED = 6;
static const double SPENT_PER_LEVEL = 0.35;
/* Packing a source for the tile costs as much as this many pairs. */
static const double PACKING_IN_TARGETS = 12;
enum {
    FIRST_LIST_ROOM = 1 << 12,
    /* Set on a list's entry once it is known to be for the near field. */
    IS_NEAR = 1 << 30
};

const size_t DESCENT_SIZE = sizeof(descent);

kdelb_status descent_set_up(scope *call, const void *shared, void *workspace)
{
    const multipole_job *work = shared;
    descent *state = workspace;
    state->work = work;
    ALLOCATE(call, state->locals, size_product(work->targets.levels + 1, local_size(work)));
    ALLOCATE(call, state->scratch, expansion_scratch(&work->plan->terms));
    ALLOCATE(call, state->pending, work->plan->index.tree.levels + 1);
    return block_new(call, work->task, &work->sum,
                     size_min(work->targets.count, MOST_BLOCK_TARGETS),
                     block_allows_float(work->task), false, &state->targets);
}

static kdelb_status keep_open(scope *call, descent *state, uint32_t entry)
{
    if (state->open_count == state->open_room) {
        uint32_t *old = state->open;
        state->open_room = size_max(2 * state->open_room, FIRST_LIST_ROOM);
        ALLOCATE(call, state->open, state->open_room);
        if (old) {
            memcpy(state->open, old, state->open_count * sizeof *old);
        }
        memory_free(call, old);
    }
    state->open[state->open_count++] = entry;
    return KDELB_OK;
}

/* Accounts for a source node or its descendants, and keeps open those that this target node is too
 * large for. */
static kdelb_status consider(scope *call, visit *turn, uint32_t first)
{
    descent *state = turn->state;
    const multipole_job *work = state->work;
    const tree_node target = work->targets.nodes[turn->node];
    size_t depth = 0;
    state->pending[depth++] = first;
    while (depth > 0) {
        const uint32_t number = state->pending[--depth];
        const tree_node source = work->plan->index.tree.nodes[number];
        const double pairs = (target.count + PACKING_IN_TARGETS) * source.count;
        if (interaction_account(turn, number, pairs)) {
            continue;
        }
        const bool is_small = pairs <= 3 * work->break_even[work->plan->terms.order];
        const bool is_larger = work->plan->balls[number].radius > turn->own->radius;
        const bool splits_target =
            target.child && (target.count > MOST_BLOCK_TARGETS / 2 || (source.child && !is_small));
        if (source.child && !is_small && (is_larger || !splits_target)) {
            state->pending[depth++] = source.child + 1;
            state->pending[depth++] = source.child;
        } else {
            turn->needs_children |= splits_target;
            TRY(keep_open(call, state, splits_target ? number : number | IS_NEAR));
        }
    }
    return KDELB_OK;
}

/* ---- the near field ---- */

/* The goal, given what the accounted nodes assure of the sums. */
static double goal_with(const problem *task, double assured)
{
    return task->slope ? problem_absolute_goal(task) : task->eps + task->rel * assured;
}

/* Float takes each node whose error in it fits a generous share of what is left of the goal. */
static kdelb_status sum_near_field(scope *call, const visit *turn, span open, double *float_error)
{
    descent *state = turn->state;
    const multipole_job *work = state->work;
    const problem *task = work->task;
    const source_index *index = &work->plan->index;
    const size_t dim = index->tree.dim;
    const double goal = goal_with(task, turn->books.assured);
    pair_tile *in_double =
        block_start(&state->targets, false, DOUBLE_SHARE * greater(task->eps, task->rel));
    pair_tile *in_float =
        state->targets.has_float ? block_start(&state->targets, true, goal) : NULL;
    const double room = (FAR_SHARE + FLOAT_SHARE) * goal - turn->books.error;
    const double *box = tree_box(&work->targets, turn->node);
    double mass_left = 0;
    for (size_t i = open.first; i < open.first + open.count; i++) {
        mass_left += index->node_masses[state->open[i] & ~(uint32_t)IS_NEAR];
    }
    for (size_t i = open.first; i < open.first + open.count; i++) {
        const size_t number = state->open[i] & ~(uint32_t)IS_NEAR;
        const double mass = index->node_masses[number];
        double cost = INFINITY;
        if (in_float) {
            const distance_range range = kernel_box_range(
                &task->pairs.frame->kernel, dim, box, box + dim, tree_box(&index->tree, number));
            cost = mass * pair_error_below(in_float->recipe.error,
                                           work->plan->bins[bin_of(range.least)].value);
        }
        const bool is_single =
            in_float && cost <= (room - *float_error) * lesser(GREED * mass / mass_left, 1);
        *float_error += is_single ? cost : 0;
        mass_left -= mass;
        const tree_node source = index->tree.nodes[number];
        TRY(tile_add(call, is_single ? in_float : in_double, (span){source.first, source.count}));
    }
    TRY(tile_flush(call, in_double));
    return in_float ? tile_flush(call, in_float) : KDELB_OK;
}

static kdelb_status finish_block(scope *call, const visit *turn, span open, span targets)
{
    descent *state = turn->state;
    const multipole_job *work = state->work;
    const problem *task = work->task;
    block *sums = &state->targets;
    const double *points = work->targets.points + targets.first * work->targets.dim;
    block_aim(sums,
              (row_list){.index = work->targets.order + targets.first, .count = targets.count},
              points, NULL);

    double float_error = 0;
    TRY(sum_near_field(call, turn, open, &float_error));

    const size_t columns = task->weights->columns;
    const cluster at = {points, turn->own->centre, targets.count,
                        task->pairs.frame->kernel.stretch};
    for (size_t col = 0; turn->books.order > (task->slope != NULL) && col < columns; col++) {
        CPU_SELECT(terms_vector)
            ->evaluate(&work->plan->terms, turn->books.order,
                       turn->local + col * (local_size(work) / columns), &at,
                       task->slope ? 1 / work->slope_unit : 0,
                       sums->sums + col * (sums->width / columns), sums->width, state->scratch);
    }
    const double error =
        (task->is_plan_fixed ? turn->books.worst_pair : turn->books.error) + float_error;
    return block_deliver(call, sums, work->book, sums->in_double.recipe.error, error);
}

/* ---- the descent ---- */

static void share_out_goal(visit *turn, span inherited)
{
    const multipole_job *work = turn->state->work;
    double mass = 0;
    for (size_t i = inherited.first; i < inherited.first + inherited.count; i++) {
        const uint32_t entry = turn->state->open[i];
        mass += entry & IS_NEAR ? 0 : work->plan->index.node_masses[entry];
    }
    const double goal = FAR_SHARE * goal_with(work->task, turn->books.assured);
    const tree_node target = work->targets.nodes[turn->node];
    const bool is_last = !target.child || target.count <= MOST_BLOCK_TARGETS / 2;
    turn->left = greater(goal - turn->books.error, 0) * (is_last ? 2 : 1) * SPENT_PER_LEVEL;
    /* Bounds come in steps of a whole order, and many nodes stay open, so most of what is offered
     * is not taken. */
    turn->by_mass = mass > 0 ? turn->left / mass : 0;
    turn->by_count = turn->left / (double)(inherited.count + 64);
}

static kdelb_status visit_node(scope *call, visit turn, span inherited)
{
    descent *state = turn.state;
    const multipole_job *work = state->work;
    const tree_node target = work->targets.nodes[turn.node];
    share_out_goal(&turn, inherited);
    span open = {state->open_count, 0};
    for (size_t i = inherited.first; i < inherited.first + inherited.count; i++) {
        const uint32_t entry = state->open[i];
        TRY(entry & IS_NEAR ? keep_open(call, state, entry) : consider(call, &turn, entry));
    }
    open.count = state->open_count - open.first;
    interactions_flush(&turn);
    const bool descends = target.child && (turn.needs_children ||
                                           (open.count > 0 && target.count > MOST_BLOCK_TARGETS));
    for (size_t i = 0; !descends && i < pieces_of(target.count, MOST_BLOCK_TARGETS); i++) {
        const span piece = piece_at(target.count, MOST_BLOCK_TARGETS, i);
        TRY(finish_block(call, &turn, open, (span){target.first + piece.first, piece.count}));
    }
    const size_t size = local_size(work);
    for (size_t child = target.child; descends && child < target.child + 2; child++) {
        const visit next = {.state = state,
                            .node = child,
                            .own = &work->target_balls[child],
                            .local = turn.local + size,
                            .books = turn.books};
        double offset[MOST_AXES];
        for (size_t axis = 0; axis < work->targets.dim; axis++) {
            offset[axis] = (next.own->centre[axis] - turn.own->centre[axis]) *
                           work->task->pairs.frame->kernel.stretch;
        }
        memcpy(next.local, turn.local, size * sizeof *next.local);
        for (size_t at = 0; at < size; at += size / work->task->weights->columns) {
            shift_local(&work->plan->terms, turn.books.order, offset, next.local + at);
        }
        TRY(visit_node(call, next, open));
    }
    state->open_count = open.first;
    return scope_poll(call);
}

kdelb_status descend_subtree(scope *call, const void *shared, void *workspace, size_t task)
{
    const multipole_job *work = shared;
    descent *state = workspace;
    const size_t root = work->subtrees[task];
    state->open = NULL;
    state->open_room = 0;
    state->open_count = 0;
    TRY(keep_open(call, state, 0));
    memset(state->locals, 0, local_size(work) * sizeof *state->locals);
    return visit_node(
        call,
        (visit){
            .state = state, .node = root, .own = &work->target_balls[root], .local = state->locals},
        (span){0, 1});
}
