/* The driver's side of the ledger: it turns sums into results, checks each against the promise,
 * stores those that keep it, and remembers the targets that do not. */
#ifndef KDELB_SRC_LEDGER_H
#define KDELB_SRC_LEDGER_H

#include "src/kde/engine.h"

/* That of the clamp in the exponential. */
static const double GREATEST_LEVEL = EXP_DOUBLE_LIMIT * M_LN2;
/* A part's denominator is within its tolerance over this. */
static const double DENOMINATOR_DIVISOR = 4;

/* What a column's sum is multiplied by: factor 2^exponent. */
typedef struct gain {
    double factor;
    long exponent;
    double plain; /* the same, or zero if it is too near the ends of double's range */
    twofold logarithm;
    double least_normal; /* the output type's, over the gain */
} gain;

struct ledger {
    const problem *task;
    kdelb_kde_output output;
    kdelb_array out;
    double parts; /* of a result, which share its allowance of one least normal number */
    double eps, rel_eps;
    const gain *gains;
    double gain_error;        /* relative */
    const double *log_others; /* for a leave-one-out density: ln(all weight / the others' weight) */
    pair_error placement;     /* from rounded coordinates, if one bound serves every target */
    bool is_placement_by_target;
    _Atomic(uint64_t) *missed;
    atomic_size_t
        underflows; /* misses whose last sum came to zero, which no retry in double mends */
    _Atomic(double) worst_share; /* of its allowance that any stored result used */
};

kdelb_status ledger_open(scope *call, const kde_oracle *oracle, const problem *task,
                         const kde_query *query, double eps, double rel_eps, ledger *out);

/* Lists the targets that have missed since the last call. */
kdelb_status ledger_take_missed(scope *call, ledger *book, row_list *rows);

/* One sum, in units of exp(shift). */
typedef struct finding {
    double value, error;
    double least; /* a lower bound on the sum of the terms' sizes */
    twofold shift;
} finding;

/* Sets each target's results, and the greatest share of an allowance that any of them uses.
 * Infinity is a miss. */
void ledger_finish(const ledger *book, row_list rows, const finding *findings, double *results,
                   double *shares);
void ledger_record_share(ledger *book, double share);

/* The error from rounded coordinates, for a target of this scaled 1-norm. */
pair_error ledger_placement_error(const problem *task, double size);

/* Delivers one target's findings, laid out like an engine's sums. */
kdelb_status ledger_deliver_findings(scope *call, ledger *book, size_t row,
                                     const finding *findings);

/* The logarithm of a mass too small to change any result. */
double ledger_log_negligible(const ledger *book);

#endif
