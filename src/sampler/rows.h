/* Arithmetic on rows of doubles, and on row-major matrices of them. */
#ifndef KDELB_SAMPLER_ROWS_H
#define KDELB_SAMPLER_ROWS_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#include "lib/vector/row.h"

/* Numbers that move at steady rates between bounds. */
typedef struct flight {
    size_t count;
    double *level, *rate;
    const double *lower, *upper;
} flight;

typedef struct row_routines {
    /* y += factor x */
    void (*add)(double factor, const double *x, double *y, size_t count);
    /* out = x y, element by element; `out` may be `y`. */
    void (*multiply)(const double *x, const double *y, double *out, size_t count);
    /* momentum -= step gradient. Returns the kinetic energy halfway through that. */
    double (*kick)(double step, const double *gradient, double *momentum, size_t count);
    /* Flies for `*time`, or until a level meets a bound. Returns that level's index, or the count
     * if there is none, and takes the time flown from `*time`. */
    size_t (*fly)(const flight *path, double *time);
    /* The first level from `first` on that is out of bounds, or the count. */
    size_t (*find_stray)(const flight *path, size_t first);
} row_routines;
CPU_DECLARE(const row_routines, sampler_rows);

static inline const row_routines *row_routines_in_use(void)
{
    return CPU_SELECT(sampler_rows);
}

static inline void row_add(double factor, const double *x, double *y, size_t count)
{
    row_routines_in_use()->add(factor, x, y, count);
}

static inline void row_copy(const double *from, double *to, size_t count)
{
    memcpy(to, from, count * sizeof *to);
}

static inline void row_clear(double *row, size_t count)
{
    memset(row, 0, count * sizeof *row);
}

double sampler_greatest_magnitude(const double *row, size_t count);

/* A matrix, or with `is_transposed` the transpose of the one that is stored. */
typedef struct operand {
    const double *entries;
    size_t rows, cols; /* as stored */
    bool is_transposed;
} operand;

static inline operand as_stored(const double *entries, size_t rows, size_t cols)
{
    return (operand){entries, rows, cols, false};
}

static inline operand transpose_of(const double *entries, size_t rows, size_t cols)
{
    return (operand){entries, rows, cols, true};
}

/* out = left right + kept out, for operands that are not empty. */
void sampler_product(operand left, operand right, double kept, double *out);

/* The lower triangle of out = factor rows^T rows + kept out. */
void sampler_gram(const double *rows, size_t count, size_t dim, double factor, double kept,
                  double *out);

#endif
