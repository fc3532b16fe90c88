/* A point's hash is the exclusive or of a random word for each of its set bits, so flipping a bit
 * updates the hash in one step. */
#include "src/reduction/hamming_ball.h"

#include "lib/call/memory.h"
#include "lib/call/parallel.h"
#include "lib/numeric/random.h"

enum {
    /* A look-up costs about as much as this many pairs of a kernel sum. */
    PAIRS_PER_LOOKUP = 4,
    /* The table is at most this sparse, so that most look-ups end at their first slot. */
    SLOTS_PER_POINT = 4
};

static const double SECONDS_PER_LOOKUP = 5e-9;

typedef struct slot {
    uint64_t hash;
    size_t row; /* of y, plus one; zero in an empty slot */
} slot;

typedef struct ball_search {
    const whole_points *points;
    size_t radius, mask;
    uint64_t *words, *x_hashes;
    slot *slots;
    atomic_bool *is_found;
} ball_search;

/* The number of points in the ball, or any number above `limit`. */
static double ball_size(size_t dim, size_t radius, double limit)
{
    double size = 1;
    double shell = 1;
    for (size_t k = 0; k < radius && size <= limit; k++) {
        shell *= (double)(dim - k) / (double)(k + 1);
        size += shell;
    }
    return size;
}

bool hamming_ball_is_small(const whole_points *points, size_t radius)
{
    const double limit = (double)points->y.count / PAIRS_PER_LOOKUP;
    return ball_size(points->y.dim, radius, limit) <= limit;
}

static size_t distance_between(lattice_points a, size_t i, lattice_points b, size_t j)
{
    size_t distance = 0;
    for (size_t axis = 0; axis < a.dim; axis++) {
        distance += a.coordinates[axis * a.count + i] != b.coordinates[axis * b.count + j];
    }
    return distance;
}

/* The first slot for this hash that is empty, or holds a row of y within `radius` of the point. */
static slot *find_slot(const ball_search *search, uint64_t hash, lattice_points set, size_t row,
                       size_t radius)
{
    for (size_t at = hash & search->mask;; at = (at + 1) & search->mask) {
        slot *found = &search->slots[at];
        if (found->row == 0 ||
            (found->hash == hash &&
             distance_between(set, row, search->points->y, found->row - 1) <= radius)) {
            return found;
        }
    }
}

/* Tries this hash, and those with up to `flips` more of the bits from `first` on flipped. */
static bool ball_has_point(const ball_search *search, size_t row, uint64_t hash, size_t first,
                           size_t flips)
{
    bool is_found = find_slot(search, hash, search->points->x, row, search->radius)->row > 0;
    for (size_t axis = first; flips > 0 && !is_found && axis < search->points->x.dim; axis++) {
        is_found = ball_has_point(search, row, hash ^ search->words[axis], axis + 1, flips - 1);
    }
    return is_found;
}

static kdelb_status search_row(scope *call, const void *shared, void *workspace, size_t row)
{
    (void)call;
    (void)workspace;
    const ball_search *search = shared;
    if (!atomic_load(search->is_found) &&
        ball_has_point(search, row, search->x_hashes[row], 0, search->radius)) {
        atomic_store(search->is_found, true);
    }
    return KDELB_OK;
}

static kdelb_status hash_points(scope *call, const uint64_t *words, lattice_points points,
                                uint64_t **out)
{
    ALLOCATE_ZEROED(call, *out, points.count);
    for (size_t axis = 0; axis < points.dim; axis++) {
        for (size_t row = 0; row < points.count; row++) {
            (*out)[row] ^= words[axis] * (uint64_t)points.coordinates[axis * points.count + row];
        }
    }
    return KDELB_OK;
}

kdelb_status hamming_ball_search(scope *call, const whole_points *points, size_t radius, bool *out)
{
    atomic_bool is_found = false;
    ball_search search = {.points = points, .radius = radius, .is_found = &is_found};
    while (search.mask < SLOTS_PER_POINT * points->y.count / 2) {
        search.mask = 2 * search.mask + 1;
    }
    ALLOCATE_ZEROED(call, search.slots, search.mask + 1);
    ALLOCATE(call, search.words, points->y.dim);
    random_stream stream = random_start(0, 0);
    for (size_t axis = 0; axis < points->y.dim; axis++) {
        search.words[axis] = random_bits(&stream);
    }
    uint64_t *y_hashes = NULL;
    TRY(hash_points(call, search.words, points->x, &search.x_hashes));
    TRY(hash_points(call, search.words, points->y, &y_hashes));
    for (size_t row = 0; row < points->y.count; row++) {
        *find_slot(&search, y_hashes[row], points->y, row, 0) = (slot){y_hashes[row], row + 1};
    }
    const double lookups = ball_size(points->y.dim, radius, (double)points->y.count);
    const job work = {.tasks = points->x.count,
                      .seconds = SECONDS_PER_LOOKUP * lookups * (double)points->x.count,
                      .shared = &search,
                      .run = search_row};
    scope_expect(call, work.seconds);
    TRY(parallel_for(call, &work));
    *out = is_found;
    return KDELB_OK;
}
