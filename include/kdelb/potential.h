/* Potentials: the f of a density proportional to exp(-f), to be asked through an oracle.
 *
 * They work in double: an input of a wider type is rounded to nearest, and one too large for that
 * is KDELB_ERROR_RANGE. A built-in potential's answer at a point has the same bits whatever else is
 * in the batch. Where a term of its formula overflows, its value is not finite. The caller frees
 * each `*out` with kdelb_potential_free. */
#ifndef KDELB_POTENTIAL_H
#define KDELB_POTENTIAL_H

#include <kdelb/array.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct kdelb_potential kdelb_potential;

/* Fills `value` (count) and, unless it is null, `gradient`, and returns zero. `x` and `gradient`
 * are count x dim, row-major. `count` is at least 1, and every point is in the potential's domain.
 * Where f has a kink, any subgradient will do. A NaN or an infinity is passed on as it is. */
typedef int (*kdelb_potential_fn)(void *user, size_t count, size_t dim, const double *x,
                                  double *value, double *gradient);

typedef struct kdelb_potential_options {
    size_t size;
    double smoothness,
        lipschitz;        /* Lipschitz constants of the gradient and of f; zero: not known */
    uint32_t values_only; /* nonzero: the callback gives no gradient, and is asked for none */
    uint32_t reserved;    /* zero */
} kdelb_potential_options;

/* The caller's own f, in 1 to 2^31 - 1 dimensions. */
kdelb_status kdelb_potential_new(size_t dim, kdelb_potential_fn fn, void *user,
                                 const kdelb_potential_options *options, kdelb_potential **out);

/* f(x) = (x - mean)^T P (x - mean) / 2. Inputs: `mean`, a vector of d >= 1; `precision` P, which is
 * 1 x 1, a vector of d (its diagonal), or d x d with d at most 16,384. A matrix is symmetric to
 * 1e-6, and its symmetric part is used. KDELB_ERROR_SINGULAR unless P is positive definite. */
kdelb_status kdelb_potential_gaussian(kdelb_array mean, kdelb_array precision,
                                      kdelb_potential **out);

/* Logistic regression: with z = design x,
 *
 *     f(x) = sum_i (ln(1 + exp(z_i)) - labels_i z_i) + |x|^2 / (2 prior_sd^2).
 *
 * Inputs: `design`, n x d with d >= 1, to which no intercept is added; `labels`, a vector of n that
 * are 0 or 1. `prior_sd` is at least 1e-150, and infinite for a flat prior. No exponential
 * overflows, and each term keeps its relative accuracy down to 1e-250. */
kdelb_status kdelb_potential_logistic(kdelb_array design, kdelb_array labels, double prior_sd,
                                      kdelb_potential **out);

/* The same f on lower <= x <= upper, and +infinity elsewhere. Each input is a vector of dim, 1 x 1
 * for one bound on every axis, or none for no bound. Sides may be infinite. A restricted `f` keeps
 * its own restrictions too, and every side of the resulting box must have lower < upper. */
kdelb_status kdelb_potential_box(const kdelb_potential *f, kdelb_array lower, kdelb_array upper,
                                 kdelb_potential **out);

/* The same f on a x <= b, as computed in double, and +infinity elsewhere. Inputs: `a`, m x dim, and
 * `b`, a vector of m. Whether the polytope has an interior is for a sampler to find. */
kdelb_status kdelb_potential_polytope(const kdelb_potential *f, kdelb_array a, kdelb_array b,
                                      kdelb_potential **out);

void kdelb_potential_free(kdelb_potential *potential);

/* Zero for null. */
size_t kdelb_potential_dim(const kdelb_potential *potential);

/* Upper bounds on the Lipschitz constants of the gradient and of f, or zero where none is known.
 * Either output may be null. */
kdelb_status kdelb_potential_constants(const kdelb_potential *potential, double *smoothness,
                                       double *lipschitz);

#ifdef __cplusplus
}
#endif
#endif
