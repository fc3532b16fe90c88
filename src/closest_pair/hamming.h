/* The vector stage of the Hamming search. */
#ifndef KDELB_CLOSEST_PAIR_HAMMING_H
#define KDELB_CLOSEST_PAIR_HAMMING_H

#include <stddef.h>
#include <stdint.h>

#include "lib/vector/cpu.h"

enum {
    HAMMING_STRIP = 32
};

/* Each strip of the panel is one row of HAMMING_STRIP points per word. */
typedef struct bit_panel {
    const uint64_t *words;
    size_t strips, width; /* the words in a point */
} bit_panel;

/* A lower bound on distance, which is the distance itself if every word is single. The differences
 * of each pair of words are counted after an OR, in four instructions rather than six. */
typedef struct bit_bound {
    size_t pairs, singles; /* from the first word; any others are ignored */
} bit_bound;

/* Sets the least bound from each of the row-major rows to the panel. */
typedef void hamming_fn(bit_panel panel, bit_bound bound, const uint64_t *rows, size_t count,
                        uint32_t *least);
CPU_DECLARE(hamming_fn, hamming_least);

#endif
