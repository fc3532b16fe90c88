/* Cartesian Taylor expansions in up to three dimensions, in scaled coordinates.
 *
 * With s and t a source's and a target's offsets from their nodes' centres, and D the vector
 * between the centres, k(D + t - s) is the sum over multi-indices a and b of
 *
 *     (d^(a+b) k)(D)  (-s)^a / a!  t^b / b!.
 *
 * An expansion of order p keeps |a| + |b| < p. A node's moments sum the middle factor over its
 * sources, and a local expansion holds the coefficients of the last. */
#ifndef KDELB_SRC_MULTIPOLE_TERMS_H
#define KDELB_SRC_MULTIPOLE_TERMS_H

#include "src/kernel/tile.h"

enum {
    MOST_AXES = 3,
    MOST_BATCH = 8,  /* interactions that share the lanes of a vector */
    VECTOR_ROOM = 8, /* doubles in the widest vector */
    NO_TERM = UINT16_MAX
};

typedef struct term {
    uint8_t powers[MOST_AXES];
    uint8_t axis;                                 /* one whose power is not zero */
    uint16_t lower[MOST_AXES], higher[MOST_AXES]; /* the terms one power away on each axis */
} term;

/* One step of the recurrence for the kernel's derivatives, by places in the cube. */
typedef struct recurrence_step {
    uint16_t place, before, earlier; /* the term, and those one and two powers lower on `axis` */
    uint16_t axis;
    double factor; /* of the earlier one: the power less one */
} recurrence_step;

/* The multi-indices of degree below `order`, by rising degree. */
typedef struct term_table {
    size_t dim, order;
    size_t below[MOST_EXPANSION_ORDER + 1]; /* how many have a degree below this one */
    const term *terms;
    /* Each term has a place in a dense cube, where multi-indices add as numbers. */
    const recurrence_step *steps;
    size_t cube_size;
} term_table;

kdelb_status term_table_new(scope *call, size_t dim, size_t order, term_table *out);

/* Moves an expansion's centre by `offset`, in place. */
void shift_moments(const term_table *table, const double *offset, double *moments);
void shift_local(const term_table *table, size_t order, const double *offset, double *local);

/* Points about a centre. */
typedef struct cluster {
    const double *points, *centre;
    size_t count;
    double stretch;
} cluster;

/* Source nodes that act on one target node at one order. */
typedef struct batch {
    size_t count;
    size_t moments[MOST_BATCH]; /* where each one's start */
    double apart[MOST_AXES][MOST_BATCH];
    double radial[MOST_EXPANSION_ORDER][MOST_BATCH]; /* 2^j times the j-th derivative in u */
} batch;

/* `scratch` is aligned, with VECTOR_ROOM doubles for each cell of the cube and thrice each term. */
typedef struct term_routines {
    /* Sets the moments of one column of weights. */
    void (*gather)(const term_table *table, const cluster *sources, strided weights,
                   double *moments, double *scratch);
    /* The sum of each point's mass times its squared offset to this power. */
    double (*power_sum)(size_t dim, const cluster *sources, strided masses, size_t power);
    /* Adds to each column's local expansion, up to `local_order`. Columns lie a whole table of
     * terms apart, in both. */
    void (*translate)(const term_table *table, const batch *sources, const double *moments,
                      size_t columns, size_t order, size_t local_order, double *locals,
                      double *scratch);
    /* Adds one column's value, or its gradient times `slope_gain` if that is not zero, to sums that
     * lie `stride` apart. */
    void (*evaluate)(const term_table *table, size_t order, const double *local,
                     const cluster *targets, double slope_gain, twofold *sums, size_t stride,
                     double *scratch);
} term_routines;

CPU_DECLARE(const term_routines, terms_vector);

#endif
