/* What is too quick to time from Python: the oracle's own cost, and the hard instances. Prints
 * Markdown tables. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <kdelb/hard.h>

#include "tests/bench/clock.h"

enum {
    CALLS = 1000,
    SMALL_DIM = 10,
    MOST_SMALL_POINTS = 32,
    LEARNER_DIM = 10000,
    MEMORY_MIB = 10, /* the limit for each call */
    DRAWS = 100
};

static const double SECONDS_PER_FIGURE = 0.04;
static const char *const KIND_NAMES[] = {"",          "strong",     "smooth",       "Lipschitz",
                                         "composite", "box smooth", "box Lipschitz"};

static void check(kdelb_status status)
{
    if (status != KDELB_OK) {
        (void)fprintf(stderr, "%s\n", kdelb_last_error());
        exit(EXIT_FAILURE);
    }
}

typedef struct batch {
    kdelb_oracle *oracle;
    size_t count, dim;
    double *points, *values, *gradients;
} batch;

static batch batch_new(size_t count, size_t dim)
{
    double *memory = calloc(count * (2 * dim + 1), sizeof *memory);
    check(memory ? KDELB_OK : KDELB_ERROR_MEMORY);
    return (batch){NULL, count, dim, memory, memory + 2 * count * dim, memory + count * dim};
}

/* The least time of one call, from runs of `calls`. */
static double best_time(void (*run)(const batch *), const batch *work, size_t calls)
{
    double best = INFINITY;
    const double end = now() + SECONDS_PER_FIGURE;
    for (int runs = 0; runs < 3 || now() < end; runs++) {
        const double start = now();
        for (size_t i = 0; i < calls; i++) {
            run(work);
        }
        best = fmin(best, (now() - start) / (double)calls);
    }
    return best;
}

static void ask(const batch *work)
{
    check(kdelb_oracle_query(work->oracle, kdelb_f64(work->points, work->count, work->dim),
                             kdelb_f64(work->values, work->count, 1),
                             kdelb_f64(work->gradients, work->count, work->dim)));
}

/* The least that a gradient can cost: it reads each coordinate once, and writes one for it. */
static void copy(const batch *work)
{
    memcpy(work->gradients, work->points, work->count * work->dim * sizeof(double));
}

/* |x|^2 / 2 and its gradient, as anyone would write them. */
static int plain_pass(void *user, size_t count, size_t dim, const double *x, double *value,
                      double *gradient)
{
    (void)user;
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        for (size_t j = i * dim; j < (i + 1) * dim; j++) {
            sum += x[j] * x[j];
            gradient[j] = x[j];
        }
        value[i] = sum / 2;
    }
    return 0;
}

static void pass(const batch *work)
{
    volatile kdelb_potential_fn unseen = plain_pass;
    unseen(NULL, work->count, work->dim, work->points, work->values, work->gradients);
}

static kdelb_oracle *oracle_of(kdelb_potential *potential)
{
    kdelb_context *context = NULL;
    kdelb_oracle *oracle = NULL;
    const kdelb_context_options one_thread = {
        .size = sizeof one_thread, .threads = 1, .memory_limit = (size_t)MEMORY_MIB << 20};
    check(kdelb_context_new(&one_thread, &context));
    check(kdelb_oracle_new(context, potential, NULL, &oracle));
    kdelb_context_free(context);
    kdelb_potential_free(potential);
    return oracle;
}

static kdelb_oracle *hard_oracle(kdelb_hard_kind kind, size_t dim)
{
    kdelb_hard *hard = NULL;
    kdelb_potential *potential = NULL;
    check(kdelb_hard_new(NULL, kind, dim, NULL, &hard));
    check(kdelb_hard_potential(hard, 0, &potential));
    kdelb_hard_free(hard);
    return oracle_of(potential);
}

static void overhead(void)
{
    printf("\n### A callback in %d dimensions, in microseconds\n\n"
           "| points | called directly | through the oracle | added | goal |\n"
           "|---|---|---|---|---|\n",
           SMALL_DIM);
    for (size_t count = 1; count <= MOST_SMALL_POINTS; count *= MOST_SMALL_POINTS) {
        batch work = batch_new(count, SMALL_DIM);
        kdelb_potential *potential = NULL;
        check(kdelb_potential_new(SMALL_DIM, plain_pass, NULL, NULL, &potential));
        work.oracle = oracle_of(potential);
        const double direct = 1e6 * best_time(pass, &work, CALLS);
        const double metered = 1e6 * best_time(ask, &work, CALLS);
        printf("| %zu | %.3f | %.3f | %.3f | 1 |\n", count, direct, metered, metered - direct);
        kdelb_oracle_free(work.oracle);
        free(work.points);
    }
}

static void algorithms(void)
{
    printf("\n### The learner, and %d draws in one round, at d = %d within %d MiB\n\n"
           "| kind | rounds | queries | learner s | sampler s | accepted |\n"
           "|---|---|---|---|---|---|\n",
           DRAWS, LEARNER_DIM, MEMORY_MIB);
    for (kdelb_hard_kind kind = KDELB_HARD_STRONG; kind <= KDELB_HARD_BOX_LIPSCHITZ; kind++) {
        const batch out = batch_new(DRAWS, LEARNER_DIM);
        kdelb_oracle *oracle = hard_oracle(kind, LEARNER_DIM);
        const double start = now();
        check(kdelb_hard_learn(oracle, kind, NULL, 0, kdelb_f64(out.points, 1, LEARNER_DIM), NULL));
        const double learnt = now();
        const double queries = (double)kdelb_oracle_queries(oracle);
        printf("| %s | %.0f | %.0f | %.3f ", KIND_NAMES[kind], (double)kdelb_oracle_rounds(oracle),
               queries, learnt - start);
        uint64_t accepted = 0;
        check(kdelb_hard_draw(oracle, kind, NULL, 1, 0, kdelb_f64(out.points, DRAWS, LEARNER_DIM),
                              &accepted));
        printf("| %.4f | %.2f |\n", now() - learnt,
               (double)accepted / ((double)kdelb_oracle_queries(oracle) - queries));
        kdelb_oracle_free(oracle);
        free(out.points);
    }
}

/* The slowest of the six kinds, at points of the box that reach the ball's edge and beyond. */
static void query_cost(size_t count, size_t dim)
{
    batch work = batch_new(count, dim);
    for (size_t i = 0; i < count * dim; i++) {
        const size_t row = i / dim;
        work.points[i] = sin((double)i * (double)i) * (double)(row + 1) / (double)count;
    }
    double slowest = 0;
    for (kdelb_hard_kind kind = KDELB_HARD_STRONG; kind <= KDELB_HARD_BOX_LIPSCHITZ; kind++) {
        work.oracle = hard_oracle(kind, dim);
        slowest = fmax(slowest, best_time(ask, &work, 1));
        kdelb_oracle_free(work.oracle);
    }
    const double plain = best_time(pass, &work, 1);
    const double copied = best_time(copy, &work, 1);
    const double unit = 1e9 / (double)(count * dim);
    printf("| %zu | %zu | %.3f | %.3f | %.3f | %.2f | %.2f |\n", dim, count, slowest * unit,
           plain * unit, copied * unit, slowest / plain, slowest / copied);
    free(work.points);
}

int main(void)
{
    overhead();
    algorithms();
    printf("\n### A hard potential with its gradient, in nanoseconds a coordinate\n\n"
           "| d | points | slowest kind | plain pass | memcpy | over the pass (goal 3) | over "
           "memcpy |\n|---|---|---|---|---|---|---|\n");
    const size_t shapes[][2] = {{1, 10000},   {32, 10000},  {1000, 10000},
                                {1, 1000000}, {8, 1000000}, {32, 1000000}};
    for (size_t i = 0; i < sizeof shapes / sizeof *shapes; i++) {
        query_cost(shapes[i][0], shapes[i][1]);
    }
    return EXIT_SUCCESS;
}
