/* Values against reference rows, closed forms, and exact arithmetic. */
#include "tests/schur/shapes.h"

static bool is_normal_in(kdelb_type type, kdelb_array value)
{
    const double size = fabs(mpq_get_d(ratio_at(value, 0)));
    return mpq_sgn(ratio_at(value, 0)) == 0 ||
           (type == KDELB_F64 ? size >= DBL_MIN && size < DBL_MAX
                              : size >= FLT_MIN && size < FLT_MAX);
}

static kdelb_array logarithms_of(kdelb_array values)
{
    const kdelb_array logarithms = converted(values, KDELB_MPFR, 1024);
    for (mpfr_ptr at = logarithms.data; at < (mpfr_ptr)logarithms.data + values.rows; at++) {
        mpfr_log(at, at, MPFR_RNDN);
    }
    return logarithms;
}

static void check_logarithms(const kdelb_schur *schur, kdelb_array x, kdelb_array values)
{
    const kdelb_type types[] = {KDELB_F64, KDELB_F32, KDELB_MPFR};
    const kdelb_array expected = logarithms_of(values);
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        const kdelb_array out = scratch_array(types[i], x.rows, 1, 100);
        assert_ok(kdelb_schur_log(schur, x, out));
        assert_promised(out, expected);
    }
}

static void check_reference_row(const kdelb_schur *schur, kdelb_schur_method method, kdelb_array x,
                                kdelb_array expected)
{
    const kdelb_type types[] = {KDELB_F64, KDELB_F32};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (is_normal_in(types[i], expected)) {
            assert_promised(evaluated(schur, method, x, types[i], 0), expected);
        } else {
            assert_refused(kdelb_schur_eval(schur, method, x, scratch_array(types[i], 1, 1, 0)),
                           KDELB_ERROR_RANGE, "use MPFR");
        }
    }
    assert_promised(evaluated(schur, method, x, KDELB_MPFR, 120), expected);
    assert_within(evaluated(schur, method, x, KDELB_MPQ, 0), expected, 1e-39);
}

TEST(reference_rows)
{
    words file = words_of(TEST_DATA "/schur_values.txt");
    size_t rows = 0;
    for (; has_words(&file); rows++) {
        next_word(&file);
        const kdelb_schur *schur = schur_of(next_list(&file));
        const kdelb_array x = next_ratios(&file, next_size(&file));
        const kdelb_array expected = next_ratios(&file, 1);
        check_reference_row(schur, KDELB_SCHUR_AUTO, converted(x, KDELB_F64, 0), expected);
        if (x.cols <= 30) {
            check_reference_row(schur, KDELB_SCHUR_BIALTERNANT, x, expected);
        }
        const kdelb_array count = scratch_ratios(1, 1);
        assert_ok(kdelb_schur_dimension(schur, x.cols, count));
        if (mpq_cmp_ui(ratio_at(count, 0), 100000, 1) < 0) {
            check_reference_row(schur, KDELB_SCHUR_TABLEAUX, x, expected);
        }
        if (mpq_sgn(ratio_at(expected, 0)) >= 0) {
            check_logarithms(schur, x, exact_values(schur, x));
        }
    }
    assert_int_equal(rows, 63);
}

TEST(methods_and_types_agree_on_random_shapes)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < 100; trial++) {
        const list parts = random_shape(5, trial % 2 ? 1 : 2, &seed);
        const kdelb_schur *schur = schur_of(parts);
        const kdelb_array x = random_ratios(5, parts.count + below(7 - parts.count, &seed), &seed);
        const kdelb_array expected = evaluated(schur, KDELB_SCHUR_TABLEAUX, x, KDELB_MPQ, 0);
        for (size_t i = 0; i < COUNT_OF(EVERY_METHOD); i++) {
            assert_promised(evaluated(schur, EVERY_METHOD[i], x, KDELB_MPQ, 0), expected);
            assert_promised(evaluated(schur, EVERY_METHOD[i], x, KDELB_F64, 0), expected);
            assert_promised(evaluated(schur, EVERY_METHOD[i], x, KDELB_F32, 0), expected);
            assert_promised(evaluated(schur, EVERY_METHOD[i], x, KDELB_MPFR, 200), expected);
        }
        free_scratch(NULL);
    }
}

/* These are large enough for determinants to go by residues. */
TEST(determinants_agree_on_large_shapes)
{
    uint64_t seed = 2;
    for (int trial = 0; trial < 12; trial++) {
        const list parts = random_shape(36, 2, &seed);
        const kdelb_schur *schur = schur_of(parts);
        const kdelb_array x = random_ratios(1, parts.count + 6, &seed);
        assert_promised(evaluated(schur, KDELB_SCHUR_BIALTERNANT, x, KDELB_MPQ, 0),
                        exact_values(schur, x));
    }
}

typedef enum layout {
    UNIFORM,
    CLUSTERED,
    SPREAD,
    REPEATED,
    NEGATIVE,
    MIXED,
    NEARLY_OPPOSITE,
    LAYOUT_COUNT
} layout;

static double draw(layout kind, size_t col, uint64_t *seed)
{
    switch (kind) {
    case UNIFORM:
        return uniform(seed);
    case CLUSTERED:
        return 1 + 0x1p-30 * uniform(seed);
    case SPREAD:
        return exp2(10 * uniform(seed) - 7);
    case REPEATED:
        return 0.3 * (double)below(4, seed);
    case NEGATIVE:
        return -uniform(seed);
    case MIXED:
        return normal(seed);
    default:
        return (col % 2 ? -1 : 1) * (1 + 0x1p-45 * uniform(seed));
    }
}

/* Rows take the layouts below `layouts` in turn, so that one batch takes every route. */
static kdelb_array random_rows(size_t rows, size_t cols, layout layouts, uint64_t *seed)
{
    double *x = scratch(rows * cols);
    for (size_t i = 0; i < rows * cols; i++) {
        x[i] = draw((layout)(i / cols % layouts), i % cols, seed);
    }
    return kdelb_f64(x, rows, cols);
}

TEST(doubles_meet_their_promise_on_every_layout)
{
    uint64_t seed = 3;
    for (int trial = 0; trial < 60; trial++) {
        const list parts = random_shape(7, 4, &seed);
        const kdelb_schur *schur = schur_of(parts);
        const size_t cols = parts.count + below(trial % 2 ? 4 : 24, &seed);
        const kdelb_array x = random_rows(2 * LAYOUT_COUNT + 3, cols, LAYOUT_COUNT, &seed);
        const kdelb_array expected = exact_values(schur, x);
        assert_promised(evaluated(schur, KDELB_SCHUR_AUTO, x, KDELB_F64, 0), expected);
        assert_promised(evaluated(schur, KDELB_SCHUR_AUTO, x, KDELB_MPFR, 256), expected);
        const kdelb_array positive = random_rows(5, cols, NEGATIVE, &seed);
        check_logarithms(schur, positive, exact_values(schur, positive));
        free_scratch(NULL);
    }
}

/* The manual's measured bound on the sweep in plain doubles, which is half of what it relies on. */
TEST(the_sweep_keeps_its_measured_bound)
{
    uint64_t seed = 4;
    for (int trial = 0; trial < 300; trial++) {
        const list parts = random_shape(6, 3, &seed);
        const size_t cols = parts.count + below(6, &seed);
        const kdelb_schur *schur = schur_of(parts);
        const kdelb_array x = random_rows(MIXED, cols, MIXED, &seed);
        assert_within(evaluated(schur, KDELB_SCHUR_AUTO, x, KDELB_F64, 0), exact_values(schur, x),
                      4 * (double)cols * (double)total_of(parts) * 0x1p-53);
        free_scratch(NULL);
    }
}

/* In one more variable than it has steps, a staircase is the product of all x_i + x_j. */
static kdelb_array pair_sums(kdelb_array x)
{
    const kdelb_array product = scratch_array(KDELB_MPFR, 1, 1, 1024);
    const kdelb_array exact = converted(x, KDELB_MPFR, 1024);
    MPFR_DECL_INIT(sum, 1024);
    mpfr_set_ui(product.data, 1, MPFR_RNDN);
    for (size_t i = 0; i < x.cols; i++) {
        for (size_t j = 0; j < i; j++) {
            mpfr_add(sum, (mpfr_ptr)exact.data + i, (mpfr_ptr)exact.data + j, MPFR_RNDN);
            mpfr_mul(product.data, product.data, sum, MPFR_RNDN);
        }
    }
    return product;
}

TEST(staircases_are_products)
{
    double x[100];
    const kdelb_schur *schur = schur_of(staircase(99));
    for (size_t k = 0; k < 100; k++) {
        x[k] = 0.5 + 0x1p-30 * (double)k;
    }
    kdelb_array row = kdelb_f64(x, 1, 100);
    assert_promised(evaluated(schur, KDELB_SCHUR_AUTO, row, KDELB_F64, 0), pair_sums(row));

    schur = schur_of(staircase(39));
    row = kdelb_f64(x, 1, 40);
    for (size_t k = 0; k < 40; k++) {
        x[k] = ldexp(1, 800 - 40 * (int)k);
    }
    assert_promised(evaluated(schur, KDELB_SCHUR_AUTO, row, KDELB_MPFR, 256), pair_sums(row));
    check_logarithms(schur, row, pair_sums(row));
    for (size_t k = 0; k < 40; k++) {
        x[k] = (k % 2 ? -1 : 1) * (double)(k + 1) / 16;
    }
    assert_promised(evaluated(schur, KDELB_SCHUR_AUTO, row, KDELB_F64, 0), pair_sums(row));
    assert_within(exact_values(schur, row), pair_sums(row), 1e-300);
    x[0] = -x[39];
    assert_true(values_of(evaluated(schur, KDELB_SCHUR_AUTO, row, KDELB_F64, 0))[0] == 0);
}

/* A logarithm near zero shows the digits of the twofold sweep that a double would hide. */
TEST(the_twofold_sweep_keeps_its_measured_bound)
{
    uint64_t seed = 6;
    for (size_t steps = 20; steps < 40; steps++) {
        const kdelb_schur *schur = schur_of(staircase(steps));
        const kdelb_array x = random_rows(1, steps + 1, CLUSTERED, &seed);
        const double cells = (double)total_of(staircase(steps));
        const double bound = 4 * (double)x.cols * cells * 0x1p-99;
        const double excess = values_of(converted(logarithms_of(pair_sums(x)), KDELB_F64, 0))[0];
        for (size_t k = 0; k < x.cols; k++) {
            values_of(x)[k] *= exp((1e13 * bound - excess) / cells);
        }
        const kdelb_array out = kdelb_f64(scratch(1), 1, 1);
        assert_ok(kdelb_schur_log(schur, x, out));
        assert_within(out, logarithms_of(pair_sums(x)), bound / fabs(values_of(out)[0]));
    }
}

/* h_n(x, y) = (x^(n+1) - y^(n+1)) / (x - y), and h_n(1, 1, 1) = (n + 1)(n + 2) / 2. */
TEST(a_part_of_a_billion_is_served)
{
    const kdelb_schur *schur = schur_of(LIST(1000000000));
    const double pair[] = {1 + 0x1p-30, -1 + 0x1p-31};
    const double expected =
        (exp(1000000001 * log1p(0x1p-30)) + exp(1000000001 * log1p(-0x1p-31))) / (2 + 0x1p-31);
    double value = 0;
    const kdelb_array out = kdelb_f64(&value, 1, 1);
    assert_ok(kdelb_schur_eval(schur, KDELB_SCHUR_AUTO, kdelb_f64(pair, 1, 2), out));
    assert_relative(value, expected, 1e-12);
    assert_ok(kdelb_schur_log(schur, kdelb_f64((double[]){2, 3}, 1, 2), out));
    assert_relative(value, 1000000001 * log(3), 1e-12);
    assert_ok(kdelb_schur_eval(schur, KDELB_SCHUR_TABLEAUX, kdelb_f64(pair, 1, 1), out));
    assert_relative(value, exp(1e9 * log1p(0x1p-30)), 1e-12);
    const kdelb_array exact = exact_values(schur, kdelb_f64((double[]){1, 1, 1}, 1, 3));
    assert_int_equal(mpq_cmp_ui(ratio_at(exact, 0), 500000001500000001, 1), 0);
}

TEST(logarithms_are_relative_near_one)
{
    const kdelb_schur *schur = schur_of(LIST(1));
    const double x[] = {1, 0x1p-1000, 0.25, 0.75, 1 - 0x1p-53, 0x1p-80, 0, 0};
    double out[4] = {0};
    assert_ok(kdelb_schur_log(schur, kdelb_f64(x, 4, 2), kdelb_f64(out, 4, 1)));
    assert_relative(out[0], 0x1p-1000, 1e-12);
    assert_true(out[1] == 0);
    assert_relative(out[2], 0x1p-80 - 0x1p-53, 1e-12);
    assert_true(out[3] == -INFINITY);
    const kdelb_array exact = scratch_ratios(1, 1);
    mpq_set_ui(ratio_at(exact, 0), 7, 1);
    assert_ok(kdelb_schur_log(schur, kdelb_f64(x + 2, 1, 2), exact));
    assert_int_equal(mpq_sgn(ratio_at(exact, 0)), 0);
}

TEST(the_ends_of_the_range_are_exact)
{
    const kdelb_schur *schur = schur_of(LIST(1));
    const double fitting[] = {DBL_MAX, 0, DBL_MIN, 0, DBL_MIN / 2, DBL_MIN / 2, -DBL_MAX, 1};
    const kdelb_array x = kdelb_f64(fitting, 4, 2);
    assert_promised(evaluated(schur, KDELB_SCHUR_AUTO, x, KDELB_F64, 0), exact_values(schur, x));
    const double beyond[] = {DBL_MAX, DBL_MAX, DBL_MIN / 2, DBL_MIN / 4};
    for (size_t row = 0; row < 2; row++) {
        assert_refused(kdelb_schur_eval(schur, KDELB_SCHUR_AUTO, kdelb_f64(beyond + 2 * row, 1, 2),
                                        kdelb_f64(scratch(1), 1, 1)),
                       KDELB_ERROR_RANGE, "MPFR");
    }
}

TEST(inputs_of_any_type_are_exact)
{
    const int64_t whole[] = {(INT64_C(1) << 60) + 1, -(INT64_C(1) << 60)};
    const kdelb_array sum = evaluated(schur_of(LIST(1)), KDELB_SCHUR_AUTO,
                                      kdelb_view(KDELB_I64, whole, 1, 2), KDELB_F64, 0);
    assert_true(values_of(sum)[0] == 1);

    /* Rounding these to doubles would cost 30,000 roundings. */
    const kdelb_schur *schur = schur_of(LIST(20000, 10000));
    const kdelb_array x = scratch_ratios(2, 12);
    for (size_t k = 0; k < 24; k++) {
        mpq_set_si(ratio_at(x, k), (k < 12 ? 1 : -1) * (k % 12 < 2 ? 3002 : 7 * (long)k), 3001);
    }
    assert_promised(evaluated(schur, KDELB_SCHUR_AUTO, x, KDELB_F64, 0),
                    evaluated(schur, KDELB_SCHUR_BIALTERNANT, x, KDELB_MPFR, 100));

    const kdelb_array wide = scratch_array(KDELB_MPFR, 1, 3, 64);
    mpfr_set_ui_2exp((mpfr_ptr)wide.data, 3, 1000000000, MPFR_RNDN);
    mpfr_set_ui_2exp((mpfr_ptr)wide.data + 2, 5, -1000000000, MPFR_RNDN);
    const kdelb_array product =
        evaluated(schur_of(LIST(2, 2)), KDELB_SCHUR_AUTO, wide, KDELB_F64, 0);
    assert_true(values_of(product)[0] == 225);
}

TEST(strides_and_threads_change_no_bit)
{
    enum {
        ROWS = 1500,
        COLS = 9
    };
    uint64_t seed = 5;
    const list parts = LIST(6, 4, 4, 1);
    const kdelb_array x = random_rows(ROWS, COLS, NEARLY_OPPOSITE, &seed);
    kdelb_context *context = scratch_context(
        (kdelb_context_options){.size = sizeof(kdelb_context_options), .threads = 1});
    const kdelb_array plain =
        evaluated(schur_in(context, parts), KDELB_SCHUR_AUTO, x, KDELB_F64, 0);

    const kdelb_array by_columns = {scratch(ROWS * COLS), ROWS, COLS, 1, ROWS, KDELB_F64, 0};
    assert_ok(kdelb_array_copy(x, by_columns));
    double *out = scratch(2 * ROWS);
    const kdelb_array reversed = {out + 2 * ROWS - 1, 1, ROWS, 0, -2, KDELB_F64, 0};
    context = scratch_context(
        (kdelb_context_options){.size = sizeof(kdelb_context_options), .threads = 3});
    assert_ok(kdelb_schur_eval(schur_in(context, parts), KDELB_SCHUR_AUTO, by_columns, reversed));
    for (size_t row = 0; row < ROWS; row++) {
        assert_true(out[2 * (ROWS - row) - 1] == values_of(plain)[row]);
    }
}

RUN_TESTS(CASE(reference_rows), CASE(methods_and_types_agree_on_random_shapes),
          CASE(determinants_agree_on_large_shapes),
          CASE(doubles_meet_their_promise_on_every_layout),
          CASE(the_sweep_keeps_its_measured_bound),
          CASE(the_twofold_sweep_keeps_its_measured_bound), CASE(staircases_are_products),
          CASE(a_part_of_a_billion_is_served), CASE(logarithms_are_relative_near_one),
          CASE(the_ends_of_the_range_are_exact), CASE(inputs_of_any_type_are_exact),
          CASE(strides_and_threads_change_no_bit))
