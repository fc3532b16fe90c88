/* What the Picard methods share. A round tries a window of each chain's steps at once, and settles
 * as many as it can. Chains therefore run ahead at their own pace, and their steps wait in a queue
 * until every chain has one to give. */
#ifndef KDELB_SAMPLER_PICARD_H
#define KDELB_SAMPLER_PICARD_H

#include "src/sampler/chains.h"

typedef struct picard_chain {
    uint64_t settled; /* steps */
    uint64_t noisy;   /* steps whose noise has been drawn */
    span batch;       /* its rows in this round */
} picard_chain;

/* Queues and noise are rings of two windows, indexed by the step. */
typedef struct picard {
    size_t dim, ring;
    picard_chain *chains;
    double *heads; /* each chain's last settled point */
    double *queue;
    double *points, *values; /* the round's batch */
} picard;

kdelb_status picard_new(scope *call, const kdelb_sampler *sampler, picard *out);
void picard_begin(picard *run, const kdelb_sampler *sampler);

static inline size_t picard_slot(const picard *run, size_t chain, uint64_t step)
{
    return chain * run->ring + step % run->ring;
}

/* Gives the chain its rows of the batch: as many of `wanted` as its queue has room for. Chains take
 * their turns in order. */
span picard_claim(picard *run, const kdelb_sampler *sampler, size_t chain, size_t wanted);
size_t picard_batch_size(const picard *run, const kdelb_sampler *sampler);

/* Queues the chain's head as its next step. */
void picard_settle(picard *run, size_t chain);

/* Runs rounds until every chain has a step in its queue, and takes those. */
kdelb_status picard_advance(scope *call, kdelb_sampler *sampler, picard *run,
                            kdelb_status (*round)(scope *call, kdelb_sampler *sampler));

#endif
