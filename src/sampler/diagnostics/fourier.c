/* All the lags of a slowly mixing series, in time n log n. */
#include <math.h>

#include "src/sampler/diagnostics/series.h"
#include "src/sampler/rows.h"

typedef struct complex_row {
    double *re, *im;
} complex_row;

/* Element half + k of `turns` is exp(-i pi k / half), for each power of two `half` below the size.
 * The forward transform leaves its result in bit-reversed order, and the backward one starts from
 * that order, so nothing is ever permuted. */
static void transform_forward(complex_row data, complex_row turns, size_t size)
{
    for (size_t half = size / 2; half > 0; half /= 2) {
        for (size_t start = 0; start < size; start += 2 * half) {
            for (size_t k = 0; k < half; k++) {
                const size_t low = start + k;
                const double re = data.re[low] - data.re[low + half];
                const double im = data.im[low] - data.im[low + half];
                data.re[low] += data.re[low + half];
                data.im[low] += data.im[low + half];
                data.re[low + half] = re * turns.re[half + k] - im * turns.im[half + k];
                data.im[low + half] = re * turns.im[half + k] + im * turns.re[half + k];
            }
        }
    }
}

static void transform_backward(complex_row data, complex_row turns, size_t size)
{
    for (size_t half = 1; half < size; half *= 2) {
        for (size_t start = 0; start < size; start += 2 * half) {
            for (size_t k = 0; k < half; k++) {
                const size_t high = start + half + k;
                const double re =
                    data.re[high] * turns.re[half + k] + data.im[high] * turns.im[half + k];
                const double im =
                    data.im[high] * turns.re[half + k] - data.re[high] * turns.im[half + k];
                data.re[high] = data.re[high - half] - re;
                data.im[high] = data.im[high - half] - im;
                data.re[high - half] += re;
                data.im[high - half] += im;
            }
        }
    }
}

/* Two chains go through one transform, as its real and imaginary parts. The real part of that
 * series' autocorrelation is the sum of theirs. */
kdelb_status series_lagged_products(scope *call, const series *data, double *out)
{
    size_t size = 2;
    while (size < 2 * data->length) {
        size *= 2;
    }
    double *power = NULL;
    ALLOCATE_ZEROED(call, power, 5 * size);
    const complex_row pair = {power + size, power + 2 * size};
    const complex_row turns = {power + 3 * size, power + 4 * size};
    const size_t top = size / 2;
    for (size_t k = 0; k < top; k++) {
        turns.re[top + k] = cos(M_PI * (double)k / (double)top);
        turns.im[top + k] = -sin(M_PI * (double)k / (double)top);
    }
    for (size_t at = top - 1; at > 0; at--) {
        turns.re[at] = turns.re[2 * at];
        turns.im[at] = turns.im[2 * at];
    }
    for (size_t chain = 0; chain < data->chains; chain += 2) {
        TRY(scope_poll(call));
        row_clear(pair.re, 2 * size);
        for (size_t t = 0; t < data->length; t++) {
            const double *values = data->values + t * data->chains + chain;
            pair.re[t] = values[0];
            pair.im[t] = chain + 1 < data->chains ? values[1] : 0;
        }
        transform_forward(pair, turns, size);
        for (size_t k = 0; k < size; k++) {
            power[k] += (pair.re[k] * pair.re[k] + pair.im[k] * pair.im[k]) / (double)size;
        }
    }
    row_clear(pair.im, size);
    transform_backward((complex_row){power, pair.im}, turns, size);
    row_copy(power, out, data->length);
    memory_free(call, power);
    return KDELB_OK;
}
