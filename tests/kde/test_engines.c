/* The tree, grid and multipole engines against the direct one, at every target. */
#include "tests/support/reference.h"

static const kdelb_kde_options TOLERANCES[] = {
    {.eps = 0.1},   {.eps = 1e-3},     {.eps = 1e-5},     {.eps = 1e-8},
    {.eps = 1e-11}, {.rel_eps = 1e-2}, {.rel_eps = 1e-8}, {.eps = 1e-9, .rel_eps = 1e-4},
};

/* Returns the greatest share of a loose eps that was used. Were the engine to hand everything to
 * the pairwise routes, that would be nothing. */
static double sweep_engine(const sum_case *problem, kdelb_kde_method method)
{
    double error = 0;
    const truth expected = truth_by_direct_engine(problem, &error);
    const kdelb_array out = scratch_array(KDELB_F64, case_rows(problem), case_cols(problem), 0);
    double used = 0;
    for (size_t i = 0; i < COUNT_OF(TOLERANCES); i++) {
        kdelb_kde_options options = TOLERANCES[i];
        options.method = method;
        const kdelb_kde_info info = assert_promise(problem, &expected, error, options, out);
        assert_true(method == KDELB_KDE_AUTO || info.method == method);
        if (options.eps == 1e-3 && problem->output == KDELB_OUTPUT_SUM) {
            used = worst_share(&expected, out, options.eps, 0);
        }
    }
    return used;
}

static sum_case engine_case(kernel_choice kernel, size_t dim, size_t most, uint64_t *seed)
{
    const double offsets[] = {0, 0, 1e3, 1.7e9};
    const double bandwidths[] = {3, 0.5, 0.15, 0.03};
    const double offset = offsets[pick(COUNT_OF(offsets), seed)];
    const double stretch = 1 / bandwidths[pick(COUNT_OF(bandwidths), seed)] / sqrt((double)dim);
    const cloud shape = (cloud)pick(CLOUD_COUNT, seed);
    const size_t count = pick(8, seed) == 0 ? 1 : most / 4 + pick(3 * most / 4, seed);
    sum_case problem = {
        .kernel = kernel,
        .scale = kernel.family == KDELB_KERNEL_LAPLACIAN ? stretch : stretch * stretch,
        .asked = (question)pick(QUESTION_COUNT, seed),
        .output = pick(2, seed) ? KDELB_OUTPUT_SUM : (kdelb_kde_output)pick(3, seed)};
    if (problem.asked == ASK_GRADIENT && !case_has_gradient(&problem)) {
        problem.asked = ASK_SUM;
    }
    if (problem.output == KDELB_OUTPUT_MEAN &&
        (kernel.family == KDELB_KERNEL_POLYWEIGHT || count == 1)) {
        problem.output = KDELB_OUTPUT_SUM;
    }
    problem.sources = make_points(shape, count, dim, offset, seed);
    problem.targets = make_points(pick(3, seed) ? shape : CLOUD_NORMAL, 1 + pick(most / 2, seed),
                                  dim, offset, seed);
    const weighting kind = (weighting)pick(
        problem.output == KDELB_OUTPUT_LOG ? WEIGHTS_SIGNED : WEIGHTING_COUNT, seed);
    problem.weights = make_weights(kind, count, 1 + pick(2, seed), seed);
    return problem;
}

static void sweep_engine_cases(kdelb_kde_method method, size_t first_kernel, size_t kernels,
                               const size_t dims[3], size_t most, size_t rounds)
{
    uint64_t seed = most + (size_t)method;
    double used = 0;
    for (size_t round = 0; round < effort(rounds); round++) {
        const sum_case problem = engine_case(EVERY_KERNEL[first_kernel + round % kernels],
                                             dims[pick(3, &seed)], most, &seed);
        used = fmax(used, sweep_engine(&problem, method));
        free_scratch(NULL);
    }
    /* A whole sweep comes near the bound, or it could not catch one that is too small. */
    assert_true(used > 0.02 || method == KDELB_KDE_AUTO || effort(rounds) < rounds);
}

static const size_t FEW_AXES[] = {1, 2, 3};

TEST(tree_in_few_dimensions)
{
    sweep_engine_cases(KDELB_KDE_TREE, 0, KERNEL_CHOICES - 1, FEW_AXES, 700, 96);
}

TEST(tree_in_many_dimensions)
{
    sweep_engine_cases(KDELB_KDE_TREE, 0, KERNEL_CHOICES - 1, (size_t[]){5, 12, 70}, 900, 32);
}

TEST(grid)
{
    sweep_engine_cases(KDELB_KDE_GRID, 0, 1, FEW_AXES, 500, 48);
}

TEST(multipole)
{
    sweep_engine_cases(KDELB_KDE_MULTIPOLE, 1, 10, FEW_AXES, 2000, 60);
}

TEST(whatever_the_planner_chooses)
{
    sweep_engine_cases(KDELB_KDE_AUTO, 0, KERNEL_CHOICES - 1, (size_t[]){1, 2, 6}, 2500, 24);
}

static const struct {
    kdelb_kde_method method;
    kernel_choice kernel;
} ENGINES[] = {
    {KDELB_KDE_TREE, {KDELB_KERNEL_GAUSSIAN, 0}},
    {KDELB_KDE_GRID, {KDELB_KERNEL_GAUSSIAN, 0}},
    {KDELB_KDE_MULTIPOLE, {KDELB_KERNEL_RATIONAL_QUADRATIC, 1}},
    {KDELB_KDE_MULTIPOLE, {KDELB_KERNEL_STUDENT, 2}},
    {KDELB_KDE_MULTIPOLE, {KDELB_KERNEL_MATERN, 1.5}},
};

/* All the weight on one source, among many, is where every bound is sharp. */
TEST(one_weighted_source_at_every_tolerance)
{
    uint64_t seed = 11;
    for (size_t round = 0; round < 3 * COUNT_OF(ENGINES); round++) {
        const size_t dim = 1 + round % 3;
        const sum_case problem = {.kernel = ENGINES[round / 3].kernel,
                                  .scale = 1.5,
                                  .sources = make_points(CLOUD_UNIFORM, 1500, dim, 0, &seed),
                                  .weights = make_weights(WEIGHTS_SINGLE, 1500, 1, &seed),
                                  .targets = make_points(CLOUD_UNIFORM, 1500, dim, 0, &seed)};
        double error = 0;
        const truth expected = truth_by_direct_engine(&problem, &error);
        const kdelb_array out = scratch_array(KDELB_F64, 1500, 1, 0);
        for (int digits = 1; digits <= 12; digits++) {
            assert_promise(
                &problem, &expected, error,
                (kdelb_kde_options){.eps = pow(10, -digits), .method = ENGINES[round / 3].method},
                out);
        }
        free_scratch(NULL);
    }
}

/* Enough points to cross the grid's chunks and pieces, and to start threads everywhere. */
static sum_case large_case(size_t engine, size_t dim, size_t targets, uint64_t *seed)
{
    return (sum_case){.kernel = ENGINES[engine].kernel,
                      .scale = 6,
                      .sources = make_points(CLOUD_CLUSTERED, 70000, dim, 0, seed),
                      .weights = make_weights(WEIGHTS_SIGNED, 70000, 1, seed),
                      .targets = make_points(CLOUD_CLUSTERED, targets, dim, 0, seed)};
}

TEST(large_problems_have_the_same_bits_on_any_threads)
{
    uint64_t seed = 12;
    for (size_t round = 0; round < 9; round++) {
        sum_case problem = large_case(round / 3, 1 + round % 3, 2500, &seed);
        const kdelb_kde_options options = {.eps = 1e-7, .method = ENGINES[round / 3].method};
        double error = 0;
        const truth expected = truth_by_direct_engine(&problem, &error);
        const size_t threads[] = {1, 2, 7};
        kdelb_array outs[3];
        for (size_t i = 0; i < 3; i++) {
            problem.context = scratch_context((kdelb_context_options){.threads = threads[i]});
            outs[i] = scratch_array(KDELB_F64, 2500, 1, 0);
            assert_promise(&problem, &expected, error, options, outs[i]);
            assert_memory_equal(outs[i].data, outs[0].data, 2500 * sizeof(double));
        }
        free_scratch(NULL);
    }
}

/* A plan that read the weights would differ between the three by about eps. */
TEST(apply_is_one_linear_operator)
{
    enum {
        COUNT = 3000
    };
    uint64_t seed = 13;
    for (size_t engine = 0; engine < COUNT_OF(ENGINES); engine++) {
        const kdelb_kde_options options = {
            .size = sizeof options, .eps = 1e-6, .method = ENGINES[engine].method};
        const kernel_choice kernel = ENGINES[engine].kernel;
        kdelb_kde *kde = NULL;
        assert_ok(kdelb_kde_new(NULL, scratch_kernel(kernel.family, 9, kernel.shape),
                                make_points(CLOUD_CLUSTERED, COUNT, 2, 0, &seed), kdelb_none(),
                                &options, &kde));
        double *weights = scratch(3 * (size_t)COUNT);
        double *sums = scratch(3 * (size_t)COUNT);
        for (size_t i = 0; i < COUNT; i++) {
            weights[i] = i == 7;
            weights[COUNT + i] = normal(&seed) / COUNT;
            weights[2 * COUNT + i] = weights[i] + weights[COUNT + i];
        }
        for (size_t i = 0; i < 3; i++) {
            assert_ok(kdelb_kde_apply(kde, kdelb_f64(weights + i * COUNT, COUNT, 1), kdelb_none(),
                                      kdelb_f64(sums + i * COUNT, COUNT, 1), NULL));
        }
        kdelb_kde_free(kde);
        for (size_t i = 0; i < COUNT; i++) {
            assert_near(sums[2 * COUNT + i], sums[i] + sums[COUNT + i], 1e-12);
        }
    }
}

static int cancel_at_once(void *user, double fraction)
{
    (void)fraction;
    return ++*(int *)user;
}

TEST(cancellation_and_the_memory_limit)
{
    uint64_t seed = 14;
    for (size_t engine = 0; engine < 3; engine++) {
        sum_case problem = large_case(engine, 2, 100, &seed);
        problem.weights = kdelb_none();
        double error = 0;
        const truth expected = truth_by_direct_engine(&problem, &error);
        const kdelb_array out = scratch_array(KDELB_F64, 100, 1, 0);
        const kdelb_kde_options named = {.eps = 1e-6, .method = ENGINES[engine].method};
        int calls = 0;
        problem.context = scratch_context(
            (kdelb_context_options){.progress = cancel_at_once, .progress_user = &calls});
        assert_refused(run_case(&problem, named, out, NULL), KDELB_ERROR_CANCELLED, "cancelled");
        assert_int_equal(calls, 1);

        problem.context = scratch_context((kdelb_context_options){.memory_limit = 300000});
        assert_refused(run_case(&problem, named, out, NULL), KDELB_ERROR_LIMIT, "memory limit");
        assert_promise(&problem, &expected, error, (kdelb_kde_options){.eps = 1e-6}, out);
    }
}

TEST(a_named_engine_says_why_it_cannot_serve)
{
    const struct {
        kdelb_kde_method method;
        kdelb_family family;
        size_t dim;
        double eps;
        kdelb_type type;
        kdelb_status status;
        const char *words;
    } refusals[] = {
        {KDELB_KDE_TREE, KDELB_KERNEL_EXP_DOT, 2, 0, KDELB_F64, KDELB_ERROR_UNSUPPORTED,
         "by distance"},
        {KDELB_KDE_TREE, KDELB_KERNEL_GAUSSIAN, 2, 0, KDELB_MPFR, KDELB_ERROR_UNSUPPORTED,
         "multiprecision"},
        {KDELB_KDE_TREE, KDELB_KERNEL_GAUSSIAN, 2, 1e-20, KDELB_F64, KDELB_ERROR_ACCURACY,
         "rounding"},
        {KDELB_KDE_GRID, KDELB_KERNEL_MATERN, 2, 0, KDELB_F64, KDELB_ERROR_UNSUPPORTED,
         "needs the Gaussian"},
        {KDELB_KDE_GRID, KDELB_KERNEL_GAUSSIAN, 4, 0, KDELB_F64, KDELB_ERROR_UNSUPPORTED,
         "up to 3 dimensions"},
        {KDELB_KDE_GRID, KDELB_KERNEL_GAUSSIAN, 2, 1e-14, KDELB_F64, KDELB_ERROR_ACCURACY,
         "no tolerance below"},
        {KDELB_KDE_MULTIPOLE, KDELB_KERNEL_POLYWEIGHT, 2, 0, KDELB_F64, KDELB_ERROR_UNSUPPORTED,
         "not the polyweight"},
        {KDELB_KDE_MULTIPOLE, KDELB_KERNEL_MATERN, 4, 0, KDELB_F64, KDELB_ERROR_UNSUPPORTED,
         "up to 3 dimensions"},
    };
    uint64_t seed = 15;
    for (size_t i = 0; i < 2 * COUNT_OF(refusals); i++) {
        const kdelb_array points = make_points(CLOUD_NORMAL, 5, refusals[i / 2].dim, 0, &seed);
        const sum_case problem = {.kernel = {refusals[i / 2].family, 1.5},
                                  .scale = 1,
                                  .sources = points,
                                  .targets = points,
                                  .asked = i % 2 ? ASK_EVAL : ASK_SUM};
        const kdelb_kde_options options = {.eps = refusals[i / 2].eps,
                                           .method = refusals[i / 2].method};
        assert_refused(
            run_case(&problem, options, scratch_array(refusals[i / 2].type, 5, 1, 80), NULL),
            refusals[i / 2].status, refusals[i / 2].words);
    }
}

/* Enough points to a block for the grid to sort them by cell, and for one block to hold a plane. */
TEST(the_grid_on_dense_points_at_every_order)
{
    uint64_t seed = 16;
    for (size_t dim = 2; dim <= 3; dim++) {
        const sum_case problem = {.kernel = {KDELB_KERNEL_GAUSSIAN, 0},
                                  .scale = 2,
                                  .sources = make_points(CLOUD_UNIFORM, 40000, dim, 0, &seed),
                                  .weights = make_weights(WEIGHTS_HEAVY_TAILED, 40000, 1, &seed),
                                  .targets = make_points(CLOUD_NORMAL, 2000, dim, 0, &seed)};
        double error = 0;
        const truth expected = truth_by_direct_engine(&problem, &error);
        const kdelb_array out = scratch_array(KDELB_F64, 2000, 1, 0);
        for (int digits = 2; digits <= 12; digits += 2) {
            assert_promise(&problem, &expected, error,
                           (kdelb_kde_options){.eps = pow(10, -digits), .method = KDELB_KDE_GRID},
                           out);
        }
    }
}

TEST(the_loosest_tolerance_and_no_columns)
{
    uint64_t seed = 17;
    for (size_t round = 0; round < 3 * COUNT_OF(ENGINES); round++) {
        sum_case problem = {.kernel = ENGINES[round / 3].kernel,
                            .scale = 2,
                            .sources = make_points(CLOUD_NORMAL, 600, 2, 0, &seed),
                            .targets = make_points(CLOUD_NORMAL, 300, 2, 0, &seed),
                            .asked = ASK_EVAL,
                            .output = (kdelb_kde_output)(round % 3)};
        const kdelb_kde_options options = {
            .eps = 1e308, .rel_eps = 1e308, .method = ENGINES[round / 3].method};
        double error = 0;
        const truth expected = truth_by_direct_engine(&problem, &error);
        assert_promise(&problem, &expected, error, options, scratch_array(KDELB_F64, 300, 1, 0));
        problem.weights = kdelb_f64(NULL, 600, 0);
        assert_ok(run_case(&problem, options, kdelb_f64(NULL, 300, 0), NULL));
    }
}

static int check_progress(void *user, double fraction)
{
    double *last = user;
    assert_true(fraction >= *last && fraction <= 1);
    *last = fraction;
    return 0;
}

/* 1e12 pairs, which could not finish one by one. */
TEST(equal_points_are_settled_at_the_default_tolerance)
{
    enum {
        COUNT = 1000000
    };
    static const double point = 0.37;
    const kdelb_array points = {(void *)&point, COUNT, 1, 0, 0, KDELB_F64, 0};
    double *sums = scratch(COUNT);
    for (size_t k = 0; k < KERNEL_CHOICES - 1; k++) {
        double last = 0;
        const kdelb_context *context = scratch_context(
            (kdelb_context_options){.progress = check_progress, .progress_user = &last});
        assert_ok(
            kdelb_kde_sum(context, scratch_kernel(EVERY_KERNEL[k].family, 3, EVERY_KERNEL[k].shape),
                          points, kdelb_none(), points, NULL, kdelb_f64(sums, COUNT, 1), NULL));
        assert_relative(sums[0], (double)COUNT, 1e-12);
        assert_relative(sums[COUNT - 1], (double)COUNT, 1e-12);
    }
}

RUN_TESTS(CASE(equal_points_are_settled_at_the_default_tolerance),
          CASE(the_grid_on_dense_points_at_every_order), CASE(the_loosest_tolerance_and_no_columns),
          CASE(tree_in_few_dimensions), CASE(tree_in_many_dimensions), CASE(grid), CASE(multipole),
          CASE(whatever_the_planner_chooses), CASE(one_weighted_source_at_every_tolerance),
          CASE(large_problems_have_the_same_bits_on_any_threads),
          CASE(apply_is_one_linear_operator), CASE(cancellation_and_the_memory_limit),
          CASE(a_named_engine_says_why_it_cannot_serve))
