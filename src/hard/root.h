/* The zero of a monotone function of one variable. */
#ifndef KDELB_HARD_ROOT_H
#define KDELB_HARD_ROOT_H

#include "lib/call/scope.h"

typedef struct root_probe {
    double at, value;
} root_probe;

typedef kdelb_status root_fn(scope *call, void *state, double at, double *value);

/* `first` and `second` have values of opposite signs. Ends once a value is within `tolerance` of
 * zero, or the bracket is down to rounding. The last call of `f` is then the one at the zero. */
kdelb_status hard_find_root(scope *call, root_fn *f, void *state, root_probe first,
                            root_probe second, double tolerance);

#endif
