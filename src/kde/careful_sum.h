/* One target's sums in logarithms, from whichever sources it is given. */
#ifndef KDELB_SRC_CAREFUL_SUM_H
#define KDELB_SRC_CAREFUL_SUM_H

#include "src/kde/ledger.h"
#include "src/kernel/careful_pair.h"

/* What a thread's sums share. */
typedef struct careful_tools {
    const problem *task;
    careful_pairs pairs;
    double log_negligible;
    double *direction;
    finding *findings;
} careful_tools;

typedef struct careful_sum {
    size_t target;
    struct running *columns;
    twofold *sums;
    bool is_unsettled;     /* a pair lies on an edge, and only the exact route can place it */
    double least_argument; /* among its terms */
    double log_ignored;    /* of the greatest kernel value that was left out */
} careful_sum;

/* `metric` may be null. */
kdelb_status careful_tools_new(scope *call, const ledger *book, const exact_metric *metric,
                               careful_tools *out);
kdelb_status careful_sums_new(scope *call, const problem *task, size_t count, careful_sum **out);

void careful_sum_start(const problem *task, careful_sum *sum, size_t target);
kdelb_status careful_sum_add(scope *call, careful_tools *tools, careful_sum *sum, row_list sources);
/* The logarithm of a kernel value that may be ignored, at all the sources together. It never falls.
 */
double careful_sum_ignorable(const careful_tools *tools, const careful_sum *sum);
kdelb_status careful_sum_deliver(scope *call, careful_tools *tools, const careful_sum *sum,
                                 ledger *book);

#endif
