/* Identities, in exact arithmetic on random shapes. Numbers refer to the paper on KDE's hardness.
 */
#include "tests/schur/shapes.h"

enum {
    TRIALS = 60
};

static void multiply_by_power(mpq_ptr value, mpq_srcptr x, int64_t exponent)
{
    for (int64_t i = 0; i < exponent; i++) {
        mpq_mul(value, value, x);
    }
}

TEST(symmetry_and_homogeneity)
{
    uint64_t seed = 1;
    for (int trial = 0; trial < TRIALS; trial++) {
        const list parts = random_shape(6, 3, &seed);
        const kdelb_schur *schur = schur_of(parts);
        const kdelb_array x = random_ratios(1, parts.count + below(4, &seed), &seed);
        const kdelb_array expected = exact_values(schur, x);
        for (size_t k = 1; k < x.cols; k++) {
            mpq_swap(ratio_at(x, k), ratio_at(x, below(k + 1, &seed)));
        }
        assert_promised(exact_values(schur, x), expected);
        mpq_srcptr factor = ratio_at(random_ratios(1, 1, &seed), 0);
        for (size_t k = 0; k < x.cols; k++) {
            mpq_mul(ratio_at(x, k), ratio_at(x, k), factor);
        }
        multiply_by_power(ratio_at(expected, 0), factor, total_of(parts));
        assert_promised(exact_values(schur, x), expected);
    }
}

/* Corollary 4.5: x^lambda <= s(x) <= dimension x^lambda, for descending x >= 0. */
TEST(the_leading_monomial_bounds_the_value)
{
    uint64_t seed = 2;
    for (int trial = 0; trial < TRIALS; trial++) {
        const list parts = random_shape(6, 3, &seed);
        const kdelb_schur *schur = schur_of(parts);
        const kdelb_array x = scratch_ratios(1, parts.count + below(4, &seed));
        mpq_ptr bound = ratio_at(scratch_ratios(1, 1), 0);
        mpq_set_ui(bound, 1, 1);
        double next = 3;
        for (size_t k = 0; k < x.cols; k++) {
            next *= trial % 4 ? uniform(&seed) : 1;
            mpq_set_d(ratio_at(x, k), next);
            multiply_by_power(bound, ratio_at(x, k), parts.at[k]);
        }
        mpq_srcptr value = ratio_at(exact_values(schur, x), 0);
        assert_true(mpq_cmp(bound, value) <= 0);
        const kdelb_array dimension = scratch_ratios(1, 1);
        assert_ok(kdelb_schur_dimension(schur, x.cols, dimension));
        mpq_mul(bound, bound, ratio_at(dimension, 0));
        assert_true(trial % 4 ? mpq_cmp(value, bound) <= 0 : mpq_equal(value, bound));
    }
}

/* Proposition 6.1, with the paper's ascending parts: a variable of zero removes a part of zero,
 * and makes the value zero if there is none. */
TEST(a_zero_variable_drops_out)
{
    uint64_t seed = 3;
    for (int trial = 0; trial < TRIALS; trial++) {
        const list descending = random_shape(4, 2, &seed);
        list parts = {.count = descending.count + below(2, &seed)};
        for (size_t i = 0; i < parts.count; i++) {
            parts.at[i] = descending.at[parts.count - 1 - i];
        }
        const kdelb_array x = random_ratios(1, parts.count, &seed);
        mpq_set_ui(ratio_at(x, 0), 0, 1);
        const kdelb_array rest = kdelb_view(KDELB_MPQ, ratio_at(x, 1), 1, x.cols - 1);
        const kdelb_array expected =
            parts.at[0] ? scratch_ratios(1, 1) : exact_values(schur_of(descending), rest);
        for (size_t i = 0; i < COUNT_OF(EVERY_METHOD); i++) {
            assert_promised(evaluated(schur_of(parts), EVERY_METHOD[i], x, KDELB_MPQ, 0), expected);
            assert_promised(evaluated(schur_of(parts), EVERY_METHOD[i], x, KDELB_F64, 0), expected);
        }
    }
}

/* Adds s(x) s(y) for each way to extend a shape by `cells` more; x and y are the two rows. */
static void add_shapes(list parts, int64_t cells, kdelb_array rows, mpq_ptr total)
{
    if (cells == 0) {
        const kdelb_array values = exact_values(schur_of(parts), rows);
        mpq_mul(ratio_at(values, 0), ratio_at(values, 0), ratio_at(values, 1));
        mpq_add(total, total, ratio_at(values, 0));
        return;
    }
    const int64_t most = parts.count > 0 ? parts.at[parts.count - 1] : cells;
    parts.count++;
    for (int64_t part = 1; part <= most && part <= cells; part++) {
        parts.at[parts.count - 1] = part;
        add_shapes(parts, cells - part, rows, total);
    }
}

/* The sum of s(x) s(y) over all shapes is the product of 1 / (1 - x_i y_j), degree by degree. */
TEST(the_cauchy_identity)
{
    enum {
        DEGREE = 11,
        VARIABLES = 5
    };
    uint64_t seed = 4;
    const kdelb_array rows = random_ratios(2, VARIABLES, &seed);
    const kdelb_array series = scratch_ratios(DEGREE + 1, 1);
    mpq_ptr term = ratio_at(scratch_ratios(1, 1), 0);
    mpq_set_ui(ratio_at(series, 0), 1, 1);
    for (size_t pair = 0; pair < VARIABLES * VARIABLES; pair++) {
        for (size_t k = 1; k <= DEGREE; k++) {
            mpq_mul(term, ratio_at(rows, pair / VARIABLES),
                    ratio_at(rows, VARIABLES + pair % VARIABLES));
            mpq_mul(term, term, ratio_at(series, k - 1));
            mpq_add(ratio_at(series, k), ratio_at(series, k), term);
        }
    }
    const kdelb_array sums = scratch_ratios(DEGREE + 1, 1);
    for (size_t degree = 0; degree <= DEGREE; degree++) {
        add_shapes((list){0}, (int64_t)degree, rows, ratio_at(sums, degree));
    }
    assert_int_not_equal(mpq_sgn(ratio_at(series, DEGREE)), 0);
    assert_promised(sums, series);
}

static kdelb_array powers_of(kdelb_array q, size_t variables)
{
    const kdelb_array x = scratch_ratios(q.rows, variables);
    for (size_t i = 0; i < q.rows * variables; i++) {
        mpq_set_ui(ratio_at(x, i), 1, 1);
        multiply_by_power(ratio_at(x, i), ratio_at(q, i / variables), (int64_t)(i % variables));
    }
    return x;
}

/* Proposition 4.4, and its limits at 0, 1 and -1. */
TEST(the_principal_specialisation_is_the_value_at_powers)
{
    const double values[] = {0,    1,    -1,          0.5,         -0.75,
                             1.25, -1.1, 1 + 0x1p-52, 0x1p-53 - 1, -1 - 0x1p-20};
    const kdelb_array q = converted(kdelb_f64(values, COUNT_OF(values), 1), KDELB_MPQ, 0);
    const kdelb_type types[] = {KDELB_F64, KDELB_MPFR, KDELB_MPQ};
    uint64_t seed = 5;
    for (int trial = 0; trial < 2 * TRIALS; trial++) {
        const kdelb_schur *schur = schur_of(trial ? random_shape(5, 3, &seed) : (list){0});
        const size_t variables = below(9, &seed);
        mpq_set_si(ratio_at(q, 3), 2, 3);
        const kdelb_array expected = exact_values(schur, powers_of(q, variables));
        for (size_t i = 0; i < COUNT_OF(types); i++) {
            const kdelb_array out = scratch_array(types[i], q.rows, 1, 150);
            assert_ok(kdelb_schur_principal(schur, variables, q, out));
            assert_promised(out, expected);
        }
        /* Without the fraction, doubles hold q exactly and can serve. */
        mpq_set_si(ratio_at(q, 3), 1, 2);
        const kdelb_array out = scratch_array(KDELB_F64, q.rows, 1, 0);
        assert_ok(kdelb_schur_principal(schur, variables, q, out));
        assert_promised(out, exact_values(schur, powers_of(q, variables)));
    }
}

TEST(the_principal_specialisation_takes_any_size)
{
    /* In endlessly many variables, (2, 1) gives q / ((1 - q)^2 (1 - q^3)). */
    const kdelb_schur *schur = schur_of(LIST(2, 1));
    float out[2] = {0};
    assert_ok(kdelb_schur_principal(schur, (size_t)1 << 60, kdelb_f64((double[]){0.5, -0.5}, 1, 2),
                                    kdelb_view(KDELB_F32, out, 1, 2)));
    assert_relative(out[0], 16.0 / 7, 0x1p-23);
    assert_relative(out[1], -16.0 / 81, 0x1p-23);

    schur = schur_of(staircase(24));
    const kdelb_array q = scratch_ratios(1, 1);
    mpq_set_si(ratio_at(q, 0), -3, 2);
    const kdelb_array exact = scratch_ratios(1, 1);
    assert_ok(kdelb_schur_principal(schur, 27, q, exact));
    assert_promised(exact, exact_values(schur, powers_of(q, 27)));
}

RUN_TESTS(CASE(symmetry_and_homogeneity), CASE(the_leading_monomial_bounds_the_value),
          CASE(a_zero_variable_drops_out), CASE(the_cauchy_identity),
          CASE(the_principal_specialisation_is_the_value_at_powers),
          CASE(the_principal_specialisation_takes_any_size))
