/* A radix sort on the leading bits in which keys differ. Draws are spread smoothly, so that leaves
 * only short runs to finish. */
#include "lib/call/parallel.h"
#include "src/sampler/diagnostics/series.h"

enum {
    DIGIT_BITS = 11,
    DIGITS = 3,
    BUCKETS = 1 << DIGIT_BITS,
    SHORT_RUN = 48
};

static const uint64_t SIGN = (uint64_t)1 << 63;

uint64_t series_key(double value)
{
    value += 0; /* minus zero ties with zero */
    uint64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    return bits & SIGN ? ~bits : bits | SIGN;
}

double series_value(uint64_t key)
{
    const uint64_t bits = key & SIGN ? key & ~SIGN : ~key;
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static void insertion_sort(ranked *items, size_t count)
{
    for (size_t next = 1; next < count; next++) {
        const ranked item = items[next];
        size_t at = next;
        for (; at > 0 && items[at - 1].key > item.key; at--) {
            items[at] = items[at - 1];
        }
        items[at] = item;
    }
}

static void sort_by_digit(const ranked *from, ranked *to, size_t count, int shift)
{
    uint32_t starts[BUCKETS + 1] = {0};
    for (size_t i = 0; i < count; i++) {
        starts[(from[i].key >> shift) % BUCKETS + 1]++;
    }
    for (size_t bucket = 1; bucket < BUCKETS; bucket++) {
        starts[bucket] += starts[bucket - 1];
    }
    for (size_t i = 0; i < count; i++) {
        to[starts[(from[i].key >> shift) % BUCKETS]++] = from[i];
    }
}

static kdelb_status sort(scope *call, ranked *items, ranked *room, size_t count)
{
    if (count <= SHORT_RUN) {
        insertion_sort(items, count);
        return KDELB_OK;
    }
    uint64_t differing = 0;
    for (size_t i = 1; i < count; i++) {
        differing |= items[i].key ^ items[0].key;
    }
    if (differing == 0) {
        return KDELB_OK;
    }
    const int width = 64 - __builtin_clzll(differing);
    const int shift = width > DIGITS * DIGIT_BITS ? width - DIGITS * DIGIT_BITS : 0;
    memcpy(room, items, count * sizeof *room);
    for (int digit = 0; digit < DIGITS; digit++) {
        TRY(scope_poll(call));
        sort_by_digit(digit % 2 ? items : room, digit % 2 ? room : items, count,
                      shift + digit * DIGIT_BITS);
    }
    for (size_t first = 0, end = 1; end <= count; end++) {
        if (end == count || items[end].key >> shift != items[first].key >> shift) {
            if (end - first > 1) {
                TRY(sort(call, items + first, room, end - first));
            }
            first = end;
        }
    }
    return KDELB_OK;
}

kdelb_status series_sort(scope *call, ranked *items, size_t count)
{
    ranked *room = NULL;
    ALLOCATE(call, room, count);
    TRY(sort(call, items, room, count));
    memory_free(call, room);
    return KDELB_OK;
}
