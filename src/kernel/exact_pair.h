/* One kernel value in interval or exact arithmetic, from the caller's own numbers. */
#ifndef KDELB_SRC_EXACT_PAIR_H
#define KDELB_SRC_EXACT_PAIR_H

#include "src/kernel/exact_lattice.h"
#include "src/kernel/rounded_points.h"

enum {
    MOST_EXACT_COVARIANCE_DIMENSIONS = 128
};

/* A frame's covariance as H = M^-1 V M^-T, exactly, with M unit lower triangular and V diagonal. */
typedef struct exact_metric {
    const interval *variances; /* null without a covariance */
    const interval *mixing;    /* null if M = I; row a starts at 2 dim a */
} exact_metric;

static const exact_metric IDENTITY_METRIC = {0};

kdelb_status exact_metric_new(scope *call, const frame *space, exact_metric *out);

/* The logarithm of the normalised kernel's greatest value, from the exact metric if it is given and
 * else from the frame's map. False where the kernel has no finite integral. */
bool frame_log_peak(const frame *space, const exact_metric *metric, interval *out,
                    interval *scratch);

/* One thread's workspace. */
typedef struct exact_pair {
    const pairing *pairs;
    size_t target_row;
    interval *target, *apart; /* x, and x - y */
    interval *mixing, *axis_weights;
    interval *u, *exponent, *factor; /* the result is factor * exp(exponent) */
    interval *scratch;
    interval *scale;
    struct exact_pair *rational; /* settles what no precision can: equal coordinates, and an edge */

    /* Optional. With these, `apart` is set only if it is needed. */
    const rounded_points *sources;
    rounded_points rounded_target;
    size_t rounded_row;
    bool needs_apart;

    /* A custom profile's values for some sources of one target. It is asked ahead for the sources
     * before `sources_end`, which is zero at first. */
    kdelb_array custom_u, custom_value;
    size_t custom_target, custom_first, custom_count, sources_end;
} exact_pair;

/* `result_type` decides the type that a custom profile is called with. */
kdelb_status exact_pair_new(scope *call, const pairing *pairs, const exact_metric *metric,
                            size_t bits, kdelb_type result_type, exact_pair *out);

/* Estimated seconds for one evaluation. */
double exact_pair_seconds(size_t dim, size_t bits);

/* Rounds the sources at the pair's precision, for any number of pairs to share. */
kdelb_status exact_pair_round_sources(scope *call, exact_pair *pair, rounded_points *out);
kdelb_status exact_pair_share_sources(scope *call, exact_pair *pair, const rounded_points *sources);

/* Sets a new array to the kernel's value at each level, or to null if one is of extreme size. */
kdelb_status exact_pair_tabulate(scope *call, exact_pair *pair, const exact_lattice *lattice,
                                 const interval **out);

/* Sets `apart` and `u`. */
void exact_pair_place(exact_pair *pair, size_t target, size_t source);

/* Sets them and the value of `profile`: the frame's given kernel, or that of its slope. */
kdelb_status exact_pair_evaluate(scope *call, exact_pair *pair, const kdelb_kernel *profile,
                                 size_t target, size_t source);

#endif
