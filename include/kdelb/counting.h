/* Counting matrices: M[l, p] = f(scale * (c_l + alpha_l * p)) for l, p = 0..D, where f is a
 * distance kernel's profile. Row l is one KDE query, and column p the squared distance p.
 *
 * Every result is certified. F64 is within 1e-12 relative, and F32 and MPFR within one ulp. MPQ is
 * exact, or KDELB_ERROR_UNSUPPORTED where the formula is not rational. A nonzero value outside the
 * type's normal range is KDELB_ERROR_RANGE. For a solve or an inverse, both the error and the range
 * are those of each column's largest entry.
 *
 * Closed forms take O(D^2) operations. They serve the Gaussian and the Laplacian, the Student
 * kernel without offsets, and shape 1 of the Student and rational quadratic kernels. Other matrices
 * are factored in O(D^3), and past D = 1024 that is KDELB_ERROR_LIMIT. So is any result that needs
 * numbers of over 2^24 bits.
 *
 * A custom profile must not rise, and must be within 8 ulp in the arrays that it is given. Those
 * are F64 only while double can certify an F64 or F32 result, which ends at D of about 2. Beyond
 * that they are MPFR, whatever the result's type. */
#ifndef KDELB_COUNTING_H
#define KDELB_COUNTING_H

#include <kdelb/kernel.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A rule's nodes are exact reals, recomputed at each precision. Only the Gaussian's and the
 * Laplacian's are irrational. */
typedef int32_t kdelb_nodes;
enum {
    KDELB_NODES_BEST = 0,  /* the least tau known for the kernel */
    KDELB_NODES_PAPER = 1, /* the paper's, extended to distance 0 */
    KDELB_NODES_GIVEN = 2
};

/* Given nodes need c >= 0, alpha >= 0 and c + alpha D <= 1, the last up to the rounding of their
 * type, so that the double nearest 1 / D is legal. They may come in any order. */
typedef struct kdelb_counting kdelb_counting;
typedef struct kdelb_counting_options {
    size_t size;
    kdelb_array alpha, offset; /* input vectors of D + 1, for KDELB_NODES_GIVEN alone; an offset of
                                  none means c = 0 */
    kdelb_nodes nodes;
    uint32_t reserved;
} kdelb_counting_options;

/* `max_distance` is D, at most 8192. Copies the context, the kernel and the nodes; the caller frees
 * `*out` with kdelb_counting_free. An illegal node is KDELB_ERROR_ARGUMENT, and
 * KDELB_KERNEL_EXP_DOT, which depends on no distance, is KDELB_ERROR_UNSUPPORTED.
 *
 * A singular matrix is accepted here. Its determinant is 0, and whatever needs its inverse is
 * KDELB_ERROR_SINGULAR. That is also the status, for the determinant too, of an irrational matrix
 * that 2^15 extra bits cannot tell from a singular one. */
kdelb_status kdelb_counting_new(const kdelb_context *context, const kdelb_kernel *kernel,
                                size_t max_distance, const kdelb_counting_options *options,
                                kdelb_counting **out);
void kdelb_counting_free(kdelb_counting *counting);

/* D, or zero for null. */
size_t kdelb_counting_max_distance(const kdelb_counting *m);

/* The nodes, into output vectors of D + 1. Either may be none. */
kdelb_status kdelb_counting_nodes(const kdelb_counting *m, kdelb_array alpha, kdelb_array offset);

/* M, or its inverse, into output `out` ((D + 1) x (D + 1)). */
kdelb_status kdelb_counting_matrix(const kdelb_counting *m, kdelb_array out);
kdelb_status kdelb_counting_inverse(const kdelb_counting *m, kdelb_array out);

/* M^-1 rhs, for a finite input `rhs` and output `out`, both (D + 1) x k. */
kdelb_status kdelb_counting_solve(const kdelb_counting *m, kdelb_array rhs, kdelb_array out);

/* Each of the rest fills output `out` (1 x 1). */
kdelb_status kdelb_counting_det(const kdelb_counting *m, kdelb_array out);

/* tau = |M^-1|_inf, the most by which solving can magnify an oracle's error. */
kdelb_status kdelb_counting_tau(const kdelb_counting *m, kdelb_array out);

/* The paper's bound on tau. KDELB_ERROR_UNSUPPORTED outside its hypotheses: KDELB_NODES_PAPER, and
 * the Gaussian, the Laplacian, or a Student or rational quadratic kernel of scale 1 and shape at
 * least 1. */
kdelb_status kdelb_counting_tau_bound(const kdelb_counting *m, kdelb_array out);

/* 1 / (3 n tau), for n >= 1: a KDE this accurate on n points solves closest pair in D + 1 calls. */
kdelb_status kdelb_counting_threshold(const kdelb_counting *m, uint64_t n, kdelb_array out);

/* The Cauchy-Binet series for det M in Schur polynomials, over exponents up to `degree`. That is
 * exactly the determinant for f's Taylor polynomial of this degree, and so 0 for a degree below D.
 *
 * The expansion is about the rows' common c, or else their common c + alpha D.
 * KDELB_ERROR_UNSUPPORTED if they share neither, if the Taylor series there does not converge to f
 * over the rows, or for a custom kernel. There are T = C(degree + 1, D + 1) terms:
 * KDELB_ERROR_LIMIT if T passes 2^22, T (D + 1)^2 passes 2^30, or the degree 10,000. */
kdelb_status kdelb_counting_series(const kdelb_counting *m, size_t degree, kdelb_array out);

#ifdef __cplusplus
}
#endif
#endif
