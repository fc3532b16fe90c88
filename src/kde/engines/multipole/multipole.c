#include "src/kde/engines/multipole/multipole.h"

#include "lib/call/memory.h"
#include "src/kde/dense.h"
#include "src/kde/survey.h"

enum {
    TARGET_LEAF = 64,
    SUBTREES = 96,
    LEAST_SUBTREE = 1024
};

static const double LEAST_GOAL = 1e-13;
static const double SECONDS_TO_TABULATE = 150e-6;

static kdelb_status admit(scope *call, const problem *task)
{
    const frame *space = task->pairs.frame;
    if (!space->kernel.family->line_bounds) {
        return FAIL(
            call, KDELB_ERROR_UNSUPPORTED,
            "the multipole method needs a rational quadratic, Student or Matern kernel, not the %s",
            space->kernel.family->name);
    }
    if (space->dim > MOST_AXES) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "the multipole method serves up to %d dimensions, not %zu", MOST_AXES,
                    space->dim);
    }
    if (task->eps + task->rel < LEAST_GOAL) {
        return FAIL(call, KDELB_ERROR_ACCURACY,
                    "the multipole method's rounding allows no tolerance below %g", LEAST_GOAL);
    }
    return KDELB_OK;
}

static double digits_of(const problem *task)
{
    return greater(-log10(task->eps + task->rel / 10), 1) + (task->slope ? 1 : 0);
}

/* The greatest order. Past it, splitting the nodes is cheaper than a longer expansion. */
static size_t order_for(const problem *task)
{
    const size_t dim = task->pairs.frame->dim;
    const double order = dim == 3 ? 7 + digits_of(task) : 6 + 1.5 * digits_of(task);
    return size_min((size_t)order, MOST_EXPANSION_ORDER);
}

static double terms_below(size_t dim, size_t order)
{
    double count = 1;
    for (size_t axis = 0; axis < dim; axis++) {
        count *= (double)(order + axis) / (double)(axis + 1);
    }
    return count;
}

/* A leaf has about a quarter as many points as it has moments, which bounds their memory. */
static size_t leaf_size_for(const problem *task)
{
    const size_t dim = task->pairs.frame->dim;
    return size_max((size_t)(terms_below(dim, order_for(task)) / 4), 64);
}

static double interaction_seconds(size_t dim, size_t order, size_t columns)
{
    const double for_each_column =
        0.025 * terms_below(2 * dim, order) + 0.25 * terms_below(dim, order);
    return 1e-9 * (25 + 2 * (double)order + 0.07 * terms_below(dim + 1, order) +
                   (double)columns * for_each_column);
}

/* Fitted to measurements. A target's near field and list of interactions grow with the digits, and
 * steeply with the dimension that the points really fill, until they cost as much as all the pairs.
 */
static double descent_seconds(const problem *task, size_t targets, double filled)
{
    const frame *space = task->pairs.frame;
    const size_t sources = task->pairs.sources->working.rows;
    const tile_sum sum = problem_sum(task);
    const double pair_seconds = tile_pair_seconds(&sum, false);
    const double spread_out = 55e-9 * pow(9, filled - 1) * pow(2.5, (double)space->dim - filled) *
                              pow(digits_of(task) / 6, 0.3 + filled / 2) *
                              sqrt(pair_seconds / 0.12e-9);
    /* Targets too few to share an expansion each need their own. */
    const double sharing = 1 + sqrt((double)sources / (double)targets) / 4;
    const double all_pairs =
        1.3 * dense_seconds(task, sources, MOST_BLOCK_TARGETS) / MOST_BLOCK_TARGETS;
    return (double)targets * (30e-9 + 1 / hypot(1 / (sharing * spread_out), 1 / all_pairs));
}

static kdelb_status estimate(scope *call, const problem *task, row_list rows, const void *earlier,
                             double to_beat, double *seconds)
{
    const multipole_plan *plan = earlier;
    const size_t dim = task->pairs.frame->dim;
    const size_t sources = task->pairs.sources->working.rows;
    *seconds = tree_build_seconds(rows.count, dim, TARGET_LEAF);
    if (!plan) {
        *seconds += SECONDS_TO_TABULATE + tree_build_seconds(sources, dim, leaf_size_for(task));
    }
    if (!plan || plan->index.table != task->weights) {
        *seconds +=
            0.3e-9 * (double)(sources * task->weights->columns) * terms_below(dim, order_for(task));
    }
    double filled = (double)dim;
    if (dim > 1 && *seconds + descent_seconds(task, rows.count, 1) < to_beat &&
        to_beat > SECONDS_TO_TABULATE) {
        survey sample;
        TRY(survey_take(call, task, rows, to_beat, &sample));
        filled = lesser(greater(survey_dimension(&sample), 1), filled);
    }
    *seconds += descent_seconds(task, rows.count, filled);
    return KDELB_OK;
}

static kdelb_status prepare(scope *call, const problem *task, const void *earlier, const void **out)
{
    const multipole_plan *old = earlier;
    *out = earlier;
    if (old && old->index.table == task->weights) {
        return KDELB_OK;
    }
    multipole_plan *plan = NULL;
    ALLOCATE(call, plan, 1);
    *out = plan;
    if (old) {
        *plan = *old;
    } else {
        const frame *space = task->pairs.frame;
        TRY(index_build(call, task, leaf_size_for(task), NULL, 0, &plan->index));
        TRY(balls_new(call, &plan->index.tree, space->kernel.stretch, &plan->balls));
        TRY(term_table_new(call, space->dim, order_for(task), &plan->terms));
        TRY(bins_tabulate(call, &space->kernel, plan->terms.order, &plan->bins));
    }
    TRY(index_weigh(call, task, &plan->index));
    return raise_moments(call, task, plan);
}

/* Each task descends one subtree from the sources' root. That repeats a few distant interactions,
 * and needs no shared local expansions. */
static kdelb_status list_subtrees(scope *call, multipole_job *work, size_t *count)
{
    const tree *targets = &work->targets;
    const size_t most = size_max(targets->count / SUBTREES, LEAST_SUBTREE);
    uint32_t *subtrees = NULL;
    ALLOCATE_ZEROED(call, subtrees, targets->node_count);
    *count = targets->nodes[0].count <= most || !targets->nodes[0].child;
    for (size_t number = 0; number < targets->node_count; number++) {
        const tree_node parent = targets->nodes[number];
        for (uint32_t child = parent.child;
             parent.child && parent.count > most && child < parent.child + 2; child++) {
            if (targets->nodes[child].count <= most || !targets->nodes[child].child) {
                subtrees[(*count)++] = child;
            }
        }
    }
    work->subtrees = subtrees;
    return KDELB_OK;
}

static kdelb_status evaluate(scope *call, const problem *task, const void *prepared, row_list rows,
                             ledger *book)
{
    const multipole_plan *plan = prepared;
    const frame *space = task->pairs.frame;
    multipole_job work = {.task = task,
                          .plan = plan,
                          .sum = index_sum(task, &plan->index),
                          .slope_unit =
                              task->slope ? task->slope->steepness / space->kernel.stretch : 1,
                          .book = book};
    const tree_input input = {.points = task->pairs.targets->working.values,
                              .dim = space->dim,
                              .rows = rows,
                              .leaf_size = TARGET_LEAF};
    TRY(tree_build(call, &input, &work.targets));
    TRY(balls_new(call, &work.targets, space->kernel.stretch, &work.target_balls));
    const double pair_seconds =
        tile_pair_seconds(&work.sum, digits_of(task) < 7 && block_allows_float(task));
    for (size_t order = 1; order <= plan->terms.order; order++) {
        work.break_even[order] =
            interaction_seconds(space->dim, order, task->weights->columns) / pair_seconds;
    }
    size_t subtrees = 0;
    TRY(list_subtrees(call, &work, &subtrees));
    return parallel_for(call,
                        &(job){.tasks = subtrees,
                               .seconds = descent_seconds(task, rows.count, (double)space->dim),
                               .shared = &work,
                               .set_up = descent_set_up,
                               .workspace_size = DESCENT_SIZE,
                               .run = descend_subtree});
}

const engine MULTIPOLE_ENGINE = {admit, estimate, prepare, evaluate};
