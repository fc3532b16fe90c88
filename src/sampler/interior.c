/* A point strictly inside a polytope, by the barrier method.
 *
 * Every face is moved out by one distance s, and Newton's method minimises
 *
 *     t s - sum ln(slack) + |x - origin|^2 / (2 reach^2)
 *
 * for a rising t, until s is negative. The last term keeps x from running off in an unbounded
 * polytope. Steps come from a QR factorisation, since normal equations would lose a polytope that
 * is 1e8 times longer than it is thick. */
#include <lapacke.h>

#include "lib/call/memory.h"
#include "lib/numeric/rounding.h"
#include "src/sampler/rows.h"
#include "src/sampler/walls.h"

enum {
    MOST_ORDER = 2048, /* of the least squares problem, so that one step takes about a second */
    MOST_WEIGHTS = 60,
    MOST_NEWTON_STEPS = 50,
    MOST_HALVINGS = 50,
    LAPACK_BLOCK = 64
};

static const double WEIGHT_GROWTH = 16;
static const double NEGLIGIBLE_ENTRY = 1e-60; /* beside the largest of its face */
static const double CENTRED_FALL = 0.05;
/* The term t s has no curvature, so it is lent one that limits a step to this squared over t. That
 * many roundings of the step must stay below a slack, which is at least 1 / t. */
static const double UNDAMPED_RANGE = 1e6;
/* s is within (number of walls) / t of its least value. Once that is this share of s, it is safe to
 * say that s cannot become negative. */
static const double CERTAIN_GAP = 1e-12;

typedef struct search {
    const walls *domain;
    const double *origin;
    double *unit;    /* a length for each axis */
    double *spacing; /* how much each face's slack gains for each unit of s */
    double reach, weight, wall_count;
    double *point, *trial, *step; /* x and then s */
    double *root, *shift;         /* the terms of one variable are |root step - shift|^2 / 2 */
    double *matrix, *right, *work;
    size_t work_size;
} search;

static double widened_slack(const search *state, size_t face, const double *point)
{
    return walls_slack(state->domain, face, point) / state->spacing[face] +
           point[state->domain->dim];
}

/* From the origin, in reaches. */
static double squared_distance(const search *state, const double *point)
{
    double total = 0;
    for (size_t axis = 0; axis < state->domain->dim; axis++) {
        const double away = (point[axis] - state->origin[axis]) / state->unit[axis] / state->reach;
        total += away * away;
    }
    return total;
}

/* Not finite outside the widened polytope. */
static double barrier(const search *state, const double *point)
{
    const walls *domain = state->domain;
    double total = state->weight * (point[domain->dim] - state->point[domain->dim]) +
                   squared_distance(state, point) / 2;
    for (size_t axis = 0; axis < domain->dim; axis++) {
        total -= isfinite(domain->lower[axis]) ? log(point[axis] - domain->lower[axis]) : 0;
        total -= isfinite(domain->upper[axis]) ? log(domain->upper[axis] - point[axis]) : 0;
    }
    for (size_t face = 0; face < domain->faces; face++) {
        total -= log(widened_slack(state, face, point));
    }
    return total;
}

static void set_diagonal_terms(search *state)
{
    const walls *domain = state->domain;
    for (size_t axis = 0; axis < domain->dim; axis++) {
        const double pull = 1 / (state->unit[axis] * state->reach);
        const double below = 1 / (state->point[axis] - domain->lower[axis]);
        const double above = 1 / (domain->upper[axis] - state->point[axis]);
        const double slope =
            above - below + (state->point[axis] - state->origin[axis]) * pull * pull;
        state->root[axis] = hypot(pull, hypot(below, above));
        state->shift[axis] = -slope / state->root[axis];
    }
    state->root[domain->dim] = state->weight / UNDAMPED_RANGE;
    state->shift[domain->dim] = -UNDAMPED_RANGE;
}

/* With u = root step - shift, Newton's step minimises |B u - r|^2 + |u|^2. That is a least squares
 * problem in [B; I], or a least norm problem in [B I], whichever is smaller. */
static bool find_step(search *state)
{
    const walls *domain = state->domain;
    const size_t dim = domain->dim;
    const size_t faces = domain->faces;
    const bool is_wide = faces <= dim;
    const size_t rows = is_wide ? faces : faces + dim + 1;
    const size_t cols = is_wide ? faces + dim + 1 : dim + 1;
    set_diagonal_terms(state);
    row_clear(state->matrix, rows * cols);
    row_clear(state->right, faces + dim + 1);
    for (size_t face = 0; face < faces; face++) {
        double *row = state->matrix + face * cols;
        const double slack = widened_slack(state, face, state->point);
        for (size_t axis = 0; axis < dim; axis++) {
            row[axis] = -domain->normals[face * dim + axis] / state->spacing[face] /
                        (slack * state->root[axis]);
        }
        row[dim] = 1 / (slack * state->root[dim]);
        state->right[face] = 1 - row_dot(row, state->shift, dim + 1);
    }
    for (size_t i = 0; i < size_min(rows, cols); i++) {
        state->matrix[is_wide ? i * cols + dim + 1 + i : (faces + i) * cols + i] = 1;
    }
    if (!row_is_finite(state->matrix, rows * cols) ||
        LAPACKE_dgels_work(LAPACK_COL_MAJOR, 'T', (lapack_int)cols, (lapack_int)rows, 1,
                           state->matrix, (lapack_int)cols, state->right,
                           (lapack_int)(faces + dim + 1), state->work,
                           (lapack_int)state->work_size) != 0) {
        return false;
    }
    for (size_t i = 0; i <= dim; i++) {
        state->step[i] = (state->right[i] + state->shift[i]) / state->root[i];
    }
    return true;
}

/* Returns how far the barrier fell. */
static double take_step(search *state)
{
    const size_t size = state->domain->dim + 1;
    const double before = barrier(state, state->point);
    double best = before;
    double best_length = 0;
    for (int halvings = 0; halvings < MOST_HALVINGS; halvings++) {
        const double length = ldexp(1, -halvings);
        row_copy(state->point, state->trial, size);
        row_add(length, state->step, state->trial, size);
        const double value = barrier(state, state->trial);
        if (value < best) {
            best = value;
            best_length = length;
        } else if (best_length > 0) {
            break;
        }
    }
    if (best_length > 0) {
        row_add(best_length, state->step, state->point, size);
    }
    return before - best;
}

/* What rounding does to s: that of each face, weighted by its multiplier. */
static double rounding_of_widening(const search *state)
{
    double total = 0;
    double weights = 0;
    for (size_t face = 0; face < state->domain->faces; face++) {
        const double multiplier = 1 / widened_slack(state, face, state->point);
        total +=
            multiplier * walls_rounding(state->domain, face, state->point) / state->spacing[face];
        weights += multiplier;
    }
    return total / weights;
}

static void choose_units(search *state)
{
    const walls *domain = state->domain;
    const size_t dim = domain->dim;
    state->wall_count = (double)domain->faces;
    for (size_t axis = 0; axis < dim; axis++) {
        double largest = 0;
        for (size_t face = 0; face < domain->faces; face++) {
            largest = greater(largest, fabs(domain->normals[face * dim + axis]));
        }
        const double unit = largest > NEGLIGIBLE_ENTRY ? 1 / largest : 1;
        state->unit[axis] = lesser(unit, domain->upper[axis] - domain->lower[axis]);
        state->wall_count +=
            (isfinite(domain->lower[axis]) ? 1 : 0) + (isfinite(domain->upper[axis]) ? 1 : 0);
    }
    double violation = 0;
    double clearance = INFINITY;
    for (size_t face = 0; face < domain->faces; face++) {
        row_routines_in_use()->multiply(state->unit, domain->normals + face * dim, state->trial,
                                        dim);
        state->spacing[face] = sqrt(row_dot(state->trial, state->trial, dim));
        const double distance = walls_slack(domain, face, state->origin) / state->spacing[face];
        violation = greater(violation, -distance);
        clearance = distance > 0 ? lesser(clearance, distance) : clearance;
    }
    state->reach = violation > 0 ? violation : lesser(clearance, 1);
    state->weight = state->wall_count / state->reach;
    row_copy(state->origin, state->point, dim);
    state->point[dim] = 2 * state->reach;
}

/* Newton's method at the present t. */
static kdelb_status centre(scope *call, search *state, bool *is_inside)
{
    double fall = INFINITY;
    for (size_t steps = 0; steps < MOST_NEWTON_STEPS && fall > CENTRED_FALL && !*is_inside;
         steps++) {
        TRY(scope_poll(call));
        fall = find_step(state) ? take_step(state) : 0;
        *is_inside = state->point[state->domain->dim] < 0 &&
                     walls_contain(state->domain, state->point, true);
    }
    return KDELB_OK;
}

static kdelb_status follow_path(scope *call, search *state)
{
    const double *widening = &state->point[state->domain->dim];
    double doubt = 0;
    for (size_t weights = 0; weights < MOST_WEIGHTS; weights++) {
        bool is_inside = false;
        TRY(centre(call, state, &is_inside));
        if (is_inside) {
            return KDELB_OK;
        }
        /* The walls alone push x no farther than a squared distance of their number. Beyond that it
         * is following a long thin wedge, so the search goes on at a larger scale. */
        if (squared_distance(state, state->point) > WEIGHT_GROWTH * state->wall_count) {
            state->reach *= WEIGHT_GROWTH;
            state->weight /= WEIGHT_GROWTH;
            continue;
        }
        const double gap = state->wall_count / state->weight;
        const double rounding = rounding_of_widening(state);
        doubt = gap + rounding;
        if (gap < CERTAIN_GAP * *widening || WEIGHT_GROWTH / state->weight < rounding) {
            break;
        }
        state->weight *= WEIGHT_GROWTH;
    }
    REQUIRE(call, !(*widening > WEIGHT_GROWTH * doubt),
            "the polytope is empty: no point satisfies all its faces");
    return FAIL(call, KDELB_ERROR_ARGUMENT,
                "the polytope is flat, or thinner than doubles resolve: it has no interior. "
                "Eliminate equalities by a change of variables");
}

static kdelb_status search_from(scope *call, const walls *domain, double *point)
{
    const size_t size = domain->dim + 1;
    const size_t order = size_min(domain->faces, size);
    if (order > MOST_ORDER + 1) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "finding a start among %zu faces in %zu dimensions is past the limit of %d "
                    "for the lesser: give options->start, strictly inside",
                    domain->faces, domain->dim, MOST_ORDER);
    }
    const size_t mark = memory_mark(call);
    search state = {.domain = domain, .origin = point, .work_size = (LAPACK_BLOCK + 1) * order};
    double **const vectors[] = {&state.unit, &state.point, &state.trial,
                                &state.step, &state.root,  &state.shift};
    for (size_t i = 0; i < sizeof vectors / sizeof *vectors; i++) {
        ALLOCATE(call, *vectors[i], size);
    }
    ALLOCATE(call, state.spacing, domain->faces);
    ALLOCATE(call, state.right, domain->faces + size);
    ALLOCATE(call, state.matrix, size_product(order, domain->faces + size));
    ALLOCATE(call, state.work, state.work_size);
    choose_units(&state);
    TRY(follow_path(call, &state));
    row_copy(state.point, point, domain->dim);
    memory_release(call, mark);
    return KDELB_OK;
}

kdelb_status walls_find_interior(scope *call, const walls *domain, double *point)
{
    for (size_t axis = 0; axis < domain->dim; axis++) {
        const double lower = domain->lower[axis];
        const double upper = domain->upper[axis];
        const double nearest = fmin(fmax(0, lower), upper);
        const double margin = fmin(walls_unit_at(nearest), upper / 2 - lower / 2);
        point[axis] = fmin(fmax(nearest, lower + margin), upper - margin);
    }
    if (walls_contain(domain, point, true)) {
        return KDELB_OK;
    }
    REQUIRE(call, domain->faces > 0, "the box is flat: doubles do not resolve its inside");
    return search_from(call, domain, point);
}
