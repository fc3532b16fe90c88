#include "src/closest_pair/judge.h"

#include "lib/array/element.h"
#include "lib/numeric/rounding.h"
#include "lib/vector/ranges.h"

enum {
    LEFT,
    RIGHT,
    DISTANCE,
    RIVAL,
    NUMBER_COUNT,
    /* Parts that do not overlap have a bit each at least, and doubles span this many. */
    MOST_PARTS = 2100
};

/* A sum of 2^20 squared differences errs by less than 2^-32 of itself, plus what underflows. */
static const double RELATIVE_SLACK = 0x1p-31;
static const double UNDERFLOW_SLACK = 0x1p-1000;
/* The rounding error of a product of two factors this large is itself a double. */
static const double LEAST_EXACT_FACTOR = 0x1p-480;

static double working_distance(const point_sets *sets, match pair)
{
    const double *x = sets->working_x + pair.i * sets->dim;
    const double *y = sets->working_y + pair.j * sets->dim;
    const double distance = distance_between(x, y, sets->dim);
    return distance * distance;
}

/* An exact sum of doubles, as Shewchuk keeps it: nonzero parts that do not overlap, least first. */
typedef struct exact_total {
    size_t count;
    double parts[MOST_PARTS];
} exact_total;

static void add_exactly(exact_total *total, double term)
{
    if (term == 0) {
        return;
    }
    size_t kept = 0;
    for (size_t k = 0; k < total->count; k++) {
        const twofold sum = exact_sum(term, total->parts[k]);
        if (sum.low != 0) {
            total->parts[kept++] = sum.low;
        }
        term = sum.high;
    }
    if (term != 0) {
        total->parts[kept++] = term;
    }
    total->count = kept;
}

static bool add_product(exact_total *total, double left, double right)
{
    if (left == 0 || right == 0) {
        return true;
    }
    const twofold product = exact_product(left, right);
    add_exactly(total, product.low);
    add_exactly(total, product.high);
    return lesser(fabs(left), fabs(right)) >= LEAST_EXACT_FACTOR;
}

/* Adds `sign` times the pair's working distance, and returns whether that was exact. */
static bool add_distance(exact_total *total, const point_sets *sets, match pair, double sign)
{
    const double *x = sets->working_x + pair.i * sets->dim;
    const double *y = sets->working_y + pair.j * sets->dim;
    bool is_exact = true;
    for (size_t col = 0; col < sets->dim && is_exact; col++) {
        if (x[col] != y[col]) {
            const twofold gap = exact_sum(x[col], -y[col]);
            is_exact = add_product(total, sign * gap.high, gap.high) &&
                       add_product(total, 2 * sign * gap.high, gap.low) &&
                       add_product(total, sign * gap.low, gap.low);
        }
    }
    return is_exact;
}

kdelb_status judge_distance(scope *call, const judge *self, match pair, interval *distance)
{
    interval *left = &self->numbers[LEFT];
    interval *right = &self->numbers[RIGHT];
    interval_set_integer(distance, 0);
    exact_total total;
    total.count = 0;
    if (self->sets->is_faithful && add_distance(&total, self->sets, pair, 1)) {
        for (size_t k = 0; k < total.count; k++) {
            mpq_set_d(left->ratio, total.parts[k]);
            mpq_add(distance->ratio, distance->ratio, left->ratio);
        }
        return KDELB_OK;
    }
    for (size_t col = 0; col < self->sets->dim; col++) {
        element_enclose(self->sets->x, pair.i, col, left);
        element_enclose(self->sets->y, pair.j, col, right);
        interval_subtract(left, left, right);
        interval_square(left, left);
        interval_add(distance, distance, left);
    }
    if (distance->is_undefined) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "the distance from row %zu of x to row %zu of y needs more than %d bits",
                    pair.i, pair.j, MOST_BITS);
    }
    return scope_poll(call);
}

/* Sets `sign` to that of the pair's distance less the best one's. */
static kdelb_status compare_with_best(scope *call, judge *self, match pair, int *sign)
{
    exact_total gap;
    gap.count = 0;
    if (self->sets->is_faithful && add_distance(&gap, self->sets, pair, 1) &&
        add_distance(&gap, self->sets, self->best.pair, -1)) {
        *sign = gap.count == 0 ? 0 : gap.parts[gap.count - 1] > 0 ? 1 : -1;
        return KDELB_OK;
    }
    TRY(judge_distance(call, self, pair, &self->numbers[RIVAL]));
    TRY(judge_distance(call, self, self->best.pair, &self->numbers[DISTANCE]));
    *sign = mpq_cmp(self->numbers[RIVAL].ratio, self->numbers[DISTANCE].ratio);
    return KDELB_OK;
}

static kdelb_status crown(scope *call, judge *self, match pair)
{
    const point_sets *sets = self->sets;
    double distance = working_distance(sets, pair);
    bool is_zero = false;
    if (!sets->is_faithful || distance == 0) {
        interval *exact = &self->numbers[DISTANCE];
        TRY(judge_distance(call, self, pair, exact));
        is_zero = interval_is_zero(exact);
        MPFR_DECL_INIT(scaled, 53);
        mpfr_set_q(scaled, exact->ratio, MPFR_RNDU);
        mpfr_mul_2si(scaled, scaled, -2 * sets->exponent, MPFR_RNDU);
        distance = mpfr_get_d(scaled, MPFR_RNDU);
    }
    const double ceiling = distance * (1 + RELATIVE_SLACK) + UNDERFLOW_SLACK;
    /* Between integer points a smaller distance is smaller by one. */
    self->best = (champion){pair, ceiling, is_zero ? -1 : ceiling - sets->is_integral};
    return KDELB_OK;
}

kdelb_status judge_start(scope *call, const point_sets *sets, match pair, judge *out)
{
    *out = (judge){.sets = sets};
    TRY(intervals_new(call, NUMBER_COUNT, EXACT, &out->numbers));
    return crown(call, out, pair);
}

double judge_reach(const judge *self, match earliest, double size)
{
    const champion *best = &self->best;
    double reach = match_precedes(earliest, best->pair) ? best->ceiling : best->later_ceiling;
    if (!self->sets->is_faithful && reach >= 0) {
        /* Rounding moves a point by 2^-53 of its size. The other point's size is at most this one's
         * plus their distance, and the relative slack covers that part. */
        const double length = sqrt(reach) + 2 * DOUBLE_ROUNDING * size;
        reach = length * length;
    }
    return reach * (1 + RELATIVE_SLACK) + UNDERFLOW_SLACK;
}

kdelb_status judge_offer(scope *call, judge *self, match pair)
{
    const point_sets *sets = self->sets;
    if (match_equals(pair, self->best.pair)) {
        return KDELB_OK;
    }
    double size = 0;
    for (size_t col = 0; !sets->is_faithful && col < sets->dim; col++) {
        size += fabs(sets->working_x[pair.i * sets->dim + col]);
    }
    const double distance = working_distance(sets, pair);
    if (distance > judge_reach(self, pair, size)) {
        return KDELB_OK;
    }
    int sign = -1;
    const double surely_less = self->best.ceiling * (1 - 4 * RELATIVE_SLACK) - 4 * UNDERFLOW_SLACK;
    if (!sets->is_faithful || distance >= surely_less) {
        TRY(compare_with_best(call, self, pair, &sign));
    }
    if (sign < 0 || (sign == 0 && match_precedes(pair, self->best.pair))) {
        return crown(call, self, pair);
    }
    return KDELB_OK;
}
