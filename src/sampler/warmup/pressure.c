/* Walls, as a force that the metric can learn from.
 *
 * Without walls, Cov(x, gradient) is the identity. With them, the divergence theorem leaves a
 * remainder, of which a wall bears its density times its distance from the mean. A spring along
 * the wall's normal, of that stiffness over the level's variance, makes it up. A wall that is
 * redundant, or that the target hardly touches, so bears nothing. */
#include "src/sampler/warmup/window.h"

enum {
    ROWS_AT_ONCE = 32
};

/* A wall that no chain has met still counts as this share of a logarithmic barrier, so that the
 * metric does not outgrow the domain. */
static const double BARRIER_SHARE = 0.125;

static void set_stiffness(const walls *domain, const double *mean_levels, const double *densities,
                          double *variances)
{
    const double barrier_share = fmin(BARRIER_SHARE, (double)domain->dim / (double)domain->levels);
    for (size_t level = 0; level < domain->levels; level++) {
        const double distances[2] = {mean_levels[level] - domain->lower[level],
                                     domain->upper[level] - mean_levels[level]};
        double load = 0;
        double barrier = 0;
        for (size_t side = 0; side < 2; side++) {
            if (isfinite(distances[side]) && distances[side] > 0) {
                load += densities[2 * level + side] * distances[side];
                barrier += barrier_share / distances[side] / distances[side];
            }
        }
        /* A log-concave density puts a load of at most 1 on the walls of one level. */
        const double stiffness = fmax(fmin(load, 1) / variances[level], barrier);
        variances[level] = isfinite(stiffness) ? stiffness : 0;
    }
}

kdelb_status window_add_walls(scope *call, const kdelb_sampler *sampler, const double *mean,
                              const double *densities, window *seen)
{
    const walls *domain = &sampler->domain;
    const size_t dim = domain->dim;
    const size_t count = window_rows(seen);
    const size_t mark = memory_mark(call);
    double *stiffness = NULL;
    double *levels = NULL;
    double *room = NULL;
    double *forces = NULL;
    ALLOCATE_ZEROED(call, stiffness, domain->levels);
    ALLOCATE(call, levels, ROWS_AT_ONCE * domain->levels);
    ALLOCATE(call, room, ROWS_AT_ONCE * domain->levels);
    ALLOCATE(call, forces, ROWS_AT_ONCE * dim);
    for (size_t piece = 0; piece * ROWS_AT_ONCE < count; piece++) {
        const span some = piece_at(count, ROWS_AT_ONCE, piece);
        walls_levels(domain, some.count, seen->points + some.first * dim, room, levels);
        window_mean_squares(levels, (span){0, some.count}, domain->levels, room);
        row_add((double)some.count / (double)count, room, stiffness, domain->levels);
    }
    walls_levels(domain, 1, mean, room, levels);
    set_stiffness(domain, levels, densities, stiffness);

    const row_routines *const routines = row_routines_in_use();
    for (size_t piece = 0; piece * ROWS_AT_ONCE < count; piece++) {
        const span some = piece_at(count, ROWS_AT_ONCE, piece);
        walls_levels(domain, some.count, seen->points + some.first * dim, room, levels);
        for (size_t row = 0; row < some.count; row++) {
            const double *stretch = levels + row * domain->levels;
            routines->multiply(stiffness, stretch, forces + row * dim, dim);
            routines->multiply(stiffness + dim, stretch + dim, room + row * domain->faces,
                               domain->faces);
        }
        if (domain->faces > 0) {
            sampler_product(as_stored(room, some.count, domain->faces),
                            as_stored(domain->normals, domain->faces, dim), 1, forces);
        }
        metric_transposed(&sampler->map, some.count, forces, room);
        row_add(1, room, seen->gradients + some.first * dim, some.count * dim);
    }
    memory_release(call, mark);
    return KDELB_OK;
}
