/* How tile.vec2.c lays out its points. Packing works in double, whatever the tile's precision. */
#ifndef KDELB_SRC_TILE_PACKING_H
#define KDELB_SRC_TILE_PACKING_H

#include "lib/vector/wide.h"
#include "src/kernel/profiles.h"
#include "src/kernel/tile.h"

SPECIALISED size_t strips_of(const pair_tile *work)
{
    return pieces_of(work->staged, STRIP);
}

SPECIALISED vec *row_of(const pair_tile *work, void *rows, size_t row)
{
    return (vec *)((real *)rows + row * work->capacity);
}

SPECIALISED bool is_centred(const pair_tile *work)
{
    return work->recipe.is_single || work->recipe.by_products;
}

SPECIALISED bool needs_norms(const pair_tile *work)
{
    return work->recipe.by_products && work->profile->family->geometry == GEOMETRY_EUCLIDEAN;
}

typedef real narrowed __attribute__((vector_size(WIDE_LANES * sizeof(real))));

SPECIALISED void store_narrowed(real *to, wide value)
{
    *(narrowed *)to = __builtin_convertvector(value, narrowed);
}

static void pack_targets(pair_tile *work)
{
    *(profile_plan *)work->plan =
        profile_plan_for(work->profile, work->scale, work->recipe.exponential);
    const size_t dim = work->dim;
    const double *restrict centre = work->targets.centre;
    const double unit = work->unit;
    /* The sign makes the exponential of a dot product a decay, like the others. */
    const double factor = needs_norms(work) ? -2 * unit : work->recipe.by_products ? -unit : unit;
    if (!is_centred(work)) {
        for (size_t at = 0; at < work->targets.count * dim; at++) {
            ((real *)work->target_rows)[at] = (real)(work->targets.points[at] * unit);
        }
        memset(work->target_norms, 0, work->targets.count * sizeof(real));
        return;
    }
    for (size_t target = 0; target < work->targets.count; target++) {
        const double *restrict point = work->targets.points + target * dim;
        real *restrict row = (real *)work->target_rows + target * dim;
        for (size_t axis = 0; axis < dim; axis++) {
            row[axis] = (real)((point[axis] - centre[axis]) * factor);
        }
        ((real *)work->target_norms)[target] =
            needs_norms(work) ? (real)(wide_distance(point, centre, dim, false) * unit * unit) : 0;
    }
}

/* Packs WIDE_LANES sources from `slot` on. */
SPECIALISED void pack_points(pair_tile *work, size_t slot, const size_t starts[WIDE_LANES])
{
    const size_t dim = work->dim;
    const double *points = work->sum->points;
    const double *centre = work->targets.centre;
    const double centring = is_centred(work);
    const double unit = work->unit;
    real *panel = (real *)work->panel + slot / STRIP * STRIP * dim + slot % STRIP;
    wide norm = {0};
    for (size_t first = 0; first < dim; first += AXES_PER_CHUNK) {
        const size_t end = size_min(first + AXES_PER_CHUNK, dim);
        wide part = {0};
        size_t axis = first;
        for (; axis + WIDE_LANES <= end; axis += WIDE_LANES) {
            wide square[WIDE_LANES];
            wide_gather_square(points + axis, starts, square);
            UNROLL
            for (size_t i = 0; i < WIDE_LANES; i++) {
                const wide value = (square[i] - centring * centre[axis + i]) * unit;
                store_narrowed(panel + (axis + i) * STRIP, value);
                part += value * value;
            }
        }
        for (; axis < end; axis++) {
            const wide value =
                (wide_gather(points + axis, starts) - centring * centre[axis]) * unit;
            store_narrowed(panel + axis * STRIP, value);
            part += value * value;
        }
        norm += part;
    }
    store_narrowed((real *)work->panel_norms + slot, needs_norms(work) ? norm : (wide){0});
}

static void pack_sources(pair_tile *work)
{
    const tile_sum *sum = work->sum;
    const size_t padded = strips_of(work) * STRIP;
    /* The padding repeats a source, with no weight. */
    for (size_t slot = work->staged; slot < padded; slot++) {
        work->staging[slot] = work->staging[0];
    }
    for (size_t slot = 0; slot < padded; slot += WIDE_LANES) {
        size_t starts[WIDE_LANES];
        UNROLL
        for (size_t lane = 0; lane < WIDE_LANES; lane++) {
            starts[lane] = work->staging[slot + lane] * work->dim;
        }
        pack_points(work, slot, starts);
        UNROLL
        for (size_t lane = 0; lane < WIDE_LANES; lane++) {
            starts[lane] = work->staging[slot + lane] * sum->weights.stride;
        }
        for (size_t column = 0; column < sum->columns; column++) {
            const double *weights = sum->weights.values + column;
            store_narrowed((real *)row_of(work, work->panel_weights, column) + slot,
                           sum->weights.stride ? wide_gather(weights, starts)
                                               : *weights - (wide){0});
        }
    }
    for (size_t column = 0; column < sum->columns; column++) {
        memset((real *)row_of(work, work->panel_weights, column) + work->staged, 0,
               (padded - work->staged) * sizeof(real));
    }
}

#endif
