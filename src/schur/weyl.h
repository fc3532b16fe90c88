/* Weyl's product, prod_(i < j) (lambda_i - lambda_j + j - i) / (j - i), and its relatives. */
#ifndef KDELB_SRC_WEYL_H
#define KDELB_SRC_WEYL_H

#include "lib/exact/interval.h"
#include "src/schur/shape.h"

/* The factors (top + t) / (bottom + t) for t < count. */
typedef struct factor_run {
    uint64_t top, bottom, count;
} factor_run;

/* Lists the factors, for no fewer variables than parts. Starts as {form, variables}. */
typedef struct weyl_factors {
    shape form;
    size_t variables;
    size_t row, other; /* the next pair of rows */
} weyl_factors;

/* Sets the next run, and returns whether there was one. */
bool schur_next_factors(weyl_factors *list, factor_run *out);

/* Refuses too many variables or factors, and otherwise counts the factors. */
kdelb_status schur_check_factors(scope *call, shape form, size_t variables, size_t *count);

/* Infinite past the limit on factors. */
double schur_log2_dimension(shape form, size_t variables);

/* A product of many integers, formed as a balanced tree. */
typedef struct product_tree {
    mpz_ptr stack; /* of partial products, each longer than the next */
    size_t depth;
    uint64_t word; /* small factors not yet on the stack */
} product_tree;

typedef struct product_ratio {
    product_tree top, bottom;
} product_ratio;

/* An empty ratio, owned by the scope. */
kdelb_status schur_ratio_new(scope *call, product_ratio *out);
void schur_include(product_tree *product, mpz_srcptr factor);
/* Sets `out` to the ratio, which must be whole, and empties it. */
void schur_divide_out(product_ratio *ratio, mpz_ptr out);

/* The polynomial at 1, q, q^2, ... for q = 1, or for q = -1 but for its sign. */
kdelb_status schur_at_unit(scope *call, shape form, size_t variables, bool is_minus, mpz_ptr out);

/* The number of standard tableaux, given an empty ratio to work in. */
kdelb_status schur_standard_count(scope *call, shape form, product_ratio *ratio, mpz_ptr out);

#endif
