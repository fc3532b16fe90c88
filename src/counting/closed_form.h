/* What the Vandermonde and Cauchy forms share. Both find sizes alone, by sums and products of
 * positive numbers, for the rows in `order`. Signs are put in at the end. */
#ifndef KDELB_SRC_COUNTING_CLOSED_FORM_H
#define KDELB_SRC_COUNTING_CLOSED_FORM_H

#include "src/counting/solver.h"

/* Monotone values, with the positive distance from each to the next. */
typedef struct ladder {
    size_t count;
    interval *values, *gaps;
} ladder;

/* Multiplies `product` by the distances from one rung to those before it, or to all the others. */
void ladder_multiply_before(const ladder *rungs, size_t index, interval *product,
                            interval *scratch);
void ladder_multiply_around(const ladder *rungs, size_t index, interval *product,
                            interval *scratch);

/* Sets `out` to the determinant whose size is the product of the factors, one for each row. */
void closed_form_determinant(const kdelb_counting *m, const interval *factors, interval *out);

/* The column of M^-1 for the row of this rank, and the step that gives its sizes their signs. */
interval *closed_form_column(const kdelb_counting *m, interval *inverse, size_t rank);
void closed_form_set_signs(const kdelb_counting *m, size_t rank, interval *column);

/* Multiplies `value` by a right-hand side's entry for the row of this rank, with the sign that
 * makes M^-1 act as |M^-1|. The result then takes the signs of rank 0. */
void closed_form_weigh(const kdelb_counting *m, const interval *column, size_t rank,
                       interval *value);

#endif
