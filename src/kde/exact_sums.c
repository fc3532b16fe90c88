#include "src/kde/exact_sums.h"

#include "lib/array/element.h"
#include "lib/call/memory.h"

enum {
    SOURCES_PER_POLL = 64,
    /* Exponents within 2^40 of the shift are safe in MPFR's range, which ends at 2^62. */
    SHIFT_EXPONENT = 40
};

kdelb_status exact_sums_new(scope *call, const exact_job *work, size_t bits, exact_sums *out)
{
    static const shortcuts NO_SHORTCUTS = {.has_negative_weights = true};
    *out = (exact_sums){.quick = bits == work->first.bits ? &work->first : &NO_SHORTCUTS,
                        .count = work->query->out.cols};
    out->has_signs = work->task->slope || out->quick->has_negative_weights;
    TRY(intervals_new(call, 2 * out->count + 6 + FAMILY_SCRATCH, bits, &out->values));
    out->sizes = out->values + out->count;
    out->kernel_total = out->sizes + out->count;
    out->weight_total = out->kernel_total + 1;
    out->shift = out->kernel_total + 2;
    out->term = out->kernel_total + 3;
    out->weight = out->kernel_total + 4;
    out->one = out->kernel_total + 5;
    out->scratch = out->kernel_total + 6;
    interval_set_integer(out->one, 1);
    if (out->quick->level_values) {
        return KDELB_OK;
    }
    TRY(exact_pair_new(call, &work->task->pairs, &work->metric, bits, work->profile_type,
                       &out->pair));
    out->pair.needs_apart = work->task->slope != NULL;
    out->pair.sources_end = work->oracle->sources.given.rows;
    return out->quick->sources.coordinates
               ? exact_pair_share_sources(call, &out->pair, &out->quick->sources)
               : KDELB_OK;
}

/* Turns the pair's factor into its value over exp(shift), moving the shift if it must. */
static void apply_exponent(exact_sums *sums)
{
    interval *above = sums->scratch;
    const interval *exponent = sums->pair.exponent;
    if (sums->is_shifted) {
        interval_subtract(above, exponent, sums->shift);
        exponent = above;
    }
    const long size = interval_exponent(exponent);
    if (size > SHIFT_EXPONENT && !exponent->is_exact &&
        (!sums->has_term || !interval_at_most(exponent, 0))) {
        interval_negate(above, exponent);
        interval_exp(above, above);
        for (size_t i = 0; sums->has_term && i <= 2 * sums->count; i++) {
            interval_multiply(&sums->values[i], &sums->values[i], above);
        }
        interval_set(sums->shift, sums->pair.exponent);
        sums->is_shifted = true;
    } else if (size != -HUGE_EXPONENT) {
        exp_table_apply(sums->quick->exponentials, above, exponent);
        interval_multiply(sums->pair.factor, sums->pair.factor, above);
    }
    sums->has_term = true;
}

static void add_term(exact_sums *sums, size_t index, const interval *term)
{
    interval_add(&sums->values[index], &sums->values[index], term);
    if (sums->has_signs) {
        interval_abs(sums->scratch + 1, term);
        interval_add(&sums->sizes[index], &sums->sizes[index], sums->scratch + 1);
    }
}

/* Adds the weighted value in `term` along each axis of x - y, or along its signs. */
static void add_gradient_terms(const frame *space, exact_sums *sums, size_t col,
                               const interval *term)
{
    for (size_t axis = 0; axis < space->dim; axis++) {
        const interval *apart = &sums->pair.apart[axis];
        if (space->given.family->geometry != GEOMETRY_MANHATTAN) {
            interval_multiply(sums->scratch, term, apart);
        } else {
            const int sign = interval_is_zero(apart) ? 0 : interval_at_least(apart, 0) ? 1 : -1;
            interval_multiply_double(sums->scratch, term, sign);
        }
        add_term(sums, col * space->dim + axis, sums->scratch);
    }
}

/* Null for a weight of 1. */
static const interval *weight_of(const weight_table *weights, exact_sums *sums, size_t source,
                                 size_t col)
{
    if (weights->given.type == KDELB_NONE) {
        return NULL;
    }
    if (sums->quick->weights) {
        return &sums->quick->weights[source * weights->given_columns + col];
    }
    element_enclose(weights->given, source, col, sums->weight);
    return sums->weight;
}

static void add_value(const exact_job *work, exact_sums *sums, size_t source, const interval *value)
{
    const problem *task = work->task;
    if (work->query->output == KDELB_OUTPUT_MEAN) {
        interval_add(sums->kernel_total, sums->kernel_total, value);
    }
    for (size_t col = 0; col < task->weights->given_columns; col++) {
        const interval *weight = weight_of(task->weights, sums, source, col);
        if (weight && interval_is_zero(weight)) {
            continue;
        }
        if (weight) {
            interval_multiply(sums->term, value, weight);
        }
        if (task->slope) {
            add_gradient_terms(task->pairs.frame, sums, col, weight ? sums->term : value);
        } else {
            add_term(sums, col, weight ? sums->term : value);
        }
    }
}

static kdelb_status add_source(scope *call, const exact_job *work, exact_sums *sums, size_t target,
                               size_t source)
{
    const problem *task = work->task;
    const interval *weight = NULL;
    bool matters = work->query->output == KDELB_OUTPUT_MEAN;
    for (size_t col = 0; !matters && col < task->weights->given_columns; col++) {
        weight = weight_of(task->weights, sums, source, col);
        matters = !weight || !interval_is_zero(weight);
    }
    if (!matters) {
        return KDELB_OK;
    }
    if (work->oracle->is_density) {
        interval_add(sums->weight_total, sums->weight_total, weight ? weight : sums->one);
    }
    TRY(exact_pair_evaluate(call, &sums->pair, &work->profile, target, source));
    if (!interval_is_zero(sums->pair.factor) && !(task->slope && interval_is_zero(sums->pair.u))) {
        apply_exponent(sums);
        add_value(work, sums, source, sums->pair.factor);
    }
    return KDELB_OK;
}

/* Sources of equal weight at one level of a lattice make a single term. */
static kdelb_status add_by_level(scope *call, const exact_job *work, exact_sums *sums,
                                 const uint32_t *levels, size_t left_out)
{
    const exact_lattice *lattice = &sums->quick->lattice;
    uint32_t *tally = NULL;
    ALLOCATE_ZEROED(call, tally, lattice->levels);
    for (size_t source = 0; source < lattice->sources.count; source++) {
        tally[levels[source]] += source != left_out;
    }
    for (size_t level = 0; level < lattice->levels; level++) {
        if (tally[level] > 0) {
            interval_set_integer(sums->term, tally[level]);
            interval_multiply(sums->term, sums->term, &sums->quick->level_values[level]);
            add_value(work, sums, 0, sums->term);
        }
    }
    return KDELB_OK;
}

kdelb_status exact_sums_add(scope *call, const exact_job *work, exact_sums *sums, size_t position)
{
    const size_t row = row_at(work->rows, position);
    const size_t left_out = work->task->leaves_one_out ? row : SIZE_MAX;
    const size_t count = work->oracle->sources.given.rows;
    const exact_lattice *lattice = &sums->quick->lattice;
    uint32_t *levels = NULL;
    if (sums->quick->level_values) {
        ALLOCATE(call, levels, count);
        CPU_SELECT(lattice_distances)
        (lattice->targets, position, lattice->sources, lattice->is_squared, levels);
        if (work->task->weights->given.type == KDELB_NONE && lattice->levels <= count) {
            return add_by_level(call, work, sums, levels, left_out);
        }
    }
    for (size_t source = 0; source < count; source++) {
        if (source != left_out && levels) {
            add_value(work, sums, source, &sums->quick->level_values[levels[source]]);
        } else if (source != left_out) {
            TRY(add_source(call, work, sums, row, source));
        }
        if (source % SOURCES_PER_POLL == SOURCES_PER_POLL - 1) {
            TRY(scope_poll(call));
        }
    }
    return KDELB_OK;
}
