/* What the vector routes share: rows in, binary exponents, and estimates out. */
#ifndef KDELB_SRC_LANES_H
#define KDELB_SRC_LANES_H

#include "lib/call/parallel.h"
#include "lib/vector/pair.h"
#include "src/schur/route.h"

/* Sizes at which a number, its reciprocal and their low parts are all normal. */
static const double LEAST_TAME = 0x1p-960;
static const double GREATEST_TAME = 0x1p960;

/* Where each lane's row starts in x. Lanes past the end repeat the last row. */
SPECIALISED void lanes_find(const packed *x, const size_t *rows, size_t count, size_t starts[LANES])
{
    for (size_t lane = 0; lane < LANES; lane++) {
        starts[lane] = rows[size_min(lane, count - 1)] * x->cols;
    }
}

/* For a tame x, returns the 2^-e that brings its size into [1, 2), and adds e to `*exponent`. */
SPECIALISED vec lanes_unit_scale(vec x, vec_bits *exponent)
{
    enum {
        BIAS = 1023
    };
    const vec_bits biased = (vec_bits)x << 1 >> (FRACTION_BITS + 1);
    *exponent += biased - BIAS;
    return (vec)((2 * BIAS - biased) << FRACTION_BITS);
}

SPECIALISED void lanes_store(vec_pair value, vec_bits exponent, vec error, estimate *out)
{
    for (size_t lane = 0; lane < LANES; lane++) {
        out[lane] =
            (estimate){value.high[lane], value.low[lane], (int64_t)exponent[lane], error[lane]};
    }
}

#endif
