/* The domain, as bounds on levels: first the coordinates, then a x for each oblique face. */
#ifndef KDELB_SAMPLER_WALLS_H
#define KDELB_SAMPLER_WALLS_H

#include "lib/numeric/random.h"
#include "src/oracle/meter.h"
#include "src/sampler/metric.h"

typedef struct walls {
    bool exist;
    size_t dim, faces, levels;
    double *lower, *upper; /* of each level, infinite where there is no wall */
    double *normals;       /* faces x dim, each with its largest entry near 1 */
} walls;

/* A face along one axis becomes a side of the box. Refuses a box that is empty or flat. */
kdelb_status walls_new(scope *call, const target *known, walls *out);

/* The levels of `count` points, into count x domain->levels. `room` holds count x faces. */
void walls_levels(const walls *domain, size_t count, const double *points, double *room,
                  double *out);

/* What rounding may add to a face's b - a x. */
double walls_rounding(const walls *domain, size_t face, const double *point);
double walls_slack(const walls *domain, size_t face, const double *point);

/* A point on a wall, or within rounding of a face, is inside but not strictly. */
bool walls_contain(const walls *domain, const double *point, bool is_strict);

/* Moves a point of the domain by `offset`, shortened so that it stays inside. */
void walls_move_inside(const walls *domain, double *offset, double *point);

/* A point strictly inside, near the origin. Refuses a domain that is empty or flat. */
kdelb_status walls_find_interior(scope *call, const walls *domain, double *point);

/* A unit of length near a coordinate: 1, unless so large a coordinate would round that away. */
double walls_unit_at(double coordinate);

#endif
