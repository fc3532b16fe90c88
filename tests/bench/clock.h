#ifndef KDELB_TESTS_BENCH_CLOCK_H
#define KDELB_TESTS_BENCH_CLOCK_H

#include <time.h>

static inline double now(void)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    return (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
}

#endif
