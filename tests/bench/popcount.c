/* Times the Hamming closest pair beside a plain loop, which finds the least distance alone and
 * which the compiler vectorises for the CPU path in use. Prints "bits plain library" in seconds a
 * pair. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <kdelb/kdelb.h>

#include "tests/bench/clock.h"

enum {
    POINTS = 10000,
    MOST_WORDS = 16,
    REPEATS = 5
};

static uint64_t x[POINTS * MOST_WORDS];
static uint64_t y[POINTS * MOST_WORDS];
static uint64_t y_by_word[MOST_WORDS][POINTS];

static inline __attribute__((always_inline)) int64_t plain_loop(size_t words)
{
    int64_t least = INT64_MAX;
    for (size_t i = 0; i < POINTS; i++) {
        for (size_t j = 0; j < POINTS; j++) {
            int64_t count = 0;
            for (size_t word = 0; word < words; word++) {
                count += __builtin_popcountll(x[i * words + word] ^ y_by_word[word][j]);
            }
            least = count < least ? count : least;
        }
    }
    return least;
}

#define DEFINE_PLAIN(name, attributes)                                                             \
    attributes static int64_t name(size_t words)                                                   \
    {                                                                                              \
        return words == 1   ? plain_loop(1)                                                        \
               : words == 2 ? plain_loop(2)                                                        \
               : words == 4 ? plain_loop(4)                                                        \
                            : plain_loop(MOST_WORDS);                                              \
    }

DEFINE_PLAIN(plain_generic, )
#if defined(__x86_64__)
DEFINE_PLAIN(plain_avx2, __attribute__((target("avx2,popcnt"))))
DEFINE_PLAIN(plain_avx512, __attribute__((target("avx512f,avx512vpopcntdq"))))
#endif

static int64_t plain(size_t words)
{
#if defined(__x86_64__)
    if (!strcmp(kdelb_cpu_path(), "avx512") && __builtin_cpu_supports("avx512vpopcntdq")) {
        return plain_avx512(words);
    }
    if (strcmp(kdelb_cpu_path(), "generic") != 0) {
        return plain_avx2(words);
    }
#endif
    return plain_generic(words);
}

static uint64_t next_word(uint64_t *state)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return *state ^ *state >> 32;
}

int main(void)
{
    const size_t widths[] = {1, 2, 4, MOST_WORDS};
    uint64_t state = 1;
    for (size_t k = 0; k < sizeof widths / sizeof *widths; k++) {
        const size_t words = widths[k];
        for (size_t at = 0; at < POINTS * words; at++) {
            x[at] = next_word(&state);
            y[at] = y_by_word[at % words][at / words] = next_word(&state);
        }
        double plain_seconds = INFINITY;
        double seconds = INFINITY;
        for (int repeat = 0; repeat < REPEATS; repeat++) {
            int64_t distance = -1;
            const double start = now();
            const int64_t expected = plain(words);
            const double middle = now();
            kdelb_closest_pair(NULL, KDELB_METRIC_HAMMING,
                               kdelb_view(KDELB_U8, x, POINTS, 8 * words),
                               kdelb_view(KDELB_U8, y, POINTS, 8 * words), NULL, NULL,
                               kdelb_view(KDELB_I64, &distance, 1, 1));
            seconds = fmin(seconds, now() - middle);
            plain_seconds = fmin(plain_seconds, middle - start);
            if (distance != expected) {
                (void)fprintf(stderr, "the distances differ at %zu bits\n", 64 * words);
                return EXIT_FAILURE;
            }
        }
        printf("%zu %g %g\n", 64 * words, plain_seconds / POINTS / POINTS,
               seconds / POINTS / POINTS);
    }
    return EXIT_SUCCESS;
}
