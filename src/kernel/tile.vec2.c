/* The tile's arithmetic, compiled for each instruction set in float and in double.
 *
 * The panel holds strips of sources, each strip as one row of STRIP numbers per axis. The buffer
 * holds a row per target: first u over the tile's scale, then the kernel's values. */
#include "src/kernel/tile.h"

#include "lib/vector/wide.h"
#include "src/kernel/profiles.h"

SPECIALISED size_t strips_of(const tile *work)
{
    return pieces_of(work->staged, STRIP);
}

SPECIALISED vec *row_of(const tile *work, void *rows, size_t row)
{
    return (vec *)((real *)rows + row * work->capacity);
}

SPECIALISED bool is_centred(const tile *work)
{
    return work->recipe.is_single || work->recipe.by_products;
}

SPECIALISED bool needs_norms(const tile *work)
{
    return work->recipe.by_products && work->profile->family->geometry == GEOMETRY_EUCLIDEAN;
}

/* ---- packing, which works in double whatever the tile's precision ---- */

typedef real narrowed __attribute__((vector_size(WIDE_LANES * sizeof(real))));

SPECIALISED void store_narrowed(real *to, wide value)
{
    *(narrowed *)to = __builtin_convertvector(value, narrowed);
}

static void pack_targets(tile *work)
{
    const size_t dim = work->dim;
    const double *restrict centre = work->targets.centre;
    const double centring = is_centred(work);
    const double unit = work->unit;
    const double factor = needs_norms(work) ? -2 * unit : unit;
    for (size_t target = 0; target < work->targets.count; target++) {
        const double *restrict point = work->targets.points + target * dim;
        real *restrict row = (real *)work->target_rows + target * dim;
        for (size_t axis = 0; axis < dim; axis++) {
            row[axis] = (real)((point[axis] - centring * centre[axis]) * factor);
        }
        ((real *)work->target_norms)[target] =
            needs_norms(work) ? (real)(wide_distance(point, centre, dim, false) * unit * unit) : 0;
    }
}

/* Packs WIDE_LANES sources from `slot` on. */
SPECIALISED void pack_points(tile *work, size_t slot, const size_t starts[WIDE_LANES])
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
            const wide value = (wide_gather(points + axis, starts) - centring * centre[axis]) * unit;
            store_narrowed(panel + axis * STRIP, value);
            part += value * value;
        }
        norm += part;
    }
    store_narrowed((real *)work->panel_norms + slot, needs_norms(work) ? norm : (wide){0});
}

static void pack_sources(tile *work)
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
                           sum->weights.stride ? wide_gather(weights, starts) : *weights - (wide){0});
        }
    }
    for (size_t column = 0; column < sum->columns; column++) {
        memset((real *)row_of(work, work->panel_weights, column) + work->staged, 0,
               (padded - work->staged) * sizeof(real));
    }
}

/* ---- geometry ---- */

typedef enum pair_term {
    TERM_PRODUCT,
    TERM_SQUARE,
    TERM_SIZE
} pair_term;

/* Adds the terms of `count` axes, for `rows` targets against one strip. */
SPECIALISED void add_terms(const vec *strip, const real *targets, size_t dim, size_t count,
                           size_t rows, pair_term term, vec totals[][STRIP_VECTORS])
{
    for (size_t axis = 0; axis < count; axis++) {
        UNROLL
        for (size_t row = 0; row < rows; row++) {
            const vec x = vec_all(targets[row * dim + axis]);
            FOR_STRIP (v) {
                const vec y = strip[axis * STRIP_VECTORS + v];
                totals[row][v] = term == TERM_PRODUCT  ? vec_fma(x, y, totals[row][v])
                                 : term == TERM_SQUARE ? vec_fma(x - y, x - y, totals[row][v])
                                                       : totals[row][v] + vec_abs(x - y);
            }
        }
    }
}

SPECIALISED void geometry_rows(tile *work, size_t target, size_t buffer_row, size_t rows,
                               pair_term term)
{
    const size_t dim = work->dim;
    const size_t strips = strips_of(work);
    const size_t row_step = work->capacity / LANES;
    const real *targets = (const real *)work->target_rows + target * dim;
    const real *target_norms = (const real *)work->target_norms + target;
    const vec *panel = work->panel;
    const vec *norms = work->panel_norms;
    vec *out = row_of(work, work->buffer, buffer_row);
    for (size_t strip = 0; strip < strips; strip++, out += STRIP_VECTORS, norms += STRIP_VECTORS) {
        for (size_t first = 0; first < dim; first += AXES_PER_CHUNK) {
            vec totals[TILE_ROWS][STRIP_VECTORS] = {0};
            add_terms(panel + (strip * dim + first) * STRIP_VECTORS, targets + first, dim,
                      size_min(AXES_PER_CHUNK, dim - first), rows, term, totals);
            UNROLL
            for (size_t row = 0; row < rows; row++) {
                FOR_STRIP (v) {
                    vec *u = &out[row * row_step + v];
                    *u = totals[row][v] + (first > 0 ? *u : norms[v] + target_norms[row]);
                }
            }
        }
    }
}

SPECIALISED void geometry_of(tile *work, span targets, pair_term term)
{
    /* A difference needs a register of its own, which leaves room for fewer targets. */
    const size_t rows = term == TERM_PRODUCT ? TILE_ROWS : TILE_ROWS / 2;
    size_t row = 0;
    for (; row + rows <= targets.count; row += rows) {
        geometry_rows(work, targets.first + row, row, rows, term);
    }
    for (; row < targets.count; row++) {
        geometry_rows(work, targets.first + row, row, 1, term);
    }
}

static void geometry_stage(tile *work, span targets)
{
    const geometry form = work->profile->family->geometry;
    if (work->recipe.by_products) {
        geometry_of(work, targets, TERM_PRODUCT);
    } else if (form == GEOMETRY_MANHATTAN) {
        geometry_of(work, targets, TERM_SIZE);
    } else {
        geometry_of(work, targets, TERM_SQUARE);
    }
    /* A source that is left out moves so far away that its value is below the floor. */
    for (size_t row = 0; work->targets.own && row < targets.count; row++) {
        const int32_t own = work->own_slots[targets.first + row];
        if (own != NO_SOURCE) {
            ((real *)row_of(work, work->buffer, row))[own] = form == GEOMETRY_DOT ? -INFINITY : INFINITY;
        }
    }
}

/* ---- profile ---- */

typedef enum sweep_kind {
    SWEEP_STORE,  /* from the buffer, back to the buffer */
    SWEEP_REDUCE, /* from the buffer, into the sums */
    SWEEP_FUSED   /* from the panel, into the sums */
} sweep_kind;

SPECIALISED real strip_sum(const vec totals[STRIP_VECTORS])
{
    vec sum = totals[0] + totals[1];
    for (size_t v = 2; v < STRIP_VECTORS; v += 2) {
        sum += totals[v] + totals[v + 1];
    }
    return vec_sum(sum);
}

SPECIALISED void sweep(tile *work, span targets, vector_profile profile, sweep_kind kind)
{
    const profile_plan plan = profile_plan_for(work->profile, work->scale, work->recipe.exponential);
    const size_t dim = work->dim;
    const size_t strips = strips_of(work);
    const vec *panel = work->panel;
    const vec *weights = work->panel_weights;
    for (size_t row = 0; row < targets.count; row++) {
        const size_t target = targets.first + row;
        const real *point = (const real *)work->target_rows + target * dim;
        vec *buffer = row_of(work, work->buffer, kind == SWEEP_FUSED ? 0 : row);
        vec totals[STRIP_VECTORS] = {0};
        edge_watch edge = {vec_all(INFINITY), vec_all(INFINITY)};
        for (size_t strip = 0; strip < strips; strip++) {
            const size_t at = strip * STRIP_VECTORS;
            vec x[1][STRIP_VECTORS];
            FOR_STRIP (v) {
                const vec apart = panel[at * dim + v] - point[0];
                x[0][v] = kind == SWEEP_FUSED ? apart * apart : buffer[at + v];
            }
            if (kind == SWEEP_FUSED) {
                add_terms(panel + at * dim + STRIP_VECTORS, point + 1, dim, dim - 1, 1, TERM_SQUARE, x);
            }
            strip_profile(&plan, profile, x[0], &edge);
            FOR_STRIP (v) {
                if (kind == SWEEP_STORE) {
                    buffer[at + v] = x[0][v];
                } else {
                    totals[v] = vec_fma(x[0][v], weights[at + v], totals[v]);
                }
            }
        }
        if (kind != SWEEP_STORE) {
            accumulate(&work->sums[target], strip_sum(totals));
        }
        if (profile == PROFILE_POLYWEIGHT) {
            tile_note_edge(work, target, vec_least(edge.gap), vec_least(edge.least_u));
        }
    }
}

SPECIALISED void sweep_any_profile(tile *work, span targets, sweep_kind kind)
{
    switch (work->profile->family->profile) {
    case PROFILE_EXPONENTIAL:
        sweep(work, targets, PROFILE_EXPONENTIAL, kind);
        break;
    case PROFILE_RATIONAL:
        sweep(work, targets, PROFILE_RATIONAL, kind);
        break;
    case PROFILE_STUDENT:
        sweep(work, targets, PROFILE_STUDENT, kind);
        break;
    case PROFILE_MATERN:
        sweep(work, targets, PROFILE_MATERN, kind);
        break;
    case PROFILE_POLYWEIGHT:
        sweep(work, targets, PROFILE_POLYWEIGHT, kind);
        break;
    case PROFILE_STUDENT_SLOPE:
        sweep(work, targets, PROFILE_STUDENT_SLOPE, SWEEP_STORE);
        break;
    default:
        sweep(work, targets, PROFILE_ARGUMENT, SWEEP_STORE);
    }
}

static void profile_stage(tile *work, span targets)
{
    if (tile_profile_reduces(work)) {
        sweep_any_profile(work, targets, SWEEP_REDUCE);
    } else {
        sweep_any_profile(work, targets, SWEEP_STORE);
    }
}

static void fused_stage(tile *work)
{
    sweep_any_profile(work, (span){0, work->targets.count}, SWEEP_FUSED);
}

/* ---- reduction ---- */

/* Adds the products of `rows` buffer rows with one column of weights. */
SPECIALISED void reduce_rows(tile *work, size_t target, size_t buffer_row, size_t rows)
{
    const size_t columns = work->sum->columns;
    const size_t vectors = strips_of(work) * STRIP_VECTORS;
    const size_t row_step = work->capacity / LANES;
    const vec *values = row_of(work, work->buffer, buffer_row);
    for (size_t column = 0; column < columns; column++) {
        const vec *weights = row_of(work, work->panel_weights, column);
        vec totals[TILE_ROWS][STRIP_VECTORS] = {0};
        for (size_t at = 0; at < vectors; at += STRIP_VECTORS) {
            UNROLL
            for (size_t row = 0; row < rows; row++) {
                FOR_STRIP (v) {
                    totals[row][v] =
                        vec_fma(values[row * row_step + at + v], weights[at + v], totals[row][v]);
                }
            }
        }
        UNROLL
        for (size_t row = 0; row < rows; row++) {
            accumulate(&work->sums[(target + row) * columns + column], strip_sum(totals[row]));
        }
    }
}

static void reduce_gradient(tile *work, size_t target, size_t buffer_row)
{
    const size_t dim = work->dim;
    const size_t vectors = strips_of(work) * STRIP_VECTORS;
    const bool is_manhattan = work->profile->family->geometry == GEOMETRY_MANHATTAN;
    const double gain = (is_manhattan ? 1 : sqrt(work->scale)) / work->sum->slope->peak;
    const real *point = (const real *)work->target_rows + target * dim;
    const vec *panel = work->panel;
    const vec *values = row_of(work, work->buffer, buffer_row);
    vec *terms = row_of(work, work->buffer, TILE_ROWS);
    vec *widest = row_of(work, work->buffer, TILE_ROWS + 1);
    twofold *sums = work->sums + target * tile_width(work->sum);
    for (size_t column = 0; column < work->sum->columns; column++) {
        const vec *weights = row_of(work, work->panel_weights, column);
        for (size_t at = 0; at < vectors; at++) {
            terms[at] = values[at] * weights[at];
            widest[at] = (vec){0};
        }
        for (size_t axis = 0; axis <= dim; axis++) {
            vec totals[STRIP_VECTORS] = {0};
            for (size_t at = 0; at < vectors; at += STRIP_VECTORS) {
                FOR_STRIP (v) {
                    if (axis == dim) {
                        totals[v] = vec_fma(vec_abs(terms[at + v]), widest[at + v], totals[v]);
                        continue;
                    }
                    vec toward = panel[at * dim + axis * STRIP_VECTORS + v] - point[axis];
                    if (is_manhattan) {
                        toward = vec_select(toward > 0, vec_all(1),
                                            vec_select(toward < 0, vec_all(-1), toward));
                    }
                    totals[v] = vec_fma(terms[at + v], toward, totals[v]);
                    widest[at + v] = vec_max(widest[at + v], vec_abs(toward));
                }
            }
            accumulate(sums++, gain * strip_sum(totals));
        }
    }
}

static void reduce_stage(tile *work, span targets)
{
    if (!work->sum->slope && targets.count == TILE_ROWS) {
        reduce_rows(work, targets.first, 0, TILE_ROWS);
        return;
    }
    for (size_t row = 0; row < targets.count; row++) {
        if (work->sum->slope) {
            reduce_gradient(work, targets.first + row, row);
        } else {
            reduce_rows(work, targets.first + row, row, 1);
        }
    }
}

const tile_stages PRECISION_NAME(tile_stages) = {
    STRIP, pack_targets, pack_sources, geometry_stage, profile_stage, reduce_stage, fused_stage};
