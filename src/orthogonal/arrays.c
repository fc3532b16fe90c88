#include "lib/array/check.h"
#include "lib/array/convert.h"
#include "lib/vector/ranges.h"
#include "src/orthogonal/encoder.h"

bool ov_read_quickly(kdelb_array array, span rows, double least, double most, double *values)
{
    const size_t count = rows.count * array.cols;
    if (count > OV_QUICK_VALUES ||
        !array_convert_quickly(array_part(array, rows, (span){0, array.cols}),
                               kdelb_f64(values, rows.count, array.cols))) {
        return false;
    }
    double range[2];
    bool are_whole =
        column_ranges(values, count, 1, range, range + 1) && range[0] >= least && range[1] <= most;
    for (size_t at = 0; are_whole && !element_is_integer(array.type) && at < count; at++) {
        are_whole = values[at] == (double)(int64_t)values[at];
    }
    return are_whole;
}

bool ov_write_quickly(const double *values, kdelb_array out, span rows, size_t cols)
{
    return out.type != KDELB_F32 && array_convert_quickly(kdelb_f64(values, rows.count, cols),
                                                          array_part(out, rows, (span){0, cols}));
}

kdelb_status ov_check_output(scope *call, const char *name, kdelb_array *out, size_t rows,
                             size_t cols, kdelb_array x, kdelb_array y)
{
    TRY(array_check_shape(call, name, out, rows, cols));
    TRY(array_check_distinct(call, name, *out));
    TRY(array_check_apart(call, name, *out, "an input", x));
    return array_check_apart(call, name, *out, "an input", y);
}
