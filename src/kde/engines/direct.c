/* The direct engine: every pair, through the tile. */
#include "src/kde/dense.h"

/* The rest of the goal is for rounded coordinates and for forming the result. */
static const double PAIR_SHARE = 0.9;

static kdelb_status admit(scope *call, const problem *task)
{
    (void)call;
    (void)task;
    return KDELB_OK;
}

static kdelb_status estimate(scope *call, const problem *task, row_list rows, const void *earlier,
                             double to_beat, double *seconds)
{
    (void)call;
    (void)earlier;
    (void)to_beat;
    *seconds = dense_seconds(task, task->pairs.sources->working.rows, rows.count);
    return KDELB_OK;
}

static kdelb_status evaluate(scope *call, const problem *task, const void *plan, row_list rows,
                             ledger *book)
{
    (void)plan;
    const tile_sum sum = problem_sum(task);
    return dense_evaluate(call, task, &sum, rows, PAIR_SHARE, 0, book);
}

const engine DIRECT_ENGINE = {.admit = admit, .estimate = estimate, .evaluate = evaluate};
