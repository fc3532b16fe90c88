/* The engines that thin the sources: sampling and coresets, named. */
#include "tests/support/reference.h"

static const kdelb_kde_method METHODS[] = {KDELB_KDE_SAMPLING, KDELB_KDE_CORESET};
static const kernel_choice GAUSSIAN = {KDELB_KERNEL_GAUSSIAN, 0};

static kdelb_array result_for(const sum_case *problem)
{
    return scratch_array(KDELB_F64, case_rows(problem), case_cols(problem), 0);
}

static kdelb_kde_options named(kdelb_kde_method method, double eps, double rel_eps)
{
    return (kdelb_kde_options){.eps = eps,
                               .rel_eps = rel_eps,
                               .method = method,
                               .failure_probability = method == KDELB_KDE_SAMPLING ? 1e-4 : 0};
}

static bool is_definite(kernel_choice kernel)
{
    return kernel.family != KDELB_KERNEL_POLYWEIGHT &&
           (kernel.family != KDELB_KERNEL_STUDENT || kernel.shape <= 1);
}

static bool is_smooth(kernel_choice kernel)
{
    return kernel.family == KDELB_KERNEL_GAUSSIAN ||
           kernel.family == KDELB_KERNEL_RATIONAL_QUADRATIC ||
           (kernel.family == KDELB_KERNEL_MATERN && kernel.shape > 1);
}

static sum_case engine_case(kernel_choice kernel, uint64_t *seed)
{
    const size_t dims[] = {1, 2, 3, 7, 20};
    const double offsets[] = {0, 1e3, 1.7e9};
    const double scales[] = {0.002, 0.3, 5};
    const size_t dim = dims[pick(COUNT_OF(dims), seed)];
    const size_t count = pick(4, seed) ? 1000 + pick(1500, seed) : 2 + pick(100, seed);
    const double offset = offsets[pick(COUNT_OF(offsets), seed)];
    const cloud shape = (cloud)pick(CLOUD_OUTLIER, seed);
    sum_case problem = {.kernel = kernel,
                        .scale = scales[pick(COUNT_OF(scales), seed)] / (double)dim,
                        .asked = (question)pick(QUESTION_COUNT, seed),
                        .output = kernel.family == KDELB_KERNEL_POLYWEIGHT
                                      ? KDELB_OUTPUT_SUM
                                      : (kdelb_kde_output)pick(3, seed),
                        .sources = make_points(shape, count, dim, offset, seed),
                        .targets = make_points(shape, 1 + pick(60, seed), dim, offset, seed)};
    if (problem.asked == ASK_GRADIENT && !case_has_gradient(&problem)) {
        problem.asked = ASK_EVAL;
    }
    const size_t kinds = problem.output == KDELB_OUTPUT_LOG ? WEIGHTS_SIGNED : WEIGHTING_COUNT;
    const weighting kind = (weighting)pick(kinds, seed);
    problem.weights = make_weights(kind, count, 1 + pick(2, seed), seed);
    return problem;
}

TEST(every_question_and_output_on_random_problems)
{
    const double tolerances[][2] = {{0.3, 0}, {0.1, 0}, {1e-2, 0}, {1e-4, 0}, {0, 0.5}, {0.1, 0.1}};
    uint64_t seed = 1;
    for (size_t round = 0; round < effort(16) * KERNEL_CHOICES; round++) {
        const kernel_choice kernel = EVERY_KERNEL[round % KERNEL_CHOICES];
        if (kernel.family == KDELB_KERNEL_EXP_DOT) {
            continue;
        }
        const sum_case problem = engine_case(kernel, &seed);
        double error = 0;
        const truth expected = truth_by_direct_engine(&problem, &error);
        const kdelb_array out = result_for(&problem);
        for (size_t i = 0; i < COUNT_OF(tolerances); i++) {
            const double eps = tolerances[i][0];
            const double rel_eps = tolerances[i][1];
            const bool is_gradient = problem.asked == ASK_GRADIENT;
            const bool is_fixed =
                problem.asked == ASK_APPLY && problem.output == KDELB_OUTPUT_SUM && eps > 0;
            /* The reference has no sum of a gradient's sizes to hold rel_eps against. */
            if (is_fixed || (is_gradient && rel_eps > 0)) {
                continue;
            }
            assert_promise(&problem, &expected, error, named(KDELB_KDE_SAMPLING, eps, rel_eps),
                           out);
            if (is_definite(kernel) && (!is_gradient || is_smooth(kernel))) {
                assert_promise(&problem, &expected, error, named(KDELB_KDE_CORESET, eps, rel_eps),
                               out);
            }
        }
        free_scratch(NULL);
    }
}

/* An error far above float's rounding can only come from thinning. */
TEST(both_thin_the_sources_with_the_same_bits_on_any_threads)
{
    const question questions[] = {ASK_SUM, ASK_EVAL, ASK_GRADIENT, ASK_LEAVE_ONE_OUT};
    uint64_t seed = 2;
    for (size_t q = 0; q < COUNT_OF(questions); q++) {
        const size_t count = questions[q] == ASK_LEAVE_ONE_OUT ? 5000 : 20000;
        sum_case problem = {
            .kernel = GAUSSIAN,
            .scale = 0.5,
            .asked = questions[q],
            .sources = make_points(CLOUD_CLUSTERED, count, 3, 1e5, &seed),
            .weights = make_weights(q % 2 ? WEIGHTS_POSITIVE : WEIGHTS_SIGNED, count, 2, &seed),
            .targets = make_points(CLOUD_CLUSTERED, 200, 3, 1e5, &seed)};
        double error = 0;
        const truth expected = truth_by_direct_engine(&problem, &error);
        for (size_t m = 0; m < COUNT_OF(METHODS); m++) {
            const size_t threads[] = {1, 2, 7};
            kdelb_array outs[COUNT_OF(threads)];
            for (size_t t = 0; t < COUNT_OF(threads); t++) {
                problem.context = scratch_context((kdelb_context_options){.threads = threads[t]});
                outs[t] = result_for(&problem);
                assert_promise(&problem, &expected, error, named(METHODS[m], 0.1, 0), outs[t]);
                assert_memory_equal(outs[t].data, outs[0].data,
                                    outs[0].rows * outs[0].cols * sizeof(double));
            }
            assert_true(worst_share(&expected, outs[0], 0.1, 0) > 5e-3);
        }
        free_scratch(NULL);
    }
}

/* Half the sources are at the target and half out of reach, in turn: each draw is a fair coin, the
 * case in which Hoeffding's inequality is tightest. */
TEST(the_sampler_fails_no_more_often_than_stated)
{
    enum {
        SOURCES = 4000,
        RUNS = 2000
    };
    const double eps = 0.1;
    const double probabilities[] = {0.3, 0.02};
    double *points = scratch(SOURCES);
    for (size_t i = 0; i < SOURCES; i++) {
        points[i] = i % 2 ? 100 : 0;
    }
    const kdelb_kernel *kernel = scratch_kernel(KDELB_KERNEL_GAUSSIAN, 1, 0);
    for (size_t p = 0; p < COUNT_OF(probabilities); p++) {
        kdelb_kde_options options = {.size = sizeof options,
                                     .eps = eps,
                                     .failure_probability = probabilities[p],
                                     .method = KDELB_KDE_SAMPLING};
        double failures = 0;
        double total = 0;
        double worst = 0;
        for (options.seed = 0; options.seed < RUNS; options.seed++) {
            double sum = 0;
            kdelb_kde_info info = {.size = sizeof info};
            assert_ok(kdelb_kde_sum(NULL, kernel, kdelb_f64(points, SOURCES, 1), kdelb_none(),
                                    kdelb_f64(points, 1, 1), &options, kdelb_f64(&sum, 1, 1),
                                    &info));
            const double error = sum / SOURCES - 0.5;
            failures += fabs(error) > info.eps;
            total += error;
            worst = fmax(worst, fabs(error));
        }
        assert_true(failures <= probabilities[p] * RUNS);
        assert_true(worst > eps / 2);
        assert_near(total / RUNS, 0, 2 * eps / sqrt(RUNS));
    }
}

/* Two sources merge if and only if the norm of the difference, sqrt(2 - 2 k) / 2, is allowed. */
TEST(a_coreset_reports_the_norm_of_its_change)
{
    const sum_case problem = {.kernel = GAUSSIAN,
                              .scale = 1,
                              .sources = kdelb_f64((double[]){0, 0.01}, 2, 1),
                              .targets = kdelb_f64((double[]){-0.7, 0, 0.7}, 3, 1)};
    const double norm = sqrt(2 - 2 * exp(-1e-4)) / 2;
    const truth expected = truth_by_definition(&problem);
    const kdelb_array out = result_for(&problem);
    const kdelb_kde_info info =
        assert_promise(&problem, &expected, 0, named(KDELB_KDE_CORESET, 2 * norm, 0), out);
    assert_true(info.eps >= norm && info.eps < 1.2 * norm);
    assert_true(worst_share(&expected, out, norm, 0) > 0.5);
    assert_promise(&problem, &expected, 0, named(KDELB_KDE_CORESET, 0.99 * norm, 0), out);
    assert_true(worst_share(&expected, out, norm, 0) < 0.1);
}

TEST(one_source_no_weight_and_tight_tolerances)
{
    uint64_t seed = 3;
    for (size_t round = 0; round < 3 * COUNT_OF(METHODS); round++) {
        const size_t count = round % 3 ? 50 : 1;
        const sum_case problem = {.kernel = GAUSSIAN,
                                  .scale = 1,
                                  .sources = make_points(CLOUD_OUTLIER, 50, 2, 0, &seed),
                                  .weights = round % 3 == 1 ? scratch_array(KDELB_F64, 50, 1, 0)
                                                            : kdelb_none(),
                                  .targets = make_points(CLOUD_NORMAL, 5, 2, 0, &seed)};
        sum_case sized = problem;
        sized.sources.rows = count;
        const truth expected = truth_by_definition(&sized);
        const double tolerances[] = {5, 0.5, 1e-6, 1e-12};
        for (size_t i = 0; i < COUNT_OF(tolerances); i++) {
            assert_promise(&sized, &expected, 0, named(METHODS[round / 3], tolerances[i], 0),
                           result_for(&sized));
        }
    }
}

static int falling(void *user, const kdelb_array *u, const kdelb_array *values)
{
    (void)user;
    for (size_t i = 0; i < u->rows; i++) {
        values_of(*values)[i] = 0.5 / (1 + values_of(*u)[i]);
    }
    return 0;
}

TEST(only_sampling_serves_a_custom_kernel)
{
    uint64_t seed = 5;
    const kdelb_array points = make_points(CLOUD_NORMAL, 3000, 2, 0, &seed);
    const kdelb_array target = kdelb_f64(points.data, 1, 2);
    kdelb_kernel *custom = NULL;
    assert_ok(kdelb_kernel_custom(falling, NULL, 1, &custom));
    double sums[2] = {0};
    kdelb_kde_options options = named(KDELB_KDE_SAMPLING, 0.1, 0);
    options.size = sizeof options;
    assert_ok(kdelb_kde_sum(NULL, custom, points, kdelb_none(), target, NULL, kdelb_f64(sums, 1, 1),
                            NULL));
    const kdelb_array out = kdelb_f64(sums + 1, 1, 1);
    assert_ok(kdelb_kde_sum(NULL, custom, points, kdelb_none(), target, &options, out, NULL));
    assert_near(sums[1], sums[0], options.eps * (double)points.rows);
    const kdelb_kde_method others[] = {KDELB_KDE_CORESET, KDELB_KDE_POLYNOMIAL};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        options.method = others[i];
        assert_refused(
            kdelb_kde_sum(NULL, custom, points, kdelb_none(), target, &options, out, NULL),
            KDELB_ERROR_UNSUPPORTED, "custom");
    }
    kdelb_kernel_free(custom);
}

TEST(a_handle_may_have_no_columns_of_weights)
{
    uint64_t seed = 6;
    const kdelb_array points = make_points(CLOUD_NORMAL, 3000, 2, 0, &seed);
    for (kdelb_kde_method method = KDELB_KDE_POLYNOMIAL; method <= KDELB_KDE_CORESET; method++) {
        const sum_case problem = {.kernel = GAUSSIAN,
                                  .scale = 0.1,
                                  .asked = ASK_EVAL,
                                  .sources = points,
                                  .weights = kdelb_f64(NULL, points.rows, 0),
                                  .targets = points};
        assert_ok(run_case(&problem, named(method, 0.1, 0), problem.weights, NULL));
    }
}

static void assert_case_refused(kernel_choice kernel, question asked, kdelb_kde_options options,
                                const char *words)
{
    uint64_t seed = 4;
    const sum_case problem = {.kernel = kernel,
                              .scale = 1,
                              .asked = asked,
                              .sources = make_points(CLOUD_NORMAL, 9, 2, 0, &seed),
                              .weights = make_weights(WEIGHTS_POSITIVE, 9, 1, &seed),
                              .targets = make_points(CLOUD_NORMAL, 3, 2, 0, &seed)};
    assert_refused(run_case(&problem, options, result_for(&problem), NULL), KDELB_ERROR_UNSUPPORTED,
                   words);
    assert_non_null(strstr(kdelb_last_error(), kdelb_kde_method_name(options.method)));
}

TEST(refusals_give_their_reasons)
{
    for (size_t m = 0; m < COUNT_OF(METHODS); m++) {
        const kdelb_kde_options options = named(METHODS[m], 0.1, 0);
        assert_case_refused((kernel_choice){KDELB_KERNEL_EXP_DOT, 0}, ASK_SUM, options, "bounded");
        assert_case_refused(GAUSSIAN, ASK_APPLY, options, "fixed operator");
    }
    assert_case_refused(GAUSSIAN, ASK_EVAL, (kdelb_kde_options){.method = KDELB_KDE_SAMPLING},
                        "failure_probability");
    const kdelb_kde_options coreset = named(KDELB_KDE_CORESET, 0.1, 0);
    assert_case_refused((kernel_choice){KDELB_KERNEL_POLYWEIGHT, 1}, ASK_SUM, coreset, "definite");
    assert_case_refused((kernel_choice){KDELB_KERNEL_STUDENT, 1.7}, ASK_SUM, coreset, "definite");
    assert_case_refused((kernel_choice){KDELB_KERNEL_MATERN, 0.5}, ASK_GRADIENT, coreset, "cusp");
    assert_case_refused((kernel_choice){KDELB_KERNEL_LAPLACIAN, 0}, ASK_GRADIENT, coreset, "cusp");
    assert_case_refused(GAUSSIAN, ASK_GRADIENT, named(KDELB_KDE_CORESET, 0, 0.1), "rel_eps");
}

RUN_TESTS(CASE(every_question_and_output_on_random_problems),
          CASE(both_thin_the_sources_with_the_same_bits_on_any_threads),
          CASE(the_sampler_fails_no_more_often_than_stated),
          CASE(a_coreset_reports_the_norm_of_its_change),
          CASE(one_source_no_weight_and_tight_tolerances),
          CASE(only_sampling_serves_a_custom_kernel), CASE(a_handle_may_have_no_columns_of_weights),
          CASE(refusals_give_their_reasons))
