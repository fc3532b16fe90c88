/* Densities integrate to one, and draws follow them. */
#include "tests/density/densities.h"

enum {
    MOST_DIM = 3,
    NODES = 400,
    DRAWS = 40000
};

typedef enum form {
    FORM_SCALAR,
    FORM_DIAGONAL,
    FORM_FULL,
    FORM_COUNT
} form;

static const double CENTRE[MOST_DIM] = {3, -1, 0.5};
static const double FACTORS[FORM_COUNT][MOST_DIM][MOST_DIM] = {
    {{0.75}, {0, 0.75}, {0, 0, 0.75}},
    {{0.5}, {0, 3}, {0, 0, 1.25}},
    {{1.5}, {-2, 0.5}, {0.25, 1, 2}},
};

/* One kernel at CENTRE, with H = L L^T for the form's factor L. */
static kdelb_density *one_kernel(kernel_choice kernel, form kind, size_t dim)
{
    double *matrix = scratch(dim * dim);
    for (size_t row = 0; row < dim; row++) {
        for (size_t col = 0; col < dim; col++) {
            for (size_t k = 0; k < dim; k++) {
                matrix[kind == FORM_FULL ? row * dim + col : col] +=
                    FACTORS[kind][row][k] * FACTORS[kind][col][k];
            }
        }
    }
    const kdelb_array covariance =
        kdelb_f64(matrix, kind == FORM_FULL ? dim : 1, kind == FORM_SCALAR ? 1 : dim);
    return make_density(kdelb_f64(CENTRE, 1, dim), kdelb_none(),
                        with_bandwidth(kernel, covariance));
}

/* Double-exponential quadrature over radii in (0, 1) or (0, infinity). Returns the weight. */
static double radial_node(size_t index, bool is_bounded, double *radius)
{
    const double step = 7.0 / NODES;
    const double t = step * ((double)index - NODES / 2.0);
    const double r = exp(sinh(t) * 2);
    *radius = is_bounded ? r / (1 + r) : r;
    return step * 2 * cosh(t) * (is_bounded ? r / ((1 + r) * (1 + r)) : r);
}

/* Integrates along a ray, times the measure of the unit sphere of the kernel's norm. */
static double integrate(kernel_choice kernel, form kind, size_t dim, uint64_t *seed)
{
    const bool is_manhattan = kernel.family == KDELB_KERNEL_LAPLACIAN;
    const double spheres[2][MOST_DIM] = {{2, 2 * M_PI, 4 * M_PI}, {2, 4, 4}};
    double direction[MOST_DIM] = {0};
    double length = 0;
    double measure = spheres[is_manhattan][dim - 1];
    for (size_t axis = 0; axis < dim; axis++) {
        direction[axis] = normal(seed);
        length = is_manhattan ? length + fabs(direction[axis]) : hypot(length, direction[axis]);
        measure *= FACTORS[kind][axis][axis];
    }
    double *at = scratch(NODES * dim);
    double weights[NODES];
    for (size_t i = 0; i < NODES; i++) {
        double radius = 0;
        weights[i] = radial_node(i, kernel.family == KDELB_KERNEL_POLYWEIGHT, &radius);
        weights[i] *= measure * pow(radius, (double)dim - 1);
        for (size_t axis = 0; axis < dim; axis++) {
            at[i * dim + axis] = CENTRE[axis];
            for (size_t k = 0; k <= axis; k++) {
                at[i * dim + axis] += radius * FACTORS[kind][axis][k] * direction[k] / length;
            }
        }
    }
    double values[NODES];
    kdelb_density *density = one_kernel(kernel, kind, dim);
    assert_ok(kdelb_density_pdf(density, kdelb_f64(at, NODES, dim), kdelb_f64(values, NODES, 1)));
    kdelb_density_free(density);
    double total = 0;
    for (size_t i = 0; i < NODES; i++) {
        total += weights[i] * values[i];
    }
    return total;
}

TEST(every_family_integrates_to_one)
{
    uint64_t seed = 1;
    for (size_t k = 0; k < COUNT_OF(DENSITY_KERNELS); k++) {
        for (size_t dim = 1; dim <= MOST_DIM; dim++) {
            for (form kind = FORM_SCALAR; kind < FORM_COUNT; kind++) {
                assert_near(integrate(DENSITY_KERNELS[k], kind, dim, &seed), 1, 2e-9);
            }
        }
    }
}

/* The chance of a radius below `limit`, by the midpoint rule in r / (1 + r). */
static double radial_law(kernel_choice kernel, size_t dim, double limit)
{
    const size_t steps = 12000;
    double below = 0;
    double total = 0;
    for (size_t i = 0; i < steps; i++) {
        const double t = ((double)i + 0.5) / (double)steps;
        const double r = t / (1 - t);
        const double mass = radial_profile(kernel, r) * pow(r, (double)dim - 1) * pow(1 + r, 2);
        below += r < limit ? mass : 0;
        total += mass;
    }
    return below / total;
}

/* Within five standard deviations. */
static void assert_frequency(double hits, double chance)
{
    assert_near(hits / DRAWS, chance, 5 * sqrt(chance * (1 - chance) / DRAWS));
}

static void check_draws(kernel_choice kernel, form kind, size_t dim, uint64_t seed)
{
    const bool is_manhattan = kernel.family == KDELB_KERNEL_LAPLACIAN;
    const double limits[] = {0.5, 0.875, 1.5, 3};
    double within[COUNT_OF(limits)] = {0};
    double orthants[1 << MOST_DIM] = {0};
    double near_axis = 0;
    double *draws = scratch(DRAWS * dim);
    kdelb_density *density = one_kernel(kernel, kind, dim);
    assert_ok(kdelb_density_draw(density, seed, kdelb_f64(draws, DRAWS, dim)));
    kdelb_density_free(density);
    for (double *z = draws; z < draws + DRAWS * dim; z += dim) {
        double radius = 0;
        size_t orthant = 0;
        for (size_t axis = 0; axis < dim; axis++) {
            z[axis] -= CENTRE[axis];
            for (size_t k = 0; k < axis; k++) {
                z[axis] -= FACTORS[kind][axis][k] * z[k];
            }
            z[axis] /= FACTORS[kind][axis][axis];
            radius = is_manhattan ? radius + fabs(z[axis]) : hypot(radius, z[axis]);
            orthant = 2 * orthant + (z[axis] > 0);
        }
        orthants[orthant]++;
        near_axis += fabs(z[0]) > 0.8 * radius;
        for (size_t i = 0; i < COUNT_OF(limits); i++) {
            within[i] += radius < limits[i];
        }
    }
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        assert_frequency(within[i], radial_law(kernel, dim, limits[i]));
    }
    for (size_t i = 0; i < (size_t)1 << dim; i++) {
        assert_frequency(orthants[i], exp2(-(double)dim));
    }
    const double caps[2][MOST_DIM] = {{1, acos(0.8) / M_PI_2, 0.2}, {1, 0.2, 0.04}};
    assert_frequency(near_axis, caps[is_manhattan][dim - 1]);
}

TEST(draws_follow_the_radial_law_in_every_direction)
{
    for (size_t k = 0; k < COUNT_OF(DENSITY_KERNELS); k++) {
        for (size_t dim = 1; dim <= MOST_DIM; dim++) {
            check_draws(DENSITY_KERNELS[k], (form)((k + dim) % FORM_COUNT), dim, 10 * k + dim);
        }
    }
}

TEST(draws_have_the_moments_of_the_mixture)
{
    const double points[] = {-2, 1000, 0, 4};
    const double weights[] = {1, 0, 2, 5};
    const double variance = 0.25;
    for (int is_weighted = 0; is_weighted < 2; is_weighted++) {
        kdelb_density *density = make_density(
            kdelb_f64(points, 4, 1), is_weighted ? kdelb_f64(weights, 4, 1) : kdelb_none(),
            (kdelb_density_options){.covariance = kdelb_f64(&variance, 1, 1)});
        double *draws = scratch(DRAWS);
        assert_ok(kdelb_density_draw(density, 1, kdelb_f64(draws, 1, DRAWS)));
        kdelb_density_free(density);
        for (int power = 1; power <= 2; power++) {
            double expected = power == 2 ? variance : 0;
            for (size_t i = 0; i < 4; i++) {
                expected += pow(points[i], power) * (is_weighted ? weights[i] / 8 : 0.25);
            }
            double mean = 0;
            double spread = 0;
            for (size_t i = 0; i < DRAWS; i++) {
                mean += pow(draws[i], power) / DRAWS;
                spread += pow(pow(draws[i], power) - expected, 2) / DRAWS;
            }
            assert_near(mean, expected, 5 * sqrt(spread / DRAWS));
            assert_true(!is_weighted || spread < 100);
        }
    }
}

TEST(a_draw_depends_on_its_seed_and_row_alone)
{
    const size_t few = 700;
    double *many = scratch(2 * (size_t)DRAWS);
    const kdelb_array narrow = scratch_array(KDELB_F32, few, 2, 0);
    kdelb_density *density = one_kernel(DENSITY_KERNELS[1], FORM_FULL, 2);
    assert_ok(kdelb_density_draw(density, 5, kdelb_f64(many, DRAWS, 2)));
    for (uint64_t seed = 5; seed <= 6; seed++) {
        assert_ok(kdelb_density_draw(density, seed, narrow));
        for (size_t i = 0; i < 2 * few; i++) {
            assert_int_equal(((float *)narrow.data)[i] == (float)many[i], seed == 5);
        }
    }
    kdelb_density_free(density);
}

RUN_TESTS(CASE(every_family_integrates_to_one),
          CASE(draws_follow_the_radial_law_in_every_direction),
          CASE(draws_have_the_moments_of_the_mixture),
          CASE(a_draw_depends_on_its_seed_and_row_alone))
