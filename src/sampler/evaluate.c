/* The chains' queries. A values-only potential is differenced along the metric's axes, where one
 * step suits every direction however the target is scaled. Such a gradient is a fixed function of
 * the point, so Metropolis's rule corrects its error. */
#include "src/sampler/warp.h"

enum {
    COORDINATES_PER_BATCH = 1 << 20
};

typedef struct differences {
    size_t axes; /* differenced in one batch */
    double *units, *offsets;
    double *points, *values;
} differences;

static kdelb_status ask(scope *call, const kdelb_sampler *sampler, size_t count,
                        const double *points, double *values, double *gradients)
{
    const size_t dim = sampler->dim;
    const size_t cost = gradients && sampler->known->values_only ? 2 * dim + 1 : 1;
    const size_t batch = size_clamp(meter_max_batch(sampler->oracle) / cost, 1, count);
    for (size_t first = 0; first < count; first += batch) {
        TRY(scope_poll(call));
        TRY(meter_query(call, sampler->oracle, size_min(batch, count - first), points + first * dim,
                        values + first, gradients ? gradients + first * dim : NULL));
    }
    return KDELB_OK;
}

kdelb_status sampler_query(scope *call, const kdelb_sampler *sampler, size_t count,
                           const double *points, double *values, double *gradients)
{
    if (!warp_is_in_use(sampler)) {
        return ask(call, sampler, count, points, values, gradients);
    }
    double *unwarped = NULL;
    ALLOCATE(call, unwarped, count * sampler->dim);
    warp_undo(sampler->warp, count, sampler->dim, points, unwarped);
    TRY(ask(call, sampler, count, unwarped, values, gradients));
    warp_answers(sampler->warp, (point_batch){count, sampler->dim, points, values, gradients});
    memory_free(call, unwarped);
    return KDELB_OK;
}

kdelb_status sampler_prepare_gradients(scope *call, kdelb_sampler *sampler)
{
    if (!sampler->known->values_only) {
        return KDELB_OK;
    }
    const size_t dim = sampler->dim;
    differences *work = NULL;
    ALLOCATE(call, work, 1);
    work->axes = size_clamp(COORDINATES_PER_BATCH / (sampler->count * dim), 1, dim);
    ALLOCATE(call, work->units, work->axes * dim);
    ALLOCATE(call, work->offsets, work->axes * dim);
    ALLOCATE(call, work->points, (work->axes + 1) * sampler->count * dim);
    ALLOCATE(call, work->values, (work->axes + 1) * sampler->count);
    sampler->differences = work;
    return KDELB_OK;
}

/* The first batch ends with the points themselves. */
static kdelb_status difference_along(scope *call, const kdelb_sampler *sampler, ensemble at,
                                     span axes)
{
    const differences *work = sampler->differences;
    const size_t dim = sampler->dim;
    const size_t count = sampler->count;
    const size_t moved = count * axes.count;
    row_clear(work->units, axes.count * dim);
    for (size_t i = 0; i < axes.count; i++) {
        work->units[i * dim + axes.first + i] = sampler->difference_step;
    }
    metric_forward(&sampler->map, axes.count, work->units, work->offsets);
    const row_routines *const routines = row_routines_in_use();
    for (size_t chain = 0; chain < count; chain++) {
        double *points = work->points + chain * axes.count * dim;
        row_copy(work->offsets, points, axes.count * dim);
        for (size_t i = 0; i < axes.count; i++) {
            routines->add(1, at.points + chain * dim, points + i * dim, dim);
        }
    }
    const size_t centres = axes.first == 0 ? count : 0;
    row_copy(at.points, work->points + moved * dim, centres * dim);
    TRY(sampler_query(call, sampler, moved + centres, work->points, work->values, NULL));
    row_copy(work->values + moved, at.values, centres);
    for (size_t chain = 0; chain < count; chain++) {
        for (size_t i = 0; i < axes.count; i++) {
            const double rise = work->values[chain * axes.count + i] - at.values[chain];
            const double slope = rise / sampler->difference_step;
            at.gradients[chain * dim + axes.first + i] = isfinite(slope) ? slope : 0;
        }
    }
    return KDELB_OK;
}

kdelb_status sampler_evaluate(scope *call, const kdelb_sampler *sampler, ensemble at, double *room)
{
    if (!sampler->differences) {
        TRY(sampler_query(call, sampler, sampler->count, at.points, at.values, room));
        metric_transposed(&sampler->map, sampler->count, room, at.gradients);
        return KDELB_OK;
    }
    const size_t axes = sampler->differences->axes;
    for (size_t piece = 0; piece * axes < sampler->dim; piece++) {
        TRY(difference_along(call, sampler, at, piece_at(sampler->dim, axes, piece)));
    }
    return KDELB_OK;
}
