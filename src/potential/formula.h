/* What a potential is made of: a formula, a domain, and what is known about them. */
#ifndef KDELB_POTENTIAL_FORMULA_H
#define KDELB_POTENTIAL_FORMULA_H

#include <math.h>

#include <kdelb/potential.h>

#include "lib/array/check.h"
#include "lib/call/counted.h"
#include "lib/numeric/panels.h"
#include "src/potential/passes.h"

enum {
    MOST_POTENTIAL_DIMENSIONS = INT32_MAX,
    COORDINATES_PER_TASK = 1 << 16 /* for work that is one pass over the points */
};

/* All that a sampler may know without a query. */
typedef struct target {
    size_t dim;
    double smoothness, lipschitz; /* zero: not known */
    bool values_only;
    const double *lower, *upper; /* both null, or dim each, with infinite sides allowed */
    size_t faces;                /* of a x <= b, row-major faces x dim */
    const double *a, *b;
} target;

/* Row-major points, and room for their answers. `gradients` may be null. */
typedef struct point_batch {
    size_t count, dim;
    const double *points;
    double *values, *gradients;
} point_batch;

static inline point_batch batch_part(point_batch batch, span rows)
{
    return (point_batch){rows.count, batch.dim, batch.points + rows.first * batch.dim,
                         batch.values + rows.first,
                         batch.gradients ? batch.gradients + rows.first * batch.dim : NULL};
}

static inline void batch_mark_outside(point_batch batch, size_t row)
{
    batch.values[row] = INFINITY;
    if (batch.gradients) {
        memset(batch.gradients + row * batch.dim, 0, batch.dim * sizeof *batch.gradients);
    }
}

typedef struct formula {
    /* Of at least one point. What it allocates is freed for it. */
    kdelb_status (*evaluate)(scope *call, const void *state, point_batch batch);
    const void *state;
    double seconds_per_point;
    /* Whether it may be shown points outside the domain, or not finite. The latter then have no
     * finite value, which spares a large batch the pass that would check it. */
    bool takes_any_point;
} formula;

struct kdelb_potential {
    counted life;
    formula f;
    target known;
    /* Whether the domain must be tested. A formula with a domain of its own tests that itself. */
    bool is_restricted;
    panels face_normals; /* the transpose of known.a; empty if the faces are few */
};

/* Ends a constructor: the new potential takes the scope's memory, and retains `kept` if any. */
kdelb_status potential_finish(scope *call, const kdelb_potential *contents, const counted *kept,
                              kdelb_potential **out);

/* The formula inside the domain, and +infinity with a zero gradient outside it. */
kdelb_status potential_evaluate(scope *call, const kdelb_potential *potential, point_batch batch);

/* An estimate for one thread. */
double potential_seconds(const kdelb_potential *potential, size_t count);

/* How far a point of the domain may move down and up each axis, and stay in it. */
void potential_room(const target *known, const double *point, double *down, double *up);

/* That argument `name` gives a number of dimensions that a potential may have. */
kdelb_status potential_check_dim(scope *call, const char *name, size_t dim);

static inline bool potential_reads_in_place(kdelb_array array)
{
    return array.type == KDELB_F64 && array_is_row_major(array);
}

/* A checked array as row-major doubles, in place if possible. Refuses NaN and infinity. */
kdelb_status potential_read(scope *call, const char *name, kdelb_array array, const double **out);

/* An upper bound on the eigenvalues of a finite symmetric matrix, which it destroys. */
kdelb_status potential_greatest_eigenvalue(scope *call, double *matrix, size_t order, double *out);

#endif
