/* Exact elimination, and the proof that a rational matrix is singular. */
#include "lib/call/memory.h"
#include "lib/exact/eliminate.h"
#include "lib/exact/modular.h"
#include "src/counting/solver.h"

typedef struct rational_system {
    size_t size;
    interval *entries; /* row by row */
} rational_system;

static kdelb_status take_row(scope *call, const void *shared, size_t row, interval *values)
{
    (void)call;
    const rational_system *system = shared;
    for (size_t p = 0; p < system->size; p++) {
        interval_set(&system->entries[row * system->size + p], &values[p]);
    }
    return KDELB_OK;
}

static kdelb_status prepare(scope *call, const kdelb_counting *m, size_t bits, void **state)
{
    rational_system *system = NULL;
    ALLOCATE(call, system, 1);
    system->size = m->size;
    TRY(intervals_new(call, m->size * m->size, bits, &system->entries));
    TRY(counting_for_rows(call, m, bits, KDELB_MPQ, take_row, system));
    if (intervals_exponent(system->entries, m->size * m->size) < HUGE_EXPONENT) {
        *state = system;
    }
    return KDELB_OK;
}

/* Eliminates on a copy of [M | columns]. */
static kdelb_status reduce(scope *call, const rational_system *system, const interval *columns,
                           size_t count, interval **table, interval *determinant)
{
    const size_t size = system->size;
    const size_t width = size + count;
    TRY(intervals_new(call, size * width, EXACT, table));
    /* A minor has no more bits than its rows have, once their denominators are cleared. */
    double minor_bits = 0;
    mpz_ptr multiplier = mpq_numref(determinant->ratio);
    for (size_t row = 0; row < size && minor_bits <= MOST_BITS; row++) {
        size_t longest = 0;
        TRY(scope_poll(call));
        interval_set_integer(determinant, 1);
        for (size_t col = 0; col < width && mpz_sizeinbase(multiplier, 2) <= MOST_BITS; col++) {
            interval *entry = &(*table)[row * width + col];
            interval_set(entry, col < size ? &system->entries[row * size + col]
                                           : &columns[(col - size) * size + row]);
            mpz_lcm(multiplier, multiplier, mpq_denref(entry->ratio));
            longest = size_max(longest, mpz_sizeinbase(mpq_numref(entry->ratio), 2));
        }
        minor_bits += (double)(mpz_sizeinbase(multiplier, 2) + longest);
    }
    TRY(counting_admit_exact(call, (double)(size * width), minor_bits));
    return eliminate(call, *table, size, width, determinant);
}

static kdelb_status determinant(scope *call, const void *state, interval *out)
{
    interval *table = NULL;
    return reduce(call, state, NULL, 0, &table, out);
}

static kdelb_status solve(scope *call, const void *state, interval *columns, size_t count)
{
    const size_t size = ((const rational_system *)state)->size;
    interval *table = NULL;
    interval *term = NULL;
    if (intervals_exponent(columns, size * count) == HUGE_EXPONENT) {
        return FAIL(call, KDELB_ERROR_LIMIT, "rhs takes over %d bits as a ratio", MOST_BITS);
    }
    TRY(intervals_new(call, 1, EXACT, &term));
    TRY(reduce(call, state, columns, count, &table, term));
    if (interval_is_zero(term)) {
        return FAIL(call, KDELB_ERROR_SINGULAR, "the counting matrix is singular");
    }
    for (size_t col = 0; col < count; col++) {
        interval *x = columns + col * size;
        for (size_t row = size; row-- > 0;) {
            TRY(scope_poll(call));
            const interval *upper = table + row * (size + count);
            interval_set(&x[row], &upper[size + col]);
            for (size_t p = row + 1; p < size; p++) {
                interval_multiply(term, &upper[p], &x[p]);
                interval_subtract(&x[row], &x[row], term);
            }
            interval_divide(&x[row], &x[row], &upper[row]);
        }
    }
    return KDELB_OK;
}

const solver RATIONAL_SOLVER = {.prepare = prepare, .determinant = determinant, .solve = solve};

static kdelb_status prove_singular(scope *call, const kdelb_counting *m, bool *out)
{
    void *system = NULL;
    bool has_inverse = false;
    interval *value = NULL;
    TRY(prepare(call, m, EXACT, &system));
    if (!system) {
        return KDELB_OK;
    }
    TRY(modular_proves_inverse(call, ((rational_system *)system)->entries, m->size, &has_inverse));
    if (!has_inverse) {
        TRY(intervals_new(call, 1, EXACT, &value));
        TRY(determinant(call, system, value));
        *out = interval_is_zero(value);
    }
    return KDELB_OK;
}

kdelb_status counting_prove_singular(scope *call, const kdelb_counting *m, bool *out)
{
    *out = false;
    if (m->is_sign_regular || m->kernel.custom) {
        return KDELB_OK;
    }
    const size_t mark = memory_mark(call);
    const kdelb_status status = prove_singular(call, m, out);
    memory_release(call, mark);
    /* A proof that is too large to carry out is merely no proof. */
    return status == KDELB_ERROR_LIMIT ? KDELB_OK : status;
}
