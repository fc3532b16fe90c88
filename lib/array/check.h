/* Checks of the caller's arrays that read no element. `name` is the argument's, for messages. */
#ifndef KDELB_LIB_ARRAY_CHECK_H
#define KDELB_LIB_ARRAY_CHECK_H

#include <kdelb/array.h>

#include "lib/call/scope.h"

enum {
    MOST_POINTS = INT32_MAX,
    MOST_DIMENSIONS = 1 << 20
};

/* A known type other than none, and an extent that memory could hold. */
kdelb_status array_check(scope *call, const char *name, kdelb_array array);

/* The same, for points within the limits, and of dimension `dim` unless that is zero. */
kdelb_status points_check(scope *call, const char *name, kdelb_array points, size_t dim);

/* The same as array_check, then the shape. Where the shape is a vector's, its transpose is accepted
 * and
 * `*array` is turned to match. Arrays without elements match any other such shape. */
kdelb_status array_check_shape(scope *call, const char *name, kdelb_array *array, size_t rows,
                               size_t cols);

/* The same, for an output of real numbers that does not overlap itself. */
kdelb_status array_check_output(scope *call, const char *name, kdelb_array *array, size_t rows,
                                size_t cols);

/* The same, for results that are only as good as a double. `reason` says so in the message. */
kdelb_status array_check_double_output(scope *call, const char *name, kdelb_array *array,
                                       size_t rows, size_t cols, const char *reason);

/* The same as array_check, and that the array has this element. */
kdelb_status array_check_element(scope *call, kdelb_array array, size_t row, size_t col);

/* That a checked output does not overlap itself. */
kdelb_status array_check_distinct(scope *call, const char *name, kdelb_array output);

/* That a checked output shares no byte with a checked input, which may be none. */
kdelb_status array_check_apart(scope *call, const char *name, kdelb_array output,
                               const char *input_name, kdelb_array input);

static inline kdelb_array array_transposed(kdelb_array array)
{
    return (kdelb_array){array.data,       array.cols, array.rows, array.col_stride,
                         array.row_stride, array.type, 0};
}

static inline bool array_is_row_major(kdelb_array array)
{
    return (array.cols == 1 || array.col_stride == 1) &&
           (array.rows == 1 || array.row_stride == (ptrdiff_t)array.cols);
}

static inline bool array_is_empty(kdelb_array array)
{
    return array.type == KDELB_NONE || array.rows == 0 || array.cols == 0;
}

#endif
