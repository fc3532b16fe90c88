/* A matrix packed once for many products with thin batches.
 *
 * BLAS packs both operands in every call, which for a few dozen points costs a large part of the
 * product itself. Each entry of a product here is one chain of multiply-adds in a fixed order, so
 * a point's result does not depend on its batch. */
#ifndef KDELB_LIB_PANELS_H
#define KDELB_LIB_PANELS_H

#include "lib/call/parallel.h"
#include "lib/vector/cpu.h"

enum {
    PANEL = 32,            /* columns of a panel: whole strips on every instruction set */
    PANEL_ROWS_AHEAD = 64, /* spare rows after the last panel, for prefetching to point at */
    PANEL_POINTS = 48      /* points that meet a panel while it is in cache */
};

/* Of one multiply-add in a product. */
static const double SECONDS_PER_PANEL_ENTRY = 0.02e-9;

/* Each panel is rows x PANEL and row-major. The last is padded with zeros. */
typedef struct panels {
    size_t rows, cols;
    double *entries;
} panels;

static inline double *panel_at(const panels *matrix, size_t index)
{
    return matrix->entries + index * matrix->rows * PANEL;
}

static inline double *panel_entry(const panels *matrix, size_t row, size_t col)
{
    return panel_at(matrix, col / PANEL) + row * PANEL + col % PANEL;
}

kdelb_status panels_allocate(scope *call, size_t rows, size_t cols, panels *out);

/* Sets the matrix to the transpose of row-major values of cols x rows. */
void panels_fill_transposed(const panels *matrix, const double *values);

/* out = points times panel `index`, for row-major points of count x matrix->rows. Each row of `out`
 * has room for PANEL, of which those past the matrix's last column may not be written. */
typedef void panel_product_fn(const panels *matrix, size_t index, const double *points,
                              size_t count, double *out, size_t out_stride);
CPU_DECLARE(panel_product_fn, panel_product);

/* out += left times the transpose of the panels `which`. `left` holds count x PANEL for each of
 * those panels in turn, and `out` is count x matrix->rows. */
typedef void panel_transposed_product_fn(const panels *matrix, span which, const double *left,
                                         size_t count, double *out);
CPU_DECLARE(panel_transposed_product_fn, panel_transposed_product);

#endif
