/* The approximate degree of a profile: the least of the bounds that apply to it. */
#include "src/kernel/approximation/approximation.h"

enum {
    SEARCH_STEPS = 64
};

/* Beyond this a double no longer counts in ones. */
static const double GREATEST_DEGREE = 0x1p53;

/* The profile is monotone, so the constant halfway between its ends is within half their gap. */
static bool is_nearly_constant(const kdelb_kernel *kernel, double log2_eps)
{
    const double level =
        twofold_value(kernel->family->logarithm(kernel, (twofold){kernel->scale, 0}));
    if (isinf(level)) {
        return log2_eps >= -1;
    }
    const double level_error = (kernel->sensitivity.logarithm_roundings + 4) * DOUBLE_ROUNDING;
    const double gap = fabs(expm1(level)) * BOUND_SLACK + level_error;
    return log2(gap) - 1 <= log2_eps;
}

/* With t = sin^2(a / 2), polynomials in t are cosine polynomials in a, and the profile becomes
 * G(a) = g(R sin(a / 2)) with R^2 the scale. Jackson's theorem, with Favard's and Korneichuk's
 * constants, puts degree n - 1 within (pi / 2) |G^(k)| / n^k, and within the most that G changes
 * over pi / n. By Faa di Bruno's formula |G^(k)| <= size k! s (1 + s)^(k - 1) / 2^k for
 * s = rate R. */
static double jackson_degree(smoothness known, double scale, double log_eps)
{
    const double steepness = known.rate * sqrt(scale);
    if (known.order < 1) {
        return M_PI / 2 * steepness * exp(-log_eps / known.order);
    }
    double log_bound = log(M_PI / 2 * known.size * steepness / (1 + steepness)) - log_eps;
    double least = INFINITY;
    for (size_t order = 1; (double)order <= known.order; order++) {
        log_bound += log((double)order * (1 + steepness) / 2);
        if (log_bound / (double)order > least) {
            break;
        }
        least = log_bound / (double)order;
    }
    return exp(least);
}

static kdelb_status kernel_degree(scope *call, const kdelb_kernel *kernel, double log2_eps,
                                  size_t *degree)
{
    REQUIRE(call, kernel, "kernel is null");
    REQUIRE(call, degree, "degree is null");
    REQUIRE(call, isfinite(log2_eps), "log2_eps is %g, but it must be finite", log2_eps);
    const approximation_row *row = kernel->family->approximation;
    if (!row) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "a %s kernel has no known smoothness to bound a degree by",
                    kernel->family->name);
    }
    const double log_eps = log2_eps * M_LN2;
    double least =
        is_nearly_constant(kernel, log2_eps)
            ? 0
            : ceil(chebyshev_length(kernel, 0, kernel->scale, log_eps, SEARCH_STEPS).degree);
    if (least > 0 && row->smoothness) {
        const smoothness known = row->smoothness(kernel->shape);
        if (known.order == 0 && kernel->scale >= 1) {
            return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                        "the %s kernel of shape 0 jumps at t = %g, so no polynomial is within less "
                        "than 1/2 of it",
                        kernel->family->name, 1 / kernel->scale);
        }
        if (known.is_polynomial_inside && kernel->scale <= 1) {
            least = lesser(least, known.order);
        }
        if (known.order > 0) {
            least =
                lesser(least, floor(BOUND_SLACK * jackson_degree(known, kernel->scale, log_eps)));
        }
    }
    if (!(least <= GREATEST_DEGREE)) {
        return FAIL(call, KDELB_ERROR_RANGE,
                    "the degree proved for the %s kernel at log2_eps %g is above 2^53",
                    kernel->family->name, log2_eps);
    }
    *degree = (size_t)least;
    return KDELB_OK;
}

kdelb_status kdelb_kernel_degree(const kdelb_context *context, const kdelb_kernel *kernel,
                                 double log2_eps, size_t *degree)
{
    scope call;
    scope_begin(&call, context);
    return scope_end(&call, kernel_degree(&call, kernel, log2_eps, degree));
}
