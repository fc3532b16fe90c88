/* LU in double, for matrices that are tame enough. LAPACK's inverse R is only a guess: all that is
 * claimed follows from residuals. Norms are the maximum norm, and u is double's rounding. */
#include <float.h>

#include <cblas.h>
#include <lapacke.h>

#include "lib/call/memory.h"
#include "src/counting/solver.h"

/* Far above anything that underflow can lose, in a product of tame numbers or in a sum of them. */
static const double UNDERFLOW_LOSS = 0x1p-900;
static const double GREATEST_TAME_NORM = 0x1p60;

/* Every matrix is stored row by row. */
typedef struct double_system {
    size_t size;
    double *high, *low; /* M, but for `radii` in each row's sum */
    double *radii;
    double *inverse;
    double norm, radius, inverse_norm;
    double defect; /* at least |I - M R|, and at most 1/2 */
} double_system;

/* Splits x / 2^exponent, and returns a bound on what is left over. Spoils x. */
static double split(interval *x, long exponent, double *high, double *low)
{
    interval_scale(x, x, -exponent);
    *high = interval_to_double(x);
    if (!isfinite(*high)) {
        *high = *low = 0;
        return INFINITY;
    }
    interval_add_double(x, x, -*high);
    *low = interval_to_double(x);
    interval_add_double(x, x, -*low);
    interval_abs(x, x);
    return mpfr_get_d(x->high, MPFR_RNDU);
}

static kdelb_status take_row(scope *call, const void *shared, size_t row, interval *values)
{
    (void)call;
    const double_system *system = shared;
    for (size_t p = 0; p < system->size; p++) {
        const size_t at = row * system->size + p;
        system->radii[row] += split(&values[p], 0, &system->high[at], &system->low[at]);
    }
    return KDELB_OK;
}

/* Infinite if there is a NaN. */
static double norm_of(const double *matrix, size_t rows, size_t cols)
{
    double norm = 0;
    for (size_t row = 0; row < rows; row++) {
        const double sum = cblas_dasum((blasint)cols, matrix + row * cols, 1);
        norm = isnan(sum) ? INFINITY : greater(norm, sum);
    }
    return norm * BOUND_SLACK;
}

/* Inverting the transpose, as LAPACK sees it, gives the inverse's transpose. */
static kdelb_status invert(scope *call, const double_system *system, double *room,
                           bool *is_inverted)
{
    const lapack_int size = (lapack_int)system->size;
    lapack_int *pivots = NULL;
    ALLOCATE(call, pivots, system->size);
    memcpy(system->inverse, system->high, system->size * system->size * sizeof *system->high);
    *is_inverted =
        LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, size, size, system->inverse, size, pivots) == 0 &&
        LAPACKE_dgetri_work(LAPACK_COL_MAJOR, size, system->inverse, size, pivots, room,
                            size * size) == 0;
    return KDELB_OK;
}

/* The error of a sum of n products, and of what it is added to, over the terms' sizes. */
static double sum_rounding(const double_system *system)
{
    return (double)(system->size + 3) * DOUBLE_ROUNDING * BOUND_SLACK;
}

static kdelb_status prepare(scope *call, const kdelb_counting *m, size_t bits, void **state)
{
    const size_t size = m->size;
    double_system *system = NULL;
    double *room = NULL;
    ALLOCATE_ZEROED(call, system, 1);
    ALLOCATE_ZEROED(call, room, (4 * size + 1) * size);
    *system = (double_system){.size = size,
                              .high = room + size * size,
                              .low = room + 2 * size * size,
                              .inverse = room + 3 * size * size,
                              .radii = room + 4 * size * size};
    TRY(counting_for_rows(call, m, bits, KDELB_F64, take_row, system));
    bool is_inverted = false;
    TRY(invert(call, system, room, &is_inverted));
    system->norm = norm_of(system->high, size, size);
    system->radius = norm_of(system->radii, size, 1) + UNDERFLOW_LOSS;
    system->inverse_norm = norm_of(system->inverse, size, size);
    if (!is_inverted || system->inverse_norm > GREATEST_TAME_NORM) {
        return KDELB_OK;
    }
    const blasint order = (blasint)size;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasNoTrans, order, order, order, 1, system->high,
                order, system->inverse, order, 0, room, order);
    for (size_t i = 0; i < size; i++) {
        room[i * size + i] -= 1;
    }
    system->defect = norm_of(room, size, size) +
                     (sum_rounding(system) * system->norm + system->radius) * system->inverse_norm;
    *state = system->defect <= 0.5 ? system : NULL;
    return KDELB_OK;
}

/* Sets out = R v for `count` vectors, one after another. */
static void apply_inverse(const double_system *system, const double *vectors, size_t count,
                          double *out)
{
    const blasint order = (blasint)system->size;
    cblas_dgemm(CblasRowMajor, CblasNoTrans, CblasTrans, (blasint)count, order, order, 1, vectors,
                order, system->inverse, order, 0, out, order);
}

typedef struct refinement {
    const double_system *system;
    double *high, *low; /* the right-hand sides, each scaled to below 1; then `low` is b - M x */
    double *x;
} refinement;

/* With compensated sums, the residual is within a rounding, and (n + 3)^2 u^2 (|b| + |M| |x|) twice
 * over. */
static kdelb_status find_residual(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)call;
    (void)workspace;
    const refinement *work = shared;
    const size_t size = work->system->size;
    const double *x = work->x + task * size;
    for (size_t row = 0; row < size; row++) {
        const double *high = work->system->high + row * size;
        const double *low = work->system->low + row * size;
        twofold total = {work->high[task * size + row], work->low[task * size + row]};
        for (size_t p = 0; p < size; p++) {
            if (high[p] != 0 && x[p] != 0) {
                const twofold product = exact_product(-high[p], x[p]);
                accumulate(&total, product.high);
                total.low += product.low - low[p] * x[p];
            }
        }
        work->low[task * size + row] = twofold_value(total);
    }
    return KDELB_OK;
}

/* The solution is x + M^-1 r, and M^-1 - R = M^-1 (I - M R), where |M^-1| <= 2 |R|. */
static double error_bound(const double_system *system, const double *x, const double *residual,
                          double rhs_error)
{
    const double rounding = sum_rounding(system);
    const double x_norm = norm_of(x, system->size, 1);
    const double residual_norm = norm_of(residual, system->size, 1);
    const double residual_error = rhs_error + system->radius * (1 + x_norm) +
                                  4 * rounding * rounding * (1 + system->norm * x_norm);
    return 2 * system->inverse_norm *
           ((system->defect + 2 * rounding) * residual_norm + residual_error) * BOUND_SLACK;
}

/* One step of iterative refinement. */
static kdelb_status solve(scope *call, const void *state, interval *columns, size_t count)
{
    const double_system *system = state;
    const size_t size = system->size;
    refinement work = {.system = system};
    double *errors = NULL;
    long *exponents = NULL;
    ALLOCATE(call, work.high, 3 * size * count);
    ALLOCATE_ZEROED(call, errors, count);
    ALLOCATE(call, exponents, count);
    work.low = work.high + size * count;
    work.x = work.low + size * count;
    for (size_t col = 0; col < count; col++) {
        TRY(scope_poll(call));
        exponents[col] = intervals_exponent(columns + col * size, size);
        for (size_t at = col * size; at < (col + 1) * size; at++) {
            errors[col] = greater(
                errors[col], split(&columns[at], exponents[col], &work.high[at], &work.low[at]));
        }
    }
    apply_inverse(system, work.high, count, work.x);
    TRY(counting_for_each(call, count, 3e-9 * (double)(size * size), &work, find_residual));
    double *correction = work.high;
    apply_inverse(system, work.low, count, correction);
    for (size_t col = 0; col < count; col++) {
        MPFR_DECL_INIT(radius, DBL_MANT_DIG);
        const size_t first = col * size;
        const bool is_zero = exponents[col] == -HUGE_EXPONENT;
        mpfr_set_d(radius, error_bound(system, work.x + first, work.low + first, errors[col]),
                   MPFR_RNDU);
        for (size_t at = first; !is_zero && at < first + size; at++) {
            interval_set_double(&columns[at], work.x[at]);
            interval_add_double(&columns[at], &columns[at], correction[at]);
            interval_widen(&columns[at], radius);
            interval_scale(&columns[at], &columns[at], exponents[col]);
        }
    }
    return KDELB_OK;
}

const solver LAPACK_SOLVER = {.prepare = prepare, .solve = solve};
