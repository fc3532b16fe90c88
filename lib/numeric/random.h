/* The one set of random variates. A stream is a pure function of its seed and number, so results
 * do not depend on which thread draws them. */
#ifndef KDELB_LIB_RANDOM_H
#define KDELB_LIB_RANDOM_H

#include <stddef.h>
#include <stdint.h>

typedef struct random_stream {
    uint64_t key[2], counter[4], block[4];
    unsigned left; /* unread words of the block */
} random_stream;

static inline random_stream random_start(uint64_t seed, uint64_t number)
{
    return (random_stream){.key = {seed, number}};
}

uint64_t random_bits(random_stream *stream);
/* In the open interval (0, 1). */
double random_uniform(random_stream *stream);
double random_normal(random_stream *stream);
/* The logarithm of a gamma variate of unit scale, which itself underflows for a small shape. */
double random_log_gamma(random_stream *stream, double shape);

/* An index, with probability in proportion to its step in the rising `cumulative` weights. */
size_t random_index(random_stream *stream, const double *cumulative, size_t count);

#endif
