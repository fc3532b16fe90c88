/* The one allocator. Memory belongs to a scope, counts against its limit, and ends with it. */
#ifndef KDELB_LIB_MEMORY_H
#define KDELB_LIB_MEMORY_H

#include <string.h>

#include "lib/call/scope.h"

/* Aligned for any vector. Null, with the scope's refusal and message set, on failure. */
void *memory_allocate(scope *call, size_t count, size_t size);

#define ALLOCATE(call, pointer, count)                                                             \
    do {                                                                                           \
        (pointer) = memory_allocate(call, count, sizeof(__typeof__(*(pointer))));                  \
        if (!(pointer)) {                                                                          \
            return memory_refusal(call);                                                           \
        }                                                                                          \
    } while (0)

#define ALLOCATE_ZEROED(call, pointer, count)                                                      \
    do {                                                                                           \
        ALLOCATE(call, pointer, count);                                                            \
        memset(pointer, 0, (count) * sizeof(__typeof__(*(pointer))));                              \
    } while (0)

static inline kdelb_status memory_refusal(const scope *call)
{
    return call->refusal == KDELB_ERROR_LIMIT ? KDELB_ERROR_LIMIT : KDELB_ERROR_MEMORY;
}

/* A product that saturates, so that an overflowing size is refused like any other too large. */
static inline size_t size_product(size_t left, size_t right)
{
    size_t product = 0;
    return __builtin_mul_overflow(left, right, &product) ? SIZE_MAX : product;
}

/* Has `finalise` called on an allocation before it is freed, for contents that GMP allocates. */
void memory_on_release(void *pointer, void (*finalise)(void *pointer, size_t bytes));

/* The bytes that the call may still take. */
size_t memory_available(const scope *call);

/* Frees one allocation early; accepts null. */
void memory_free(scope *call, const void *pointer);

/* memory_release frees all that was allocated since memory_mark. */
size_t memory_mark(const scope *call);
void memory_release(scope *call, size_t mark);

/* Moves all the scope's allocations to a handle, which may itself live in one of them. */
arena memory_detach(scope *call);
void arena_free(arena memory);

#endif
