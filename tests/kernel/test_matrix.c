/* The kernel matrix against the definition in MPFR. */
#include <float.h>

#include "tests/support/reference.h"

static kdelb_array widened(kdelb_array array)
{
    const kdelb_array copy = scratch_array(KDELB_MPFR, array.rows, array.cols, REFERENCE_BITS);
    assert_ok(kdelb_array_copy(array, copy));
    return copy;
}

static void check_matrix(kernel_choice choice, double scale, kdelb_array x, kdelb_array y)
{
    const struct {
        kdelb_type type;
        double relative, least;
    } outputs[] = {
        {KDELB_F64, 1e-12, DBL_MIN}, {KDELB_F32, 0x1p-23, FLT_MIN}, {KDELB_MPFR, 0x1p-99, DBL_MIN}};
    const kdelb_kernel *kernel = scratch_kernel(choice.family, scale, choice.shape);
    mpfr_srcptr rows = widened(x).data;
    mpfr_srcptr cols = widened(y).data;
    MPFR_DECL_INIT(value, REFERENCE_BITS);
    for (size_t t = 0; t < COUNT_OF(outputs); t++) {
        const kdelb_array out = scratch_array(outputs[t].type, x.rows, y.rows, 100);
        assert_ok(kdelb_kernel_matrix(NULL, kernel, x, y, out));
        mpfr_ptr found = widened(out).data;
        for (size_t i = 0; i < x.rows * y.rows; i++) {
            reference_kernel(choice, scale, rows + i / y.rows * x.cols, cols + i % y.rows * x.cols,
                             x.cols, value);
            mpfr_sub(found + i, found + i, value, MPFR_RNDN);
            assert_near(mpfr_get_d(found + i, MPFR_RNDN), 0,
                        outputs[t].relative * mpfr_get_d(value, MPFR_RNDN) + outputs[t].least);
        }
    }
}

TEST(every_family_with_tiny_entries_edges_and_far_offsets)
{
    const struct {
        cloud shape;
        size_t dim;
        double offset, scale;
    } settings[] = {{CLOUD_NORMAL, 1, 0, 0.7},     {CLOUD_NORMAL, 3, 0, 100},
                    {CLOUD_NORMAL, 2, 0, 1e5},     {CLOUD_LATTICE, 2, 0, 0.25},
                    {CLOUD_LATTICE, 3, 0, 1. / 3}, {CLOUD_NORMAL, 2, 1.7e9, 0.3},
                    {CLOUD_CLUMP, 5, 0, 1},        {CLOUD_NORMAL, 200, 10, 0.0025}};
    uint64_t seed = 1;
    for (size_t k = 0; k < KERNEL_CHOICES; k++) {
        const bool is_dot = EVERY_KERNEL[k].family == KDELB_KERNEL_EXP_DOT;
        for (size_t s = 0; s < COUNT_OF(settings); s++) {
            const double offset = is_dot ? 0 : settings[s].offset;
            const kdelb_array x = make_points(settings[s].shape, 7, settings[s].dim, offset, &seed);
            const kdelb_array y = make_points(settings[s].shape, 19, x.cols, offset, &seed);
            check_matrix(EVERY_KERNEL[k], is_dot ? fmin(settings[s].scale, 2) : settings[s].scale,
                         x, y);
            free_scratch(NULL);
        }
    }
}

TEST(a_matrix_of_several_tasks_and_panels)
{
    uint64_t seed = 21;
    const kdelb_array few = make_points(CLOUD_NORMAL, 2, 2, 0, &seed);
    const kdelb_array many = make_points(CLOUD_NORMAL, 4300, 2, 0, &seed);
    check_matrix((kernel_choice){KDELB_KERNEL_GAUSSIAN, 0}, 60, few, many);
    check_matrix((kernel_choice){KDELB_KERNEL_POLYWEIGHT, 1}, 1, many, few);
}

static int reciprocal(void *user, const kdelb_array *u, const kdelb_array *values)
{
    (void)user;
    for (size_t i = 0; i < u->rows; i++) {
        values_of(*values)[i] = 1 / (2 + values_of(*u)[i]);
    }
    return 0;
}

TEST(a_custom_profile_fills_the_matrix)
{
    const double x[] = {0, 3};
    const double y[] = {1, 2, 3};
    double out[6];
    kdelb_kernel *kernel = NULL;
    assert_ok(kdelb_kernel_custom(reciprocal, NULL, 2, &kernel));
    assert_ok(kdelb_kernel_matrix(NULL, kernel, kdelb_f64(x, 2, 1), kdelb_f64(y, 3, 1),
                                  kdelb_f64(out, 2, 3)));
    kdelb_kernel_free(kernel);
    const double expected[] = {1.0 / 4, 1.0 / 10, 1.0 / 20, 1.0 / 10, 1.0 / 4, 1.0 / 2};
    assert_memory_equal(out, expected, sizeof out);
}

RUN_TESTS(CASE(a_matrix_of_several_tasks_and_panels), CASE(a_custom_profile_fills_the_matrix),
          CASE(every_family_with_tiny_entries_edges_and_far_offsets))
