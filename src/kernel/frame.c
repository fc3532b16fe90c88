#include "src/kernel/frame.h"

#include <stdlib.h>

#include "lib/array/check.h"
#include "lib/call/memory.h"
#include "lib/call/parallel.h"
#include "lib/vector/ranges.h"
#include "src/kernel/twofold.h"

enum {
    ORIGIN_SAMPLE = 15,
    /* With stretch within 2^100 of 1 and scaled coordinates below GREATEST_COORDINATE, no square
     * or sum of squares overflows. */
    GREATEST_STRETCH_EXPONENT = 100,
    MAP_STEPS_PER_TASK = 1 << 15
};

static const double GREATEST_COORDINATE = 1e100;
static const double SECONDS_PER_MAP_STEP = 1.5e-9;

void points_sample_median(const packed *points, double *origin)
{
    for (size_t axis = 0; points->rows > 0 && axis < points->cols; axis++) {
        double sample[ORIGIN_SAMPLE];
        for (size_t i = 0; i < ORIGIN_SAMPLE; i++) {
            double value = points->values[i * points->rows / ORIGIN_SAMPLE * points->cols + axis];
            for (size_t at = 0; at < i; at++) {
                const double held = sample[at];
                sample[at] = lesser(held, value);
                value = greater(held, value);
            }
            sample[i] = value;
        }
        origin[axis] = sample[ORIGIN_SAMPLE / 2];
    }
}

/* Moves a power of two from the kernel's scale into the map. */
static kdelb_status set_scaling_map(scope *call, frame *space)
{
    const int exponent = ilogb(space->given.stretch);
    const int power = space->given.family->geometry == GEOMETRY_MANHATTAN ? 1 : 2;
    twofold *map = NULL;
    ALLOCATE(call, map, space->dim);
    for (size_t axis = 0; axis < space->dim; axis++) {
        map[axis] = (twofold){ldexp(1, exponent), 0};
    }
    space->map = map;
    space->kernel = kernel_rescaled(&space->given, ldexp(space->given.scale, -power * exponent));
    return KDELB_OK;
}

typedef struct mapping {
    twofold_map map;
    size_t rows_per_task;
} mapping;

static kdelb_status map_rows(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)workspace;
    const mapping *work = shared;
    double *scratch = NULL;
    ALLOCATE(call, scratch, TWOFOLD_SCRATCH_PER_AXIS * work->map.points->cols);
    CPU_SELECT(twofold_map_rows)
    (&work->map, piece_at(work->map.points->rows, work->rows_per_task, task), scratch);
    return KDELB_OK;
}

kdelb_status frame_map(scope *call, const frame *space, const double *origin, const packed *points,
                       packed *mapped)
{
    const size_t dim = space->dim;
    const size_t steps = space->is_diagonal ? dim : dim * (dim + 1) / 2;
    mapping work = {.map = {space->map, space->is_diagonal, origin, points, NULL, NULL},
                    .rows_per_task = size_max(MAP_STEPS_PER_TASK / steps, 64)};
    double *box = NULL;
    ALLOCATE(call, box, 2 * dim);
    ALLOCATE(call, work.map.values, points->rows * dim);
    ALLOCATE(call, work.map.residuals, points->rows * dim);
    TRY(parallel_for(call, &(job){.tasks = pieces_of(points->rows, work.rows_per_task),
                                  .seconds = SECONDS_PER_MAP_STEP * (double)(points->rows * steps),
                                  .shared = &work,
                                  .run = map_rows}));
    const bool is_finite = column_ranges(work.map.values, points->rows, dim, box, box + dim);
    *mapped = (packed){.values = work.map.values,
                       .residuals = work.map.residuals,
                       .rows = points->rows,
                       .cols = dim,
                       .least = box,
                       .greatest = box + dim,
                       .exceeds_double = points->exceeds_double || !is_finite};
    return KDELB_OK;
}

static kdelb_status place_packed(scope *call, const frame *space, point_set *placed)
{
    packed *points = &placed->working;
    if (points->rows == 0) {
        return KDELB_OK;
    }
    placed->is_finer_than_double = points->residuals != NULL;
    if (space->origin) {
        const packed unmapped = *points;
        TRY(frame_map(call, space, space->origin, &unmapped, points));
    }
    placed->is_wild = points->exceeds_double;
    for (size_t axis = 0; axis < space->dim; axis++) {
        const double extent = greater(-points->least[axis], points->greatest[axis]);
        placed->is_wild |= !(extent * space->kernel.stretch <= GREATEST_COORDINATE);
    }
    return KDELB_OK;
}

kdelb_status frame_place(scope *call, const frame *space, const char *name, kdelb_array points,
                         point_set *placed)
{
    *placed = (point_set){.given = points};
    TRY(pack(call, name, points, &placed->working));
    return space->dim > 0 ? place_packed(call, space, placed) : KDELB_OK;
}

/* |W| |origin|, which bounds what the inputs' own residual errors become. */
static double mapped_offset(const frame *space)
{
    double total = 0;
    const size_t entries = space->is_diagonal ? space->dim : space->dim * space->dim;
    for (size_t entry = 0; entry < entries; entry++) {
        total += fabs(space->map[entry].high * space->origin[entry % space->dim]);
    }
    return total * space->kernel.stretch;
}

kdelb_status frame_new(scope *call, const kdelb_kernel *kernel, kdelb_array covariance,
                       const char *name, kdelb_array sources, frame *out, point_set *placed)
{
    const size_t dim = sources.rows > 0 ? sources.cols : 0;
    *out = (frame){.dim = dim,
                   .given = *kernel,
                   .kernel = *kernel,
                   .covariance = covariance,
                   .is_diagonal = true,
                   .noise = TWOFOLD_ROUNDING};
    *placed = (point_set){.given = sources};
    TRY(pack(call, name, sources, &placed->working));
    const bool can_move = kernel->family->geometry != GEOMETRY_DOT;
    if (covariance.type != KDELB_NONE) {
        TRY(frame_whiten(call, out));
    } else if (dim > 0 && (abs(ilogb(kernel->stretch)) > GREATEST_STRETCH_EXPONENT ||
                           (can_move && placed->working.residuals))) {
        TRY(set_scaling_map(call, out));
    }
    if (out->map) {
        double *origin = NULL;
        ALLOCATE_ZEROED(call, origin, dim);
        if (can_move) {
            points_sample_median(&placed->working, origin);
        }
        out->origin = origin;
        out->offset = mapped_offset(out);
    }
    return place_packed(call, out, placed);
}

double frame_size_of(const frame *space, const double *point)
{
    double size = 0;
    for (size_t axis = 0; axis < space->dim; axis++) {
        size += fabs(point[axis]);
    }
    return size * space->kernel.stretch;
}

static double greatest_norm(const packed *points)
{
    double greatest = 0;
    for (size_t row = 0; row < points->rows; row++) {
        const double *point = points->values + row * points->cols;
        double square = 0;
        for (size_t axis = 0; axis < points->cols; axis++) {
            square += point[axis] * point[axis];
        }
        greatest = greater(greatest, square);
    }
    return sqrt(greatest);
}

pairing pairing_of(const frame *space, const point_set *sources, const point_set *targets)
{
    const packed *from = &sources->working;
    const packed *to = &targets->working;
    pairing pairs = {space, sources, targets, from->residuals || to->residuals, 0};
    if (space->kernel.family->geometry == GEOMETRY_DOT) {
        pairs.reach = greatest_norm(from);
    } else {
        for (size_t axis = 0; to->rows > 0 && axis < space->dim; axis++) {
            pairs.reach += greater(from->greatest[axis] - to->least[axis],
                                   to->greatest[axis] - from->least[axis]);
        }
    }
    pairs.reach = pairs.reach * space->kernel.stretch * BOUND_SLACK + LEAST_DISTANCE;
    return pairs;
}

/* Each point is off by `error` times its size, and a source is no larger than the target plus r. */
drift pairing_drift(const pairing *pairs, double size, bool with_residuals)
{
    if (!pairs->is_rounded) {
        return (drift){.distance = LEAST_DISTANCE};
    }
    const frame *space = pairs->frame;
    const double error = space->noise + (with_residuals ? 0 : DOUBLE_ROUNDING);
    if (space->kernel.family->geometry == GEOMETRY_DOT) {
        return (drift){.square = 2 * error * size * pairs->reach + LEAST_DISTANCE};
    }
    const bool has_offset =
        pairs->sources->is_finer_than_double || pairs->targets->is_finer_than_double;
    const double from_offset = has_offset ? space->noise * space->offset : 0;
    return (drift){.distance = 2 * (error * size + from_offset) + LEAST_DISTANCE,
                   .relative = error + space->distortion};
}
