/* The six kinds, and the defaults of their parameters. */
#include "src/hard/instance.h"

#include "lib/call/sized.h"

enum {
    LEAST_BLOCKS = 3, /* two for a link, and one that the chain never reads */
    LEAST_QUERY_BUDGET = 1000000
};

static const double DEFAULT_FAILURE_PROBABILITY = 1e-6;
/* Products of a few parameters then stay far inside the range of a double. */
static const double LEAST_PARAMETER = 1e-50;
static const double GREATEST_PARAMETER = 1e50;

static const struct {
    bool is_box, has_quadratic, is_smoothed;
} KINDS[] = {
    [KDELB_HARD_STRONG] = {.has_quadratic = true, .is_smoothed = true},
    [KDELB_HARD_SMOOTH] = {.is_smoothed = true},
    [KDELB_HARD_LIPSCHITZ] = {0},
    [KDELB_HARD_COMPOSITE] = {.has_quadratic = true},
    [KDELB_HARD_BOX_SMOOTH] = {.is_box = true, .is_smoothed = true},
    [KDELB_HARD_BOX_LIPSCHITZ] = {.is_box = true},
};

kdelb_status hard_read_options(scope *call, const kdelb_hard_options *given,
                               kdelb_hard_options *options)
{
    return sized_read(call, given, SIZE_THROUGH(kdelb_hard_options, partition), options,
                      sizeof *options);
}

static kdelb_status take_parameter(scope *call, const char *name, double given, double usual,
                                   double *out)
{
    REQUIRE(call, given == 0 || (given >= LEAST_PARAMETER && given <= GREATEST_PARAMETER),
            "options->%s is %g, but it must be from %g to %g, or zero for its default", name, given,
            LEAST_PARAMETER, GREATEST_PARAMETER);
    *out = given == 0 ? usual : given;
    return KDELB_OK;
}

static kdelb_status take_blocks(scope *call, size_t given, hard_shape *shape)
{
    const size_t dim = shape->dim;
    REQUIRE(call, dim >= LEAST_BLOCKS,
            "dim is %zu, but a chain needs %d blocks: no block_size would do", dim, LEAST_BLOCKS);
    TRY(potential_check_dim(call, "dim", dim));
    shape->block_size = given ? given : (size_t)ceil(pow(log((double)dim), 3));
    REQUIRE(call, shape->block_size <= dim / LEAST_BLOCKS,
            "dim is %zu, too small for a chain with the %s block size of %zu: an "
            "options->block_size of %zu or less would do",
            dim, given ? "given" : "default", shape->block_size, dim / LEAST_BLOCKS);
    shape->links = dim / shape->block_size - 2;
    shape->whole.length = shape->links + 1;
    shape->whole.block_size = (double)shape->block_size;
    return KDELB_OK;
}

kdelb_status hard_shape_new(scope *call, kdelb_hard_kind kind, size_t dim,
                            const kdelb_hard_options *options, hard_shape *out)
{
    REQUIRE(call, kind >= KDELB_HARD_STRONG && kind <= KDELB_HARD_BOX_LIPSCHITZ,
            "kind is %d, which is not a kind of hard instance", (int)kind);
    *out = (hard_shape){.dim = dim,
                        .is_box = KINDS[kind].is_box,
                        .has_quadratic = KINDS[kind].has_quadratic,
                        .whole.radius = INFINITY};
    TRY(take_blocks(call, options->block_size, out));
    chain *f = &out->whole;
    const double root = sqrt((double)dim);
    TRY(take_parameter(call, "slope", options->slope, 1 / ((out->is_box ? 2 : 4) * root),
                       &f->slope));
    if (!out->is_box) {
        TRY(take_parameter(call, "radius", options->radius,
                           out->has_quadratic ? root / 2 : (double)dim - 1, &f->radius));
    }
    if (KINDS[kind].is_smoothed) {
        TRY(take_parameter(call, "smoothing", options->smoothing, 1, &f->smoothing));
    }
    const double delta = options->failure_probability;
    REQUIRE(call, delta >= 0 && delta < 1,
            "options->failure_probability is %g, but it must be at least 0 and below 1", delta);
    out->failure_probability = delta == 0 ? DEFAULT_FAILURE_PROBABILITY : delta;
    out->query_budget =
        options->query_budget ? options->query_budget : size_max(dim * dim, LEAST_QUERY_BUDGET);
    TRY(take_parameter(call, "threshold", options->threshold, 0, &f->threshold));
    return f->threshold > 0 ? KDELB_OK : hard_certified_threshold(call, out, &f->threshold);
}

kdelb_status hard_shape_behind(scope *call, const kdelb_oracle *oracle, kdelb_hard_kind kind,
                               const kdelb_hard_options *parameters, hard_shape *out)
{
    REQUIRE(call, oracle, "oracle is null");
    kdelb_hard_options options;
    TRY(hard_read_options(call, parameters, &options));
    return hard_shape_new(call, kind, meter_target(oracle)->dim, &options, out);
}
