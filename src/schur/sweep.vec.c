/* The column sweep, which follows from the flag-minor exchange relation of Fomin, Grigoriev and
 * Koshevoy. It has no subtraction, so it suits variables of one sign however they lie.
 *
 * With x_1 >= ... >= x_l the largest variables, it finds s / x^lambda as a product of growth
 * factors y, l for each variable k. Each column of the shape, shortest first, updates those
 * factors, and carries one number q_j for each of its cells from one variable to the next:
 *
 *     p = 1, and for j = 1 .. min(height, k - 1), with y the factor height + 1 - j:
 *         z = 1 + (x_k / x_j) q_j y;   y' = z p;   q_j' = q_j y / y';   p = y / z
 *     if k <= height: q_k = 1 / p
 *
 * Here q_j is kept multiplied by x_min(k, l) / x_j, so that one ratio serves a whole variable. No
 * ratio exceeds 1, and one that underflows is lost beside the 1 in z. */
#include "lib/call/memory.h"
#include "src/schur/lanes.h"

enum {
    STEPS_PER_POLL = 1 << 18,
    FACTORS_PER_SCALING = 8
};

/* Plain doubles are pairs whose low parts are neither computed nor stored. */
#define WIDTH (is_twofold ? 2U : 1U)

SPECIALISED vec_pair get(const vec *from, size_t index, bool is_twofold)
{
    return (vec_pair){from[index * WIDTH], is_twofold ? from[2 * index + 1] : (vec){0}};
}

SPECIALISED void put(vec *to, size_t index, vec_pair value, bool is_twofold)
{
    to[index * WIDTH] = value.high;
    if (is_twofold) {
        to[2 * index + 1] = value.low;
    }
}

SPECIALISED vec_pair times(vec_pair x, vec_pair y, bool is_twofold)
{
    return is_twofold ? pair_product(x, y) : (vec_pair){x.high * y.high, {0}};
}

SPECIALISED vec_pair over(vec_pair x, vec_pair y, bool is_twofold)
{
    return is_twofold ? pair_quotient(x, y) : (vec_pair){x.high / y.high, {0}};
}

/* For x >= 0. */
SPECIALISED vec_pair one_plus(vec_pair x)
{
    const vec sum = 1 + x.high;
    const vec error = vec_min(x.high, vec_all(1)) - (sum - vec_max(x.high, vec_all(1)));
    return (vec_pair){sum, error + x.low};
}

SPECIALISED vec_pair settled(vec_pair x, bool is_twofold)
{
    return is_twofold ? pair_settled(x) : x;
}

/* A positive number, mantissa 2^exponent. */
typedef struct ranged {
    vec_pair mantissa;
    vec_bits exponent;
} ranged;

SPECIALISED void multiply(ranged *product, vec_pair factor, bool is_twofold)
{
    const vec_pair whole = settled(times(product->mantissa, factor, is_twofold), is_twofold);
    product->mantissa = pair_scaled(whole, lanes_unit_scale(whole.high, &product->exponent));
}

/* Growth factors are about the counts of cells or variables at most, so a few at a time stay in
 * range. Were they not to, the mantissa would stay infinite or NaN, and the lane would fail. */
SPECIALISED void multiply_factors(ranged *product, const vec *factors, size_t count,
                                  bool is_twofold)
{
    for (size_t first = 0; first < count; first += FACTORS_PER_SCALING) {
        vec_pair group = get(factors, first, is_twofold);
        for (size_t i = first + 1; i < size_min(first + FACTORS_PER_SCALING, count); i++) {
            group = times(group, get(factors, i, is_twofold), is_twofold);
        }
        multiply(product, group, is_twofold);
    }
}

typedef struct sweep {
    shape form;
    size_t variables;
    vec *x, *factors, *carried;
    size_t steps_since_poll;
} sweep;

/* Loads the variables' sizes with the largest first, one for each part, and the rest in any order.
 * Returns the sign bit of a lane's variables. */
SPECIALISED vec_bits load(const sweep *work, const packed *x, const size_t starts[LANES],
                          bool is_twofold)
{
    vec least = {0};
    for (size_t k = 0; k < work->variables; k++) {
        vec_pair next = pair_gather(x->values, x->residuals, starts, k);
        least = vec_min(least, next.high);
        next = pair_abs(next);
        for (size_t i = 0; i < size_min(k, work->form.length); i++) {
            const vec_pair held = get(work->x, i, is_twofold);
            const vec_bits wins = (vec_bits)(next.high > held.high);
            put(work->x, i, pair_blend(wins, next, held), is_twofold);
            next = pair_blend(wins, held, next);
        }
        put(work->x, k, next, is_twofold);
    }
    return (vec_bits)(least < 0) << 63;
}

/* One column's update for variable k, counted from 0. */
SPECIALISED void sweep_column(vec *restrict factors, vec *restrict carried, size_t height, size_t k,
                              vec_pair ratio, bool keeps_ratio, bool is_twofold)
{
    vec_pair p = pair_all(1);
    for (size_t j = 0; j < size_min(height, k); j++) {
        const vec_pair y = get(factors, height - 1 - j, is_twofold);
        const vec_pair q = get(carried, j, is_twofold);
        const vec_pair plain = times(q, y, is_twofold);
        const vec_pair weighted = times(plain, ratio, is_twofold);
        /* Plain doubles wait on y, which the column before has only just made, so it comes last. */
        const vec_pair z = is_twofold
                               ? one_plus(weighted)
                               : (vec_pair){vec_fma(y.high, q.high * ratio.high, vec_all(1)), {0}};
        const vec_pair grown = times(z, p, is_twofold);
        const vec_pair next = over(keeps_ratio ? weighted : plain, grown, is_twofold);
        put(factors, height - 1 - j, settled(grown, is_twofold), is_twofold);
        put(carried, j, settled(next, is_twofold), is_twofold);
        if (j + 1 < height) {
            p = over(y, z, is_twofold);
        }
    }
    if (k < height) {
        put(carried, k, settled(over(pair_all(1), p, is_twofold), is_twofold), is_twofold);
    }
}

/* Takes variable k through every column, and its growth factors into the product. */
SPECIALISED void sweep_variable(const sweep *work, size_t k, vec_pair ratio, bool keeps_ratio,
                                ranged *product, bool is_twofold)
{
    const size_t length = work->form.length;
    const size_t tallest = size_min(length, work->variables - 1);
    for (size_t i = 0; i < length; i++) {
        put(work->factors, i, pair_all(1), is_twofold);
    }
    vec *carried = work->carried;
    for (size_t height = 1; height <= tallest; height++) {
        const int64_t columns = shape_part(work->form, height - 1) - shape_part(work->form, height);
        for (int64_t column = 0; column < columns; column++) {
            sweep_column(work->factors, carried, height, k, ratio, keeps_ratio, is_twofold);
            carried += height * WIDTH;
        }
        if (height == size_min(k, length)) {
            multiply_factors(product, work->factors, height, is_twofold);
        }
    }
}

/* x^lambda, by one chain of squarings for all the parts. */
SPECIALISED ranged leading_monomial(const sweep *work, bool is_twofold)
{
    ranged power = {pair_all(1), {0}};
    for (int bit = 63 - __builtin_clzll((uint64_t)work->form.parts[0]); bit >= 0; bit--) {
        power.exponent *= 2;
        multiply(&power, power.mantissa, is_twofold);
        for (size_t i = 0; i < work->form.length; i++) {
            if (work->form.parts[i] >> bit & 1) {
                multiply(&power, get(work->x, i, is_twofold), is_twofold);
            }
        }
    }
    return power;
}

SPECIALISED kdelb_status sweep_lanes(scope *call, sweep *work, const packed *x,
                                     const size_t starts[LANES], estimate *out, bool is_twofold)
{
    const size_t length = work->form.length;
    const vec_bits sign = load(work, x, starts, is_twofold);
    const vec smallest = get(work->x, length - 1, is_twofold).high;
    const vec_bits is_tame = (vec_bits)((smallest > LEAST_TAME) & (work->x[0] < GREATEST_TAME));
    ranged product = leading_monomial(work, is_twofold);
    for (size_t k = 0; k < work->variables; k++) {
        const vec_pair base = get(work->x, size_clamp(k, 1, length) - 1, is_twofold);
        const vec_pair ratio =
            settled(over(get(work->x, k, is_twofold), base, is_twofold), is_twofold);
        if (k < length) {
            sweep_variable(work, k, ratio, true, &product, is_twofold);
        } else {
            sweep_variable(work, k, ratio, false, &product, is_twofold);
        }
        work->steps_since_poll += (size_t)work->form.cells;
        if (work->steps_since_poll > STEPS_PER_POLL) {
            work->steps_since_poll = 0;
            TRY(scope_poll(call));
        }
    }
    const vec unit = (vec)((vec_bits)vec_all(1) | (work->form.cells % 2 ? sign : (vec_bits){0}));
    const vec error =
        vec_blend(is_tame & (vec_bits)(vec_abs(product.mantissa.high - 1.5) <= 0.5),
                  vec_all(sweep_error(work->form, work->variables, is_twofold)), vec_all(INFINITY));
    /* With fewer nonzero variables than parts, the value is exactly zero. */
    lanes_store(pair_select(smallest == 0, pair_all(0), pair_scaled(product.mantissa, unit)),
                product.exponent, vec_select(smallest == 0, vec_all(0), error), out);
    return KDELB_OK;
}

kdelb_status VECTOR_NAME(schur_sweep)(scope *call, const vector_route *route, const size_t *rows,
                                      size_t count, estimate *out)
{
    const bool is_twofold = route->is_twofold;
    sweep work = {.form = route->form, .variables = route->x->cols};
    const size_t cells = (size_t)shape_trimmed(work.form, work.variables).cells;
    ALLOCATE(call, work.x, (work.variables + work.form.length + cells) * WIDTH);
    work.factors = work.x + work.variables * WIDTH;
    work.carried = work.factors + work.form.length * WIDTH;
    for (size_t first = 0; first < count; first += LANES) {
        size_t starts[LANES];
        lanes_find(route->x, rows + first, count - first, starts);
        TRY(is_twofold ? sweep_lanes(call, &work, route->x, starts, out + first, true)
                       : sweep_lanes(call, &work, route->x, starts, out + first, false));
    }
    memory_free(call, work.x);
    return KDELB_OK;
}
