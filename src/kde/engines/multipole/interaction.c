/* One source node's effect on one target node.
 *
 * Along the line from D to D + t - s the kernel is a function of one variable, whose j-th Taylor
 * coefficient the family bounds by c q^(j - p) for j >= p. With |t - s| at most the sum R of the
 * radii, an expansion of order p is therefore within c R^p / (1 - q R). The gradient of a degree-j
 * term is at most j / R times its bound, by Kellogg's inequality. Summed over the sources, R^p
 * may take their mean radius in place of their greatest, by Minkowski's inequality. Each
 * interaction costs its error times its mass. */
#include <float.h>

#include "src/kde/engines/multipole/descent.h"

/* Beyond it, moments may overflow. */
static const double GREATEST_RADIUS = 0x1p24;

static void charge(visit *turn, size_t source, double error)
{
    const double cost = error * turn->state->work->plan->index.node_masses[source];
    turn->books.error += cost;
    turn->left -= cost;
    turn->books.worst_pair = greater(turn->books.worst_pair, error);
}

static void flush_batch(visit *turn, size_t order)
{
    const multipole_job *work = turn->state->work;
    batch *sources = &turn->state->batches[order];
    for (size_t lane = sources->count; lane < MOST_BATCH; lane++) {
        sources->moments[lane] = sources->moments[0];
        for (size_t j = 0; j < order; j++) {
            sources->radial[j][lane] = 0;
        }
    }
    /* At a single point, only the value or the gradient is wanted. */
    const size_t local_order =
        turn->own->corner > 0 ? order : size_min(order, work->task->slope ? 2 : 1);
    CPU_SELECT(terms_vector)
        ->translate(&work->plan->terms, sources, work->plan->moments, work->task->weights->columns,
                    order, local_order, turn->local, turn->state->scratch);
    turn->books.order = size_max(turn->books.order, local_order);
    sources->count = 0;
}

/* Every product on the way from a weight to a result appears, by its size, in the series of the
 * profile's coefficients' sizes at 2 |D| R + R^2. Its constant term meets a few roundings at each
 * level, and the others a few for each order at each level, besides the sums over terms. */
static double rounding_error(const multipole_job *work, const double *sizes, size_t order,
                             double distance, double corners)
{
    const term_table *terms = &work->plan->terms;
    const double levels = (double)(work->plan->index.tree.levels + work->targets.levels);
    const double step = corners * (2 * distance + corners);
    const bool is_slope = work->task->slope;
    double varying = 0;
    for (size_t j = order; j-- > 1;) {
        varying = varying * step + sizes[j] * (is_slope ? (double)j : 1);
    }
    varying *= is_slope ? 2 * (distance + corners) / work->slope_unit : step;
    const double constant_roundings = 400 + 4 * levels;
    const double varying_roundings =
        constant_roundings + 2 * (double)terms->below[order] +
        (double)(terms->order + 3) * ((double)terms->dim * levels + 24);
    return DBL_MIN + DOUBLE_ROUNDING * ((is_slope ? 0 : constant_roundings * sizes[0]) +
                                        varying_roundings * varying);
}

static void expand(visit *turn, size_t source, size_t order, const double *apart, double distance,
                   double error)
{
    const multipole_job *work = turn->state->work;
    const kdelb_kernel *kernel = &work->task->pairs.frame->kernel;
    batch *sources = &turn->state->batches[order];
    double coefficients[MOST_EXPANSION_ORDER];
    double sizes[MOST_EXPANSION_ORDER];
    kernel->family->fast_series(kernel->shape, distance * distance, order, coefficients, sizes);
    const size_t lane = sources->count++;
    double factor = 1;
    for (size_t j = 0; j < order; j++) {
        sources->radial[j][lane] = factor * coefficients[j];
        factor *= 2 * (double)(j + 1);
    }
    for (size_t axis = 0; axis < MOST_AXES; axis++) {
        sources->apart[axis][lane] = apart[axis];
    }
    sources->moments[lane] = source * local_size(work);
    charge(turn, source,
           error + rounding_error(work, sizes, order, distance,
                                  turn->own->corner + work->plan->balls[source].corner));
    if (sources->count == MOST_BATCH) {
        flush_batch(turn, order);
    }
}

/* The least order within `allowed` that is cheaper than `pairs`, or zero. */
static size_t order_within(const multipole_job *work, const distance_bin *bin, double radius,
                           double mean_radius, double allowed, double pairs, double *error)
{
    const bool is_slope = work->task->slope;
    double power = mean_radius / work->slope_unit;
    for (size_t order = is_slope ? 2 : 1;
         order <= work->plan->terms.order && work->break_even[order] < pairs; order++) {
        const double room = 1 - radius * bin->orders[order].ratio;
        const double lead = bin->orders[order].size * power * (is_slope ? (double)order : 1);
        const double divisor = is_slope ? room * room : room;
        if (room > 0 && lead <= allowed * divisor) {
            *error = lead / divisor;
            return order;
        }
        power *= mean_radius;
    }
    return 0;
}

static bool settle(visit *turn, size_t source, distance_range range, double allowed)
{
    const multipole_job *work = turn->state->work;
    const size_t columns = work->task->weights->columns;
    const settlement bounds = settle_range(work->task, range);
    /* The value travels down the tree as a local expansion's constant term. */
    const double error = bounds.error + rounding_error(work, &bounds.value, 1, 0, 0);
    if (!(error <= allowed)) {
        return false;
    }
    for (size_t col = 0; col < columns; col++) {
        turn->local[col * (local_size(work) / columns)] +=
            bounds.value * work->plan->index.node_weights[source * columns + col];
    }
    turn->books.order = size_max(turn->books.order, 1);
    charge(turn, source, error);
    return true;
}

bool interaction_account(visit *turn, size_t source, double pairs)
{
    const multipole_job *work = turn->state->work;
    const problem *task = work->task;
    const multipole_plan *plan = work->plan;
    const kdelb_kernel *kernel = &task->pairs.frame->kernel;
    const size_t dim = plan->terms.dim;
    const double mass = plan->index.node_masses[source];
    if (mass == 0 && !task->is_plan_fixed) {
        return true;
    }
    double apart[MOST_AXES] = {0};
    double square = 0;
    for (size_t axis = 0; axis < dim; axis++) {
        apart[axis] =
            (turn->own->centre[axis] - plan->balls[source].centre[axis]) * kernel->stretch;
        square += apart[axis] * apart[axis];
    }
    const double distance = sqrt(square);
    const double radius = turn->own->radius + plan->balls[source].radius + LEAST_DISTANCE;
    const double mean_radius = task->is_plan_fixed
                                   ? radius
                                   : turn->own->radius + plan->mean_radii[source] + LEAST_DISTANCE;
    const size_t beyond = bin_of(distance + radius) + 1;
    const double assured = beyond < DISTANCE_BINS && !task->slope
                               ? plan->bins[beyond].value * plan->index.node_gauges[source]
                               : 0;
    const double allowed =
        task->is_plan_fixed
            ? FAR_SHARE * task->eps
            : (lesser(turn->by_mass * mass + turn->by_count, greater(turn->left, 0) / 4) +
               FAR_SHARE / 2 * task->rel * assured) /
                  mass;
    const distance_bin *bin = &plan->bins[bin_of(distance)];
    double error = 0;
    const size_t order = radius < GREATEST_RADIUS
                             ? order_within(work, bin, radius, mean_radius, allowed, pairs, &error)
                             : 0;
    /* The range serves what no expansion can: a large node far away, and a tight clump at a cusp.
     */
    const bool may_settle = bin->value < allowed || (order == 0 && radius < 0.05);
    const double *box = tree_box(&work->targets, turn->node);
    if (!may_settle ||
        !settle(turn, source,
                kernel_box_range(kernel, dim, box, box + dim, tree_box(&plan->index.tree, source)),
                allowed)) {
        if (order == 0) {
            return false;
        }
        expand(turn, source, order, apart, distance, error);
    }
    turn->books.assured += assured;
    turn->left += FAR_SHARE / 2 * task->rel * assured;
    return true;
}

void interactions_flush(visit *turn)
{
    for (size_t order = 1; order <= turn->state->work->plan->terms.order; order++) {
        if (turn->state->batches[order].count > 0) {
            flush_batch(turn, order);
        }
    }
}
