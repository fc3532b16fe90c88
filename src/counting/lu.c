/* Crout's order, in which each entry takes one dot product.
 *
 * With n rows and p bits, the roundings of factoring and solving amount to a change in A of at most
 * (3 n + 1) 2^-p |L| |U|, to first order (Higham, Accuracy and Stability of Numerical Algorithms,
 * chapter 9). Since |L| <= 1, the norm of |L| |U| is at most n^2 times U's greatest entry. A dot
 * product in fixed point changes its entry of A by its own error besides. */
#include "src/counting/lu.h"

#include "lib/call/memory.h"
#include "lib/exact/digits.h"
#include "lib/exact/reals.h"
#include "src/counting/solver.h"

enum {
    /* The factors' entries are below these powers of two, or else fixed point is given up. */
    L_SCALE = 1,
    U_SCALE = 3,
    /* Below this size, fixed point does not repay its conversions. */
    LEAST_FIXED_SIZE = 12,
    FIXED_SPEEDUP = 3
};

typedef struct crout {
    const lu_factors *lu;
    size_t step;
    digit_vectors l_rows, u_columns; /* the first by rows of A; unused if either has no planes */
    mpfr_ptr reciprocal;             /* of the pivot */
} crout;

kdelb_status lu_new(scope *call, size_t size, size_t bits, lu_factors *out)
{
    mpfr_ptr entries = NULL;
    *out = (lu_factors){.size = size, .bits = bits, .log_size = (long)ceil(log2((double)size))};
    TRY(reals_new(call, size * size, bits, &entries));
    ALLOCATE(call, out->rows, size);
    ALLOCATE(call, out->source, size);
    for (size_t row = 0; row < size; row++) {
        out->rows[row] = entries + row * size;
        out->source[row] = row;
    }
    return KDELB_OK;
}

double lu_solve_seconds(const lu_factors *lu)
{
    return (double)(lu->size * lu->size) * counting_step_seconds(lu->bits) / 2;
}

static void subtract_product(mpfr_ptr target, mpfr_srcptr x, mpfr_srcptr y, mpfr_ptr scratch)
{
    if (!mpfr_zero_p(x) && !mpfr_zero_p(y)) {
        mpfr_mul(scratch, x, y, MPFR_RNDN);
        mpfr_sub(target, target, scratch, MPFR_RNDN);
    }
}

static bool is_fixed_point(const crout *work)
{
    return work->l_rows.planes && work->u_columns.planes;
}

/* Takes from an entry the products of its row of L and its column of U so far. */
static void reduce_entry(const crout *work, size_t row, size_t col, mpfr_ptr scratch)
{
    mpfr_ptr const *rows = work->lu->rows;
    if (is_fixed_point(work)) {
        digits_dot(&work->l_rows, work->lu->source[row], &work->u_columns, col, L_SCALE + U_SCALE,
                   scratch);
        mpfr_sub(&rows[row][col], &rows[row][col], scratch, MPFR_RNDN);
        return;
    }
    for (size_t k = 0; k < work->step; k++) {
        subtract_product(&rows[row][col], &rows[row][k], &rows[k][col], scratch);
    }
}

static kdelb_status make_scratch(scope *call, const void *shared, void *workspace)
{
    return reals_new(call, 1, ((const crout *)shared)->lu->bits, workspace);
}

static kdelb_status find_candidate(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)call;
    const crout *work = shared;
    reduce_entry(work, work->step + task, work->step, *(mpfr_ptr *)workspace);
    return KDELB_OK;
}

/* One entry of the step's row of U, and one of its column of L. */
static kdelb_status finish_pair(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)call;
    const crout *work = shared;
    const size_t other = work->step + 1 + task;
    mpfr_ptr of_u = &work->lu->rows[work->step][other];
    mpfr_ptr of_l = &work->lu->rows[other][work->step];
    reduce_entry(work, work->step, other, *(mpfr_ptr *)workspace);
    mpfr_mul(of_l, of_l, work->reciprocal, MPFR_RNDN);
    if (is_fixed_point(work)) {
        digits_set(&work->u_columns, other, work->step, of_u, U_SCALE);
        digits_set(&work->l_rows, work->lu->source[other], work->step, of_l, L_SCALE);
    }
    return KDELB_OK;
}

static void choose_pivot(lu_factors *lu, size_t step)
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

static kdelb_status run_half_step(scope *call, const crout *work, size_t tasks,
                                  double product_seconds, counting_task *run)
{
    return parallel_for(call, &(job){.tasks = tasks,
                                     .seconds = (double)(tasks * work->step) * product_seconds,
                                     .shared = work,
                                     .set_up = make_scratch,
                                     .workspace_size = sizeof(mpfr_ptr),
                                     .run = run});
}

/* Each of the two errors is given a quarter of 2^eta, and A's own has half. */
static void cover_error(lu_factors *lu, long exponent)
{
    lu->eta = long_max(lu->eta, exponent + 2);
}

kdelb_status lu_factor(scope *call, lu_factors *lu, bool *is_factored)
{
    const size_t mark = memory_mark(call);
    const size_t size = lu->size;
    const long rounding = 3 * lu->log_size + 2 - (long)lu->bits;
    double seconds = counting_step_seconds(lu->bits) / 2;
    crout work = {.lu = lu};
    TRY(reals_new(call, 1, lu->bits, &work.reciprocal));
    if (size >= LEAST_FIXED_SIZE) {
        TRY(digit_vectors_new(call, size, size, lu->bits, &work.l_rows));
        TRY(digit_vectors_new(call, size, size, lu->bits, &work.u_columns));
    }
    if (is_fixed_point(&work)) {
        cover_error(lu, work.l_rows.error + L_SCALE + U_SCALE + 2 * lu->log_size);
        seconds /= FIXED_SPEEDUP;
    }
    cover_error(lu, rounding + 1);
    scope_expect(call, (double)(size * size * size) / 3 * seconds);
    for (; work.step < size; work.step++) {
        const size_t remaining = size - work.step;
        TRY(run_half_step(call, &work, remaining, seconds, find_candidate));
        choose_pivot(lu, work.step);
        mpfr_srcptr pivot = &lu->rows[work.step][work.step];
        if (reals_exponent(pivot, 1) <= lu->eta) {
            break;
        }
        mpfr_ui_div(work.reciprocal, 1, pivot, MPFR_RNDN);
        TRY(run_half_step(call, &work, remaining - 1, seconds, finish_pair));
        const long growth = reals_exponent(pivot, remaining);
        cover_error(lu, rounding + growth);
        work.u_columns.planes = growth <= U_SCALE ? work.u_columns.planes : NULL;
    }
    *is_factored = work.step == size;
    memory_release(call, mark);
    return KDELB_OK;
}

kdelb_status lu_solve(scope *call, const lu_factors *lu, mpfr_ptr y)
{
    mpfr_ptr term = NULL;
    TRY(reals_new(call, 1, lu->bits, &term));
    for (size_t col = 0; col < lu->size; col++) {
        TRY(scope_poll(call));
        for (size_t row = col + 1; !mpfr_zero_p(&y[col]) && row < lu->size; row++) {
            subtract_product(&y[row], &lu->rows[row][col], &y[col], term);
        }
    }
    for (size_t row = lu->size; row-- > 0;) {
        TRY(scope_poll(call));
        for (size_t col = row + 1; col < lu->size; col++) {
            subtract_product(&y[row], &lu->rows[row][col], &y[col], term);
        }
        mpfr_div(&y[row], &y[row], &lu->rows[row][row], MPFR_RNDN);
    }
    return KDELB_OK;
}
