/* The one driver. It sets the error budget, runs an engine, and sends the targets that miss their
 * bound down slower routes: pair by pair in double, then in logarithms, then in intervals. */
#include <float.h>

#include "lib/array/check.h"
#include "lib/array/element.h"
#include "lib/call/memory.h"
#include "lib/call/sized.h"
#include "src/kde/careful.h"
#include "src/kde/planner.h"
#include "src/kernel/exact_pair.h"

enum {
    /* In more, the careful route gains more from its screen than from a tree. */
    MOST_TREE_DIMENSIONS = 6
};

static const double UNDERFLOWS_THAT_SKIP_RETRY = 0.75;
static const double DOUBLE_TOLERANCE = 1e-12;
static const double DOUBLE_DENSITY_TOLERANCE = 1e-9;
static const double FLOAT_TOLERANCE = 1e-6;
/* A looser one would save nothing, and sums of tolerances must not overflow. */
static const double LOOSEST_TOLERANCE = 1;
/* No engine's bound is below this. */
static const double LEAST_ENGINE_GOAL = 1e-15;
/* Nonzero coordinates above this differ by enough that a gradient's direction does not underflow.
 */
static const double LEAST_GRADIENT_COORDINATE = 1e-90;

tolerances oracle_tolerances(const kde_oracle *oracle, kdelb_kde_output output, kdelb_array out)
{
    const bool is_log = output == KDELB_OUTPUT_LOG;
    tolerances given = {is_log ? 0 : lesser(oracle->options.eps, LOOSEST_TOLERANCE),
                        lesser(oracle->options.rel_eps, LOOSEST_TOLERANCE), 0};
    if (given.eps > 0 || given.rel_eps > 0) {
        return given;
    }
    double *defaulted = is_log || oracle->is_density ? &given.rel_eps : &given.eps;
    if (element_is_hardware_float(out.type)) {
        *defaulted = out.type == KDELB_F32 ? FLOAT_TOLERANCE
                     : oracle->is_density  ? DOUBLE_DENSITY_TOLERANCE
                                           : DOUBLE_TOLERANCE;
    } else {
        *defaulted = 1;
        given.exponent = 4 - (long)kdelb_array_bits(out);
    }
    return given;
}

static bool is_dot(const kde_oracle *oracle)
{
    return oracle->frame.given.family->geometry == GEOMETRY_DOT;
}

bool oracle_is_relative(const kde_oracle *oracle)
{
    const kdelb_kde_options *options = &oracle->options;
    return options->rel_eps > 0 || oracle->is_density || options->output == KDELB_OUTPUT_LOG ||
           (is_dot(oracle) && options->output == KDELB_OUTPUT_SUM);
}

/* The row's largest kernel value times |u|_1 is at least K |u|, so for a dot product a sum's eps
 * can be met as a relative tolerance. */
static tolerances as_checked(const kde_oracle *oracle, kdelb_kde_output output, tolerances asked)
{
    if (is_dot(oracle) && output == KDELB_OUTPUT_SUM) {
        return (tolerances){0, asked.eps + asked.rel_eps, asked.exponent};
    }
    return asked;
}

static problem problem_for(const kde_oracle *oracle, const point_set *targets,
                           kdelb_kde_output output, tolerances checked, bool is_part)
{
    problem task = {.weights = &oracle->weights,
                    .pairs = {&oracle->frame, &oracle->sources, targets, false, 0},
                    .eps = checked.eps,
                    .rel = checked.rel_eps,
                    .is_forced = oracle->options.method != KDELB_KDE_AUTO,
                    .failure_probability = oracle->options.failure_probability,
                    .seed = oracle->options.seed};
    if (oracle->frame.dim > 0 && !oracle->sources.is_wild && !targets->is_wild) {
        task.pairs = pairing_of(&oracle->frame, &oracle->sources, targets);
    }
    /* A relative error e moves a logarithm by e / (1 - e), and a ratio by twice that. */
    if (output == KDELB_OUTPUT_LOG) {
        task.rel = checked.rel_eps / (1 + 3 * checked.rel_eps);
    } else if (output == KDELB_OUTPUT_MEAN) {
        const double total = checked.eps + checked.rel_eps;
        const double mean_divisor = is_part ? 1 + DENOMINATOR_DIVISOR : 3;
        task.eps = 0;
        task.rel = total / (mean_divisor + 4 * total);
    }
    return task;
}

static bool has_tiny_coordinate(const frame *space, const packed *points)
{
    for (size_t i = 0; i < points->rows * points->cols; i++) {
        const double size = fabs(points->values[i]);
        if (size > 0 && size * space->kernel.stretch < LEAST_GRADIENT_COORDINATE) {
            return true;
        }
    }
    return false;
}

/* Fails, with the reason, where double precision cannot serve and only the exact route is left. */
static kdelb_status admit_double(scope *call, const problem *task, kdelb_type result_type)
{
    const pairing *pairs = &task->pairs;
    const char *reason = NULL;
    if (!element_is_hardware_float(result_type)) {
        reason = "out is multiprecision";
    } else if (pairs->sources->is_wild || pairs->targets->is_wild || task->weights->is_wild) {
        reason = "a coordinate or a weight is beyond the range of the fast paths";
    } else if (task->slope &&
               (pairs->is_rounded || has_tiny_coordinate(pairs->frame, &pairs->sources->working) ||
                has_tiny_coordinate(pairs->frame, &pairs->targets->working))) {
        reason = "a gradient's coordinates are finer than double can difference";
    } else if (greater(task->eps, task->rel) < LEAST_ENGINE_GOAL) {
        return FAIL(call, KDELB_ERROR_ACCURACY,
                    "only the direct method serves a tolerance below double's rounding");
    }
    return reason ? FAIL(call, KDELB_ERROR_UNSUPPORTED, "only the direct method serves here: %s",
                         reason)
                  : KDELB_OK;
}

/* One query on its way down the routes. */
typedef struct run {
    problem task;
    ledger book;
    const void *plans[METHOD_COUNT];
} run;

static kdelb_status run_engine(scope *call, run *state, kdelb_kde_method method, row_list rows)
{
    const engine *chosen = engine_of(method);
    const size_t mark = memory_mark(call);
    const void *plan = state->plans[method];
    kdelb_status status =
        chosen->prepare ? chosen->prepare(call, &state->task, plan, &plan) : KDELB_OK;
    const size_t prepared = memory_mark(call);
    if (status == KDELB_OK) {
        status = chosen->evaluate(call, &state->task, plan, rows, &state->book);
    }
    /* The tree serves the later routes too. */
    const bool keeps_plan = status == KDELB_OK && method == KDELB_KDE_TREE;
    state->plans[method] = keeps_plan ? plan : state->plans[method];
    memory_release(call, keeps_plan ? prepared : mark);
    return status;
}

/* Runs the best of the candidates. One that runs into the memory limit, or finds the goal beyond
 * it after all, gives way to the next best. */
static kdelb_status run_best(scope *call, run *state, method_set candidates, row_list rows,
                             kdelb_kde_method *method)
{
    for (;;) {
        double seconds = 0;
        TRY(planner_choose(call, &state->task, rows, state->plans, candidates, method, &seconds));
        scope_expect(call, seconds);
        const kdelb_status status = run_engine(call, state, *method, rows);
        if ((status != KDELB_ERROR_LIMIT && status != KDELB_ERROR_ACCURACY) ||
            *method == KDELB_KDE_DIRECT) {
            return status;
        }
        candidates &= ~(1U << *method);
    }
}

static kdelb_status run_named(scope *call, run *state, kdelb_kde_method method, row_list rows)
{
    const engine *named = engine_of(method);
    TRY(named->admit(call, &state->task));
    if (call->settings.progress) {
        double seconds = 0;
        TRY(named->estimate(call, &state->task, rows, state->plans[method], INFINITY, &seconds));
        scope_expect(call, isfinite(seconds) ? seconds : 0);
    }
    return run_engine(call, state, method, rows);
}

/* A plan only saves time. Whatever rules it out now is for a query to report, if it still holds for
 * that query's targets and output type. */
static kdelb_status prepare_if_possible(scope *call, const problem *task, kdelb_kde_method method,
                                        const void **plan)
{
    const engine *chosen = engine_of(method);
    if (!chosen->prepare || chosen->admit(call, task) != KDELB_OK) {
        return KDELB_OK;
    }
    const size_t mark = memory_mark(call);
    const kdelb_status status = chosen->prepare(call, task, NULL, plan);
    if (status != KDELB_ERROR_LIMIT && status != KDELB_ERROR_ACCURACY) {
        return status;
    }
    *plan = NULL;
    memory_release(call, mark);
    return KDELB_OK;
}

/* A tree for the careful route, if there is one or one would repay its making. */
static kdelb_status find_tree(scope *call, run *state, size_t targets, const tree **out)
{
    const void *plan = state->plans[KDELB_KDE_TREE];
    if (!plan && 2 * tree_overhead_seconds(&state->task, 1, false) <
                     careful_seconds(&state->task, targets)) {
        TRY(prepare_if_possible(call, &state->task, KDELB_KDE_TREE, &plan));
    }
    *out = plan ? tree_of_plan(plan) : NULL;
    return KDELB_OK;
}

/* Leaves in `rows` the targets that only the exact route can serve. */
static kdelb_status run_in_double(scope *call, run *state, kdelb_kde_method *method, row_list *rows)
{
    const method_set fallbacks =
        *method == KDELB_KDE_DIRECT ? 1U << KDELB_KDE_DIRECT : PAIRWISE_METHODS;
    TRY(*method == KDELB_KDE_AUTO ? run_best(call, state, EVERY_METHOD, *rows, method)
                                  : run_named(call, state, *method, *rows));
    TRY(ledger_take_missed(call, &state->book, rows));
    if (rows->count == 0) {
        return KDELB_OK;
    }
    state->task.is_retry = true;
    state->task.is_forced = false;
    /* In many dimensions a second pass costs as much as the careful route, which screens its pairs.
     */
    if (state->task.pairs.frame->dim <= MOST_TREE_DIMENSIONS ||
        state->task.pairs.frame->kernel.custom ||
        (double)state->book.underflows < UNDERFLOWS_THAT_SKIP_RETRY * (double)rows->count) {
        kdelb_kde_method second = KDELB_KDE_DIRECT;
        TRY(run_best(call, state, fallbacks, *rows, &second));
        TRY(ledger_take_missed(call, &state->book, rows));
    }
    if (rows->count == 0 || state->task.pairs.frame->kernel.custom) {
        return KDELB_OK;
    }
    const tree *sources = NULL;
    if (fallbacks == PAIRWISE_METHODS && state->task.pairs.frame->dim <= MOST_TREE_DIMENSIONS) {
        TRY(find_tree(call, state, rows->count, &sources));
    }
    TRY(careful_evaluate(call, &state->task, sources, *rows, &state->book));
    return ledger_take_missed(call, &state->book, rows);
}

static kdelb_status check_query(scope *call, const kde_oracle *oracle, const weight_table *weights,
                                kde_query *query)
{
    TRY(sized_check(call, query->info, SIZE_THROUGH(kdelb_kde_info, reserved)));
    kdelb_array targets = oracle->sources.given;
    if (query->targets.type != KDELB_NONE) {
        targets = query->targets;
        TRY(points_check(call, query->targets_name, targets, oracle->frame.dim));
    }
    const size_t dim = targets.rows > 0 ? targets.cols : oracle->frame.dim;
    TRY(array_check_output(call, "out", &query->out, targets.rows,
                           weights->given_columns * (query->is_gradient ? dim : 1)));
    TRY(array_check_apart(call, "out", query->out, "sources", oracle->sources.given));
    TRY(array_check_apart(call, "out", query->out, "weights", weights->given));
    return array_check_apart(call, "out", query->out, query->targets_name, query->targets);
}

void oracle_report(kdelb_kde_info *given, kdelb_array out, tolerances asked, double share,
                   kdelb_kde_method method)
{
    kdelb_kde_info info = {.method = method == KDELB_KDE_AUTO ? KDELB_KDE_DIRECT : method};
    const double part = lesser(share * BOUND_SLACK, 1);
    if (part > 0 && out.type != KDELB_MPQ) {
        info.eps =
            asked.eps > 0 ? greater(scalbln(part * asked.eps, asked.exponent), DBL_TRUE_MIN) : 0;
        info.rel_eps = asked.rel_eps > 0
                           ? greater(scalbln(part * asked.rel_eps, asked.exponent), DBL_TRUE_MIN)
                           : 0;
    }
    sized_write(given, &info, sizeof info);
}

kdelb_status oracle_answer(scope *call, const kde_oracle *oracle, kde_query query)
{
    const weight_table *weights = query.other_weights ? query.other_weights : &oracle->weights;
    const kdelb_kernel *kernel = &oracle->frame.kernel;
    TRY(check_query(call, oracle, weights, &query));
    kernel_slope slope;
    if (query.is_gradient && !kernel_slope_of(kernel, &slope)) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "the %s kernel of shape %g has no bounded gradient", kernel->family->name,
                    kernel->shape);
    }
    point_set placed;
    const point_set *targets = &oracle->sources;
    if (query.targets.type != KDELB_NONE) {
        TRY(frame_place(call, &oracle->frame, query.targets_name, query.targets, &placed));
        targets = &placed;
    }
    const tolerances asked = oracle_tolerances(oracle, query.output, query.out);
    const tolerances checked = as_checked(oracle, query.output, asked);
    run state = {.task = problem_for(oracle, targets, query.output, checked, query.is_part)};
    state.task.weights = weights;
    state.task.slope = query.is_gradient ? &slope : NULL;
    state.task.leaves_one_out = query.leaves_one_out;
    state.task.is_plan_fixed = query.other_weights && state.task.eps > 0;
    state.task.rel = state.task.is_plan_fixed ? 0 : state.task.rel;
    memcpy(state.plans, oracle->plans, sizeof state.plans);

    kdelb_kde_method method = oracle->options.method;
    row_list rows = {.count = array_is_empty(query.out) ? 0 : query.out.rows};
    const bool is_trivial = rows.count == 0 || oracle->frame.dim == 0;
    const kdelb_status refusal =
        is_trivial ? KDELB_OK : admit_double(call, &state.task, query.out.type);
    if (refusal != KDELB_OK && method > KDELB_KDE_DIRECT) {
        return refusal;
    }
    if (refusal == KDELB_OK && !is_trivial) {
        TRY(ledger_open(call, oracle, &state.task, &query, checked.eps, checked.rel_eps,
                        &state.book));
        TRY(run_in_double(call, &state, &method, &rows));
    }
    if (query.is_part) {
        for (size_t i = 0; i < rows.count; i++) {
            *(double *)element_at(query.out, row_at(rows, i), 0) = NAN;
        }
    } else if (rows.count > 0) {
        const fine_tolerance fine = {checked.eps + checked.rel_eps, checked.exponent};
        TRY(exact_evaluate(call, oracle, &state.task, &query, fine, rows));
    }
    oracle_report(query.info, query.out, asked, rows.count > 0 ? 1 : state.book.worst_share,
                  method);
    return KDELB_OK;
}

kdelb_status oracle_prepare(scope *call, kde_oracle *oracle)
{
    const kdelb_kde_output output = oracle->options.output;
    const tolerances asked = oracle_tolerances(oracle, output, kdelb_f64(NULL, 0, 0));
    const problem task =
        problem_for(oracle, &oracle->sources, output, as_checked(oracle, output, asked), false);
    kdelb_kde_method method = oracle->options.method;
    if (oracle->frame.dim == 0 || oracle->weights.given_columns == 0 ||
        admit_double(call, &task, KDELB_F64) != KDELB_OK) {
        return KDELB_OK;
    }
    if (method == KDELB_KDE_AUTO) {
        double seconds = 0;
        TRY(planner_choose(call, &task, (row_list){.count = oracle->sources.given.rows},
                           oracle->plans, EVERY_METHOD, &method, &seconds));
    } else if (engine_of(method)->admit(call, &task) == KDELB_ERROR_UNSUPPORTED) {
        return KDELB_ERROR_UNSUPPORTED;
    }
    TRY(prepare_if_possible(call, &task, method, &oracle->plans[method]));
    /* The tree takes what another engine hands back. */
    if (method != KDELB_KDE_DIRECT && method != KDELB_KDE_TREE) {
        TRY(prepare_if_possible(call, &task, KDELB_KDE_TREE, &oracle->plans[KDELB_KDE_TREE]));
    }
    return KDELB_OK;
}

kdelb_status oracle_new(scope *call, const kdelb_kernel *kernel, kdelb_array covariance,
                        const char *sources_name, kdelb_array sources, kdelb_array weights,
                        const kdelb_kde_options *options, kde_oracle *out)
{
    *out = (kde_oracle){.options = *options, .is_density = covariance.type != KDELB_NONE};
    TRY(frame_new(call, kernel, covariance, sources_name, sources, &out->frame, &out->sources));
    if (out->is_density) {
        interval *peak = NULL;
        TRY(intervals_new(call, 1 + FAMILY_SCRATCH, 3 * DBL_MANT_DIG, &peak));
        REQUIRE(call, frame_log_peak(&out->frame, NULL, peak, peak + 1),
                "the %s kernel of shape %g has no finite integral in %zu dimensions",
                kernel->family->name, kernel->shape, sources.cols);
        out->log_peak.high = interval_to_double(peak);
        interval_add_double(peak, peak, -out->log_peak.high);
        out->log_peak.low = interval_to_double(peak);
    }
    return weights_new(call, weights, sources.rows, options->output, oracle_is_relative(out),
                       &out->weights);
}
