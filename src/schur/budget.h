/* The limits on a Kostka count. Its size is not known in advance, so it is watched as it grows, and
 * refused as soon as the trend is past a limit. */
#ifndef KDELB_SRC_BUDGET_H
#define KDELB_SRC_BUDGET_H

#include "src/schur/strips.h"

enum {
    MOST_LIVE_WORDS = 1 << 25 /* in the keys of one table's shapes */
};

typedef struct budget {
    const strips *all;
    size_t words;         /* in a shape's key */
    size_t halfway;       /* strips that leave half the cells or more */
    double met;           /* the most shapes at a time in this strip */
    double met_before;    /* and in the last */
    double next_forecast; /* in the scope's seconds */
    double next_shapes;   /* a table of this many brings a forecast within its strip */
} budget;

budget schur_budget_for(const strips *all, size_t words);

/* Before one row of a strip makes this many shapes, and after a whole strip. */
kdelb_status schur_budget_row(scope *call, budget *costs, size_t taken, size_t row, double shapes);
kdelb_status schur_budget_strip(scope *call, budget *costs, size_t taken);

/* Announces this much more work, unless that is too much. */
kdelb_status schur_budget_expect(scope *call, const budget *costs, double seconds);

#endif
