/* KDE oracles: the kernel sum v = K u, with K[i, j] = k(target i, source j). */
#ifndef KDELB_KDE_H
#define KDELB_KDE_H

#include <kdelb/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A named method runs, or fails with the reason; only AUTO substitutes one for another. Whatever
 * the method, a target whose bound misses the promise is computed again, pair by pair. */
typedef int32_t kdelb_kde_method;
enum {
    KDELB_KDE_AUTO = 0,
    KDELB_KDE_DIRECT = 1,
    KDELB_KDE_TREE = 2,       /* skips groups of pairs that a distance bound settles */
    KDELB_KDE_GRID = 3,       /* fast Gauss transform */
    KDELB_KDE_MULTIPOLE = 4,  /* fast multipole method */
    KDELB_KDE_POLYNOMIAL = 5, /* low-rank factors from a polynomial in |x - y|^2 */
    KDELB_KDE_SAMPLING = 6,   /* randomised */
    KDELB_KDE_CORESET = 7     /* discrepancy halving */
};

/* The method's name in lower case, such as "grid". A static string, never null. */
const char *kdelb_kde_method_name(kdelb_kde_method method);

/* The promise, rounding included, at every target i and for every column u of the weights. To it
 * add only the rounding of the result itself: 4 ulp, and the least normal number. For
 * KDELB_KERNEL_EXP_DOT, a sum's eps is relative to the largest kernel value in the target's row.
 *
 * A sum of exactly 0 has a LOG of minus infinity, and its MEAN is KDELB_ERROR_SINGULAR. */
typedef int32_t kdelb_kde_output;
enum {
    KDELB_OUTPUT_SUM = 0, /* K u, within eps |u|_1 + rel_eps (K |u|)_i */
    KDELB_OUTPUT_LOG = 1, /* ln K u for u >= 0, within rel_eps however far the target is */
    KDELB_OUTPUT_MEAN = 2 /* K u / K 1, within eps max|u| + rel_eps (K |u|)_i / (K 1)_i:
                             kernel regression, and softmax attention */
};

/* With eps and rel_eps both zero, eps is the output type's tolerance: 1e-12 for F64, 1e-6 for F32,
 * 2^(4-p) for p-bit MPFR. LOG ignores eps, and takes that tolerance when rel_eps is zero. */
typedef struct kdelb_kde_options {
    size_t size;
    double eps, rel_eps;        /* finite, and not negative */
    double failure_probability; /* for a whole call, below 1; zero: only methods that cannot fail */
    uint64_t seed;
    kdelb_kde_method method;
    kdelb_kde_output output;
} kdelb_kde_options;

typedef struct kdelb_kde_info {
    size_t size;
    double eps, rel_eps;     /* what this run guarantees, rounded up; never above what was asked */
    kdelb_kde_method method; /* the engine that ran first */
    uint32_t reserved;
} kdelb_kde_info;

/* Inputs: sources n x d; weights n x k, or none for all ones; targets m x d. Output: `out` m x k,
 * of type F64, F32, MPFR or (for a rational kernel) MPQ. `info` may be null. Points and weights
 * must be finite; n and m may be zero, and at most 2^31 - 1. */
kdelb_status kdelb_kde_sum(const kdelb_context *context, const kdelb_kernel *kernel,
                           kdelb_array sources, kdelb_array weights, kdelb_array targets,
                           const kdelb_kde_options *options, kdelb_array out, kdelb_kde_info *info);

typedef struct kdelb_kde kdelb_kde; /* prepare once, query many times, from many threads */

/* Copies the context, the kernel and its inputs, and prepares the sources for the engines likely
 * to serve them. The caller frees `*out` with kdelb_kde_free. */
kdelb_status kdelb_kde_new(const kdelb_context *context, const kdelb_kernel *kernel,
                           kdelb_array sources, kdelb_array weights,
                           const kdelb_kde_options *options, kdelb_kde **out);
void kdelb_kde_free(kdelb_kde *kde);

/* kdelb_kde_sum at input `targets` (m x d), into output `out` (m x k). */
kdelb_status kdelb_kde_eval(const kdelb_kde *kde, kdelb_array targets, kdelb_array out,
                            kdelb_kde_info *info);

/* The same for other input `weights`, with any number of columns. Targets of none mean the
 * sources. For a SUM with eps above zero the plan does not depend on the weights, so that an
 * iterative solver sees one linear operator. */
kdelb_status kdelb_kde_apply(const kdelb_kde *kde, kdelb_array weights, kdelb_array targets,
                             kdelb_array out, kdelb_kde_info *info);

/* Row i of output `out` (n x k) is the result at source i from all the other sources. */
kdelb_status kdelb_kde_leave_one_out(const kdelb_kde *kde, kdelb_array out, kdelb_kde_info *info);

/* The gradient of the sum in the target, whatever the handle's output. Output `out` is m x (k d),
 * with column c d + a for weight column c and axis a, each within eps |u|_1 sup|grad k| + rel_eps
 * sum |u_j| |grad k_j|. A source at a cusp or an edge of k adds zero. KDELB_ERROR_UNSUPPORTED for a
 * custom kernel, and where grad k is unbounded: the exponential of a dot product, a Student shape
 * below 0.5, a polyweight shape below 1. */
kdelb_status kdelb_kde_gradient(const kdelb_kde *kde, kdelb_array targets, kdelb_array out,
                                kdelb_kde_info *info);

#ifdef __cplusplus
}
#endif
#endif
