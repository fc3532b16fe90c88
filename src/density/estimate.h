/* The state behind a kdelb_density, shared by the module's files. */
#ifndef KDELB_SRC_ESTIMATE_H
#define KDELB_SRC_ESTIMATE_H

#include <kdelb/density.h>

#include "src/kde/handle.h"

struct kdelb_density {
    kde_oracle oracle;
    packed points;
    const double *cumulative; /* of the weights, for draws; null if they are equal */
    size_t weighted_points;
    kdelb_context settings;
    arena memory;
};

/* Checked points with their weights, and the kernel whose bandwidth is to be chosen. */
typedef struct sample {
    const kdelb_kernel *kernel;
    kdelb_array points, weights;
    packed coordinates;
    const double *shares; /* the weights over their total */
} sample;

/* Sets H, a new d x d array, by the options' rule or factor. */
kdelb_status bandwidth_choose(scope *call, const sample *data, const kdelb_density_options *options,
                              kdelb_array *covariance);

/* Moves `factor` to the one of best leave-one-out likelihood. */
kdelb_status cross_validate(scope *call, const sample *data, const double *covariance,
                            double *factor);

/* Sets H = factor^2 covariance, as a new array. */
kdelb_status bandwidth_matrix(scope *call, const double *covariance, size_t dim, double factor,
                              kdelb_array *out);

#endif
