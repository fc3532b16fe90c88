/* Distance counts through an oracle, against counting directly. */
#include "tests/reduction/points.h"

static const kdelb_status ARGUMENT = KDELB_ERROR_ARGUMENT;

/* The greatest difference from the true counts of F64 points. */
static double count_error(kdelb_array counts, kdelb_array x, kdelb_array y)
{
    const kdelb_array found = scratch_array(KDELB_F64, counts.rows, counts.cols, 0);
    assert_ok(kdelb_array_copy(counts, found));
    double worst = 0;
    for (size_t i = 0; i < x.rows; i++) {
        double *row = values_of(found) + i * found.cols;
        for (size_t j = 0; j < y.rows; j++) {
            row[distance_of(x, i, y, j)]--;
        }
        for (size_t p = 0; p < found.cols; p++) {
            worst = fmax(worst, fabs(row[p]));
        }
    }
    return worst;
}

/* 0/1 points among which the distances 0 and D both occur. */
static void make_bits(size_t dim, kdelb_array *x, kdelb_array *y, uint64_t *seed)
{
    *x = whole_points(9, dim, 1, seed);
    *y = whole_points(23, dim, 1, seed);
    for (size_t axis = 0; axis < dim; axis++) {
        values_of(*y)[axis] = values_of(*x)[axis];
        values_of(*y)[dim + axis] = 1 - values_of(*x)[axis];
    }
}

/* Frees the handle. */
static void check_counts(kdelb_counting *m, kdelb_array x, kdelb_array y)
{
    const size_t size = kdelb_counting_max_distance(m) + 1;
    test_oracle oracle = {0};
    for (int is_own = 0; is_own < 2; is_own++) {
        const kdelb_array counts = scratch_array(KDELB_I64, x.rows, size, 0);
        assert_ok(kdelb_distance_counts(m, is_own ? NULL : erring_oracle, &oracle, x, y, counts));
        assert_true(count_error(counts, x, y) == 0);
    }
    assert_int_equal(oracle.calls, size);
    assert_near(oracle.log2_eps, -log2(3 * (double)y.rows) - log_tau(m), 1e-6);
}

TEST(counts_of_bits_for_every_distance_kernel)
{
    const kernel_case kernels[] = {
        {KDELB_KERNEL_GAUSSIAN, 1, 0},    {KDELB_KERNEL_GAUSSIAN, 200, 0},
        {KDELB_KERNEL_STUDENT, 1, 1.5},   {KDELB_KERNEL_RATIONAL_QUADRATIC, 1, 2},
        {KDELB_KERNEL_LAPLACIAN, 3, 0},   {KDELB_KERNEL_MATERN, 2, 0.5},
        {KDELB_KERNEL_POLYWEIGHT, 1, 0.5}};
    const size_t dims[] = {1, 2, 5, 7, 12, 20};
    uint64_t seed = 1;
    for (size_t k = 0; k < COUNT_OF(kernels) * COUNT_OF(dims); k++) {
        const size_t dim = dims[k / COUNT_OF(kernels)];
        kdelb_array x;
        kdelb_array y;
        make_bits(dim, &x, &y, &seed);
        check_counts(
            make_counting(kernel_for(kernels[k % COUNT_OF(kernels)]), dim, KDELB_NODES_BEST), x, y);
        check_counts(
            make_counting(kernel_for(kernels[k % COUNT_OF(kernels)]), dim, KDELB_NODES_PAPER), x,
            y);
    }
}

TEST(counts_with_offsets_an_edge_and_a_custom_profile)
{
    uint64_t seed = 2;
    kdelb_array x;
    kdelb_array y;
    make_bits(3, &x, &y, &seed);
    const kdelb_array alpha = kdelb_f64((double[]){0.25, 0, 0.125, 0.2}, 4, 1);
    const kdelb_array offset = kdelb_f64((double[]){0.1, 0.9, 0, 0.3}, 4, 1);
    check_counts(make_given(scratch_kernel(KDELB_KERNEL_LAPLACIAN, 2, 0), alpha, offset), x, y);
    check_counts(make_given(scratch_kernel(KDELB_KERNEL_STUDENT, 2, 2), alpha, offset), x, y);
    kdelb_kernel *custom = NULL;
    assert_ok(kdelb_kernel_custom(decay_profile, NULL, 5, &custom));
    make_bits(14, &x, &y, &seed);
    check_counts(make_counting(custom, 14, KDELB_NODES_BEST), x, y);
    kdelb_kernel_free(custom);
    check_counts(make_counting(scratch_kernel(KDELB_KERNEL_POLYWEIGHT, 3, 0), 14, KDELB_NODES_BEST),
                 x, y);
}

/* Moves the points by a number that no double holds, into another type. */
static kdelb_array moved(kdelb_array points, kdelb_type type)
{
    const kdelb_array whole = scratch_array(KDELB_I64, points.rows, points.cols, 0);
    const kdelb_array out = scratch_array(type, points.rows, points.cols, 70);
    assert_ok(kdelb_array_copy(points, whole));
    for (size_t at = 0; at < points.rows * points.cols; at++) {
        ((int64_t *)whole.data)[at] -= INT64_MAX - 8;
    }
    assert_ok(kdelb_array_copy(whole, out));
    return out;
}

TEST(counts_of_integer_points_anywhere_and_in_any_type)
{
    uint64_t seed = 3;
    const kdelb_array x = whole_points(12, 2, 3, &seed);
    const kdelb_array y = whole_points(40, 2, 3, &seed);
    memcpy(x.data, (double[]){0, 0}, 2 * sizeof(double));
    memcpy(y.data, (double[]){3, 3, 0, 0}, 4 * sizeof(double));
    const kernel_case kernels[] = {{KDELB_KERNEL_GAUSSIAN, 1, 0},
                                   {KDELB_KERNEL_STUDENT, 1, 2},
                                   {KDELB_KERNEL_RATIONAL_QUADRATIC, 1, 1.5}};
    const kdelb_type types[] = {KDELB_I64, KDELB_MPFR, KDELB_MPQ};
    for (size_t k = 0; k < COUNT_OF(kernels); k++) {
        kdelb_counting *m = make_counting(kernel_for(kernels[k]), 18, KDELB_NODES_PAPER);
        kdelb_array counts = scratch_array(KDELB_I64, 12, 19, 0);
        counts.row_stride = 1;
        counts.col_stride = 12;
        assert_ok(kdelb_distance_counts(m, NULL, NULL, moved(x, types[k]),
                                        moved(y, types[(k + 1) % 3]), counts));
        assert_true(count_error(counts, x, y) == 0);
        check_counts(m, x, y);
    }
}

/* The signs of the heaviest row of M^-1. */
static kdelb_array worst_signs(const kdelb_counting *m)
{
    const size_t size = kdelb_counting_max_distance(m) + 1;
    const kdelb_array inverse = scratch_array(KDELB_F64, size, size, 0);
    const kdelb_array signs = scratch_array(KDELB_F64, size, 1, 0);
    assert_ok(kdelb_counting_inverse(m, inverse));
    double heaviest = 0;
    for (const double *row = inverse.data; row < values_of(inverse) + size * size; row += size) {
        double sum = 0;
        for (size_t l = 0; l < size; l++) {
            sum += fabs(row[l]);
        }
        for (size_t l = 0; sum > heaviest && l < size; l++) {
            values_of(signs)[l] = copysign(1, row[l]);
        }
        heaviest = fmax(heaviest, sum);
    }
    return signs;
}

/* The tolerance is n eps tau = 1/3. */
TEST(the_worst_oracle_is_survived_at_0_49_and_not_at_0_51)
{
    const kernel_case kernels[] = {{KDELB_KERNEL_GAUSSIAN, 4, 0},
                                   {KDELB_KERNEL_STUDENT, 1, 2},
                                   {KDELB_KERNEL_RATIONAL_QUADRATIC, 1, 2},
                                   {KDELB_KERNEL_LAPLACIAN, 1, 0}};
    uint64_t seed = 4;
    for (size_t k = 0; k < 2 * COUNT_OF(kernels); k++) {
        const size_t dim = k % 2 ? 16 : 4;
        kdelb_array x;
        kdelb_array y;
        make_bits(dim, &x, &y, &seed);
        kdelb_counting *m = make_counting(kernel_for(kernels[k / 2]), dim, KDELB_NODES_PAPER);
        const kdelb_array counts = scratch_array(KDELB_I64, x.rows, dim + 1, 0);
        const kdelb_array unrounded = scratch_array(k % 4 ? KDELB_F64 : KDELB_MPFR, 9, dim + 1, 80);
        test_oracle oracle = {.error = 3 * 0.49, .signs = worst_signs(m)};
        assert_ok(kdelb_distance_counts(m, erring_oracle, &oracle, x, y, counts));
        assert_true(count_error(counts, x, y) == 0);
        assert_int_equal(oracle.type, k % 2 ? KDELB_MPFR : KDELB_F64);
        oracle = (test_oracle){.error = 3 * 0.51, .signs = oracle.signs};
        assert_ok(kdelb_distance_counts(m, erring_oracle, &oracle, x, y, unrounded));
        assert_near(count_error(unrounded, x, y), 0.51, k % 2 ? 1e-6 : 2e-3);
        oracle.calls = 0;
        /* Two wrong roundings may cancel in the row's total, which hides the broken promise. */
        const kdelb_status status = kdelb_distance_counts(m, erring_oracle, &oracle, x, y, counts);
        assert_true(status == KDELB_ERROR_CALLBACK ||
                    (status == KDELB_OK && count_error(counts, x, y) == 1));
        kdelb_counting_free(m);
    }
}

/* Were the counts found from the points, they would not follow the oracle. */
static int lying_oracle(void *user, const kdelb_kernel *kernel, const kdelb_array *sources,
                        const kdelb_array *targets, double log2_eps, const kdelb_array *out)
{
    kdelb_array first_target = *targets;
    first_target.row_stride = 0;
    return erring_oracle(user, kernel, sources, &first_target, log2_eps, out);
}

TEST(counts_come_from_the_oracle_alone)
{
    uint64_t seed = 5;
    kdelb_array x;
    kdelb_array y;
    make_bits(10, &x, &y, &seed);
    kdelb_counting *m =
        make_counting(scratch_kernel(KDELB_KERNEL_GAUSSIAN, 1, 0), 10, KDELB_NODES_BEST);
    const kdelb_array counts = scratch_array(KDELB_I64, x.rows, 11, 0);
    assert_ok(kdelb_distance_counts(m, lying_oracle, &(test_oracle){0}, x, y, counts));
    for (size_t at = x.cols; at < x.rows * x.cols; at++) {
        values_of(x)[at] = values_of(x)[at % x.cols];
    }
    assert_true(count_error(counts, x, y) == 0);
    kdelb_counting_free(m);
}

static int idle_oracle(void *user, const kdelb_kernel *kernel, const kdelb_array *sources,
                       const kdelb_array *targets, double log2_eps, const kdelb_array *out)
{
    (void)user, (void)kernel, (void)sources, (void)targets, (void)log2_eps, (void)out;
    return 0;
}

TEST(a_broken_oracle_is_reported)
{
    uint64_t seed = 6;
    kdelb_array x;
    kdelb_array y;
    make_bits(4, &x, &y, &seed);
    kdelb_counting *m =
        make_counting(scratch_kernel(KDELB_KERNEL_GAUSSIAN, 1, 0), 4, KDELB_NODES_BEST);
    const kdelb_array counts = scratch_array(KDELB_I64, x.rows, 5, 0);
    const kdelb_status broken = KDELB_ERROR_CALLBACK;
    test_oracle oracles[] = {{.code = 42},
                             {.error = INFINITY},
                             {.error = 1e9},
                             {.error = 1e306, .signs = worst_signs(m)}};
    const char *const words[] = {"returned 42", "not finite", "broke its promise",
                                 "broke its promise"};
    for (size_t i = 0; i < COUNT_OF(oracles); i++) {
        assert_refused(kdelb_distance_counts(m, erring_oracle, &oracles[i], x, y, counts), broken,
                       words[i]);
    }
    assert_refused(kdelb_distance_counts(m, idle_oracle, NULL, x, y, counts), broken, "not finite");
    kdelb_counting_free(m);
}

TEST(a_distance_above_d_is_refused_though_a_wide_box_is_not)
{
    kdelb_counting *m =
        make_counting(scratch_kernel(KDELB_KERNEL_GAUSSIAN, 1, 0), 4, KDELB_NODES_BEST);
    double ring[] = {0, 0, 1, 0, -1, 0, 0, 1, 0, -1};
    double other[] = {0, 0, 1, 0, -1, 0, 0, 1, 0, -1};
    const kdelb_array x = kdelb_f64(ring, 5, 2);
    const kdelb_array y = kdelb_f64(other, 5, 2);
    const kdelb_array counts = scratch_array(KDELB_I64, 5, 5, 0);
    test_oracle oracle = {0};
    other[7] = 2;
    assert_refused(kdelb_distance_counts(m, erring_oracle, &oracle, x, y, counts), ARGUMENT,
                   "row 1 of x and row 3 of y are at squared distance 5, above D = 4");
    other[7] = 65536;
    assert_refused(kdelb_distance_counts(m, erring_oracle, &oracle, x, y, counts), ARGUMENT,
                   "row 0 of x and row 3 of y");
    other[7] = 1;
    ring[4] = -1e308;
    assert_refused(kdelb_distance_counts(m, erring_oracle, &oracle, x, y, counts), ARGUMENT,
                   "row 2 of x and row 0 of y");
    assert_int_equal(oracle.calls, 0);
    ring[4] = -1;
    check_counts(m, x, y);
}

TEST(bad_and_empty_arguments)
{
    kdelb_counting *m =
        make_counting(scratch_kernel(KDELB_KERNEL_LAPLACIAN, 1, 0), 4, KDELB_NODES_BEST);
    double values[] = {0, 2, 0, 0, 0, 0, 0, 0, 0, 0};
    const kdelb_array x = kdelb_f64(values, 2, 1);
    const kdelb_array counts = scratch_array(KDELB_I64, 2, 5, 0);
    const kdelb_array none = kdelb_none();
    const kdelb_status unsupported = KDELB_ERROR_UNSUPPORTED;
    assert_refused(kdelb_distance_counts(NULL, NULL, NULL, x, x, counts), ARGUMENT, "m is null");
    assert_refused(kdelb_distance_counts(m, NULL, NULL, none, x, counts), ARGUMENT, "x is none");
    assert_refused(kdelb_distance_counts(m, NULL, NULL, x, x, none), ARGUMENT, "counts is none");
    assert_refused(kdelb_distance_counts(m, NULL, NULL, x, kdelb_f64(values, 1, 2), counts),
                   ARGUMENT, "dimension");
    assert_refused(kdelb_distance_counts(m, NULL, NULL, x, kdelb_f64(values, 1UL << 40, 1), counts),
                   KDELB_ERROR_LIMIT, "limit");
    assert_refused(kdelb_distance_counts(m, NULL, NULL, x, x, scratch_array(KDELB_I64, 2, 4, 0)),
                   ARGUMENT, "must be 2 x 5");
    assert_refused(kdelb_distance_counts(m, NULL, NULL, x, x, kdelb_f64(values, 2, 5)), ARGUMENT,
                   "overlaps");
    assert_refused(kdelb_distance_counts(m, NULL, NULL, x, x, scratch_array(KDELB_U8, 2, 5, 0)),
                   unsupported, "U8");
    assert_refused(kdelb_distance_counts(m, NULL, NULL, x, x, counts), unsupported, "0/1 points");
    values[1] = 0.5;
    assert_refused(kdelb_distance_counts(m, NULL, NULL, x, x, counts), ARGUMENT,
                   "not an integer at row 1");
    values[1] = NAN;
    assert_refused(kdelb_distance_counts(m, NULL, NULL, x, x, counts), ARGUMENT, "NaN at row 1");
    values[1] = 1;
    const kdelb_array empty = kdelb_f64(NULL, 0, 1);
    memset(counts.data, 1, 10 * sizeof(int64_t));
    assert_ok(kdelb_distance_counts(m, idle_oracle, NULL, x, empty, counts));
    assert_true(count_error(counts, x, empty) == 0);
    assert_ok(kdelb_distance_counts(m, idle_oracle, NULL, empty, x, kdelb_f64(NULL, 0, 5)));
    kdelb_counting_free(m);
}

/* Row 1 of this M is (1, 0), but no rounded sqrt(1/3) puts a pair exactly on the edge. */
TEST(a_distance_on_a_jump_is_refused)
{
    const kdelb_array alpha = scratch_array(KDELB_MPQ, 2, 1, 0);
    assert_ok(kdelb_array_parse(alpha, 1, 0, "1/3"));
    kdelb_counting *m =
        make_given(scratch_kernel(KDELB_KERNEL_POLYWEIGHT, 3, 0), alpha, kdelb_none());
    const kdelb_array x = kdelb_f64((double[]){0, 1}, 2, 1);
    assert_refused(kdelb_distance_counts(m, NULL, NULL, x, x, scratch_array(KDELB_I64, 2, 2, 0)),
                   KDELB_ERROR_ACCURACY, "jump");
    kdelb_counting_free(m);
}

RUN_TESTS(CASE(counts_of_bits_for_every_distance_kernel),
          CASE(counts_with_offsets_an_edge_and_a_custom_profile),
          CASE(counts_of_integer_points_anywhere_and_in_any_type),
          CASE(the_worst_oracle_is_survived_at_0_49_and_not_at_0_51),
          CASE(counts_come_from_the_oracle_alone), CASE(a_broken_oracle_is_reported),
          CASE(a_distance_above_d_is_refused_though_a_wide_box_is_not),
          CASE(bad_and_empty_arguments), CASE(a_distance_on_a_jump_is_refused))
