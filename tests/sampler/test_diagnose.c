#include "tests/sampler/targets.h"

typedef struct verdict {
    double bulk, tail, rhat;
} verdict;

static verdict diagnosed(kdelb_array column, size_t chains)
{
    verdict out;
    assert_ok(kdelb_diagnose(NULL, column, chains, kdelb_f64(&out.bulk, 1, 1),
                             kdelb_f64(&out.tail, 1, 1), kdelb_f64(&out.rhat, 1, 1)));
    return out;
}

/* Stationary, with unit variance. */
static kdelb_array autoregression(size_t length, size_t chains, double rho, uint64_t seed)
{
    const kdelb_array draws = normal_array(length * chains, 1, 1, &seed);
    double *x = draws.data;
    for (size_t at = chains; at < draws.rows; at++) {
        x[at] = rho * x[at - chains] + sqrt(1 - rho * rho) * x[at];
    }
    return draws;
}

TEST(bulk_ess_of_autoregressions)
{
    const double rhos[] = {-0.5, 0, 0.5, 0.9, 0.995};
    for (size_t i = 0; i < COUNT_OF(rhos); i++) {
        const kdelb_array draws = autoregression(rhos[i] < 0.99 ? 20000 : 150000, 4, rhos[i], i);
        const verdict result = diagnosed(draws, 4);
        const double expected = (double)draws.rows * (1 - rhos[i]) / (1 + rhos[i]);
        /* The estimate has a relative error of about 4 / sqrt(ESS). */
        assert_relative(result.bulk, expected, 0.02 + 10 / sqrt(expected));
        assert_near(result.rhat, 1, 0.01);
    }
}

/* A chain that repeats its last value with chance `rho` has that correlation in every indicator. */
TEST(tail_ess_of_a_sticky_chain)
{
    uint64_t seed = 1;
    const double rho = 0.6;
    const kdelb_array draws = normal_array(200000, 1, 1, &seed);
    for (size_t at = 2; at < draws.rows; at++) {
        values_of(draws)[at] = values_of(draws)[uniform(&seed) < rho ? at - 2 : at];
    }
    assert_relative(diagnosed(draws, 2).tail, (double)draws.rows * (1 - rho) / (1 + rho), 0.06);
}

TEST(rhat_flags_chains_that_disagree)
{
    enum {
        SHIFTED,
        NARROWED,
        DRIFTING,
        FAULTS
    };
    for (int fault = 0; fault <= FAULTS; fault++) {
        const kdelb_array draws = autoregression(1000, 4, 0.3, 2);
        double *x = draws.data;
        for (size_t at = 0; at < draws.rows; at++) {
            x[at] += fault == SHIFTED && at % 4 == 0 ? 1 : 0;
            x[at] *= fault == NARROWED && at % 4 == 0 ? 0.3 : 1;
            x[at] += fault == DRIFTING ? 2 * (double)at / (double)draws.rows : 0;
        }
        const double rhat = diagnosed(draws, 4).rhat;
        assert_true(fault == FAULTS ? rhat < 1.005 : rhat > 1.05);
    }
}

TEST(only_ranks_matter_to_ess)
{
    const kdelb_array draws = autoregression(500, 4, 0.7, 3);
    const verdict before = diagnosed(draws, 4);
    for (size_t kind = 0; kind < 2; kind++) {
        const kdelb_array bent = zeros(draws.rows, 1);
        for (size_t at = 0; at < draws.rows; at++) {
            const double x = values_of(draws)[at];
            /* The second crowds the draws into the low bits, far from one outlier. */
            values_of(bent)[at] = kind == 0 ? sinh(100 * x) : 1 + 1e-7 * x;
        }
        size_t least = 0;
        for (size_t at = 0; at < draws.rows; at++) {
            least = values_of(draws)[at] < values_of(draws)[least] ? at : least;
        }
        values_of(bent)[least] = -1e300;
        assert_near(diagnosed(bent, 4).bulk, before.bulk, 0);
        assert_near(diagnosed(bent, 4).tail, before.tail, 0);
    }
}

/* x_t = rho x_(t-1) + e_t in integers, with e from a linear congruential generator. */
static kdelb_array integer_series(size_t length, size_t chains, int64_t thousandths, int64_t levels)
{
    const kdelb_array draws = scratch_array(KDELB_I64, length * chains, 1, 0);
    int64_t *x = draws.data;
    int64_t state = 1;
    for (size_t at = 0; at < draws.rows; at++) {
        state = state * 48271 % 2147483647;
        x[at] =
            (at < chains ? 0 : x[at - chains] * thousandths / 1000) + state % levels - levels / 2;
    }
    return draws;
}

/* The expected values are ArviZ's ess(method="bulk"), ess(method="tail") and rhat(). */
TEST(agreement_with_arviz)
{
    const struct {
        size_t length, chains;
        int64_t thousandths, levels;
        verdict expected;
    } cases[] = {
        {100, 4, 500, 1000001, {102.692303939, 169.102127788, 1.03373756371}},
        {1000, 2, -600, 1000001, {6602.05999133, 1752.421807, 1.00149938037}},
        {200, 3, 0, 31, {613.815920991, 567.489390701, 1.00132359273}},
        {3000, 2, 999, 1000001, {4.83278547025, 40.0304558829, 1.37360116041}},
        {10, 2, 0, 1000001, {11.5300588689, 21.7391304348, 1.13145461219}},
        {101, 4, 900, 1000001, {16.4392449728, 24.9139207991, 1.21847711096}},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const verdict result = diagnosed(
            integer_series(cases[i].length, cases[i].chains, cases[i].thousandths, cases[i].levels),
            cases[i].chains);
        assert_relative(result.bulk, cases[i].expected.bulk, 1e-9);
        assert_relative(result.tail, cases[i].expected.tail, 1e-9);
        assert_relative(result.rhat, cases[i].expected.rhat, 1e-9);
    }
}

TEST(chains_that_do_not_move)
{
    const kdelb_array draws = zeros(400, 1);
    verdict result = diagnosed(draws, 4);
    assert_true(isnan(result.bulk) && isnan(result.tail) && isnan(result.rhat));
    for (size_t at = 0; at < draws.rows; at++) {
        values_of(draws)[at] = (double)(at % 4);
    }
    result = diagnosed(draws, 4);
    assert_true(result.bulk < 8 && result.tail < 8 && result.rhat > 1e6);
}

TEST(columns_threads_and_types)
{
    enum {
        COLS = 9
    };
    const kdelb_array wide = kdelb_f64(autoregression(4000, 2 * COLS, 0.8, 4).data, 8000, COLS);
    double bulk[COLS] = {0};
    float rhat[COLS] = {0};
    assert_ok(kdelb_diagnose(scratch_context((kdelb_context_options){.threads = 3}), wide, 2,
                             kdelb_f64(bulk, COLS, 1), kdelb_none(),
                             kdelb_view(KDELB_F32, rhat, 1, COLS)));
    for (size_t col = 0; col < COLS; col++) {
        const verdict alone =
            diagnosed((kdelb_array){values_of(wide) + col, 8000, 1, COLS, 1, KDELB_F64, 0}, 2);
        assert_true(bulk[col] == alone.bulk && rhat[col] == (float)alone.rhat);
    }
}

TEST(bad_arguments)
{
    const kdelb_array none = kdelb_none();
    const kdelb_array draws = kdelb_f64(autoregression(20, 4, 0, 5).data, 40, 2);
    const kdelb_array out = zeros(1, 2);
    assert_ok(kdelb_diagnose(NULL, draws, 2, none, none, none));
    assert_ok(kdelb_diagnose(NULL, kdelb_f64(NULL, 40, 0), 2, none, none, none));
    assert_argument(kdelb_diagnose(NULL, none, 2, out, none, none), "draws");
    assert_argument(kdelb_diagnose(NULL, kdelb_f64(NULL, 40, 2), 2, out, none, none), "draws");
    assert_argument(kdelb_diagnose(NULL, draws, 0, out, none, none), "chains is 0");
    assert_argument(kdelb_diagnose(NULL, draws, 3, out, none, none), "multiple");
    assert_argument(kdelb_diagnose(NULL, draws, SIZE_MAX, out, none, none), "multiple");
    assert_argument(kdelb_diagnose(NULL, draws, 20, out, none, none), "at least");
    assert_argument(kdelb_diagnose(NULL, zeros(0, 2), 1, out, none, none), "at least");
    assert_argument(kdelb_diagnose(NULL, draws, 2, none, zeros(1, 3), none), "tail_ess");
    assert_argument(kdelb_diagnose(NULL, draws, 2, out, none, out), "overlap");
    assert_argument(kdelb_diagnose(NULL, draws, 2, some_rows(draws, 3, 1), none, none), "overlap");
    assert_refused(kdelb_diagnose(NULL, draws, 2, none, none, scratch_array(KDELB_MPFR, 1, 2, 60)),
                   KDELB_ERROR_UNSUPPORTED, "rhat");
    const kdelb_array endless = {draws.data, (size_t)1 << 32, 2, 0, 1, KDELB_F64, 0};
    assert_refused(kdelb_diagnose(NULL, endless, 2, out, none, none), KDELB_ERROR_LIMIT, "limit");
    values_of(draws)[7] = INFINITY;
    assert_argument(kdelb_diagnose(NULL, draws, 2, out, none, none), "row 3, column 1");
    values_of(draws)[7] = NAN;
    assert_argument(kdelb_diagnose(NULL, draws, 2, out, none, none), "NaN");
}

RUN_TESTS(CASE(bulk_ess_of_autoregressions), CASE(tail_ess_of_a_sticky_chain),
          CASE(rhat_flags_chains_that_disagree), CASE(only_ranks_matter_to_ess),
          CASE(agreement_with_arviz), CASE(chains_that_do_not_move),
          CASE(columns_threads_and_types), CASE(bad_arguments))
