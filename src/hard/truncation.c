/* An instance, or a truncation of it, as a potential. */
#include "src/hard/survey.h"

#include "lib/numeric/rounding.h"

typedef struct truncation {
    const kdelb_hard *hard;
    size_t length;
} truncation;

typedef struct evaluation {
    truncation f;
    point_batch batch;
} evaluation;

static kdelb_status answer_group(scope *call, void *state, size_t task, span rows,
                                 const surveyed_point *points, survey_room *room)
{
    (void)task;
    const evaluation *work = state;
    const block_map *map = &work->f.hard->map;
    const point_batch batch = batch_part(work->batch, rows);
    double radial[HARD_GROUP];
    for (size_t i = 0; i < rows.count; i++) {
        chain_answer answer = {.value = INFINITY, .slopes = room->slopes + i * map->blocks};
        if (!points[i].is_outside) {
            TRY(hard_answer(call, work->f.hard, work->f.length, &points[i], room, &answer));
        }
        batch.values[i] = answer.value;
        radial[i] = answer.radial;
    }
    if (!batch.gradients) {
        return KDELB_OK;
    }
    block_spread_fn *spread = CPU_SELECT(hard_block_spread);
    spread(map, batch.points, rows.count, radial, room->slopes, room->scratch, batch.gradients);
    for (size_t i = 0; i < rows.count; i++) {
        if (points[i].is_outside) {
            batch_mark_outside(batch, i);
        }
    }
    return KDELB_OK;
}

static kdelb_status evaluate(scope *call, const void *state, point_batch batch)
{
    evaluation work = {*(const truncation *)state, batch};
    return hard_survey_run(
        call, &(hard_survey){work.f.hard, batch.count, batch.points, &work, answer_group});
}

static target what_is_known(const kdelb_hard *hard, const chain *f)
{
    const hard_shape *shape = &hard->shape;
    const double lipschitz = greater(chain_lipschitz(f), shape->is_box ? 0 : 1);
    return (target){.dim = shape->dim,
                    .smoothness = f->smoothing > 0 ? 1 / f->smoothing + shape->has_quadratic : 0,
                    .lipschitz = shape->has_quadratic ? 0 : lipschitz,
                    .lower = hard->lower,
                    .upper = hard->upper};
}

static kdelb_status hard_potential(scope *call, const kdelb_hard *hard, size_t blocks,
                                   kdelb_potential **out)
{
    REQUIRE(call, out, "out is null");
    *out = NULL;
    REQUIRE(call, hard, "hard is null");
    REQUIRE(call, blocks <= hard->shape.links + 2, "blocks is %zu, but the instance has %zu",
            blocks, hard->shape.links + 2);
    const chain part = hard_truncated(&hard->shape, blocks ? blocks : SIZE_MAX);
    truncation *f = NULL;
    ALLOCATE(call, f, 1);
    *f = (truncation){hard, part.length};
    const kdelb_potential contents = {.f = {evaluate, f, hard_seconds_per_point(hard), true},
                                      .known = what_is_known(hard, &part)};
    return potential_finish(call, &contents, &hard->life, out);
}

kdelb_status kdelb_hard_potential(const kdelb_hard *hard, size_t blocks, kdelb_potential **out)
{
    scope call;
    scope_begin(&call, NULL);
    return scope_end(&call, hard_potential(&call, hard, blocks, out));
}
