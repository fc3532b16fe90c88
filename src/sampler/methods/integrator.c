#include "src/sampler/methods/integrator.h"

#include "src/sampler/warmup/warmup.h"

enum {
    SERIES_TERMS = 24,
    POWER_ROUNDS = 12
};

/* Of the distance that one step covers. */
static const double TOLERANCE = 0.1;

integrator integrator_overdamped(double step)
{
    return (integrator){.pull = step,
                        .shake = sqrt(2 * step),
                        .tolerance = TOLERANCE * sqrt(2 * step),
                        .stable_curvature = 2 / step};
}

/* With s = friction step and a = exp(-s): lag = (s - (1 - a)) / s^2, and spread is
 * (s - 2 (1 - a) + (1 - a^2) / 2) / s^3. Both cancel for a small s, so there they are series. */
integrator integrator_underdamped(double step, double friction)
{
    const double s = friction * step;
    const double loss = -expm1(-s);
    const double velocity_variance = -expm1(-2 * s);
    double lag = (s - loss) / (s * s);
    double spread = (s - 2 * loss + velocity_variance / 2) / (s * s * s);
    if (s < 1) {
        lag = spread = 0;
        double term = 0.5; /* (-s)^(k - 2) / k! */
        for (int k = 2; k < SERIES_TERMS; k++) {
            lag += term;
            spread += term / (k + 1) * (ldexp(1, k) - 2);
            term *= -s / (k + 1);
        }
    }
    const double shake = step * sqrt(2 * s * spread);
    const double shared_shake = loss * loss / friction / shake;
    const double coast = loss / friction;
    const double pull = lag * step * step;
    const double decay = 1 - loss;
    /* Along a curvature c the step is a linear map of determinant decay + c (coast^2 - decay pull),
     * which must stay below 1, as must minus its lesser eigenvalue. */
    const double growth = coast * coast - decay * pull;
    const double flip = pull - growth;
    return (integrator){.has_velocity = true,
                        .coast = coast,
                        .pull = pull,
                        .shake = shake,
                        .decay = decay,
                        .shared_shake = shared_shake,
                        .own_shake = sqrt(velocity_variance - shared_shake * shared_shake),
                        .tolerance = TOLERANCE * hypot(coast, shake),
                        .stable_curvature =
                            fmin(loss / growth, flip > 0 ? 2 * (1 + decay) / flip : INFINITY)};
}

void integrator_apply(const integrator *scheme, size_t dim, const double *gradient,
                      const double *noise, double *point, double *velocity)
{
    const row_routines *const routines = row_routines_in_use();
    routines->add(-scheme->pull, gradient, point, dim);
    routines->add(scheme->shake, noise, point, dim);
    if (scheme->has_velocity) {
        routines->add(scheme->coast, velocity, point, dim);
        for (size_t axis = 0; axis < dim; axis++) {
            velocity[axis] = scheme->decay * velocity[axis] - scheme->coast * gradient[axis] +
                             scheme->shared_shake * noise[axis] +
                             scheme->own_shake * noise[dim + axis];
        }
    }
}

/* The power method, on differences of the gradient over one sd along its direction. So long a
 * difference sees kinks too. The mean square of the gradient is the mean eigenvalue. */
kdelb_status integrator_measure_curvature(scope *call, const kdelb_sampler *sampler, double *out)
{
    const size_t dim = sampler->dim;
    const size_t count = warmup_chains(sampler);
    const size_t mark = memory_mark(call);
    ensemble moved;
    double *gradients = NULL;
    double *direction = NULL;
    TRY(ensemble_new(call, count, dim, &moved));
    ALLOCATE(call, gradients, count * dim);
    ALLOCATE(call, direction, dim);
    TRY(sampler_query(call, sampler, count, sampler->now.points, moved.values, gradients));
    *out = row_dot(gradients, gradients, count * dim) / (double)(count * dim);
    row_copy(gradients, direction, dim);
    double length = sqrt(row_dot(direction, direction, dim));
    for (size_t round = 0; round < POWER_ROUNDS && length > 0; round++) {
        const double distance = 1 / sqrt(*out);
        row_copy(sampler->now.points, moved.points, count * dim);
        for (size_t chain = 0; chain < count; chain++) {
            row_add((chain % 2 ? distance : -distance) / length, direction,
                    moved.points + chain * dim, dim);
        }
        TRY(sampler_query(call, sampler, count, moved.points, moved.values, moved.gradients));
        row_add(-1, gradients, moved.gradients, count * dim);
        row_clear(direction, dim);
        for (size_t chain = 0; chain < count; chain++) {
            if (row_is_finite(moved.gradients + chain * dim, dim)) {
                row_add((chain % 2 ? 1 : -1) / distance / (double)count,
                        moved.gradients + chain * dim, direction, dim);
            }
        }
        length = sqrt(row_dot(direction, direction, dim));
        *out = fmax(*out, length);
    }
    memory_release(call, mark);
    REQUIRE(
        call, isfinite(*out) && *out > 0,
        "f shows no curvature from which to choose a step: give options->step, or its smoothness");
    return KDELB_OK;
}
