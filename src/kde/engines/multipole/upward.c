/* What depends on the sources alone: balls, the table of bounds, and moments. */
#include <float.h>

#include "lib/call/memory.h"
#include "lib/vector/ranges.h"
#include "src/kde/engines/multipole/multipole.h"

enum {
    TASKS_PER_LEVEL = 64
};

static const double SECONDS_PER_POINT_AND_TERM = 0.1e-9;
static const double SECONDS_PER_SHIFTED_TERM = 12e-9;

kdelb_status balls_new(scope *call, const tree *nodes, double stretch, const ball **out)
{
    const size_t dim = nodes->dim;
    const double gain = stretch * (1 + 16 * DOUBLE_ROUNDING);
    ball *balls = NULL;
    ALLOCATE(call, balls, nodes->node_count);
    for (size_t number = nodes->node_count; number-- > 0;) {
        const tree_node node = nodes->nodes[number];
        const double *box = tree_box(nodes, number);
        ball *own = &balls[number];
        double square = 0;
        for (size_t axis = 0; axis < dim; axis++) {
            own->centre[axis] = (box[axis] + box[dim + axis]) / 2;
            const double half =
                greater(own->centre[axis] - box[axis], box[dim + axis] - own->centre[axis]);
            square += half * half;
        }
        own->corner = gain * sqrt(square);
        own->radius =
            node.child ? 0
                       : gain * CPU_SELECT(greatest_distance)(nodes->points + node.first * dim,
                                                              node.count, dim, own->centre, false);
        for (size_t child = node.child; node.child && child < node.child + 2; child++) {
            const double reach = gain * distance_between(balls[child].centre, own->centre, dim) +
                                 balls[child].radius;
            own->radius =
                greater(own->radius, lesser(reach * (1 + 2 * DOUBLE_ROUNDING), own->corner));
        }
    }
    *out = balls;
    return KDELB_OK;
}

kdelb_status bins_tabulate(scope *call, const kdelb_kernel *kernel, size_t order,
                           const distance_bin **out)
{
    distance_bin *bins = NULL;
    ALLOCATE(call, bins, DISTANCE_BINS);
    for (size_t bin = 0; bin < DISTANCE_BINS; bin++) {
        const size_t steps = 1 << BIN_BITS;
        const size_t above = bin > 0 ? bin - 1 : 0;
        const size_t octave = above / steps;
        /* A little short of the bin's start, for the rounding of the distance that picks it. */
        const double distance = bin == 0 ? 0
                                         : ldexp(1 + (double)(above % steps) / (double)steps,
                                                 LEAST_BIN_EXPONENT + (int)octave) *
                                               (1 - 16 * DOUBLE_ROUNDING);
        bins[bin].value = kernel_at(kernel, distance);
        kernel->family->line_bounds(kernel->shape, distance, order + 1, bins[bin].orders);
    }
    *out = bins;
    return KDELB_OK;
}

typedef struct raising {
    const multipole_plan *plan;
    double stretch;
    size_t columns;
    span level;
    size_t nodes_per_task;
    double *moments, *mean_radii;
} raising;

/* The power is the least even one that is not below the greatest order. */
static double mean_radius(const raising *work, size_t number)
{
    const source_index *index = &work->plan->index;
    const ball *own = &work->plan->balls[number];
    const tree_node node = index->tree.nodes[number];
    const size_t dim = index->tree.dim;
    const size_t half_power = (work->plan->terms.order + 1) / 2;
    if (!(own->radius > 0 && index->node_masses[number] > 0)) {
        return own->radius;
    }
    const cluster points = {index->tree.points + node.first * dim, own->centre, node.count,
                            work->stretch / own->radius};
    const strided masses = {strided_row(index->masses, node.first), index->masses.stride};
    const double total = CPU_SELECT(terms_vector)->power_sum(dim, &points, masses, half_power);
    const double mean = (total * BOUND_SLACK + DBL_MIN) / index->node_masses[number];
    return own->radius * lesser(pow(mean, 0.5 / (double)half_power), 1);
}

static kdelb_status raise_nodes(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)workspace;
    const raising *work = shared;
    const multipole_plan *plan = work->plan;
    const tree *sources = &plan->index.tree;
    const size_t terms = plan->terms.below[plan->terms.order];
    const span some = piece_at(work->level.count, work->nodes_per_task, task);
    double *scratch = NULL;
    ALLOCATE(call, scratch, expansion_scratch(&plan->terms));
    for (size_t i = 0; i < some.count * work->columns; i++) {
        const size_t number = work->level.first + some.first + i / work->columns;
        const size_t col = i % work->columns;
        const tree_node node = sources->nodes[number];
        const double *centre = plan->balls[number].centre;
        double *moments = work->moments + (number * work->columns + col) * terms;
        if (col == 0) {
            work->mean_radii[number] = mean_radius(work, number);
        }
        if (!node.child) {
            const cluster points = {sources->points + node.first * sources->dim, centre, node.count,
                                    work->stretch};
            const strided weights = {strided_row(plan->index.weights, node.first) + col,
                                     plan->index.weights.stride};
            CPU_SELECT(terms_vector)->gather(&plan->terms, &points, weights, moments, scratch);
            continue;
        }
        memset(moments, 0, terms * sizeof *moments);
        for (size_t child = node.child; child < node.child + 2; child++) {
            double offset[MOST_AXES];
            for (size_t axis = 0; axis < sources->dim; axis++) {
                offset[axis] = (centre[axis] - plan->balls[child].centre[axis]) * work->stretch;
            }
            memcpy(scratch, work->moments + (child * work->columns + col) * terms,
                   terms * sizeof *scratch);
            shift_moments(&plan->terms, offset, scratch);
            for (size_t at = 0; at < terms; at++) {
                moments[at] += scratch[at];
            }
        }
    }
    return KDELB_OK;
}

kdelb_status raise_moments(scope *call, const problem *task, multipole_plan *plan)
{
    const tree *sources = &plan->index.tree;
    const size_t each = task->weights->columns * plan->terms.below[plan->terms.order];
    const size_t count = size_product(sources->node_count, each);
    raising work = {.plan = plan,
                    .stretch = task->pairs.frame->kernel.stretch,
                    .columns = task->weights->columns};
    ALLOCATE(call, work.mean_radii, sources->node_count);
    /* Whole vectors are read, so the last may overrun. */
    ALLOCATE(call, work.moments, count + VECTOR_ROOM);
    memset(work.moments + count, 0, VECTOR_ROOM * sizeof *work.moments);
    const double seconds_each =
        (double)each *
        (SECONDS_PER_SHIFTED_TERM +
         SECONDS_PER_POINT_AND_TERM * (double)sources->count / (double)sources->node_count);
    for (size_t depth = sources->levels; depth-- > 0;) {
        work.level = (span){sources->level_starts[depth],
                            sources->level_starts[depth + 1] - sources->level_starts[depth]};
        work.nodes_per_task = pieces_of(work.level.count, TASKS_PER_LEVEL);
        TRY(parallel_for(call, &(job){.tasks = pieces_of(work.level.count, work.nodes_per_task),
                                      .seconds = seconds_each * (double)work.level.count,
                                      .shared = &work,
                                      .run = raise_nodes}));
    }
    plan->moments = work.moments;
    plan->mean_radii = work.mean_radii;
    return KDELB_OK;
}
