#include "src/reduction/points.h"

#include <math.h>

#include "lib/array/check.h"
#include "lib/array/integer.h"
#include "lib/array/pack.h"
#include "lib/call/memory.h"
#include "lib/call/parallel.h"

static const double SECONDS_PER_AXIS = 0.05e-9;

kdelb_status whole_points_check(scope *call, kdelb_array x, kdelb_array y)
{
    TRY(points_check(call, "y", y, 0));
    TRY(points_check(call, "x", x, y.rows > 0 ? y.cols : 0));
    if (y.cols == MOST_DIMENSIONS) {
        return FAIL(call, KDELB_ERROR_LIMIT, "y has %zu columns, which leaves none for an offset",
                    y.cols);
    }
    return KDELB_OK;
}

/* One of the two arrays, as doubles if those are exact. */
typedef struct given_points {
    kdelb_array array;
    packed doubles;
    bool is_double;
} given_points;

static kdelb_status read_given(scope *call, const char *name, kdelb_array array, given_points *out)
{
    interval *exact = NULL;
    *out = (given_points){.array = array};
    TRY(pack(call, name, array, &out->doubles));
    TRY(intervals_new(call, 1, EXACT, &exact));
    out->is_double = !out->doubles.residuals && !out->doubles.exceeds_double;
    for (size_t at = 0; !element_is_integer(array.type) && at < array.rows * array.cols; at++) {
        if (!out->is_double || out->doubles.values[at] != floor(out->doubles.values[at])) {
            TRY(integer_read(call, name, array, at / array.cols, at % array.cols, exact));
        }
    }
    return KDELB_OK;
}

/* A coordinate of a - b. Rounding leaves it exact if it is small, and else large. */
static double difference(const given_points *a, size_t a_row, const given_points *b, size_t b_row,
                         size_t axis, interval *exact)
{
    const size_t dim = a->array.cols;
    if (a->is_double && b->is_double) {
        return a->doubles.values[a_row * dim + axis] - b->doubles.values[b_row * dim + axis];
    }
    element_enclose(a->array, a_row, axis, &exact[0]);
    element_enclose(b->array, b_row, axis, &exact[1]);
    interval_subtract(exact, &exact[0], &exact[1]);
    return exact->is_undefined ? INFINITY : interval_to_double(exact);
}

static kdelb_status refuse_pair(scope *call, size_t i, size_t j, double distance, size_t limit)
{
    return FAIL(call, KDELB_ERROR_ARGUMENT,
                "row %zu of x and row %zu of y are at squared distance %.15g, above D = %zu", i, j,
                distance, limit);
}

static kdelb_status allocate_points(scope *call, kdelb_array like, lattice_points *out)
{
    *out = (lattice_points){.count = like.rows, .dim = like.cols};
    ALLOCATE(call, out->coordinates, like.rows * like.cols);
    return KDELB_OK;
}

/* Stores one set less the first of y, after checking each point against the first of the other set.
 * That keeps every coordinate small, and every pair's squared distance below 9 D. */
static kdelb_status move_to_origin(scope *call, const given_points *own, const given_points *x,
                                   const given_points *y, size_t limit, lattice_points *out)
{
    interval *exact = NULL;
    TRY(intervals_new(call, 2, EXACT, &exact));
    TRY(allocate_points(call, own->array, out));
    for (size_t row = 0; row < out->count; row++) {
        const size_t i = own == x ? row : 0;
        const size_t j = own == x ? 0 : row;
        double distance = 0;
        TRY(row % 1024 == 0 ? scope_poll(call) : KDELB_OK);
        for (size_t axis = 0; axis < out->dim; axis++) {
            const double along = difference(x, i, y, j, axis, exact);
            distance += along * along;
        }
        if (distance > (double)limit) {
            return refuse_pair(call, i, j, distance, limit);
        }
        for (size_t axis = 0; axis < out->dim; axis++) {
            out->coordinates[axis * out->count + row] =
                (int16_t)difference(own, row, y, 0, axis, exact);
        }
    }
    return KDELB_OK;
}

static void move_to_corner(whole_points *points)
{
    const lattice_points sets[] = {points->x, points->y};
    for (size_t axis = 0; axis < points->x.dim; axis++) {
        int least = 0;
        for (const lattice_points *set = sets; set < sets + 2; set++) {
            const int16_t *values = set->coordinates + axis * set->count;
            for (size_t i = 0; i < set->count; i++) {
                least = values[i] < least ? values[i] : least;
            }
        }
        for (const lattice_points *set = sets; set < sets + 2; set++) {
            int16_t *values = set->coordinates + axis * set->count;
            for (size_t i = 0; i < set->count; i++) {
                values[i] = (int16_t)(values[i] - least);
                points->greatest = values[i] > points->greatest ? values[i] : points->greatest;
            }
        }
    }
}

typedef struct distance_check {
    const whole_points *points;
    size_t limit;
} distance_check;

static kdelb_status check_row(scope *call, const void *shared, void *workspace, size_t row)
{
    (void)workspace;
    const distance_check *check = shared;
    const lattice_points y = check->points->y;
    uint32_t *distances = NULL;
    ALLOCATE(call, distances, y.count);
    CPU_SELECT(lattice_distances)(check->points->x, row, y, true, distances);
    for (size_t j = 0; j < y.count; j++) {
        if (distances[j] > check->limit) {
            return refuse_pair(call, row, j, distances[j], check->limit);
        }
    }
    return KDELB_OK;
}

kdelb_status whole_points_read(scope *call, kdelb_array x, kdelb_array y, size_t max_distance,
                               whole_points *out)
{
    given_points given_x;
    given_points given_y;
    *out = (whole_points){0};
    TRY(read_given(call, "x", x, &given_x));
    TRY(read_given(call, "y", y, &given_y));
    if (x.rows == 0 || y.rows == 0) {
        return KDELB_OK;
    }
    TRY(move_to_origin(call, &given_x, &given_x, &given_y, max_distance, &out->x));
    TRY(move_to_origin(call, &given_y, &given_x, &given_y, max_distance, &out->y));
    move_to_corner(out);
    if (lattice_reach(out->x, out->y, true) <= (double)max_distance) {
        return KDELB_OK;
    }
    const double steps = (double)x.rows * (double)y.rows * (double)(x.cols + 10);
    return parallel_for(call, &(job){.tasks = x.rows,
                                     .seconds = SECONDS_PER_AXIS * steps,
                                     .shared = &(distance_check){out, max_distance},
                                     .run = check_row});
}

static kdelb_status read_bits(scope *call, const char *name, kdelb_array array, lattice_points *out)
{
    TRY(allocate_points(call, array, out));
    const size_t mark = memory_mark(call);
    given_points given;
    TRY(read_given(call, name, array, &given));
    for (size_t at = 0; at < array.rows * array.cols; at++) {
        const size_t row = at / array.cols;
        const size_t axis = at % array.cols;
        MPFR_DECL_INIT(exact, 64);
        if (!given.is_double) {
            element_read(array, row, axis, exact);
        }
        const double value =
            given.is_double ? given.doubles.values[at] : mpfr_get_d(exact, MPFR_RNDN);
        REQUIRE(call, value == 0 || value == 1, "%s is %g at row %zu, column %zu, not 0 or 1", name,
                value, row, axis);
        out->coordinates[axis * out->count + row] = (int16_t)value;
    }
    memory_release(call, mark);
    return KDELB_OK;
}

kdelb_status whole_points_read_bits(scope *call, kdelb_array x, kdelb_array y, whole_points *out)
{
    out->greatest = 1;
    TRY(read_bits(call, "x", x, &out->x));
    return read_bits(call, "y", y, &out->y);
}
