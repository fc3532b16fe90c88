#include "src/kde/shortcuts.h"

#include "lib/array/element.h"
#include "lib/call/memory.h"

enum {
    /* No one shortcut takes more than this fraction of the memory that is left. */
    MEMORY_SHARE = 4,
    /* Beside a pair in plain intervals. */
    ROUNDED_SPEEDUP = 6
};

static const double SECONDS_PER_TARGET = 3e-6;
static const double SECONDS_PER_LATTICE_AXIS = 0.05e-9;
static const double SECONDS_PER_TALLY = 1e-9;
static const double SECONDS_PER_WEIGHT = 100e-9;

/* Whether there is room for this many plain numbers. */
static bool has_room(const scope *call, double numbers, size_t bits)
{
    const double each = sizeof(mpfr_t) + sizeof(mp_limb_t) + (double)bits / CHAR_BIT;
    return numbers * each < (double)memory_available(call) / MEMORY_SHARE;
}

static kdelb_status enclose_weights(scope *call, const weight_table *weights, shortcuts *out)
{
    const size_t count = weights->given.rows * weights->given_columns;
    interval *values = NULL;
    out->has_negative_weights = weights->given.type != KDELB_NONE;
    if (weights->given.type == KDELB_NONE || out->bits == EXACT ||
        !has_room(call, 3 * (double)count, out->bits)) {
        return KDELB_OK;
    }
    TRY(intervals_new(call, count, out->bits, &values));
    out->has_negative_weights = false;
    for (size_t at = 0; at < count; at++) {
        TRY(at % 4096 == 0 ? scope_poll(call) : KDELB_OK);
        element_enclose(weights->given, at / weights->given_columns, at % weights->given_columns,
                        &values[at]);
        out->has_negative_weights |= mpfr_sgn(values[at].low) < 0;
    }
    out->weights = values;
    return KDELB_OK;
}

static kdelb_status tabulate_lattice(scope *call, const problem *task, exact_pair *pair,
                                     row_list rows, shortcuts *out)
{
    const double points = (double)task->pairs.sources->given.rows + (double)rows.count;
    if (task->slope || !has_room(call, points * (double)task->pairs.frame->dim / 16, 0)) {
        return KDELB_OK;
    }
    const size_t mark = memory_mark(call);
    TRY(exact_lattice_find(call, &task->pairs, rows, &out->lattice));
    const double levels = (double)out->lattice.levels;
    if (levels > 0 && has_room(call, 3 * levels, out->bits == EXACT ? 4096 : out->bits)) {
        TRY(exact_pair_tabulate(call, pair, &out->lattice, &out->level_values));
    }
    if (!out->level_values) {
        memory_release(call, mark);
    }
    return KDELB_OK;
}

kdelb_status shortcuts_new(scope *call, const problem *task, const exact_metric *metric,
                           kdelb_type result_type, row_list rows, size_t bits, shortcuts *out)
{
    const frame *space = task->pairs.frame;
    const double sources = (double)task->pairs.sources->given.rows;
    double pair_seconds = exact_pair_seconds(space->dim, bits);
    exact_pair pair;
    *out = (shortcuts){.bits = bits};
    TRY(exact_pair_new(call, &task->pairs, metric, bits, result_type, &pair));
    TRY(enclose_weights(call, task->weights, out));
    TRY(tabulate_lattice(call, task, &pair, rows, out));
    if (out->level_values) {
        pair_seconds = SECONDS_PER_LATTICE_AXIS * (double)space->dim +
                       (out->weights ? SECONDS_PER_WEIGHT : SECONDS_PER_TALLY);
    } else if (bits != EXACT && sources > 0) {
        TRY(kernel_tabulate_exp(call, &space->given, bits, sources * (double)rows.count,
                                &out->exponentials));
        /* Rounding a source costs about as much as one pair in intervals. */
        if (rows.count > 1 && has_room(call, sources * (double)(space->dim + 1), bits)) {
            TRY(exact_pair_round_sources(call, &pair, &out->sources));
            pair_seconds /= ROUNDED_SPEEDUP;
        }
    }
    out->target_seconds = SECONDS_PER_TARGET + sources * pair_seconds;
    return KDELB_OK;
}
