/* Structs that start with their size, so that callers and the library may differ in age. */
#ifndef KDELB_LIB_SIZED_H
#define KDELB_LIB_SIZED_H

#include "lib/call/scope.h"

/* The size of `type` in the release whose last field was `field`. */
#define SIZE_THROUGH(type, field) (offsetof(type, field) + sizeof(((type *)0)->field))

/* Copies the caller's options, which may be null, with zeros for the fields that they lack. */
kdelb_status sized_read(scope *call, const void *given, size_t first_size, void *options,
                        size_t size);

/* Checks the size of the caller's info, which may be null, before work starts. */
kdelb_status sized_check(scope *call, const void *given, size_t first_size);
/* Writes the fields that both sides know, and leaves the caller's `size` alone. */
void sized_write(void *given, const void *info, size_t size);

#endif
