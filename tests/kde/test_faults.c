#include "tests/support/faults.h"

enum {
    POINTS = 300,
    DIM = 2
};

typedef struct sum_case {
    const kdelb_kernel *kernel;
    kdelb_array points, weights, out, gradient;
    kdelb_kde_options options;
    kdelb_kde *kde;
} sum_case;

static sum_case make_case(kdelb_family family, size_t count, kdelb_type type,
                          kdelb_kde_options options)
{
    uint64_t seed = 1;
    options.size = sizeof options;
    return (sum_case){.kernel = scratch_kernel(family, 0.05, family == KDELB_KERNEL_STUDENT),
                      .points = make_points(CLOUD_UNIFORM, count, DIM, 0, &seed),
                      .weights = make_weights(WEIGHTS_POSITIVE, count, 1, &seed),
                      .out = scratch_array(type, count, 1, 100),
                      .gradient = scratch_array(type, count, DIM, 100),
                      .options = options};
}

static kdelb_family family_for(kdelb_kde_method method)
{
    return method == KDELB_KDE_MULTIPOLE ? KDELB_KERNEL_STUDENT : KDELB_KERNEL_GAUSSIAN;
}

static kdelb_status sum(const kdelb_context *context, void *state)
{
    const sum_case *c = state;
    return kdelb_kde_sum(context, c->kernel, c->points, c->weights, c->points, &c->options, c->out,
                         NULL);
}

static kdelb_status prepare(const kdelb_context *context, void *state)
{
    const sum_case *c = state;
    kdelb_kde *kde = NULL;
    const kdelb_status status =
        kdelb_kde_new(context, c->kernel, c->points, c->weights, &c->options, &kde);
    assert_true((status == KDELB_OK) == (kde != NULL));
    kdelb_kde_free(kde);
    return status;
}

static kdelb_status query(const kdelb_context *context, void *state)
{
    (void)context;
    const sum_case *c = state;
    kdelb_status status = kdelb_kde_leave_one_out(c->kde, c->out, NULL);
    status = status ? status : kdelb_kde_gradient(c->kde, c->points, c->gradient, NULL);
    status = status ? status : kdelb_kde_apply(c->kde, c->weights, kdelb_none(), c->out, NULL);
    return status ? status : kdelb_kde_eval(c->kde, c->points, c->out, NULL);
}

TEST(every_engine)
{
    for (kdelb_kde_method method = KDELB_KDE_AUTO; method <= KDELB_KDE_CORESET; method++) {
        sum_case c = make_case(
            family_for(method), POINTS, KDELB_F64,
            (kdelb_kde_options){.eps = 0.2, .failure_probability = 0.1, .method = method});
        assert_survives_faults(sum, &c);
        assert_survives_faults(prepare, &c);
    }
}

TEST(every_output_and_type)
{
    const kdelb_type types[] = {KDELB_F32, KDELB_F64, KDELB_MPFR};
    for (kdelb_kde_output output = KDELB_OUTPUT_SUM; output <= KDELB_OUTPUT_MEAN; output++) {
        for (size_t i = 0; i < COUNT_OF(types); i++) {
            sum_case c =
                make_case(KDELB_KERNEL_STUDENT, 9, types[i], (kdelb_kde_options){.output = output});
            assert_survives_faults(sum, &c);
        }
    }
    sum_case exact = make_case(KDELB_KERNEL_STUDENT, 5, KDELB_MPQ, (kdelb_kde_options){0});
    assert_survives_faults(sum, &exact);
    sum_case careful =
        make_case(KDELB_KERNEL_GAUSSIAN, 9, KDELB_F64, (kdelb_kde_options){.eps = 1e-18});
    assert_survives_faults(sum, &careful);
}

TEST(a_handle_gives_the_same_bits_afterwards)
{
    for (kdelb_kde_method method = KDELB_KDE_AUTO; method <= KDELB_KDE_POLYNOMIAL; method++) {
        sum_case c = make_case(family_for(method), POINTS, KDELB_F64,
                               (kdelb_kde_options){.eps = 1e-3, .method = method});
        assert_ok(
            kdelb_kde_new(faulty_context(), c.kernel, c.points, c.weights, &c.options, &c.kde));
        double *before = scratch(POINTS);
        assert_ok(kdelb_kde_eval(c.kde, c.points, kdelb_f64(before, POINTS, 1), NULL));
        assert_survives_faults(query, &c);
        assert_memory_equal(before, c.out.data, POINTS * sizeof *before);
        kdelb_kde_free(c.kde);
    }
}

RUN_TESTS(CASE(every_engine), CASE(every_output_and_type),
          CASE(a_handle_gives_the_same_bits_afterwards))
