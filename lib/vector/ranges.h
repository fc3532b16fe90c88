/* The bounding box and ball of rows of doubles. */
#ifndef KDELB_LIB_RANGES_H
#define KDELB_LIB_RANGES_H

#include <stdbool.h>
#include <stddef.h>

#include "lib/vector/cpu.h"

/* Sets the least and greatest value of each column, and returns whether all values are finite. */
typedef bool ranges_fn(const double *values, size_t rows, size_t cols, double *least,
                       double *greatest);
CPU_DECLARE(ranges_fn, column_ranges);

static inline bool column_ranges(const double *values, size_t rows, size_t cols, double *least,
                                 double *greatest)
{
    return CPU_SELECT(column_ranges)(values, rows, cols, least, greatest);
}

/* The greatest Euclidean or Manhattan distance of any of the rows from `centre`. */
typedef double distance_fn(const double *values, size_t rows, size_t cols, const double *centre,
                           bool is_manhattan);
CPU_DECLARE(distance_fn, greatest_distance);

static inline double distance_between(const double *x, const double *y, size_t dim)
{
    return CPU_SELECT(greatest_distance)(x, 1, dim, y, false);
}

#endif
