#include "lib/numeric/panels.h"

#include "lib/vector/wide.h"

/* A tile of TILE x STRIP_VECTORS sums, with its operands, fills the registers. */
enum {
    TILE = 6
};

SPECIALISED void product_tile(const double *panel, size_t inner, const double *points, double *out,
                              size_t out_stride, size_t height, size_t width)
{
    vec sums[TILE][STRIP_VECTORS] = {0};
    for (size_t k = 0; k < inner; k++) {
        /* The hardware does not fetch ahead for a strip that skips most of each row. */
        if (width * LANES < PANEL) {
            __builtin_prefetch(panel + (k + PANEL_ROWS_AHEAD) * PANEL);
        }
        UNROLL
        for (size_t point = 0; point < height; point++) {
            const vec x = vec_all(points[point * inner + k]);
            UNROLL
            for (size_t v = 0; v < width; v++) {
                sums[point][v] =
                    vec_fma(x, vec_load(panel + k * PANEL + v * LANES), sums[point][v]);
            }
        }
    }
    UNROLL
    for (size_t point = 0; point < height; point++) {
        UNROLL
        for (size_t v = 0; v < width; v++) {
            vec_store(out + point * out_stride + v * LANES, sums[point][v]);
        }
    }
}

SPECIALISED void product_strip(const double *panel, size_t inner, const double *points,
                               size_t count, double *out, size_t out_stride, size_t width)
{
    size_t done = 0;
    for (; done + TILE <= count; done += TILE) {
        product_tile(panel, inner, points + done * inner, out + done * out_stride, out_stride, TILE,
                     width);
    }
    for (; done + 2 <= count; done += 2) {
        product_tile(panel, inner, points + done * inner, out + done * out_stride, out_stride, 2,
                     width);
    }
    if (done < count) {
        product_tile(panel, inner, points + done * inner, out + done * out_stride, out_stride, 1,
                     width);
    }
}

void VECTOR_NAME(panel_product)(const panels *matrix, size_t index, const double *points,
                                size_t count, double *out, size_t out_stride)
{
    const size_t cols = piece_at(matrix->cols, PANEL, index).count;
    for (size_t col = 0; col < cols; col += STRIP) {
        const double *strip = panel_at(matrix, index) + col;
        if (cols - col <= LANES) {
            product_strip(strip, matrix->rows, points, count, out + col, out_stride, 1);
        } else if (cols - col <= STRIP / 2) {
            product_strip(strip, matrix->rows, points, count, out + col, out_stride,
                          STRIP_VECTORS / 2);
        } else {
            product_strip(strip, matrix->rows, points, count, out + col, out_stride, STRIP_VECTORS);
        }
    }
}

typedef struct dot_operands {
    const double *rows, *left;
    size_t panels, row_step, left_step, out_stride;
} dot_operands;

/* The dot products of `height` rows of the left operand with `width` rows of the matrix. */
SPECIALISED void dot_tile(dot_operands in, double *out, size_t height, size_t width)
{
    vec sums[STRIP_VECTORS * TILE + LANES] = {0};
    for (size_t panel = 0; panel < in.panels; panel++) {
        const double *rows = in.rows + panel * in.row_step;
        const double *left = in.left + panel * in.left_step;
        for (size_t col = 0; col < PANEL; col += LANES) {
            UNROLL
            for (size_t row = 0; row < width; row++) {
                const vec entries = vec_load(rows + row * PANEL + col);
                UNROLL
                for (size_t point = 0; point < height; point++) {
                    vec *sum = &sums[point * width + row];
                    *sum = vec_fma(entries, vec_load(left + point * PANEL + col), *sum);
                }
            }
        }
    }
    double totals[STRIP_VECTORS * TILE + LANES];
    UNROLL
    for (size_t first = 0; first < height * width; first += LANES) {
        vec_store(totals + first, wide_sums(sums + first));
    }
    for (size_t point = 0; point < height; point++) {
        for (size_t row = 0; row < width; row++) {
            out[point * in.out_stride + row] += totals[point * width + row];
        }
    }
}

SPECIALISED void dot_rows(dot_operands in, size_t count, double *out, size_t width)
{
    for (; count >= STRIP_VECTORS; count -= STRIP_VECTORS) {
        dot_tile(in, out, STRIP_VECTORS, width);
        in.left += STRIP_VECTORS * PANEL;
        out += STRIP_VECTORS * in.out_stride;
    }
    for (; count > 0; count--) {
        dot_tile(in, out, 1, width);
        in.left += PANEL;
        out += in.out_stride;
    }
}

void VECTOR_NAME(panel_transposed_product)(const panels *matrix, span which, const double *left,
                                           size_t count, double *out)
{
    const size_t rows = matrix->rows;
    dot_operands in = {NULL, left, which.count, rows * PANEL, count * PANEL, rows};
    for (size_t row = 0; row < rows;) {
        in.rows = panel_at(matrix, which.first) + row * PANEL;
        if (rows - row >= TILE) {
            dot_rows(in, count, out + row, TILE);
            row += TILE;
        } else if (rows - row >= 2) {
            dot_rows(in, count, out + row, 2);
            row += 2;
        } else {
            dot_rows(in, count, out + row, 1);
            row++;
        }
    }
}
