/* Bad arguments, and work past the limits. */
#include "tests/schur/shapes.h"

static const double ROW[] = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10};

TEST(shapes_are_checked)
{
    kdelb_schur *schur = (kdelb_schur *)ROW;
    assert_refused(kdelb_schur_new(NULL, (int64_t[]){3, -1}, 2, &schur), KDELB_ERROR_ARGUMENT,
                   "parts[1] is -1");
    assert_null(schur);
    assert_refused(kdelb_schur_new(NULL, (int64_t[]){3, 1, 0, 2}, 4, &schur), KDELB_ERROR_ARGUMENT,
                   "parts[3] is 2 after 1");
    assert_refused(kdelb_schur_new(NULL, NULL, 2, &schur), KDELB_ERROR_ARGUMENT, "parts is null");
    assert_refused(kdelb_schur_new(NULL, NULL, 0, NULL), KDELB_ERROR_ARGUMENT, "out is null");
    assert_refused(kdelb_schur_new(NULL, (int64_t[]){1}, SIZE_MAX, &schur), KDELB_ERROR_LIMIT,
                   "past the limit of 1048576");
    assert_refused(kdelb_schur_new(NULL, (int64_t[]){INT64_MAX, INT64_MAX}, 2, &schur),
                   KDELB_ERROR_LIMIT, "2^62 cells");
    assert_ok(kdelb_schur_new(NULL, NULL, 0, &schur));
    kdelb_schur_free(schur);
    kdelb_schur_free(NULL);
    const kdelb_array value = evaluated(schur_of(LIST(0, 1, 0, 2, 0)), KDELB_SCHUR_AUTO,
                                        kdelb_f64(ROW, 1, 3), KDELB_F32, 0);
    assert_true(*(float *)value.data == 60);
}

typedef kdelb_status rows_fn(const kdelb_schur *schur, kdelb_array in, kdelb_array out);

static kdelb_status evaluate(const kdelb_schur *schur, kdelb_array in, kdelb_array out)
{
    return kdelb_schur_eval(schur, KDELB_SCHUR_AUTO, in, out);
}

static kdelb_status specialise(const kdelb_schur *schur, kdelb_array in, kdelb_array out)
{
    return kdelb_schur_principal(schur, 3, in, out);
}

static void check_arrays(rows_fn *function, const kdelb_schur *schur)
{
    double room[4] = {1, 2, 3, 4};
    const kdelb_array in = kdelb_f64(ROW, 2, 1);
    const kdelb_array out = kdelb_f64(room, 2, 1);
    const kdelb_status bad = KDELB_ERROR_ARGUMENT;
    assert_refused(function(NULL, in, out), bad, "schur is null");
    assert_refused(function(schur, kdelb_none(), out), bad, "is none");
    assert_refused(function(schur, in, kdelb_none()), bad, "out is none");
    assert_refused(function(schur, kdelb_f64(NULL, 2, 1), out), bad, "data is null");
    assert_refused(function(schur, in, kdelb_f64(room, 3, 1)), bad, "must be 2 x 1");
    assert_refused(function(schur, kdelb_f64(room + 1, 2, 1), out), bad, "out overlaps");
    assert_refused(function(schur, in, (kdelb_array){room, 2, 1, 0, 0, KDELB_F64, 0}), bad,
                   "overlaps itself");
    assert_refused(function(schur, kdelb_f64(ROW, SIZE_MAX, 1), out), bad, "no memory could hold");
    assert_refused(function(schur, in, kdelb_view(KDELB_I64, room, 2, 1)), KDELB_ERROR_UNSUPPORTED,
                   "out is I64");
    assert_refused(function(schur, kdelb_f64((double[]){1, NAN}, 2, 1), out), bad,
                   "a NaN at row 1, column 0");
    const kdelb_array infinite = scratch_array(KDELB_MPFR, 2, 1, 64);
    mpfr_set_inf(infinite.data, -1);
    assert_refused(function(schur, infinite, scratch_ratios(2, 1)), bad, "an infinity at row 0");
    assert_ok(function(schur, kdelb_f64(NULL, 0, 1), kdelb_f64(NULL, 0, 1)));
}

TEST(arrays_are_checked)
{
    const list shapes[] = {{0}, LIST(2), LIST(1, 1, 1, 1)};
    for (size_t i = 0; i < COUNT_OF(shapes); i++) {
        check_arrays(evaluate, schur_of(shapes[i]));
        check_arrays(kdelb_schur_log, schur_of(shapes[i]));
        check_arrays(specialise, schur_of(shapes[i]));
    }
    const kdelb_schur *schur = schur_of(LIST(2));
    const kdelb_array out = kdelb_f64(scratch(2), 2, 1);
    assert_refused(kdelb_schur_eval(schur, 3, kdelb_f64(ROW, 2, 2), out), KDELB_ERROR_ARGUMENT,
                   "method is 3");
    assert_refused(specialise(schur, kdelb_f64(ROW, 2, 2), out), KDELB_ERROR_ARGUMENT,
                   "q is 2 x 2");
    const kdelb_array endless = {(void *)ROW, 2, (size_t)1 << 40, 0, 0, KDELB_F64, 0};
    assert_refused(evaluate(schur, endless, out), KDELB_ERROR_LIMIT, "1099511627776 columns");
}

TEST(logarithms_need_values_that_have_them)
{
    const kdelb_schur *schur = schur_of(LIST(2, 1));
    const double x[] = {1, 2, 3, 1, -2, 3, -1, -2, -3};
    const kdelb_type types[] = {KDELB_F64, KDELB_MPFR, KDELB_MPQ};
    for (size_t i = 0; i < 2 * COUNT_OF(types); i++) {
        assert_refused(kdelb_schur_log(schur, kdelb_f64(x + 3 + 3 * (i % 2), 1, 3),
                                       scratch_array(types[i / 2], 1, 1, 64)),
                       KDELB_ERROR_ARGUMENT, "row 0 of x is negative");
    }
    assert_refused(kdelb_schur_log(schur, kdelb_f64(x, 1, 3), scratch_ratios(1, 1)),
                   KDELB_ERROR_UNSUPPORTED, "not rational");
}

TEST(counts_are_checked)
{
    const kdelb_schur *schur = schur_of(LIST(2, 1));
    int64_t content[] = {2, -1};
    const kdelb_array out = kdelb_f64(scratch(2), 1, 1);
    const kdelb_array two = kdelb_f64(out.data, 2, 1);
    const kdelb_status bad = KDELB_ERROR_ARGUMENT;
    assert_refused(kdelb_schur_dimension(NULL, 3, out), bad, "schur is null");
    assert_refused(kdelb_schur_dimension(schur, 3, two), bad, "must be 1 x 1");
    assert_refused(kdelb_schur_dimension(schur, 3, kdelb_none()), bad, "out is none");
    assert_refused(kdelb_schur_dimension(schur, SIZE_MAX, out), KDELB_ERROR_LIMIT, "variables is");
    assert_refused(kdelb_schur_dimension(schur, 1U << 30, kdelb_view(KDELB_I64, content, 1, 1)),
                   KDELB_ERROR_RANGE, "does not fit I64");
    assert_refused(kdelb_schur_kostka(NULL, content, 1, out), bad, "schur is null");
    assert_refused(kdelb_schur_kostka(schur, NULL, 1, out), bad, "content is null");
    assert_refused(kdelb_schur_kostka(schur, (int64_t[]){4, -1}, 2, out), bad, "content[1] is -1");
    assert_refused(kdelb_schur_kostka(schur, (int64_t[]){3}, 1, two), bad, "must be 1 x 1");
    assert_refused(kdelb_schur_kostka(schur, content, SIZE_MAX, out), KDELB_ERROR_LIMIT,
                   "content has");
    assert_refused(kdelb_schur_kostka(schur, content, 1, kdelb_view(KDELB_I64, content, 1, 1)), bad,
                   "out overlaps content");

    kdelb_tableaux *tableaux = (kdelb_tableaux *)content;
    assert_refused(kdelb_tableaux_new(NULL, 3, &tableaux), bad, "schur is null");
    assert_null(tableaux);
    assert_refused(kdelb_tableaux_new(schur, 3, NULL), bad, "out is null");
    assert_refused(kdelb_tableaux_new(schur, SIZE_MAX, &tableaux), KDELB_ERROR_LIMIT,
                   "variables is");
    assert_null(kdelb_tableaux_next(NULL));
    kdelb_tableaux_free(NULL);
}

static const int64_t *pairs(size_t count)
{
    int64_t *content = (int64_t *)scratch(count);
    for (size_t i = 0; i < count; i++) {
        content[i] = 2;
    }
    return content;
}

TEST(work_that_could_not_finish_is_refused_with_its_size)
{
    const kdelb_status limit = KDELB_ERROR_LIMIT;
    const kdelb_array out = kdelb_f64(scratch(1), 1, 1);
    const kdelb_array exact = scratch_ratios(1, 1);
    assert_refused(kdelb_schur_eval(schur_of(LIST(10, 8, 5, 3, 1)), KDELB_SCHUR_TABLEAUX,
                                    kdelb_f64(ROW, 1, 10), out),
                   limit, "4.9e+12 tableaux");

    const kdelb_schur *schur = schur_of(LIST(1000000000));
    const kdelb_array many = {(void *)ROW, 1, 100000, 0, 0, KDELB_F64, 0};
    kdelb_tableaux *tableaux = NULL;
    assert_refused(evaluate(schur, many, out), limit, "1000000000 cells in 100000 variables");
    assert_refused(kdelb_schur_eval(schur, KDELB_SCHUR_TABLEAUX, kdelb_f64(ROW, 1, 2), out), limit,
                   "1000000000 cells");
    assert_refused(evaluate(schur, kdelb_f64(ROW, 1, 2), exact), limit, "degree 1000000000");
    assert_refused(evaluate(schur, kdelb_f64(ROW, 1, 2), out), KDELB_ERROR_RANGE, "use MPFR");
    assert_refused(specialise(schur, kdelb_f64(ROW + 1, 1, 1), exact), limit, "degree 2e+09");
    assert_refused(kdelb_tableaux_new(schur, 2, &tableaux), limit, "1000000000 cells");
    assert_refused(kdelb_schur_dimension(schur, 1000000000, exact), limit, "999999999 factors");
    assert_refused(kdelb_schur_dimension(schur, 10000000, exact), limit, "8.09e+07 bits");

    assert_refused(
        evaluate(schur_of(LIST(1000000001)), kdelb_f64((double[]){1.1, -1.1}, 1, 2), out),
        KDELB_ERROR_ACCURACY, "cancels past");
    schur = schur_of(LIST(INT64_C(1) << 62));
    assert_refused(evaluate(schur, kdelb_f64(ROW + 7, 1, 2), out), KDELB_ERROR_RANGE, "widest");
    assert_refused(specialise(schur, kdelb_f64(ROW + 7, 1, 1), out), KDELB_ERROR_RANGE, "widest");

    assert_refused(kdelb_schur_kostka(schur_of(staircase(20)), pairs(105), 105, exact), limit,
                   "210 cells needs about");
    assert_refused(kdelb_schur_kostka(schur_of(LIST(200000, 200000)), pairs(200000), 200000, exact),
                   limit, "seconds or more");
    const int64_t billions[] = {1000000000, 1000000000, 1000000000};
    assert_refused(kdelb_schur_kostka(schur_of(LIST(2000000000, 1000000000)), billions, 3, exact),
                   limit, "1e+09 shapes");
}

TEST(the_memory_limit_covers_exact_numbers)
{
    const kdelb_context *context = scratch_context(
        (kdelb_context_options){.size = sizeof(kdelb_context_options), .memory_limit = 1 << 20});
    const kdelb_array x = {(double[]){0.1}, 1, 100, 0, 0, KDELB_F64, 0};
    assert_refused(evaluate(schur_in(context, staircase(99)), x, scratch_ratios(1, 1)),
                   KDELB_ERROR_LIMIT, "memory limit");
}

RUN_TESTS(CASE(shapes_are_checked), CASE(arrays_are_checked),
          CASE(logarithms_need_values_that_have_them), CASE(counts_are_checked),
          CASE(work_that_could_not_finish_is_refused_with_its_size),
          CASE(the_memory_limit_covers_exact_numbers))
