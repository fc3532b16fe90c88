#include "lib/array/bits.h"

#include <endian.h>
#include <string.h>

enum {
    WORD_BYTES = sizeof(uint64_t)
};

void bits_pack(kdelb_array array, span rows, uint64_t *words, size_t row_step, size_t word_step)
{
    const size_t whole = array.col_stride == 1 ? array.cols / WORD_BYTES : 0;
    const uint8_t *first = (const uint8_t *)array.data + (ptrdiff_t)rows.first * array.row_stride;
    for (size_t word = 0; word < whole; word++) {
        for (size_t row = 0; row < rows.count; row++) {
            memcpy(&words[row * row_step + word * word_step],
                   first + (ptrdiff_t)row * array.row_stride + word * WORD_BYTES, WORD_BYTES);
        }
    }
    for (size_t word = whole; word < bits_width(array); word++) {
        const span cols = piece_at(array.cols, WORD_BYTES, word);
        for (size_t row = 0; row < rows.count; row++) {
            const uint8_t *from = first + (ptrdiff_t)row * array.row_stride +
                                  (ptrdiff_t)cols.first * array.col_stride;
            uint64_t bits = 0;
            for (size_t byte = 0; byte < cols.count; byte++) {
                bits |= (uint64_t)from[(ptrdiff_t)byte * array.col_stride] << (8 * byte);
            }
            words[row * row_step + word * word_step] = htole64(bits);
        }
    }
}
