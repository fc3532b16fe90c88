/* One question to a KDE oracle, about whole points that have been scaled. */
#ifndef KDELB_SRC_REDUCTION_QUERY_H
#define KDELB_SRC_REDUCTION_QUERY_H

#include <kdelb/reduction.h>

#include "src/kernel/family.h"
#include "src/reduction/points.h"

typedef struct oracle_link {
    kdelb_kde_fn function; /* null: the library's own */
    void *user;
    const kdelb_kernel *kernel;
    const whole_points *points; /* neither set is empty */
    double log2_eps;
    kdelb_array sources, targets, sums;
} oracle_link;

/* Whether doubles leave room, beside an oracle's tolerance, for the rounding of its sums. */
bool query_fits_double(double log2_eps);

/* The bits that MPFR sums need for the same. */
size_t query_sum_bits(double log2_eps);

/* Allocates the link's arrays: F64, or MPFR with coordinates of this many bits. With an offset, the
 * points have one more axis. */
kdelb_status query_prepare(scope *call, oracle_link *link, kdelb_type type, size_t coordinate_bits,
                           bool has_offset);

/* Fills `sums` for the points times `stretch`, with the targets at `offset` on the extra axis. The
 * caller has made the stretch short enough for the products to be exact. */
kdelb_status query_ask(scope *call, const oracle_link *link, mpfr_srcptr stretch,
                       mpfr_srcptr offset);

/* Estimated seconds for one question. */
double query_seconds(const oracle_link *link);

#endif
