/* Every result in every type, against the profile's formula and Gauss-Jordan at 1,500 bits. */
#include "tests/counting/matrices.h"

enum {
    BITS = 1500,
    RIGHT_SIDES = 3
};

static const kernel_case KERNELS[] = {{KDELB_KERNEL_GAUSSIAN, 3, 0},
                                      {KDELB_KERNEL_LAPLACIAN, 70, 0},
                                      {KDELB_KERNEL_STUDENT, 2, 1},
                                      {KDELB_KERNEL_STUDENT, 0.75, 2},
                                      {KDELB_KERNEL_STUDENT, 5, 0.7},
                                      {KDELB_KERNEL_RATIONAL_QUADRATIC, 1, 1},
                                      {KDELB_KERNEL_RATIONAL_QUADRATIC, 4, 3},
                                      {KDELB_KERNEL_RATIONAL_QUADRATIC, 0.3, 0.8},
                                      {KDELB_KERNEL_MATERN, 6, 0.5},
                                      {KDELB_KERNEL_MATERN, 1, 2.5},
                                      {KDELB_KERNEL_POLYWEIGHT, 0.9, 1.5},
                                      {KDELB_KERNEL_POLYWEIGHT, 0.5, 14},
                                      {KDELB_KERNEL_CUSTOM, 2, 0}};

/* Replaces u by f(u). */
static void apply_profile(kernel_case kernel, mpfr_ptr u)
{
    MPFR_DECL_INIT(other, BITS);
    mpfr_set_d(other, kernel.shape, MPFR_RNDN);
    if (kernel.family == KDELB_KERNEL_STUDENT) {
        mpfr_pow(u, u, other, MPFR_RNDN);
        mpfr_add_ui(u, u, 1, MPFR_RNDN);
        mpfr_ui_div(u, 1, u, MPFR_RNDN);
    } else if (kernel.family == KDELB_KERNEL_RATIONAL_QUADRATIC) {
        mpfr_add_ui(u, u, 1, MPFR_RNDN);
        mpfr_pow(u, u, other, MPFR_RNDN);
        mpfr_ui_div(u, 1, u, MPFR_RNDN);
    } else if (kernel.family == KDELB_KERNEL_POLYWEIGHT) {
        mpfr_ui_sub(u, 1, u, MPFR_RNDN);
        mpfr_pow(u, u, other, MPFR_RNDN);
    } else {
        mpfr_set_ui(other, 0, MPFR_RNDN);
        if (kernel.family == KDELB_KERNEL_MATERN) {
            mpfr_div_ui(other, u, 3, MPFR_RNDN);
            mpfr_sqrt(u, u, MPFR_RNDN);
            mpfr_add(other, other, u, MPFR_RNDN);
            mpfr_mul_ui(other, other, kernel.shape > 2, MPFR_RNDN);
        }
        mpfr_add_ui(other, other, 1, MPFR_RNDN);
        mpfr_neg(u, u, MPFR_RNDN);
        mpfr_exp(u, u, MPFR_RNDN);
        mpfr_mul(u, u, other, MPFR_RNDN);
    }
}

static kdelb_array columns_of(kdelb_array table, size_t first, size_t count)
{
    table.data = real_at(table, 0, first);
    table.cols = count;
    table.owned = 0;
    return table;
}

typedef struct truth {
    kdelb_array matrix, inverse, solution, determinant, tau, threshold;
} truth;

static truth work_out(kernel_case kernel, const kdelb_counting *m, kdelb_array rhs)
{
    const size_t size = kdelb_counting_max_distance(m) + 1;
    const kdelb_array nodes = scratch_array(KDELB_MPFR, size, 2, BITS);
    const kdelb_array table = scratch_array(KDELB_MPFR, size, 2 * size + rhs.cols, BITS);
    assert_ok(kdelb_counting_nodes(m, columns_of(nodes, 0, 1), columns_of(nodes, 1, 1)));
    for (size_t l = 0; l < size; l++) {
        for (size_t p = 0; p < size; p++) {
            mpfr_ptr u = real_at(table, l, p);
            mpfr_mul_ui(u, real_at(nodes, l, 0), p, MPFR_RNDN);
            mpfr_add(u, u, real_at(nodes, l, 1), MPFR_RNDN);
            mpfr_mul_d(u, u, kernel.scale, MPFR_RNDN);
            apply_profile(kernel, u);
        }
        mpfr_set_ui(real_at(table, l, size + l), 1, MPFR_RNDN);
    }
    assert_ok(kdelb_array_copy(rhs, columns_of(table, 2 * size, rhs.cols)));
    truth known = {.matrix = in_mpfr(columns_of(table, 0, size), BITS),
                   .determinant = scratch_array(KDELB_MPFR, 1, 1, BITS),
                   .tau = scratch_array(KDELB_MPFR, 1, 1, BITS),
                   .threshold = scratch_array(KDELB_MPFR, 1, 1, BITS)};
    gauss_jordan(table, known.determinant.data);
    known.inverse = in_mpfr(columns_of(table, size, size), BITS);
    known.solution = in_mpfr(columns_of(table, 2 * size, rhs.cols), BITS);
    for (size_t p = 0; p < size; p++) {
        mpfr_ptr sum = real_at(table, p, 0);
        mpfr_set_ui(sum, 0, MPFR_RNDN);
        for (size_t l = 0; l < size; l++) {
            mpfr_srcptr entry = real_at(known.inverse, p, l);
            (mpfr_signbit(entry) ? mpfr_sub : mpfr_add)(sum, sum, entry, MPFR_RNDN);
        }
        mpfr_max(known.tau.data, known.tau.data, sum, MPFR_RNDN);
    }
    mpfr_mul_ui(known.threshold.data, known.tau.data, 3000, MPFR_RNDN);
    mpfr_ui_div(known.threshold.data, 1, known.threshold.data, MPFR_RNDN);
    return known;
}

/* Within the promise, relative to each entry or to its column's largest; or else out of range. */
static void check_result(kdelb_status status, kdelb_array out, kdelb_array expected, bool by_column)
{
    const long range = out.type == KDELB_F32 ? 125 : out.type == KDELB_F64 ? 1021 : 1000000;
    const double tolerance = out.type == KDELB_F64   ? log2(1e-12)
                             : out.type == KDELB_MPQ ? -BITS / 2.0
                                                     : 1 - (double)kdelb_array_bits(out);
    const kdelb_array found = in_mpfr(out, BITS);
    bool is_in_range = true;
    for (size_t at = 0; at < out.rows * out.cols; at++) {
        const size_t col = at % out.cols;
        mpfr_srcptr value = (mpfr_ptr)expected.data + at;
        mpfr_srcptr size = value;
        for (size_t row = 0; by_column && row < out.rows; row++) {
            mpfr_srcptr other = real_at(expected, row, col);
            size = mpfr_cmpabs(other, size) > 0 ? other : size;
        }
        is_in_range = is_in_range && (mpfr_zero_p(size) || labs(mpfr_get_exp(size)) < range);
        assert_true(status != KDELB_OK ||
                    log_error((mpfr_ptr)found.data + at, value, size) <= tolerance);
    }
    if (is_in_range || status != KDELB_ERROR_RANGE) {
        assert_ok(status);
    }
}

static void check_type(const kdelb_counting *m, const truth *known, kdelb_array rhs,
                       kdelb_type type, size_t bits)
{
    const size_t size = rhs.rows;
    const kdelb_array square = scratch_array(type, size, size, bits);
    const kdelb_array solution = scratch_array(type, size, rhs.cols, bits);
    const kdelb_array one = scratch_array(type, 1, 1, bits);
    check_result(kdelb_counting_matrix(m, square), square, known->matrix, false);
    check_result(kdelb_counting_inverse(m, square), square, known->inverse, true);
    check_result(kdelb_counting_solve(m, rhs, solution), solution, known->solution, true);
    check_result(kdelb_counting_det(m, one), one, known->determinant, false);
    check_result(kdelb_counting_tau(m, one), one, known->tau, false);
    check_result(kdelb_counting_threshold(m, 1000, one), one, known->threshold, false);
}

/* Nodes of the kind `round` picks: a rule's, or shuffled ones with or without offsets. */
static kdelb_counting *make_round(const kdelb_kernel *kernel, size_t distance, size_t round,
                                  uint64_t *seed)
{
    if (round % 4 < 2) {
        return make_counting(kernel, distance, (kdelb_nodes)(round % 4));
    }
    double *nodes = scratch(2 * distance + 2);
    for (size_t l = 0; l <= distance; l++) {
        const double reach = uniform(seed);
        nodes[l] = reach / fmax((double)distance, 1);
        nodes[distance + 1 + l] = (1 - reach) * uniform(seed);
    }
    return make_given(kernel, kdelb_f64(nodes, distance + 1, 1),
                      round % 4 == 3 ? kdelb_f64(nodes + distance + 1, distance + 1, 1)
                                     : kdelb_none());
}

/* Random signs; a column of ones, which is often M's first and so cancels wholly; and zeros. */
static kdelb_array make_right_sides(size_t size, size_t count, uint64_t *seed)
{
    const kdelb_array rhs = scratch_array(KDELB_F64, size, count, 0);
    for (size_t at = 0; at < size * count; at++) {
        values_of(rhs)[at] = at % count == 1 ? 1 : at % count == 2 ? 0 : normal(seed);
    }
    return rhs;
}

TEST(every_kernel_kind_of_nodes_and_type)
{
    static const size_t DISTANCES[] = {0, 1, 2, 3, 5, 6, 13};
    uint64_t seed = 1;
    for (size_t k = 0; k < COUNT_OF(KERNELS); k++) {
        const kernel_case kernel = KERNELS[k];
        const bool is_custom = kernel.family == KDELB_KERNEL_CUSTOM;
        const bool is_rational = kernel.shape >= 1 && kernel.shape == floor(kernel.shape);
        kdelb_kernel *handle = NULL;
        assert_ok(is_custom ? kdelb_kernel_custom(decay_profile, NULL, kernel.scale, &handle)
                            : kdelb_kernel_new(kernel.family, kernel.scale, kernel.shape, &handle));
        for (size_t round = 0; round < 12; round++) {
            const size_t distance = DISTANCES[(round + k) % COUNT_OF(DISTANCES)];
            kdelb_counting *m = make_round(handle, distance, round, &seed);
            const kdelb_array rhs = make_right_sides(distance + 1, RIGHT_SIDES, &seed);
            const truth known = work_out(kernel, m, rhs);
            check_type(m, &known, rhs, KDELB_F64, 0);
            check_type(m, &known, rhs, KDELB_F32, 0);
            check_type(m, &known, rhs, KDELB_MPFR, 2 + 29 * round);
            if (is_rational && distance < 10) {
                check_type(m, &known, rhs, KDELB_MPQ, 0);
            }
            kdelb_counting_free(m);
            free_scratch(NULL);
        }
        kdelb_kernel_free(handle);
    }
}

TEST(many_right_sides)
{
    uint64_t seed = 2;
    for (size_t k = 0; k < 7; k += 3) {
        const kernel_case kernel = KERNELS[k];
        kdelb_counting *m = make_counting(kernel_for(kernel), 4, KDELB_NODES_PAPER);
        const kdelb_array rhs = make_right_sides(5, 600, &seed);
        const truth known = work_out(kernel, m, rhs);
        check_type(m, &known, rhs, KDELB_F64, 0);
        check_type(m, &known, rhs, KDELB_MPFR, 80);
        if (k > 0) {
            check_type(m, &known, rhs, KDELB_MPQ, 0);
        }
        kdelb_counting_free(m);
    }
}

TEST(nodes_that_nearly_coincide_and_extreme_scales)
{
    const kernel_case kernels[] = {{KDELB_KERNEL_GAUSSIAN, 1e-30, 0},
                                   {KDELB_KERNEL_GAUSSIAN, 500, 0},
                                   {KDELB_KERNEL_STUDENT, 1e30, 2},
                                   {KDELB_KERNEL_STUDENT, 1, 90},
                                   {KDELB_KERNEL_RATIONAL_QUADRATIC, 1e-30, 2},
                                   {KDELB_KERNEL_RATIONAL_QUADRATIC, 1, 300},
                                   {KDELB_KERNEL_MATERN, 1e4, 0.5}};
    const double alpha[] = {0.3, 0, nextafter(0.3, 1), 0.1};
    uint64_t seed = 3;
    for (size_t k = 0; k < COUNT_OF(kernels); k++) {
        const kernel_case kernel = kernels[k];
        kdelb_counting *m = make_given(kernel_for(kernel), kdelb_f64(alpha, 4, 1), kdelb_none());
        const kdelb_array rhs = make_right_sides(4, RIGHT_SIDES, &seed);
        const truth known = work_out(kernel, m, rhs);
        check_type(m, &known, rhs, KDELB_F64, 0);
        check_type(m, &known, rhs, KDELB_MPFR, 100);
        kdelb_counting_free(m);
    }
}

/* Column 0 of M is all ones, so that is a right-hand side whose solution cancels log2 tau bits.
 * With alternating signs nothing cancels, and the largest entry is tau. */
TEST(large_closed_forms)
{
    for (size_t k = 0; k < 4; k += 3) {
        const size_t size = 129;
        kdelb_counting *m = make_counting(scratch_kernel(KERNELS[k].family, 1, KERNELS[k].shape),
                                          size - 1, KDELB_NODES_BEST);
        const kdelb_array rhs = scratch_array(KDELB_F64, size, 1, 0);
        const kdelb_array out = scratch_array(KDELB_MPFR, size, 1, 60);
        MPFR_DECL_INIT(one, 60);
        MPFR_DECL_INIT(expected, 60);
        mpfr_set_ui(one, 1, MPFR_RNDN);
        for (size_t l = 0; l < size; l++) {
            values_of(rhs)[l] = 1;
        }
        assert_ok(kdelb_counting_solve(m, rhs, out));
        for (size_t p = 0; p < size; p++) {
            mpfr_set_ui(expected, p == 0, MPFR_RNDN);
            assert_true(log_error(real_at(out, p, 0), expected, one) <= -59);
            values_of(rhs)[p] = p % 2 ? -1 : 1;
        }
        assert_ok(kdelb_counting_solve(m, rhs, out));
        assert_ok(kdelb_counting_tau(m, kdelb_view(KDELB_MPFR, expected, 1, 1)));
        mpfr_ptr largest = out.data;
        for (size_t p = 0; p < size; p++) {
            mpfr_abs(real_at(out, p, 0), real_at(out, p, 0), MPFR_RNDN);
            mpfr_max(largest, largest, real_at(out, p, 0), MPFR_RNDN);
        }
        assert_true(log_error(largest, expected, expected) <= -58);
        kdelb_counting_free(m);
    }
}

TEST(threads_do_not_change_a_bit)
{
    const kdelb_array first = scratch_array(KDELB_MPFR, 41, 41, 90);
    const kdelb_array second = scratch_array(KDELB_MPFR, 41, 41, 90);
    for (size_t k = 0; k < 9; k += 2) {
        for (size_t threads = 1; threads <= 5; threads += 4) {
            kdelb_counting *m = NULL;
            assert_ok(kdelb_counting_new(
                scratch_context((kdelb_context_options){.threads = threads}),
                scratch_kernel(KERNELS[k].family, 1, KERNELS[k].shape), 40, NULL, &m));
            assert_ok(kdelb_counting_inverse(m, threads == 1 ? first : second));
            kdelb_counting_free(m);
        }
        for (size_t at = 0; at < first.rows * first.cols; at++) {
            assert_true(mpfr_equal_p((mpfr_ptr)first.data + at, (mpfr_ptr)second.data + at));
        }
    }
}

/* The tophat's staircase is a triangle of ones, whose inverse takes differences. */
TEST(an_edge_within_reach_makes_tau_small)
{
    double value = 0;
    const kdelb_array out = kdelb_f64(&value, 1, 1);
    for (int power = 1; power <= 3; power++) {
        const kdelb_kernel *tophat = scratch_kernel(KDELB_KERNEL_POLYWEIGHT, pow(1.5, power), 0);
        kdelb_counting *m = make_counting(tophat, 40, KDELB_NODES_BEST);
        assert_ok(kdelb_counting_tau(m, out));
        assert_relative(value, 2.0, 1e-12);
        assert_ok(kdelb_counting_det(m, out));
        assert_relative(value, 1.0, 1e-12);
        kdelb_counting_free(m);
    }
}

TEST(a_custom_profile_sees_doubles_while_they_are_enough)
{
    int calls = 0;
    double value = 0;
    kdelb_kernel *kernel = NULL;
    assert_ok(kdelb_kernel_custom(decay_profile, &calls, 4, &kernel));
    kdelb_counting *m = make_counting(kernel, 1, KDELB_NODES_PAPER);
    assert_ok(kdelb_counting_tau(m, kdelb_f64(&value, 1, 1)));
    assert_relative(value, 2 / (1 - exp(-4)), 1e-12);
    assert_int_equal(calls, 2);
    kdelb_counting_free(m);
    kdelb_kernel_free(kernel);
}

RUN_TESTS(CASE(every_kernel_kind_of_nodes_and_type), CASE(many_right_sides),
          CASE(large_closed_forms), CASE(threads_do_not_change_a_bit),
          CASE(nodes_that_nearly_coincide_and_extreme_scales),
          CASE(an_edge_within_reach_makes_tau_small),
          CASE(a_custom_profile_sees_doubles_while_they_are_enough))
