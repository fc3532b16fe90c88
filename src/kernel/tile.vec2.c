/* The tile's arithmetic, compiled for each instruction set in float and in double.
 *
 * The panel holds strips of sources, each strip as one row of STRIP numbers per axis. The buffer
 * holds a row per target: first u over the tile's scale, then the kernel's values. */
#include "src/kernel/tile_packing.h"
#include "src/kernel/tile_terms.h"

enum {
    FUSED_PRODUCT_ROWS = 4,
    FUSED_SQUARE_ROWS = 3
};

/* ---- geometry ---- */

SPECIALISED void geometry_rows(pair_tile *work, size_t target, size_t buffer_row, size_t rows,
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
            vec totals[TILE_ROWS][STRIP_VECTORS];
            set_terms(panel + (strip * dim + first) * STRIP_VECTORS, targets + first, dim,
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

SPECIALISED void geometry_of(pair_tile *work, span targets, pair_term term)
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

static void geometry_stage(pair_tile *work, span targets)
{
    const pair_term term = term_of(work);
    if (term == TERM_PRODUCT) {
        geometry_of(work, targets, TERM_PRODUCT);
    } else if (term == TERM_SIZE) {
        geometry_of(work, targets, TERM_SIZE);
    } else {
        geometry_of(work, targets, TERM_SQUARE);
    }
    /* A source that is left out moves so far away that its value is below the floor. */
    for (size_t row = 0; work->targets.own && row < targets.count; row++) {
        const int32_t own = work->own_slots[targets.first + row];
        if (own != NO_SOURCE) {
            ((real *)row_of(work, work->buffer, row))[own] = INFINITY;
        }
    }
}

/* ---- profile ---- */

SPECIALISED void note_edge(pair_tile *work, vector_profile profile, size_t target, edge_watch edge)
{
    if (profile == PROFILE_POLYWEIGHT) {
        tile_note_edge(work, target, vec_least(edge.gap), vec_least(edge.least_u));
    }
}

SPECIALISED void profile_rows(pair_tile *work, vector_profile profile, span targets)
{
    const profile_plan plan = *(const profile_plan *)work->plan;
    const size_t vectors = strips_of(work) * STRIP_VECTORS;
    for (size_t row = 0; row < targets.count; row++) {
        vec *buffer = row_of(work, work->buffer, row);
        edge_watch edge = {vec_all(INFINITY), vec_all(INFINITY)};
        for (size_t at = 0; at < vectors; at += STRIP_VECTORS) {
            vec x[STRIP_VECTORS];
            FOR_STRIP (v) {
                x[v] = buffer[at + v];
            }
            strip_profile(&plan, profile, x, &edge);
            FOR_STRIP (v) {
                buffer[at + v] = x[v];
            }
        }
        note_edge(work, profile, targets.first + row, edge);
    }
}

/* ---- all three stages in registers ---- */

SPECIALISED void fuse_rows(pair_tile *work, const profile_plan *plan, vector_profile profile,
                           size_t target, size_t rows, pair_term term)
{
    const size_t dim = work->dim;
    const size_t vectors = strips_of(work) * STRIP_VECTORS;
    const real *targets = (const real *)work->target_rows + target * dim;
    const real *target_norms = (const real *)work->target_norms + target;
    const vec *panel = work->panel;
    const vec *norms = work->panel_norms;
    const vec *weights = work->panel_weights;
    vec totals[TILE_ROWS];
    edge_watch edges[TILE_ROWS];
    UNROLL
    for (size_t row = 0; row < rows; row++) {
        totals[row] = (vec){0};
        edges[row] = (edge_watch){vec_all(INFINITY), vec_all(INFINITY)};
    }
    for (size_t at = 0; at < vectors; at += STRIP_VECTORS) {
        vec x[TILE_ROWS][STRIP_VECTORS];
        set_terms(panel + at * dim, targets, dim, dim, rows, term, x);
        UNROLL
        for (size_t row = 0; row < rows; row++) {
            FOR_STRIP (v) {
                x[row][v] = term == TERM_PRODUCT ? x[row][v] + (norms[at + v] + target_norms[row])
                                                 : x[row][v];
            }
            strip_profile(plan, profile, x[row], &edges[row]);
            vec part = x[row][0] * weights[at];
            UNROLL
            for (size_t v = 1; v < STRIP_VECTORS; v++) {
                part = vec_fma(x[row][v], weights[at + v], part);
            }
            totals[row] += part;
        }
    }
    UNROLL
    for (size_t row = 0; row < rows; row++) {
        accumulate(&work->sums[target + row], vec_sum(totals[row]));
        note_edge(work, profile, target + row, edges[row]);
    }
}

SPECIALISED void fuse_targets(pair_tile *work, vector_profile profile, size_t rows, pair_term term)
{
    const profile_plan plan = *(const profile_plan *)work->plan;
    size_t target = 0;
    if (profile == PROFILE_EXPONENTIAL && plan.exponential.degree <= SHORT_DEGREE) {
        profile_plan fixed = plan;
        fixed.exponential.degree = SHORT_DEGREE;
        for (; target + rows <= work->targets.count; target += rows) {
            fuse_rows(work, &fixed, profile, target, rows, term);
        }
    }
    for (; target + rows <= work->targets.count; target += rows) {
        fuse_rows(work, &plan, profile, target, rows, term);
    }
    for (; target < work->targets.count; target++) {
        fuse_rows(work, &plan, profile, target, 1, term);
    }
}

SPECIALISED void run_profile(pair_tile *work, vector_profile profile, span targets, bool is_fused)
{
    if (!is_fused) {
        profile_rows(work, profile, targets);
    } else if (work->recipe.by_products && profile != PROFILE_POLYWEIGHT) {
        fuse_targets(work, profile, FUSED_PRODUCT_ROWS, TERM_PRODUCT);
    } else {
        fuse_targets(work, profile, FUSED_SQUARE_ROWS, TERM_SQUARE);
    }
}

SPECIALISED void run_any_profile(pair_tile *work, span targets, bool is_fused)
{
    switch (work->profile->family->profile) {
    case PROFILE_EXPONENTIAL:
        run_profile(work, PROFILE_EXPONENTIAL, targets, is_fused);
        break;
    case PROFILE_RATIONAL:
        run_profile(work, PROFILE_RATIONAL, targets, is_fused);
        break;
    case PROFILE_STUDENT:
        run_profile(work, PROFILE_STUDENT, targets, is_fused);
        break;
    case PROFILE_MATERN:
        run_profile(work, PROFILE_MATERN, targets, is_fused);
        break;
    case PROFILE_POLYWEIGHT:
        run_profile(work, PROFILE_POLYWEIGHT, targets, is_fused);
        break;
    case PROFILE_STUDENT_SLOPE:
        profile_rows(work, PROFILE_STUDENT_SLOPE, targets);
        break;
    default:
        profile_rows(work, PROFILE_ARGUMENT, targets);
    }
}

static void profile_stage(pair_tile *work, span targets)
{
    run_any_profile(work, targets, false);
}

static void fused_stage(pair_tile *work)
{
    run_any_profile(work, (span){0, work->targets.count}, true);
}

/* ---- reduction ---- */

SPECIALISED real strip_sum(const vec totals[STRIP_VECTORS])
{
    vec sum = totals[0] + totals[1];
    for (size_t v = 2; v < STRIP_VECTORS; v += 2) {
        sum += totals[v] + totals[v + 1];
    }
    return vec_sum(sum);
}

/* Adds the products of `rows` buffer rows with one column of weights. */
SPECIALISED void reduce_rows(pair_tile *work, size_t target, size_t buffer_row, size_t rows)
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

static void reduce_gradient(pair_tile *work, size_t target, size_t buffer_row)
{
    const size_t dim = work->dim;
    const size_t vectors = strips_of(work) * STRIP_VECTORS;
    const pair_term term = term_of(work);
    const double gain = gradient_gain(work);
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
                    const vec toward = gradient_direction(
                        panel[at * dim + axis * STRIP_VECTORS + v] - point[axis], term);
                    totals[v] = vec_fma(terms[at + v], toward, totals[v]);
                    widest[at + v] = vec_max(widest[at + v], vec_abs(toward));
                }
            }
            accumulate(sums++, gain * strip_sum(totals));
        }
    }
}

static void reduce_stage(pair_tile *work, span targets)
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
    STRIP,        sizeof(profile_plan), pack_targets,
    pack_sources, geometry_stage,       profile_stage,
    reduce_stage, fused_stage,          PRECISION_NAME(tile_turned)};
