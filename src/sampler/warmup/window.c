#include "src/sampler/warmup/window.h"

#include <lapacke.h>

enum {
    POWER_PASSES = 3,
    LAPACK_BLOCK = 32
};

/* On a straight slope the gradient is constant. This share of its square then stands in for its
 * variance, and leaves steps a hundred times longer than the slope alone would suggest. */
static const double SLOPE_SHARE = 1e-4;
/* Where f is flat, this lets an axis grow to a thousand times the points' spread in one window. */
static const double FLAT_SHARE = 1e-12;
static const double GREATEST_SCALE = 1e30;
/* The relative error of a variance from n records, times sqrt(n): their squares are correlated. */
static const double VARIANCE_NOISE = 3;
/* Differences of f below this do not matter to the density. */
static const double NEGLIGIBLE_VALUE = 0.1;
/* Under a log-concave density the variance of f is at most the dimension. This much more allows for
 * noise, and for tails that are somewhat heavy. */
static const double VALUE_VARIANCE_SLACK = 4;
/* In sds of f: three standard errors, for chains that only just count as mixed. */
static const double LEVEL_FALL = 0.6;

void window_centre(double *rows, size_t count, size_t dim, double *mean)
{
    /* Moving to the first row first keeps the mean accurate for a cloud far from the origin. */
    const row_routines *const routines = row_routines_in_use();
    row_clear(mean, dim);
    for (size_t row = 1; row < count; row++) {
        routines->add(-1, rows, rows + row * dim, dim);
        routines->add(1 / (double)count, rows + row * dim, mean, dim);
    }
    for (size_t row = 1; row < count; row++) {
        routines->add(-1, mean, rows + row * dim, dim);
    }
    for (size_t axis = 0; axis < dim; axis++) {
        const double first = rows[axis];
        rows[axis] = -mean[axis];
        mean[axis] += first;
    }
}

void window_mean_squares(const double *rows, span some, size_t dim, double *restrict out)
{
    const double share = 1 / (double)some.count;
    row_clear(out, dim);
    for (size_t row = some.first; row < some.first + some.count; row++) {
        for (size_t axis = 0; axis < dim; axis++) {
            out[axis] += share * rows[row * dim + axis] * rows[row * dim + axis];
        }
    }
}

/* A stationary gradient has a variance of at least 1 / variance, by Cramer and Rao's bound, if
 * cliffs are counted in it. */
double window_gradient_floor(const window *seen, double mean_gradient, double variance)
{
    return SLOPE_SHARE * mean_gradient * mean_gradient +
           (seen->has_cliffs ? 1 : FLAT_SHARE) / variance;
}

kdelb_status window_scales(scope *call, const window *seen, span some, double *scales)
{
    double *spreads = NULL;
    ALLOCATE(call, spreads, seen->dim);
    window_mean_squares(seen->points, some, seen->dim, scales);
    window_mean_squares(seen->gradients, some, seen->dim, spreads);
    for (size_t axis = 0; axis < seen->dim; axis++) {
        const double variance = scales[axis];
        const double spread =
            fmax(spreads[axis], window_gradient_floor(seen, seen->mean_gradient[axis], variance));
        /* Along an axis without variance, every step was rounded away. */
        const double scale =
            variance > 0 ? sqrt(sqrt(variance) / sqrt(spread)) : pow(FLAT_SHARE, -0.25);
        scales[axis] = fmin(fmax(scale, 1 / GREATEST_SCALE), GREATEST_SCALE);
    }
    memory_free(call, spreads);
    return KDELB_OK;
}

/* Subspace iteration, from rows that are spread over the chains. */
kdelb_status window_leading(scope *call, const double *rows, size_t count, size_t dim, size_t rank,
                            double *out)
{
    double *parts = NULL;
    ALLOCATE(call, parts, (count + 1 + LAPACK_BLOCK) * rank);
    double *reflectors = parts + count * rank;
    double *work = reflectors + rank;
    for (size_t i = 0; i < rank; i++) {
        row_copy(rows + i * count / rank * dim, out + i * dim, dim);
    }
    const lapack_int length = (lapack_int)dim;
    const lapack_int width = (lapack_int)rank;
    for (size_t pass = 0; pass < POWER_PASSES; pass++) {
        sampler_product(as_stored(out, rank, dim), transpose_of(rows, count, dim), 0, parts);
        sampler_product(as_stored(parts, rank, count), as_stored(rows, count, dim), 0, out);
        if (!row_is_finite(out, rank * dim)) {
            row_clear(out, rank * dim);
        }
        LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, length, width, out, length, reflectors, work,
                            LAPACK_BLOCK * width);
        LAPACKE_dorgqr_work(LAPACK_COL_MAJOR, length, width, width, out, length, reflectors, work,
                            LAPACK_BLOCK * width);
    }
    memory_free(call, parts);
    return KDELB_OK;
}

/* For each column of some chains' centred records: its variance, and the share of that which lies
 * between the means of half-chains. */
static kdelb_status split_variances(scope *call, const double *rows, size_t count, size_t records,
                                    size_t dim, double *variances, double *apart)
{
    const size_t half = records / 2;
    double *means = NULL;
    ALLOCATE_ZEROED(call, means, count / half * dim);
    for (size_t row = 0; row < count; row++) {
        row_add(1 / (double)half, rows + row * dim, means + row / half * dim, dim);
    }
    window_mean_squares(rows, (span){0, count}, dim, variances);
    window_mean_squares(means, (span){0, count / half}, dim, apart);
    for (size_t axis = 0; axis < dim; axis++) {
        apart[axis] = variances[axis] > 0 ? apart[axis] / variances[axis] : 1;
    }
    memory_free(call, means);
    return KDELB_OK;
}

/* Chains that swing to and fro as they fall look mixed, but f gives them away. */
static kdelb_status assess_values(scope *call, const window *seen, double *values, mixing *out)
{
    const size_t count = window_rows(seen);
    double mean = 0;
    double variance = 0;
    double share = 0;
    row_copy(seen->values, values, count);
    window_centre(values, count, 1, &mean);
    TRY(split_variances(call, values, count, seen->records, 1, &variance, &share));
    if (variance < NEGLIGIBLE_VALUE * NEGLIGIBLE_VALUE) {
        out->is_level = true;
        return KDELB_OK;
    }
    double fall = 0; /* from the first halves' mean to the second's */
    for (size_t row = 0; row < count; row++) {
        fall += (row % seen->records < seen->records / 2 ? 2 : -2) * values[row] / (double)count;
    }
    out->apart = fmax(out->apart, share);
    out->is_level = variance < VALUE_VARIANCE_SLACK * (double)(seen->dim + 2) &&
                    fabs(fall) < LEVEL_FALL * sqrt(variance);
    return KDELB_OK;
}

kdelb_status window_assess(scope *call, const window *seen, mixing *out)
{
    const size_t dim = seen->dim;
    const size_t count = window_rows(seen);
    const size_t mark = memory_mark(call);
    double *variances = NULL;
    double *apart = NULL;
    double *series = NULL;
    ALLOCATE(call, variances, dim);
    ALLOCATE(call, apart, dim);
    ALLOCATE(call, series, count);
    TRY(split_variances(call, seen->points, count, seen->records, dim, variances, apart));
    /* The greatest of many sample variances is too great by about this factor. */
    const double luck = 1 + VARIANCE_NOISE * sqrt(2 * log((double)dim) / (double)count);
    double widest = 0;
    double mean = 0;
    *out = (mixing){0};
    for (size_t axis = 0; axis < dim; axis++) {
        widest = fmax(widest, variances[axis] / luck);
        mean += variances[axis] / (double)dim;
        out->apart = fmax(out->apart, apart[axis]);
    }

    const span held_out = window_held_out(seen);
    double *direction = apart;
    double variance = 0;
    double share = 0;
    TRY(window_leading(call, seen->points, window_training(seen).count, dim, 1, direction));
    sampler_product(as_stored(direction, 1, dim),
                    transpose_of(seen->points + held_out.first * dim, held_out.count, dim), 0,
                    series);
    TRY(split_variances(call, series, held_out.count, seen->records, 1, &variance, &share));
    out->widest = sqrt(fmax(fmax(widest, mean), variance / luck));
    out->apart = fmax(out->apart, share);

    TRY(assess_values(call, seen, series, out));
    memory_release(call, mark);
    return KDELB_OK;
}
