/* LU in plain MPFR, enclosed afterwards. Interval elimination would cost twice as much, and its
 * widths would grow exponentially.
 *
 * A is M with its small rows scaled up by powers of two. A computed solution y of A y = b belongs
 * to a matrix within eta of A, so if |A^-1| <= kappa then y is within kappa eta |y|. The same
 * inequality, for right-hand sides that show all of A^-1's size, gives kappa. Norms are the maximum
 * norm, and are kept as exponents. */
#include "lib/call/memory.h"
#include "lib/exact/reals.h"
#include "src/counting/lu.h"
#include "src/counting/solver.h"

enum {
    /* A row that is no smaller than this costs too few bits to be worth scaling. */
    LEAST_UNSCALED_EXPONENT = -8
};

typedef struct factored {
    const kdelb_counting *m;
    lu_factors lu;
    long *scales, *radii; /* A = M / 2^scale, within 2^radius, row by row */
    long kappa;
    /* What gave kappa: A^-1 (1, -1, 1, ...) if M is sign regular, and else A^-1 by columns. */
    mpfr_ptr solved;
} factored;

/* Sets `out` to a value in x / 2^scale, and returns the exponent of its error. */
static long take_value(interval *x, long scale, mpfr_ptr out)
{
    mpfr_mul_2si(out, x->low, -scale, MPFR_RNDN);
    const long width = interval_width_exponent(x);
    return width == MODEST_EXPONENT ? width : width - scale;
}

static kdelb_status take_row(scope *call, const void *shared, size_t row, interval *values)
{
    (void)call;
    const factored *system = shared;
    /* No profile rises, so the first entry is the greatest. */
    const long size = reals_exponent(values[0].high, 1);
    system->scales[row] = size < LEAST_UNSCALED_EXPONENT ? size : 0;
    system->radii[row] = -MODEST_EXPONENT;
    for (size_t p = 0; p < system->lu.size; p++) {
        const long radius = take_value(&values[p], system->scales[row], &system->lu.rows[row][p]);
        system->radii[row] = long_max(system->radii[row], radius);
    }
    return KDELB_OK;
}

static kdelb_status invert_column(scope *call, const void *shared, void *workspace, size_t row)
{
    (void)workspace;
    const factored *system = shared;
    mpfr_ptr column = system->solved + system->lu.source[row] * system->lu.size;
    mpfr_set_ui(&column[row], 1, MPFR_RNDN);
    return lu_solve(call, &system->lu, column);
}

/* Sets kappa to twice the computed norm of A^-1, which is a bound if kappa eta <= 1. */
static kdelb_status measure_inverse(scope *call, factored *system)
{
    const lu_factors *lu = &system->lu;
    if (!system->m->is_sign_regular) {
        TRY(reals_new(call, lu->size * lu->size, lu->bits, &system->solved));
        TRY(counting_for_each(call, lu->size, lu_solve_seconds(lu) * 2 / 3, system, invert_column));
        system->kappa = reals_exponent(system->solved, lu->size * lu->size) + lu->log_size + 1;
        return KDELB_OK;
    }
    size_t *ranks = NULL;
    TRY(reals_new(call, lu->size, lu->bits, &system->solved));
    ALLOCATE(call, ranks, lu->size);
    for (size_t rank = 0; rank < lu->size; rank++) {
        ranks[system->m->order[rank]] = rank;
    }
    for (size_t row = 0; row < lu->size; row++) {
        mpfr_set_si(&system->solved[row], ranks[lu->source[row]] % 2 ? -1 : 1, MPFR_RNDN);
    }
    TRY(lu_solve(call, lu, system->solved));
    system->kappa = reals_exponent(system->solved, lu->size) + 1;
    return KDELB_OK;
}

static kdelb_status prepare(scope *call, const kdelb_counting *m, size_t bits, void **state)
{
    factored *system = NULL;
    ALLOCATE_ZEROED(call, system, 1);
    lu_factors *lu = &system->lu;
    system->m = m;
    TRY(lu_new(call, m->size, bits, lu));
    ALLOCATE(call, system->scales, 2 * m->size);
    system->radii = system->scales + m->size;
    scope_expect(call, (double)m->size * lu_solve_seconds(lu) / (m->is_sign_regular ? 9 : 1));
    TRY(counting_for_rows(call, m, bits, KDELB_MPFR, take_row, system));
    lu->eta = -MODEST_EXPONENT;
    for (size_t row = 0; row < m->size; row++) {
        lu->eta = long_max(lu->eta, system->radii[row] + lu->log_size + 1);
    }
    bool is_factored = false;
    TRY(lu_factor(call, lu, &is_factored));
    if (is_factored) {
        TRY(measure_inverse(call, system));
        /* The determinant needs n kappa eta <= 1/4. */
        *state = system->kappa + lu->eta + lu->log_size <= -2 ? system : NULL;
    }
    return KDELB_OK;
}

/* det(L U) = det(A) det(I + A^-1 E) up to sign, and the eigenvalues of the last are within
 * kappa eta of 1. */
static kdelb_status determinant(scope *call, const void *state, interval *out)
{
    const factored *system = state;
    const lu_factors *lu = &system->lu;
    interval *pivot = NULL;
    TRY(intervals_new(call, 1, lu->bits, &pivot));
    interval_set_integer(pivot, lu->is_odd ? -1 : 1);
    interval_set_about(out, pivot->low, system->kappa + lu->eta + lu->log_size + 2);
    for (size_t row = 0; row < lu->size; row++) {
        interval_set_mpfr(pivot, &lu->rows[row][row]);
        interval_scale(pivot, pivot, system->scales[row]);
        interval_multiply(out, out, pivot);
    }
    return KDELB_OK;
}

/* Encloses the true solution, given y and the exponent of the right-hand side's error. */
static void enclose_solution(const factored *system, mpfr_srcptr y, long rhs_error, interval *out)
{
    const long size = reals_exponent(y, system->lu.size);
    const long radius = system->kappa + long_max(system->lu.eta + size, rhs_error) + 1;
    for (size_t p = 0; p < system->lu.size; p++) {
        interval_set_about(&out[p], &y[p], radius);
        out[p].is_undefined = size == MODEST_EXPONENT || rhs_error == MODEST_EXPONENT;
    }
}

typedef struct column_job {
    const factored *system;
    interval *columns;
} column_job;

static kdelb_status solve_column(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)workspace;
    const column_job *work = shared;
    const lu_factors *lu = &work->system->lu;
    interval *column = work->columns + task * lu->size;
    if (intervals_exponent(column, lu->size) == -HUGE_EXPONENT) {
        return KDELB_OK;
    }
    mpfr_ptr y = NULL;
    TRY(reals_new(call, lu->size, lu->bits, &y));
    long error = -MODEST_EXPONENT;
    for (size_t row = 0; row < lu->size; row++) {
        const size_t source = lu->source[row];
        error = long_max(error, take_value(&column[source], work->system->scales[source], &y[row]));
    }
    TRY(lu_solve(call, lu, y));
    enclose_solution(work->system, y, error, column);
    return KDELB_OK;
}

static kdelb_status solve(scope *call, const void *state, interval *columns, size_t count)
{
    const factored *system = state;
    return counting_for_each(call, count, lu_solve_seconds(&system->lu),
                             &(column_job){system, columns}, solve_column);
}

static kdelb_status solve_for_signs(scope *call, const void *state, interval *column)
{
    const factored *system = state;
    for (size_t row = 0; row < system->lu.size; row++) {
        if (system->scales[row] != 0) {
            return solve(call, state, column, 1);
        }
    }
    enclose_solution(system, system->solved, -MODEST_EXPONENT, column);
    return KDELB_OK;
}

static kdelb_status inverse(scope *call, const void *state, interval *out)
{
    const factored *system = state;
    const size_t size = system->lu.size;
    if (system->m->is_sign_regular) {
        counting_set_identity(out, size);
        return solve(call, system, out, size);
    }
    for (size_t col = 0; col < size; col++) {
        TRY(scope_poll(call));
        interval *column = out + col * size;
        enclose_solution(system, system->solved + col * size, -MODEST_EXPONENT, column);
        for (size_t p = 0; p < size; p++) {
            interval_scale(&column[p], &column[p], -system->scales[col]);
        }
    }
    return KDELB_OK;
}

const solver FACTORING_SOLVER = {.prepare = prepare,
                                 .determinant = determinant,
                                 .inverse = inverse,
                                 .solve = solve,
                                 .solve_for_signs = solve_for_signs};
