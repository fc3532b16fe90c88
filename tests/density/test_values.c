/* Densities in the plane against their formula in MPFR. */
#include <float.h>

#include "tests/density/densities.h"

#define NUMBER(name) MPFR_DECL_INIT(name, REFERENCE_BITS)
#define N MPFR_RNDN

typedef enum request {
    REQUEST_PDF,
    REQUEST_LOGPDF,
    REQUEST_LEAVE_ONE_OUT,
    REQUEST_COUNT
} request;

typedef struct estimate {
    kernel_choice kernel;
    double covariance[4];
    kdelb_array points, weights, at;
} estimate;

/* The integral of the whitened kernel over the plane. */
static void set_volume(kernel_choice kernel, mpfr_ptr volume)
{
    NUMBER(term);
    mpfr_const_pi(volume, N);
    mpfr_set_d(term, kernel.shape, N);
    switch (kernel.family) {
    case KDELB_KERNEL_GAUSSIAN:
        mpfr_mul_ui(volume, volume, 2, N);
        break;
    case KDELB_KERNEL_STUDENT:
        mpfr_div(term, volume, term, N);
        mpfr_mul(volume, volume, term, N);
        mpfr_sin(term, term, N);
        mpfr_div(volume, volume, term, N);
        break;
    case KDELB_KERNEL_MATERN:
        mpfr_mul_d(volume, volume, 4 * kernel.shape, N);
        break;
    case KDELB_KERNEL_LAPLACIAN:
        mpfr_set_ui(volume, 4, N);
        break;
    default:
        mpfr_add_si(term, term, kernel.family == KDELB_KERNEL_POLYWEIGHT ? 1 : -1, N);
        mpfr_div(volume, volume, term, N);
    }
}

/* Sets the entries of L, where H = L L^T, as numbers 0, 2 and 3. */
static mpfr_ptr factor_of(const double *covariance)
{
    mpfr_ptr factor = scratch_array(KDELB_MPFR, 2, 2, REFERENCE_BITS).data;
    mpfr_set_d(factor, covariance[0], N);
    mpfr_sqrt(factor, factor, N);
    mpfr_d_div(factor + 2, covariance[2], factor, N);
    mpfr_sqr(factor + 3, factor + 2, N);
    mpfr_d_sub(factor + 3, covariance[3], factor + 3, N);
    mpfr_sqrt(factor + 3, factor + 3, N);
    return factor;
}

static kdelb_array by_formula(const estimate *problem, request asked)
{
    const kdelb_array at = asked == REQUEST_LEAVE_ONE_OUT ? problem->points : problem->at;
    const kdelb_array result = scratch_array(KDELB_MPFR, at.rows, 1, REFERENCE_BITS);
    mpfr_srcptr factor = factor_of(problem->covariance);
    mpfr_ptr z = scratch_array(KDELB_MPFR, 2, 2, REFERENCE_BITS).data;
    const double scale = problem->kernel.family == KDELB_KERNEL_GAUSSIAN ? 0.5 : 1;
    NUMBER(term);
    NUMBER(total);
    for (size_t i = 0; i < at.rows; i++) {
        mpfr_ptr value = (mpfr_ptr)result.data + i;
        mpfr_set_zero(total, 1);
        for (size_t j = 0; j < problem->points.rows; j++) {
            if (asked == REQUEST_LEAVE_ONE_OUT && i == j) {
                continue;
            }
            for (size_t axis = 0; axis < 2; axis++) {
                mpfr_set_d(z + axis, values_of(at)[2 * i + axis], N);
                mpfr_sub_d(z + axis, z + axis, values_of(problem->points)[2 * j + axis], N);
            }
            mpfr_div(z, z, factor, N);
            mpfr_mul(term, z, factor + 2, N);
            mpfr_sub(z + 1, z + 1, term, N);
            mpfr_div(z + 1, z + 1, factor + 3, N);
            reference_kernel(problem->kernel, scale, z, z + 2, 2, term);
            const double weight = problem->weights.data ? values_of(problem->weights)[j] : 1;
            mpfr_mul_d(term, term, weight, N);
            mpfr_add(value, value, term, N);
            mpfr_add_d(total, total, weight, N);
        }
        set_volume(problem->kernel, term);
        mpfr_mul(total, total, term, N);
        mpfr_mul(total, total, factor, N);
        mpfr_mul(total, total, factor + 3, N);
        mpfr_div(value, value, total, N);
        if (asked != REQUEST_PDF) {
            mpfr_log(value, value, N);
        }
    }
    return result;
}

static void assert_values(kdelb_array out, kdelb_array expected, bool is_log, double rel_eps)
{
    const kdelb_array found = scratch_array(KDELB_MPFR, out.rows, 1, REFERENCE_BITS);
    assert_ok(kdelb_array_copy(out, found));
    const double four_ulp = exp2(3 - (double)kdelb_array_bits(out));
    const double least = out.type == KDELB_F32 ? FLT_MIN : DBL_MIN;
    for (size_t i = 0; i < out.rows; i++) {
        mpfr_ptr error = (mpfr_ptr)found.data + i;
        mpfr_srcptr value = (mpfr_ptr)expected.data + i;
        if (!mpfr_equal_p(error, value)) {
            const double size = fabs(mpfr_get_d(value, N));
            mpfr_sub(error, error, value, N);
            assert_true(isfinite(size));
            assert_near(mpfr_get_d(error, N), 0,
                        rel_eps * (is_log ? 1 : size) + four_ulp * size + least);
        }
    }
}

static void check_estimate(const estimate *problem)
{
    const struct {
        kdelb_type type;
        double given, promised;
    } outputs[] = {{KDELB_F64, 0, 1e-9},
                   {KDELB_F64, 1e-14, 1e-14},
                   {KDELB_F32, 0, 1e-6},
                   {KDELB_MPFR, 0, 0x1p-146}};
    for (request asked = REQUEST_PDF; asked < REQUEST_COUNT; asked++) {
        const kdelb_array expected = by_formula(problem, asked);
        for (size_t i = 0; i < COUNT_OF(outputs); i++) {
            kdelb_density_options options =
                with_bandwidth(problem->kernel, kdelb_f64(problem->covariance, 2, 2));
            options.rel_eps = outputs[i].given;
            kdelb_density *density = make_density(problem->points, problem->weights, options);
            const kdelb_array out = scratch_array(outputs[i].type, expected.rows, 1, 150);
            assert_ok(asked == REQUEST_PDF      ? kdelb_density_pdf(density, problem->at, out)
                      : asked == REQUEST_LOGPDF ? kdelb_density_logpdf(density, problem->at, out)
                                                : kdelb_density_leave_one_out(density, out));
            kdelb_density_free(density);
            assert_values(out, expected, asked != REQUEST_PDF, outputs[i].promised);
        }
    }
}

/* Points spread like the kernel itself, `reach` times as widely. */
static kdelb_array points_like(const double *covariance, size_t count, double reach, double offset,
                               uint64_t *seed)
{
    mpfr_srcptr factor = factor_of(covariance);
    double *points = scratch(2 * count);
    for (size_t i = 0; i < count; i++) {
        const double first = reach * normal(seed);
        points[2 * i] = offset + first * mpfr_get_d(factor, N);
        points[2 * i + 1] = offset + first * mpfr_get_d(factor + 2, N) +
                            reach * normal(seed) * mpfr_get_d(factor + 3, N);
    }
    return kdelb_f64(points, count, 2);
}

TEST(every_family_request_and_type)
{
    const struct {
        double covariance[4], reach, offset;
    } settings[] = {{{0.7, -0.3, -0.3, 2}, 0.5, 0},
                    {{0.7, -0.3, -0.3, 2}, 30, 0},
                    {{0.7, 0.3, 0.3, 2}, 0.5, 1.7e9},
                    {{1, 1 - 1e-11, 1 - 1e-11, 1}, 0.5, 0},
                    {{1, 1 - 1e-9, 1 - 1e-9, 1}, 3, 1e6},
                    {{1e-20, 0.9, 0.9, 1e20}, 0.5, 0},
                    {{0.7, 0.7 - 1e-14, 0.7 - 1e-14, 0.7}, 0.5, 0},
                    {{0.7, 0.7 - 1e-12, 0.7 - 1e-12, 0.7}, 1e6, 0},
                    {{1e-14, 3e-15, 3e-15, 2e-14}, 1e7, 1.7e9}};
    /* The formula's terms reach exp(-1e15). */
    mpfr_set_emin(mpfr_get_emin_min());
    uint64_t seed = 1;
    for (size_t k = 0; k < COUNT_OF(DENSITY_KERNELS); k++) {
        for (size_t s = 0; s < COUNT_OF(settings); s++) {
            estimate problem = {.kernel = DENSITY_KERNELS[k],
                                .weights = make_weights((weighting)((k + s) % 3), 9, 1, &seed)};
            memcpy(problem.covariance, settings[s].covariance, sizeof problem.covariance);
            problem.points =
                points_like(problem.covariance, 9, settings[s].reach, settings[s].offset, &seed);
            problem.at =
                points_like(problem.covariance, 5, settings[s].reach, settings[s].offset, &seed);
            check_estimate(&problem);
            free_scratch(NULL);
        }
    }
}

TEST(leaving_out_a_point_of_overwhelming_weight)
{
    uint64_t seed = 2;
    const double weights[] = {1e-3, 1e30, 0, 2e-3};
    check_estimate(&(estimate){DENSITY_KERNELS[0],
                               {1, 0.5, 0.5, 1},
                               make_points(CLOUD_NORMAL, 4, 2, 0, &seed),
                               kdelb_f64(weights, 4, 1),
                               make_points(CLOUD_NORMAL, 2, 2, 0, &seed)});
}

/* Whitening rounds, yet a point exactly on the edge is outside. Whole numbers count the rest. */
TEST(tophat_ties_on_a_lattice)
{
    enum {
        SIDE = 13,
        POINTS = SIDE * SIDE
    };
    const struct {
        double given[4];
        size_t rows, cols;
        int xx, xy, yy;
    } bandwidths[] = {{{25}, 1, 1, 25, 0, 25},
                      {{9, 36}, 1, 2, 9, 0, 36},
                      {{2}, 1, 1, 2, 0, 2},
                      {{10, 5, 5, 5}, 2, 2, 10, 5, 5}};
    int64_t lattice[POINTS][2];
    for (int i = 0; i < POINTS; i++) {
        lattice[i][0] = 1000 + i / SIDE;
        lattice[i][1] = i % SIDE;
    }
    const kdelb_array points = kdelb_view(KDELB_I64, lattice, POINTS, 2);
    for (size_t b = 0; b < COUNT_OF(bandwidths); b++) {
        const kdelb_array covariance =
            kdelb_f64(bandwidths[b].given, bandwidths[b].rows, bandwidths[b].cols);
        const int determinant =
            bandwidths[b].xx * bandwidths[b].yy - bandwidths[b].xy * bandwidths[b].xy;
        kdelb_density *density =
            make_density(points, kdelb_none(),
                         with_bandwidth((kernel_choice){KDELB_KERNEL_POLYWEIGHT, 0}, covariance));
        double values[POINTS];
        assert_ok(kdelb_density_pdf(density, points, kdelb_f64(values, POINTS, 1)));
        kdelb_density_free(density);
        int ties = 0;
        for (int i = 0; i < POINTS; i++) {
            int inside = 0;
            for (int j = 0; j < POINTS; j++) {
                const int64_t x = lattice[i][0] - lattice[j][0];
                const int64_t y = lattice[i][1] - lattice[j][1];
                const int64_t form = bandwidths[b].yy * x * x - 2 * x * y * bandwidths[b].xy +
                                     bandwidths[b].xx * y * y;
                inside += form < determinant;
                ties += form == determinant;
            }
            assert_relative(values[i], inside / (POINTS * M_PI * sqrt(determinant)), 1e-9);
        }
        assert_true(ties > POINTS);
    }
}

RUN_TESTS(CASE(every_family_request_and_type), CASE(leaving_out_a_point_of_overwhelming_weight),
          CASE(tophat_ties_on_a_lattice))
