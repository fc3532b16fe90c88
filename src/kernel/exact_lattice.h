/* Points that lie exactly on one cubic lattice, as counts, pixels and binary features do at any
 * scale. Their distances are small whole levels, so one kernel value for each level serves all
 * pairs. */
#ifndef KDELB_SRC_EXACT_LATTICE_H
#define KDELB_SRC_EXACT_LATTICE_H

#include "lib/numeric/lattice.h"
#include "src/kernel/frame.h"

typedef struct exact_lattice {
    lattice_points sources, targets; /* without the axes along which all pairs are equally far */
    bool is_squared;
    size_t levels;         /* every pair's is below this; zero if there is no lattice */
    interval *base, *unit; /* exact: u = base + unit level */
} exact_lattice;

/* Looks for a lattice through the sources and these targets, with few enough levels to be of use.
 * Where there is none, that shows after a few points. */
kdelb_status exact_lattice_find(scope *call, const pairing *pairs, row_list rows,
                                exact_lattice *out);

#endif
