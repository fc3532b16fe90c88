/* Rules out nearly all pairs between a panel of points and other rows, by products in float.
 *
 * With both points centred on the panel and scaled, half their squared distance is
 * |p|^2 / 2 + |q|^2 / 2 - <p, q>. Rounding p and q to float and summing the d products onto a first
 * term of at most |p|^2 / 2 errs by less than ((1 + 2^-24)^(d + 3) - 1)(|p|^2 / 2 + |p| |q|). So
 * lowering each half norm by twice that factor of its norm keeps every pair within reach. */
#ifndef KDELB_CLOSEST_PAIR_SIEVE_H
#define KDELB_CLOSEST_PAIR_SIEVE_H

#include "lib/call/parallel.h"
#include "lib/vector/cpu.h"

enum {
    SIEVE_PANEL = 1024,
    SIEVE_ROWS = 384,
    SIEVE_GROUP = 6, /* rows that pass a strip of the panel together */
    SIEVE_WIDEST_STRIP = 64
};

typedef struct sieve {
    size_t dim;
    double norm_share; /* a half, less the allowance for rounding */

    size_t panel_count;
    double *least, *greatest, *centre; /* of the panel */
    double scale;                      /* brings all that is within reach of it near unit size */
    float *panel, *panel_norms;

    /* The rows that are within reach of the panel's box. */
    size_t row_count;
    uint32_t row_numbers[SIEVE_ROWS];
    float *rows; /* negated */
    double row_norms[SIEVE_ROWS];
    float thresholds[SIEVE_ROWS];

    /* Where the next sift starts, and the pairs that the last one let through. */
    size_t next_lane, next_row, hit_count;
    bool has_scouted;
    struct {
        uint16_t lane, row;
    } hits[SIEVE_GROUP * SIEVE_WIDEST_STRIP + 1];
} sieve;

typedef struct sieve_routines {
    /* Takes `panel_count` points, once the box, the centre and the scale are set. */
    void (*set_panel)(sieve *self, const double *points);
    /* Keeps those of the points that are within `reach` of the box. */
    void (*set_rows)(sieve *self, const double *points, size_t count, double reach);
    /* Goes on until some pairs pass their row's threshold, and returns whether any did. It gives a
     * group's most promising pairs first, and the rest only if they pass the thresholds then. */
    bool (*sift)(sieve *self);
} sieve_routines;
CPU_DECLARE(const sieve_routines, closest_sieve);

#endif
