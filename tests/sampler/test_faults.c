#include "tests/sampler/targets.h"
#include "tests/support/faults.h"

typedef struct errand {
    kdelb_potential *f;
    kdelb_sampler_options options;
    kdelb_array draws;
} errand;

static kdelb_status draw(const kdelb_context *context, void *state)
{
    const errand *work = state;
    kdelb_oracle *oracle = NULL;
    kdelb_sampler *sampler = NULL;
    kdelb_status status = kdelb_oracle_new(context, work->f, NULL, &oracle);
    status = status ? status : kdelb_sampler_new(oracle, &work->options, &sampler);
    status = status ? status : kdelb_sampler_draw(sampler, work->draws);
    /* The handle is still usable. */
    if (status && sampler) {
        assert_ok(kdelb_sampler_draw(sampler, work->draws));
    }
    kdelb_sampler_free(sampler);
    kdelb_oracle_free(oracle);
    return status;
}

static void check(kdelb_potential *f, kdelb_sampler_options options)
{
    options.size = sizeof options;
    options.chains = 2;
    errand work = {.f = f, .options = options, .draws = zeros(4, kdelb_potential_dim(f))};
    assert_survives_faults(draw, &work);
    kdelb_potential_free(f);
}

TEST(warm_up_survives)
{
    product target = {linear_law, .dim = 2};
    check(in_simplex(product_potential(&target)), (kdelb_sampler_options){0});
    target = (product){gamma_law, .shape = 2, .dim = 1};
    check(in_box(product_potential(&target), ROW(0), kdelb_none()), (kdelb_sampler_options){0});
}

TEST(every_method_survives)
{
    product target = {normal_law, .dim = 2, .values_only = true};
    for (kdelb_sampler_method method = 0; method <= KDELB_SAMPLER_PROXIMAL_REJECTION; method++) {
        kdelb_potential *f = product_potential(&target);
        check(
            method == KDELB_SAMPLER_DIKIN ? in_simplex(f) : f,
            (kdelb_sampler_options){.method = method, .step = 0.1, .window = 3, .skip_warmup = 1});
    }
}

static kdelb_status diagnose(const kdelb_context *context, void *state)
{
    double results[3];
    return kdelb_diagnose(context, *(const kdelb_array *)state, 1, kdelb_f64(results, 1, 1),
                          kdelb_f64(results + 1, 1, 1), kdelb_f64(results + 2, 1, 1));
}

/* A trend is correlated at every lag, and so reaches the Fourier transform. */
TEST(diagnostics_survive)
{
    kdelb_array draws = zeros(600, 1);
    for (size_t row = 0; row < draws.rows; row++) {
        values_of(draws)[row] = (double)row;
    }
    assert_survives_faults(diagnose, &draws);
}

RUN_TESTS(CASE(warm_up_survives), CASE(every_method_survives), CASE(diagnostics_survive))
