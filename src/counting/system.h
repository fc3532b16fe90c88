/* The state behind a kdelb_counting, and the counting module's interface to other modules. */
#ifndef KDELB_SRC_COUNTING_SYSTEM_H
#define KDELB_SRC_COUNTING_SYSTEM_H

#include <kdelb/counting.h>

#include "src/kernel/family.h"

enum {
    MOST_DISTANCE = 8192
};

struct kdelb_counting {
    kdelb_kernel kernel;
    counting_traits traits;
    kdelb_nodes nodes;
    size_t size; /* D + 1 */

    /* Exact nodes. Both are null under `rule` if that is one in the kernel's value, whose nodes are
     * irrational and have no offsets. */
    interval *alpha, *offset;
    node_rule rule;
    bool has_offsets;

    /* Row l is a multiple of g(t_l p), for one function g and a slope t_l. Then M^-1 has the signs
     * of a checkerboard, once `order` has sorted the rows by slope. */
    bool is_sign_regular;
    size_t *order;
    size_t twins[2]; /* two rows that are proportional; zeros if none are known */

    kdelb_context settings;
    arena memory;
};

typedef struct counting_nodes {
    interval *alpha, *offset;
} counting_nodes;

kdelb_status counting_enclose_nodes(scope *call, const kdelb_counting *m, size_t bits,
                                    counting_nodes *out);

/* Sets values[p] = f(scale (offset + alpha p)) for p = 0..D, at the precision of `values`. The two
 * nodes are exact or of that precision. A custom profile is called with arrays of `profile_type`.
 */
kdelb_status counting_enclose_row(scope *call, const kdelb_counting *m, const interval *alpha,
                                  const interval *offset, kdelb_type profile_type,
                                  interval *values);

/* The public functions of these names, in the caller's scope and for checked arrays. */
kdelb_status counting_threshold(scope *call, const kdelb_counting *m, uint64_t n, kdelb_array out);
kdelb_status counting_solve(scope *call, const kdelb_counting *m, kdelb_array rhs, kdelb_array out);

#endif
