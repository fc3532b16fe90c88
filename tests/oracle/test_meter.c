#include "tests/potential/asking.h"

typedef struct watcher {
    size_t calls, rows;
    uint64_t last_round;
    double first_point, last_value;
    kdelb_oracle *to_query;
    int code;
} watcher;

static int watch(void *user, uint64_t round, const kdelb_array *points, const kdelb_array *values)
{
    watcher *seen = user;
    assert_int_equal(points->rows, values->rows);
    seen->calls++;
    seen->rows += points->rows;
    seen->last_round = round;
    seen->first_point = values_of(*points)[0];
    seen->last_value = values_of(*values)[values->rows - 1];
    if (seen->to_query) {
        assert_argument(kdelb_oracle_query(seen->to_query, *points, kdelb_none(), kdelb_none()),
                        "inside one of its own rounds");
    }
    return seen->code;
}

static kdelb_status query(kdelb_oracle *oracle, kdelb_array points)
{
    return kdelb_oracle_query(
        oracle, points, kdelb_f64(scratch(points.rows), points.rows, 1),
        kdelb_f64(scratch(points.rows * points.cols), points.rows, points.cols));
}

static void assert_counts(const kdelb_oracle *oracle, uint64_t rounds, uint64_t queries)
{
    assert_int_equal(kdelb_oracle_rounds(oracle), rounds);
    assert_int_equal(kdelb_oracle_queries(oracle), queries);
}

TEST(budgets_hold_and_refusals_are_free)
{
    ledger asked;
    watcher seen = {0};
    kdelb_oracle *oracle =
        oracle_for(recorded_potential(1, false, &asked),
                   (kdelb_oracle_options){
                       .max_rounds = 2, .max_batch = 3, .observer = watch, .observer_user = &seen});
    const double x[] = {4, 1, 2, 3, NAN};
    assert_refused(query(oracle, kdelb_f64(x, 4, 1)), KDELB_ERROR_LIMIT, "max_batch of 3");
    assert_argument(query(oracle, kdelb_f64(x + 3, 2, 1)), "points has a NaN at row 1");
    assert_ok(query(oracle, kdelb_f64(NULL, 0, 1)));
    assert_counts(oracle, 0, 0);
    assert_ok(query(oracle, kdelb_f64(x, 3, 1)));
    assert_true(seen.last_round == 1 && seen.first_point == 4 && seen.last_value == exp(1));
    assert_ok(kdelb_oracle_query(oracle, kdelb_f64(x, 2, 1), kdelb_none(), kdelb_none()));
    assert_refused(query(oracle, kdelb_f64(x, 1, 1)), KDELB_ERROR_LIMIT, "max_rounds");
    assert_counts(oracle, 2, 5);
    assert_true(asked.calls == 2 && asked.points == 5 && asked.gradient_calls == 1);
    assert_true(seen.calls == 2 && seen.rows == 5 && seen.last_round == 2);
    kdelb_oracle_free(oracle);
}

TEST(built_in_potentials_refuse_bad_points_too)
{
    kdelb_potential *kinds[4];
    const double identity[] = {1, 0, 0, 1};
    assert_ok(kdelb_potential_gaussian(ROW(0, 0), ROW(1), &kinds[0]));
    assert_ok(kdelb_potential_gaussian(ROW(0, 0), kdelb_f64(identity, 2, 2), &kinds[1]));
    assert_ok(kdelb_potential_logistic(ROW(1, 0), ROW(1), INFINITY, &kinds[2]));
    assert_ok(kdelb_potential_box(kinds[2], ROW(0), kdelb_none(), &kinds[3]));
    for (size_t i = 0; i < 4; i++) {
        watcher seen = {0};
        kdelb_oracle *oracle =
            oracle_for(kinds[i], (kdelb_oracle_options){.observer = watch, .observer_user = &seen});
        assert_argument(query(oracle, ROW(1, NAN)), "points has a NaN at row 0, column 1");
        assert_argument(query(oracle, ROW(INFINITY, 1)), "points has an infinity");
        assert_argument(query(oracle, ROW(1, -INFINITY)), "points has an infinity");
        assert_counts(oracle, 0, 0);
        assert_ok(query(oracle, ROW(-1e200, 1)));
        assert_true(seen.calls == 1 && seen.last_value >= 1e200);
        kdelb_oracle_free(oracle);
    }
}

TEST(failing_callbacks)
{
    ledger asked;
    watcher seen = {0};
    kdelb_oracle *oracle =
        oracle_for(recorded_potential(1, false, &asked),
                   (kdelb_oracle_options){.observer = watch, .observer_user = &seen});
    asked.code = 7;
    assert_refused(query(oracle, ROW(1)), KDELB_ERROR_CALLBACK, "callback returned 7");
    assert_counts(oracle, 0, 0);
    asked.code = 0;
    seen.code = -2;
    assert_refused(query(oracle, ROW(1)), KDELB_ERROR_CALLBACK, "observer returned -2 in round 1");
    assert_counts(oracle, 1, 1);
    seen = (watcher){.to_query = oracle};
    assert_ok(query(oracle, ROW(1)));
    assert_counts(oracle, 2, 2);
    kdelb_oracle_free(oracle);
}

TEST(outputs_of_any_layout)
{
    ledger asked;
    kdelb_oracle *oracle =
        oracle_for(recorded_potential(2, false, &asked), (kdelb_oracle_options){0});
    /* Points and values are columns of one table, and the gradients are in Fortran's order. */
    double table[] = {0, 2, -1, 4, 200, -1};
    float gradients[4];
    const kdelb_array points = {table, 2, 2, 3, 1, KDELB_F64, 0};
    const kdelb_array values = {table + 2, 2, 1, 3, 1, KDELB_F64, 0};
    const kdelb_array narrow = {gradients, 2, 2, 1, 2, KDELB_F32, 0};
    assert_refused(kdelb_oracle_query(oracle, points, values, narrow), KDELB_ERROR_RANGE,
                   "gradients");
    table[4] = 6;
    const kdelb_array bad = kdelb_view(KDELB_F32, (float[]){0, NAN}, 1, 2);
    assert_argument(query(oracle, bad), "points has a NaN at row 0, column 1");
    const kdelb_array wide_and_bad = scratch_array(KDELB_MPFR, 1, 2, 80);
    mpfr_set_inf(wide_and_bad.data, 1);
    assert_argument(query(oracle, wide_and_bad), "points has an infinity at row 0, column 0");
    assert_ok(kdelb_oracle_query(oracle, points, values, narrow));
    assert_relative(table[2], 1 + exp(1), 1e-15);
    assert_relative(table[5], exp(2) + exp(3), 1e-15);
    assert_relative(gradients[1], exp(2) / 2, 1e-7);
    assert_relative(gradients[2], exp(1) / 2, 1e-7);
    kdelb_oracle_free(oracle);
}

TEST(bad_arguments)
{
    ledger asked;
    kdelb_potential *f = recorded_potential(2, false, &asked);
    kdelb_oracle *oracle = NULL;
    assert_argument(kdelb_oracle_new(NULL, NULL, NULL, &oracle), "potential is null");
    assert_argument(kdelb_oracle_new(NULL, f, NULL, NULL), "out is null");
    assert_argument(kdelb_oracle_new(NULL, f, &(kdelb_oracle_options){0}, &oracle), "size");
    oracle = oracle_for(f, (kdelb_oracle_options){0});
    double room[6] = {0};
    const kdelb_array none = kdelb_none();
    const kdelb_array point = kdelb_f64(room, 1, 2);
    assert_argument(kdelb_oracle_query(NULL, point, none, none), "oracle is null");
    assert_argument(kdelb_oracle_query(oracle, none, none, none), "points is none");
    assert_argument(kdelb_oracle_query(oracle, kdelb_f64(NULL, 1, 2), none, none), "null");
    assert_argument(kdelb_oracle_query(oracle, ROW(1, 2, 3), none, none), "points is 1 x 3");
    assert_argument(kdelb_oracle_query(oracle, point, ROW(1, 2), none), "values is 1 x 2");
    assert_argument(kdelb_oracle_query(oracle, point, none, ROW(1)), "gradients is 1 x 1");
    assert_argument(kdelb_oracle_query(oracle, point, none, point), "gradients overlaps points");
    assert_argument(
        kdelb_oracle_query(oracle, point, kdelb_f64(room + 3, 1, 1), kdelb_f64(room + 2, 1, 2)),
        "values overlaps gradients");
    assert_refused(kdelb_oracle_query(oracle, point, scratch_array(KDELB_MPFR, 1, 1, 99), none),
                   KDELB_ERROR_UNSUPPORTED, "work in double");
    const kdelb_array vast = {room, (size_t)1 << 44, 2, 0, 1, KDELB_F64, 0};
    assert_refused(kdelb_oracle_query(oracle, vast, none, none), KDELB_ERROR_LIMIT, "memory");
    assert_counts(oracle, 0, 0);
    assert_counts(NULL, 0, 0);
    assert_int_equal(asked.calls, 0);
    kdelb_oracle_free(oracle);
    kdelb_oracle_free(NULL);
}

static void check_differences(kdelb_oracle *oracle, kdelb_array points, double tolerance)
{
    const size_t count = points.rows * points.cols;
    double *gradients = scratch(count);
    double *values = scratch(points.rows);
    assert_ok(kdelb_oracle_query(oracle, points, kdelb_f64(values, points.rows, 1),
                                 kdelb_f64(gradients, points.rows, points.cols)));
    for (size_t at = 0; at < count; at++) {
        const double term = exp(values_of(points)[at] / 2);
        assert_near(gradients[at], term / 2, tolerance);
        values[at / points.cols] -= term;
    }
    for (size_t i = 0; i < points.rows; i++) {
        assert_near(values[i], 0, 1e-13 * (double)points.cols);
    }
}

TEST(differences_take_one_round)
{
    ledger asked;
    watcher seen = {0};
    uint64_t seed = 1;
    kdelb_oracle *oracle = oracle_for(
        recorded_potential(3, true, &asked),
        (kdelb_oracle_options){.max_batch = 35, .observer = watch, .observer_user = &seen});
    check_differences(oracle, normal_array(5, 3, 1, &seed), 1e-9);
    assert_refused(query(oracle, normal_array(6, 3, 1, &seed)), KDELB_ERROR_LIMIT, "42 queries");
    assert_counts(oracle, 1, 35);
    assert_true(asked.calls == 1 && asked.gradient_calls == 0 && seen.rows == 35);
    kdelb_oracle_free(oracle);
}

TEST(a_wide_round_comes_in_pieces)
{
    ledger asked;
    watcher seen = {0};
    uint64_t seed = 1;
    kdelb_oracle *oracle = oracle_for(
        recorded_potential(100, true, &asked),
        (kdelb_oracle_options){.max_rounds = 1, .observer = watch, .observer_user = &seen});
    check_differences(oracle, normal_array(60, 100, 1, &seed), 1e-7);
    assert_counts(oracle, 1, 60 * 201);
    assert_true(seen.calls == 2 && seen.last_round == 1 && seen.rows == 60 * 201);
    kdelb_oracle_free(oracle);
}

TEST(differences_stay_in_the_domain)
{
    ledger asked;
    kdelb_potential *f = in_box(recorded_potential(2, true, &asked), ROW(0), kdelb_none());
    kdelb_oracle *oracle = oracle_for(in_polytope(f, ROW(1, 1), ROW(1)), (kdelb_oracle_options){0});
    const double x[] = {0, 0, 1e-12, 0.3, 0.5, 0.5, 0.25, 0.75 - 1e-7, 5e-6, 1 - 1e-5};
    check_differences(oracle, kdelb_f64(x, 5, 2), 2e-9);
    assert_true(asked.points == 25 && asked.least == 0 && asked.greatest_sum == 1);
    double value = 0;
    double gradient[2] = {1, 1};
    assert_ok(
        kdelb_oracle_query(oracle, ROW(-1, 0), kdelb_f64(&value, 1, 1), kdelb_f64(gradient, 1, 2)));
    assert_true(value == INFINITY && gradient[0] == 0 && gradient[1] == 0);
    assert_ok(kdelb_oracle_query(oracle, ROW(1, 0), kdelb_none(), kdelb_f64(gradient, 1, 2)));
    assert_true(isfinite(gradient[0]) && isnan(gradient[1]));
    kdelb_oracle_free(oracle);

    f = in_box(recorded_potential(1, true, &asked), ROW(0), ROW(1e-8));
    oracle = oracle_for(f, (kdelb_oracle_options){0});
    check_differences(oracle, kdelb_f64((double[]){0, 4e-9, 1e-8}, 3, 1), 1e-6);
    assert_true(asked.points == 9 && asked.greatest == 1e-8);
    kdelb_oracle_free(oracle);
}

RUN_TESTS(CASE(budgets_hold_and_refusals_are_free), CASE(built_in_potentials_refuse_bad_points_too),
          CASE(failing_callbacks), CASE(outputs_of_any_layout), CASE(bad_arguments),
          CASE(differences_take_one_round), CASE(a_wide_round_comes_in_pieces),
          CASE(differences_stay_in_the_domain))
