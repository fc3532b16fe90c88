/* Which blocks of targets are worth their tiles, and which order of window is cheapest. The rest of
 * the targets go back to the driver, whose tree serves thin regions better. */
#include "src/kde/dense.h"
#include "src/kde/engines/grid/grid.h"
#include "src/kde/survey.h"

enum {
    LEAST_SAMPLE = 32,
    MOST_SAMPLE = 4096,
    POINTS_PER_SAMPLED = 128,
    /* The tiles may take this much, and more in proportion to the points. */
    BASE_BYTES = 224 << 20,
    BYTES_PER_TWO_INPUT_BYTES = 5,
    LEAST_BYTE_LIMIT = 1 << 20
};

/* Tiles between the levels, and sources' tiles about the edge, for each tile of targets. */
static const double HALO = 1.55;
static const double SECONDS_PER_TREE_TARGET = 0.5e-6;
/* Boxes overshoot the ball, and thin regions make small blocks. */
static const double TREE_OVERHEAD = 4;
/* Chao's estimate is a lower bound, and short by about this much on clusters and tails. */
static const double UNEVENNESS = 8;
/* Thin blocks often border dense ones, which the tree must then open too. */
static const double DOUBT_ABOUT_TREE = 1.4;
static const double MOSTLY_TREE_PENALTY = 4;
static const double SECONDS_TO_SET_UP = 22e-6;
static const double SECONDS_TO_READ = 0.5e-9;
static const double SECONDS_TO_SORT = 3.5e-9;

/* Blocks and their counts, exact or from a sample. */
typedef struct census {
    key_table blocks;
    const uint32_t *counts;
    double points_each;
    /* For sources: the same in regions of `region_side` blocks, about as wide as the kernel's
     * reach. */
    key_table regions;
    uint32_t *region_counts;
    int region_side;
} census;

typedef struct prices {
    double block;       /* for its tiles */
    double target;      /* by the tree, with no source near */
    double pair;        /* and for each source per block about the target */
    double tree, dense; /* for making the tree; for one target without it */
} prices;

/* Of the ball that the tree opens about a target, in blocks. */
static double ball_radius(const grid *mesh)
{
    return mesh->shape.width * sqrt(2 * log(1 / mesh->goal)) / (double)mesh->side;
}

static uint64_t region_of(const census *sources, uint64_t key)
{
    uint64_t region = 0;
    for (size_t axis = 0; axis < MOST_GRID_AXES; axis++) {
        region = key_moved(region, axis, key_field(key, axis) / sources->region_side);
    }
    return region;
}

static kdelb_status count_regions(scope *call, const grid *mesh, census *sources)
{
    sources->region_side = (int)ceil(2 * ball_radius(mesh));
    TRY(key_table_new(call, sources->blocks.count, &sources->regions));
    ALLOCATE_ZEROED(call, sources->region_counts, sources->blocks.count);
    for (size_t block = 0; block < sources->blocks.count; block++) {
        const uint32_t region =
            key_add(&sources->regions, region_of(sources, sources->blocks.keys[block]));
        sources->region_counts[region] += sources->counts[block];
    }
    return KDELB_OK;
}

static prices prices_for(const problem *task, const grid *mesh)
{
    const tile_sum sum = problem_sum(task);
    const double dim = (double)mesh->dim;
    const double components = (double)field_components(task);
    const double ball = (dim == 1 ? 2 : dim == 2 ? M_PI : 4.2) * pow(ball_radius(mesh), dim);
    return (prices){.block = HALO * components * (dim + 0.3) * grid_pass_seconds(mesh),
                    .target = SECONDS_PER_TREE_TARGET - components * grid_point_seconds(mesh),
                    .pair = TREE_OVERHEAD * ball * tile_pair_seconds(&sum, false),
                    .tree = tree_overhead_seconds(task, 1, false),
                    .dense = dense_seconds(task, sum.count, 64) / 64};
}

static bool is_inside(const grid *mesh, uint64_t key)
{
    bool inside = true;
    for (size_t axis = 0; axis < mesh->dim; axis++) {
        inside &= key_field(key, axis) > mesh->block_reach &&
                  key_field(key, axis) < KEY_LAST - mesh->block_reach;
    }
    return inside;
}

/* What the tree would take for a block of targets. */
static double tree_price(const grid *mesh, const prices *price, const census *sources,
                         const census *targets, size_t block)
{
    const uint32_t region =
        key_find(&sources->regions, region_of(sources, targets->blocks.keys[block]));
    const double side = sources->region_side;
    const double volume = side * (mesh->dim > 1 ? side : 1) * (mesh->dim > 2 ? side : 1);
    /* In a sample, a region is often seen only by chance. */
    const double seen = region == NO_BLOCK
                            ? 0
                            : sources->region_counts[region] - (sources->points_each > 1 ? 0.5 : 0);
    const double near = seen * sources->points_each / volume;
    return targets->counts[block] * targets->points_each * (price->target + near * price->pair);
}

typedef struct verdict {
    double threshold;                   /* blocks whose tree price is below it are handed back */
    double seconds;                     /* for the tiles, and for the targets handed back */
    double served_blocks, served_share; /* the latter of the targets */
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
    double all_targets = 0;
    for (size_t block = 0; block < targets->blocks.count; block++) {
        const double by_tree = tree_price(mesh, price, sources, targets, block);
        const double count = targets->counts[block] * targets->points_each;
        const double by_grid = price->block * (targets->counts[block] == 1 ? singles : 1);
        all_targets += count;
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
    const double serving =
        thin_by_grid + lesser(price->tree + far_by_tree, price->dense * far_targets);
    const double handing = lesser(price->tree + far_by_tree + thin_by_tree,
                                  price->dense * (far_targets + thin_targets));
    const bool serves_all = serving <= DOUBT_ABOUT_TREE * handing;
    return (verdict){.threshold = serves_all ? 0 : price->block,
                     .seconds = thick + (serves_all ? serving : handing),
                     .served_blocks = (thick + (serves_all ? thin_by_grid : 0)) / price->block,
                     .served_share =
                         1 - (far_targets + (serves_all ? 0 : thin_targets)) / all_targets};
}

static census census_of(const bins *sorted)
{
    return (census){.blocks = sorted->blocks, .counts = sorted->counts, .points_each = 1};
}

static size_t byte_limit(const scope *call, const problem *task)
{
    const size_t points = task->pairs.sources->working.rows + task->pairs.targets->working.rows;
    const size_t input =
        points * (task->pairs.frame->dim + task->weights->values.stride) * sizeof(double);
    const size_t for_results = size_product(BASE_BYTES, field_components(task));
    return size_min(for_results + BYTES_PER_TWO_INPUT_BYTES * input / 2,
                    memory_available(call) / 4 * 3);
}

kdelb_status coverage_choose(scope *call, const problem *task, const grid *mesh,
                             const bins *sources, const bins *targets, layout *out)
{
    census from = census_of(sources);
    TRY(count_regions(call, mesh, &from));
    const census to = census_of(targets);
    const prices price = prices_for(task, mesh);
    double threshold = task->is_forced ? 0 : weigh_blocks(mesh, &price, &from, &to, 1).threshold;
    uint64_t *keys = NULL;
    ALLOCATE(call, keys, to.blocks.count);
    const size_t limit = byte_limit(call, task);
    const size_t most_blocks = limit / (mesh->tile_size * sizeof(double));
    for (bool is_first = true;; is_first = false) {
        threshold = is_first ? threshold : greater(1.5 * threshold, price.block / 8);
        size_t count = 0;
        double saving = threshold == 0 ? INFINITY : 0;
        for (size_t block = 0; block < to.blocks.count; block++) {
            const double by_tree = greater(tree_price(mesh, &price, &from, &to, block), 0);
            if (is_inside(mesh, to.blocks.keys[block]) && by_tree >= threshold) {
                keys[count++] = to.blocks.keys[block];
                saving += by_tree;
            }
        }
        if (count > most_blocks) {
            continue;
        }
        const size_t mark = memory_mark(call);
        TRY(layout_new(call, mesh, sources, keys, count, out));
        /* Scattered blocks need far more tiles each than was reckoned. */
        double tiles = 0;
        for (size_t depth = 0; depth <= mesh->dim; depth++) {
            tiles += (double)out->levels[depth].tile_count;
        }
        const bool pays =
            task->is_forced || tiles / ((double)mesh->dim + 1) * price.block / HALO <= saving;
        if (pays && layout_peak_bytes(task, mesh, out) <= limit) {
            return KDELB_OK;
        }
        memory_release(call, mark);
    }
}

kdelb_status coverage_suffices(scope *call, const problem *task, const grid *mesh,
                               const bins *sources, const bins *targets, const layout *plan,
                               bool *suffices)
{
    const level *last = &plan->levels[mesh->dim];
    census from = census_of(sources);
    const census to = census_of(targets);
    const prices price = prices_for(task, mesh);
    const double afresh =
        (double)(field_components(task) * sources->count) * grid_point_seconds(mesh) +
        price.block * (double)size_min(to.blocks.count, last->tile_count);
    double handed_back = 0;
    for (size_t block = 0; block < to.blocks.count; block++) {
        if (key_find(&last->blocks, to.blocks.keys[block]) == NO_BLOCK &&
            to.counts[block] * price.dense > price.block) {
            if (!from.region_counts) {
                TRY(count_regions(call, mesh, &from));
            }
            handed_back += greater(tree_price(mesh, &price, &from, &to, block) - price.block, 0);
        }
    }
    *suffices = handed_back <= afresh;
    return KDELB_OK;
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
    out->size = size_min(size_clamp(points->rows / POINTS_PER_SAMPLED, LEAST_SAMPLE, MOST_SAMPLE),
                         points->rows);
    ALLOCATE(call, out->points, out->size * points->cols);
    ALLOCATE(call, out->keys, out->size);
    ALLOCATE(call, out->counts, out->size);
    for (size_t i = 0; i < out->size; i++) {
        memcpy(out->points + i * points->cols,
               points->values + survey_position(i, points->rows) * points->cols,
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
    return lesser(1 + UNEVENNESS * seen[1] / (2 * seen[2] + 1), sample->blocks.points_each);
}

double grid_least_seconds(const problem *task, size_t targets, bool is_prepared)
{
    const size_t points = targets + (is_prepared ? 0 : task->pairs.sources->working.rows);
    return (is_prepared ? SECONDS_TO_SET_UP / 10 : SECONDS_TO_SET_UP) +
           SECONDS_TO_READ * (double)points;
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
    grid sketch = {0};
    grid_find_bulk(sources, &sketch);
    const double transfers =
        (double)(task->weights->columns * sources->rows + field_components(task) * targets->rows);
    *seconds = INFINITY;
    for (size_t order = LEAST_ORDER; order <= MOST_ORDER; order += 2) {
        grid_sketch(task, order, &sketch);
        if (sketch.shape.width > MOST_WIDTH && order < MOST_ORDER) {
            continue;
        }
        const prices price = prices_for(task, &sketch);
        const double source_singles = count_sample(&sketch, &from);
        const double singles = count_sample(&sketch, &to);
        TRY(count_regions(call, &sketch, &from.blocks));
        const verdict outcome = weigh_blocks(&sketch, &price, &from.blocks, &to.blocks, singles);
        /* Few targets still need the tiles of all the sources within their reach. */
        const double source_tiles =
            lesser((double)from.blocks.blocks.count * sqrt(source_singles),
                   outcome.served_blocks * pow(2 * sketch.block_reach + 1, (double)sketch.dim));
        const double extra_tiles = greater(source_tiles - HALO * outcome.served_blocks, 0);
        const double bytes = (2 * HALO * outcome.served_blocks + extra_tiles) *
                             (double)(sketch.tile_size * sizeof(double));
        double estimate = grid_least_seconds(task, targets->rows, false) +
                          transfers * grid_point_seconds(&sketch) + outcome.seconds +
                          extra_tiles * price.block / 3;
        estimate += sketch.is_bulk_one_block
                        ? 0
                        : SECONDS_TO_SORT * (double)(sources->rows + targets->rows);
        /* Past the memory allowed, or with most targets handed back, the tree would do the work. */
        const double excess = bytes > LEAST_BYTE_LIMIT ? bytes / (double)byte_limit(call, task) : 0;
        estimate *= excess > 1 ? MOSTLY_TREE_PENALTY * excess : 1;
        estimate *= outcome.served_share < 0.5 ? MOSTLY_TREE_PENALTY : 1;
        if (estimate < *seconds) {
            *seconds = estimate;
            *out = sketch;
        }
    }
    memory_release(call, mark);
    return KDELB_OK;
}
