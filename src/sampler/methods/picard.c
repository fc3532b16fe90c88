#include "src/sampler/methods/picard.h"

kdelb_status picard_new(scope *call, const kdelb_sampler *sampler, picard *out)
{
    const size_t chains = sampler->options.chains;
    const size_t window = sampler->options.window;
    *out = (picard){.dim = sampler->dim, .ring = 2 * window};
    ALLOCATE_ZEROED(call, out->chains, chains);
    ALLOCATE(call, out->heads, chains * out->dim);
    ALLOCATE(call, out->queue, chains * out->ring * out->dim);
    ALLOCATE(call, out->points, chains * window * out->dim);
    ALLOCATE(call, out->values, chains * window);
    return KDELB_OK;
}

void picard_begin(picard *run, const kdelb_sampler *sampler)
{
    row_copy(sampler->now.points, run->heads, sampler->count * run->dim);
}

span picard_claim(picard *run, const kdelb_sampler *sampler, size_t chain, size_t wanted)
{
    const span before = chain > 0 ? run->chains[chain - 1].batch : (span){0};
    const size_t queued = run->chains[chain].settled - sampler->sweeps;
    run->chains[chain].batch =
        (span){before.first + before.count, size_min(wanted, run->ring - queued)};
    return run->chains[chain].batch;
}

size_t picard_batch_size(const picard *run, const kdelb_sampler *sampler)
{
    const span last = run->chains[sampler->count - 1].batch;
    return last.first + last.count;
}

void picard_settle(picard *run, size_t chain)
{
    const size_t slot = picard_slot(run, chain, run->chains[chain].settled++);
    row_copy(run->heads + chain * run->dim, run->queue + slot * run->dim, run->dim);
}

kdelb_status picard_advance(scope *call, kdelb_sampler *sampler, picard *run,
                            kdelb_status (*round)(scope *call, kdelb_sampler *sampler))
{
    /* A round settles at least one step of each chain that has room. */
    for (size_t chain = 0; chain < sampler->count; chain++) {
        if (run->chains[chain].settled == sampler->sweeps) {
            TRY(round(call, sampler));
        }
    }
    for (size_t chain = 0; chain < sampler->count; chain++) {
        row_copy(run->queue + picard_slot(run, chain, sampler->sweeps) * run->dim,
                 sampler->now.points + chain * run->dim, run->dim);
    }
    return KDELB_OK;
}
