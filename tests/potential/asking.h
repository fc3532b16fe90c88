/* What the tests of potentials, oracles and hard instances share. */
#ifndef KDELB_TESTS_ASKING_H
#define KDELB_TESTS_ASKING_H

#include <kdelb/oracle.h>

#include "tests/support/support.h"

#define assert_argument(call, words) assert_refused(call, KDELB_ERROR_ARGUMENT, words)

static inline kdelb_array normal_array(size_t rows, size_t cols, double sd, uint64_t *seed)
{
    double *values = scratch(rows * cols);
    for (size_t i = 0; i < rows * cols; i++) {
        values[i] = sd * normal(seed);
    }
    return kdelb_f64(values, rows, cols);
}

static inline kdelb_array some_rows(kdelb_array array, size_t first, size_t count)
{
    return kdelb_f64(values_of(array) + first * array.cols, count, array.cols);
}

/* Frees the potential, which the oracle keeps. */
static inline kdelb_oracle *oracle_for(kdelb_potential *potential, kdelb_oracle_options options)
{
    options.size = sizeof options;
    kdelb_oracle *oracle = NULL;
    assert_ok(kdelb_oracle_new(NULL, potential, &options, &oracle));
    kdelb_potential_free(potential);
    return oracle;
}

typedef struct answers {
    double *values, *gradients;
} answers;

static inline answers ask_in(const kdelb_context *context, const kdelb_potential *potential,
                             kdelb_array points)
{
    kdelb_oracle *oracle = NULL;
    const answers out = {scratch(points.rows), scratch(points.rows * points.cols)};
    assert_ok(kdelb_oracle_new(context, potential, NULL, &oracle));
    assert_ok(kdelb_oracle_query(oracle, points, kdelb_f64(out.values, points.rows, 1),
                                 kdelb_f64(out.gradients, points.rows, points.cols)));
    kdelb_oracle_free(oracle);
    return out;
}

static inline answers ask(const kdelb_potential *potential, kdelb_array points)
{
    return ask_in(NULL, potential, points);
}

/* An answer has the same bits in any batch, on any number of threads, and without a gradient. */
static inline void assert_batches_agree(const kdelb_potential *potential, kdelb_array points)
{
    const answers all =
        ask_in(scratch_context((kdelb_context_options){.threads = 3}), potential, points);
    const kdelb_context *one_thread = scratch_context((kdelb_context_options){.threads = 1});
    for (size_t first = 0, count = 1; first + count <= points.rows; first += count++) {
        const answers part = ask_in(one_thread, potential, some_rows(points, first, count));
        assert_memory_equal(part.values, all.values + first, count * sizeof(double));
        assert_memory_equal(part.gradients, all.gradients + first * points.cols,
                            count * points.cols * sizeof(double));
    }
    kdelb_oracle *oracle = NULL;
    double *values = scratch(points.rows);
    assert_ok(kdelb_oracle_new(one_thread, potential, NULL, &oracle));
    assert_ok(kdelb_oracle_query(oracle, points, kdelb_f64(values, points.rows, 1), kdelb_none()));
    assert_memory_equal(values, all.values, points.rows * sizeof(double));
    kdelb_oracle_free(oracle);
}

/* The caller's own f(x) = sum of exp(x_j / 2), which keeps a record of its calls. */
typedef struct ledger {
    size_t calls, points, gradient_calls;
    double least, greatest, greatest_sum; /* coordinates seen, and sums of a point's */
    int code;
} ledger;

static inline int exponentials(void *user, size_t count, size_t dim, const double *x, double *value,
                               double *gradient)
{
    ledger *seen = user;
    seen->calls++;
    seen->points += count;
    seen->gradient_calls += gradient != NULL;
    for (size_t i = 0; i < count; i++) {
        double sum = 0;
        value[i] = 0;
        for (size_t at = i * dim; at < (i + 1) * dim; at++) {
            const double term = exp(x[at] / 2);
            value[i] += term;
            sum += x[at];
            seen->least = x[at] < seen->least ? x[at] : seen->least;
            seen->greatest = x[at] > seen->greatest ? x[at] : seen->greatest;
            if (gradient) {
                gradient[at] = term / 2;
            }
        }
        seen->greatest_sum = fmax(seen->greatest_sum, sum);
    }
    return seen->code;
}

static inline kdelb_potential *recorded_potential(size_t dim, bool values_only, ledger *seen)
{
    *seen = (ledger){.least = INFINITY, .greatest = -INFINITY, .greatest_sum = -INFINITY};
    const kdelb_potential_options options = {.size = sizeof options, .values_only = values_only};
    kdelb_potential *potential = NULL;
    assert_ok(kdelb_potential_new(dim, exponentials, seen, &options, &potential));
    return potential;
}

/* These free `f`, which the result keeps. */
static inline kdelb_potential *in_box(kdelb_potential *f, kdelb_array lower, kdelb_array upper)
{
    kdelb_potential *restricted = NULL;
    assert_ok(kdelb_potential_box(f, lower, upper, &restricted));
    kdelb_potential_free(f);
    return restricted;
}

static inline kdelb_potential *in_polytope(kdelb_potential *f, kdelb_array a, kdelb_array b)
{
    kdelb_potential *restricted = NULL;
    assert_ok(kdelb_potential_polytope(f, a, b, &restricted));
    kdelb_potential_free(f);
    return restricted;
}

/* A row of doubles, which lives as long as the enclosing block. */
#define ROW(...)                                                                                   \
    kdelb_f64((const double[]){__VA_ARGS__}, 1,                                                    \
              sizeof((const double[]){__VA_ARGS__}) / sizeof(double))

#endif
