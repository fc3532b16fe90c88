/* One value in multiprecision: the route that can serve any row. */
#ifndef KDELB_SRC_CONTEST_H
#define KDELB_SRC_CONTEST_H

#include "src/schur/exact_row.h"
#include "src/schur/formula.h"
#include "src/schur/result.h"

/* What successive rows of one array reuse. */
typedef struct contest {
    shape form;
    kdelb_schur_method method;
    exact_row row;
    size_t planned_variables; /* how many the recipes are for */
    size_t recipe_count;
    recipe recipes[MOST_FORMULAS];
    mpz_ptr room;
    size_t room_count;
    interval *exact_value;
} contest;

/* `doubles` is x packed, or null. */
kdelb_status schur_contest_new(scope *call, shape form, kdelb_schur_method method, kdelb_array x,
                               const packed *doubles, contest *out);

/* Stores the value at row `to.row` of x. */
kdelb_status schur_contest_run(scope *call, contest *work, destination to);

/* An estimate of one attempt in balls, for a result of `wanted_bits`. */
double schur_contest_seconds(const workload *load, size_t wanted_bits);

#endif
