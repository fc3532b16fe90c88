/* Bandwidth rules: a factor, times the weighted covariance of the data. */
#include <cblas.h>

#include "lib/array/owned.h"
#include "lib/call/memory.h"
#include "lib/numeric/cholesky.h"
#include "src/density/estimate.h"

enum {
    ROWS_PER_UPDATE = 1024
};

static const char ADVICE[] = "so no rule can choose a bandwidth: give options->covariance";

/* Measured from a point of the data, so that a constant column gives exact zeros and a distant
 * origin costs no accuracy. */
static double offset_from(const packed *points, size_t anchor, size_t row, size_t axis)
{
    const size_t at = row * points->cols + axis;
    const size_t from = anchor * points->cols + axis;
    return (points->values[at] - points->values[from]) +
           (points->residuals ? points->residuals[at] - points->residuals[from] : 0);
}

/* The lower triangle of sum share (x - mean) (x - mean)^T. */
static kdelb_status scatter(scope *call, const sample *data, size_t anchor, double *matrix)
{
    const packed *points = &data->coordinates;
    const size_t dim = points->cols;
    twofold *mean = NULL;
    double *rows = NULL;
    ALLOCATE_ZEROED(call, mean, dim);
    ALLOCATE(call, rows, ROWS_PER_UPDATE * dim);
    for (size_t row = 0; row < points->rows; row++) {
        for (size_t axis = 0; axis < dim; axis++) {
            accumulate(&mean[axis], data->shares[row] * offset_from(points, anchor, row, axis));
        }
    }
    for (size_t update = 0; update < pieces_of(points->rows, ROWS_PER_UPDATE); update++) {
        TRY(scope_poll(call));
        const span piece = piece_at(points->rows, ROWS_PER_UPDATE, update);
        for (size_t i = 0; i < piece.count; i++) {
            const double root = sqrt(data->shares[piece.first + i]);
            for (size_t axis = 0; axis < dim; axis++) {
                rows[i * dim + axis] = root * (offset_from(points, anchor, piece.first + i, axis) -
                                               twofold_value(mean[axis]));
            }
        }
        cblas_dsyrk(CblasRowMajor, CblasLower, CblasTrans, (int)dim, (int)piece.count, 1, rows,
                    (int)dim, 1, matrix, (int)dim);
    }
    return KDELB_OK;
}

static bool is_constant(const sample *data, size_t anchor, size_t axis)
{
    for (size_t row = 0; row < data->coordinates.rows; row++) {
        if (data->shares[row] > 0 && offset_from(&data->coordinates, anchor, row, axis) != 0) {
            return false;
        }
    }
    return true;
}

static kdelb_status check_spread(scope *call, const sample *data, size_t anchor,
                                 const double *covariance)
{
    const size_t dim = data->coordinates.cols;
    for (size_t axis = 0; axis < dim; axis++) {
        if (is_constant(data, anchor, axis)) {
            return FAIL(call, KDELB_ERROR_SINGULAR, "column %zu of points is constant, %s", axis,
                        ADVICE);
        }
        if (!isnormal(covariance[axis * dim + axis]) || data->coordinates.exceeds_double) {
            return FAIL(call, KDELB_ERROR_RANGE,
                        "the variance of column %zu of points does not fit F64: rescale it", axis);
        }
    }
    double *factor = NULL;
    ALLOCATE(call, factor, dim * dim);
    memcpy(factor, covariance, dim * dim * sizeof *factor);
    const size_t dependent = cholesky(factor, dim);
    if (dependent < dim) {
        return FAIL(call, KDELB_ERROR_SINGULAR,
                    "column %zu of points is a combination of those before it, %s", dependent,
                    ADVICE);
    }
    return KDELB_OK;
}

kdelb_status bandwidth_matrix(scope *call, const double *covariance, size_t dim, double factor,
                              kdelb_array *out)
{
    TRY(array_allocate(call, KDELB_F64, dim, dim, 0, out));
    double *matrix = out->data;
    for (size_t row = 0; row < dim; row++) {
        for (size_t col = 0; col <= row; col++) {
            matrix[row * dim + col] = covariance[row * dim + col] * factor * factor;
            matrix[col * dim + row] = matrix[row * dim + col];
        }
        if (!isnormal(matrix[row * dim + row])) {
            return FAIL(call, KDELB_ERROR_RANGE,
                        "a factor of %g takes the bandwidth of column %zu outside F64", factor,
                        row);
        }
    }
    return KDELB_OK;
}

kdelb_status bandwidth_choose(scope *call, const sample *data, const kdelb_density_options *options,
                              kdelb_array *covariance)
{
    const size_t dim = data->coordinates.cols;
    /* The unbiased estimate divides by 1 - sum share^2, here summed over pairs to avoid cancelling.
     */
    size_t anchor = 0;
    twofold before = {0, 0};
    twofold pairs = {0, 0};
    twofold squares = {0, 0};
    for (size_t row = 0; row < data->coordinates.rows; row++) {
        const double share = data->shares[row];
        anchor = share > data->shares[anchor] ? row : anchor;
        accumulate(&pairs, 2 * share * twofold_value(before));
        accumulate(&before, share);
        accumulate(&squares, share * share);
    }
    double *spread = NULL;
    ALLOCATE_ZEROED(call, spread, dim * dim);
    TRY(scatter(call, data, anchor, spread));
    for (size_t i = 0; i < dim * dim; i++) {
        spread[i] /= twofold_value(pairs);
    }
    TRY(check_spread(call, data, anchor, spread));

    const double effective_count = 1 / twofold_value(squares);
    const double silverman = options->rule == KDELB_BANDWIDTH_SILVERMAN ? ((double)dim + 2) / 4 : 1;
    double factor = pow(effective_count * silverman, -1 / ((double)dim + 4));
    if (options->factor > 0) {
        factor = options->factor;
    } else if (options->rule == KDELB_BANDWIDTH_CROSS_VALIDATION) {
        TRY(cross_validate(call, data, spread, &factor));
    }
    return bandwidth_matrix(call, spread, dim, factor, covariance);
}
