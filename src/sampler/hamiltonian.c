#include "src/sampler/hamiltonian.h"

static const double DIVERGENT_ERROR = 1000;

/* Each chain's step is jittered, so that no step resonates with the target. Now and then it is far
 * shorter, which frees a chain from a place where f is much stiffer than elsewhere. */
static const double STEP_JITTER = 0.15;
static const double SHORT_STEP_CHANCE = 0.1;
static const double SHORT_STEP_POWER = 4; /* of a uniform, so that no stiffness is beyond it */

/* A chain that falls turns f into kinetic energy, far past what any stationary chain has. In
 * warm-up it may waste this share of that, since the fall is progress whatever its error. */
static const double FORGIVEN_SHARE = 0.25;

kdelb_status hamiltonian_new(scope *call, kdelb_sampler *sampler)
{
    const size_t count = sampler->count;
    hamiltonian *dynamics = NULL;
    ALLOCATE_ZEROED(call, dynamics, 1);
    dynamics->thinning = 1;
    ALLOCATE_ZEROED(call, dynamics->idle, count);
    ALLOCATE(call, dynamics->momenta, count * sampler->dim);
    ALLOCATE(call, dynamics->room, count * sampler->dim);
    ALLOCATE(call, dynamics->times, count);
    ALLOCATE(call, dynamics->paths, count);
    TRY(ensemble_new(call, count, sampler->dim, &dynamics->trial));
    TRY(billiard_new(call, &sampler->domain, &sampler->map, count, &dynamics->table));
    sampler->dynamics = dynamics;
    return sampler_prepare_gradients(call, sampler);
}

kdelb_status hamiltonian_refresh(scope *call, kdelb_sampler *sampler)
{
    billiard_forget(&sampler->dynamics->table);
    return sampler_evaluate(call, sampler, sampler->now, sampler->dynamics->room);
}

/* A lost chain rests at its start, so that the oracle sees no wild point. */
static void lose(kdelb_sampler *sampler, size_t chain, bool is_nonfinite)
{
    hamiltonian *dynamics = sampler->dynamics;
    const size_t dim = sampler->dim;
    dynamics->paths[chain].error = INFINITY;
    dynamics->paths[chain].is_lost = true;
    dynamics->paths[chain].is_nonfinite = is_nonfinite;
    dynamics->times[chain] = 0;
    row_clear(dynamics->momenta + chain * dim, dim);
    row_copy(sampler->now.points + chain * dim, dynamics->trial.points + chain * dim, dim);
}

static void launch(kdelb_sampler *sampler, size_t chain, double step)
{
    hamiltonian *dynamics = sampler->dynamics;
    const size_t dim = sampler->dim;
    double *momentum = dynamics->momenta + chain * dim;
    random_stream stream = sampler_noise(sampler, NOISE_DYNAMICS, chain, dynamics->transitions);
    const double kind = random_uniform(&stream);
    step *= kind < SHORT_STEP_CHANCE
                ? pow(kind / SHORT_STEP_CHANCE, SHORT_STEP_POWER)
                : 1 + STEP_JITTER * (2 * (kind - SHORT_STEP_CHANCE) / (1 - SHORT_STEP_CHANCE) - 1);
    const double threshold = -log(random_uniform(&stream));
    random_normals(&stream, dim, momentum);
    dynamics->times[chain] = step;
    dynamics->paths[chain] = (trajectory){.step = step,
                                          .first_energy = sampler->now.values[chain] +
                                                          row_dot(momentum, momentum, dim) / 2,
                                          .threshold = threshold};
    if (!isfinite(row_routines_in_use()->kick(step / 2, sampler->now.gradients + chain * dim,
                                              momentum, dim))) {
        lose(sampler, chain, false);
    }
}

/* The half kick that ends one leapfrog, and the one that begins the next. */
static void kick(kdelb_sampler *sampler, size_t chain, double usual_kinetic)
{
    hamiltonian *dynamics = sampler->dynamics;
    trajectory *path = &dynamics->paths[chain];
    const size_t dim = sampler->dim;
    const double value = dynamics->trial.values[chain];
    const double *gradient = dynamics->trial.gradients + chain * dim;
    const double kinetic =
        row_routines_in_use()->kick(path->step, gradient, dynamics->momenta + chain * dim, dim);
    double error = value + kinetic - path->first_energy;
    if (dynamics->is_warming) {
        error -= FORGIVEN_SHARE * greater(kinetic - usual_kinetic, 0) +
                 FORGIVEN_ROUNDINGS * DOUBLE_ROUNDING * fabs(path->first_energy);
    }
    if (isfinite(error) && error < DIVERGENT_ERROR) {
        path->error = error;
    } else {
        lose(sampler, chain, !isfinite(value) || !row_is_finite(gradient, dim));
    }
}

static kdelb_status leapfrog(scope *call, kdelb_sampler *sampler, transition_outcome *out,
                             bool *is_anyone_left)
{
    hamiltonian *dynamics = sampler->dynamics;
    metric_forward(&sampler->map, sampler->count, dynamics->momenta, dynamics->room);
    TRY(billiard_fly(call, &dynamics->table, sampler->count, dynamics->times,
                     dynamics->trial.points, dynamics->momenta, dynamics->room));
    *is_anyone_left = false;
    for (size_t chain = 0; chain < sampler->count; chain++) {
        if (isnan(dynamics->times[chain])) {
            lose(sampler, chain, false);
        }
        out->time += dynamics->times[chain];
        *is_anyone_left |= !dynamics->paths[chain].is_lost;
    }
    if (!*is_anyone_left) {
        return scope_poll(call);
    }
    TRY(sampler_evaluate(call, sampler, dynamics->trial, dynamics->room));
    /* Half a chi-squared variate exceeds this with a probability below exp(-9). */
    const double usual_kinetic = (double)sampler->dim / 2 + 3 * sqrt((double)sampler->dim) + 9;
    for (size_t chain = 0; chain < sampler->count; chain++) {
        if (!dynamics->paths[chain].is_lost) {
            kick(sampler, chain, usual_kinetic);
        }
    }
    return KDELB_OK;
}

static void conclude(kdelb_sampler *sampler, transition_outcome *out)
{
    hamiltonian *dynamics = sampler->dynamics;
    const double share = 1 / (double)sampler->count;
    for (size_t chain = 0; chain < sampler->count; chain++) {
        const trajectory *path = &dynamics->paths[chain];
        const double chance = path->error > 0 ? exp(-path->error) : 1;
        out->acceptance += share * chance;
        out->nonfinite += path->is_nonfinite ? share : 0;
        sampler->counts.divergences += path->is_lost && !path->is_nonfinite;
        if (tally_proposal(&sampler->counts, path->is_nonfinite ? NAN : 0,
                           path->error < path->threshold)) {
            ensemble_copy_row(dynamics->trial, chain, sampler->now, chain, sampler->dim);
            dynamics->idle[chain] = 0;
        } else {
            dynamics->idle[chain]++;
        }
    }
}

kdelb_status hamiltonian_transition(scope *call, kdelb_sampler *sampler, double step,
                                    transition_outcome *out)
{
    hamiltonian *dynamics = sampler->dynamics;
    *out = (transition_outcome){0};
    /* Lengths run from a half to three halves of their mean, spread evenly by the golden ratio. */
    const double phase = 0x1p-64 * (double)(dynamics->transitions * 0x9E3779B97F4A7C15U);
    const size_t length = (size_t)(dynamics->leapfrogs * (0.5 + phase) + 0.5);
    row_clear(dynamics->table.impulses, 2 * sampler->domain.levels);
    row_copy(sampler->now.points, dynamics->trial.points, sampler->count * sampler->dim);
    for (size_t chain = 0; chain < sampler->count; chain++) {
        launch(sampler, chain, step);
    }
    size_t done = 0;
    for (bool is_anyone_left = true; is_anyone_left && done < length; done++) {
        TRY(leapfrog(call, sampler, out, &is_anyone_left));
    }
    conclude(sampler, out);
    dynamics->transitions++;
    dynamics->gradients += done;
    return KDELB_OK;
}
