/* Vector geometry in twice double's precision. */
#ifndef KDELB_SRC_TWOFOLD_H
#define KDELB_SRC_TWOFOLD_H

#include "lib/array/pack.h"
#include "lib/call/parallel.h"
#include "lib/vector/cpu.h"
#include "src/kernel/family.h"

/* The relative error of one twofold operation, with room to spare. */
static const double TWOFOLD_ROUNDING = 0x1p-103;

/* That of a sum of this many products, relative to the sum of their sizes. */
static inline double twofold_sum_error(size_t terms)
{
    return TWOFOLD_ROUNDING * (double)(terms + 2) * (double)(terms + 2) / 4;
}

enum {
    TWOFOLD_SCRATCH_PER_AXIS = 16
};

typedef struct twofold_map {
    const twofold *matrix; /* a diagonal, or a lower triangle stored square */
    bool is_diagonal;
    const double *origin;
    const packed *points;
    double *values, *residuals;
} twofold_map;

/* Sets rows of the map's outputs to matrix (point - origin). The scratch is aligned. */
typedef void twofold_map_fn(const twofold_map *map, span rows, double *scratch);
CPU_DECLARE(twofold_map_fn, twofold_map_rows);

/* Sets u for one target and each of the listed sources. */
typedef void twofold_arguments_fn(const kdelb_kernel *kernel, const packed *targets, size_t target,
                                  const packed *sources, row_list rows, twofold *u);
CPU_DECLARE(twofold_arguments_fn, twofold_arguments);

#endif
