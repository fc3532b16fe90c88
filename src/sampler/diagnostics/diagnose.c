/* Each chain is split in two, and loses its middle draw if it has an odd number. Draws are then
 * replaced by the normal scores of their ranks, so that nothing depends on their moments. */
#include <math.h>

#include <kdelb/sampler.h>

#include "lib/array/check.h"
#include "lib/array/element.h"
#include "lib/array/pack.h"
#include "lib/numeric/normal_quantile.h"
#include "src/oracle/meter.h"
#include "src/sampler/diagnostics/series.h"

enum {
    LEAST_DRAWS = 10, /* fewer leave a half-chain no pair of lags, and so an ESS that is too high */
    MOST_ROWS = INT32_MAX
};

enum {
    BULK,
    TAIL,
    RHAT,
    RESULTS
};

static const char *const NAMES[RESULTS] = {"bulk_ess", "tail_ess", "rhat"};
static const double TAIL_MASS = 0.05;
static const double SECONDS_PER_DRAW = 30e-9;

typedef struct diagnosis {
    const double *draws;
    size_t dim, chains, length;
    size_t half, count;   /* the draws of a half-chain, and of all of them */
    const double *scores; /* element i + j is that of ties from rank i through j, counted from 0 */
    double *results[RESULTS]; /* null if not wanted */
} diagnosis;

/* One column, in rising order. */
typedef struct column {
    ranked *sorted;
    series split;
} column;

static kdelb_status sort_column(scope *call, const diagnosis *work, size_t col, ranked *sorted)
{
    uint32_t index = 0;
    for (size_t t = 0; t < work->half; t++) {
        const size_t times[2] = {t, work->length - work->half + t};
        for (size_t part = 0; part < 2; part++) {
            const double *draws = work->draws + times[part] * work->chains * work->dim + col;
            for (size_t chain = 0; chain < work->chains; chain++, index++) {
                sorted[index] = (ranked){series_key(draws[chain * work->dim]), index};
            }
        }
    }
    return series_sort(call, sorted, work->count);
}

static kdelb_status score(scope *call, const diagnosis *work, const ranked *sorted, series *out)
{
    for (size_t first = 0, end = 1; end <= work->count; end++) {
        if (end == work->count || sorted[end].key != sorted[first].key) {
            const double value = work->scores[first + end - 1];
            for (; first < end; first++) {
                out->values[sorted[first].index] = value;
            }
        }
    }
    return series_centre(call, out);
}

/* Of the indicator that a draw is at most this quantile. */
static kdelb_status quantile_size(scope *call, const diagnosis *work, column *data, double mass,
                                  double *out)
{
    const uint64_t bar = data->sorted[(size_t)(mass * (double)(work->count - 1))].key;
    memset(data->split.values, 0, work->count * sizeof(double));
    for (size_t i = 0; i < work->count && data->sorted[i].key <= bar; i++) {
        data->split.values[data->sorted[i].index] = 1;
    }
    TRY(series_centre(call, &data->split));
    return series_effective_size(call, &data->split, out);
}

/* Of the distances from the median, which are in order when the two halves are merged. */
static kdelb_status folded_rhat(scope *call, const diagnosis *work, column *data, double *out)
{
    const ranked *sorted = data->sorted;
    size_t below = work->count / 2;
    size_t above = below;
    const double median =
        series_value(sorted[below - 1].key) / 2 + series_value(sorted[above].key) / 2;
    ranked *folded = NULL;
    ALLOCATE(call, folded, work->count);
    for (size_t i = 0; i < work->count; i++) {
        const double down = below > 0 ? median - series_value(sorted[below - 1].key) : INFINITY;
        const double up = above < work->count ? series_value(sorted[above].key) - median : INFINITY;
        const bool goes_down = below > 0 && down <= up;
        folded[i] = (ranked){series_key(goes_down ? down : up),
                             sorted[goes_down ? below - 1 : above].index};
        below -= goes_down;
        above += !goes_down;
    }
    TRY(score(call, work, folded, &data->split));
    *out = series_rhat(&data->split);
    return KDELB_OK;
}

static kdelb_status diagnose_column(scope *call, const void *shared, void *workspace, size_t col)
{
    (void)workspace;
    const diagnosis *work = shared;
    column data = {.split = {.chains = 2 * work->chains, .length = work->half}};
    ALLOCATE(call, data.sorted, work->count);
    ALLOCATE(call, data.split.values, work->count);
    TRY(sort_column(call, work, col, data.sorted));
    TRY(score(call, work, data.sorted, &data.split));
    /* fmin and fmax pass over a series that is constant, as a tail of discrete draws may be. */
    double pair[2] = {series_rhat(&data.split), 0};
    if (work->results[BULK]) {
        TRY(series_effective_size(call, &data.split, &work->results[BULK][col]));
    }
    if (work->results[RHAT]) {
        TRY(folded_rhat(call, work, &data, &pair[1]));
        work->results[RHAT][col] = fmax(pair[0], pair[1]);
    }
    if (work->results[TAIL]) {
        TRY(quantile_size(call, work, &data, TAIL_MASS, &pair[0]));
        TRY(quantile_size(call, work, &data, 1 - TAIL_MASS, &pair[1]));
        work->results[TAIL][col] = fmin(pair[0], pair[1]);
    }
    return KDELB_OK;
}

/* Blom's scores, for every whole and half rank. */
static kdelb_status tabulate_scores(scope *call, diagnosis *work)
{
    const size_t count = work->count;
    double *scores = NULL;
    ALLOCATE(call, scores, 2 * count);
    for (size_t i = 0; i < count; i++) {
        scores[i] = ((double)i / 2 + 1 - 0.375) / ((double)count + 0.25);
    }
    normal_quantiles(scores, count);
    for (size_t i = count; i < 2 * count - 1; i++) {
        scores[i] = -scores[2 * count - 2 - i];
    }
    work->scores = scores;
    return KDELB_OK;
}

static kdelb_status check_outputs(scope *call, kdelb_array draws, kdelb_array outputs[RESULTS])
{
    for (size_t i = 0; i < RESULTS; i++) {
        if (outputs[i].type == KDELB_NONE) {
            continue;
        }
        TRY(array_check_double_output(call, NAMES[i], &outputs[i], 1, draws.cols,
                                      "diagnostics are F64 or F32"));
        TRY(array_check_apart(call, NAMES[i], outputs[i], "draws", draws));
        for (size_t other = 0; other < i; other++) {
            TRY(array_check_apart(call, NAMES[i], outputs[i], NAMES[other], outputs[other]));
        }
    }
    return KDELB_OK;
}

static kdelb_status check_draws(scope *call, kdelb_array draws, size_t chains)
{
    TRY(array_check(call, "draws", draws));
    REQUIRE(call, chains > 0, "chains is 0, but there must be at least one");
    REQUIRE(call, draws.rows % chains == 0,
            "draws has %zu rows, which is not a multiple of the %zu chains", draws.rows, chains);
    REQUIRE(call, draws.rows / chains >= LEAST_DRAWS,
            "draws has %zu rows for each chain, and diagnostics need at least %d",
            draws.rows / chains, LEAST_DRAWS);
    if (draws.rows > MOST_ROWS) {
        return FAIL(call, KDELB_ERROR_LIMIT, "draws has %zu rows, past the limit of %d", draws.rows,
                    MOST_ROWS);
    }
    return KDELB_OK;
}

static kdelb_status diagnose(scope *call, kdelb_array draws, size_t chains,
                             kdelb_array outputs[RESULTS])
{
    TRY(check_draws(call, draws, chains));
    TRY(check_outputs(call, draws, outputs));
    if (draws.cols == 0) {
        return KDELB_OK;
    }
    diagnosis work = {.dim = draws.cols, .chains = chains, .length = draws.rows / chains};
    work.half = work.length / 2;
    work.count = 2 * work.half * chains;
    for (size_t i = 0; i < RESULTS; i++) {
        if (outputs[i].type != KDELB_NONE) {
            ALLOCATE(call, work.results[i], work.dim);
        }
    }
    const double seconds = SECONDS_PER_DRAW * (double)draws.rows * (double)draws.cols;
    scope_expect(call, seconds);
    TRY(tabulate_scores(call, &work));
    TRY(potential_read(call, "draws", draws, &work.draws));
    TRY(parallel_for(
        call,
        &(job){.tasks = work.dim, .seconds = seconds, .shared = &work, .run = diagnose_column}));
    for (size_t i = 0; i < RESULTS; i++) {
        if (work.results[i]) {
            TRY(store(call, outputs[i], (row_list){.count = 1}, 0, work.dim, work.results[i]));
        }
    }
    return KDELB_OK;
}

kdelb_status kdelb_diagnose(const kdelb_context *context, kdelb_array draws, size_t chains,
                            kdelb_array bulk_ess, kdelb_array tail_ess, kdelb_array rhat)
{
    scope call;
    scope_begin(&call, context);
    return scope_end(
        &call, diagnose(&call, draws, chains, (kdelb_array[RESULTS]){bulk_ess, tail_ess, rhat}));
}
