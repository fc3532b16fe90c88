/* The lifetime of a handle that other handles keep, so that callers may free them in any order. */
#ifndef KDELB_LIB_COUNTED_H
#define KDELB_LIB_COUNTED_H

#include "lib/call/memory.h"

typedef struct counted {
    atomic_size_t references;
    arena memory;
    struct counted *kept; /* another handle that this one needs, or null */
} counted;

/* Handles are never made const, so a const one may be counted. */
static inline counted *counted_retain(const counted *life)
{
    counted *changing = (counted *)life;
    atomic_fetch_add(&changing->references, 1);
    return changing;
}

/* Takes the scope's memory, with one reference. `kept` may be null. */
static inline void counted_begin(counted *life, scope *call, const counted *kept)
{
    atomic_init(&life->references, 1);
    life->memory = memory_detach(call);
    life->kept = kept ? counted_retain(kept) : NULL;
}

static inline void counted_release(counted *life)
{
    while (life && atomic_fetch_sub(&life->references, 1) == 1) {
        counted *kept = life->kept;
        arena_free(life->memory);
        life = kept;
    }
}

#endif
