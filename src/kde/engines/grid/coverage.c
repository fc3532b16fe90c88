/* Which blocks of targets are worth their tiles, and which order of window is cheapest. The rest of
 * the targets go back to the driver, whose tree serves thin regions better. */
#include "src/kde/dense.h"
#include "src/kde/engines/grid/grid.h"
#include "src/kde/survey.h"

enum {
    LEAST_SAMPLE = 32,
    MOST_SAMPLE = 4096,
    POINTS_PER_SAMPLED = 128,
    /* The tiles may take this much, and this many times the bytes of the points. */
    BASE_BYTES = 200 << 20,
    BYTES_PER_INPUT_BYTE = 2
};

/* Tiles between the levels, and sources' tiles about the edge, for each tile of targets. */
static const double HALO = 1.35;
static const double SECONDS_PER_TREE_TARGET = 0.35e-6;
static const double SECONDS_TO_SET_UP = 22e-6;
static const double SECONDS_TO_SORT = 3e-9;

/* Blocks and their counts, exact or from a sample. */
typedef struct census {
    key_table blocks;
    const uint32_t *counts;
    double points_each;
} census;

typedef struct prices {
    double block;           /* for its tiles */
    double target;          /* by the tree, with no source near */
    double pair;            /* and for each source in the target's block */
    double tree, dense;     /* for making the tree; for one target without it */
} prices;

static prices prices_for(const problem *task, const grid *mesh, size_t targets, bool has_tree)
{
    const tile_sum sum = problem_sum(task);
    const double dim = (double)mesh->dim;
    const double components = (double)field_components(task);
    /* The ball that the tree opens about a target, in blocks. */
    const double radius = mesh->shape.width * sqrt(2 * log(1 / mesh->goal)) / (double)mesh->side;
    const double ball = (dim == 1 ? 2 : dim == 2 ? M_PI : 4.2) * pow(radius, dim);
    return (prices){.block = HALO * components * (dim + 0.3) * grid_pass_seconds(mesh),
                    .target = SECONDS_PER_TREE_TARGET - components * grid_point_seconds(mesh),
                    .pair = ball * tile_pair_seconds(&sum, false),
                    .tree = tree_overhead_seconds(task, size_min(targets, 1), has_tree),
                    .dense = dense_seconds(task, sum.count, 64) / 64};
}

static bool is_inside(const grid *mesh, uint64_t key)
{
    bool inside = true;
    for (size_t axis = 0; axis < mesh->dim; axis++) {
        inside &= key_field(key, axis) > mesh->block_reach && key_field(key, axis) < KEY_LAST - mesh->block_reach;
    }
    return inside;
}

/* What the tree would take for a block of targets. */
static double tree_price(const prices *price, const census *sources, const census *targets, size_t block)
{
    const uint32_t own = key_find(&sources->blocks, targets->blocks.keys[block]);
    const double near = own == NO_BLOCK ? 0 : sources->counts[own] * sources->points_each;
    return targets->counts[block] * targets->points_each * (price->target + near * price->pair);
}

typedef struct verdict {
    double threshold; /* blocks whose tree price is below it are handed back */
    double seconds;   /* for the tiles, and for the targets handed back */
} verdict;

/* Handing back even a few targets costs a tree, so serving every block may be cheaper. A block seen
 * once in a sample stands for `singles` blocks. */
static verdict weigh_blocks(const grid *mesh, const prices *price, const census *sources,
                            const census *targets, double singles)
{
    double thick = 0;
    double thin_by_grid = 0;
    double thin_by_tree = 0;
    double thin_targets = 0;
    double far_by_tree = 0;
    double far_targets = 0;
    for (size_t block = 0; block < targets->blocks.count; block++) {
        const double by_tree = tree_price(price, sources, targets, block);
        const double count = targets->counts[block] * targets->points_each;
        const double by_grid = price->block * (targets->counts[block] == 1 ? singles : 1);
        if (!is_inside(mesh, targets->blocks.keys[block])) {
            far_by_tree += by_tree;
            far_targets += count;
        } else if (by_tree >= by_grid) {
            thick += by_grid;
        } else {
            thin_by_grid += by_grid;
            thin_by_tree += by_tree;
            thin_targets += count;
        }
    }
    const double serving = thin_by_grid + lesser(price->tree + far_by_tree, price->dense * far_targets);
    const double handing = lesser(price->tree + far_by_tree + thin_by_tree, price->dense * (far_targets + thin_targets));
    return (verdict){serving <= handing ? 0 : price->block, thick + lesser(serving, handing)};
}

static census census_of(const bins *sorted)
{
    return (census){sorted->blocks, sorted->counts, 1};
}

static size_t byte_limit(const scope *call, const problem *task)
{
    const size_t points = task->pairs.sources->working.rows + task->pairs.targets->working.rows;
    const size_t input = points * (task->pairs.frame->dim + task->weights->values.stride) * sizeof(double);
    const size_t for_results = size_product(BASE_BYTES, field_components(task));
    return size_min(for_results + BYTES_PER_INPUT_BYTE * input, memory_available(call) / 4 * 3);
}

kdelb_status coverage_choose(scope *call, const problem *task, const grid *mesh, const bins *sources,
                             const bins *targets, layout *out)
{
    const census from = census_of(sources);
    const census to = census_of(targets);
    const prices price = prices_for(task, mesh, targets->count, false);
    double threshold = task->is_forced ? 0 : weigh_blocks(mesh, &price, &from, &to, 1).threshold;
    uint64_t *keys = NULL;
    ALLOCATE(call, keys, to.blocks.count);
    const size_t limit = byte_limit(call, task);
    const size_t most_blocks = limit / (mesh->tile_size * sizeof(double));
    for (;; threshold = greater(1.5 * threshold, price.block / 8)) {
        size_t count = 0;
        for (size_t block = 0; block < to.blocks.count; block++) {
            if (is_inside(mesh, to.blocks.keys[block]) && greater(tree_price(&price, &from, &to, block), 0) >= threshold) {
                keys[count++] = to.blocks.keys[block];
            }
        }
        if (count > most_blocks) {
            continue;
        }
        const size_t mark = memory_mark(call);
        TRY(layout_new(call, mesh, sources, keys, count, out));
        if (layout_peak_bytes(task, mesh, out) <= limit) {
            return KDELB_OK;
        }
        memory_release(call, mark);
    }
}

bool coverage_suffices(const problem *task, const grid *mesh, const bins *sources, const bins *targets,
                       const layout *plan)
{
    const census from = census_of(sources);
    const census to = census_of(targets);
    const prices price = prices_for(task, mesh, targets->count, true);
    double handed_back = 0;
    for (size_t block = 0; block < to.blocks.count; block++) {
        if (key_find(&plan->levels[mesh->dim].blocks, to.blocks.keys[block]) == NO_BLOCK) {
            handed_back += greater(tree_price(&price, &from, &to, block) - price.block, 0);
        }
    }
    const double afresh = (double)(field_components(task) * sources->count) * grid_point_seconds(mesh) +
                          price.block * (double)size_min(to.blocks.count, plan->levels[mesh->dim].tile_count);
    return handed_back <= afresh;
}

/* ---- the same judgement from a sample, for each order ---- */

typedef struct point_sample {
    double *points;
    uint64_t *keys;
    uint32_t *counts;
    size_t size;
    census blocks;
} point_sample;

static kdelb_status sample_points(scope *call, const packed *points, point_sample *out)
{
    out->size = size_min(size_clamp(points->rows / POINTS_PER_SAMPLED, LEAST_SAMPLE, MOST_SAMPLE), points->rows);
    ALLOCATE(call, out->points, out->size * points->cols);
    ALLOCATE(call, out->keys, out->size);
    ALLOCATE(call, out->counts, out->size);
    for (size_t i = 0; i < out->size; i++) {
        memcpy(out->points + i * points->cols, points->values + survey_position(i, points->rows) * points->cols,
               points->cols * sizeof(double));
    }
    out->blocks.counts = out->counts;
    out->blocks.points_each = (double)points->rows / (double)out->size;
    return key_table_new(call, out->size, &out->blocks.blocks);
}

/* Returns how many blocks one that is seen once stands for, by Chao's estimate of those unseen. */
static double count_sample(const grid *mesh, point_sample *sample)
{
    CPU_SELECT(grid_vector)->find_keys(mesh, sample->points, sample->size, sample->keys);
    key_table_clear(&sample->blocks.blocks);
    memset(sample->counts, 0, sample->size * sizeof *sample->counts);
    double seen[3] = {0};
    for (size_t i = 0; i < sample->size; i++) {
        sample->counts[key_add(&sample->blocks.blocks, sample->keys[i])]++;
    }
    for (size_t block = 0; block < sample->blocks.blocks.count; block++) {
        seen[sample->counts[block] < 3 ? sample->counts[block] : 0]++;
    }
    return lesser(1 + seen[1] / (2 * seen[2] + 1), sample->blocks.points_each);
}

double grid_least_seconds(const problem *task, size_t targets, bool is_prepared)
{
    const size_t points = targets + (is_prepared ? 0 : task->pairs.sources->working.rows);
    const double sorting = task->pairs.frame->dim == 1 ? 0.2 * SECONDS_TO_SORT : SECONDS_TO_SORT;
    return (is_prepared ? SECONDS_TO_SET_UP / 10 : SECONDS_TO_SET_UP) + sorting * (double)points;
}

kdelb_status grid_choose(scope *call, const problem *task, grid *out, double *seconds)
{
    const packed *sources = &task->pairs.sources->working;
    const packed *targets = &task->pairs.targets->working;
    const size_t mark = memory_mark(call);
    point_sample from;
    point_sample to;
    TRY(sample_points(call, sources, &from));
    TRY(sample_points(call, targets, &to));
    grid sketch = {.dim = sources->cols};
    points_sample_median(sources, sketch.origin);
    const double transfers = (double)(task->weights->columns * sources->rows + field_components(task) * targets->rows);
    *seconds = INFINITY;
    for (size_t order = LEAST_ORDER; order <= MOST_ORDER; order += 2) {
        grid_sketch(task, order, &sketch);
        if (sketch.shape.width > MOST_WIDTH && order < MOST_ORDER) {
            continue;
        }
        const prices price = prices_for(task, &sketch, targets->rows, false);
        const double source_singles = count_sample(&sketch, &from);
        const double singles = count_sample(&sketch, &to);
        /* Few targets still need the tiles of all the sources within their reach. */
        const double source_tiles = lesser((double)from.blocks.blocks.count * sqrt(source_singles),
                                           (double)to.blocks.blocks.count * singles * pow(2 * sketch.block_reach + 1, (double)sketch.dim));
        const double estimate = grid_least_seconds(task, targets->rows, false) + transfers * grid_point_seconds(&sketch) +
                                greater(weigh_blocks(&sketch, &price, &from.blocks, &to.blocks, singles).seconds,
                                        targets->rows < sources->rows / 4 ? source_tiles * price.block / 2 : 0);
        if (estimate < *seconds) {
            *seconds = estimate;
            *out = sketch;
        }
    }
    memory_release(call, mark);
    return KDELB_OK;
}
