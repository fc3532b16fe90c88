/* Collective steps over the caller's transport. Every rank takes the same steps in the same order,
 * and each step gives every rank the same status, so none is left waiting for one that failed. */
#ifndef KDELB_GROUP_RING_H
#define KDELB_GROUP_RING_H

#include <kdelb/group.h>

#include "lib/array/wire.h"

enum {
    MOST_RANKS = 1 << 20,
    MOST_FACTS = 10
};

/* Shares the outcome of this rank's own work. */
kdelb_status ring_agree(scope *call, const kdelb_group *group, kdelb_status own);

/* The range of each fact over the ranks. A rank that does not know one gives NaN. */
typedef struct fact_ranges {
    double least[MOST_FACTS], greatest[MOST_FACTS];
} fact_ranges;

kdelb_status ring_survey(scope *call, const kdelb_group *group, const double facts[MOST_FACTS],
                         fact_ranges *out);

/* These send to the rank `step` places on, and receive from the one as many places back. */
kdelb_status ring_pass(scope *call, const kdelb_group *group, size_t step, wire sent,
                       wire received);
kdelb_status ring_pass_rows(scope *call, const kdelb_group *group, size_t step, kdelb_array sent,
                            row_list rows, kdelb_array *received);

#endif
