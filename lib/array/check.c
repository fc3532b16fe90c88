#include "lib/array/check.h"

#include "lib/array/element.h"
#include "lib/call/memory.h"
#include "lib/call/parallel.h"

/* No address space is larger, and sums of such sizes cannot overflow. */
static const size_t MOST_BYTES = (size_t)1 << 56;

static size_t magnitude(ptrdiff_t stride)
{
    return stride < 0 ? -(size_t)stride : (size_t)stride;
}

kdelb_status array_check(scope *call, const char *name, kdelb_array array)
{
    REQUIRE(call, array.type != KDELB_NONE, "%s is none, but it is required", name);
    const size_t size = element_size(array.type);
    REQUIRE(call, size > 0, "%s has the unknown type %d", name, (int)array.type);
    if (array_is_empty(array)) {
        return KDELB_OK;
    }
    REQUIRE(call, array.data, "%s is %zu x %zu, but its data is null", name, array.rows,
            array.cols);
    REQUIRE(call, (uintptr_t)array.data % size_min(size, sizeof(double)) == 0,
            "%s has data that is not aligned for %s", name, element_type_name(array.type));
    const size_t most = MOST_BYTES / size;
    REQUIRE(call,
            size_product(array.rows, array.cols) < most &&
                size_product(array.rows - 1, magnitude(array.row_stride)) < most &&
                size_product(array.cols - 1, magnitude(array.col_stride)) < most,
            "%s is %zu x %zu with strides %td and %td, which no memory could hold", name,
            array.rows, array.cols, array.row_stride, array.col_stride);
    return KDELB_OK;
}

kdelb_status points_check(scope *call, const char *name, kdelb_array points, size_t dim)
{
    TRY(array_check(call, name, points));
    if (points.rows > MOST_POINTS || points.cols > MOST_DIMENSIONS) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "%s is %zu x %zu, past the limit of %d points in %d dimensions", name,
                    points.rows, points.cols, MOST_POINTS, MOST_DIMENSIONS);
    }
    REQUIRE(call, points.rows == 0 || points.cols > 0, "%s has points with no coordinates", name);
    REQUIRE(call, points.rows == 0 || dim == 0 || points.cols == dim,
            "%s is %zu x %zu, but points are rows and the others have dimension %zu", name,
            points.rows, points.cols, dim);
    return KDELB_OK;
}

kdelb_status array_check_shape(scope *call, const char *name, kdelb_array *array, size_t rows,
                               size_t cols)
{
    TRY(array_check(call, name, *array));
    if (array_is_empty(*array) && (rows == 0 || cols == 0)) {
        array->rows = rows;
        array->cols = cols;
    } else if ((rows == 1 || cols == 1) && array->rows == cols && array->cols == rows) {
        *array = array_transposed(*array);
    }
    REQUIRE(call, array->rows == rows && array->cols == cols,
            "%s is %zu x %zu, but it must be %zu x %zu", name, array->rows, array->cols, rows,
            cols);
    return KDELB_OK;
}

kdelb_status array_check_output(scope *call, const char *name, kdelb_array *array, size_t rows,
                                size_t cols)
{
    TRY(array_check_shape(call, name, array, rows, cols));
    if (element_is_integer(array->type)) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED, "%s is %s, which cannot hold real results", name,
                    element_type_name(array->type));
    }
    return array_check_distinct(call, name, *array);
}

kdelb_status array_check_double_output(scope *call, const char *name, kdelb_array *array,
                                       size_t rows, size_t cols, const char *reason)
{
    TRY(array_check_output(call, name, array, rows, cols));
    if (!element_is_hardware_float(array->type)) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED, "%s is %s, but %s", name,
                    element_type_name(array->type), reason);
    }
    return KDELB_OK;
}

kdelb_status array_check_element(scope *call, kdelb_array array, size_t row, size_t col)
{
    TRY(array_check(call, "array", array));
    REQUIRE(call, row < array.rows && col < array.cols,
            "row %zu, column %zu is outside array, which is %zu x %zu", row, col, array.rows,
            array.cols);
    return KDELB_OK;
}

static size_t common_divisor(size_t a, size_t b)
{
    while (b) {
        const size_t remainder = a % b;
        a = b;
        b = remainder;
    }
    return a;
}

kdelb_status array_check_distinct(scope *call, const char *name, kdelb_array output)
{
    if (array_is_empty(output)) {
        return KDELB_OK;
    }
    /* The least step that returns to the same element is `across` rows and `down` columns, over
     * their common divisor. */
    const size_t down = magnitude(output.row_stride);
    const size_t across = magnitude(output.col_stride);
    const size_t divisor = common_divisor(down, across);
    const bool repeats = divisor ? across / divisor < output.rows && down / divisor < output.cols
                                 : output.rows * output.cols > 1;
    REQUIRE(call, !repeats, "%s overlaps itself: its strides are %td and %td", name,
            output.row_stride, output.col_stride);
    return KDELB_OK;
}

/* An array's bytes, as lines of elements in rising order of address. */
typedef struct footprint {
    uintptr_t start, end;
    size_t size, lines, line_step, per_line, step;
} footprint;

static footprint footprint_of(kdelb_array array)
{
    const size_t size = element_size(array.type);
    const size_t down = array.rows > 1 ? magnitude(array.row_stride) * size : 0;
    const size_t across = array.cols > 1 ? magnitude(array.col_stride) * size : 0;
    footprint bytes = {.start = (uintptr_t)array.data, .size = size};
    bytes.start -= array.row_stride < 0 ? (array.rows - 1) * down : 0;
    bytes.start -= array.col_stride < 0 ? (array.cols - 1) * across : 0;
    bytes.end = bytes.start + (array.rows - 1) * down + (array.cols - 1) * across + size;
    bytes.lines = down >= across ? array.rows : array.cols;
    bytes.per_line = down >= across ? array.cols : array.rows;
    bytes.line_step = size_max(down, across);
    bytes.step = size_min(down, across);
    return bytes;
}

/* Whether an element has a byte in [start, start + size). */
static bool touches(const footprint *bytes, uintptr_t start, size_t size)
{
    if (start + size <= bytes->start || start >= bytes->end) {
        return false;
    }
    const size_t line_length = (bytes->per_line - 1) * bytes->step + bytes->size;
    const size_t offset = start > bytes->start ? start - bytes->start : 0;
    const size_t limit = start + size - bytes->start;
    size_t line =
        offset < line_length ? 0 : (offset - line_length) / size_max(bytes->line_step, 1) + 1;
    for (; line < bytes->lines && line * bytes->line_step < limit; line++) {
        size_t element = line * bytes->line_step;
        if (element + bytes->size <= offset && bytes->step > 0) {
            element += ((offset - element - bytes->size) / bytes->step + 1) * bytes->step;
        }
        if (element < limit) {
            return true;
        }
    }
    return false;
}

kdelb_status array_check_apart(scope *call, const char *name, kdelb_array output,
                               const char *input_name, kdelb_array input)
{
    if (array_is_empty(output) || array_is_empty(input)) {
        return KDELB_OK;
    }
    const footprint written = footprint_of(output);
    const footprint read = footprint_of(input);
    if (written.end <= read.start || read.end <= written.start) {
        return KDELB_OK;
    }
    /* Different columns of one table interleave without overlapping. */
    for (size_t row = 0; row < output.rows; row++) {
        for (size_t col = 0; col < output.cols; col++) {
            REQUIRE(call, !touches(&read, (uintptr_t)element_at(output, row, col), written.size),
                    "%s overlaps %s, at its row %zu, column %zu", name, input_name, row, col);
        }
    }
    return KDELB_OK;
}
