/* Sorting points into blocks. Each chunk is sorted on its own, in cache and in parallel, and a
 * block is then a list of runs, one from each chunk that has points in it. */
#include "src/kde/engines/grid/grid.h"

enum {
    RUNS_AHEAD = 4,
    LEAST_SORTED_BY_CELL = 128
};

static const double SECONDS_PER_POINT = 2e-9;
static const uint64_t NO_KEY = UINT64_MAX;

typedef struct keyed_run {
    uint64_t key; /* and later the block's number */
    point_run points;
} keyed_run;

typedef struct sorting {
    const grid *mesh;
    const packed *points;
    uint64_t only_key; /* of the one block that holds every point, or NO_KEY */
    uint16_t *order;
    double *sorted;
    keyed_run *runs;
    atomic_size_t *run_count;
    span *chunk_runs;
} sorting;

typedef struct sorting_workspace {
    key_table blocks;
    uint64_t *keys;
    uint32_t *starts;
} sorting_workspace;

static kdelb_status set_up(scope *call, const void *shared, void *workspace)
{
    const size_t most = size_min(((const sorting *)shared)->points->rows, CHUNK);
    sorting_workspace *space = workspace;
    ALLOCATE(call, space->keys, most);
    ALLOCATE_ZEROED(call, space->starts, most);
    return key_table_new(call, most, &space->blocks);
}

static keyed_run *claim_runs(const sorting *work, size_t chunk, size_t count)
{
    work->chunk_runs[chunk] = (span){atomic_fetch_add(work->run_count, count), count};
    return work->runs + work->chunk_runs[chunk].first;
}

SPECIALISED void copy_in_order(const double *points, const uint16_t *order, size_t count,
                               size_t dim, double *sorted)
{
    for (size_t i = 0; i < count; i++) {
        memcpy(sorted + i * dim, points + order[i] * dim, dim * sizeof *sorted);
    }
}

static kdelb_status sort_chunk(scope *call, const void *shared, void *workspace, size_t chunk)
{
    (void)call;
    const sorting *work = shared;
    sorting_workspace *space = workspace;
    const size_t dim = work->mesh->dim;
    const span rows = piece_at(work->points->rows, CHUNK, chunk);
    const double *points = work->points->values + rows.first * dim;

    const bool is_one_block = work->only_key != NO_KEY;
    if (is_one_block ||
        CPU_SELECT(grid_vector)->find_keys(work->mesh, points, rows.count, space->keys)) {
        *claim_runs(work, chunk, 1) =
            (keyed_run){is_one_block ? work->only_key : space->keys[0],
                        {(uint32_t)rows.first, (uint32_t)rows.count, true}};
        return KDELB_OK;
    }

    /* Each key gives way to its block's number and the point's rank there. */
    key_table blocks = space->blocks;
    uint32_t *restrict starts = space->starts;
    uint64_t *restrict keys = space->keys;
    for (size_t i = 0; i < rows.count; i++) {
        const uint32_t number = key_add(&blocks, keys[i]);
        keys[i] = (uint64_t)starts[number]++ << 32 | number;
    }
    keyed_run *runs = claim_runs(work, chunk, blocks.count);
    uint32_t next = (uint32_t)rows.first;
    for (size_t block = 0; block < blocks.count; block++) {
        runs[block] = (keyed_run){blocks.keys[block], {next, starts[block], false}};
        starts[block] = next;
        next += runs[block].points.count;
    }
    uint16_t *restrict order = work->order;
    for (size_t i = 0; i < rows.count; i++) {
        order[starts[(uint32_t)keys[i]] + (keys[i] >> 32)] = (uint16_t)i;
    }
    double *sorted = work->sorted + rows.first * dim;
    if (dim == 1) {
        copy_in_order(points, order + rows.first, rows.count, 1, sorted);
    } else if (dim == 2) {
        copy_in_order(points, order + rows.first, rows.count, 2, sorted);
    } else {
        copy_in_order(points, order + rows.first, rows.count, 3, sorted);
    }
    memset(starts, 0, blocks.count * sizeof *starts);
    key_table_clear(&blocks);
    return KDELB_OK;
}

/* Orders the runs by block, and within a block by chunk, whichever thread claimed them first. */
static kdelb_status gather_runs(scope *call, const sorting *work, size_t chunks, bins *out,
                                uint32_t **run_ends)
{
    const size_t run_count = *work->run_count;
    uint32_t *counts = NULL;
    uint32_t *starts = NULL;
    point_run *runs = NULL;
    TRY(key_table_new(call, run_count, &out->blocks));
    ALLOCATE_ZEROED(call, counts, run_count);
    ALLOCATE_ZEROED(call, starts, run_count + 1);
    ALLOCATE(call, runs, run_count);
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        for (size_t i = 0; i < work->chunk_runs[chunk].count; i++) {
            keyed_run *run = &work->runs[work->chunk_runs[chunk].first + i];
            run->key = key_add(&out->blocks, run->key);
            counts[run->key] += run->points.count;
            starts[run->key + 1]++;
        }
    }
    for (size_t block = 0; block < out->blocks.count; block++) {
        starts[block + 1] += starts[block];
    }
    for (size_t chunk = 0; chunk < chunks; chunk++) {
        for (size_t i = 0; i < work->chunk_runs[chunk].count; i++) {
            const keyed_run *run = &work->runs[work->chunk_runs[chunk].first + i];
            runs[starts[run->key]++] = run->points;
        }
    }
    out->counts = counts;
    out->runs = runs;
    *run_ends = starts;
    return KDELB_OK;
}

static kdelb_status cut_pieces(scope *call, const uint32_t *run_ends, size_t chunks, bins *out)
{
    point_piece *pieces = NULL;
    ALLOCATE(call, pieces, out->blocks.count + chunks);
    uint32_t run = 0;
    for (uint32_t block = 0; block < out->blocks.count; block++) {
        while (run < run_ends[block]) {
            point_piece piece = {.block = block, .first_run = run};
            for (; run < run_ends[block] && piece.count + out->runs[run].count <= MOST_PIECE;
                 run++) {
                piece.count += out->runs[run].count;
                piece.runs++;
            }
            pieces[out->piece_count++] = piece;
        }
    }
    out->pieces = pieces;
    return KDELB_OK;
}

kdelb_status bins_new(scope *call, const grid *mesh, const packed *points, bins *out)
{
    const size_t chunks = pieces_of(points->rows, CHUNK);
    atomic_size_t run_count = 0;
    sorting work = {.mesh = mesh, .points = points, .run_count = &run_count};
    uint64_t corners[2];
    CPU_SELECT(grid_vector)->find_keys(mesh, points->least, 1, &corners[0]);
    CPU_SELECT(grid_vector)->find_keys(mesh, points->greatest, 1, &corners[1]);
    const bool is_one_block = corners[0] == corners[1];
    work.only_key = is_one_block ? corners[0] : NO_KEY;
    ALLOCATE(call, work.order, is_one_block ? 0 : points->rows);
    ALLOCATE(call, work.sorted, is_one_block ? 0 : points->rows * mesh->dim);
    ALLOCATE(call, work.runs, is_one_block ? chunks : points->rows);
    ALLOCATE(call, work.chunk_runs, chunks);
    TRY(parallel_for(call,
                     &(job){.tasks = chunks,
                            .seconds = is_one_block ? 0 : SECONDS_PER_POINT * (double)points->rows,
                            .shared = &work,
                            .set_up = is_one_block ? NULL : set_up,
                            .workspace_size = sizeof(sorting_workspace),
                            .run = sort_chunk}));
    *out = (bins){.points = points->values,
                  .sorted = work.sorted,
                  .order = work.order,
                  .count = points->rows};
    uint32_t *run_ends = NULL;
    TRY(gather_runs(call, &work, chunks, out, &run_ends));
    TRY(cut_pieces(call, run_ends, chunks, out));
    memory_free(call, run_ends);
    memory_free(call, work.runs);
    memory_free(call, work.chunk_runs);
    return KDELB_OK;
}

kdelb_status piece_room_new(scope *call, const grid *mesh, const bins *sorted, piece_room *out)
{
    const size_t most = size_min(sorted->count, MOST_PIECE);
    const size_t halves = works_by_runs(mesh->dim, mesh->shape.order) ? 2 : 1;
    ALLOCATE(call, out->points, halves * most * mesh->dim);
    ALLOCATE(call, out->rows, halves * most);
    if (halves == 2) {
        ALLOCATE(call, out->cells, most + mesh->tile_size);
        out->cell_starts = out->cells + most;
    }
    return KDELB_OK;
}

static block_points join_runs(size_t dim, const bins *sorted, const point_piece *piece,
                              const piece_room *room)
{
    const point_run *runs = sorted->runs + piece->first_run;
    const uint64_t key = sorted->blocks.keys[piece->block];
    bool is_in_place = true;
    for (size_t i = 0; is_in_place && i < piece->runs; i++) {
        is_in_place = runs[i].is_whole_chunk && runs[i].first == runs[0].first + i * CHUNK;
    }
    if (is_in_place) {
        return (block_points){
            sorted->points + runs->first * dim, {.first = runs->first, .count = piece->count}, key};
    }
    size_t filled = 0;
    for (size_t number = 0; number < piece->runs; number++) {
        const point_run run = runs[number];
        const point_run ahead = runs[size_min(number + RUNS_AHEAD, piece->runs - 1)];
        __builtin_prefetch(sorted->sorted + ahead.first * dim);
        __builtin_prefetch(sorted->order + ahead.first);
        const uint32_t start = run.first / CHUNK * CHUNK;
        uint32_t *restrict rows = room->rows + filled;
        const uint16_t *restrict order = sorted->order + run.first;
        for (uint32_t i = 0; i < run.count; i++) {
            rows[i] = start + (run.is_whole_chunk ? i : order[i]);
        }
        memcpy(room->points + filled * dim,
               (run.is_whole_chunk ? sorted->points : sorted->sorted) + run.first * dim,
               run.count * dim * sizeof(double));
        filled += run.count;
    }
    return (block_points){room->points, {.index = room->rows, .count = piece->count}, key};
}

block_points bins_open(const grid *mesh, const bins *sorted, const point_piece *piece,
                       const piece_room *room)
{
    const block_points joined = join_runs(mesh->dim, sorted, piece, room);
    const size_t count = piece->count;
    if (!room->cells || count < LEAST_SORTED_BY_CELL) {
        return joined;
    }
    CPU_SELECT(grid_vector)->find_cells(mesh, &joined, room->cells);
    const size_t cells = mesh->side * mesh->span * mesh->span;
    uint16_t *starts = room->cell_starts;
    memset(starts, 0, cells * sizeof *starts);
    for (size_t i = 0; i < count; i++) {
        starts[room->cells[i]]++;
    }
    size_t next = 0;
    for (size_t cell = 0; cell < cells; cell++) {
        const size_t held = starts[cell];
        starts[cell] = (uint16_t)next;
        next += held;
    }
    double *points = room->points + count * MOST_GRID_AXES;
    uint32_t *rows = room->rows + count;
    for (size_t i = 0; i < count; i++) {
        const size_t place = starts[room->cells[i]]++;
        memcpy(points + place * MOST_GRID_AXES, joined.points + i * MOST_GRID_AXES,
               MOST_GRID_AXES * sizeof *points);
        rows[place] = (uint32_t)row_at(joined.rows, i);
    }
    return (block_points){points, {.index = rows, .count = count}, joined.key};
}
