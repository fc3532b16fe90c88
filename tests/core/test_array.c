/* Arrays: conversion, overlap, and text. */
#include "tests/support/support.h"

TEST(copies_round_to_nearest_or_are_refused)
{
    const double whole[] = {0, 1, 2, 3, 100, 255};
    for (kdelb_type from = KDELB_F64; from <= KDELB_MPQ; from++) {
        for (kdelb_type to = KDELB_F64; to <= KDELB_MPQ; to++) {
            const kdelb_array first = scratch_array(from, 2, 3, 30);
            kdelb_array second = scratch_array(to, 2, 3, 30);
            second.row_stride = 1;
            second.col_stride = 2;
            double back[6];
            assert_ok(kdelb_array_copy(kdelb_f64(whole, 2, 3), first));
            assert_ok(kdelb_array_copy(first, second));
            assert_ok(kdelb_array_copy(second, kdelb_f64(back, 2, 3)));
            assert_memory_equal(back, whole, sizeof back);
        }
    }
    const double ties[] = {0.5, 1.5, 2.5, -0.5};
    uint8_t bytes[4];
    assert_ok(kdelb_array_copy(kdelb_f64(ties, 1, 4), kdelb_view(KDELB_U8, bytes, 1, 4)));
    assert_memory_equal(bytes, "\0\2\2\0", 4);
    const double unfit[] = {1e39, 0x1p63, 255.5, -1, NAN, INFINITY};
    const kdelb_type types[] = {KDELB_F32, KDELB_I64, KDELB_U8, KDELB_U8, KDELB_I64, KDELB_MPQ};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        assert_refused(
            kdelb_array_copy(kdelb_f64(unfit + i, 1, 1), scratch_array(types[i], 1, 1, 0)),
            KDELB_ERROR_RANGE, "does not fit");
    }
}

TEST(overlap_is_refused_exactly_when_elements_meet)
{
    enum {
        SIZE = 200
    };
    double table[SIZE] = {0};
    uint64_t seed = 1;
    for (int round = 0; round < 30000; round++) {
        const ptrdiff_t rows = 1 + round % 4;
        const ptrdiff_t cols = 1 + round / 4 % 4;
        bool is_used[SIZE] = {false};
        bool meets = false;
        kdelb_array views[2];
        for (int is_output = 0; is_output < 2; is_output++) {
            const ptrdiff_t start = 90 + (ptrdiff_t)(12 * uniform(&seed));
            kdelb_array *view = &views[is_output];
            *view = kdelb_f64(table + start, (size_t)rows, (size_t)cols);
            view->row_stride = (ptrdiff_t)(19 * uniform(&seed)) - 9;
            view->col_stride = (ptrdiff_t)(19 * uniform(&seed)) - 9;
            for (ptrdiff_t i = 0; i < rows * cols; i++) {
                const ptrdiff_t at =
                    start + i / cols * view->row_stride + i % cols * view->col_stride;
                meets |= is_output && is_used[at];
                is_used[at] = true;
            }
        }
        assert_int_equal(kdelb_array_copy(views[0], views[1]),
                         meets ? KDELB_ERROR_ARGUMENT : KDELB_OK);
    }
}

TEST(text_agrees_with_the_c_library_and_reads_back)
{
    uint64_t seed = 2;
    char text[64];
    for (int round = 0; round < 3000; round++) {
        const double value = normal(&seed) * pow(10, round % 2 ? round % 620 - 320 : round % 9 - 5);
        double back = 0;
        assert_ok(kdelb_array_format(kdelb_f64(&value, 1, 1), 0, 0, 0, text, sizeof text, NULL));
        assert_ok(kdelb_array_parse(kdelb_f64(&back, 1, 1), 0, 0, text));
        assert_true(back == value && strtod(text, NULL) == value);
    }
    const kdelb_array ratio = scratch_array(KDELB_MPQ, 1, 1, 0);
    size_t needed = 0;
    assert_ok(kdelb_array_parse(ratio, 0, 0, " -1.25e-1 "));
    assert_refused(kdelb_array_format(ratio, 0, 0, 0, text, 4, &needed), KDELB_ERROR_RANGE, "5");
    assert_ok(kdelb_array_format(ratio, 0, 0, 0, text, needed, NULL));
    assert_string_equal(text, "-1/8");
    assert_refused(kdelb_array_parse(ratio, 0, 0, "1/0"), KDELB_ERROR_ARGUMENT, "zero");
    assert_refused(kdelb_array_parse(ratio, 0, 0, "1,5"), KDELB_ERROR_ARGUMENT, "neither");
}

RUN_TESTS(CASE(copies_round_to_nearest_or_are_refused),
          CASE(overlap_is_refused_exactly_when_elements_meet),
          CASE(text_agrees_with_the_c_library_and_reads_back))
