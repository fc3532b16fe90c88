#include "lib/call/memory.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

enum {
    ALIGNMENT = 64,
    HUGE_PAGE = 2 << 20,
    /* Any machine has this much, which spares small calls a system call. */
    SURELY_AVAILABLE = 64 << 20
};

/* Sits just before the memory that it describes. */
typedef struct arena_block {
    struct arena_block *older, *newer;
    void *start;
    void (*finalise)(void *pointer, size_t bytes);
    size_t bytes, serial;
} arena_block;

static arena_block *block_of(const void *pointer)
{
    return (arena_block *)pointer - 1;
}

static size_t memory_limit(const scope *root)
{
    if (root->settings.memory_limit) {
        return root->settings.memory_limit;
    }
    return (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
}

size_t memory_available(const scope *call)
{
    const size_t limit = memory_limit(call->root);
    const size_t held = atomic_load(&call->root->bytes_held);
    return held < limit ? limit - held : 0;
}

static bool fits(const scope *call, size_t bytes)
{
    const scope *root = call->root;
    if (!root->settings.memory_limit && bytes < SURELY_AVAILABLE &&
        atomic_load(&root->bytes_held) < SURELY_AVAILABLE) {
        return true;
    }
    return bytes < PTRDIFF_MAX && bytes <= memory_available(call);
}

void *memory_allocate(scope *call, size_t count, size_t size)
{
    const size_t bytes = size_product(count, size);
    if (!fits(call, bytes)) {
        call->refusal = FAIL(call, KDELB_ERROR_LIMIT,
                             "the call needs %.3g more bytes, past its memory limit of %zu",
                             (double)count * (double)size, memory_limit(call->root));
        return NULL;
    }
    /* First touching a huge page costs a fifteenth of what its small pages would. */
    const size_t alignment = bytes >= HUGE_PAGE ? HUGE_PAGE : ALIGNMENT;
    const size_t rounded = (bytes + alignment - 1) / alignment * alignment;
    char *start = malloc(sizeof(arena_block) + alignment + rounded);
    if (!start) {
        call->refusal = FAIL(call, KDELB_ERROR_MEMORY, "the system refused %zu bytes", bytes);
        return NULL;
    }
    char *pointer = start + sizeof(arena_block);
    pointer += -(uintptr_t)pointer % alignment;
    if (alignment == HUGE_PAGE) {
        madvise(pointer, rounded, MADV_HUGEPAGE);
    }

    arena *memory = &call->memory;
    arena_block *block = block_of(pointer);
    *block = (arena_block){
        .older = memory->newest, .start = start, .bytes = bytes, .serial = ++memory->made};
    if (block->older) {
        block->older->newer = block;
    }
    memory->newest = block;
    atomic_fetch_add(&call->root->bytes_held, bytes);
    return pointer;
}

void memory_on_release(void *pointer, void (*finalise)(void *pointer, size_t bytes))
{
    block_of(pointer)->finalise = finalise;
}

static void free_block(arena *memory, arena_block *block)
{
    if (block->older) {
        block->older->newer = block->newer;
    }
    if (block == memory->newest) {
        memory->newest = block->older;
    } else {
        block->newer->older = block->older;
    }
    if (block->finalise) {
        block->finalise(block + 1, block->bytes);
    }
    free(block->start);
}

void memory_free(scope *call, const void *pointer)
{
    if (pointer) {
        atomic_fetch_sub(&call->root->bytes_held, block_of(pointer)->bytes);
        free_block(&call->memory, block_of(pointer));
    }
}

size_t memory_mark(const scope *call)
{
    return call->memory.made;
}

void memory_release(scope *call, size_t mark)
{
    while (call->memory.newest && call->memory.newest->serial > mark) {
        memory_free(call, call->memory.newest + 1);
    }
}

arena memory_detach(scope *call)
{
    const arena memory = call->memory;
    call->memory.newest = NULL;
    return memory;
}

void arena_free(arena memory)
{
    while (memory.newest) {
        free_block(&memory, memory.newest);
    }
}
