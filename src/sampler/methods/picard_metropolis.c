/* Random-walk Metropolis with its increments and uniforms fixed in advance. A round guesses which
 * steps of the window are accepted, and evaluates the proposals that those guesses imply. Every
 * step through the first wrong guess is then the sequential chain's, bit for bit, and the rest of
 * the answers become the next guesses. */
#include "src/sampler/methods/picard.h"

/* The sd that suits a standard normal is this over sqrt(dim). */
static const double USUAL_STEP = 2.38;

typedef struct metropolis {
    picard run;
    double *increments; /* for a step of 1 */
    double *bars;       /* the greatest rise of f that each step accepts */
    bool *guesses;
    double *room;
} metropolis;

static kdelb_status prepare(scope *call, kdelb_sampler *sampler)
{
    metropolis *state = NULL;
    ALLOCATE(call, state, 1);
    TRY(picard_new(call, sampler, &state->run));
    const size_t slots = sampler->options.chains * state->run.ring;
    ALLOCATE(call, state->increments, slots * sampler->dim);
    ALLOCATE(call, state->bars, slots);
    ALLOCATE(call, state->guesses, slots);
    ALLOCATE(call, state->room, sampler->dim);
    sampler->state = state;
    return KDELB_OK;
}

static kdelb_status begin(scope *call, kdelb_sampler *sampler)
{
    (void)call;
    metropolis *state = sampler->state;
    picard_begin(&state->run, sampler);
    if (sampler->step.value == 0) {
        const bool is_scaled = sampler->options.skip_warmup && sampler->known->smoothness > 0;
        sampler->step.value =
            USUAL_STEP / sqrt((double)sampler->dim * (is_scaled ? sampler->known->smoothness : 1));
    }
    return KDELB_OK;
}

static void draw_step(const kdelb_sampler *sampler, size_t chain, uint64_t step)
{
    const metropolis *state = sampler->state;
    const size_t slot = picard_slot(&state->run, chain, step);
    double *increment = state->increments + slot * sampler->dim;
    random_stream stream = sampler_noise(sampler, NOISE_METHOD, chain, step);
    state->bars[slot] = -log(random_uniform(&stream));
    state->guesses[slot] = false;
    if (sampler->options.step > 0) {
        random_normals(&stream, sampler->dim, increment);
    } else {
        random_normals(&stream, sampler->dim, state->room);
        metric_forward(&sampler->map, 1, state->room, increment);
    }
}

static void propose(const kdelb_sampler *sampler, size_t chain, span rows)
{
    const metropolis *state = sampler->state;
    const picard *run = &state->run;
    picard_chain *progress = &run->chains[chain];
    const size_t dim = sampler->dim;
    const row_routines *const routines = row_routines_in_use();
    while (progress->noisy < progress->settled + rows.count) {
        draw_step(sampler, chain, progress->noisy++);
    }
    const double *from = run->heads + chain * dim;
    for (size_t i = 0; i < rows.count; i++) {
        const size_t slot = picard_slot(run, chain, progress->settled + i);
        double *proposal = run->points + (rows.first + i) * dim;
        row_copy(from, proposal, dim);
        routines->add(sampler->step.value, state->increments + slot * dim, proposal, dim);
        from = state->guesses[slot] ? proposal : from;
    }
}

static void decide(kdelb_sampler *sampler, size_t chain)
{
    metropolis *state = sampler->state;
    picard *run = &state->run;
    const size_t dim = sampler->dim;
    const span rows = run->chains[chain].batch;
    const uint64_t first_step = run->chains[chain].settled;
    double from_value = sampler->now.values[chain];
    bool is_exact = true;
    for (size_t i = 0; i < rows.count; i++) {
        const size_t slot = picard_slot(run, chain, first_step + i);
        const double value = run->values[rows.first + i];
        const bool is_accepted = isfinite(value) && value - from_value < state->bars[slot];
        if (is_exact) {
            if (tally_proposal(&sampler->counts, value, is_accepted)) {
                row_copy(run->points + (rows.first + i) * dim, run->heads + chain * dim, dim);
                sampler->now.values[chain] = value;
            }
            picard_settle(run, chain);
        }
        is_exact &= is_accepted == state->guesses[slot];
        from_value = state->guesses[slot] ? value : from_value;
        state->guesses[slot] = is_accepted;
    }
}

static kdelb_status run_round(scope *call, kdelb_sampler *sampler)
{
    metropolis *state = sampler->state;
    picard *run = &state->run;
    /* While the step is tuned no chain runs ahead, so that the window cannot change the result. */
    const size_t window = sampler->stage == STAGE_TUNE ? 1 : sampler->options.window;
    for (size_t chain = 0; chain < sampler->count; chain++) {
        propose(sampler, chain, picard_claim(run, sampler, chain, window));
    }
    TRY(sampler_query(call, sampler, picard_batch_size(run, sampler), run->points, run->values,
                      NULL));
    for (size_t chain = 0; chain < sampler->count; chain++) {
        decide(sampler, chain);
    }
    return KDELB_OK;
}

static kdelb_status advance(scope *call, kdelb_sampler *sampler)
{
    metropolis *state = sampler->state;
    return picard_advance(call, sampler, &state->run, run_round);
}

const sampler_method SAMPLER_PICARD_METROPOLIS = {.number = KDELB_SAMPLER_PICARD_METROPOLIS,
                                                  .default_chains = 4,
                                                  .default_window = 64,
                                                  .acceptance_goal = 0.27,
                                                  .prepare = prepare,
                                                  .begin = begin,
                                                  .advance = advance};
