/* The Hamming search: every pair, a panel of the larger set at a time. A cheap lower bound clears
 * most rows, and only the others are counted in full. */
#include "src/closest_pair/hamming.h"

#include <pthread.h>

#include "lib/array/bits.h"
#include "lib/call/memory.h"
#include "src/closest_pair/match.h"

enum {
    PANEL_WORDS = 4096, /* 32 KB, for the first-level cache */
    ROWS_AT_ONCE = 128,
    ROWS_PER_RECOUNT = 8, /* a bound that leaves more rows to recount is too weak */
    WORDS_BETWEEN_POLLS = 1 << 25
};

static const double SECONDS_PER_WORD_PAIR = 25e-12;
static const double SECONDS_PER_WORD_PACKED = 0.5e-9;

typedef struct leader {
    match pair;
    uint32_t distance;
} leader;

typedef struct search {
    kdelb_array larger;
    bool is_x_larger;
    const uint64_t *rows; /* the smaller set */
    size_t row_count, width, panel_points;
    pthread_mutex_t *lock; /* guards the best */
    leader *best;
} search;

typedef struct searcher {
    uint64_t *words; /* the panel's */
    size_t strength; /* of the bound in use */
    leader best;
} searcher;

static size_t full_strength(size_t width)
{
    return width / 2 * 2;
}

/* Rising strength first adds pairs, and then splits them into singles. */
static bit_bound bound_of(size_t strength, size_t width)
{
    const size_t pairs = size_min(strength, full_strength(width) - strength);
    return (bit_bound){pairs, strength >= width / 2 ? width - 2 * pairs : 0};
}

static uint32_t least_distance(bit_panel panel, const uint64_t *row)
{
    uint32_t least = 0;
    CPU_SELECT_COUNTING(hamming_least)(panel, (bit_bound){0, panel.width}, row, 1, &least);
    return least;
}

static bool beats(leader left, leader right)
{
    return left.distance != right.distance ? left.distance < right.distance
                                           : match_precedes(left.pair, right.pair);
}

static size_t place_of(size_t point, size_t width)
{
    return point / HAMMING_STRIP * HAMMING_STRIP * width + point % HAMMING_STRIP;
}

/* The first point of the panel at this distance from the row. */
static size_t first_at(bit_panel panel, const uint64_t *row, uint32_t distance)
{
    size_t point = 0;
    while (least_distance((bit_panel){panel.words + point * panel.width, 1, panel.width}, row) !=
           distance) {
        point += HAMMING_STRIP;
    }
    for (;; point++) {
        const uint64_t *words = panel.words + place_of(point, panel.width);
        uint32_t count = 0;
        for (size_t word = 0; word < panel.width; word++) {
            count += (uint32_t)__builtin_popcountll(words[word * HAMMING_STRIP] ^ row[word]);
        }
        if (count == distance) {
            return point;
        }
    }
}

static kdelb_status set_up(scope *call, const void *shared, void *workspace)
{
    const search *plan = shared;
    searcher *self = workspace;
    self->strength = full_strength(plan->width);
    self->best.distance = UINT32_MAX;
    ALLOCATE(call, self->words, plan->panel_points * plan->width);
    return KDELB_OK;
}

static bit_panel fill_panel(const search *plan, span points, uint64_t *words)
{
    const bit_panel panel = {words, pieces_of(points.count, HAMMING_STRIP), plan->width};
    for (size_t strip = 0; strip < panel.strips; strip++) {
        const span part = piece_at(points.count, HAMMING_STRIP, strip);
        bits_pack(plan->larger, (span){points.first + part.first, part.count},
                  words + part.first * plan->width, 1, HAMMING_STRIP);
    }
    /* Copies of a point come after it, so they never win. */
    for (size_t point = points.count; point % HAMMING_STRIP != 0; point++) {
        bits_pack(plan->larger, (span){points.first, 1}, words + place_of(point, plan->width), 1,
                  HAMMING_STRIP);
    }
    return panel;
}

/* A closer pair lets a weaker bound serve. */
static void consider(searcher *self, leader rival)
{
    if (!beats(rival, self->best)) {
        return;
    }
    if (self->best.distance != UINT32_MAX && self->strength > 0 &&
        rival.distance < self->best.distance) {
        self->strength = size_max(self->strength * rival.distance / self->best.distance, 1);
    }
    self->best = rival;
}

static void search_rows(const search *plan, searcher *self, bit_panel panel, size_t first_point,
                        span rows)
{
    const bit_bound bound = bound_of(self->strength, plan->width);
    uint32_t least[ROWS_AT_ONCE];
    CPU_SELECT_COUNTING(hamming_least)
    (panel, bound, plan->rows + rows.first * plan->width, rows.count, least);
    size_t recounts = 0;
    for (size_t row = rows.first; row < rows.first + rows.count; row++) {
        const uint64_t *words = plan->rows + row * plan->width;
        leader rival = {match_of(plan->is_x_larger, first_point, row), least[row - rows.first]};
        if (bound.pairs > 0 && beats(rival, self->best)) {
            rival.distance = least_distance(panel, words);
            recounts++;
        }
        if (beats(rival, self->best)) {
            const size_t point = first_point + first_at(panel, words, rival.distance);
            consider(self, (leader){match_of(plan->is_x_larger, point, row), rival.distance});
        }
    }
    if (recounts * ROWS_PER_RECOUNT > rows.count) {
        self->strength =
            size_min(self->strength + 1 + self->strength / 16, full_strength(plan->width));
    }
}

static void share_best(const search *plan, searcher *self)
{
    pthread_mutex_lock(plan->lock);
    consider(self, *plan->best);
    *plan->best = self->best;
    pthread_mutex_unlock(plan->lock);
}

static kdelb_status search_panel(scope *call, const void *shared, void *workspace, size_t task)
{
    const search *plan = shared;
    searcher *self = workspace;
    const span points = piece_at(plan->larger.rows, plan->panel_points, task);
    const bit_panel panel = fill_panel(plan, points, self->words);
    const size_t step =
        size_clamp(WORDS_BETWEEN_POLLS / (plan->panel_points * plan->width), 1, ROWS_AT_ONCE);
    for (size_t piece = 0; piece < pieces_of(plan->row_count, step); piece++) {
        const span rows = piece_at(plan->row_count, step, piece);
        if (!beats((leader){match_of(plan->is_x_larger, points.first, rows.first), 0},
                   self->best)) {
            break;
        }
        search_rows(plan, self, panel, points.first, rows);
        TRY(scope_poll(call));
    }
    share_best(plan, self);
    /* A run of unlucky rows must not keep the bound strong for ever. */
    self->strength -= self->strength > 1 && plan->row_count > ROWS_PER_RECOUNT * step;
    return KDELB_OK;
}

kdelb_status closest_hamming(scope *call, kdelb_array x, kdelb_array y, match *pair,
                             interval *distance)
{
    const bool is_x_larger = x.rows >= y.rows;
    const kdelb_array smaller = is_x_larger ? y : x;
    const size_t width = bits_width(x);
    uint64_t *rows = NULL;
    ALLOCATE(call, rows, smaller.rows * width);
    bits_pack(smaller, (span){0, smaller.rows}, rows, width, 1);

    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    leader best = {.distance = UINT32_MAX};
    const search plan = {.larger = is_x_larger ? x : y,
                         .is_x_larger = is_x_larger,
                         .rows = rows,
                         .row_count = smaller.rows,
                         .width = width,
                         .panel_points =
                             HAMMING_STRIP * size_max(PANEL_WORDS / HAMMING_STRIP / width, 1),
                         .lock = &lock,
                         .best = &best};
    const double seconds = (double)(plan.larger.rows * width) *
                           (SECONDS_PER_WORD_PACKED + SECONDS_PER_WORD_PAIR * (double)smaller.rows);
    scope_expect(call, seconds);
    TRY(parallel_for(call, &(job){.tasks = pieces_of(plan.larger.rows, plan.panel_points),
                                  .seconds = seconds,
                                  .shared = &plan,
                                  .set_up = set_up,
                                  .workspace_size = sizeof(searcher),
                                  .run = search_panel}));
    *pair = best.pair;
    if (distance) {
        interval_set_integer(distance, best.distance);
    }
    return KDELB_OK;
}
