/* The vector routes to a value, each of which puts a different row of x in each lane. */
#ifndef KDELB_SRC_ROUTE_H
#define KDELB_SRC_ROUTE_H

#include "lib/array/pack.h"
#include "lib/vector/cpu.h"
#include "src/schur/formula.h"

/* Up to this many cells, no binary exponent of a value overflows. */
static const int64_t MOST_VECTOR_CELLS = INT64_C(1) << 48;

enum {
    MOST_LANES = 8
};

/* The value (high + low) 2^exponent, where 1 <= |high| < 2 or the value is exactly zero. */
typedef struct estimate {
    double high, low;
    int64_t exponent;
    double error; /* relative; infinite or NaN if the route failed */
} estimate;

/* A shape with cells, in no fewer variables than it has parts. */
typedef struct vector_route {
    shape form;
    const packed *x;
    recipe plan;     /* for balls */
    bool is_twofold; /* for the sweep */
} vector_route;

/* Sets out[i] for row rows[i] of x. `out` has room for a whole number of MOST_LANES. */
typedef kdelb_status estimate_fn(scope *call, const vector_route *route, const size_t *rows,
                                 size_t count, estimate *out);

/* The column sweep, for rows whose variables have one sign. */
CPU_DECLARE(estimate_fn, schur_sweep);
/* A formula in ball arithmetic, for any rows. */
CPU_DECLARE(estimate_fn, schur_balls);

/* Measurement, not proof, puts the sweep's error within 4 m |lambda| roundings to first order. This
 * is twice that. */
static inline double sweep_error(shape form, size_t variables, bool is_twofold)
{
    return 8 * (double)variables * (double)form.cells * (is_twofold ? 0x1p-99 : 0x1p-53);
}

#endif
