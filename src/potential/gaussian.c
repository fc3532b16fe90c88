#include "src/potential/formula.h"

#include "lib/array/check.h"
#include "lib/numeric/cholesky.h"
#include "lib/numeric/rounding.h"
#include "lib/vector/row.h"

enum {
    MOST_FULL_DIMENSIONS = 1 << 14
};

static const double SECONDS_PER_COORDINATE = 0.3e-9;

typedef struct gaussian {
    double *mean;
    double *diagonal; /* null if the precision is full */
    panels precision;
    double seconds_per_point;
} gaussian;

typedef struct gaussian_job {
    const gaussian *f;
    point_batch batch;
    size_t points_per_task;
} gaussian_job;

static point_batch task_points(const gaussian_job *work, size_t task)
{
    return batch_part(work->batch, piece_at(work->batch.count, work->points_per_task, task));
}

static kdelb_status run_diagonal(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)call;
    (void)workspace;
    const gaussian_job *work = shared;
    const point_batch batch = task_points(work, task);
    diagonal_fn *evaluate = CPU_SELECT(potential_diagonal_gaussian);
    for (size_t i = 0; i < batch.count; i++) {
        const point_batch one = batch_part(batch, (span){i, 1});
        *one.values =
            evaluate(one.points, work->f->mean, work->f->diagonal, one.dim, one.gradients);
    }
    return KDELB_OK;
}

static kdelb_status run_full(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)workspace;
    const gaussian_job *work = shared;
    const point_batch batch = task_points(work, task);
    const size_t dim = batch.dim;
    const size_t padded = pieces_of(dim, PANEL) * PANEL;
    double *slopes = NULL;
    ALLOCATE(call, slopes, batch.count * (padded + dim));
    double *offsets = slopes + batch.count * padded;
    CPU_SELECT(potential_centre)(batch.points, batch.count, dim, work->f->mean, offsets);
    panel_product_fn *multiply = CPU_SELECT(panel_product);
    for (size_t col = 0; col < dim; col += PANEL) {
        multiply(&work->f->precision, col / PANEL, offsets, batch.count, slopes + col, padded);
        TRY(scope_poll(call));
    }
    for (size_t i = 0; i < batch.count; i++) {
        batch.values[i] = row_dot(offsets + i * dim, slopes + i * padded, dim) / 2;
        if (batch.gradients) {
            memcpy(batch.gradients + i * dim, slopes + i * padded, dim * sizeof *slopes);
        }
    }
    return KDELB_OK;
}

static kdelb_status evaluate(scope *call, const void *state, point_batch batch)
{
    const gaussian *f = state;
    const gaussian_job work = {
        f, batch, f->diagonal ? pieces_of(COORDINATES_PER_TASK, batch.dim) : PANEL_POINTS};
    return parallel_for(call, &(job){.tasks = pieces_of(batch.count, work.points_per_task),
                                     .seconds = f->seconds_per_point * (double)batch.count,
                                     .shared = &work,
                                     .run = f->diagonal ? run_diagonal : run_full});
}

static kdelb_status take_diagonal(scope *call, kdelb_array precision, gaussian *f, target *known)
{
    const double *given = NULL;
    TRY(potential_read(call, "precision", precision, &given));
    for (size_t axis = 0; axis < known->dim; axis++) {
        const size_t col = precision.cols > 1 ? axis : 0;
        if (!(given[col] > 0)) {
            return FAIL(call, KDELB_ERROR_SINGULAR,
                        "precision is not positive definite: it is %g at column %zu", given[col],
                        col);
        }
        f->diagonal[axis] = given[col];
        known->smoothness = greater(known->smoothness, given[col]);
    }
    return KDELB_OK;
}

static void set_symmetric_part(const double *given, size_t dim, double *out)
{
    for (size_t row = 0; row < dim; row++) {
        for (size_t col = 0; col <= row; col++) {
            const double below = given[row * dim + col];
            out[row * dim + col] = out[col * dim + row] =
                below + (given[col * dim + row] - below) / 2;
        }
    }
}

static kdelb_status take_full(scope *call, kdelb_array precision, gaussian *f, target *known)
{
    const size_t dim = known->dim;
    const double *given = NULL;
    double *matrix = NULL;
    TRY(potential_read(call, "precision", precision, &given));
    ALLOCATE(call, matrix, dim * dim);
    TRY(check_symmetry(call, "precision", given, dim));
    set_symmetric_part(given, dim, matrix);
    panels_fill_transposed(&f->precision, matrix);
    TRY(potential_greatest_eigenvalue(call, matrix, dim, &known->smoothness));
    set_symmetric_part(given, dim, matrix);
    const size_t dependent = cholesky(matrix, dim);
    if (dependent < dim) {
        return FAIL(call, KDELB_ERROR_SINGULAR, "precision is not positive definite at column %zu",
                    dependent);
    }
    known->smoothness = isfinite(known->smoothness) ? known->smoothness : 0;
    return KDELB_OK;
}

static kdelb_status gaussian_new(scope *call, kdelb_array mean, kdelb_array precision,
                                 kdelb_potential **out)
{
    REQUIRE(call, out, "out is null");
    *out = NULL;
    TRY(array_check(call, "mean", mean));
    const size_t dim = mean.cols == 1 ? mean.rows : mean.cols;
    TRY(potential_check_dim(call, "mean", array_is_empty(mean) ? 0 : dim));
    TRY(array_check_shape(call, "mean", &mean, 1, dim));
    const bool is_full = precision.rows > 1 && precision.cols > 1;
    const bool is_scalar = precision.rows == 1 && precision.cols == 1;
    TRY(array_check_shape(call, "precision", &precision, is_full ? dim : 1, is_scalar ? 1 : dim));
    if (is_full && dim > MOST_FULL_DIMENSIONS) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "a full precision in %zu dimensions is past the limit of %d", dim,
                    MOST_FULL_DIMENSIONS);
    }

    gaussian *f = NULL;
    ALLOCATE_ZEROED(call, f, 1);
    ALLOCATE(call, f->mean, dim);
    if (is_full) {
        TRY(panels_allocate(call, dim, dim, &f->precision));
    } else {
        ALLOCATE(call, f->diagonal, dim);
    }
    f->seconds_per_point = (double)dim * (SECONDS_PER_COORDINATE +
                                          SECONDS_PER_PANEL_ENTRY * (double)f->precision.cols);
    kdelb_potential contents = {.f = {evaluate, f, f->seconds_per_point, true},
                                .known = {.dim = dim}};
    const size_t mark = memory_mark(call);
    const double *given = NULL;
    TRY(potential_read(call, "mean", mean, &given));
    memcpy(f->mean, given, dim * sizeof *given);
    TRY((is_full ? take_full : take_diagonal)(call, precision, f, &contents.known));
    memory_release(call, mark);
    return potential_finish(call, &contents, NULL, out);
}

kdelb_status kdelb_potential_gaussian(kdelb_array mean, kdelb_array precision,
                                      kdelb_potential **out)
{
    scope call;
    scope_begin(&call, NULL);
    return scope_end(&call, gaussian_new(&call, mean, precision, out));
}
