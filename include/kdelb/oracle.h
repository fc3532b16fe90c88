/* Adaptive oracles: a potential behind a meter. A round is one batch of queries, none of which may
 * depend on another's answer. A query is one point. */
#ifndef KDELB_ORACLE_H
#define KDELB_ORACLE_H

#include <kdelb/potential.h>

#ifdef __cplusplus
extern "C" {
#endif

/* One thread at a time may use an oracle. Many oracles may share a potential. */
typedef struct kdelb_oracle kdelb_oracle;

/* Sees every counted query once it is answered. Rounds are numbered from 1. `points` (count x dim)
 * and `values` (count x 1) are row-major F64, valid during the call. A round whose points the
 * library makes itself, for finite differences or for a hard instance, comes in several calls with
 * one number when they would take more than 8 MiB. A nonzero return ends the query with
 * KDELB_ERROR_CALLBACK, and what was seen stays counted. */
typedef int (*kdelb_round_fn)(void *user, uint64_t round, const kdelb_array *points,
                              const kdelb_array *values);

typedef struct kdelb_oracle_options {
    size_t size;
    uint64_t max_rounds, max_batch; /* rounds in all, and queries in one round; default: no limit */
    kdelb_round_fn observer;
    void *observer_user;
} kdelb_oracle_options;

/* The caller frees `*out` with kdelb_oracle_free. */
kdelb_status kdelb_oracle_new(const kdelb_context *context, const kdelb_potential *potential,
                              const kdelb_oracle_options *options, kdelb_oracle **out);
void kdelb_oracle_free(kdelb_oracle *oracle);

/* One round at input `points` (count x dim, finite). Outputs, each F64 or F32, or none if it is not
 * wanted: `values`, a vector of count, and `gradients`, count x dim. Outside the potential's domain
 * the value is +infinity and the gradient zero. A batch without points is not a round.
 *
 * KDELB_ERROR_LIMIT past either budget. A query that is refused, for that or for its arguments,
 * reaches neither the potential's callback nor the observer, and is not counted. Nor are points
 * whose evaluation fails. The oracle's own callbacks may not query it.
 *
 * Gradients of a values-only potential are second-order finite differences within the same round,
 * so each point costs 2 dim + 1 queries. The step on an axis is 6e-6 max(|x|, 1), and turns
 * one-sided or shrinks to stay in the domain; the error is about 1e-16 |f| over the step. Along an
 * axis that leaves a polytope both ways at once, the derivative is NaN. */
kdelb_status kdelb_oracle_query(kdelb_oracle *oracle, kdelb_array points, kdelb_array values,
                                kdelb_array gradients);

/* The counts so far; zero for null. */
uint64_t kdelb_oracle_rounds(const kdelb_oracle *oracle);
uint64_t kdelb_oracle_queries(const kdelb_oracle *oracle);

#ifdef __cplusplus
}
#endif
#endif
