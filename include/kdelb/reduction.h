/* Closest pair through a KDE oracle: the library's own, or the caller's. */
#ifndef KDELB_REDUCTION_H
#define KDELB_REDUCTION_H

#include <kdelb/counting.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Fills `out` (targets x 1) with K 1, each entry within 2^log2_eps * sources->rows, and returns
 * zero. The three arrays are row-major and valid during the call. They are F64 where that is
 * enough, and else MPFR, with more bits than the tolerance needs. So kdelb_kde_sum with these
 * arguments is an oracle, if it is given that eps or, for MPFR, none. */
typedef int (*kdelb_kde_fn)(void *user, const kdelb_kernel *kernel, const kdelb_array *sources,
                            const kdelb_array *targets, double log2_eps, const kdelb_array *out);

/* Theorem 3.2. counts[i, p] = how many rows of y lie at squared distance p from row i of x, for
 * p = 0..D, recovered from D + 1 oracle calls alone. Call l is for row l of M, with y as the
 * sources, x as the targets, and 2^log2_eps = 1 / (3 n tau) for the n rows of y. A null oracle
 * means the library's own. Without pairs there are no calls.
 *
 * Inputs x (m x d) and y (n x d) hold whole numbers, in any type. A pair farther apart than D is
 * KDELB_ERROR_ARGUMENT. For the Laplacian, the points may differ by at most 1 along each axis, as
 * 0/1 points do; others are KDELB_ERROR_UNSUPPORTED. m and n are at most 2^31 - 1, and d is below
 * 2^20.
 *
 * Output `counts` is m x (D + 1). In I64 they are rounded, and are right for any oracle that errs
 * by less than 0.498 / tau; a row that is negative or does not sum to n is KDELB_ERROR_CALLBACK. In
 * F64, F32 or MPFR they are M^-1 times the oracle's answers, unrounded, to show its margin. An
 * oracle that returns nonzero, or an answer that is not finite, is KDELB_ERROR_CALLBACK. */
kdelb_status kdelb_distance_counts(const kdelb_counting *m, kdelb_kde_fn oracle, void *user,
                                   kdelb_array x, kdelb_array y, kdelb_array counts);

/* Appendix A. Sets output `*answer` to 1 if some row of x is within Hamming distance near_distance
 * of some row of y, and to 0 if all pairs are at least far_distance apart. Between the two it may
 * be either, so far_distance = near_distance + 1 is the exact decision. Inputs x (m x d) and y
 * (n x d) hold one 0 or 1 to an element, within the limits above; near_distance < far_distance.
 *
 * It makes one oracle call, for a Gaussian kernel, whose tolerance is about near / (far - near)
 * times log2(2 n) bits. Past 2^20 bits that is KDELB_ERROR_LIMIT. There is no call if there are no
 * pairs or if near_distance >= d. With a null oracle, small Hamming balls are searched directly. */
kdelb_status kdelb_decide_near(const kdelb_context *context, kdelb_kde_fn oracle, void *user,
                               kdelb_array x, kdelb_array y, size_t near_distance,
                               size_t far_distance, int32_t *answer);

#ifdef __cplusplus
}
#endif
#endif
