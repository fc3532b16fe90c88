/* Appendix A's decisions, against the least distance itself. */
#include "tests/reduction/points.h"

static size_t least_distance(kdelb_array x, kdelb_array y)
{
    size_t least = SIZE_MAX;
    for (size_t at = 0; at < x.rows * y.rows; at++) {
        const size_t distance = distance_of(x, at / y.rows, y, at % y.rows);
        least = distance < least ? distance : least;
    }
    return least;
}

/* With the library's oracle, and with one that errs as far as it may towards the wrong answer. */
static void check_decision(kdelb_array x, kdelb_array y, size_t near_distance, size_t far_distance,
                           int32_t expected)
{
    int32_t answer = -1;
    assert_ok(kdelb_decide_near(NULL, NULL, NULL, x, y, near_distance, far_distance, &answer));
    assert_int_equal(answer, expected);
    test_oracle oracle = {.error = expected ? -1 : 1};
    answer = -1;
    assert_ok(kdelb_decide_near(NULL, erring_oracle, &oracle, x, y, near_distance, far_distance,
                                &answer));
    assert_int_equal(answer, expected);
    assert_int_equal(oracle.calls, near_distance < x.cols);
}

TEST(exact_and_approximate_decisions_on_random_points)
{
    uint64_t seed = 1;
    for (size_t round = 0; round < 24; round++) {
        const size_t dim = 1 + 3 * round;
        const kdelb_array x = whole_points(1 + round % 7, dim, 1, &seed);
        const kdelb_array y = whole_points(1 + round * round % 31, dim, 1, &seed);
        const size_t least = least_distance(x, y);
        for (size_t near_distance = 0; near_distance <= dim; near_distance += 1 + dim / 16) {
            check_decision(x, y, near_distance, near_distance + 1, least <= near_distance);
            check_decision(x, y, near_distance,
                           least <= near_distance ? 2 * near_distance + 1 : least,
                           least <= near_distance);
        }
        check_decision(x, y, least, least + 1, 1);
        check_decision(x, y, least, SIZE_MAX, 1);
        free_scratch(NULL);
    }
}

/* The sums come nearest the threshold when every source is just too far, or one is just near enough
 * and the others add nothing. The near target is last, which the paper's fixed row would miss. */
TEST(the_tightest_instances)
{
    enum {
        DIM = 60,
        COUNT = 200
    };
    for (size_t near_distance = 0; near_distance < 30; near_distance += 7) {
        const kdelb_array x = scratch_array(KDELB_F64, 2, DIM, 0);
        const kdelb_array y = scratch_array(KDELB_F64, COUNT, DIM, 0);
        for (size_t axis = 0; axis < DIM; axis++) {
            values_of(x)[axis] = axis > DIM - near_distance - 2;
            values_of(x)[DIM + axis] = axis <= near_distance;
        }
        check_decision(x, y, near_distance, near_distance + 1, 0);
        values_of(x)[DIM] = 0;
        for (size_t at = DIM; at < (size_t)COUNT * DIM; at++) {
            values_of(y)[at] = 1;
        }
        check_decision(x, y, near_distance, near_distance + 1, 1);
    }
}

/* 1 + 20 + 190 look-ups are fewer than a quarter of the sources, which repeat. */
TEST(small_balls_are_searched_directly)
{
    uint64_t seed = 2;
    const kdelb_array y = whole_points(900, 20, 1, &seed);
    memcpy(y.data, values_of(y) + 20 * 450, sizeof(double) * 20 * 450);
    size_t seen[4] = {0};
    for (size_t round = 0; round < 60; round++) {
        const kdelb_array x = whole_points(2, 20, 1, &seed);
        if (round % 4 == 0) {
            memcpy(values_of(x) + 20, values_of(y) + 20 * round, sizeof(double) * 20);
            values_of(x)[39] = round % 8 ? 1 - values_of(x)[39] : values_of(x)[39];
        }
        const size_t least = least_distance(x, y);
        seen[least < 3 ? least : 3]++;
        for (size_t radius = 0; radius <= 2; radius++) {
            int32_t answer = -1;
            assert_ok(kdelb_decide_near(NULL, NULL, NULL, x, y, radius, radius + 1, &answer));
            assert_int_equal(answer, least <= radius);
        }
    }
    assert_true(seen[0] && seen[1] && seen[2] && seen[3]);
}

TEST(bad_and_empty_arguments)
{
    const kdelb_status argument = KDELB_ERROR_ARGUMENT;
    double values[] = {0, 1, 1, 0};
    const kdelb_array x = kdelb_f64(values, 2, 2);
    int32_t answer = -1;
    assert_ok(kdelb_decide_near(NULL, NULL, NULL, x, kdelb_f64(NULL, 0, 2), 5, 6, &answer));
    assert_int_equal(answer, 0);
    assert_refused(kdelb_decide_near(NULL, NULL, NULL, x, x, 0, 1, NULL), argument, "answer");
    assert_refused(kdelb_decide_near(NULL, NULL, NULL, x, x, 1, 1, &answer), argument,
                   "far_distance is 1");
    assert_refused(kdelb_decide_near(NULL, NULL, NULL, x, kdelb_none(), 0, 1, &answer), argument,
                   "y is none");
    assert_refused(kdelb_decide_near(NULL, NULL, NULL, x, kdelb_f64(values, 4, 1), 0, 1, &answer),
                   argument, "dimension");
    assert_refused(
        kdelb_decide_near(NULL, erring_oracle, &(test_oracle){.code = 3}, x, x, 0, 1, &answer),
        KDELB_ERROR_CALLBACK, "returned 3");
    kdelb_array wide = kdelb_f64(values, 2, 600000);
    wide.row_stride = wide.col_stride = 0;
    assert_refused(kdelb_decide_near(NULL, NULL, NULL, wide, wide, 599998, 599999, &answer),
                   KDELB_ERROR_LIMIT, "bits");
    values[3] = 2;
    assert_refused(kdelb_decide_near(NULL, NULL, NULL, x, x, 0, 1, &answer), argument,
                   "x is 2 at row 1, column 1");
    values[3] = INFINITY;
    assert_refused(kdelb_decide_near(NULL, NULL, NULL, x, x, 0, 1, &answer), argument, "infinity");
}

RUN_TESTS(CASE(exact_and_approximate_decisions_on_random_points), CASE(the_tightest_instances),
          CASE(small_balls_are_searched_directly), CASE(bad_and_empty_arguments))
