/* Section 5.2: M[l, p] = 1 / (gain_l (1 + t_l b_p)), with t = slope^power and b = p^power. The gain
 * is 1 + scale c, and offsets come only with power 1. By Corollary 5.4,
 *
 *     |M^-1[p, l]| = gain_l weight(t_l) weight(b_p) / (1 + t_l b_p),
 *
 * where weight(t_l) = prod_j (1 + t_l b_j) / prod_i |t_l - t_i|, and likewise for b. */
#include "lib/call/memory.h"
#include "src/counting/heaviest_rows.h"
#include "src/counting/nodes.h"

typedef struct cauchy {
    const kdelb_counting *m;
    size_t bits;
    ladder t, b;
    interval *gains, *one;
} cauchy;

typedef struct cauchy_job {
    const cauchy *form;
    interval *t_weights, *b_weights; /* the first include the gains */
    interval *weighted;              /* t's weights times the right-hand sides */
    interval *out;
} cauchy_job;

static kdelb_status make_ladder(scope *call, size_t count, size_t bits, ladder *out)
{
    out->count = count;
    TRY(intervals_new(call, 2 * count, bits, &out->values));
    out->gaps = out->values + count;
    return KDELB_OK;
}

static kdelb_status raise_ladder(scope *call, const ladder *rungs, double power)
{
    for (size_t i = 0; i < rungs->count; i++) {
        TRY(scope_poll(call));
        interval_power(&rungs->values[i], &rungs->values[i], power);
        if (i > 0) {
            interval_subtract(&rungs->gaps[i - 1], &rungs->values[i], &rungs->values[i - 1]);
        }
    }
    return KDELB_OK;
}

static kdelb_status prepare(scope *call, const kdelb_counting *m, size_t bits, void **state)
{
    cauchy *form = NULL;
    interval *slope = NULL;
    ALLOCATE(call, form, 1);
    *form = (cauchy){.m = m, .bits = bits};
    TRY(make_ladder(call, m->size, bits, &form->t));
    TRY(make_ladder(call, m->size, bits, &form->b));
    TRY(intervals_new(call, m->size + 1, bits, &form->gains));
    TRY(intervals_new(call, 1, EXACT, &slope));
    form->one = form->gains + m->size;
    interval_set_integer(form->one, 1);
    size_t longest = 0;
    for (size_t rank = 0; rank < m->size; rank++) {
        interval *gain = &form->gains[rank];
        nodes_slope(m, m->order[rank], slope);
        longest = size_max(longest, interval_exact_bits(slope));
        interval_set(&form->t.values[rank], slope);
        interval_set_integer(&form->b.values[rank], (int64_t)rank);
        interval_set(gain, &m->offset[m->order[rank]]);
        interval_multiply_double(gain, gain, m->kernel.scale);
        interval_add(gain, gain, form->one);
    }
    if (bits == EXACT) {
        const double size = (double)m->size;
        const double entry_bits = m->traits.cauchy_power * ((double)longest + log2(size));
        TRY(counting_admit_exact(call, size * size, 4 * size * entry_bits));
    }
    TRY(raise_ladder(call, &form->t, m->traits.cauchy_power));
    TRY(raise_ladder(call, &form->b, m->traits.cauchy_power));
    *state = form;
    return KDELB_OK;
}

static double row_seconds(const cauchy *form)
{
    return 3 * (double)form->m->size * counting_step_seconds(form->bits);
}

static void set_denominator(const cauchy *form, const interval *t, const interval *b, interval *out)
{
    interval_multiply(out, t, b);
    interval_add(out, out, form->one);
}

/* The product of 1 + value other_j. */
static void multiply_denominators(const cauchy *form, const interval *value, const ladder *other,
                                  interval *out, interval *scratch)
{
    interval_set(out, form->one);
    for (size_t j = 0; j < other->count; j++) {
        set_denominator(form, value, &other->values[j], scratch);
        interval_multiply(out, out, scratch);
    }
}

static kdelb_status find_weight(scope *call, const cauchy *form, const ladder *own, size_t index,
                                interval *out)
{
    interval *distances = NULL;
    TRY(intervals_new(call, 2, form->bits, &distances));
    multiply_denominators(form, &own->values[index], own == &form->t ? &form->b : &form->t, out,
                          distances);
    interval_set(distances, form->one);
    ladder_multiply_around(own, index, distances, distances + 1);
    interval_divide(out, out, distances);
    return KDELB_OK;
}

static kdelb_status weigh_t(scope *call, const void *shared, void *workspace, size_t rank)
{
    (void)workspace;
    const cauchy_job *work = shared;
    interval *weight = &work->t_weights[rank];
    TRY(find_weight(call, work->form, &work->form->t, rank, weight));
    interval_multiply(weight, weight, &work->form->gains[rank]);
    return KDELB_OK;
}

static kdelb_status weigh_b(scope *call, const void *shared, void *workspace, size_t p)
{
    (void)workspace;
    const cauchy_job *work = shared;
    return find_weight(call, work->form, &work->form->b, p, &work->b_weights[p]);
}

static kdelb_status start_with_t_weights(scope *call, const cauchy *form, cauchy_job *work)
{
    *work = (cauchy_job){.form = form};
    TRY(intervals_new(call, 2 * form->m->size, form->bits, &work->t_weights));
    work->b_weights = work->t_weights + form->m->size;
    return counting_for_each(call, form->m->size, row_seconds(form), work, weigh_t);
}

static kdelb_status find_factor(scope *call, const void *shared, void *workspace, size_t rank)
{
    (void)workspace;
    const cauchy_job *work = shared;
    const cauchy *form = work->form;
    interval *factor = &work->out[rank];
    interval *scratch = NULL;
    TRY(intervals_new(call, 1, form->bits, &scratch));
    multiply_denominators(form, &form->t.values[rank], &form->b, factor, scratch);
    interval_multiply(factor, factor, &form->gains[rank]);
    interval_divide(factor, form->one, factor);
    ladder_multiply_before(&form->t, rank, factor, scratch);
    ladder_multiply_before(&form->b, rank, factor, scratch);
    return KDELB_OK;
}

static kdelb_status determinant(scope *call, const void *state, interval *out)
{
    const cauchy *form = state;
    cauchy_job work = {.form = form};
    TRY(intervals_new(call, form->m->size, form->bits, &work.out));
    TRY(counting_for_each(call, form->m->size, row_seconds(form), &work, find_factor));
    closed_form_determinant(form->m, work.out, out);
    return KDELB_OK;
}

static kdelb_status find_column(scope *call, const void *shared, void *workspace, size_t rank)
{
    (void)call;
    (void)workspace;
    const cauchy_job *work = shared;
    const cauchy *form = work->form;
    interval *column = closed_form_column(form->m, work->out, rank);
    for (size_t p = 0; p < form->m->size; p++) {
        set_denominator(form, &form->t.values[rank], &form->b.values[p], &column[p]);
        interval_divide(&column[p], &work->b_weights[p], &column[p]);
        interval_multiply(&column[p], &column[p], &work->t_weights[rank]);
    }
    closed_form_set_signs(form->m, rank, column);
    return KDELB_OK;
}

static kdelb_status inverse(scope *call, const void *state, interval *out)
{
    const cauchy *form = state;
    cauchy_job work;
    scope_expect(call, 3 * (double)form->m->size * row_seconds(form));
    TRY(start_with_t_weights(call, form, &work));
    TRY(counting_for_each(call, form->m->size, row_seconds(form), &work, weigh_b));
    work.out = out;
    return counting_for_each(call, form->m->size, row_seconds(form), &work, find_column);
}

/* Sets `out` to the sum of weights[l] / (1 + t_l b_p), times b_p's weight. */
static kdelb_status sum_row(scope *call, const cauchy_job *work, const interval *weights, size_t p,
                            interval *out)
{
    const cauchy *form = work->form;
    interval *term = NULL;
    TRY(intervals_new(call, 1, form->bits, &term));
    interval_set_integer(out, 0);
    for (size_t rank = 0; rank < form->m->size; rank++) {
        set_denominator(form, &form->t.values[rank], &form->b.values[p], term);
        interval_divide(term, &weights[rank], term);
        interval_add(out, out, term);
    }
    interval_multiply(out, out, &work->b_weights[p]);
    return KDELB_OK;
}

static kdelb_status solve_entry(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)workspace;
    const cauchy_job *work = shared;
    const size_t p = task % work->form->m->size;
    return sum_row(call, work, work->weighted + (task - p), p, &work->out[task]);
}

static kdelb_status solve(scope *call, const void *state, interval *columns, size_t count)
{
    const cauchy *form = state;
    const size_t size = form->m->size;
    cauchy_job work;
    scope_expect(call, (double)((2 + count) * size) * row_seconds(form));
    TRY(start_with_t_weights(call, form, &work));
    TRY(counting_for_each(call, size, row_seconds(form), &work, weigh_b));
    TRY(intervals_new(call, size * count, form->bits, &work.weighted));
    for (size_t at = 0; at < size * count; at++) {
        const size_t rank = at % size;
        interval_set(&work.weighted[at], &work.t_weights[rank]);
        closed_form_weigh(form->m, columns + (at - rank), rank, &work.weighted[at]);
    }
    work.out = columns;
    TRY(counting_for_each(call, size * count, row_seconds(form), &work, solve_entry));
    for (size_t col = 0; col < count; col++) {
        closed_form_set_signs(form->m, 0, columns + col * size);
    }
    return KDELB_OK;
}

static kdelb_status tau(scope *call, const void *state, interval *out)
{
    const cauchy *form = state;
    cauchy_job work;
    bool *may_be_heaviest = NULL;
    interval *sum = NULL;
    TRY(start_with_t_weights(call, form, &work));
    TRY(heaviest_rows(call, &form->t, &form->b, work.t_weights, &may_be_heaviest));
    TRY(intervals_new(call, 1, form->bits, &sum));
    for (size_t p = 0; p < form->m->size; p++) {
        if (may_be_heaviest[p]) {
            TRY(scope_poll(call));
            TRY(weigh_b(call, &work, NULL, p));
            TRY(sum_row(call, &work, work.t_weights, p, sum));
            interval_max(out, out, sum);
        }
    }
    return KDELB_OK;
}

const solver CAUCHY_SOLVER = {
    .prepare = prepare, .determinant = determinant, .tau = tau, .inverse = inverse, .solve = solve};
