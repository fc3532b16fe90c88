/* What an expansion is laid out on: the points' extent, its monomials, and blocks of points. */
#include "lib/call/memory.h"
#include "lib/call/parallel.h"
#include "lib/vector/ranges.h"
#include "src/kernel/approximation/expansion.h"

enum {
    VALUES_PER_POLL = 1 << 22
};

/* Coincident points are given this radius, so that it can be divided by. */
static const double LEAST_RADIUS = 1e-20;
/* A radius this much too large is not worth a pass over the points. */
static const double CORNER_SLACK = 1.01;

static kdelb_status measure_radius(scope *call, const packed *points, size_t most_points,
                                   const double *centre, double stretch, double *radius)
{
    double greatest = 0;
    double corner_square = 0;
    for (size_t axis = 0; axis < points->cols; axis++) {
        const double side =
            greater(points->greatest[axis] - centre[axis], centre[axis] - points->least[axis]);
        greatest = greater(greatest, side);
        corner_square += side * side;
    }
    /* Some point is as far as the longest side, and none is beyond the corner. */
    const bool is_box_enough = sqrt(corner_square) <= CORNER_SLACK * greatest;
    greatest = is_box_enough ? sqrt(corner_square) : greatest;
    const size_t count = is_box_enough ? 0 : size_min(points->rows, most_points);
    const size_t piece = VALUES_PER_POLL / size_max(points->cols, 1);
    for (size_t i = 0; i < pieces_of(count, piece); i++) {
        const span rows = piece_at(count, piece, i);
        const double *first = points->values + rows.first * points->cols;
        greatest = greater(greatest, CPU_SELECT(greatest_distance)(first, rows.count, points->cols,
                                                                   centre, false));
        TRY(scope_poll(call));
    }
    *radius = greater(greatest * stretch * BOUND_SLACK, LEAST_RADIUS);
    return KDELB_OK;
}

kdelb_status extent_measure(scope *call, const pairing *pairs, size_t most_points, extent *out)
{
    const size_t dim = pairs->frame->dim;
    const double stretch = pairs->frame->kernel.stretch;
    const packed *sources = &pairs->sources->working;
    const packed *targets = &pairs->targets->working;
    double *centres = NULL;
    ALLOCATE(call, centres, 2 * dim);
    double gap_square = 0;
    for (size_t axis = 0; axis < dim; axis++) {
        const double centre = (targets->least[axis] + targets->greatest[axis]) / 2;
        const double gap =
            greater(greater(sources->least[axis] - centre, centre - sources->greatest[axis]), 0);
        gap_square += gap * gap;
        centres[axis] = centre;
        centres[dim + axis] = (sources->least[axis] + sources->greatest[axis]) / 2;
    }
    const bool is_dot = pairs->frame->kernel.family->geometry == GEOMETRY_DOT;
    *out = (extent){.target_centre = centres,
                    .source_centre = is_dot ? centres + dim : centres,
                    .source_gap = sqrt(gap_square) * stretch / BOUND_SLACK};
    TRY(measure_radius(call, targets, most_points, centres, stretch, &out->target_radius));
    return measure_radius(call, sources, most_points, out->source_centre, stretch,
                          &out->source_radius);
}

/* Lists the descendants of `parent`, whose own variable occurs `repeats` times in it, from `next`
 * on. Returns where they end. */
static size_t list_descendants(const expansion *form, monomial *list, size_t parent, size_t repeats,
                               size_t next)
{
    const monomial from = list[parent];
    if (from.degree == form->degree) {
        return next;
    }
    const size_t first = next;
    const size_t children = form->variables - from.variable;
    for (size_t i = 0; i < children; i++) {
        const double multinomial = from.multinomial * (from.degree + 1);
        list[next++] =
            (monomial){.parent = (uint32_t)parent,
                       .variable = from.variable + (uint32_t)i,
                       .degree = from.degree + 1,
                       .multinomial = i == 0 ? multinomial / (double)(repeats + 1) : multinomial};
    }
    for (size_t i = 0; i < children; i++) {
        next = list_descendants(form, list, first + i, i == 0 ? repeats + 1 : 1, next);
    }
    return next;
}

kdelb_status expansion_monomials(scope *call, const expansion *form, const monomial **out)
{
    monomial *list = NULL;
    ALLOCATE(call, list, form->terms);
    list[0] = (monomial){.multinomial = 1};
    list_descendants(form, list, 0, 0, 1);
    *out = list;
    return KDELB_OK;
}

kdelb_status point_block_new(scope *call, const expansion *form, point_block *out)
{
    out->size = BLOCK_VECTORS * CPU_SELECT(expansion_loops)->lanes;
    ALLOCATE(call, out->variables, (form->variables + form->degree + 3) * out->size);
    out->factors = out->variables + form->variables * out->size;
    out->squares = out->factors + (form->degree + 1) * out->size;
    out->spare = out->squares + out->size;
    return KDELB_OK;
}
