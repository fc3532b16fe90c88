/* Sorting points into blocks. Each chunk is sorted on its own, in cache and in parallel, and a block
 * is then a list of runs, one from each chunk that has points in it. */
#include "lib/vector/ranges.h"
#include "src/kde/engines/grid/grid.h"

static const double SECONDS_PER_POINT = 2e-9;

typedef struct keyed_run {
    uint64_t key; /* and later the block's number */
    point_run points;
} keyed_run;

typedef struct sorting {
    const grid *mesh;
    const packed *points;
    uint16_t *order;
    keyed_run *runs;
    atomic_size_t *run_count;
    span *chunk_runs;
} sorting;

typedef struct sorting_workspace {
    key_table blocks;
    uint64_t *keys;
    uint16_t *numbers;
    uint32_t *starts;
} sorting_workspace;

static kdelb_status set_up(scope *call, const void *shared, void *workspace)
{
    const size_t most = size_min(((const sorting *)shared)->points->rows, CHUNK);
    sorting_workspace *space = workspace;
    ALLOCATE(call, space->keys, most + 2);
    ALLOCATE(call, space->numbers, most);
    ALLOCATE(call, space->starts, most);
    return key_table_new(call, most, &space->blocks);
}

static keyed_run *claim_runs(const sorting *work, size_t chunk, size_t count)
{
    work->chunk_runs[chunk] = (span){atomic_fetch_add(work->run_count, count), count};
    return work->runs + work->chunk_runs[chunk].first;
}

static kdelb_status sort_chunk(scope *call, const void *shared, void *workspace, size_t chunk)
{
    (void)call;
    const sorting *work = shared;
    sorting_workspace *space = workspace;
    const grid_routines *vector = CPU_SELECT(grid_vector);
    const size_t dim = work->mesh->dim;
    const span rows = piece_at(work->points->rows, CHUNK, chunk);
    const double *points = work->points->values + rows.first * dim;

    double corners[2 * MOST_GRID_AXES];
    column_ranges(points, rows.count, dim, corners, corners + dim);
    vector->find_keys(work->mesh, corners, 2, space->keys);
    if (space->keys[0] == space->keys[1]) {
        *claim_runs(work, chunk, 1) = (keyed_run){space->keys[0], {(uint32_t)rows.first, (uint32_t)rows.count, true}};
        return KDELB_OK;
    }

    vector->find_keys(work->mesh, points, rows.count, space->keys);
    key_table blocks = space->blocks;
    key_table_clear(&blocks);
    uint32_t *restrict starts = space->starts;
    uint16_t *restrict numbers = space->numbers;
    for (size_t i = 0; i < rows.count; i++) {
        numbers[i] = (uint16_t)key_add(&blocks, space->keys[i]);
    }
    memset(starts, 0, blocks.count * sizeof *starts);
    for (size_t i = 0; i < rows.count; i++) {
        starts[numbers[i]]++;
    }
    keyed_run *runs = claim_runs(work, chunk, blocks.count);
    uint32_t next = (uint32_t)rows.first;
    for (size_t block = 0; block < blocks.count; block++) {
        runs[block] = (keyed_run){blocks.keys[block], {next, starts[block], false}};
        starts[block] = next;
        next += runs[block].points.count;
    }
    for (size_t i = 0; i < rows.count; i++) {
        work->order[starts[numbers[i]]++] = (uint16_t)i;
    }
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
            for (; run < run_ends[block] && piece.count + out->runs[run].count <= MOST_PIECE; run++) {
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
    ALLOCATE(call, work.order, points->rows);
    ALLOCATE(call, work.runs, points->rows);
    ALLOCATE(call, work.chunk_runs, chunks);
    TRY(parallel_for(call, &(job){.tasks = chunks,
                                  .seconds = SECONDS_PER_POINT * (double)points->rows,
                                  .shared = &work,
                                  .set_up = set_up,
                                  .workspace_size = sizeof(sorting_workspace),
                                  .run = sort_chunk}));
    *out = (bins){.points = points->values, .order = work.order, .count = points->rows};
    uint32_t *run_ends = NULL;
    TRY(gather_runs(call, &work, chunks, out, &run_ends));
    TRY(cut_pieces(call, run_ends, chunks, out));
    memory_free(call, run_ends);
    memory_free(call, work.runs);
    memory_free(call, work.chunk_runs);
    return KDELB_OK;
}

void bins_rows(const bins *sorted, const point_piece *piece, uint32_t *rows)
{
    for (const point_run *run = sorted->runs + piece->first_run; run < sorted->runs + piece->first_run + piece->runs; run++) {
        const uint32_t start = run->first / CHUNK * CHUNK;
        const uint32_t count = run->count;
        const uint16_t *order = sorted->order + run->first;
        if (run->is_whole_chunk) {
            for (uint32_t i = 0; i < count; i++) {
                rows[i] = start + i;
            }
        } else {
            for (uint32_t i = 0; i < count; i++) {
                rows[i] = start + order[i];
            }
        }
        rows += count;
    }
}
