#include <cblas.h>
#include <lapacke.h>

#include "lib/numeric/cholesky.h"
#include "src/sampler/warmup/window.h"

/* While an axis changes by more than this, the chains are still finding the scale of each axis,
 * which a rotation would mix up. */
static const double SETTLED_AXIS = 4;
/* Directions whose scales differ by less are not worth their cost, and may be noise. */
static const double WORTHWHILE_STRETCH = 1.5;
/* The square of this ratio, twice over, is within what a Cholesky factorisation resolves. */
static const double GREATEST_TURNED_SCALE = 300;
static const double RIDGE = 1e-8;

/* Replaces a symmetric matrix by its eigenvectors, as rows. */
static kdelb_status diagonalise(scope *call, double *matrix, size_t order, double *values,
                                bool *succeeds)
{
    const size_t work_size = 1 + 6 * order + 2 * order * order;
    const size_t index_size = 3 + 5 * order;
    double *work = NULL;
    lapack_int *indices = NULL;
    ALLOCATE(call, work, work_size);
    ALLOCATE(call, indices, index_size);
    *succeeds = row_is_finite(matrix, order * order) &&
                LAPACKE_dsyevd_work(LAPACK_COL_MAJOR, 'V', 'U', (lapack_int)order, matrix,
                                    (lapack_int)order, values, work, (lapack_int)work_size, indices,
                                    (lapack_int)index_size) == 0;
    memory_free(call, indices);
    memory_free(call, work);
    return KDELB_OK;
}

static void scale_rows(double *rows, size_t count, size_t dim, const double *scales)
{
    for (size_t row = 0; row < count; row++) {
        for (size_t col = 0; col < dim; col++) {
            rows[row * dim + col] *= scales[row];
        }
    }
}

/* The eigenvectors of the geometric mean of A and C^-1, on the training rows. With C = L L^T and
 * L^T A L = V D V^T, that mean is L^-T V D^(1/2) V^T L^-1. */
static kdelb_status find_directions(scope *call, const window *seen, double *directions,
                                    bool *succeeds)
{
    const size_t dim = seen->dim;
    const size_t count = window_training(seen).count;
    double *factor = NULL;
    double *pencil = NULL;
    double *values = NULL;
    ALLOCATE_ZEROED(call, factor, dim * dim);
    ALLOCATE_ZEROED(call, pencil, dim * dim);
    ALLOCATE(call, values, dim);
    sampler_gram(seen->points, count, dim, 1 / (double)count, 0, pencil);
    sampler_gram(seen->gradients, count, dim, 1 / (double)count, 0, factor);
    for (size_t axis = 0; axis < dim; axis++) {
        const size_t at = axis * dim + axis;
        factor[at] +=
            RIDGE * factor[at] + window_gradient_floor(seen, seen->mean_gradient[axis], pencil[at]);
        pencil[at] += RIDGE * pencil[at];
    }
    const lapack_int order = (lapack_int)dim;
    *succeeds =
        row_is_finite(factor, dim * dim) && cholesky(factor, dim) == dim &&
        LAPACKE_dsygst_work(LAPACK_COL_MAJOR, 2, 'U', order, pencil, order, factor, order) == 0;
    if (*succeeds) {
        TRY(diagonalise(call, pencil, dim, values, succeeds));
    }
    if (!*succeeds) {
        return KDELB_OK;
    }
    const double least = DOUBLE_ROUNDING * values[dim - 1];
    for (size_t i = 0; i < dim; i++) {
        values[i] = sqrt(sqrt(fmax(values[i], least)));
    }
    scale_rows(pencil, dim, dim, values);
    cblas_dtrsm(CblasRowMajor, CblasRight, CblasLower, CblasNoTrans, CblasNonUnit, order, order, 1,
                factor, order, pencil, order);
    row_clear(directions, dim * dim);
    sampler_gram(pencil, dim, dim, 1, 0, directions);
    return diagonalise(call, directions, dim, values, succeeds);
}

/* Some rows of a window, as coordinates along orthonormal directions. */
static kdelb_status project(scope *call, const window *seen, span some, const double *directions,
                            size_t rank, window *out)
{
    const size_t dim = seen->dim;
    *out = *seen;
    out->dim = rank;
    out->chains = some.count / seen->records;
    ALLOCATE(call, out->points, some.count * rank);
    ALLOCATE(call, out->gradients, some.count * rank);
    ALLOCATE(call, out->mean_gradient, rank);
    const operand onto = transpose_of(directions, rank, dim);
    sampler_product(as_stored(seen->points + some.first * dim, some.count, dim), onto, 0,
                    out->points);
    sampler_product(as_stored(seen->gradients + some.first * dim, some.count, dim), onto, 0,
                    out->gradients);
    sampler_product(as_stored(seen->mean_gradient, 1, dim), onto, 0, out->mean_gradient);
    return KDELB_OK;
}

/* A full set of directions, and the scale of each. */
typedef struct rotation {
    bool is_found;
    double *directions, *scales;
} rotation;

static kdelb_status find_rotation(scope *call, const window *seen, rotation *out)
{
    const size_t dim = seen->dim;
    ALLOCATE(call, out->directions, dim * dim);
    ALLOCATE(call, out->scales, dim);
    const size_t mark = memory_mark(call);
    TRY(find_directions(call, seen, out->directions, &out->is_found));
    memory_release(call, mark);
    if (out->is_found) {
        window turned;
        TRY(project(call, seen, window_held_out(seen), out->directions, dim, &turned));
        TRY(window_scales(call, &turned, (span){0, window_rows(&turned)}, out->scales));
    }
    memory_release(call, mark);
    return KDELB_OK;
}

static void note_change(const double *scales, size_t count, metric_change *change)
{
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        const double size = fabs(log(scales[i]));
        change->greatest = fmax(change->greatest, size);
        squares += size * size / (double)count;
    }
    change->typical = fmax(change->typical, sqrt(squares));
}

static kdelb_status learn_dense(scope *call, window *seen, metric *map, metric_change *change)
{
    const size_t dim = seen->dim;
    rotation turn;
    TRY(find_rotation(call, seen, &turn));
    if (!turn.is_found) {
        return KDELB_OK;
    }
    double least = INFINITY;
    double greatest = 0;
    for (size_t i = 0; i < dim; i++) {
        turn.scales[i] =
            fmin(fmax(turn.scales[i], 1 / GREATEST_TURNED_SCALE), GREATEST_TURNED_SCALE);
        least = fmin(least, turn.scales[i]);
        greatest = fmax(greatest, turn.scales[i]);
    }
    if (!map->is_dense && greatest < WORTHWHILE_STRETCH * least) {
        return KDELB_OK;
    }
    double *triangle = NULL;
    ALLOCATE_ZEROED(call, triangle, dim * dim);
    scale_rows(turn.directions, dim, dim, turn.scales);
    sampler_gram(turn.directions, dim, dim, 1, 0, triangle);
    if (cholesky(triangle, dim) == dim) {
        metric_compose(map, triangle);
        metric_solve(triangle, dim, window_rows(seen), seen->points);
        note_change(turn.scales, dim, change);
    }
    return KDELB_OK;
}

/* For a standard normal the gradient is the point, so their difference lies along the directions
 * that are too wide or too narrow. */
static kdelb_status learn_stretches(scope *call, window *seen, metric *map)
{
    const size_t dim = seen->dim;
    const size_t count = window_training(seen).count;
    double *basis = NULL;
    double *residuals = NULL;
    ALLOCATE(call, basis, MOST_STRETCHES * dim);
    ALLOCATE(call, residuals, count * dim);
    row_copy(seen->points, residuals, count * dim);
    row_add(-1, seen->gradients, residuals, count * dim);
    TRY(window_leading(call, residuals, count, dim, MOST_STRETCHES, basis));
    memory_free(call, residuals);
    window within;
    rotation turn;
    TRY(project(call, seen, (span){0, window_rows(seen)}, basis, MOST_STRETCHES, &within));
    TRY(find_rotation(call, &within, &turn));
    for (size_t i = 0; turn.is_found && i < MOST_STRETCHES; i++) {
        if (fabs(log(turn.scales[i])) > log(WORTHWHILE_STRETCH)) {
            sampler_product(as_stored(turn.directions + i * MOST_STRETCHES, 1, MOST_STRETCHES),
                            as_stored(basis, MOST_STRETCHES, dim), 0,
                            map->directions + map->rank * dim);
            map->stretches[map->rank++] = turn.scales[i];
        }
    }
    metric_stretch(map, true, window_rows(seen), seen->points);
    return KDELB_OK;
}

/* Stretches are learnt anew each time, so the window is left without them. */
static void rescale_axes(window *seen, metric *map, double *scales)
{
    const size_t dim = seen->dim;
    const size_t count = window_rows(seen);
    const row_routines *const routines = row_routines_in_use();
    metric_stretch(map, false, count, seen->points);
    metric_stretch(map, true, count, seen->gradients);
    metric_stretch(map, true, 1, seen->mean_gradient);
    map->rank = 0;
    metric_rescale(map, scales);
    routines->multiply(scales, seen->mean_gradient, seen->mean_gradient, dim);
    for (size_t at = 0; at < count * dim; at += dim) {
        routines->multiply(scales, seen->gradients + at, seen->gradients + at, dim);
    }
    for (size_t axis = 0; axis < dim; axis++) {
        scales[axis] = 1 / scales[axis];
    }
    for (size_t at = 0; at < count * dim; at += dim) {
        routines->multiply(scales, seen->points + at, seen->points + at, dim);
    }
}

kdelb_status window_learn(scope *call, window *seen, bool wants_dense, metric *map,
                          metric_change *out)
{
    const size_t dim = seen->dim;
    const size_t count = window_rows(seen);
    const size_t mark = memory_mark(call);
    const bool was_turned = map->is_dense || map->rank > 0;
    double *scales = NULL;
    ALLOCATE(call, scales, dim);
    metric_whiten(map, count, seen->points);
    window_centre(seen->gradients, count, dim, seen->mean_gradient);
    TRY(window_scales(call, seen, (span){0, count}, scales));
    *out = (metric_change){0};
    note_change(scales, dim, out);
    rescale_axes(seen, map, scales);
    if (!wants_dense && map->directions) {
        TRY(learn_stretches(call, seen, map));
    } else if (wants_dense && dim > 1 && (was_turned || out->greatest < log(SETTLED_AXIS))) {
        TRY(learn_dense(call, seen, map, out));
    }
    memory_release(call, mark);
    return KDELB_OK;
}
