/* Approximate degrees against polynomials built in MPFR, and factors against the kernel matrix. */
#include "tests/support/reference.h"

static size_t degree_of(kernel_choice kernel, double scale, double log2_eps)
{
    size_t degree = 0;
    assert_ok(kdelb_kernel_degree(NULL, scratch_kernel(kernel.family, scale, kernel.shape),
                                  log2_eps, &degree));
    return degree;
}

static mpfr_ptr numbers(size_t count)
{
    return scratch_array(KDELB_MPFR, count, 1, REFERENCE_BITS).data;
}

/* f(scale t), as the kernel between points on a line. */
static void set_profile(kernel_choice kernel, double scale, mpfr_srcptr t, mpfr_ptr value)
{
    MPFR_DECL_INIT(point, REFERENCE_BITS);
    MPFR_DECL_INIT(other, REFERENCE_BITS);
    const bool is_dot = kernel.family == KDELB_KERNEL_EXP_DOT;
    mpfr_set(point, t, MPFR_RNDN);
    if (!is_dot && kernel.family != KDELB_KERNEL_LAPLACIAN) {
        mpfr_sqrt(point, t, MPFR_RNDN);
    }
    mpfr_set_ui(other, is_dot, MPFR_RNDN);
    reference_kernel(kernel, scale, point, other, 1, value);
}

static size_t turned(size_t angle, size_t step, size_t period)
{
    return angle + step < period ? angle + step : angle + step - period;
}

/* Builds the Chebyshev series of the profile from many more nodes than its degree, both ends among
 * them, and returns log2 of its greatest error at the nodes. */
static double series_error(kernel_choice kernel, double scale, size_t degree)
{
    const size_t last = 3 * degree + 16;
    mpfr_ptr cosines = numbers(2 * last);
    mpfr_ptr rest = numbers(last + 1);
    MPFR_DECL_INIT(sum, REFERENCE_BITS);
    MPFR_DECL_INIT(term, REFERENCE_BITS);
    for (size_t i = 0; i < 2 * last; i++) {
        mpfr_const_pi(term, MPFR_RNDN);
        mpfr_mul_ui(term, term, i, MPFR_RNDN);
        mpfr_div_ui(term, term, last, MPFR_RNDN);
        mpfr_cos(cosines + i, term, MPFR_RNDN);
    }
    for (size_t i = 0; i <= last; i++) {
        mpfr_add_ui(term, cosines + i, 1, MPFR_RNDN);
        mpfr_div_ui(term, term, 2, MPFR_RNDN);
        set_profile(kernel, scale, term, rest + i);
    }
    for (size_t k = 0; k <= degree; k++) {
        mpfr_set_zero(sum, 1);
        for (size_t i = 0, angle = 0; i <= last; i++, angle = turned(angle, k, 2 * last)) {
            mpfr_mul(term, rest + i, cosines + angle, MPFR_RNDN);
            mpfr_div_2ui(term, term, i == 0 || i == last, MPFR_RNDN);
            mpfr_sub(sum, sum, term, MPFR_RNDN);
        }
        mpfr_mul_2ui(sum, sum, k > 0, MPFR_RNDN);
        mpfr_div_ui(sum, sum, last, MPFR_RNDN);
        for (size_t i = 0, angle = 0; i <= last; i++, angle = turned(angle, k, 2 * last)) {
            mpfr_fma(rest + i, sum, cosines + angle, rest + i, MPFR_RNDN);
        }
    }
    double worst = 0;
    for (size_t i = 0; i <= last; i++) {
        worst = fmax(worst, fabs(mpfr_get_d(rest + i, MPFR_RNDN)));
    }
    return log2(worst);
}

TEST(analytic_degrees_are_enough_and_near_the_least)
{
    const struct {
        kernel_choice kernel;
        double scale;
    } cases[] = {{{KDELB_KERNEL_GAUSSIAN, 0}, 1e-3},
                 {{KDELB_KERNEL_GAUSSIAN, 0}, 1},
                 {{KDELB_KERNEL_GAUSSIAN, 0}, 100},
                 {{KDELB_KERNEL_LAPLACIAN, 0}, 7},
                 {{KDELB_KERNEL_EXP_DOT, 0}, 20},
                 {{KDELB_KERNEL_RATIONAL_QUADRATIC, 1}, 1},
                 {{KDELB_KERNEL_RATIONAL_QUADRATIC, 0.3}, 3},
                 {{KDELB_KERNEL_RATIONAL_QUADRATIC, 40}, 2},
                 {{KDELB_KERNEL_STUDENT, 1}, 2},
                 {{KDELB_KERNEL_STUDENT, 2}, 3},
                 {{KDELB_KERNEL_STUDENT, 7}, 0.9},
                 {{KDELB_KERNEL_POLYWEIGHT, 3.3}, 0.7}};
    const double exponents[] = {-10, -40, -150};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        for (size_t e = 0; e < COUNT_OF(exponents); e++) {
            const size_t degree = degree_of(cases[i].kernel, cases[i].scale, exponents[e]);
            assert_true(series_error(cases[i].kernel, cases[i].scale, degree) <= exponents[e]);
            const size_t slack = 7 + degree / 4;
            assert_true(degree < slack || series_error(cases[i].kernel, cases[i].scale,
                                                       degree - slack) > exponents[e]);
            free_scratch(NULL);
        }
    }
}

TEST(degrees_at_cusps_and_edges_are_enough)
{
    const struct {
        kernel_choice kernel;
        double scale, log2_eps;
    } cases[] = {{{KDELB_KERNEL_MATERN, 0.5}, 4, -6},      {{KDELB_KERNEL_MATERN, 1.5}, 4, -15},
                 {{KDELB_KERNEL_MATERN, 2.5}, 4, -25},     {{KDELB_KERNEL_STUDENT, 0.3}, 1, -3},
                 {{KDELB_KERNEL_STUDENT, 0.5}, 1, -4},     {{KDELB_KERNEL_STUDENT, 1.7}, 2, -11},
                 {{KDELB_KERNEL_POLYWEIGHT, 0.4}, 2, -2},  {{KDELB_KERNEL_POLYWEIGHT, 1}, 2, -3},
                 {{KDELB_KERNEL_POLYWEIGHT, 3.3}, 1.5, -6}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const size_t degree = degree_of(cases[i].kernel, cases[i].scale, cases[i].log2_eps);
        assert_in_range(degree, 1, 200);
        assert_true(series_error(cases[i].kernel, cases[i].scale, degree) <= cases[i].log2_eps);
    }
}

/* The best error for 1 / (1 + t) on [0, 1] is (3 + sqrt 8)^-n / 4, and for exp(-t) it tends to
 * 2 exp(-1/2) 4^-(n+1) / (n + 1)!. */
TEST(degrees_for_a_million_bits_match_the_known_ones)
{
    const double bits = 1e6;
    const double cauchy =
        (double)degree_of((kernel_choice){KDELB_KERNEL_RATIONAL_QUADRATIC, 1}, 1, -bits);
    const double least = (bits - 2) / log2(3 + sqrt(8));
    assert_true(cauchy >= least && cauchy <= least + 12);
    const double gaussian = (double)degree_of((kernel_choice){KDELB_KERNEL_GAUSSIAN, 0}, 1, -bits);
    for (int fewer = 0; fewer <= 2; fewer += 2) {
        const double next = gaussian + 1 - fewer;
        const double reached = 2 * next + (lgamma(next + 1) + 0.5) / M_LN2 - 1;
        assert_true(fewer ? reached < bits : reached >= bits);
    }
}

TEST(degrees_in_the_corners)
{
    const kernel_choice tophat = {KDELB_KERNEL_POLYWEIGHT, 0};
    assert_int_equal(degree_of(tophat, 0.99, -1e6), 0);
    assert_int_equal(degree_of(tophat, 2, -1), 0);
    assert_int_equal(degree_of((kernel_choice){KDELB_KERNEL_POLYWEIGHT, 3}, 1, -1e6), 3);
    assert_int_equal(degree_of((kernel_choice){KDELB_KERNEL_GAUSSIAN, 0}, 1e9, 0), 0);
    assert_int_equal(degree_of((kernel_choice){KDELB_KERNEL_GAUSSIAN, 0}, 1e-300, -900), 0);
    assert_in_range(degree_of((kernel_choice){KDELB_KERNEL_GAUSSIAN, 0}, 1e12, -20), 3e6, 6e6);
    size_t degree = 0;
    const kdelb_kernel *matern = scratch_kernel(KDELB_KERNEL_MATERN, 1, 2.5);
    assert_refused(kdelb_kernel_degree(NULL, matern, -1e3, &degree), KDELB_ERROR_RANGE, "2^53");
    assert_refused(kdelb_kernel_degree(NULL, scratch_kernel(tophat.family, 1, 0), -2, &degree),
                   KDELB_ERROR_UNSUPPORTED, "jumps");
    assert_refused(kdelb_kernel_degree(NULL, matern, NAN, &degree), KDELB_ERROR_ARGUMENT,
                   "log2_eps");
    assert_refused(kdelb_kernel_degree(NULL, NULL, -1, &degree), KDELB_ERROR_ARGUMENT, "kernel");
    assert_refused(kdelb_kernel_degree(NULL, matern, -1, NULL), KDELB_ERROR_ARGUMENT, "degree");
}

/* Asserts the promise, and returns the rank. */
static size_t check_factors(kernel_choice choice, double scale, kdelb_array x, kdelb_array y,
                            double eps)
{
    const kdelb_kernel *kernel = scratch_kernel(choice.family, scale, choice.shape);
    const kdelb_array matrix = scratch_array(KDELB_F64, x.rows, y.rows, 0);
    kdelb_array left;
    kdelb_array right;
    assert_ok(kdelb_kernel_matrix(NULL, kernel, x, y, matrix));
    assert_ok(kdelb_kernel_factor(NULL, kernel, x, y, eps, &left, &right));
    const size_t rank = left.cols;
    assert_true(left.rows == x.rows && right.rows == y.rows && right.cols == rank);
    for (size_t i = 0; i < x.rows * y.rows; i++) {
        double sum = 0;
        for (size_t term = 0; term < rank; term++) {
            sum += values_of(left)[i / y.rows * rank + term] *
                   values_of(right)[i % y.rows * rank + term];
        }
        const double entry = values_of(matrix)[i];
        assert_near(sum, entry, choice.family == KDELB_KERNEL_EXP_DOT ? eps * entry : eps);
    }
    kdelb_array_free(left);
    kdelb_array_free(right);
    return rank;
}

TEST(factors_multiply_to_the_kernel_matrix)
{
    uint64_t seed = 1;
    for (size_t k = 0; k < KERNEL_CHOICES; k++) {
        const kdelb_family family = EVERY_KERNEL[k].family;
        const bool is_dot = family == KDELB_KERNEL_EXP_DOT;
        const bool has_cusp = family == KDELB_KERNEL_MATERN ||
                              (family == KDELB_KERNEL_STUDENT && EVERY_KERNEL[k].shape != 2);
        for (size_t dim = 1; family != KDELB_KERNEL_LAPLACIAN && dim <= 4; dim++) {
            const double offset = is_dot ? 3 : 1e8;
            const kdelb_array x = make_points(CLOUD_UNIFORM, 70, dim, offset, &seed);
            const kdelb_array y =
                make_points(CLOUD_UNIFORM, 9, dim, offset + (has_cusp ? 20 : 0), &seed);
            for (int digits = 1; digits <= 10; digits += 3) {
                check_factors(EVERY_KERNEL[k], 0.02 / (double)dim, x, y, pow(10, -digits));
            }
        }
    }
}

TEST(ranks_count_the_monomials)
{
    uint64_t seed = 2;
    const kdelb_array points = make_points(CLOUD_UNIFORM, 30, 3, 0, &seed);
    const kernel_choice gaussian = {KDELB_KERNEL_GAUSSIAN, 0};
    assert_int_equal(
        check_factors((kernel_choice){KDELB_KERNEL_POLYWEIGHT, 5}, 0.02, points, points, 1e-10),
        126);
    assert_int_equal(check_factors(gaussian, 1, kdelb_f64(points.data, 1, 3), points, 1e-10), 1);
    assert_int_equal(check_factors(gaussian, 1, kdelb_f64(NULL, 0, 3), points, 1e-10), 0);
    assert_in_range(check_factors(gaussian, 1.5, points, points, 1e-9), 1000, 100000);
}

TEST(a_failed_factorisation_leaves_nothing)
{
    uint64_t seed = 3;
    const kdelb_array x = make_points(CLOUD_NORMAL, 500, 3, 0, &seed);
    const kdelb_kernel *gaussian = scratch_kernel(KDELB_KERNEL_GAUSSIAN, 0.1, 0);
    const kdelb_context *small = scratch_context((kdelb_context_options){.memory_limit = 1 << 18});
    kdelb_array left = x;
    kdelb_array right = x;
    assert_refused(kdelb_kernel_factor(small, gaussian, x, x, 1e-6, &left, &right),
                   KDELB_ERROR_LIMIT, "memory limit");
    assert_true(left.type == KDELB_NONE && right.type == KDELB_NONE);
    assert_refused(kdelb_kernel_factor(NULL, gaussian, x, x, 0, &left, &right),
                   KDELB_ERROR_ARGUMENT, "eps");
    assert_refused(kdelb_kernel_factor(NULL, gaussian, x, x, 1e-17, &left, &right),
                   KDELB_ERROR_ACCURACY, "rounding");
    assert_refused(kdelb_kernel_factor(NULL, gaussian, x, x, 1, &left, NULL), KDELB_ERROR_ARGUMENT,
                   "right");
    assert_refused(
        kdelb_kernel_factor(NULL, gaussian, x, kdelb_f64(x.data, 5, 2), 1, &left, &right),
        KDELB_ERROR_ARGUMENT, "dimension");
    assert_refused(kdelb_kernel_factor(NULL, scratch_kernel(KDELB_KERNEL_MATERN, 1, 1.5), x, x, 0.1,
                                       &left, &right),
                   KDELB_ERROR_ACCURACY, "analytic");
    assert_refused(kdelb_kernel_factor(NULL, scratch_kernel(KDELB_KERNEL_LAPLACIAN, 1, 0), x, x,
                                       0.1, &left, &right),
                   KDELB_ERROR_UNSUPPORTED, "Laplacian");
}

RUN_TESTS(CASE(analytic_degrees_are_enough_and_near_the_least),
          CASE(degrees_at_cusps_and_edges_are_enough),
          CASE(degrees_for_a_million_bits_match_the_known_ones), CASE(degrees_in_the_corners),
          CASE(factors_multiply_to_the_kernel_matrix), CASE(ranks_count_the_monomials),
          CASE(a_failed_factorisation_leaves_nothing))
