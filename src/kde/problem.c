#include "src/kde/engine.h"

/* An absolute goal this far below a relative one leaves only the targets in the far tails, where
 * the sum is under this share of the weight within reach, to be computed again. */
static const double TYPICAL_SHARE = 1e-3;

tile_sum problem_sum(const problem *task)
{
    return (tile_sum){.pairs = &task->pairs,
                      .slope = task->slope,
                      .points = task->pairs.sources->working.values,
                      .count = task->pairs.sources->working.rows,
                      .columns = task->weights->columns,
                      .weights = task->weights->values,
                      .masses = task->weights->masses};
}

double problem_allowance(const problem *task, const twofold *sums)
{
    const weight_table *weights = task->weights;
    const size_t dim = task->pairs.frame->dim;
    double least = INFINITY;
    for (size_t col = 0; col < weights->columns; col++) {
        if (weights->column[col].is_gauge) {
            const twofold sum = sums[task->slope ? col * (dim + 1) + dim : col];
            least = lesser(least, sum.high / weights->column[col].norm);
        }
    }
    return task->eps + task->rel * lesser(greater(least, 0), 1);
}

double problem_absolute_goal(const problem *task)
{
    return task->eps + TYPICAL_SHARE * task->rel;
}

void problem_bound_gradient_sizes(const problem *task, double *sums, size_t targets)
{
    const size_t dim = task->pairs.frame->dim;
    for (size_t i = 0; task->slope && i < targets * task->weights->columns; i++) {
        double *components = sums + i * (dim + 1);
        components[dim] = 0;
        for (size_t axis = 0; axis < dim; axis++) {
            components[dim] = greater(components[dim], fabs(components[axis]));
        }
    }
}
