/* The planner's cheap look at the data. */
#ifndef KDELB_SRC_SURVEY_H
#define KDELB_SRC_SURVEY_H

#include "src/kde/engine.h"

/* A position in [0, count) for the i-th member of a sample. Consecutive members spread evenly over
 * the range, and follow no period that the data could share. */
static inline size_t survey_position(size_t i, size_t count)
{
    const uint32_t golden_fraction = (uint32_t)(i + 1) * 0x9E3779B9U;
    return (size_t)((uint64_t)golden_fraction * count >> 32);
}

/* Scaled distances between a sample of the targets and one of the sources. */
typedef struct survey {
    size_t targets, sources;
    const double *distances; /* targets x sources */
} survey;

/* Takes a sample that costs a small part of `seconds`. */
kdelb_status survey_take(scope *call, const problem *task, row_list rows, double seconds,
                         survey *out);

/* The share of one sampled target's pairs that are within `radius`. */
double survey_share_within(const survey *sample, size_t target, double radius);

/* The dimension that the sources fill near the targets: 1 on a curve, 0 if they are all equal. */
double survey_dimension(const survey *sample);

#endif
