/* The parallel-for. Threads live for one job, so a forked child can call the library too. */
#ifndef KDELB_LIB_PARALLEL_H
#define KDELB_LIB_PARALLEL_H

#include "lib/call/scope.h"

enum {
    MOST_THREADS = 1024
};

/* Results keep their bits for any thread count when the division into tasks ignores that count
 * and no task's result depends on what an earlier one left in the workspace. */
typedef struct job {
    size_t tasks;
    double seconds; /* an estimate for one thread, which decides whether threads are worth it */
    const void *shared;
    /* Optional: allocates one worker's workspace, of `workspace_size` zeroed bytes at first. */
    kdelb_status (*set_up)(scope *call, const void *shared, void *workspace);
    size_t workspace_size;
    /* What a task allocates is freed when it returns. */
    kdelb_status (*run)(scope *call, const void *shared, void *workspace, size_t task);
    bool calls_back; /* tasks call the user, and so stay on the calling thread */
} job;

/* Of several failures, reports that of the earliest task. */
kdelb_status parallel_for(scope *call, const job *work);

static inline size_t size_min(size_t left, size_t right)
{
    return left < right ? left : right;
}

static inline size_t size_max(size_t left, size_t right)
{
    return left > right ? left : right;
}

static inline size_t size_clamp(size_t value, size_t least, size_t greatest)
{
    return size_min(size_max(value, least), greatest);
}

/* How many pieces of `piece` items cover `count`. */
static inline size_t pieces_of(size_t count, size_t piece)
{
    return (count + piece - 1) / size_max(piece, 1);
}

typedef struct span {
    size_t first, count;
} span;

static inline span piece_at(size_t count, size_t piece, size_t index)
{
    return (span){index * piece, size_min(piece, count - index * piece)};
}

#endif
