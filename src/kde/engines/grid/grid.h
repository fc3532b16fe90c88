/* The grid engine: a block-sparse fast Gauss transform in up to three dimensions.
 *
 * Space is cut into blocks of `side` cells. A block's tile has `span` cells a side, which is enough
 * for the windows of all its points, so tiles overlap. Everything is linear, so the overlaps are
 * never merged: each axis's convolution maps the tiles along a line onto the tiles along it. */
#ifndef KDELB_SRC_GRID_H
#define KDELB_SRC_GRID_H

#include "src/kde/engine.h"
#include "src/kde/engines/grid/keys.h"
#include "src/kde/engines/grid/window.h"

enum {
    MOST_GRID_AXES = 3,
    MOST_WIDTH = 40, /* in cells; a higher order always does better than a wider Gaussian */
    SPAN_UNIT = 24,  /* spans are multiples of the convolution's register tile */
    SPAN_IN_THREE_AXES = SPAN_UNIT,
    CHUNK = 1 << 14, /* points that are sorted together */
    MOST_PIECE = 2 * CHUNK
};

typedef struct grid {
    size_t dim;
    window shape;
    double origin[MOST_GRID_AXES], cells_per_unit;
    double bulk; /* the width, about the origin, of all the sources but the outliers */
    bool is_bulk_one_block;
    size_t side, span;
    size_t tile_size; /* in doubles, with room for a vector that overruns the last row */
    size_t reach;     /* of the taps, in cells */
    int block_reach;
    size_t chain; /* points spread before their sum is set aside, to limit its rounding */
    /* The error in a pair within block_reach, apart from its position's rounding; and beyond it. */
    double near_error, far_error;
    double goal;
    const double *taps[2]; /* for the Gaussian and its slope; zero from `reach` to beyond any use */
    double coefficients[MOST_ORDER][ORDER_ROOM];
} grid;

/* Whether windows are so large that a block's points are worth sorting by cell. */
static inline bool works_by_runs(size_t dim, size_t order)
{
    return dim == MOST_GRID_AXES && order > LEAST_ORDER;
}

/* The error per pair that the grid aims for. */
double grid_goal(const problem *task);
/* Sets the dimension, the origin and the bulk. */
void grid_find_bulk(const packed *sources, grid *mesh);
/* Given those, sets the geometry for one order of window, with the guessed width. */
void grid_sketch(const problem *task, size_t order, grid *out);
/* Completes a sketch with a proved width, its taps and its error bounds. */
kdelb_status grid_complete(scope *call, const problem *task, grid *mesh);
/* The least goal that the grid's own rounding allows. */
double grid_least_goal(size_t dim);
/* The error, as a mass, for the targets of a block with this mass within reach. */
double grid_error(const grid *mesh, uint64_t key, double near_mass);

/* ---- points, sorted into blocks ---- */

/* The points of one chunk that lie in one block. */
typedef struct point_run {
    uint32_t first, count; /* in `order`; each entry there is relative to the chunk's start */
    bool is_whole_chunk;   /* nothing is sorted, as the order would be the identity */
} point_run;

/* Consecutive runs of one block: a task's worth of points. */
typedef struct point_piece {
    uint32_t block, first_run, runs, count;
} point_piece;

typedef struct bins {
    const double *points, *sorted; /* the latter in `order`, so that a run is read in one sweep */
    key_table blocks;
    const uint32_t *counts; /* by block */
    const uint16_t *order;
    const point_run *runs;
    const point_piece *pieces; /* in order of block */
    size_t piece_count, count;
} bins;

kdelb_status bins_new(scope *call, const grid *mesh, const packed *points, bins *out);

/* Some of one block's points, side by side. */
typedef struct block_points {
    const double *points;
    row_list rows;
    uint64_t key;
} block_points;

/* Room for one piece. */
typedef struct piece_room {
    double *points;
    uint32_t *rows;
    uint16_t *cells, *cell_starts; /* for sorting by cell, which takes a second half of the rest */
} piece_room;

kdelb_status piece_room_new(scope *call, const grid *mesh, const bins *sorted, piece_room *out);
block_points bins_open(const grid *mesh, const bins *sorted, const point_piece *piece,
                       const piece_room *room);

static inline block_points block_part(const grid *mesh, const block_points *whole, span part)
{
    return (block_points){whole->points + part.first * mesh->dim,
                          rows_within(whole->rows, part.first, part.count), whole->key};
}

/* ---- the convolved grid ---- */

/* The tiles after some of the axes have been convolved: level 0 is the sources' own. */
typedef struct level {
    key_table blocks;
    uint32_t *tiles; /* each block's tile number, or NO_BLOCK where no source reaches it */
    uint32_t *tile_blocks;
    size_t tile_count;
} level;

typedef struct layout {
    level levels[MOST_GRID_AXES + 1];
} layout;

typedef struct field {
    layout plan;
    const weight_table *weights;
    bool is_gradient;
    const double *near_masses;       /* by tile of the last level */
    const double *const *components; /* each a tile for every tile of the last level */
} field;

/* Finds the tiles that carry the sources to these blocks of targets. */
kdelb_status layout_new(scope *call, const grid *mesh, const bins *sources, const uint64_t *keys,
                        size_t count, layout *out);
size_t field_components(const problem *task);
size_t layout_peak_bytes(const problem *task, const grid *mesh, const layout *plan);
kdelb_status field_compute(scope *call, const problem *task, const grid *mesh, const bins *sources,
                           const layout *plan, field *out);

/* ---- costs, in seconds ---- */

double grid_point_seconds(const grid *mesh); /* to spread or to interpolate one component */
double grid_pass_seconds(const grid *mesh);  /* to convolve one tile along one axis */

/* With no tile yet counted. */
double grid_least_seconds(const problem *task, size_t targets, bool is_prepared);

/* Sketches the cheapest grid, and estimates the whole job, targets handed back included. */
kdelb_status grid_choose(scope *call, const problem *task, grid *out, double *seconds);
/* Lays out the blocks of targets that are worth their tiles, within the memory allowed. */
kdelb_status coverage_choose(scope *call, const problem *task, const grid *mesh,
                             const bins *sources, const bins *targets, layout *out);
/* Whether a field that is ready serves these targets sooner than a new one would. */
kdelb_status coverage_suffices(scope *call, const problem *task, const grid *mesh,
                               const bins *sources, const bins *targets, const layout *plan,
                               bool *suffices);

/* ---- vector code ---- */

typedef struct grid_routines {
    /* Returns whether the keys are all the same. */
    bool (*find_keys)(const grid *mesh, const double *points, size_t count, uint64_t *keys);
    /* In three dimensions: where in the tile each point's window starts. */
    void (*find_cells)(const grid *mesh, const block_points *block, uint16_t *cells);
    /* Adds the weights to a tile. `scratch` has ORDER_ROOM doubles per cell, in one dimension. */
    void (*spread)(const grid *mesh, const block_points *from, strided weights, double *tile,
                   double *scratch);
    void (*interpolate)(const grid *mesh, const block_points *at, const double *tile,
                        double *values, size_t stride);
} grid_routines;

CPU_DECLARE(const grid_routines, grid_vector);

/* Adds to `out` the tile `in`, which lies `blocks` before it on the axis, convolved along it. */
typedef void convolve_fn(const grid *mesh, const double *taps, size_t axis, int blocks,
                         const double *in, double *out);
CPU_DECLARE(convolve_fn, grid_convolve);

#endif
