/* Restriction to a box or a polytope. */
#include "src/potential/formula.h"

#include "lib/array/check.h"
#include "lib/array/convert.h"
#include "lib/numeric/rounding.h"
#include "lib/vector/row.h"

/* Fewer faces would leave a panel mostly padding, and are tested one by one. */
enum {
    LEAST_FACES_FOR_PANELS = 8
};

static const double SECONDS_PER_SIDE = 0.2e-9;
static const double SECONDS_TO_MOVE = 0.4e-9; /* a coordinate and its derivative */

typedef struct membership {
    const kdelb_potential *potential;
    point_batch batch;
    size_t points_per_task;
    bool *is_inside;
} membership;

static double slack_of(const target *known, size_t face, const double *point)
{
    const double *normal = known->a + face * known->dim;
    return known->b[face] - row_dot(normal, point, known->dim);
}

static kdelb_status test_points(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)workspace;
    const membership *work = shared;
    const target *known = &work->potential->known;
    const span rows = piece_at(work->batch.count, work->points_per_task, task);
    const double *points = work->batch.points + rows.first * known->dim;
    bool *is_inside = work->is_inside + rows.first;
    in_box_fn *in_box = CPU_SELECT(potential_in_box);
    const size_t lone_faces = known->faces < LEAST_FACES_FOR_PANELS ? known->faces : 0;
    for (size_t i = 0; i < rows.count; i++) {
        const double *point = points + i * known->dim;
        is_inside[i] = !known->lower || in_box(point, known->lower, known->upper, known->dim);
        for (size_t face = 0; face < lone_faces; face++) {
            is_inside[i] &= slack_of(known, face, point) >= 0;
        }
    }
    panel_product_fn *multiply = CPU_SELECT(panel_product);
    for (size_t first = lone_faces; first < known->faces; first += PANEL) {
        double heights[PANEL_POINTS * PANEL];
        multiply(&work->potential->face_normals, first / PANEL, points, rows.count, heights, PANEL);
        const size_t faces = size_min(PANEL, known->faces - first);
        for (size_t i = 0; i < rows.count; i++) {
            is_inside[i] &= in_box(heights + i * PANEL, NULL, known->b + first, faces);
        }
        TRY(scope_poll(call));
    }
    return KDELB_OK;
}

static double seconds_to_test(const target *known)
{
    return (double)known->dim * (SECONDS_PER_SIDE + SECONDS_PER_PANEL_ENTRY * (double)known->faces);
}

double potential_seconds(const kdelb_potential *potential, size_t count)
{
    const double testing = potential->is_restricted ? seconds_to_test(&potential->known) : 0;
    return (double)count * (potential->f.seconds_per_point + testing);
}

/* The formula answers the points inside as one batch, into the first rows of the outputs. They are
 * then spread out from the last, which overwrites nothing that is still to move. */
static kdelb_status evaluate_inside(scope *call, const formula *f, point_batch batch,
                                    const bool *is_inside, size_t inside)
{
    const size_t dim = batch.dim;
    double *gathered = NULL;
    ALLOCATE(call, gathered, inside * dim);
    for (size_t i = 0, next = 0; i < batch.count; i++) {
        if (is_inside[i]) {
            memcpy(gathered + next++ * dim, batch.points + i * dim, dim * sizeof(double));
        }
    }
    TRY(f->evaluate(call, f->state,
                    (point_batch){inside, dim, gathered, batch.values, batch.gradients}));
    for (size_t i = batch.count - 1; inside > 0 && i >= inside; i--) {
        if (is_inside[i]) {
            batch.values[i] = batch.values[--inside];
        }
        if (is_inside[i] && batch.gradients) {
            memcpy(batch.gradients + i * dim, batch.gradients + inside * dim, dim * sizeof(double));
        }
    }
    return KDELB_OK;
}

static kdelb_status evaluate_restricted(scope *call, const kdelb_potential *potential,
                                        point_batch batch)
{
    const target *known = &potential->known;
    membership work = {potential, batch,
                       known->faces ? PANEL_POINTS : pieces_of(COORDINATES_PER_TASK, batch.dim),
                       NULL};
    ALLOCATE(call, work.is_inside, batch.count);
    TRY(parallel_for(call, &(job){.tasks = pieces_of(batch.count, work.points_per_task),
                                  .seconds = seconds_to_test(known) * (double)batch.count,
                                  .shared = &work,
                                  .run = test_points}));
    size_t inside = 0;
    for (size_t i = 0; i < batch.count; i++) {
        inside += work.is_inside[i];
    }
    /* A built-in formula may be shown any point, which can cost less than moving the others. */
    const formula *f = &potential->f;
    const double wasted = (double)(batch.count - inside) * f->seconds_per_point;
    if (inside == batch.count ||
        (f->takes_any_point && wasted < SECONDS_TO_MOVE * (double)(inside * batch.dim))) {
        TRY(f->evaluate(call, f->state, batch));
    } else if (inside > 0) {
        TRY(evaluate_inside(call, f, batch, work.is_inside, inside));
    }
    for (size_t i = 0; i < batch.count; i++) {
        if (!work.is_inside[i]) {
            batch_mark_outside(batch, i);
        }
    }
    return KDELB_OK;
}

kdelb_status potential_evaluate(scope *call, const kdelb_potential *potential, point_batch batch)
{
    const size_t mark = memory_mark(call);
    const kdelb_status status = potential->is_restricted
                                    ? evaluate_restricted(call, potential, batch)
                                    : potential->f.evaluate(call, potential->f.state, batch);
    memory_release(call, mark);
    return status;
}

void potential_room(const target *known, const double *point, double *down, double *up)
{
    const size_t dim = known->dim;
    for (size_t axis = 0; axis < dim; axis++) {
        down[axis] = known->lower ? point[axis] - known->lower[axis] : INFINITY;
        up[axis] = known->lower ? known->upper[axis] - point[axis] : INFINITY;
    }
    for (size_t face = 0; face < known->faces; face++) {
        const double *normal = known->a + face * dim;
        const double slack = slack_of(known, face, point);
        for (size_t axis = 0; axis < dim; axis++) {
            if (normal[axis] != 0) {
                double *room = normal[axis] > 0 ? up + axis : down + axis;
                *room = lesser(*room, greater(slack, 0) / fabs(normal[axis]));
            }
        }
    }
}

static kdelb_potential restriction_of(const kdelb_potential *f)
{
    return (kdelb_potential){
        .f = f->f, .known = f->known, .is_restricted = true, .face_normals = f->face_normals};
}

/* One side of a box, met with the side that `f` has already. `sign` is 1 for the upper. */
static kdelb_status take_side(scope *call, const char *name, kdelb_array given, size_t dim,
                              double sign, const double **side)
{
    const bool is_given = given.type != KDELB_NONE;
    const size_t count = given.rows == 1 && given.cols == 1 ? 1 : dim;
    if (is_given) {
        TRY(array_check_shape(call, name, &given, 1, count));
    }
    double *bounds = NULL;
    ALLOCATE(call, bounds, dim);
    if (is_given) {
        TRY(array_convert(call, given, name, kdelb_f64(bounds, 1, count)));
    }
    for (size_t axis = dim; axis-- > 0;) {
        const double bound = is_given ? bounds[count > 1 ? axis : 0] : sign * INFINITY;
        REQUIRE(call, !isnan(bound), "%s has a NaN at column %zu", name, count > 1 ? axis : 0);
        bounds[axis] = *side ? sign * lesser(sign * bound, sign * (*side)[axis]) : bound;
    }
    *side = bounds;
    return KDELB_OK;
}

static kdelb_status box_new(scope *call, const kdelb_potential *f, kdelb_array lower,
                            kdelb_array upper, kdelb_potential **out)
{
    REQUIRE(call, out, "out is null");
    *out = NULL;
    REQUIRE(call, f, "f is null");
    kdelb_potential contents = restriction_of(f);
    target *known = &contents.known;
    TRY(take_side(call, "lower", lower, known->dim, -1, &known->lower));
    TRY(take_side(call, "upper", upper, known->dim, 1, &known->upper));
    for (size_t axis = 0; axis < known->dim; axis++) {
        REQUIRE(call, known->lower[axis] < known->upper[axis],
                "the box%s is %s at column %zu: lower is %.17g and upper is %.17g",
                f->known.lower ? ", met with that of f," : "",
                known->lower[axis] == known->upper[axis] ? "flat" : "empty", axis,
                known->lower[axis], known->upper[axis]);
    }
    return potential_finish(call, &contents, &f->life, out);
}

kdelb_status kdelb_potential_box(const kdelb_potential *f, kdelb_array lower, kdelb_array upper,
                                 kdelb_potential **out)
{
    scope call;
    scope_begin(&call, NULL);
    return scope_end(&call, box_new(&call, f, lower, upper, out));
}

/* Replaces `*values`, which has `count` elements, by a copy with those of `more` after them. */
static kdelb_status append(scope *call, const char *name, kdelb_array more, size_t count,
                           const double **values)
{
    double *joined = NULL;
    ALLOCATE(call, joined, count + more.rows * more.cols);
    const size_t mark = memory_mark(call);
    const double *added = NULL;
    TRY(potential_read(call, name, more, &added));
    if (count > 0) {
        memcpy(joined, *values, count * sizeof *joined);
    }
    memcpy(joined + count, added, more.rows * more.cols * sizeof *joined);
    memory_release(call, mark);
    *values = joined;
    return KDELB_OK;
}

static kdelb_status polytope_new(scope *call, const kdelb_potential *f, kdelb_array a,
                                 kdelb_array b, kdelb_potential **out)
{
    REQUIRE(call, out, "out is null");
    *out = NULL;
    REQUIRE(call, f, "f is null");
    kdelb_potential contents = restriction_of(f);
    target *known = &contents.known;
    TRY(array_check_shape(call, "a", &a, a.rows, known->dim));
    TRY(array_check_shape(call, "b", &b, a.rows, 1));
    const size_t faces = known->faces + a.rows;
    if (faces >= LEAST_FACES_FOR_PANELS) {
        TRY(panels_allocate(call, known->dim, faces, &contents.face_normals));
    }
    if (a.rows > 0) {
        TRY(append(call, "a", a, known->faces * known->dim, &known->a));
        TRY(append(call, "b", b, known->faces, &known->b));
    }
    known->faces = faces;
    panels_fill_transposed(&contents.face_normals, known->a);
    return potential_finish(call, &contents, &f->life, out);
}

kdelb_status kdelb_potential_polytope(const kdelb_potential *f, kdelb_array a, kdelb_array b,
                                      kdelb_potential **out)
{
    scope call;
    scope_begin(&call, NULL);
    return scope_end(&call, polytope_new(&call, f, a, b, out));
}
