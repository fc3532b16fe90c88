/* The polynomial engine: one expansion for all pairs, so that the sum is linear in the points. Its
 * error is bounded for each pair, and so the plan never depends on the weights. */
#include "lib/call/memory.h"
#include "lib/vector/ranges.h"
#include "src/kde/dense.h"
#include "src/kde/engines/goal.h"
#include "src/kde/engines/polynomial/moments.h"

enum {
    /* A look at this many points rules most problems out. */
    GLANCE = 32
};

/* The rest of the goal is for rounded coordinates and for forming the result. */
static const double EXPANSION_SHARE = 0.9;
/* The ledger counts a relative error on a sum that it has enlarged by up to a third. */
static const double RELATIVE_SHARE = 0.5;
static const double SECONDS_TO_DESIGN = 4e-6;
static const double SECONDS_PER_MEASURED_POINT = 0.8e-9;
static const double SECONDS_PER_MEASURED_VALUE = 0.15e-9;

typedef struct polynomial_plan {
    extent where;
    expansion form;
    bool is_for_gradient;
    const weight_table *weights; /* those of the moments */
    const double *moments;
} polynomial_plan;

/* A gradient's pair is the slope's profile times a difference of coordinates, over the peak. The
 * difference is at most the sum of the radii, and so are the two sizes that it is formed from. */
static double error_gain(const problem *task, const extent *where)
{
    return task->slope ? (where->target_radius + where->source_radius) / task->slope->peak : 1;
}

static double allowed_error(const problem *task, const extent *where)
{
    if (task->pairs.frame->kernel.family->geometry == GEOMETRY_DOT) {
        return RELATIVE_SHARE * task->rel;
    }
    const distance_range range = {greater(where->source_gap - where->target_radius, 0),
                                  where->source_radius + where->target_radius};
    return EXPANSION_SHARE * goal_over(task, range) / error_gain(task, where);
}

static kdelb_status design(scope *call, const problem *task, size_t most_points,
                           polynomial_plan *plan)
{
    const kdelb_kernel *kernel = &task->pairs.frame->kernel;
    *plan = (polynomial_plan){.is_for_gradient = task->slope != NULL};
    TRY(extent_measure(call, &task->pairs, most_points, &plan->where));
    expansion_request request = {.pairs = &task->pairs,
                                 .profile = task->slope ? &task->slope->profile : kernel,
                                 .where = plan->where,
                                 .error = allowed_error(task, &plan->where),
                                 .counts_rounded_points = kernel->family->has_edge,
                                 .moment_roundings = MOMENT_ROUNDINGS};
    const kdelb_status status = expansion_new(call, &request, &plan->form);
    if (status != KDELB_ERROR_ACCURACY || !task->is_forced || task->rel == 0) {
        return status;
    }
    /* A relative goal that is beyond reach for the least sums may still be met for the greater. */
    request.error = RELATIVE_SHARE * (task->eps + task->rel) / error_gain(task, &plan->where);
    return expansion_new(call, &request, &plan->form);
}

static double measuring_seconds(const packed *points)
{
    return (points->cols > 1 ? (double)points->rows : 0) *
           (SECONDS_PER_MEASURED_POINT + SECONDS_PER_MEASURED_VALUE * (double)points->cols);
}

static double fresh_seconds(const problem *task, const expansion *form, size_t targets)
{
    return SECONDS_TO_DESIGN + measuring_seconds(&task->pairs.sources->working) +
           measuring_seconds(&task->pairs.targets->working) + moments_new_seconds(task, form) +
           moments_evaluate_seconds(task, form, targets);
}

static size_t count_outside(const problem *task, const extent *where)
{
    const packed *targets = &task->pairs.targets->working;
    const double limit = where->target_radius / task->pairs.frame->kernel.stretch;
    distance_fn *const distance = CPU_SELECT(greatest_distance);
    size_t outside = 0;
    for (size_t piece = 0; piece < pieces_of(targets->rows, GLANCE); piece++) {
        const span rows = piece_at(targets->rows, GLANCE, piece);
        const double *first = targets->values + rows.first * targets->cols;
        const bool has_any =
            distance(first, rows.count, targets->cols, where->target_centre, false) > limit;
        for (size_t i = 0; has_any && i < rows.count; i++) {
            outside += distance(first + i * targets->cols, 1, targets->cols, where->target_centre,
                                false) > limit;
        }
    }
    return outside;
}

/* The seconds with an earlier plan, whose few targets out of range are summed pair by pair.
 * Infinite if it does not serve, or if those would cost more than new moments. The choice does not
 * depend on the weights, nor on how many columns they have. */
static double reusing_seconds(const problem *task, const polynomial_plan *earlier, size_t targets)
{
    const bool has_misplaced_edge = task->pairs.frame->kernel.family->has_edge &&
                                    task->pairs.is_rounded &&
                                    !task->pairs.sources->working.residuals;
    if (!earlier || earlier->is_for_gradient != (task->slope != NULL) || has_misplaced_edge ||
        earlier->form.error > allowed_error(task, &earlier->where)) {
        return INFINITY;
    }
    const size_t outside = count_outside(task, &earlier->where);
    const double pair_steps = (double)earlier->form.dim + task->pairs.frame->kernel.cost;
    if (outside == targets || (double)outside * pair_steps > 2 * (double)earlier->form.terms) {
        return INFINITY;
    }
    const size_t sources = task->pairs.sources->working.rows;
    return measuring_seconds(&task->pairs.targets->working) +
           (outside > 0 ? dense_seconds(task, sources, outside) : 0) +
           (earlier->weights == task->weights ? 0 : moments_new_seconds(task, &earlier->form)) +
           moments_evaluate_seconds(task, &earlier->form, targets);
}

static kdelb_status admit(scope *call, const problem *task)
{
    return expansion_admit(call, &task->pairs.frame->kernel);
}

static kdelb_status estimate(scope *call, const problem *task, row_list rows, const void *earlier,
                             double to_beat, double *seconds)
{
    *seconds = reusing_seconds(task, earlier, rows.count);
    const expansion least = {.dim = task->pairs.frame->dim, .variables = 1, .terms = 1};
    /* Estimating takes two designs, which must be small beside what they might save. */
    if (isfinite(*seconds) ||
        fresh_seconds(task, &least, rows.count) + 2 * SECONDS_TO_DESIGN > to_beat) {
        return KDELB_OK;
    }
    const size_t looks[] = {GLANCE, SIZE_MAX};
    for (size_t i = 0; i < sizeof looks / sizeof *looks; i++) {
        polynomial_plan plan;
        const kdelb_status status = design(call, task, looks[i], &plan);
        *seconds = status == KDELB_OK ? fresh_seconds(task, &plan.form, rows.count) : INFINITY;
        if (status != KDELB_OK || *seconds > to_beat) {
            return status == KDELB_ERROR_ACCURACY || status == KDELB_ERROR_LIMIT ? KDELB_OK
                                                                                 : status;
        }
    }
    return KDELB_OK;
}

static kdelb_status prepare(scope *call, const problem *task, const void *earlier,
                            const void **prepared)
{
    const polynomial_plan *known = earlier;
    const bool reuses = isfinite(reusing_seconds(task, known, task->pairs.targets->working.rows));
    if (reuses && known->weights == task->weights) {
        *prepared = known;
        return KDELB_OK;
    }
    polynomial_plan *plan = NULL;
    ALLOCATE(call, plan, 1);
    if (reuses) {
        *plan = *known;
    } else {
        TRY(design(call, task, SIZE_MAX, plan));
    }
    plan->weights = task->weights;
    *prepared = plan;
    return moments_new(call, task, &plan->form, &plan->moments);
}

static kdelb_status evaluate(scope *call, const problem *task, const void *prepared, row_list rows,
                             ledger *book)
{
    const polynomial_plan *plan = prepared;
    return moments_evaluate(call, task, &plan->form, plan->moments, plan->where.target_radius,
                            plan->form.error * error_gain(task, &plan->where), rows, book);
}

const engine POLYNOMIAL_ENGINE = {
    .admit = admit, .estimate = estimate, .prepare = prepare, .evaluate = evaluate};
