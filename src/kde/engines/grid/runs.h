/* Spreading and interpolation for wide windows in three dimensions. For vector code only.
 *
 * Points sorted by cell come in runs that share the same rows. So a plane of those rows, one
 * aligned vector wide, stays in registers while the run passes over it. */
#ifndef KDELB_SRC_GRID_RUNS_H
#define KDELB_SRC_GRID_RUNS_H

#include "src/kde/engines/grid/batch.h"

/* Windows along the first axis, with zeros before and after so that any vector can be cut from
 * them. */
typedef struct padded_windows {
    _Alignas(VECTOR_BYTES) double weights[BATCH][LANES + ORDER_ROOM + LANES];
} padded_windows;

SPECIALISED void spread_column(const vec *along, const outer_windows *outer, size_t first,
                               size_t end, size_t order, double *corner)
{
    for (size_t plane = 0; plane < order;
         plane++, corner += (size_t)SPAN_IN_THREE_AXES * SPAN_IN_THREE_AXES) {
        vec sums[MOST_ORDER];
        UNROLL
        for (size_t row = 0; row < order; row++) {
            sums[row] = vec_load(corner + row * SPAN_IN_THREE_AXES);
        }
        for (size_t i = first; i < end; i++) {
            const vec line = along[i] * outer->weights[1][plane][i];
            UNROLL
            for (size_t row = 0; row < order; row++) {
                sums[row] = vec_fma(line, vec_all(outer->weights[0][row][i]), sums[row]);
            }
        }
        UNROLL
        for (size_t row = 0; row < order; row++) {
            vec_store(corner + row * SPAN_IN_THREE_AXES, sums[row]);
        }
    }
}

SPECIALISED void interpolate_column(const vec *along, const outer_windows *outer, size_t first,
                                    size_t end, size_t order, const double *corner, vec *totals)
{
    for (size_t plane = 0; plane < order;
         plane++, corner += (size_t)SPAN_IN_THREE_AXES * SPAN_IN_THREE_AXES) {
        vec cells[MOST_ORDER];
        UNROLL
        for (size_t row = 0; row < order; row++) {
            cells[row] = vec_load(corner + row * SPAN_IN_THREE_AXES);
        }
        for (size_t i = first; i < end; i++) {
            vec halves[2] = {cells[0] * outer->weights[0][0][i],
                             cells[1] * outer->weights[0][1][i]};
            UNROLL
            for (size_t row = 2; row < order; row++) {
                halves[row % 2] =
                    vec_fma(cells[row], vec_all(outer->weights[0][row][i]), halves[row % 2]);
            }
            totals[i] =
                vec_fma(halves[0] + halves[1], along[i] * outer->weights[1][plane][i], totals[i]);
        }
    }
}

/* Spreads into `tile` if `totals` is null, and else adds to each point's total from `convolved`.
 * Points in any order give the right result; only the speed needs them sorted. */
SPECIALISED void transfer_runs(const located *batch, const padded_windows *windows,
                               const outer_windows *outer, size_t count, size_t order, double *tile,
                               const double *convolved, vec *totals)
{
    const real_bits *starts = batch->starts;
    for (size_t first = 0, end = 0; first < count; first = end) {
        const size_t row_start = starts[first] - starts[first] % SPAN_IN_THREE_AXES;
        for (end = first + 1; end < count && starts[end] >= starts[end - 1] &&
                              starts[end] < row_start + SPAN_IN_THREE_AXES;) {
            end++;
        }
        size_t from = first;
        size_t to = first;
        for (size_t at = starts[first] / LANES * LANES; at < starts[end - 1] + order; at += LANES) {
            while (starts[from] + order <= at) {
                from++;
            }
            while (to < end && starts[to] < at + LANES) {
                to++;
            }
            vec along[BATCH];
            for (size_t i = from; i < to; i++) {
                along[i] = vec_load(windows->weights[i] + (LANES + at - starts[i]));
            }
            if (from < to && totals) {
                interpolate_column(along, outer, from, to, order, convolved + at, totals);
            } else if (from < to) {
                spread_column(along, outer, from, to, order, tile + at);
            }
        }
    }
}

SPECIALISED void set_padded_window(const vec along[ROW_VECTORS], size_t order, double *padded)
{
    vec_store(padded, (vec){0});
    UNROLL
    for (size_t v = 0; v < vectors_for(order); v++) {
        vec_store(padded + (v + 1) * LANES, along[v]);
    }
    vec_store(padded + (vectors_for(order) + 1) * LANES, (vec){0});
}

#endif
