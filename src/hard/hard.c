/* The handle and its partition. */
#include "src/hard/instance.h"

#include "lib/array/check.h"
#include "lib/call/sized.h"
#include "lib/numeric/random.h"

enum {
    /* Running sums for a group of points that fit the first cache, and the second. */
    FEW_SLOTS = 64,
    MOST_SLOTS_FOR_GROUPS = 8192,
    COORDINATES_BETWEEN_POLLS = 1 << 18
};

static const double SECONDS_TO_PLACE = 15e-9;

/* Not the number of any stream that kdelb_hard_draw uses, so the two may share a seed. */
static const uint64_t PARTITION_STREAM = UINT64_MAX;

/* Lemire's method: exactly uniform, from the high word of a product. */
static size_t random_below(random_stream *stream, uint64_t bound)
{
    __extension__ typedef unsigned __int128 wide;
    wide product = (wide)random_bits(stream) * bound;
    while ((uint64_t)product < bound && (uint64_t)product < -bound % bound) {
        product = (wide)random_bits(stream) * bound;
    }
    return (size_t)(product >> 64);
}

/* The inside-out form of Fisher and Yates's shuffle. */
static kdelb_status draw_partition(scope *call, const hard_shape *shape, uint64_t seed,
                                   uint32_t *blocks)
{
    random_stream stream = random_start(seed, PARTITION_STREAM);
    scope_expect(call, SECONDS_TO_PLACE * (double)shape->dim);
    for (size_t j = 0; j < shape->dim; j++) {
        if (j % COORDINATES_BETWEEN_POLLS == 0) {
            call->seconds_done = SECONDS_TO_PLACE * (double)j;
            TRY(scope_poll(call));
        }
        const size_t other = random_below(&stream, j + 1);
        blocks[j] = other < j ? blocks[other] : 0;
        blocks[other] = (uint32_t)j / (uint32_t)shape->block_size;
    }
    return KDELB_OK;
}

static kdelb_status take_partition(scope *call, const hard_shape *shape, const double *given,
                                   uint32_t *blocks)
{
    const size_t idle = shape->links + 2;
    size_t *sizes = NULL;
    ALLOCATE_ZEROED(call, sizes, idle + 1);
    for (size_t j = 0; j < shape->dim; j++) {
        REQUIRE(call, given[j] >= 0 && given[j] <= (double)idle && given[j] == floor(given[j]),
                "options->partition is %.17g at column %zu, but a block number is a whole number "
                "from 0 to %zu",
                given[j], j, idle);
        blocks[j] = (uint32_t)given[j];
        sizes[blocks[j]]++;
    }
    for (size_t block = 0; block < idle; block++) {
        REQUIRE(call, sizes[block] == shape->block_size,
                "options->partition gives block %zu %zu coordinates, but the block size is %zu",
                block, sizes[block], shape->block_size);
    }
    memory_free(call, sizes);
    return KDELB_OK;
}

/* Reads a given partition, whose first block sets the block size if nothing else does. */
static kdelb_status read_partition(scope *call, size_t dim, kdelb_hard_options *options,
                                   const double **given)
{
    TRY(array_check_shape(call, "options->partition", &options->partition, 1, dim));
    TRY(potential_read(call, "options->partition", options->partition, given));
    if (options->block_size == 0) {
        for (size_t j = 0; j < dim; j++) {
            options->block_size += (*given)[j] == 0;
        }
        REQUIRE(call, options->block_size > 0, "options->partition has no block 0");
    }
    return KDELB_OK;
}

static kdelb_status make_box(scope *call, kdelb_hard *hard)
{
    const size_t dim = hard->shape.dim;
    double *sides = NULL;
    ALLOCATE(call, sides, 2 * dim);
    for (size_t j = 0; j < dim; j++) {
        sides[j] = -1;
        sides[dim + j] = 1;
    }
    hard->lower = sides;
    hard->upper = sides + dim;
    return KDELB_OK;
}

/* Settles the shape, and puts each coordinate's block number in `blocks`. */
static kdelb_status settle(scope *call, kdelb_hard_kind kind, size_t dim,
                           kdelb_hard_options options, hard_shape *shape, uint32_t *blocks)
{
    const double *given = NULL;
    if (options.partition.type != KDELB_NONE) {
        TRY(read_partition(call, dim, &options, &given));
    }
    TRY(hard_shape_new(call, kind, dim, &options, shape));
    return given ? take_partition(call, shape, given, blocks)
                 : draw_partition(call, shape, options.seed, blocks);
}

static kdelb_status hard_new(scope *call, kdelb_hard_kind kind, size_t dim,
                             const kdelb_hard_options *given, kdelb_hard **out)
{
    REQUIRE(call, out, "out is null");
    *out = NULL;
    kdelb_hard_options options;
    TRY(hard_read_options(call, given, &options));
    TRY(potential_check_dim(call, "dim", dim));
    kdelb_hard *hard = NULL;
    int64_t *partition = NULL;
    uint32_t *slots = NULL;
    ALLOCATE_ZEROED(call, hard, 1);
    ALLOCATE(call, partition, dim);
    ALLOCATE(call, slots, dim);
    const size_t mark = memory_mark(call);
    TRY(settle(call, kind, dim, options, &hard->shape, slots));
    memory_release(call, mark);
    if (hard->shape.is_box) {
        TRY(make_box(call, hard));
    }

    const size_t blocks = hard->shape.links + 3;
    const size_t copies = blocks * 8 <= FEW_SLOTS   ? 8
                          : blocks * 4 <= FEW_SLOTS ? 4
                          : blocks * 2 <= FEW_SLOTS ? 2
                                                    : 1;
    for (size_t j = 0; j < dim; j++) {
        partition[j] = slots[j];
        slots[j] = (uint32_t)(slots[j] * copies + (j & (copies - 1)));
    }
    hard->map =
        (block_map){dim, blocks, copies, blocks <= MOST_SLOTS_FOR_GROUPS ? HARD_GROUP : 1, slots};
    hard->partition = partition;
    hard->seed = options.seed;
    hard->settings = call->settings;
    counted_begin(&hard->life, call, NULL);
    *out = hard;
    return KDELB_OK;
}

kdelb_status kdelb_hard_new(const kdelb_context *context, kdelb_hard_kind kind, size_t dim,
                            const kdelb_hard_options *options, kdelb_hard **out)
{
    scope call;
    scope_begin(&call, context);
    return scope_end(&call, hard_new(&call, kind, dim, options, out));
}

void kdelb_hard_free(kdelb_hard *hard)
{
    if (hard) {
        counted_release(&hard->life);
    }
}

static kdelb_status hard_parameters(scope *call, const kdelb_hard *hard,
                                    kdelb_hard_options *in_force)
{
    REQUIRE(call, hard, "hard is null");
    REQUIRE(call, in_force, "in_force is null");
    REQUIRE(call,
            sized_check(call, in_force, SIZE_THROUGH(kdelb_hard_options, partition)) == KDELB_OK,
            "in_force->size is %zu: set it to the struct's sizeof", in_force->size);
    const hard_shape *shape = &hard->shape;
    const kdelb_hard_options options = {.block_size = shape->block_size,
                                        .slope = shape->whole.slope,
                                        .threshold = shape->whole.threshold,
                                        .radius = shape->whole.radius,
                                        .smoothing = shape->whole.smoothing,
                                        .query_budget = shape->query_budget,
                                        .failure_probability = shape->failure_probability,
                                        .seed = hard->seed,
                                        .partition =
                                            kdelb_view(KDELB_I64, hard->partition, 1, shape->dim)};
    sized_write(in_force, &options, sizeof options);
    return KDELB_OK;
}

kdelb_status kdelb_hard_parameters(const kdelb_hard *hard, kdelb_hard_options *in_force)
{
    scope call;
    scope_begin(&call, NULL);
    return scope_end(&call, hard_parameters(&call, hard, in_force));
}
