/* Targets with closed forms, and the check of draws against them. */
#ifndef KDELB_TESTS_TARGETS_H
#define KDELB_TESTS_TARGETS_H

#include <kdelb/sampler.h>

#include "tests/potential/asking.h"

/* One coordinate's f, and its derivative. */
typedef double law_fn(double u, double shape, double *slope);

static inline double normal_law(double u, double shape, double *slope)
{
    *slope = u + shape;
    return (u + shape) * (u + shape) / 2;
}

static inline double laplace_law(double u, double shape, double *slope)
{
    *slope = u > 0 ? 1 : -shape;
    return u * *slope;
}

static inline double linear_law(double u, double shape, double *slope)
{
    *slope = shape;
    return shape * u;
}

/* NaN for a negative u. */
static inline double gamma_law(double u, double shape, double *slope)
{
    *slope = 1 - (shape - 1) / u;
    return u - (shape - 1) * log(u);
}

/* Independent coordinates u = (x - shift) / scale, where the scales run geometrically from
 * 1 / spread to spread, and the shift is in scales. */
typedef struct product {
    law_fn *law;
    double shape;
    size_t dim;
    double spread, shift;
    bool values_only;
    double *scales;
} product;

static inline int product_answers(void *user, size_t count, size_t dim, const double *x,
                                  double *value, double *gradient)
{
    const product *target = user;
    assert_false(gradient && target->values_only);
    for (size_t i = 0; i < count; i++) {
        value[i] = 0;
        for (size_t axis = 0; axis < dim; axis++) {
            const double scale = target->scales[axis];
            double slope = 0;
            if (!isfinite(x[i * dim + axis])) {
                return 1;
            }
            value[i] +=
                target->law(x[i * dim + axis] / scale - target->shift, target->shape, &slope);
            if (gradient) {
                gradient[i * dim + axis] = slope / scale;
            }
        }
    }
    return 0;
}

static inline kdelb_potential *product_potential(product *target)
{
    target->scales = scratch(target->dim);
    for (size_t axis = 0; axis < target->dim; axis++) {
        const double place = target->dim > 1 ? 2 * (double)axis / (double)(target->dim - 1) - 1 : 1;
        target->scales[axis] = target->spread > 0 ? pow(target->spread, place) : 1;
    }
    const kdelb_potential_options options = {.size = sizeof options,
                                             .values_only = target->values_only};
    kdelb_potential *potential = NULL;
    assert_ok(kdelb_potential_new(target->dim, product_answers, target, &options, &potential));
    return potential;
}

static inline kdelb_potential *gaussian_potential(kdelb_array mean, kdelb_array precision)
{
    kdelb_potential *potential = NULL;
    assert_ok(kdelb_potential_gaussian(mean, precision, &potential));
    return potential;
}

static inline kdelb_array zeros(size_t rows, size_t cols)
{
    double *values = scratch(rows * cols);
    memset(values, 0, rows * cols * sizeof *values);
    return kdelb_f64(values, rows, cols);
}

static inline kdelb_potential *standard_normal(size_t dim)
{
    return gaussian_potential(zeros(1, dim), ROW(1));
}

/* x >= 0 and sum x <= 1, all as faces. */
static inline kdelb_potential *in_simplex(kdelb_potential *f)
{
    const size_t dim = kdelb_potential_dim(f);
    const kdelb_array a = zeros(dim + 1, dim);
    const kdelb_array b = zeros(dim + 1, 1);
    for (size_t axis = 0; axis < dim; axis++) {
        values_of(a)[axis * dim + axis] = -1;
        values_of(a)[dim * dim + axis] = 1;
    }
    values_of(b)[dim] = 1;
    return in_polytope(f, a, b);
}

/* These free the oracle or the potential, which the sampler keeps. */
static inline kdelb_sampler *sampler_on(kdelb_oracle *oracle, kdelb_sampler_options options)
{
    options.size = sizeof options;
    kdelb_sampler *sampler = NULL;
    assert_ok(kdelb_sampler_new(oracle, &options, &sampler));
    kdelb_oracle_free(oracle);
    return sampler;
}

static inline kdelb_sampler *sampler_for(kdelb_potential *f, kdelb_sampler_options options)
{
    return sampler_on(oracle_for(f, (kdelb_oracle_options){0}), options);
}

static inline kdelb_sampler_info report_of(const kdelb_sampler *sampler)
{
    kdelb_sampler_info info = {.size = sizeof info};
    assert_ok(kdelb_sampler_report(sampler, &info));
    return info;
}

typedef struct run {
    kdelb_array draws;
    kdelb_sampler_info info;
    uint64_t rounds;
    kdelb_status status;
} run;

/* `length` draws a chain. Frees the potential. */
static inline run attempt(kdelb_potential *f, kdelb_sampler_options options, size_t length)
{
    const size_t dim = kdelb_potential_dim(f);
    kdelb_oracle *oracle = oracle_for(f, (kdelb_oracle_options){0});
    kdelb_sampler *sampler = NULL;
    options.size = sizeof options;
    run out = {.draws = zeros(0, dim), .status = kdelb_sampler_new(oracle, &options, &sampler)};
    if (sampler) {
        const size_t rows = length * report_of(sampler).chains;
        out.draws = kdelb_f64(scratch(rows * dim), rows, dim);
        out.status = kdelb_sampler_draw(sampler, out.draws);
        out.info = report_of(sampler);
    }
    out.rounds = kdelb_oracle_rounds(oracle);
    kdelb_sampler_free(sampler);
    kdelb_oracle_free(oracle);
    return out;
}

static inline run sample(kdelb_potential *f, kdelb_sampler_options options, size_t length)
{
    const run out = attempt(f, options, length);
    assert_ok(out.status);
    assert_int_equal(out.info.draws, out.draws.rows);
    return out;
}

enum {
    BATCHES = 32
};

/* That (u^power), with u = (x - mean) / sd on the given columns, averages to `expected`. The error
 * is measured on 32 chains or parts of chains, and must itself be small enough to matter. */
static inline void check_power(run sampled, const double *means, const double *sds, size_t first,
                               size_t count, int power, double expected, double precision)
{
    const size_t chains = sampled.info.chains > 0 ? sampled.info.chains : 1;
    const size_t parts = chains < BATCHES ? BATCHES / chains : 1;
    const size_t rows = sampled.draws.rows;
    double batches[BATCHES] = {0};
    for (size_t row = 0; row < rows; row++) {
        const size_t batch = (row * parts / rows * chains + row % chains) % BATCHES;
        for (size_t col = first; col < first + count; col++) {
            const double u =
                (values_of(sampled.draws)[row * sampled.draws.cols + col] - means[col]) / sds[col];
            batches[batch] += (power == 1 ? u : u * u) * BATCHES / (double)(rows * count);
        }
    }
    double average = 0;
    double squares = 0;
    for (size_t batch = 0; batch < BATCHES; batch++) {
        average += batches[batch] / BATCHES;
        squares += batches[batch] * batches[batch] / BATCHES;
    }
    const double error = sqrt((squares - average * average) / (BATCHES - 1));
    assert_near(error, 0, precision);
    /* Squares are skewed, so that a low average comes with a low error. */
    assert_near(average, expected, (power == 1 ? 5 : 6) * error);
}

/* Each column's mean and variance, and then those of all columns together, which show less bias. */
static inline void assert_moments_of(run sampled, const double *means, const double *sds)
{
    const size_t dim = sampled.draws.cols;
    for (size_t col = 0; col < dim; col += dim / 10 + 1) {
        check_power(sampled, means, sds, col, 1, 1, 0, 0.06);
        check_power(sampled, means, sds, col, 1, 2, 1, 0.15);
    }
    check_power(sampled, means, sds, 0, dim, 1, 0, 0.04);
    check_power(sampled, means, sds, 0, dim, 2, 1, 0.08);
}

/* For a product whose u has this mean and variance. */
static inline void assert_moments(run sampled, const product *target, double mean, double variance)
{
    double *means = scratch(target->dim);
    double *sds = scratch(target->dim);
    for (size_t axis = 0; axis < target->dim; axis++) {
        means[axis] = (target->shift + mean) * target->scales[axis];
        sds[axis] = sqrt(variance) * target->scales[axis];
    }
    assert_moments_of(sampled, means, sds);
}

#endif
