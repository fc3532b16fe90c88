/* Faults that users of other libraries report, each with its right value. */
#include "tests/density/densities.h"

static kdelb_status gaussian_sum(const kdelb_context *context, double h, kdelb_array sources,
                                 kdelb_array weights, kdelb_array targets, double *out)
{
    return kdelb_kde_sum(context, scratch_kernel(KDELB_KERNEL_GAUSSIAN, 0.5 / (h * h), 0), sources,
                         weights, targets, NULL, kdelb_f64(out, targets.rows, 1), NULL);
}

static void check_log_density(kdelb_array points, kdelb_array at, double variance)
{
    const size_t dim = points.cols;
    kdelb_density *density = make_density(
        points, kdelb_none(), (kdelb_density_options){.covariance = kdelb_f64(&variance, 1, 1)});
    double *logs = scratch(at.rows);
    assert_ok(kdelb_density_logpdf(density, at, kdelb_f64(logs, at.rows, 1)));
    kdelb_density_free(density);
    for (size_t i = 0; i < at.rows; i++) {
        double total = -INFINITY;
        for (size_t j = 0; j < points.rows; j++) {
            double term = 0;
            for (size_t a = 0; a < dim; a++) {
                const double z = values_of(at)[i * dim + a] - values_of(points)[j * dim + a];
                term -= z * z / (2 * variance);
            }
            total = fmax(total, term) + log1p(exp(-fabs(total - term)));
        }
        total -= log((double)points.rows) + (double)dim / 2 * log(2 * M_PI * variance);
        assert_near(logs[i], total, 1e-9);
    }
}

TEST(log_densities_where_the_density_underflows)
{
    uint64_t seed = 1;
    const kdelb_array cloud_64 = make_points(CLOUD_NORMAL, 1000, 64, 0, &seed);
    check_log_density(cloud_64, make_points(CLOUD_NORMAL, 50, 64, 0, &seed), 0.25);
    const kdelb_array cloud_784 = make_points(CLOUD_NORMAL, 50, 784, 0, &seed);
    check_log_density(cloud_784, make_points(CLOUD_NORMAL, 10, 784, 0, &seed), 25);
    const double line[] = {0, 1, 50};
    check_log_density(kdelb_f64(line, 2, 1), kdelb_f64(line + 2, 1, 1), 0.25);
}

TEST(leaving_one_out_subtracts_nothing)
{
    double values[] = {0, 10};
    const kdelb_array pair = kdelb_f64(values, 2, 1);
    const kdelb_kde_options options = {.size = sizeof options, .rel_eps = 1e-12};
    kdelb_kde *kde = NULL;
    assert_ok(kdelb_kde_new(NULL, scratch_kernel(KDELB_KERNEL_GAUSSIAN, 0.5, 0), pair, kdelb_none(),
                            &options, &kde));
    assert_ok(kdelb_kde_leave_one_out(kde, pair, NULL));
    kdelb_kde_free(kde);
    assert_relative(values[0], exp(-50), 1e-12);
    assert_relative(values[1], exp(-50), 1e-12);
}

TEST(any_origin_batch_size_and_unit)
{
    const kdelb_array none = kdelb_none();
    const double source = 1.7e9;
    double *targets = scratch(1093);
    double *sums = scratch(1093);
    for (size_t batch = 1; batch <= 1093; batch = 3 * batch + 1) {
        for (size_t i = 0; i < batch; i++) {
            targets[i] = source + 1;
        }
        assert_ok(gaussian_sum(NULL, 1, kdelb_f64(&source, 1, 1), none,
                               kdelb_f64(targets, batch, 1), sums));
        for (size_t i = 0; i < batch; i++) {
            assert_near(sums[i], exp(-0.5), 1e-12);
        }
    }
    for (int power = -100; power <= 100; power += 20) {
        const double unit = pow(10, power);
        const double ends[] = {0, 1e4 * unit};
        const kdelb_array pair = kdelb_f64(ends, 2, 1);
        assert_ok(gaussian_sum(NULL, 2000 * unit, pair, none, pair, sums));
        assert_near(sums[0], 1 + exp(-12.5), 2e-12);
        assert_ok(gaussian_sum(NULL, 5000 * unit, pair, none, pair, sums));
        assert_near(sums[1], 1 + exp(-2), 2e-12);
    }
}

TEST(a_far_outlier_needs_no_more_memory)
{
    const size_t count = 2000;
    uint64_t seed = 2;
    const kdelb_array points = make_points(CLOUD_NORMAL, count + 1, 2, 0, &seed);
    const kdelb_array rest = kdelb_f64(points.data, count, 2);
    values_of(points)[2 * count] = 1e9;
    const kdelb_context *small = scratch_context((kdelb_context_options){.memory_limit = 4 << 20});
    double *without = scratch(count);
    double *with = scratch(count + 1);
    assert_ok(gaussian_sum(small, 1, rest, kdelb_none(), rest, without));
    assert_ok(gaussian_sum(small, 1, points, kdelb_none(), points, with));
    for (size_t i = 0; i <= count; i++) {
        assert_near(with[i], i < count ? without[i] : 1, 2e-12 * (double)count);
    }
}

TEST(empty_signed_zero_and_invalid_inputs)
{
    const double numbers[] = {1, -1, 0, 0, 1, NAN, INFINITY};
    const kdelb_array signs = kdelb_f64(numbers, 2, 1);
    const kdelb_array zeros = kdelb_f64(numbers + 2, 2, 1);
    const kdelb_array empty = kdelb_f64(NULL, 0, 1);
    const kdelb_array with_nan = kdelb_f64(numbers + 4, 2, 1);
    const kdelb_status bad = KDELB_ERROR_ARGUMENT;
    double sums[2] = {7, 7};
    assert_ok(gaussian_sum(NULL, 1, empty, kdelb_none(), signs, sums));
    assert_true(sums[0] == 0 && sums[1] == 0);
    assert_ok(gaussian_sum(NULL, 1, signs, signs, empty, NULL));
    assert_ok(gaussian_sum(NULL, 1, signs, signs, signs, sums));
    assert_near(sums[1], exp(-2) - 1, 2e-12);
    assert_ok(gaussian_sum(NULL, 1, signs, zeros, signs, sums));
    assert_true(sums[0] == 0 && sums[1] == 0);
    assert_refused(gaussian_sum(NULL, 1, with_nan, signs, signs, sums), bad,
                   "sources has a NaN at row 1, column 0");
    assert_refused(gaussian_sum(NULL, 1, signs, with_nan, signs, sums), bad,
                   "weights has a NaN at row 1, column 0");
    assert_refused(gaussian_sum(NULL, 1, signs, signs, kdelb_f64(numbers + 6, 1, 1), sums), bad,
                   "targets has an infinity at row 0, column 0");
    kdelb_density *density = NULL;
    assert_refused(kdelb_density_new(NULL, signs, signs, NULL, &density), bad, "negative at row 1");
    assert_refused(kdelb_density_new(NULL, signs, zeros, NULL, &density), bad, "all zero");
}

TEST(rules_need_spread_and_follow_units)
{
    const double flat[2][6] = {{0.1, 1, 0.1, 1, 0.1, 1}, {1, 0.1, 2, 0.1, 4, 0.1}};
    kdelb_density *density = NULL;
    for (size_t i = 0; i < 2; i++) {
        const kdelb_array points = kdelb_f64(flat[i], 3, 2);
        assert_refused(kdelb_density_new(NULL, points, kdelb_none(), NULL, &density),
                       KDELB_ERROR_SINGULAR, i ? "column 1" : "column 0");
        assert_non_null(strstr(kdelb_last_error(), "give options->covariance"));
        check_log_density(points, points, 1);
    }
    const double data[2][4] = {{0, 1, 3, 7}, {0, 1000, 3000, 7000}};
    for (kdelb_bandwidth_rule rule = 0; rule <= KDELB_BANDWIDTH_CROSS_VALIDATION; rule++) {
        double variances[2] = {0};
        for (size_t i = 0; i < 2; i++) {
            density = make_density(kdelb_f64(data[i], 4, 1), kdelb_none(),
                                   (kdelb_density_options){.rule = rule});
            assert_ok(kdelb_density_covariance(density, kdelb_f64(&variances[i], 1, 1)));
            kdelb_density_free(density);
        }
        assert_relative(variances[1], 1e6 * variances[0], 1e-6);
    }
}

RUN_TESTS(CASE(log_densities_where_the_density_underflows), CASE(leaving_one_out_subtracts_nothing),
          CASE(any_origin_batch_size_and_unit), CASE(a_far_outlier_needs_no_more_memory),
          CASE(empty_signed_zero_and_invalid_inputs), CASE(rules_need_spread_and_follow_units))
