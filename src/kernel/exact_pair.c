#include "src/kernel/exact_pair.h"

#include "lib/array/element.h"
#include "lib/array/owned.h"
#include "lib/call/memory.h"
#include "lib/call/parallel.h"
#include "lib/exact/eliminate.h"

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
            interval_power(scratch, scratch, -1);
        } else {
            const twofold entry = space->map[space->is_diagonal ? axis : axis * (space->dim + 1)];
            interval_set_double(scratch, entry.high);
            interval_add_double(scratch, scratch, entry.low);
            interval_square(scratch, scratch);
        }
        interval_multiply_double(scratch, scratch, kernel->scale);
        if (kernel->family->geometry == GEOMETRY_MANHATTAN) {
            interval_multiply_double(scratch, scratch, kernel->scale);
        }
        interval_multiply(squared_determinant, squared_determinant, scratch);
    }
    interval_log(scratch, squared_determinant);
    interval_scale(scratch, scratch, -1);
    interval_subtract(out, scratch, out);
    return true;
}

static kdelb_status enclose_metric(scope *call, const exact_metric *metric, size_t bits,
                                   exact_pair *out)
{
    const size_t dim = out->pairs->frame->dim;
    const bool is_manhattan = out->pairs->frame->given.family->geometry == GEOMETRY_MANHATTAN;
    if (metric->variances) {
        TRY(intervals_new(call, dim, bits, &out->axis_weights));
        for (size_t axis = 0; axis < dim; axis++) {
            interval *weight = &out->axis_weights[axis];
            interval_set_ratio(weight, metric->variances[axis].ratio);
            interval_power(weight, weight, is_manhattan ? -0.5 : -1);
        }
    }
    if (metric->mixing) {
        TRY(intervals_new(call, dim * dim, bits, &out->mixing));
        for (size_t row = 0; row < dim; row++) {
            for (size_t col = 0; col < row; col++) {
                interval_set_ratio(&out->mixing[row * dim + col],
                                   metric->mixing[2 * dim * row + col].ratio);
            }
        }
    }
    return KDELB_OK;
}

static kdelb_status make_workspace(scope *call, const pairing *pairs, const exact_metric *metric,
                                   size_t bits, exact_pair *out)
{
    const size_t dim = pairs->frame->dim;
    *out = (exact_pair){.pairs = pairs, .target_row = SIZE_MAX};
    TRY(intervals_new(call, 2 * dim + 3 + FAMILY_SCRATCH, bits, &out->target));
    out->apart = out->target + dim;
    out->u = out->apart + dim;
    out->exponent = out->u + 1;
    out->factor = out->u + 2;
    out->scratch = out->u + 3;
    return enclose_metric(call, metric, bits, out);
}

kdelb_status exact_pair_new(scope *call, const pairing *pairs, const exact_metric *metric,
                            size_t bits, kdelb_type result_type, exact_pair *out)
{
    const kdelb_kernel *kernel = &pairs->frame->given;
    TRY(make_workspace(call, pairs, metric, bits, out));
    if (bits != EXACT) {
        ALLOCATE(call, out->rational, 1);
        TRY(make_workspace(call, pairs, metric, EXACT, out->rational));
    }
    if (kernel->custom) {
        if (result_type == KDELB_MPQ) {
            return FAIL(call, KDELB_ERROR_UNSUPPORTED, "a custom kernel has no MPQ results");
        }
        const kdelb_type type = result_type == KDELB_MPFR ? KDELB_MPFR : KDELB_F64;
        TRY(array_allocate(call, type, 1, 1, bits, &out->custom_u));
        TRY(array_allocate(call, type, 1, 1, bits, &out->custom_value));
    }
    return KDELB_OK;
}

double exact_pair_seconds(size_t dim, size_t bits)
{
    const double limbs = 2 + (double)bits / 64;
    return 0.3e-6 * (double)dim + 0.4e-6 * limbs * sqrt(limbs);
}

/* Sets `term` to one axis's part of the distance. */
static void distance_term(exact_pair *pair, size_t axis, interval *term)
{
    const frame *space = pair->pairs->frame;
    const interval *along = &pair->apart[axis];
    for (size_t col = 0; pair->mixing && col < axis; col++) {
        interval_multiply(term + 1, &pair->mixing[axis * space->dim + col], &pair->apart[col]);
        interval_add(term, along, term + 1);
        along = term;
    }
    (space->given.family->geometry == GEOMETRY_MANHATTAN ? interval_abs : interval_square)(term,
                                                                                           along);
    if (pair->axis_weights) {
        interval_multiply(term, term, &pair->axis_weights[axis]);
    }
}

/* Enclosures of two equal ratios differ by an interval about zero, however precise they are. */
static void resolve_tie(exact_pair *pair, size_t target, size_t source, size_t axis)
{
    interval *apart = &pair->apart[axis];
    if (!pair->rational || interval_at_least(apart, 0) || interval_at_most(apart, 0)) {
        return;
    }
    interval *ends = pair->rational->scratch;
    element_enclose(pair->pairs->targets->given, target, axis, &ends[0]);
    element_enclose(pair->pairs->sources->given, source, axis, &ends[1]);
    interval_subtract(&ends[0], &ends[0], &ends[1]);
    if (!ends[0].is_undefined) {
        interval_set_ratio(apart, ends[0].ratio);
    }
}

void exact_pair_place(exact_pair *pair, size_t target, size_t source)
{
    const frame *space = pair->pairs->frame;
    interval *term = pair->scratch;
    interval_set_integer(pair->u, 0);
    for (size_t axis = 0; axis < space->dim; axis++) {
        if (target != pair->target_row) {
            element_enclose(pair->pairs->targets->given, target, axis, &pair->target[axis]);
        }
        element_enclose(pair->pairs->sources->given, source, axis, term);
        if (space->given.family->geometry == GEOMETRY_DOT) {
            interval_multiply(term, &pair->target[axis], term);
        } else {
            interval_subtract(&pair->apart[axis], &pair->target[axis], term);
            resolve_tie(pair, target, source, axis);
            distance_term(pair, axis, term);
        }
        interval_add(pair->u, pair->u, term);
    }
    pair->target_row = target;
    interval_multiply_double(pair->u, pair->u, space->given.scale);
}

static kdelb_status evaluate_custom(scope *call, exact_pair *pair, const kdelb_kernel *kernel)
{
    if (pair->custom_u.type == KDELB_F64) {
        *(double *)pair->custom_u.data = interval_to_double(pair->u);
    } else {
        TRY(element_write_interval(call, "u", pair->custom_u, 0, 0, pair->u));
    }
    TRY(kernel_call_profile(call, kernel, pair->custom_u, pair->custom_value));
    element_enclose(pair->custom_value, 0, 0, pair->factor);
    return KDELB_OK;
}

kdelb_status exact_pair_evaluate(scope *call, exact_pair *pair, const kdelb_kernel *profile,
                                 size_t target, size_t source)
{
    exact_pair_place(pair, target, source);
    if (profile->custom) {
        return evaluate_custom(call, pair, profile);
    }
    profile->family->enclose(profile, pair->u, pair->exponent, pair->factor, pair->scratch);
    if (pair->factor->is_undefined && pair->rational) {
        exact_pair_place(pair->rational, target, source);
        if (!pair->rational->u->is_undefined) {
            interval_set_ratio(pair->u, pair->rational->u->ratio);
            profile->family->enclose(profile, pair->u, pair->exponent, pair->factor, pair->scratch);
        }
    }
    return KDELB_OK;
}
