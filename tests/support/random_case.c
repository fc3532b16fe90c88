#include "tests/support/reference.h"

double scale_for(kernel_choice kernel, size_t dim, double reach)
{
    return kernel.family == KDELB_KERNEL_LAPLACIAN ? reach / (double)dim
           : kernel.family == KDELB_KERNEL_EXP_DOT ? reach / sqrt((double)dim)
                                                   : reach * reach / (2 * (double)dim);
}

sum_case random_case(kernel_choice kernel, uint64_t *seed)
{
    const bool is_dot = kernel.family == KDELB_KERNEL_EXP_DOT;
    const size_t dims[] = {1, 2, 3, 7, 20};
    const double offsets[] = {0, 0, 1e3, 1.7e9};
    const double reaches[] = {0.05, 0.7, 3, 40, 2000};
    const size_t dim = dims[pick(COUNT_OF(dims), seed)];
    /* Few sources and many targets turn the tile about. */
    const bool is_turned = pick(5, seed) == 0;
    const size_t count = 2 + pick(is_turned ? 4 : 24, seed);
    const double offset = is_dot ? 0 : offsets[pick(COUNT_OF(offsets), seed)];
    const cloud shape = (cloud)pick(is_dot ? CLOUD_HEAVY_TAILED : CLOUD_COUNT, seed);
    sum_case problem = {.kernel = kernel,
                        .asked = (question)pick(QUESTION_COUNT, seed),
                        .output = (kdelb_kde_output)pick(3, seed),
                        .scale = scale_for(kernel, dim, reaches[pick(COUNT_OF(reaches), seed)])};
    if (problem.asked == ASK_GRADIENT && !case_has_gradient(&problem)) {
        problem.asked = ASK_EVAL;
    }
    if (is_dot && problem.output == KDELB_OUTPUT_SUM) {
        problem.scale = fmin(problem.scale, 1);
    } else if (shape == CLOUD_LATTICE) {
        problem.scale = 0.25; /* which puts pairs exactly on an edge */
    } else if (shape == CLOUD_OUTLIER) {
        problem.scale = fmin(problem.scale, 0.1 / (double)dim); /* which MPFR's range can follow */
    }
    problem.sources = make_points(shape, count, dim, offset, seed);
    problem.targets =
        make_points(shape, is_turned ? 25 + pick(16, seed) : 1 + pick(9, seed), dim, offset, seed);
    const size_t weightings = problem.output == KDELB_OUTPUT_LOG ? WEIGHTS_SIGNED : WEIGHTING_COUNT;
    const weighting kind = (weighting)pick(weightings, seed);
    problem.weights = make_weights(kind, count, 1 + pick(3, seed), seed);
    return problem;
}
