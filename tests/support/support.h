/* What every test uses: assertions that explain themselves, and seeded data. */
#ifndef KDELB_TESTS_SUPPORT_H
#define KDELB_TESTS_SUPPORT_H

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>
#include <gmp.h>
#include <mpfr.h>

#include <kdelb/kdelb.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* A test, and the list that runs them. Memory from `scratch` is freed after each. */
#define TEST(name) static void name(void **state __attribute__((unused)))
#define CASE(name) cmocka_unit_test_teardown(name, free_scratch)
#define RUN_TESTS(...)                                                                             \
    int main(void)                                                                                 \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }

#define assert_ok(call) check_status(call, KDELB_OK, "", __FILE__, __LINE__)
/* The call fails with this status, and its message contains these words. */
#define assert_refused(call, status, words) check_status(call, status, words, __FILE__, __LINE__)
#define assert_near(value, expected, tolerance)                                                    \
    check_near(value, expected, tolerance, __FILE__, __LINE__)
#define assert_relative(value, expected, tolerance)                                                \
    check_near(value, expected, (tolerance)*fabs(expected), __FILE__, __LINE__)

void check_status(kdelb_status status, kdelb_status expected, const char *words, const char *file,
                  int line);
void check_near(double value, double expected, double tolerance, const char *file, int line);

/* These live until the test ends. */
double *scratch(size_t count);
kdelb_array scratch_array(kdelb_type type, size_t rows, size_t cols, size_t bits);
kdelb_kernel *scratch_kernel(kdelb_family family, double scale, double shape);
kdelb_context *scratch_context(kdelb_context_options options);
int free_scratch(void **state);

/* A generator that shares nothing with the library's. */
double uniform(uint64_t *seed);
double normal(uint64_t *seed);

static inline size_t pick(size_t count, uint64_t *seed)
{
    return (size_t)(uniform(seed) * (double)count);
}

/* The rounds of a random sweep: these, times KDELB_TEST_EFFORT if the environment sets it. */
size_t effort(size_t rounds);

typedef enum cloud {
    CLOUD_NORMAL,
    CLOUD_UNIFORM,
    CLOUD_CLUSTERED,
    CLOUD_HEAVY_TAILED,
    CLOUD_CURVE,
    CLOUD_CLUMP, /* far tighter than any bandwidth */
    CLOUD_DUPLICATES,
    CLOUD_OUTLIER,
    CLOUD_LATTICE,
    CLOUD_COUNT
} cloud;

/* Points of about unit spread. The shape's layout is the same for every seed. */
kdelb_array make_points(cloud shape, size_t count, size_t dim, double offset, uint64_t *seed);

typedef enum weighting {
    WEIGHTS_NONE,
    WEIGHTS_POSITIVE,
    WEIGHTS_HEAVY_TAILED,
    WEIGHTS_SINGLE, /* all zero but one */
    WEIGHTS_SIGNED,
    WEIGHTING_COUNT
} weighting;

kdelb_array make_weights(weighting kind, size_t count, size_t columns, uint64_t *seed);

typedef struct kernel_choice {
    kdelb_family family;
    double shape;
} kernel_choice;

/* Every family, with shapes that reach each route through its vector code. */
enum {
    KERNEL_CHOICES = 17
};
extern const kernel_choice EVERY_KERNEL[KERNEL_CHOICES];

/* Of a row-major array of real numbers. */
void *row_start(kdelb_array array, size_t row);

/* The rows of a row-major array that fall to a rank. Later ranks get more, and of three or more the
 * first gets none. */
kdelb_array share_of(kdelb_array whole, size_t rank, size_t ranks);

static inline double *values_of(kdelb_array array)
{
    return array.data;
}

#endif
