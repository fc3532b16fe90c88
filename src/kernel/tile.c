/* The tile's bookkeeping. Its arithmetic is in tile*.vec2.c, and its error bounds in recipe.c. */
#include "src/kernel/tile.h"

#include "lib/call/memory.h"

enum {
    /* A panel stays in the first-level cache if it can, and else streams from the second. */
    RESIDENT_PANEL_BYTES = 32 << 10,
    STREAMED_PANEL_BYTES = 192 << 10,
    BUFFER_ROW_BYTES = 2048
};

static bool can_fuse(const tile_sum *sum)
{
    const kdelb_kernel *kernel = &sum->pairs->frame->kernel;
    return sum->columns == 1 && !sum->slope && sum->pairs->frame->dim <= AXES_PER_CHUNK &&
           kernel->family->profile != PROFILE_ARGUMENT &&
           kernel->family->geometry != GEOMETRY_MANHATTAN;
}

static size_t panel_capacity(const tile_sum *sum, size_t strip, size_t size)
{
    const size_t bytes_each = (sum->pairs->frame->dim + sum->columns + 1) * size;
    const size_t streamed = STREAMED_PANEL_BYTES / bytes_each;
    const size_t resident = RESIDENT_PANEL_BYTES / bytes_each;
    const size_t fitting = !can_fuse(sum)          ? size_min(streamed, BUFFER_ROW_BYTES / size)
                           : resident >= 8 * strip ? resident
                                                   : streamed;
    const size_t strips = size_min(fitting / strip, pieces_of(sum->count, strip));
    return strip * size_clamp(strips, 1, size == sizeof(float) ? MOST_STRIPS / 2 : MOST_STRIPS);
}

kdelb_status tile_new(scope *call, const tile_sum *sum, bool is_single, size_t most_targets,
                      pair_tile *out)
{
    const frame *space = sum->pairs->frame;
    const size_t size = is_single ? sizeof(float) : sizeof(double);
    const tile_stages *stages =
        is_single ? CPU_SELECT(tile_stages_float) : CPU_SELECT(tile_stages_double);
    const double unit = ldexp(1, ilogb(space->kernel.stretch) + 1);
    const bool is_manhattan = space->kernel.family->geometry == GEOMETRY_MANHATTAN;
    *out = (pair_tile){.sum = sum,
                       .profile = sum->slope ? &sum->slope->profile : &space->kernel,
                       .stages = stages,
                       .dim = space->dim,
                       .capacity = panel_capacity(sum, stages->strip, size),
                       .unit = unit,
                       .scale = space->kernel.scale / (is_manhattan ? unit : unit * unit)};

    /* Two rows of the buffer beyond TILE_ROWS serve gradients and custom profiles. */
    const size_t row_bytes = out->capacity * size;
    char *memory = NULL;
    ALLOCATE(call, memory,
             stages->plan_size + (out->dim + 1 + sum->columns + TILE_ROWS + 2) * row_bytes +
                 most_targets * (out->dim + 1) * size);
    out->plan = memory;
    out->panel = memory + stages->plan_size;
    out->panel_norms = (char *)out->panel + out->dim * row_bytes;
    out->panel_weights = (char *)out->panel_norms + row_bytes;
    out->buffer = (char *)out->panel_weights + sum->columns * row_bytes;
    out->target_norms = (char *)out->buffer + (TILE_ROWS + 2) * row_bytes;
    out->target_rows = (char *)out->target_norms + most_targets * size;
    ALLOCATE(call, out->staging, out->capacity + most_targets);
    out->own_slots = (int32_t *)out->staging + out->capacity;
    return KDELB_OK;
}

static void clear_staging(pair_tile *work)
{
    work->staged = 0;
    work->staged_mass = 0;
    for (size_t target = 0; work->targets.own && target < work->targets.count; target++) {
        work->own_slots[target] = NO_SOURCE;
    }
}

void tile_start(pair_tile *work, const tile_recipe *recipe, const tile_targets *targets,
                twofold *sums, double *edge_errors)
{
    work->recipe = *recipe;
    work->targets = *targets;
    work->targets_are_packed = false;
    work->sums = sums;
    work->edge_errors = edge_errors;
    clear_staging(work);
}

static void append(pair_tile *work, span sources)
{
    uint32_t *slots = work->staging + work->staged;
    for (size_t i = 0; i < sources.count; i++) {
        slots[i] = (uint32_t)(sources.first + i);
    }
    for (size_t i = 0; work->edge_errors && work->profile->family->has_edge && i < sources.count;
         i++) {
        work->staged_mass += *strided_row(work->sum->masses, sources.first + i);
    }
    for (size_t target = 0; work->targets.own && target < work->targets.count; target++) {
        const size_t offset = work->targets.own[target] - sources.first;
        if (offset < sources.count) {
            work->own_slots[target] = (int32_t)(work->staged + offset);
        }
    }
    work->staged += sources.count;
}

static void pack_staged(pair_tile *work)
{
    if (!work->targets_are_packed) {
        work->stages->pack_targets(work);
        work->targets_are_packed = true;
    }
    work->stages->pack_sources(work);
}

void tile_stage(pair_tile *work, span sources)
{
    clear_staging(work);
    append(work, sources);
    pack_staged(work);
}

static kdelb_status apply_custom_profile(scope *call, pair_tile *work, span targets)
{
    double *u = (double *)work->buffer + TILE_ROWS * work->capacity;
    for (size_t row = 0; row < targets.count; row++) {
        double *values = (double *)work->buffer + row * work->capacity;
        const int32_t own = work->targets.own ? work->own_slots[targets.first + row] : NO_SOURCE;
        memcpy(u, values, work->staged * sizeof *u);
        TRY(kernel_call_profile(call, work->profile, kdelb_f64(u, work->staged, 1),
                                kdelb_f64(values, work->staged, 1)));
        if (own != NO_SOURCE) {
            values[own] = 0;
        }
    }
    return KDELB_OK;
}

double *tile_arguments(pair_tile *work, span targets)
{
    work->stages->geometry(work, targets);
    return work->buffer;
}

kdelb_status tile_apply_profile(scope *call, pair_tile *work, span targets)
{
    work->stages->profile(work, targets);
    return work->profile->custom ? apply_custom_profile(call, work, targets) : KDELB_OK;
}

kdelb_status tile_matrix(scope *call, pair_tile *work, span sources, double *out, size_t stride)
{
    for (size_t panel = 0; panel < pieces_of(sources.count, work->capacity); panel++) {
        const span cols = piece_at(sources.count, work->capacity, panel);
        tile_stage(work, (span){sources.first + cols.first, cols.count});
        for (size_t group = 0; group < pieces_of(work->targets.count, TILE_ROWS); group++) {
            const span rows = piece_at(work->targets.count, TILE_ROWS, group);
            const double *values = tile_arguments(work, rows);
            TRY(tile_apply_profile(call, work, rows));
            for (size_t i = 0; i < rows.count; i++) {
                memcpy(out + (rows.first + i) * stride + cols.first, values + i * work->capacity,
                       cols.count * sizeof *out);
            }
        }
    }
    return KDELB_OK;
}

static bool leaves_out_any(const pair_tile *work)
{
    for (size_t target = 0; work->targets.own && target < work->targets.count; target++) {
        if (work->own_slots[target] != NO_SOURCE) {
            return true;
        }
    }
    return false;
}

/* Turning costs a strip of targets about as much as a quarter of a strip's sources do. */
static bool is_faster_turned(const pair_tile *work)
{
    const size_t strip = work->stages->strip;
    const size_t targets = work->targets.count;
    return work->staged <= MOST_TURNED_SOURCES && work->dim <= AXES_PER_CHUNK &&
           !work->profile->custom && !work->profile->family->has_edge &&
           (work->staged + strip / 4) * pieces_of(targets, strip) <
               targets * pieces_of(work->staged, strip);
}

kdelb_status tile_flush(scope *call, pair_tile *work)
{
    if (work->staged == 0) {
        return KDELB_OK;
    }
    pack_staged(work);
    const bool has_every_pair = !leaves_out_any(work);
    if (has_every_pair && is_faster_turned(work)) {
        work->stages->turned(work);
    } else if (has_every_pair && can_fuse(work->sum)) {
        work->stages->fused(work);
    } else {
        for (size_t group = 0; group < pieces_of(work->targets.count, TILE_ROWS); group++) {
            const span targets = piece_at(work->targets.count, TILE_ROWS, group);
            work->stages->geometry(work, targets);
            TRY(tile_apply_profile(call, work, targets));
            work->stages->reduce(work, targets);
        }
    }
    clear_staging(work);
    return scope_poll(call);
}

kdelb_status tile_add(scope *call, pair_tile *work, span sources)
{
    while (sources.count > 0) {
        const size_t taken = size_min(sources.count, work->capacity - work->staged);
        append(work, (span){sources.first, taken});
        sources.first += taken;
        sources.count -= taken;
        if (work->staged == work->capacity) {
            TRY(tile_flush(call, work));
        }
    }
    return KDELB_OK;
}

/* Moving u by `band` moves (1 - u)^shape by at most band times its slope. Below shape 1 that slope
 * is steepest at the edge, and across the edge the change is at most band^shape. */
void tile_note_edge(pair_tile *work, size_t target, double gap, double least_u)
{
    const double band = work->recipe.edge_band;
    const double shape = work->profile->shape;
    work->edge_gaps[target % TILE_ROWS] = gap;
    if (!work->edge_errors || least_u > 1 + band) {
        return;
    }
    double error = shape * band;
    if (shape < 1) {
        error = gap <= 2 * band ? pow(band, shape)
                : shape > 0     ? error * pow(gap - band, shape - 1)
                                : 0;
    }
    /* A gradient's direction is at most 1 + band long, before the peak divides it. */
    const double gain = work->sum->slope ? (1 + band) / work->sum->slope->peak : 1;
    work->edge_errors[target] += gain * error * work->staged_mass;
}
