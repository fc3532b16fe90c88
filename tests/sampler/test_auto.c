/* AUTO, with no settings, on targets that are hard in different ways. */
#include "tests/sampler/targets.h"

static run automatic(kdelb_potential *f, uint64_t seed, size_t length)
{
    return sample(f, (kdelb_sampler_options){.seed = seed}, length);
}

static double rounds_a_draw(run sampled)
{
    return (double)((sampled.rounds - sampled.info.warmup_rounds) * sampled.info.chains) /
           (double)sampled.draws.rows;
}

TEST(bad_scales_far_from_the_origin)
{
    for (uint64_t seed = 0; seed < effort(2); seed++) {
        product smooth = {normal_law, .dim = 12, .spread = 1e20, .shift = 1e6};
        assert_moments(automatic(product_potential(&smooth), seed, 100), &smooth, 0, 1);
        product kinked = {laplace_law, .shape = 1, .dim = 8, .spread = 1e8, .shift = -1e3};
        assert_moments(automatic(product_potential(&kinked), seed, 500), &kinked, 0, 2);
        kinked.values_only = true;
        kinked.dim = 3;
        assert_moments(automatic(product_potential(&kinked), seed, 500), &kinked, 0, 2);
    }
}

/* The chains swing about the mode as they fall, which must not pass for mixing. */
TEST(a_long_fall_to_a_narrow_mode)
{
    product target = {normal_law, .dim = 3};
    for (uint64_t seed = 0; seed < effort(40); seed++) {
        const kdelb_sampler_options options = {.seed = seed, .start = ROW(1e20, -2e20, 1e19)};
        const run sampled = sample(product_potential(&target), options, 1);
        for (size_t at = 0; at < 3 * sampled.draws.rows; at++) {
            assert_near(values_of(sampled.draws)[at], 0, 6);
        }
    }
}

TEST(scales_at_either_extreme)
{
    product target = {normal_law, .dim = 1, .spread = 1e-30, .values_only = true};
    assert_moments(automatic(product_potential(&target), 0, 200), &target, 0, 1);
    target = (product){linear_law, .shape = 1, .dim = 1, .spread = 1e40};
    assert_moments(automatic(in_box(product_potential(&target), ROW(0), kdelb_none()), 0, 600),
                   &target, 1, 1);
}

/* The logarithm of a gamma variate. */
static double log_gamma_law(double u, double shape, double *slope)
{
    *slope = exp(u) - shape;
    return exp(u) - shape * u;
}

TEST(strong_skew)
{
    /* The digamma and trigamma functions at 1/4; the latter has Catalan's constant. */
    const double mean = -0.5772156649015329 - M_PI / 2 - 3 * M_LN2;
    const double variance = M_PI * M_PI + 8 * 0.9159655941772190;
    for (uint64_t seed = 0; seed < effort(2); seed++) {
        product smooth = {log_gamma_law, .shape = 0.25, .dim = 4, .spread = 100};
        assert_moments(automatic(product_potential(&smooth), seed, 800), &smooth, mean, variance);
        /* At the origin this f is exp(100). */
        smooth.shift = -100;
        assert_moments(automatic(product_potential(&smooth), seed, 800), &smooth, mean, variance);
        smooth.spread = 1e20;
        assert_moments(automatic(product_potential(&smooth), seed, 800), &smooth, mean, variance);
        /* Many walls, far off, up any one of which f overflows. */
        product walled = {log_gamma_law, .shape = 0.25, .dim = 40, .spread = 1e3, .shift = -1e3};
        assert_moments(automatic(product_potential(&walled), seed, 800), &walled, mean, variance);
        product kinked = {laplace_law, .shape = 50, .dim = 1};
        assert_moments(automatic(product_potential(&kinked), seed, 1500), &kinked, 0.98, 1.0004);
    }
}

/* Beta(shape, 3/2). */
static double beta_law(double u, double shape, double *slope)
{
    *slope = (1 - shape) / u + 0.5 / (1 - u);
    return (1 - shape) * log(u) - 0.5 * log1p(-u);
}

static double mirrored_gamma_law(double u, double shape, double *slope)
{
    const double value = gamma_law(-u, shape, slope);
    *slope = -*slope;
    return value;
}

TEST(densities_that_vanish_at_the_sides)
{
    product target = {gamma_law, .shape = 1.2, .dim = 20, .spread = 1e4};
    run sampled = automatic(in_box(product_potential(&target), ROW(0), kdelb_none()), 1, 200);
    assert_moments(sampled, &target, 1.2, 1.2);
    assert_true(rounds_a_draw(sampled) < 10);

    target = (product){mirrored_gamma_law, .shape = 2, .dim = 3, .values_only = true};
    assert_moments(automatic(in_box(product_potential(&target), ROW(-60), ROW(0)), 2, 200), &target,
                   -2, 2);

    target = (product){beta_law, .shape = 2, .dim = 10, .shift = 7};
    sampled = automatic(in_box(product_potential(&target), ROW(7), ROW(8)), 3, 200);
    assert_moments(sampled, &target, 2 / 3.5, 3 / (3.5 * 3.5 * 4.5));
    assert_true(rounds_a_draw(sampled) < 10);
}

static double power_law(double u, double shape, double *slope)
{
    *slope = -shape / u;
    return -shape * log(u);
}

/* Dirichlet(2, 2, 2, 1). */
TEST(a_density_that_vanishes_on_faces_of_a_simplex)
{
    product target = {power_law, .shape = 1, .dim = 3};
    assert_moments(automatic(in_simplex(product_potential(&target)), 0, 300), &target, 2.0 / 7,
                   10.0 / (49 * 8));
}

/* Dirichlet(2, 2, 2) times a sum s, whose density is s^5 times a normal about 1 with an sd of
 * 1/100. So s has a mean of 1.0005 and a mean square of 1.0011. */
static int tied_gammas(void *user, size_t count, size_t dim, const double *x, double *value,
                       double *gradient)
{
    (void)user;
    for (size_t i = 0; i < count; i++, x += dim) {
        const double miss = 100 * (x[0] + x[1] + x[2] - 1);
        value[i] = miss * miss / 2 - log(x[0] * x[1] * x[2]);
        for (size_t axis = 0; gradient && axis < dim; axis++) {
            gradient[i * dim + axis] = 100 * miss - 1 / x[axis];
        }
    }
    return 0;
}

TEST(a_straight_ridge_is_not_bent)
{
    product unit = {.dim = 3};
    kdelb_potential_free(product_potential(&unit));
    kdelb_potential *f = NULL;
    assert_ok(kdelb_potential_new(3, tied_gammas, NULL, NULL, &f));
    const run sampled = automatic(in_box(f, ROW(0), kdelb_none()), 0, 300);
    assert_moments(sampled, &unit, 1.0005 / 3, 1.0011 / 7 - pow(1.0005 / 3, 2));
    assert_true(rounds_a_draw(sampled) < 20);
}

TEST(a_half_line_that_is_not_declared)
{
    product target = {gamma_law, .shape = 3, .dim = 4};
    assert_moments(automatic(product_potential(&target), 0, 300), &target, 3, 3);
}

TEST(sides_that_stand_for_infinity)
{
    product target = {normal_law, .dim = 3, .spread = 1e6};
    assert_moments(automatic(in_box(product_potential(&target), ROW(-1e300), ROW(1e30)), 0, 100),
                   &target, 0, 1);
}

/* Unit variances, and neighbours correlated by `rho`, which makes the precision tridiagonal. */
static int autoregression(void *user, size_t count, size_t dim, const double *x, double *value,
                          double *gradient)
{
    const double rho = *(const double *)user;
    const double precision = 1 / (1 - rho * rho);
    for (size_t i = 0; i < count; i++, x += dim) {
        value[i] = x[0] * x[0] / 2;
        if (gradient) {
            gradient[i * dim] = x[0];
        }
        for (size_t axis = 1; axis < dim; axis++) {
            const double surprise = x[axis] - rho * x[axis - 1];
            value[i] += precision * surprise * surprise / 2;
            if (gradient) {
                gradient[i * dim + axis] = precision * surprise;
                gradient[i * dim + axis - 1] -= rho * precision * surprise;
            }
        }
    }
    return 0;
}

/* Unit variances, and every pair correlated by `rho`. */
static int exchangeable(void *user, size_t count, size_t dim, const double *x, double *value,
                        double *gradient)
{
    const double rho = *(const double *)user;
    for (size_t i = 0; i < count; i++, x += dim) {
        double sum = 0;
        for (size_t axis = 0; axis < dim; axis++) {
            sum += x[axis];
        }
        const double common = rho * sum / (1 + rho * (double)(dim - 1));
        value[i] = 0;
        for (size_t axis = 0; axis < dim; axis++) {
            const double slope = (x[axis] - common) / (1 - rho);
            value[i] += x[axis] * slope / 2;
            if (gradient) {
                gradient[i * dim + axis] = slope;
            }
        }
    }
    return 0;
}

/* Few rounds a draw show that the metric has learnt the correlations. */
static void check_correlated(kdelb_potential_fn fn, size_t dim, double rho)
{
    kdelb_potential *f = NULL;
    assert_ok(kdelb_potential_new(dim, fn, &rho, NULL, &f));
    product unit = {.dim = dim};
    kdelb_potential_free(product_potential(&unit));
    const run sampled = automatic(f, dim, 60);
    assert_moments(sampled, &unit, 0, 1);
    assert_true(rounds_a_draw(sampled) < 12);
}

TEST(strong_correlations)
{
    check_correlated(autoregression, 30, 1 - 1e-10);
    check_correlated(autoregression, 150, 0.95);
    check_correlated(exchangeable, 1100, 0.99);
}

TEST(ten_thousand_dimensions_in_memory_to_match)
{
    enum {
        DIM = 10000,
        CHAINS = 32
    };
    const kdelb_context *context =
        scratch_context((kdelb_context_options){.threads = 1, .memory_limit = 150 << 20});
    product unit = {.dim = DIM};
    kdelb_potential_free(product_potential(&unit));
    kdelb_potential *f = standard_normal(DIM);
    kdelb_oracle *oracle = NULL;
    assert_ok(kdelb_oracle_new(context, f, NULL, &oracle));
    kdelb_potential_free(f);
    kdelb_sampler *sampler = sampler_on(oracle, (kdelb_sampler_options){0});
    const run sampled = {.draws = zeros(CHAINS, DIM), .info = report_of(sampler)};
    assert_ok(kdelb_sampler_draw(sampler, sampled.draws));
    kdelb_sampler_free(sampler);
    check_power(sampled, values_of(zeros(1, DIM)), unit.scales, 0, DIM, 1, 0, 0.003);
    check_power(sampled, values_of(zeros(1, DIM)), unit.scales, 0, DIM, 2, 1, 0.004);
}

/* A regular polygon of many sides, each given three times, around a point far away. The other axis
 * is free. Its x has the variance of a disc's, 1/4, but for 1e-4. */
TEST(a_polytope_that_is_redundant_and_unbounded)
{
    enum {
        SIDES = 300,
        FACES = 3 * SIDES
    };
    const kdelb_array a = zeros(FACES, 3);
    const kdelb_array b = zeros(FACES, 1);
    for (size_t face = 0; face < FACES; face++) {
        const double angle = 2 * M_PI * ((double)(face % SIDES) + 0.5) / SIDES;
        values_of(a)[3 * face] = cos(angle);
        values_of(a)[3 * face + 1] = sin(angle);
        values_of(b)[face] = 1 + 1000 * cos(angle);
    }
    kdelb_potential *f = gaussian_potential(ROW(1000, 0, 0), ROW(1e-12, 1e-12, 1e-4));
    assert_moments_of(automatic(in_polytope(f, a, b), 0, 150), (const double[]){1000, 0, 0},
                      (const double[]){0.5, 0.5, 100});
}

TEST(one_chain_and_narrow_batches)
{
    product target = {normal_law, .dim = 3, .spread = 1000, .values_only = true};
    kdelb_sampler *sampler =
        sampler_on(oracle_for(product_potential(&target), (kdelb_oracle_options){.max_batch = 1}),
                   (kdelb_sampler_options){0});
    const run sampled = {.draws = zeros(3200, 3), .info = report_of(sampler)};
    assert_int_equal(sampled.info.chains, 1);
    assert_ok(kdelb_sampler_draw(sampler, sampled.draws));
    kdelb_sampler_free(sampler);
    assert_moments(sampled, &target, 0, 1);
}

TEST(many_chains_from_one_far_start)
{
    product target = {laplace_law, .shape = 1, .dim = 2};
    const kdelb_sampler_options options = {.chains = 320, .start = ROW(1e9, -1e9)};
    assert_moments(sample(product_potential(&target), options, 20), &target, 0, 2);
}

RUN_TESTS(CASE(bad_scales_far_from_the_origin), CASE(a_long_fall_to_a_narrow_mode),
          CASE(scales_at_either_extreme), CASE(strong_skew),
          CASE(densities_that_vanish_at_the_sides),
          CASE(a_density_that_vanishes_on_faces_of_a_simplex), CASE(a_straight_ridge_is_not_bent),
          CASE(a_half_line_that_is_not_declared), CASE(sides_that_stand_for_infinity),
          CASE(strong_correlations), CASE(ten_thousand_dimensions_in_memory_to_match),
          CASE(a_polytope_that_is_redundant_and_unbounded), CASE(one_chain_and_narrow_batches),
          CASE(many_chains_from_one_far_start))
