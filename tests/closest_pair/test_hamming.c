#include "tests/support/support.h"

static kdelb_array random_bits(size_t rows, size_t bytes, double density, uint64_t *seed)
{
    const kdelb_array set = scratch_array(KDELB_U8, rows, bytes, 0);
    for (size_t bit = 0; bit < 8 * rows * bytes; bit++) {
        ((uint8_t *)set.data)[bit / 8] |= (uint8_t)((uniform(seed) < density) << bit % 8);
    }
    return set;
}

static unsigned byte_at(kdelb_array set, size_t row, size_t col)
{
    return ((uint8_t *)set.data)[(ptrdiff_t)row * set.row_stride + (ptrdiff_t)col * set.col_stride];
}

static void check_closest(kdelb_array x, kdelb_array y)
{
    int64_t least = INT64_MAX;
    size_t best = 0;
    for (size_t at = 0; at < x.rows * y.rows; at++) {
        int64_t count = 0;
        for (size_t col = 0; col < x.cols && count < least; col++) {
            count +=
                __builtin_popcount(byte_at(x, at / y.rows, col) ^ byte_at(y, at % y.rows, col));
        }
        best = count < least ? at : best;
        least = count < least ? count : least;
    }
    size_t i = 0;
    size_t j = 0;
    int64_t distance = 0;
    assert_ok(kdelb_closest_pair(scratch_context((kdelb_context_options){.threads = 3}),
                                 KDELB_METRIC_HAMMING, x, y, &i, &j,
                                 kdelb_view(KDELB_I64, &distance, 1, 1)));
    assert_int_equal(distance, least);
    assert_int_equal(i * y.rows + j, best);
}

TEST(every_width_and_size)
{
    const size_t widths[] = {1, 3, 8, 9, 16, 29, 130};
    const size_t sizes[][2] = {{1, 1}, {2, 45}, {4200, 7}, {261, 300}};
    uint64_t seed = 1;
    for (size_t k = 0; k < COUNT_OF(widths) * COUNT_OF(sizes); k++) {
        const size_t bytes = widths[k % COUNT_OF(widths)];
        const size_t *size = sizes[k / COUNT_OF(widths)];
        /* Sparse rows tie, and rows of ones are as far from them as can be. */
        const double density = k % 3 ? 0.5 : 0.25 / (double)bytes;
        const kdelb_array x = random_bits(size[0], bytes, density, &seed);
        const kdelb_array y = random_bits(size[1], bytes, k % 5 ? density : 1, &seed);
        check_closest(x, y);
        check_closest(y, x);
    }
}

TEST(many_panels_and_very_long_rows)
{
    uint64_t seed = 2;
    check_closest(random_bits(900, 4, 0.5, &seed), random_bits(9000, 4, 0.5, &seed));
    check_closest(random_bits(40, 9000, 0.01, &seed), random_bits(3, 9000, 0.99, &seed));
}

TEST(any_strides)
{
    uint64_t seed = 3;
    const kdelb_array x = random_bits(50, 19, 0.5, &seed);
    const kdelb_array y = random_bits(19, 70, 0.5, &seed);
    check_closest(x, (kdelb_array){y.data, 70, 19, 1, 70, KDELB_U8, 0});
    check_closest((kdelb_array){(uint8_t *)y.data + 1329, 70, 19, -19, -1, KDELB_U8, 0}, x);
}

RUN_TESTS(CASE(every_width_and_size), CASE(many_panels_and_very_long_rows), CASE(any_strides))
