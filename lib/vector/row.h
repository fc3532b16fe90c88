/* Passes over a row of doubles that reduce it to one answer. */
#ifndef KDELB_LIB_ROW_H
#define KDELB_LIB_ROW_H

#include <stdbool.h>
#include <stddef.h>

#include "lib/vector/cpu.h"

typedef double row_dot_fn(const double *x, const double *y, size_t count);
CPU_DECLARE(row_dot_fn, row_dot);

static inline double row_dot(const double *x, const double *y, size_t count)
{
    return CPU_SELECT(row_dot)(x, y, count);
}

typedef bool row_test_fn(const double *values, size_t count);
CPU_DECLARE(row_test_fn, row_is_finite);

static inline bool row_is_finite(const double *values, size_t count)
{
    return CPU_SELECT(row_is_finite)(values, count);
}

#endif
