/* Kostka numbers. A table holds the ways to reach each smaller shape, and a strip comes off it one
 * row at a time, from the top. Shapes that differ only in that row form a run, on which the step is
 * a running sum: the row can fall to a length from any greater one. So a step costs one addition
 * for each shape, however long the strip. Strips of one cell are left to the hook length formula.
 */
#include "src/schur/strips.h"

#include <math.h>

#include "lib/call/parallel.h"
#include "lib/exact/eliminate.h"
#include "src/schur/budget.h"
#include "src/schur/weyl.h"

enum {
    RUNS_PER_POLL = 1 << 12,
    /* Kept clear at the top of each count, so that a step's sums cannot overflow. */
    HEADROOM_BITS = 27
};
_Static_assert(MOST_LIVE_WORDS < 1 << HEADROOM_BITS, "a sum over all shapes must fit");

static const uint32_t NO_RUN = UINT32_MAX;

/* Where a row's length lies in a shape's key. */
typedef struct field {
    size_t word;
    unsigned shift;
    uint64_t mask;
} field;

/* The shapes whose current row has each length from `least` to `most`. */
typedef struct run {
    int64_t least, most;
    int64_t above, below; /* cells in the rows on either side */
    size_t first;         /* the index of the shortest's count */
} run;

typedef struct table {
    size_t row; /* along which the runs lie */
    size_t run_count, shape_count, limbs;
    run *runs;
    uint64_t *keys; /* of each run, with its own row at zero */
    mp_limb_t *counts;
} table;

typedef struct counter {
    strips all;
    field *fields; /* one more than there are parts */
    size_t words;
    uint64_t *key; /* room for one */
    table now;
    budget costs;
} counter;

static inline int64_t length_in(const uint64_t *key, field at)
{
    return (int64_t)(key[at.word] >> at.shift & at.mask);
}

static inline int64_t greatest_of(int64_t left, int64_t right)
{
    return left > right ? left : right;
}

static inline int64_t least_of(int64_t left, int64_t right)
{
    return left < right ? left : right;
}

/* Sets the counter's key to that of one shape of a run. */
static inline void spell(const counter *work, size_t index, int64_t length)
{
    const field at = work->fields[work->now.row];
    for (size_t word = 0; word < work->words; word++) {
        work->key[word] = work->now.keys[index * work->words + word];
    }
    work->key[at.word] |= (uint64_t)length << at.shift;
}

static inline void add_count(mp_limb_t *sum, size_t limbs, const mp_limb_t *term, size_t term_limbs)
{
    if (limbs == 1) {
        *sum += *term;
    } else {
        mpn_add(sum, sum, (mp_size_t)limbs, term, (mp_size_t)term_limbs);
    }
}

/* The slot, among 2^bits, that holds the run of the counter's key or is free for it. */
static inline uint32_t *find_slot(const counter *work, const table *next, uint32_t *slots, int bits)
{
    uint64_t hash = 0;
    for (size_t word = 0; word < work->words; word++) {
        hash = (hash ^ hash >> 32 ^ work->key[word]) * UINT64_C(0x9e3779b97f4a7c15);
    }
    for (size_t at = hash >> (64 - bits);; at = (at + 1) & (((size_t)1 << bits) - 1)) {
        size_t same = 0;
        while (slots[at] != NO_RUN && same < work->words &&
               next->keys[slots[at] * work->words + same] == work->key[same]) {
            same++;
        }
        if (slots[at] == NO_RUN || same == work->words) {
            return &slots[at];
        }
    }
}

/* Where a shape's count goes: into a run, at this many cells past its least. */
typedef struct move {
    uint32_t run, offset;
} move;

/* Makes the next table's runs. A row must stay as long as the one below; the rows under it can then
 * shed at most that length between them, and the strip must come out at its size. */
static kdelb_status gather_runs(scope *call, const counter *work, size_t taken, table *next,
                                move *moves)
{
    const table *now = &work->now;
    const int bits = 65 - __builtin_clzll(now->shape_count);
    uint32_t *slots = NULL;
    ALLOCATE(call, slots, (size_t)1 << bits);
    memset(slots, 0xff, sizeof *slots << bits);
    const field at = work->fields[next->row];
    const int64_t size = work->all.left[taken + 1];
    const int64_t dominance = strips_dominance(&work->all, taken + 1, next->row + 1);
    for (size_t index = 0; index < now->run_count; index++) {
        TRY((index + 1) % RUNS_PER_POLL ? KDELB_OK : scope_poll(call));
        const run from = now->runs[index];
        for (int64_t length = from.least; length <= from.most; length++, moves++) {
            spell(work, index, length);
            const int64_t longest = length_in(work->key, at);
            const int64_t under = length_in(work->key, work->fields[next->row + 1]);
            const int64_t above = next->row > 0 ? from.above + length : 0;
            const int64_t below = (next->row > 0 ? from.below : work->all.left[taken]) - longest;
            const int64_t shortfall = size - above - below;
            const int64_t least = greatest_of(greatest_of(under, shortfall), dominance - above);
            const int64_t most = least_of(longest, shortfall + under);
            *moves = (move){NO_RUN, (uint32_t)(most - least)};
            if (most < least) {
                continue;
            }
            work->key[at.word] &= ~(at.mask << at.shift);
            uint32_t *slot = find_slot(work, next, slots, bits);
            if (*slot == NO_RUN) {
                *slot = (uint32_t)next->run_count++;
                next->runs[*slot] = (run){least, most, above, below, 0};
                for (size_t word = 0; word < work->words; word++) {
                    next->keys[*slot * work->words + word] = work->key[word];
                }
            }
            next->runs[*slot].most = greatest_of(next->runs[*slot].most, most);
            moves->run = *slot;
        }
    }
    memory_free(call, slots);
    return KDELB_OK;
}

/* Gives each run its place among the counts. Returns how many those are, which cannot overflow. */
static double place_runs(table *next)
{
    double shapes = 0;
    for (size_t index = 0; index < next->run_count; index++) {
        const size_t length = (size_t)(next->runs[index].most - next->runs[index].least) + 1;
        next->runs[index].first = next->shape_count;
        next->shape_count += length;
        shapes += (double)length;
    }
    return shapes;
}

static kdelb_status sum_runs(scope *call, const table *now, const move *moves, table *next)
{
    mp_limb_t tops = 0;
    for (size_t i = 1; i <= now->shape_count; i++) {
        tops |= now->counts[i * now->limbs - 1];
    }
    const size_t limbs = now->limbs + (tops >> (GMP_NUMB_BITS - HEADROOM_BITS) != 0);
    next->limbs = limbs;
    ALLOCATE_ZEROED(call, next->counts, next->shape_count * limbs);
    for (size_t i = 0; i < now->shape_count; i++) {
        if (moves[i].run != NO_RUN) {
            add_count(&next->counts[(next->runs[moves[i].run].first + moves[i].offset) * limbs],
                      limbs, &now->counts[i * now->limbs], now->limbs);
        }
    }
    for (size_t index = 0; index < next->run_count; index++) {
        mp_limb_t *counts = &next->counts[next->runs[index].first * limbs];
        for (size_t i = (size_t)(next->runs[index].most - next->runs[index].least); i > 0; i--) {
            add_count(&counts[(i - 1) * limbs], limbs, &counts[i * limbs], limbs);
        }
    }
    return KDELB_OK;
}

static kdelb_status shorten_row(scope *call, counter *work, size_t taken, size_t row)
{
    TRY(scope_poll(call));
    const table now = work->now;
    table next = {.row = row};
    move *moves = NULL;
    ALLOCATE(call, moves, now.shape_count);
    ALLOCATE(call, next.runs, now.shape_count);
    ALLOCATE(call, next.keys, now.shape_count * work->words);
    TRY(gather_runs(call, work, taken, &next, moves));
    TRY(schur_budget_row(call, &work->costs, taken, row, place_runs(&next)));
    TRY(sum_runs(call, &now, moves, &next));
    memory_free(call, moves);
    memory_free(call, now.runs);
    memory_free(call, now.keys);
    memory_free(call, now.counts);
    work->now = next;
    return KDELB_OK;
}

/* Lays out the keys, and makes the table of the whole shape alone. */
static kdelb_status start(scope *call, counter *work)
{
    const shape form = work->all.form;
    ALLOCATE_ZEROED(call, work->fields, form.length + 1);
    unsigned used = 0;
    work->words = 1;
    for (size_t row = 0; row < form.length; row++) {
        const unsigned bits = 64 - (unsigned)__builtin_clzll((uint64_t)form.parts[row]);
        if (used + bits > 64) {
            work->words++;
            used = 0;
        }
        work->fields[row] = (field){work->words - 1, used, (UINT64_C(1) << bits) - 1};
        used += bits;
    }
    table *now = &work->now;
    *now = (table){.run_count = 1, .shape_count = 1, .limbs = 1};
    ALLOCATE(call, work->key, work->words);
    ALLOCATE(call, now->runs, 1);
    ALLOCATE(call, now->counts, 1);
    ALLOCATE_ZEROED(call, now->keys, work->words);
    for (size_t row = 1; row < form.length; row++) {
        now->keys[work->fields[row].word] |= (uint64_t)form.parts[row] << work->fields[row].shift;
    }
    *now->runs = (run){.least = shape_part(form, 0), .most = shape_part(form, 0)};
    *now->counts = 1;
    return KDELB_OK;
}

/* Adds up each shape's count times its standard tableaux. Once a strip is off, a run is one shape.
 */
static kdelb_status finish(scope *call, const counter *work, mpz_ptr total)
{
    const table *now = &work->now;
    const int64_t cells = work->all.left[work->all.long_count];
    const double bits = (double)cells * log2((double)cells + 1);
    const double each = 4 * integer_product_seconds(bits, bits / 4);
    TRY(schur_budget_expect(call, &work->costs, each * (double)now->run_count));
    mpz_ptr standard = NULL;
    TRY(integers_new(call, 1, &standard));
    int64_t *parts = NULL;
    ALLOCATE(call, parts, work->all.form.length);
    product_ratio ratio;
    TRY(schur_ratio_new(call, &ratio));
    for (size_t index = 0; index < now->run_count; index++) {
        TRY(scope_poll(call));
        call->seconds_done += each;
        spell(work, index, now->runs[index].least);
        shape rest = {.parts = parts, .cells = cells};
        for (int64_t part; (part = length_in(work->key, work->fields[rest.length])) > 0;) {
            parts[rest.length++] = part;
        }
        TRY(schur_standard_count(call, rest, &ratio, standard));
        mpz_t ways;
        mpz_addmul(total, standard,
                   mpz_roinit_n(ways, &now->counts[index * now->limbs], (mp_size_t)now->limbs));
    }
    return KDELB_OK;
}

kdelb_status schur_count_strips(scope *call, strips all, mpz_ptr total)
{
    counter work = {.all = all};
    TRY(start(call, &work));
    work.costs = schur_budget_for(&work.all, work.words);
    for (size_t taken = 0; taken < all.long_count; taken++) {
        /* A shape has no more rows than it has strips left. */
        for (size_t row = 0; row < size_min(all.form.length, all.count - taken); row++) {
            TRY(shorten_row(call, &work, taken, row));
        }
        TRY(schur_budget_strip(call, &work.costs, taken));
    }
    return finish(call, &work, total);
}
