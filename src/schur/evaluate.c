/* Values and their logarithms, over the rows of x. For F64 and F32 a row tries the vector routes,
 * cheapest first, and goes to the multiprecision contest only if none meets the tolerance. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "lib/array/check.h"
#include "lib/array/element.h"
#include "lib/call/memory.h"
#include "lib/call/parallel.h"
#include "lib/numeric/rounding.h"
#include "src/schur/contest.h"
#include "src/schur/route.h"

enum {
    MOST_VARIABLES = 1 << 21,
    MOST_ROWS_PER_TASK = 512,
    /* Balls may fail where the sweep cannot, so they go first only if this much cheaper. */
    BALL_HANDICAP = 2
};

/* Up to this, a value's relative error is its logarithm's absolute one. */
static const double MOST_ERROR_BEFORE_LOG = 0x1p-20;

static const double SECONDS_PER_TASK = 500e-6;
/* For a whole vector of rows. */
static const double SECONDS_PER_SWEEP_STEP = 2.5e-9;
static const double SECONDS_PER_TWOFOLD_STEP = 4.5e-9;
static const double SECONDS_PER_BALL_STEP = 4e-9;
/* Of a vector of pairs, and of a vector of balls. */
static const double BYTES_PER_PAIR = 2 * MOST_LANES * sizeof(double);
static const double BYTES_PER_BALL = 3 * MOST_LANES * sizeof(double);

typedef struct pass {
    estimate_fn *run;
    bool needs_one_sign;
    double seconds; /* for a vector of rows */
} pass;

typedef struct batch {
    shape form;
    kdelb_schur_method method;
    kdelb_array x, out;
    bool is_log;
    const packed *doubles; /* null if nothing needs them */
    bool has_one_sign;     /* throughout x */
    double tolerance;
    vector_route route;
    pass passes[2];
    size_t pass_count, rows_per_task;
} batch;

static destination destination_of(const batch *work, size_t row)
{
    return (destination){work->out, row, work->is_log};
}

static bool has_one_sign(const double *least, const double *greatest, size_t count)
{
    bool has_negative = false;
    bool has_positive = false;
    for (size_t i = 0; i < count; i++) {
        has_negative |= least[i] < 0;
        has_positive |= greatest[i] > 0;
    }
    return !(has_negative && has_positive);
}

static double logarithm_of(estimate guess)
{
    /* About 1, so that the two terms cannot cancel. */
    const bool is_large = guess.high > M_SQRT2;
    const double scale = is_large ? 0.5 : 1;
    return log1p((scale * guess.high - 1) + scale * guess.low) +
           M_LN2 * (double)(guess.exponent + is_large);
}

/* Sets `*value` from an estimate, or leaves it NaN if that is not good enough. */
static kdelb_status accept(scope *call, const batch *work, size_t row, estimate guess,
                           double *value)
{
    if (!(guess.error <= (work->is_log ? MOST_ERROR_BEFORE_LOG : work->tolerance))) {
        return KDELB_OK;
    }
    if (guess.high == 0) {
        *value = work->is_log ? -INFINITY : 0;
        return KDELB_OK;
    }
    if (work->is_log) {
        if (guess.high < 0) {
            return schur_refuse_negative(call, destination_of(work, row));
        }
        const double logarithm = logarithm_of(guess);
        *value = guess.error <= work->tolerance * fabs(logarithm) ? logarithm : NAN;
        return KDELB_OK;
    }
    /* A value within a binade or two of the range's ends is left for the contest to judge. */
    const int64_t greatest = (work->out.type == KDELB_F64 ? DBL_MAX_EXP : FLT_MAX_EXP) - 3;
    if (llabs(guess.exponent) <= greatest) {
        const uint64_t bits = (uint64_t)(guess.exponent + DBL_MAX_EXP - 1) << (DBL_MANT_DIG - 1);
        double power = 0;
        memcpy(&power, &bits, sizeof power);
        *value = guess.high * power;
    } else if (llabs(guess.exponent) > greatest + 3) {
        return schur_refuse_range(call, destination_of(work, row));
    }
    return KDELB_OK;
}

/* Tries a route on the rows whose values are still NaN. */
static kdelb_status run_pass(scope *call, const batch *work, const pass *route, span rows,
                             double *values)
{
    size_t listed[MOST_ROWS_PER_TASK];
    estimate guesses[MOST_ROWS_PER_TASK];
    const bool takes_any = !route->needs_one_sign || work->has_one_sign;
    size_t count = 0;
    for (size_t i = 0; i < rows.count; i++) {
        const double *x = work->doubles->values + (rows.first + i) * work->x.cols;
        listed[count] = rows.first + i;
        count += isnan(values[i]) && (takes_any || has_one_sign(x, x, work->x.cols));
    }
    if (count > 0) {
        TRY(route->run(call, &work->route, listed, count, guesses));
    }
    for (size_t i = 0; i < count; i++) {
        TRY(accept(call, work, listed[i], guesses[i], &values[listed[i] - rows.first]));
    }
    return KDELB_OK;
}

static kdelb_status run_task(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)workspace;
    const batch *work = shared;
    const span rows = piece_at(work->x.rows, work->rows_per_task, task);
    double values[MOST_ROWS_PER_TASK];
    for (size_t i = 0; i < rows.count; i++) {
        values[i] = NAN;
    }
    for (size_t i = 0; i < work->pass_count; i++) {
        TRY(run_pass(call, work, &work->passes[i], rows, values));
    }
    if (work->pass_count > 0) {
        TRY(store(call, work->out, (row_list){NULL, rows.first, rows.count}, 0, 1, values));
    }
    contest slow;
    bool is_ready = false;
    for (size_t i = 0; i < rows.count; i++) {
        if (isnan(values[i])) {
            TRY(is_ready ? scope_poll(call)
                         : schur_contest_new(call, work->form, work->method, work->x, work->doubles,
                                             &slow));
            is_ready = true;
            TRY(schur_contest_run(call, &slow, destination_of(work, rows.first + i)));
        }
    }
    return KDELB_OK;
}

static void offer_pass(const scope *call, batch *work, pass route, double bytes)
{
    if (route.seconds <= MOST_SCHUR_SECONDS && schur_has_memory(call, bytes)) {
        work->passes[work->pass_count++] = route;
    }
}

/* Chooses the vector routes, given the formula with the fewest operations. */
static void plan_passes(const scope *call, batch *work, const recipe *plan)
{
    const size_t variables = work->x.cols;
    const double m = (double)variables;
    work->tolerance = schur_tolerance(work->out.type);
    work->has_one_sign = has_one_sign(work->doubles->least, work->doubles->greatest, variables);
    work->route = (vector_route){work->form, work->doubles, *plan,
                                 sweep_error(work->form, variables, false) > work->tolerance};
    const double cells = (double)shape_trimmed(work->form, variables).cells;
    const double step = work->route.is_twofold ? SECONDS_PER_TWOFOLD_STEP : SECONDS_PER_SWEEP_STEP;
    const pass sweep = {CPU_SELECT(schur_sweep), true,
                        step * m * (cells + (double)work->form.length)};
    const pass balls = {CPU_SELECT(schur_balls), false,
                        SECONDS_PER_BALL_STEP * (workload_operations(&plan->load) + m)};
    /* The contest often needs several attempts, and makes them for one row at a time. */
    const double contest_seconds = MOST_LANES * schur_contest_seconds(&plan->load, DBL_MANT_DIG);
    if (work->method == KDELB_SCHUR_AUTO && sweep.seconds < contest_seconds) {
        offer_pass(call, work, sweep, BYTES_PER_PAIR * (2 * m + cells));
    }
    offer_pass(call, work, balls, BYTES_PER_BALL * (m + (double)plan->load.numbers));
    if (work->pass_count == 2 && BALL_HANDICAP * balls.seconds < sweep.seconds) {
        work->passes[0] = balls;
        work->passes[1] = sweep;
    }
}

static kdelb_status run_batch(scope *call, batch *work)
{
    recipe recipes[MOST_FORMULAS];
    const size_t count = schur_recipes(work->method, work->form, work->x.cols, recipes);
    const recipe *plan = recipes;
    for (size_t i = 1; i < count; i++) {
        const bool is_cheaper =
            workload_operations(&recipes[i].load) < workload_operations(&plan->load);
        plan = is_cheaper ? &recipes[i] : plan;
    }
    if (element_is_hardware_float(work->out.type) && !work->doubles->exceeds_double &&
        work->form.cells <= MOST_VECTOR_CELLS) {
        plan_passes(call, work, plan);
    }
    const size_t group = work->pass_count > 0 ? MOST_LANES : 1;
    const double seconds =
        work->pass_count > 0
            ? work->passes[0].seconds
            : lesser(schur_contest_seconds(&plan->load, element_bits(work->out, 0, 0)),
                     MOST_SCHUR_SECONDS);
    const double groups = greater(SECONDS_PER_TASK / seconds, 1);
    work->rows_per_task = size_min(group * (size_t)groups, MOST_ROWS_PER_TASK);
    const double total = seconds * (double)pieces_of(work->x.rows, group);
    scope_expect(call, total);
    return parallel_for(call, &(job){.tasks = pieces_of(work->x.rows, work->rows_per_task),
                                     .seconds = total,
                                     .shared = work,
                                     .run = run_task});
}

static kdelb_status evaluate(scope *call, const kdelb_schur *schur, batch work)
{
    REQUIRE(call, schur, "schur is null");
    REQUIRE(call, work.method >= KDELB_SCHUR_AUTO && work.method <= KDELB_SCHUR_BIALTERNANT,
            "method is %d, which is not a Schur method", (int)work.method);
    TRY(array_check(call, "x", work.x));
    TRY(array_check_output(call, "out", &work.out, work.x.rows, 1));
    TRY(array_check_apart(call, "out", work.out, "x", work.x));
    if (work.x.cols > MOST_VARIABLES) {
        return FAIL(call, KDELB_ERROR_LIMIT, "x has %zu columns, past the limit of %d", work.x.cols,
                    MOST_VARIABLES);
    }
    work.form = schur->form;
    packed doubles;
    /* Packing also refuses what is not finite, which MPQ always is. */
    if (work.x.type != KDELB_MPQ || element_is_hardware_float(work.out.type)) {
        TRY(pack(call, "x", work.x, &doubles));
        work.doubles = &doubles;
    }
    if (work.form.cells == 0 || work.form.length > work.x.cols || work.x.rows == 0) {
        for (size_t row = 0; row < work.x.rows; row++) {
            TRY(schur_store_truth(call, destination_of(&work, row), work.form.cells == 0));
        }
        return KDELB_OK;
    }
    if (work.method == KDELB_SCHUR_TABLEAUX) {
        TRY(schur_check_tableau_count(call, work.form, work.x.cols));
    }
    return run_batch(call, &work);
}

kdelb_status kdelb_schur_eval(const kdelb_schur *schur, kdelb_schur_method method, kdelb_array x,
                              kdelb_array out)
{
    scope call;
    schur_begin(&call, schur);
    return scope_end(&call, evaluate(&call, schur, (batch){.method = method, .x = x, .out = out}));
}

kdelb_status kdelb_schur_log(const kdelb_schur *schur, kdelb_array x, kdelb_array out)
{
    scope call;
    schur_begin(&call, schur);
    return scope_end(&call, evaluate(&call, schur, (batch){.x = x, .out = out, .is_log = true}));
}
