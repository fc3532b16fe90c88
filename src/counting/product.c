#include "src/counting/product.h"

#include <stdlib.h>

#include "lib/call/memory.h"
#include "lib/exact/reals.h"
#include "src/counting/solver.h"

/* Sets a vector from every `stride`-th interval. False if they are zeros, or of extreme size. */
static bool set_digits(const digit_vectors *vectors, size_t vector, interval *values, size_t stride,
                       vector_bounds *bounds)
{
    *bounds = (vector_bounds){-HUGE_EXPONENT, -MODEST_EXPONENT};
    for (size_t k = 0; k < vectors->length; k++) {
        bounds->size = long_max(bounds->size, interval_exponent(&values[k * stride]));
        bounds->error = long_max(bounds->error, interval_width_exponent(&values[k * stride]));
    }
    if (labs(bounds->size) >= MODEST_EXPONENT) {
        return false;
    }
    for (size_t k = 0; k < vectors->length; k++) {
        digits_set(vectors, vector, k, values[k * stride].low, bounds->size);
    }
    return true;
}

kdelb_status inverse_product_new(scope *call, interval *inverse, size_t size, inverse_product *out)
{
    *out = (inverse_product){.size = size, .inverse = inverse};
    ALLOCATE(call, out->bounds, size);
    TRY(digit_vectors_new(call, size, size, interval_bits(inverse), &out->rows));
    for (size_t p = 0; out->rows.planes && p < size; p++) {
        TRY(scope_poll(call));
        if (!set_digits(&out->rows, p, inverse + p, size, &out->bounds[p])) {
            out->rows.planes = NULL;
        }
    }
    return KDELB_OK;
}

static kdelb_status multiply_intervals(scope *call, const inverse_product *product,
                                       interval *column)
{
    const size_t size = product->size;
    interval *sums = NULL;
    TRY(intervals_new(call, size + 1, interval_bits(column), &sums));
    interval *term = sums + size;
    for (size_t row = 0; row < size; row++) {
        TRY(scope_poll(call));
        for (size_t p = 0; !interval_is_zero(&column[row]) && p < size; p++) {
            interval_multiply(term, &product->inverse[row * size + p], &column[row]);
            interval_add(&sums[p], &sums[p], term);
        }
    }
    for (size_t p = 0; p < size; p++) {
        interval_set(&column[p], &sums[p]);
    }
    return KDELB_OK;
}

typedef struct product_job {
    const inverse_product *product;
    interval *columns;
} product_job;

/* A term has four errors: from each factor, from the fixed point, and from the final rounding. */
static kdelb_status multiply_column(scope *call, const void *shared, void *workspace, size_t task)
{
    (void)workspace;
    const inverse_product *product = ((const product_job *)shared)->product;
    interval *column = ((const product_job *)shared)->columns + task * product->size;
    const size_t bits = interval_bits(column);
    digit_vectors digits = {0};
    vector_bounds own;
    if (product->rows.planes) {
        TRY(digit_vectors_new(call, 1, product->size, bits, &digits));
    }
    if (!digits.planes || !set_digits(&digits, 0, column, 1, &own)) {
        return multiply_intervals(call, product, column);
    }
    mpfr_ptr sum = NULL;
    TRY(reals_new(call, 1, bits, &sum));
    const long log_terms = 2 + (long)ceil(log2((double)product->size));
    for (size_t p = 0; p < product->size; p++) {
        const vector_bounds row = product->bounds[p];
        const long inherited = long_max(row.size + own.error, row.error + own.size);
        const long made = row.size + own.size + long_max(digits.error, -(long)bits);
        TRY(scope_poll(call));
        digits_dot(&product->rows, p, &digits, 0, row.size + own.size, sum);
        interval_set_about(&column[p], sum, long_max(inherited, made) + log_terms);
    }
    return KDELB_OK;
}

kdelb_status inverse_product_apply(scope *call, const inverse_product *product, interval *columns,
                                   size_t count)
{
    const double seconds = (double)(product->size * product->size) *
                           counting_step_seconds(interval_bits(columns)) /
                           (product->rows.planes ? 5 : 1);
    return counting_for_each(call, count, seconds, &(product_job){product, columns},
                             multiply_column);
}
