#include "src/density/estimate.h"

#include "lib/array/check.h"
#include "lib/array/convert.h"
#include "lib/array/element.h"
#include "lib/array/owned.h"
#include "lib/call/memory.h"
#include "lib/call/sized.h"

static kdelb_status check_options(scope *call, const kdelb_density_options *options)
{
    TRY(tolerances_check(call, options->eps, options->rel_eps));
    REQUIRE(call,
            options->rule >= KDELB_BANDWIDTH_SCOTT &&
                options->rule <= KDELB_BANDWIDTH_CROSS_VALIDATION,
            "options->rule is %d, which is not a bandwidth rule", (int)options->rule);
    REQUIRE(call, isfinite(options->factor) && options->factor >= 0,
            "options->factor is %g, but it must be finite and not negative", options->factor);
    REQUIRE(call,
            options->covariance.type == KDELB_NONE ||
                (options->factor == 0 && options->rule == KDELB_BANDWIDTH_SCOTT),
            "options->covariance is the bandwidth itself, so it takes no factor and no rule");
    return KDELB_OK;
}

static kdelb_status check_covariance(scope *call, kdelb_array *covariance, size_t dim)
{
    const bool is_given = covariance->type != KDELB_NONE;
    const bool is_full = !is_given || (covariance->rows > 1 && covariance->cols > 1);
    if (is_full && dim > MOST_COVARIANCE_DIMENSIONS) {
        return FAIL(
            call, KDELB_ERROR_LIMIT,
            "a full covariance in %zu dimensions is past the limit of %d: give a diagonal one", dim,
            MOST_COVARIANCE_DIMENSIONS);
    }
    if (!is_given) {
        return KDELB_OK;
    }
    const bool is_scalar = covariance->rows == 1 && covariance->cols == 1;
    return array_check_shape(call, "options->covariance", covariance, is_full ? dim : 1,
                             is_scalar ? 1 : dim);
}

static kdelb_status make_kernel(scope *call, const kdelb_density_options *options,
                                kdelb_kernel *out)
{
    TRY(kernel_make(call, options->family ? options->family : KDELB_KERNEL_GAUSSIAN, 1,
                    options->shape, out));
    REQUIRE(call, out->family->log_volume,
            "the %s kernel has no finite integral, and so no density", out->family->name);
    *out = kernel_rescaled(out, out->family->density_scale);
    return KDELB_OK;
}

/* Checks the weights' values, counts the points that have any, and sets their shares. */
static kdelb_status weigh_points(scope *call, sample *data, size_t *weighted_points)
{
    const size_t count = data->points.rows;
    weight_table table;
    TRY(weights_new(call, data->weights, count, KDELB_OUTPUT_SUM, false, &table));
    if (table.column[0].magnitude == NO_COLUMN) {
        return weights_refuse_negative(call, data->weights, "a density");
    }
    REQUIRE(call, table.column[0].norm > 0, "weights are all zero, which leaves no density");
    if (table.is_wild) {
        return FAIL(call, KDELB_ERROR_RANGE, "weights are outside the range of F64: rescale them");
    }
    double *shares = NULL;
    ALLOCATE(call, shares, count);
    for (size_t i = 0; i < count; i++) {
        const double weight = *strided_row(table.values, i);
        shares[i] = weight / table.column[0].norm;
        *weighted_points += weight > 0;
    }
    data->shares = shares;
    return KDELB_OK;
}

static kdelb_status settle_covariance(scope *call, sample data,
                                      const kdelb_density_options *options, size_t *weighted_points,
                                      kdelb_array *covariance)
{
    const size_t dim = data.points.cols;
    const bool is_given = options->covariance.type != KDELB_NONE;
    TRY(is_given ? array_clone(call, options->covariance, covariance)
                 : array_allocate(call, KDELB_F64, dim, dim, 0, covariance));
    const size_t mark = memory_mark(call);
    TRY(weigh_points(call, &data, weighted_points));
    if (!is_given) {
        kdelb_array chosen;
        TRY(bandwidth_choose(call, &data, options, &chosen));
        memcpy(covariance->data, chosen.data, dim * dim * sizeof(double));
    }
    memory_release(call, mark);
    return KDELB_OK;
}

static kdelb_status accumulate_weights(scope *call, kdelb_density *density)
{
    const strided weights = density->oracle.weights.values;
    if (weights.stride == 0) {
        return KDELB_OK;
    }
    double *cumulative = NULL;
    ALLOCATE(call, cumulative, density->points.rows);
    double total = 0;
    for (size_t i = 0; i < density->points.rows; i++) {
        total += *strided_row(weights, i);
        cumulative[i] = total;
    }
    density->cumulative = cumulative;
    return KDELB_OK;
}

static kdelb_status density_new(scope *call, kdelb_array points, kdelb_array weights,
                                const kdelb_density_options *given, kdelb_density **out)
{
    REQUIRE(call, out, "out is null");
    *out = NULL;
    kdelb_density_options options;
    TRY(sized_read(call, given, SIZE_THROUGH(kdelb_density_options, rule), &options,
                   sizeof options));
    TRY(check_options(call, &options));
    TRY(points_check(call, "points", points, 0));
    REQUIRE(call, points.rows > 0, "points is empty, which leaves no density");
    if (weights.type != KDELB_NONE) {
        TRY(array_check_shape(call, "weights", &weights, points.rows, 1));
    }
    TRY(check_covariance(call, &options.covariance, points.cols));
    kdelb_kernel kernel;
    TRY(make_kernel(call, &options, &kernel));

    kdelb_density *density = NULL;
    ALLOCATE_ZEROED(call, density, 1);
    TRY(array_clone(call, points, &points));
    TRY(array_clone(call, weights, &weights));
    TRY(pack(call, "points", points, &density->points));
    kdelb_array covariance;
    TRY(settle_covariance(call, (sample){&kernel, points, weights, density->points, NULL}, &options,
                          &density->weighted_points, &covariance));
    TRY(oracle_new(call, &kernel, covariance, "points", points, weights,
                   &(kdelb_kde_options){.eps = options.eps, .rel_eps = options.rel_eps},
                   &density->oracle));
    TRY(accumulate_weights(call, density));
    TRY(oracle_prepare(call, &density->oracle));
    density->settings = call->settings;
    density->memory = memory_detach(call);
    *out = density;
    return KDELB_OK;
}

kdelb_status kdelb_density_new(const kdelb_context *context, kdelb_array points,
                               kdelb_array weights, const kdelb_density_options *options,
                               kdelb_density **out)
{
    scope call;
    scope_begin(&call, context);
    return scope_end(&call, density_new(&call, points, weights, options, out));
}

void kdelb_density_free(kdelb_density *density)
{
    if (density) {
        arena_free(density->memory);
    }
}

static kdelb_status ask(scope *call, const kdelb_density *density, kde_query query)
{
    REQUIRE(call, density, "density is null");
    if (query.leaves_one_out) {
        REQUIRE(call, density->weighted_points > 1,
                "leaving one out needs two points with weight, and density has one");
    } else {
        TRY(array_check(call, "at", query.targets));
    }
    query.targets_name = "at";
    return oracle_answer(call, &density->oracle, query);
}

static kdelb_status ask_in_scope(const kdelb_density *density, kde_query query)
{
    scope call;
    scope_begin(&call, density ? &density->settings : NULL);
    return scope_end(&call, ask(&call, density, query));
}

kdelb_status kdelb_density_pdf(const kdelb_density *density, kdelb_array at, kdelb_array out)
{
    return ask_in_scope(density, (kde_query){.targets = at, .out = out});
}

kdelb_status kdelb_density_logpdf(const kdelb_density *density, kdelb_array at, kdelb_array out)
{
    return ask_in_scope(density,
                        (kde_query){.output = KDELB_OUTPUT_LOG, .targets = at, .out = out});
}

kdelb_status kdelb_density_leave_one_out(const kdelb_density *density, kdelb_array log_out)
{
    return ask_in_scope(
        density, (kde_query){.output = KDELB_OUTPUT_LOG, .leaves_one_out = true, .out = log_out});
}

static kdelb_status density_covariance(scope *call, const kdelb_density *density, kdelb_array out)
{
    REQUIRE(call, density, "density is null");
    const frame *space = &density->oracle.frame;
    const kdelb_array kept = space->covariance;
    TRY(array_check_output(call, "out", &out, space->dim, space->dim));
    const double zero = 0;
    for (size_t row = 0; row < space->dim; row++) {
        for (size_t col = 0; col < space->dim; col++) {
            const kdelb_array entry =
                !space->is_diagonal ? element_view(kept, size_max(row, col), size_min(row, col))
                : row == col        ? element_view(kept, 0, kept.cols > 1 ? col : 0)
                                    : kdelb_f64(&zero, 1, 1);
            if (array_convert(call, entry, "out", element_view(out, row, col)) != KDELB_OK) {
                return FAIL(call, KDELB_ERROR_RANGE,
                            "row %zu, column %zu of the covariance does not fit %s", row, col,
                            element_type_name(out.type));
            }
        }
    }
    return KDELB_OK;
}

kdelb_status kdelb_density_covariance(const kdelb_density *density, kdelb_array out)
{
    scope call;
    scope_begin(&call, NULL);
    return scope_end(&call, density_covariance(&call, density, out));
}
