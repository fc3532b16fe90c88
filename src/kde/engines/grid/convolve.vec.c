/* One axis of the convolution, as a banded matrix product. */
#include "src/kde/engines/grid/grid.h"

#include "lib/vector/vector.h"

enum {
    PRODUCT_VECTORS = 3,
    PRODUCT_ROWS = LANES == 8 ? 8 : 4
};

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

void VECTOR_NAME(grid_convolve)(const grid *mesh, const double *taps, size_t axis, int blocks,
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
