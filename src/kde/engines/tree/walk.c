/* The walk for one block of targets.
 *
 * A node whose pairs all lie within `error` of one value costs at most that times its mass. The
 * block's error is the sum of this over the nodes left unopened, plus the like sum for nodes that
 * went through the float tile, whose relative error is turned into an absolute one by the node's
 * greatest value. That is how distant pairs run in float whatever the tolerance. */
#include "lib/call/memory.h"
#include "src/kde/engines/tree/tree.h"

enum {
    /* Under a relative goal the sums are brought up to date after this many sources, and then after
     * twice as many each time. */
    FIRST_UPDATE = 32,
    /* No one node may take more than this part of what is left for float. */
    FLOAT_PARTS = 16
};

/* Shares of the goal. */
static const double UNOPENED_SHARE = 0.45;
static const double MAIN_TILE_SHARE = 0.35;
static const double FLOAT_SHARE = 0.15;
/* A node whose least value is this many times the goal will have no part that can be left out. */
static const double SURELY_NEEDED = 300;
/* Below the double tile's own floor, opening a node gains nothing. */
static const double LEAST_USEFUL_ERROR = 0x1p-880;

typedef struct open_node {
    double doubt; /* the heap's key */
    double least_distance;
    settlement range;
    uint32_t node;
} open_node;

typedef struct walk {
    walker *state;
    const double *box;
    drift moved;
    pair_tile *main, *spare; /* `spare` is the float tile where the main one is double */
    bool has_used_main;
    double allowance;
    double doubt, assured; /* running sums over the heap; `assured` bounds its gauges from below */
    double doubt_counted;  /* `doubt` when it was last summed afresh */
    double float_error, float_spent;
    size_t since_update, until_update;
} walk;

kdelb_status walker_new(scope *call, const tree_job *work, walker *out)
{
    const problem *task = work->task;
    out->work = work;
    ALLOCATE(call, out->heap,
             work->plan->index.tree.node_count / 2 + work->plan->index.tree.roots + 1);
    ALLOCATE(call, out->settled, task->weights->columns);
    return block_new(call, task, &work->sum, work->block_size, block_allows_float(task),
                     task->leaves_one_out, &out->targets);
}

/* ---- the heap ---- */

static void push(walk *run, size_t node, double least_distance)
{
    walker *state = run->state;
    const problem *task = state->work->task;
    const source_index *index = &state->work->plan->index;
    const size_t dim = index->tree.dim;
    distance_range range = kernel_box_range(&task->pairs.frame->kernel, dim, run->box,
                                            run->box + dim, tree_box(&index->tree, node));
    range.least = greater(range.least, least_distance);
    open_node entry = {0, range.least, settle_range(task, range_widened(range, run->moved)),
                       (uint32_t)node};
    entry.doubt = entry.range.error * (task->is_plan_fixed ? 1 : index->node_masses[node]);
    if (entry.range.greatest == 0 || (!task->is_plan_fixed && index->node_masses[node] == 0)) {
        return;
    }
    run->doubt += entry.doubt;
    run->assured += entry.range.least * index->node_gauges[node];
    size_t at = state->heap_size++;
    for (; at > 0 && state->heap[(at - 1) / 2].doubt < entry.doubt; at = (at - 1) / 2) {
        state->heap[at] = state->heap[(at - 1) / 2];
    }
    state->heap[at] = entry;
}

static open_node pop(walk *run)
{
    walker *state = run->state;
    open_node *heap = state->heap;
    const open_node top = heap[0];
    const size_t size = --state->heap_size;
    size_t at = 0;
    for (size_t child = 1; child < size; at = child, child = 2 * child + 1) {
        child += child + 1 < size && heap[child + 1].doubt > heap[child].doubt;
        if (heap[child].doubt <= heap[size].doubt) {
            break;
        }
        heap[at] = heap[child];
    }
    heap[at] = heap[size];
    run->doubt -= top.doubt;
    run->assured -= top.range.least * state->work->plan->index.node_gauges[top.node];
    return top;
}

/* Running sums lose their accuracy as large terms leave them. */
static void recount(walk *run)
{
    const walker *state = run->state;
    run->doubt = 0;
    run->assured = 0;
    for (size_t i = 0; i < state->heap_size; i++) {
        const open_node *entry = &state->heap[i];
        run->doubt += entry->doubt;
        run->assured += entry->range.least * state->work->plan->index.node_gauges[entry->node];
    }
    run->doubt_counted = run->doubt;
}

static double goal_of(const walk *run)
{
    const problem *task = run->state->work->task;
    /* A target's own term may be what assures the sum, so a second try does without. */
    const bool is_assured = !(task->leaves_one_out && task->is_retry);
    return run->allowance + (is_assured ? task->rel * greater(run->assured, 0) : 0);
}

static bool is_finished(walk *run)
{
    const walker *state = run->state;
    if (state->heap_size == 0 || state->heap[0].doubt < LEAST_USEFUL_ERROR) {
        return true;
    }
    if (state->work->task->is_plan_fixed) {
        return state->heap[0].doubt <= UNOPENED_SHARE * run->allowance;
    }
    run->doubt_counted = greater(run->doubt_counted, run->doubt);
    if (run->doubt < 0x1p-30 * run->doubt_counted) {
        recount(run);
    }
    return run->doubt <= UNOPENED_SHARE * goal_of(run);
}

/* ---- opening nodes ---- */

static kdelb_status flush(scope *call, const walk *run)
{
    TRY(tile_flush(call, run->main));
    return run->spare ? tile_flush(call, run->spare) : KDELB_OK;
}

static kdelb_status update_allowance(scope *call, walk *run, size_t added)
{
    const problem *task = run->state->work->task;
    const block *targets = &run->state->targets;
    run->since_update += added;
    if (task->rel == 0 || run->since_update < run->until_update) {
        return KDELB_OK;
    }
    TRY(flush(call, run));
    run->since_update = 0;
    run->until_update *= 2;
    run->allowance = INFINITY;
    for (size_t i = 0; i < targets->rows.count; i++) {
        run->allowance =
            lesser(run->allowance, problem_allowance(task, targets->sums + i * targets->width));
    }
    return KDELB_OK;
}

/* The pair error that float may have on a node: its share by mass, or part of what is still left.
 */
static double float_limit(const walk *run, size_t node)
{
    const tree_job *work = run->state->work;
    const double budget = FLOAT_SHARE * goal_of(run) / 2;
    return greater(budget / work->task->weights->total_mass,
                   (budget - run->float_spent) / FLOAT_PARTS / work->plan->index.node_masses[node]);
}

/* Whether the node's children could neither be left out nor run in a cheaper precision. */
static bool is_uniform(const walk *run, const open_node *entry, bool is_in_float)
{
    const problem *task = run->state->work->task;
    const double least = entry->range.least;
    const double variation =
        lesser(run->state->targets.targets.radius / (1 + entry->least_distance), 1);
    if (!(least * variation > SURELY_NEEDED * (task->eps + task->rel * least) + goal_of(run))) {
        return false;
    }
    return is_in_float || !run->spare ||
           pair_error_below(run->spare->recipe.error, least) > float_limit(run, entry->node);
}

static kdelb_status open_top(scope *call, walk *run)
{
    const tree_job *work = run->state->work;
    const source_index *index = &work->plan->index;
    const open_node entry = pop(run);
    const tree_node node = index->tree.nodes[entry.node];
    const double float_error =
        run->spare ? pair_error_below(run->spare->recipe.error, entry.range.greatest) : INFINITY;
    const bool is_in_float = run->spare && float_error <= float_limit(run, entry.node);
    if (node.child && !is_uniform(run, &entry, is_in_float)) {
        push(run, node.child, entry.least_distance);
        push(run, node.child + 1, entry.least_distance);
        return KDELB_OK;
    }
    if (is_in_float) {
        const double cost = float_error * index->node_masses[entry.node];
        run->float_error += cost;
        run->float_spent +=
            float_error * work->task->weights->total_mass > FLOAT_SHARE * goal_of(run) / 2 ? cost
                                                                                           : 0;
    }
    run->has_used_main |= !is_in_float;
    TRY(tile_add(call, is_in_float ? run->spare : run->main, (span){node.first, node.count}));
    return update_allowance(call, run, node.count);
}

/* ---- the nodes left unopened ---- */

static void take_out_own_terms(const walker *state, block *targets, const open_node *entry)
{
    const source_index *index = &state->work->plan->index;
    const tree_node node = index->tree.nodes[entry->node];
    for (size_t i = 0; i < targets->rows.count; i++) {
        if (targets->own[i] - node.first < node.count) {
            const double *weights = strided_row(index->weights, targets->own[i]);
            for (size_t col = 0; col < targets->width; col++) {
                accumulate(&targets->sums[i * targets->width + col],
                           -entry->range.value * weights[col]);
            }
        }
    }
}

/* Adds their values to the sums, and returns their error. */
static double settle(walker *state)
{
    const source_index *index = &state->work->plan->index;
    block *targets = &state->targets;
    const size_t columns = state->work->task->weights->columns;
    memset(state->settled, 0, columns * sizeof *state->settled);
    double error = 0;
    double greatest_error = 0;
    bool has_value = false;
    for (size_t i = 0; i < state->heap_size; i++) {
        const open_node *entry = &state->heap[i];
        error += entry->range.error * index->node_masses[entry->node];
        greatest_error = greater(greatest_error, entry->range.error);
        if (entry->range.value > 0) {
            has_value = true;
            for (size_t col = 0; col < columns; col++) {
                accumulate(&state->settled[col],
                           entry->range.value * index->node_weights[entry->node * columns + col]);
            }
            if (targets->own) {
                take_out_own_terms(state, targets, entry);
            }
        }
    }
    for (size_t i = 0; has_value && i < targets->rows.count; i++) {
        for (size_t col = 0; col < columns; col++) {
            accumulate(&targets->sums[i * columns + col], twofold_value(state->settled[col]));
        }
    }
    return lesser(error, greatest_error);
}

static void start_tiles(walk *run)
{
    block *targets = &run->state->targets;
    const problem *task = targets->task;
    run->main = block_start_fastest(targets, MAIN_TILE_SHARE);
    if (targets->has_float && !run->main->recipe.is_single &&
        !task->pairs.frame->kernel.family->has_edge) {
        /* Room for the product form, whose error grows with the dimension. */
        const double allowed = 2e-6 * (double)task->pairs.frame->dim;
        pair_tile *single = block_start(targets, true, allowed);
        run->spare = isfinite(single->recipe.error.fixed) ? single : NULL;
    }
}

kdelb_status walk_block(scope *call, walker *state, size_t leaf, span targets)
{
    const tree_job *work = state->work;
    const problem *task = work->task;
    const tree_plan *plan = work->plan;
    const row_list rows = {.index = work->targets.order + targets.first, .count = targets.count};
    block_aim(&state->targets, rows, work->targets.points + targets.first * work->targets.dim,
              plan->index.positions);
    walk run = {.state = state,
                .box = tree_box(&work->targets, leaf),
                .moved = pairing_drift(&task->pairs, state->targets.targets.size, false),
                .allowance = task->eps,
                .until_update = FIRST_UPDATE};
    start_tiles(&run);
    if (isinf(run.main->recipe.error.fixed)) {
        ledger_hand_back(work->book, rows);
        return KDELB_OK;
    }
    state->heap_size = 0;
    for (size_t root = 0; root < plan->index.tree.roots; root++) {
        if (plan->index.tree.nodes[root].count > 0) {
            push(&run, root,
                 groups_gap(&plan->centres, &work->target_groups, work->targets.nodes[leaf].root,
                            &plan->groups, root));
        }
    }
    while (!is_finished(&run)) {
        TRY(open_top(call, &run));
    }
    TRY(flush(call, &run));
    const double error = settle(state) + run.float_error;
    return block_deliver(call, &state->targets, work->book,
                         run.has_used_main ? run.main->recipe.error : (pair_error){0}, error);
}
