/* The columns that engines sum: the caller's, each scaled by a power of two to a greatest size in
 * [1, 2), then any that the driver needs in order to form or to check the result. */
#ifndef KDELB_SRC_WEIGHTS_H
#define KDELB_SRC_WEIGHTS_H

#include <kdelb/kde.h>

#include "src/kernel/tile.h"

static const size_t NO_COLUMN = SIZE_MAX;

typedef struct weight_column {
    double norm, greatest; /* |u|_1 and max |u|, as scaled */
    int exponent;          /* the caller's weights are these times 2^exponent */
    size_t magnitude;      /* the column that holds |u|: this one, another, or NO_COLUMN */
    bool is_gauge;         /* a relative tolerance is measured against its sum */
} weight_column;

typedef struct weight_table {
    kdelb_array given; /* n x given_columns, or none */
    size_t given_columns, columns;
    size_t ones; /* the column of a MEAN's denominator */
    const weight_column *column;
    strided values;
    /* A source's mass is its greatest share of any column's 1-norm. An engine bounds its error by a
     * sum over pairs of (pair error) x (mass); that times a column's norm bounds the column's. */
    strided masses;
    double total_mass;
    double floor; /* the error, as a mass, from weights so small that a product may underflow */
    bool is_wild; /* outside double's range, so that only `given` is to be used */
} weight_table;

/* Checks the shape of weights for `count` sources, and turns a row vector into a column. */
kdelb_status weights_check(scope *call, kdelb_array *weights, size_t count);

/* Refuses a negative weight, saying that `purpose` needs none. */
kdelb_status weights_refuse_negative(scope *call, kdelb_array weights, const char *purpose);

/* `is_relative` says whether the tolerance has a part relative to K |u|. */
kdelb_status weights_new(scope *call, kdelb_array given, size_t count, kdelb_kde_output output,
                         bool is_relative, weight_table *out);

/* Copies the rows in another order. Rows that are all alike are shared instead. */
kdelb_status strided_reorder(scope *call, strided rows, size_t width, row_list order, strided *out);

#endif
