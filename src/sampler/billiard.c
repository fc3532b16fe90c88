#include "src/sampler/billiard.h"

#include "lib/call/memory.h"
#include "src/sampler/rows.h"

enum {
    CACHED_NUMBERS = 1 << 22,
    /* In whitened coordinates a flight across the target meets each axis's walls about once. */
    MOST_FOLDS = 16,
    SPARE_REFLECTIONS = 64,
    REFLECTIONS_PER_AXIS = 8
};

kdelb_status billiard_new(scope *call, const walls *domain, const metric *map, size_t count,
                          billiard *out)
{
    *out = (billiard){.domain = domain, .map = map};
    ALLOCATE_ZEROED(call, out->impulses, 2 * domain->levels);
    if (!domain->exist || (domain->faces == 0 && !map->factor)) {
        return KDELB_OK;
    }
    const size_t width = domain->levels + domain->dim;
    out->slots = size_clamp(CACHED_NUMBERS / width, 1, domain->levels);
    ALLOCATE(call, out->levels, size_product(count, domain->levels));
    ALLOCATE(call, out->rates, size_product(count, domain->levels));
    ALLOCATE(call, out->room, size_product(count, domain->faces) + domain->dim);
    ALLOCATE(call, out->motion, width);
    ALLOCATE(call, out->cached, out->slots);
    ALLOCATE(call, out->responses, out->slots * width);
    billiard_forget(out);
    return KDELB_OK;
}

void billiard_forget(billiard *table)
{
    for (size_t slot = 0; slot < table->slots; slot++) {
        table->cached[slot] = SIZE_MAX;
    }
}

/* With n the level's normal: the levels of S S^T n, and then S^T n. */
static const double *response_to(billiard *table, size_t level)
{
    const walls *domain = table->domain;
    const size_t dim = domain->dim;
    const size_t slot = level < table->slots ? level : level % table->slots;
    double *response = table->responses + slot * (domain->levels + dim);
    if (table->cached[slot] == level) {
        return response;
    }
    table->cached[slot] = level;
    double *vector = table->room;
    if (level < dim) {
        row_clear(vector, dim);
        vector[level] = 1;
    } else {
        row_copy(domain->normals + (level - dim) * dim, vector, dim);
    }
    metric_transposed(table->map, 1, vector, response + domain->levels);
    metric_forward(table->map, 1, response + domain->levels, vector);
    walls_levels(domain, 1, vector, vector + dim, response);
    return response;
}

/* Under a diagonal metric, a side of the box changes the motion along its own axis alone. */
static void reverse_axis(billiard *table, size_t axis)
{
    const walls *domain = table->domain;
    const double rate = table->motion[axis];
    double *momentum = &table->motion[domain->levels + axis];
    for (size_t face = 0; face < domain->faces; face++) {
        table->motion[domain->dim + face] -= 2 * rate * domain->normals[face * domain->dim + axis];
    }
    table->motion[axis] = -rate;
    *momentum = -*momentum;
    table->impulses[2 * axis + (rate > 0)] += 2 * fabs(*momentum) / table->map->scale[axis];
}

/* From wall to wall, with the rates and momentum in table->motion. */
static bool bounce(billiard *table, double time, double *levels)
{
    const walls *domain = table->domain;
    const row_routines *const routines = row_routines_in_use();
    const flight path = {domain->levels, levels, table->motion, domain->lower, domain->upper};
    for (size_t left = SPARE_REFLECTIONS + REFLECTIONS_PER_AXIS * domain->dim; left > 0; left--) {
        const size_t met = routines->fly(&path, &time);
        if (met == domain->levels) {
            return true;
        }
        if (met < domain->dim && !table->map->is_dense) {
            reverse_axis(table, met);
            continue;
        }
        const double *response = response_to(table, met);
        const double impulse = 2 * path.rate[met] / response[met];
        if (!isfinite(impulse)) {
            return false;
        }
        table->impulses[2 * met + (impulse > 0)] += fabs(impulse);
        routines->add(-impulse, response, table->motion, domain->levels + domain->dim);
    }
    return false;
}

/* In a box under a diagonal metric each axis reflects by itself, so a flight that has ignored the
 * walls can be folded back afterwards. */
static bool fold(billiard *table, double *point, double *momentum)
{
    const walls *domain = table->domain;
    const row_routines *const routines = row_routines_in_use();
    const flight path = {domain->dim, point, NULL, domain->lower, domain->upper};
    for (size_t axis = routines->find_stray(&path, 0); axis < domain->dim;
         axis = routines->find_stray(&path, axis + 1)) {
        for (size_t folds = 0; point[axis] < path.lower[axis] || point[axis] > path.upper[axis];
             folds++) {
            if (folds == MOST_FOLDS) {
                return false;
            }
            const bool is_above = point[axis] > path.upper[axis];
            const double wall = is_above ? path.upper[axis] : path.lower[axis];
            point[axis] = wall - (point[axis] - wall);
            momentum[axis] = -momentum[axis];
            table->impulses[2 * axis + is_above] +=
                2 * fabs(momentum[axis]) / table->map->scale[axis];
        }
    }
    return true;
}

kdelb_status billiard_fly(scope *call, billiard *table, size_t count, double *times, double *points,
                          double *momenta, const double *velocities)
{
    const walls *domain = table->domain;
    const size_t dim = domain->dim;
    const size_t levels = domain->levels;
    if (!domain->exist || (domain->faces == 0 && !table->map->is_dense)) {
        const row_routines *const routines = row_routines_in_use();
        for (size_t row = 0; row < count; row++) {
            routines->add(times[row], velocities + row * dim, points + row * dim, dim);
            if (domain->exist && !fold(table, points + row * dim, momenta + row * dim)) {
                times[row] = NAN;
            }
        }
        return KDELB_OK;
    }
    walls_levels(domain, count, points, table->room, table->levels);
    walls_levels(domain, count, velocities, table->room, table->rates);
    for (size_t row = 0; row < count; row++) {
        TRY(scope_poll(call));
        row_copy(table->rates + row * levels, table->motion, levels);
        row_copy(momenta + row * dim, table->motion + levels, dim);
        if (times[row] > 0 && !bounce(table, times[row], table->levels + row * levels)) {
            times[row] = NAN;
        }
        row_copy(table->levels + row * levels, points + row * dim, dim);
        row_copy(table->motion + levels, momenta + row * dim, dim);
    }
    return KDELB_OK;
}
