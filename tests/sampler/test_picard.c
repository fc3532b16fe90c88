/* The Picard methods: their bias, their agreement with the sequential chain, and their rounds. */
#include "tests/sampler/targets.h"

static double greatest_rms_departure(run first, run second)
{
    const size_t dim = first.draws.cols;
    double greatest = 0;
    for (size_t at = 0; at < first.draws.rows * dim; at += dim) {
        double squares = 0;
        for (size_t i = at; i < at + dim; i++) {
            const double apart = values_of(first.draws)[i] - values_of(second.draws)[i];
            squares += apart * apart;
        }
        assert_true(isfinite(squares));
        greatest = fmax(greatest, sqrt(squares / (double)dim));
    }
    return greatest;
}

/* Neighbours are coupled, and the curvatures run from 0.2 to 1.8. */
static kdelb_potential *coupled_gaussian(size_t dim)
{
    const kdelb_array precision = zeros(dim, dim);
    for (size_t axis = 0; axis < dim; axis++) {
        values_of(precision)[axis * dim + axis] = 1;
        values_of(precision)[axis * dim + (axis + 1) % dim] = 0.4;
        values_of(precision)[(axis + 1) % dim * dim + axis] = 0.4;
    }
    return gaussian_potential(zeros(1, dim), precision);
}

static run in_window(size_t window, kdelb_sampler_options options, size_t length)
{
    options.window = window;
    return sample(coupled_gaussian(60), options, length);
}

TEST(metropolis_repeats_the_sequential_chain_in_fewer_rounds)
{
    kdelb_sampler_options options = {
        .method = KDELB_SAMPLER_PICARD_METROPOLIS, .chains = 1, .step = 0.3, .skip_warmup = 1};
    const run alone = in_window(1, options, 4000);
    const run together = in_window(128, options, 4000);
    assert_near(greatest_rms_departure(alone, together), 0, 0);
    assert_in_range(alone.rounds, 4000, 4002);
    assert_true(8 * together.rounds <= alone.rounds);
    assert_near(alone.info.acceptance, 0.25, 0.05);

    /* So it does with several chains, a learnt metric and a tuned step. */
    options =
        (kdelb_sampler_options){.method = KDELB_SAMPLER_PICARD_METROPOLIS, .chains = 3, .seed = 7};
    assert_near(greatest_rms_departure(in_window(1, options, 300), in_window(37, options, 300)), 0,
                0);
}

TEST(langevin_stays_within_its_tolerance_in_fewer_rounds)
{
    const double step = 0.01;
    const kdelb_sampler_method methods[] = {KDELB_SAMPLER_PICARD_LANGEVIN,
                                            KDELB_SAMPLER_PICARD_UNDERDAMPED};
    const double tolerances[] = {0.1 * sqrt(2 * step), 0.1 * step};
    for (size_t i = 0; i < 4; i++) {
        const kdelb_sampler_options options = {
            .method = methods[i % 2], .chains = i < 2 ? 1 : 3, .step = step, .skip_warmup = 1};
        const run alone = in_window(1, options, 3000);
        const run together = in_window(128, options, 3000);
        assert_near(greatest_rms_departure(alone, together), 0, tolerances[i % 2]);
        assert_true(20 * together.rounds <= alone.rounds);
    }
}

/* That the variance is `predicted`, to a precision that tells it from the target's own of 1. */
static void assert_variance(run sampled, double predicted)
{
    const double means[4] = {0};
    const double sds[4] = {1, 1, 1, 1};
    check_power(sampled, means, sds, 0, 4, 1, 0, 0.02);
    check_power(sampled, means, sds, 0, 4, 2, predicted, (predicted - 1) / 12);
}

TEST(overdamped_has_the_variance_of_eulers_chain)
{
    const double step = 0.4;
    const kdelb_sampler_options options = {
        .method = KDELB_SAMPLER_PICARD_LANGEVIN, .step = step, .window = 16};
    assert_variance(sample(standard_normal(4), options, 8000), 1 / (1 - step / 2));
}

/* The fixed point of the step's covariance, on a standard normal at a friction of 2. */
static double underdamped_variance(double step)
{
    const double friction = 2;
    const double a = exp(-friction * step);
    const double b = (1 - a) / friction;
    const double c = (step - b) / friction;
    double xx = 0;
    double xv = 0;
    double vv = 0;
    for (int i = 0; i < 1000; i++) {
        const double next_xx = (1 - c) * (1 - c) * xx + 2 * (1 - c) * b * xv + b * b * vv +
                               2 / friction * (step - 2 * b + (1 - a * a) / (2 * friction));
        const double next_xv = -(1 - c) * b * xx + ((1 - c) * a - b * b) * xv + a * b * vv +
                               (1 - a) * (1 - a) / friction;
        vv = b * b * xx - 2 * a * b * xv + a * a * vv + 1 - a * a;
        xx = next_xx;
        xv = next_xv;
    }
    return xx;
}

/* One step is on either side of the integrator's switch to series. */
TEST(underdamped_has_the_variance_of_its_integrator)
{
    const double steps[] = {0.45, 0.9};
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        const kdelb_sampler_options options = {
            .method = KDELB_SAMPLER_PICARD_UNDERDAMPED, .step = steps[i], .window = 8};
        assert_variance(sample(standard_normal(4), options, 20000), underdamped_variance(steps[i]));
    }
}

TEST(default_steps_follow_the_measured_curvature)
{
    product target = {normal_law, .dim = 20, .spread = 10};
    kdelb_sampler_options options = {.method = KDELB_SAMPLER_PICARD_LANGEVIN};
    assert_relative(sample(product_potential(&target), options, 1).info.step, 0.02 / 100, 0.1);
    options.method = KDELB_SAMPLER_PICARD_UNDERDAMPED;
    assert_relative(sample(product_potential(&target), options, 1).info.step, 0.04 / 10, 0.1);

    target = (product){laplace_law, .shape = 1, .dim = 2};
    for (options.method = KDELB_SAMPLER_PICARD_LANGEVIN;
         options.method <= KDELB_SAMPLER_PICARD_UNDERDAMPED; options.method++) {
        options.window = 16;
        assert_moments(sample(product_potential(&target), options, 100000), &target, 0, 2);
    }
}

static double fenced_law(double u, double shape, double *slope)
{
    *slope = fabs(u) < shape ? u + u * u * u : NAN;
    return fabs(u) < shape ? u * u / 2 + u * u * u * u / 4 : NAN;
}

TEST(guesses_may_stray_where_the_chain_may_not)
{
    product target = {fenced_law, .shape = 3.5, .dim = 4};
    kdelb_sampler_options options = {
        .method = KDELB_SAMPLER_PICARD_LANGEVIN, .step = 0.05, .window = 256, .skip_warmup = 1};
    const run together = sample(product_potential(&target), options, 500);
    options.window = 1;
    assert_near(greatest_rms_departure(sample(product_potential(&target), options, 500), together),
                0, 0.1 * sqrt(2 * options.step));
    target.shape = 1;
    assert_refused(attempt(product_potential(&target), options, 500).status, KDELB_ERROR_ACCURACY,
                   "not finite");
}

TEST(an_unstable_step_is_refused)
{
    kdelb_sampler_options options = {
        .method = KDELB_SAMPLER_PICARD_LANGEVIN, .step = 2.01, .skip_warmup = 1};
    assert_refused(attempt(standard_normal(3), options, 100).status, KDELB_ERROR_ACCURACY,
                   "unstable");
    options.method = KDELB_SAMPLER_PICARD_UNDERDAMPED;
    options.step = 6;
    assert_refused(attempt(standard_normal(3), options, 100).status, KDELB_ERROR_ACCURACY,
                   "unstable");
}

RUN_TESTS(CASE(metropolis_repeats_the_sequential_chain_in_fewer_rounds),
          CASE(langevin_stays_within_its_tolerance_in_fewer_rounds),
          CASE(overdamped_has_the_variance_of_eulers_chain),
          CASE(underdamped_has_the_variance_of_its_integrator),
          CASE(default_steps_follow_the_measured_curvature),
          CASE(guesses_may_stray_where_the_chain_may_not), CASE(an_unstable_step_is_refused))
