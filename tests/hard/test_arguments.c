#include "tests/hard/instances.h"

static kdelb_status make(size_t dim, kdelb_hard_options options)
{
    options.size = sizeof options;
    kdelb_hard *hard = NULL;
    const kdelb_status status = kdelb_hard_new(NULL, KDELB_HARD_STRONG, dim, &options, &hard);
    assert_true((status == KDELB_OK) == (hard != NULL));
    kdelb_hard_free(hard);
    return status;
}

TEST(constructors)
{
    kdelb_hard *hard = NULL;
    const kdelb_hard_options usual = {0};
    assert_argument(kdelb_hard_new(NULL, KDELB_HARD_STRONG, 1000, NULL, NULL), "out is null");
    assert_argument(kdelb_hard_new(NULL, 0, 1000, NULL, &hard), "kind is 0");
    assert_argument(kdelb_hard_new(NULL, 7, 1000, NULL, &hard), "kind is 7");
    assert_argument(kdelb_hard_new(NULL, KDELB_HARD_STRONG, 1000, &usual, &hard), "options->size");
    assert_ok(make(984, usual));
    assert_argument(make(983, usual), "block_size of 327 or less would do");
    assert_ok(make(983, (kdelb_hard_options){.block_size = 327}));
    assert_argument(make(12, (kdelb_hard_options){.block_size = SIZE_MAX}), "4 or less would do");
    assert_argument(make(2, usual), "no block_size would do");
    assert_argument(make(0, usual), "dim");
    assert_refused(make(SIZE_MAX, usual), KDELB_ERROR_LIMIT, "past the limit");
    const double bad[] = {-1, NAN, INFINITY, 1e-60, 1e60};
    for (size_t i = 0; i < COUNT_OF(bad); i++) {
        assert_argument(make(1000, (kdelb_hard_options){.slope = bad[i]}), "options->slope");
        assert_argument(make(1000, (kdelb_hard_options){.threshold = bad[i]}), "->threshold");
        assert_argument(make(1000, (kdelb_hard_options){.radius = bad[i]}), "options->radius");
        assert_argument(make(1000, (kdelb_hard_options){.smoothing = bad[i]}), "->smoothing");
    }
    assert_argument(make(1000, (kdelb_hard_options){.failure_probability = 1}), "failure_prob");
    assert_argument(make(1000, (kdelb_hard_options){.failure_probability = NAN}), "failure_prob");
    assert_argument(make(1000, (kdelb_hard_options){.slope = 1}), "give options->threshold");
    assert_ok(make(1000, (kdelb_hard_options){.query_budget = UINT64_MAX}));
}

TEST(partitions)
{
    assert_ok(make(7, (kdelb_hard_options){.partition = ROW(3, 0, 1, 2, 2, 1, 0)}));
    assert_argument(make(3, (kdelb_hard_options){.partition = ROW(0, 1)}), "partition is 1 x 2");
    assert_argument(make(3, (kdelb_hard_options){.partition = ROW(1, 2, 3)}), "no block 0");
    assert_argument(make(3, (kdelb_hard_options){.partition = ROW(0, 1, NAN)}), "a NaN");
    assert_argument(make(3, (kdelb_hard_options){.partition = ROW(0, 1, -1)}), "-1 at column 2");
    assert_argument(make(3, (kdelb_hard_options){.partition = ROW(0, 1, 1.5)}), "whole number");
    assert_argument(make(3, (kdelb_hard_options){.partition = ROW(0, 1, 4)}), "from 0 to 3");
    assert_argument(make(3, (kdelb_hard_options){.partition = ROW(0, 1, 1)}), "block 1 2 coord");
}

TEST(questions_about_an_instance)
{
    instance made = instance_new(KDELB_HARD_BOX_SMOOTH, 3, (kdelb_hard_options){.block_size = 1});
    kdelb_potential *f = made.f;
    assert_argument(kdelb_hard_parameters(NULL, &made.in_force), "hard is null");
    assert_argument(kdelb_hard_parameters(made.hard, NULL), "in_force is null");
    assert_argument(kdelb_hard_parameters(made.hard, &(kdelb_hard_options){0}), "in_force->size");
    assert_argument(kdelb_hard_potential(NULL, 0, &f), "hard is null");
    assert_null(f);
    assert_argument(kdelb_hard_potential(made.hard, 0, NULL), "out is null");
    assert_argument(kdelb_hard_potential(made.hard, 4, &f), "the instance has 3");

    kdelb_audit_info found = {.size = sizeof found, .leaks = 1};
    const kdelb_array point = ROW(0, 0, 0);
    assert_argument(kdelb_hard_audit(NULL, 1, point, &found), "hard is null");
    assert_argument(kdelb_hard_audit(made.hard, 0, point, &found), "numbered from 1");
    assert_argument(kdelb_hard_audit(made.hard, 1, point, NULL), "info is null");
    assert_argument(kdelb_hard_audit(made.hard, 1, point, &(kdelb_audit_info){0}), "info->size");
    assert_argument(kdelb_hard_audit(made.hard, 1, ROW(0, 0), &found), "points is 1 x 2");
    assert_argument(kdelb_hard_audit(made.hard, 1, ROW(0, NAN, 0), &found), "a NaN");
    assert_argument(kdelb_hard_audit(made.hard, 1, ROW(0, INFINITY, 0), &found), "an infinity");
    assert_ok(kdelb_hard_audit(made.hard, 1, kdelb_f64(NULL, 0, 3), &found));
    assert_int_equal(found.leaks, 0);

    kdelb_certificate_info proved = {.size = sizeof proved};
    assert_argument(kdelb_hard_certificate(NULL, 0, &proved), "hard is null");
    assert_argument(kdelb_hard_certificate(made.hard, -1, &proved), "margin");
    assert_argument(kdelb_hard_certificate(made.hard, NAN, &proved), "margin");
    assert_argument(kdelb_hard_certificate(made.hard, 0, NULL), "info is null");
    assert_argument(kdelb_hard_certificate(made.hard, 0, &(kdelb_certificate_info){0}), "size");
    instance_free(&made);
}

TEST(bad_points_are_refused_by_every_kind)
{
    double x[20] = {0};
    for (kdelb_hard_kind kind = 1; kind <= KINDS; kind++) {
        instance made = instance_new(kind, 20, (kdelb_hard_options){.block_size = 6});
        kdelb_oracle *oracle = instance_oracle(&made, (kdelb_oracle_options){0});
        for (size_t j = 0; j < 20; j++) {
            x[j] = j % 2 ? NAN : -INFINITY;
            assert_argument(
                kdelb_oracle_query(oracle, kdelb_f64(x, 1, 20), kdelb_none(), kdelb_none()),
                "points has");
            x[j] = 0;
        }
        assert_int_equal(kdelb_oracle_queries(oracle), 0);
        kdelb_oracle_free(oracle);
        instance_free(&made);
    }
}

TEST(algorithms)
{
    instance made = instance_new(KDELB_HARD_SMOOTH, 3, (kdelb_hard_options){.block_size = 1});
    kdelb_oracle *oracle = instance_oracle(&made, (kdelb_oracle_options){0});
    const kdelb_hard_options *p = &made.in_force;
    const kdelb_hard_kind kind = made.kind;
    double room[6];
    const kdelb_array row = kdelb_f64(room, 1, 3);
    const kdelb_array repeated = {room, 1, 3, 0, 0, KDELB_F64, 0};
    assert_argument(kdelb_hard_learn(NULL, kind, p, 0, row, NULL), "oracle is null");
    assert_argument(kdelb_hard_learn(oracle, 9, p, 0, row, NULL), "kind is 9");
    assert_argument(kdelb_hard_learn(oracle, kind, NULL, 0, row, NULL), "too small for a chain");
    assert_argument(kdelb_hard_learn(oracle, kind, p, 3, row, NULL), "reads only 2");
    assert_argument(kdelb_hard_learn(oracle, kind, p, 0, kdelb_none(), NULL), "partition is none");
    assert_argument(kdelb_hard_learn(oracle, kind, p, 0, ROW(0, 0), NULL), "partition is 1 x 2");
    assert_argument(kdelb_hard_learn(oracle, kind, p, 0, repeated, NULL), "overlaps itself");
    assert_refused(kdelb_hard_learn(oracle, kind, p, 0, kdelb_view(KDELB_U8, room, 1, 3), NULL),
                   KDELB_ERROR_UNSUPPORTED, "U8");
    assert_argument(kdelb_hard_draw(NULL, kind, p, 0, 0, row, NULL), "oracle is null");
    assert_argument(kdelb_hard_draw(oracle, kind, p, 0, 0, ROW(0, 0), NULL), "draws is 1 x 2");
    assert_argument(kdelb_hard_draw(oracle, kind, p, 0, 0, repeated, NULL), "overlaps itself");
    assert_argument(kdelb_hard_draw(oracle, kind, p, 0, 1, kdelb_f64(room, 2, 3), NULL), "fewer");
    assert_refused(kdelb_hard_draw(oracle, kind, p, 0, UINT64_MAX, row, NULL), KDELB_ERROR_LIMIT,
                   "2^40");
    assert_refused(kdelb_hard_draw(oracle, kind, p, 0, 0, scratch_array(KDELB_MPQ, 1, 3, 0), NULL),
                   KDELB_ERROR_UNSUPPORTED, "double");
    assert_ok(kdelb_hard_draw(oracle, kind, p, 0, 0, kdelb_f64(NULL, 0, 3), NULL));
    assert_int_equal(kdelb_oracle_rounds(oracle), 0);
    kdelb_oracle_free(oracle);
    instance_free(&made);
}

RUN_TESTS(CASE(constructors), CASE(partitions), CASE(questions_about_an_instance),
          CASE(bad_points_are_refused_by_every_kind), CASE(algorithms))
