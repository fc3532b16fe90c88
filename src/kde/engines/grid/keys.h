/* Blocks of the grid are named by keys, and only those in use are stored. */
#ifndef KDELB_SRC_GRID_KEYS_H
#define KDELB_SRC_GRID_KEYS_H

#include "lib/call/memory.h"

/* A key holds one field per axis. Points beyond the fields' range share the blocks at its ends. */
enum {
    KEY_BITS = 21,
    KEY_MIDDLE = 1 << (KEY_BITS - 1),
    KEY_LAST = (1 << KEY_BITS) - 1
};

static const uint32_t NO_BLOCK = UINT32_MAX;

static inline int key_field(uint64_t key, size_t axis)
{
    return (int)(key >> KEY_BITS * axis & KEY_LAST);
}

static inline uint64_t key_moved(uint64_t key, size_t axis, int blocks)
{
    return key + ((uint64_t)(int64_t)blocks << KEY_BITS * axis);
}

/* Numbers keys in their order of arrival. */
typedef struct key_table {
    uint64_t *keys;
    uint32_t *slots; /* a key's number, or NO_BLOCK */
    size_t count;
    unsigned bits;
} key_table;

static inline void key_table_clear(key_table *table)
{
    table->count = 0;
    memset(table->slots, 0xFF, sizeof *table->slots << table->bits);
}

static inline kdelb_status key_table_new(scope *call, size_t most_keys, key_table *out)
{
    out->bits = 4;
    while ((size_t)1 << out->bits < 2 * most_keys) {
        out->bits++;
    }
    ALLOCATE(call, out->keys, most_keys);
    ALLOCATE(call, out->slots, (size_t)1 << out->bits);
    key_table_clear(out);
    return KDELB_OK;
}

/* The slot that holds the key's number, or else the empty one where it belongs. */
static inline uint32_t *key_slot(const key_table *table, uint64_t key)
{
    const size_t mask = ((size_t)1 << table->bits) - 1;
    size_t at = (key ^ key >> 29) * 0x9E3779B97F4A7C15U >> (64 - table->bits);
    while (table->slots[at] != NO_BLOCK && table->keys[table->slots[at]] != key) {
        at = (at + 1) & mask;
    }
    return &table->slots[at];
}

static inline uint32_t key_find(const key_table *table, uint64_t key)
{
    return *key_slot(table, key);
}

static inline uint32_t key_add(key_table *table, uint64_t key)
{
    uint32_t *slot = key_slot(table, key);
    if (*slot == NO_BLOCK) {
        table->keys[table->count] = key;
        *slot = (uint32_t)table->count++;
    }
    return *slot;
}

#endif
