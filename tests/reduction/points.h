/* Whole points for the tests, their distances, and oracles. */
#ifndef KDELB_TESTS_REDUCTION_POINTS_H
#define KDELB_TESTS_REDUCTION_POINTS_H

#include <kdelb/reduction.h>

#include "tests/counting/matrices.h"

/* F64 coordinates from 0 to `greatest`. */
static inline kdelb_array whole_points(size_t count, size_t dim, int greatest, uint64_t *seed)
{
    const kdelb_array points = scratch_array(KDELB_F64, count, dim, 0);
    for (size_t at = 0; at < count * dim; at++) {
        values_of(points)[at] = floor(uniform(seed) * (greatest + 1));
    }
    return points;
}

static inline size_t distance_of(kdelb_array x, size_t i, kdelb_array y, size_t j)
{
    double distance = 0;
    for (size_t axis = 0; axis < x.cols; axis++) {
        distance += pow(values_of(x)[i * x.cols + axis] - values_of(y)[j * y.cols + axis], 2);
    }
    return (size_t)distance;
}

/* An oracle that computes its sums by kdelb_kde_sum, and then errs as it is told. */
typedef struct test_oracle {
    size_t calls;
    double log2_eps;
    double error;      /* in units of the tolerance, 2^log2_eps n */
    kdelb_array signs; /* F64: the error's, by call; if none, all positive */
    kdelb_type type;
    int code;
} test_oracle;

static inline int erring_oracle(void *user, const kdelb_kernel *kernel, const kdelb_array *sources,
                                const kdelb_array *targets, double log2_eps, const kdelb_array *out)
{
    test_oracle *oracle = user;
    const kdelb_array sums = scratch_array(KDELB_MPFR, out->rows, 1, (size_t)(40 - log2_eps));
    assert_true(sources->type == out->type && targets->type == out->type);
    assert_ok(kdelb_kde_sum(NULL, kernel, *sources, kdelb_none(), *targets, NULL, sums, NULL));
    MPFR_DECL_INIT(error, 53);
    mpfr_set_d(error, log2_eps, MPFR_RNDN);
    mpfr_exp2(error, error, MPFR_RNDN);
    mpfr_mul_d(error, error, oracle->error * (double)sources->rows, MPFR_RNDN);
    if (oracle->signs.type != KDELB_NONE) {
        mpfr_mul_d(error, error, values_of(oracle->signs)[oracle->calls], MPFR_RNDN);
    }
    for (size_t row = 0; row < out->rows; row++) {
        mpfr_add(real_at(sums, row, 0), real_at(sums, row, 0), error, MPFR_RNDN);
    }
    assert_ok(kdelb_array_copy(sums, *out));
    oracle->calls++;
    oracle->type = out->type;
    oracle->log2_eps = log2_eps;
    return oracle->code;
}

#endif
