/* The linear map x = S z from whitened coordinates, in which the target is about as wide in every
 * direction. It is diagonal, or that times a stretch along a few directions, or triangular. */
#ifndef KDELB_SAMPLER_METRIC_H
#define KDELB_SAMPLER_METRIC_H

#include "lib/numeric/panels.h"

enum {
    MOST_DENSE_DIMENSIONS = 1024, /* learning one costs dim^3, about a second here */
    MOST_STRETCHES = 32
};

typedef struct metric {
    size_t dim;
    double *scale; /* the diagonal, unless the metric is dense */

    size_t rank;
    double *directions; /* rank x dim, orthonormal; null if there is no room for any */
    double stretches[MOST_STRETCHES];

    bool is_dense;
    double *factor;           /* S, lower triangular; null if there is no room for it */
    panels forward, backward; /* S^T and S, packed */
} metric;

/* The identity, with room for the forms that it may take later. */
kdelb_status metric_new(scope *call, size_t dim, bool may_stretch, bool may_be_dense, metric *out);

/* These map `count` rows. The first two write to `out`, which is apart from `rows`. */
void metric_forward(const metric *map, size_t count, const double *rows, double *out); /* S z */
void metric_transposed(const metric *map, size_t count, const double *rows,
                       double *out);                               /* S^T g */
void metric_whiten(const metric *map, size_t count, double *rows); /* S^-1 x */

/* Whether all its entries, stretches apart, are numbers of at most this size. */
bool metric_is_within(const metric *map, double bound);

/* Applies the stretches alone, or their inverse. */
void metric_stretch(const metric *map, bool is_inverse, size_t count, double *rows);

/* Multiplies S on the right by a diagonal. For a metric without stretches. */
void metric_rescale(metric *map, const double *scales);
/* The same by a lower triangular matrix, which makes it dense. */
void metric_compose(metric *map, const double *triangle);

/* Replaces each row r by triangle^-1 r. */
void metric_solve(const double *triangle, size_t dim, size_t count, double *rows);

#endif
