#include "tests/hard/instances.h"
#include "tests/support/faults.h"

enum {
    DIM = 30
};

static kdelb_status use_an_instance(const kdelb_context *context, void *state)
{
    const kdelb_hard_kind kind = *(kdelb_hard_kind *)state;
    kdelb_hard_options options = {.size = sizeof options, .block_size = 9};
    kdelb_hard *hard[2] = {NULL};
    kdelb_potential *f = NULL;
    kdelb_oracle *oracle = NULL;
    kdelb_audit_info found = {.size = sizeof found};
    kdelb_certificate_info proved = {.size = sizeof proved};
    double room[DIM];
    const kdelb_array row = kdelb_f64(room, 1, DIM);
    kdelb_status status = kdelb_hard_new(context, kind, DIM, &options, &hard[0]);
    status = status ? status : kdelb_hard_parameters(hard[0], &options);
    options.threshold = 2;
    status = status ? status : kdelb_hard_new(context, kind, DIM, &options, &hard[1]);
    status = status ? status : kdelb_hard_certificate(hard[1], 0, &proved);
    status = status ? status : kdelb_hard_potential(hard[1], 0, &f);
    status = status ? status : kdelb_oracle_new(context, f, NULL, &oracle);
    status = status ? status : kdelb_hard_learn(oracle, kind, &options, 0, row, NULL);
    status = status ? status : kdelb_hard_draw(oracle, kind, &options, 1, 8, row, NULL);
    room[0] = 1e300;
    status = status ? status : kdelb_hard_audit(hard[1], 1, row, &found);
    kdelb_hard_free(hard[0]);
    kdelb_hard_free(hard[1]);
    kdelb_potential_free(f);
    kdelb_oracle_free(oracle);
    return status;
}

TEST(every_kind)
{
    for (kdelb_hard_kind kind = 1; kind <= KINDS; kind++) {
        assert_survives_faults(use_an_instance, &kind);
    }
}

RUN_TESTS(CASE(every_kind))
