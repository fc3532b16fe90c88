#include "tests/potential/asking.h"

enum {
    DIM = 5,
    FACES = 70,
    POINTS = 300
};

static bool is_within(const double *x, const double *lower, double upper, kdelb_array a,
                      const double *b)
{
    bool inside = true;
    for (size_t axis = 0; axis < DIM; axis++) {
        inside = inside && x[axis] >= lower[axis] && x[axis] <= upper;
    }
    for (size_t face = 0; face < a.rows; face++) {
        double height = 0;
        for (size_t axis = 0; axis < DIM; axis++) {
            height += values_of(a)[face * DIM + axis] * x[axis];
        }
        inside = inside && height <= b[face];
    }
    return inside;
}

TEST(restrictions_intersect_and_hide_outside_points)
{
    uint64_t seed = 1;
    const kdelb_array a = normal_array(FACES, DIM, 1, &seed);
    const kdelb_array points = normal_array(POINTS, DIM, 1, &seed);
    double b[FACES];
    for (size_t face = 0; face < FACES; face++) {
        b[face] = 4 + uniform(&seed);
    }
    ledger seen;
    kdelb_potential *f = recorded_potential(DIM, false, &seen);
    const answers free_answers = ask(f, points);
    f = in_box(f, ROW(-1, -INFINITY, -3, -3, -1.5), ROW(3));
    f = in_polytope(f, some_rows(a, 0, 30), kdelb_f64(b, 30, 1));
    f = in_box(f, ROW(-2), ROW(1.5));
    f = in_polytope(f, some_rows(a, 30, FACES - 30), kdelb_f64(b + 30, 1, FACES - 30));
    f = in_polytope(f, kdelb_f64(NULL, 0, DIM), kdelb_f64(NULL, 0, 1));
    seen = (ledger){0};
    const answers got = ask(f, points);
    size_t inside = 0;
    for (size_t i = 0; i < POINTS; i++) {
        const bool is_inside =
            is_within(values_of(points) + i * DIM, (double[]){-1, -2, -2, -2, -1.5}, 1.5, a, b);
        inside += is_inside;
        assert_true(got.values[i] == (is_inside ? free_answers.values[i] : INFINITY));
        for (size_t at = i * DIM; at < (i + 1) * DIM; at++) {
            assert_true(got.gradients[at] == (is_inside ? free_answers.gradients[at] : 0));
        }
    }
    assert_in_range(inside, POINTS / 5, POINTS / 2);
    assert_int_equal(seen.calls, 1);
    assert_int_equal(seen.points, inside);
    assert_batches_agree(f, points);
    kdelb_potential_free(f);
}

TEST(built_in_formulas_with_few_or_many_points_outside)
{
    uint64_t seed = 2;
    const kdelb_array points = normal_array(POINTS, DIM, 1, &seed);
    const kdelb_array a = normal_array(9, DIM, 1, &seed);
    const double b[9] = {1, 1, 1, 1, 1, 1, 1, 1, 1};
    const double no_floor[DIM] = {-INFINITY, -INFINITY, -INFINITY, -INFINITY, -INFINITY};
    kdelb_potential *f = NULL;
    assert_ok(kdelb_potential_gaussian(normal_array(1, DIM, 1, &seed), ROW(2), &f));
    const answers free_answers = ask(f, points);
    for (size_t faces = 1; faces <= a.rows; faces++) {
        f = in_polytope(f, some_rows(a, faces - 1, 1), ROW(1));
        const answers got = ask(f, points);
        for (size_t at = 0; at < (size_t)POINTS * DIM; at++) {
            const size_t i = at / DIM;
            const bool is_inside = is_within(values_of(points) + i * DIM, no_floor, INFINITY,
                                             some_rows(a, 0, faces), b);
            assert_true(got.values[i] == (is_inside ? free_answers.values[i] : INFINITY));
            assert_true(got.gradients[at] == (is_inside ? free_answers.gradients[at] : 0));
        }
    }
    kdelb_potential_free(f);
}

TEST(the_boundary_is_inside_and_its_neighbour_is_not)
{
    ledger seen;
    kdelb_potential *f = in_box(recorded_potential(2, false, &seen), ROW(0), kdelb_none());
    f = in_polytope(f, ROW(1, 1), ROW(1));
    assert_true(isfinite(ask(f, ROW(0, 1)).values[0]));
    assert_true(isfinite(ask(f, ROW(0.25, 0.75)).values[0]));
    assert_true(isinf(ask(f, ROW(-0x1p-1074, 0.5)).values[0]));
    assert_true(isinf(ask(f, ROW(0x1p-52, 1)).values[0]));
    assert_int_equal(seen.calls, 2);
    kdelb_potential_free(f);
}

TEST(bad_domains)
{
    ledger seen;
    kdelb_potential *f = in_box(recorded_potential(2, false, &seen), kdelb_none(), ROW(5));
    kdelb_potential *out = f;
    const kdelb_array none = kdelb_none();
    assert_argument(kdelb_potential_box(NULL, none, none, &out), "f is null");
    assert_null(out);
    assert_argument(kdelb_potential_box(f, none, none, NULL), "out is null");
    assert_argument(kdelb_potential_box(f, ROW(0, 0, 0), none, &out), "lower is 1 x 3");
    assert_argument(kdelb_potential_box(f, none, ROW(1, NAN), &out), "upper has a NaN at column 1");
    assert_argument(kdelb_potential_box(f, ROW(0, 2), ROW(1), &out), "empty at column 1");
    assert_argument(kdelb_potential_box(f, ROW(1), ROW(1, 2), &out), "flat at column 0");
    assert_argument(kdelb_potential_box(f, ROW(6), ROW(7), &out), "met with that of f, is empty");
    assert_argument(kdelb_potential_box(f, ROW(INFINITY), none, &out), "empty");
    assert_argument(kdelb_potential_polytope(NULL, ROW(1, 1), ROW(1), &out), "f is null");
    assert_argument(kdelb_potential_polytope(f, ROW(1, 1), ROW(1), NULL), "out is null");
    assert_argument(kdelb_potential_polytope(f, none, ROW(1), &out), "a is none");
    assert_argument(kdelb_potential_polytope(f, ROW(1, 1, 1), ROW(1), &out), "a is 1 x 3");
    assert_argument(kdelb_potential_polytope(f, ROW(1, 1), ROW(1, 2), &out), "b is 1 x 2");
    assert_argument(kdelb_potential_polytope(f, ROW(1, NAN), ROW(1), &out), "a has a NaN");
    assert_argument(kdelb_potential_polytope(f, ROW(1, 1), ROW(INFINITY), &out), "b has an inf");
    const kdelb_array vast = {(double[]){1}, (size_t)1 << 44, 2, 0, 0, KDELB_F64, 0};
    const kdelb_array side = {(double[]){1}, (size_t)1 << 44, 1, 0, 0, KDELB_F64, 0};
    assert_refused(kdelb_potential_polytope(f, vast, side, &out), KDELB_ERROR_LIMIT, "memory");
    kdelb_potential_free(f);
}

RUN_TESTS(CASE(restrictions_intersect_and_hide_outside_points),
          CASE(built_in_formulas_with_few_or_many_points_outside),
          CASE(the_boundary_is_inside_and_its_neighbour_is_not), CASE(bad_domains))
