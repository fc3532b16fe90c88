/* A Cauchy matrix's tau needs only the heaviest row of its inverse, which double can pick out. */
#ifndef KDELB_SRC_COUNTING_HEAVIEST_ROWS_H
#define KDELB_SRC_COUNTING_HEAVIEST_ROWS_H

#include "src/counting/closed_form.h"

/* Marks, in a new array, the rows that may be the heaviest: usually one, and all if double cannot
 * tell. The arguments are those of cauchy.c. */
kdelb_status heaviest_rows(scope *call, const ladder *t, const ladder *b, const interval *t_weights,
                           bool **out);

#endif
