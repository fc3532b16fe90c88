#include "src/kernel/exact_pair.h"

#include "lib/array/element.h"
#include "lib/array/owned.h"
#include "lib/call/memory.h"
#include "lib/call/parallel.h"

enum {
    CUSTOM_BATCH = 128,
    /* Limits on a tabulated value: the size of its exponent, and its length if it is exact. */
    GREATEST_LEVEL_EXPONENT = 30,
    MOST_LEVEL_BITS = 4096
};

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
    *out = (exact_pair){.pairs = pairs, .target_row = SIZE_MAX, .rounded_row = SIZE_MAX};
    TRY(intervals_new(call, 2 * dim + 4 + FAMILY_SCRATCH, bits, &out->target));
    out->apart = out->target + dim;
    out->u = out->apart + dim;
    out->exponent = out->u + 1;
    out->factor = out->u + 2;
    out->scale = out->u + 3;
    out->scratch = out->u + 4;
    interval_set_double(out->scale, pairs->frame->given.scale);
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
        TRY(array_allocate(call, type, CUSTOM_BATCH, 1, bits, &out->custom_u));
        TRY(array_allocate(call, type, CUSTOM_BATCH, 1, bits, &out->custom_value));
    }
    return KDELB_OK;
}

double exact_pair_seconds(size_t dim, size_t bits)
{
    const double limbs = 2 + (double)bits / 64;
    return 0.3e-6 * (double)dim + 0.4e-6 * limbs * sqrt(limbs);
}

/* One axis of M (x - y), in `apart` or else in `term`. */
static const interval *mixed_axis(const exact_pair *pair, size_t axis, interval *term)
{
    const size_t dim = pair->pairs->frame->dim;
    const interval *along = &pair->apart[axis];
    for (size_t col = 0; pair->mixing && col < axis; col++) {
        interval_multiply(term + 1, &pair->mixing[axis * dim + col], &pair->apart[col]);
        interval_add(term, along, term + 1);
        along = term;
    }
    return along;
}

/* Sets `term` to one axis's part of the distance. */
static void distance_term(exact_pair *pair, size_t axis, interval *term)
{
    const frame *space = pair->pairs->frame;
    const interval *along = mixed_axis(pair, axis, term);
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
    interval_multiply(pair->u, pair->u, pair->scale);
}

/* Whitening is measured from the first source, so that a distant origin costs no bits. */
static void round_point(exact_pair *pair, kdelb_array points, size_t row, const rounded_points *out,
                        size_t index)
{
    const frame *space = pair->pairs->frame;
    interval *term = pair->scratch;
    for (size_t axis = 0; axis < space->dim; axis++) {
        element_enclose(points, row, axis, &pair->apart[axis]);
        if (pair->axis_weights) {
            element_enclose(pair->pairs->sources->given, 0, axis, term);
            interval_subtract(&pair->apart[axis], &pair->apart[axis], term);
        }
    }
    for (size_t axis = space->dim; pair->axis_weights && axis-- > 0;) {
        const interval *along = mixed_axis(pair, axis, term);
        interval_power(term + 1, &pair->axis_weights[axis],
                       space->given.family->geometry == GEOMETRY_MANHATTAN ? 1 : 0.5);
        interval_multiply(&pair->apart[axis], along, term + 1);
    }
    rounded_points_set(out, index, pair->apart);
}

kdelb_status exact_pair_round_sources(scope *call, exact_pair *pair, rounded_points *out)
{
    const kdelb_array sources = pair->pairs->sources->given;
    TRY(rounded_points_new(call, sources.rows, sources.cols, interval_bits(pair->u), out));
    for (size_t row = 0; row < sources.rows; row++) {
        TRY(scope_poll(call));
        round_point(pair, sources, row, out, row);
    }
    return KDELB_OK;
}

kdelb_status exact_pair_share_sources(scope *call, exact_pair *pair, const rounded_points *sources)
{
    pair->sources = sources;
    return rounded_points_new(call, 1, sources->dim, interval_bits(pair->u), &pair->rounded_target);
}

static void place(exact_pair *pair, size_t target, size_t source)
{
    if (pair->sources && target != pair->rounded_row) {
        round_point(pair, pair->pairs->targets->given, target, &pair->rounded_target, 0);
        pair->rounded_row = target;
    }
    if (pair->sources &&
        rounded_points_measure(pair->pairs->frame->given.family->geometry, &pair->rounded_target,
                               pair->sources, source, pair->u,
                               pair->needs_apart ? pair->apart : NULL, pair->scratch)) {
        interval_multiply(pair->u, pair->u, pair->scale);
    } else {
        exact_pair_place(pair, target, source);
    }
}

static kdelb_status queue_custom(scope *call, exact_pair *pair, size_t slot)
{
    if (pair->custom_u.type == KDELB_F64) {
        ((double *)pair->custom_u.data)[slot] = interval_to_double(pair->u);
        return KDELB_OK;
    }
    return element_write_interval(call, "u", pair->custom_u, slot, 0, pair->u);
}

static kdelb_status call_custom(scope *call, const exact_pair *pair, size_t count)
{
    return kernel_call_profile(call, &pair->pairs->frame->given,
                               kdelb_view(pair->custom_u.type, pair->custom_u.data, count, 1),
                               kdelb_view(pair->custom_u.type, pair->custom_value.data, count, 1));
}

static kdelb_status evaluate_custom(scope *call, exact_pair *pair, size_t target, size_t source)
{
    if (target != pair->custom_target || source - pair->custom_first >= pair->custom_count) {
        const size_t count =
            size_min(size_max(pair->sources_end, source + 1) - source, CUSTOM_BATCH);
        for (size_t slot = 0; slot < count; slot++) {
            place(pair, target, source + slot);
            TRY(queue_custom(call, pair, slot));
        }
        TRY(call_custom(call, pair, count));
        pair->custom_target = target;
        pair->custom_first = source;
        pair->custom_count = count;
    }
    element_enclose(pair->custom_value, source - pair->custom_first, 0, pair->factor);
    return KDELB_OK;
}

kdelb_status exact_pair_evaluate(scope *call, exact_pair *pair, const kdelb_kernel *profile,
                                 size_t target, size_t source)
{
    if (profile->custom) {
        return evaluate_custom(call, pair, target, source);
    }
    place(pair, target, source);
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

/* Sets `out` to the value at the pair's u, and returns whether that is of modest size. */
static bool enclose_level(exact_pair *pair, interval *out)
{
    const kdelb_kernel *kernel = &pair->pairs->frame->given;
    kernel->family->enclose(kernel, pair->u, pair->exponent, pair->factor, pair->scratch);
    if (interval_exponent(pair->exponent) > GREATEST_LEVEL_EXPONENT) {
        return false;
    }
    interval_exp(out, pair->exponent);
    interval_multiply(out, out, pair->factor);
    return !out->is_exact || interval_exact_bits(out) <= MOST_LEVEL_BITS;
}

kdelb_status exact_pair_tabulate(scope *call, exact_pair *pair, const exact_lattice *lattice,
                                 const interval **out)
{
    interval *values = NULL;
    interval *u = NULL;
    *out = NULL;
    TRY(intervals_new(call, lattice->levels, interval_bits(pair->u), &values));
    TRY(intervals_new(call, 1, EXACT, &u));
    interval_set(u, lattice->base);
    const bool is_custom = pair->pairs->frame->given.custom != NULL;
    for (size_t first = 0; first < lattice->levels; first += CUSTOM_BATCH) {
        const size_t count = size_min(lattice->levels - first, CUSTOM_BATCH);
        for (size_t slot = 0; slot < count; slot++) {
            TRY(scope_poll(call));
            interval_set(pair->u, u);
            interval_add(u, u, lattice->unit);
            if (is_custom) {
                TRY(queue_custom(call, pair, slot));
            } else if (!enclose_level(pair, &values[first + slot])) {
                return KDELB_OK;
            }
        }
        TRY(is_custom ? call_custom(call, pair, count) : KDELB_OK);
        for (size_t slot = 0; is_custom && slot < count; slot++) {
            element_enclose(pair->custom_value, slot, 0, &values[first + slot]);
        }
    }
    *out = values;
    return KDELB_OK;
}
