/* The iterator: an odometer on the entries. */
#include "src/schur/filling.h"

#include <inttypes.h>

#include "lib/call/memory.h"
#include "lib/vector/cpu.h"

enum {
    NEAR_CELLS = 6
};

struct kdelb_tableaux {
    int32_t *last; /* the entry that changes fastest */
    int32_t last_most;
    filling tableau;
    arena memory;
};

kdelb_status schur_filling_new(scope *call, shape form, size_t variables, filling *out)
{
    if (form.cells > MOST_TABLEAU_CELLS) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "a tableau of %" PRId64 " cells is past the limit of %d", form.cells,
                    MOST_TABLEAU_CELLS);
    }
    const int32_t none = (int32_t)form.cells;
    out->count = (size_t)form.cells;
    ALLOCATE(call, out->cells, out->count);
    ALLOCATE(call, out->entries, out->count + 1);
    out->entries[none] = 0;
    int32_t position = 0;
    for (size_t row = 0; row < form.length; row++) {
        size_t height = form.length;
        for (int64_t col = 0; col < shape_part(form, row); col++, position++) {
            height = shape_part(form, height - 1) > col ? height : shape_height(form, col);
            out->cells[position] =
                (cell){.row_mask = col > 0 ? -1 : 0,
                       .above = row > 0 ? position - (int32_t)shape_part(form, row - 1) : none,
                       .most = (int32_t)(variables - (height - 1 - row))};
        }
    }
    return KDELB_OK;
}

/* Sets the last `count` entries to their least. */
SPECIALISED void fill_least(filling tableau, size_t count, int32_t previous)
{
    for (; count > 0; count--) {
        const size_t position = tableau.count - count;
        previous = least_entry(tableau, position, previous);
        tableau.entries[position] = previous;
    }
}

static kdelb_status tableaux_new(scope *call, const kdelb_schur *schur, size_t variables,
                                 kdelb_tableaux **out)
{
    REQUIRE(call, out, "out is null");
    *out = NULL;
    REQUIRE(call, schur, "schur is null");
    if (variables > INT32_MAX) {
        return FAIL(call, KDELB_ERROR_LIMIT, "variables is %zu, past the limit of %d for an entry",
                    variables, INT32_MAX);
    }
    const bool has_tableaux = schur->form.length <= variables;
    kdelb_tableaux *tableaux = NULL;
    ALLOCATE_ZEROED(call, tableaux, 1);
    filling *tableau = &tableaux->tableau;
    TRY(schur_filling_new(call, has_tableaux ? schur->form : (shape){0}, variables, tableau));
    fill_least(*tableau, tableau->count, 0);
    /* The odometer starts one short. With no cells, it turns the entry past the end. */
    tableaux->last = &tableau->entries[tableau->count ? tableau->count - 1 : 0];
    tableaux->last_most = tableau->count ? (int32_t)variables : 0;
    *tableaux->last -= has_tableaux;
    tableaux->memory = memory_detach(call);
    *out = tableaux;
    return KDELB_OK;
}

kdelb_status kdelb_tableaux_new(const kdelb_schur *schur, size_t variables, kdelb_tableaux **out)
{
    scope call;
    schur_begin(&call, schur);
    return scope_end(&call, tableaux_new(&call, schur, variables, out));
}

void kdelb_tableaux_free(kdelb_tableaux *tableaux)
{
    if (tableaux) {
        arena_free(tableaux->memory);
    }
}

/* Raises the entry that has `after` more behind it and resets those, unless it is at its most. */
SPECIALISED bool advance(filling tableau, size_t after)
{
    const size_t position = tableau.count - 1 - after;
    if (tableau.entries[position] == tableau.cells[position].most) {
        return false;
    }
    fill_least(tableau, after, ++tableau.entries[position]);
    return true;
}

const int32_t *kdelb_tableaux_next(kdelb_tableaux *tableaux)
{
    if (!tableaux) {
        return NULL;
    }
    if (*tableaux->last < tableaux->last_most) {
        ++*tableaux->last;
        return tableaux->tableau.entries;
    }
    /* Most carries stop within a few cells, and unrolled those need no loop to reset the rest. */
    const filling tableau = tableaux->tableau;
    UNROLL
    for (size_t after = 1; after < NEAR_CELLS; after++) {
        if (after < tableau.count && advance(tableau, after)) {
            return tableau.entries;
        }
    }
    for (size_t after = NEAR_CELLS; after < tableau.count; after++) {
        if (advance(tableau, after)) {
            return tableau.entries;
        }
    }
    return NULL;
}
