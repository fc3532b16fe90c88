/* The public entry points: each checks its arguments and puts one query to the driver. */
#include "lib/array/check.h"
#include "lib/array/owned.h"
#include "lib/call/memory.h"
#include "lib/call/sized.h"
#include "src/kde/handle.h"

struct kdelb_kde {
    kde_oracle oracle;
    kdelb_context settings;
    arena memory;
};

kdelb_status tolerances_check(scope *call, double eps, double rel_eps)
{
    REQUIRE(call, isfinite(eps) && eps >= 0,
            "options->eps is %g, but it must be finite and not negative", eps);
    REQUIRE(call, isfinite(rel_eps) && rel_eps >= 0,
            "options->rel_eps is %g, but it must be finite and not negative", rel_eps);
    return KDELB_OK;
}

kdelb_status oracle_check_inputs(scope *call, const kdelb_kernel *kernel, kdelb_array sources,
                                 kdelb_array *weights, const kdelb_kde_options *given,
                                 kdelb_kde_options *options)
{
    REQUIRE(call, kernel, "kernel is null");
    TRY(sized_read(call, given, SIZE_THROUGH(kdelb_kde_options, output), options, sizeof *options));
    TRY(tolerances_check(call, options->eps, options->rel_eps));
    REQUIRE(call, options->failure_probability >= 0 && options->failure_probability < 1,
            "options->failure_probability is %g, but it must be in [0, 1)",
            options->failure_probability);
    REQUIRE(call, options->method >= KDELB_KDE_AUTO && options->method < METHOD_COUNT,
            "options->method is %d, which is not a method", (int)options->method);
    REQUIRE(call, options->output >= KDELB_OUTPUT_SUM && options->output <= KDELB_OUTPUT_MEAN,
            "options->output is %d, which is not an output", (int)options->output);
    TRY(points_check(call, "sources", sources, 0));
    return weights_check(call, weights, sources.rows);
}

static kdelb_status answer_at(scope *call, const kde_oracle *oracle, kde_query query)
{
    TRY(array_check(call, "targets", query.targets));
    query.targets_name = "targets";
    return oracle_answer(call, oracle, query);
}

static kdelb_status kde_sum(scope *call, const kdelb_kernel *kernel, kdelb_array sources,
                            kdelb_array weights, const kdelb_kde_options *given, kde_query query)
{
    kdelb_kde_options options;
    TRY(oracle_check_inputs(call, kernel, sources, &weights, given, &options));
    kde_oracle oracle;
    TRY(oracle_new(call, kernel, kdelb_none(), "sources", sources, weights, &options, &oracle));
    query.output = options.output;
    return answer_at(call, &oracle, query);
}

kdelb_status kdelb_kde_sum(const kdelb_context *context, const kdelb_kernel *kernel,
                           kdelb_array sources, kdelb_array weights, kdelb_array targets,
                           const kdelb_kde_options *options, kdelb_array out, kdelb_kde_info *info)
{
    scope call;
    scope_begin(&call, context);
    const kde_query query = {.targets = targets, .out = out, .info = info};
    return scope_end(&call, kde_sum(&call, kernel, sources, weights, options, query));
}

static kdelb_status kde_new(scope *call, const kdelb_kernel *kernel, kdelb_array sources,
                            kdelb_array weights, const kdelb_kde_options *given, kdelb_kde **out)
{
    REQUIRE(call, out, "out is null");
    *out = NULL;
    kdelb_kde_options options;
    TRY(oracle_check_inputs(call, kernel, sources, &weights, given, &options));
    TRY(array_clone(call, sources, &sources));
    TRY(array_clone(call, weights, &weights));
    kdelb_kde *kde = NULL;
    ALLOCATE(call, kde, 1);
    TRY(oracle_new(call, kernel, kdelb_none(), "sources", sources, weights, &options,
                   &kde->oracle));
    TRY(oracle_prepare(call, &kde->oracle));
    kde->settings = call->settings;
    kde->memory = memory_detach(call);
    *out = kde;
    return KDELB_OK;
}

kdelb_status kdelb_kde_new(const kdelb_context *context, const kdelb_kernel *kernel,
                           kdelb_array sources, kdelb_array weights,
                           const kdelb_kde_options *options, kdelb_kde **out)
{
    scope call;
    scope_begin(&call, context);
    return scope_end(&call, kde_new(&call, kernel, sources, weights, options, out));
}

void kdelb_kde_free(kdelb_kde *kde)
{
    if (kde) {
        arena_free(kde->memory);
    }
}

static kdelb_status ask(scope *call, const kdelb_kde *kde, kde_query query,
                        const kdelb_array *weights)
{
    REQUIRE(call, kde, "kde is null");
    const kde_oracle *oracle = &kde->oracle;
    query.output = query.is_gradient ? KDELB_OUTPUT_SUM : oracle->options.output;
    weight_table table;
    if (weights) {
        kdelb_array columns = *weights;
        TRY(weights_check(call, &columns, oracle->sources.given.rows));
        TRY(weights_new(call, columns, oracle->sources.given.rows, query.output,
                        oracle_is_relative(oracle), &table));
        query.other_weights = &table;
    }
    const bool may_omit_targets = weights || query.leaves_one_out;
    if (may_omit_targets && query.targets.type == KDELB_NONE) {
        return oracle_answer(call, oracle, query);
    }
    return answer_at(call, oracle, query);
}

static kdelb_status ask_in_scope(const kdelb_kde *kde, kde_query query, const kdelb_array *weights)
{
    scope call;
    scope_begin(&call, kde ? &kde->settings : NULL);
    return scope_end(&call, ask(&call, kde, query, weights));
}

kdelb_status kdelb_kde_eval(const kdelb_kde *kde, kdelb_array targets, kdelb_array out,
                            kdelb_kde_info *info)
{
    return ask_in_scope(kde, (kde_query){.targets = targets, .out = out, .info = info}, NULL);
}

kdelb_status kdelb_kde_apply(const kdelb_kde *kde, kdelb_array weights, kdelb_array targets,
                             kdelb_array out, kdelb_kde_info *info)
{
    return ask_in_scope(kde, (kde_query){.targets = targets, .out = out, .info = info}, &weights);
}

kdelb_status kdelb_kde_leave_one_out(const kdelb_kde *kde, kdelb_array out, kdelb_kde_info *info)
{
    return ask_in_scope(kde, (kde_query){.leaves_one_out = true, .out = out, .info = info}, NULL);
}

kdelb_status kdelb_kde_gradient(const kdelb_kde *kde, kdelb_array targets, kdelb_array out,
                                kdelb_kde_info *info)
{
    return ask_in_scope(
        kde, (kde_query){.targets = targets, .is_gradient = true, .out = out, .info = info}, NULL);
}
