/* The encoder's levels of Chinese remainders. */
#ifndef KDELB_ORTHOGONAL_ENCODER_H
#define KDELB_ORTHOGONAL_ENCODER_H

#include <kdelb/orthogonal.h>

#include "lib/array/integer.h"

enum {
    /* Each level at least doubles the primes' length, so the limit on that is reached first. */
    MOST_LEVELS = 16
};

/* Joins `group` numbers of the level before into the one below `modulus` that has them as residues.
 * Every inner product at the level before is below every prime, so each is a residue of this
 * level's inner product. */
typedef struct ov_level {
    size_t group;
    size_t bits_each; /* that one of those numbers stands for */
    interval *primes;
    interval *basis;            /* 1 modulo its own prime, and 0 modulo the others */
    interval *modulus;          /* the primes' product */
    interval *greatest_product; /* length (modulus - 1)^2 */
} ov_level;

struct kdelb_ov {
    arena memory;
    kdelb_context settings;
    size_t bits, length, block, level_count;
    ov_level levels[MOST_LEVELS];
};

static inline const ov_level *ov_last_level(const kdelb_ov *ov)
{
    return &ov->levels[ov->level_count - 1];
}

/* Small integers go through doubles, some rows at a time. These two return false where that will
 * not do, and the rows must then take the general route, which also names any fault. */
enum {
    OV_QUICK_VALUES = 2048
};
bool ov_read_quickly(kdelb_array array, span rows, double least, double most, double *values);
bool ov_write_quickly(const double *values, kdelb_array out, span rows, size_t cols);

/* Checks an exact output of this shape, and that it is apart from up to two inputs. */
kdelb_status ov_check_output(scope *call, const char *name, kdelb_array *out, size_t rows,
                             size_t cols, kdelb_array x, kdelb_array y);

#endif
