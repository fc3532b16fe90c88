/* What the driver asks of an engine, and what an engine gives back.
 *
 * An engine sums the weight table's columns over the working coordinates, and reports each sum with
 * a bound on its error. It knows nothing of LOG, MEAN or densities, and may miss its goal: the
 * driver checks every bound, and sends the targets that fall short to a slower route. */
#ifndef KDELB_SRC_ENGINE_H
#define KDELB_SRC_ENGINE_H

#include "src/kde/handle.h"

typedef struct problem {
    pairing pairs;
    const weight_table *weights;
    const kernel_slope *slope; /* for a gradient; otherwise null */
    bool leaves_one_out;       /* target i is source i */
    /* The goal: an error, as a mass, of at most eps + rel * (the least gauge's sum over its norm).
     */
    double eps, rel;
    bool is_plan_fixed; /* nothing may depend on the weights, so every pair must be within eps */
    bool is_forced;     /* the caller named the engine */
    bool is_retry;      /* these targets have missed their bound once */
    double failure_probability;
    uint64_t seed;
} problem;

/* The sum as the pair tile takes it, over the sources in their own order. */
tile_sum problem_sum(const problem *task);

/* Results per target: the columns, or for a gradient dim + 1 for each. */
static inline size_t problem_width(const problem *task)
{
    return task->weights->columns * (task->slope ? task->pairs.frame->dim + 1 : 1);
}

/* The goal for one target, given lower bounds on its sums. */
double problem_allowance(const problem *task, const twofold *sums);

/* The goal for an engine whose errors are absolute. For a relative goal it is one that most targets
 * should then meet. */
double problem_absolute_goal(const problem *task);

/* For an engine that finds a gradient's components but not its terms' sizes: sets each size to the
 * greatest component, which is a lower bound. */
void problem_bound_gradient_sizes(const problem *task, double *sums, size_t targets);

/* An engine's results for some targets. */
typedef struct estimates {
    row_list rows;
    const double *sums;  /* rows x width */
    strided errors;      /* each target's absolute error, as a mass */
    pair_error relative; /* and a further error in each pair */
    bool includes_self;  /* in leave-one-out, the sums still have the target's own term */
} estimates;

/* The driver's record of the targets. Any thread may deliver to it. */
typedef struct ledger ledger;
kdelb_status ledger_deliver(scope *call, ledger *book, const estimates *results);
/* For targets that the engine chooses not to serve. */
void ledger_hand_back(ledger *book, row_list rows);

typedef struct engine {
    /* Fails, with the reason, if the engine cannot serve the problem. It is quick. A later step may
     * still fail with KDELB_ERROR_ACCURACY or KDELB_ERROR_LIMIT, and AUTO then tries another. */
    kdelb_status (*admit)(scope *call, const problem *task);
    /* Estimates the seconds on one thread for these targets, preparation included; infinity if
     * that is surely above `to_beat`. `earlier` is the oracle's own plan, or null. */
    kdelb_status (*estimate)(scope *call, const problem *task, row_list rows, const void *earlier,
                             double to_beat, double *seconds);
    /* Optional: the work that depends on the sources alone. It may return `earlier`, or share parts
     * of it. An oracle's plan is made with the sources as targets, and outlives `task`: of that it
     * may keep only the frame, the sources and the weights. */
    kdelb_status (*prepare)(scope *call, const problem *task, const void *earlier,
                            const void **plan);
    kdelb_status (*evaluate)(scope *call, const problem *task, const void *plan, row_list rows,
                             ledger *book);
} engine;

extern const engine DIRECT_ENGINE, TREE_ENGINE, GRID_ENGINE, MULTIPOLE_ENGINE, POLYNOMIAL_ENGINE,
    SAMPLING_ENGINE, CORESET_ENGINE;

/* The tree engine's seconds apart from its pairs, which others weigh before they hand targets back.
 */
double tree_overhead_seconds(const problem *task, size_t targets, bool is_prepared);
const struct tree *tree_of_plan(const void *plan);

#endif
