#include <float.h>

#include "tests/group/team.h"

static size_t team_size;

static kdelb_status sum_in_team(const kdelb_context *context, const kdelb_kernel *kernel,
                                kdelb_array sources, kdelb_array weights, kdelb_array targets,
                                const kdelb_kde_options *options, kdelb_array out,
                                kdelb_kde_info *info)
{
    team crew = team_for(team_size, (member){.context = context,
                                             .kernel = kernel,
                                             .sources = sources,
                                             .weights = weights,
                                             .targets = targets,
                                             .out = out,
                                             .options = *options});
    const kdelb_status status = team_run(&crew);
    if (info) {
        *info = crew.members->info;
    }
    return status;
}

TEST(the_promise_holds_on_random_problems)
{
    uint64_t seed = 1;
    for (size_t round = 0; round < effort(6) * KERNEL_CHOICES; round++) {
        sum_case problem = random_case(EVERY_KERNEL[round % KERNEL_CHOICES], &seed);
        problem.asked = ASK_SUM;
        problem.sum = sum_in_team;
        team_size = 1 + round % MOST_MEMBERS;
        sweep_tolerances(&problem, KDELB_KDE_AUTO);
        const truth expected = truth_by_definition(&problem);
        assert_promise(&problem, &expected, 0, (kdelb_kde_options){0},
                       scratch_array(round % 2 ? KDELB_F32 : KDELB_MPFR, case_rows(&problem),
                                     case_cols(&problem), 200));
        free_scratch(NULL);
    }
}

TEST(every_engine_serves_parts)
{
    uint64_t seed = 2;
    team_size = 3;
    for (kdelb_kde_method method = KDELB_KDE_DIRECT; method <= KDELB_KDE_CORESET; method++) {
        for (kdelb_kde_output output = KDELB_OUTPUT_SUM; output <= KDELB_OUTPUT_MEAN; output++) {
            const bool is_heavy = method == KDELB_KDE_MULTIPOLE;
            sum_case problem = {.kernel = EVERY_KERNEL[is_heavy],
                                .scale = 0.05,
                                .sources = make_points(CLOUD_UNIFORM, 2000, 2, 0, &seed),
                                .weights = make_weights(WEIGHTS_POSITIVE, 2000, 2, &seed),
                                .targets = make_points(CLOUD_UNIFORM, 300, 2, 0, &seed),
                                .output = output};
            double error = 0;
            const truth expected = truth_by_direct_engine(&problem, &error);
            problem.sum = sum_in_team;
            const double tolerance = method >= KDELB_KDE_SAMPLING ? 0.1 : 1e-6;
            const kdelb_kde_options options = {.eps = tolerance,
                                               .rel_eps = tolerance,
                                               .failure_probability = 1e-6,
                                               .method = method};
            assert_promise(&problem, &expected, error, options,
                           scratch_array(KDELB_F64, 300, 2, 0));
        }
    }
}

static member small_problem(kdelb_family family, kdelb_type type)
{
    uint64_t seed = 3;
    return (member){.kernel = scratch_kernel(family, 1, 1),
                    .sources = make_points(CLOUD_NORMAL, 14, 2, 0, &seed),
                    .weights = make_weights(WEIGHTS_SIGNED, 14, 2, &seed),
                    .targets = make_points(CLOUD_NORMAL, 14, 2, 0, &seed),
                    .out = scratch_array(type, 14, 2, 0),
                    .options = {.size = sizeof(kdelb_kde_options)}};
}

TEST(rationals_travel_exactly)
{
    member whole = small_problem(KDELB_KERNEL_STUDENT, KDELB_MPQ);
    const kdelb_array expected = scratch_array(KDELB_MPQ, 14, 2, 0);
    for (kdelb_type type = KDELB_MPFR; type <= KDELB_MPQ; type++) {
        whole.targets = scratch_array(type, 14, 2, 150);
        for (size_t row = 1; row < 14; row++) {
            assert_ok(kdelb_array_parse(whole.targets, row, row % 2, row % 3 ? "-22/7" : "1e-30"));
        }
        whole.options.output = type == KDELB_MPQ ? KDELB_OUTPUT_MEAN : KDELB_OUTPUT_SUM;
        assert_ok(kdelb_kde_sum(NULL, whole.kernel, whole.sources, whole.weights, whole.targets,
                                &whole.options, expected, NULL));
        team crew = team_for(4, whole);
        assert_ok(team_run(&crew));
        for (size_t at = 0; at < 28; at++) {
            assert_true(mpq_equal((mpq_ptr)whole.out.data + at, (mpq_ptr)expected.data + at));
        }
    }
}

TEST(parts_may_overflow_where_the_sum_does_not)
{
    const double weights[] = {-DBL_MAX, DBL_MAX, DBL_MAX, -DBL_MAX / 2};
    const double zeros[4] = {0};
    member whole = small_problem(KDELB_KERNEL_GAUSSIAN, KDELB_F64);
    whole.sources = whole.targets = kdelb_f64(zeros, 4, 1);
    whole.weights = kdelb_f64(weights, 4, 1);
    whole.out = scratch_array(KDELB_F64, 4, 1, 0);
    team crew = team_for(2, whole);
    assert_ok(team_run(&crew));
    assert_relative(values_of(whole.out)[3], DBL_MAX / 2, 1e-11);
}

static int tent_in_double(void *user, const kdelb_array *u, const kdelb_array *values)
{
    (void)user;
    for (size_t i = 0; u->type == KDELB_F64 && i < u->rows; i++) {
        values_of(*values)[i] = fmax(1 - values_of(*u)[i], 0);
    }
    return u->type != KDELB_F64;
}

TEST(a_custom_profile_sees_doubles_for_a_result_in_double)
{
    member whole = small_problem(KDELB_KERNEL_GAUSSIAN, KDELB_F64);
    kdelb_kernel *tent = NULL;
    assert_ok(kdelb_kernel_custom(tent_in_double, NULL, 1, &tent));
    whole.kernel = tent;
    whole.targets = whole.sources;
    whole.options.output = KDELB_OUTPUT_MEAN;
    team crew = team_for(3, whole);
    assert_ok(team_run(&crew));
    kdelb_kernel_free(tent);
    const kdelb_array expected = scratch_array(KDELB_F64, 14, 2, 0);
    assert_ok(kdelb_kde_sum(NULL, scratch_kernel(KDELB_KERNEL_POLYWEIGHT, 1, 1), whole.sources,
                            whole.weights, whole.targets, &whole.options, expected, NULL));
    for (size_t at = 0; at < 28; at++) {
        assert_near(values_of(whole.out)[at], values_of(expected)[at], 1e-11);
    }
}

TEST(one_ranks_fault_reaches_all)
{
    const member whole = small_problem(KDELB_KERNEL_GAUSSIAN, KDELB_F64);
    const kdelb_status bad = KDELB_ERROR_ARGUMENT;
    team crew = team_for(3, whole);
    crew.members[2].kernel = NULL;
    assert_refused(team_run(&crew), bad, "on rank 2, kernel is null");
    crew.members[2].kernel = scratch_kernel(KDELB_KERNEL_GAUSSIAN, 2, 0);
    assert_refused(team_run(&crew), bad, "scale differs between ranks, from 1 to 2");

    crew = team_for(3, whole);
    crew.members[1].weights.cols = 1;
    assert_refused(team_run(&crew), bad, "weight columns differs");
    crew = team_for(3, whole);
    crew.members[0].targets.cols = 1;
    assert_refused(team_run(&crew), bad, "dimension differs");
    crew = team_for(3, whole);
    crew.members[1].out = crew.members[1].targets;
    assert_refused(team_run(&crew), bad, "on rank 1, out overlaps targets");
    crew = team_for(3, whole);
    values_of(crew.members[1].targets)[3] = NAN;
    assert_refused(team_run(&crew), bad, "on rank 1, targets has a NaN at row 1, column 1");
}

static int broken_exchange(void *user, size_t to, const void *sent, size_t sent_bytes, size_t from,
                           void *received, size_t received_bytes)
{
    (void)user, (void)to, (void)sent, (void)sent_bytes, (void)from, (void)received;
    return received_bytes > 0 ? 7 : 0;
}

TEST(a_faulty_group_is_refused)
{
    const member m = small_problem(KDELB_KERNEL_GAUSSIAN, KDELB_F64);
    const size_t size = sizeof(kdelb_group);
    const struct {
        kdelb_group group;
        kdelb_status status;
        const char *words;
    } cases[] = {{{0, 0, 1, NULL, NULL}, KDELB_ERROR_ARGUMENT, "size"},
                 {{size, 0, 0, NULL, NULL}, KDELB_ERROR_ARGUMENT, "no ranks"},
                 {{size, 2, 2, broken_exchange, NULL}, KDELB_ERROR_ARGUMENT, "rank is 2"},
                 {{size, 0, 2, NULL, NULL}, KDELB_ERROR_ARGUMENT, "exchange is null"},
                 {{size, 0, SIZE_MAX, broken_exchange, NULL}, KDELB_ERROR_LIMIT, "past the limit"},
                 {{size, 0, 2, broken_exchange, NULL}, KDELB_ERROR_CALLBACK, "returned 7"}};
    for (size_t k = 0; k <= COUNT_OF(cases); k++) {
        const bool is_null = k == COUNT_OF(cases);
        assert_refused(kdelb_group_sum(is_null ? NULL : &cases[k].group, NULL, m.kernel, m.sources,
                                       m.weights, m.targets, NULL, m.out, NULL),
                       is_null ? KDELB_ERROR_ARGUMENT : cases[k].status,
                       is_null ? "group is null" : cases[k].words);
    }
}

RUN_TESTS(CASE(the_promise_holds_on_random_problems), CASE(every_engine_serves_parts),
          CASE(rationals_travel_exactly), CASE(parts_may_overflow_where_the_sum_does_not),
          CASE(a_custom_profile_sees_doubles_for_a_result_in_double),
          CASE(one_ranks_fault_reaches_all), CASE(a_faulty_group_is_refused))
