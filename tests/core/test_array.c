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

/* The vector loops, against the route through MPFR, which shares nothing with them. */
TEST(every_pair_of_types_and_layouts_converts_alike)
{
    const double sizes[] = {255.4, 0x1p25, 0x1p52, 0x1p62};
    uint64_t seed = 7;
    for (size_t round = 0; round < 16 * 3 * COUNT_OF(sizes); round++) {
        const kdelb_type from_type = KDELB_F64 + (kdelb_type)(round % 4);
        const kdelb_type to_type = KDELB_F64 + (kdelb_type)(round / 4 % 4);
        const size_t rows = (size_t[]){1, 700, 40}[round / 16 % 3];
        const size_t cols = 2100 / rows;
        const bool has_bytes = from_type == KDELB_U8 || to_type == KDELB_U8;
        const kdelb_array exact = scratch_array(KDELB_MPFR, rows, cols, 64);
        for (size_t at = 0; at < rows * cols; at++) {
            const double value =
                has_bytes ? *sizes * uniform(&seed) : sizes[round / 48] * (2 * uniform(&seed) - 1);
            mpfr_set_d((mpfr_ptr)exact.data + at,
                       at % 5 ? value : floor(value) + (has_bytes ? 0 : 0.5), MPFR_RNDN);
        }
        kdelb_array from = scratch_array(from_type, rows, cols, 0);
        from.row_stride = pick(2, &seed) ? 1 : from.row_stride;
        from.col_stride = from.row_stride == 1 ? (ptrdiff_t)rows : 1;
        const kdelb_array quick = scratch_array(to_type, rows, cols, 0);
        const kdelb_array slow = scratch_array(to_type, rows, cols, 0);
        assert_ok(kdelb_array_copy(exact, from));
        assert_ok(kdelb_array_copy(from, exact));
        assert_ok(kdelb_array_copy(exact, slow));
        assert_ok(kdelb_array_copy(from, quick));
        assert_memory_equal(quick.data, slow.data,
                            rows * cols *
                                (to_type == KDELB_U8    ? 1
                                 : to_type == KDELB_F32 ? 4
                                                        : 8));
        free_scratch(NULL);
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
          CASE(every_pair_of_types_and_layouts_converts_alike),
          CASE(overlap_is_refused_exactly_when_elements_meet),
          CASE(text_agrees_with_the_c_library_and_reads_back))
