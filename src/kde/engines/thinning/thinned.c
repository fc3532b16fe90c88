#include "src/kde/engines/thinning/thinned.h"

#include "lib/call/memory.h"
#include "src/kde/dense.h"
#include "src/kde/engines/goal.h"

/* Of the goal. The ledger counts the pairs' error on a sum that it has enlarged by a third. */
static const double THINNING_SHARE = 0.9;
static const double PAIR_SHARE = 0.05;
static const double UNTHINNED_PAIR_SHARE = 0.9;

kdelb_status thinned_admit(scope *call, const problem *task, const char *method)
{
    const kdelb_kernel *kernel = &task->pairs.frame->kernel;
    if (kernel->family->geometry == GEOMETRY_DOT) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "the %s method needs a bounded kernel, which the %s kernel is not", method,
                    kernel->family->name);
    }
    if (task->is_plan_fixed) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "the %s method chooses sources by their weights, so it cannot apply one fixed "
                    "operator to other weights",
                    method);
    }
    return KDELB_OK;
}

double thinned_goal(const problem *task)
{
    /* The reach is a 1-norm across both boxes, and so above any scaled distance. */
    return THINNING_SHARE * goal_over(task, (distance_range){0, task->pairs.reach});
}

thinned thinned_to_all(const problem *task)
{
    return (thinned){.origin = task->weights, .count = task->pairs.sources->working.rows};
}

kdelb_status thinned_copy(scope *call, const problem *task, row_list rows, thinned *out)
{
    const tile_sum all = problem_sum(task);
    const size_t dim = task->pairs.frame->dim;
    *out = (thinned){.origin = task->weights, .count = rows.count};
    ALLOCATE(call, out->points, rows.count * (dim + all.columns + 1));
    out->weights = out->points + rows.count * dim;
    out->masses = out->weights + rows.count * all.columns;
    for (size_t i = 0; i < rows.count; i++) {
        const size_t row = row_at(rows, i);
        memcpy(out->points + i * dim, all.points + row * dim, dim * sizeof *out->points);
        for (size_t col = 0; col < all.columns; col++) {
            out->weights[i * all.columns + col] = strided_row(all.weights, row)[col];
        }
        out->masses[i] = *strided_row(all.masses, row);
    }
    return KDELB_OK;
}

/* The ledger measures the pairs' errors against the original 1-norms. Where it accepts a sum those
 * errors are within eps + rel of them, and larger norms add to that in proportion. */
kdelb_status thinned_evaluate(scope *call, const problem *task, const thinned *kept, double error,
                              row_list rows, ledger *book)
{
    tile_sum sum = problem_sum(task);
    if (!kept->points) {
        return dense_evaluate(call, task, &sum, rows, UNTHINNED_PAIR_SHARE, 0, book);
    }
    sum.points = kept->points;
    sum.count = kept->count;
    sum.weights = (strided){kept->weights, sum.columns};
    sum.masses = (strided){kept->masses, 1};
    const double from_excess = kept->excess * lesser(task->eps + task->rel, 1);
    return dense_evaluate(call, task, &sum, rows, PAIR_SHARE, error + from_excess, book);
}
