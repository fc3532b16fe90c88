/* Vectors of doubles, for moving points about whatever the precision of the arithmetic. */
#ifndef KDELB_LIB_WIDE_H
#define KDELB_LIB_WIDE_H

#include <stdbool.h>

#include "lib/vector/vector.h"

typedef double wide __attribute__((vector_size(VECTOR_BYTES)));

enum {
    WIDE_LANES = VECTOR_BYTES / sizeof(double)
};

SPECIALISED wide wide_load(const double *from)
{
    wide value;
    memcpy(&value, from, sizeof value);
    return value;
}

/* Separate loads, which outrun the gather instructions. */
SPECIALISED wide wide_gather(const double *from, const size_t at[WIDE_LANES])
{
#if VECTOR_BYTES == 64
    return (wide){from[at[0]], from[at[1]], from[at[2]], from[at[3]],
                  from[at[4]], from[at[5]], from[at[6]], from[at[7]]};
#elif VECTOR_BYTES == 32
    return (wide){from[at[0]], from[at[1]], from[at[2]], from[at[3]]};
#else
    return (wide){from[at[0]], from[at[1]]};
#endif
}

#if VECTOR_BYTES == 64
#define EVEN_LANES 0, 2, 4, 6, 8, 10, 12, 14
#define ODD_LANES 1, 3, 5, 7, 9, 11, 13, 15
#elif VECTOR_BYTES == 32
#define EVEN_LANES 0, 2, 4, 6
#define ODD_LANES 1, 3, 5, 7
#else
#define EVEN_LANES 0, 2
#define ODD_LANES 1, 3
#endif

SPECIALISED wide wide_evens(wide first, wide second)
{
    return __builtin_shufflevector(first, second, EVEN_LANES);
}

SPECIALISED wide wide_odds(wide first, wide second)
{
    return __builtin_shufflevector(first, second, ODD_LANES);
}

/* square[i] = wide_gather(from + i, at), by whole loads and a transposition. */
SPECIALISED void wide_gather_square(const double *from, const size_t at[WIDE_LANES],
                                    wide square[WIDE_LANES])
{
    UNROLL
    for (size_t i = 0; i < WIDE_LANES; i++) {
        square[i] = wide_load(from + at[i]);
    }
    UNROLL
    for (size_t round = 1; round < WIDE_LANES; round *= 2) {
        wide next[WIDE_LANES];
        UNROLL
        for (size_t i = 0; i < WIDE_LANES / 2; i++) {
            next[i] = wide_evens(square[2 * i], square[2 * i + 1]);
            next[WIDE_LANES / 2 + i] = wide_odds(square[2 * i], square[2 * i + 1]);
        }
        UNROLL
        for (size_t i = 0; i < WIDE_LANES; i++) {
            square[i] = next[i];
        }
    }
}

/* Lane i is the sum of the lanes of rows[i]. */
SPECIALISED wide wide_sums(const wide rows[WIDE_LANES])
{
    wide partial[WIDE_LANES];
    memcpy(partial, rows, sizeof partial);
    UNROLL
    for (size_t count = WIDE_LANES / 2; count > 0; count /= 2) {
        UNROLL
        for (size_t i = 0; i < count; i++) {
            partial[i] = wide_evens(partial[2 * i], partial[2 * i + 1]) +
                         wide_odds(partial[2 * i], partial[2 * i + 1]);
        }
    }
    return partial[0];
}

/* The squared Euclidean distance, or the Manhattan one. No chain of additions is longer than
 * 64 + dim / 64. */
SPECIALISED double wide_distance(const double *x, const double *y, size_t dim, bool is_manhattan)
{
    typedef uint64_t wide_bits __attribute__((vector_size(VECTOR_BYTES)));
    double total = 0;
    size_t axis = 0;
    while (axis + WIDE_LANES <= dim) {
        wide part = {0};
        for (size_t step = 0; step < 32 && axis + WIDE_LANES <= dim; step++, axis += WIDE_LANES) {
            const wide apart = wide_load(x + axis) - wide_load(y + axis);
            part += is_manhattan ? (wide)((wide_bits)apart << 1 >> 1) : apart * apart;
        }
        UNROLL
        for (size_t half = WIDE_LANES / 2; half > 0; half /= 2) {
            part = wide_evens(part, part) + wide_odds(part, part);
        }
        total += part[0];
    }
    for (; axis < dim; axis++) {
        const double apart = x[axis] - y[axis];
        total += is_manhattan ? fabs(apart) : apart * apart;
    }
    return total;
}

#endif
