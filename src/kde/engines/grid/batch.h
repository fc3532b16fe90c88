/* A batch of points on the grid: their cells, and their windows' weights. For vector code only. */
#ifndef KDELB_SRC_GRID_BATCH_H
#define KDELB_SRC_GRID_BATCH_H

#include "lib/vector/wide.h"
#include "src/kde/engines/grid/grid.h"

enum {
    ROW_VECTORS = ORDER_ROOM / LANES,
    BATCH = 64
};

/* Where each point's window starts in the tile, and its fraction on each axis. */
typedef struct located {
    _Alignas(VECTOR_BYTES) double fractions[MOST_GRID_AXES][BATCH];
    _Alignas(VECTOR_BYTES) real_bits starts[BATCH];
} located;

SPECIALISED void locate(const grid *mesh, const block_points *block, span some, size_t dim,
                        located *out)
{
    const double *points = block->points + some.first * dim;
    const bool is_in_place = dim == 1 && some.count == BATCH;
    for (size_t i = 0; !is_in_place && i < some.count; i++) {
        UNROLL
        for (size_t axis = 0; axis < dim; axis++) {
            out->fractions[axis][i] = points[i * dim + axis];
        }
    }
    const double side = (double)mesh->side;
    const double gain = mesh->cells_per_unit;
    const vec row_step = vec_all((double)mesh->span);
    for (size_t i = 0; i < some.count; i += LANES) {
        vec start = {0};
        UNROLL
        for (size_t axis = dim; axis-- > 0;) {
            /* Measured from the middle of the block's first cell. */
            const double offset = (key_field(block->key, axis) - KEY_MIDDLE - 0.5) * side + 0.5;
            const vec position =
                (vec_load((is_in_place ? points : out->fractions[axis]) + i) - mesh->origin[axis]) *
                    gain -
                offset;
            const vec cell =
                vec_min(vec_max((position + ROUNDER) - ROUNDER, vec_all(0)), vec_all(side - 1));
            vec_store(out->fractions[axis] + i, position - cell);
            start = vec_fma(start, row_step, cell);
        }
        const vec_bits whole = (vec_bits)(start + ROUNDER) - (vec_bits)vec_all(ROUNDER);
        memcpy(out->starts + i, &whole, sizeof whole);
    }
}

typedef struct polynomials {
    vec rows[MOST_ORDER][ROW_VECTORS];
} polynomials;

SPECIALISED size_t vectors_for(size_t order)
{
    return (order + LANES - 1) / LANES;
}

SPECIALISED void window_at(const polynomials *spline, size_t order, double fraction,
                           vec weights[ROW_VECTORS])
{
    UNROLL
    for (size_t v = 0; v < vectors_for(order); v++) {
        weights[v] = spline->rows[order - 1][v];
        UNROLL
        for (size_t power = order - 1; power-- > 0;) {
            weights[v] = vec_fma(weights[v], vec_all(fraction), spline->rows[power][v]);
        }
    }
}

/* The windows along the later axes are read one weight at a time, so here each lane is a point. A
 * weight and its mirror image share their even and their odd parts. */
typedef struct outer_windows {
    _Alignas(VECTOR_BYTES) double weights[MOST_GRID_AXES - 1][MOST_ORDER][BATCH];
} outer_windows;

SPECIALISED void set_outer_windows(const grid *mesh, const located *batch, size_t count, size_t dim,
                                   size_t order, outer_windows *out)
{
    for (size_t axis = 1; axis < dim; axis++) {
        for (size_t i = 0; i < count; i += LANES) {
            const vec fraction = vec_load(batch->fractions[axis] + i);
            const vec square = fraction * fraction;
            for (size_t cell = 0; cell < order / 2; cell++) {
                vec even = vec_all(mesh->coefficients[order - 2][cell]);
                vec odd = vec_all(mesh->coefficients[order - 1][cell]);
                UNROLL
                for (size_t power = order - 2; power > 0; power -= 2) {
                    even = vec_fma(even, square, vec_all(mesh->coefficients[power - 2][cell]));
                    odd = vec_fma(odd, square, vec_all(mesh->coefficients[power - 1][cell]));
                }
                vec_store(out->weights[axis - 1][cell] + i, vec_fma(odd, fraction, even));
                vec_store(out->weights[axis - 1][order - 1 - cell] + i,
                          vec_fma(odd, -fraction, even));
            }
        }
    }
}

/* Of a window, along an axis that the space may lack. */
SPECIALISED size_t extent(size_t dim, size_t order, size_t axis)
{
    return axis < dim ? order : 1;
}

SPECIALISED size_t span_of(const grid *mesh, size_t dim)
{
    return dim == 3 ? SPAN_IN_THREE_AXES : mesh->span;
}

#endif
