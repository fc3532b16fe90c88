#include "src/kde/engines/tree/groups.h"

#include "lib/call/memory.h"
#include "lib/vector/ranges.h"
#include "src/kde/survey.h"

enum {
    LEAST_GROUPED_DIMENSION = 5,
    LEAST_GROUPED_SOURCES = 512,
    FEW_GROUPS = 32,
    MANY_GROUPS = 64,
    SOURCES_FOR_MANY_GROUPS = 1 << 17,
    SAMPLE_PER_GROUP = 16,
    REFINEMENTS = 2,
    POINTS_PER_BLOCK = 8 * TILE_ROWS,
    TASKS = 32
};

static const family_row SQUARED_DISTANCE = {.profile = PROFILE_ARGUMENT};

size_t groups_wanted(const problem *task)
{
    const frame *space = task->pairs.frame;
    const size_t sources = task->pairs.sources->working.rows;
    if (space->dim < LEAST_GROUPED_DIMENSION || sources < LEAST_GROUPED_SOURCES ||
        space->kernel.family->geometry != GEOMETRY_EUCLIDEAN) {
        return 0;
    }
    return sources < SOURCES_FOR_MANY_GROUPS ? FEW_GROUPS : MANY_GROUPS;
}

double groups_seconds(const problem *task, size_t points)
{
    return (double)points * (double)groups_wanted(task) *
           (1.2e-9 + 0.035e-9 * (double)task->pairs.frame->dim);
}

/* Covers the tile's differences, and the few operations that follow. */
static double distance_error(size_t dim)
{
    return (double)(dim + 16) * DOUBLE_ROUNDING;
}

typedef struct assignment {
    tile_sum sum; /* squared distances to the centres */
    const double *points;
    row_list rows;
    size_t rows_per_task;
    uint32_t *labels;
    double *margins; /* each task's own */
} assignment;

static void assign_point(const assignment *work, const double *squares, uint32_t *label,
                         double *margins)
{
    const size_t count = work->sum.count;
    const double error = distance_error(work->sum.pairs->frame->dim);
    size_t nearest = 0;
    for (size_t group = 1; group < count; group++) {
        nearest = squares[group] < squares[nearest] ? group : nearest;
    }
    *label = (uint32_t)nearest;
    const double own = squares[nearest] * (1 + error) + LEAST_DISTANCE;
    double *row = margins + nearest * count;
    for (size_t group = 0; group < count; group++) {
        row[group] = lesser(row[group], squares[group] * (1 - error) - own);
    }
}

static kdelb_status assign_rows(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)workspace;
    const assignment *work = shared;
    const size_t dim = work->sum.pairs->frame->dim;
    const size_t count = work->sum.count;
    const span rows = piece_at(work->rows.count, work->rows_per_task, task);
    double *margins = work->margins + task * count * count;
    for (size_t i = 0; i < count * count; i++) {
        margins[i] = INFINITY;
    }
    pair_tile pairs;
    double *gathered = NULL;
    double *squares = NULL;
    ALLOCATE_ZEROED(call, gathered, (POINTS_PER_BLOCK + 1) * dim);
    ALLOCATE(call, squares, POINTS_PER_BLOCK * count);
    TRY(tile_new(call, &work->sum, false, POINTS_PER_BLOCK, &pairs));
    for (size_t first = rows.first; first < rows.first + rows.count; first += POINTS_PER_BLOCK) {
        const size_t size = size_min(POINTS_PER_BLOCK, rows.first + rows.count - first);
        const tile_targets block = {.points = rows_gather(work->points, dim,
                                                          rows_within(work->rows, first, size),
                                                          gathered + dim),
                                    .count = size,
                                    .centre = gathered};
        tile_start(&pairs, &(tile_recipe){.exponential = exp_polynomial_within(1)}, &block, NULL,
                   NULL);
        TRY(tile_matrix(call, &pairs, (span){0, count}, squares, count));
        for (size_t i = 0; i < size; i++) {
            assign_point(work, squares + i * count, &work->labels[first + i], margins);
        }
        TRY(scope_poll(call));
    }
    return KDELB_OK;
}

kdelb_status groups_assign(scope *call, const problem *task, const group_centres *centres,
                           const double *points, row_list rows, grouping *out)
{
    *out = (grouping){0};
    if (centres->count == 0) {
        return KDELB_OK;
    }
    frame space = *task->pairs.frame;
    space.kernel = kernel_of(&SQUARED_DISTANCE, space.kernel.scale, 0);
    const pairing pairs = {.frame = &space};
    assignment work = {.sum = {.pairs = &pairs, .points = centres->points, .count = centres->count},
                       .points = points,
                       .rows = rows,
                       .rows_per_task =
                           size_max(pieces_of(rows.count, TASKS), (size_t)4 * POINTS_PER_BLOCK)};
    const size_t tasks = pieces_of(rows.count, work.rows_per_task);
    const size_t entries = centres->count * centres->count;
    ALLOCATE(call, work.labels, rows.count);
    ALLOCATE(call, work.margins, tasks * entries);
    TRY(parallel_for(call, &(job){.tasks = tasks,
                                  .seconds = groups_seconds(task, rows.count),
                                  .shared = &work,
                                  .run = assign_rows}));
    for (size_t other = 1; other < tasks; other++) {
        for (size_t i = 0; i < entries; i++) {
            work.margins[i] = lesser(work.margins[i], work.margins[other * entries + i]);
        }
    }
    *out = (grouping){work.labels, work.margins};
    return KDELB_OK;
}

/* Each centre starts at the sampled point farthest from those before it, which leaves no cluster
 * of the sample without one. */
static kdelb_status seed_centres(scope *call, const packed *sources, row_list sample, size_t count,
                                 double *centres)
{
    const size_t dim = sources->cols;
    double *nearest = NULL;
    ALLOCATE(call, nearest, sample.count);
    size_t farthest = 0;
    for (size_t group = 0; group < count; group++) {
        double *centre = centres + group * dim;
        memcpy(centre, sources->values + sample.index[farthest] * dim, dim * sizeof *centre);
        farthest = 0;
        for (size_t i = 0; i < sample.count; i++) {
            const double distance =
                distance_between(sources->values + sample.index[i] * dim, centre, dim);
            nearest[i] = group == 0 ? distance : lesser(nearest[i], distance);
            farthest = nearest[i] > nearest[farthest] ? i : farthest;
        }
    }
    return KDELB_OK;
}

/* One step of Lloyd's method, as a running mean. */
static kdelb_status refine_centres(scope *call, const problem *task, row_list sample,
                                   const group_centres *current, double *centres)
{
    const packed *sources = &task->pairs.sources->working;
    const size_t dim = sources->cols;
    grouping groups;
    TRY(groups_assign(call, task, current, sources->values, sample, &groups));
    double members[MANY_GROUPS] = {0};
    for (size_t i = 0; groups.labels && i < sample.count; i++) {
        const double share = 1 / ++members[groups.labels[i]];
        const double *restrict point = sources->values + sample.index[i] * dim;
        double *restrict centre = centres + groups.labels[i] * dim;
        for (size_t axis = 0; axis < dim; axis++) {
            centre[axis] += share * (point[axis] - centre[axis]);
        }
    }
    return KDELB_OK;
}

kdelb_status groups_choose_centres(scope *call, const problem *task, group_centres *out)
{
    const packed *sources = &task->pairs.sources->working;
    const size_t dim = sources->cols;
    const size_t count = groups_wanted(task);
    *out = (group_centres){.count = count};
    if (count == 0) {
        return KDELB_OK;
    }
    double *centres = NULL;
    ALLOCATE(call, centres, count * (dim + count));
    double *separations = centres + count * dim;
    out->points = centres;
    out->separations = separations;

    const size_t mark = memory_mark(call);
    uint32_t rows[SAMPLE_PER_GROUP * MANY_GROUPS];
    const row_list sample = {.index = rows, .count = SAMPLE_PER_GROUP * count};
    for (size_t i = 0; i < sample.count; i++) {
        rows[i] = (uint32_t)survey_position(i, sources->rows);
    }
    TRY(seed_centres(call, sources, sample, count, centres));
    for (int round = 0; round < REFINEMENTS; round++) {
        TRY(refine_centres(call, task, sample, out, centres));
    }
    memory_release(call, mark);
    const double stretch = task->pairs.frame->kernel.stretch * (1 + distance_error(dim));
    for (size_t i = 0; i < count * count; i++) {
        separations[i] =
            stretch * distance_between(centres + i / count * dim, centres + i % count * dim, dim) +
            LEAST_DISTANCE;
    }
    return KDELB_OK;
}

double groups_gap(const group_centres *centres, const grouping *targets, size_t target_group,
                  const grouping *sources, size_t source_group)
{
    if (centres->count == 0) {
        return 0;
    }
    const size_t outward = target_group * centres->count + source_group;
    const double margin =
        targets->margins[outward] + sources->margins[source_group * centres->count + target_group];
    return greater(margin, 0) / (2 * centres->separations[outward]);
}
