#include "src/counting/heaviest_rows.h"

#include <stdlib.h>

#include "lib/call/memory.h"
#include "lib/exact/certify.h"

enum {
    /* Three doubles within this exponent of 1 can multiply one that is within 2^100. */
    TAME_EXPONENT = 300,
    TAME_BITS = 45
};

/* A row sum's logarithm in double is within 6 (D + 1) 2^-TAME_BITS, or 2e-9, and its own rounding.
 */
static const double LOG_SUM_MARGIN = 1e-6;

/* Sets `out` to x / 2^exponent, and returns whether that is accurate and, unless it may be small,
 * tame. */
static bool read_tame(const interval *x, long exponent, bool may_be_small, interval *scratch,
                      double *out)
{
    interval_scale(scratch, x, -exponent);
    *out = interval_to_double(scratch);
    const long size = interval_exponent(scratch);
    return interval_within_ulp(x, TAME_BITS) && size < TAME_EXPONENT &&
           (size > -TAME_EXPONENT || may_be_small || interval_is_zero(x));
}

/* The logarithm of row p's sum, less a constant. The arrays are t, b, b's gaps and t's weights. */
static double log_row_sum(const double *doubles, size_t size, size_t p)
{
    const double *t = doubles;
    const double *b = doubles + size;
    const double *gaps = doubles + 2 * size;
    const double *weights = doubles + 3 * size;
    double sum = 0;
    double product = 1;
    double distance = 0;
    long exponent = 0;
    for (size_t i = 0; i < size; i++) {
        const double denominator = 1 + t[i] * b[p];
        sum += weights[i] / denominator;
        /* The rungs before p, from the nearest, then p itself, then those after it. */
        distance = i == p ? 0 : distance + gaps[i < p ? p - 1 - i : i - 1];
        product *= i == p ? denominator : denominator / distance;
        if (product > 0x1p100 || product < 0x1p-100) {
            int part = 0;
            product = frexp(product, &part);
            exponent += part;
        }
    }
    return (double)exponent + log2(product) + log2(sum);
}

kdelb_status heaviest_rows(scope *call, const ladder *t, const ladder *b, const interval *t_weights,
                           bool **out)
{
    const size_t size = t->count;
    double *doubles = NULL;
    interval *scratch = NULL;
    ALLOCATE(call, *out, size);
    ALLOCATE_ZEROED(call, doubles, 5 * size);
    TRY(intervals_new(call, 1, interval_bits(t_weights), &scratch));
    const long top = intervals_exponent(t_weights, size);
    bool is_tame = labs(top) < MOST_BITS;
    for (size_t i = 0; is_tame && i < size; i++) {
        is_tame = read_tame(&t->values[i], 0, false, scratch, &doubles[i]) &&
                  read_tame(&b->values[i], 0, false, scratch, &doubles[size + i]) &&
                  read_tame(&b->gaps[i], 0, false, scratch, &doubles[2 * size + i]) &&
                  read_tame(&t_weights[i], top, true, scratch, &doubles[3 * size + i]);
    }
    double *logs = doubles + 4 * size;
    double heaviest = -INFINITY;
    for (size_t p = 0; p < size; p++) {
        TRY(scope_poll(call));
        logs[p] = is_tame ? log_row_sum(doubles, size, p) : 0;
        heaviest = greater(heaviest, logs[p]);
    }
    for (size_t p = 0; p < size; p++) {
        (*out)[p] = logs[p] >= heaviest - LOG_SUM_MARGIN;
    }
    return KDELB_OK;
}
