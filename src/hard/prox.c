/* The prox of the chain, by dynamic programming from its last block. The derivative of the cost of
 * blocks i and later, as a function of U_i, is piecewise linear and rising. It is held as sorted
 * knots, and has slope 1 outside them. */
#include "src/hard/chain.h"

#include "lib/call/memory.h"
#include "lib/numeric/rounding.h"

enum {
    KNOTS_PER_TERM = 4,
    TERMS_BETWEEN_POLLS = 256
};

kdelb_status chain_workspace_new(scope *call, const chain *f, chain_workspace *out)
{
    *out = (chain_workspace){0};
    ALLOCATE(call, out->terms, f->length);
    if (f->smoothing > 0) {
        const size_t most_knots = KNOTS_PER_TERM * f->length + 1;
        ALLOCATE(call, out->moved, f->length);
        ALLOCATE(call, out->knots[0], 2 * most_knots);
        out->knots[1] = out->knots[0] + most_knots;
    }
    return KDELB_OK;
}

static double clip(double x, double least, double most)
{
    return lesser(greater(x, least), most);
}

typedef struct curve {
    knot *knots;
    size_t count;
    size_t level_end; /* the knot that ends the level stretch */
} curve;

/* Where the curve reaches `height`, once the cost of a block with this sum is in it. `next` is the
 * first knot that is not below that height. */
static double crossing(curve f, double sum, size_t next, double height)
{
    if (next == 0 || next == f.count) {
        const knot end = f.knots[next ? f.count - 1 : 0];
        return end.at + (height - end.height);
    }
    const knot left = f.knots[next - 1];
    const knot right = f.knots[next];
    /* These two knots are a threshold away, and interpolating would round at that size. */
    if (next == f.level_end) {
        return clip(sum + height, left.at, right.at);
    }
    const double share = (height - left.height) / (right.height - left.height);
    return lesser(left.at + share * (right.at - left.at), right.at);
}

/* Adds a block's own cost to the curve, records the term, and minimises over its link. That cuts
 * the curve off at heights -pull and pull, and opens a level stretch at zero. */
static curve absorb(curve f, double sum, double pull, double threshold, chain_term *term,
                    knot *room)
{
    knot *knots = f.knots;
    for (size_t k = 0; k < f.count; k++) {
        knots[k].height += knots[k].at - sum;
    }
    curve next = {.knots = room};
    size_t k = 0;
    while (k < f.count && knots[k].height < -pull) {
        k++;
    }
    term->low = crossing(f, sum, k, -pull);
    room[next.count++] = (knot){term->low - threshold, -pull};
    for (; k < f.count && knots[k].height < 0; k++) {
        room[next.count++] = (knot){knots[k].at - threshold, knots[k].height};
    }
    term->middle = crossing(f, sum, k, 0);
    room[next.count++] = (knot){term->middle - threshold, 0};
    next.level_end = next.count;
    room[next.count++] = (knot){term->middle + threshold, 0};
    for (; k < f.count && knots[k].height < pull; k++) {
        if (knots[k].height > 0) {
            room[next.count++] = (knot){knots[k].at + threshold, knots[k].height};
        }
    }
    term->high = crossing(f, sum, k, pull);
    room[next.count++] = (knot){term->high + threshold, pull};
    return next;
}

/* The best U_i, when its term is zero from `below` to `above`. */
static double place(chain_term *term, double below, double above)
{
    term->least = above < term->low ? 1 : term->middle < below ? -1 : 0;
    term->most = below > term->high ? -1 : term->middle > above ? 1 : 0;
    return clip(clip(term->middle, below, above), term->low, term->high);
}

kdelb_status chain_prox(scope *call, size_t length, const double *sums, double pull,
                        double threshold, chain_workspace *room)
{
    chain_term *terms = room->terms;
    const size_t linked = isinf(threshold) ? 1 : length;
    for (size_t i = linked; i < length; i++) {
        room->moved[i] = sums[i];
        terms[i].sign = 0;
    }
    curve f = {.knots = room->knots[linked % 2], .count = 1};
    f.knots[0] = (knot){sums[linked - 1], 0};
    for (size_t i = linked; i > 0; i--) {
        f = absorb(f, sums[i - 1], pull, threshold, &terms[i - 1], room->knots[(i - 1) % 2]);
        if (i % TERMS_BETWEEN_POLLS == 0) {
            TRY(scope_poll(call));
        }
    }
    room->moved[0] = place(&terms[0], 0, 0);
    for (size_t i = 1; i < linked; i++) {
        const double before = room->moved[i - 1];
        room->moved[i] = place(&terms[i], before - threshold, before + threshold);
    }
    /* Only a term at its kink needs the difference below, which cancels when the pull is small. */
    double sign = 0;
    for (size_t i = linked; i-- > 0;) {
        sign = clip(sign + (sums[i] - room->moved[i]) / pull, terms[i].least, terms[i].most);
        terms[i].sign = sign;
    }
    return KDELB_OK;
}
