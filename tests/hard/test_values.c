#include <stdio.h>

#include "tests/hard/instances.h"

static double next_number(FILE *file)
{
    char word[64];
    assert_int_equal(fscanf(file, "%63s", word), 1);
    return strtod(word, NULL);
}

static double *next_numbers(FILE *file, size_t count)
{
    double *numbers = scratch(count);
    for (size_t i = 0; i < count; i++) {
        numbers[i] = next_number(file);
    }
    return numbers;
}

static void check_reference_row(FILE *file, kdelb_hard_kind kind)
{
    assert_int_equal(fscanf(file, "%*s"), 0);
    const double *head = next_numbers(file, 8);
    const size_t dim = (size_t)head[0];
    instance made = instance_new(kind, dim,
                                 (kdelb_hard_options){
                                     .block_size = (size_t)head[1],
                                     .slope = head[3],
                                     .threshold = head[4],
                                     .radius = head[5],
                                     .smoothing = head[6],
                                     .partition = kdelb_f64(next_numbers(file, dim), 1, dim),
                                 });
    kdelb_potential *part = NULL;
    assert_ok(kdelb_hard_potential(made.hard, (size_t)head[2], &part));
    instance_free(&made);
    const answers got = ask(part, kdelb_f64(next_numbers(file, dim), 1, dim));
    assert_near(got.values[0], head[7], 1e-12);
    for (size_t j = 0; j < dim; j++) {
        assert_near(got.gradients[j], next_number(file), 1e-12);
    }
    kdelb_potential_free(part);
}

TEST(reference_rows)
{
    const char *const names[] = {"",          "strong",     "smooth",       "lipschitz",
                                 "composite", "box_smooth", "box_lipschitz"};
    FILE *file = fopen(TEST_DATA "/hard_potentials.txt", "r");
    assert_non_null(file);
    size_t rows = 0;
    char word[64];
    while (fscanf(file, "%63s", word) == 1) {
        for (kdelb_hard_kind kind = 1; kind <= KINDS; kind++) {
            if (strcmp(word, names[kind]) == 0) {
                check_reference_row(file, kind);
                rows++;
            }
        }
        assert_true(fscanf(file, "%*[^\n]") <= 0);
    }
    assert_int_equal(fclose(file), 0);
    assert_int_equal(rows, 240);
}

static double plain_chain(const instance *made, const double *x)
{
    double before = block_sum(made, x, 0);
    double sum = fabs(before);
    for (size_t block = 1; block <= made->links; block++) {
        const double next = block_sum(made, x, block);
        sum += fmax(fabs(next - before) - made->in_force.threshold, 0);
        before = next;
    }
    return made->in_force.slope * sum;
}

static double plain_norm(const instance *made, const double *x)
{
    return sqrt(dot(x, x, made->dim)) - made->in_force.radius;
}

static double plain_g(const instance *made, const double *x)
{
    return fmax(plain_chain(made, x), plain_norm(made, x));
}

/* From the origin to well past the radius. Every other point is almost constant on each block, so
 * that little of its norm is left around the means. */
static kdelb_array spread_points(const instance *made, size_t count, uint64_t *seed)
{
    const size_t dim = made->dim;
    const kdelb_array points = normal_array(count, dim, 1, seed);
    for (size_t i = 0; i < count; i++) {
        double *x = values_of(points) + i * dim;
        const double *levels = values_of(normal_array(1, made->links + 3, 1, seed));
        for (size_t j = 0; i % 2 && j < dim; j++) {
            const size_t block = (size_t)made->blocks[j];
            x[j] = 1e-9 * x[j] + (block <= made->links ? levels[block] : 0);
        }
        const double reach = 3 * (made->in_force.radius + made->in_force.smoothing);
        const double share = uniform(seed);
        const double norm = sqrt(dot(x, x, dim));
        for (size_t j = 0; j < dim; j++) {
            x[j] = is_box(made->kind) ? share * tanh(x[j]) : x[j] * share * reach / norm;
        }
    }
    return points;
}

/* The answers for g or its envelope alone. */
static answers without_quadratic(const instance *made, kdelb_array points)
{
    const answers got = ask(made->f, points);
    for (size_t at = 0; has_quadratic(made->kind) && at < points.rows * made->dim; at++) {
        const double x = values_of(points)[at];
        got.values[at / made->dim] -= x * x / 2;
        got.gradients[at] -= x;
    }
    return got;
}

enum {
    POINTS = 60
};

/* With y = x - mu s, the answer (v, s) is the envelope's exactly when v = g(y) + mu |s|^2 / 2 and s
 * is a subgradient of g at y. The latter is tried along each block, both ways. */
static void check_optimality(const instance *made, kdelb_array points, answers got, uint64_t *seed,
                             size_t regimes[3])
{
    const size_t dim = made->dim;
    const double mu = made->in_force.smoothing;
    double *y = scratch(2 * dim);
    double *step = y + dim;
    for (size_t i = 0; i < points.rows; i++) {
        const double *x = values_of(points) + i * dim;
        const double *s = got.gradients + i * dim;
        const double tolerance = 1e-12 * (1 + dot(x, x, dim));
        for (size_t j = 0; j < dim; j++) {
            y[j] = x[j] - mu * s[j];
        }
        const double at_prox = plain_g(made, y);
        assert_near(got.values[i], at_prox + mu * dot(s, s, dim) / 2, tolerance);
        const double gap = plain_chain(made, y) - plain_norm(made, y);
        regimes[fabs(gap) < tolerance ? 2 : gap < 0]++;
        for (size_t trial = 0; trial <= 2 * made->links + 1; trial++) {
            double rise = 0;
            for (size_t j = 0; j < dim; j++) {
                const double on_block = (size_t)made->blocks[j] == trial / 2;
                const double move = 1e-3 * (on_block + 0.01 * uniform(seed)) * (trial % 2 ? 1 : -1);
                step[j] = y[j] + move;
                rise += s[j] * move;
            }
            assert_true(plain_g(made, step) >= at_prox + rise - tolerance);
        }
    }
}

static void check_constants(const instance *made, kdelb_array points, answers got)
{
    const size_t dim = made->dim;
    const kdelb_hard_options *p = &made->in_force;
    const double mu = p->smoothing;
    const double steepness = p->slope * sqrt((double)(p->block_size * (4 * made->links + 1)));
    const double lipschitz = is_box(made->kind) ? steepness : fmax(steepness, 1);
    double declared[2];
    assert_ok(kdelb_potential_constants(made->f, &declared[0], &declared[1]));
    assert_relative(declared[0], mu > 0 ? 1 / mu + has_quadratic(made->kind) : 0, 1e-15);
    assert_relative(declared[1], has_quadratic(made->kind) ? 0 : lipschitz, 1e-15);
    for (size_t i = 0; i < points.rows; i++) {
        const double *x = values_of(points) + i * dim;
        const double *s = got.gradients + i * dim;
        const double tolerance = 1e-11 * (1 + dot(x, x, dim));
        assert_true(sqrt(dot(s, s, dim)) <= lipschitz + tolerance);
        const double below = plain_g(made, x) - got.values[i];
        assert_true(below >= -tolerance && below <= mu * lipschitz * lipschitz / 2 + tolerance);
        /* This is convexity when mu is zero, and otherwise convexity with 1 / mu smoothness. */
        for (size_t k = 0; k < points.rows; k++) {
            double floor = got.values[i];
            for (size_t j = 0; j < dim; j++) {
                const double change = got.gradients[k * dim + j] - s[j];
                floor += s[j] * (values_of(points)[k * dim + j] - x[j]) + mu * change * change / 2;
            }
            assert_true(got.values[k] >= floor - tolerance - 1e-11 * fabs(floor));
        }
    }
}

TEST(properties_in_all_three_regimes)
{
    uint64_t seed = 1;
    for (kdelb_hard_kind kind = 1; kind <= KINDS; kind++) {
        size_t regimes[3] = {0};
        for (size_t trial = 0; trial < 12; trial++) {
            const size_t block_size = 1 + trial % 5;
            const size_t dim = block_size * (3 + trial) + trial % block_size;
            instance made = instance_new(
                kind, dim,
                (kdelb_hard_options){.block_size = block_size,
                                     .slope = (trial % 3 ? 0.3 : 1.5) / sqrt((double)dim),
                                     .threshold = trial % 4 ? uniform(&seed) : 1e-7,
                                     .radius = trial % 6 ? 0.1 + 2 * uniform(&seed) : 1e-6,
                                     .smoothing = exp(normal(&seed)),
                                     .seed = trial});
            const kdelb_array points = spread_points(&made, POINTS, &seed);
            const answers got = without_quadratic(&made, points);
            check_optimality(&made, points, got, &seed, regimes);
            check_constants(&made, points, got);
            instance_free(&made);
        }
        const bool is_smoothed = kind == KDELB_HARD_STRONG || kind == KDELB_HARD_SMOOTH;
        assert_true(regimes[0] >= POINTS);
        assert_true(is_box(kind) || regimes[1] >= POINTS);
        assert_true(!is_smoothed || regimes[2] >= POINTS);
    }
}

TEST(long_points_in_any_batch)
{
    uint64_t seed = 2;
    const size_t shapes[][2] = {{9001, 0}, {1003, 30}, {1003, 7}};
    for (kdelb_hard_kind kind = 1; kind <= KINDS; kind++) {
        const size_t *shape = shapes[(size_t)kind % COUNT_OF(shapes)];
        instance made = instance_new(kind, shape[0],
                                     (kdelb_hard_options){.block_size = shape[1], .threshold = 1});
        const kdelb_array points = spread_points(&made, 28, &seed);
        const kdelb_array few = some_rows(points, 0, 2);
        check_constants(&made, few, without_quadratic(&made, few));
        assert_batches_agree(made.f, points);
        instance_free(&made);
    }
}

TEST(blocks_of_one_coordinate)
{
    uint64_t seed = 3;
    instance made = instance_new(KDELB_HARD_BOX_LIPSCHITZ, 9000,
                                 (kdelb_hard_options){.block_size = 1, .threshold = 0.5});
    const kdelb_array points = spread_points(&made, 3, &seed);
    const answers got = ask(made.f, points);
    double *sums = scratch(made.dim);
    for (size_t i = 0; i < points.rows; i++) {
        for (size_t j = 0; j < made.dim; j++) {
            sums[made.blocks[j]] = values_of(points)[i * made.dim + j];
        }
        double expected = fabs(sums[0]);
        for (size_t block = 1; block <= made.links; block++) {
            expected += fmax(fabs(sums[block] - sums[block - 1]) - 0.5, 0);
        }
        assert_relative(got.values[i], made.in_force.slope * expected, 1e-13);
    }
    instance_free(&made);
}

TEST(extreme_points_and_slight_smoothing)
{
    kdelb_hard_options options = {
        .threshold = 1, .slope = 0.1, .smoothing = 1e-30, .partition = ROW(0, 1, 2)};
    instance made = instance_new(KDELB_HARD_SMOOTH, 3, options);
    answers got = ask(made.f, ROW(3e300, 0, -4e300));
    assert_relative(got.values[0], 5e300, 1e-15);
    assert_relative(got.gradients[2], -0.8, 1e-15);
    got = ask(made.f, ROW(1, -0.5, 0));
    assert_relative(got.values[0], 0.15, 1e-15);
    assert_true(got.gradients[0] == 0.2 && got.gradients[1] == -0.1 && got.gradients[2] == 0);
    instance_free(&made);

    options.slope = 10;
    options.smoothing = 1;
    made = instance_new(KDELB_HARD_SMOOTH, 3, options);
    got = ask(made.f, ROW(1e200, -1e200, 0));
    assert_relative(got.values[0], 3e201, 1e-15);
    assert_true(got.gradients[0] == 20 && got.gradients[1] == -10);
    instance_free(&made);

    made = instance_new(KDELB_HARD_BOX_SMOOTH, 3, options);
    got = ask(made.f, kdelb_f64((double[]){1, -1, 1, 1, 0, 1 + 0x1p-52, 1e300, 0, 0}, 3, 3));
    assert_true(isfinite(got.values[0]) && got.values[1] == INFINITY && got.values[2] == INFINITY);
    assert_true(got.gradients[0] > 0 && got.gradients[3] == 0 && got.gradients[6] == 0);
    instance_free(&made);
}

TEST(a_vast_threshold_leaves_the_first_term_exact)
{
    instance made = instance_new(
        KDELB_HARD_BOX_SMOOTH, 4,
        (kdelb_hard_options){.threshold = 1e30, .slope = 0.25, .partition = ROW(0, 1, 2, 3)});
    const answers got = ask(made.f, kdelb_f64((double[]){0.1, 1, -1, 0, -0.75, 1, 1, 0}, 2, 4));
    assert_relative(got.values[0], 0.1 * 0.1 / 2, 1e-15);
    assert_relative(got.values[1], 0.25 * 0.75 - 0.25 * 0.25 / 2, 1e-15);
    assert_memory_equal(got.gradients, ((double[]){0.1, 0, 0, 0, -0.25, 0, 0, 0}),
                        8 * sizeof(double));
    instance_free(&made);
}

RUN_TESTS(CASE(reference_rows), CASE(properties_in_all_three_regimes),
          CASE(long_points_in_any_batch), CASE(blocks_of_one_coordinate),
          CASE(extreme_points_and_slight_smoothing),
          CASE(a_vast_threshold_leaves_the_first_term_exact))
