#include "src/potential/passes.h"

#include "lib/vector/elementary.h"

bool VECTOR_NAME(potential_in_box)(const double *x, const double *lower, const double *upper,
                                   size_t dim)
{
    uint64_t inside = 1;
    for (size_t axis = 0; axis < dim; axis++) {
        inside &= (uint64_t)(!lower || x[axis] >= lower[axis]) & (uint64_t)(x[axis] <= upper[axis]);
    }
    return inside;
}

void VECTOR_NAME(potential_centre)(const double *points, size_t count, size_t dim,
                                   const double *mean, double *restrict offsets)
{
    for (size_t point = 0; point < count; point++) {
        for (size_t axis = 0; axis < dim; axis++) {
            offsets[point * dim + axis] = points[point * dim + axis] - mean[axis];
        }
    }
}

double VECTOR_NAME(potential_diagonal_gaussian)(const double *x, const double *mean,
                                                const double *precision, size_t dim,
                                                double *gradient)
{
    vec sums = {0};
    size_t axis = 0;
    for (; axis + LANES <= dim; axis += LANES) {
        const vec offset = vec_load(x + axis) - vec_load(mean + axis);
        const vec slope = offset * vec_load(precision + axis);
        sums += offset * slope;
        if (gradient) {
            vec_store(gradient + axis, slope);
        }
    }
    double sum = vec_sum(sums);
    for (; axis < dim; axis++) {
        const double offset = x[axis] - mean[axis];
        const double slope = offset * precision[axis];
        sum += offset * slope;
        if (gradient) {
            gradient[axis] = slope;
        }
    }
    return sum / 2;
}

/* ln(1 + exp(z)) is max(z, 0) + ln(1 + e), where e = exp(-|z|). The logarithms are summed as the
 * logarithm of one product. That is held as its excess over 1, which adds only positive terms, and
 * so keeps its relative accuracy however small they are. */
typedef struct softplus_sum {
    vec linear, excess;
} softplus_sum;

/* Adds a row of a panel to the sum, and replaces each z by the derivative of its term. */
SPECIALISED void add_softplus(const exp_plan *plan, double z[PANEL], softplus_sum *sum,
                              bool wants_slopes)
{
    for (size_t col = 0; col < PANEL; col += STRIP) {
        vec e[STRIP_VECTORS];
        FOR_STRIP (v) {
            e[v] = vec_abs(vec_load(z + col + v * LANES));
        }
        strip_decay(plan, e);
        FOR_STRIP (v) {
            const vec argument = vec_load(z + col + v * LANES);
            const vec factor = e[v] + 1;
            /* In this order the maximum keeps a NaN. */
            sum->linear += vec_max(vec_all(0), argument);
            sum->excess = vec_fma(sum->excess, factor, e[v]);
            if (wants_slopes) {
                vec_store(z + col + v * LANES, vec_select(argument > 0, vec_all(1), e[v]) / factor);
            }
        }
    }
}

SPECIALISED double softplus_total(softplus_sum sum)
{
    double excess = 0;
    for (size_t lane = 0; lane < LANES; lane++) {
        excess = excess * (1 + sum.excess[lane]) + sum.excess[lane];
    }
    return vec_sum(sum.linear) + log1p(excess);
}

void VECTOR_NAME(potential_logistic_chunk)(const panels *design, span which, const double *points,
                                           size_t count, double *slopes, double *values,
                                           double *gradients)
{
    exp_plan plan = exp_plan_for(exp_polynomial_within(0), M_LOG2E);
    plan.degree = GREATEST_DEGREE;
    softplus_sum sums[PANEL_POINTS];
    memset(sums, 0, count * sizeof *sums);
    for (size_t index = 0; index < which.count; index++) {
        double *z = gradients ? slopes + index * count * PANEL : slopes;
        VECTOR_NAME(panel_product)(design, which.first + index, points, count, z, PANEL);
        const size_t cols = piece_at(design->cols, PANEL, which.first + index).count;
        for (size_t point = 0; cols < PANEL && point < count; point++) {
            for (size_t col = cols; col < PANEL; col++) {
                z[point * PANEL + col] = -INFINITY;
            }
        }
        for (size_t point = 0; point < count; point++) {
            softplus_sum sum = sums[point];
            add_softplus(&plan, z + point * PANEL, &sum, gradients != NULL);
            sums[point] = sum;
        }
    }
    for (size_t point = 0; point < count; point++) {
        values[point] += softplus_total(sums[point]);
    }
    if (gradients) {
        VECTOR_NAME(panel_transposed_product)(design, which, slopes, count, gradients);
    }
}
