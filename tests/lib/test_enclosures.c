/* The quick multiprecision routines hold the true value, and are no wider than they say. */
#include "lib/exact/certify.h"
#include "lib/exact/digits.h"
#include "lib/exact/exp_table.h"
#include "lib/exact/reals.h"
#include "tests/support/support.h"

/* Fills every bit, now and then with long runs that provoke carries. */
static void set_random(mpfr_ptr x, long exponent, uint64_t *seed)
{
    const bool has_runs = uniform(seed) < 0.3;
    mpfr_set_ui(x, 0, MPFR_RNDN);
    for (mpfr_prec_t bits = 0; bits <= mpfr_get_prec(x); bits += 32) {
        const double word = has_runs ? round(uniform(seed)) * (0x1p32 - 1) : 0x1p32 * uniform(seed);
        mpfr_add_d(x, x, floor(word), MPFR_RNDZ);
        mpfr_div_2ui(x, x, 32, MPFR_RNDZ);
    }
    mpfr_mul_2si(x, x, exponent, MPFR_RNDZ);
    mpfr_setsign(x, x, uniform(seed) < 0.5, MPFR_RNDZ);
}

static void assert_holds(const interval *x, mpfr_srcptr value)
{
    assert_false(x->is_undefined);
    assert_true(mpfr_lessequal_p(x->low, value) && mpfr_lessequal_p(value, x->high));
}

/* A point, or an interval a few or very many roundings wide. */
static void set_random_interval(interval *x, size_t round, long exponent, uint64_t *seed)
{
    set_random(x->low, exponent, seed);
    mpfr_abs(x->spare, x->low, MPFR_RNDN);
    mpfr_mul_2si(x->spare, x->spare, round % 5 == 0 ? -9 : 2 - mpfr_get_prec(x->low), MPFR_RNDN);
    mpfr_mul_ui(x->spare, x->spare, round % 5 != 1, MPFR_RNDN);
    mpfr_add(x->high, x->low, x->spare, MPFR_RNDU);
}

TEST(tabled_exponentials)
{
    const size_t precisions[] = {63, 127, 191, 255, 511, 1023, 4095};
    uint64_t seed = 1;
    scope call;
    scope_begin(&call, NULL);
    for (size_t k = 0; k < COUNT_OF(precisions); k++) {
        const size_t bits = precisions[k];
        const exp_table *table = NULL;
        interval *x = NULL;
        mpfr_ptr value = NULL;
        assert_ok(exp_table_new(&call, bits, INFINITY, &table));
        assert_ok(intervals_new(&call, 2, bits, &x));
        assert_ok(reals_new(&call, 1, 2 * bits, &value));
        assert_non_null(table);
        for (size_t round = 0; round < 100000 / bits; round++) {
            const long exponent = round % 7 == 0 ? -(long)round : (long)(round % 47) - 6;
            set_random_interval(x, round, exponent, &seed);
            exp_table_apply(table, x + 1, x);
            mpfr_exp(value, x->low, MPFR_RNDN);
            assert_holds(x + 1, value);
            mpfr_exp(value, x->high, MPFR_RNDN);
            assert_holds(x + 1, value);
            assert_true(round % 5 == 0 ||
                        interval_within_ulp(x + 1, bits - 16 - (size_t)long_max(exponent, 0)));
        }
    }
    scope_end(&call, KDELB_OK);
}

TEST(tabled_powers)
{
    uint64_t seed = 4;
    scope call;
    scope_begin(&call, NULL);
    for (size_t bits = 63; bits < 1100; bits = 2 * bits + 1) {
        const exp_table *table = NULL;
        interval *x = NULL;
        mpfr_ptr value = NULL;
        assert_ok(exp_table_new(&call, bits, INFINITY, &table));
        assert_ok(intervals_new(&call, 5, bits, &x));
        assert_ok(reals_new(&call, 2, 2 * bits, &value));
        for (size_t round = 0; round < 200; round++) {
            const double exponent = 3 * normal(&seed);
            set_random_interval(x, round, (long)(50 * normal(&seed)), &seed);
            interval_abs(x, x);
            exp_table_power(table, x + 1, x, exponent, x + 2);
            assert_true(round % 5 == 0 || interval_within_ulp(x + 1, bits - 26));
            mpfr_set_d(value + 1, exponent, MPFR_RNDN);
            mpfr_pow(value, x->low, value + 1, MPFR_RNDN);
            assert_holds(x + 1, value);
            mpfr_pow(value, x->high, value + 1, MPFR_RNDN);
            assert_holds(x + 1, value);
        }
    }
    scope_end(&call, KDELB_OK);
}

TEST(powers_and_other_functions)
{
    const double exponents[] = {0, 1,   -1,  2,    -2,  0.5,  -0.5,
                                7, -13, 2.5, -3.5, 0.3, -0.7, 1e5 + 0.1};
    uint64_t seed = 2;
    scope call;
    scope_begin(&call, NULL);
    for (size_t round = 0; round < 700; round++) {
        const size_t bits = 63 + 128 * (round % 3);
        const double exponent = exponents[round % COUNT_OF(exponents)];
        interval *x = NULL;
        mpfr_ptr value = NULL;
        assert_ok(intervals_new(&call, 5, bits, &x));
        assert_ok(reals_new(&call, 2, 3 * bits, &value));
        set_random_interval(x, round, (long)(round % 11) - 5, &seed);
        interval_abs(x, x);
        interval_power(x + 1, x, exponent);
        interval_sin(x + 2, x);
        interval_expm1(x + 3, x);
        interval_log1p(x + 4, x);
        assert_true(round % 5 == 0 || interval_within_ulp(x + 1, bits - 24));
        mpfr_set_d(value + 1, exponent, MPFR_RNDN);
        for (int is_high = 0; is_high < 2; is_high++) {
            mpfr_srcptr end = is_high ? x->high : x->low;
            mpfr_pow(value, end, value + 1, MPFR_RNDN);
            assert_holds(x + 1, value);
            mpfr_sin(value, end, MPFR_RNDN);
            assert_holds(x + 2, value);
            mpfr_expm1(value, end, MPFR_RNDN);
            assert_holds(x + 3, value);
            mpfr_log1p(value, end, MPFR_RNDN);
            assert_holds(x + 4, value);
        }
    }
    scope_end(&call, KDELB_OK);
}

TEST(an_irrational_value_stays_undefined_when_copied_onto_itself)
{
    scope call;
    scope_begin(&call, NULL);
    interval *x = NULL;
    assert_ok(intervals_new(&call, 1, EXACT, &x));
    interval_set_integer(x, 2);
    interval_power(x, x, 0.5);
    interval_negate(x, x);
    assert_true(x->is_undefined);
    scope_end(&call, KDELB_OK);
}

TEST(fixed_point_dot_products)
{
    uint64_t seed = 3;
    for (size_t round = 0; round < 120; round++) {
        const size_t bits = 20 + 17 * round;
        const size_t length = 1 + round * round % 70;
        scope call;
        scope_begin(&call, NULL);
        digit_vectors vectors;
        mpfr_ptr x = NULL;
        mpfr_ptr sums = NULL;
        assert_ok(digit_vectors_new(&call, 2, length, bits, &vectors));
        assert_ok(reals_new(&call, 2, bits + round % 3 * 40, &x));
        assert_ok(reals_new(&call, 2, 4 * bits + 400, &sums));
        for (size_t k = 0; k < length; k++) {
            set_random(&x[0], 5, &seed);
            set_random(&x[1], -70 - (long)(k * (round % 4) * 13), &seed);
            if (round % 8 == 0) { /* the greatest sum that there can be */
                mpfr_set_si_2exp(&x[0], 1, 5, MPFR_RNDN);
                mpfr_nextbelow(&x[0]);
                mpfr_mul_2si(&x[1], &x[0], -75, MPFR_RNDN);
            }
            digits_set(&vectors, 0, k, &x[0], 5);
            digits_set(&vectors, 1, k, &x[1], -70);
            mpfr_fma(&sums[0], &x[0], &x[1], &sums[0], MPFR_RNDN);
        }
        digits_dot(&vectors, 0, &vectors, 1, -65, &sums[1]);
        mpfr_sub(sums, &sums[0], &sums[1], MPFR_RNDN);
        mpfr_div_ui(sums, sums, length, MPFR_RNDN);
        assert_true(reals_exponent(sums, 1) <= vectors.error - 65);
        assert_true(vectors.error <= 6 - (long)bits);
        scope_end(&call, KDELB_OK);
    }
}

RUN_TESTS(CASE(tabled_exponentials), CASE(tabled_powers), CASE(powers_and_other_functions),
          CASE(an_irrational_value_stays_undefined_when_copied_onto_itself),
          CASE(fixed_point_dot_products))
