/* Solving by an enclosure of the whole inverse. */
#ifndef KDELB_SRC_COUNTING_PRODUCT_H
#define KDELB_SRC_COUNTING_PRODUCT_H

#include "lib/exact/digits.h"

/* Exponents of bounds on a vector's values and on their errors. */
typedef struct vector_bounds {
    long size, error;
} vector_bounds;

typedef struct inverse_product {
    size_t size;
    const interval *inverse; /* by columns */
    digit_vectors rows;      /* the same in fixed point, if it has planes */
    vector_bounds *bounds;   /* of those rows */
} inverse_product;

kdelb_status inverse_product_new(scope *call, interval *inverse, size_t size, inverse_product *out);

/* Replaces each column by the inverse times it. */
kdelb_status inverse_product_apply(scope *call, const inverse_product *product, interval *columns,
                                   size_t count);

#endif
