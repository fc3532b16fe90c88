/* High on an exponential slope, Hamiltonian chains gain so much speed that they fling other
 * coordinates far away. So the anchor first comes down by the gradient's signs alone, with a stride
 * for each axis that grows while its sign holds. That heeds no scale, and cannot overflow. */
#include "src/sampler/chains.h"

enum {
    MOST_STRIDES = 300,
    IDLE_STRIDES = 16 /* in a row without a gain or a longer stride, which end the descent */
};

static const double STEEP_SLOPE = 1e2;
static const double GROWTH = 1.5;
static const double SHRINKAGE = 0.4;
/* A fall of f that matters, absolute and relative. */
static const double GAIN = 1;
static const double RELATIVE_GAIN = 0.01;

/* A stride points against the last slope. */
static void adapt(double *strides, const double *gradient, size_t dim)
{
    for (size_t axis = 0; axis < dim; axis++) {
        const bool has_turned = (strides[axis] > 0) == (gradient[axis] > 0);
        strides[axis] *= has_turned || gradient[axis] == 0 ? -SHRINKAGE : GROWTH;
    }
}

/* Where f has overflowed, infinite slopes still say which axes went too far. */
static bool has_signs(double value, const double *gradient, size_t dim)
{
    bool has_overflowed = false;
    for (size_t axis = 0; axis < dim; axis++) {
        if (isnan(gradient[axis])) {
            return isfinite(value);
        }
        has_overflowed |= isinf(gradient[axis]) != 0;
    }
    return isfinite(value) || has_overflowed;
}

kdelb_status sampler_descend(scope *call, const kdelb_sampler *sampler, double *anchor,
                             double *anchor_value)
{
    const size_t dim = sampler->dim;
    double *gradient = NULL;
    ALLOCATE(call, gradient, 5 * dim);
    double *strides = gradient + dim;
    double *offset = strides + dim;
    double *point = offset + dim;
    double *trial = point + dim;
    double value = 0;
    TRY(sampler_query(call, sampler, 1, anchor, &value, gradient));
    const bool is_steep = sampler_greatest_magnitude(gradient, dim) > STEEP_SLOPE;
    row_copy(anchor, point, dim);
    for (size_t axis = 0; axis < dim; axis++) {
        strides[axis] = copysign(walls_unit_at(anchor[axis]), -gradient[axis]);
    }
    double record_stride = 0;
    for (size_t taken = 0, idle = 0; is_steep && taken < MOST_STRIDES && idle < IDLE_STRIDES;
         taken++) {
        row_copy(strides, offset, dim);
        row_copy(point, trial, dim);
        walls_move_inside(&sampler->domain, offset, trial);
        TRY(sampler_query(call, sampler, 1, trial, &value, gradient));
        if (!has_signs(value, gradient, dim)) {
            for (size_t axis = 0; axis < dim; axis++) {
                strides[axis] *= SHRINKAGE;
            }
            idle++;
            continue;
        }
        adapt(strides, gradient, dim);
        row_copy(trial, point, dim);
        const double longest = sampler_greatest_magnitude(strides, dim);
        const bool has_gained = value < *anchor_value - GAIN - RELATIVE_GAIN * fabs(value);
        /* While one axis has overshot, f hides what the others gain. */
        const bool is_up_a_wall = value > *anchor_value + fabs(*anchor_value) + STEEP_SLOPE;
        idle = has_gained || longest > record_stride ? 0 : idle + !is_up_a_wall;
        record_stride = fmax(record_stride, longest);
        if (value < *anchor_value) {
            *anchor_value = value;
            row_copy(point, anchor, dim);
        }
    }
    memory_free(call, gradient);
    return KDELB_OK;
}
