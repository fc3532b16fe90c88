/* What the tests of densities share. */
#ifndef KDELB_TESTS_DENSITIES_H
#define KDELB_TESTS_DENSITIES_H

#include "tests/support/reference.h"

/* Each has a finite integral in up to three dimensions. */
static const kernel_choice DENSITY_KERNELS[] = {
    {KDELB_KERNEL_GAUSSIAN, 0},     {KDELB_KERNEL_RATIONAL_QUADRATIC, 3.3},
    {KDELB_KERNEL_STUDENT, 3},      {KDELB_KERNEL_MATERN, 0.5},
    {KDELB_KERNEL_MATERN, 1.5},     {KDELB_KERNEL_MATERN, 2.5},
    {KDELB_KERNEL_POLYWEIGHT, 0},   {KDELB_KERNEL_POLYWEIGHT, 1},
    {KDELB_KERNEL_POLYWEIGHT, 2.5}, {KDELB_KERNEL_LAPLACIAN, 0},
};

static inline kdelb_density *make_density(kdelb_array points, kdelb_array weights,
                                          kdelb_density_options options)
{
    kdelb_density *density = NULL;
    options.size = sizeof options;
    assert_ok(kdelb_density_new(NULL, points, weights, &options, &density));
    return density;
}

static inline kdelb_density_options with_bandwidth(kernel_choice kernel, kdelb_array covariance)
{
    return (kdelb_density_options){
        .family = kernel.family, .shape = kernel.shape, .covariance = covariance};
}

/* The kernel at radius r, in its own norm, after whitening. */
static inline double radial_profile(kernel_choice kernel, double r)
{
    switch (kernel.family) {
    case KDELB_KERNEL_GAUSSIAN:
        return exp(-r * r / 2);
    case KDELB_KERNEL_RATIONAL_QUADRATIC:
        return pow(1 + r * r, -kernel.shape);
    case KDELB_KERNEL_STUDENT:
        return 1 / (1 + pow(r * r, kernel.shape));
    case KDELB_KERNEL_POLYWEIGHT:
        return r < 1 ? pow(1 - r * r, kernel.shape) : 0;
    default:
        return exp(-r) * (1 + (kernel.shape > 1) * r + (kernel.shape > 2) * r * r / 3);
    }
}

#endif
