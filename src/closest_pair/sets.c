#include "src/closest_pair/sets.h"

#include <stdlib.h>

#include "lib/array/element.h"
#include "lib/array/pack.h"
#include "lib/call/memory.h"
#include "lib/call/parallel.h"
#include "lib/numeric/rounding.h"

enum {
    /* The origin and the unit are medians of this many rows, which a few outliers cannot move. */
    SAMPLE_ROWS = 15,
    ELEMENTS_PER_TASK = 1 << 12
};

static const double SECONDS_PER_RATIONAL_ELEMENT = 250e-9;

static double greatest_size(const packed *points)
{
    double size = 0;
    for (size_t col = 0; col < points->cols; col++) {
        size = greater(size, greater(-points->least[col], points->greatest[col]));
    }
    return size;
}

static bool is_moderate(const packed *points)
{
    const double size = greatest_size(points);
    return !points->residuals && size <= GREATEST_COORDINATE &&
           (size >= 1 / GREATEST_COORDINATE || size == 0);
}

static bool is_integral(kdelb_type type, const packed *points)
{
    if (element_is_integer(type)) {
        return true;
    }
    for (size_t at = 0; at < points->rows * points->cols; at++) {
        const double value = points->values[at];
        if (fabs(value) < 0x1p52 && value != (double)(int64_t)value) {
            return false;
        }
    }
    return true;
}

static kdelb_status check_defined(scope *call, const interval *value, size_t row, size_t col)
{
    if (value->is_undefined) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "the coordinate at row %zu, column %zu needs more than %d bits", row, col,
                    MOST_BITS);
    }
    return KDELB_OK;
}

static int compare_ratios(const void *left, const void *right)
{
    return mpq_cmp(((const interval *)left)->ratio, ((const interval *)right)->ratio);
}

static int compare_longs(const void *left, const void *right)
{
    return (*(const long *)left > *(const long *)right) -
           (*(const long *)left < *(const long *)right);
}

static long exponent_of(const interval *value)
{
    return (long)mpz_sizeinbase(mpq_numref(value->ratio), 2) -
           (long)mpz_sizeinbase(mpq_denref(value->ratio), 2);
}

/* Sets the origin, and the exponent to that of the typical offset from it. */
static kdelb_status choose_origin(scope *call, point_sets *sets, interval *origin)
{
    interval *sample = NULL;
    long *exponents = NULL;
    size_t count = 0;
    TRY(intervals_new(call, SAMPLE_ROWS, EXACT, &sample));
    ALLOCATE(call, exponents, SAMPLE_ROWS * sets->dim);
    for (size_t col = 0; col < sets->dim; col++) {
        for (size_t k = 0; k < SAMPLE_ROWS; k++) {
            const kdelb_array set = k % 2 ? sets->y : sets->x;
            const size_t row = k * set.rows / SAMPLE_ROWS;
            element_enclose(set, row, col, &sample[k]);
            TRY(check_defined(call, &sample[k], row, col));
        }
        qsort(sample, SAMPLE_ROWS, sizeof *sample, compare_ratios);
        interval_set(&origin[col], &sample[SAMPLE_ROWS / 2]);
        for (size_t k = 0; k < SAMPLE_ROWS; k++) {
            interval_subtract(&sample[k], &sample[k], &origin[col]);
            exponents[count] = exponent_of(&sample[k]);
            count += !interval_is_zero(&sample[k]);
        }
        TRY(scope_poll(call));
    }
    qsort(exponents, count, sizeof *exponents, compare_longs);
    sets->exponent = count > 0 ? exponents[count / 2] : 0;
    return KDELB_OK;
}

typedef struct relocation {
    kdelb_array set;
    const interval *origin;
    long exponent;
    double *working;
} relocation;

static kdelb_status relocate_elements(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)workspace;
    const relocation *work = shared;
    const size_t dim = work->set.cols;
    const span piece = piece_at(work->set.rows * dim, ELEMENTS_PER_TASK, task);
    interval *offset = NULL;
    TRY(intervals_new(call, 1, EXACT, &offset));
    for (size_t at = piece.first; at < piece.first + piece.count; at++) {
        element_enclose(work->set, at / dim, at % dim, offset);
        interval_subtract(offset, offset, &work->origin[at % dim]);
        interval_scale(offset, offset, -work->exponent);
        TRY(check_defined(call, offset, at / dim, at % dim));
        work->working[at] =
            lesser(greater(interval_to_double(offset), -GREATEST_COORDINATE), GREATEST_COORDINATE);
    }
    return KDELB_OK;
}

static kdelb_status relocate(scope *call, relocation work, const double **working)
{
    const size_t count = work.set.rows * work.set.cols;
    ALLOCATE(call, work.working, count);
    *working = work.working;
    return parallel_for(call, &(job){.tasks = pieces_of(count, ELEMENTS_PER_TASK),
                                     .seconds = SECONDS_PER_RATIONAL_ELEMENT * (double)count,
                                     .shared = &work,
                                     .run = relocate_elements});
}

kdelb_status point_sets_prepare(scope *call, kdelb_array x, kdelb_array y, point_sets *sets)
{
    const size_t mark = memory_mark(call);
    packed packed_x;
    packed packed_y;
    TRY(pack(call, "x", x, &packed_x));
    TRY(pack(call, "y", y, &packed_y));
    *sets = (point_sets){.x = x,
                         .y = y,
                         .working_x = packed_x.values,
                         .working_y = packed_y.values,
                         .dim = x.cols,
                         .is_faithful = is_moderate(&packed_x) && is_moderate(&packed_y)};
    if (sets->is_faithful) {
        sets->is_integral = is_integral(x.type, &packed_x) && is_integral(y.type, &packed_y);
        return KDELB_OK;
    }
    memory_release(call, mark);
    interval *origin = NULL;
    TRY(intervals_new(call, sets->dim, EXACT, &origin));
    TRY(choose_origin(call, sets, origin));
    TRY(relocate(call, (relocation){x, origin, sets->exponent, NULL}, &sets->working_x));
    return relocate(call, (relocation){y, origin, sets->exponent, NULL}, &sets->working_y);
}
