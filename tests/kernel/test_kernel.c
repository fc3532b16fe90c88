/* Constructors, exact results, and what the kernel functions refuse. */
#include "tests/support/support.h"

TEST(constructors_check_and_keep_their_parameters)
{
    const struct {
        kdelb_family family;
        double scale, shape;
        const char *words;
    } cases[] = {{0, 1, 0, "family 0"},
                 {KDELB_KERNEL_GAUSSIAN, 0, 0, "scale is 0"},
                 {KDELB_KERNEL_GAUSSIAN, INFINITY, 0, "scale is inf"},
                 {KDELB_KERNEL_STUDENT, 1, 0, "shape is 0"},
                 {KDELB_KERNEL_RATIONAL_QUADRATIC, 1, NAN, "shape"},
                 {KDELB_KERNEL_MATERN, 1, 1, "0.5, 1.5 or 2.5"},
                 {KDELB_KERNEL_POLYWEIGHT, 1, 2e6, "shape"},
                 {KDELB_KERNEL_CUSTOM, 1, 0, "profile"}};
    kdelb_kernel *good = scratch_kernel(KDELB_KERNEL_STUDENT, 3, 2);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        kdelb_kernel *kernel = good;
        assert_refused(kdelb_kernel_new(cases[i].family, cases[i].scale, cases[i].shape, &kernel),
                       KDELB_ERROR_ARGUMENT, cases[i].words);
        assert_null(kernel);
    }
    kdelb_family family = 0;
    double scale = 0;
    double shape = 0;
    assert_ok(kdelb_kernel_parameters(good, &family, &scale, &shape));
    assert_true(family == KDELB_KERNEL_STUDENT && scale == 3 && shape == 2);
}

TEST(rational_results_are_exact_and_others_refused)
{
    const kdelb_kernel *cauchy = scratch_kernel(KDELB_KERNEL_RATIONAL_QUADRATIC, 2, 1);
    const kdelb_kernel *gaussian = scratch_kernel(KDELB_KERNEL_GAUSSIAN, 1, 0);
    const double line[] = {0, 1, 2, 3};
    const kdelb_array origin = kdelb_f64(line, 1, 1);
    const kdelb_array points = kdelb_f64(line, 4, 1);
    const kdelb_array out = scratch_array(KDELB_MPQ, 1, 4, 0);
    mpq_srcptr values = out.data;
    assert_ok(kdelb_kernel_matrix(NULL, cauchy, origin, points, out));
    for (unsigned long j = 0; j < 4; j++) {
        assert_int_equal(mpq_cmp_ui(values + j, 1, 1 + 2 * j * j), 0);
    }
    assert_ok(kdelb_kernel_taylor(NULL, cauchy, 1, out));
    for (int j = 0; j < 4; j++) {
        assert_int_equal(mpq_cmp_si(values + j, (long)pow(-2, j), (unsigned long)pow(3, j + 1)), 0);
    }
    assert_refused(kdelb_kernel_matrix(NULL, gaussian, origin, points, out),
                   KDELB_ERROR_UNSUPPORTED, "MPQ");
    assert_refused(kdelb_kernel_taylor(NULL, scratch_kernel(KDELB_KERNEL_MATERN, 1, 1.5), 0, out),
                   KDELB_ERROR_ARGUMENT, "no Taylor series");
    assert_refused(kdelb_kernel_taylor(NULL, gaussian, 0, kdelb_f64(scratch(200), 200, 1)),
                   KDELB_ERROR_RANGE, "coefficient 171");
    assert_refused(kdelb_kernel_matrix(NULL, scratch_kernel(KDELB_KERNEL_EXP_DOT, 100, 0), points,
                                       points, kdelb_f64(scratch(16), 4, 4)),
                   KDELB_ERROR_RANGE, "row 3, column 3");
}

/* Intervals must not stall on a coefficient that is exactly zero, or on a tie. */
TEST(series_with_zero_coefficients)
{
    const struct {
        kernel_choice kernel;
        double centre, expected[5];
    } cases[] = {{{KDELB_KERNEL_STUDENT, 2}, 0, {1, 0, -1, 0, 1}},
                 {{KDELB_KERNEL_STUDENT, 2}, 1, {0.5, -0.5, 0.25, 0, -0.125}},
                 {{KDELB_KERNEL_POLYWEIGHT, 2}, 0.25, {0.5625, -1.5, 1, 0, 0}},
                 {{KDELB_KERNEL_POLYWEIGHT, 0.5}, 2, {0}}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const kdelb_kernel *kernel =
            scratch_kernel(cases[i].kernel.family, 1, cases[i].kernel.shape);
        double *found = scratch(5);
        assert_ok(kdelb_kernel_taylor(NULL, kernel, cases[i].centre, kdelb_f64(found, 5, 1)));
        for (size_t j = 0; j < 5; j++) {
            assert_relative(found[j], cases[i].expected[j], 0x1p-52);
        }
    }
}

RUN_TESTS(CASE(constructors_check_and_keep_their_parameters),
          CASE(rational_results_are_exact_and_others_refused), CASE(series_with_zero_coefficients))
