/* A Kostka number as the ways to take horizontal strips off a shape, the longest strip first. */
#ifndef KDELB_SRC_STRIPS_H
#define KDELB_SRC_STRIPS_H

#include <gmp.h>

#include "src/schur/shape.h"

typedef struct strips {
    shape form;
    /* left[k] cells remain after k strips, for k <= count; left[0] is the whole shape. */
    const int64_t *left;
    size_t count;
    size_t long_count; /* strips of more than one cell, which are taken one by one */
} strips;

/* The fewest cells that the first `rows` rows may hold after `taken` strips: a shape has tableaux
 * of a content only if it dominates that content. */
static inline int64_t strips_dominance(const strips *all, size_t taken, size_t rows)
{
    return all->left[taken] - (taken + rows < all->count ? all->left[taken + rows] : 0);
}

/* Adds the number of tableaux, of which there is at least one, to `total`. */
kdelb_status schur_count_strips(scope *call, strips all, mpz_ptr total);

#endif
