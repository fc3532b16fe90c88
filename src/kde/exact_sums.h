/* The multiprecision loop over the sources, for one target at one precision. */
#ifndef KDELB_SRC_EXACT_SUMS_H
#define KDELB_SRC_EXACT_SUMS_H

#include "src/kde/careful.h"
#include "src/kde/shortcuts.h"

typedef struct exact_job {
    const kde_oracle *oracle;
    const problem *task;
    const kde_query *query;
    fine_tolerance tolerance;
    row_list rows;
    exact_metric metric;
    kdelb_kernel profile;
    kdelb_type profile_type; /* of the result, as a custom profile is to see it */
    size_t wanted_bits;
    shortcuts first; /* for each target's first attempt */
} exact_job;

/* One target's sums, in units of exp(shift). */
typedef struct exact_sums {
    exact_pair pair;
    const shortcuts *quick;
    size_t count;
    interval *values, *sizes; /* `count` of each, and after them the sum of the kernel's values */
    interval *kernel_total, *weight_total, *shift;
    interval *term, *weight, *one, *scratch;
    bool has_term, is_shifted;
    bool has_signs; /* otherwise the sizes are the values, and are left until the end */
} exact_sums;

kdelb_status exact_sums_new(scope *call, const exact_job *work, size_t bits, exact_sums *out);

/* Adds every source for the target at this position in the job's rows. */
kdelb_status exact_sums_add(scope *call, const exact_job *work, exact_sums *sums, size_t position);

#endif
