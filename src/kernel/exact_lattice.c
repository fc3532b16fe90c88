#include "src/kernel/exact_lattice.h"

#include <stdlib.h>

#include "lib/array/element.h"
#include "lib/call/memory.h"
#include "lib/call/parallel.h"
#include "lib/exact/reals.h"

enum {
    MOST_LEVELS = 1 << 20,
    GREATEST_COORDINATE = 1 << 13,
    LEAST_PAIRS_PER_LEVEL = 4,
    LEAST_PAIRS = 64,
    /* Keeps the rationals short. */
    GREATEST_EXPONENT = 4096,
    POINTS_PER_POLL = 1 << 14
};

/* The numbers have bits to spare for every element, so that each operation is exact or says not. */
typedef struct search {
    kdelb_array arrays[2]; /* the sources, then the targets */
    row_list rows[2];
    mpfr_ptr origin, apart, step, scratch, other;
    int16_t *coordinates; /* of both sets; those not yet found are zero */
    size_t count;
    long extent; /* the greatest size among them */
} search;

/* Reading rounds to odd, so a value that leaves the last bit clear is exact. */
static bool read_exactly(const search *state, size_t set, size_t position, size_t axis,
                         mpfr_ptr out)
{
    element_read(state->arrays[set], row_at(state->rows[set], position), axis, out);
    return mpfr_zero_p(out) ||
           (mpfr_min_prec(out) < mpfr_get_prec(out) && labs(mpfr_get_exp(out)) < GREATEST_EXPONENT);
}

static bool is_constant(const search *state, size_t set, size_t axis, mpfr_ptr value)
{
    bool is_same = read_exactly(state, set, 0, axis, value);
    for (size_t i = 1; is_same && i < state->rows[set].count; i++) {
        is_same = read_exactly(state, set, i, axis, state->scratch) &&
                  mpfr_equal_p(state->scratch, value);
    }
    return is_same;
}

/* The whole number nearest x / step, if that is a coordinate. */
static bool count_steps(mpfr_srcptr x, mpfr_srcptr step, long *out)
{
    long above = 0;
    long below = 0;
    const double ratio =
        mpfr_get_d_2exp(&above, x, MPFR_RNDN) / mpfr_get_d_2exp(&below, step, MPFR_RNDN);
    const double steps = round(scalbln(ratio, above - below));
    *out = fabs(steps) <= GREATEST_COORDINATE ? (long)steps : 0;
    return fabs(steps) <= GREATEST_COORDINATE;
}

/* Makes the step divide `apart` too, by Euclid's algorithm, and rescales what was found. */
static bool refine_step(search *state)
{
    mpfr_ptr larger = state->scratch;
    mpfr_ptr smaller = state->other;
    long factor = 1;
    mpfr_set(larger, state->apart, MPFR_RNDN);
    mpfr_set(smaller, state->step, MPFR_RNDN);
    while (!mpfr_zero_p(smaller)) {
        if (!count_steps(state->step, smaller, &factor) ||
            mpfr_remainder(larger, larger, smaller, MPFR_RNDN) != 0) {
            return false;
        }
        mpfr_swap(larger, smaller);
    }
    mpfr_set(state->step, larger, MPFR_RNDN);
    state->extent *= labs(factor);
    for (size_t i = 0; state->extent <= GREATEST_COORDINATE && i < state->count; i++) {
        state->coordinates[i] = (int16_t)(state->coordinates[i] * factor);
    }
    return state->extent <= GREATEST_COORDINATE && labs(factor) > 1;
}

static bool place_point(search *state, size_t set, size_t position, size_t axis, int16_t *out)
{
    if (!read_exactly(state, set, position, axis, state->apart) ||
        mpfr_sub(state->apart, state->apart, state->origin, MPFR_RNDN) != 0) {
        return false;
    }
    if (mpfr_zero_p(state->apart)) {
        return true;
    }
    if (mpfr_zero_p(state->step)) {
        mpfr_set(state->step, state->apart, MPFR_RNDN);
    }
    long steps = mpfr_sgn(state->apart) * mpfr_sgn(state->step);
    while (mpfr_cmpabs(state->apart, state->step) != 0) {
        if (!count_steps(state->apart, state->step, &steps)) {
            return false;
        }
        if (mpfr_mul_si(state->scratch, state->step, steps, MPFR_RNDN) == 0 &&
            mpfr_equal_p(state->scratch, state->apart)) {
            break;
        }
        if (!refine_step(state)) {
            return false;
        }
        steps = mpfr_sgn(state->apart) * mpfr_sgn(state->step);
    }
    state->extent = labs(steps) > state->extent ? labs(steps) : state->extent;
    *out = (int16_t)steps;
    return true;
}

/* Adds to `total` what a difference contributes to u. */
static void add_distance(const kdelb_kernel *kernel, mpfr_srcptr from, mpfr_srcptr to,
                         interval *total, interval *scratch)
{
    interval_set_mpfr(scratch, to);
    interval_set_mpfr(scratch + 1, from);
    interval_subtract(scratch, scratch, scratch + 1);
    (kernel->family->geometry == GEOMETRY_MANHATTAN ? interval_abs : interval_square)(scratch,
                                                                                      scratch);
    interval_multiply_double(scratch, scratch, kernel->scale);
    interval_add(total, total, scratch);
}

static kdelb_status place_axes(scope *call, const frame *space, search *state, exact_lattice *out,
                               bool *is_found)
{
    const lattice_points *sets[] = {&out->sources, &out->targets};
    interval *scratch = out->unit + 1;
    size_t kept = 0;
    *is_found = true;
    for (size_t axis = 0; *is_found && axis < space->dim; axis++) {
        if (is_constant(state, 0, axis, state->origin) &&
            is_constant(state, 1, axis, state->apart)) {
            add_distance(&space->given, state->origin, state->apart, out->base, scratch);
            continue;
        }
        for (size_t set = 0; set < 2; set++) {
            int16_t *column = sets[set]->coordinates + kept * sets[set]->count;
            for (size_t i = 0; *is_found && i < sets[set]->count; i++) {
                *is_found = place_point(state, set, i, axis, &column[i]);
                if (i % POINTS_PER_POLL == 0) {
                    TRY(scope_poll(call));
                }
            }
        }
        kept++;
    }
    out->sources.dim = out->targets.dim = kept;
    mpfr_set_zero(state->origin, 1);
    add_distance(&space->given, state->origin, state->step, out->unit, scratch);
    return KDELB_OK;
}

kdelb_status exact_lattice_find(scope *call, const pairing *pairs, row_list rows,
                                exact_lattice *out)
{
    const frame *space = pairs->frame;
    const kdelb_array sources = pairs->sources->given;
    const double pair_count = (double)sources.rows * (double)rows.count;
    *out = (exact_lattice){.is_squared = space->given.family->geometry == GEOMETRY_EUCLIDEAN};
    if (space->given.family->geometry == GEOMETRY_DOT || space->covariance.type != KDELB_NONE ||
        pair_count < LEAST_PAIRS) {
        return KDELB_OK;
    }
    const size_t mark = memory_mark(call);
    search state = {.arrays = {sources, pairs->targets->given},
                    .rows = {{.count = sources.rows}, rows},
                    .count = (sources.rows + rows.count) * space->dim};
    const size_t bits = size_max(kdelb_array_bits(sources), kdelb_array_bits(state.arrays[1]));
    TRY(reals_new(call, 5, size_max(bits, 63) + 64, &state.origin));
    TRY(intervals_new(call, 4, EXACT, &out->base));
    ALLOCATE_ZEROED(call, state.coordinates, state.count);
    state.apart = state.origin + 1;
    state.step = state.origin + 2;
    state.scratch = state.origin + 3;
    state.other = state.origin + 4;
    out->unit = out->base + 1;
    out->sources = (lattice_points){state.coordinates, sources.rows, 0};
    out->targets = (lattice_points){state.coordinates + sources.rows * space->dim, rows.count, 0};
    bool is_found = false;
    TRY(place_axes(call, space, &state, out, &is_found));
    const double levels =
        is_found ? lattice_reach(out->targets, out->sources, out->is_squared) + 1 : INFINITY;
    if (levels <= lesser(MOST_LEVELS, pair_count / LEAST_PAIRS_PER_LEVEL)) {
        out->levels = (size_t)levels;
    } else {
        memory_release(call, mark);
    }
    return KDELB_OK;
}
