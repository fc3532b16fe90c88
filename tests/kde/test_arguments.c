/* Bad input to the sums, and exact results. */
#include "tests/support/support.h"

static const double LINE[] = {0, 1, 3};

TEST(bad_options_and_shapes_are_refused)
{
    const kdelb_kernel *kernel = scratch_kernel(KDELB_KERNEL_GAUSSIAN, 1, 0);
    const kdelb_array points = kdelb_f64(LINE, 3, 1);
    const kdelb_array out = scratch_array(KDELB_F64, 3, 1, 0);
    const kdelb_status bad = KDELB_ERROR_ARGUMENT;
    kdelb_kde_options options[] = {
        {.eps = -1}, {.rel_eps = NAN}, {.failure_probability = 1}, {.method = 99}, {.output = 3}};
    const char *names[] = {">eps", ">rel_eps", ">failure_probability", ">method", ">output"};
    kdelb_kde *kde = NULL;
    for (size_t i = 0; i < COUNT_OF(options); i++) {
        options[i].size = sizeof *options;
        assert_refused(kdelb_kde_new(NULL, kernel, points, points, &options[i], &kde), bad,
                       names[i]);
    }
    assert_refused(kdelb_kde_sum(NULL, NULL, points, points, points, NULL, out, NULL), bad,
                   "kernel");
    assert_refused(kdelb_kde_leave_one_out(NULL, out, NULL), bad, "kde is null");
    assert_ok(kdelb_kde_new(NULL, kernel, points, points, NULL, &kde));
    assert_refused(kdelb_kde_eval(kde, out, out, NULL), bad, "overlaps targets");
    assert_refused(kdelb_kde_eval(kde, points, out, &(kdelb_kde_info){0}), bad, "info->size");
    assert_refused(kdelb_kde_apply(kde, kdelb_f64(LINE, 2, 1), points, out, NULL), bad, "weights");
    assert_refused(kdelb_kde_gradient(kde, kdelb_f64(LINE, 1, 3), out, NULL), bad, "dimension 1");
    assert_refused(kdelb_kde_eval(kde, points, scratch_array(KDELB_MPQ, 3, 1, 0), NULL),
                   KDELB_ERROR_UNSUPPORTED, "MPQ");
    kdelb_kde_free(kde);
}

TEST(rational_kernels_sum_exactly)
{
    const kdelb_family families[] = {KDELB_KERNEL_RATIONAL_QUADRATIC, KDELB_KERNEL_STUDENT,
                                     KDELB_KERNEL_POLYWEIGHT};
    /* 1 + f(1/4) + f(9/4), with shape 2. */
    const char *sums[] = {"7329/4225", "3473/1649", "25/16"};
    const kdelb_array out = scratch_array(KDELB_MPQ, 1, 1, 0);
    for (size_t i = 0; i < COUNT_OF(families); i++) {
        char text[32];
        assert_ok(kdelb_kde_sum(NULL, scratch_kernel(families[i], 0.25, 2), kdelb_f64(LINE, 3, 1),
                                kdelb_none(), kdelb_f64(LINE, 1, 1), NULL, out, NULL));
        assert_ok(kdelb_array_format(out, 0, 0, 0, text, sizeof text, NULL));
        assert_string_equal(text, sums[i]);
    }
}

RUN_TESTS(CASE(bad_options_and_shapes_are_refused), CASE(rational_kernels_sum_exactly))
