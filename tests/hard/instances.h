/* What the tests of hard instances share. */
#ifndef KDELB_TESTS_INSTANCES_H
#define KDELB_TESTS_INSTANCES_H

#include <kdelb/hard.h>

#include "tests/potential/asking.h"

enum {
    KINDS = KDELB_HARD_BOX_LIPSCHITZ
};

static inline bool is_box(kdelb_hard_kind kind)
{
    return kind == KDELB_HARD_BOX_SMOOTH || kind == KDELB_HARD_BOX_LIPSCHITZ;
}

static inline bool has_quadratic(kdelb_hard_kind kind)
{
    return kind == KDELB_HARD_STRONG || kind == KDELB_HARD_COMPOSITE;
}

typedef struct instance {
    kdelb_hard_kind kind;
    size_t dim, links;
    kdelb_hard *hard;
    kdelb_potential *f;
    kdelb_hard_options in_force;
    const int64_t *blocks;
} instance;

static inline instance instance_new(kdelb_hard_kind kind, size_t dim, kdelb_hard_options options)
{
    options.size = sizeof options;
    instance out = {.kind = kind, .dim = dim, .in_force.size = sizeof options};
    assert_ok(kdelb_hard_new(NULL, kind, dim, &options, &out.hard));
    assert_ok(kdelb_hard_parameters(out.hard, &out.in_force));
    assert_ok(kdelb_hard_potential(out.hard, 0, &out.f));
    out.links = dim / out.in_force.block_size - 2;
    out.blocks = out.in_force.partition.data;
    return out;
}

static inline void instance_free(instance *made)
{
    kdelb_hard_free(made->hard);
    kdelb_potential_free(made->f);
}

static inline kdelb_oracle *instance_oracle(const instance *made, kdelb_oracle_options options)
{
    kdelb_potential *f = NULL;
    assert_ok(kdelb_hard_potential(made->hard, 0, &f));
    return oracle_for(f, options);
}

static inline double dot(const double *x, const double *y, size_t dim)
{
    double sum = 0;
    for (size_t j = 0; j < dim; j++) {
        sum += x[j] * y[j];
    }
    return sum;
}

/* X_(block + 1). */
static inline double block_sum(const instance *made, const double *x, size_t block)
{
    double sum = 0;
    for (size_t j = 0; j < made->dim; j++) {
        sum += (size_t)made->blocks[j] == block ? x[j] : 0;
    }
    return sum;
}

#endif
