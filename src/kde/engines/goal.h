/* The goal of an engine that has one absolute error for all targets. */
#ifndef KDELB_SRC_GOAL_H
#define KDELB_SRC_GOAL_H

#include "src/kde/engine.h"

/* When all scaled distances lie in `range`, every sum is at least the kernel's value at the far end
 * times the weight. On narrow data that allows far more than problem_absolute_goal does. Half of it
 * is kept back for a source that is left out. */
static inline double goal_over(const problem *task, distance_range range)
{
    const kdelb_kernel *kernel = &task->pairs.frame->kernel;
    if (task->rel == 0 || task->slope || kernel->custom) {
        return problem_absolute_goal(task);
    }
    const double typical =
        (problem_absolute_goal(task) - task->eps) * kernel_at(kernel, range.least);
    const double certain = task->rel / (1 + task->rel) * kernel_at(kernel, range.greatest) / 2;
    return task->eps + greater(typical, certain);
}

#endif
