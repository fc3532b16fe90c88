/* Failed allocations and cancellation. */
#include "tests/schur/shapes.h"
#include "tests/support/faults.h"

typedef struct request {
    list parts;
    kdelb_schur_method method;
    kdelb_array x, out;
    kdelb_status (*ask)(const kdelb_schur *schur, const struct request *details);
} request;

static kdelb_status operate(const kdelb_context *context, void *state)
{
    const request *details = state;
    kdelb_schur *schur = NULL;
    kdelb_status status = kdelb_schur_new(context, details->parts.at, details->parts.count, &schur);
    status = status == KDELB_OK ? details->ask(schur, details) : status;
    kdelb_schur_free(schur);
    return status;
}

static kdelb_status ask_values(const kdelb_schur *schur, const request *details)
{
    return kdelb_schur_eval(schur, details->method, details->x, details->out);
}

static kdelb_status ask_principal(const kdelb_schur *schur, const request *details)
{
    return kdelb_schur_principal(schur, 4, details->x, details->out);
}

static kdelb_status ask_counts(const kdelb_schur *schur, const request *details)
{
    kdelb_tableaux *tableaux = NULL;
    kdelb_status status = kdelb_tableaux_new(schur, 4, &tableaux);
    kdelb_tableaux_free(tableaux);
    status = status == KDELB_OK ? kdelb_schur_dimension(schur, 4, details->out) : status;
    return status == KDELB_OK ? kdelb_schur_kostka(schur, (int64_t[]){2, 1, 2, 1}, 4, details->out)
                              : status;
}

TEST(values_survive)
{
    const double x[] = {0.1, 0.2, 0.3, 0.4, 0.1, -0.2, 0.3, 0.3, 0.1, -0.1, 0.3, -0.3};
    const kdelb_type types[] = {KDELB_F64, KDELB_MPFR, KDELB_MPQ};
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        request details = {.parts = LIST(4, 2, 1),
                           .x = kdelb_f64(x, 3, 4),
                           .out = scratch_array(types[i], 3, 1, 100),
                           .ask = ask_values};
        for (size_t method = 0; method < COUNT_OF(EVERY_METHOD); method++) {
            details.method = EVERY_METHOD[method];
            assert_survives_faults(operate, &details);
        }
        details.x = kdelb_f64((double[]){0.3, -1, 0}, 3, 1);
        details.ask = ask_principal;
        assert_survives_faults(operate, &details);
    }
}

TEST(a_determinant_by_residues_survives)
{
    uint64_t seed = 1;
    request details = {.parts = LIST(2, 1),
                       .method = KDELB_SCHUR_BIALTERNANT,
                       .x = random_ratios(1, 40, &seed),
                       .out = scratch_ratios(1, 1),
                       .ask = ask_values};
    assert_survives_faults(operate, &details);
}

TEST(counts_survive)
{
    request details = {.parts = LIST(3, 2, 1), .out = scratch_ratios(1, 1), .ask = ask_counts};
    assert_survives_faults(operate, &details);
}

RUN_TESTS(CASE(values_survive), CASE(a_determinant_by_residues_survives), CASE(counts_survive))
