/* The pair tile's error analysis, and the choice of precision, form and polynomial from it. */
#include "lib/vector/ranges.h"
#include "src/kernel/tile.h"

enum {
    /* With fewer axes, taking differences costs no more than the norms that products need. */
    LEAST_PRODUCT_AXES = 5,
    /* The weight, its product, a lane's chain of strips, and the sum across the lanes. */
    FLOAT_SUM_ROUNDINGS = 2 + MOST_STRIPS / 2 + 8,
    DOUBLE_SUM_ROUNDINGS = 3 + MOST_STRIPS + 8
};

_Static_assert(2 + MOST_TURNED_SOURCES <= FLOAT_SUM_ROUNDINGS, "a turned tile has one chain");

/* The limits of one precision. */
typedef struct precision {
    double rounding, sum_roundings;
    double greatest_reach; /* beyond it, a squared distance could overflow */
    double least_distance; /* below it, one could underflow */
    double greatest_level; /* that of the clamp in the exponential */
    double floor;          /* the clamped value, times the Matern factor there */
} precision;

static const precision FLOAT = {0x1p-24, FLOAT_SUM_ROUNDINGS,    1e15,
                                1e-18,   EXP_FLOAT_LIMIT *M_LN2, 0x1p-68};
static const precision DOUBLE = {0x1p-53, DOUBLE_SUM_ROUNDINGS,    INFINITY,
                                 0,       EXP_DOUBLE_LIMIT *M_LN2, 0x1p-880};

/* A gradient multiplies the clamped value by a distance, or divides it by one. */
static const double GRADIENT_FLOOR = 1e-110;

void tile_measure_targets(const frame *space, tile_targets *targets)
{
    const size_t dim = space->dim;
    const geometry form = space->kernel.family->geometry;
    double *centre = targets->centre;
    column_ranges(targets->points, targets->count, dim, centre, centre + dim);
    targets->size = 0;
    for (size_t axis = 0; axis < dim; axis++) {
        targets->size += greater(-centre[axis], centre[dim + axis]) * space->kernel.stretch;
        centre[axis] = form == GEOMETRY_DOT ? 0 : (centre[axis] + centre[dim + axis]) / 2;
    }
    const double radius = CPU_SELECT(greatest_distance)(targets->points, targets->count, dim,
                                                        centre, form == GEOMETRY_MANHATTAN);
    targets->radius = radius * space->kernel.stretch * BOUND_SLACK;
}

/* Let R be the targets' radius and x, y a pair about their centre, so that |y| <= R + r. */
static drift geometry_drift(const tile_sum *sum, double radius, const precision *limits,
                            bool by_products)
{
    const frame *space = sum->pairs->frame;
    const double rounding = limits->rounding;
    const double chain = (double)size_min(space->dim, AXES_PER_CHUNK);
    const double chunks = (double)pieces_of(space->dim, AXES_PER_CHUNK);
    const double terms = chain + chunks + 2;
    if (space->kernel.family->geometry == GEOMETRY_DOT) {
        const double greatest_u = radius * sum->pairs->reach;
        return (drift){.square = rounding * (terms + 5) * greatest_u + limits->least_distance};
    }
    /* Centring rounds x and y, except for differences in double. */
    const double packing = limits == &FLOAT || by_products ? rounding : 0;
    drift moved = {.distance = limits->least_distance + 2 * packing * radius, .relative = packing};
    if (!by_products) {
        const bool is_manhattan = space->kernel.family->geometry == GEOMETRY_MANHATTAN;
        moved.relative += rounding * (is_manhattan ? terms : (terms + 2) / 2);
        return moved;
    }
    /* u = |x|^2 + |y|^2 - 2 <x, y>. The products are below 3 R^2 + u in all, the norms (which float
     * takes from double) below 3 R^2 + 2 u, and partial sums below 8 R^2 + 2 u. */
    const double norm_terms = limits == &FLOAT ? 1 : terms;
    moved.square = rounding * radius * radius * (3 * chain + 3 * norm_terms + 8 * (chunks + 1));
    moved.relative += rounding * (chain + 2 * norm_terms + 2 * (chunks + 1) + 2) / 2;
    return moved;
}

static tile_recipe recipe_of(const tile_sum *sum, const tile_targets *targets, bool is_single,
                             bool by_products, const exp_polynomial *exponential)
{
    const precision *limits = is_single ? &FLOAT : &DOUBLE;
    const kdelb_kernel *profile = sum->slope ? &sum->slope->profile : &sum->pairs->frame->kernel;
    const sensitivity *traits = &profile->sensitivity;
    drift moved = geometry_drift(sum, targets->radius, limits, by_products);
    pair_error error = kernel_drift_error(profile, moved);
    error.fixed += exponential->error + limits->rounding * (traits->fixed_roundings +
                                                            EXP_ROUNDINGS + limits->sum_roundings);
    error.growth += limits->rounding * traits->growing_roundings;
    /* A low power of 1 - u neither clamps nor underflows in double, so its zeros are exact. */
    const bool is_never_clamped =
        profile->family->has_edge && !is_single && power_is_by_products(profile->shape);
    error.floor = is_never_clamped ? 0 : limits->floor;
    if (sum->slope) {
        /* The direction and the final scaling round six more times. */
        error.fixed += 6 * limits->rounding;
        error.floor = GRADIENT_FLOOR;
    }
    if (sum->slope && !sum->slope->is_bounded) {
        /* Near a cusp a large term may have a level of any size, so take the worst. */
        error.fixed += error.growth * limits->greatest_level;
        error.growth = 0;
    }
    const drift placed = pairing_drift(sum->pairs, targets->size, false);
    moved.distance += placed.distance;
    moved.relative += placed.relative + limits->rounding;
    moved.square += placed.square;
    tile_recipe recipe = {is_single,
                          by_products,
                          exponential,
                          pair_error_settled(error, limits->greatest_level),
                          profile->family->has_edge ? drift_edge_band(moved) : 0,
                          moved};
    const bool overflows = greater(sum->pairs->reach, targets->radius) > limits->greatest_reach ||
                           (profile->family->geometry == GEOMETRY_DOT &&
                            targets->radius * sum->pairs->reach > 0.9 * limits->greatest_level);
    if (overflows || isinf(recipe.edge_band) || (is_single && (profile->custom || sum->slope))) {
        recipe.error.fixed = INFINITY;
    }
    return recipe;
}

double tile_recipe_error(const tile_sum *sum, const tile_recipe *recipe, double level)
{
    /* Below shape 1 an edge's error depends on the pairs, which float would too often lose. */
    const double shape = sum->pairs->frame->kernel.shape;
    const double edge = recipe->edge_band > 0 && recipe->is_single && shape < 1
                            ? INFINITY
                            : shape * recipe->edge_band;
    return recipe->error.fixed + recipe->error.growth * level + edge;
}

tile_recipe tile_recipe_within(const tile_sum *sum, const tile_targets *targets, bool is_single,
                               double allowed, double level)
{
    const kdelb_kernel *kernel = &sum->pairs->frame->kernel;
    const double rounding = is_single ? FLOAT_ROUNDING : DOUBLE_ROUNDING;
    const exp_polynomial *exponential = exp_polynomial_within(greater(allowed / 2, 4 * rounding));
    if (kernel->family->geometry == GEOMETRY_DOT) {
        return recipe_of(sum, targets, is_single, true, exponential);
    }
    const tile_recipe by_differences = recipe_of(sum, targets, is_single, false, exponential);
    if (kernel->family->geometry != GEOMETRY_EUCLIDEAN || sum->slope || kernel->custom ||
        kernel->family->has_edge || sum->pairs->frame->dim < LEAST_PRODUCT_AXES) {
        return by_differences;
    }
    const tile_recipe by_products = recipe_of(sum, targets, is_single, true, exponential);
    return tile_recipe_error(sum, &by_products, level) <= allowed ? by_products : by_differences;
}

double tile_log_bound(const pair_tile *work, const kernel_slope *slope, double argument)
{
    const kdelb_kernel *kernel = &work->sum->pairs->frame->kernel;
    /* Doubling covers the terms of higher order, and the roundings here. */
    const drift first = work->recipe.moved;
    const drift moved = {2 * first.distance, 2 * first.relative + 4 * DOUBLE_ROUNDING,
                         2 * first.square};
    const double u = argument * work->scale - moved.square;
    if (kernel->family->geometry == GEOMETRY_DOT) {
        return -u;
    }
    const double length = kernel_radius(kernel, u);
    const double r = range_widened((distance_range){length, length}, moved).least;
    return slope ? kernel_log_slope_beyond(slope, r) : kernel_log_at(kernel, r);
}

double tile_pair_seconds(const tile_sum *sum, bool is_single)
{
    const frame *space = sum->pairs->frame;
    const double seconds_per_step = 0.0155e-9;
    const double results = (double)tile_width(sum) * (sum->slope ? 2 : 1);
    const double steps = (double)space->dim + space->kernel.cost + results;
    return seconds_per_step * steps * (is_single ? 0.44 : 1);
}
