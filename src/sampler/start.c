/* Where the chains begin. f may be infinite outside some region that the sampler is not told of,
 * most often an orthant, so offsets take turns at being of mixed signs, positive and negative. */
#include "lib/array/check.h"
#include "src/sampler/chains.h"

enum {
    SIGN_PATTERNS = 3,
    ANCHOR_RADII = 21,
    SCATTER_RADII = 16
};

static const double DISPERSAL = 2;
/* A chain that starts higher above the anchor than this is no better dispersed, only slower. */
static const double GREATEST_CLIMB = 1e6;
static const double NUDGE = 0x1p-10; /* off a given start at which the gradient is not finite */

kdelb_status sampler_prepare_starts(scope *call, kdelb_sampler *sampler, kdelb_array start)
{
    const size_t dim = sampler->dim;
    const size_t given = start.type == KDELB_NONE ? 0 : start.rows;
    double *starts = NULL;
    ALLOCATE(call, starts, (given + 1) * dim);
    sampler->starts = starts;
    sampler->given_starts = given;
    if (given > 0) {
        const size_t mark = memory_mark(call);
        const double *values = NULL;
        TRY(potential_read(call, "options->start", start, &values));
        row_copy(values, starts, given * dim);
        memory_release(call, mark);
    }
    bool has_interior = false;
    for (size_t row = 0; row < given && !has_interior; row++) {
        has_interior = walls_contain(&sampler->domain, starts + row * dim, true);
    }
    if (!has_interior) {
        TRY(walls_find_interior(call, &sampler->domain, starts + given * dim));
    }
    for (size_t row = 0; row < given; row++) {
        REQUIRE(call, walls_contain(&sampler->domain, starts + row * dim, false),
                "options->start of chain %zu is outside the domain", row);
    }
    return KDELB_OK;
}

typedef struct scattering {
    double radius;
    size_t pattern;
    double *offset; /* room */
} scattering;

static void scatter(const kdelb_sampler *sampler, random_stream stream, scattering how,
                    const double *anchor, double *point)
{
    for (size_t axis = 0; axis < sampler->dim; axis++) {
        const double uniform = random_uniform(&stream);
        const double shares[SIGN_PATTERNS] = {2 * uniform - 1, uniform, -uniform};
        how.offset[axis] = how.radius * walls_unit_at(anchor[axis]) * shares[how.pattern];
    }
    row_copy(anchor, point, sampler->dim);
    walls_move_inside(&sampler->domain, how.offset, point);
}

/* A point with a finite value: the one inside the domain, or the best at a radius about it that
 * swings ever wider and narrower. */
static kdelb_status find_anchor(scope *call, kdelb_sampler *sampler, double *offset, double *anchor,
                                double *value)
{
    const size_t dim = sampler->dim;
    const ensemble now = sampler->now;
    row_copy(sampler->starts, anchor, dim);
    TRY(sampler_query(call, sampler, 1, anchor, now.values, NULL));
    double best = isfinite(now.values[0]) ? now.values[0] : INFINITY;
    for (size_t attempt = 0; isinf(best); attempt++) {
        const int swing = (int)(attempt / SIGN_PATTERNS);
        REQUIRE(call, swing < ANCHOR_RADII,
                "f is not finite at any point that was tried for chain 0: give options->start");
        const double radius = ldexp(DISPERSAL, swing % 2 ? -swing - 1 : swing);
        for (size_t chain = 0; chain < sampler->count; chain++) {
            scatter(sampler, sampler_noise(sampler, NOISE_ANCHOR, chain, attempt),
                    (scattering){radius, (attempt + chain) % SIGN_PATTERNS, offset},
                    sampler->starts, now.points + chain * dim);
        }
        TRY(sampler_query(call, sampler, sampler->count, now.points, now.values, NULL));
        for (size_t chain = 0; chain < sampler->count; chain++) {
            if (isfinite(now.values[chain]) && now.values[chain] < best) {
                best = now.values[chain];
                row_copy(now.points + chain * dim, anchor, dim);
            }
        }
    }
    *value = best;
    /* A gradient from values alone might not fit in a round. */
    const bool descends = !sampler->options.skip_warmup && !sampler->known->values_only;
    return descends ? sampler_descend(call, sampler, anchor, value) : KDELB_OK;
}

static kdelb_status evaluate_starts(scope *call, kdelb_sampler *sampler, double *room)
{
    const ensemble now = sampler->now;
    return sampler->dynamics
               ? sampler_evaluate(call, sampler, now, room)
               : sampler_query(call, sampler, sampler->count, now.points, now.values, NULL);
}

static bool is_placed(const kdelb_sampler *sampler, size_t chain, double ceiling)
{
    return isfinite(sampler->now.values[chain]) && sampler->now.values[chain] <= ceiling &&
           row_is_finite(sampler->now.gradients + chain * sampler->dim, sampler->dim);
}

static kdelb_status take_given_starts(scope *call, kdelb_sampler *sampler, double *room)
{
    const size_t dim = sampler->dim;
    for (size_t chain = 0; chain < sampler->count; chain++) {
        row_copy(sampler->starts + chain % sampler->given_starts * dim,
                 sampler->now.points + chain * dim, dim);
    }
    TRY(evaluate_starts(call, sampler, room));
    for (size_t chain = 0; chain < sampler->count; chain++) {
        REQUIRE(call, isfinite(sampler->now.values[chain]),
                "f is %g at options->start of chain %zu", sampler->now.values[chain], chain);
    }
    return KDELB_OK;
}

/* Falls ever faster, to 1e-38 and then to nothing. */
static double shrinkage(size_t failures)
{
    return failures < SCATTER_RADII ? ldexp(1, -(int)(failures * (failures + 2) / 2)) : 0;
}

kdelb_status sampler_start(scope *call, kdelb_sampler *sampler)
{
    const size_t dim = sampler->dim;
    const size_t given = sampler->given_starts;
    double *room = NULL;
    ALLOCATE(call, room, (sampler->count + 1) * dim);
    double *anchor = room + sampler->count * dim;
    double anchor_value = INFINITY;
    TRY(given > 0 ? take_given_starts(call, sampler, room)
                  : find_anchor(call, sampler, room, anchor, &anchor_value));
    const double ceiling = anchor_value + fabs(anchor_value) + GREATEST_CLIMB;
    for (size_t attempt = 0;; attempt++) {
        const double radius = (given > 0 ? NUDGE : DISPERSAL) * shrinkage(attempt / SIGN_PATTERNS);
        bool has_moved = false;
        for (size_t chain = 0; chain < sampler->count; chain++) {
            if ((given > 0 || attempt > 0) && is_placed(sampler, chain, ceiling)) {
                continue;
            }
            REQUIRE(call, attempt <= SCATTER_RADII * SIGN_PATTERNS,
                    "the gradient of f is not finite at or near the start of chain %zu", chain);
            scatter(sampler, sampler_noise(sampler, NOISE_START, chain, attempt),
                    (scattering){radius, attempt % SIGN_PATTERNS, room},
                    given > 0 ? sampler->starts + chain % given * dim : anchor,
                    sampler->now.points + chain * dim);
            has_moved = true;
        }
        if (!has_moved) {
            memory_free(call, room);
            return KDELB_OK;
        }
        TRY(evaluate_starts(call, sampler, room));
    }
}
