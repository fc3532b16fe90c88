/* One pair's kernel value and gradient, as their definitions read. */
#include "tests/support/numbers.h"

enum {
    EXACT_BITS = 4480 /* hold any scaled, squared distance between doubles */
};

/* For a kernel's argument, which must be exact where it decides the side of an edge. */
#define ARGUMENT(name, kernel)                                                                     \
    mp_limb_t name##_limbs[EXACT_BITS / GMP_NUMB_BITS];                                            \
    mpfr_t name;                                                                                   \
    mpfr_custom_init_set(name, MPFR_ZERO_KIND, 0,                                                  \
                         (kernel).family == KDELB_KERNEL_POLYWEIGHT ? EXACT_BITS : REFERENCE_BITS, \
                         name##_limbs)

static void profile(kernel_choice kernel, mpfr_srcptr u, mpfr_ptr value)
{
    NUMBER(shape);
    NUMBER(term);
    mpfr_set_d(shape, kernel.shape, N);
    switch (kernel.family) {
    case KDELB_KERNEL_RATIONAL_QUADRATIC:
        mpfr_add_ui(value, u, 1, N);
        mpfr_pow(value, value, shape, N);
        mpfr_ui_div(value, 1, value, N);
        break;
    case KDELB_KERNEL_STUDENT:
        mpfr_pow(value, u, shape, N);
        mpfr_add_ui(value, value, 1, N);
        mpfr_ui_div(value, 1, value, N);
        break;
    case KDELB_KERNEL_MATERN:
        mpfr_sqrt(term, u, N);
        mpfr_mul_ui(value, u, kernel.shape > 2, N);
        mpfr_div_ui(value, value, 3, N);
        if (kernel.shape > 1) {
            mpfr_add(value, value, term, N);
        }
        mpfr_add_ui(value, value, 1, N);
        mpfr_neg(term, term, N);
        mpfr_exp(term, term, N);
        mpfr_mul(value, value, term, N);
        break;
    case KDELB_KERNEL_POLYWEIGHT:
        mpfr_ui_sub(term, 1, u, N);
        mpfr_set_zero(value, 1);
        if (mpfr_sgn(term) > 0) {
            mpfr_pow(value, term, shape, N);
        }
        break;
    default:
        mpfr_mul_si(term, u, kernel.family == KDELB_KERNEL_EXP_DOT ? 1 : -1, N);
        mpfr_exp(value, term, N);
    }
}

static void argument(kernel_choice kernel, double scale, mpfr_srcptr x, mpfr_srcptr y, size_t dim,
                     mpfr_ptr u)
{
    ARGUMENT(term, kernel);
    mpfr_set_zero(u, 1);
    for (size_t axis = 0; axis < dim; axis++) {
        mpfr_sub(term, x + axis, y + axis, N);
        if (kernel.family == KDELB_KERNEL_EXP_DOT) {
            mpfr_mul(term, x + axis, y + axis, N);
        } else if (kernel.family == KDELB_KERNEL_LAPLACIAN) {
            mpfr_abs(term, term, N);
        } else {
            mpfr_sqr(term, term, N);
        }
        mpfr_add(u, u, term, N);
    }
    mpfr_mul_d(u, u, scale, N);
}

void reference_kernel(kernel_choice kernel, double scale, mpfr_srcptr x, mpfr_srcptr y, size_t dim,
                      mpfr_ptr value)
{
    ARGUMENT(u, kernel);
    argument(kernel, scale, x, y, dim, u);
    profile(kernel, u, value);
}

/* -f'(u) / f(u) for the Matern family, whose shapes have 1, 1 + r and 1 + r + u / 3. */
static void matern_decay(double shape, mpfr_srcptr u, mpfr_ptr decay)
{
    NUMBER(term);
    mpfr_sqrt(decay, u, N);
    mpfr_add_ui(decay, decay, shape > 1, N);
    if (shape > 2) {
        mpfr_div(term, u, decay, N);
        mpfr_set_ui(decay, 3, N);
        mpfr_add(decay, decay, term, N);
    }
    mpfr_d_div(decay, 0.5, decay, N);
}

/* f'(u) for u > 0, which is zero on an edge. A difference would lose it where f is nearly 1. */
static void profile_slope(kernel_choice kernel, mpfr_srcptr u, mpfr_ptr slope)
{
    NUMBER(decay);
    profile(kernel, u, slope);
    if (mpfr_zero_p(slope)) {
        return;
    }
    switch (kernel.family) {
    case KDELB_KERNEL_RATIONAL_QUADRATIC:
        mpfr_add_ui(decay, u, 1, N);
        mpfr_d_div(decay, kernel.shape, decay, N);
        break;
    case KDELB_KERNEL_STUDENT:
        mpfr_set_d(decay, kernel.shape, N);
        mpfr_pow(decay, u, decay, N);
        mpfr_mul(decay, decay, slope, N);
        mpfr_mul_d(decay, decay, kernel.shape, N);
        mpfr_div(decay, decay, u, N);
        break;
    case KDELB_KERNEL_MATERN:
        matern_decay(kernel.shape, u, decay);
        break;
    case KDELB_KERNEL_POLYWEIGHT:
        mpfr_ui_sub(decay, 1, u, N);
        mpfr_d_div(decay, kernel.shape, decay, N);
        break;
    default:
        mpfr_set_ui(decay, 1, N);
    }
    mpfr_mul(slope, slope, decay, N);
    mpfr_neg(slope, slope, N);
}

void reference_gradient(const sum_case *problem, mpfr_srcptr x, mpfr_srcptr y, size_t dim,
                        mpfr_ptr gradient)
{
    ARGUMENT(u, problem->kernel);
    NUMBER(slope);
    argument(problem->kernel, problem->scale, x, y, dim, u);
    mpfr_set_zero(slope, 1);
    if (!mpfr_zero_p(u)) {
        profile_slope(problem->kernel, u, slope);
    }
    mpfr_set_zero(gradient + dim, 1);
    for (size_t axis = 0; axis < dim; axis++) {
        mpfr_sub(u, x + axis, y + axis, N);
        if (problem->kernel.family == KDELB_KERNEL_LAPLACIAN) {
            mpfr_set_si(u, mpfr_sgn(u), N);
        } else {
            mpfr_mul_2ui(u, u, 1, N);
        }
        mpfr_mul_d(u, u, problem->scale, N);
        mpfr_mul(gradient + axis, u, slope, N);
        mpfr_hypot(gradient + dim, gradient + dim, gradient + axis, N);
    }
}

/* A scan of distances closes in on its best. */
double reference_steepness(const sum_case *problem)
{
    NUMBER(u);
    NUMBER(slope);
    double best = 0;
    double best_radius = 1;
    for (int round = 0; round < 8; round++) {
        const double centre = best_radius;
        for (int step = -8; step <= 8; step++) {
            const double radius = centre * exp(step * 2 * pow(0.2, round));
            mpfr_set_d(u, radius * radius, N);
            profile_slope(problem->kernel, u, slope);
            const double size = -2 * radius * mpfr_get_d(slope, N);
            best_radius = size > best ? radius : best_radius;
            best = fmax(best, size);
        }
    }
    return problem->kernel.family == KDELB_KERNEL_LAPLACIAN ? problem->scale
                                                            : best * sqrt(problem->scale);
}
