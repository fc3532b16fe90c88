#include "src/sampler/chains.h"

/* A rate within this share of the way from 0 or 1 to the goal is off the scale. */
static const double OFF_SCALE = 0.125;

static const double UPWARD_SHARE = 0.4;
static const double LEAST_VALUE = 1e-300;

enum {
    LONGEST_STREAK = 16
};

kdelb_status ensemble_new(scope *call, size_t count, size_t dim, ensemble *out)
{
    ALLOCATE(call, out->points, count * dim);
    ALLOCATE(call, out->values, count);
    ALLOCATE_ZEROED(call, out->gradients, count * dim);
    return KDELB_OK;
}

void ensemble_copy_row(ensemble from, size_t source, ensemble to, size_t row, size_t dim)
{
    row_copy(from.points + source * dim, to.points + row * dim, dim);
    row_copy(from.gradients + source * dim, to.gradients + row * dim, dim);
    to.values[row] = from.values[source];
}

/* Off the scale the strides lengthen, so that a value that is wrong by 2^n is found in about
 * sqrt(2 n) calls. Upward strides are shorter, so that the search does not cycle. */
void tuner_steer(tuner *knob, double rate, double goal, double gain)
{
    if (rate < OFF_SCALE * goal) {
        knob->streak = knob->streak >= 0 ? -1 : knob->streak - (knob->streak > -LONGEST_STREAK);
        knob->value *= exp2(knob->streak);
    } else if (1 - rate < OFF_SCALE * (1 - goal)) {
        knob->streak = knob->streak <= 0 ? 1 : knob->streak + (knob->streak < LONGEST_STREAK);
        knob->value *= exp2(UPWARD_SHARE * knob->streak);
    } else {
        knob->streak = 0;
        knob->value *= exp(gain * (rate - goal));
    }
    knob->value = fmax(knob->value, LEAST_VALUE);
}
