/* The grid's arithmetic. A window's weights along the first axis fill whole vectors, with zeros
 * after the last, so a point touches each row of its cube with one or two vector operations. */
#include "src/kde/engines/grid/runs.h"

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

static void find_cells(const grid *mesh, const block_points *block, uint16_t *cells)
{
    located batch = {0};
    for (size_t piece = 0; piece < pieces_of(block->rows.count, BATCH); piece++) {
        const span some = piece_at(block->rows.count, BATCH, piece);
        locate(mesh, block, some, MOST_GRID_AXES, &batch);
        for (size_t i = 0; i < some.count; i++) {
            cells[some.first + i] = (uint16_t)batch.starts[i];
        }
    }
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
    padded_windows windows;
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
            if (works_by_runs(dim, order)) {
                set_padded_window(along, order, windows.weights[i]);
            } else {
                spread_point(
                    along, &outer.weights[0][0][i], &outer.weights[1][0][i], dim, order, row_step,
                    dim == 1 ? scratch + batch.starts[i] * row_room : tile + batch.starts[i]);
            }
        }
        if (works_by_runs(dim, order)) {
            transfer_runs(&batch, &windows, &outer, some.count, order, tile, NULL, NULL);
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
    padded_windows windows;
    outer_windows outer;
    for (size_t piece = 0; piece < pieces_of(at->rows.count, BATCH); piece++) {
        const span some = piece_at(at->rows.count, BATCH, piece);
        locate(mesh, at, some, dim, &batch);
        set_outer_windows(mesh, &batch, some.count, dim, order, &outer);
        for (size_t i = 0; i < some.count; i++) {
            vec along[ROW_VECTORS];
            window_at(&spline, order, batch.fractions[0][i], along);
            vec total = {0};
            if (works_by_runs(dim, order)) {
                set_padded_window(along, order, windows.weights[i]);
                totals[i] = total;
                continue;
            }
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
        if (works_by_runs(dim, order)) {
            transfer_runs(&batch, &windows, &outer, some.count, order, NULL, tile, totals);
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

const grid_routines VECTOR_NAME(grid_vector) = {find_keys, find_cells, spread, interpolate};
