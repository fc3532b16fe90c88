/* The polynomial engine, named. */
#include "tests/support/reference.h"

static const kernel_choice ANALYTIC[] = {{KDELB_KERNEL_GAUSSIAN, 0},
                                         {KDELB_KERNEL_RATIONAL_QUADRATIC, 1},
                                         {KDELB_KERNEL_RATIONAL_QUADRATIC, 0.3},
                                         {KDELB_KERNEL_STUDENT, 1},
                                         {KDELB_KERNEL_STUDENT, 2},
                                         {KDELB_KERNEL_POLYWEIGHT, 2},
                                         {KDELB_KERNEL_POLYWEIGHT, 3.3},
                                         {KDELB_KERNEL_EXP_DOT, 0}};

static const kdelb_kde_options TOLERANCES[] = {{.eps = 1e-2, .rel_eps = 1e-2},
                                               {.eps = 1e-4},
                                               {.eps = 1e-7},
                                               {.eps = 1e-10},
                                               {.rel_eps = 1e-3},
                                               {.rel_eps = 1e-7}};

static kdelb_array result_for(const sum_case *problem)
{
    return scratch_array(KDELB_F64, case_rows(problem), case_cols(problem), 0);
}

static kdelb_kde_options named(kdelb_kde_options options)
{
    options.size = sizeof options;
    options.method = KDELB_KDE_POLYNOMIAL;
    return options;
}

static void sweep_engine(const sum_case *problem)
{
    const truth expected = truth_by_definition(problem);
    const kdelb_array out = result_for(problem);
    for (size_t i = 0; i < COUNT_OF(TOLERANCES); i++) {
        assert_promise(problem, &expected, 0, named(TOLERANCES[i]), out);
    }
}

/* The squared diagonal of the box about both sets. */
static double box_square(kdelb_array first, kdelb_array second)
{
    double square = 0;
    for (size_t axis = 0; axis < first.cols; axis++) {
        double least = INFINITY;
        double greatest = -INFINITY;
        for (size_t i = 0; i < first.rows + second.rows; i++) {
            const double value = i < first.rows
                                     ? values_of(first)[i * first.cols + axis]
                                     : values_of(second)[(i - first.rows) * first.cols + axis];
            least = fmin(least, value);
            greatest = fmax(greatest, value);
        }
        square += (greatest - least) * (greatest - least);
    }
    return square;
}

TEST(every_question_and_output_on_random_problems)
{
    const size_t dims[] = {1, 2, 3, 5};
    const double offsets[] = {0, 1e3, 1.7e9};
    uint64_t seed = 1;
    for (size_t round = 0; round < effort(150) * COUNT_OF(ANALYTIC); round++) {
        const kernel_choice kernel = ANALYTIC[round % COUNT_OF(ANALYTIC)];
        const bool is_dot = kernel.family == KDELB_KERNEL_EXP_DOT;
        const size_t dim = dims[pick(COUNT_OF(dims), &seed)];
        const size_t count = 2 + pick(20, &seed);
        const double offset = is_dot ? 2 * uniform(&seed) : offsets[pick(COUNT_OF(offsets), &seed)];
        const cloud shape = (cloud)pick(CLOUD_COUNT, &seed);
        sum_case problem = {.kernel = kernel,
                            .asked = (question)pick(QUESTION_COUNT, &seed),
                            .output = (kdelb_kde_output)pick(3, &seed),
                            .sources = make_points(shape, count, dim, offset, &seed),
                            .targets = make_points(shape, 1 + pick(9, &seed), dim, offset, &seed)};
        if (problem.asked == ASK_GRADIENT && !case_has_gradient(&problem)) {
            problem.asked = ASK_LEAVE_ONE_OUT;
        }
        const size_t kinds = problem.output == KDELB_OUTPUT_LOG ? WEIGHTS_SIGNED : WEIGHTING_COUNT;
        const weighting kind = (weighting)pick(kinds, &seed);
        problem.weights = make_weights(kind, count, 1 + pick(3, &seed), &seed);
        const double greatest_u = kernel.family == KDELB_KERNEL_GAUSSIAN ? 4 : 0.15;
        problem.scale = greatest_u / fmax(box_square(problem.sources, problem.targets), 1);
        sweep_engine(&problem);
        free_scratch(NULL);
    }
}

TEST(kernels_with_a_cusp_or_an_edge_between_sets_that_are_apart)
{
    uint64_t seed = 2;
    for (size_t k = 0; k < KERNEL_CHOICES; k++) {
        const kdelb_family family = EVERY_KERNEL[k].family;
        if (family == KDELB_KERNEL_LAPLACIAN || family == KDELB_KERNEL_EXP_DOT) {
            continue;
        }
        for (int round = 0; round < 4; round++) {
            sum_case problem = {.kernel = EVERY_KERNEL[k],
                                .scale = round < 2 ? 1e-4 : 2e-3,
                                .sources = make_points(CLOUD_UNIFORM, 20, 2, 0, &seed),
                                .weights = make_weights(WEIGHTS_SIGNED, 20, 1, &seed),
                                .targets = make_points(CLOUD_UNIFORM, 6, 2, 30, &seed)};
            problem.asked = round % 2 && case_has_gradient(&problem) ? ASK_GRADIENT : ASK_EVAL;
            sweep_engine(&problem);
        }
    }
}

/* One source at the end of a line of targets meets the worst of the polynomial, so the error must
 * be near the bound: which also shows that no target was computed again. */
TEST(the_bound_is_sharp_for_a_single_source)
{
    const kdelb_array line = kdelb_f64(scratch(101), 101, 1);
    const kdelb_array ends = kdelb_f64((double[]){-1, 1}, 2, 1);
    for (size_t i = 0; i < line.rows; i++) {
        values_of(line)[i] = (double)i / 50 - 1;
    }
    for (size_t k = 0; k < COUNT_OF(ANALYTIC); k++) {
        for (question asked = 0; asked < QUESTION_COUNT; asked++) {
            const bool leaves_out = asked == ASK_LEAVE_ONE_OUT;
            const sum_case problem = {.kernel = ANALYTIC[k],
                                      .scale = 0.2,
                                      .asked = asked,
                                      .sources = ends,
                                      .weights = kdelb_f64((double[]){leaves_out, 1}, 2, 1),
                                      .targets = line};
            if (ANALYTIC[k].family == KDELB_KERNEL_POLYWEIGHT && ANALYTIC[k].shape == 2) {
                continue;
            }
            if (asked == ASK_GRADIENT && !case_has_gradient(&problem)) {
                continue;
            }
            const truth expected = truth_by_definition(&problem);
            const kdelb_array out = result_for(&problem);
            const kdelb_kde_info info = assert_promise(
                &problem, &expected, 0, named((kdelb_kde_options){.eps = 1e-5}), out);
            /* Leaving one out has only the other end as a target, which need not be the worst. */
            assert_true(worst_share(&expected, out, info.eps, 0) > (leaves_out ? 1e-3 : 0.3));
        }
    }
}

/* Sizes that cross blocks, flushes and chunks, in low and high dimension. */
TEST(large_problems_have_the_same_bits_on_any_threads)
{
    const struct {
        size_t dim;
        double scale, eps;
    } sizes[] = {{1, 1, 1e-12}, {2, 0.4, 1e-9}, {8, 0.01, 1e-5}, {40, 0.001, 1e-3}};
    uint64_t seed = 3;
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        const size_t dim = sizes[i / 2].dim;
        sum_case problem = {.kernel = ANALYTIC[i % 2],
                            .scale = sizes[i / 2].scale * (i % 2 ? 0.1 : 1),
                            .sources = make_points(CLOUD_UNIFORM, 20011, dim, 1e6, &seed),
                            .weights = make_weights(WEIGHTS_SIGNED, 20011, 2, &seed),
                            .targets = make_points(CLOUD_UNIFORM, 1100, dim, 1e6, &seed)};
        double error = 0;
        const truth expected = truth_by_direct_engine(&problem, &error);
        const kdelb_kde_options options = named((kdelb_kde_options){.eps = sizes[i / 2].eps});
        const size_t threads[] = {1, 2, 7};
        kdelb_array outs[COUNT_OF(threads)];
        for (size_t t = 0; t < COUNT_OF(threads); t++) {
            problem.context = scratch_context((kdelb_context_options){.threads = threads[t]});
            outs[t] = result_for(&problem);
            assert_promise(&problem, &expected, error, options, outs[t]);
            assert_memory_equal(outs[t].data, outs[0].data, outs[0].rows * 2 * sizeof(double));
        }
        free_scratch(NULL);
    }
}

TEST(a_handle_serves_targets_beyond_its_planned_range)
{
    uint64_t seed = 4;
    const double strays[] = {0, 2.5, 1e30};
    for (size_t i = 0; i < COUNT_OF(strays); i++) {
        const sum_case problem = {.kernel = ANALYTIC[1],
                                  .scale = 0.02,
                                  .asked = ASK_EVAL,
                                  .sources = make_points(CLOUD_UNIFORM, 100, 3, 0, &seed),
                                  .targets = make_points(CLOUD_CLUMP, 70, 3, 0, &seed)};
        values_of(problem.targets)[3 * 40] += strays[i];
        values_of(problem.targets)[3 * 69] -= fmin(strays[i], 9);
        const truth expected = truth_by_definition(&problem);
        assert_promise(&problem, &expected, 0, named((kdelb_kde_options){.eps = 1e-6}),
                       result_for(&problem));
    }
}

TEST(apply_is_one_linear_operator)
{
    uint64_t seed = 5;
    const size_t count = 300;
    const kdelb_kde_options options = named((kdelb_kde_options){.eps = 1e-2});
    kdelb_kde *kde = NULL;
    assert_ok(kdelb_kde_new(NULL, scratch_kernel(KDELB_KERNEL_GAUSSIAN, 0.1, 0),
                            make_points(CLOUD_NORMAL, count, 3, 0, &seed), kdelb_none(), &options,
                            &kde));
    double *weights[3];
    double *sums[3];
    for (size_t i = 0; i < 3; i++) {
        weights[i] = values_of(make_weights(i ? WEIGHTS_SIGNED : WEIGHTS_SINGLE, count, 1, &seed));
        for (size_t j = 0; i == 2 && j < count; j++) {
            weights[2][j] = weights[0][j] + weights[1][j];
        }
        sums[i] = scratch(count);
        assert_ok(kdelb_kde_apply(kde, kdelb_f64(weights[i], count, 1), kdelb_none(),
                                  kdelb_f64(sums[i], count, 1), NULL));
    }
    kdelb_kde_free(kde);
    for (size_t j = 0; j < count; j++) {
        assert_near(sums[2][j], sums[0][j] + sums[1][j], 1e-12);
    }
}

TEST(refusals_give_their_reasons)
{
    const struct {
        kernel_choice kernel;
        double scale, eps;
        size_t dim;
        kdelb_status status;
        const char *words;
    } cases[] = {
        {{KDELB_KERNEL_LAPLACIAN, 0}, 1e-3, 1e-3, 2, KDELB_ERROR_UNSUPPORTED, "function of"},
        {{KDELB_KERNEL_MATERN, 1.5}, 1e-3, 1e-3, 2, KDELB_ERROR_ACCURACY, "analytic"},
        {{KDELB_KERNEL_STUDENT, 1.7}, 1e-3, 1e-3, 2, KDELB_ERROR_ACCURACY, "analytic"},
        {{KDELB_KERNEL_POLYWEIGHT, 1}, 1, 1e-3, 2, KDELB_ERROR_ACCURACY, "analytic"},
        {{KDELB_KERNEL_GAUSSIAN, 0}, 1e4, 1e-3, 2, KDELB_ERROR_LIMIT, "too many bandwidths"},
        {{KDELB_KERNEL_GAUSSIAN, 0}, 0.1, 1e-6, 50, KDELB_ERROR_LIMIT, "too many bandwidths"},
        {{KDELB_KERNEL_EXP_DOT, 0}, 1e3, 1e-3, 2, KDELB_ERROR_LIMIT, "too many bandwidths"},
        {{KDELB_KERNEL_GAUSSIAN, 0}, 0.1, 2e-15, 2, KDELB_ERROR_ACCURACY, "rounding"}};
    uint64_t seed = 6;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const sum_case problem = {.kernel = cases[i].kernel,
                                  .scale = cases[i].scale,
                                  .output = KDELB_OUTPUT_SUM,
                                  .sources = make_points(CLOUD_NORMAL, 30, cases[i].dim, 0, &seed),
                                  .targets = make_points(CLOUD_NORMAL, 30, cases[i].dim, 0, &seed)};
        const kdelb_kde_options options = named((kdelb_kde_options){.eps = cases[i].eps});
        assert_refused(run_case(&problem, options, result_for(&problem), NULL), cases[i].status,
                       cases[i].words);
        assert_non_null(strstr(kdelb_last_error(), "polynomial method"));
    }
}

RUN_TESTS(CASE(every_question_and_output_on_random_problems),
          CASE(kernels_with_a_cusp_or_an_edge_between_sets_that_are_apart),
          CASE(the_bound_is_sharp_for_a_single_source),
          CASE(large_problems_have_the_same_bits_on_any_threads),
          CASE(a_handle_serves_targets_beyond_its_planned_range),
          CASE(apply_is_one_linear_operator), CASE(refusals_give_their_reasons))
