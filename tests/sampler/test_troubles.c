/* Inputs on which users of other samplers report faults. */
#include "tests/sampler/targets.h"

static const kdelb_sampler_options DEFAULTS = {0};

static double softplus_law(double u, double shape, double *slope)
{
    *slope = -shape / (1 + exp(shape * u));
    return fmax(-shape * u, 0) + log1p(exp(-fabs(shape * u)));
}

static double logarithmic_law(double u, double shape, double *slope)
{
    *slope = shape * u / (1 + u * u);
    return shape * log1p(u * u) / 2;
}

static void assert_improper(kdelb_potential *f, kdelb_sampler_options options)
{
    const run sampled = attempt(f, options, 10);
    assert_refused(sampled.status, KDELB_ERROR_ACCURACY, "improper");
    assert_int_equal(sampled.info.draws, 0);
    assert_in_range(sampled.rounds, 1, 50000);
}

TEST(an_improper_density_is_an_error)
{
    for (uint64_t seed = 0; seed < effort(1); seed++) {
        const kdelb_sampler_options options = {.seed = seed};
        product target = {softplus_law, .shape = 1, .dim = 1};
        assert_improper(product_potential(&target), options);
        target = (product){logarithmic_law, .shape = 0.5, .dim = 1};
        assert_improper(product_potential(&target), options);
        target = (product){linear_law, .shape = -1, .dim = 2};
        assert_improper(product_potential(&target), options);
        target.shape = 0;
        assert_improper(in_polytope(product_potential(&target), ROW(1, 1), ROW(1)), options);
        assert_improper(
            product_potential(&target),
            (kdelb_sampler_options){.seed = seed, .method = KDELB_SAMPLER_PICARD_METROPOLIS});

        /* Separated labels, and then two columns that are the same, under a flat prior. */
        const double designs[2][6] = {{1, -1, 1, 1, 1, 2}, {1, 1, -1, -1, -2, -2}};
        for (size_t i = 0; i < 2; i++) {
            kdelb_potential *f = NULL;
            assert_ok(kdelb_potential_logistic(kdelb_f64(designs[i], 3, 2), ROW(0, 1, i ? 0 : 1),
                                               INFINITY, &f));
            assert_improper(f, options);
        }
    }
}

/* A narrow mode at 0, and a wide one of the same mass at 1e17, where f is higher by 32. */
static double two_modes_law(double u, double shape, double *slope)
{
    const double far = u / shape - 1000;
    const double values[2] = {u * u / 2, far * far / 2 + log(shape)};
    *slope = values[0] < values[1] ? u : far / shape;
    return fmin(values[0], values[1]);
}

TEST(a_second_mode_is_not_hidden)
{
    product target = {two_modes_law, .shape = 1e14, .dim = 1};
    const kdelb_sampler_options options = {.start = kdelb_f64((const double[]){0, 1e17}, 2, 1)};
    assert_refused(attempt(product_potential(&target), options, 10).status, KDELB_ERROR_ACCURACY,
                   "");
}

static double lifted_law(double u, double shape, double *slope)
{
    *slope = u;
    return u * u / 2 + shape;
}

TEST(what_doubles_cannot_resolve_is_an_error)
{
    product target = {normal_law, .dim = 1, .shift = 4e15};
    assert_refused(attempt(product_potential(&target), DEFAULTS, 10).status, KDELB_ERROR_ACCURACY,
                   "too narrow");
    target = (product){lifted_law, .shape = 1e15, .dim = 1};
    assert_refused(attempt(product_potential(&target), DEFAULTS, 10).status, KDELB_ERROR_ACCURACY,
                   "too large");
}

static double naive_laplace_law(double u, double shape, double *slope)
{
    *slope = shape * u / fabs(u);
    return fabs(u);
}

TEST(a_nan_gradient_at_the_start)
{
    product target = {naive_laplace_law, .shape = 1, .dim = 2};
    assert_moments(sample(product_potential(&target), DEFAULTS, 200), &target, 0, 2);
    const kdelb_sampler_options at_the_kink = {.start = ROW(0, 0)};
    assert_moments(sample(product_potential(&target), at_the_kink, 200), &target, 0, 2);
    target.shape = NAN;
    assert_argument(attempt(product_potential(&target), at_the_kink, 1).status, "start of chain 0");
}

TEST(a_start_without_a_value)
{
    product target = {gamma_law, .shape = 2, .dim = 1};
    const kdelb_sampler_options options = {.start = kdelb_f64((const double[]){1, 2, -1}, 3, 1)};
    assert_argument(attempt(product_potential(&target), options, 1).status, "start of chain 2");
    target.shape = NAN;
    assert_argument(attempt(product_potential(&target), DEFAULTS, 1).status, "give options->start");
}

TEST(a_constant_gradient)
{
    product target = {linear_law, .shape = 1, .dim = 1};
    assert_moments(sample(in_box(product_potential(&target), ROW(0), kdelb_none()), DEFAULTS, 400),
                   &target, 1, 1);
    target = (product){linear_law, .shape = -1, .dim = 4, .spread = 1e6};
    assert_moments(sample(in_box(product_potential(&target), kdelb_none(), ROW(0)), DEFAULTS, 400),
                   &target, -1, 1);
}

/* `shape` is the answer beyond 1. */
static double fenced_normal_law(double u, double shape, double *slope)
{
    *slope = fabs(u) < 1 ? u : shape;
    return fabs(u) < 1 ? u * u / 2 : shape;
}

TEST(no_number_beyond_a_radius_is_a_rejection)
{
    const double variance = 1 - 2 * exp(-0.5) / sqrt(2 * M_PI) / erf(M_SQRT1_2);
    const double answers_beyond[] = {NAN, INFINITY, -INFINITY};
    const kdelb_sampler_method methods[] = {KDELB_SAMPLER_AUTO, KDELB_SAMPLER_PROXIMAL,
                                            KDELB_SAMPLER_PICARD_METROPOLIS,
                                            KDELB_SAMPLER_PROXIMAL_REJECTION};
    for (size_t i = 0; i < 6; i++) {
        product target = {fenced_normal_law, .shape = answers_beyond[i % 3], .dim = 2};
        const kdelb_sampler_options options = {
            .method = methods[i < 3 ? 0 : i - 2], .chains = 32, .window = 4};
        const run sampled = sample(product_potential(&target), options, 400);
        assert_moments(sampled, &target, 0, variance);
        assert_true(sampled.info.nonfinite > 0);
    }
}

TEST(divergences_are_counted)
{
    const run sampled =
        sample(standard_normal(5), (kdelb_sampler_options){.step = 50, .skip_warmup = 1}, 20);
    assert_true(sampled.info.divergences > sampled.draws.rows / 2 && sampled.info.acceptance < 0.2);
    assert_int_equal(sampled.info.nonfinite, 0);
}

/* Its normal turns to NaN everywhere, once the chains have settled. */
TEST(a_chain_that_sticks_is_an_error)
{
    product target = {normal_law, .dim = 1};
    kdelb_sampler *sampler = sampler_for(product_potential(&target), DEFAULTS);
    assert_ok(kdelb_sampler_draw(sampler, zeros(0, 1)));
    target.shape = NAN;
    assert_refused(kdelb_sampler_draw(sampler, zeros(32000, 1)), KDELB_ERROR_ACCURACY, "is stuck");
    kdelb_sampler_free(sampler);
}

TEST(one_seed_gives_the_same_draws_on_any_threads)
{
    uint64_t seed = 1;
    const kdelb_array design = normal_array(4000, 12, 1, &seed);
    const kdelb_array labels = zeros(4000, 1);
    for (size_t row = 0; row < labels.rows; row++) {
        values_of(labels)[row] = (double)pick(2, &seed);
    }
    kdelb_potential *f = NULL;
    assert_ok(kdelb_potential_logistic(design, labels, 1, &f));
    const size_t threads[] = {1, 2, 6, 1};
    kdelb_array draws[COUNT_OF(threads)];
    for (size_t i = 0; i < COUNT_OF(threads); i++) {
        kdelb_oracle *oracle = NULL;
        assert_ok(kdelb_oracle_new(scratch_context((kdelb_context_options){.threads = threads[i]}),
                                   f, NULL, &oracle));
        kdelb_sampler *sampler = sampler_on(
            oracle,
            (kdelb_sampler_options){.seed = i == 3, .chains = 128, .step = 0.02, .skip_warmup = 1});
        draws[i] = zeros(256, 12);
        assert_ok(kdelb_sampler_draw(sampler, draws[i]));
        kdelb_sampler_free(sampler);
    }
    kdelb_potential_free(f);
    assert_memory_equal(draws[0].data, draws[1].data, sizeof(double[256][12]));
    assert_memory_equal(draws[0].data, draws[2].data, sizeof(double[256][12]));
    assert_memory_not_equal(draws[0].data, draws[3].data, sizeof(double[256][12]));
}

/* The simplex in u = SHEAR (x - 5), whose last axis is 1e9 times thinner than the others. */
static const double SHEAR[3][3] = {{1, 2, -1}, {-1, 1, 3}, {2e9, -1e9, 1e9}};

static kdelb_potential *in_tetrahedron(kdelb_potential *f)
{
    const kdelb_array a = zeros(4, 3);
    const kdelb_array b = zeros(4, 1);
    values_of(b)[3] = 1;
    for (size_t at = 0; at < 9; at++) {
        const double entry = SHEAR[at / 3][at % 3];
        values_of(a)[at] = -entry;
        values_of(b)[at / 3] -= 5 * entry;
        values_of(a)[9 + at % 3] += entry;
        values_of(b)[3] += 5 * entry;
    }
    return in_polytope(f, a, b);
}

static void shear(kdelb_array points)
{
    for (double *x = points.data; x < values_of(points) + 3 * points.rows; x += 3) {
        const double from[3] = {x[0] - 5, x[1] - 5, x[2] - 5};
        for (size_t axis = 0; axis < 3; axis++) {
            x[axis] =
                SHEAR[axis][0] * from[0] + SHEAR[axis][1] * from[1] + SHEAR[axis][2] * from[2];
        }
    }
}

TEST(a_thin_tetrahedron_without_a_start)
{
    product target = {linear_law, .dim = 3};
    /* A step this long never moves, and so shows the starts. */
    const kdelb_sampler_options still = {
        .method = KDELB_SAMPLER_PICARD_METROPOLIS, .step = 1e6, .skip_warmup = 1};
    const kdelb_array starts = sample(in_tetrahedron(product_potential(&target)), still, 1).draws;
    shear(starts);
    for (const double *u = starts.data; u < values_of(starts) + 3 * starts.rows; u += 3) {
        assert_true(u[0] > 0 && u[1] > 0 && u[2] > 0 && u[0] + u[1] + u[2] < 1);
    }
    for (size_t i = 0; i < 2; i++) {
        const kdelb_sampler_options options = {.method =
                                                   i ? KDELB_SAMPLER_DIKIN : KDELB_SAMPLER_AUTO};
        const run sampled =
            sample(in_tetrahedron(product_potential(&target)), options, i ? 12000 : 200);
        shear(sampled.draws);
        assert_moments(sampled, &target, 0.25, 3.0 / 80);
    }
}

static kdelb_status on_polygon(const double *a, kdelb_array b, kdelb_sampler_options options)
{
    return attempt(in_polytope(standard_normal(2), kdelb_f64(a, b.cols, 2), b), options, 1).status;
}

TEST(a_flat_or_empty_polytope_says_so)
{
    const double slab[] = {1, 1, -1, -1};
    const double triangle[] = {-1, 0, 0, -1, 1, 3};
    const double sides[] = {2, 0, -1, 0};
    assert_argument(on_polygon(slab, ROW(1, -1), DEFAULTS), "flat");
    assert_argument(on_polygon(slab, ROW(0, 0), DEFAULTS), "flat");
    assert_argument(on_polygon(slab, ROW(1, -1), (kdelb_sampler_options){.start = ROW(0.5, 0.5)}),
                    "flat");
    assert_argument(on_polygon(slab, ROW(1, -1.000001), DEFAULTS), "empty");
    assert_argument(on_polygon(slab, ROW(-1e9, -1e9), DEFAULTS), "empty");
    assert_argument(on_polygon(triangle, ROW(0, 0, 0), DEFAULTS), "flat");
    assert_argument(on_polygon(triangle, ROW(-1, -1, 4), DEFAULTS), "flat");
    assert_argument(on_polygon(triangle, ROW(0, 0, -1e-3), DEFAULTS), "empty");
    assert_argument(on_polygon(sides, ROW(2, -1), DEFAULTS), "flat");
    assert_argument(on_polygon(sides, ROW(2, -3), DEFAULTS), "empty");
    assert_ok(on_polygon(slab, ROW(1, -1 + 1e-9), DEFAULTS));
    /* This wedge opens only at x = 1e6. */
    assert_ok(on_polygon((const double[]){1, 1, -1.000001, -1}, ROW(0, -1),
                         (kdelb_sampler_options){.skip_warmup = 1}));
}

/* Random faces around a known point leave an interior. One more, which contradicts their sum,
 * leaves none. */
TEST(random_polytopes_are_told_from_empty_ones)
{
    uint64_t seed = 5;
    for (size_t round = 0; round < effort(60); round++) {
        const size_t dim = 2 + pick(12, &seed);
        const size_t faces = 1 + pick(30, &seed);
        const double slack = pow(10, -8 * uniform(&seed));
        const kdelb_array inside = normal_array(1, dim, 10, &seed);
        const kdelb_array a = normal_array(faces + 1, dim, 1, &seed);
        const kdelb_array b = zeros(faces + 1, 1);
        double *last = values_of(a) + faces * dim;
        memset(last, 0, dim * sizeof *last);
        for (size_t at = 0; at < faces * dim; at++) {
            values_of(b)[at / dim] +=
                values_of(a)[at] * values_of(inside)[at % dim] + slack / (double)dim;
            values_of(b)[faces] -= values_of(a)[at] * values_of(inside)[at % dim];
            last[at % dim] -= values_of(a)[at];
        }
        const kdelb_sampler_options options = {.chains = 1, .skip_warmup = 1};
        values_of(b)[faces] += slack;
        assert_ok(attempt(in_polytope(standard_normal(dim), a, b), options, 0).status);
        values_of(b)[faces] -= (double)(faces + 2) * slack;
        assert_argument(attempt(in_polytope(standard_normal(dim), a, b), options, 0).status,
                        "empty");
    }
}

TEST(a_box_with_one_tiny_side)
{
    product target = {linear_law, .dim = 3};
    const double means[] = {0.5, 1 + 0.5e-10, 0};
    const double sds[] = {1 / sqrt(12), 1e-10 / sqrt(12), 2e6 / sqrt(12)};
    const kdelb_sampler_method methods[] = {KDELB_SAMPLER_AUTO, KDELB_SAMPLER_PROXIMAL,
                                            KDELB_SAMPLER_DIKIN};
    for (size_t i = 0; i < COUNT_OF(methods); i++) {
        kdelb_potential *f =
            in_box(product_potential(&target), ROW(0, 1, -1e6), ROW(1, 1 + 1e-10, 1e6));
        assert_moments_of(
            sample(f, (kdelb_sampler_options){.method = methods[i]}, i < 2 ? 200 : 8000), means,
            sds);
    }
}

RUN_TESTS(CASE(an_improper_density_is_an_error), CASE(a_second_mode_is_not_hidden),
          CASE(what_doubles_cannot_resolve_is_an_error), CASE(a_nan_gradient_at_the_start),
          CASE(a_start_without_a_value), CASE(a_constant_gradient),
          CASE(no_number_beyond_a_radius_is_a_rejection), CASE(divergences_are_counted),
          CASE(a_chain_that_sticks_is_an_error), CASE(one_seed_gives_the_same_draws_on_any_threads),
          CASE(a_thin_tetrahedron_without_a_start), CASE(a_flat_or_empty_polytope_says_so),
          CASE(random_polytopes_are_told_from_empty_ones), CASE(a_box_with_one_tiny_side))
