/* Working coordinates: the doubles that the fast paths see in place of the caller's points.
 *
 * Usually they are the caller's own. A bandwidth matrix, an extreme scale, or sources that are not
 * doubles call for z = W (x - origin), which is then carried to twice double's precision. */
#ifndef KDELB_SRC_FRAME_H
#define KDELB_SRC_FRAME_H

#include "lib/array/pack.h"
#include "src/kernel/family.h"

enum {
    MOST_COVARIANCE_DIMENSIONS = 1 << 13
};

/* Squares of smaller scaled distances may underflow, so every drift includes this much. */
static const double LEAST_DISTANCE = 1e-120;

typedef struct frame {
    size_t dim;
    kdelb_kernel given;     /* of the caller's points, exactly whitened if there is a covariance */
    kdelb_kernel kernel;    /* of working coordinates */
    kdelb_array covariance; /* none, 1 x 1, 1 x dim or dim x dim */
    const double *origin;   /* null when there is no map */
    const twofold *map;     /* W: its diagonal, or else all of it, lower triangular */
    bool is_diagonal;
    const double *factor; /* about the inverse of a W that is not diagonal */
    double distortion;    /* relative error of a distance under W */
    double noise;         /* error of a twofold point, relative to offset + |z| */
    double offset;        /* counts only for points that are not doubles */
} frame;

typedef struct point_set {
    kdelb_array given;
    packed working;
    /* Too large or too fine for any fast path, so that `working` is not to be used. */
    bool is_wild;
    bool is_finer_than_double; /* as given */
} point_set;

/* An origin for the points. Rounding grows with the distance from it, so no outlier may attract it.
 */
void points_sample_median(const packed *points, double *origin);

/* Makes the frame that suits checked sources, and places them in it. The frame keeps the view of
 * `covariance`, which has been checked for its shape alone. */
kdelb_status frame_new(scope *call, const kdelb_kernel *kernel, kdelb_array covariance,
                       const char *name, kdelb_array sources, frame *out, point_set *placed);
kdelb_status frame_place(scope *call, const frame *space, const char *name, kdelb_array points,
                         point_set *placed);

/* Sets the map from the covariance. */
kdelb_status frame_whiten(scope *call, frame *space);

/* Maps points with no origin but the one given, and no noise but rounding's. */
kdelb_status frame_map(scope *call, const frame *space, const double *origin, const packed *points,
                       packed *mapped);

/* Two sets of points in one frame. */
typedef struct pairing {
    const frame *frame;
    const point_set *sources, *targets;
    bool is_rounded; /* the working doubles are not exact */
    double reach;    /* bounds r, or for a dot product the scaled norm of a source */
} pairing;

pairing pairing_of(const frame *space, const point_set *sources, const point_set *targets);

/* The drift of any pair with this target, when computed from the working doubles alone or from
 * their residuals too. `size` bounds the target's scaled 1-norm. */
drift pairing_drift(const pairing *pairs, double size, bool with_residuals);
double frame_size_of(const frame *space, const double *point);

#endif
