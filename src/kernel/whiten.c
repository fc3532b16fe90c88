/* The map W with W H W^T = I, to twice double's precision. */
#include <cblas.h>

#include "lib/array/element.h"
#include "lib/call/memory.h"
#include "lib/numeric/cholesky.h"
#include "src/kernel/frame.h"
#include "src/kernel/twofold.h"

/* Each refinement takes a residual e to at most 3 e^2. From the second of these, that is below
 * double's rounding. */
static const double GREATEST_RESIDUAL = 0.25;
static const double LAST_RESIDUAL = 1e-10;

static kdelb_status whiten_diagonal(scope *call, frame *space)
{
    twofold *map = NULL;
    ALLOCATE(call, map, space->dim);
    for (size_t col = 0; col < space->covariance.cols; col++) {
        REQUIRE(call, element_sign(space->covariance, 0, col) > 0,
                "options->covariance is not positive at column %zu", col);
        MPFR_DECL_INIT(value, 128);
        element_read(space->covariance, 0, col, value);
        mpfr_rec_sqrt(value, value, MPFR_RNDN);
        map[col].high = mpfr_get_d(value, MPFR_RNDN);
        mpfr_sub_d(value, value, map[col].high, MPFR_RNDN);
        map[col].low = mpfr_get_d(value, MPFR_RNDN);
    }
    for (size_t axis = space->covariance.cols; axis < space->dim; axis++) {
        map[axis] = map[0];
    }
    space->map = map;
    space->distortion = TWOFOLD_ROUNDING;
    space->noise = 4 * TWOFOLD_ROUNDING;
    return KDELB_OK;
}

/* Copies a square matrix, transposed, or with its lower triangle mirrored. A null one stays so. */
static kdelb_status reflect(scope *call, const double **matrix, size_t dim, bool mirror_lower)
{
    if (!*matrix) {
        return KDELB_OK;
    }
    double *copy = NULL;
    ALLOCATE(call, copy, dim * dim);
    for (size_t row = 0; row < dim; row++) {
        for (size_t col = 0; col < dim; col++) {
            const bool keep = mirror_lower && col <= row;
            copy[row * dim + col] = (*matrix)[keep ? row * dim + col : col * dim + row];
        }
    }
    *matrix = copy;
    return KDELB_OK;
}

/* The Frobenius norm of |W| |W^-1|: how much the map's sums may cancel. */
static kdelb_status measure_cancellation(scope *call, const frame *space, double *norm)
{
    const size_t entries = space->dim * space->dim;
    double *map_sizes = NULL;
    ALLOCATE(call, map_sizes, 2 * entries);
    double *sizes = map_sizes + entries;
    for (size_t i = 0; i < entries; i++) {
        map_sizes[i] = fabs(space->map[i].high);
        sizes[i] = fabs(space->factor[i]);
    }
    const int order = (int)space->dim;
    cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, order, order, 1,
                map_sizes, order, sizes, order);
    *norm = cblas_dnrm2(order * order, sizes, 1);
    memory_free(call, map_sizes);
    return KDELB_OK;
}

/* With E = W H W^T - I and F its lower triangle with half its diagonal, (I - F) W is triangular
 * and leaves a residual below 3 |E|^2. Sets F, and the Frobenius norm of E. */
static kdelb_status measure_residual(scope *call, const frame *space, packed matrix, double *half,
                                     double *norm)
{
    const size_t dim = space->dim;
    double *origin = NULL;
    ALLOCATE_ZEROED(call, origin, dim);
    for (int side = 0; side < 2; side++) {
        TRY(reflect(call, &matrix.values, dim, side == 0));
        TRY(reflect(call, &matrix.residuals, dim, side == 0));
        const packed before = matrix;
        TRY(frame_map(call, space, origin, &before, &matrix));
    }
    double square = 0;
    for (size_t row = 0; row < dim; row++) {
        for (size_t col = 0; col < dim; col++) {
            const size_t at = row * dim + col;
            const double entry = (matrix.values[at] - (row == col)) + matrix.residuals[at];
            half[at] = col < row ? entry : col == row ? entry / 2 : 0;
            square += entry * entry;
        }
    }
    *norm = sqrt(square);
    return KDELB_OK;
}

/* Replaces W by (I - F) W, and sets the residual that it had. */
static kdelb_status refine(scope *call, const frame *space, const packed *matrix, twofold *map,
                           double *residual)
{
    const size_t entries = space->dim * space->dim;
    const size_t mark = memory_mark(call);
    double *half = NULL;
    ALLOCATE(call, half, 2 * entries);
    TRY(measure_residual(call, space, *matrix, half, residual));
    double *change = half + entries;
    for (size_t i = 0; i < entries; i++) {
        change[i] = map[i].high;
    }
    const int order = (int)space->dim;
    cblas_dtrmm(CblasRowMajor, CblasLeft, CblasLower, CblasNoTrans, CblasNonUnit, order, order, -1,
                half, order, change, order);
    for (size_t i = 0; i < entries; i++) {
        map[i] = twofold_add(map[i], (twofold){change[i], 0});
    }
    memory_release(call, mark);
    return KDELB_OK;
}

static kdelb_status whiten_full(scope *call, frame *space, const packed *matrix)
{
    const size_t dim = space->dim;
    const size_t entries = dim * dim;
    TRY(check_symmetry(call, "options->covariance", matrix->values, dim));
    double *factor = NULL;
    twofold *map = NULL;
    ALLOCATE(call, factor, entries);
    ALLOCATE(call, map, entries);
    memcpy(factor, matrix->values, entries * sizeof *factor);
    const size_t dependent = cholesky(factor, dim);
    if (dependent < dim) {
        return FAIL(call, KDELB_ERROR_SINGULAR,
                    "options->covariance is not positive definite at column %zu", dependent);
    }
    space->is_diagonal = false;
    space->factor = factor;
    space->map = map;
    cholesky_invert_factor(factor, dim);
    for (size_t i = 0; i < entries; i++) {
        map[i] = (twofold){factor[i], 0};
    }

    /* A residual that no longer shrinks is the noise of measuring it. */
    double residual = INFINITY;
    for (bool is_shrinking = true; is_shrinking && residual > LAST_RESIDUAL;) {
        const double before = residual;
        TRY(refine(call, space, matrix, map, &residual));
        if (!(residual <= GREATEST_RESIDUAL)) {
            return FAIL(call, KDELB_ERROR_SINGULAR,
                        "the covariance is too nearly singular to invert");
        }
        is_shrinking = residual < before / 2;
    }
    /* The first factor is as far out across a thin ridge as the first residual was. */
    for (size_t i = 0; i < entries; i++) {
        factor[i] = map[i].high;
    }
    cholesky_invert_factor(factor, dim);
    double growth = 0;
    TRY(measure_cancellation(call, space, &growth));

    /* The square root turns a Euclidean bound into one for the 1-norm too. */
    const double root = sqrt((double)dim);
    space->noise = twofold_sum_error(dim) * growth * root;
    space->distortion = root * (3 * residual * residual + space->noise * growth +
                                (double)(dim + 2) * DOUBLE_ROUNDING * residual * growth);
    return KDELB_OK;
}

kdelb_status frame_whiten(scope *call, frame *space)
{
    packed matrix;
    TRY(pack(call, "options->covariance", space->covariance, &matrix));
    if (matrix.exceeds_double) {
        return FAIL(call, KDELB_ERROR_RANGE, "options->covariance is outside the range of F64");
    }
    return matrix.rows == 1 ? whiten_diagonal(call, space) : whiten_full(call, space, &matrix);
}
