/* From the sources to the convolved tiles: which tiles are needed, and then their values. */
#include "src/kde/engines/grid/grid.h"

/* ---- layout ---- */

/* The tile `blocks` before this key on the axis, in the level below. */
static uint32_t input_tile(const level *below, uint64_t key, size_t axis, int blocks)
{
    const uint32_t block = key_find(&below->blocks, key_moved(key, axis, -blocks));
    return block == NO_BLOCK ? NO_BLOCK : below->tiles[block];
}

static bool has_input(const grid *mesh, const level *below, uint64_t key, size_t axis)
{
    for (int blocks = -mesh->block_reach; blocks <= mesh->block_reach; blocks++) {
        if (input_tile(below, key, axis, blocks) != NO_BLOCK) {
            return true;
        }
    }
    return false;
}

/* The blocks that `above` reads, and at level 0 only those that have sources. */
static kdelb_status list_inputs(scope *call, const grid *mesh, const key_table *above, size_t axis,
                                const key_table *sources, key_table *out)
{
    const size_t most = above->count * (2 * (size_t)mesh->block_reach + 1);
    TRY(key_table_new(call, axis == 0 ? size_min(most, sources->count) : most, out));
    for (size_t block = 0; block < above->count; block++) {
        for (int blocks = -mesh->block_reach; blocks <= mesh->block_reach; blocks++) {
            const uint64_t key = key_moved(above->keys[block], axis, blocks);
            if (axis > 0 || key_find(sources, key) != NO_BLOCK) {
                key_add(out, key);
            }
        }
    }
    return scope_poll(call);
}

/* Works back from the targets to what they need, then forward from the sources to what is not zero,
 * so that neither a stray source nor a stray target costs a tile. */
kdelb_status layout_new(scope *call, const grid *mesh, const bins *sources, const uint64_t *keys,
                        size_t count, layout *out)
{
    level *levels = out->levels;
    TRY(key_table_new(call, count, &levels[mesh->dim].blocks));
    for (size_t i = 0; i < count; i++) {
        key_add(&levels[mesh->dim].blocks, keys[i]);
    }
    for (size_t axis = mesh->dim; axis-- > 0;) {
        TRY(list_inputs(call, mesh, &levels[axis + 1].blocks, axis, &sources->blocks,
                        &levels[axis].blocks));
    }
    for (size_t depth = 0; depth <= mesh->dim; depth++) {
        level *here = &levels[depth];
        ALLOCATE(call, here->tiles, 2 * here->blocks.count);
        here->tile_blocks = here->tiles + here->blocks.count;
        here->tile_count = 0;
        for (uint32_t block = 0; block < here->blocks.count; block++) {
            here->tiles[block] = NO_BLOCK;
            if (depth == 0 || has_input(mesh, here - 1, here->blocks.keys[block], depth - 1)) {
                here->tile_blocks[here->tile_count] = block;
                here->tiles[block] = (uint32_t)here->tile_count++;
            }
        }
    }
    return KDELB_OK;
}

size_t field_components(const problem *task)
{
    return task->weights->columns * (task->slope ? task->pairs.frame->dim : 1);
}

size_t layout_peak_bytes(const problem *task, const grid *mesh, const layout *plan)
{
    /* Even and odd levels each share one buffer, and every component keeps the last one's. */
    size_t most[2] = {0, 0};
    for (size_t depth = 0; depth <= mesh->dim; depth++) {
        most[depth % 2] = size_max(most[depth % 2], plan->levels[depth].tile_count);
    }
    const size_t tiles = most[0] + most[1] + (field_components(task) - 1) * most[mesh->dim % 2] +
                         (task->slope ? most[0] : 0);
    return size_product(tiles, mesh->tile_size * sizeof(double));
}

/* ---- spreading ---- */

typedef struct spreading {
    const grid *mesh;
    const bins *sources;
    strided weights, masses; /* one column; the masses are null once they have been summed */
    /* The tile of each piece, or NO_BLOCK. A block's later pieces have tiles after the level's. */
    const uint32_t *piece_tiles;
    double *tiles, *tile_masses;
} spreading;

typedef struct spreading_workspace {
    piece_room room;
    double *partial, *scratch;
} spreading_workspace;

static kdelb_status set_up_spreading(scope *call, const void *shared, void *workspace)
{
    const spreading *work = shared;
    spreading_workspace *space = workspace;
    TRY(piece_room_new(call, work->mesh, work->sources, &space->room));
    ALLOCATE(call, space->partial, work->mesh->tile_size);
    ALLOCATE(call, space->scratch, work->mesh->dim == 1 ? work->mesh->side * ORDER_ROOM : 0);
    return KDELB_OK;
}

static void add_tile(double *restrict total, const double *restrict part, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        total[i] += part[i];
    }
}

static kdelb_status spread_piece(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)call;
    const spreading *work = shared;
    const spreading_workspace *space = workspace;
    const grid *mesh = work->mesh;
    const point_piece *piece = &work->sources->pieces[task];
    const size_t number = work->piece_tiles[task];
    if (number == NO_BLOCK) {
        return KDELB_OK;
    }
    double *tile = work->tiles + number * mesh->tile_size;
    const block_points whole = bins_open(mesh, work->sources, piece, &space->room);
    for (size_t part = 0; part < pieces_of(piece->count, mesh->chain); part++) {
        const block_points points =
            block_part(mesh, &whole, piece_at(piece->count, mesh->chain, part));
        double *into = part == 0 ? tile : space->partial;
        memset(into, 0, mesh->tile_size * sizeof *into);
        CPU_SELECT(grid_vector)->spread(mesh, &points, work->weights, into, space->scratch);
        if (part > 0) {
            add_tile(tile, into, mesh->tile_size);
        }
    }
    if (work->masses.values) {
        double mass = work->masses.stride ? 0 : piece->count * *work->masses.values;
        for (size_t i = 0; work->masses.stride && i < piece->count; i++) {
            mass += work->masses.values[row_at(whole.rows, i)];
        }
        work->tile_masses[number] = mass;
    }
    return KDELB_OK;
}

static kdelb_status number_pieces(scope *call, const level *first, spreading *work,
                                  size_t *tile_count)
{
    const bins *sources = work->sources;
    uint32_t *numbers = NULL;
    ALLOCATE(call, numbers, sources->piece_count);
    *tile_count = first->tile_count;
    for (size_t i = 0; i < sources->piece_count; i++) {
        numbers[i] = input_tile(first, sources->blocks.keys[sources->pieces[i].block], 0, 0);
        if (numbers[i] != NO_BLOCK && i > 0 &&
            sources->pieces[i - 1].block == sources->pieces[i].block) {
            numbers[i] = (uint32_t)(*tile_count)++;
        }
    }
    work->piece_tiles = numbers;
    return KDELB_OK;
}

/* Adds each block's pieces into its first, pairwise so that rounding grows with their logarithm. */
static void join_pieces(const spreading *work)
{
    const point_piece *pieces = work->sources->pieces;
    const size_t size = work->mesh->tile_size;
    for (size_t first = 0, end = 0; first < work->sources->piece_count; first = end) {
        while (end < work->sources->piece_count && pieces[end].block == pieces[first].block) {
            end++;
        }
        for (size_t step = 1; work->piece_tiles[first] != NO_BLOCK && first + step < end;
             step *= 2) {
            for (size_t i = first; i + step < end; i += 2 * step) {
                const size_t into = work->piece_tiles[i];
                const size_t from = work->piece_tiles[i + step];
                add_tile(work->tiles + into * size, work->tiles + from * size, size);
                work->tile_masses[into] += work->masses.values ? work->tile_masses[from] : 0;
            }
        }
    }
}

/* ---- convolution ---- */

typedef struct pass {
    const grid *mesh;
    const level *below; /* the level written is the next */
    size_t axis;
    const double *taps, *in;
    double *out;
} pass;

static kdelb_status convolve_tile(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)call;
    (void)workspace;
    const pass *work = shared;
    const grid *mesh = work->mesh;
    const level *above = work->below + 1;
    const uint64_t key = above->blocks.keys[above->tile_blocks[task]];
    double *out = work->out + task * mesh->tile_size;
    memset(out, 0, mesh->tile_size * sizeof *out);
    for (int blocks = -mesh->block_reach; blocks <= mesh->block_reach; blocks++) {
        const size_t input = input_tile(work->below, key, work->axis, blocks);
        if (input != NO_BLOCK) {
            CPU_SELECT(grid_convolve)
            (mesh, work->taps, work->axis, blocks, work->in + input * mesh->tile_size, out);
        }
    }
    return KDELB_OK;
}

/* Room for a level's tiles, and for those two levels on, which will reuse it: fresh memory costs a
 * good part of what a pass does. */
static size_t room_for(const grid *mesh, const layout *plan, size_t depth, size_t tiles)
{
    const size_t later = depth + 2 <= mesh->dim ? plan->levels[depth + 2].tile_count : 0;
    return size_product(size_max(tiles, later), mesh->tile_size);
}

/* Convolves along every axis, with the slope's taps along `slope_axis` if that is one of them. */
static kdelb_status convolve(scope *call, const grid *mesh, const layout *plan, double *spread,
                             size_t slope_axis, bool takes_spread, const double **out)
{
    double *in = spread;
    double *spare = NULL;
    for (size_t axis = 0; axis < mesh->dim; axis++) {
        const size_t tiles = plan->levels[axis + 1].tile_count;
        pass work = {mesh, &plan->levels[axis], axis, mesh->taps[axis == slope_axis], in, spare};
        if (!spare) {
            ALLOCATE(call, work.out, room_for(mesh, plan, axis + 1, tiles));
        }
        TRY(parallel_for(call, &(job){.tasks = tiles,
                                      .seconds = (double)tiles * grid_pass_seconds(mesh),
                                      .shared = &work,
                                      .run = convolve_tile}));
        spare = in != spread || takes_spread ? in : NULL;
        in = work.out;
    }
    memory_free(call, spare);
    *out = in;
    return KDELB_OK;
}

/* The mass within reach of each tile follows the same path as the values. */
static kdelb_status gather_masses(scope *call, const grid *mesh, const layout *plan,
                                  const double *masses, const double **out)
{
    for (size_t axis = 0; axis < mesh->dim; axis++) {
        const level *above = &plan->levels[axis + 1];
        double *sums = NULL;
        ALLOCATE_ZEROED(call, sums, above->tile_count);
        for (size_t tile = 0; tile < above->tile_count; tile++) {
            for (int blocks = -mesh->block_reach; blocks <= mesh->block_reach; blocks++) {
                const size_t input = input_tile(
                    above - 1, above->blocks.keys[above->tile_blocks[tile]], axis, blocks);
                sums[tile] += input == NO_BLOCK ? 0 : masses[input];
            }
        }
        masses = sums;
    }
    *out = masses;
    return KDELB_OK;
}

kdelb_status field_compute(scope *call, const problem *task, const grid *mesh, const bins *sources,
                           const layout *plan, field *out)
{
    const weight_table *weights = task->weights;
    const size_t axes = task->slope ? mesh->dim : 1;
    const double **components = NULL;
    ALLOCATE(call, components, field_components(task));
    *out = (field){
        .plan = *plan, .weights = weights, .is_gradient = task->slope, .components = components};
    spreading work = {.mesh = mesh, .sources = sources, .masses = weights->masses};
    size_t tile_count = 0;
    TRY(number_pieces(call, &plan->levels[0], &work, &tile_count));
    ALLOCATE(call, work.tile_masses, tile_count);
    for (size_t col = 0; col < weights->columns; col++) {
        work.weights = (strided){weights->values.values + col, weights->values.stride};
        ALLOCATE(call, work.tiles, room_for(mesh, plan, 0, tile_count));
        TRY(parallel_for(call, &(job){.tasks = sources->piece_count,
                                      .seconds = (double)sources->count * grid_point_seconds(mesh),
                                      .shared = &work,
                                      .set_up = set_up_spreading,
                                      .workspace_size = sizeof(spreading_workspace),
                                      .run = spread_piece}));
        join_pieces(&work);
        work.masses.values = NULL;
        for (size_t axis = 0; axis < axes; axis++) {
            TRY(convolve(call, mesh, plan, work.tiles, task->slope ? axis : mesh->dim,
                         axis == axes - 1, components++));
        }
    }
    return gather_masses(call, mesh, plan, work.tile_masses, &out->near_masses);
}
