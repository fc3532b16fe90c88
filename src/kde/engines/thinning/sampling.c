/* The sampling engine: one random sample of the sources, drawn in proportion to their masses, for
 * all targets and columns. */
#include "lib/call/memory.h"
#include "src/kde/dense.h"
#include "src/kde/engines/thinning/thinned.h"

enum {
    SOURCES_PER_POLL = 1 << 20,
    /* Each end of a source's stretch of the line has a compensated sum, a quotient, a product and
     * the grain of a uniform variate in it. */
    ROUNDINGS_PER_SOURCE = 16
};

/* A sample that keeps more of the sources than this is not worth its error. */
static const double GREATEST_USEFUL_SHARE = 0.9;
/* More draws than this could not be counted in a double. */
static const double MOST_DRAWS = 0x1p50;
static const double SECONDS_PER_SOURCE = 1.8e-9;
static const double SECONDS_PER_KEPT_SOURCE = 30e-9;
static const double SECONDS_PER_KEPT_VALUE = 2e-9;

typedef struct sample_plan {
    thinned kept;
    double draws;
} sample_plan;

/* A draw is source j with probability mass_j / M, for the total mass M, and stands for M / mass_j
 * times its term. Over a column's 1-norm that is in [-M, M], or in half of that range if the terms
 * have one sign, and its mean square is at most M. So the mean of N independent draws is off by
 * more than e with probability at most
 *
 *     2 exp(-2 N e^2 / range^2)  (Hoeffding)   and   2 exp(-N e^2 / (2 M + 2 range e / 3))
 *
 * (Bernstein, the better for many unlike columns). Each result gets an equal share of the failure
 * probability, which makes `level` the exponent needed. */
typedef struct deviation {
    double level, range, square, bias;
} deviation;

static deviation deviation_of(const problem *task)
{
    const weight_table *weights = task->weights;
    bool is_signed = task->slope != NULL;
    for (size_t col = 0; col < weights->columns; col++) {
        is_signed |= weights->column[col].magnitude != col;
    }
    const double results = (double)task->pairs.targets->working.rows * (double)problem_width(task);
    const double sources = (double)task->pairs.sources->working.rows;
    const double total = weights->total_mass * BOUND_SLACK;
    return (deviation){.level = log(2 * greater(results, 1)) - log(task->failure_probability),
                       .range = is_signed ? 2 * total : total,
                       .square = total,
                       .bias = ROUNDINGS_PER_SOURCE * DOUBLE_ROUNDING * sources * total};
}

static double error_after(deviation spread, double draws)
{
    const double share = spread.level / draws;
    const double linear = spread.range * share / 3;
    const double by_bernstein = linear + sqrt(linear * linear + 2 * spread.square * share);
    return spread.bias + lesser(spread.range * sqrt(share / 2), by_bernstein);
}

static double draws_needed(const problem *task)
{
    const deviation spread = deviation_of(task);
    const double error = thinned_goal(task) - spread.bias;
    if (!(error > 0)) {
        return INFINITY;
    }
    const double factor =
        lesser(spread.range * spread.range / 2, 2 * spread.square + 2 * spread.range * error / 3);
    return floor(spread.level * factor / (error * error)) + 1;
}

/* About how many sources the draws fall on. */
static double likely_count(const problem *task, double draws)
{
    const weight_table *weights = task->weights;
    const size_t sources = task->pairs.sources->working.rows;
    if (draws > MOST_DRAWS || weights->total_mass == 0) {
        return (double)sources;
    }
    if (weights->masses.stride == 0) {
        return lesser(draws, (double)sources);
    }
    const double per_mass = draws / weights->total_mass;
    double count = 0;
    for (size_t row = 0; row < sources; row++) {
        count += lesser(per_mass * weights->masses.values[row], 1);
    }
    return count;
}

static bool is_worth_drawing(const problem *task, double count)
{
    return count <= GREATEST_USEFUL_SHARE * (double)task->pairs.sources->working.rows;
}

/* Lays the masses end to end on a line of length `draws`, and takes one uniform point from each
 * unit of it. The draws are independent and their mean is unbiased, so both inequalities hold, and
 * one pass finds every source's count with its repeats merged. A unit inside one source needs no
 * variate. Sets each chosen source's row, and the factor on its weights. */
static kdelb_status draw(scope *call, const problem *task, double draws, uint32_t *rows,
                         double *factors, size_t *count)
{
    const strided masses = task->weights->masses;
    const size_t sources = task->pairs.sources->working.rows;
    twofold total =
        masses.stride ? (twofold){0, 0} : exact_product(*masses.values, (double)sources);
    for (size_t row = 0; masses.stride && row < sources; row++) {
        accumulate(&total, masses.values[row]);
    }
    const double per_mass = draws / twofold_value(total);
    random_stream stream = random_start(task->seed, 0);
    twofold passed = {0, 0};
    double unit = 0;
    double place = random_uniform(&stream);
    double taken = 0;
    *count = 0;
    for (size_t row = 0; row < sources && taken < draws; row++) {
        if (row % SOURCES_PER_POLL == 0) {
            TRY(scope_poll(call));
        }
        const double mass = *strided_row(masses, row);
        accumulate(&passed, mass);
        const double end = lesser(twofold_value(passed) * per_mass, draws);
        if (end >= unit + 1) {
            unit = floor(end);
            place = random_uniform(&stream);
        }
        const double reached = place < end - unit ? unit + 1 : unit;
        if (reached > taken) {
            rows[*count] = (uint32_t)row;
            factors[(*count)++] = (reached - taken) / (mass * per_mass);
            taken = reached;
        }
    }
    return KDELB_OK;
}

static void reweigh(const double *factors, thinned *kept)
{
    const weight_table *weights = kept->origin;
    for (size_t i = 0; i < kept->count; i++) {
        kept->masses[i] *= factors[i];
    }
    for (size_t col = 0; col < weights->columns; col++) {
        double norm = 0;
        for (size_t i = 0; i < kept->count; i++) {
            kept->weights[i * weights->columns + col] *= factors[i];
            norm += fabs(kept->weights[i * weights->columns + col]);
        }
        if (norm > 0) {
            kept->excess = greater(kept->excess, norm / weights->column[col].norm - 1);
        }
    }
}

static bool serves(const sample_plan *earlier, const problem *task, double draws)
{
    return earlier && earlier->kept.origin == task->weights && earlier->kept.points &&
           earlier->draws >= draws;
}

static kdelb_status admit(scope *call, const problem *task)
{
    if (task->failure_probability == 0) {
        return FAIL(
            call, KDELB_ERROR_UNSUPPORTED,
            "the sampling method can fail, so it needs options->failure_probability above 0");
    }
    if (task->leaves_one_out && task->pairs.frame->kernel.custom) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "the sampling method cannot leave one out with a custom kernel, whose value at "
                    "distance zero it does not know");
    }
    return thinned_admit(call, task, "sampling");
}

static kdelb_status estimate(scope *call, const problem *task, row_list rows, const void *earlier,
                             double to_beat, double *seconds)
{
    (void)call;
    const sample_plan *known = earlier;
    const size_t sources = task->pairs.sources->working.rows;
    const double draws = draws_needed(task);
    const double drawing =
        SECONDS_PER_SOURCE * (double)sources * (double)(1 + task->weights->masses.stride);
    *seconds = INFINITY;
    if (serves(known, task, draws)) {
        *seconds = dense_seconds(task, known->kept.count, rows.count);
    } else if (drawing < to_beat) {
        const double count = likely_count(task, draws);
        const double values = (double)(task->pairs.frame->dim + task->weights->columns);
        if (is_worth_drawing(task, count)) {
            *seconds = drawing +
                       count * (SECONDS_PER_KEPT_SOURCE + SECONDS_PER_KEPT_VALUE * values) +
                       dense_seconds(task, (size_t)count, rows.count);
        } else if (task->is_forced) {
            *seconds = dense_seconds(task, sources, rows.count);
        }
    }
    return KDELB_OK;
}

static kdelb_status prepare(scope *call, const problem *task, const void *earlier,
                            const void **prepared)
{
    const double draws = draws_needed(task);
    if (serves(earlier, task, draws)) {
        *prepared = earlier;
        return KDELB_OK;
    }
    sample_plan *plan = NULL;
    ALLOCATE(call, plan, 1);
    *plan = (sample_plan){thinned_to_all(task), draws};
    *prepared = plan;
    if (!is_worth_drawing(task, likely_count(task, draws))) {
        return KDELB_OK;
    }
    const size_t most = size_min(plan->kept.count, (size_t)draws);
    uint32_t *rows = NULL;
    double *factors = NULL;
    size_t count = 0;
    ALLOCATE(call, rows, most);
    ALLOCATE(call, factors, most);
    TRY(draw(call, task, draws, rows, factors, &count));
    TRY(thinned_copy(call, task, (row_list){.index = rows, .count = count}, &plan->kept));
    reweigh(factors, &plan->kept);
    memory_free(call, factors);
    memory_free(call, rows);
    return KDELB_OK;
}

static kdelb_status evaluate(scope *call, const problem *task, const void *prepared, row_list rows,
                             ledger *book)
{
    const sample_plan *plan = prepared;
    return thinned_evaluate(call, task, &plan->kept, error_after(deviation_of(task), plan->draws),
                            rows, book);
}

const engine SAMPLING_ENGINE = {
    .admit = admit, .estimate = estimate, .prepare = prepare, .evaluate = evaluate};
