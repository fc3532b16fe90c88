/* Each lane holds a different point, or a different source node. Sums run from the highest degree
 * down, so that the large terms meet few roundings. */
#include "src/kde/engines/multipole/terms.h"

#include "lib/vector/wide.h"

enum {
    /* A lane's partial sums are set aside this often, however many equal points a leaf has. */
    POINTS_PER_PARTIAL_SUM = 32 * LANES,
    TERMS_TOGETHER = 8
};

/* Offsets from the centre, times `gain`, of the points from `start` on. The last one repeats. */
SPECIALISED void load_offsets(size_t dim, const cluster *points, size_t start, double gain,
                              vec offsets[MOST_AXES])
{
    size_t rows[LANES];
    for (size_t lane = 0; lane < LANES; lane++) {
        rows[lane] = size_min(start + lane, points->count - 1) * dim;
    }
    for (size_t axis = 0; axis < dim; axis++) {
        offsets[axis] = (wide_gather(points->points + axis, rows) - points->centre[axis]) * gain;
    }
}

SPECIALISED vec load_weights(strided weights, size_t start, size_t count)
{
    if (weights.stride == 0 && start + LANES <= count) {
        return vec_all(*weights.values);
    }
    vec weight = {0};
    for (size_t lane = 0; lane < LANES && start + lane < count; lane++) {
        weight[lane] = *strided_row(weights, start + lane);
    }
    return weight;
}

static double power_sum(size_t dim, const cluster *sources, strided masses, size_t power)
{
    vec total = {0};
    for (size_t start = 0; start < sources->count; start += LANES) {
        vec offsets[MOST_AXES] = {0};
        load_offsets(dim, sources, start, sources->stretch, offsets);
        vec square = offsets[0] * offsets[0] + offsets[1] * offsets[1] + offsets[2] * offsets[2];
        vec part = load_weights(masses, start, sources->count);
        for (size_t left = power; left > 0; left /= 2) {
            part *= left % 2 ? square : vec_all(1);
            square *= square;
        }
        total += part;
    }
    return vec_sum(total);
}

/* Sets the first `count` monomials (gain (x - centre))^a / a!, times `first`. */
SPECIALISED void set_monomials(const term_table *table, size_t count, const cluster *points,
                               size_t start, double gain, vec first, vec *monomials)
{
    vec offsets[MOST_AXES];
    load_offsets(table->dim, points, start, gain, offsets);
    vec steps[MOST_AXES][MOST_EXPANSION_ORDER];
    for (size_t axis = 0; axis < table->dim; axis++) {
        for (size_t power = 1; power < table->order; power++) {
            steps[axis][power] = offsets[axis] * (1 / (double)power);
        }
    }
    monomials[0] = first;
    for (size_t at = 1; at < count; at++) {
        const term *own = &table->terms[at];
        monomials[at] = monomials[own->lower[own->axis]] * steps[own->axis][own->powers[own->axis]];
    }
}

static void gather(const term_table *table, const cluster *sources, strided weights,
                   double *moments, double *scratch)
{
    const size_t count = table->below[table->order];
    vec *monomials = (vec *)scratch;
    vec *partial = monomials + count;
    twofold *totals = (twofold *)(partial + count);
    memset(totals, 0, count * sizeof *totals);
    for (size_t piece = 0; piece < pieces_of(sources->count, POINTS_PER_PARTIAL_SUM); piece++) {
        const span some = piece_at(sources->count, POINTS_PER_PARTIAL_SUM, piece);
        memset(partial, 0, count * sizeof *partial);
        for (size_t start = some.first; start < some.first + some.count; start += LANES) {
            const vec weight = load_weights(weights, start, sources->count);
            set_monomials(table, count, sources, start, -sources->stretch, weight, monomials);
            for (size_t at = 0; at < count; at++) {
                partial[at] += monomials[at];
            }
        }
        for (size_t at = 0; at < count; at++) {
            accumulate(&totals[at], vec_sum(partial[at]));
        }
    }
    for (size_t at = 0; at < count; at++) {
        moments[at] = twofold_value(totals[at]);
    }
}

/* The kernel's derivatives from the radial ones, by McMurchie and Davidson's recurrence: each round
 * lowers the radial order by one and raises the degree reached by one. */
SPECIALISED void set_derivatives(const term_table *table, const batch *sources, size_t lane,
                                 size_t order, vec *cube)
{
    const recurrence_step *steps = table->steps;
    for (size_t round = 1; round <= order; round++) {
        for (size_t at = table->below[round]; at-- > 1;) {
            const recurrence_step step = steps[at];
            cube[step.place] = vec_fma(vec_load(sources->apart[step.axis] + lane),
                                       cube[step.before], step.factor * cube[step.earlier]);
        }
        cube[0] = vec_load(sources->radial[order - round] + lane);
    }
}

SPECIALISED void contract(const term_table *table, const vec *cube, const vec *moments,
                          size_t count, size_t first, size_t together, double *local)
{
    const vec *from[TERMS_TOGETHER];
    vec sums[TERMS_TOGETHER];
    UNROLL
    for (size_t i = 0; i < together; i++) {
        from[i] = cube + table->steps[first + i].place;
        sums[i] = (vec){0};
    }
    for (size_t at = count; at-- > 0;) {
        UNROLL
        for (size_t i = 0; i < together; i++) {
            sums[i] = vec_fma(from[i][table->steps[at].place], moments[at], sums[i]);
        }
    }
    UNROLL
    for (size_t i = 0; i < together; i++) {
        local[first + i] += vec_sum(sums[i]);
    }
}

/* Takes as many terms at once as there are, up to enough to hide the multiply-add's latency. */
static void contract_terms(const term_table *table, const vec *cube, const vec *moments,
                           size_t count, size_t first, size_t end, double *local)
{
    for (; first + TERMS_TOGETHER <= end; first += TERMS_TOGETHER) {
        contract(table, cube, moments, count, first, TERMS_TOGETHER, local);
    }
    UNROLL
    for (size_t together = 1; together < TERMS_TOGETHER; together++) {
        if (first + together == end) {
            contract(table, cube, moments, count, first, together, local);
        }
    }
}

static void translate(const term_table *table, const batch *sources, const double *moments,
                      size_t columns, size_t order, size_t local_order, double *locals,
                      double *scratch)
{
    const size_t whole = table->below[table->order];
    vec *cube = (vec *)scratch;
    vec *gathered = cube + table->cube_size;
    for (size_t lane = 0; lane < sources->count; lane += LANES) {
        set_derivatives(table, sources, lane, order, cube);
        for (size_t col = 0; col < columns; col++) {
            for (size_t at = 0; at < table->below[order]; at += LANES) {
                wide_gather_square(moments + col * whole + at, sources->moments + lane,
                                   gathered + at);
            }
            for (size_t degree = 0; degree < size_min(order, local_order); degree++) {
                const size_t count = table->below[order - degree];
                contract_terms(table, cube, gathered, count, table->below[degree],
                               table->below[degree + 1], locals + col * whole);
            }
        }
    }
}

static void evaluate(const term_table *table, size_t order, const double *local,
                     const cluster *targets, double slope_gain, twofold *sums, size_t stride,
                     double *scratch)
{
    const bool is_slope = slope_gain != 0;
    const size_t count = table->below[order - is_slope];
    vec *monomials = (vec *)scratch;
    for (size_t start = 0; start < targets->count; start += LANES) {
        set_monomials(table, count, targets, start, targets->stretch,
                      vec_all(is_slope ? slope_gain : 1), monomials);
        for (size_t axis = 0; axis < (is_slope ? table->dim : 1); axis++) {
            vec sum = {0};
            for (size_t at = count; at-- > 0;) {
                sum = vec_fma(monomials[at],
                              vec_all(local[is_slope ? table->terms[at].higher[axis] : at]), sum);
            }
            for (size_t lane = 0; lane < LANES && start + lane < targets->count; lane++) {
                accumulate(&sums[(start + lane) * stride + axis], sum[lane]);
            }
        }
    }
}

const term_routines VECTOR_NAME(terms_vector) = {gather, power_sum, translate, evaluate};
