/* A block's change of weights c is the function h = sum c_j k(., y_j), and |h|^2 = c^T K c. Moving
 * weight t from b to a adds t d to it, for d = k(., a) - k(., b), and so adds
 *
 *     2 t (h(a) - h(b)) + t^2 (2 - 2 k(a, b))
 *
 * to |h|^2. The first term has opposite signs in the two directions, and the better one is taken.
 * The running total is c^T K c for the computed kernel values. If each is within e of the true one,
 * the total is within e |c|_1^2 of the true square. */
#include "src/kde/engines/thinning/halving.h"

#include "lib/call/memory.h"

enum {
    GROUP = HALVING_GROUP,
    /* Updates of h within a group, each of three roundings, and the forming of an increment. */
    GREEDY_ROUNDINGS = 2 * GROUP + 16
};

/* A pair that costs this many times the mean of its group would spoil the block, so both stay. */
static const double COSTLIEST_PAIR = 4;
static const double SECONDS_PER_SOURCE = 30e-9;
static const double SECONDS_PER_WEIGHT = 8e-9;
/* Measured. A loose tolerance shortens the exponential by more than packing each group adds. */
static const double PAIR_FACTOR = 0.85;

typedef struct halving_job {
    const problem *task;
    const thinned *kept;
    size_t block_size;
    double accuracy;
    uint32_t *heirs;
    halving *proposals;
} halving_job;

typedef struct halver {
    /* The block's sources with the changes as weights, and with none. */
    tile_sum changed, bare;
    pair_tile earlier_pairs, group_pairs;
    double *changes;  /* block x columns, over each column's 1-norm */
    double *inverses; /* of those norms */
    double *centre;
    twofold *fields;  /* group x columns: h at the group's sources */
    twofold *squares; /* |h|^2 for each column */
    double *sizes;    /* |c|_1 for each column */
    double value_error;
    double values[GROUP][GROUP];
} halver;

typedef struct source_pair {
    size_t first, second;
    double cost;
} source_pair;

double halvings_seconds(const problem *task, size_t count, size_t block_size)
{
    tile_sum sum = problem_sum(task);
    sum.slope = NULL;
    const double pairs_each = (double)(size_min(count, block_size) + GROUP) / 2;
    return (double)count * (SECONDS_PER_SOURCE + SECONDS_PER_WEIGHT * (double)sum.columns +
                            PAIR_FACTOR * pairs_each * tile_pair_seconds(&sum, false));
}

static kdelb_status set_up(scope *call, const void *shared, void *workspace)
{
    const halving_job *work = shared;
    const weight_table *weights = work->task->weights;
    const size_t columns = weights->columns;
    halver *state = workspace;
    ALLOCATE(call, state->changes, (work->block_size + 2) * columns);
    state->inverses = state->changes + work->block_size * columns;
    state->sizes = state->inverses + columns;
    ALLOCATE(call, state->centre, 2 * work->task->pairs.frame->dim);
    ALLOCATE(call, state->fields, (GROUP + 1) * columns);
    state->squares = state->fields + GROUP * columns;
    for (size_t col = 0; col < columns; col++) {
        state->inverses[col] = weights->column[col].norm > 0 ? 1 / weights->column[col].norm : 0;
    }
    state->bare = (tile_sum){.pairs = &work->task->pairs, .count = GROUP};
    state->changed = (tile_sum){.pairs = &work->task->pairs,
                                .count = work->block_size,
                                .columns = columns,
                                .weights = {state->changes, columns}};
    TRY(tile_new(call, &state->bare, false, GROUP, &state->group_pairs));
    return tile_new(call, &state->changed, false, GROUP, &state->earlier_pairs);
}

/* Sets h at the group's sources from all earlier groups, and the kernel's values within it. */
static kdelb_status measure_group(scope *call, const halving_job *work, halver *state, span group)
{
    const frame *space = work->task->pairs.frame;
    tile_targets targets = {.points = state->bare.points + group.first * space->dim,
                            .count = group.count,
                            .centre = state->centre};
    tile_measure_targets(space, &targets);
    const tile_recipe recipe =
        tile_recipe_within(&state->changed, &targets, false, work->accuracy, 1);
    /* k L is at most 1 / e. */
    state->value_error =
        greater(state->value_error, recipe.error.fixed + recipe.error.growth + recipe.error.floor);
    memset(state->fields, 0, group.count * state->changed.columns * sizeof *state->fields);
    tile_start(&state->earlier_pairs, &recipe, &targets, state->fields, NULL);
    TRY(tile_add(call, &state->earlier_pairs, (span){0, group.first}));
    TRY(tile_flush(call, &state->earlier_pairs));

    tile_start(&state->group_pairs, &recipe, &targets, NULL, NULL);
    return tile_matrix(call, &state->group_pairs, group, (double *)state->values, GROUP);
}

/* Gives each source in turn the nearest that is still free. Returns how many pairs are kept. */
static size_t match(const halver *state, const double *masses, size_t count, source_pair *pairs)
{
    uint8_t free_sources[GROUP];
    for (size_t i = 0; i < GROUP; i++) {
        free_sources[i] = (uint8_t)i;
    }
    size_t made = 0;
    double total = 0;
    while (count >= 2) {
        const size_t first = free_sources[--count];
        size_t nearest = 0;
        double greatest = -1;
        for (size_t i = 0; i < count; i++) {
            const double value = state->values[first][free_sources[i]];
            nearest = value > greatest ? i : nearest;
            greatest = greater(value, greatest);
        }
        const size_t second = free_sources[nearest];
        free_sources[nearest] = free_sources[--count];
        const double moved = lesser(masses[first], masses[second]);
        pairs[made] = (source_pair){first, second, moved * moved * greater(1 - greatest, 0)};
        total += pairs[made++].cost;
    }
    size_t cheap = 0;
    for (size_t i = 0; i < made; i++) {
        if (pairs[i].cost * (double)made <= COSTLIEST_PAIR * total) {
            pairs[cheap++] = pairs[i];
        }
    }
    return cheap;
}

/* What |h|^2 gains in one column when `moved` goes from `giver` to `heir`. */
static double gain_of(const halver *state, size_t heir, size_t giver, size_t col, double moved)
{
    const size_t columns = state->changed.columns;
    const double difference = twofold_value(state->fields[heir * columns + col]) -
                              twofold_value(state->fields[giver * columns + col]);
    return moved * (2 * difference + moved * (2 - 2 * state->values[heir][giver]));
}

static double total_gain(const halver *state, const double *weights, size_t heir, size_t giver)
{
    const size_t columns = state->changed.columns;
    double total = 0;
    for (size_t col = 0; col < columns; col++) {
        const double moved = weights[giver * columns + col] * state->inverses[col];
        total += gain_of(state, heir, giver, col, moved);
    }
    return total;
}

static void move_weights(halver *state, const double *weights, span group, size_t heir,
                         size_t giver)
{
    const size_t columns = state->changed.columns;
    double *changes = state->changes + group.first * columns;
    for (size_t col = 0; col < columns; col++) {
        const double moved = weights[giver * columns + col] * state->inverses[col];
        accumulate(&state->squares[col], gain_of(state, heir, giver, col, moved));
        state->sizes[col] += 2 * fabs(moved);
        changes[heir * columns + col] = moved;
        changes[giver * columns + col] = -moved;
        for (size_t i = 0; i < group.count; i++) {
            state->fields[i * columns + col].high +=
                moved * (state->values[heir][i] - state->values[giver][i]);
        }
    }
}

static kdelb_status halve_block(scope *call, const void *shared, void *workspace, size_t task)
{
    const halving_job *work = shared;
    halver *state = workspace;
    const size_t columns = state->changed.columns;
    const span block = piece_at(work->kept->count, work->block_size, task);
    state->bare.points = work->kept->points + block.first * work->task->pairs.frame->dim;
    state->changed.points = state->bare.points;
    state->value_error = 0;
    memset(state->changes, 0, block.count * columns * sizeof *state->changes);
    memset(state->squares, 0, columns * sizeof *state->squares);
    memset(state->sizes, 0, columns * sizeof *state->sizes);
    halving proposal = {.block = task};
    for (size_t piece = 0; piece < pieces_of(block.count, GROUP); piece++) {
        const span group = piece_at(block.count, GROUP, piece);
        const size_t first = block.first + group.first;
        const double *weights = work->kept->weights + first * columns;
        TRY(measure_group(call, work, state, group));
        source_pair pairs[GROUP / 2];
        const size_t count = match(state, work->kept->masses + first, group.count, pairs);
        for (size_t i = 0; i < group.count; i++) {
            work->heirs[first + i] = (uint32_t)(first + i);
        }
        for (size_t i = 0; i < count; i++) {
            const source_pair pair = pairs[i];
            const bool keeps_first = total_gain(state, weights, pair.first, pair.second) <=
                                     total_gain(state, weights, pair.second, pair.first);
            const size_t heir = keeps_first ? pair.first : pair.second;
            const size_t giver = keeps_first ? pair.second : pair.first;
            move_weights(state, weights, group, heir, giver);
            work->heirs[first + giver] = (uint32_t)(first + heir);
        }
        proposal.removed += count;
    }
    const double error = state->value_error + GREEDY_ROUNDINGS * DOUBLE_ROUNDING;
    for (size_t col = 0; col < columns; col++) {
        const double square =
            twofold_value(state->squares[col]) + error * state->sizes[col] * state->sizes[col];
        proposal.norm =
            isfinite(square) ? greater(proposal.norm, BOUND_SLACK * sqrt(fabs(square))) : INFINITY;
    }
    work->proposals[task] = proposal;
    return KDELB_OK;
}

kdelb_status halvings_propose(scope *call, const problem *task, const thinned *kept,
                              size_t block_size, double accuracy, uint32_t *heirs,
                              halving *proposals)
{
    const halving_job work = {task, kept, block_size, accuracy, heirs, proposals};
    return parallel_for(call, &(job){.tasks = pieces_of(kept->count, block_size),
                                     .seconds = halvings_seconds(task, kept->count, block_size),
                                     .shared = &work,
                                     .set_up = set_up,
                                     .workspace_size = sizeof(halver),
                                     .run = halve_block});
}
