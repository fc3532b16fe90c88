/* Equation 6.1. If M[l, p] = f(centre + a_l b_p) and f_k are the Taylor coefficients there, then
 *
 *     det M = V(a) V(b) sum over shapes of s_lambda(a) s_lambda(b) prod_i f_(lambda_i + delta_i).
 */
#include "lib/call/memory.h"
#include "lib/exact/certify.h"
#include "src/counting/results.h"
#include "src/counting/solver.h"
#include "src/kernel/taylor.h"
#include "src/schur/all_shapes.h"

enum {
    MOST_TERMS = 1 << 22,
    MOST_STEPS = 1 << 30,
    TERMS_PER_POLL = 1024
};

typedef struct series_request {
    const kdelb_counting *m;
    shape_box box;
    size_t shared_column;   /* the p at which all rows agree: b_p = p less this */
    const interval *centre; /* exact */
    kdelb_array out;
    bool *sought_zero;
} series_request;

/* Sets exact `out` to scale (c + alpha p), for exact nodes. */
static void set_argument(const kdelb_counting *m, size_t row, size_t p, interval *out)
{
    interval_multiply_double(out, &m->alpha[row], (double)p);
    interval_add(out, out, &m->offset[row]);
    interval_multiply_double(out, out, m->kernel.scale);
}

static bool rows_agree_at(const kdelb_counting *m, size_t p, interval *centre, interval *scratch)
{
    set_argument(m, 0, p, centre);
    for (size_t row = 1; row < m->size; row++) {
        set_argument(m, row, p, scratch);
        if (!mpq_equal(centre->ratio, scratch->ratio)) {
            return false;
        }
    }
    return true;
}

/* Finds the centre, and checks that the series converges over every row. */
static kdelb_status find_centre(scope *call, series_request *asked)
{
    const kdelb_counting *m = asked->m;
    const family_row *family = m->kernel.family;
    interval *centre = NULL;
    TRY(intervals_new(call, 2, EXACT, &centre));
    interval *end = centre + 1;
    asked->centre = centre;
    if (!m->alpha) {
        return KDELB_OK;
    }
    if (!rows_agree_at(m, 0, centre, end)) {
        asked->shared_column = m->size - 1;
        if (!rows_agree_at(m, asked->shared_column, centre, end)) {
            return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                        "the series needs rows that share an offset, or offset + alpha D");
        }
    }
    const double at = interval_to_double(centre);
    bool converges = family->is_analytic_at(m->kernel.shape, (twofold){at, 0});
    for (size_t row = 0; converges && family->series_reaches && row < m->size; row++) {
        set_argument(m, row, m->size - 1 - asked->shared_column, end);
        converges = family->series_reaches(m->kernel.shape, at, interval_to_double(end));
    }
    if (!converges) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "the %s kernel has no Taylor series at u = %g that converges over the rows",
                    family->name, at);
    }
    return KDELB_OK;
}

static void multiply_by_vandermonde(const interval *x, size_t count, interval *product,
                                    interval *scratch)
{
    for (size_t j = 1; j < count; j++) {
        for (size_t i = 0; i < j; i++) {
            interval_subtract(scratch, &x[j], &x[i]);
            interval_multiply(product, product, scratch);
        }
    }
}

/* An exact s_lambda(x) has no more bits than a monomial over the common denominator. */
static kdelb_status admit_exact_table(scope *call, shape_box box, const interval *x,
                                      interval *scratch)
{
    size_t longest = 0;
    interval_set_integer(scratch, 1);
    mpz_ptr denominator = mpq_numref(scratch->ratio);
    for (size_t i = 0; i < box.rows; i++) {
        mpz_lcm(denominator, denominator, mpq_denref(x[i].ratio));
        longest = size_max(longest, mpz_sizeinbase(mpq_numref(x[i].ratio), 2));
    }
    const double cells = (double)box.rows * (double)(box.degree + 1 - box.rows);
    const double each = (double)(2 * mpz_sizeinbase(denominator, 2) + longest);
    return counting_admit_exact(call, 2 * shapes_count(box), cells * each);
}

/* Adds up the terms, spoiling `of_a`. */
static kdelb_status add_terms(scope *call, shape_box box, const interval *coefficients,
                              interval *of_a, const interval *of_b, interval *sum)
{
    size_t *exponents = NULL;
    ALLOCATE(call, exponents, box.rows);
    shapes_first(box, exponents);
    size_t shape = 0;
    do {
        interval *term = &of_a[shape];
        interval_multiply(term, term, &of_b[shape]);
        for (size_t i = 0; i < box.rows && !interval_is_zero(term); i++) {
            interval_multiply(term, term, &coefficients[exponents[i]]);
        }
        interval_add(sum, sum, term);
        if (++shape % TERMS_PER_POLL == 0) {
            TRY(scope_poll(call));
        }
    } while (shapes_next(box, exponents));
    return KDELB_OK;
}

static kdelb_status enclose_series(scope *call, const series_request *asked, size_t bits,
                                   interval **out)
{
    const kdelb_counting *m = asked->m;
    counting_nodes nodes;
    interval *a = NULL;
    interval *coefficients = NULL;
    TRY(counting_enclose_nodes(call, m, bits, &nodes));
    TRY(intervals_new(call, 2 * m->size + 2, bits, &a));
    interval *b = a + m->size;
    interval *sum = b + m->size;
    interval *scratch = sum + 1;
    *out = sum;
    for (size_t i = 0; i < m->size; i++) {
        interval_set(&a[i], &nodes.alpha[i]);
        interval_multiply_double(&a[i], &a[i], m->kernel.scale);
        interval_set_integer(&b[i], (int64_t)i - (int64_t)asked->shared_column);
    }
    interval_set(scratch, asked->centre);
    TRY(kernel_series(call, &m->kernel, scratch, asked->box.degree + 1, &coefficients));
    sum->is_undefined = intervals_exponent(a, m->size) == HUGE_EXPONENT ||
                        intervals_exponent(coefficients, asked->box.degree + 1) == HUGE_EXPONENT;
    if (sum->is_undefined) {
        return KDELB_OK;
    }
    if (bits == EXACT) {
        TRY(admit_exact_table(call, asked->box, a, scratch));
    }
    const double seconds = counting_step_seconds(bits);
    interval *of_a = NULL;
    interval *of_b = NULL;
    scope_expect(call, shapes_count(asked->box) * (double)(m->size * (m->size + 1)) * seconds);
    TRY(shapes_evaluate(call, asked->box, a, seconds, &of_a));
    TRY(shapes_evaluate(call, asked->box, b, seconds, &of_b));
    TRY(add_terms(call, asked->box, coefficients, of_a, of_b, sum));
    multiply_by_vandermonde(a, m->size, sum, scratch);
    multiply_by_vandermonde(b, m->size, sum, scratch);
    return KDELB_OK;
}

static kdelb_status attempt_series(scope *call, const void *problem, size_t bits, bool *met)
{
    const series_request *asked = problem;
    interval *sum = NULL;
    TRY(enclose_series(call, asked, bits, &sum));
    TRY(counting_store(call, "out", asked->out, 0, 0, sum, met));
    /* Only rationals can show that terms cancel exactly. Other cancellation yields to precision. */
    const bool is_stubborn = bits > 8 * kdelb_array_bits(asked->out) + 1024;
    if (*met || !is_stubborn || *asked->sought_zero) {
        return KDELB_OK;
    }
    *asked->sought_zero = true;
    TRY(enclose_series(call, asked, EXACT, &sum));
    *met = interval_is_zero(sum);
    return *met ? counting_store_zero(call, asked->out) : KDELB_OK;
}

kdelb_status counting_series(scope *call, const kdelb_counting *m, size_t degree, kdelb_array out)
{
    if (!m->kernel.family->series) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED, "a %s kernel has no Taylor series",
                    m->kernel.family->name);
    }
    if (degree > MOST_TAYLOR_COEFFICIENTS) {
        return FAIL(call, KDELB_ERROR_LIMIT, "degree is %zu, past the limit of %d", degree,
                    MOST_TAYLOR_COEFFICIENTS);
    }
    bool sought_zero = false;
    series_request asked = {
        .m = m, .box = {m->size, degree}, .out = out, .sought_zero = &sought_zero};
    TRY(find_centre(call, &asked));
    if (degree + 1 < m->size || m->twins[1] > 0) {
        return counting_store_zero(call, out);
    }
    const double terms = shapes_count(asked.box);
    if (terms > MOST_TERMS || terms * (double)(m->size * m->size) > MOST_STEPS) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "degree %zu at D = %zu gives %.3g terms, past the limit of %.0f", degree,
                    m->size - 1, terms, lesser(MOST_TERMS, MOST_STEPS / pow((double)m->size, 2)));
    }
    TRY(scope_poll(call));
    return certify(call, kdelb_array_bits(out), attempt_series, &asked);
}
