/* Kernels: their matrices, Taylor series and polynomial approximations. */
#ifndef KDELB_KERNEL_H
#define KDELB_KERNEL_H

#include <kdelb/array.h>

#ifdef __cplusplus
extern "C" {
#endif

/* With u = scale * |x - y|^2 and r = sqrt(u). */
typedef int32_t kdelb_family;
enum {
    KDELB_KERNEL_GAUSSIAN = 1,           /* exp(-u): bandwidth h is scale = 1 / (2 h^2) */
    KDELB_KERNEL_RATIONAL_QUADRATIC = 2, /* (1 + u)^-shape; shape 1 is the Cauchy kernel */
    KDELB_KERNEL_STUDENT = 3,            /* 1 / (1 + u^shape) */
    KDELB_KERNEL_MATERN = 4,     /* exp(-r) times 1, 1 + r, 1 + r + u/3: shape 0.5, 1.5, 2.5 */
    KDELB_KERNEL_POLYWEIGHT = 5, /* (1 - u)^shape for u < 1: shape 0 tophat, 1 Epanechnikov */
    KDELB_KERNEL_LAPLACIAN = 6,  /* exp(-scale * |x - y|_1) */
    KDELB_KERNEL_EXP_DOT = 7,    /* exp(scale * <x, y>) */
    KDELB_KERNEL_CUSTOM = 8
};

typedef struct kdelb_kernel kdelb_kernel;

/* Fills `values` with f(u), a decreasing profile into [0, 1], and returns zero. Both arrays are
 * contiguous columns, valid during the call: F64 when the result asked of the library is F64 or
 * F32, and MPFR when it is MPFR. Counting matrices may need MPFR for any result. The kernel is what
 * this returns for the rounded u it is given. */
typedef int (*kdelb_profile_fn)(void *user, const kdelb_array *u, const kdelb_array *values);

/* `scale` is finite and positive. `shape` is in (0, 1e6] for the rational quadratic and Student
 * families and in [0, 1e6] for the polyweight; families without a shape ignore it. The caller
 * frees `*out` with kdelb_kernel_free. */
kdelb_status kdelb_kernel_new(kdelb_family family, double scale, double shape, kdelb_kernel **out);

/* The kernel profile(scale * |x - y|^2). Its sums run on the calling thread alone. */
kdelb_status kdelb_kernel_custom(kdelb_profile_fn profile, void *user, double scale,
                                 kdelb_kernel **out);
void kdelb_kernel_free(kdelb_kernel *kernel);

/* Any of the three outputs may be null. A family without a shape reports zero. */
kdelb_status kdelb_kernel_parameters(const kdelb_kernel *kernel, kdelb_family *family,
                                     double *scale, double *shape);

/* out[i, j] = k(x_i, y_j), for inputs x (m x d) and y (n x d) and output `out` (m x n). F64 is
 * within 1e-12 relative, and F32 and MPFR within one ulp, each plus the least normal number. MPQ
 * is exact, or KDELB_ERROR_UNSUPPORTED where an entry is irrational. */
kdelb_status kdelb_kernel_matrix(const kdelb_context *context, const kdelb_kernel *kernel,
                                 kdelb_array x, kdelb_array y, kdelb_array out);

/* Taylor coefficients of t -> f(scale * t) at t = centre, as many as output vector `out` has
 * elements, up to 10,000. They are within one ulp, or exact in MPQ; one outside the type's normal
 * range is KDELB_ERROR_RANGE. A centre at which f has no such expansion is KDELB_ERROR_ARGUMENT,
 * and a custom kernel is KDELB_ERROR_UNSUPPORTED. */
kdelb_status kdelb_kernel_taylor(const kdelb_context *context, const kdelb_kernel *kernel,
                                 double centre, kdelb_array out);

/* Sets output `*degree` to a degree at which some polynomial is proved to be within 2^log2_eps of
 * t -> f(scale * t) on [0, 1]. `log2_eps` is finite. Where f is analytic on that range the degree
 * is near the least possible. At a cusp or an edge it grows as a power of 1 / eps, and is a looser
 * bound. A degree above 2^53 is KDELB_ERROR_RANGE. KDELB_ERROR_UNSUPPORTED for a custom kernel, and
 * for a tophat whose jump is in range, which no polynomial follows within less than 1/2. */
kdelb_status kdelb_kernel_degree(const kdelb_context *context, const kdelb_kernel *kernel,
                                 double log2_eps, size_t *degree);

/* Low-rank factors of the kernel matrix of inputs x (m x d) and y (n x d). Outputs `*left` (m x r)
 * and `*right` (n x r) are new F64 arrays, which the caller frees with kdelb_array_free; after a
 * failure both are none. Every entry of left * right^T, summed in double in any order, is within
 * `eps` of k(x_i, y_j), or for KDELB_KERNEL_EXP_DOT within `eps` times it. `eps` is positive.
 *
 * The rank r counts the monomials of a polynomial in the coordinates, so it depends on d, eps and
 * scale * diameter^2 but not on m or n, and may exceed them. It is zero if there are no pairs.
 * KDELB_ERROR_LIMIT if r would pass 2^22 or the degree 95. KDELB_ERROR_ACCURACY if f is not
 * analytic over the range of distances, or if rounding alone could exceed `eps`.
 * KDELB_ERROR_UNSUPPORTED for the Laplacian and for a custom kernel. */
kdelb_status kdelb_kernel_factor(const kdelb_context *context, const kdelb_kernel *kernel,
                                 kdelb_array x, kdelb_array y, double eps, kdelb_array *left,
                                 kdelb_array *right);

#ifdef __cplusplus
}
#endif
#endif
