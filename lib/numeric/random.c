#include "lib/numeric/random.h"

#include <math.h>
#include <string.h>

/* Philox 4x64-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2,
 * 3". */
static void refill(random_stream *stream)
{
    __extension__ typedef unsigned __int128 wide;
    uint64_t key[2] = {stream->key[0], stream->key[1]};
    uint64_t *word = stream->block;
    memcpy(word, stream->counter, sizeof stream->block);
    for (int round = 0; round < 10; round++) {
        const wide first = (wide)0xD2E7470EE14C6C93U * word[0];
        const wide second = (wide)0xCA5A826395121157U * word[2];
        word[0] = (uint64_t)(second >> 64) ^ word[1] ^ key[0];
        word[1] = (uint64_t)second;
        word[2] = (uint64_t)(first >> 64) ^ word[3] ^ key[1];
        word[3] = (uint64_t)first;
        key[0] += 0x9E3779B97F4A7C15U;
        key[1] += 0xBB67AE8584CAA73BU;
    }
    stream->counter[0]++;
    stream->left = 4;
}

uint64_t random_bits(random_stream *stream)
{
    if (stream->left == 0) {
        refill(stream);
    }
    return stream->block[4 - stream->left--];
}

double random_uniform(random_stream *stream)
{
    return ((double)(random_bits(stream) >> 12) + 0.5) * 0x1p-52;
}

/* Box and Muller's transform. */
double random_normal(random_stream *stream)
{
    const double radius = sqrt(-2 * log(random_uniform(stream)));
    return radius * cos(2 * M_PI * random_uniform(stream));
}

/* Marsaglia and Tsang's rejection method, which needs a shape of at least 1. A smaller shape is
 * one larger times a uniform to the power 1 / shape. */
double random_log_gamma(random_stream *stream, double shape)
{
    const double shrinkage = shape < 1 ? log(random_uniform(stream)) / shape : 0;
    const double mode = (shape < 1 ? shape + 1 : shape) - 1.0 / 3;
    for (;;) {
        const double normal = random_normal(stream);
        const double root = 1 + normal / sqrt(9 * mode);
        const double cube = root * root * root;
        if (root > 0 &&
            log(random_uniform(stream)) < normal * normal / 2 + mode * (1 - cube + log(cube))) {
            return log(mode * cube) + shrinkage;
        }
    }
}

size_t random_index(random_stream *stream, const double *cumulative, size_t count)
{
    const double level = random_uniform(stream) * cumulative[count - 1];
    size_t first = 0;
    while (count > 1) {
        const size_t half = count / 2;
        first += cumulative[first + half - 1] < level ? half : 0;
        count -= half;
    }
    return first;
}
