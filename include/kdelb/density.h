/* Densities: the normalised estimate, with a bandwidth that is given or chosen. */
#ifndef KDELB_DENSITY_H
#define KDELB_DENSITY_H

#include <kdelb/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* H = factor^2 times the data's covariance. */
typedef int32_t kdelb_bandwidth_rule;
enum {
    KDELB_BANDWIDTH_SCOTT = 0, /* these two agree with scipy.stats.gaussian_kde */
    KDELB_BANDWIDTH_SILVERMAN = 1,
    KDELB_BANDWIDTH_CROSS_VALIDATION = 2 /* the factor of best leave-one-out likelihood */
};

/* With z = x - y, the Gaussian has u = z^T H^-1 z / 2 and other families u = z^T H^-1 z, so
 * H = h^2 is scikit-learn's bandwidth h. The Laplacian is exp(-|L^-1 z|_1), where H = L L^T.
 *
 * Tolerances are those of the sum, with |u|_1 = 1: a density p is within eps * peak + rel_eps * p,
 * where peak is the normalised kernel's greatest value, and a logarithm is within rel_eps. When
 * both are zero, and for a logarithm when rel_eps is, rel_eps is 1e-9 (1e-6 for F32, 2^(4-p) for
 * p-bit MPFR). */
typedef struct kdelb_density kdelb_density;
typedef struct kdelb_density_options {
    size_t size;
    double eps, rel_eps;
    kdelb_array covariance; /* input H: 1 x 1, 1 x d (its diagonal) or d x d; none: by the rule */
    double factor;          /* replaces the rule's factor */
    double shape;           /* always literal */
    kdelb_family family;    /* default Gaussian; any with a finite integral in d dimensions */
    kdelb_bandwidth_rule rule;
} kdelb_density_options;

/* Inputs: points n x d with n >= 1; weights, a vector of n that are not negative and not all zero,
 * or none. Data that leave a rule without a covariance, such as a constant column, get
 * KDELB_ERROR_SINGULAR. The caller frees `*out` with kdelb_density_free. */
kdelb_status kdelb_density_new(const kdelb_context *context, kdelb_array points,
                               kdelb_array weights, const kdelb_density_options *options,
                               kdelb_density **out);
void kdelb_density_free(kdelb_density *density);

/* The density, or its logarithm, at input `at` (m x d), into output vector `out` of m. The
 * logarithm is right where the density underflows. */
kdelb_status kdelb_density_pdf(const kdelb_density *density, kdelb_array at, kdelb_array out);
kdelb_status kdelb_density_logpdf(const kdelb_density *density, kdelb_array at, kdelb_array out);

/* Element i of output vector `log_out` is the log density at point i of the estimate from all the
 * other points, with the same H. At least two points must have weight. */
kdelb_status kdelb_density_leave_one_out(const kdelb_density *density, kdelb_array log_out);

/* The H in force, into output `out` (d x d). */
kdelb_status kdelb_density_covariance(const kdelb_density *density, kdelb_array out);

/* Fills output `out` (m x d, F64 or F32) with independent draws. Row i depends on the seed and on
 * i alone. */
kdelb_status kdelb_density_draw(const kdelb_density *density, uint64_t seed, kdelb_array out);

#ifdef __cplusplus
}
#endif
#endif
