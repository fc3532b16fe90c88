#include "lib/array/pack.h"

#include <math.h>
#include <stdlib.h>

#include "lib/array/check.h"
#include "lib/array/convert.h"
#include "lib/array/element.h"
#include "lib/call/memory.h"
#include "lib/call/parallel.h"
#include "lib/vector/ranges.h"

enum {
    ELEMENTS_PER_TASK = 1 << 15,
    LEAST_ROWS_PER_TASK = 64,
    /* Within this exponent a value and its residual are both normal doubles. */
    SPLIT_EXPONENT_LIMIT = 900
};

static const double SECONDS_PER_HARDWARE_ELEMENT = 0.3e-9;
static const double SECONDS_PER_SPLIT_ELEMENT = 100e-9;

typedef struct packing {
    const char *name;
    kdelb_array array;
    size_t rows_per_task;
    const double *values;
    double *converted; /* the same memory as `values`, or null when nothing is to be converted */
    double *residuals;
    double *ranges; /* each task's least values, then its greatest */
    atomic_bool *is_inexact, *exceeds_double;
} packing;

static void split_element(const packing *work, size_t row, size_t col)
{
    const size_t at = row * work->array.cols + col;
    MPFR_DECL_INIT(value, 128);
    element_read(work->array, row, col, value);
    work->converted[at] = mpfr_get_d(value, MPFR_RNDN);
    work->residuals[at] = 0;
    if (!mpfr_regular_p(value) || mpfr_cmp_d(value, work->converted[at]) == 0) {
        return;
    }
    atomic_store_explicit(work->is_inexact, true, memory_order_relaxed);
    if (labs(mpfr_get_exp(value)) > SPLIT_EXPONENT_LIMIT) {
        work->converted[at] = mpfr_sgn(value);
        atomic_store(work->exceeds_double, true);
        return;
    }
    mpfr_sub_d(value, value, work->converted[at], MPFR_RNDN);
    work->residuals[at] = mpfr_get_d(value, MPFR_RNDN);
}

static void convert_rows(const packing *work, span rows)
{
    const size_t cols = work->array.cols;
    const size_t first = rows.first * cols;
    if (!array_convert_quickly(array_part(work->array, rows, (span){0, cols}),
                               kdelb_f64(work->converted + first, rows.count, cols))) {
        for (size_t at = first; at < first + rows.count * cols; at++) {
            split_element(work, at / cols, at % cols);
        }
    } else if (work->residuals) {
        memset(work->residuals + first, 0, rows.count * cols * sizeof *work->residuals);
    }
}

static kdelb_status pack_rows(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)workspace;
    const packing *work = shared;
    const size_t cols = work->array.cols;
    const span rows = piece_at(work->array.rows, work->rows_per_task, task);
    if (work->converted) {
        convert_rows(work, rows);
    }
    const double *values = work->values + rows.first * cols;
    double *least = work->ranges + 2 * task * cols;
    if (column_ranges(values, rows.count, cols, least, least + cols)) {
        return KDELB_OK;
    }
    size_t at = 0;
    while (isfinite(values[at])) {
        at++;
    }
    return FAIL(call, KDELB_ERROR_ARGUMENT, "%s has %s at row %zu, column %zu", work->name,
                isnan(values[at]) ? "a NaN" : "an infinity", rows.first + at / cols, at % cols);
}

kdelb_status pack(scope *call, const char *name, kdelb_array array, packed *out)
{
    *out = (packed){.rows = array.rows, .cols = array.cols};
    if (array.rows == 0 || array.cols == 0) {
        return KDELB_OK;
    }
    atomic_bool is_inexact = false;
    atomic_bool exceeds_double = false;
    packing work = {.name = name,
                    .array = array,
                    .rows_per_task = size_max(ELEMENTS_PER_TASK / array.cols, LEAST_ROWS_PER_TASK),
                    .values = array.data,
                    .is_inexact = &is_inexact,
                    .exceeds_double = &exceeds_double};
    const size_t count = array.rows * array.cols;
    const size_t tasks = pieces_of(array.rows, work.rows_per_task);
    const bool is_multiprecision = element_is_multiprecision(array.type);
    if (array.type != KDELB_F64 || !array_is_row_major(array)) {
        ALLOCATE(call, work.converted, count);
        work.values = work.converted;
    }
    if (is_multiprecision || array.type == KDELB_I64) {
        ALLOCATE(call, work.residuals, count);
    }
    double *box = NULL;
    ALLOCATE(call, box, 2 * (tasks + 1) * array.cols);
    work.ranges = box + 2 * array.cols;
    const double each =
        is_multiprecision ? SECONDS_PER_SPLIT_ELEMENT : SECONDS_PER_HARDWARE_ELEMENT;
    TRY(parallel_for(call, &(job){.tasks = tasks,
                                  .seconds = each * (double)count,
                                  .shared = &work,
                                  .run = pack_rows}));
    column_ranges(work.ranges, 2 * tasks, array.cols, box, box + array.cols);

    out->values = work.values;
    out->least = box;
    out->greatest = box + array.cols;
    out->exceeds_double = exceeds_double;
    if (is_inexact) {
        out->residuals = work.residuals;
    } else {
        memory_free(call, work.residuals);
    }
    return KDELB_OK;
}

const double *rows_gather(const double *values, size_t cols, row_list rows, double *room)
{
    if (!rows.index) {
        return values + rows.first * cols;
    }
    for (size_t i = 0; i < rows.count; i++) {
        memcpy(room + i * cols, values + rows.index[i] * cols, cols * sizeof *room);
    }
    return room;
}
