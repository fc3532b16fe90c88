/* Clusters, and the gaps between them, for dimensions in which boxes bound distances poorly.
 *
 * Every point joins its nearest centre. For centres a and b, |x - b|^2 - |x - a|^2 is linear in x
 * with slope 2 |a - b|. So if it is at least s over a group of targets about a, and its negative at
 * least t over a group of sources about b, they are at least (s + t) / (2 |a - b|) apart. */
#ifndef KDELB_SRC_TREE_GROUPS_H
#define KDELB_SRC_TREE_GROUPS_H

#include "src/kde/engine.h"

typedef struct group_centres {
    size_t count; /* zero: no groups */
    const double *points;
    const double *separations; /* count x count, scaled and rounded up */
} group_centres;

typedef struct grouping {
    const uint32_t *labels;
    const double *margins; /* [a][b]: the least |x - b|^2 - |x - a|^2 in group a, scaled */
} grouping;

/* How many groups suit these sources. */
size_t groups_wanted(const problem *task);
double groups_seconds(const problem *task, size_t points);

kdelb_status groups_choose_centres(scope *call, const problem *task, group_centres *out);
kdelb_status groups_assign(scope *call, const problem *task, const group_centres *centres,
                           const double *points, row_list rows, grouping *out);

/* A lower bound on r between a group of targets and one of sources. */
double groups_gap(const group_centres *centres, const grouping *targets, size_t target_group,
                  const grouping *sources, size_t source_group);

#endif
