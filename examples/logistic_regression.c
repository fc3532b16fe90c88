/* logistic_regression PENGUINS.csv OUT.svg: which measurements tell a penguin's sex?
 *
 * Draws from the posterior of a Bayesian logistic regression with no tuning, prints a summary with
 * its diagnostics, and plots each coefficient's marginal density. */
#include <math.h>
#include <strings.h>

#include <kdelb/sampler.h>

#include "example.h"
#include "plot.h"
#include "table.h"

enum {
    FIRST_MEASUREMENT = 2, /* fields of the file */
    SEX = 6,
    FIELDS = 8,
    MEASUREMENTS = 4,
    DIM = 1 + MEASUREMENTS,
    DRAWS_PER_CHAIN = 1000,
    GRID = 200
};

static const char *const NAMES[DIM] = {"intercept", "bill length", "bill depth", "flipper length",
                                       "body mass"};
static const double PRIOR_SD = 2.5;
static const double INTERVAL = 0.9;
static const double TRUSTED_RHAT = 1.01;

typedef struct penguins {
    size_t count;
    double *design, *is_male;
} penguins;

static bool is_complete(const table *file)
{
    for (size_t field = FIRST_MEASUREMENT; field <= SEX; field++) {
        if (table_is_missing(file, field)) {
            return false;
        }
    }
    return true;
}

static penguins read_penguins(const char *path)
{
    table file = table_open(path);
    penguins data = {0, allocate(file.most_rows, sizeof(double[DIM])),
                     allocate(file.most_rows, sizeof(double))};
    for (bool is_first = true; table_next_row(&file); is_first = false) {
        table_require_fields(&file, FIELDS);
        if ((is_first && table_is_header(&file)) || !is_complete(&file)) {
            continue;
        }
        double *row = data.design + data.count * DIM;
        row[0] = 1;
        for (size_t i = 0; i < MEASUREMENTS; i++) {
            row[1 + i] = table_number(&file, FIRST_MEASUREMENT + i);
        }
        const bool is_male = strcasecmp(file.fields[SEX], "male") == 0;
        if (!is_male && strcasecmp(file.fields[SEX], "female") != 0) {
            stop("%s, line %zu: the sex is neither male nor female", path, file.line);
        }
        data.is_male[data.count++] = is_male;
    }
    table_close(&file);
    if (data.count == 0) {
        stop("%s has no row with all four measurements and a sex", path);
    }
    return data;
}

typedef struct moments {
    double mean, sd;
} moments;

/* Of one column of rows of DIM. */
static moments moments_of(const double *column, size_t count)
{
    moments out = {0};
    for (size_t i = 0; i < count; i++) {
        out.mean += column[i * DIM] / (double)count;
    }
    double squares = 0;
    for (size_t i = 0; i < count; i++) {
        squares += (column[i * DIM] - out.mean) * (column[i * DIM] - out.mean);
    }
    out.sd = sqrt(squares / (double)count);
    return out;
}

/* So that one prior suits every coefficient. The sampler itself would not need it. */
static void standardise(const penguins *data)
{
    for (size_t col = 1; col < DIM; col++) {
        const moments column = moments_of(data->design + col, data->count);
        if (!(column.sd > 1e-9 * fabs(column.mean))) {
            stop("%s does not vary among the %zu complete rows", NAMES[col], data->count);
        }
        for (size_t at = col; at < data->count * DIM; at += DIM) {
            data->design[at] = (data->design[at] - column.mean) / column.sd;
        }
    }
}

/* The caller frees the draws. */
static double *draw_posterior(const penguins *data, kdelb_sampler_info *info)
{
    kdelb_potential *posterior = NULL;
    kdelb_oracle *oracle = NULL;
    kdelb_sampler *sampler = NULL;
    check(kdelb_potential_logistic(kdelb_f64(data->design, data->count, DIM),
                                   kdelb_f64(data->is_male, data->count, 1), PRIOR_SD, &posterior));
    check(kdelb_oracle_new(NULL, posterior, NULL, &oracle));
    check(kdelb_sampler_new(oracle, NULL, &sampler));
    check(kdelb_sampler_report(sampler, info));
    const size_t count = DRAWS_PER_CHAIN * info->chains;
    double *draws = allocate(count, sizeof(double[DIM]));
    const double start = seconds_now();
    check(kdelb_sampler_draw(sampler, kdelb_f64(draws, count, DIM)));
    const double seconds = seconds_now() - start;
    check(kdelb_sampler_report(sampler, info));
    printf("penguins     %zu\n", data->count);
    printf("draws        %zu, from %zu chains, in %.3f s\n", count, (size_t)info->chains, seconds);
    printf("rounds       %zu, of which %zu were warm-up\n", (size_t)kdelb_oracle_rounds(oracle),
           (size_t)info->warmup_rounds);
    printf("acceptance   %.2f, with %zu divergences\n\n", info->acceptance,
           (size_t)info->divergences);
    kdelb_sampler_free(sampler);
    kdelb_oracle_free(oracle);
    kdelb_potential_free(posterior);
    return draws;
}

static int compare(const void *left, const void *right)
{
    const double first = *(const double *)left;
    const double second = *(const double *)right;
    return (first > second) - (first < second);
}

typedef struct marginal {
    double low, high;              /* the central interval */
    double x[2][GRID], y[2][GRID]; /* the density over all draws, and over that interval */
    series curves[2];
} marginal;

static panel estimate_marginal(const double *draws, size_t count, size_t col, marginal *out)
{
    double *sorted = allocate(count, sizeof *sorted);
    const kdelb_array column = {(void *)(draws + col), count, 1, DIM, 1, KDELB_F64, 0};
    check(kdelb_array_copy(column, kdelb_f64(sorted, count, 1)));
    qsort(sorted, count, sizeof *sorted, compare);
    const size_t outside = (size_t)((1 - INTERVAL) / 2 * (double)count);
    out->low = sorted[outside];
    out->high = sorted[count - 1 - outside];
    const double ends[2][2] = {{sorted[0], sorted[count - 1]}, {out->low, out->high}};
    free(sorted);

    kdelb_density *density = NULL;
    check(kdelb_density_new(NULL, column, kdelb_none(), NULL, &density));
    double peak = 0;
    for (size_t part = 0; part < 2; part++) {
        for (size_t i = 0; i < GRID; i++) {
            out->x[part][i] =
                ends[part][0] + (ends[part][1] - ends[part][0]) * (double)i / (GRID - 1);
        }
        check(kdelb_density_pdf(density, kdelb_f64(out->x[part], GRID, 1),
                                kdelb_f64(out->y[part], GRID, 1)));
        for (size_t i = 0; i < GRID; i++) {
            peak = fmax(peak, out->y[part][i]);
        }
    }
    kdelb_density_free(density);
    out->curves[0] = (series){
        col == DIM - 1 ? "90% interval" : NULL, MARK_BAND, 0, GRID, out->x[1], out->y[1], NULL};
    out->curves[1] = (series){NULL, MARK_LINE, 0, GRID, out->x[0], out->y[0], NULL};
    return (panel){
        {NAMES[col], ends[0][0], ends[0][1]}, {"density", 0, 1.25 * peak}, out->curves, 2};
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        stop("usage: logistic_regression PENGUINS.csv OUT.svg");
    }
    const penguins data = read_penguins(argv[1]);
    standardise(&data);
    kdelb_sampler_info info = {.size = sizeof info};
    double *draws = draw_posterior(&data, &info);

    double bulk[DIM] = {0};
    double tail[DIM] = {0};
    double rhat[DIM] = {0};
    check(kdelb_diagnose(NULL, kdelb_f64(draws, info.draws, DIM), info.chains,
                         kdelb_f64(bulk, 1, DIM), kdelb_f64(tail, 1, DIM),
                         kdelb_f64(rhat, 1, DIM)));
    static marginal marginals[DIM];
    panel panels[DIM];
    bool is_trusted = true;
    printf("%-15s %7s %7s %7s %7s %9s %9s %7s\n", "", "mean", "sd", "5%", "95%", "bulk ESS",
           "tail ESS", "R-hat");
    for (size_t col = 0; col < DIM; col++) {
        const moments column = moments_of(draws + col, info.draws);
        panels[col] = estimate_marginal(draws, info.draws, col, &marginals[col]);
        printf("%-15s %7.3f %7.3f %7.3f %7.3f %9.0f %9.0f %7.3f\n", NAMES[col], column.mean,
               column.sd, marginals[col].low, marginals[col].high, bulk[col], tail[col], rhat[col]);
        is_trusted &= rhat[col] < TRUSTED_RHAT;
    }
    printf("\nThe chains %s.\n", is_trusted ? "agree" : "disagree: do not trust these figures");
    plot_write(&(plot){"Is this penguin male?",
                       "Posterior log odds, for each standard deviation of a measurement", panels,
                       DIM, 2},
               argv[2]);
    free(draws);
    free(data.design);
    free(data.is_male);
    return EXIT_SUCCESS;
}
