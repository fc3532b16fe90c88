/* The maximum of the chain and the norm, and its Moreau envelope.
 *
 * The prox point y of the maximum is that of theta C + (1 - theta) |x| for some weight theta. It
 * is (1 - sigma) times a point v, which is x with its block sums moved by the chain's prox at
 * threshold t / (1 - sigma), where sigma |v| = mu (1 - theta). The gap C(y) - |y| + M falls as
 * theta rises, so theta is 0, or 1, or the gap's zero. */
#include "src/hard/chain.h"

#include <string.h>

#include "lib/numeric/rounding.h"
#include "src/hard/root.h"

/* Of the roundings in a norm, below which a residual says no more about its root. */
static const double NOISE = 4 * DOUBLE_ROUNDING;

/* C at the point whose block sums are `scale` times these. */
static double chain_value(const chain *f, const double *sums, double scale)
{
    twofold total = {scale * fabs(sums[0]), 0};
    for (size_t i = 1; i < f->length; i++) {
        const double excess = scale * fabs(sums[i] - sums[i - 1]) - f->threshold;
        if (excess > 0) {
            accumulate(&total, excess);
        }
    }
    return f->slope * twofold_value(total);
}

static void set_slopes(const chain *f, const chain_term *terms, double share, double *slopes)
{
    for (size_t i = 0; i < f->length; i++) {
        const double next = i + 1 < f->length ? terms[i + 1].sign : 0;
        slopes[i] = share * f->slope * (terms[i].sign - next);
    }
}

static void answer_by_norm(const chain *f, double norm, chain_answer *answer)
{
    answer->value = norm - f->radius - f->smoothing / 2;
    answer->radial = 1 / norm;
    answer->weight = 0;
    memset(answer->slopes, 0, f->length * sizeof *answer->slopes);
}

static void answer_by_chain(const chain *f, const double *sums, double value, chain_term *terms,
                            chain_answer *answer)
{
    for (size_t i = 0; i < f->length; i++) {
        const double link = i ? sums[i] - sums[i - 1] : sums[0];
        const double threshold = i ? f->threshold : 0;
        terms[i].sign = (link > threshold) - (link < -threshold);
    }
    answer->value = value;
    answer->radial = 0;
    answer->weight = 1;
    set_slopes(f, terms, 1, answer->slopes);
}

/* The prox point for one weight. */
typedef struct trial {
    const chain *f;
    chain_point x;
    chain_workspace *room;
    double weight, shrink; /* theta and sigma */
    double moved_norm;     /* |v| */
    double chain_part, norm_part;
} trial;

static kdelb_status try_shrink(scope *call, void *state, double shrink, double *residual)
{
    trial *y = state;
    const chain *f = y->f;
    TRY(chain_prox(call, f->length, y->x.sums, y->weight * chain_pull(f),
                   shrink < 1 ? f->threshold / (1 - shrink) : INFINITY, y->room));
    double squares = 0;
    for (size_t i = 0; i < f->length; i++) {
        squares += y->room->moved[i] * y->room->moved[i];
    }
    y->shrink = shrink;
    y->moved_norm = sqrt(squares / f->block_size + y->x.rest);
    *residual = shrink * y->moved_norm - f->smoothing * (1 - y->weight);
    return KDELB_OK;
}

/* |v| is at most |x|, and at least what the chain's prox cannot remove. That brackets sigma. */
static kdelb_status find_shrink(scope *call, trial *y)
{
    const chain *f = y->f;
    const double goal = f->smoothing * (1 - y->weight);
    const double norm = sqrt(y->x.squares);
    const double least_norm =
        greater(sqrt(y->x.rest), norm - f->smoothing * y->weight * chain_lipschitz(f));
    root_probe low = {goal < norm ? goal / norm : goal > 0, 0};
    root_probe high = {goal < least_norm ? goal / least_norm : 1, 0};
    TRY(try_shrink(call, y, low.at, &low.value));
    if (low.value >= -NOISE * goal) {
        return KDELB_OK;
    }
    TRY(try_shrink(call, y, high.at, &high.value));
    if (high.value <= NOISE * goal) {
        return KDELB_OK;
    }
    return hard_find_root(call, try_shrink, y, low, high, NOISE * goal);
}

static kdelb_status try_weight(scope *call, void *state, double weight, double *gap)
{
    trial *y = state;
    y->weight = weight;
    TRY(find_shrink(call, y));
    y->chain_part = chain_value(y->f, y->room->moved, 1 - y->shrink);
    y->norm_part = (1 - y->shrink) * y->moved_norm - y->f->radius;
    *gap = y->chain_part - y->norm_part;
    return KDELB_OK;
}

/* The weighted sum is stationary in theta, so the value does not feel the root's error. */
static void answer_by_trial(const trial *y, chain_answer *answer)
{
    const chain *f = y->f;
    const bool is_mixed = y->weight < 1;
    answer->weight = y->weight;
    /* The two are equal at the root, but |v| may have cancelled. So it serves only for underflow.
     */
    answer->radial = !is_mixed || isnormal(y->shrink) ? y->shrink / f->smoothing
                                                      : (1 - y->weight) / y->moved_norm;
    set_slopes(f, y->room->terms, (1 - y->shrink) * y->weight, answer->slopes);
    double squares = 0;
    for (size_t i = 0; i < f->length; i++) {
        const double mean = answer->radial * y->x.sums[i] / f->block_size + answer->slopes[i];
        squares += mean * mean;
    }
    squares = squares * f->block_size + answer->radial * (answer->radial * y->x.rest);
    answer->value = y->weight * y->chain_part + (is_mixed ? (1 - y->weight) * y->norm_part : 0) +
                    f->smoothing * squares / 2;
}

kdelb_status chain_solve(scope *call, const chain *f, chain_point x, chain_workspace *room,
                         chain_answer *answer)
{
    const double norm = sqrt(x.squares);
    const double kept = f->smoothing == 0 ? 1 : norm > f->smoothing ? 1 - f->smoothing / norm : 0;
    const double chain_part = chain_value(f, x.sums, kept);
    const root_probe norm_alone = {0, chain_part - (kept * norm - f->radius)};
    if (norm_alone.value < 0 || (norm_alone.value == 0 && f->smoothing > 0)) {
        answer_by_norm(f, norm, answer);
        return KDELB_OK;
    }
    if (f->smoothing == 0) {
        answer_by_chain(f, x.sums, chain_part, room->terms, answer);
        return KDELB_OK;
    }
    trial y = {.f = f, .x = x, .room = room};
    root_probe chain_alone = {1, 0};
    TRY(try_weight(call, &y, 1, &chain_alone.value));
    if (chain_alone.value < 0) {
        TRY(hard_find_root(call, try_weight, &y, norm_alone, chain_alone, NOISE * y.moved_norm));
    }
    answer_by_trial(&y, answer);
    return KDELB_OK;
}
