/* Arrays whose memory belongs to a scope. */
#ifndef KDELB_LIB_OWNED_H
#define KDELB_LIB_OWNED_H

#include <kdelb/array.h>

#include "lib/call/scope.h"

/* A row-major array of zeros. */
kdelb_status array_allocate(scope *call, kdelb_type type, size_t rows, size_t cols, size_t bits,
                            kdelb_array *out);

/* A row-major copy, with the same type and values, of a checked array that may be none. */
kdelb_status array_clone(scope *call, kdelb_array from, kdelb_array *out);

#endif
