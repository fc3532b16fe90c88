/* Calls that continue, calls that are cut short, and bad arguments. */
#include "tests/sampler/targets.h"

enum {
    DIM = 3,
    ROWS = 300,
    METHODS = KDELB_SAMPLER_PROXIMAL_REJECTION + 1
};

/* A gamma density on a box warps the chains' coordinates. Langevin dynamics needs all of R^d. */
static kdelb_potential *potential_for(kdelb_sampler_method method, product *target)
{
    const bool is_free =
        method == KDELB_SAMPLER_PICARD_LANGEVIN || method == KDELB_SAMPLER_PICARD_UNDERDAMPED;
    *target = (product){is_free ? normal_law : gamma_law, .shape = 3, .dim = DIM, .spread = 2,
                        .values_only = method == KDELB_SAMPLER_HMC};
    kdelb_potential *f = product_potential(target);
    return is_free ? f : in_box(f, ROW(0), ROW(30));
}

static kdelb_sampler_options options_for(kdelb_sampler_method method)
{
    return (kdelb_sampler_options){.method = method, .chains = 5, .window = 6, .seed = 11};
}

static kdelb_array in_one_call(kdelb_sampler_method method)
{
    product target;
    return sample(potential_for(method, &target), options_for(method), ROWS / 5).draws;
}

TEST(later_calls_continue)
{
    for (kdelb_sampler_method method = 0; method < METHODS; method++) {
        product target;
        kdelb_sampler *sampler = sampler_for(potential_for(method, &target), options_for(method));
        const kdelb_array draws = zeros(ROWS, DIM);
        for (size_t done = 0, count = 0; done < ROWS; done += count++) {
            assert_ok(kdelb_sampler_draw(sampler, some_rows(draws, done, count)));
            assert_int_equal(report_of(sampler).draws, count);
        }
        kdelb_sampler_free(sampler);
        assert_memory_equal(draws.data, in_one_call(method).data, sizeof(double[ROWS][DIM]));
    }
}

static int fail_now_and_then(void *user, uint64_t round, const kdelb_array *points,
                             const kdelb_array *values)
{
    (void)user;
    (void)points;
    (void)values;
    return round % 97 == 10;
}

TEST(a_call_that_fails_can_be_taken_up)
{
    for (kdelb_sampler_method method = 0; method < METHODS; method++) {
        product target;
        kdelb_oracle *oracle = oracle_for(potential_for(method, &target),
                                          (kdelb_oracle_options){.observer = fail_now_and_then});
        kdelb_sampler *sampler = sampler_on(oracle, options_for(method));
        const kdelb_array draws = zeros(ROWS, DIM);
        size_t calls = 0;
        for (size_t done = 0; done < ROWS; done += report_of(sampler).draws) {
            const kdelb_status status =
                kdelb_sampler_draw(sampler, some_rows(draws, done, ROWS - done));
            assert_true(status == KDELB_OK || status == KDELB_ERROR_CALLBACK);
            assert_in_range(++calls, 1, 1000);
        }
        kdelb_sampler_free(sampler);
        assert_true(calls > 1);
        assert_memory_equal(draws.data, in_one_call(method).data, sizeof(double[ROWS][DIM]));
    }
}

TEST(the_round_budget_keeps_the_draws_before_it)
{
    for (kdelb_sampler_method method = 0; method < METHODS; method++) {
        product target;
        const run whole = sample(potential_for(method, &target), options_for(method), ROWS / 5);
        const kdelb_oracle_options budget = {.max_rounds =
                                                 (whole.info.warmup_rounds + whole.rounds) / 2};
        kdelb_sampler *sampler =
            sampler_on(oracle_for(potential_for(method, &target), budget), options_for(method));
        const kdelb_array draws = zeros(ROWS, DIM);
        assert_refused(kdelb_sampler_draw(sampler, draws), KDELB_ERROR_LIMIT, "max_rounds");
        const size_t kept = report_of(sampler).draws;
        kdelb_sampler_free(sampler);
        assert_in_range(kept, 1, ROWS - 1);
        assert_memory_equal(draws.data, whole.draws.data, kept * DIM * sizeof(double));
    }
}

typedef struct watcher {
    double fraction;
    kdelb_sampler *sampler;
} watcher;

static int cancel_once_drawing(void *user, double fraction)
{
    watcher *seen = user;
    if (!seen->sampler) {
        return 0;
    }
    assert_true(fraction >= seen->fraction && fraction <= 1);
    seen->fraction = fraction;
    assert_argument(kdelb_sampler_draw(seen->sampler, kdelb_f64((double[DIM]){0}, 1, DIM)),
                    "inside");
    return report_of(seen->sampler).draws > 0;
}

TEST(a_cancel_keeps_the_draws_before_it)
{
    watcher seen = {0};
    const kdelb_context *context = scratch_context(
        (kdelb_context_options){.progress = cancel_once_drawing, .progress_user = &seen});
    kdelb_potential *f = standard_normal(DIM);
    kdelb_oracle *oracle = NULL;
    assert_ok(kdelb_oracle_new(context, f, NULL, &oracle));
    /* Each draw takes a thousand leapfrogs. */
    const kdelb_sampler_options slow = {.step = 1e-3};
    seen.sampler = sampler_on(oracle, slow);
    const kdelb_array draws = zeros(320000, DIM);
    assert_refused(kdelb_sampler_draw(seen.sampler, draws), KDELB_ERROR_CANCELLED, "cancelled");
    assert_true(report_of(seen.sampler).draws >= 32 && seen.fraction > 0.25);
    kdelb_sampler_free(seen.sampler);
    assert_memory_equal(draws.data, sample(f, slow, 1).draws.data, sizeof(double[32][DIM]));
}

TEST(any_layout_and_either_float)
{
    product target;
    kdelb_sampler *sampler = sampler_for(potential_for(0, &target), options_for(0));
    const kdelb_array singles = scratch_array(KDELB_F32, DIM, ROWS, 0);
    const kdelb_array by_column = {singles.data, ROWS, DIM, 1, ROWS, KDELB_F32, 0};
    assert_ok(kdelb_sampler_draw(sampler, by_column));
    kdelb_sampler_free(sampler);
    const double *expected = in_one_call(0).data;
    for (size_t at = 0; at < ROWS * DIM; at++) {
        assert_true(((const float *)singles.data)[at % DIM * ROWS + at / DIM] ==
                    (float)expected[at]);
    }
    target = (product){normal_law, .dim = 1, .spread = 1e50};
    sampler = sampler_for(product_potential(&target), (kdelb_sampler_options){0});
    assert_refused(kdelb_sampler_draw(sampler, scratch_array(KDELB_F32, 1, 9, 0)),
                   KDELB_ERROR_RANGE, "F32");
    kdelb_sampler_free(sampler);
}

TEST(each_chain_begins_at_its_start)
{
    const kdelb_array starts = scratch_array(KDELB_MPQ, 3, 2, 0);
    const double values[] = {1, 2, 3, 4, 5, 6};
    assert_ok(kdelb_array_copy(kdelb_f64(values, 3, 2), starts));
    const run sampled =
        sample(standard_normal(2),
               (kdelb_sampler_options){.start = starts, .step = 1e-9, .skip_warmup = 1}, 1);
    assert_int_equal(sampled.info.chains, 3);
    for (size_t at = 0; at < COUNT_OF(values); at++) {
        assert_near(values_of(sampled.draws)[at], values[at], 1e-7);
    }
}

static kdelb_status with(kdelb_sampler_options options)
{
    return attempt(standard_normal(2), options, 1).status;
}

TEST(bad_options)
{
    assert_argument(with((kdelb_sampler_options){.method = METHODS}), "options->method");
    assert_argument(with((kdelb_sampler_options){.method = -1}), "options->method");
    assert_argument(with((kdelb_sampler_options){.step = -1}), "options->step");
    assert_argument(with((kdelb_sampler_options){.step = NAN}), "options->step");
    assert_argument(with((kdelb_sampler_options){.step = INFINITY}), "options->step");
    assert_argument(with((kdelb_sampler_options){.start = ROW(1, 2, 3)}), "options->start");
    assert_argument(with((kdelb_sampler_options){.start = zeros(0, 2)}), "options->start");
    assert_argument(with((kdelb_sampler_options){.start = zeros(3, 2), .chains = 4}),
                    "options->start");
    assert_argument(with((kdelb_sampler_options){.start = ROW(1, NAN)}),
                    "options->start has a NaN");
    assert_argument(with((kdelb_sampler_options){.start = kdelb_f64(NULL, 1, 2)}),
                    "options->start");
    assert_refused(with((kdelb_sampler_options){.chains = SIZE_MAX}), KDELB_ERROR_LIMIT,
                   "options->chains");
    assert_refused(with((kdelb_sampler_options){.window = SIZE_MAX}), KDELB_ERROR_LIMIT,
                   "options->window");
    assert_refused(with((kdelb_sampler_options){.method = KDELB_SAMPLER_DIKIN}),
                   KDELB_ERROR_UNSUPPORTED, "polytope");

    kdelb_sampler_options options = {.start = ROW(0.5, 0.6)};
    assert_argument(attempt(in_simplex(standard_normal(2)), options, 1).status,
                    "chain 0 is outside");
    options = (kdelb_sampler_options){
        .method = KDELB_SAMPLER_DIKIN, .start = ROW(0, 0.5), .skip_warmup = 1};
    assert_argument(attempt(in_simplex(standard_normal(2)), options, 1).status, "well inside");
    options = (kdelb_sampler_options){.method = KDELB_SAMPLER_PICARD_LANGEVIN, .skip_warmup = 1};
    assert_refused(attempt(in_simplex(standard_normal(2)), options, 1).status,
                   KDELB_ERROR_UNSUPPORTED, "polytope");
    product target = {normal_law, .dim = 1};
    assert_argument(attempt(product_potential(&target), options, 1).status, "options->step");
}

TEST(limits_of_size)
{
    kdelb_potential *f = NULL;
    assert_ok(kdelb_potential_new((1 << 20) + 1, product_answers, NULL, NULL, &f));
    assert_refused(attempt(f, (kdelb_sampler_options){0}, 0).status, KDELB_ERROR_LIMIT,
                   "dimension");
    const kdelb_sampler_options walk = {.method = KDELB_SAMPLER_DIKIN};
    assert_refused(attempt(in_box(standard_normal(2049), ROW(0), ROW(1)), walk, 0).status,
                   KDELB_ERROR_LIMIT, "2048");
    const kdelb_sampler_options huge = {
        .method = KDELB_SAMPLER_PICARD_LANGEVIN, .chains = 65536, .window = 65536};
    assert_refused(attempt(standard_normal(1000), huge, 0).status, KDELB_ERROR_LIMIT, "memory");

    kdelb_oracle *oracle = oracle_for(standard_normal(2), (kdelb_oracle_options){.max_batch = 10});
    kdelb_sampler_options options = {.size = sizeof options, .chains = 11};
    kdelb_sampler *sampler = NULL;
    assert_refused(kdelb_sampler_new(oracle, &options, &sampler), KDELB_ERROR_LIMIT, "max_batch");
    sampler =
        sampler_on(oracle, (kdelb_sampler_options){.method = KDELB_SAMPLER_PICARD_METROPOLIS});
    assert_ok(kdelb_sampler_draw(sampler, zeros(100, 2)));
    kdelb_sampler_free(sampler);
}

TEST(bad_arguments)
{
    kdelb_oracle *oracle = oracle_for(standard_normal(2), (kdelb_oracle_options){0});
    kdelb_sampler *sampler = (kdelb_sampler *)oracle;
    assert_argument(kdelb_sampler_new(NULL, NULL, &sampler), "oracle is null");
    assert_null(sampler);
    assert_argument(kdelb_sampler_new(oracle, NULL, NULL), "out is null");
    assert_argument(kdelb_sampler_new(oracle, &(kdelb_sampler_options){0}, &sampler), "size");
    assert_ok(kdelb_sampler_new(oracle, NULL, &sampler));
    assert_argument(kdelb_sampler_draw(NULL, zeros(1, 2)), "sampler is null");
    assert_argument(kdelb_sampler_draw(sampler, kdelb_none()), "draws");
    assert_argument(kdelb_sampler_draw(sampler, zeros(4, 3)), "draws");
    assert_argument(kdelb_sampler_draw(sampler, kdelb_f64(NULL, 4, 2)), "draws");
    assert_argument(
        kdelb_sampler_draw(sampler, (kdelb_array){scratch(2), 4, 2, 0, 1, KDELB_F64, 0}),
        "overlap");
    assert_refused(kdelb_sampler_draw(sampler, scratch_array(KDELB_MPFR, 4, 2, 80)),
                   KDELB_ERROR_UNSUPPORTED, "F64 or F32");
    assert_int_equal(kdelb_oracle_rounds(oracle), 0);
    kdelb_oracle_free(oracle);

    kdelb_sampler_info info = {0};
    assert_argument(kdelb_sampler_report(NULL, &info), "sampler is null");
    assert_argument(kdelb_sampler_report(sampler, NULL), "info is null");
    assert_argument(kdelb_sampler_report(sampler, &info), "size");
    info = report_of(sampler);
    assert_true(info.chains == 32 && info.draws == 0 && info.step == 0 && info.acceptance == 0);
    kdelb_sampler_free(sampler);
    kdelb_sampler_free(NULL);
}

RUN_TESTS(CASE(later_calls_continue), CASE(a_call_that_fails_can_be_taken_up),
          CASE(the_round_budget_keeps_the_draws_before_it),
          CASE(a_cancel_keeps_the_draws_before_it), CASE(any_layout_and_either_float),
          CASE(each_chain_begins_at_its_start), CASE(bad_options), CASE(limits_of_size),
          CASE(bad_arguments))
