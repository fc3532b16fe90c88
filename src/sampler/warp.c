#include "src/sampler/warp.h"

enum {
    PROBES = 3,
    SIDES_AT_ONCE = 32
};

/* Probes lie at 2^-16, 2^-26 and 2^-36 of the mean's distance. Between them a term a ln(distance)
 * changes by 6.9 a each time, and a smooth term by far less the second time. */
static const int FIRST_PROBE_LOG2 = -16;
static const int PROBE_SPACING_LOG2 = -10;
static const double LEAST_EXPONENT = 0.01;
/* A density that vanishes like a higher power keeps the chains away from the side by itself. */
static const double HARMLESS_EXPONENT = 8;
static const double RISE_AGREEMENT = 0.25;
/* A side farther than this many sds from the mean is not in the chains' way. */
static const double NEAR_SIDE = 3;
/* If one sd along an axis crosses the target this many times, the target is a straight ridge that a
 * warp would bend. That does more harm than the side does. */
static const double RIDGE_WIDTHS = 3;
static const double GREATEST_COORDINATE = 700;

kdelb_status warp_prepare(scope *call, kdelb_sampler *sampler)
{
    /* Oblique faces would not stay flat, and the other methods rely on the box itself. */
    if (sampler->method == &SAMPLER_HMC && sampler->domain.exist && sampler->domain.faces == 0) {
        ALLOCATE_ZEROED(call, sampler->warp, 1);
        ALLOCATE(call, sampler->warp->axes, sampler->dim);
        ALLOCATE(call, sampler->warp->points, sampler->options.chains * sampler->dim);
    }
    return KDELB_OK;
}

static double warp_coordinate(const warped_axis *side, double x)
{
    const double y = (isfinite(side->lower) ? log(x - side->lower) : 0) -
                     (isfinite(side->upper) ? log(side->upper - x) : 0);
    return fmin(fmax(y, -GREATEST_COORDINATE), GREATEST_COORDINATE);
}

static double undo_coordinate(const warped_axis *side, double y)
{
    if (!isfinite(side->upper)) {
        return side->lower + exp(lesser(y, GREATEST_COORDINATE));
    }
    if (!isfinite(side->lower)) {
        return side->upper - exp(lesser(-y, GREATEST_COORDINATE));
    }
    const double gap = (side->upper - side->lower) / (1 + exp(fabs(y)));
    return y < 0 ? side->lower + gap : side->upper - gap;
}

void warp_undo(const warp *map, size_t count, size_t dim, const double *points, double *out)
{
    row_copy(points, out, count * dim);
    for (size_t at = 0; at < count * dim; at += dim) {
        for (const warped_axis *side = map->axes; side < map->axes + map->count; side++) {
            out[at + side->axis] = undo_coordinate(side, points[at + side->axis]);
        }
    }
}

/* The potential of y is f - ln(dx / dy), less a constant. */
void warp_answers(const warp *map, point_batch answers)
{
    for (size_t row = 0; row < answers.count; row++) {
        for (const warped_axis *side = map->axes; side < map->axes + map->count; side++) {
            const size_t at = row * answers.dim + side->axis;
            const double y = answers.points[at];
            double bend = isfinite(side->lower) ? 1 : -1; /* the derivative of ln(dx / dy) */
            double slope = 0;
            if (isfinite(side->lower) && isfinite(side->upper)) {
                const double odds = exp(-fabs(y));
                answers.values[row] += fabs(y) + 2 * log1p(odds);
                slope = (side->upper - side->lower) * odds / ((1 + odds) * (1 + odds));
                bend = copysign((1 - odds) / (1 + odds), -y);
            } else {
                answers.values[row] -= bend * y;
                slope = answers.gradients ? exp(bend * y) : 0;
            }
            answers.values[row] = fabs(y) < GREATEST_COORDINATE ? answers.values[row] : INFINITY;
            if (answers.gradients) {
                answers.gradients[at] = answers.gradients[at] * slope - bend;
            }
        }
    }
}

/* Side 2 k is axis k's lower one, and the next is its upper one. */
static double side_at(const walls *domain, size_t side)
{
    return side % 2 ? domain->upper[side / 2] : domain->lower[side / 2];
}

/* Moves one coordinate of PROBES points towards a side. */
static void approach(const kdelb_sampler *sampler, size_t side, double *points)
{
    const double wall = side_at(&sampler->domain, side);
    for (int probe = 0; probe < PROBES; probe++, points += sampler->dim) {
        points[side / 2] =
            wall + ldexp(points[side / 2] - wall, FIRST_PROBE_LOG2 + probe * PROBE_SPACING_LOG2);
    }
}

/* The a of a term -a ln(distance) that these probes show, or zero. */
static double exponent_from(const double values[PROBES])
{
    const double first = values[1] - values[0];
    const double second = values[2] - values[1];
    const double exponent = second / (-PROBE_SPACING_LOG2 * M_LN2);
    return fabs(exponent) > LEAST_EXPONENT && fabs(first / second - 1) < RISE_AGREEMENT ? exponent
                                                                                        : 0;
}

static void copy_mean(const double *mean, size_t count, size_t dim, double *points)
{
    for (size_t row = 0; row < count; row++) {
        row_copy(mean, points + row * dim, dim);
    }
}

/* All the near lower sides at once, and all the upper ones. This spares most boxes the rest. */
static kdelb_status probe_together(scope *call, const kdelb_sampler *sampler, const double *mean,
                                   const double *variances, double *points, bool *is_suspect)
{
    const size_t dim = sampler->dim;
    double values[2 * PROBES];
    copy_mean(mean, 2 * PROBES, dim, points);
    for (size_t side = 0; side < 2 * dim; side++) {
        if (fabs(side_at(&sampler->domain, side) - mean[side / 2]) <
            NEAR_SIDE * sqrt(variances[side / 2])) {
            approach(sampler, side, points + side % 2 * PROBES * dim);
        }
    }
    TRY(sampler_query(call, sampler, 2 * PROBES, points, values, NULL));
    *is_suspect = exponent_from(values) != 0 || exponent_from(values + PROBES) != 0 ||
                  !row_is_finite(values, 2 * PROBES);
    return KDELB_OK;
}

static kdelb_status probe_each(scope *call, const kdelb_sampler *sampler, const double *mean,
                               span sides, double *points, bool *needs_warp)
{
    const size_t dim = sampler->dim;
    size_t probed[SIDES_AT_ONCE];
    double values[PROBES * SIDES_AT_ONCE];
    size_t count = 0;
    for (size_t side = sides.first; side < sides.first + sides.count; side++) {
        if (isfinite(side_at(&sampler->domain, side))) {
            copy_mean(mean, PROBES, dim, points + count * PROBES * dim);
            approach(sampler, side, points + count * PROBES * dim);
            probed[count++] = side;
        }
    }
    TRY(sampler_query(call, sampler, PROBES * count, points, values, NULL));
    for (size_t i = 0; i < count; i++) {
        const double exponent = exponent_from(values + PROBES * i);
        needs_warp[probed[i]] = exponent != 0 && exponent < HARMLESS_EXPONENT;
    }
    return KDELB_OK;
}

/* Of a move along one axis alone. */
static double whitened_length(const metric *map, size_t axis, double distance, double *room)
{
    row_clear(room, map->dim);
    room[axis] = distance;
    metric_whiten(map, 1, room);
    return sqrt(row_dot(room, room, map->dim));
}

static void warp_axis(kdelb_sampler *sampler, size_t axis, const bool is_warped[2])
{
    double *lower = &sampler->domain.lower[axis];
    double *upper = &sampler->domain.upper[axis];
    warped_axis *side = &sampler->warp->axes[sampler->warp->count++];
    *side =
        (warped_axis){axis, is_warped[0] ? *lower : -INFINITY, is_warped[1] ? *upper : INFINITY};
    *lower = is_warped[0] || isinf(*lower) ? -INFINITY : warp_coordinate(side, *lower);
    *upper = is_warped[1] || isinf(*upper) ? INFINITY : warp_coordinate(side, *upper);
    for (size_t at = axis; at < sampler->count * sampler->dim; at += sampler->dim) {
        sampler->now.points[at] = warp_coordinate(side, sampler->now.points[at]);
    }
}

kdelb_status warp_find(scope *call, kdelb_sampler *sampler, const double *mean,
                       const double *variances, double widest)
{
    const size_t mark = memory_mark(call);
    const size_t sides = 2 * sampler->dim;
    double *points = NULL;
    bool *needs_warp = NULL;
    ALLOCATE(call, points, PROBES * SIDES_AT_ONCE * sampler->dim);
    ALLOCATE_ZEROED(call, needs_warp, sides);
    bool is_suspect = false;
    TRY(probe_together(call, sampler, mean, variances, points, &is_suspect));
    for (size_t piece = 0; is_suspect && piece * SIDES_AT_ONCE < sides; piece++) {
        TRY(probe_each(call, sampler, mean, piece_at(sides, SIDES_AT_ONCE, piece), points,
                       needs_warp));
    }
    for (size_t axis = 0; axis < sampler->dim; axis++) {
        if ((needs_warp[2 * axis] || needs_warp[2 * axis + 1]) &&
            whitened_length(&sampler->map, axis, sqrt(variances[axis]), points) <
                RIDGE_WIDTHS * widest) {
            warp_axis(sampler, axis, needs_warp + 2 * axis);
        }
    }
    memory_release(call, mark);
    return KDELB_OK;
}
