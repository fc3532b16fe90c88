#include "src/sampler/warmup/stragglers.h"

#include <stdlib.h>

#include "src/sampler/hamiltonian.h"

enum {
    IDLE_TRANSITIONS = 16
};

/* On a straight slope f meets its chord, but for rounding. */
static const double CHORD_SLACK = 1e-9;

typedef struct standing {
    double value;
    size_t chain;
} standing;

static int compare_standings(const void *left, const void *right)
{
    const standing *first = left;
    const standing *second = right;
    return first->value != second->value ? (first->value > second->value ? 1 : -1)
                                         : (first->chain > second->chain ? 1 : -1);
}

bool stragglers_are_stuck(const kdelb_sampler *sampler, size_t stride)
{
    for (size_t chain = 0; chain < sampler->count; chain++) {
        if (sampler->dynamics->idle[chain] >= IDLE_TRANSITIONS * stride) {
            return true;
        }
    }
    return false;
}

kdelb_status stragglers_replace(scope *call, kdelb_sampler *sampler, size_t stride)
{
    const size_t dim = sampler->dim;
    const size_t count = sampler->count;
    const ensemble now = sampler->now;
    const ensemble middle = sampler->dynamics->trial;
    uint32_t *idle = sampler->dynamics->idle;
    standing *order = NULL;
    ALLOCATE(call, order, 2 * count);
    standing *lagging = order + count;
    for (size_t chain = 0; chain < count; chain++) {
        order[chain] = (standing){
            idle[chain] < IDLE_TRANSITIONS * stride ? now.values[chain] : INFINITY, chain};
    }
    qsort(order, count, sizeof *order, compare_standings);
    /* Under a log-concave density, f has a variance of at most dim and exponential tails. */
    const size_t leaders = size_max(count / 4, 1);
    const double bar = order[leaders - 1].value + 6 * sqrt((double)dim) + 10;
    size_t found = 0;
    for (size_t place = leaders; place < count; place++) {
        if (order[place].value > bar) {
            const double *behind = now.points + order[place].chain * dim;
            const double *ahead = now.points + order[found % leaders].chain * dim;
            for (size_t axis = 0; axis < dim; axis++) {
                middle.points[found * dim + axis] = behind[axis] / 2 + ahead[axis] / 2;
            }
            lagging[found++] = order[place];
        }
    }
    TRY(sampler_query(call, sampler, found, middle.points, middle.values, NULL));
    for (size_t i = 0; i < found; i++) {
        const size_t chain = lagging[i].chain;
        const size_t leader = order[i % leaders].chain;
        const double chord = now.values[chain] / 2 + now.values[leader] / 2;
        if (middle.values[i] <= chord + CHORD_SLACK * (1 + fabs(chord))) {
            ensemble_copy_row(now, leader, now, chain, dim);
            idle[chain] = 0;
        }
    }
    memory_free(call, order);
    return KDELB_OK;
}
