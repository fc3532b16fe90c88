/* One round of discrepancy halving. Close sources are paired, and one of each pair takes the
 * other's weights. Which one is chosen so that the changes cancel in the kernel's own Hilbert
 * space. */
#ifndef KDELB_SRC_HALVING_H
#define KDELB_SRC_HALVING_H

#include "src/kde/engines/thinning/thinned.h"

enum {
    /* Pairs are made within groups of this many adjacent sources. */
    HALVING_GROUP = 48
};

/* What halving one block of adjacent sources would do. */
typedef struct halving {
    size_t block, removed;
    double norm; /* bounds that of the change in any column, over the column's 1-norm */
} halving;

/* Proposes a halving for each block of `block_size` sources, a multiple of the group. heirs[i]
 * becomes the source that would take the weights of source i, which is i if it stays. Kernel values
 * are computed to about `accuracy`. */
kdelb_status halvings_propose(scope *call, const problem *task, const thinned *kept,
                              size_t block_size, double accuracy, uint32_t *heirs,
                              halving *proposals);
double halvings_seconds(const problem *task, size_t count, size_t block_size);

#endif
