/* False position with Anderson and Bjorck's scaling of an end that stays. A bisection follows any
 * few steps that fail to halve the bracket, so the search ends whatever the function does. */
#include "src/hard/root.h"

#include <math.h>

enum {
    STEPS_TO_HALVE = 4
};

static bool is_between(double x, double one_end, double other_end)
{
    return (x > one_end && x < other_end) || (x < one_end && x > other_end);
}

kdelb_status hard_find_root(scope *call, root_fn *f, void *state, root_probe first,
                            root_probe second, double tolerance)
{
    root_probe kept = first;
    root_probe latest = second;
    double width = fabs(latest.at - kept.at);
    for (size_t step = 1;; step++) {
        const double span = kept.at - latest.at;
        root_probe next = {latest.at + span * (latest.value / (latest.value - kept.value)), 0};
        bool is_slow = false;
        if (step % STEPS_TO_HALVE == 0) {
            is_slow = fabs(span) > width / 2;
            width = fabs(span);
        }
        if (is_slow || !is_between(next.at, kept.at, latest.at)) {
            next.at = latest.at + span / 2;
        }
        TRY(f(call, state, next.at, &next.value));
        if (!(fabs(next.value) > tolerance) || !is_between(next.at, kept.at, latest.at)) {
            return KDELB_OK;
        }
        if ((next.value < 0) != (latest.value < 0)) {
            kept = latest;
        } else {
            const double scale = 1 - next.value / latest.value;
            kept.value *= scale > 0 ? scale : 0.5;
        }
        latest = next;
    }
}
