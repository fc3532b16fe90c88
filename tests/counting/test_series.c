/* The Cauchy-Binet series, against the determinant for the Taylor polynomial. */
#include "tests/counting/matrices.h"

/* By elimination in rationals, which spoils the matrix. */
static void rational_determinant(kdelb_array matrix, mpq_ptr out)
{
    mpq_ptr term = scratch_array(KDELB_MPQ, 1, 1, 0).data;
    mpq_set_ui(out, 1, 1);
    for (size_t step = 0; step < matrix.rows; step++) {
        mpq_ptr pivot = ratio_at(matrix, step, step);
        for (size_t row = step + 1; mpq_sgn(pivot) == 0 && row < matrix.rows; row++) {
            for (size_t col = 0; col < matrix.cols; col++) {
                mpq_add(ratio_at(matrix, step, col), ratio_at(matrix, step, col),
                        ratio_at(matrix, row, col));
            }
        }
        mpq_mul(out, out, pivot);
        for (size_t row = step + 1; mpq_sgn(pivot) != 0 && row < matrix.rows; row++) {
            for (size_t col = matrix.cols; col-- > step;) {
                mpq_div(term, ratio_at(matrix, row, step), pivot);
                mpq_mul(term, term, ratio_at(matrix, step, col));
                mpq_sub(ratio_at(matrix, row, col), ratio_at(matrix, row, col), term);
            }
        }
    }
}

static void taylor_determinant(const kdelb_kernel *kernel, const kdelb_counting *m, double centre,
                               size_t degree, mpq_ptr out)
{
    const size_t size = kdelb_counting_max_distance(m) + 1;
    const kdelb_array coefficients = scratch_array(KDELB_MPQ, degree + 1, 1, 0);
    const kdelb_array alpha = scratch_array(KDELB_MPQ, size, 1, 0);
    const kdelb_array offset = scratch_array(KDELB_MPQ, size, 1, 0);
    const kdelb_array matrix = scratch_array(KDELB_MPQ, size, size, 0);
    assert_ok(kdelb_kernel_taylor(NULL, kernel, centre, coefficients));
    assert_ok(kdelb_counting_nodes(m, alpha, offset));
    for (size_t l = 0; l < size; l++) {
        mpq_ptr t = ratio_at(offset, l, 0);
        mpq_set_d(out, centre);
        mpq_sub(t, t, out);
        for (size_t p = 0; p < size; p++) {
            for (size_t k = degree + 1; k-- > 0;) {
                mpq_mul(ratio_at(matrix, l, p), ratio_at(matrix, l, p), t);
                mpq_add(ratio_at(matrix, l, p), ratio_at(matrix, l, p),
                        ratio_at(coefficients, k, 0));
            }
            mpq_add(t, t, ratio_at(alpha, l, 0));
        }
    }
    rational_determinant(matrix, out);
}

/* Frees the handle. */
static void check_degrees(const kdelb_kernel *kernel, kdelb_counting *m, double centre)
{
    const kdelb_array expected = scratch_array(KDELB_MPQ, 1, 1, 0);
    const kdelb_array exact = scratch_array(KDELB_MPQ, 1, 1, 0);
    for (size_t degree = 0; degree <= 10; degree++) {
        double value = 1;
        taylor_determinant(kernel, m, centre, degree, expected.data);
        assert_ok(kdelb_counting_series(m, degree, exact));
        assert_true(mpq_equal(exact.data, expected.data));
        assert_ok(kdelb_counting_series(m, degree, kdelb_f64(&value, 1, 1)));
        assert_relative(value, mpq_get_d(expected.data), 1e-12);
    }
    kdelb_counting_free(m);
}

TEST(the_truncated_series_is_the_taylor_polynomials_determinant)
{
    const kdelb_kernel *gaussian = scratch_kernel(KDELB_KERNEL_GAUSSIAN, 3, 0);
    const kdelb_kernel *student = scratch_kernel(KDELB_KERNEL_STUDENT, 0.75, 2);
    const kdelb_kernel *rational = scratch_kernel(KDELB_KERNEL_RATIONAL_QUADRATIC, 1, 2);
    const kdelb_kernel *polyweight = scratch_kernel(KDELB_KERNEL_POLYWEIGHT, 1, 3);
    const double alpha[] = {0.125, 0.01, 0.1, 0.0625, 0.03};
    const double offset[] = {0.5, 0.5, 0.5, 0.5, 0.5};
    for (size_t distance = 1; distance <= 4; distance++) {
        check_degrees(gaussian, make_given(gaussian, grid_nodes(distance), kdelb_none()), 0);
        check_degrees(student, make_counting(student, distance, KDELB_NODES_PAPER), 0);
        check_degrees(rational, make_counting(rational, distance, KDELB_NODES_PAPER), 1);
        check_degrees(polyweight, make_counting(polyweight, distance, KDELB_NODES_PAPER), 0);
        check_degrees(student,
                      make_given(student, kdelb_f64(alpha, distance + 1, 1),
                                 kdelb_f64(offset, distance + 1, 1)),
                      0.5);
    }
}

TEST(the_series_converges_to_the_determinant)
{
    const kernel_case kernels[] = {{KDELB_KERNEL_GAUSSIAN, 2, 0},
                                   {KDELB_KERNEL_RATIONAL_QUADRATIC, 0.5, 1.5}};
    for (size_t k = 0; k < COUNT_OF(kernels); k++) {
        double series = 0;
        double determinant = 0;
        kdelb_counting *m = make_counting(kernel_for(kernels[k]), 2, KDELB_NODES_PAPER);
        assert_ok(kdelb_counting_series(m, 40, kdelb_f64(&series, 1, 1)));
        assert_ok(kdelb_counting_det(m, kdelb_f64(&determinant, 1, 1)));
        assert_relative(series, determinant, 1e-12);
        kdelb_counting_free(m);
    }
}

/* At D = 1 and degree 2 the determinant is T(2) - T(0), for T(u) = 1 - u + u^2 / 2. A node of 1/3
 * keeps intervals from finding that zero. */
TEST(terms_that_cancel_give_an_exact_zero)
{
    const kdelb_array alpha = scratch_array(KDELB_MPQ, 2, 1, 0);
    assert_ok(kdelb_array_parse(alpha, 1, 0, "1/3"));
    kdelb_counting *m =
        make_given(scratch_kernel(KDELB_KERNEL_GAUSSIAN, 6, 0), alpha, kdelb_none());
    double value = 1;
    assert_ok(kdelb_counting_series(m, 2, kdelb_f64(&value, 1, 1)));
    assert_true(value == 0);
    kdelb_counting_free(m);
}

static void check_refusal(kdelb_counting *m, size_t degree, kdelb_status status, const char *words)
{
    assert_refused(kdelb_counting_series(m, degree, kdelb_f64(scratch(1), 1, 1)), status, words);
    kdelb_counting_free(m);
}

TEST(series_that_do_not_exist_or_are_too_long_are_refused)
{
    const kdelb_status unsupported = KDELB_ERROR_UNSUPPORTED;
    const kdelb_nodes best = KDELB_NODES_BEST;
    const kdelb_kernel *gaussian = scratch_kernel(KDELB_KERNEL_GAUSSIAN, 1, 0);
    check_refusal(make_counting(scratch_kernel(KDELB_KERNEL_STUDENT, 1, 2), 3, best), 9,
                  unsupported, "converges");
    check_refusal(make_counting(scratch_kernel(KDELB_KERNEL_STUDENT, 0.1, 1.5), 3, best), 9,
                  unsupported, "converges");
    check_refusal(make_counting(scratch_kernel(KDELB_KERNEL_RATIONAL_QUADRATIC, 1, 2), 3, best), 9,
                  unsupported, "converges");
    check_refusal(
        make_given(scratch_kernel(KDELB_KERNEL_MATERN, 1, 1.5), grid_nodes(3), kdelb_none()), 9,
        unsupported, "converges");
    check_refusal(
        make_counting(scratch_kernel(KDELB_KERNEL_POLYWEIGHT, 2, 3), 3, KDELB_NODES_PAPER), 9,
        unsupported, "converges");
    const double nodes[] = {0.1, 0.2};
    check_refusal(make_given(gaussian, kdelb_f64(nodes, 2, 1), kdelb_f64(nodes, 2, 1)), 9,
                  unsupported, "share an offset");
    check_refusal(make_counting(gaussian, 32, best), 64, KDELB_ERROR_LIMIT, "terms");
    check_refusal(make_counting(gaussian, 8000, best), 10000, KDELB_ERROR_LIMIT, "terms");
    check_refusal(make_counting(gaussian, 1, best), SIZE_MAX, KDELB_ERROR_LIMIT, "degree");
}

RUN_TESTS(CASE(the_truncated_series_is_the_taylor_polynomials_determinant),
          CASE(the_series_converges_to_the_determinant), CASE(terms_that_cancel_give_an_exact_zero),
          CASE(series_that_do_not_exist_or_are_too_long_are_refused))
