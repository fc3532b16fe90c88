/* The state of one descent, shared by its walk and its interactions. */
#ifndef KDELB_SRC_MULTIPOLE_DESCENT_H
#define KDELB_SRC_MULTIPOLE_DESCENT_H

#include "src/kde/engines/multipole/multipole.h"

/* The far field's share of the goal. */
static const double FAR_SHARE = 0.75;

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

static inline size_t local_size(const multipole_job *work)
{
    return work->task->weights->columns * work->plan->terms.below[work->plan->terms.order];
}

/* Accounts for the source node, by an expansion or by its range, if its share of the goal allows
 * and that is cheaper than `pairs` through the tile. */
bool interaction_account(visit *turn, size_t source, double pairs);
/* Adds the expansions that are still waiting for a full batch. */
void interactions_flush(visit *turn);

#endif
