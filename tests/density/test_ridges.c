/* One Gaussian on a thin ridge, or far away, against its closed form. */
#include <float.h>

#include "tests/density/densities.h"

enum {
    /* Multiprecision refuses so large a covariance, so each answer shows that double served. */
    DIM = 130,
    DRAWS = 20
};

/* H is `variance` times the identity, but for the covariance of the first two axes. */
typedef struct ridge {
    double variance, covariance;
} ridge;

static kdelb_density *density_on(ridge shape, const double *centre, size_t dim)
{
    double *matrix = scratch(dim * dim);
    for (size_t at = 0; at < dim * dim; at++) {
        matrix[at] = at % (dim + 1) == 0 ? shape.variance : 0;
    }
    matrix[1] = matrix[dim] = shape.covariance;
    return make_density(kdelb_f64(centre, 1, dim), kdelb_none(),
                        (kdelb_density_options){.covariance = kdelb_f64(matrix, dim, dim)});
}

static void check_logarithm(ridge shape, double offset, double x, double y)
{
    double centre[DIM];
    double at[DIM];
    for (size_t axis = 0; axis < DIM; axis++) {
        centre[axis] = offset;
        at[axis] = offset + (axis == 0 ? x : axis == 1 ? y : 0);
    }
    const long double along = (long double)shape.variance + shape.covariance;
    const long double across = (long double)shape.variance - shape.covariance;
    const long double sum = (long double)(at[0] - offset) + (at[1] - offset);
    const long double gap = (long double)at[0] - at[1];
    const double expected =
        (double)(-(sum * sum / along + gap * gap / across) / 4 -
                 (DIM * log(2 * M_PI) + (DIM - 2) * log(shape.variance) + logl(along * across)) /
                     2);
    kdelb_density *density = density_on(shape, centre, DIM);
    double found = 0;
    const kdelb_status status =
        kdelb_density_logpdf(density, kdelb_f64(at, 1, DIM), kdelb_f64(&found, 1, 1));
    kdelb_density_free(density);
    assert_ok(status);
    assert_near(found, expected, 1e-9 + 4 * DBL_EPSILON * fabs(expected));
}

TEST(a_nearly_singular_covariance_stays_in_double)
{
    const double gaps[] = {1e-8, 1e-10, 2e-12};
    for (size_t i = 0; i < COUNT_OF(gaps); i++) {
        const ridge shape = {0.7, 0.7 - gaps[i]};
        check_logarithm(shape, 0, 0.3, 0.3 + 2 * sqrt(gaps[i]));
    }
}

TEST(a_target_millions_of_bandwidths_away_stays_in_double)
{
    check_logarithm((ridge){1e-14, 0.3e-14}, 1.7e9, 0.75, -0.5);
}

/* The same seed gives the same noise, which the identity shows. */
TEST(draws_have_the_width_of_the_ridge)
{
    const double origin[2] = {0, 0};
    const ridge shapes[] = {{1, 0}, {0.7, 0.7 - 1e-14}};
    double draws[2][DRAWS][2] = {0};
    for (size_t i = 0; i < 2; i++) {
        kdelb_density *density = density_on(shapes[i], origin, 2);
        assert_ok(kdelb_density_draw(density, 1, kdelb_f64(draws[i][0], DRAWS, 2)));
        kdelb_density_free(density);
    }
    const double slope = shapes[1].covariance / shapes[1].variance;
    const double width = sqrt((shapes[1].variance - shapes[1].covariance) * (1 + slope));
    for (size_t row = 0; row < DRAWS; row++) {
        assert_near((draws[1][row][1] - slope * draws[1][row][0]) / width, draws[0][row][1], 1e-7);
    }
}

RUN_TESTS(CASE(a_nearly_singular_covariance_stays_in_double),
          CASE(a_target_millions_of_bandwidths_away_stays_in_double),
          CASE(draws_have_the_width_of_the_ridge))
