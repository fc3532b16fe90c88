#include "src/closest_pair/hamming.h"

#include "lib/vector/bit_count.h"

enum {
    GROUP = 4 /* rows that pass the panel together */
};

/* Counts one word, or one pair of words, for `count` rows against a strip. */
COUNTS_BITS SPECIALISED void count_term(const uint64_t *strip, const uint64_t *rows, size_t width,
                                        size_t count, bool is_pair, bool is_first,
                                        vec_bits totals[][STRIP_VECTORS])
{
    const vec_bits *words = (const vec_bits *)strip;
    const vec_bits *next_words = (const vec_bits *)(strip + HAMMING_STRIP);
    UNROLL
    for (size_t row = 0; row < count; row++) {
        FOR_STRIP (v) {
            vec_bits differences = words[v] ^ rows[row * width];
            if (is_pair) {
                differences |= next_words[v] ^ rows[row * width + 1];
            }
            const vec_bits counts = vec_count_bits(differences);
            totals[row][v] = is_first ? counts : totals[row][v] + counts;
        }
    }
}

COUNTS_BITS SPECIALISED void least_of_group(bit_panel panel, bit_bound bound, const uint64_t *rows,
                                            size_t count, uint32_t *least)
{
    vec_bits lowest[GROUP];
    UNROLL
    for (size_t row = 0; row < count; row++) {
        lowest[row] = (vec_bits){0} + INT32_MAX;
    }
    for (size_t first = 0; first < panel.strips * HAMMING_STRIP; first += STRIP) {
        const uint64_t *strip = panel.words + first / HAMMING_STRIP * HAMMING_STRIP * panel.width +
                                first % HAMMING_STRIP;
        const size_t paired = 2 * bound.pairs;
        vec_bits totals[GROUP][STRIP_VECTORS];
        count_term(strip, rows, panel.width, count, paired > 0, true, totals);
        for (size_t word = 2; word < paired; word += 2) {
            count_term(strip + word * HAMMING_STRIP, rows + word, panel.width, count, true, false,
                       totals);
        }
        for (size_t word = paired > 0 ? paired : 1; word < paired + bound.singles; word++) {
            count_term(strip + word * HAMMING_STRIP, rows + word, panel.width, count, false, false,
                       totals);
        }
        UNROLL
        for (size_t row = 0; row < count; row++) {
            FOR_STRIP (v) {
                lowest[row] = vec_least_count(lowest[row], totals[row][v]);
            }
        }
    }
    UNROLL
    for (size_t row = 0; row < count; row++) {
        least[row] = least_count_of(lowest[row]);
    }
}

COUNTS_BITS SPECIALISED void least_of_rows(bit_panel panel, bit_bound bound, const uint64_t *rows,
                                           size_t count, uint32_t *least)
{
    size_t row = 0;
    for (; row + GROUP <= count; row += GROUP) {
        least_of_group(panel, bound, rows + row * panel.width, GROUP, least + row);
    }
    for (; row < count; row++) {
        least_of_group(panel, bound, rows + row * panel.width, 1, least + row);
    }
}

COUNTS_BITS void VECTOR_NAME(hamming_least)(bit_panel panel, bit_bound bound, const uint64_t *rows,
                                            size_t count, uint32_t *least)
{
    /* Loops over so few words cost as much as the counting, unless they are unrolled. */
    if (bound.pairs == 0 && bound.singles == 1) {
        least_of_rows(panel, (bit_bound){0, 1}, rows, count, least);
    } else if (bound.pairs == 1 && bound.singles == 0) {
        least_of_rows(panel, (bit_bound){1, 0}, rows, count, least);
    } else if (bound.pairs == 1 && bound.singles == 2) {
        least_of_rows(panel, (bit_bound){1, 2}, rows, count, least);
    } else {
        least_of_rows(panel, bound, rows, count, least);
    }
}
