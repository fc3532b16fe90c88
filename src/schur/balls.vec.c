/* A ring of balls: centres in twice double's precision, with radii that enclose every error. It
 * proves a value of any signs that cancels by less than about 60 bits. */
#include "lib/call/memory.h"
#include "src/schur/lanes.h"

/* An operation errs by at most this share of its terms' sizes: under 16 squared roundings for a sum
 * with a product, and under 32 for a quotient. */
static const double BALL_ROUNDING = 0x1p-100;
/* Covers all that underflow can lose in one operation. */
static const double UNDERFLOW_LOSS = 0x1p-1000;
/* Covers the roundings in a radius, and the low parts that its formula leaves out. */
static const double RADIUS_SLACK = 1 + 0x1p-48;

/* An overflow leaves a radius that is infinite or NaN, and so does all that follows from it. */
typedef struct ball {
    vec_pair centre;
    vec radius;
} ball;

SPECIALISED void finish(number *out, vec_pair centre, vec inherited, vec size)
{
    centre = pair_normalised(centre);
    const vec own =
        vec_fma(size + vec_abs(centre.high), vec_all(BALL_ROUNDING), vec_all(UNDERFLOW_LOSS));
    *(ball *)out = (ball){centre, (inherited + own) * RADIUS_SLACK};
}

SPECIALISED vec product_radius(const ball *x, const ball *y)
{
    return vec_fma(vec_abs(x->centre.high), y->radius,
                   x->radius * (vec_abs(y->centre.high) + y->radius));
}

/* Formulas set no integer too long for a double while they have at most MOST_VECTOR_CELLS. */
static void set_integer(number *out, int64_t x)
{
    *(ball *)out = (ball){pair_all((double)x), {0}};
}

static void set(number *out, const number *x)
{
    *(ball *)out = *(const ball *)x;
}

static void subtract(number *out, const number *left, const number *right)
{
    const ball *x = (const ball *)left;
    const ball *y = (const ball *)right;
    finish(out, pair_sum(x->centre, pair_scaled(y->centre, vec_all(-1))), x->radius + y->radius,
           vec_abs(x->centre.high));
}

static void multiply(number *out, const number *left, const number *right)
{
    const ball *x = (const ball *)left;
    const ball *y = (const ball *)right;
    finish(out, pair_product(x->centre, y->centre), product_radius(x, y), (vec){0});
}

/* Refuses a divisor that is not tame, or whose radius passes half its size. */
static void divide(number *out, const number *left, const number *right)
{
    const ball *x = (const ball *)left;
    const ball *y = (const ball *)right;
    const vec_pair quotient = pair_quotient(x->centre, y->centre);
    const vec divisor = vec_abs(y->centre.high);
    const vec spread = vec_fma(vec_abs(quotient.high), y->radius, x->radius + UNDERFLOW_LOSS);
    const vec_bits is_safe =
        (vec_bits)((divisor > 2 * y->radius + LEAST_TAME) & (divisor < GREATEST_TAME));
    finish(out, quotient, vec_blend(is_safe, spread / (divisor - y->radius), vec_all(INFINITY)),
           (vec){0});
}

static void add_product(number *out, const number *left, const number *right, bool is_negated)
{
    const ball *sum = (const ball *)out;
    const ball *x = (const ball *)left;
    const ball *y = (const ball *)right;
    vec_pair term = pair_product(x->centre, y->centre);
    if (is_negated) {
        term = (vec_pair){-term.high, -term.low};
    }
    finish(out, pair_sum(sum->centre, term), sum->radius + product_radius(x, y),
           vec_abs(term.high));
}

/* Lanes cannot exchange rows apart, so a small pivot fails its own lane. */
static const ring BALLS = {.size = sizeof(ball),
                           .set_integer = set_integer,
                           .set = set,
                           .subtract = subtract,
                           .multiply = multiply,
                           .divide = divide,
                           .add_product = add_product,
                           .determinant = schur_gaussian_determinant};

/* Loads the variables, scaled by the 2^-exponent that brings the largest nearest to 1. */
static vec_bits load(const packed *x, const size_t starts[LANES], ball *variables)
{
    vec largest = vec_all(LEAST_TAME);
    for (size_t k = 0; k < x->cols; k++) {
        variables[k].centre = pair_gather(x->values, x->residuals, starts, k);
        largest = vec_max(largest, vec_abs(variables[k].centre.high));
    }
    vec_bits exponent = {0};
    const vec scale =
        lanes_unit_scale(vec_min(largest, vec_all(GREATEST_TAME)) * M_SQRT2, &exponent);
    for (size_t k = 0; k < x->cols; k++) {
        finish((number *)&variables[k], pair_scaled(variables[k].centre, scale), (vec){0},
               (vec){0});
    }
    return exponent;
}

kdelb_status VECTOR_NAME(schur_balls)(scope *call, const vector_route *route, const size_t *rows,
                                      size_t count, estimate *out)
{
    const size_t variables = route->x->cols;
    ball *x = NULL;
    ALLOCATE(call, x, variables + 1 + route->plan.load.numbers);
    ball *value = x + variables;
    const instance problem = {route->form, variables, (number *)x, NULL};
    for (size_t first = 0; first < count; first += LANES) {
        size_t starts[LANES];
        lanes_find(route->x, rows + first, count - first, starts);
        vec_bits exponent = load(route->x, starts, x) * (uint64_t)route->form.cells;
        TRY(schur_follow(call, &route->plan, &BALLS, problem, (number *)(value + 1),
                         (number *)value));
        const vec size = vec_abs(value->centre.high);
        const vec error = vec_select((size > LEAST_TAME) & (size < GREATEST_TAME),
                                     value->radius / size, vec_all(INFINITY));
        const vec scale = lanes_unit_scale(size, &exponent);
        lanes_store(pair_scaled(value->centre, scale), exponent, error, out + first);
    }
    memory_free(call, x);
    return KDELB_OK;
}
