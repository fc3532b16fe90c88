/* g and its Moreau envelope, as functions of a point's block sums and norm. */
#ifndef KDELB_HARD_CHAIN_H
#define KDELB_HARD_CHAIN_H

#include <math.h>

#include "lib/call/scope.h"

typedef struct chain {
    size_t length;     /* the blocks that it reads */
    double block_size; /* d0 */
    double slope, threshold;
    double radius;    /* infinite in the box */
    double smoothing; /* zero: g itself */
} chain;

/* G, the Lipschitz constant of C. Each block but the last is in two terms. */
static inline double chain_lipschitz(const chain *f)
{
    return f->slope * sqrt(f->block_size * (4 * (double)f->length - 3));
}

/* How far one term can move a block's sum on the way to the prox point. */
static inline double chain_pull(const chain *f)
{
    return f->smoothing * f->slope * f->block_size;
}

typedef struct chain_point {
    const double *sums;
    double squares; /* |x|^2 */
    double rest;    /* the same, once the chain's blocks have their means removed */
} chain_point;

typedef struct knot {
    double at, height;
} knot;

/* Term i is |U_0| for i = 0, and otherwise the link from block i - 1 to block i. */
typedef struct chain_term {
    double low, middle, high; /* the dynamic programme's record */
    double least, most;       /* what that leaves possible for `sign` */
    double sign;              /* the term's subgradient in U_i, from -1 to 1 */
} chain_term;

typedef struct chain_workspace {
    double *moved; /* U, the block sums of the prox point */
    chain_term *terms;
    knot *knots[2];
} chain_workspace;

kdelb_status chain_workspace_new(scope *call, const chain *f, chain_workspace *out);

/* Sets `moved` to the U that minimises |U - sums|^2 / 2 + pull c(U), and the terms' signs. c is the
 * sum of the terms with this threshold, which may be infinite, and `pull` is positive. */
kdelb_status chain_prox(scope *call, size_t length, const double *sums, double pull,
                        double threshold, chain_workspace *room);

/* At a coordinate x_j of block i, the gradient is radial x_j + slopes[i]. */
typedef struct chain_answer {
    double value, radial;
    double weight;  /* theta, the chain's share of the maximum */
    double *slopes; /* the caller's room for `length` */
} chain_answer;

/* Unless the weight is zero, it leaves the terms' signs in the workspace. */
kdelb_status chain_solve(scope *call, const chain *f, chain_point x, chain_workspace *room,
                         chain_answer *answer);

#endif
