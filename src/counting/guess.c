/* How many bits inverting M will cost. Only speed depends on this. */
#include "lib/call/memory.h"
#include "src/counting/nodes.h"
#include "src/counting/solver.h"

/* Slopes that double cannot tell apart are guessed to be this near, relative to the greatest. */
static const double LEAST_SEPARATION = 0x1p-60;
/* Stands for an offset of zero, which would put a row's pole on its first column. */
static const double LEAST_OFFSET = 0x1p-24;

/* log2 of the heaviest weight in the Cauchy kernel's inverse, for values `unit` times `own`. */
static double log_weight(const double *own, double unit, const double *other, double other_unit,
                         size_t size)
{
    double heaviest = -INFINITY;
    const size_t stride = 1 + size / 16;
    for (size_t l = stride / 2; l < size; l += stride) {
        double total = -(double)(size - 1) * log2(unit);
        for (size_t i = 0; i < size; i++) {
            total += log2(1 + unit * own[l] * other_unit * other[i]);
            total -= i == l ? 0 : log2(greater(fabs(own[l] - own[i]), LEAST_SEPARATION));
        }
        heaviest = greater(heaviest, total);
    }
    return heaviest;
}

/* The Cauchy kernel stands in for any other: with the same slopes, or with its poles where the rows
 * have a cusp. */
kdelb_status counting_guess_log_tau(scope *call, const kdelb_counting *m, double *out)
{
    *out = 0;
    if (m->size == 1 || (m->kernel.family->has_edge && m->kernel.scale > 1)) {
        return KDELB_OK;
    }
    const size_t mark = memory_mark(call);
    const double last = (double)m->size - 1;
    double *slopes = NULL;
    interval *slope = NULL;
    ALLOCATE(call, slopes, 2 * m->size);
    TRY(intervals_new(call, 1, EXACT, &slope));
    double *distances = slopes + m->size;
    const family_row *family = m->kernel.family;
    const bool is_about_cusp = m->has_offsets && family->is_analytic_at &&
                               !family->is_analytic_at(m->kernel.shape, (twofold){0, 0});
    double steepest = 0x1p-1000;
    for (size_t row = 0; row < m->size; row++) {
        nodes_slope(m, row, slope);
        slopes[row] = lesser(interval_to_double(slope) * last, 0x1p1000);
        if (is_about_cusp) {
            const double reach = interval_to_double(&m->alpha[row]) * last;
            slopes[row] = reach / (interval_to_double(&m->offset[row]) + LEAST_OFFSET);
        }
        steepest = greater(steepest, slopes[row]);
        distances[row] = (double)row / last;
    }
    for (size_t row = 0; row < m->size; row++) {
        slopes[row] /= steepest;
    }
    const double guess = log_weight(slopes, steepest, distances, 1, m->size) +
                         log_weight(distances, 1, slopes, steepest, m->size);
    *out = greater(guess, 0);
    memory_release(call, mark);
    return KDELB_OK;
}
