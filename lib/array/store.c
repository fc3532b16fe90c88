#include <math.h>
#include <string.h>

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
