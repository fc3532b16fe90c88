/* Times an operation beside its plain implementation, and prints "name|seconds|plain seconds". */
#ifndef KDELB_TESTS_BENCH_RACE_H
#define KDELB_TESTS_BENCH_RACE_H

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gmp.h>
#include <mpfr.h>

#include <kdelb/kdelb.h>

#include "tests/bench/clock.h"

static const double RACE_SECONDS = 0.03;

static inline void check(kdelb_status status)
{
    if (status != KDELB_OK) {
        (void)fprintf(stderr, "%s\n", kdelb_last_error());
        exit(EXIT_FAILURE);
    }
}

typedef struct stopwatch {
    double budget, first, last, least;
    int runs;
} stopwatch;

/* For a profiler, KDELB_PROFILE names the one operation to run, for this many seconds. */
static inline stopwatch stopwatch_for(const char *title, double profiled_seconds)
{
    const char *chosen = getenv("KDELB_PROFILE");
    return (stopwatch){.budget = !chosen                          ? RACE_SECONDS
                                 : strstr(title, chosen) == title ? profiled_seconds
                                                                  : 0};
}

/* Whether to run again. The barrier keeps the compiler from dropping a run's stores. */
static inline int lap(stopwatch *watch)
{
    __asm__ volatile("" ::: "memory");
    const double time = now();
    watch->first = watch->runs ? watch->first : time;
    watch->least = watch->runs ? fmin(watch->least, time - watch->last) : INFINITY;
    watch->last = now();
    return watch->budget > 0 && (++watch->runs <= 2 || time - watch->first < watch->budget);
}

/* `ours` is a call that returns a status, `plain` a statement, and the rest printf's arguments. */
#define RACE(ours, plain, ...)                                                                     \
    do {                                                                                           \
        char title[160];                                                                           \
        (void)snprintf(title, sizeof title, __VA_ARGS__);                                          \
        stopwatch watches[2] = {stopwatch_for(title, 1), stopwatch_for(title, 0)};                 \
        while (lap(&watches[0])) {                                                                 \
            check(ours);                                                                           \
        }                                                                                          \
        while (lap(&watches[1])) {                                                                 \
            plain;                                                                                 \
        }                                                                                          \
        printf("%s|%g|%g\n", title, watches[0].least, watches[1].least);                           \
    } while (0)

/* These live until the program ends. */
static inline kdelb_array new_array(kdelb_type type, size_t rows, size_t cols, size_t bits)
{
    kdelb_array array;
    check(kdelb_array_new(type, rows, cols, bits, &array));
    return array;
}

static inline kdelb_array converted(kdelb_array from, kdelb_type type, size_t bits)
{
    const kdelb_array to = new_array(type, from.rows, from.cols, bits);
    check(kdelb_array_copy(from, to));
    return to;
}

static inline double plain_normal(void)
{
    return sqrt(-2 * log(1 - drand48())) * cos(2 * M_PI * drand48());
}

static inline kdelb_array normal_array(size_t rows, size_t cols)
{
    const kdelb_array array = new_array(KDELB_F64, rows, cols, 0);
    for (size_t at = 0; at < rows * cols; at++) {
        ((double *)array.data)[at] = plain_normal();
    }
    return array;
}

static inline kdelb_array by_columns(kdelb_array array)
{
    return (kdelb_array){array.data, array.rows, array.cols, 1, (ptrdiff_t)array.rows,
                         array.type, 0};
}

#endif
