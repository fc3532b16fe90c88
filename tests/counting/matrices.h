/* Handles for the tests, and linear algebra on them that shares nothing with the library's. */
#ifndef KDELB_TESTS_COUNTING_MATRICES_H
#define KDELB_TESTS_COUNTING_MATRICES_H

#include <kdelb/counting.h>

#include "tests/support/support.h"

typedef struct kernel_case {
    kdelb_family family;
    double scale, shape;
} kernel_case;

static inline kdelb_kernel *kernel_for(kernel_case chosen)
{
    return scratch_kernel(chosen.family, chosen.scale, chosen.shape);
}

static inline kdelb_counting *make_counting(const kdelb_kernel *kernel, size_t max_distance,
                                            kdelb_nodes nodes)
{
    kdelb_counting *m = NULL;
    const kdelb_counting_options options = {.size = sizeof options, .nodes = nodes};
    assert_ok(kdelb_counting_new(NULL, kernel, max_distance, &options, &m));
    return m;
}

static inline kdelb_status try_given(const kdelb_kernel *kernel, kdelb_array alpha,
                                     kdelb_array offset, kdelb_counting **out)
{
    const kdelb_counting_options options = {
        .size = sizeof options, .alpha = alpha, .offset = offset, .nodes = KDELB_NODES_GIVEN};
    return kdelb_counting_new(NULL, kernel, alpha.rows - 1, &options, out);
}

static inline kdelb_counting *make_given(const kdelb_kernel *kernel, kdelb_array alpha,
                                         kdelb_array offset)
{
    kdelb_counting *m = NULL;
    assert_ok(try_given(kernel, alpha, offset, &m));
    return m;
}

/* alpha_l = l / D^2, exactly. */
static inline kdelb_array grid_nodes(size_t max_distance)
{
    const kdelb_array alpha = scratch_array(KDELB_MPQ, max_distance + 1, 1, 0);
    for (size_t l = 1; l <= max_distance; l++) {
        mpq_set_ui((mpq_ptr)alpha.data + l, l, max_distance * max_distance);
        mpq_canonicalize((mpq_ptr)alpha.data + l);
    }
    return alpha;
}

static inline mpfr_ptr real_at(kdelb_array array, size_t row, size_t col)
{
    return (mpfr_ptr)array.data + row * array.cols + col;
}

static inline mpq_ptr ratio_at(kdelb_array array, size_t row, size_t col)
{
    return (mpq_ptr)array.data + row * array.cols + col;
}

static inline kdelb_array in_mpfr(kdelb_array from, size_t bits)
{
    const kdelb_array to = scratch_array(KDELB_MPFR, from.rows, from.cols, bits);
    assert_ok(kdelb_array_copy(from, to));
    return to;
}

/* log2 of |value - expected| / |size|. */
static inline double log_error(mpfr_srcptr value, mpfr_srcptr expected, mpfr_srcptr size)
{
    MPFR_DECL_INIT(error, 53);
    mpfr_sub(error, value, expected, MPFR_RNDN);
    if (mpfr_zero_p(error)) {
        return -INFINITY;
    }
    mpfr_div(error, error, size, MPFR_RNDN);
    mpfr_abs(error, error, MPFR_RNDN);
    mpfr_log2(error, error, MPFR_RNDN);
    return mpfr_get_d(error, MPFR_RNDN);
}

/* log2 tau, for a handle that this frees. */
static inline double log_tau(kdelb_counting *m)
{
    const kdelb_array tau = scratch_array(KDELB_MPFR, 1, 1, 53);
    assert_ok(kdelb_counting_tau(m, tau));
    kdelb_counting_free(m);
    mpfr_log2(tau.data, tau.data, MPFR_RNDN);
    return mpfr_get_d(tau.data, MPFR_RNDN);
}

/* Gauss-Jordan on an MPFR array [A | B], which becomes [I | A^-1 B]. */
static inline void gauss_jordan(kdelb_array table, mpfr_ptr determinant)
{
    mpfr_ptr factor = scratch_array(KDELB_MPFR, 1, 1, kdelb_array_bits(table)).data;
    mpfr_set_ui(determinant, 1, MPFR_RNDN);
    for (size_t step = 0; step < table.rows; step++) {
        for (size_t row = step + 1; row < table.rows; row++) {
            if (mpfr_cmpabs(real_at(table, row, step), real_at(table, step, step)) > 0) {
                for (size_t col = 0; col < table.cols; col++) {
                    mpfr_swap(real_at(table, row, col), real_at(table, step, col));
                }
                mpfr_neg(determinant, determinant, MPFR_RNDN);
            }
        }
        mpfr_mul(determinant, determinant, real_at(table, step, step), MPFR_RNDN);
        for (size_t col = table.cols; col-- > step;) {
            mpfr_div(real_at(table, step, col), real_at(table, step, col),
                     real_at(table, step, step), MPFR_RNDN);
        }
        for (size_t row = 0; row < table.rows; row++) {
            mpfr_neg(factor, real_at(table, row, step), MPFR_RNDN);
            for (size_t col = step; row != step && col < table.cols; col++) {
                mpfr_fma(real_at(table, row, col), factor, real_at(table, step, col),
                         real_at(table, row, col), MPFR_RNDN);
            }
        }
    }
}

/* exp(-u), as a custom profile. It counts its F64 calls in `user`, if that is not null. */
static inline int decay_profile(void *user, const kdelb_array *u, const kdelb_array *values)
{
    for (size_t i = 0; i < u->rows; i++) {
        if (u->type == KDELB_F64) {
            values_of(*values)[i] = exp(-values_of(*u)[i]);
        } else {
            mpfr_neg(real_at(*values, i, 0), real_at(*u, i, 0), MPFR_RNDN);
            mpfr_exp(real_at(*values, i, 0), real_at(*values, i, 0), MPFR_RNDN);
        }
    }
    if (user) {
        *(int *)user += u->type == KDELB_F64;
    }
    return 0;
}

#endif
