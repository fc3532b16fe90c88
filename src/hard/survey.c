#include "src/hard/survey.h"

#include "lib/numeric/rounding.h"

/* Past these squares a block sum's square could overflow. No finite point has them once scaled. */
static const double GREATEST_SQUARES = 0x1p960;
static const double SMALL_SCALE = 0x1p-560;
/* A difference of squares that keeps this share has lost only four bits. */
static const double LEAST_SHARE_LEFT = 1.0 / 16;

static size_t points_per_task(const block_map *map)
{
    return pieces_of(COORDINATES_PER_TASK, map->dim * map->group) * map->group;
}

size_t hard_survey_tasks(const hard_survey *work)
{
    return pieces_of(work->count, points_per_task(&work->hard->map));
}

static kdelb_status make_room(scope *call, const void *shared, void *workspace)
{
    const hard_survey *work = shared;
    const block_map *map = &work->hard->map;
    survey_room *room = workspace;
    const size_t group = size_min(map->group, work->count);
    TRY(chain_workspace_new(call, &work->hard->shape.whole, &room->solver));
    ALLOCATE(call, room->scratch, block_scratch_size(map));
    ALLOCATE_ZEROED(call, room->sums, (2 * group + 1) * map->blocks);
    room->slopes = room->sums + group * map->blocks;
    return KDELB_OK;
}

static kdelb_status scale_down(scope *call, const block_map *map, survey_room *room,
                               surveyed_point *point)
{
    double *scaled = NULL;
    ALLOCATE(call, scaled, map->dim);
    for (size_t j = 0; j < map->dim; j++) {
        scaled[j] = point->x[j] * SMALL_SCALE;
    }
    point->x = scaled;
    point->scale = SMALL_SCALE;
    CPU_SELECT(hard_block_sums)(map, scaled, 1, room->scratch, &point->summary);
    return KDELB_OK;
}

static kdelb_status survey_group(scope *call, const hard_survey *work, size_t task, span rows,
                                 survey_room *room)
{
    const block_map *map = &work->hard->map;
    const double *first = work->points + rows.first * map->dim;
    block_summary summaries[HARD_GROUP];
    surveyed_point points[HARD_GROUP];
    for (size_t i = 0; i < rows.count; i++) {
        summaries[i].sums = room->sums + i * map->blocks;
    }
    CPU_SELECT(hard_block_sums)(map, first, rows.count, room->scratch, summaries);
    for (size_t i = 0; i < rows.count; i++) {
        surveyed_point *point = &points[i];
        *point = (surveyed_point){first + i * map->dim, summaries[i], 1,
                                  work->hard->shape.is_box && summaries[i].peak > 1};
        if (!point->is_outside && point->summary.squares > GREATEST_SQUARES) {
            TRY(scale_down(call, map, room, point));
        }
        point->is_outside |= !isfinite(point->summary.squares);
    }
    return work->visit(call, work->state, task, rows, points, room);
}

static kdelb_status run_task(scope *call, const void *shared, void *workspace, size_t task)
{
    const hard_survey *work = shared;
    const block_map *map = &work->hard->map;
    const span all = piece_at(work->count, points_per_task(map), task);
    for (size_t done = 0; done < all.count; done += map->group) {
        const span rows = {all.first + done, size_min(map->group, all.count - done)};
        TRY(survey_group(call, work, task, rows, workspace));
    }
    return KDELB_OK;
}

kdelb_status hard_survey_run(scope *call, const hard_survey *work)
{
    return parallel_for(call,
                        &(job){.tasks = hard_survey_tasks(work),
                               .seconds = hard_seconds_per_point(work->hard) * (double)work->count,
                               .shared = work,
                               .set_up = make_room,
                               .workspace_size = sizeof(survey_room),
                               .run = run_task});
}

/* The squares that are left once the chain's blocks have their means removed. They matter only
 * beyond the radius, so only there is a difference that has cancelled replaced by a second pass. */
static double rest_of(const kdelb_hard *hard, const chain *f, const surveyed_point *point)
{
    const double *sums = point->summary.sums;
    const double squares = point->summary.squares;
    double in_means = 0;
    for (size_t i = 0; i < f->length; i++) {
        in_means += sums[i] * sums[i];
    }
    const double rest = squares - in_means / f->block_size;
    if (f->smoothing == 0 || rest >= LEAST_SHARE_LEFT * squares ||
        squares <= f->radius * f->radius) {
        return greater(rest, 0);
    }
    twofold total = {0, 0};
    for (size_t j = 0; j < hard->shape.dim; j++) {
        const size_t block = (size_t)hard->partition[j];
        const double left = point->x[j] - (block < f->length ? sums[block] / f->block_size : 0);
        accumulate(&total, left * left);
    }
    return twofold_value(total);
}

kdelb_status hard_answer(scope *call, const kdelb_hard *hard, size_t length,
                         const surveyed_point *point, survey_room *room, chain_answer *answer)
{
    const double scale = point->scale;
    chain f = hard_truncated(&hard->shape, length);
    f.threshold *= scale;
    f.radius *= scale;
    f.smoothing *= scale;
    const chain_point x = {point->summary.sums, point->summary.squares, rest_of(hard, &f, point)};
    TRY(chain_solve(call, &f, x, &room->solver, answer));
    answer->value /= scale;
    answer->radial *= scale;
    if (hard->shape.has_quadratic) {
        answer->value += x.squares / 2 / scale / scale;
        answer->radial += 1;
    }
    return KDELB_OK;
}
