#include <math.h>
#include <string.h>

#include "lib/array/check.h"
#include "lib/array/element.h"
#include "lib/array/pack.h"
#include "lib/call/parallel.h"
#include "lib/vector/cpu.h"

/* Returns the position of the first value too large for F32, or the number of values. */
SPECIALISED size_t store_as(kdelb_array out, row_list rows, size_t first_col, size_t cols,
                            const double *values, bool is_single)
{
    for (size_t position = 0; position < rows.count; position++) {
        const ptrdiff_t start = (ptrdiff_t)row_at(rows, position) * out.row_stride;
        for (size_t col = 0; col < cols; col++) {
            const ptrdiff_t at = start + (ptrdiff_t)(first_col + col) * out.col_stride;
            const double value = values[position * cols + col];
            if (!is_single) {
                ((double *)out.data)[at] = value;
            } else if (isinf((float)value) && isfinite(value)) {
                return position * cols + col;
            } else {
                ((float *)out.data)[at] = (float)value;
            }
        }
    }
    return rows.count * cols;
}

kdelb_status store(scope *call, kdelb_array out, row_list rows, size_t first_col, size_t cols,
                   const double *values)
{
    const bool is_contiguous = !rows.index && (cols == 1 || out.col_stride == 1) &&
                               (rows.count == 1 || out.row_stride == (ptrdiff_t)cols);
    if (out.type == KDELB_F64 && is_contiguous) {
        memcpy(element_at(out, rows.first, first_col), values, rows.count * cols * sizeof *values);
        return KDELB_OK;
    }
    const size_t stored = out.type == KDELB_F32 ? store_as(out, rows, first_col, cols, values, true)
                          : cols == 1           ? store_as(out, rows, first_col, 1, values, false)
                                      : store_as(out, rows, first_col, cols, values, false);
    if (stored < rows.count * cols) {
        return FAIL(call, KDELB_ERROR_RANGE,
                    "the value for row %zu, column %zu of out does not fit F32: use F64 or MPFR",
                    row_at(rows, stored / cols), first_col + stored % cols);
    }
    return KDELB_OK;
}

static kdelb_status convert_element(scope *call, kdelb_array from, const char *name, kdelb_array to,
                                    size_t row, size_t col)
{
    const void *element = element_at(from, row, col);
    if (element_is_hardware_float(from.type) && element_is_hardware_float(to.type)) {
        const double value =
            from.type == KDELB_F64 ? *(const double *)element : *(const float *)element;
        if (store_as(to, (row_list){.first = row, .count = 1}, col, 1, &value,
                     to.type == KDELB_F32) == 1) {
            return KDELB_OK;
        }
    }
    if (from.type == KDELB_MPQ) {
        return element_write_ratio(call, name, to, row, col, element);
    }
    if (from.type == KDELB_MPFR) {
        return element_write(call, name, to, row, col, element);
    }
    MPFR_DECL_INIT(value, 64);
    element_read(from, row, col, value);
    return element_write(call, name, to, row, col, value);
}

kdelb_status array_convert(scope *call, kdelb_array from, const char *name, kdelb_array to)
{
    for (size_t row = 0; from.cols > 0 && row < from.rows; row++) {
        for (size_t col = 0; col < from.cols; col++) {
            TRY(convert_element(call, from, name, to, row, col));
        }
    }
    return KDELB_OK;
}

static kdelb_status array_copy(scope *call, kdelb_array from, kdelb_array to)
{
    TRY(array_check(call, "from", from));
    TRY(array_check_shape(call, "to", &to, from.rows, from.cols));
    TRY(array_check_distinct(call, "to", to));
    TRY(array_check_apart(call, "to", to, "from", from));
    return array_convert(call, from, "to", to);
}

kdelb_status kdelb_array_copy(kdelb_array from, kdelb_array to)
{
    scope call;
    scope_begin(&call, NULL);
    return scope_end(&call, array_copy(&call, from, to));
}
