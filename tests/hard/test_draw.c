/* The one-round sampler. */
#include "tests/hard/instances.h"

enum {
    NODES = 48, /* of the quadrature, on each axis */
    MOMENTS = 6
};

static kdelb_array draw_in_one_round(const instance *made, size_t count, uint64_t proposals,
                                     double *acceptance)
{
    kdelb_oracle *oracle = instance_oracle(made, (kdelb_oracle_options){.max_rounds = 1});
    const kdelb_array draws = kdelb_f64(scratch(count * made->dim), count, made->dim);
    uint64_t accepted = 0;
    assert_ok(kdelb_hard_draw(oracle, made->kind, &made->in_force, 1, proposals, draws, &accepted));
    assert_int_equal(kdelb_oracle_rounds(oracle), 1);
    assert_int_equal(kdelb_oracle_queries(oracle), proposals ? proposals : 2 * count + 64);
    *acceptance = (double)accepted / (double)kdelb_oracle_queries(oracle);
    kdelb_oracle_free(oracle);
    return draws;
}

/* That the mean of some samples is within four standard errors of `expected`. */
static void assert_mean(const double *samples, size_t count, double expected)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++) {
        sum += samples[i];
    }
    const double mean = sum / (double)count;
    const double variance = dot(samples, samples, count) / (double)count - mean * mean;
    assert_near(mean, expected, 4 * sqrt(variance / (double)count));
}

static double moment(const double *x, size_t which)
{
    const double products[MOMENTS] = {x[0],        x[0] * x[0], x[1] * x[1],
                                      x[2] * x[2], x[0] * x[1], fabs(x[0] - x[1])};
    return products[which];
}

/* The midpoint rule, stretched to reach the tails. f is even in the last coordinate. */
static void integrate(const instance *made, double expected[MOMENTS])
{
    const size_t count = NODES * NODES * NODES / 2;
    double *points = scratch(3 * count);
    double *weights = scratch(count);
    double nodes[NODES];
    for (size_t i = 0; i < NODES; i++) {
        const double even = (2 * (double)i + 1) / NODES - 1;
        nodes[i] = is_box(made->kind) ? even : sinh(3.5 * even);
    }
    for (size_t i = 0; i < count; i++) {
        weights[i] = 1;
        for (size_t axis = 0, rest = i; axis < 3; axis++, rest /= NODES) {
            const double x = points[3 * i + axis] = nodes[rest % NODES];
            weights[i] *= is_box(made->kind) ? 1 : sqrt(1 + x * x);
        }
    }
    const double *values = ask(made->f, kdelb_f64(points, count, 3)).values;
    double mass = 0;
    for (size_t i = 0; i < count; i++) {
        weights[i] *= exp(-values[i]);
        mass += weights[i];
    }
    for (size_t which = 0; which < MOMENTS; which++) {
        expected[which] = 0;
        for (size_t i = 0; i < count; i++) {
            expected[which] += weights[i] / mass * moment(points + 3 * i, which);
        }
    }
}

TEST(moments_under_a_steep_chain)
{
    const size_t count = 4000;
    double *samples = scratch(count);
    for (kdelb_hard_kind kind = 1; kind <= KINDS; kind++) {
        const kdelb_hard_options steep = {.slope = is_box(kind) ? 4 : 2,
                                          .threshold = 0.3,
                                          .radius = 1,
                                          .smoothing = 0.2,
                                          .partition = ROW(0, 1, 2)};
        instance made = instance_new(kind, 3, steep);
        double acceptance = 0;
        const double *draws = values_of(draw_in_one_round(&made, count, 12 * count, &acceptance));
        assert_true(acceptance < 0.5);
        double expected[MOMENTS];
        integrate(&made, expected);
        for (size_t which = 0; which < MOMENTS; which++) {
            for (size_t i = 0; i < count; i++) {
                samples[i] = moment(draws + 3 * i, which);
            }
            assert_mean(samples, count, expected[which]);
        }
        instance_free(&made);
    }
}

/* With no chain to speak of, these targets have radii of known laws. */
TEST(radii_of_the_base_law)
{
    const size_t count = 4000;
    const double d = 21;
    const struct {
        kdelb_hard_kind kind;
        double radius, mean_square;
    } laws[] = {{KDELB_HARD_LIPSCHITZ, 1e-50, d * (d + 1)},     /* gamma */
                {KDELB_HARD_COMPOSITE, 1e3, d},                 /* chi */
                {KDELB_HARD_SMOOTH, 1e20, 1e40 * d / (d + 2)}}; /* the ball's */
    double *squares = scratch(count);
    for (size_t law = 0; law < COUNT_OF(laws); law++) {
        instance made = instance_new(
            laws[law].kind, (size_t)d,
            (kdelb_hard_options){.block_size = 7, .slope = 1e-50, .radius = laws[law].radius});
        double acceptance = 0;
        const double *draws = values_of(draw_in_one_round(&made, count, count, &acceptance));
        for (size_t i = 0; i < count; i++) {
            squares[i] = dot(draws + i * made.dim, draws + i * made.dim, made.dim);
        }
        assert_mean(squares, count, laws[law].mean_square);
        instance_free(&made);
    }
}

TEST(the_papers_instances_accept_most_proposals)
{
    for (kdelb_hard_kind kind = 1; kind <= KINDS; kind++) {
        instance made = instance_new(kind, 1000, (kdelb_hard_options){0});
        double acceptance = 0;
        draw_in_one_round(&made, 100, 0, &acceptance);
        assert_true(acceptance > 0.8);
        instance_free(&made);
    }
}

TEST(draws_depend_on_the_seed_alone)
{
    const size_t dim = 4000;
    const size_t count = 270; /* more than one piece */
    instance made = instance_new(KDELB_HARD_BOX_SMOOTH, dim, (kdelb_hard_options){0});
    double *draws[3];
    for (size_t run = 0; run < 3; run++) {
        kdelb_oracle *oracle = NULL;
        const kdelb_context *context = scratch_context((kdelb_context_options){.threads = 1 + run});
        assert_ok(kdelb_oracle_new(context, made.f, NULL, &oracle));
        const size_t rows = run < 2 ? count : 1;
        draws[run] = scratch(rows * dim);
        assert_ok(kdelb_hard_draw(oracle, made.kind, NULL, run / 2, rows + 40 + run,
                                  kdelb_f64(draws[run], rows, dim), NULL));
        kdelb_oracle_free(oracle);
    }
    assert_memory_equal(draws[0], draws[1], count * dim * sizeof(double));
    assert_true(draws[0][0] != draws[2][0]);
    for (size_t i = 1; i < count; i++) {
        assert_true(draws[0][i * dim] != draws[0][(count - 1) * dim] || i == count - 1);
    }
    instance_free(&made);
}

TEST(too_few_acceptances_and_wrong_parameters)
{
    instance made = instance_new(KDELB_HARD_COMPOSITE, 3,
                                 (kdelb_hard_options){.block_size = 1, .slope = 3, .threshold = 1});
    kdelb_oracle *oracle = instance_oracle(&made, (kdelb_oracle_options){.max_batch = 50});
    float room[3 * 51];
    const kdelb_array draws = kdelb_view(KDELB_F32, room, 40, 3);
    uint64_t accepted = 0;
    assert_refused(kdelb_hard_draw(oracle, made.kind, &made.in_force, 1, 0, draws, &accepted),
                   KDELB_ERROR_LIMIT, "of 50 proposals were accepted, too few for 40");
    assert_in_range(accepted, 1, 39);
    assert_refused(kdelb_hard_draw(oracle, made.kind, &made.in_force, 1, 0,
                                   kdelb_view(KDELB_F32, room, 51, 3), &accepted),
                   KDELB_ERROR_LIMIT, "max_batch");
    assert_int_equal(kdelb_oracle_rounds(oracle), 1);
    kdelb_oracle_free(oracle);
    made.in_force.slope = 1e-3;
    instance other = instance_new(KDELB_HARD_LIPSCHITZ, 3, made.in_force);
    oracle = instance_oracle(&other, (kdelb_oracle_options){0});
    assert_argument(kdelb_hard_draw(oracle, made.kind, &made.in_force, 1, 0, draws, NULL),
                    "not an instance of this kind");
    kdelb_oracle_free(oracle);
    instance_free(&other);
    instance_free(&made);
}

RUN_TESTS(CASE(moments_under_a_steep_chain), CASE(radii_of_the_base_law),
          CASE(the_papers_instances_accept_most_proposals), CASE(draws_depend_on_the_seed_alone),
          CASE(too_few_acceptances_and_wrong_parameters))
