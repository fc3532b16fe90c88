/* Bad input, singular matrices, and results that a type cannot hold. */
#include "tests/counting/matrices.h"

static const kdelb_status ARGUMENT = KDELB_ERROR_ARGUMENT;

typedef kdelb_status result_fn(const kdelb_counting *m, kdelb_array out);

static kdelb_status threshold(const kdelb_counting *m, kdelb_array out)
{
    return kdelb_counting_threshold(m, UINT64_MAX, out);
}

static kdelb_status series(const kdelb_counting *m, kdelb_array out)
{
    return kdelb_counting_series(m, 5, out);
}

static kdelb_status alpha_alone(const kdelb_counting *m, kdelb_array out)
{
    return kdelb_counting_nodes(m, out, kdelb_none());
}

TEST(bad_constructors_are_refused)
{
    const kdelb_kernel *kernel = scratch_kernel(KDELB_KERNEL_GAUSSIAN, 1, 0);
    kdelb_counting *m = (kdelb_counting *)&kernel;
    kdelb_counting_options options = {0};
    assert_refused(kdelb_counting_new(NULL, kernel, 2, NULL, NULL), ARGUMENT, "out is null");
    assert_refused(kdelb_counting_new(NULL, NULL, 2, NULL, &m), ARGUMENT, "kernel is null");
    assert_null(m);
    assert_refused(kdelb_counting_new(NULL, kernel, 2, &options, &m), ARGUMENT, "size");
    options = (kdelb_counting_options){.size = sizeof options, .nodes = 3};
    assert_refused(kdelb_counting_new(NULL, kernel, 2, &options, &m), ARGUMENT, "options->nodes");
    options.nodes = KDELB_NODES_GIVEN;
    assert_refused(kdelb_counting_new(NULL, kernel, 2, &options, &m), ARGUMENT, "alpha is none");
    options.alpha = grid_nodes(3);
    assert_refused(kdelb_counting_new(NULL, kernel, 2, &options, &m), ARGUMENT, "must be 3 x 1");
    options.nodes = KDELB_NODES_BEST;
    assert_refused(kdelb_counting_new(NULL, kernel, 3, &options, &m), ARGUMENT, "NODES_GIVEN");
    assert_refused(kdelb_counting_new(NULL, kernel, SIZE_MAX, NULL, &m), KDELB_ERROR_LIMIT, "8192");
    assert_refused(
        kdelb_counting_new(NULL, scratch_kernel(KDELB_KERNEL_EXP_DOT, 1, 0), 2, NULL, &m),
        KDELB_ERROR_UNSUPPORTED, "no distance");
    kdelb_counting_free(NULL);
    assert_int_equal(kdelb_counting_max_distance(NULL), 0);
}

TEST(illegal_nodes_are_named)
{
    const kdelb_kernel *kernel = scratch_kernel(KDELB_KERNEL_STUDENT, 1, 1);
    double alpha[] = {0, 0.01, 0.02, 0.03, 0.04, 0.2};
    double offset[6] = {0};
    const kdelb_array alphas = kdelb_f64(alpha, 6, 1);
    const kdelb_array offsets = kdelb_f64(offset, 6, 1);
    kdelb_counting *m = NULL;
    /* The double 0.2 is above 1/5. That is rounding in a double, but not in a ratio. */
    kdelb_counting_free(make_given(kernel, alphas, offsets));
    const kdelb_array ratios = scratch_array(KDELB_MPQ, 6, 1, 0);
    assert_ok(kdelb_array_copy(alphas, ratios));
    assert_refused(try_given(kernel, ratios, kdelb_none(), &m), ARGUMENT, "node 5 is illegal");
    offset[5] = 1e-14;
    assert_refused(try_given(kernel, alphas, offsets, &m), ARGUMENT, "node 5 is illegal");
    offset[2] = -1e-300;
    assert_refused(try_given(kernel, alphas, offsets, &m), ARGUMENT, "offset is negative at row 2");
    offset[2] = INFINITY;
    assert_refused(try_given(kernel, alphas, offsets, &m), ARGUMENT, "infinity at row 2");
    alpha[1] = NAN;
    assert_refused(try_given(kernel, alphas, offsets, &m), ARGUMENT, "alpha has a NaN at row 1");
    const kdelb_array tiny = scratch_array(KDELB_MPFR, 2, 1, 53);
    mpfr_set_ui_2exp(tiny.data, 1, -100000000, MPFR_RNDN);
    assert_refused(try_given(kernel, tiny, kdelb_none(), &m), KDELB_ERROR_LIMIT, "at row 0");
}

TEST(bad_outputs_are_refused)
{
    result_fn *const results[] = {kdelb_counting_matrix,
                                  kdelb_counting_inverse,
                                  kdelb_counting_det,
                                  kdelb_counting_tau,
                                  kdelb_counting_tau_bound,
                                  threshold,
                                  series,
                                  alpha_alone};
    kdelb_counting *m =
        make_counting(scratch_kernel(KDELB_KERNEL_GAUSSIAN, 1, 0), 2, KDELB_NODES_PAPER);
    for (size_t i = 0; i < COUNT_OF(results); i++) {
        const size_t rows = i < 2 || i == 7 ? 3 : 1;
        const size_t cols = i < 2 ? 3 : 1;
        assert_refused(results[i](NULL, kdelb_f64(scratch(9), rows, cols)), ARGUMENT, "m is null");
        assert_refused(results[i](m, kdelb_f64(NULL, rows, cols)), ARGUMENT, "data is null");
        assert_refused(results[i](m, kdelb_f64(scratch(4), 2, 2)), ARGUMENT, "must be");
        assert_refused(results[i](m, kdelb_f64(NULL, 0, 0)), ARGUMENT, "must be");
        assert_refused(results[i](m, scratch_array(KDELB_I64, rows, cols, 0)),
                       KDELB_ERROR_UNSUPPORTED, "I64");
        assert_refused(results[i](m, scratch_array(KDELB_MPQ, rows, cols, 0)),
                       KDELB_ERROR_UNSUPPORTED, "not a rational");
    }
    double *room = scratch(6);
    const kdelb_array first = kdelb_f64(room, 3, 1);
    const kdelb_array second = kdelb_f64(room + 3, 1, 3);
    assert_refused(kdelb_counting_nodes(m, first, first), ARGUMENT, "overlaps");
    assert_refused(kdelb_counting_solve(m, first, first), ARGUMENT, "overlaps");
    assert_refused(kdelb_counting_solve(NULL, first, second), ARGUMENT, "m is null");
    assert_refused(kdelb_counting_solve(m, kdelb_none(), second), ARGUMENT, "rhs is none");
    assert_refused(kdelb_counting_solve(m, kdelb_f64(room, 2, 1), second), ARGUMENT, "must be 3");
    assert_refused(kdelb_counting_solve(m, kdelb_f64(room, 3, SIZE_MAX), second), ARGUMENT,
                   "no memory");
    assert_ok(kdelb_counting_solve(m, kdelb_f64(NULL, 3, 0), kdelb_f64(NULL, 3, 0)));
    assert_ok(kdelb_counting_solve(m, second, first));
    room[1] = NAN;
    assert_refused(kdelb_counting_solve(m, first, second), ARGUMENT, "rhs has a NaN at row 1");
    assert_refused(kdelb_counting_threshold(m, 0, kdelb_f64(room, 1, 1)), ARGUMENT, "n is 0");
    kdelb_counting_free(m);
}

/* Frees the handle. */
static void check_singular(kdelb_counting *m, kdelb_type type, const char *words)
{
    const size_t size = kdelb_counting_max_distance(m) + 1;
    const kdelb_array one = scratch_array(type, 1, 1, 70);
    const kdelb_array square = scratch_array(type, size, size, 70);
    const kdelb_status singular = KDELB_ERROR_SINGULAR;
    assert_ok(kdelb_counting_matrix(m, square));
    assert_refused(kdelb_counting_tau(m, one), singular, words);
    assert_refused(kdelb_counting_threshold(m, 5, one), singular, words);
    assert_refused(kdelb_counting_inverse(m, square), singular, words);
    assert_refused(kdelb_counting_solve(m, kdelb_f64(scratch(size), size, 1),
                                        scratch_array(type, size, 1, 70)),
                   singular, words);
    assert_ok(kdelb_array_parse(one, 0, 0, "1"));
    assert_ok(kdelb_counting_det(m, one));
    assert_true(mpfr_zero_p(in_mpfr(one, 70).data));
    kdelb_counting_free(m);
}

TEST(singular_matrices_say_so)
{
    const kdelb_array none = kdelb_none();
    const kdelb_array repeated = kdelb_f64((double[]){0.25, 0, 0.25}, 3, 1);
    const kdelb_array offsets = kdelb_f64((double[]){0, 0.25, 0.5}, 3, 1);
    const kdelb_kernel *rational = scratch_kernel(KDELB_KERNEL_RATIONAL_QUADRATIC, 1, 2);
    check_singular(make_given(scratch_kernel(KDELB_KERNEL_GAUSSIAN, 1, 0), repeated, offsets),
                   KDELB_F64, "rows 0 and 2");
    check_singular(make_given(scratch_kernel(KDELB_KERNEL_MATERN, 1, 0.5), repeated, none),
                   KDELB_MPFR, "rows 0 and 2");
    /* 1 + 0.25 + 0.15625 p is 1.25 times 1 + 0.125 p. */
    check_singular(make_given(rational, kdelb_f64((double[]){0.125, 0.15625, 0}, 3, 1), offsets),
                   KDELB_MPQ, "rows 0 and 1");
    /* A quadratic has rank 3. */
    const kdelb_kernel *quadratic = scratch_kernel(KDELB_KERNEL_POLYWEIGHT, 0.7, 2);
    check_singular(make_counting(quadratic, 3, KDELB_NODES_BEST), KDELB_F64, "singular");
    check_singular(make_counting(quadratic, 20, KDELB_NODES_PAPER), KDELB_MPFR, "singular");
    check_singular(make_counting(quadratic, 3, KDELB_NODES_PAPER), KDELB_MPQ, "singular");
    /* Every row is past the edge at its last column, and the others are irrational. */
    kdelb_counting *m = make_given(scratch_kernel(KDELB_KERNEL_POLYWEIGHT, 3, 0.5),
                                   kdelb_f64((double[]){0.2, 0.3, 0.25}, 3, 1), none);
    assert_refused(kdelb_counting_tau(m, kdelb_f64(scratch(1), 1, 1)), KDELB_ERROR_SINGULAR,
                   "too nearly so");
    kdelb_counting_free(m);
}

static void check_refusal(result_fn *result, kernel_choice choice, double scale, size_t distance,
                          kdelb_array out, kdelb_status status, const char *words)
{
    kdelb_counting *m = make_counting(scratch_kernel(choice.family, scale, choice.shape), distance,
                                      KDELB_NODES_PAPER);
    assert_refused(result(m, out), status, words);
    kdelb_counting_free(m);
}

TEST(ranges_hypotheses_and_limits)
{
    const kernel_choice gaussian = {KDELB_KERNEL_GAUSSIAN, 0};
    const kernel_choice rational = {KDELB_KERNEL_RATIONAL_QUADRATIC, 2};
    const kdelb_array one = kdelb_f64(scratch(1), 1, 1);
    const kdelb_array exact = scratch_array(KDELB_MPQ, 1, 1, 0);
    const kdelb_status range = KDELB_ERROR_RANGE;
    const kdelb_status unsupported = KDELB_ERROR_UNSUPPORTED;
    check_refusal(kdelb_counting_tau, gaussian, 1, 128, one, range, "MPFR");
    check_refusal(kdelb_counting_det, gaussian, 1, 32, one, range, "MPFR");
    check_refusal(threshold, gaussian, 1, 128, one, range, "MPFR");
    check_refusal(kdelb_counting_matrix, gaussian, 1e300, 1, kdelb_f64(scratch(4), 2, 2), range,
                  "row 1, column 1");
    check_refusal(kdelb_counting_tau_bound, rational, 2, 4, one, unsupported, "no bound");
    check_refusal(kdelb_counting_tau_bound, (kernel_choice){KDELB_KERNEL_STUDENT, 0.5}, 1, 4, one,
                  unsupported, "no bound");
    check_refusal(kdelb_counting_tau_bound, (kernel_choice){KDELB_KERNEL_MATERN, 0.5}, 1, 4, one,
                  unsupported, "no bound");
    check_refusal(kdelb_counting_tau, rational, 1, 1025, one, KDELB_ERROR_LIMIT, "1024");
    check_refusal(kdelb_counting_tau, (kernel_choice){KDELB_KERNEL_STUDENT, 1e6}, 1, 50, exact,
                  KDELB_ERROR_LIMIT, "use MPFR");
    check_refusal(kdelb_counting_tau, (kernel_choice){rational.family, 1e6}, 1, 50, exact,
                  KDELB_ERROR_LIMIT, "use MPFR");
    kdelb_counting *m = make_counting(scratch_kernel(gaussian.family, 1, 0), 4, KDELB_NODES_BEST);
    assert_refused(kdelb_counting_tau_bound(m, one), unsupported, "KDELB_NODES_PAPER");
    kdelb_counting_free(m);
}

static int doubles_only(void *user, const kdelb_array *u, const kdelb_array *values)
{
    return u->type == KDELB_F64 ? decay_profile(user, u, values) : 7;
}

TEST(a_profile_that_declines_mpfr_is_reported)
{
    kdelb_kernel *kernel = NULL;
    assert_ok(kdelb_kernel_custom(doubles_only, NULL, 1, &kernel));
    kdelb_counting *m = make_counting(kernel, 8, KDELB_NODES_BEST);
    const kdelb_array one = kdelb_f64(scratch(1), 1, 1);
    assert_ok(kdelb_counting_matrix(m, kdelb_f64(scratch(81), 9, 9)));
    assert_refused(kdelb_counting_tau(m, one), KDELB_ERROR_CALLBACK, "7, given MPFR arrays");
    assert_refused(series(m, one), KDELB_ERROR_UNSUPPORTED, "no Taylor series");
    assert_refused(kdelb_counting_det(m, scratch_array(KDELB_MPQ, 1, 1, 0)),
                   KDELB_ERROR_UNSUPPORTED, "MPQ");
    kdelb_counting_free(m);
    kdelb_kernel_free(kernel);
}

RUN_TESTS(CASE(bad_constructors_are_refused), CASE(illegal_nodes_are_named),
          CASE(bad_outputs_are_refused), CASE(singular_matrices_say_so),
          CASE(ranges_hypotheses_and_limits), CASE(a_profile_that_declines_mpfr_is_reported))
