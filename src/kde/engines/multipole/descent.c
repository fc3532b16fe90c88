/* The descent through the targets' tree, with the list of source nodes still to be accounted for.
 *
 * Along the line from D to D + t - s the kernel is a function of one variable, whose j-th Taylor
 * coefficient the family bounds by c q^(j - p) for j >= p. With |t - s| at most the sum R of the
 * radii, an expansion of order p is therefore within c R^p / (1 - q R). The gradient of a degree-j
 * term is at most j / R times its bound, by Kellogg's inequality. Summed over the sources, R^p
 * may take their mean radius in place of their greatest, by Minkowski's inequality. Each
 * interaction costs its error times its mass, and each node may spend a part of what its ancestors
 * have left. */
#include <float.h>

#include "lib/call/memory.h"
#include "src/kde/engines/multipole/multipole.h"

/* Shares of the goal, and of what is left of the far field's. */
static const double FAR_SHARE = 0.75;
static const double FLOAT_SHARE = 0.15;
static const double DOUBLE_SHARE = 0.05;
/* Most near nodes cost far less than their share, so one may take several. */
static const double GREED = 6;
static const double SPENT_PER_LEVEL = 0.35;
/* Packing a source for the tile costs as much as this many pairs. */
static const double PACKING_IN_TARGETS = 12;
/* Beyond it, moments may overflow. */
static const double GREATEST_RADIUS = 0x1p24;
enum {
    FIRST_LIST_ROOM = 1 << 12,
    /* Set on a list's entry once it is known to be for the near field. */
    IS_NEAR = 1 << 30
};

/* What a target node inherits, and adds to. */
typedef struct account {
    double error, worst_pair; /* as a mass, and under a fixed plan in any one pair */
    double assured;           /* a lower bound on the gauges, from the nodes accounted for */
    size_t order;             /* of the local expansion */
} account;

typedef struct descent {
    const multipole_job *work;
    block targets;
    double *locals; /* for each depth */
    double *scratch;
    batch batches[MOST_EXPANSION_ORDER + 1];
    uint32_t *open, *pending; /* the lists of every depth, end to end; and a stack */
    size_t open_room, open_count;
} descent;

const size_t DESCENT_SIZE = sizeof(descent);

/* One target node's turn. */
typedef struct visit {
    descent *state;
    size_t node;
    const ball *own;
    double *local;
    account books;
    /* A node of this mass may cost by_mass * mass + by_count. */
    double by_mass, by_count, left;
    bool needs_children;
} visit;

static size_t local_size(const multipole_job *work)
{
    return work->task->weights->columns * work->plan->terms.below[work->plan->terms.order];
}

kdelb_status descent_set_up(scope *call, const void *shared, void *workspace)
{
    const multipole_job *work = shared;
    descent *state = workspace;
    state->work = work;
    ALLOCATE(call, state->locals, size_product(work->targets.levels + 1, local_size(work)));
    ALLOCATE(call, state->scratch, expansion_scratch(&work->plan->terms));
    ALLOCATE(call, state->pending, work->plan->index.tree.levels + 1);
    problem with_self = *work->task;
    with_self.leaves_one_out = false;
    TRY(block_new(call, &with_self, &work->sum, size_min(work->targets.count, MOST_BLOCK_TARGETS),
                  block_allows_float(&with_self), &state->targets));
    state->targets.task = work->task;
    return KDELB_OK;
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

/* ---- accounting for one source node ---- */

static void charge(visit *turn, size_t source, double error)
{
    const double cost = error * turn->state->work->plan->index.node_masses[source];
    turn->books.error += cost;
    turn->left -= cost;
    turn->books.worst_pair = greater(turn->books.worst_pair, error);
}

static void flush_batch(visit *turn, size_t order)
{
    const multipole_job *work = turn->state->work;
    batch *sources = &turn->state->batches[order];
    for (size_t lane = sources->count; lane < MOST_BATCH; lane++) {
        sources->moments[lane] = sources->moments[0];
        for (size_t j = 0; j < order; j++) {
            sources->radial[j][lane] = 0;
        }
    }
    /* At a single point, only the value or the gradient is wanted. */
    const size_t local_order =
        turn->own->corner > 0 ? order : size_min(order, work->task->slope ? 2 : 1);
    CPU_SELECT(terms_vector)
        ->translate(&work->plan->terms, sources, work->plan->moments, work->task->weights->columns,
                    order, local_order, turn->local, turn->state->scratch);
    turn->books.order = size_max(turn->books.order, local_order);
    sources->count = 0;
}

/* Every product on the way from a weight to a result appears, by its size, in the series of the
 * profile's coefficients' sizes at 2 |D| R + R^2. Its constant term meets a few roundings at each
 * level, and the others a few for each order at each level, besides the sums over terms. */
static double rounding_error(const multipole_job *work, const double *sizes, size_t order,
                             double distance, double corners)
{
    const term_table *terms = &work->plan->terms;
    const double levels = (double)(work->plan->index.tree.levels + work->targets.levels);
    const double step = corners * (2 * distance + corners);
    const bool is_slope = work->task->slope;
    double varying = 0;
    for (size_t j = order; j-- > 1;) {
        varying = varying * step + sizes[j] * (is_slope ? (double)j : 1);
    }
    varying *= is_slope ? 2 * (distance + corners) / work->slope_unit : step;
    const double constant_roundings = 400 + 4 * levels;
    const double varying_roundings =
        constant_roundings + 2 * (double)terms->below[order] +
        (double)(terms->order + 3) * ((double)terms->dim * levels + 24);
    return DBL_MIN + DOUBLE_ROUNDING * ((is_slope ? 0 : constant_roundings * sizes[0]) +
                                        varying_roundings * varying);
}

static void expand(visit *turn, size_t source, size_t order, const double *apart, double distance,
                   double error)
{
    const multipole_job *work = turn->state->work;
    const kdelb_kernel *kernel = &work->task->pairs.frame->kernel;
    batch *sources = &turn->state->batches[order];
    double coefficients[MOST_EXPANSION_ORDER];
    double sizes[MOST_EXPANSION_ORDER];
    kernel->family->fast_series(kernel->shape, distance * distance, order, coefficients, sizes);
    const size_t lane = sources->count++;
    double factor = 1;
    for (size_t j = 0; j < order; j++) {
        sources->radial[j][lane] = factor * coefficients[j];
        factor *= 2 * (double)(j + 1);
    }
    for (size_t axis = 0; axis < MOST_AXES; axis++) {
        sources->apart[axis][lane] = apart[axis];
    }
    sources->moments[lane] = source * local_size(work);
    charge(turn, source,
           error + rounding_error(work, sizes, order, distance,
                                  turn->own->corner + work->plan->balls[source].corner));
    if (sources->count == MOST_BATCH) {
        flush_batch(turn, order);
    }
}

/* The least order within `allowed` that is cheaper than `pairs`, or zero. */
static size_t order_within(const multipole_job *work, const distance_bin *bin, double radius,
                           double mean_radius, double allowed, double pairs, double *error)
{
    const bool is_slope = work->task->slope;
    double power = mean_radius / work->slope_unit;
    for (size_t order = is_slope ? 2 : 1;
         order <= work->plan->terms.order && work->break_even[order] < pairs; order++) {
        const double room = 1 - radius * bin->orders[order].ratio;
        const double lead = bin->orders[order].size * power * (is_slope ? (double)order : 1);
        const double divisor = is_slope ? room * room : room;
        if (room > 0 && lead <= allowed * divisor) {
            *error = lead / divisor;
            return order;
        }
        power *= mean_radius;
    }
    return 0;
}

static bool settle(visit *turn, size_t source, distance_range range, double allowed)
{
    const multipole_job *work = turn->state->work;
    const size_t columns = work->task->weights->columns;
    const settlement bounds = settle_range(work->task, range);
    /* The value travels down the tree as a local expansion's constant term. */
    const double error = bounds.error + rounding_error(work, &bounds.value, 1, 0, 0);
    if (!(error <= allowed)) {
        return false;
    }
    for (size_t col = 0; col < columns; col++) {
        turn->local[col * (local_size(work) / columns)] +=
            bounds.value * work->plan->index.node_weights[source * columns + col];
    }
    turn->books.order = size_max(turn->books.order, 1);
    charge(turn, source, error);
    return true;
}

/* Accounts for the source node, by an expansion or by its range, if its share of the goal allows.
 */
static bool account_for(visit *turn, size_t source, double pairs)
{
    const multipole_job *work = turn->state->work;
    const problem *task = work->task;
    const multipole_plan *plan = work->plan;
    const kdelb_kernel *kernel = &task->pairs.frame->kernel;
    const size_t dim = plan->terms.dim;
    const double mass = plan->index.node_masses[source];
    if (mass == 0 && !task->is_plan_fixed) {
        return true;
    }
    double apart[MOST_AXES] = {0};
    double square = 0;
    for (size_t axis = 0; axis < dim; axis++) {
        apart[axis] =
            (turn->own->centre[axis] - plan->balls[source].centre[axis]) * kernel->stretch;
        square += apart[axis] * apart[axis];
    }
    const double distance = sqrt(square);
    const double radius = turn->own->radius + plan->balls[source].radius + LEAST_DISTANCE;
    const double mean_radius = task->is_plan_fixed
                                   ? radius
                                   : turn->own->radius + plan->mean_radii[source] + LEAST_DISTANCE;
    const size_t beyond = bin_of(distance + radius) + 1;
    const double assured = beyond < DISTANCE_BINS && !task->slope
                               ? plan->bins[beyond].value * plan->index.node_gauges[source]
                               : 0;
    const double allowed =
        task->is_plan_fixed
            ? FAR_SHARE * task->eps
            : (lesser(turn->by_mass * mass + turn->by_count, greater(turn->left, 0) / 4) +
               FAR_SHARE / 2 * task->rel * assured) /
                  mass;
    const distance_bin *bin = &plan->bins[bin_of(distance)];
    double error = 0;
    const size_t order = radius < GREATEST_RADIUS
                             ? order_within(work, bin, radius, mean_radius, allowed, pairs, &error)
                             : 0;
    /* The range serves what no expansion can: a large node far away, and a tight clump at a cusp.
     */
    const bool may_settle = bin->value < allowed || (order == 0 && radius < 0.05);
    const double *box = tree_box(&work->targets, turn->node);
    if (!may_settle ||
        !settle(turn, source,
                kernel_box_range(kernel, dim, box, box + dim, tree_box(&plan->index.tree, source)),
                allowed)) {
        if (order == 0) {
            return false;
        }
        expand(turn, source, order, apart, distance, error);
    }
    turn->books.assured += assured;
    turn->left += FAR_SHARE / 2 * task->rel * assured;
    return true;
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
        if (account_for(turn, number, pairs)) {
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
    return block_deliver(call, sums, work->book, sums->in_double.recipe.error, error, true);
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
    for (size_t order = 1; order <= work->plan->terms.order; order++) {
        if (state->batches[order].count > 0) {
            flush_batch(&turn, order);
        }
    }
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
