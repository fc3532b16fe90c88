/* The ways to enclose what follows from M. Each works at one precision, and a result that is too
 * wide or undefined sends the caller on to a higher one. */
#ifndef KDELB_SRC_COUNTING_SOLVER_H
#define KDELB_SRC_COUNTING_SOLVER_H

#include "lib/call/parallel.h"
#include "src/counting/system.h"

enum {
    MOST_FACTORED_DISTANCE = 1024
};

/* Matrices are stored column by column. Results start as zeros. A null entry is derived from
 * `solve`, except that a solver without a determinant has none. */
typedef struct solver {
    /* Leaves `*state` null if this precision cannot show that M has an inverse. */
    kdelb_status (*prepare)(scope *call, const kdelb_counting *m, size_t bits, void **state);
    kdelb_status (*determinant)(scope *call, const void *state, interval *out);
    kdelb_status (*tau)(scope *call, const void *state, interval *out);
    kdelb_status (*inverse)(scope *call, const void *state, interval *out);
    /* In place. */
    kdelb_status (*solve)(scope *call, const void *state, interval *columns, size_t count);
    /* The same for the one column that holds 1 and -1 by turns, in `order`. */
    kdelb_status (*solve_for_signs)(scope *call, const void *state, interval *column);
} solver;

extern const solver VANDERMONDE_SOLVER, CAUCHY_SOLVER; /* closed forms */
extern const solver FACTORING_SOLVER;                  /* LU in MPFR */
extern const solver LAPACK_SOLVER;   /* LU in double, from intervals of 127 bits */
extern const solver RATIONAL_SOLVER; /* exact; a singular M is a failure */

/* Sets `*out` if M is rational and singular. Quick where it is not. */
kdelb_status counting_prove_singular(scope *call, const kdelb_counting *m, bool *out);

/* A guess at log2 tau, from which to choose the first precision. */
kdelb_status counting_guess_log_tau(scope *call, const kdelb_counting *m, double *out);

/* Refuses, before GMP can run out of memory, `count` exact numbers of about this many bits. */
kdelb_status counting_admit_exact(scope *call, double count, double bits);

/* Of a square matrix of zeros. */
static inline void counting_set_identity(interval *matrix, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        interval_set_integer(&matrix[i * size + i], 1);
    }
}

/* Estimated seconds for a product and a sum of intervals. */
static inline double counting_step_seconds(size_t bits)
{
    const double limbs = bits == EXACT ? 64 : 1 + (double)bits / 64;
    return 50e-9 + 4e-9 * limbs * sqrt(limbs);
}

typedef kdelb_status counting_task(scope *call, const void *shared, void *workspace, size_t task);

/* Announces and runs tasks of this many seconds each. */
static inline kdelb_status counting_for_each(scope *call, size_t tasks, double seconds,
                                             const void *shared, counting_task *run)
{
    const job work = {
        .tasks = tasks, .seconds = (double)tasks * seconds, .shared = shared, .run = run};
    scope_expect(call, work.seconds);
    return parallel_for(call, &work);
}

/* Hands each row of M, enclosed at this precision, to `take`, perhaps from several threads. */
typedef kdelb_status row_taker(scope *call, const void *shared, size_t row, interval *values);
kdelb_status counting_for_rows(scope *call, const kdelb_counting *m, size_t bits,
                               kdelb_type profile_type, row_taker *take, const void *shared);

#endif
