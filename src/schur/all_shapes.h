/* The Schur polynomials of every shape in a box, at once.
 *
 * A shape with `rows` rows, some perhaps empty, is named by its exponents: its parts in ascending
 * order, plus 0, 1, 2, ... They rise strictly, and are at most `degree`. Shapes are numbered from 0
 * in the order of shapes_next, starting from the empty one. */
#ifndef KDELB_SRC_SCHUR_ALL_SHAPES_H
#define KDELB_SRC_SCHUR_ALL_SHAPES_H

#include "lib/exact/interval.h"

typedef struct shape_box {
    size_t rows, degree; /* 1 <= rows <= degree + 1 */
} shape_box;

/* C(degree + 1, rows), which is exact below 2^40. */
double shapes_count(shape_box box);

void shapes_first(shape_box box, size_t *exponents);
/* False after the last shape. */
bool shapes_next(shape_box box, size_t *exponents);

/* Sets a new array to s_lambda(x) for every shape, where x has `rows` variables. The caller has
 * limited the count. Each takes up to rows^2 / 2 products, of about `step_seconds`. */
kdelb_status shapes_evaluate(scope *call, shape_box box, const interval *x, double step_seconds,
                             interval **out);

#endif
