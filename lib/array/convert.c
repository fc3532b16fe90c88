#include "lib/array/convert.h"

#include "lib/array/check.h"
#include "lib/array/element.h"
#include "lib/call/parallel.h"

enum {
    SHORTEST_RUN = 16,
    /* A strided run touches a cache line for each element, and the next row wants them again. */
    LONGEST_STRIDED_RUN = 512,
    /* One doubtful value sends this many down the slow route with it. */
    ELEMENTS_PER_BLOCK = 1 << 16
};

bool array_convert_quickly(kdelb_array from, kdelb_array to)
{
    if (element_is_multiprecision(from.type) || element_is_multiprecision(to.type)) {
        return false;
    }
    const bool is_flat =
        (array_is_row_major(from) && array_is_row_major(to)) ||
        (array_is_row_major(array_transposed(from)) && array_is_row_major(array_transposed(to)));
    if (is_flat) {
        from = kdelb_view(from.type, from.data, 1, from.rows * from.cols);
        to = kdelb_view(to.type, to.data, 1, from.cols);
    } else if (from.cols < SHORTEST_RUN || (to.row_stride == 1 && from.rows >= SHORTEST_RUN)) {
        from = array_transposed(from);
        to = array_transposed(to);
    }
    const size_t run = from.col_stride == 1 && to.col_stride == 1 ? from.cols : LONGEST_STRIDED_RUN;
    bool is_done = true;
    for (size_t piece = 0; piece < pieces_of(from.cols, run); piece++) {
        const span cols = piece_at(from.cols, run, piece);
        for (size_t row = 0; row < from.rows && is_done; row++) {
            const kdelb_array source = array_part(from, (span){row, 1}, cols);
            const kdelb_array destination = array_part(to, (span){row, 1}, cols);
            is_done = CPU_SELECT(array_convert_row)(&source, &destination);
        }
    }
    return is_done;
}

kdelb_status array_convert(scope *call, kdelb_array from, const char *name, kdelb_array to)
{
    const span cols = {0, from.cols};
    const size_t block = pieces_of(ELEMENTS_PER_BLOCK, from.cols);
    for (size_t piece = 0; from.cols > 0 && piece < pieces_of(from.rows, block); piece++) {
        const span rows = piece_at(from.rows, block, piece);
        if (array_convert_quickly(array_part(from, rows, cols), array_part(to, rows, cols))) {
            continue;
        }
        for (size_t row = rows.first; row < rows.first + rows.count; row++) {
            TRY(element_convert_row(call, from, name, to, row));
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
