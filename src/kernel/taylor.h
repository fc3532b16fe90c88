#ifndef KDELB_SRC_KERNEL_TAYLOR_H
#define KDELB_SRC_KERNEL_TAYLOR_H

#include "src/kernel/family.h"

enum {
    MOST_TAYLOR_COEFFICIENTS = 10000
};

/* The first `count` Taylor coefficients of the profile about a u where it is analytic. */
kdelb_status kernel_series(scope *call, const kdelb_kernel *kernel, const interval *u, size_t count,
                           interval **out);

#endif
