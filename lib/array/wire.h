/* Arrays as bytes, for another process with the same byte order. No value changes on the way. */
#ifndef KDELB_LIB_WIRE_H
#define KDELB_LIB_WIRE_H

#include "lib/array/pack.h"

typedef struct wire {
    void *data;
    size_t bytes;
} wire;

/* These rows of a checked array, which may be none. */
kdelb_status wire_write(scope *call, kdelb_array array, row_list rows, wire *out);

/* The result may be a view of the bytes. */
kdelb_status wire_read(scope *call, wire from, kdelb_array *out);

#endif
