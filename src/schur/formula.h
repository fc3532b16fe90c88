/* The formulas for a Schur polynomial, each over any ring. */
#ifndef KDELB_SRC_FORMULA_H
#define KDELB_SRC_FORMULA_H

#include "src/schur/ring.h"
#include "src/schur/shape.h"

/* A shape with cells, and at least as many variables as it has parts. */
typedef struct instance {
    shape form;
    size_t variables;
    const number *x;
    /* For each variable, the last one before it that is equal, or itself. Null treats all as
     * distinct. Where some are equal, none is zero. */
    const size_t *twin;
} instance;

/* What a formula needs, from which follow its time and memory in any ring. */
typedef struct workload {
    size_t numbers;  /* of working room; at least 2 in a recipe */
    double steps;    /* products by one variable */
    double products; /* all others, outside the determinant */
    size_t order;    /* of the determinant */
    double entry_degree, determinant_degree;
} workload;

typedef struct formula {
    workload (*measure)(shape form, size_t variables);
    kdelb_status (*run)(scope *call, const ring *over, instance problem, number *room, number *out);
    bool needs_twins;
} formula;

extern const formula SCHUR_GIAMBELLI, SCHUR_BIALTERNANT, SCHUR_TABLEAU_SUM;

enum {
    MOST_FORMULAS = 2
};

/* A formula with its workload for one shape and number of variables. */
typedef struct recipe {
    const formula *rule;
    workload load;
} recipe;

/* Sets the formulas that a method may use, and returns how many. */
size_t schur_recipes(kdelb_schur_method method, shape form, size_t variables,
                     recipe out[MOST_FORMULAS]);

/* `room` has as many numbers as the recipe's workload says. */
kdelb_status schur_follow(scope *call, const recipe *plan, const ring *over, instance problem,
                          number *room, number *out);

/* All the products of a workload, where its determinant is by Gaussian elimination. */
static inline double workload_operations(const workload *load)
{
    const double order = (double)load->order;
    return load->steps + load->products + order * order * (order / 3 + 1);
}

/* Refuses a sum over more tableaux than the limit. */
kdelb_status schur_check_tableau_count(scope *call, shape form, size_t variables);

#endif
