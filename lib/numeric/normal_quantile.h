/* The inverse of the standard normal distribution function. */
#ifndef KDELB_LIB_NORMAL_QUANTILE_H
#define KDELB_LIB_NORMAL_QUANTILE_H

#include <stddef.h>

#include "lib/vector/cpu.h"

/* Replaces probabilities in [1e-300, 1) by their quantiles, within 1e-14 relative. */
typedef void normal_quantiles_fn(double *values, size_t count);
CPU_DECLARE(normal_quantiles_fn, normal_quantiles);

static inline void normal_quantiles(double *values, size_t count)
{
    CPU_SELECT(normal_quantiles)(values, count);
}

#endif
