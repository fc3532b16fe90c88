/* A hard instance: its shape, which anyone may know, and its partition, which is hidden. */
#ifndef KDELB_HARD_INSTANCE_H
#define KDELB_HARD_INSTANCE_H

#include <kdelb/hard.h>

#include "src/hard/blocks.h"
#include "src/hard/chain.h"
#include "src/oracle/meter.h"

typedef struct hard_shape {
    size_t dim, block_size;
    size_t links; /* r */
    bool is_box, has_quadratic;
    chain whole;
    uint64_t query_budget;
    double failure_probability;
} hard_shape;

struct kdelb_hard {
    counted life;
    kdelb_context settings;
    hard_shape shape;
    uint64_t seed;
    const int64_t *partition;
    block_map map;
    const double *lower, *upper; /* of the box */
};

kdelb_status hard_read_options(scope *call, const kdelb_hard_options *given,
                               kdelb_hard_options *options);

/* Checks the options and fills in their defaults. Reads neither the seed nor the partition. */
kdelb_status hard_shape_new(scope *call, kdelb_hard_kind kind, size_t dim,
                            const kdelb_hard_options *options, hard_shape *out);

/* The same, for the instance that a caller says is behind an oracle, which may be null. */
kdelb_status hard_shape_behind(scope *call, const kdelb_oracle *oracle, kdelb_hard_kind kind,
                               const kdelb_hard_options *parameters, hard_shape *out);

/* The least threshold that is proved to hide the chain, for a shape that lacks only that. */
kdelb_status hard_certified_threshold(scope *call, const hard_shape *shape, double *out);

/* The natural logarithm of the paper's bound on the mass of its cap. */
double hard_log_cap_mass(const hard_shape *shape);

static inline chain hard_truncated(const hard_shape *shape, uint64_t blocks)
{
    chain part = shape->whole;
    part.length = size_min(part.length, blocks);
    return part;
}

#endif
