#include "lib/numeric/random.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "lib/numeric/normal_quantile.h"

/* Philox 4x64-10, from Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2,
 * 3". */
static inline void next_block(random_stream *stream, uint64_t block[4])
{
    __extension__ typedef unsigned __int128 wide;
    uint64_t key[2] = {stream->key[0], stream->key[1]};
    uint64_t word[4];
    memcpy(word, stream->counter, sizeof word);
    UNROLL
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
    memcpy(block, word, sizeof word);
    stream->counter[0]++;
}

uint64_t random_bits(random_stream *stream)
{
    if (stream->left == 0) {
        next_block(stream, stream->block);
        stream->left = 4;
    }
    return stream->block[4 - stream->left--];
}

static inline double uniform_from(uint64_t bits)
{
    return ((double)(int64_t)(bits >> 12) + 0.5) * 0x1p-52;
}

double random_uniform(random_stream *stream)
{
    return uniform_from(random_bits(stream));
}

/* Box and Muller's transform. */
static double random_normal(random_stream *stream)
{
    const double radius = sqrt(-2 * log(random_uniform(stream)));
    return radius * cos(2 * M_PI * random_uniform(stream));
}

void random_normals(random_stream *stream, size_t count, double *out)
{
    size_t done = 0;
    while (done < count && stream->left > 0) {
        out[done++] = random_uniform(stream);
    }
    for (; done + 4 <= count; done += 4) {
        uint64_t block[4];
        next_block(stream, block);
        for (size_t word = 0; word < 4; word++) {
            out[done + word] = uniform_from(block[word]);
        }
    }
    while (done < count) {
        out[done++] = random_uniform(stream);
    }
    normal_quantiles(out, count);
}

/* How far a standard normal exceeds `start` >= 0, given that it does so by at most `width`.
 * Robert's exponential envelope, cut at that width, accepts at least 60% of its proposals. */
static double normal_excess(random_stream *stream, double start, double width)
{
    const double rate = (start + hypot(start, 2)) / 2;
    const double mass = width > 0 ? -expm1(-rate * width) : 0;
    for (;;) {
        const double excess = -log1p(-mass * random_uniform(stream)) / rate;
        const double miss = excess - 1 / rate;
        if (random_uniform(stream) < exp(-miss * miss / 2)) {
            return excess;
        }
    }
}

double random_truncated_normal(random_stream *stream, double mean, double sd, double lower,
                               double upper)
{
    const double width = (upper - lower) / sd;
    if (mean <= lower) {
        return fmin(lower + sd * normal_excess(stream, (lower - mean) / sd, width), upper);
    }
    if (mean >= upper) {
        return fmax(upper - sd * normal_excess(stream, (mean - upper) / sd, width), lower);
    }
    /* At this width, either proposal below is accepted about half of the time at worst. */
    const bool is_wide = width > 2.5;
    for (;;) {
        const double value = is_wide ? mean + sd * random_normal(stream)
                                     : lower + (upper - lower) * random_uniform(stream);
        const double distance = (value - mean) / sd;
        if (value >= lower && value <= upper &&
            (is_wide || random_uniform(stream) < exp(-distance * distance / 2))) {
            return value;
        }
    }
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
