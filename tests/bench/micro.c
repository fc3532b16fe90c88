/* What is too quick to time from Python: a small sum, a single query, and the core's peak. Prints
 * one "name value" a line. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <kdelb/kdelb.h>

#include "tests/bench/clock.h"

enum {
    SMALL = 100,
    LARGE = 100000,
    REPEATS = 2000,
    CHAINS = 12,
    STEPS = 20000
};

/* Independent chains of multiply-adds, as wide as each instruction set goes. */
#define DEFINE_PEAK(name, attributes, bytes)                                                       \
    attributes static double name(void)                                                            \
    {                                                                                              \
        typedef double lanes __attribute__((vector_size(bytes)));                                  \
        volatile double factor = 0.999;                                                            \
        const lanes scale = factor - (lanes){0};                                                   \
        lanes chains[CHAINS];                                                                      \
        for (int i = 0; i < CHAINS; i++) {                                                         \
            chains[i] = scale + i;                                                                 \
        }                                                                                          \
        for (int step = 0; step < STEPS; step++) {                                                 \
            _Pragma("GCC unroll 12") for (int i = 0; i < CHAINS; i++)                              \
            {                                                                                      \
                chains[i] = chains[i] * scale + scale;                                             \
            }                                                                                      \
        }                                                                                          \
        for (int i = 0; i < CHAINS; i++) {                                                         \
            factor = chains[i][0] + chains[i][1];                                                  \
        }                                                                                          \
        return 2.0 * STEPS * CHAINS * (bytes) / sizeof(double);                                    \
    }

DEFINE_PEAK(operations_narrow, , 16)
#if defined(__x86_64__)
DEFINE_PEAK(operations_avx2, __attribute__((target("avx2,fma"))), 32)
DEFINE_PEAK(operations_avx512, __attribute__((target("avx512f"))), 64)
#endif

static double peak_operations_per_second(void)
{
    double (*operations)(void) = operations_narrow;
#if defined(__x86_64__)
    operations = !strcmp(kdelb_cpu_path(), "avx512") ? operations_avx512
                 : !strcmp(kdelb_cpu_path(), "avx2") ? operations_avx2
                                                     : operations;
#endif
    double best = 0;
    for (int i = 0; i < REPEATS; i++) {
        const double start = now();
        const double count = operations();
        best = fmax(best, count / (now() - start));
    }
    return best;
}

static int compare(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static double median(double *times)
{
    qsort(times, REPEATS, sizeof *times, compare);
    return times[REPEATS / 2];
}

int main(void)
{
    static double points[2 * LARGE];
    for (size_t i = 0; i < 2 * (size_t)LARGE; i++) {
        points[i] = 2 * sin((double)i * (double)i);
    }
    kdelb_kernel *kernel = NULL;
    kdelb_kde *kde = NULL;
    kdelb_status status = kdelb_kernel_new(KDELB_KERNEL_GAUSSIAN, 25, 0, &kernel);
    status |= kdelb_kde_new(NULL, kernel, kdelb_f64(points, LARGE, 2), kdelb_none(), NULL, &kde);
    double out[SMALL];
    double small[REPEATS];
    double single[REPEATS];
    for (size_t i = 0; i < REPEATS; i++) {
        const double start = now();
        status |= kdelb_kde_sum(NULL, kernel, kdelb_f64(points, SMALL, 2), kdelb_none(),
                                kdelb_f64(points + 2 * i, SMALL, 2), NULL, kdelb_f64(out, SMALL, 1),
                                NULL);
        small[i] = now() - start;
    }
    for (size_t i = 0; i < REPEATS; i++) {
        const double start = now();
        status |=
            kdelb_kde_eval(kde, kdelb_f64(points + 2 * i + 1, 1, 2), kdelb_f64(out, 1, 1), NULL);
        single[i] = now() - start;
    }
    kdelb_kde_free(kde);
    kdelb_kernel_free(kernel);
    if (status != KDELB_OK) {
        (void)fprintf(stderr, "%s\n", kdelb_last_error());
        return EXIT_FAILURE;
    }
    printf("small_sum %g\nsingle_query %g\npeak %g\n", median(small), median(single),
           peak_operations_per_second());
    return EXIT_SUCCESS;
}
