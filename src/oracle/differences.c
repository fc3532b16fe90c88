/* Gradients from values. Each point is followed in its round by two neighbours on each axis, and a
 * derivative is that of the parabola through the three. */
#include "src/oracle/meter.h"

#include "lib/numeric/rounding.h"

/* The cube root of the machine epsilon, where rounding and the cubic term are about equal. */
static const double RELATIVE_STEP = 6e-6;

typedef struct stencil {
    const target *known;
    point_batch batch;
    double *down, *up;              /* the room around the point whose neighbours are being made */
    double first_step, first_slope; /* to the first neighbour on the axis that is being answered */
} stencil;

/* No step takes more than half the room, so rounding does not carry it out of the domain. */
static double step_within(double x, double down, double up, bool is_second)
{
    const double step = RELATIVE_STEP * greater(fabs(x), 1);
    const double central = lesser(step, lesser(down, up) / 2);
    const double one_sided = lesser(step, greater(down, up) / 4);
    if (central >= one_sided) {
        return is_second ? -central : central;
    }
    return (up > down ? one_sided : -one_sided) * (is_second ? 2 : 1);
}

static kdelb_status make_neighbours(scope *call, void *state, span rows, size_t piece,
                                    double *points)
{
    (void)call;
    (void)piece;
    const stencil *work = state;
    const size_t dim = work->batch.dim;
    for (size_t row = rows.first; row < rows.first + rows.count; row++, points += dim) {
        const double *centre = work->batch.points + row / (2 * dim + 1) * dim;
        const size_t place = row % (2 * dim + 1);
        memcpy(points, centre, dim * sizeof *points);
        if (place == 0) {
            potential_room(work->known, centre, work->down, work->up);
        } else {
            const size_t axis = (place - 1) / 2;
            points[axis] +=
                step_within(centre[axis], work->down[axis], work->up[axis], place % 2 == 0);
        }
    }
    return KDELB_OK;
}

static kdelb_status take_neighbours(scope *call, void *state, span rows, const double *points,
                                    const double *values)
{
    (void)call;
    stencil *work = state;
    const size_t dim = work->batch.dim;
    for (size_t i = 0; i < rows.count; i++) {
        const size_t point = (rows.first + i) / (2 * dim + 1);
        const size_t place = (rows.first + i) % (2 * dim + 1);
        if (place == 0) {
            work->batch.values[point] = values[i];
            continue;
        }
        const size_t axis = (place - 1) / 2;
        const double step = points[i * dim + axis] - work->batch.points[point * dim + axis];
        const double slope = (values[i] - work->batch.values[point]) / step;
        if (place % 2 == 1) {
            work->first_step = step;
            work->first_slope = slope;
            continue;
        }
        const double share = work->first_step / (work->first_step - step);
        work->batch.gradients[point * dim + axis] =
            work->batch.values[point] == INFINITY
                ? 0
                : work->first_slope + share * (slope - work->first_slope);
    }
    return KDELB_OK;
}

kdelb_status meter_differences(scope *call, kdelb_oracle *oracle, point_batch batch, double seconds)
{
    const size_t mark = memory_mark(call);
    stencil work = {.known = meter_target(oracle), .batch = batch};
    ALLOCATE(call, work.down, 2 * batch.dim);
    work.up = work.down + batch.dim;
    const point_stream round = {batch.count * (2 * batch.dim + 1), &work, make_neighbours,
                                take_neighbours};
    const kdelb_status status = meter_stream(call, oracle, &round, seconds);
    memory_release(call, mark);
    return status;
}
