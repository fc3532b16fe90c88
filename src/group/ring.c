#include "src/group/ring.h"

#include <math.h>

#include "lib/call/memory.h"

kdelb_status ring_pass(scope *call, const kdelb_group *group, size_t step, wire sent, wire received)
{
    const size_t to = (group->rank + step) % group->ranks;
    const size_t from = (group->rank + group->ranks - step) % group->ranks;
    if (to == group->rank) {
        if (received.data) {
            memcpy(received.data, sent.data, sent.bytes);
        }
        return KDELB_OK;
    }
    const int failure = group->exchange(group->user, to, sent.data, sent.bytes, from, received.data,
                                        received.bytes);
    if (failure) {
        return FAIL(call, KDELB_ERROR_CALLBACK, "the exchange with ranks %zu and %zu returned %d",
                    to, from, failure);
    }
    return KDELB_OK;
}

/* Both collectives spread what is known over doubling steps. Some rank may be heard from twice,
 * which a least or a greatest does not mind. */

typedef struct outcome {
    size_t rank; /* the lowest that is known to have failed */
    int64_t status;
    char message[MESSAGE_CAPACITY];
} outcome;

kdelb_status ring_agree(scope *call, const kdelb_group *group, kdelb_status own)
{
    outcome known = {.rank = own == KDELB_OK ? SIZE_MAX : group->rank, .status = own};
    memcpy(known.message, call->message, sizeof known.message);
    for (size_t step = 1; step < group->ranks; step *= 2) {
        outcome heard;
        TRY(ring_pass(call, group, step, (wire){&known, sizeof known},
                      (wire){&heard, sizeof heard}));
        known = heard.rank < known.rank ? heard : known;
    }
    if (known.status != KDELB_OK) {
        return FAIL(call, known.status, "on rank %zu, %s", known.rank, known.message);
    }
    return own;
}

kdelb_status ring_survey(scope *call, const kdelb_group *group, const double facts[MOST_FACTS],
                         fact_ranges *out)
{
    memcpy(out->least, facts, sizeof out->least);
    memcpy(out->greatest, facts, sizeof out->greatest);
    for (size_t step = 1; step < group->ranks; step *= 2) {
        fact_ranges heard;
        TRY(ring_pass(call, group, step, (wire){out, sizeof *out}, (wire){&heard, sizeof heard}));
        for (size_t fact = 0; fact < MOST_FACTS; fact++) {
            out->least[fact] = fmin(out->least[fact], heard.least[fact]);
            out->greatest[fact] = fmax(out->greatest[fact], heard.greatest[fact]);
        }
    }
    return KDELB_OK;
}

static kdelb_status make_room(scope *call, wire *room)
{
    char *bytes = NULL;
    ALLOCATE(call, bytes, room->bytes);
    room->data = bytes;
    return KDELB_OK;
}

kdelb_status ring_pass_rows(scope *call, const kdelb_group *group, size_t step, kdelb_array sent,
                            row_list rows, kdelb_array *received)
{
    if (step % group->ranks == 0 && !rows.index && rows.count == sent.rows) {
        *received = sent;
        return KDELB_OK;
    }
    wire out = {0};
    wire in = {0};
    const kdelb_status written = wire_write(call, sent, rows, &out);
    TRY(ring_pass(call, group, step, (wire){&out.bytes, sizeof out.bytes},
                  (wire){&in.bytes, sizeof in.bytes}));
    TRY(ring_agree(call, group, written == KDELB_OK ? make_room(call, &in) : written));
    TRY(ring_pass(call, group, step, out, in));
    memory_free(call, out.data);
    return ring_agree(call, group, wire_read(call, in, received));
}
