/* The partition, the audit, the certificate and the learner. */
#include "tests/hard/instances.h"

static kdelb_audit_info audit(const instance *made, uint64_t round, kdelb_array points)
{
    kdelb_audit_info info = {.size = sizeof info};
    assert_ok(kdelb_hard_audit(made->hard, round, points, &info));
    return info;
}

static kdelb_certificate_info certificate(const instance *made, double margin)
{
    kdelb_certificate_info info = {.size = sizeof info};
    assert_ok(kdelb_hard_certificate(made->hard, margin, &info));
    return info;
}

static kdelb_array random_signs(size_t count, size_t dim, double size, uint64_t *seed)
{
    double *values = scratch(count * dim);
    for (size_t i = 0; i < count * dim; i++) {
        values[i] = uniform(seed) < 0.5 ? size : -size;
    }
    return kdelb_f64(values, count, dim);
}

TEST(defaults_are_the_papers_with_the_certified_threshold)
{
    for (kdelb_hard_kind kind = 1; kind <= KINDS; kind++) {
        instance made = instance_new(kind, 10000, (kdelb_hard_options){0});
        const kdelb_hard_options *p = &made.in_force;
        const bool is_smoothed = kind <= KDELB_HARD_SMOOTH || kind == KDELB_HARD_BOX_SMOOTH;
        assert_true(p->block_size == 782 && made.links == 10 && p->smoothing == is_smoothed);
        assert_true(p->slope == (is_box(kind) ? 1.0 / 200 : 1.0 / 400));
        assert_true(p->radius == (is_box(kind) ? INFINITY : has_quadratic(kind) ? 50 : 9999));
        assert_true(p->query_budget == 100000000 && p->failure_probability == 1e-6);
        const double steepness = p->slope * sqrt(782.0 * 41);
        const double reach =
            is_box(kind) ? sqrt(783) : p->radius / (1 - steepness) + p->smoothing * steepness;
        assert_relative(p->threshold,
                        p->smoothing * p->slope * 782 + 2 * reach * sqrt(log(2e9 / 1e-6)), 1e-14);
        const kdelb_certificate_info proved = certificate(&made, 0);
        assert_true(proved.rounds == 10 && proved.query_budget == p->query_budget);
        assert_true(proved.leak_probability <= 1e-6 && proved.leak_probability > 1e-6 - 1e-18);
        const double margin = is_box(kind) ? p->threshold : p->threshold / p->radius;
        const double variance = is_box(kind) ? 783 : 1;
        assert_true(proved.margin == margin);
        assert_relative(proved.hit_probability, 2 * exp(-margin * margin / (4 * variance)), 1e-13);
        assert_relative(certificate(&made, 4 * sqrt(variance)).hit_probability, 2 * exp(-4), 1e-14);
        assert_true(certificate(&made, 1e300).hit_probability > 0);
        assert_true(certificate(&made, 1).hit_probability == 1);
        assert_relative(proved.paper_rounds, 12.7989, 1e-5);

        /* The options in force make the same instance again. */
        instance again = instance_new(kind, 10000, *p);
        assert_memory_equal(&again.in_force, p, offsetof(kdelb_hard_options, partition));
        assert_memory_equal(again.blocks, made.blocks, 10000 * sizeof *made.blocks);
        instance_free(&again);
        instance_free(&made);
    }
}

TEST(nothing_is_certified_without_a_proof)
{
    const kdelb_hard_options unproved[] = {
        {.threshold = 50}, {.threshold = 1e-3}, {.threshold = 1e9, .slope = 1}};
    for (size_t i = 0; i < COUNT_OF(unproved); i++) {
        instance made = instance_new(KDELB_HARD_STRONG, 1000, unproved[i]);
        assert_true(certificate(&made, 0).leak_probability == 1);
        instance_free(&made);
    }
}

/* ln of the integral of x^a (1 - x^2)^b exp(-c x) over a range, by Simpson's rule. */
static double log_integral(double a, double b, double c, double low, double high)
{
    enum {
        STEPS = 20000
    };
    double *logs = scratch(STEPS + 1);
    double top = -INFINITY;
    for (size_t i = 0; i <= STEPS; i++) {
        const double x = low + (high - low) * (double)i / STEPS;
        logs[i] = (a > 0 ? a * log(x) : b * log1p(-fmin(x * x, 1))) - c * x;
        top = fmax(top, logs[i]);
    }
    double sum = 0;
    for (size_t i = 0; i <= STEPS; i++) {
        sum += exp(logs[i] - top) * (i % STEPS == 0 ? 1 : i % 2 ? 4 : 2);
    }
    return top + log(sum * (high - low) / (3 * STEPS));
}

TEST(the_papers_cap_mass_by_quadrature)
{
    const double heights[] = {1e-4, 0.05, 0.3, 0.8};
    const double d = 200;
    for (size_t i = 0; i < 3 * COUNT_OF(heights); i++) {
        const kdelb_hard_kind kind = i % 3 ? KDELB_HARD_SMOOTH : KDELB_HARD_STRONG;
        const double radius = i % 3 == 1 ? d - 1 : 7;
        const double height = heights[i / 3];
        instance made = instance_new(kind, (size_t)d,
                                     (kdelb_hard_options){.block_size = 50,
                                                          .threshold = height * radius * 10,
                                                          .radius = radius});
        double expected = log_integral(0, (d - 1) / 2, 0, height, 1) -
                          log_integral(0, (d - 1) / 2, 0, -1, 1) + d * log(radius);
        if (kind == KDELB_HARD_STRONG) {
            expected -= lgamma(d / 2 + 1) + d / 2 * log(2) + radius * radius + radius + 1;
        } else {
            const double outside = log(d) + radius + 1 + log_integral(d - 1, 0, 1, radius, 3 * d);
            expected -= made.in_force.slope * sqrt(50 * 9) * radius + outside +
                        log1p(exp(d * log(radius) - outside));
        }
        assert_relative(certificate(&made, 0).paper_log10_cap_mass, expected / log(10), 1e-8);
        instance_free(&made);
    }
    for (kdelb_hard_kind kind = 1; kind <= KINDS; kind++) {
        instance made = instance_new(kind, 30, (kdelb_hard_options){.block_size = 5});
        assert_true(certificate(&made, 0).paper_log10_cap_mass == -INFINITY);
        instance_free(&made);
    }
}

TEST(partitions_are_uniform)
{
    enum {
        SEEDS = 3000
    };
    size_t counts[7][4] = {{0}};
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        instance made =
            instance_new(KDELB_HARD_BOX_SMOOTH, 7,
                         (kdelb_hard_options){.block_size = 2, .threshold = 1, .seed = seed});
        size_t sizes[4] = {0};
        for (size_t j = 0; j < 7; j++) {
            counts[j][made.blocks[j]]++;
            sizes[made.blocks[j]]++;
        }
        assert_true(sizes[0] == 2 && sizes[1] == 2 && sizes[2] == 2 && sizes[3] == 1);
        instance_free(&made);
    }
    for (size_t i = 0; i < 28; i++) {
        const double share = i % 4 < 3 ? 2.0 / 7 : 1.0 / 7;
        const size_t count = counts[i / 4][i % 4];
        assert_near((double)count, SEEDS * share, 4 * sqrt(SEEDS * share));
    }
}

TEST(no_leak_at_the_certified_threshold_and_some_at_a_tenth)
{
    uint64_t seed = 1;
    const size_t dim = 3000;
    const kdelb_array corners = random_signs(100, dim, 1, &seed);
    for (kdelb_hard_kind kind = 1; kind <= KINDS; kind++) {
        instance made = instance_new(kind, dim, (kdelb_hard_options){.seed = 5});
        const double size = is_box(kind) ? 1 : made.in_force.radius / sqrt((double)dim);
        const kdelb_array points = is_box(kind) ? corners : random_signs(100, dim, size, &seed);
        for (uint64_t round = 1; round <= made.links; round++) {
            const kdelb_audit_info found = audit(&made, round, points);
            assert_int_equal(found.leaks, 0);
            assert_true(found.largest_hidden_link > 0);
            assert_true(found.largest_hidden_link < made.in_force.threshold);
        }
        if (is_box(kind)) {
            made.in_force.threshold /= 10;
            instance leaky = instance_new(kind, dim, made.in_force);
            assert_true(audit(&leaky, 1, corners).leaks > 50);
            assert_int_equal(audit(&leaky, made.links + 1, corners).leaks, 0);
            assert_true(audit(&leaky, UINT64_MAX, corners).largest_hidden_link == 0);
            instance_free(&leaky);
        }
        instance_free(&made);
    }
}

TEST(the_audit_is_a_comparison_with_the_truncation)
{
    uint64_t seed = 2;
    const kdelb_array points = normal_array(200, 20, 0.4, &seed);
    for (kdelb_hard_kind kind = 1; kind <= KINDS; kind++) {
        instance made = instance_new(
            kind, 20, (kdelb_hard_options){.block_size = 3, .threshold = 1, .radius = 1.3});
        const answers whole = ask(made.f, points);
        for (uint64_t round = 1; round <= made.links; round++) {
            kdelb_potential *truncated = NULL;
            assert_ok(kdelb_hard_potential(made.hard, round, &truncated));
            const answers part = ask(truncated, points);
            kdelb_potential_free(truncated);
            uint64_t leaks = 0;
            double largest = 0;
            for (size_t i = 0; i < points.rows; i++) {
                bool differs = fabs(whole.values[i] - part.values[i]) > 1e-12;
                for (size_t at = i * 20; at < (i + 1) * 20; at++) {
                    differs = differs || fabs(whole.gradients[at] - part.gradients[at]) > 1e-12;
                }
                leaks += differs;
                const double *x = values_of(points) + i * 20;
                for (size_t block = round; isfinite(whole.values[i]) && block <= made.links;
                     block++) {
                    largest = fmax(
                        largest, fabs(block_sum(&made, x, block) - block_sum(&made, x, block - 1)));
                }
            }
            const kdelb_audit_info found = audit(&made, round, points);
            assert_in_range(leaks, 1, points.rows - 1);
            assert_int_equal(found.leaks, leaks);
            assert_relative(found.largest_hidden_link, largest, 1e-14);
        }
        instance_free(&made);
    }
}

static int forbid_leaks(void *user, uint64_t round, const kdelb_array *points,
                        const kdelb_array *values)
{
    (void)values;
    return audit(user, round, *points).leaks > 0;
}

/* Learns under the audit with this many rounds allowed, from public parameters alone. */
static void check_learner(instance *made, size_t rounds)
{
    kdelb_oracle *oracle = instance_oracle(made, (kdelb_oracle_options){.max_rounds = rounds,
                                                                        .observer = forbid_leaks,
                                                                        .observer_user = made});
    kdelb_hard_options known = made->in_force;
    known.partition = kdelb_none();
    known.seed = 0;
    const kdelb_array found = scratch_array(KDELB_I64, made->dim, 1, 0);
    size_t learnt = 0;
    const kdelb_status status = kdelb_hard_learn(oracle, made->kind, &known, 0, found, &learnt);
    assert_refused(status, rounds > made->links ? KDELB_OK : KDELB_ERROR_LIMIT, "");
    assert_int_equal(learnt, rounds);
    assert_int_equal(kdelb_oracle_rounds(oracle), rounds);
    for (size_t j = 0; j < made->dim; j++) {
        const int64_t block = made->blocks[j];
        assert_int_equal(((int64_t *)found.data)[j], (size_t)block < rounds ? block : -1);
    }
    kdelb_oracle_free(oracle);
}

TEST(the_learner_gains_one_block_a_round)
{
    for (kdelb_hard_kind kind = 1; kind <= KINDS; kind++) {
        instance made = instance_new(kind, 1300, (kdelb_hard_options){.seed = 7});
        check_learner(&made, made.links + 1);
        instance_free(&made);
        const kdelb_hard_options small = {
            .block_size = 16, .threshold = 1.5, .radius = 3, .smoothing = 0.7, .seed = 8};
        made = instance_new(kind, 133, small);
        for (size_t rounds = 1; rounds <= made.links + 1; rounds++) {
            check_learner(&made, rounds);
        }
        instance_free(&made);
    }
}

TEST(the_learner_says_when_it_cannot)
{
    instance made = instance_new(KDELB_HARD_BOX_SMOOTH, 60,
                                 (kdelb_hard_options){.block_size = 10, .threshold = 3});
    kdelb_potential *truncated = NULL;
    assert_ok(kdelb_hard_potential(made.hard, 2, &truncated));
    kdelb_oracle *oracle = oracle_for(truncated, (kdelb_oracle_options){0});
    const kdelb_array found = scratch_array(KDELB_F64, 1, 60, 0);
    kdelb_hard_options known = made.in_force;
    size_t learnt = 9;
    known.threshold = 0;
    assert_refused(kdelb_hard_learn(oracle, made.kind, &known, 0, found, &learnt),
                   KDELB_ERROR_UNSUPPORTED, "outside the box");
    known.radius = 0;
    assert_refused(kdelb_hard_learn(oracle, KDELB_HARD_STRONG, &known, 0, found, NULL),
                   KDELB_ERROR_UNSUPPORTED, "outside the ball");
    known.threshold = 0.1;
    assert_refused(kdelb_hard_learn(oracle, made.kind, &known, 0, found, NULL),
                   KDELB_ERROR_UNSUPPORTED, "does not exceed");
    known.slope = 1e-30;
    assert_refused(kdelb_hard_learn(oracle, KDELB_HARD_COMPOSITE, &known, 0, found, NULL),
                   KDELB_ERROR_ACCURACY, "rounding");
    assert_true(learnt == 0 && kdelb_oracle_rounds(oracle) == 0);
    assert_ok(kdelb_hard_learn(oracle, made.kind, &made.in_force, 2, found, NULL));
    assert_argument(kdelb_hard_learn(oracle, made.kind, &made.in_force, 3, found, &learnt),
                    "0 coordinates answer as block 2 would");
    assert_int_equal(learnt, 2);
    kdelb_oracle_free(oracle);
    instance_free(&made);
}

RUN_TESTS(CASE(defaults_are_the_papers_with_the_certified_threshold),
          CASE(nothing_is_certified_without_a_proof), CASE(the_papers_cap_mass_by_quadrature),
          CASE(partitions_are_uniform),
          CASE(no_leak_at_the_certified_threshold_and_some_at_a_tenth),
          CASE(the_audit_is_a_comparison_with_the_truncation),
          CASE(the_learner_gains_one_block_a_round), CASE(the_learner_says_when_it_cannot))
