#include "lib/numeric/panels.h"

#include "lib/call/memory.h"

kdelb_status panels_allocate(scope *call, size_t rows, size_t cols, panels *out)
{
    *out = (panels){.rows = rows, .cols = cols};
    const size_t all_rows = size_product(rows, pieces_of(cols, PANEL));
    ALLOCATE(call, out->entries,
             size_product(size_max(all_rows, all_rows + PANEL_ROWS_AHEAD), PANEL));
    return KDELB_OK;
}

void panels_fill_transposed(const panels *matrix, const double *values)
{
    for (size_t first = 0; first < matrix->cols; first += PANEL) {
        double *panel = panel_at(matrix, first / PANEL);
        for (size_t row = 0; row < matrix->rows; row++) {
            for (size_t col = first; col < first + PANEL; col++) {
                *panel++ = col < matrix->cols ? values[col * matrix->rows + row] : 0;
            }
        }
    }
}
