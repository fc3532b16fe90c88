/* A tableau that is filled row by row. Any start that keeps each entry between its cell's least
 * and most can be completed, so a search meets no dead end. */
#ifndef KDELB_SRC_FILLING_H
#define KDELB_SRC_FILLING_H

#include "src/schur/shape.h"

enum {
    MOST_TABLEAU_CELLS = 1 << 24
};

typedef struct cell {
    int32_t row_mask; /* zero in the first cell of a row, and all ones in the others */
    int32_t above;    /* a position; in the top row, one past the last cell, whose entry is 0 */
    int32_t most;     /* leaves room for the rest of the column */
} cell;

typedef struct filling {
    cell *cells;
    int32_t *entries;
    size_t count;
} filling;

/* For no fewer variables than parts, and below 2^31. Entries are left unset. */
kdelb_status schur_filling_new(scope *call, shape form, size_t variables, filling *out);

/* `previous` is the entry at the position before, if there is one. */
static inline int32_t least_entry(filling tableau, size_t position, int32_t previous)
{
    const int32_t left = previous & tableau.cells[position].row_mask;
    const int32_t above = tableau.entries[tableau.cells[position].above];
    return left > above ? left : above + 1;
}

#endif
