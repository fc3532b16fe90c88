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

/* One of many streams of a number, so that what a step draws does not depend on other steps. */
static inline random_stream random_start_at(uint64_t seed, uint64_t number, uint64_t purpose,
                                            uint64_t step)
{
    return (random_stream){.key = {seed, number}, .counter = {0, step, purpose}};
}

uint64_t random_bits(random_stream *stream);
/* In the open interval (0, 1). */
double random_uniform(random_stream *stream);
/* Standard normals, from one uniform each. */
void random_normals(random_stream *stream, size_t count, double *out);
/* A normal variate given that it lies in [lower, upper], however narrow or far in a tail that is.
 * The mean and the positive sd are finite; a side may be infinite. */
double random_truncated_normal(random_stream *stream, double mean, double sd, double lower,
                               double upper);
/* The logarithm of a gamma variate of unit scale, which itself underflows for a small shape. */
double random_log_gamma(random_stream *stream, double shape);

/* An index, with probability in proportion to its step in the rising `cumulative` weights. */
size_t random_index(random_stream *stream, const double *cumulative, size_t count);

#endif
