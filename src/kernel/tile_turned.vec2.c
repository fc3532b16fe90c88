/* The tile turned about, for a few sources: each lane holds a target, so no lane is wasted and none
 * has to be added to another. It serves one chunk of axes, and profiles that have no edge. */
#include "src/kernel/profiles.h"
#include "src/kernel/tile_terms.h"

typedef vec strip_row[STRIP_VECTORS];

/* A strip of targets against the staged sources. */
typedef struct turned_strip {
    strip_row axes[AXES_PER_CHUNK], norms;
    strip_row values[MOST_TURNED_SOURCES];
    real sources[MOST_TURNED_SOURCES * AXES_PER_CHUNK]; /* row-major */
    span targets;
} turned_strip;

static void unpack_sources(const pair_tile *work, real *sources)
{
    for (size_t source = 0; source < work->staged; source++) {
        const real *packed_axes =
            (const real *)work->panel + source / STRIP * STRIP * work->dim + source % STRIP;
        for (size_t axis = 0; axis < work->dim; axis++) {
            *sources++ = packed_axes[axis * STRIP];
        }
    }
}

/* Lanes past the last target repeat it. */
SPECIALISED void gather_targets(const real *from, size_t stride, size_t count, strip_row lanes)
{
    FOR_STRIP (v) {
        vec gathered;
        UNROLL
        for (size_t lane = 0; lane < LANES; lane++) {
            gathered[lane] = from[size_min(v * LANES + lane, count - 1) * stride];
        }
        lanes[v] = gathered;
    }
}

SPECIALISED void turn_targets(const pair_tile *work, turned_strip *pairs, size_t count)
{
    const real *points = (const real *)work->target_rows + pairs->targets.first * work->dim;
    for (size_t axis = 0; axis < work->dim; axis++) {
        gather_targets(points + axis, work->dim, count, pairs->axes[axis]);
    }
    gather_targets((const real *)work->target_norms + pairs->targets.first, 1, count, pairs->norms);
}

SPECIALISED void find_values(const pair_tile *work, turned_strip *pairs, pair_term term)
{
    const size_t dim = work->dim;
    for (size_t source = 0; source < work->staged; source++) {
        strip_row x;
        set_terms(pairs->axes[0], pairs->sources + source * dim, dim, dim, 1, term, &x);
        FOR_STRIP (v) {
            x[v] += pairs->norms[v] + ((const real *)work->panel_norms)[source];
        }
        edge_watch no_edge = {0};
        strip_profile(work->plan, work->profile->family->profile, x, &no_edge);
        memcpy(pairs->values[source], x, sizeof x);
    }
}

SPECIALISED void add_totals(pair_tile *work, span targets, size_t result, double gain,
                            const strip_row totals)
{
    real lanes[STRIP];
    memcpy(lanes, totals, sizeof lanes);
    const size_t width = tile_width(work->sum);
    twofold *sums = work->sums + targets.first * width + result;
    for (size_t i = 0; i < targets.count; i++) {
        accumulate(&sums[i * width], gain * lanes[i]);
    }
}

SPECIALISED const real *weights_of(const pair_tile *work, size_t column)
{
    return (const real *)work->panel_weights + column * work->capacity;
}

static void reduce_sum(pair_tile *work, const turned_strip *pairs, size_t column)
{
    strip_row totals = {0};
    for (size_t source = 0; source < work->staged; source++) {
        FOR_STRIP (v) {
            totals[v] = vec_fma(pairs->values[source][v], vec_all(weights_of(work, column)[source]),
                                totals[v]);
        }
    }
    add_totals(work, pairs->targets, column, 1, totals);
}

static void reduce_gradient(pair_tile *work, const turned_strip *pairs, size_t column)
{
    const size_t dim = work->dim;
    const pair_term term = term_of(work);
    const double gain = gradient_gain(work);
    const real *weights = weights_of(work, column);
    strip_row widest[MOST_TURNED_SOURCES];
    memset(widest, 0, work->staged * sizeof *widest);
    for (size_t axis = 0; axis <= dim; axis++) {
        strip_row totals = {0};
        for (size_t source = 0; source < work->staged; source++) {
            FOR_STRIP (v) {
                const vec weighted = pairs->values[source][v] * weights[source];
                if (axis == dim) {
                    totals[v] = vec_fma(vec_abs(weighted), widest[source][v], totals[v]);
                    continue;
                }
                const vec toward = gradient_direction(
                    pairs->sources[source * dim + axis] - pairs->axes[axis][v], term);
                totals[v] = vec_fma(weighted, toward, totals[v]);
                widest[source][v] = vec_max(widest[source][v], vec_abs(toward));
            }
        }
        add_totals(work, pairs->targets, column * (dim + 1) + axis, gain, totals);
    }
}

void PRECISION_NAME(tile_turned)(pair_tile *work)
{
    const pair_term term = term_of(work);
    turned_strip pairs;
    unpack_sources(work, pairs.sources);
    for (size_t piece = 0; piece < pieces_of(work->targets.count, STRIP); piece++) {
        pairs.targets = piece_at(work->targets.count, STRIP, piece);
        if (pairs.targets.count == STRIP) {
            turn_targets(work, &pairs, STRIP);
        } else {
            turn_targets(work, &pairs, pairs.targets.count);
        }
        if (term == TERM_PRODUCT) {
            find_values(work, &pairs, TERM_PRODUCT);
        } else if (term == TERM_SIZE) {
            find_values(work, &pairs, TERM_SIZE);
        } else {
            find_values(work, &pairs, TERM_SQUARE);
        }
        for (size_t column = 0; column < work->sum->columns; column++) {
            (work->sum->slope ? reduce_gradient : reduce_sum)(work, &pairs, column);
        }
    }
}
