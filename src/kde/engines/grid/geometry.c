/* The grid's dimensions and its error bounds. */
#include "src/kde/engines/grid/grid.h"

#include "src/kde/survey.h"

enum {
    SPAN_IN_TWO_AXES = 3 * SPAN_UNIT,
    SPAN_IN_ONE_AXIS = 16 * SPAN_UNIT,
    MOST_LINE_CELLS = 12000,
    MOST_PLANE_CELLS = 100000,
    POINTS_PER_CELL = 4,
    LEAST_CHAIN = 128,
    SPREAD_SAMPLE = 64
};

static const double BULK_IN_SPREADS = 3;
static const double BULK_MARGIN = 1.15;

/* Shares of the goal. The rest is for rounding. */
static const double WINDOW_SHARE = 0.75;
static const double TRUNCATION_SHARE = 0.05;
static const double CHAIN_SHARE = 0.05;
/* Beyond this the windows are no narrower, and products of errors stay negligible. */
static const double LOOSEST_GOAL = 0.02;
/* Under a relative goal, what lies beyond reach must be far below the sums in the tails. */
static const double RELATIVE_TRUNCATION = 1e-3;

double grid_least_goal(size_t dim)
{
    return 1.5e-13 * (double)dim;
}

double grid_goal(const problem *task)
{
    return lesser(greater(problem_absolute_goal(task), grid_least_goal(task->pairs.frame->dim)),
                  LOOSEST_GOAL);
}

/* An outlier must not stretch the bulk, so the box is cut to a few times a sample's spread. */
void grid_find_bulk(const packed *sources, grid *mesh)
{
    mesh->dim = sources->cols;
    mesh->bulk = 0;
    points_sample_median(sources, mesh->origin);
    for (size_t axis = 0; axis < mesh->dim; axis++) {
        double greatest = 0;
        double second = 0;
        for (size_t i = 0; i < SPREAD_SAMPLE; i++) {
            const double apart =
                fabs(sources->values[survey_position(i, sources->rows) * mesh->dim + axis] -
                     mesh->origin[axis]);
            second = greater(second, lesser(greatest, apart));
            greatest = greater(greatest, apart);
        }
        const double low =
            greater(sources->least[axis], mesh->origin[axis] - BULK_IN_SPREADS * second);
        const double high =
            lesser(sources->greatest[axis], mesh->origin[axis] + BULK_IN_SPREADS * second);
        mesh->origin[axis] = (low + high) / 2;
        mesh->bulk = greater(mesh->bulk, high - low);
    }
}

/* A single block spares the sorting. So one is made to hold the bulk of the sources, with a margin
 * for the targets, if it stays in cache and they are enough to pay for its cells. */
static void set_span(size_t sources, grid *mesh)
{
    const double wanted =
        SPAN_UNIT *
        ceil((BULK_MARGIN * mesh->bulk * mesh->cells_per_unit + (double)mesh->shape.order) /
             SPAN_UNIT);
    const double affordable = lesser((double)sources / POINTS_PER_CELL,
                                     mesh->dim == 1 ? MOST_LINE_CELLS : MOST_PLANE_CELLS);
    const size_t usual = mesh->dim == 3   ? SPAN_IN_THREE_AXES
                         : mesh->dim == 2 ? SPAN_IN_TWO_AXES
                                          : SPAN_IN_ONE_AXIS;
    const bool fits = mesh->dim < 3 && pow(wanted, (double)mesh->dim) <= affordable;
    mesh->span = fits ? size_max((size_t)wanted, usual) : usual;
    mesh->is_bulk_one_block = wanted <= (double)mesh->span;
}

static void set_width(const problem *task, grid *mesh, double reach)
{
    mesh->cells_per_unit = mesh->shape.width * M_SQRT2 * task->pairs.frame->kernel.stretch;
    set_span(task->pairs.sources->working.rows, mesh);
    mesh->side = mesh->span - mesh->shape.order + 1;
    mesh->tile_size = ORDER_ROOM + (size_t)pow((double)mesh->span, (double)mesh->dim);
    mesh->reach = (size_t)reach;
    mesh->block_reach = (int)pieces_of(mesh->reach + mesh->shape.order, mesh->side);
}

static double truncation_for(const problem *task, const grid *mesh)
{
    return TRUNCATION_SHARE * mesh->goal / (double)mesh->dim *
           (task->eps >= mesh->goal / 2 ? 1 : RELATIVE_TRUNCATION);
}

void grid_sketch(const problem *task, size_t order, grid *out)
{
    out->goal = grid_goal(task);
    const double error = WINDOW_SHARE * out->goal / (double)out->dim;
    out->shape.order = order;
    out->shape.width = window_width_guess(order, error, task->slope);
    set_width(task, out, out->shape.width * sqrt(2 * log(1 / truncation_for(task, out))));
}

static kdelb_status tabulate_taps(scope *call, grid *mesh)
{
    /* The convolution reads a register tile's width past the reach. */
    const size_t half = mesh->reach + 2 * (size_t)SPAN_UNIT;
    for (size_t slope = 0; slope <= mesh->shape.has_slope; slope++) {
        double *taps = NULL;
        ALLOCATE_ZEROED(call, taps, 2 * half + 1);
        for (size_t offset = 0; offset <= mesh->reach; offset++) {
            taps[half + offset] = window_tap(&mesh->shape, (double)offset, slope);
            taps[half - offset] = slope ? -taps[half + offset] : taps[half + offset];
        }
        mesh->taps[slope] = taps + half;
    }
    return KDELB_OK;
}

/* A pair's computed value is a product over the axes of sums of weight x tap x weight. The weights
 * are positive and add to 1, so a tap that is wrong or missing costs no more than its error, and
 * each rounding along the way no more than one rounding of the greatest tap. */
kdelb_status grid_complete(scope *call, const problem *task, grid *mesh)
{
    const double dim = (double)mesh->dim;
    const double truncation = truncation_for(task, mesh);
    mesh->shape = window_within(mesh->shape.order, WINDOW_SHARE * mesh->goal / dim, task->slope);
    set_width(task, mesh, (double)window_reach(&mesh->shape, truncation));
    window_coefficients(mesh->shape.order, mesh->coefficients);
    TRY(tabulate_taps(call, mesh));

    double greatest_tap = 1;
    for (size_t offset = 0; offset <= 2 * (size_t)mesh->shape.width; offset++) {
        greatest_tap = greater(greatest_tap, window_tap_bound(&mesh->shape, (double)offset));
    }
    const double points = (double)task->pairs.sources->working.rows;
    mesh->chain = (size_t)greater(lesser(CHAIN_SHARE * mesh->goal / DOUBLE_ROUNDING, MOST_PIECE),
                                  LEAST_CHAIN);
    const double chain = lesser((double)mesh->chain, points);
    const double spreading = chain + lesser(MOST_PIECE, points) / chain + log2(points) + 4;
    /* Per axis: two windows by Horner's rule, a tap, the convolution's sum within a tile and across
     * tiles, and the interpolation's. */
    const double order = (double)mesh->shape.order;
    const double per_axis = 2 * (2 * order + 4) + 24 +
                            (double)size_min(mesh->span, 2 * mesh->reach + 1) +
                            2 * mesh->block_reach + 1 + 3 * order;
    mesh->near_error = expm1(dim * (mesh->shape.error + truncation)) +
                       pow(greatest_tap, dim) * DOUBLE_ROUNDING * (spreading + dim * per_axis);
    const double gap = (double)mesh->block_reach * (double)mesh->side / mesh->shape.width - 1e-6;
    mesh->far_error = exp(-gap * gap / 2) * (task->slope ? 2 * gap : 1);
    return KDELB_OK;
}

/* A position in cells is off by three roundings of its size. The Gaussian's slope is at most
 * 0.61 / width, and that of a gradient's factor 1.65 / width. The spacing's own rounding acts on
 * distances within reach, which the size includes. */
double grid_error(const grid *mesh, uint64_t key, double near_mass)
{
    double size = 0;
    for (size_t axis = 0; axis < mesh->dim; axis++) {
        size += 2 * (fabs((double)key_field(key, axis) - KEY_MIDDLE) + 0.5) * (double)mesh->side +
                2 * (double)mesh->reach;
    }
    const double misplacement =
        3 * DOUBLE_ROUNDING * size * (mesh->shape.has_slope ? 1.65 : 0.61) / mesh->shape.width;
    return (mesh->near_error + misplacement) * lesser(near_mass, 1) + mesh->far_error;
}

double grid_point_seconds(const grid *mesh)
{
    const double order = (double)mesh->shape.order;
    const double rows = pow(order, (double)mesh->dim - 1);
    const double windows = 0.5 + 0.1 * order * (double)mesh->dim * (order > 8 ? 2 : 1);
    return 1e-9 * (windows + (works_by_runs(mesh->dim, mesh->shape.order)
                                  ? 4 + 0.19 * rows * (order + 7) / 8
                                  : 0.42 * rows));
}

double grid_pass_seconds(const grid *mesh)
{
    const double taps = (2 * (double)mesh->reach + 12) * (double)mesh->span / (double)mesh->side;
    return (double)mesh->tile_size * (0.6e-9 + taps * (mesh->dim == 1 ? 0.045e-9 : 0.02e-9));
}
