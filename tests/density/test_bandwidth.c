/* The bandwidth in force, cross-validation, and what a density refuses. */
#include "tests/density/densities.h"

static double first_variance(kdelb_array points, kdelb_array weights, kdelb_density_options options)
{
    const kdelb_array covariance = scratch_array(KDELB_F64, points.cols, points.cols, 0);
    kdelb_density *density = make_density(points, weights, options);
    assert_ok(kdelb_density_covariance(density, covariance));
    kdelb_density_free(density);
    return values_of(covariance)[0];
}

/* Of one-dimensional points, up to a constant. */
static double likelihood(kernel_choice kernel, kdelb_array points, kdelb_array weights, double h)
{
    const double *x = values_of(points);
    double total = 0;
    for (size_t i = 0; i < points.rows; i++) {
        double sum = 0;
        for (size_t j = 0; j < points.rows; j++) {
            const double weight = i == j ? 0 : weights.data ? values_of(weights)[j] : 1;
            sum += weight * radial_profile(kernel, fabs(x[i] - x[j]) / h);
        }
        total += (weights.data ? values_of(weights)[i] : 1) * log(sum / h);
    }
    return total;
}

TEST(cross_validation_finds_the_best_of_a_fine_scan)
{
    const kernel_choice kernels[] = {{KDELB_KERNEL_GAUSSIAN, 0},
                                     {KDELB_KERNEL_MATERN, 0.5},
                                     {KDELB_KERNEL_RATIONAL_QUADRATIC, 2},
                                     {KDELB_KERNEL_POLYWEIGHT, 3}};
    const cloud shapes[] = {CLOUD_NORMAL, CLOUD_CLUSTERED, CLOUD_HEAVY_TAILED};
    uint64_t seed = 1;
    for (size_t round = 0; round < COUNT_OF(kernels) * COUNT_OF(shapes); round++) {
        const kernel_choice kernel = kernels[round / COUNT_OF(shapes)];
        const kdelb_array points = make_points(shapes[round % COUNT_OF(shapes)], 50, 1, 0, &seed);
        const kdelb_array weights = make_weights((weighting)(round % 2), 50, 1, &seed);
        kdelb_density_options options = with_bandwidth(kernel, kdelb_none());
        options.rule = KDELB_BANDWIDTH_CROSS_VALIDATION;
        const double chosen = sqrt(first_variance(points, weights, options));
        const double step = 0.02;
        double best = 0;
        double best_score = -INFINITY;
        for (int i = -250; i < 200; i++) {
            const double score = likelihood(kernel, points, weights, exp(step * i));
            best = score > best_score ? step * i : best;
            best_score = fmax(score, best_score);
        }
        assert_near(log(chosen), best, step);
    }
}

TEST(a_given_covariance_comes_back_as_a_matrix)
{
    const double given[] = {4, 1, 1, 9};
    const double expected[3][4] = {{4, 0, 0, 4}, {4, 0, 0, 1}, {4, 1, 1, 9}};
    for (size_t i = 0; i < 3; i++) {
        const kdelb_array covariance = kdelb_f64(given, i == 2 ? 2 : 1, i == 0 ? 1 : 2);
        kdelb_density *density = make_density(kdelb_f64(given, 1, 2), kdelb_none(),
                                              (kdelb_density_options){.covariance = covariance});
        double found[4];
        assert_ok(kdelb_density_covariance(density, kdelb_f64(found, 2, 2)));
        assert_memory_equal(found, expected[i], sizeof found);
        kdelb_density_free(density);
    }
}

TEST(a_rule_ignores_the_origin_and_points_without_weight)
{
    const double points[] = {1e15, 1e15 + 1, 1e15 + 5, -1e9};
    const double weights[] = {2, 2, 2, 0};
    assert_relative(first_variance(kdelb_f64(points, 4, 1), kdelb_f64(weights, 4, 1),
                                   (kdelb_density_options){0}),
                    7 * pow(3, -0.4), 1e-14);
}

static const double POINTS[] = {0, 0, 1, 3, 2, 1, 5, 2};

static kdelb_status try_new(kdelb_array points, kdelb_array weights, kdelb_density_options options)
{
    kdelb_density *density = (kdelb_density *)&options;
    options.size = sizeof options;
    const kdelb_status status = kdelb_density_new(NULL, points, weights, &options, &density);
    assert_null(density);
    return status;
}

TEST(bad_options_are_refused)
{
    const double lopsided[] = {1, 0.5, 0.2, 1};
    const double indefinite[] = {1, 2, 2, 1};
    const double odd[] = {1, 0, NAN};
    const struct {
        kdelb_density_options options;
        const char *words;
    } cases[] = {
        {{.eps = -1}, "options->eps"},
        {{.rel_eps = NAN}, "options->rel_eps"},
        {{.factor = -1}, "options->factor"},
        {{.rule = 3}, "options->rule"},
        {{.family = 99}, "not a kernel family"},
        {{.family = KDELB_KERNEL_MATERN}, "shape is 0"},
        {{.family = KDELB_KERNEL_EXP_DOT}, "no finite integral"},
        {{.family = KDELB_KERNEL_CUSTOM}, "no finite integral"},
        {{.family = KDELB_KERNEL_STUDENT, .shape = 1}, "no finite integral in 2"},
        {{.family = KDELB_KERNEL_RATIONAL_QUADRATIC, .shape = 1, .rule = 2}, "no finite integral"},
        {{.covariance = kdelb_f64(odd, 1, 1), .factor = 1}, "no factor and no rule"},
        {{.covariance = kdelb_f64(odd, 1, 3)}, "must be 1 x 2"},
        {{.covariance = kdelb_f64(odd, 1, 2)}, "not positive at column 1"},
        {{.covariance = kdelb_f64(odd + 2, 1, 1)}, "options->covariance has a NaN"},
        {{.covariance = kdelb_f64(lopsided, 2, 2)}, "not symmetric at row 1, column 0"},
    };
    const kdelb_array points = kdelb_f64(POINTS, 4, 2);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_refused(try_new(points, kdelb_none(), cases[i].options), KDELB_ERROR_ARGUMENT,
                       cases[i].words);
    }
    assert_refused(try_new(points, kdelb_none(),
                           (kdelb_density_options){.covariance = kdelb_f64(indefinite, 2, 2)}),
                   KDELB_ERROR_SINGULAR, "not positive definite at column 1");
    assert_refused(try_new(points, kdelb_none(), (kdelb_density_options){.factor = 1e200}),
                   KDELB_ERROR_RANGE, "factor");
}

TEST(bad_data_are_refused)
{
    const kdelb_density_options defaults = {0};
    const kdelb_array none = kdelb_none();
    const double on_a_line[] = {0, 1, 1, 3, 2, 5, 4, 9};
    const double in_pairs[] = {0, 0, 1, 1, 3, 3};
    const double vast[] = {-1e200, 1e200, INFINITY};
    assert_refused(try_new(none, none, defaults), KDELB_ERROR_ARGUMENT, "points is none");
    assert_refused(try_new(kdelb_f64(NULL, 0, 2), none, defaults), KDELB_ERROR_ARGUMENT, "empty");
    assert_refused(try_new(kdelb_f64(vast, 3, 1), none, defaults), KDELB_ERROR_ARGUMENT,
                   "points has an infinity at row 2");
    assert_refused(try_new(kdelb_f64(vast, 2, 1), none, defaults), KDELB_ERROR_RANGE, "rescale");
    assert_refused(try_new(kdelb_f64(POINTS, 4, 2), kdelb_f64(POINTS, 4, 2), defaults),
                   KDELB_ERROR_ARGUMENT, "must be 4 x 1");
    assert_refused(try_new(kdelb_f64(POINTS, 1, 2), none, defaults), KDELB_ERROR_SINGULAR,
                   "column 0");
    assert_refused(try_new(kdelb_f64(on_a_line, 4, 2), none, defaults), KDELB_ERROR_SINGULAR,
                   "column 1 of points is a combination");
    assert_refused(try_new(kdelb_f64(in_pairs, 6, 1), none,
                           (kdelb_density_options){.rule = KDELB_BANDWIDTH_CROSS_VALIDATION}),
                   KDELB_ERROR_SINGULAR, "every point is repeated");
    assert_refused(kdelb_density_new(NULL, kdelb_f64(POINTS, 4, 2), none, NULL, NULL),
                   KDELB_ERROR_ARGUMENT, "out is null");
}

TEST(bad_queries_are_refused)
{
    const double one = 1;
    double values[4] = {0, NAN};
    const kdelb_array at = kdelb_f64(POINTS, 2, 2);
    const kdelb_array out = kdelb_f64(values + 2, 2, 1);
    const kdelb_status bad = KDELB_ERROR_ARGUMENT;
    assert_refused(kdelb_density_pdf(NULL, at, out), bad, "density is null");
    assert_refused(kdelb_density_logpdf(NULL, at, out), bad, "density is null");
    assert_refused(kdelb_density_leave_one_out(NULL, out), bad, "density is null");
    assert_refused(kdelb_density_covariance(NULL, out), bad, "density is null");
    assert_refused(kdelb_density_draw(NULL, 0, out), bad, "density is null");
    kdelb_density_free(NULL);

    kdelb_density *density =
        make_density(at, kdelb_f64(POINTS + 1, 2, 1),
                     (kdelb_density_options){.covariance = kdelb_f64(&one, 1, 1)});
    assert_refused(kdelb_density_pdf(density, kdelb_none(), out), bad, "at is none");
    assert_refused(kdelb_density_pdf(density, kdelb_f64(POINTS, 2, 3), out), bad, "dimension 2");
    assert_refused(kdelb_density_pdf(density, kdelb_f64(POINTS, 3, 2), out), bad, "must be 3 x 1");
    assert_refused(kdelb_density_pdf(density, kdelb_f64(values, 2, 2), out), bad, "overlaps at");
    assert_refused(
        kdelb_density_logpdf(density, kdelb_f64(values, 1, 2), kdelb_f64(out.data, 1, 1)), bad,
        "at has a NaN at row 0, column 1");
    assert_refused(kdelb_density_leave_one_out(density, out), bad, "two points with weight");
    assert_refused(kdelb_density_covariance(density, out), bad, "must be 2 x 2");
    assert_refused(kdelb_density_draw(density, 0, kdelb_f64(values, 1, 3)), bad, "must be 1 x 2");
    assert_refused(kdelb_density_draw(density, 0, scratch_array(KDELB_MPFR, 1, 2, 60)),
                   KDELB_ERROR_UNSUPPORTED, "F64 or F32");
    assert_refused(kdelb_density_pdf(density, at, scratch_array(KDELB_MPQ, 2, 1, 0)),
                   KDELB_ERROR_UNSUPPORTED, "MPQ");
    assert_ok(kdelb_density_pdf(density, at, out));
    assert_relative(values[3], 1 / (2 * M_PI), 1e-9);
    kdelb_density_free(density);
}

RUN_TESTS(CASE(cross_validation_finds_the_best_of_a_fine_scan),
          CASE(a_given_covariance_comes_back_as_a_matrix),
          CASE(a_rule_ignores_the_origin_and_points_without_weight), CASE(bad_options_are_refused),
          CASE(bad_data_are_refused), CASE(bad_queries_are_refused))
