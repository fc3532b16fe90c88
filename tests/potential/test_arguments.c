#include "tests/potential/asking.h"

static kdelb_status with_options(kdelb_potential_options options)
{
    kdelb_potential *f = NULL;
    return kdelb_potential_new(1, exponentials, NULL, &options, &f);
}

static kdelb_array ones(size_t rows, size_t cols)
{
    static double one = 1;
    return (kdelb_array){&one, rows, cols, 0, 0, KDELB_F64, 0};
}

TEST(callbacks)
{
    kdelb_potential *f = NULL;
    assert_argument(kdelb_potential_new(1, NULL, NULL, NULL, &f), "fn is null");
    assert_argument(kdelb_potential_new(1, exponentials, NULL, NULL, NULL), "out is null");
    assert_argument(kdelb_potential_new(0, exponentials, NULL, NULL, &f), "no dimensions");
    assert_refused(kdelb_potential_new(SIZE_MAX, exponentials, NULL, NULL, &f), KDELB_ERROR_LIMIT,
                   "past the limit");
    const size_t size = sizeof(kdelb_potential_options);
    assert_argument(with_options((kdelb_potential_options){0}), "options->size");
    assert_argument(with_options((kdelb_potential_options){size, -1, 0, 0, 0}), "smoothness");
    assert_argument(with_options((kdelb_potential_options){size, 0, NAN, 0, 0}), "lipschitz");
    assert_argument(with_options((kdelb_potential_options){size, 0, 0, 0, 1}), "reserved");
    assert_argument(kdelb_potential_constants(NULL, NULL, NULL), "potential is null");
    assert_int_equal(kdelb_potential_dim(NULL), 0);
    kdelb_potential_free(NULL);
}

TEST(gaussians)
{
    kdelb_potential *f = NULL;
    assert_argument(kdelb_potential_gaussian(ROW(0), ROW(1), NULL), "out is null");
    assert_argument(kdelb_potential_gaussian(kdelb_none(), ROW(1), &f), "mean is none");
    assert_argument(kdelb_potential_gaussian(ROW(0), kdelb_none(), &f), "precision is none");
    assert_argument(kdelb_potential_gaussian(ones(0, 3), ROW(1), &f), "no dimensions");
    assert_argument(kdelb_potential_gaussian(ones(2, 2), ROW(1), &f), "mean is 2 x 2");
    assert_argument(kdelb_potential_gaussian(ROW(0, 0), ones(3, 3), &f), "precision is 3 x 3");
    assert_argument(kdelb_potential_gaussian(ROW(0, NAN), ROW(1), &f), "mean has a NaN");
    assert_argument(kdelb_potential_gaussian(ROW(0), ROW(INFINITY), &f), "precision has an inf");
    assert_argument(
        kdelb_potential_gaussian(ROW(0, 0), kdelb_f64((double[]){2, 1, 0, 2}, 2, 2), &f),
        "not symmetric at row 1, column 0");
    assert_refused(kdelb_potential_gaussian(ROW(0, 0), ones(2, 2), &f), KDELB_ERROR_SINGULAR,
                   "not positive definite at column 1");
    assert_refused(kdelb_potential_gaussian(ROW(0, 0), ROW(1, -1), &f), KDELB_ERROR_SINGULAR,
                   "-1 at column 1");
    assert_refused(kdelb_potential_gaussian(ones(1, 16385), ones(16385, 16385), &f),
                   KDELB_ERROR_LIMIT, "16384");
    const kdelb_array vast = scratch_array(KDELB_MPFR, 1, 1, 64);
    assert_ok(kdelb_array_parse(vast, 0, 0, "1e400"));
    assert_refused(kdelb_potential_gaussian(vast, ROW(1), &f), KDELB_ERROR_RANGE, "mean");
    assert_null(f);
}

TEST(logistic_regressions)
{
    kdelb_potential *f = NULL;
    assert_argument(kdelb_potential_logistic(ROW(1), ROW(1), 1, NULL), "out is null");
    assert_argument(kdelb_potential_logistic(kdelb_none(), ROW(1), 1, &f), "design is none");
    assert_argument(kdelb_potential_logistic(ones(1, 0), ROW(1), 1, &f), "no dimensions");
    assert_argument(kdelb_potential_logistic(ones(3, 2), ROW(1, 0), 1, &f), "labels is 1 x 2");
    assert_argument(kdelb_potential_logistic(ROW(1, NAN), ROW(1), 1, &f), "design has a NaN");
    assert_argument(kdelb_potential_logistic(ones(2, 2), ROW(1, -1), 1, &f), "-1 at row 1");
    const double bad_priors[] = {0, -1, NAN, 1e-200};
    for (size_t i = 0; i < COUNT_OF(bad_priors); i++) {
        assert_argument(kdelb_potential_logistic(ROW(1), ROW(1), bad_priors[i], &f), "prior_sd");
    }
    const size_t vast = (size_t)1 << 44;
    assert_refused(kdelb_potential_logistic(ones(vast, 2), ones(vast, 1), 1, &f), KDELB_ERROR_LIMIT,
                   "memory");
    assert_null(f);
}

RUN_TESTS(CASE(callbacks), CASE(gaussians), CASE(logistic_regressions))
