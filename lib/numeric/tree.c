#include "lib/numeric/tree.h"

#include <math.h>

#include "lib/call/memory.h"
#include "lib/call/parallel.h"
#include "lib/vector/ranges.h"

enum {
    TASKS_PER_LEVEL = 64,
    MISPLACED_BATCH = 128
};

static const double SECONDS_PER_POINT_AND_LEVEL = 1.2e-9;
static const double SECONDS_PER_COORDINATE_AND_LEVEL = 0.35e-9;

typedef struct builder {
    size_t dim, leaf_size, capacity;
    double *points;
    uint32_t *order;
    tree_node *nodes;
    double *boxes;
    size_t *level_starts;
    span level;
    size_t nodes_per_task;
} builder;

static double level_seconds(size_t count, size_t dim)
{
    return (double)count *
           (SECONDS_PER_POINT_AND_LEVEL + SECONDS_PER_COORDINATE_AND_LEVEL * (double)dim);
}

double tree_build_seconds(size_t count, size_t dim, size_t leaf_size)
{
    return level_seconds(count, dim) * (3 + 1.3 * log2(1 + (double)count / (double)leaf_size));
}

/* Lists, from `*next` on, up to a batch of points on the wrong side of the cut. Storing every
 * candidate and counting only the misplaced ones leaves no branch to mispredict. */
SPECIALISED size_t list_misplaced(const double *keys, size_t dim, size_t *next, size_t end,
                                  double cut, bool belongs_below, uint32_t *list)
{
    size_t found = 0;
    size_t at = *next;
    for (; at < end && found < MISPLACED_BATCH; at++) {
        list[found] = (uint32_t)at;
        found += (keys[at * dim] < cut) != belongs_below;
    }
    *next = at;
    return found;
}

/* Moves the points below `cut` on `axis` to the front, and returns their number. */
SPECIALISED size_t partition(double *points, uint32_t *order, size_t count, size_t dim, size_t axis,
                             double cut)
{
    const double *keys = points + axis;
    size_t below = 0;
    for (size_t at = 0; at < count; at++) {
        below += keys[at * dim] < cut;
    }
    uint32_t lefts[MISPLACED_BATCH] = {0};
    uint32_t rights[MISPLACED_BATCH] = {0};
    size_t left = 0;
    size_t right = below;
    while (left < below && right < count) {
        /* The two sides hold equally many misplaced points, so their batches match. */
        const size_t on_left = list_misplaced(keys, dim, &left, below, cut, true, lefts);
        const size_t on_right = list_misplaced(keys, dim, &right, count, cut, false, rights);
        for (size_t pair = 0; pair < size_min(on_left, on_right); pair++) {
            double *restrict a = points + lefts[pair] * dim;
            double *restrict b = points + rights[pair] * dim;
            for (size_t coordinate = 0; coordinate < dim; coordinate++) {
                const double held = a[coordinate];
                a[coordinate] = b[coordinate];
                b[coordinate] = held;
            }
            const uint32_t row = order[lefts[pair]];
            order[lefts[pair]] = order[rights[pair]];
            order[rights[pair]] = row;
        }
    }
    return below;
}

/* Sets the node's box, and returns the size of its first child, or zero for a leaf. */
static size_t split(const builder *work, size_t number)
{
    const size_t dim = work->dim;
    const size_t count = work->nodes[number].count;
    double *points = work->points + work->nodes[number].first * dim;
    uint32_t *order = work->order + work->nodes[number].first;
    double *least = work->boxes + 2 * number * dim;
    double *greatest = least + dim;
    column_ranges(points, count, dim, least, greatest);
    if (count <= work->leaf_size) {
        return 0;
    }
    size_t axis = 0;
    for (size_t other = 1; other < dim; other++) {
        if (greatest[other] - least[other] > greatest[axis] - least[axis]) {
            axis = other;
        }
    }
    /* Between adjacent doubles the middle may round down, which would split nothing off. */
    const double middle = least[axis] / 2 + greatest[axis] / 2;
    const double cut = middle > least[axis] ? middle : greatest[axis];
    return dim == 1   ? partition(points, order, count, 1, axis, cut)
           : dim == 2 ? partition(points, order, count, 2, axis, cut)
           : dim == 3 ? partition(points, order, count, 3, axis, cut)
                      : partition(points, order, count, dim, axis, cut);
}

static kdelb_status split_nodes(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)call;
    (void)workspace;
    const builder *work = shared;
    const span piece = piece_at(work->level.count, work->nodes_per_task, task);
    for (size_t i = 0; i < piece.count; i++) {
        const size_t number = work->level.first + piece.first + i;
        /* `child` carries the size until add_children numbers the next level. */
        work->nodes[number].child = (uint32_t)split(work, number);
    }
    return KDELB_OK;
}

static kdelb_status reserve_nodes(scope *call, builder *work, size_t used, size_t needed)
{
    if (work->nodes && needed <= work->capacity) {
        return KDELB_OK;
    }
    const builder old = *work;
    work->capacity = size_max(needed, 2 * old.capacity);
    ALLOCATE(call, work->nodes, work->capacity);
    ALLOCATE(call, work->boxes, size_product(work->capacity, 2 * work->dim));
    ALLOCATE(call, work->level_starts, work->capacity + 1);
    if (old.nodes) {
        memcpy(work->nodes, old.nodes, used * sizeof *old.nodes);
        memcpy(work->boxes, old.boxes, used * 2 * work->dim * sizeof *old.boxes);
        memcpy(work->level_starts, old.level_starts, used * sizeof *old.level_starts);
    }
    memory_free(call, old.nodes);
    memory_free(call, old.boxes);
    memory_free(call, old.level_starts);
    return KDELB_OK;
}

/* Makes the children of the current level the next level. */
static kdelb_status add_children(scope *call, builder *work)
{
    const size_t end = work->level.first + work->level.count;
    size_t next = end;
    for (size_t number = work->level.first; number < end; number++) {
        const tree_node parent = work->nodes[number];
        const uint32_t below = parent.child;
        if (below > 0) {
            TRY(reserve_nodes(call, work, next, next + 2));
            work->nodes[number].child = (uint32_t)next;
            work->nodes[next++] = (tree_node){parent.first, below, 0, parent.root};
            work->nodes[next++] =
                (tree_node){parent.first + below, parent.count - below, 0, parent.root};
        }
    }
    work->level = (span){end, next - end};
    return KDELB_OK;
}

/* Copies the points, sorted by their roots. */
static void plant_roots(const tree_input *input, builder *work)
{
    const size_t dim = input->dim;
    tree_node *roots = work->nodes;
    memset(roots, 0, work->level.count * sizeof *roots);
    for (size_t i = 0; input->labels && i < input->rows.count; i++) {
        roots[input->labels[i]].count++;
    }
    uint32_t first = 0;
    for (uint32_t root = 0; root < work->level.count; root++) {
        const uint32_t count = roots[root].count;
        roots[root] = (tree_node){.first = first, .root = root};
        first += count;
    }
    for (size_t i = 0; i < input->rows.count; i++) {
        tree_node *root = &roots[input->labels ? input->labels[i] : 0];
        const size_t at = root->first + root->count++;
        const size_t row = row_at(input->rows, i);
        work->order[at] = (uint32_t)row;
        for (size_t axis = 0; axis < dim; axis++) {
            work->points[at * dim + axis] = input->points[row * dim + axis];
        }
    }
}

kdelb_status tree_build(scope *call, const tree_input *input, tree *out)
{
    const size_t count = input->rows.count;
    const size_t roots = input->labels ? input->roots : 1;
    builder work = {.dim = input->dim, .leaf_size = input->leaf_size, .level = {0, roots}};
    ALLOCATE(call, work.points, size_product(count, work.dim));
    ALLOCATE(call, work.order, count);
    TRY(reserve_nodes(call, &work, 0, roots + 4 * count / work.leaf_size));
    plant_roots(input, &work);

    size_t levels = 0;
    while (work.level.count > 0) {
        work.level_starts[levels++] = work.level.first;
        size_t points = 0;
        for (size_t i = 0; i < work.level.count; i++) {
            points += work.nodes[work.level.first + i].count;
        }
        work.nodes_per_task = pieces_of(work.level.count, TASKS_PER_LEVEL);
        TRY(parallel_for(call, &(job){.tasks = pieces_of(work.level.count, work.nodes_per_task),
                                      .seconds = level_seconds(points, work.dim),
                                      .shared = &work,
                                      .run = split_nodes}));
        TRY(add_children(call, &work));
    }
    work.level_starts[levels] = work.level.first;
    *out = (tree){.dim = work.dim,
                  .count = count,
                  .roots = roots,
                  .node_count = work.level.first,
                  .levels = levels,
                  .points = work.points,
                  .order = work.order,
                  .nodes = work.nodes,
                  .boxes = work.boxes,
                  .level_starts = work.level_starts};
    return KDELB_OK;
}
