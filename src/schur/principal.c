/* The principal specialisation: q^n prod (1 - q^top) / (1 - q^bottom) over Weyl's factors, where
 * n = sum i lambda_i counts rows from 0. */
#include <float.h>
#include <math.h>

#include "lib/array/check.h"
#include "lib/array/element.h"
#include "lib/array/pack.h"
#include "lib/call/parallel.h"
#include "lib/exact/certify.h"
#include "lib/exact/eliminate.h"
#include "lib/numeric/rounding.h"
#include "src/schur/long_balls.h"
#include "src/schur/result.h"
#include "src/schur/weyl.h"

enum {
    MOST_TABLE_LENGTH = 2048,
    /* The top of an exact ratio may be this many times as long as the limit on the result. */
    MOST_CANCELLATION = 16
};

static const double SECONDS_PER_DOUBLE_FACTOR = 2e-9;
static const double SECONDS_PER_BALL_FACTOR = 200e-9;
static const double SECONDS_PER_TASK = 200e-6;

/* For a shape with cells and no more parts than variables. */
typedef struct specialisation {
    shape form;
    size_t variables, factors;
    double lowest, top_degree, bottom_degree; /* of q^n, and of all the tops and bottoms */
    kdelb_array q, out;
    const double *doubles; /* q, if it is exactly these and doubles are accurate enough */
    size_t rows_per_task;
} specialisation;

static weyl_factors factors_of(const specialisation *work)
{
    return (weyl_factors){.form = work->form, .variables = work->variables};
}

static size_t greatest_factor(const specialisation *work)
{
    return (size_t)work->form.parts[0] + work->variables - 1;
}

/* A twofold q^a errs by 3 a squared roundings, and 1 - q^a is at least a / 2 roundings of it unless
 * q is 1 in size. So each difference is within 8 roundings, and each factor adds 18. Returns NaN
 * where a product leaves the normal range, or meets a zero. */
static double in_doubles(const specialisation *work, double q)
{
    double table[MOST_TABLE_LENGTH + 1];
    twofold power = {1, 0};
    for (size_t a = 0; a <= greatest_factor(work); a++) {
        table[a] = (1 - power.high) - power.low;
        const twofold leading = exact_product(power.high, q);
        power = exact_sum(leading.high, leading.low + power.low * q);
    }
    double value = pow(q, work->lowest);
    double least = fabs(value);
    weyl_factors list = factors_of(work);
    for (factor_run run; schur_next_factors(&list, &run);) {
        for (uint64_t t = 0; t < run.count; t++) {
            value *= table[run.top + t] / table[run.bottom + t];
            least = lesser(least, fabs(value));
        }
    }
    const bool is_single = work->out.type == KDELB_F32;
    const bool fits = fabs(value) > 2 * (is_single ? FLT_MIN : DBL_MIN) &&
                      fabs(value) < (is_single ? FLT_MAX : DBL_MAX) / 2;
    return fits && least > DBL_MIN ? value : NAN;
}

static bool doubles_suffice(const specialisation *work)
{
    const double error = (18 * (double)work->factors + 8) * DOUBLE_ROUNDING;
    return element_is_hardware_float(work->out.type) &&
           greatest_factor(work) <= MOST_TABLE_LENGTH && error <= schur_tolerance(work->out.type);
}

typedef struct request {
    const specialisation *work;
    destination to;
} request;

/* Multiplies `product` by q^a - 1 for `count` values of a from `first`. `room` holds 1, and then
 * two spares. */
static kdelb_status multiply_differences(scope *call, number *product, const number *q,
                                         uint64_t first, uint64_t count, number *room)
{
    const ring *over = &SCHUR_LONG_BALLS;
    number *power = number_at(over, room, 1);
    number *difference = number_at(over, room, 2);
    schur_power(over, power, q, first);
    for (uint64_t t = 0; t < count; t++) {
        TRY(scope_poll(call));
        if (t > 0) {
            over->multiply(power, power, q);
        }
        over->subtract(difference, power, room);
        over->multiply(product, product, difference);
    }
    return KDELB_OK;
}

static kdelb_status in_balls(scope *call, const void *problem, size_t bits, bool *met)
{
    const specialisation *work = ((const request *)problem)->work;
    const destination to = ((const request *)problem)->to;
    const ring *over = &SCHUR_LONG_BALLS;
    interval *enclosure = NULL;
    TRY(intervals_new(call, 1, bits, &enclosure));
    number *q = NULL;
    TRY(schur_long_balls_new(call, 6, bits, &q));
    number *top = number_at(over, q, 1);
    number *bottom = number_at(over, q, 2);
    number *room = number_at(over, q, 3);
    element_enclose(work->q, to.row, 0, enclosure);
    schur_long_ball_enclose(q, enclosure);
    over->set_integer(top, 1);
    over->set_integer(bottom, 1);
    for (size_t row = 1; row < work->form.length; row++) {
        over->multiply(bottom, bottom, q);
        schur_power(over, room, bottom, (uint64_t)work->form.parts[row]);
        over->multiply(top, top, room);
    }
    over->set_integer(bottom, 1);
    over->set_integer(room, 1);
    weyl_factors list = factors_of(work);
    for (factor_run run; schur_next_factors(&list, &run);) {
        TRY(multiply_differences(call, top, q, run.top, run.count, room));
        TRY(multiply_differences(call, bottom, q, run.bottom, run.count, room));
    }
    over->divide(top, top, bottom);
    return schur_store_long_ball(call, to, top, enclosure, met);
}

/* With q = p / r, includes r^a - p^a for `count` values of a from `first`. */
static kdelb_status include_differences(scope *call, product_tree *product, mpq_srcptr q,
                                        uint64_t first, uint64_t count, mpz_ptr room)
{
    mpz_pow_ui(&room[0], mpq_denref(q), first);
    mpz_pow_ui(&room[1], mpq_numref(q), first);
    for (uint64_t t = 0; t < count; t++) {
        TRY(scope_poll(call));
        mpz_sub(&room[2], &room[0], &room[1]);
        schur_include(product, &room[2]);
        mpz_mul(&room[0], &room[0], mpq_denref(q));
        mpz_mul(&room[1], &room[1], mpq_numref(q));
    }
    return KDELB_OK;
}

/* The polynomial is monic with whole coefficients, so its value is born in lowest terms. */
static kdelb_status in_integers(scope *call, const specialisation *work, destination to)
{
    interval *exact = NULL;
    TRY(intervals_new(call, 2, EXACT, &exact));
    element_enclose(work->q, to.row, 0, exact);
    mpq_srcptr q = exact[0].ratio;
    const double degree = work->lowest + work->top_degree - work->bottom_degree;
    const size_t bits =
        size_max(mpz_sizeinbase(mpq_numref(q), 2), mpz_sizeinbase(mpq_denref(q), 2));
    const double needed = (double)bits * greater(degree, work->top_degree / MOST_CANCELLATION);
    if (exact->is_undefined || needed > MOST_BITS) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "the exact value at row %zu of q, of degree %.3g, is past the limit of %d "
                    "bits: use MPFR",
                    to.row, degree, MOST_BITS);
    }
    product_ratio ratio;
    TRY(schur_ratio_new(call, &ratio));
    mpz_ptr room = NULL;
    TRY(integers_new(call, 3, &room));
    weyl_factors list = factors_of(work);
    for (factor_run run; schur_next_factors(&list, &run);) {
        TRY(include_differences(call, &ratio.top, q, run.top, run.count, room));
        TRY(include_differences(call, &ratio.bottom, q, run.bottom, run.count, room));
    }
    mpq_ptr value = exact[1].ratio;
    schur_divide_out(&ratio, mpq_numref(value));
    mpz_pow_ui(room, mpq_numref(q), (uint64_t)work->lowest);
    mpz_mul(mpq_numref(value), mpq_numref(value), room);
    mpz_pow_ui(mpq_denref(value), mpq_denref(q), (uint64_t)degree);
    return schur_store_ratio(call, to, value);
}

static kdelb_status at_unit(scope *call, const specialisation *work, bool is_minus, destination to)
{
    mpz_ptr value = NULL;
    TRY(integers_new(call, 1, &value));
    TRY(schur_at_unit(call, work->form, work->variables, is_minus, value));
    for (size_t row = 1; is_minus && row < work->form.length; row += 2) {
        if (work->form.parts[row] % 2) {
            mpz_neg(value, value);
        }
    }
    return schur_store_integer(call, to, value);
}

static kdelb_status specialise(scope *call, const specialisation *work, size_t row)
{
    const destination to = {work->out, row, false};
    const double quick = work->doubles ? in_doubles(work, work->doubles[row]) : NAN;
    if (!isnan(quick)) {
        return store(call, work->out, (row_list){NULL, row, 1}, 0, 1, &quick);
    }
    /* Rounded to odd, q is 1 in size only if it is exactly so. */
    MPFR_DECL_INIT(q, 8);
    element_read(work->q, row, 0, q);
    if (mpfr_zero_p(q)) {
        return schur_store_truth(call, to, work->form.length == 1);
    }
    if (mpfr_cmpabs_ui(q, 1) == 0) {
        return at_unit(call, work, mpfr_sgn(q) < 0, to);
    }
    if (work->out.type == KDELB_MPQ) {
        return in_integers(call, work, to);
    }
    const size_t wanted = element_bits(work->out, row, 0);
    const double seconds =
        8 * (double)work->factors * integer_product_seconds((double)wanted, (double)wanted);
    if (seconds > MOST_SCHUR_SECONDS) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "%zu factors at %zu bits would take about %.2g seconds, past the limit of %g",
                    work->factors, wanted, seconds, MOST_SCHUR_SECONDS);
    }
    return certify(call, wanted, in_balls, &(request){work, to});
}

static kdelb_status run_task(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)workspace;
    const specialisation *work = shared;
    const span rows = piece_at(work->q.rows, work->rows_per_task, task);
    for (size_t row = rows.first; row < rows.first + rows.count; row++) {
        const size_t mark = memory_mark(call);
        TRY(specialise(call, work, row));
        memory_release(call, mark);
    }
    return KDELB_OK;
}

static kdelb_status run_batch(scope *call, specialisation *work, const packed *q)
{
    for (size_t row = 0; row < work->form.length; row++) {
        work->lowest += (double)row * (double)work->form.parts[row];
    }
    weyl_factors list = factors_of(work);
    for (factor_run run; schur_next_factors(&list, &run);) {
        const double count = (double)run.count;
        work->top_degree += count * ((double)run.top + (count - 1) / 2);
        work->bottom_degree += count * ((double)run.bottom + (count - 1) / 2);
    }
    if (doubles_suffice(work) && !q->residuals && !q->exceeds_double) {
        work->doubles = q->values;
    }
    const double each = (double)(work->factors + work->form.length + 8) *
                        (work->doubles ? SECONDS_PER_DOUBLE_FACTOR : SECONDS_PER_BALL_FACTOR);
    work->rows_per_task = (size_t)(SECONDS_PER_TASK / each) + 1;
    scope_expect(call, each * (double)work->q.rows);
    return parallel_for(call, &(job){.tasks = pieces_of(work->q.rows, work->rows_per_task),
                                     .seconds = each * (double)work->q.rows,
                                     .shared = work,
                                     .run = run_task});
}

static kdelb_status principal(scope *call, const kdelb_schur *schur, specialisation work)
{
    REQUIRE(call, schur, "schur is null");
    work.form = schur->form;
    const size_t count = work.q.rows == 1 ? work.q.cols : work.q.rows;
    TRY(array_check_shape(call, "q", &work.q, count, 1));
    TRY(array_check_output(call, "out", &work.out, count, 1));
    TRY(array_check_apart(call, "out", work.out, "q", work.q));
    TRY(schur_check_factors(call, work.form, work.variables, &work.factors));
    packed q;
    TRY(pack(call, "q", work.q, &q));
    if (work.form.cells > 0 && work.form.length <= work.variables) {
        return run_batch(call, &work, &q);
    }
    for (size_t row = 0; row < count; row++) {
        TRY(schur_store_truth(call, (destination){work.out, row, false}, work.form.cells == 0));
    }
    return KDELB_OK;
}

kdelb_status kdelb_schur_principal(const kdelb_schur *schur, size_t variables, kdelb_array q,
                                   kdelb_array out)
{
    scope call;
    schur_begin(&call, schur);
    const specialisation work = {.variables = variables, .q = q, .out = out};
    return scope_end(&call, principal(&call, schur, work));
}
