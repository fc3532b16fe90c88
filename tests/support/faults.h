/* Faults injected into the library: failed allocations, and cancellation. For test_faults.c. */
#ifndef KDELB_TESTS_FAULTS_H
#define KDELB_TESTS_FAULTS_H

#include "tests/support/support.h"

/* Returns the first status that is not KDELB_OK. It frees every handle that it makes, and calls
 * neither malloc nor `scratch`: prepare arrays in `state`. */
typedef kdelb_status operation_fn(const kdelb_context *context, void *state);

/* The context that operations get: one thread, and progress reported at every poll. Handles that
 * are made from it beforehand, and kept in `state`, suffer the faults too. */
const kdelb_context *faulty_context(void);

/* Runs the operation with each allocation failing in turn, then cancelled at each progress call.
 * Every such run must give the fault's status and leak nothing, and a sound run must follow. */
#define assert_survives_faults(operation, state)                                                   \
    check_survives_faults(operation, state, __FILE__, __LINE__)

void check_survives_faults(operation_fn *operation, void *state, const char *file, int line);

#endif
