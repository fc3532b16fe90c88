#include "src/kde/index.h"

#include <float.h>

#include "lib/call/memory.h"

enum {
    NODES_PER_TASK = 1024
};

static const double SECONDS_PER_WEIGHT = 1.5e-9;

kdelb_status index_build(scope *call, const problem *task, size_t leaf_size, const uint32_t *labels,
                         size_t roots, source_index *out)
{
    const packed *sources = &task->pairs.sources->working;
    *out = (source_index){0};
    const tree_input input = {sources->values, sources->cols, {.count = sources->rows},
                              leaf_size,       labels,        roots};
    return tree_build(call, &input, &out->tree);
}

typedef struct weighing {
    const source_index *index;
    size_t columns;
    twofold *totals; /* nodes x (columns + 1), the last being the mass */
    uint32_t *positions;
} weighing;

static kdelb_status weigh_leaves(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)call;
    (void)workspace;
    const weighing *work = shared;
    const source_index *index = work->index;
    const span nodes = piece_at(index->tree.node_count, NODES_PER_TASK, task);
    for (size_t number = nodes.first; number < nodes.first + nodes.count; number++) {
        const tree_node node = index->tree.nodes[number];
        for (size_t col = 0; !node.child && col <= work->columns; col++) {
            const strided rows = col < work->columns ? index->weights : index->masses;
            const double *values = rows.values + (col < work->columns ? col : 0);
            twofold total = {rows.stride ? 0 : node.count * *values, 0};
            for (size_t i = node.first; rows.stride && i < node.first + node.count; i++) {
                accumulate(&total, values[i * rows.stride]);
            }
            work->totals[number * (work->columns + 1) + col] = total;
        }
        for (uint32_t i = node.first; work->positions && !node.child && i < node.first + node.count;
             i++) {
            work->positions[index->tree.order[i]] = i;
        }
    }
    return KDELB_OK;
}

static kdelb_status weigh_parents(scope *call, const weighing *work, source_index *index)
{
    const size_t columns = work->columns;
    const size_t nodes = index->tree.node_count;
    double *weights = NULL;
    ALLOCATE(call, weights, nodes * (columns + 2));
    double *masses = weights + nodes * columns;
    double *gauges = masses + nodes;
    for (size_t number = nodes; number-- > 0;) {
        twofold *own = work->totals + number * (columns + 1);
        const size_t child = index->tree.nodes[number].child;
        for (size_t col = 0; child && col <= columns; col++) {
            const twofold *first = work->totals + child * (columns + 1) + col;
            own[col] = (twofold){first->high, first->low + first[columns + 1].low};
            accumulate(&own[col], first[columns + 1].high);
        }
        gauges[number] = 1;
        for (size_t col = 0; col < columns; col++) {
            const weight_column *column = &index->table->column[col];
            weights[number * columns + col] = twofold_value(own[col]);
            if (column->is_gauge) {
                gauges[number] = lesser(gauges[number], own[col].high / column->norm);
            }
        }
        masses[number] = twofold_value(own[columns]);
    }
    index->node_weights = weights;
    index->node_masses = masses;
    index->node_gauges = gauges;
    return KDELB_OK;
}

kdelb_status index_weigh(scope *call, const problem *task, source_index *index)
{
    const weight_table *table = task->weights;
    const bool lacks_positions = task->leaves_one_out && !index->positions;
    if (index->table == table && !lacks_positions) {
        return KDELB_OK;
    }
    const row_list order = {.index = index->tree.order, .count = index->tree.count};
    index->table = table;
    TRY(strided_reorder(call, table->values, table->columns, order, &index->weights));
    TRY(strided_reorder(call, table->masses, 1, order, &index->masses));
    weighing work = {.index = index, .columns = table->columns};
    if (lacks_positions) {
        ALLOCATE(call, work.positions, order.count);
        index->positions = work.positions;
    }
    ALLOCATE(call, work.totals, index->tree.node_count * (table->columns + 1));
    TRY(parallel_for(
        call, &(job){.tasks = pieces_of(index->tree.node_count, NODES_PER_TASK),
                     .seconds = SECONDS_PER_WEIGHT * (double)(order.count * table->values.stride),
                     .shared = &work,
                     .run = weigh_leaves}));
    TRY(weigh_parents(call, &work, index));
    memory_free(call, work.totals);
    return KDELB_OK;
}

tile_sum index_sum(const problem *task, const source_index *index)
{
    tile_sum sum = problem_sum(task);
    sum.points = index->tree.points;
    sum.weights = index->weights;
    sum.masses = index->masses;
    return sum;
}

/* Where the kernel varies little, the middle of its range halves the error. Elsewhere zero is no
 * worse a guess, and it leaves a distant group's result the zero that users expect. */
settlement settle_range(const problem *task, distance_range range)
{
    const kdelb_kernel *kernel = &task->pairs.frame->kernel;
    const double log_greatest = task->slope ? kernel_log_slope_beyond(task->slope, range.least)
                                            : kernel_log_at(kernel, range.least);
    if (log_greatest == -INFINITY) {
        return (settlement){0};
    }
    const double greatest = exp(log_greatest) + DBL_MIN;
    settlement result = {.error = greatest * BOUND_SLACK, .greatest = greatest};
    if (task->slope) {
        return result;
    }
    result.least = kernel_at(kernel, range.greatest);
    if (result.least > greatest / 4) {
        /* An exact exponent leaves only a factor whose logarithm is below 2 L + 3. */
        const sensitivity *traits = &kernel->sensitivity;
        const double roundings =
            ((traits->has_exact_exponent ? 8 : traits->logarithm_roundings) + 8) *
            (3 - log_greatest);
        result.value = (greatest + result.least) / 2;
        result.error = (greatest - result.least) / 2 + greatest * roundings * DOUBLE_ROUNDING;
    }
    return result;
}
