/* One quantity along several chains. Element t * chains + c is chain c's t-th value, so a lag is
 * one dot product. */
#ifndef KDELB_SAMPLER_SERIES_H
#define KDELB_SAMPLER_SERIES_H

#include "lib/call/memory.h"

typedef struct series {
    size_t chains, length;
    double *values;
    /* The mean variance within a chain, and the estimate that counts their differences too. */
    double within, pooled;
} series;

/* Subtracts each chain's mean, and sets the variances. For at least two chains. */
kdelb_status series_centre(scope *call, series *data);

/* Of a centred series. NaN if it is constant. */
double series_rhat(const series *data);
kdelb_status series_effective_size(scope *call, const series *data, double *out);

/* The sum over chains and times of x[t] x[t + lag], for every lag below the length. */
kdelb_status series_lagged_products(scope *call, const series *data, double *out);

typedef struct ranked {
    uint64_t key; /* in the order of the values */
    uint32_t index;
} ranked;

uint64_t series_key(double value);
double series_value(uint64_t key);
/* Sorts by key, stably. */
kdelb_status series_sort(scope *call, ranked *items, size_t count);

#endif
