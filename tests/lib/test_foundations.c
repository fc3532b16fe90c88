/* Intervals, random bits and the exponential's polynomials, each against an outside truth. */
#include "lib/exact/certify.h"
#include "lib/numeric/random.h"
#include "lib/vector/exp_polynomial.h"
#include "tests/support/support.h"

TEST(intervals_enclose_the_exact_result)
{
    const struct {
        void (*enclose)(interval *, const interval *, const interval *);
        void (*exact)(mpq_ptr, mpq_srcptr, mpq_srcptr);
    } operations[] = {{interval_add, mpq_add},
                      {interval_subtract, mpq_sub},
                      {interval_multiply, mpq_mul},
                      {interval_divide, mpq_div}};
    scope call;
    scope_begin(&call, NULL);
    interval *x = NULL;
    assert_ok(intervals_new(&call, 3, 20, &x));
    mpq_ptr inside = scratch_array(KDELB_MPQ, 3, 1, 0).data;
    uint64_t seed = 1;
    for (size_t round = 0; round < 40000; round++) {
        for (size_t i = 0; i < 2; i++) {
            const double value = normal(&seed);
            mpq_set_d(inside + i, value);
            interval_set_double(x + i, value);
            mpfr_sub_d(x[i].low, x[i].low, pow(uniform(&seed), 8), MPFR_RNDD);
            mpfr_add_d(x[i].high, x[i].high, pow(uniform(&seed), 8), MPFR_RNDU);
        }
        const size_t second = round % 5 > 0;
        const bool divides_by_zero =
            round % 4 == 3 && mpfr_sgn(x[second].low) <= 0 && mpfr_sgn(x[second].high) >= 0;
        interval *out = x + round % 3;
        operations[round % 4].enclose(out, x, x + second);
        operations[round % 4].exact(inside + 2, inside, inside + second);
        assert_int_equal(out->is_undefined, divides_by_zero);
        assert_true(divides_by_zero || (mpfr_cmp_q(out->low, inside + 2) <= 0 &&
                                        mpfr_cmp_q(out->high, inside + 2) >= 0));
    }
    scope_end(&call, KDELB_OK);
}

TEST(philox_gives_its_known_answer)
{
    const uint64_t known[] = {0x16554d9eca36314cU, 0xdb20fe9d672d0fdcU, 0xd7e772cee186176bU,
                              0x7e68b68aec7ba23bU};
    random_stream stream = random_start(0, 0);
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        assert_true(random_bits(&stream) == known[i]);
    }
}

/* Rounding the coefficients, whose terms sum to under a half, adds at most 2^-54. */
TEST(exp_polynomials_are_within_their_errors)
{
    MPFR_DECL_INIT(sum, 200);
    MPFR_DECL_INIT(power, 200);
    const double reach = strcmp(kdelb_cpu_path(), "avx512") == 0 ? 0.5 / EXP_TABLE_SIZE : 0.5;
    for (int digits = 1; digits < 19; digits++) {
        const exp_polynomial *row = exp_polynomial_within(pow(10, -digits));
        for (int step = -100; step <= 100; step++) {
            const double f = reach * step / 100;
            mpfr_set_zero(sum, 1);
            for (int j = row->degree - 1; j >= 0; j--) {
                mpfr_add_d(sum, sum, row->coefficients[j], MPFR_RNDN);
                mpfr_mul_d(sum, sum, f, MPFR_RNDN);
            }
            mpfr_add_ui(sum, sum, 1, MPFR_RNDN);
            mpfr_set_d(power, f, MPFR_RNDN);
            mpfr_exp2(power, power, MPFR_RNDN);
            mpfr_sub(sum, sum, power, MPFR_RNDN);
            assert_near(mpfr_get_d(sum, MPFR_RNDN), 0, row->error * exp2(f) + 0x1p-54);
        }
    }
}

static void assert_encloses(const interval *x, mpfr_srcptr value)
{
    assert_true(!x->is_undefined && mpfr_lessequal_p(x->low, value) &&
                mpfr_lessequal_p(value, x->high));
}

TEST(functions_of_intervals_enclose_their_values)
{
    const double exponents[] = {0.5, -1.5, 3, -2, 0.37, -4.1};
    scope call;
    scope_begin(&call, NULL);
    interval *x = NULL;
    assert_ok(intervals_new(&call, 2, 12, &x));
    MPFR_DECL_INIT(point, 200);
    MPFR_DECL_INIT(value, 200);
    uint64_t seed = 2;
    for (size_t round = 0; round < 1200; round++) {
        mpfr_set_d(point, exp(2 * normal(&seed)), MPFR_RNDN);
        interval_set_mpfr(x, point);
        interval_exp(x + 1, x);
        mpfr_exp(value, point, MPFR_RNDN);
        assert_encloses(x + 1, value);
        interval_log(x + 1, x);
        mpfr_log(value, point, MPFR_RNDN);
        assert_encloses(x + 1, value);
        interval_log_gamma(x + 1, x);
        mpfr_lngamma(value, point, MPFR_RNDN);
        assert_encloses(x + 1, value);
        interval_power(x, x, exponents[round % COUNT_OF(exponents)]);
        mpfr_set_d(value, exponents[round % COUNT_OF(exponents)], MPFR_RNDN);
        mpfr_pow(value, point, value, MPFR_RNDN);
        assert_encloses(x, value);
    }
    scope_end(&call, KDELB_OK);
}

/* (1/3 + tiny) - 1/3, which cancels as many bits as `tiny` is small, and for ever if it is zero. */
static kdelb_status attempt_cancellation(scope *call, const void *problem, size_t bits, bool *met)
{
    const double tiny = *(const double *)problem;
    interval *x = NULL;
    TRY(intervals_new(call, 2, bits, &x));
    interval_set_integer(x, 1);
    interval_divide_double(x, x, 3);
    interval_add_double(x + 1, x, tiny);
    interval_subtract(x + 1, x + 1, x);
    *met = interval_within_ulp(x + 1, 53);
    assert_true(!*met || interval_to_double(x + 1) == tiny);
    return KDELB_OK;
}

TEST(certify_raises_precision_and_knows_when_to_stop)
{
    scope call;
    scope_begin(&call, NULL);
    assert_ok(certify(&call, 53, attempt_cancellation, &(double){1e-300}));
    assert_ok(certify(&call, EXACT, attempt_cancellation, &(double){0}));
    assert_refused(scope_end(&call, certify(&call, 53, attempt_cancellation, &(double){0})),
                   KDELB_ERROR_ACCURACY, "working precision");
}

RUN_TESTS(CASE(functions_of_intervals_enclose_their_values),
          CASE(certify_raises_precision_and_knows_when_to_stop),
          CASE(intervals_enclose_the_exact_result), CASE(philox_gives_its_known_answer),
          CASE(exp_polynomials_are_within_their_errors))
