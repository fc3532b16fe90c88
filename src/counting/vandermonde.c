/* Section 5.1: for an exponential kernel M[l, p] = x_l^p / gain_l, with x = exp(-scale alpha) and
 * gain = exp(scale c). */
#include "lib/call/memory.h"
#include "src/counting/closed_form.h"
#include "src/counting/nodes.h"

typedef struct vandermonde {
    const kdelb_counting *m;
    size_t bits;
    ladder x;
    interval *gains;
} vandermonde;

typedef struct vandermonde_job {
    const vandermonde *form;
    const interval *symmetric; /* the elementary symmetric polynomials e_k of every x */
    interval *out;
} vandermonde_job;

static kdelb_status prepare(scope *call, const kdelb_counting *m, size_t bits, void **state)
{
    vandermonde *form = NULL;
    ALLOCATE(call, form, 1);
    *form = (vandermonde){.m = m, .bits = bits, .x.count = m->size};
    TRY(nodes_enclose_values(call, m, bits, &form->x.values, &form->x.gaps));
    TRY(intervals_new(call, m->size, bits, &form->gains));
    for (size_t rank = 0; rank < m->size; rank++) {
        interval *gain = &form->gains[rank];
        if (m->has_offsets) {
            interval_set(gain, &m->offset[m->order[rank]]);
            interval_multiply_double(gain, gain, m->kernel.scale);
        }
        interval_exp(gain, gain);
    }
    *state = form;
    return KDELB_OK;
}

static double row_seconds(const vandermonde *form)
{
    return (double)form->m->size * counting_step_seconds(form->bits);
}

static kdelb_status find_factor(scope *call, const void *shared, void *workspace, size_t rank)
{
    (void)workspace;
    const vandermonde_job *work = shared;
    interval *scratch = NULL;
    TRY(intervals_new(call, 1, work->form->bits, &scratch));
    interval_power(&work->out[rank], &work->form->gains[rank], -1);
    ladder_multiply_before(&work->form->x, rank, &work->out[rank], scratch);
    return KDELB_OK;
}

static kdelb_status determinant(scope *call, const void *state, interval *out)
{
    const vandermonde *form = state;
    vandermonde_job work = {.form = form};
    TRY(intervals_new(call, form->m->size, form->bits, &work.out));
    TRY(counting_for_each(call, form->m->size, row_seconds(form) / 2, &work, find_factor));
    closed_form_determinant(form->m, work.out, out);
    return KDELB_OK;
}

/* Applies |M^-1| to ones, or else M^-1 to a right-hand side but for the last signs. That is to
 * interpolate a polynomial, which Bjorck and Pereyra's algorithm does through Newton's form. When
 * it starts from the least x, and the values alternate in sign, each of its steps adds sizes. */
static kdelb_status interpolate(scope *call, const vandermonde *form, const interval *rhs,
                                interval **out)
{
    const size_t last = form->m->size - 1;
    TRY(intervals_new(call, 2 * form->m->size + 1, form->bits, out));
    interval *sizes = *out;
    interval *spans = sizes + form->m->size;
    interval *term = spans + form->m->size;
    for (size_t i = 0; i <= last; i++) {
        interval_set(&sizes[i], &form->gains[last - i]);
        if (rhs) {
            closed_form_weigh(form->m, rhs, last - i, &sizes[i]);
        }
    }
    for (size_t order = 1; order <= last; order++) {
        TRY(scope_poll(call));
        for (size_t i = last; i >= order; i--) {
            interval_add(&spans[i], &spans[i], &form->x.gaps[last - i + order - 1]);
            interval_add(&sizes[i], &sizes[i], &sizes[i - 1]);
            interval_divide(&sizes[i], &sizes[i], &spans[i]);
        }
        call->seconds_done += row_seconds(form);
    }
    for (size_t node = last; node-- > 0;) {
        TRY(scope_poll(call));
        for (size_t i = node; i < last; i++) {
            interval_multiply(term, &form->x.values[last - node], &sizes[i + 1]);
            interval_add(&sizes[i], &sizes[i], term);
        }
        call->seconds_done += row_seconds(form);
    }
    return KDELB_OK;
}

static double interpolation_seconds(const vandermonde *form)
{
    return 2 * (double)form->m->size * row_seconds(form);
}

static kdelb_status tau(scope *call, const void *state, interval *out)
{
    const vandermonde *form = state;
    interval *row_sums = NULL;
    scope_expect(call, interpolation_seconds(form));
    TRY(interpolate(call, form, NULL, &row_sums));
    for (size_t p = 0; p < form->m->size; p++) {
        interval_max(out, out, &row_sums[p]);
    }
    return KDELB_OK;
}

static kdelb_status solve_column(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)workspace;
    const vandermonde_job *work = shared;
    const kdelb_counting *m = work->form->m;
    interval *column = work->out + task * m->size;
    interval *solution = NULL;
    TRY(interpolate(call, work->form, column, &solution));
    for (size_t p = 0; p < m->size; p++) {
        interval_set(&column[p], &solution[p]);
    }
    closed_form_set_signs(m, 0, column);
    return KDELB_OK;
}

static kdelb_status solve(scope *call, const void *state, interval *columns, size_t count)
{
    return counting_for_each(call, count, interpolation_seconds(state),
                             &(vandermonde_job){.form = state, .out = columns}, solve_column);
}

/* Sets column[D - k] to q_k, which is e_k without one x. They satisfy e_k = q_k + x q_(k-1), where
 * the second term's share rises with k. Solving for the larger term, from whichever end that
 * starts, loses nothing to cancellation. */
static void remove_variable(const interval *symmetric, const interval *x, size_t last,
                            interval *column, interval *scratch)
{
    size_t known = 0;
    interval_set_integer(&column[last], 1);
    for (; known < last; known++) {
        interval *next = &column[last - known - 1];
        interval_multiply(scratch, x, &column[last - known]);
        interval_subtract(next, &symmetric[known + 1], scratch);
        interval_subtract(scratch, next, scratch);
        if (interval_at_most(scratch, 0)) {
            break;
        }
    }
    interval_set_integer(scratch, 0);
    for (size_t k = last; k > known; k--) {
        interval_subtract(scratch, &symmetric[k + 1], k == last ? scratch : &column[last - k - 1]);
        interval_divide(&column[last - k], scratch, x);
    }
}

static kdelb_status find_column(scope *call, const void *shared, void *workspace, size_t rank)
{
    (void)workspace;
    const vandermonde_job *work = shared;
    const vandermonde *form = work->form;
    interval *column = closed_form_column(form->m, work->out, rank);
    interval *scale = NULL;
    TRY(intervals_new(call, 2, form->bits, &scale));
    interval_set_integer(scale, 1);
    ladder_multiply_around(&form->x, rank, scale, scale + 1);
    interval_divide(scale, &form->gains[rank], scale);
    remove_variable(work->symmetric, &form->x.values[rank], form->m->size - 1, column, scale + 1);
    for (size_t p = 0; p < form->m->size; p++) {
        interval_multiply(&column[p], &column[p], scale);
    }
    closed_form_set_signs(form->m, rank, column);
    return KDELB_OK;
}

/* |M^-1[p, l]| = gain_l e_(D - p)(x without l) / prod |x_l - x_i|. */
static kdelb_status inverse(scope *call, const void *state, interval *out)
{
    const vandermonde *form = state;
    const size_t size = form->m->size;
    interval *symmetric = NULL;
    TRY(intervals_new(call, size + 2, form->bits, &symmetric));
    interval *term = symmetric + size + 1;
    interval_set_integer(symmetric, 1);
    for (size_t rank = 0; rank < size; rank++) {
        TRY(scope_poll(call));
        for (size_t k = rank + 1; k > 0; k--) {
            interval_multiply(term, &form->x.values[rank], &symmetric[k - 1]);
            interval_add(&symmetric[k], &symmetric[k], term);
        }
    }
    return counting_for_each(call, size, 4 * row_seconds(form),
                             &(vandermonde_job){form, symmetric, out}, find_column);
}

const solver VANDERMONDE_SOLVER = {
    .prepare = prepare, .determinant = determinant, .tau = tau, .inverse = inverse, .solve = solve};
