#include "src/sampler/metric.h"

#include <cblas.h>

#include "lib/call/memory.h"
#include "src/sampler/rows.h"

kdelb_status metric_new(scope *call, size_t dim, bool may_stretch, bool may_be_dense, metric *out)
{
    *out = (metric){.dim = dim};
    ALLOCATE(call, out->scale, dim);
    for (size_t axis = 0; axis < dim; axis++) {
        out->scale[axis] = 1;
    }
    if (may_stretch) {
        ALLOCATE(call, out->directions, MOST_STRETCHES * dim);
    }
    if (may_be_dense) {
        ALLOCATE(call, out->factor, dim * dim);
        TRY(panels_allocate(call, dim, dim, &out->forward));
        TRY(panels_allocate(call, dim, dim, &out->backward));
    }
    return KDELB_OK;
}

static void multiply_packed(const panels *matrix, size_t count, const double *rows, double *out)
{
    const size_t dim = matrix->cols;
    panel_product_fn *const product = CPU_SELECT(panel_product);
    for (size_t piece = 0; piece * PANEL_POINTS < count; piece++) {
        const span some = piece_at(count, PANEL_POINTS, piece);
        const double *from = rows + some.first * dim;
        double *to = out + some.first * dim;
        for (size_t index = 0; index < dim / PANEL; index++) {
            product(matrix, index, from, some.count, to + index * PANEL, dim);
        }
        const size_t rest = dim % PANEL;
        if (rest > 0) {
            double padded[PANEL_POINTS * PANEL];
            product(matrix, dim / PANEL, from, some.count, padded, PANEL);
            for (size_t row = 0; row < some.count; row++) {
                row_copy(padded + row * PANEL, to + (row + 1) * dim - rest, rest);
            }
        }
    }
}

static void multiply_diagonal(const metric *map, size_t count, const double *rows, double *out)
{
    const row_routines *const routines = row_routines_in_use();
    for (size_t at = 0; at < count * map->dim; at += map->dim) {
        routines->multiply(map->scale, rows + at, out + at, map->dim);
    }
}

void metric_stretch(const metric *map, bool is_inverse, size_t count, double *rows)
{
    enum {
        ROWS_AT_ONCE = 32
    };
    const size_t dim = map->dim;
    const size_t rank = map->rank;
    for (size_t piece = 0; rank > 0 && piece * ROWS_AT_ONCE < count; piece++) {
        const span some = piece_at(count, ROWS_AT_ONCE, piece);
        double *first = rows + some.first * dim;
        double parts[ROWS_AT_ONCE * MOST_STRETCHES];
        sampler_product(as_stored(first, some.count, dim), transpose_of(map->directions, rank, dim),
                        0, parts);
        for (size_t at = 0; at < some.count * rank; at++) {
            const double stretch = map->stretches[at % rank];
            parts[at] *= (is_inverse ? 1 / stretch : stretch) - 1;
        }
        sampler_product(as_stored(parts, some.count, rank), as_stored(map->directions, rank, dim),
                        1, first);
    }
}

void metric_forward(const metric *map, size_t count, const double *rows, double *out)
{
    if (map->is_dense) {
        multiply_packed(&map->forward, count, rows, out);
        return;
    }
    if (map->rank > 0) {
        row_copy(rows, out, count * map->dim);
        metric_stretch(map, false, count, out);
    }
    multiply_diagonal(map, count, map->rank > 0 ? out : rows, out);
}

void metric_transposed(const metric *map, size_t count, const double *rows, double *out)
{
    if (map->is_dense) {
        multiply_packed(&map->backward, count, rows, out);
        return;
    }
    multiply_diagonal(map, count, rows, out);
    metric_stretch(map, false, count, out);
}

void metric_solve(const double *triangle, size_t dim, size_t count, double *rows)
{
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasTrans, CblasNonUnit, (int)count,
                (int)dim, 1, triangle, (int)dim, rows, (int)dim);
}

void metric_whiten(const metric *map, size_t count, double *rows)
{
    const size_t dim = map->dim;
    if (map->is_dense) {
        metric_solve(map->factor, dim, count, rows);
        return;
    }
    for (size_t row = 0; row < count; row++) {
        for (size_t axis = 0; axis < dim; axis++) {
            rows[row * dim + axis] /= map->scale[axis];
        }
    }
    metric_stretch(map, true, count, rows);
}

bool metric_is_within(const metric *map, double bound)
{
    const double *entries = map->is_dense ? map->factor : map->scale;
    const size_t count = map->is_dense ? map->dim * map->dim : map->dim;
    return row_is_finite(entries, count) && sampler_greatest_magnitude(entries, count) <= bound;
}

static void pack_factor(metric *map)
{
    const size_t dim = map->dim;
    panels_fill_transposed(&map->forward, map->factor);
    for (size_t row = 0; row < dim; row++) {
        for (size_t col = 0; col < pieces_of(dim, PANEL) * PANEL; col++) {
            *panel_entry(&map->backward, row, col) = col < dim ? map->factor[row * dim + col] : 0;
        }
    }
}

void metric_rescale(metric *map, const double *scales)
{
    const size_t dim = map->dim;
    double *rows = map->is_dense ? map->factor : map->scale;
    for (size_t at = 0; at < (map->is_dense ? dim * dim : dim); at += dim) {
        row_routines_in_use()->multiply(scales, rows + at, rows + at, dim);
    }
    if (map->is_dense) {
        pack_factor(map);
    }
}

void metric_compose(metric *map, const double *triangle)
{
    const size_t dim = map->dim;
    if (!map->is_dense) {
        row_clear(map->factor, dim * dim);
        for (size_t axis = 0; axis < dim; axis++) {
            map->factor[axis * dim + axis] = map->scale[axis];
        }
        map->is_dense = true;
    }
    cblas_dtrmm(CblasRowMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, (int)dim,
                (int)dim, 1, triangle, (int)dim, map->factor, (int)dim);
    pack_factor(map);
}
