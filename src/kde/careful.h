/* The two slow routes, for targets that no engine brought within the promise. */
#ifndef KDELB_SRC_CAREFUL_H
#define KDELB_SRC_CAREFUL_H

#include "lib/numeric/tree.h"
#include "src/kde/ledger.h"

/* Sums in logarithms with twofold geometry, which no distance underflows. Pairs that cannot matter
 * are spared, by a tree over the sources if there is one. */
kdelb_status careful_evaluate(scope *call, const problem *task, const tree *sources, row_list rows,
                              ledger *book);
double careful_seconds(const problem *task, size_t targets);

/* A relative tolerance of mantissa * 2^exponent, which may be below double's range. */
typedef struct fine_tolerance {
    double mantissa;
    long exponent;
} fine_tolerance;

/* Sums in intervals or rationals, and stores results that are within the tolerance times the sum
 * of the terms' sizes. This one never misses. */
kdelb_status exact_evaluate(scope *call, const kde_oracle *oracle, const problem *task,
                            const kde_query *query, fine_tolerance tolerance, row_list rows);

#endif
