/* Elimination, Cholesky, the tree, gamma variates and the parallel-for. */
#include "lib/call/parallel.h"
#include "lib/exact/eliminate.h"
#include "lib/numeric/cholesky.h"
#include "lib/numeric/random.h"
#include "lib/numeric/tree.h"
#include "tests/support/support.h"

TEST(elimination_agrees_with_cofactors)
{
    scope call;
    scope_begin(&call, NULL);
    interval *exact = NULL;
    assert_ok(intervals_new(&call, 10, EXACT, &exact));
    uint64_t seed = 1;
    for (int round = 0; round < 2000; round++) {
        double a[9];
        for (size_t i = 0; i < 9; i++) {
            a[i] = round % 2 ? floor(3 * uniform(&seed)) - 1 : floor(40 * normal(&seed)) / 8;
            interval_set_double(exact + i, a[i]);
        }
        assert_ok(eliminate(&call, exact, 3, 3, exact + 9));
        assert_near(interval_to_double(exact + 9),
                    a[0] * (a[4] * a[8] - a[5] * a[7]) - a[1] * (a[3] * a[8] - a[5] * a[6]) +
                        a[2] * (a[3] * a[7] - a[4] * a[6]),
                    0);
    }
    scope_end(&call, KDELB_OK);
}

TEST(cholesky_factors_inverts_and_names_a_dependent_column)
{
    double matrix[] = {4, 99, 2, 17};
    assert_int_equal(cholesky(matrix, 2), 2);
    assert_true(matrix[0] == 2 && matrix[1] == 0 && matrix[2] == 1 && matrix[3] == 4);
    cholesky_invert_factor(matrix, 2);
    assert_true(matrix[0] == 0.5 && matrix[2] == -0.125 && matrix[3] == 0.25);
    assert_int_equal(cholesky((double[]){1, 1, 1, 1 + 0x1p-52}, 2), 1);
}

static void check_node(const tree *index, size_t number, size_t leaf_size)
{
    const tree_node node = index->nodes[number];
    const double *box = tree_box(index, number);
    const size_t dim = index->dim;
    for (size_t i = node.first * dim; i < (node.first + node.count) * dim; i++) {
        assert_true(box[i % dim] <= index->points[i] && index->points[i] <= box[dim + i % dim]);
        assert_true(node.child || node.count <= leaf_size || box[i % dim] == box[dim + i % dim]);
    }
    if (node.child) {
        const tree_node *children = index->nodes + node.child;
        assert_true(children[0].count > 0 && children[1].count > 0);
        assert_int_equal(children[0].first, node.first);
        assert_int_equal(children[1].first, node.first + children[0].count);
        assert_int_equal(children[0].count + children[1].count, node.count);
    }
}

TEST(a_tree_partitions_its_points)
{
    enum {
        POINTS = 700,
        LEAF_SIZE = 8
    };
    uint64_t seed = 2;
    for (cloud shape = CLOUD_NORMAL; shape < CLOUD_COUNT; shape++) {
        const size_t dim = 1 + (size_t)shape % 4;
        const tree_input input = {.points = make_points(shape, POINTS, dim, 0, &seed).data,
                                  .dim = dim,
                                  .rows = {.count = POINTS},
                                  .leaf_size = LEAF_SIZE,
                                  .roots = 1};
        scope call;
        scope_begin(&call, NULL);
        tree index;
        assert_ok(tree_build(&call, &input, &index));
        assert_int_equal(index.nodes[0].count, POINTS);
        int uses[POINTS] = {0};
        for (size_t i = 0; i < POINTS; i++) {
            assert_int_equal(uses[index.order[i]]++, 0);
            assert_memory_equal(index.points + i * dim, input.points + index.order[i] * dim,
                                dim * sizeof(double));
        }
        for (size_t number = 0; number < index.node_count; number++) {
            check_node(&index, number, LEAF_SIZE);
        }
        scope_end(&call, KDELB_OK);
    }
}

/* A gamma variate's mean and variance are its shape, and its excess kurtosis is 6 / shape. */
TEST(gamma_variates_have_their_moments)
{
    const double shapes[] = {0.1, 1, 2.5, 300};
    const int count = 100000;
    for (size_t k = 0; k < COUNT_OF(shapes); k++) {
        random_stream stream = random_start(1, k);
        double mean = 0;
        double variance = 0;
        for (int i = 0; i < count; i++) {
            const double value = exp(random_log_gamma(&stream, shapes[k]));
            mean += value / count;
            variance += pow(value - shapes[k], 2) / count;
        }
        assert_near(mean, shapes[k], 5 * sqrt(shapes[k] / count));
        assert_relative(variance, shapes[k], 5 * sqrt((2 + 6 / shapes[k]) / count));
    }
}

/* The earliest failure takes longest, so that later ones are usually recorded before it. */
static kdelb_status fail_late(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)shared;
    (void)workspace;
    for (volatile int spin = 0; task == 40 && spin < 2000000; spin++) {
    }
    REQUIRE(call, task < 40, "task %zu", task);
    return KDELB_OK;
}

TEST(the_earliest_failure_is_reported)
{
    for (size_t threads = 1; threads <= 16; threads++) {
        scope call;
        scope_begin(&call, &(kdelb_context){.threads = threads});
        const job work = {.tasks = 100, .seconds = 1, .run = fail_late};
        assert_refused(scope_end(&call, parallel_for(&call, &work)), KDELB_ERROR_ARGUMENT,
                       "task 40");
    }
}

RUN_TESTS(CASE(elimination_agrees_with_cofactors),
          CASE(cholesky_factors_inverts_and_names_a_dependent_column),
          CASE(a_tree_partitions_its_points), CASE(gamma_variates_have_their_moments),
          CASE(the_earliest_failure_is_reported))
