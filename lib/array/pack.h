/* From the caller's arrays to row-major doubles, and back. */
#ifndef KDELB_LIB_PACK_H
#define KDELB_LIB_PACK_H

#include <kdelb/array.h>

#include "lib/call/scope.h"

typedef struct packed {
    const double *values; /* the caller's own memory, if that is already row-major F64 */
    /* Null if `values` is exact. Otherwise values + residuals is within 2^-105 relative. */
    const double *residuals;
    size_t rows, cols;
    const double *least, *greatest; /* of each column of `values` */
    bool exceeds_double;            /* some element is too large or too small for that accuracy */
} packed;

/* Packs a checked array, and refuses a NaN or an infinity by its row and column. */
kdelb_status pack(scope *call, const char *name, kdelb_array array, packed *out);

/* Rows of an array: `count` from `first`, or those that `index` lists if it is not null. */
typedef struct row_list {
    const uint32_t *index;
    size_t first, count;
} row_list;

static inline size_t row_at(row_list rows, size_t position)
{
    return rows.index ? rows.index[position] : rows.first + position;
}

static inline row_list rows_within(row_list rows, size_t first, size_t count)
{
    return (row_list){rows.index ? rows.index + first : NULL, rows.first + first, count};
}

/* These rows of row-major values, side by side: in place if they are already, and else in `room`.
 */
const double *rows_gather(const double *values, size_t cols, row_list rows, double *room);

/* Stores row-major values in columns [first_col, first_col + cols) of a checked F64 or F32 output.
 * A finite value too large for F32 is KDELB_ERROR_RANGE. */
kdelb_status store(scope *call, kdelb_array out, row_list rows, size_t first_col, size_t cols,
                   const double *values);

#endif
