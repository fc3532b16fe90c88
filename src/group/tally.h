/* A way to find some targets' results as one part from each rank's sources, and to join the parts.
 * Doubles serve nearly all targets, and multiprecision the rest. */
#ifndef KDELB_GROUP_TALLY_H
#define KDELB_GROUP_TALLY_H

#include "src/kde/handle.h"

/* What a rank asks of the others. It travels as bytes. */
typedef struct request {
    double eps, rel_eps; /* for a part in doubles */
    size_t bits;         /* of a part in multiprecision */
    int64_t result_type;
} request;

typedef struct tally {
    kdelb_kde_output output;
    request asked;
    kdelb_array out;
    row_list rows; /* of `out` */
    void *totals;
} tally;

typedef struct tally_method {
    kdelb_status (*open)(scope *call, tally *book);
    /* The part of this rank's sources, for another rank's targets. */
    kdelb_status (*find_part)(scope *call, kde_oracle *oracle, const request *asked,
                              kdelb_array targets, kdelb_array *part, kdelb_kde_info *info);
    kdelb_status (*add_part)(scope *call, tally *book, kdelb_array part);
    /* Stores the results, and leaves in `rows` those that it could not. */
    kdelb_status (*close)(scope *call, tally *book);
} tally_method;

extern const tally_method DOUBLE_TALLY, EXACT_TALLY;

#endif
