/* The pair tile: geometry, then profile, then reduction, for a block of targets against any
 * sources. Every engine's near field is this.
 *
 * Sources are gathered into a panel, one to a vector lane, and each target sweeps the panel. So a
 * single target is as efficient per pair as many, and the sources need not be adjacent.
 * Sources too few to fill the lanes change places with the targets. */
#ifndef KDELB_SRC_TILE_H
#define KDELB_SRC_TILE_H

#include "lib/call/parallel.h"
#include "lib/vector/cpu.h"
#include "lib/vector/exp_polynomial.h"
#include "src/kernel/frame.h"

enum {
    TILE_ROWS = 6,       /* targets that share each load of the panel */
    AXES_PER_CHUNK = 64, /* summed apart, so that rounding grows slowly with the dimension */
    MOST_STRIPS = 32,
    MOST_TURNED_SOURCES = 24, /* a chain of these rounds no more than a panel's sum does */
    NO_SOURCE = -1
};

/* Row j of `values` is values[j * stride], and a stride of zero repeats one row. */
typedef struct strided {
    const double *values;
    size_t stride;
} strided;

static inline const double *strided_row(strided rows, size_t row)
{
    return rows.values + row * rows.stride;
}

/* What is summed. Weights are below 2 in size. */
typedef struct tile_sum {
    const pairing *pairs;
    /* For a gradient; otherwise null. Each column then has dim + 1 results, in units of the
     * steepness: the components, and the sum of their greatest sizes. */
    const kernel_slope *slope;
    const double *points;
    size_t count, columns;
    strided weights;
    strided masses; /* at least |weight| over the 1-norm, in every column */
} tile_sum;

static inline size_t tile_width(const tile_sum *sum)
{
    return sum->slope ? sum->columns * (sum->pairs->frame->dim + 1) : sum->columns;
}

typedef struct tile_targets {
    const double *points; /* row-major */
    size_t count;
    const uint32_t *own; /* each one's source, which its sum leaves out; or null */
    double *centre;
    double radius, size; /* scaled: about the centre, and the 1-norm about the origin */
} tile_targets;

/* Sets the centre, the radius and the size. `centre` has room for two points. */
void tile_measure_targets(const frame *space, tile_targets *targets);

/* A way to compute pairs, and the error that it guarantees, summation included. */
typedef struct tile_recipe {
    bool is_single, by_products;
    const exp_polynomial *exponential;
    pair_error error;
    double edge_band;
    drift moved; /* from the true pair to its argument, rounded coordinates included */
} tile_recipe;

/* The fastest recipe of one precision whose relative error at `level` is within `allowed`, or else
 * the best there is. Its error is infinite if the precision cannot serve at all. */
tile_recipe tile_recipe_within(const tile_sum *sum, const tile_targets *targets, bool is_single,
                               double allowed, double level);
/* Its error relative to a pair at `level`, with what an edge is likely to add. */
double tile_recipe_error(const tile_sum *sum, const tile_recipe *recipe, double level);
/* Estimated seconds for one pair. */
double tile_pair_seconds(const tile_sum *sum, bool is_single);

typedef struct pair_tile pair_tile;

/* The vector stages, in one precision. They work on the staged sources and on `buffer`. */
typedef struct tile_stages {
    size_t strip, plan_size;
    void (*pack_targets)(pair_tile *work);
    void (*pack_sources)(pair_tile *work);
    void (*geometry)(pair_tile *work, span targets);
    void (*profile)(pair_tile *work, span targets);
    void (*reduce)(pair_tile *work, span targets);
    void (*fused)(pair_tile *work);  /* all three, for one column and one chunk of axes */
    void (*turned)(pair_tile *work); /* all three, with the targets in the lanes */
} tile_stages;

CPU_DECLARE(const tile_stages, tile_stages_float);
CPU_DECLARE(const tile_stages, tile_stages_double);

/* One thread's workspace, in one precision. */
struct pair_tile {
    const tile_sum *sum;
    const kdelb_kernel *profile;
    const tile_stages *stages;
    size_t dim, capacity;
    double unit;  /* a power of two that packed coordinates are multiplied by */
    double scale; /* what remains of the kernel's */

    tile_recipe recipe;
    tile_targets targets;
    bool targets_are_packed;
    twofold *sums;       /* targets x width, added to */
    double *edge_errors; /* per target, added to, in units of mass */

    size_t staged;
    uint32_t *staging;
    int32_t *own_slots;
    double staged_mass;
    double edge_gaps[TILE_ROWS]; /* the least |1 - u| in each row of the last profile */
    /* In the tile's precision. */
    void *plan, *panel, *panel_norms, *panel_weights, *target_rows, *target_norms, *buffer;
};

kdelb_status tile_new(scope *call, const tile_sum *sum, bool is_single, size_t most_targets,
                      pair_tile *out);
void tile_start(pair_tile *work, const tile_recipe *recipe, const tile_targets *targets,
                twofold *sums, double *edge_errors);
/* The sums include these sources by the next tile_flush at the latest. */
kdelb_status tile_add(scope *call, pair_tile *work, span sources);
kdelb_status tile_flush(scope *call, pair_tile *work);

/* For a double tile with no columns: stages up to a panel of sources, and then gives their values
 * for up to TILE_ROWS targets at a time, in rows of `capacity`. */
void tile_stage(pair_tile *work, span sources);
/* The arguments rise as the kernel falls. The profile then replaces them by the values. */
double *tile_arguments(pair_tile *work, span targets);
kdelb_status tile_apply_profile(scope *call, pair_tile *work, span targets);
/* The greatest ln k of a pair whose argument is this or more; with a slope, ln(|grad k| /
 * steepness). */
double tile_log_bound(const pair_tile *work, const kernel_slope *slope, double argument);

/* The values for all the targets and any sources, into rows `stride` apart. */
kdelb_status tile_matrix(scope *call, pair_tile *work, span sources, double *out, size_t stride);

/* Adds to a target's edge error, from the least |1 - u| and the least u among the staged pairs. */
void tile_note_edge(pair_tile *work, size_t target, double gap, double least_u);

#endif
