/* From checked U8 arrays of packed bits to words. */
#ifndef KDELB_LIB_BITS_H
#define KDELB_LIB_BITS_H

#include <kdelb/array.h>

#include "lib/call/parallel.h"

/* The words that a row needs. */
static inline size_t bits_width(kdelb_array array)
{
    return pieces_of(array.cols, sizeof(uint64_t));
}

/* Word w of the r-th of these rows goes to words[r * row_step + w * word_step], padded with zeros.
 * Where a bit lands within its word is unspecified, but the same for any strides. */
void bits_pack(kdelb_array array, span rows, uint64_t *words, size_t row_step, size_t word_step);

#endif
