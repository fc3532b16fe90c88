/* A pair's terms along each axis, whichever of its points is in the lanes. */
#ifndef KDELB_SRC_TILE_TERMS_H
#define KDELB_SRC_TILE_TERMS_H

#include "lib/vector/vector.h"
#include "src/kernel/tile.h"

typedef enum pair_term {
    TERM_PRODUCT,
    TERM_SQUARE,
    TERM_SIZE
} pair_term;

SPECIALISED void add_axis(const vec *lanes, const real *points, size_t dim, size_t rows,
                          pair_term term, bool is_first, vec totals[][STRIP_VECTORS])
{
    UNROLL
    for (size_t row = 0; row < rows; row++) {
        FOR_STRIP (v) {
            const vec x = vec_all(points[row * dim]);
            const vec left = term == TERM_PRODUCT ? x : x - lanes[v];
            const vec right = term == TERM_PRODUCT ? lanes[v] : left;
            if (term == TERM_SIZE) {
                totals[row][v] = is_first ? vec_abs(left) : totals[row][v] + vec_abs(left);
            } else {
                totals[row][v] = is_first ? left * right : vec_fma(left, right, totals[row][v]);
            }
        }
    }
}

/* Sums the terms of `count` axes, for `rows` row-major points against a strip of others. */
SPECIALISED void set_terms(const vec *strip, const real *points, size_t dim, size_t count,
                           size_t rows, pair_term term, vec totals[][STRIP_VECTORS])
{
    add_axis(strip, points, dim, rows, term, true, totals);
    for (size_t axis = 1; axis < count; axis++) {
        add_axis(strip + axis * STRIP_VECTORS, points + axis, dim, rows, term, false, totals);
    }
}

void PRECISION_NAME(tile_turned)(pair_tile *work);

SPECIALISED pair_term term_of(const pair_tile *work)
{
    return work->recipe.by_products                                ? TERM_PRODUCT
           : work->profile->family->geometry == GEOMETRY_MANHATTAN ? TERM_SIZE
                                                                   : TERM_SQUARE;
}

/* A component of the gradient's direction, from source less target. */
SPECIALISED vec gradient_direction(vec toward, pair_term term)
{
    return term == TERM_SIZE
               ? vec_select(toward > 0, vec_all(1), vec_select(toward < 0, vec_all(-1), toward))
               : toward;
}

/* Turns sums along those directions into units of the steepness. */
SPECIALISED double gradient_gain(const pair_tile *work)
{
    return (term_of(work) == TERM_SIZE ? 1 : sqrt(work->scale)) / work->sum->slope->peak;
}

#endif
