#include "tests/potential/asking.h"
#include "tests/support/faults.h"

typedef enum formula_kind {
    CALLBACK,
    VALUES_ONLY,
    DIAGONAL,
    FULL,
    LOGISTIC,
    FORMULA_COUNT
} formula_kind;

static kdelb_status make_formula(formula_kind kind, ledger *seen, kdelb_potential **out)
{
    const kdelb_array matrix = kdelb_view(KDELB_F32, (float[]){2, 1, 1, 2}, 2, 2);
    const kdelb_potential_options options = {.size = sizeof options,
                                             .values_only = kind == VALUES_ONLY};
    return kind == LOGISTIC   ? kdelb_potential_logistic(matrix, ROW(0, 1), 1, out)
           : kind == FULL     ? kdelb_potential_gaussian(ROW(0, 1), matrix, out)
           : kind == DIAGONAL ? kdelb_potential_gaussian(ROW(0, 1), ROW(2), out)
                              : kdelb_potential_new(2, exponentials, seen, &options, out);
}

static kdelb_status restrict_and_ask(const kdelb_context *context, void *state)
{
    ledger seen = {0};
    kdelb_potential *f[3] = {NULL};
    kdelb_oracle *oracle = NULL;
    float answers_room[6];
    kdelb_status status = make_formula(*(formula_kind *)state, &seen, &f[0]);
    status = status ? status : kdelb_potential_box(f[0], ROW(0), ROW(1), &f[1]);
    status = status ? status : kdelb_potential_polytope(f[1], ROW(1, 1), ROW(1), &f[2]);
    status = status ? status : kdelb_oracle_new(context, f[2], NULL, &oracle);
    for (size_t i = 0; i < 3; i++) {
        kdelb_potential_free(f[i]);
    }
    const kdelb_array points = kdelb_view(KDELB_F32, (float[]){2, 2, 0.25F, 0.5F}, 2, 2);
    status = status ? status
                    : kdelb_oracle_query(oracle, points, kdelb_view(KDELB_F32, answers_room, 2, 1),
                                         kdelb_view(KDELB_F32, answers_room + 2, 2, 2));
    assert_int_equal(kdelb_oracle_rounds(oracle), status == KDELB_OK);
    kdelb_oracle_free(oracle);
    return status;
}

TEST(every_potential)
{
    for (formula_kind kind = CALLBACK; kind < FORMULA_COUNT; kind++) {
        assert_survives_faults(restrict_and_ask, &kind);
    }
}

RUN_TESTS(CASE(every_potential))
