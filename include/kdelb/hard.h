/* Hard instances: potentials that reveal one block of a hidden partition in each round of queries.
 *
 * The coordinates fall into r + 2 blocks of d0, and any remainder is idle. With X_i the sum of x
 * over block i, counting from 1,
 *
 *     C(x) = L (|X_1| + sum_(i=1..r) max(|X_i - X_(i+1)| - t, 0)),    g = max(C, |x| - M),
 *
 * and E is the Moreau envelope, E g(x) = min_y g(y) + |y - x|^2 / (2 mu). The truncation g^l keeps
 * the terms that read only blocks 1 to l.
 *
 * These potentials hide their partition, but they are not hard to sample: kdelb_hard_draw does it
 * in one round. Nothing here is a lower bound on total variation. */
#ifndef KDELB_HARD_H
#define KDELB_HARD_H

#include <kdelb/oracle.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef int32_t kdelb_hard_kind;
enum {                           /* f                 default L      default M */
    KDELB_HARD_STRONG = 1,       /* E g + |x|^2 / 2   1 / (4 sqrt d) sqrt(d) / 2 */
    KDELB_HARD_SMOOTH = 2,       /* E g               1 / (4 sqrt d) d - 1 */
    KDELB_HARD_LIPSCHITZ = 3,    /* g                 1 / (4 sqrt d) d - 1 */
    KDELB_HARD_COMPOSITE = 4,    /* g + |x|^2 / 2     1 / (4 sqrt d) sqrt(d) / 2 */
    KDELB_HARD_BOX_SMOOTH = 5,   /* E C on [-1, 1]^d  1 / (2 sqrt d) */
    KDELB_HARD_BOX_LIPSCHITZ = 6 /* C on [-1, 1]^d    1 / (2 sqrt d) */
};

/* L, t, M and mu are from 1e-50 to 1e50. A box ignores M, and a kind without E ignores mu. The
 * default t is the least for which hiding is proved with this Q and delta. Outside the box that
 * proof needs L sqrt(d0 (4 r + 1)) < 1, so a steeper chain must be given its t. */
typedef struct kdelb_hard kdelb_hard;
typedef struct kdelb_hard_options {
    size_t size;
    size_t block_size; /* d0, at most d / 3; default: that of `partition`, or ceil(ln^3 d) */
    double slope, threshold, radius, smoothing; /* L, t, M, and mu with a default of 1 */
    uint64_t query_budget;                      /* Q, over all rounds; default max(d^2, 1e6) */
    double failure_probability;                 /* delta, below 1; default 1e-6 */
    uint64_t seed;
    /* Input vector of d block numbers from 0, with r + 2 for idle; none: uniform, from the seed. */
    kdelb_array partition;
} kdelb_hard_options;

/* `dim` is from 3 to 2^31 - 1, and at least 984 for the default block size. The caller frees `*out`
 * with kdelb_hard_free. */
kdelb_status kdelb_hard_new(const kdelb_context *context, kdelb_hard_kind kind, size_t dim,
                            const kdelb_hard_options *options, kdelb_hard **out);
void kdelb_hard_free(kdelb_hard *hard);

/* The options in force, into `in_force`, whose `size` the caller sets. A box has an infinite
 * radius, and a kind without E no smoothing. The partition is a 1 x dim I64 view, not to be
 * written, that lives as long as the handle. */
kdelb_status kdelb_hard_parameters(const kdelb_hard *hard, kdelb_hard_options *in_force);

/* The potential whose chain reads only the first `blocks` blocks, at most r + 2; zero means the
 * whole chain. Values and gradients are exact but for rounding. At a kink the subgradient is that
 * of C if C = g, with nothing from a term that is just zero.
 *
 * A query costs O(d). The envelope adds O(r), or up to O(r^2) when t is far below mu L d0. The
 * caller frees `*out` with kdelb_potential_free. */
kdelb_status kdelb_hard_potential(const kdelb_hard *hard, size_t blocks, kdelb_potential **out);

typedef struct kdelb_audit_info {
    size_t size;
    uint64_t leaks; /* points whose answer depends on a block beyond this round's */
    /* The greatest |X_i - X_(i+1)| with round <= i <= r, to hold against t. */
    double largest_hidden_link;
} kdelb_audit_info;

/* Compares the answers at input `points` (count x dim) with those of the truncation to `round`
 * blocks, where rounds count from 1. A point leaks if its value or its gradient differs by more
 * than 1e-13 (1 + |f| + |x|). Points outside a box are ignored. An observer may call this. */
kdelb_status kdelb_hard_audit(const kdelb_hard *hard, uint64_t round, kdelb_array points,
                              kdelb_audit_info *info);

/* Probabilities are over a uniformly random partition, of which the algorithm knows nothing. */
typedef struct kdelb_certificate_info {
    size_t size;
    /* Proved, and rounded up. Take any algorithm that makes at most Q queries in all. Except with
     * probability `leak_probability`, every answer in every round l is that of the truncation to l
     * blocks. If it stops within `rounds` rounds, its output lies in the set S with probability at
     * most leak_probability + hit_probability. A probability of 1 says that nothing is proved. */
    uint64_t rounds;         /* r */
    uint64_t query_budget;   /* Q */
    double leak_probability; /* delta, for the threshold in force */
    double hit_probability;  /* eta */
    double margin;           /* the one in force */
    /* The paper's quantities, for comparison. They bound neither rounds nor total variation. */
    double paper_rounds; /* d / ln^3 d */
    /* The common logarithm, to 1e-6 relative, of its lower bound on the target's mass in the cap
     * |x| <= M, Z >= t. Minus infinity for an empty cap, and in the box, which has none. */
    double paper_log10_cap_mass;
} kdelb_certificate_info;

/* With Z = X_(r+1) - X_(r+2), S is the part of the box with |Z| >= margin, or else the cone
 * |Z| > margin |x|. A margin of zero means the paper's: t in the box, and otherwise t / M. */
kdelb_status kdelb_hard_certificate(const kdelb_hard *hard, double margin,
                                    kdelb_certificate_info *info);

/* The next two see an instance through `oracle` alone. They take its kind, and its `parameters` as
 * kdelb_hard_new would, but never read their seed or partition. Answers that these cannot explain
 * are KDELB_ERROR_ARGUMENT. */

/* Learns block l in round l from values alone, for the first `blocks` blocks, at most r + 1; zero
 * means all of those. A round makes one query more than there are unplaced coordinates.
 *
 * Output vector `partition` (dim; not U8) gets each coordinate's block number from 0, or -1 if it
 * was not placed: f cannot tell block r + 2 from the idle ones. Optional output `*learnt` is the
 * number of blocks. Both are also set when a budget, a callback or a cancel ends the call early.
 *
 * KDELB_ERROR_UNSUPPORTED, before any query, unless t > mu L d0 and a block can sum to
 * t + 1 + 4 mu L d0 where the chain is seen: inside the box, or where C = g. That holds for the
 * default parameters. */
kdelb_status kdelb_hard_learn(kdelb_oracle *oracle, kdelb_hard_kind kind,
                              const kdelb_hard_options *parameters, size_t blocks,
                              kdelb_array partition, size_t *learnt);

/* Fills output `draws` (n x dim, F64 or F32) with exact, independent draws from exp(-f), in one
 * round. It queries `proposals` draws from the potential without its chain, and keeps the first n
 * that rejection accepts. Zero proposals means 2 n + 64, or the oracle's max_batch if that is less;
 * the limit is 2^40. Optional output `*accepted` counts all that were accepted.
 *
 * KDELB_ERROR_LIMIT if fewer than n were. The first `*accepted` rows are then still exact draws. */
kdelb_status kdelb_hard_draw(kdelb_oracle *oracle, kdelb_hard_kind kind,
                             const kdelb_hard_options *parameters, uint64_t seed,
                             uint64_t proposals, kdelb_array draws, uint64_t *accepted);

#ifdef __cplusplus
}
#endif
#endif
