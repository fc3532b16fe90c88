/* Taylor series, summed in MPFR, against the kernel a little way from the centre. */
#include "tests/support/reference.h"

TEST(every_series_sums_to_its_kernel)
{
    const size_t terms = 40;
    const double scale = 1.5;
    const double distance = 0.5 + 0x1p-8;
    MPFR_DECL_INIT(sum, REFERENCE_BITS);
    MPFR_DECL_INIT(value, REFERENCE_BITS);
    for (size_t k = 0; k < KERNEL_CHOICES; k++) {
        const kernel_choice choice = EVERY_KERNEL[k];
        const bool is_dot = choice.family == KDELB_KERNEL_EXP_DOT;
        const bool is_linear = is_dot || choice.family == KDELB_KERNEL_LAPLACIAN;
        const double centre = is_linear ? 0.5 : 0.25;
        const kdelb_array out = scratch_array(KDELB_MPFR, terms, 1, 150);
        assert_ok(kdelb_kernel_taylor(NULL, scratch_kernel(choice.family, scale, choice.shape),
                                      centre, out));
        mpfr_set_zero(sum, 1);
        for (size_t j = terms; j-- > 0;) {
            mpfr_mul_d(sum, sum, distance * (is_linear ? 1 : distance) - centre, MPFR_RNDN);
            mpfr_add(sum, sum, (mpfr_ptr)out.data + j, MPFR_RNDN);
        }
        mpfr_ptr points = scratch_array(KDELB_MPFR, 2, 1, 53).data;
        mpfr_set_d(points, distance, MPFR_RNDN);
        mpfr_set_ui(points + 1, is_dot, MPFR_RNDN);
        reference_kernel(choice, scale, points, points + 1, 1, value);
        mpfr_sub(sum, sum, value, MPFR_RNDN);
        assert_near(mpfr_get_d(sum, MPFR_RNDN), 0, 0x1p-148 * mpfr_get_d(value, MPFR_RNDN));
    }
}

RUN_TESTS(CASE(every_series_sums_to_its_kernel))
