/* The built-in potentials against their formulas, written plainly. */
#include "tests/potential/asking.h"

static kdelb_array make_labels(size_t count, uint64_t *seed)
{
    double *labels = scratch(count);
    for (size_t i = 0; i < count; i++) {
        labels[i] = uniform(seed) < 0.4;
    }
    return kdelb_f64(labels, count, 1);
}

/* 2^-|row - col|, whose greatest eigenvalue rises to 3. */
static kdelb_array make_precision(size_t dim)
{
    double *matrix = scratch(dim * dim);
    for (size_t row = 0; row < dim; row++) {
        for (size_t col = 0; col < dim; col++) {
            matrix[row * dim + col] = ldexp(1, -abs((int)row - (int)col));
        }
    }
    return kdelb_f64(matrix, dim, dim);
}

static void check_gaussian(kdelb_array mean, kdelb_array precision, const double *full,
                           kdelb_array points)
{
    const size_t dim = points.cols;
    kdelb_potential *f = NULL;
    assert_ok(kdelb_potential_gaussian(mean, precision, &f));
    assert_int_equal(kdelb_potential_dim(f), dim);
    const answers got = ask(f, points);
    for (size_t i = 0; i < points.rows; i++) {
        const double *x = values_of(points) + i * dim;
        double value = 0;
        for (size_t row = 0; row < dim; row++) {
            double slope = 0;
            for (size_t col = 0; col < dim; col++) {
                slope += full[row * dim + col] * (x[col] - values_of(mean)[col]);
            }
            assert_near(got.gradients[i * dim + row], slope, 1e-13);
            value += slope * (x[row] - values_of(mean)[row]) / 2;
        }
        assert_relative(got.values[i], value, 1e-13);
    }
    assert_batches_agree(f, points);
    kdelb_potential_free(f);
}

TEST(gaussians_of_every_shape)
{
    uint64_t seed = 1;
    const size_t dims[] = {1, 2, 7, 8, 9, 17, 32, 33, 57, 100, 131};
    for (size_t i = 0; i < COUNT_OF(dims); i++) {
        const size_t dim = dims[i];
        const kdelb_array mean = normal_array(dim, 1, 1, &seed);
        const kdelb_array points = normal_array(55, dim, 1, &seed);
        const kdelb_array full = make_precision(dim);
        check_gaussian(mean, full, values_of(full), points);
        double *diagonal = scratch(dim);
        double *spread = memset(scratch(dim * dim), 0, dim * dim * sizeof(double));
        for (size_t axis = 0; axis < dim; axis++) {
            spread[axis * dim + axis] = diagonal[axis] = 0.1 + uniform(&seed);
        }
        check_gaussian(mean, kdelb_f64(diagonal, dim, 1), spread, points);
        for (size_t axis = 0; axis < dim; axis++) {
            spread[axis * dim + axis] = 2.5;
        }
        check_gaussian(mean, ROW(2.5), spread, points);
    }
}

TEST(a_distant_mean_costs_no_accuracy)
{
    kdelb_potential *f = NULL;
    const double precision[] = {2, 1, 1, 2};
    assert_ok(kdelb_potential_gaussian(ROW(1e15, -1e15), kdelb_f64(precision, 2, 2), &f));
    const answers got = ask(f, ROW(1e15 + 1, -1e15 + 2));
    assert_near(got.values[0], 7, 0);
    assert_near(got.gradients[0], 4, 0);
    assert_near(got.gradients[1], 5, 0);
    kdelb_potential_free(f);
}

static void check_logistic(size_t rows, size_t dim, size_t count, double sd, double prior_sd)
{
    uint64_t seed = rows + dim;
    const kdelb_array design = normal_array(rows, dim, 1, &seed);
    const kdelb_array labels = make_labels(rows, &seed);
    const kdelb_array points = normal_array(count, dim, sd, &seed);
    kdelb_potential *f = NULL;
    assert_ok(kdelb_potential_logistic(design, labels, prior_sd, &f));
    const answers got = ask(f, points);
    double *gradient = scratch(dim);
    for (size_t i = 0; i < count; i++) {
        const double *x = values_of(points) + i * dim;
        double value = 0;
        for (size_t axis = 0; axis < dim; axis++) {
            gradient[axis] = x[axis] / (prior_sd * prior_sd);
            value += x[axis] * gradient[axis] / 2;
        }
        for (size_t row = 0; row < rows; row++) {
            const double *entries = values_of(design) + row * dim;
            const double label = values_of(labels)[row];
            double z = 0;
            for (size_t axis = 0; axis < dim; axis++) {
                z += entries[axis] * x[axis];
            }
            value += (fmax(z, 0) - label * z) + log1p(exp(-fabs(z)));
            const double residual = 1 / (1 + exp(-z)) - label;
            for (size_t axis = 0; axis < dim; axis++) {
                gradient[axis] += residual * entries[axis];
            }
        }
        assert_relative(got.values[i], value, 1e-13);
        for (size_t axis = 0; axis < dim; axis++) {
            assert_near(got.gradients[i * dim + axis], gradient[axis], 1e-13 * (double)(rows + 1));
        }
    }
    assert_batches_agree(f, points);
    kdelb_potential_free(f);
}

TEST(logistic_regressions_of_every_shape)
{
    check_logistic(0, 3, 4, 1, 2);
    check_logistic(1, 1, 1, 1, 1);
    check_logistic(31, 2, 10, 1, INFINITY);
    check_logistic(32, 6, 55, 0.1, 3);
    check_logistic(33, 11, 7, 10, 1);
    check_logistic(1000, 25, 33, 0.3, 1);
    check_logistic(513, 3, 6, 0, 1); /* every factor of the product is 2 */
    check_logistic(5, 70, 3, 1, 0.5);
    check_logistic(40001, 2, 6, 1, 1);
}

TEST(a_batch_too_wide_for_one_wave)
{
    check_logistic(2, 3000, 400, 0.01, 1);
}

TEST(logistic_terms_neither_overflow_nor_vanish)
{
    kdelb_potential *f = NULL;
    assert_ok(
        kdelb_potential_logistic(kdelb_f64((double[]){1, -2}, 2, 1), ROW(1, 0), INFINITY, &f));
    const double x[] = {-1e300, -800, 50, 500, 1e300};
    const answers got = ask(f, kdelb_f64(x, COUNT_OF(x), 1));
    for (size_t i = 0; i < COUNT_OF(x); i++) {
        const double value = x[i] < 0 ? -3 * x[i] : exp(-x[i]);
        const double slope = x[i] < 0 ? -3 : -exp(-x[i]);
        assert_near(got.values[i], value, 1e-13 * value + 1e-265);
        assert_near(got.gradients[i], slope, -1e-13 * slope + 1e-265);
    }
    kdelb_potential_free(f);
}

TEST(inputs_of_any_type_and_layout)
{
    const float columns[] = {1, 2, -1, 0.5F, 0, 3};
    const double rows[] = {1, 0.5, 2, 0, -1, 3};
    const kdelb_array design = {(void *)columns, 3, 2, 1, 3, KDELB_F32, 0};
    kdelb_potential *plain = NULL;
    kdelb_potential *mixed = NULL;
    assert_ok(kdelb_potential_logistic(kdelb_f64(rows, 3, 2), ROW(1, 0, 1), 2, &plain));
    assert_ok(kdelb_potential_logistic(design, kdelb_view(KDELB_U8, (uint8_t[]){1, 0, 1}, 3, 1), 2,
                                       &mixed));
    const kdelb_array point = scratch_array(KDELB_MPFR, 1, 2, 200);
    assert_ok(kdelb_array_parse(point, 0, 0, "0.1"));
    assert_ok(kdelb_array_parse(point, 0, 1, "1e-400"));
    const answers expected = ask(plain, ROW(0.1, 0));
    const answers got = ask(mixed, point);
    assert_near(got.values[0], expected.values[0], 0);
    assert_memory_equal(got.gradients, expected.gradients, 2 * sizeof(double));
    kdelb_potential_free(plain);
    kdelb_potential_free(mixed);
}

/* Frees the potential. */
static void check_constants(kdelb_potential *f, double smoothness, double lipschitz, double slack)
{
    double got[2];
    assert_ok(kdelb_potential_constants(f, &got[0], NULL));
    assert_ok(kdelb_potential_constants(f, NULL, &got[1]));
    assert_true(got[0] >= smoothness && got[0] <= smoothness * (1 + slack));
    assert_true(got[1] >= lipschitz && got[1] <= lipschitz * (1 + slack));
    kdelb_potential_free(f);
}

TEST(constants_are_upper_bounds)
{
    kdelb_potential *f = NULL;
    assert_ok(kdelb_potential_gaussian(ROW(0, 0), kdelb_f64((double[]){5, 2, 2, 2}, 2, 2), &f));
    check_constants(f, 6, 0, 1e-4);
    assert_ok(kdelb_potential_gaussian(ROW(0, 0), ROW(3, 7), &f));
    check_constants(in_box(f, ROW(0), kdelb_none()), 7, 0, 0);
    uint64_t seed = 1;
    assert_ok(kdelb_potential_gaussian(normal_array(1, 520, 1, &seed), make_precision(520), &f));
    check_constants(f, 2.9995, 0, 1e-3);
    /* Orthogonal rows of lengths 5 and 10. */
    const double design[] = {3, 4, 0, -8, 6, 0};
    assert_ok(kdelb_potential_logistic(kdelb_f64(design, 2, 3), ROW(0, 1), INFINITY, &f));
    check_constants(f, 25, 15, 1e-4);
    const kdelb_array tall = {(void *)design, 3, 2, 1, 3, KDELB_F64, 0};
    assert_ok(kdelb_potential_logistic(tall, ROW(0, 1, 1), 0.5, &f));
    check_constants(f, 29, 0, 1e-4);
    const kdelb_potential_options options = {sizeof options, 2, 3, 0, 0};
    assert_ok(kdelb_potential_new(4, exponentials, NULL, &options, &f));
    check_constants(f, 2, 3, 0);
}

RUN_TESTS(CASE(gaussians_of_every_shape), CASE(a_distant_mean_costs_no_accuracy),
          CASE(logistic_regressions_of_every_shape), CASE(a_batch_too_wide_for_one_wave),
          CASE(logistic_terms_neither_overflow_nor_vanish), CASE(inputs_of_any_type_and_layout),
          CASE(constants_are_upper_bounds))
