/* The Euclidean search. Each panel of the larger set descends the smaller set's tree, nearer child
 * first; the sieve thins the pairs in the leaves within reach, and the judge decides the rest. */
#include <float.h>
#include <pthread.h>

#include "lib/call/memory.h"
#include "lib/numeric/rounding.h"
#include "lib/numeric/tree.h"
#include "lib/vector/ranges.h"
#include "src/closest_pair/judge.h"
#include "src/closest_pair/sieve.h"

enum {
    /* With fewer points than this in both sets, the sieve costs more than it saves. */
    FEWEST_TO_SIEVE = 16,
    /* Against fewer points than this, sorting the larger set costs more than it saves. */
    FEWEST_TO_SORT_FOR = 512
};

static const double SECONDS_PER_PRODUCT = 8e-12;
/* More than all that underflows in the sieve's floats, whose scale is 1. */
static const double FLOAT_UNDERFLOW_SLACK = 0x1p-100;

typedef struct search {
    const point_sets *sets;
    bool is_x_larger;
    tree larger; /* if unsorted, one node with no box and no order */
    tree smaller;
    const span *panels;
    pthread_mutex_t *lock; /* guards the judge */
    judge *overall;
} search;

typedef struct searcher {
    const search *plan;
    const sieve_routines *routines;
    judge local;
    sieve mesh;
    uint32_t *pending; /* nodes */
    span panel;
    size_t earliest_in_panel; /* as a row of the caller's set */
    double panel_size;        /* no point of the panel is farther from the origin */
} searcher;

static size_t row_in_set(const tree *index, size_t position)
{
    return index->order ? index->order[position] : position;
}

static size_t earliest_position(const tree *index, span points)
{
    size_t earliest = points.first;
    for (size_t at = points.first; index->order && at < points.first + points.count; at++) {
        earliest = index->order[at] < index->order[earliest] ? at : earliest;
    }
    return earliest;
}

/* Only equal points overfill a leaf, and of those only the earliest can win. */
static span contenders(const point_sets *sets, const tree *index, size_t node, size_t leaf_size)
{
    const span points = {index->nodes[node].first, index->nodes[node].count};
    const bool are_equal = index->order && points.count > leaf_size && sets->is_faithful;
    return are_equal ? (span){earliest_position(index, points), 1} : points;
}

static double reach_for(const searcher *self, size_t smaller_row)
{
    const match earliest = match_of(self->plan->is_x_larger, self->earliest_in_panel, smaller_row);
    return judge_reach(&self->local, earliest, self->panel_size);
}

static void set_panel(searcher *self, span panel)
{
    const tree *larger = &self->plan->larger;
    const double *points = larger->points + panel.first * larger->dim;
    sieve *mesh = &self->mesh;
    column_ranges(points, panel.count, mesh->dim, mesh->least, mesh->greatest);
    double width = 0;
    self->panel_size = 0;
    for (size_t axis = 0; axis < mesh->dim; axis++) {
        mesh->centre[axis] = (mesh->least[axis] + mesh->greatest[axis]) / 2;
        width = greater(width, mesh->greatest[axis] - mesh->least[axis]);
        self->panel_size += greater(-mesh->least[axis], mesh->greatest[axis]);
    }
    self->panel = panel;
    self->earliest_in_panel = row_in_set(larger, earliest_position(larger, panel));
    /* The reach is infinite if the best pair was clamped, but no working distance is. */
    const double radius = sqrt(greater(reach_for(self, 0), 0x1p-1000));
    mesh->scale = 1 / (width + lesser(radius, 2 * GREATEST_COORDINATE));
    mesh->panel_count = panel.count;
    self->routines->set_panel(mesh, points);
}

static void set_thresholds(searcher *self, size_t first)
{
    sieve *mesh = &self->mesh;
    const double factor = mesh->scale * mesh->scale / 2 * (1 + 4 * FLOAT_ROUNDING);
    /* Every row has the reach of the first or of the last. */
    const double early = reach_for(self, 0);
    const double late = reach_for(self, SIZE_MAX);
    for (size_t row = 0; row < mesh->row_count; row++) {
        const double reach =
            early == late
                ? early
                : reach_for(self, self->plan->smaller.order[first + mesh->row_numbers[row]]);
        const double threshold = factor * reach - mesh->row_norms[row] + FLOAT_UNDERFLOW_SLACK;
        mesh->thresholds[row] = reach < 0 ? -FLT_MAX : (float)lesser(threshold, FLT_MAX);
    }
}

static kdelb_status sift_rows(scope *call, searcher *self, span rows)
{
    const search *plan = self->plan;
    sieve *mesh = &self->mesh;
    self->routines->set_rows(mesh, plan->smaller.points + rows.first * mesh->dim, rows.count,
                             reach_for(self, 0));
    set_thresholds(self, rows.first);
    while (self->routines->sift(mesh)) {
        const match before = self->local.best.pair;
        for (size_t k = 0; k < mesh->hit_count; k++) {
            const size_t position = rows.first + mesh->row_numbers[mesh->hits[k].row];
            const size_t larger_row =
                row_in_set(&plan->larger, self->panel.first + mesh->hits[k].lane);
            TRY(judge_offer(
                call, &self->local,
                match_of(plan->is_x_larger, larger_row, plan->smaller.order[position])));
        }
        if (!match_equals(before, self->local.best.pair)) {
            set_thresholds(self, rows.first);
        }
    }
    return scope_poll(call);
}

static double gap_to_node(const searcher *self, size_t node)
{
    const sieve *mesh = &self->mesh;
    const double *box = tree_box(&self->plan->smaller, node);
    double total = 0;
    for (size_t axis = 0; axis < mesh->dim; axis++) {
        const double gap = greater(
            greater(box[axis] - mesh->greatest[axis], mesh->least[axis] - box[mesh->dim + axis]),
            0);
        total += gap * gap;
    }
    return total;
}

static kdelb_status descend(scope *call, searcher *self)
{
    const search *plan = self->plan;
    size_t depth = 0;
    self->pending[depth++] = 0;
    while (depth > 0) {
        const uint32_t node = self->pending[--depth];
        const uint32_t child = plan->smaller.nodes[node].child;
        if (gap_to_node(self, node) > reach_for(self, 0)) {
            continue;
        }
        if (child) {
            const bool is_second_nearer = gap_to_node(self, child + 1) < gap_to_node(self, child);
            self->pending[depth++] = child + !is_second_nearer;
            self->pending[depth++] = child + is_second_nearer;
            continue;
        }
        const span leaf = contenders(plan->sets, &plan->smaller, node, SIEVE_ROWS);
        for (size_t first = 0; first < leaf.count; first += SIEVE_ROWS) {
            TRY(sift_rows(call, self,
                          (span){leaf.first + first, size_min(SIEVE_ROWS, leaf.count - first)}));
        }
    }
    return KDELB_OK;
}

static kdelb_status set_up(scope *call, const void *shared, void *workspace)
{
    const search *plan = shared;
    searcher *self = workspace;
    sieve *mesh = &self->mesh;
    const size_t dim = plan->sets->dim;
    const size_t lanes = size_min(SIEVE_PANEL, pieces_of(plan->larger.count, SIEVE_WIDEST_STRIP) *
                                                   SIEVE_WIDEST_STRIP);
    self->plan = plan;
    self->routines = CPU_SELECT(closest_sieve);
    mesh->dim = dim;
    /* Five more roundings than sieve.h counts, for the norms and the thresholds themselves. */
    mesh->norm_share = 0.5 - 2 * expm1((double)(dim + 8) * FLOAT_ROUNDING);
    ALLOCATE(call, mesh->least, dim);
    ALLOCATE(call, mesh->greatest, dim);
    ALLOCATE(call, mesh->centre, dim);
    ALLOCATE(call, mesh->panel, lanes * dim);
    ALLOCATE(call, mesh->panel_norms, lanes);
    ALLOCATE(call, mesh->rows, size_min(SIEVE_ROWS, plan->smaller.count) * dim);
    ALLOCATE(call, self->pending, plan->smaller.levels + 1);
    return judge_start(call, plan->sets, (match){0}, &self->local);
}

static kdelb_status search_panel(scope *call, const void *shared, void *workspace, size_t task)
{
    const search *plan = shared;
    searcher *self = workspace;
    pthread_mutex_lock(plan->lock);
    const champion known = plan->overall->best;
    pthread_mutex_unlock(plan->lock);
    self->local.best = known;
    set_panel(self, plan->panels[task]);
    TRY(descend(call, self));
    const match found = self->local.best.pair;
    if (match_equals(found, known.pair)) {
        return KDELB_OK;
    }
    pthread_mutex_lock(plan->lock);
    const kdelb_status status = judge_offer(call, plan->overall, found);
    pthread_mutex_unlock(plan->lock);
    return status;
}

static kdelb_status list_panels(scope *call, search *plan, size_t *count)
{
    const tree *larger = &plan->larger;
    span *panels = NULL;
    ALLOCATE(call, panels, larger->node_count + larger->count / SIEVE_PANEL);
    plan->panels = panels;
    for (size_t node = 0; node < larger->node_count; node++) {
        const span leaf = larger->nodes[node].child
                              ? (span){0}
                              : contenders(plan->sets, larger, node, SIEVE_PANEL);
        for (size_t first = 0; first < leaf.count; first += SIEVE_PANEL) {
            panels[(*count)++] =
                (span){leaf.first + first, size_min(SIEVE_PANEL, leaf.count - first)};
        }
    }
    return KDELB_OK;
}

static kdelb_status search_all(scope *call, judge *overall)
{
    const point_sets *sets = overall->sets;
    pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    search plan = {.sets = sets,
                   .is_x_larger = sets->x.rows >= sets->y.rows,
                   .lock = &lock,
                   .overall = overall};
    const size_t most = size_max(sets->x.rows, sets->y.rows);
    const size_t fewest = size_min(sets->x.rows, sets->y.rows);
    const tree_node whole = {.count = (uint32_t)most};
    plan.larger = (tree){.dim = sets->dim,
                         .count = most,
                         .node_count = 1,
                         .points = plan.is_x_larger ? sets->working_x : sets->working_y,
                         .nodes = &whole};
    TRY(tree_build(call,
                   &(tree_input){.points = plan.is_x_larger ? sets->working_y : sets->working_x,
                                 .dim = sets->dim,
                                 .rows = {.count = fewest},
                                 .leaf_size = SIEVE_ROWS},
                   &plan.smaller));
    if (fewest >= FEWEST_TO_SORT_FOR) {
        TRY(tree_build(call,
                       &(tree_input){.points = plan.larger.points,
                                     .dim = sets->dim,
                                     .rows = {.count = most},
                                     .leaf_size = SIEVE_PANEL},
                       &plan.larger));
    }
    size_t panels = 0;
    TRY(list_panels(call, &plan, &panels));
    /* The leaves that a panel meets double with every two dimensions, until it meets them all. */
    const double met = lesser((double)fewest, SIEVE_ROWS * exp2((double)sets->dim / 2));
    const double seconds =
        SECONDS_PER_PRODUCT * (double)most * (met + 64) * (double)(sets->dim + 4);
    scope_expect(call, seconds);
    return parallel_for(call, &(job){.tasks = panels,
                                     .seconds = seconds,
                                     .shared = &plan,
                                     .set_up = set_up,
                                     .workspace_size = sizeof(searcher),
                                     .run = search_panel});
}

static kdelb_status offer_all(scope *call, judge *overall)
{
    const size_t columns = overall->sets->y.rows;
    for (size_t at = 1; at < overall->sets->x.rows * columns; at++) {
        TRY(judge_offer(call, overall, (match){at / columns, at % columns}));
    }
    return KDELB_OK;
}

kdelb_status closest_euclidean(scope *call, kdelb_array x, kdelb_array y, match *pair,
                               interval *distance)
{
    point_sets sets;
    judge overall;
    TRY(point_sets_prepare(call, x, y, &sets));
    TRY(judge_start(call, &sets, (match){0}, &overall));
    TRY(size_max(x.rows, y.rows) >= FEWEST_TO_SIEVE ? search_all(call, &overall)
                                                    : offer_all(call, &overall));
    *pair = overall.best.pair;
    return distance ? judge_distance(call, &overall, *pair, distance) : KDELB_OK;
}
