/* A frame's covariance, factored exactly, and the normalisation that follows from it. */
#include "lib/array/element.h"
#include "lib/call/parallel.h"
#include "lib/exact/eliminate.h"
#include "src/kernel/exact_pair.h"

kdelb_status exact_metric_new(scope *call, const frame *space, exact_metric *out)
{
    *out = (exact_metric){0};
    const kdelb_array covariance = space->covariance;
    const size_t dim = space->dim;
    if (covariance.type == KDELB_NONE) {
        return KDELB_OK;
    }
    interval *variances = NULL;
    TRY(intervals_new(call, dim, EXACT, &variances));
    out->variances = variances;
    if (space->is_diagonal) {
        for (size_t axis = 0; axis < dim; axis++) {
            element_enclose(covariance, 0, covariance.cols > 1 ? axis : 0, &variances[axis]);
        }
        return KDELB_OK;
    }
    if (dim > MOST_EXACT_COVARIANCE_DIMENSIONS) {
        return FAIL(call, KDELB_ERROR_LIMIT,
                    "this accuracy needs multiprecision, which takes a full covariance in at most "
                    "%d dimensions, not %zu",
                    MOST_EXACT_COVARIANCE_DIMENSIONS, dim);
    }
    /* Eliminating on [H | I] leaves [V M^-T | M]. */
    interval *table = NULL;
    TRY(intervals_new(call, 2 * dim * dim, EXACT, &table));
    for (size_t row = 0; row < dim; row++) {
        for (size_t col = 0; col < dim; col++) {
            element_enclose(covariance, size_max(row, col), size_min(row, col),
                            &table[2 * dim * row + col]);
        }
        interval_set_integer(&table[2 * dim * row + dim + row], 1);
    }
    TRY(eliminate(call, table, dim, 2 * dim, &variances[0]));
    for (size_t axis = 0; axis < dim; axis++) {
        interval_set(&variances[axis], &table[2 * dim * axis + axis]);
    }
    out->mixing = table + dim;
    return KDELB_OK;
}

bool frame_log_peak(const frame *space, const exact_metric *metric, interval *out,
                    interval *scratch)
{
    const kdelb_kernel *kernel = &space->given;
    if (!kernel->family->log_volume ||
        !kernel->family->log_volume(kernel->shape, space->dim, out, scratch)) {
        return false;
    }
    /* The volume shrinks by the determinant of the map, and by the stretch on each axis. */
    interval *squared_determinant = scratch + 1;
    interval_set_integer(squared_determinant, 1);
    for (size_t axis = 0; axis < space->dim; axis++) {
        if (metric) {
            interval_set_ratio(scratch, metric->variances[axis].ratio);
        } else {
            const twofold entry = space->map[space->is_diagonal ? axis : axis * (space->dim + 1)];
            interval_set_double(scratch, entry.high);
            interval_add_double(scratch, scratch, entry.low);
        }
        interval_multiply(squared_determinant, squared_determinant, scratch);
    }
    interval_power(squared_determinant, squared_determinant, metric ? -1 : 2);
    const double scales_per_axis = kernel->family->geometry == GEOMETRY_MANHATTAN ? 2 : 1;
    interval_set_double(scratch, kernel->scale);
    interval_power(scratch, scratch, scales_per_axis * (double)space->dim);
    interval_multiply(squared_determinant, squared_determinant, scratch);
    interval_log(scratch, squared_determinant);
    interval_scale(scratch, scratch, -1);
    interval_subtract(out, scratch, out);
    return true;
}
