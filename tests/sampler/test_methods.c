/* Every method against closed forms. */
#include "tests/sampler/targets.h"

typedef struct method_case {
    kdelb_sampler_method method;
    size_t length;
} method_case;

/* The Dikin walk is last, since it needs walls. */
static const method_case EXACT[] = {{KDELB_SAMPLER_AUTO, 400},
                                    {KDELB_SAMPLER_HMC, 400},
                                    {KDELB_SAMPLER_PROXIMAL, 1500},
                                    {KDELB_SAMPLER_PROXIMAL_REJECTION, 600},
                                    {KDELB_SAMPLER_PICARD_METROPOLIS, 2500},
                                    {KDELB_SAMPLER_DIKIN, 4000}};

static run sample_by(size_t index, kdelb_potential *f)
{
    const kdelb_sampler_options options = {
        .method = EXACT[index].method, .seed = index, .chains = 32, .window = 4};
    const run sampled = sample(f, options, EXACT[index].length);
    assert_int_equal(sampled.info.method, index == 0 ? KDELB_SAMPLER_HMC : EXACT[index].method);
    assert_true(sampled.info.acceptance > 0.15 && sampled.info.step > 0);
    assert_true(sampled.info.warmup_rounds > 0 && sampled.info.warmup_rounds < sampled.rounds);
    return sampled;
}

TEST(a_correlated_gaussian)
{
    const double means[] = {3, -40};
    /* The inverse of the precision below is (2, -1; -1, 1). */
    const double sds[] = {sqrt(2), 1};
    for (size_t i = 0; i + 1 < COUNT_OF(EXACT); i++) {
        const kdelb_array precision = kdelb_f64((const double[]){1, 1, 1, 2}, 2, 2);
        assert_moments_of(sample_by(i, gaussian_potential(kdelb_f64(means, 1, 2), precision)),
                          means, sds);
    }
}

TEST(a_laplace_density)
{
    product target = {laplace_law, .shape = 1, .dim = 3, .shift = 2};
    for (size_t i = 0; i + 1 < COUNT_OF(EXACT); i++) {
        assert_moments(sample_by(i, product_potential(&target)), &target, 0, 2);
    }
}

static double composite_law(double u, double shape, double *slope)
{
    *slope = u + copysign(shape, u);
    return u * u / 2 + shape * fabs(u);
}

/* The mean of a standard normal, given that it exceeds `bar`. */
static double tail_mean(double bar)
{
    return exp(-bar * bar / 2) / sqrt(M_PI / 2) / erfc(bar / M_SQRT2);
}

/* |u| is a standard normal beyond 1, less 1. */
TEST(a_composite_of_a_square_and_a_kink)
{
    product target = {composite_law, .shape = 1, .dim = 3};
    for (size_t i = 0; i + 1 < COUNT_OF(EXACT); i++) {
        assert_moments(sample_by(i, product_potential(&target)), &target, 0, 2 - tail_mean(1));
    }
}

TEST(a_normal_truncated_far_in_its_tail)
{
    const double bar = 30;
    const double mean = tail_mean(bar);
    product target = {normal_law, .dim = 2};
    for (size_t i = 0; i < COUNT_OF(EXACT); i++) {
        const run sampled =
            sample_by(i, in_box(product_potential(&target), ROW(bar), kdelb_none()));
        assert_moments(sampled, &target, mean, 1 + bar * mean - mean * mean);
    }
}

TEST(a_normal_in_a_box)
{
    product target = {normal_law, .dim = 2};
    const double variance = 1 - 2 * exp(-0.5) / sqrt(2 * M_PI) / erf(M_SQRT1_2);
    for (size_t i = 0; i < COUNT_OF(EXACT); i++) {
        assert_moments(sample_by(i, in_box(product_potential(&target), ROW(-1), ROW(1))), &target,
                       0, variance);
    }
}

/* Each coordinate is Beta(1, 3). */
TEST(a_simplex)
{
    product target = {linear_law, .dim = 3};
    for (size_t i = 0; i < COUNT_OF(EXACT); i++) {
        const run sampled = sample_by(i, in_simplex(product_potential(&target)));
        assert_moments(sampled, &target, 0.25, 3.0 / 80);
        for (size_t row = 0; row < sampled.draws.rows; row++) {
            const double *x = values_of(sampled.draws) + 3 * row;
            assert_true(x[0] >= 0 && x[1] >= 0 && x[2] >= 0 && x[0] + x[1] + x[2] <= 1 + 1e-15);
        }
    }
}

TEST(values_alone)
{
    product target = {normal_law, .dim = 2, .shift = 5, .values_only = true};
    for (size_t i = 0; i + 1 < COUNT_OF(EXACT); i++) {
        assert_moments(sample_by(i, product_potential(&target)), &target, 0, 1);
    }
}

/* The declared Lipschitz constant is the walk's soft threshold, and sets the proximal step. */
TEST(declared_constants_serve_without_warm_up)
{
    product target = {linear_law, .shape = 1, .dim = 2};
    kdelb_potential_free(product_potential(&target));
    const kdelb_potential_options known = {.size = sizeof known, .lipschitz = M_SQRT2};
    for (size_t i = 0; i < COUNT_OF(EXACT); i++) {
        kdelb_potential *f = NULL;
        assert_ok(kdelb_potential_new(2, product_answers, &target, &known, &f));
        const kdelb_sampler_options options = {.method = EXACT[i].method,
                                               .chains = 32,
                                               .window = 2,
                                               .start = ROW(1, 1),
                                               .skip_warmup = 1};
        const run sampled = sample(in_box(f, ROW(0), kdelb_none()), options, 3000);
        assert_int_equal(sampled.info.warmup_rounds, 0);
        assert_moments(sampled, &target, 1, 1);
    }
}

TEST(a_given_step_is_kept)
{
    for (size_t i = 0; i < COUNT_OF(EXACT); i++) {
        const kdelb_sampler_options options = {.method = EXACT[i].method, .step = 0.125};
        assert_near(sample(in_box(standard_normal(2), ROW(0), ROW(3)), options, 5).info.step, 0.125,
                    0);
    }
}

/* It is a normal, with a gradient that is not. */
static double misleading_law(double u, double shape, double *slope)
{
    *slope = shape * u;
    return u * u / 2;
}

TEST(a_wrong_gradient_is_corrected_or_refused)
{
    product target = {misleading_law, .shape = 2, .dim = 2};
    assert_moments(sample_by(0, product_potential(&target)), &target, 0, 1);
    const kdelb_sampler_options options = {.method = KDELB_SAMPLER_PROXIMAL_REJECTION};
    assert_refused(attempt(product_potential(&target), options, 10).status, KDELB_ERROR_CALLBACK,
                   "not convex");
}

RUN_TESTS(CASE(a_correlated_gaussian), CASE(a_laplace_density),
          CASE(a_composite_of_a_square_and_a_kink), CASE(a_normal_truncated_far_in_its_tail),
          CASE(a_normal_in_a_box), CASE(a_simplex), CASE(values_alone),
          CASE(declared_constants_serve_without_warm_up), CASE(a_given_step_is_kept),
          CASE(a_wrong_gradient_is_corrected_or_refused))
