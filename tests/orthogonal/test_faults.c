#include "tests/support/faults.h"

static kdelb_status whole_chain(const kdelb_context *context, void *state)
{
    (void)state;
    const uint8_t bits[] = {1, 0, 1, 0, 0, 1, 1, 0};
    int64_t numbers[3][18];
    const kdelb_array vectors = kdelb_view(KDELB_U8, bits, 2, 4);
    const kdelb_array left = kdelb_view(KDELB_I64, numbers[0], 2, 3);
    const kdelb_array right = kdelb_view(KDELB_I64, numbers[1], 2, 3);
    int32_t found = 0;
    kdelb_ov *ov = NULL;
    kdelb_status status = kdelb_ov_new(context, 4, 2, NULL, 0, &ov);
    status = status ? status : kdelb_ov_instance(ov, 1, vectors, vectors, left, right);
    status = status ? status : kdelb_ov_accepts(ov, left, kdelb_view(KDELB_I64, numbers[2], 2, 3));
    kdelb_ov_free(ov);
    return status ? status : kdelb_ov_find(context, left, right, &found, NULL, NULL);
}

TEST(from_bits_to_closest_pair)
{
    assert_survives_faults(whole_chain, NULL);
}

RUN_TESTS(CASE(from_bits_to_closest_pair))
