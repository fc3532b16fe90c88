/* gaussian_process [COUNT]: Gaussian-process regression on noisy samples of a known function.
 *
 * The posterior mean is K(x, X) a, where (K + noise^2 I) a = y. Conjugate gradients solve that by
 * products with K alone, which kdelb_kde_apply gives without ever forming the matrix. */
#include <math.h>
#include <string.h>

#include "example.h"

enum {
    DEFAULT_COUNT = 100000,
    MOST_COUNT = 100000000,
    TEST_COUNT = 2000,
    MOST_ITERATIONS = 2000
};

static const double LENGTH_SCALE = 0.06;
static const double NOISE = 0.5;
static const double RESIDUAL_GOAL = 1e-4;

/* The top bits of a linear congruential generator, in (0, 1). */
static double uniform(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return ((double)(*seed >> 12) + 0.5) * 0x1p-52;
}

static double normal(uint64_t *seed)
{
    const double radius = sqrt(-2 * log(uniform(seed)));
    return radius * cos(2 * PI * uniform(seed));
}

static double *random_points(size_t count, uint64_t *seed)
{
    double *points = allocate(count, 2 * sizeof *points);
    for (size_t i = 0; i < 2 * count; i++) {
        points[i] = uniform(seed);
    }
    return points;
}

static double known_function(const double *point)
{
    return sin(9 * point[0]) * cos(7 * point[1]) + sin(12 * point[0] * point[1]);
}

static double dot(const double *left, const double *right, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += left[i] * right[i];
    }
    return sum;
}

/* Takes y in `residual` and zeros in `solution`, and returns the number of iterations. */
static int solve(const kdelb_kde *kde, size_t count, double *residual, double *solution,
                 kdelb_kde_info *info)
{
    double *direction = allocate(count, sizeof *direction);
    double *product = allocate(count, sizeof *product);
    memcpy(direction, residual, count * sizeof *direction);
    double square = dot(residual, residual, count);
    const double goal = RESIDUAL_GOAL * RESIDUAL_GOAL * square;
    int iterations = 0;
    for (; square > goal; iterations++) {
        if (iterations == MOST_ITERATIONS) {
            stop("conjugate gradients did not converge in %d iterations", iterations);
        }
        check(kdelb_kde_apply(kde, kdelb_f64(direction, count, 1), kdelb_none(),
                              kdelb_f64(product, count, 1), info));
        for (size_t i = 0; i < count; i++) {
            product[i] += NOISE * NOISE * direction[i];
        }
        const double step = square / dot(direction, product, count);
        for (size_t i = 0; i < count; i++) {
            solution[i] += step * direction[i];
            residual[i] -= step * product[i];
        }
        const double previous = square;
        square = dot(residual, residual, count);
        for (size_t i = 0; i < count; i++) {
            direction[i] = residual[i] + square / previous * direction[i];
        }
    }
    free(direction);
    free(product);
    return iterations;
}

/* The root mean square, at fresh points. */
static double prediction_error(const kdelb_kde *kde, kdelb_array solution, uint64_t *seed)
{
    double *points = random_points(TEST_COUNT, seed);
    double errors[TEST_COUNT] = {0};
    check(kdelb_kde_apply(kde, solution, kdelb_f64(points, TEST_COUNT, 2),
                          kdelb_f64(errors, TEST_COUNT, 1), NULL));
    for (size_t i = 0; i < TEST_COUNT; i++) {
        errors[i] -= known_function(points + 2 * i);
    }
    free(points);
    return sqrt(dot(errors, errors, TEST_COUNT) / TEST_COUNT);
}

static size_t read_count(int argc, char **argv)
{
    if (argc < 2) {
        return DEFAULT_COUNT;
    }
    char *end = NULL;
    const double count = strtod(argv[1], &end);
    if (argc > 2 || *end || count != floor(count) || count < 1 || count > MOST_COUNT) {
        stop("usage: gaussian_process [COUNT], with a whole COUNT from 1 to %d", MOST_COUNT);
    }
    return (size_t)count;
}

int main(int argc, char **argv)
{
    const size_t count = read_count(argc, argv);
    uint64_t seed = 1;
    double *points = random_points(count, &seed);
    double *residual = allocate(count, sizeof *residual);
    double *solution = allocate(count, sizeof *solution);
    for (size_t i = 0; i < count; i++) {
        residual[i] = known_function(points + 2 * i) + NOISE * normal(&seed);
    }
    const double first_square = dot(residual, residual, count);

    /* An error of eps in each entry moves K's eigenvalues by at most count * eps. Keeping that to
     * a hundredth of noise^2 keeps the system positive definite. */
    const kdelb_kde_options options = {.size = sizeof options,
                                       .eps = 0.01 * NOISE * NOISE / (double)count};
    kdelb_kde_info info = {.size = sizeof info};
    kdelb_kernel *kernel = NULL;
    kdelb_kde *kde = NULL;
    const double start = seconds_now();
    check(kdelb_kernel_new(KDELB_KERNEL_GAUSSIAN, 0.5 / (LENGTH_SCALE * LENGTH_SCALE), 0, &kernel));
    check(kdelb_kde_new(NULL, kernel, kdelb_f64(points, count, 2), kdelb_none(), &options, &kde));
    const int iterations = solve(kde, count, residual, solution, &info);
    const double seconds = seconds_now() - start;

    printf("points            %zu, with noise %g\n", count, NOISE);
    printf("iterations        %d\n", iterations);
    printf("residual          %.2e, relative\n",
           sqrt(dot(residual, residual, count) / first_square));
    printf("engine            %s\n", kdelb_kde_method_name(info.method));
    printf("time              %.3f s\n", seconds);
    printf("prediction error  %.4f, root mean square at %d fresh points\n",
           prediction_error(kde, kdelb_f64(solution, count, 1), &seed), TEST_COUNT);
    kdelb_kde_free(kde);
    kdelb_kernel_free(kernel);
    free(solution);
    free(residual);
    free(points);
    return EXIT_SUCCESS;
}
