/* A forecast of the shapes that a count will meet. During one strip each row lies in a known range,
 * and the size in a known window. With Z(theta) the sum of exp(theta size) over the shapes in those
 * ranges, about min Z(theta) exp(-theta size) / (sigma sqrt(2 pi)) of them have one given size,
 * where sigma^2 is the curvature of ln Z at that saddle point. */
#include "src/schur/budget.h"

#include <inttypes.h>
#include <math.h>

#include "lib/call/parallel.h"
#include "lib/numeric/rounding.h"

enum {
    MOST_LEVELS = 128, /* longer rows are measured in coarser units */
    MOST_SAMPLES = 8,
    SEARCH_STEPS = 20,
    /* Of rows times levels, which keeps a forecast to a fraction of a second. */
    MOST_TERMS = 1 << 16,
    /* In the keys of a table that took about as long as a forecast does. */
    LEAST_FORECAST_WORDS = 1 << 18
};

static const double LEAST_CREDIBLE_SHARE = 0.02;

static const double SECONDS_PER_ROW = 200e-9;
static const double SECONDS_PER_SHAPE = 15e-9;
static const double SECONDS_PER_WORD = 2e-9;
static const double LEAST_FORECAST_SECONDS = 0.002;
static const double FORECAST_SECONDS_PER_TERM = 4e-6;

/* The lengths that a row can have once strip `taken` is off the first `rows` rows. */
static void row_range(const strips *all, size_t taken, size_t rows, size_t row, double *least,
                      double *most)
{
    const size_t lost = taken + (row < rows);
    const int64_t part = shape_part(all->form, row);
    const int64_t removed = all->form.cells - all->left[lost];
    const int64_t room = all->left[taken] - strips_dominance(all, taken + 1, row);
    *least = greater((double)shape_part(all->form, row + lost), (double)(part - removed));
    *most = greater(lesser((double)part, (double)room), *least);
}

/* ln Z(theta) - theta size. */
static double tilted_count(const strips *all, size_t taken, size_t rows, double size, double theta)
{
    const size_t levels = size_min((size_t)all->form.parts[0] + 1, MOST_LEVELS);
    const double unit = ((double)all->form.parts[0] + 1) / (double)levels;
    /* ways[v]: ln of the weight of the rows so far, where the last is at level v or above. */
    double ways[MOST_LEVELS] = {0};
    for (size_t row = 0; row < all->form.length; row++) {
        double least = 0;
        double most = 0;
        row_range(all, taken, rows, row, &least, &most);
        double total = -INFINITY;
        for (size_t level = levels; level-- > 0;) {
            const double from = greater(least, (double)level * unit);
            const double to = lesser(most + 1, (double)(level + 1) * unit);
            if (to > from && isfinite(ways[level])) {
                const double term = ways[level] + log(to - from) + theta * (from + to - 1) / 2;
                total = log_add(total, term);
            }
            ways[level] = total;
        }
    }
    return ways[0] - theta * size;
}

static double shapes_during(const strips *all, size_t taken, size_t rows)
{
    const double window = (double)(all->left[taken] - all->left[taken + 1]);
    const double size = (double)all->left[taken + 1] + window / 2;
    /* The function is convex, and theta = sinh(u) / width spans every scale that matters. */
    const double width = (double)all->form.parts[0];
    double low = -asinh(8 * width);
    double high = -low;
    for (int step = 0; step < SEARCH_STEPS; step++) {
        const double left = low + 0.45 * (high - low);
        const double right = high - 0.45 * (high - low);
        if (tilted_count(all, taken, rows, size, sinh(left) / width) <
            tilted_count(all, taken, rows, size, sinh(right) / width)) {
            high = right;
        } else {
            low = left;
        }
    }
    const double theta = sinh(low) / width;
    const double step = 0.1 * cosh(low) / width;
    const double centre = tilted_count(all, taken, rows, size, theta);
    const double bend = tilted_count(all, taken, rows, size, theta - step) - 2 * centre +
                        tilted_count(all, taken, rows, size, theta + step);
    const double spread = sqrt(2 * M_PI * greater(bend, 0)) / step;
    return exp(centre) * lesser(1, (window + 1) / spread);
}

static double row_seconds(const budget *costs, double shapes)
{
    return SECONDS_PER_ROW + shapes * (SECONDS_PER_SHAPE + SECONDS_PER_WORD * (double)costs->words);
}

static size_t terms_of(const strips *all)
{
    const size_t levels = size_min((size_t)shape_part(all->form, 0) + 1, MOST_LEVELS);
    return size_max(all->form.length * levels, 1);
}

budget schur_budget_for(const strips *all, size_t words)
{
    /* The first forecast waits until the count has taken about as long as a forecast does. */
    budget costs = {.all = all,
                    .words = words,
                    .next_shapes = LEAST_FORECAST_WORDS / (double)words,
                    .next_forecast =
                        LEAST_FORECAST_SECONDS + FORECAST_SECONDS_PER_TERM * (double)terms_of(all)};
    while (costs.halfway < all->long_count && all->left[costs.halfway + 1] >= all->form.cells / 2) {
        costs.halfway++;
    }
    return costs;
}

static kdelb_status check_shapes(scope *call, const budget *costs, double shapes)
{
    const size_t most = MOST_LIVE_WORDS / costs->words;
    if (shapes <= (double)most) {
        return KDELB_OK;
    }
    return FAIL(call, KDELB_ERROR_LIMIT,
                "this Kostka number of %" PRId64
                " cells needs about %.2g shapes at a time, past the limit of %zu",
                costs->all->form.cells, shapes, most);
}

kdelb_status schur_budget_expect(scope *call, const budget *costs, double seconds)
{
    scope_expect(call, seconds);
    if (call->seconds_done + seconds <= MOST_SCHUR_SECONDS) {
        return KDELB_OK;
    }
    return FAIL(call, KDELB_ERROR_LIMIT,
                "this Kostka number of %" PRId64
                " cells would take %.2g seconds or more, past the limit of %g",
                costs->all->form.cells, call->seconds_done + seconds, MOST_SCHUR_SECONDS);
}

/* Tight dominance leaves far fewer shapes than the ranges allow. So a forecast is scaled to what
 * was met, and is dropped if it missed that by too much to be believed. */
static double share_met(const budget *costs, size_t taken, size_t rows)
{
    const strips *all = costs->all;
    const double share = lesser(costs->met / shapes_during(all, taken, rows), 1);
    return rows == all->form.length || taken == 0
               ? share
               : lesser(share, costs->met_before / shapes_during(all, taken - 1, all->form.length));
}

/* Of the strips to come, when strip `taken` is off the first `rows` rows. */
static kdelb_status forecast(scope *call, const budget *costs, size_t taken, size_t rows)
{
    const strips *all = costs->all;
    const size_t length = all->form.length;
    const size_t first = taken + (rows == length);
    const size_t later = all->long_count - first;
    const size_t samples = size_min(size_min(MOST_SAMPLES, MOST_TERMS / terms_of(all)), later);
    const double share = samples == 0 ? 0 : share_met(costs, taken, rows);
    double mean = 0;
    for (size_t sample = 0; share >= LEAST_CREDIBLE_SHARE && sample < samples; sample++) {
        TRY(scope_poll(call));
        const double shapes =
            share * shapes_during(all, first + (2 * sample + 1) * later / (2 * samples), length);
        TRY(check_shapes(call, costs, shapes));
        mean += shapes / (double)samples;
    }
    return schur_budget_expect(call, costs, (double)(later * length) * row_seconds(costs, mean));
}

/* Tables grow until about half the cells are off, so the rows until then cost no less than this. */
kdelb_status schur_budget_row(scope *call, budget *costs, size_t taken, size_t row, double shapes)
{
    TRY(check_shapes(call, costs, shapes));
    costs->met = greater(costs->met, shapes);
    /* A table can double at each row, and so pass the limit long before its strip ends. */
    if (shapes >= costs->next_shapes) {
        costs->next_shapes = 2 * shapes;
        TRY(forecast(call, costs, taken, row + 1));
    }
    const size_t ahead = costs->halfway > taken ? costs->halfway - taken - 1 : 0;
    const double seconds = row_seconds(costs, shapes);
    TRY(schur_budget_expect(call, costs, seconds * (double)(1 + ahead * costs->all->form.length)));
    scope_expect(call, seconds * (double)((costs->all->count - taken) * costs->all->form.length));
    call->seconds_done += seconds;
    return KDELB_OK;
}

kdelb_status schur_budget_strip(scope *call, budget *costs, size_t taken)
{
    if (call->seconds_done >= costs->next_forecast) {
        costs->next_forecast = 4 * call->seconds_done;
        TRY(forecast(call, costs, taken, costs->all->form.length));
    }
    costs->met_before = costs->met;
    costs->met = 0;
    return KDELB_OK;
}
