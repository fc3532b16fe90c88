/* The grid's arithmetic. A window's weights along the first axis fill whole vectors, with zeros
 * after the last, so a point touches each row of its cube with one or two vector operations. */
#include "src/kde/engines/grid/grid.h"

#include "lib/vector/wide.h"

enum {
    ROW_VECTORS = ORDER_ROOM / LANES,
    BATCH = 64,
    PRODUCT_VECTORS = 3,
    PRODUCT_ROWS = LANES == 8 ? 8 : 4
};

/* ---- positions ---- */

/* Block KEY_MIDDLE is centred on the origin. Rounding may put a point a hair outside its block,
 * where the windows' polynomials continue smoothly. */
SPECIALISED bool keys_in(const grid *mesh, const double *restrict points, size_t count, size_t dim,
                         uint64_t *restrict keys)
{
    const double blocks_per_unit = mesh->cells_per_unit / (double)mesh->side;
    double origin[MOST_GRID_AXES];
    memcpy(origin, mesh->origin, sizeof origin);
    uint64_t any = 0;
    uint64_t all = UINT64_MAX;
    for (size_t i = 0; i < count; i++) {
        uint64_t key = 0;
        UNROLL
        for (size_t axis = 0; axis < dim; axis++) {
            const double block = (points[i * dim + axis] - origin[axis]) * blocks_per_unit;
            const double rounded =
                lesser(greater(block, -KEY_MIDDLE), KEY_MIDDLE - 1) + (ROUNDER + KEY_MIDDLE);
            uint64_t bits = 0;
            memcpy(&bits, &rounded, sizeof bits);
            key |= (bits & KEY_LAST) << KEY_BITS * axis;
        }
        keys[i] = key;
        any |= key;
        all &= key;
    }
    return any == all;
}

static bool find_keys(const grid *mesh, const double *points, size_t count, uint64_t *keys)
{
    return mesh->dim == 1   ? keys_in(mesh, points, count, 1, keys)
           : mesh->dim == 2 ? keys_in(mesh, points, count, 2, keys)
                            : keys_in(mesh, points, count, 3, keys);
}

/* A batch of points: where each one's window starts in the tile, and its fraction on each axis. */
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

/* ---- windows ---- */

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

/* ---- spreading ---- */

SPECIALISED void spread_point(const vec along[ROW_VECTORS], const double *across, const double *up,
                              size_t dim, size_t order, size_t row_step, double *corner)
{
    for (size_t plane = 0; plane < extent(dim, order, 2); plane++) {
        UNROLL
        for (size_t v = 0; v < vectors_for(order); v++) {
            const vec line = dim == 3 ? along[v] * up[plane * BATCH] : along[v];
            UNROLL
            for (size_t row = 0; row < extent(dim, order, 1); row++) {
                double *cells = corner + (plane * row_step + row) * row_step + v * LANES;
                vec_store(cells, dim > 1
                                     ? vec_fma(line, vec_all(across[row * BATCH]), vec_load(cells))
                                     : line + vec_load(cells));
            }
        }
    }
}

/* In one dimension successive windows would overlap in part, which stalls the store queue. So each
 * cell gathers its points' windows apart, and those are added to the tile at the end. */
SPECIALISED void spread_in(const grid *mesh, const block_points *from, strided weights, size_t dim,
                           size_t order, double *tile, double *scratch)
{
    const row_list rows = from->rows;
    const size_t row_room = vectors_for(order) * LANES;
    const size_t row_step = span_of(mesh, dim);
    polynomials spline;
    memcpy(&spline, mesh->coefficients, sizeof spline);
    if (dim == 1) {
        memset(scratch, 0, mesh->side * row_room * sizeof *scratch);
    }
    located batch = {0};
    outer_windows outer;
    for (size_t piece = 0; piece < pieces_of(from->rows.count, BATCH); piece++) {
        const span some = piece_at(from->rows.count, BATCH, piece);
        locate(mesh, from, some, dim, &batch);
        set_outer_windows(mesh, &batch, some.count, dim, order, &outer);
        for (size_t i = 0; i < some.count; i++) {
            const double weight = *strided_row(weights, row_at(rows, some.first + i));
            vec along[ROW_VECTORS];
            window_at(&spline, order, batch.fractions[0][i], along);
            UNROLL
            for (size_t v = 0; v < vectors_for(order); v++) {
                along[v] *= weight;
            }
            spread_point(along, &outer.weights[0][0][i], &outer.weights[1][0][i], dim, order,
                         row_step,
                         dim == 1 ? scratch + batch.starts[i] * row_room : tile + batch.starts[i]);
        }
    }
    for (size_t offset = 0; dim == 1 && offset < order; offset++) {
        for (size_t cell = 0; cell < mesh->side; cell++) {
            tile[cell + offset] += scratch[cell * row_room + offset];
        }
    }
}

/* ---- interpolation ---- */

SPECIALISED vec plane_sum(const double *corner, const double *across, size_t dim, size_t order,
                          size_t row_step)
{
    vec sum = dim > 1 ? vec_load(corner) * across[0] : vec_load(corner);
    UNROLL
    for (size_t row = 1; row < extent(dim, order, 1); row++) {
        sum = vec_fma(vec_load(corner + row * row_step), vec_all(across[row * BATCH]), sum);
    }
    return sum;
}

SPECIALISED void interpolate_in(const grid *mesh, const block_points *at, const double *tile,
                                size_t dim, size_t order, double *values, size_t stride)
{
    const size_t row_step = span_of(mesh, dim);
    polynomials spline;
    memcpy(&spline, mesh->coefficients, sizeof spline);
    located batch = {0};
    vec totals[BATCH] = {0};
    outer_windows outer;
    for (size_t piece = 0; piece < pieces_of(at->rows.count, BATCH); piece++) {
        const span some = piece_at(at->rows.count, BATCH, piece);
        locate(mesh, at, some, dim, &batch);
        set_outer_windows(mesh, &batch, some.count, dim, order, &outer);
        for (size_t i = 0; i < some.count; i++) {
            vec along[ROW_VECTORS];
            window_at(&spline, order, batch.fractions[0][i], along);
            vec total = {0};
            UNROLL
            for (size_t v = 0; v < vectors_for(order); v++) {
                const double *corner = tile + batch.starts[i] + v * LANES;
                vec line = {0};
                UNROLL
                for (size_t plane = 0; plane < extent(dim, order, 2); plane++) {
                    const vec sum = plane_sum(corner + plane * row_step * row_step,
                                              &outer.weights[0][0][i], dim, order, row_step);
                    line = dim == 3 ? vec_fma(sum, vec_all(outer.weights[1][plane][i]), line) : sum;
                }
                total = v == 0 ? line * along[v] : vec_fma(line, along[v], total);
            }
            totals[i] = total;
        }
        for (size_t i = 0; i < some.count; i += LANES) {
            const vec sums = wide_sums(totals + i);
            if (stride == 1 && i + LANES <= some.count) {
                vec_store(values + some.first + i, sums);
                continue;
            }
            for (size_t lane = 0; lane < LANES && i + lane < some.count; lane++) {
                values[(some.first + i + lane) * stride] = sums[lane];
            }
        }
    }
}

/* ---- one copy of each for every dimension and order ---- */

typedef struct transfer {
    const grid *mesh;
    const block_points *block;
    strided weights;
    double *tile, *scratch;
    const double *field;
    double *values;
    size_t stride;
} transfer;

SPECIALISED void transfer_in(const transfer *work, bool is_spreading, size_t dim, size_t order)
{
    if (is_spreading) {
        spread_in(work->mesh, work->block, work->weights, dim, order, work->tile, work->scratch);
    } else {
        interpolate_in(work->mesh, work->block, work->field, dim, order, work->values,
                       work->stride);
    }
}

SPECIALISED void transfer_any(const transfer *work, bool is_spreading)
{
    UNROLL
    for (size_t dim = 1; dim <= MOST_GRID_AXES; dim++) {
        UNROLL
        for (size_t order = LEAST_ORDER; order <= MOST_ORDER; order += 2) {
            if (dim == work->mesh->dim && order == work->mesh->shape.order) {
                transfer_in(work, is_spreading, dim, order);
            }
        }
    }
}

static void spread(const grid *mesh, const block_points *from, strided weights, double *tile,
                   double *scratch)
{
    transfer_any(
        &(transfer){
            .mesh = mesh, .block = from, .weights = weights, .tile = tile, .scratch = scratch},
        true);
}

static void interpolate(const grid *mesh, const block_points *at, const double *tile,
                        double *values, size_t stride)
{
    transfer_any(
        &(transfer){.mesh = mesh, .block = at, .field = tile, .values = values, .stride = stride},
        false);
}

/* ---- convolution ---- */

/* out[m][n] += sum over k of left[m][k] right[k][n], for a register tile of m and n. One factor is
 * a tile's cells and the other the taps, whose steps are 1 and -1. */
typedef struct product {
    const double *left, *right;
    ptrdiff_t left_row_step, left_step, right_step;
    double *out;
    size_t out_step;
} product;

SPECIALISED void multiply(product work, ptrdiff_t terms, size_t rows)
{
    vec sums[PRODUCT_ROWS][PRODUCT_VECTORS] = {0};
    for (ptrdiff_t k = 0; k < terms; k++) {
        UNROLL
        for (size_t row = 0; row < rows; row++) {
            const vec left =
                vec_all(work.left[(ptrdiff_t)row * work.left_row_step + k * work.left_step]);
            UNROLL
            for (size_t v = 0; v < PRODUCT_VECTORS; v++) {
                sums[row][v] = vec_fma(left, vec_load(work.right + k * work.right_step + v * LANES),
                                       sums[row][v]);
            }
        }
    }
    UNROLL
    for (size_t row = 0; row < rows; row++) {
        UNROLL
        for (size_t v = 0; v < PRODUCT_VECTORS; v++) {
            double *cells = work.out + row * work.out_step + v * LANES;
            vec_store(cells, vec_load(cells) + sums[row][v]);
        }
    }
}

static void convolve(const grid *mesh, const double *taps, size_t axis, int blocks,
                     const double *in, double *out)
{
    enum {
        COLUMNS = PRODUCT_VECTORS * LANES
    };
    const ptrdiff_t length = (ptrdiff_t)mesh->span;
    const ptrdiff_t reach = (ptrdiff_t)mesh->reach;
    const ptrdiff_t cells = (ptrdiff_t)(mesh->tile_size - ORDER_ROOM);
    const ptrdiff_t step = axis == 0 ? 1 : axis == 1 ? length : length * length;
    const ptrdiff_t together = axis == 0 ? COLUMNS : PRODUCT_ROWS;
    for (ptrdiff_t at = 0; at < length; at += together) {
        /* Where these outputs lie among the input's cells, and which of those are within reach. */
        const ptrdiff_t centre = at + blocks * (ptrdiff_t)mesh->side;
        const ptrdiff_t first = centre > reach ? centre - reach : 0;
        const ptrdiff_t end =
            centre + together + reach < length ? centre + together + reach : length;
        if (first >= end) {
            continue;
        }
        const double *near = taps + (centre - first);
        if (mesh->dim == 1) {
            multiply((product){in + first, near, 0, 1, -1, out + at, 0}, end - first, 1);
        } else if (axis == 0) {
            for (ptrdiff_t line = 0; line < cells; line += PRODUCT_ROWS * length) {
                multiply((product){in + line + first, near, length, 1, -1, out + line + at,
                                   (size_t)length},
                         end - first, PRODUCT_ROWS);
            }
        } else {
            for (ptrdiff_t slab = 0; slab < cells; slab += step * length) {
                for (ptrdiff_t line = slab; line < slab + step; line += COLUMNS) {
                    multiply((product){near, in + line + first * step, 1, -1, step,
                                       out + line + at * step, (size_t)step},
                             end - first, PRODUCT_ROWS);
                }
            }
        }
    }
}

const grid_routines VECTOR_NAME(grid_vector) = {find_keys, spread, interpolate, convolve};
