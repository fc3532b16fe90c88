/* Kernel values far below double's range, where an engine's own bound may round to zero too. */
#include "tests/support/reference.h"

static const kernel_choice STEEP_KERNELS[] = {
    {KDELB_KERNEL_GAUSSIAN, 0},     {KDELB_KERNEL_MATERN, 1.5},
    {KDELB_KERNEL_LAPLACIAN, 0},    {KDELB_KERNEL_RATIONAL_QUADRATIC, 400},
    {KDELB_KERNEL_STUDENT, 150},    {KDELB_KERNEL_POLYWEIGHT, 1e6},
    {KDELB_KERNEL_POLYWEIGHT, 3000}};

/* Many sources within a bandwidth, so that the engines use their far fields, and a few spread out.
 */
static sum_case far_case(kernel_choice kernel, size_t dim, uint64_t *seed)
{
    const size_t count = 60;
    const double reach = kernel.family == KDELB_KERNEL_POLYWEIGHT ? 0.2 : 1000;
    sum_case problem = {.kernel = kernel,
                        .scale = scale_for(kernel, dim, reach),
                        .asked = (question)pick(QUESTION_COUNT, seed),
                        .output = (kdelb_kde_output)pick(2, seed),
                        .sources = make_points(CLOUD_NORMAL, count, dim, 0, seed),
                        .weights = make_weights(WEIGHTS_POSITIVE, count, 1, seed),
                        .targets = make_points(CLOUD_NORMAL, 6, dim, 0, seed)};
    const size_t spread = pick(2, seed) * 10;
    for (size_t i = 0; i < count; i++) {
        values_of(problem.weights)[i] *= 1e290;
        for (size_t axis = 0; i >= spread && axis < dim; axis++) {
            values_of(problem.sources)[i * dim + axis] *= 1e-4;
        }
    }
    if (problem.asked == ASK_LEAVE_ONE_OUT) {
        problem.sources.rows = problem.weights.rows = 14;
    }
    return problem;
}

TEST(no_engine_takes_a_sum_that_underflows_for_zero)
{
    uint64_t seed = 1;
    size_t served[KDELB_KDE_CORESET + 1] = {0};
    for (size_t round = 0; round < effort(12) * COUNT_OF(STEEP_KERNELS); round++) {
        const sum_case problem =
            far_case(STEEP_KERNELS[round % COUNT_OF(STEEP_KERNELS)], 1 + pick(3, &seed), &seed);
        const truth expected = truth_by_definition(&problem);
        const kdelb_array out =
            scratch_array(KDELB_F64, case_rows(&problem), case_cols(&problem), 0);
        for (kdelb_kde_method method = 0; method <= KDELB_KDE_CORESET; method++) {
            const kdelb_kde_options options = {.rel_eps = pick(2, &seed) ? 0.1 : 1e-7,
                                               .failure_probability = 1e-9,
                                               .method = method};
            if (method <= KDELB_KDE_TREE || run_case(&problem, options, out, NULL) == KDELB_OK) {
                assert_promise(&problem, &expected, 0, options, out);
                served[method]++;
            }
        }
        free_scratch(NULL);
    }
    assert_true(served[KDELB_KDE_GRID] > 0 && served[KDELB_KDE_MULTIPOLE] > 0);
}

/* A block of this grid is a hundred bandwidths wide. */
TEST(a_logarithm_beyond_the_grids_reach)
{
    const double sources[] = {-3.4, -2.7, -1.8, -1, -1, -0.9, -0.4, 0.4, 1, 1.1, 1.2};
    const double target = 2.5;
    const kdelb_kde_options options = {.size = sizeof options,
                                       .rel_eps = 0.1,
                                       .method = KDELB_KDE_GRID,
                                       .output = KDELB_OUTPUT_LOG};
    double logarithm = 0;
    assert_ok(kdelb_kde_sum(NULL, scratch_kernel(KDELB_KERNEL_GAUSSIAN, 2e6, 0),
                            kdelb_f64(sources, COUNT_OF(sources), 1), kdelb_none(),
                            kdelb_f64(&target, 1, 1), &options, kdelb_f64(&logarithm, 1, 1), NULL));
    assert_near(logarithm, -2e6 * 1.3 * 1.3, 0.1);
}

RUN_TESTS(CASE(no_engine_takes_a_sum_that_underflows_for_zero),
          CASE(a_logarithm_beyond_the_grids_reach))
