/* What the potential and the audit share: a batch taken a group of points at a time, each point
 * reduced to its block sums, and the answer that those give. */
#ifndef KDELB_HARD_SURVEY_H
#define KDELB_HARD_SURVEY_H

#include "src/hard/instance.h"

/* A point whose squares could overflow is replaced by a scaled copy. That changes no rounding,
 * since g and its envelope scale with x, t, M and mu together. */
typedef struct surveyed_point {
    const double *x;
    block_summary summary;
    double scale;
    bool is_outside; /* the box, or not finite */
} surveyed_point;

/* One worker's. */
typedef struct survey_room {
    chain_workspace solver;
    double *scratch, *sums;
    double *slopes; /* map.blocks for each point of a group, and at least two lots; zero at first */
} survey_room;

typedef struct hard_survey {
    const kdelb_hard *hard;
    size_t count;
    const double *points;
    void *state;
    /* Takes the points `rows`, which are part of task number `task`. */
    kdelb_status (*visit)(scope *call, void *state, size_t task, span rows,
                          const surveyed_point *points, survey_room *room);
} hard_survey;

static inline double hard_seconds_per_point(const kdelb_hard *hard)
{
    return 0.3e-9 * (double)hard->map.dim + 20e-9 * (double)hard->map.blocks;
}

size_t hard_survey_tasks(const hard_survey *work);
kdelb_status hard_survey_run(scope *call, const hard_survey *work);

/* The answer of a chain of this length at a point inside the domain, in the caller's own scale and
 * with any quadratic term. */
kdelb_status hard_answer(scope *call, const kdelb_hard *hard, size_t length,
                         const surveyed_point *point, survey_room *room, chain_answer *answer);

#endif
