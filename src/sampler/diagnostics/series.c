#include "src/sampler/diagnostics/series.h"

#include <math.h>

#include "src/sampler/rows.h"

enum {
    /* About this many lags cost as much as a Fourier transform, which gives them all. */
    MOST_DIRECT_LAGS = 256
};

kdelb_status series_centre(scope *call, series *data)
{
    const size_t chains = data->chains;
    const size_t count = chains * data->length;
    const double length = (double)data->length;
    double *restrict means = NULL;
    ALLOCATE_ZEROED(call, means, chains);
    for (size_t at = 0; at < count; at += chains) {
        for (size_t chain = 0; chain < chains; chain++) {
            means[chain] += data->values[at + chain];
        }
    }
    double mean = 0;
    for (size_t chain = 0; chain < chains; chain++) {
        means[chain] /= length;
        mean += means[chain];
    }
    mean /= (double)chains;
    for (size_t at = 0; at < count; at += chains) {
        for (size_t chain = 0; chain < chains; chain++) {
            data->values[at + chain] -= means[chain];
        }
    }
    double between = 0;
    for (size_t chain = 0; chain < chains; chain++) {
        between += (means[chain] - mean) * (means[chain] - mean) / (double)(chains - 1);
    }
    const double squares = row_dot(data->values, data->values, count);
    data->within = squares / (double)(count - chains);
    data->pooled = squares / (double)count + between;
    memory_free(call, means);
    return KDELB_OK;
}

double series_rhat(const series *data)
{
    return sqrt(data->pooled / data->within);
}

/* `products` is null while lags are computed one at a time. */
static double correlation(const series *data, const double *products, size_t lag)
{
    const size_t count = data->chains * data->length;
    const size_t shift = lag * data->chains;
    const double product =
        products ? products[lag] : row_dot(data->values, data->values + shift, count - shift);
    return 1 - (data->within - product / (double)count) / data->pooled;
}

/* Geyer's initial monotone sequence: sums of neighbouring correlations, while they are positive,
 * each cut to the one before it. The even lag that follows is added once if it is positive, which
 * steadies the estimate for antithetic chains. */
kdelb_status series_effective_size(scope *call, const series *data, double *out)
{
    *out = NAN;
    if (!(data->pooled > 0)) {
        return KDELB_OK;
    }
    double *products = NULL;
    double even = 1;
    double pair = even + correlation(data, NULL, 1);
    double ceiling = INFINITY;
    double sum = 0;
    for (size_t lag = 2; lag + 2 < data->length && pair > 0; lag += 2) {
        ceiling = fmin(ceiling, pair);
        sum += ceiling;
        if (lag == MOST_DIRECT_LAGS) {
            ALLOCATE(call, products, data->length);
            TRY(series_lagged_products(call, data, products));
        }
        TRY(scope_poll(call));
        even = correlation(data, products, lag);
        pair = even + correlation(data, products, lag + 1);
    }
    memory_free(call, products);
    const double count = (double)(data->chains * data->length);
    const double last = pair >= 0 ? even : fmax(even, 0);
    *out = count / fmax(2 * sum - 1 + last, 1 / log10(count));
    return KDELB_OK;
}
