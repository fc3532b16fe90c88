/* The table of engines, and the choice among them. The choice reads neither the thread count nor a
 * clock, so a call's result does not depend on them. */
#ifndef KDELB_SRC_PLANNER_H
#define KDELB_SRC_PLANNER_H

#include "src/kde/engine.h"

/* Sets of methods, one bit for each. */
typedef unsigned method_set;
static const method_set EVERY_METHOD = (1U << METHOD_COUNT) - 2;
/* These meet any goal that double can, and so take the targets that others miss. */
static const method_set PAIRWISE_METHODS = 1U << KDELB_KDE_DIRECT | 1U << KDELB_KDE_TREE;

const engine *engine_of(kdelb_kde_method method);

/* The method among `candidates` with the least estimate. Direct must be one of them. */
kdelb_status planner_choose(scope *call, const problem *task, row_list rows,
                            const void *const plans[METHOD_COUNT], method_set candidates,
                            kdelb_kde_method *method, double *seconds);

#endif
