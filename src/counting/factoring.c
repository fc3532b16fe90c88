/* LU in plain MPFR, enclosed afterwards. Interval elimination would cost twice as much, and its
 * widths would grow exponentially.
 *
 * A is M with each row scaled by a power of two. With n rows and p bits, a solution y of A y = b
 * from the computed factors satisfies (A + E) y = b, where |E| is at most 3 n 2^-p |L| |U| to first
 * order (Higham, Accuracy and Stability of Numerical Algorithms, chapter 9), plus the entries' own
 * widths. So if |E| <= eta and |A^-1| <= kappa, then y is within kappa eta |y|. The same inequality,
 * for right-hand sides that show all of A^-1's size, gives kappa. Norms are the maximum norm, and
 * are kept as exponents. */
#include <stdlib.h>

#include "lib/array/owned.h"
#include "lib/call/memory.h"
#include "src/counting/solver.h"

/* Exponents within this can be added without overflow. */
static const long MODEST_EXPONENT = 1L << 56;

typedef struct factors {
    const kdelb_counting *m;
    size_t size, bits;
    long log_size;        /* log2 n, rounded up */
    mpfr_ptr *rows;       /* L and U; row i came from row source[i] of A */
    size_t *source;
    bool is_odd;          /* the permutation */
    long *scales, *radii; /* A = M / 2^scale, within 2^radius, row by row */
    long eta, kappa;
    mpfr_ptr inverse; /* of A, by columns, if that was needed for kappa */
} factors;

static long long_max(long left, long right)
{
    return left > right ? left : right;
}

/* An e with |x| < 2^e for each of the values. */
static long exponent_of(mpfr_srcptr values, size_t count)
{
    long top = -MODEST_EXPONENT;
    for (size_t i = 0; i < count; i++) {
        top = mpfr_regular_p(&values[i]) ? long_max(top, mpfr_get_exp(&values[i]))
              : mpfr_zero_p(&values[i])  ? top
                                         : HUGE_EXPONENT;
    }
    return top < MODEST_EXPONENT ? top : MODEST_EXPONENT;
}

static kdelb_status numbers_new(scope *call, size_t count, size_t bits, mpfr_ptr *out)
{
    kdelb_array numbers;
    TRY(array_allocate(call, KDELB_MPFR, count, 1, bits, &numbers));
    *out = numbers.data;
    return KDELB_OK;
}

/* Sets `out` to a value in x / 2^scale, and returns the exponent of that interval's width. */
static long take_value(interval *x, long scale, mpfr_ptr out)
{
    mpfr_mul_2si(out, x->low, -scale, MPFR_RNDN);
    mpfr_sub(x->spare, x->high, x->low, MPFR_RNDU);
    mpfr_mul_2si(x->spare, x->spare, -scale, MPFR_RNDU);
    return x->is_undefined ? MODEST_EXPONENT : exponent_of(x->spare, 1);
}

static kdelb_status take_row(scope *call, const void *shared, size_t row, interval *values)
{
    (void)call;
    const factors *lu = shared;
    /* No profile rises, so the first entry is the greatest. */
    lu->scales[row] = exponent_of(values[0].high, 1);
    lu->radii[row] = -MODEST_EXPONENT;
    for (size_t p = 0; p < lu->size; p++) {
        const long radius = take_value(&values[p], lu->scales[row], &lu->rows[row][p]);
        lu->radii[row] = long_max(lu->radii[row], radius);
    }
    return KDELB_OK;
}

/* target[i] -= multiplier values[i]. */
static void subtract_multiple(mpfr_ptr target, mpfr_srcptr multiplier, mpfr_srcptr values,
                              size_t count, mpfr_ptr scratch)
{
    for (size_t i = 0; !mpfr_zero_p(multiplier) && i < count; i++) {
        mpfr_mul(scratch, multiplier, &values[i], MPFR_RNDN);
        mpfr_sub(&target[i], &target[i], scratch, MPFR_RNDN);
    }
}

typedef struct pivot_job {
    const factors *lu;
    size_t step;
} pivot_job;

static kdelb_status make_scratch(scope *call, const void *shared, void *workspace)
{
    return numbers_new(call, 1, ((const pivot_job *)shared)->lu->bits, workspace);
}

static kdelb_status eliminate_row(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)call;
    const pivot_job *work = shared;
    mpfr_srcptr pivot = &work->lu->rows[work->step][work->step];
    mpfr_ptr entry = &work->lu->rows[work->step + 1 + task][work->step];
    mpfr_div(entry, entry, pivot, MPFR_RNDN);
    subtract_multiple(entry + 1, entry, pivot + 1, work->lu->size - work->step - 1,
                      *(mpfr_ptr *)workspace);
    return KDELB_OK;
}

static void choose_pivot(factors *lu, size_t step)
{
    size_t best = step;
    for (size_t row = step + 1; row < lu->size; row++) {
        best = mpfr_cmpabs(&lu->rows[row][step], &lu->rows[best][step]) > 0 ? row : best;
    }
    mpfr_ptr row = lu->rows[best];
    const size_t source = lu->source[best];
    lu->rows[best] = lu->rows[step];
    lu->source[best] = lu->source[step];
    lu->rows[step] = row;
    lu->source[step] = source;
    lu->is_odd ^= best != step;
}

/* Factors, and sets eta; or stops at a pivot that is no greater than eta. */
static kdelb_status factor(scope *call, factors *lu, bool *is_factored)
{
    const double seconds = counting_step_seconds(lu->bits) / 2;
    for (size_t step = 0; step < lu->size; step++) {
        choose_pivot(lu, step);
        const size_t remaining = lu->size - step - 1;
        mpfr_srcptr pivot = &lu->rows[step][step];
        /* |L| <= 1, so |L| |U| is at most n^2 times U's greatest entry. */
        const long rounding =
            exponent_of(pivot, remaining + 1) + 3 * lu->log_size + 2 - (long)lu->bits;
        lu->eta = long_max(lu->eta, rounding + 1);
        if (exponent_of(pivot, 1) <= lu->eta) {
            return KDELB_OK;
        }
        TRY(parallel_for(call, &(job){.tasks = remaining,
                                      .seconds = (double)(remaining * remaining) * seconds,
                                      .shared = &(pivot_job){lu, step},
                                      .set_up = make_scratch,
                                      .workspace_size = sizeof(mpfr_ptr),
                                      .run = eliminate_row}));
    }
    *is_factored = true;
    return KDELB_OK;
}

/* Solves in place, for a right-hand side in the factors' order of rows. */
static kdelb_status substitute(scope *call, const factors *lu, mpfr_ptr y)
{
    mpfr_ptr term = NULL;
    TRY(numbers_new(call, 1, lu->bits, &term));
    size_t first = 0;
    while (first < lu->size && mpfr_zero_p(&y[first])) {
        first++;
    }
    for (size_t row = first + 1; row < lu->size; row++) {
        for (size_t col = first; col < row; col++) {
            subtract_multiple(&y[row], &lu->rows[row][col], &y[col], 1, term);
        }
    }
    for (size_t row = lu->size; row-- > 0;) {
        TRY(scope_poll(call));
        for (size_t col = row + 1; col < lu->size; col++) {
            subtract_multiple(&y[row], &lu->rows[row][col], &y[col], 1, term);
        }
        mpfr_div(&y[row], &y[row], &lu->rows[row][row], MPFR_RNDN);
    }
    return KDELB_OK;
}

static double solve_seconds(const factors *lu)
{
    return (double)(lu->size * lu->size) * counting_step_seconds(lu->bits) / 2;
}

static kdelb_status invert_column(scope *call, const void *shared, void *workspace, size_t row)
{
    (void)workspace;
    const factors *lu = shared;
    mpfr_ptr column = lu->inverse + lu->source[row] * lu->size;
    mpfr_set_ui(&column[row], 1, MPFR_RNDN);
    return substitute(call, lu, column);
}

/* Sets kappa to twice the computed norm of A^-1, which is a bound if kappa eta <= 1. */
static kdelb_status measure_inverse(scope *call, factors *lu)
{
    if (!lu->m->is_sign_regular) {
        TRY(numbers_new(call, lu->size * lu->size, lu->bits, &lu->inverse));
        TRY(counting_for_each(call, lu->size, solve_seconds(lu) * 2 / 3, lu, invert_column));
        lu->kappa = exponent_of(lu->inverse, lu->size * lu->size) + lu->log_size + 1;
        return KDELB_OK;
    }
    mpfr_ptr signs = NULL;
    size_t *ranks = NULL;
    TRY(numbers_new(call, lu->size, lu->bits, &signs));
    ALLOCATE(call, ranks, lu->size);
    for (size_t rank = 0; rank < lu->size; rank++) {
        ranks[lu->m->order[rank]] = rank;
    }
    for (size_t row = 0; row < lu->size; row++) {
        mpfr_set_si(&signs[row], ranks[lu->source[row]] % 2 ? -1 : 1, MPFR_RNDN);
    }
    TRY(substitute(call, lu, signs));
    lu->kappa = exponent_of(signs, lu->size) + 1;
    return KDELB_OK;
}

static kdelb_status prepare(scope *call, const kdelb_counting *m, size_t bits, void **state)
{
    factors *lu = NULL;
    mpfr_ptr entries = NULL;
    ALLOCATE(call, lu, 1);
    *lu = (factors){.m = m,
                    .size = m->size,
                    .bits = bits,
                    .log_size = (long)ceil(log2((double)m->size)),
                    .eta = -MODEST_EXPONENT};
    TRY(numbers_new(call, m->size * m->size, bits, &entries));
    ALLOCATE(call, lu->rows, m->size);
    ALLOCATE(call, lu->source, m->size);
    ALLOCATE(call, lu->scales, 2 * m->size);
    lu->radii = lu->scales + m->size;
    for (size_t row = 0; row < m->size; row++) {
        lu->rows[row] = entries + row * m->size;
        lu->source[row] = row;
    }
    scope_expect(call, (double)m->size * solve_seconds(lu) / (m->is_sign_regular ? 3 : 1));
    TRY(counting_for_rows(call, m, bits, KDELB_MPFR, take_row, lu));
    for (size_t row = 0; row < m->size; row++) {
        lu->eta = long_max(lu->eta, lu->radii[row] + lu->log_size + 1);
    }
    bool is_factored = false;
    TRY(factor(call, lu, &is_factored));
    if (is_factored) {
        TRY(measure_inverse(call, lu));
        /* The determinant needs n kappa eta <= 1/4. */
        *state = lu->kappa + lu->eta + lu->log_size <= -2 ? lu : NULL;
    }
    return KDELB_OK;
}

/* det(L U) = det(A) det(I + A^-1 E) up to sign, and the eigenvalues of the last are within
 * kappa eta of 1. */
static kdelb_status determinant(scope *call, const void *state, interval *out)
{
    const factors *lu = state;
    interval *pivot = NULL;
    TRY(intervals_new(call, 1, lu->bits, &pivot));
    interval_set_integer(pivot, lu->is_odd ? -1 : 1);
    interval_set_about(out, pivot->low, lu->kappa + lu->eta + lu->log_size + 2);
    for (size_t row = 0; row < lu->size; row++) {
        interval_set_mpfr(pivot, &lu->rows[row][row]);
        interval_scale(pivot, pivot, lu->scales[row]);
        interval_multiply(out, out, pivot);
    }
    return KDELB_OK;
}

/* Encloses the true solution, given y and the exponent of the right-hand side's error. */
static void enclose_solution(const factors *lu, mpfr_srcptr y, long rhs_error, interval *out)
{
    const long size = exponent_of(y, lu->size);
    const long radius = lu->kappa + long_max(lu->eta + size, rhs_error) + 1;
    for (size_t p = 0; p < lu->size; p++) {
        interval_set_about(&out[p], &y[p], radius);
        out[p].is_undefined = size == MODEST_EXPONENT || rhs_error == MODEST_EXPONENT;
    }
}

typedef struct column_job {
    const factors *lu;
    interval *columns;
} column_job;

static kdelb_status solve_column(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)workspace;
    const column_job *work = shared;
    const factors *lu = work->lu;
    interval *column = work->columns + task * lu->size;
    mpfr_ptr y = NULL;
    TRY(numbers_new(call, lu->size, lu->bits, &y));
    long error = -MODEST_EXPONENT;
    bool is_zero = true;
    for (size_t row = 0; row < lu->size; row++) {
        const size_t source = lu->source[row];
        is_zero = is_zero && interval_is_zero(&column[source]);
        error = long_max(error, take_value(&column[source], lu->scales[source], &y[row]));
    }
    if (!is_zero) {
        TRY(substitute(call, lu, y));
        enclose_solution(lu, y, error, column);
    }
    return KDELB_OK;
}

static kdelb_status solve(scope *call, const void *state, interval *columns, size_t count)
{
    return counting_for_each(call, count, solve_seconds(state), &(column_job){state, columns},
                             solve_column);
}

static kdelb_status inverse(scope *call, const void *state, interval *out)
{
    const factors *lu = state;
    if (!lu->inverse) {
        counting_set_identity(out, lu->size);
        return solve(call, lu, out, lu->size);
    }
    for (size_t col = 0; col < lu->size; col++) {
        TRY(scope_poll(call));
        interval *column = out + col * lu->size;
        enclose_solution(lu, lu->inverse + col * lu->size, -MODEST_EXPONENT, column);
        for (size_t p = 0; p < lu->size; p++) {
            interval_scale(&column[p], &column[p], -lu->scales[col]);
        }
    }
    return KDELB_OK;
}

const solver FACTORING_SOLVER = {
    .prepare = prepare, .determinant = determinant, .inverse = inverse, .solve = solve};
