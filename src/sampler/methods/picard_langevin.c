/* Langevin dynamics with its noise fixed in advance. A round takes gradients at guesses of a window
 * of the path, and runs the integrator along them. A step is settled if all before it are, and its
 * gradient was taken within the tolerance of its true point. The rest give the next guesses.
 *
 * Those guesses correct each gradient by an estimate of the Hessian's diagonal, which makes them
 * converge in far fewer rounds. Settled steps never use that estimate. */
#include "src/sampler/methods/integrator.h"
#include "src/sampler/methods/picard.h"

enum {
    UNSTABLE_STEPS = 32 /* in a row, across a curvature that the step cannot bear */
};

/* With these, a variance is too large by 1% along the greatest curvature c. The overdamped step is
 * in units of 1 / c, the underdamped one in 1 / sqrt(c), and the friction in sqrt(c). */
static const double OVERDAMPED_STEP = 0.02;
static const double UNDERDAMPED_STEP = 0.04;
static const double FRICTION = 2;
/* What the Hessian's estimate keeps of its sums at each settled step. */
static const double MEMORY = 0.998;

typedef struct langevin_chain {
    size_t guessed;
    size_t unstable_steps;
} langevin_chain;

typedef struct langevin {
    picard run;
    integrator scheme;
    size_t noise_size; /* of one step */
    langevin_chain *chains;
    double *noise, *velocities, *guesses, *gradients;
    double *last_points, *last_gradients; /* where each chain's last settled gradient was taken */
    double *rises, *runs, *hessian;       /* sums of dg dx and of dx^2, and their ratio */
    double *point, *velocity, *force;
} langevin;

static bool is_underdamped(const kdelb_sampler *sampler)
{
    return sampler->method == &SAMPLER_PICARD_UNDERDAMPED;
}

static kdelb_status prepare(scope *call, kdelb_sampler *sampler)
{
    if (sampler->domain.exist) {
        return FAIL(call, KDELB_ERROR_UNSUPPORTED,
                    "Langevin dynamics cannot keep to a box or a polytope: use another method");
    }
    REQUIRE(call,
            sampler->options.step > 0 || sampler->known->smoothness > 0 ||
                !sampler->options.skip_warmup,
            "without warm-up, Langevin dynamics needs options->step or the potential's smoothness");
    const size_t dim = sampler->dim;
    const size_t chains = sampler->options.chains;
    const size_t batch = chains * sampler->options.window;
    langevin *state = NULL;
    ALLOCATE(call, state, 1);
    TRY(picard_new(call, sampler, &state->run));
    state->noise_size = is_underdamped(sampler) ? 2 * dim : dim;
    ALLOCATE_ZEROED(call, state->chains, chains);
    ALLOCATE(call, state->noise, chains * state->run.ring * state->noise_size);
    ALLOCATE(call, state->guesses, batch * dim);
    ALLOCATE(call, state->gradients, batch * dim);
    ALLOCATE(call, state->velocities, chains * dim);
    ALLOCATE(call, state->last_points, chains * dim);
    ALLOCATE(call, state->last_gradients, chains * dim);
    double **const vectors[] = {&state->rises, &state->runs,     &state->hessian,
                                &state->point, &state->velocity, &state->force};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++) {
        ALLOCATE_ZEROED(call, *vectors[i], dim);
    }
    sampler->state = state;
    return KDELB_OK;
}

static kdelb_status begin(scope *call, kdelb_sampler *sampler)
{
    langevin *state = sampler->state;
    const size_t dim = sampler->dim;
    double curvature = sampler->known->smoothness > 0 ? sampler->known->smoothness : 1;
    if (sampler->known->smoothness == 0 && !sampler->options.skip_warmup &&
        (sampler->step.value == 0 || is_underdamped(sampler))) {
        TRY(integrator_measure_curvature(call, sampler, &curvature));
    }
    if (sampler->step.value == 0) {
        sampler->step.value = is_underdamped(sampler) ? UNDERDAMPED_STEP / sqrt(curvature)
                                                      : OVERDAMPED_STEP / curvature;
    }
    state->scheme = is_underdamped(sampler)
                        ? integrator_underdamped(sampler->step.value, FRICTION * sqrt(curvature))
                        : integrator_overdamped(sampler->step.value);
    picard_begin(&state->run, sampler);
    for (size_t chain = 0; chain < sampler->count; chain++) {
        random_stream stream = sampler_noise(sampler, NOISE_VELOCITY, chain, 0);
        random_normals(&stream, dim, state->velocities + chain * dim);
        row_copy(state->run.heads + chain * dim,
                 state->guesses + chain * sampler->options.window * dim, dim);
        state->chains[chain].guessed = 1;
    }
    return KDELB_OK;
}

static const double *noise_at(const kdelb_sampler *sampler, size_t chain, uint64_t step)
{
    const langevin *state = sampler->state;
    double *noise = state->noise + picard_slot(&state->run, chain, step) * state->noise_size;
    if (step == state->run.chains[chain].noisy) {
        random_stream stream = sampler_noise(sampler, NOISE_METHOD, chain, step);
        random_normals(&stream, state->noise_size, noise);
        state->run.chains[chain].noisy++;
    }
    return noise;
}

/* Learns from the secant between this settled gradient and the one before it. */
static void note_secant(langevin *state, size_t chain, const double *point, const double *gradient)
{
    const size_t dim = state->run.dim;
    double *run = state->last_points + chain * dim;
    double *rise = state->last_gradients + chain * dim;
    if (state->run.chains[chain].settled > 0) {
        row_add(-1, point, run, dim);
        row_add(-1, gradient, rise, dim);
        for (size_t axis = 0; axis < dim; axis++) {
            state->rises[axis] = MEMORY * state->rises[axis] + rise[axis] * run[axis];
            state->runs[axis] = MEMORY * state->runs[axis] + run[axis] * run[axis];
        }
        const bool is_stable =
            row_dot(rise, run, dim) <= state->scheme.stable_curvature * row_dot(run, run, dim);
        state->chains[chain].unstable_steps =
            is_stable ? 0 : state->chains[chain].unstable_steps + 1;
    }
    row_copy(point, run, dim);
    row_copy(gradient, rise, dim);
}

static bool is_usable(const langevin *state, size_t row)
{
    const size_t dim = state->run.dim;
    return isfinite(state->run.values[row]) && row_is_finite(state->gradients + row * dim, dim);
}

/* Sets state->force to the point less the one at which this row's gradient was taken. */
static void find_miss(const langevin *state, const double *point, size_t row)
{
    const size_t dim = state->run.dim;
    row_copy(point, state->force, dim);
    row_add(-1, state->run.points + row * dim, state->force, dim);
}

/* Returns how many of the rows it settled. */
static size_t settle(kdelb_sampler *sampler, size_t chain, span rows)
{
    langevin *state = sampler->state;
    picard *run = &state->run;
    const size_t dim = sampler->dim;
    const double tolerance = state->scheme.tolerance;
    double *head = run->heads + chain * dim;
    for (size_t i = 0; i < rows.count; i++) {
        const size_t row = rows.first + i;
        const double *gradient = state->gradients + row * dim;
        find_miss(state, head, row);
        if (!(row_dot(state->force, state->force, dim) <= tolerance * tolerance * (double)dim) ||
            state->chains[chain].unstable_steps >= UNSTABLE_STEPS) {
            return i;
        }
        note_secant(state, chain, run->points + row * dim, gradient);
        integrator_apply(&state->scheme, dim, gradient,
                         noise_at(sampler, chain, run->chains[chain].settled), head,
                         state->velocities + chain * dim);
        tally_proposal(&sampler->counts, 0, true);
        picard_settle(run, chain);
    }
    return rows.count;
}

/* Runs on from the head. Past the last row, that row's gradient is extrapolated. */
static void guess(const kdelb_sampler *sampler, size_t chain, span rows, size_t settled)
{
    const langevin *state = sampler->state;
    const size_t dim = sampler->dim;
    const size_t window = sampler->options.window;
    double *guesses = state->guesses + chain * window * dim;
    row_copy(state->run.heads + chain * dim, guesses, dim);
    row_copy(state->velocities + chain * dim, state->velocity, dim);
    size_t count = 1;
    for (; count < window; count++) {
        const size_t row = rows.first + size_min(settled + count - 1, rows.count - 1);
        double *point = guesses + count * dim;
        row_copy(point - dim, point, dim);
        find_miss(state, point, row);
        row_routines_in_use()->multiply(state->hessian, state->force, state->force, dim);
        row_add(1, state->gradients + row * dim, state->force, dim);
        integrator_apply(&state->scheme, dim, state->force,
                         noise_at(sampler, chain, state->run.chains[chain].settled + count - 1),
                         point, state->velocity);
        if (!row_is_finite(point, dim)) {
            break;
        }
    }
    state->chains[chain].guessed = count;
}

static kdelb_status refuse_step(scope *call, const kdelb_sampler *sampler, size_t chain,
                                const char *symptom)
{
    return FAIL(call, KDELB_ERROR_ACCURACY,
                "chain %zu %s under a step of %g, and Langevin dynamics cannot reject: shorten "
                "the step, or use an exact method",
                chain, symptom, sampler->step.value);
}

static kdelb_status gather(scope *call, kdelb_sampler *sampler, size_t chain)
{
    langevin *state = sampler->state;
    const size_t dim = sampler->dim;
    const double *guesses = state->guesses + chain * sampler->options.window * dim;
    if (state->chains[chain].unstable_steps >= UNSTABLE_STEPS || !row_is_finite(guesses, dim)) {
        return refuse_step(call, sampler, chain, "is unstable");
    }
    const span rows = picard_claim(&state->run, sampler, chain, state->chains[chain].guessed);
    row_copy(guesses, state->run.points + rows.first * dim, rows.count * dim);
    return KDELB_OK;
}

static kdelb_status run_round(scope *call, kdelb_sampler *sampler)
{
    langevin *state = sampler->state;
    picard *run = &state->run;
    for (size_t chain = 0; chain < sampler->count; chain++) {
        TRY(gather(call, sampler, chain));
    }
    TRY(sampler_query(call, sampler, picard_batch_size(run, sampler), run->points, run->values,
                      state->gradients));
    for (size_t chain = 0; chain < sampler->count; chain++) {
        const span rows = run->chains[chain].batch;
        if (rows.count > 0 && !is_usable(state, rows.first)) {
            return refuse_step(call, sampler, chain, "is where f or its gradient is not finite");
        }
    }
    for (size_t axis = 0; axis < sampler->dim; axis++) {
        state->hessian[axis] = fmin(fmax(state->rises[axis] / state->runs[axis], 0),
                                    state->scheme.stable_curvature / 2);
    }
    for (size_t chain = 0; chain < sampler->count; chain++) {
        const span rows = run->chains[chain].batch;
        span usable = {rows.first, 0};
        while (usable.count < rows.count && is_usable(state, rows.first + usable.count)) {
            usable.count++;
        }
        if (usable.count > 0) {
            guess(sampler, chain, usable, settle(sampler, chain, usable));
        }
    }
    return KDELB_OK;
}

static kdelb_status advance(scope *call, kdelb_sampler *sampler)
{
    langevin *state = sampler->state;
    return picard_advance(call, sampler, &state->run, run_round);
}

const sampler_method SAMPLER_PICARD_LANGEVIN = {.number = KDELB_SAMPLER_PICARD_LANGEVIN,
                                                .default_chains = 4,
                                                .default_window = 64,
                                                .prepare = prepare,
                                                .begin = begin,
                                                .advance = advance};

const sampler_method SAMPLER_PICARD_UNDERDAMPED = {.number = KDELB_SAMPLER_PICARD_UNDERDAMPED,
                                                   .default_chains = 4,
                                                   .default_window = 64,
                                                   .prepare = prepare,
                                                   .begin = begin,
                                                   .advance = advance};
