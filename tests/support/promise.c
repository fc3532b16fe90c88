/* Runs a case, and holds its results against the promise. */
#include <float.h>

#include "tests/support/numbers.h"

static const kdelb_kde_options TOLERANCES[] = {
    {.eps = 0},
    {.eps = 1e-2},
    {.eps = 1e-4},
    {.eps = 1e-7},
    {.eps = 1e-10},
    {.eps = 1e-14},
    {.eps = 1e-20},
    {.rel_eps = 1e-3},
    {.rel_eps = 1e-9},
    {.rel_eps = 1e-13},
    {.eps = 1e-12, .rel_eps = 1e-5},
};

kdelb_status run_case(const sum_case *problem, kdelb_kde_options options, kdelb_array out,
                      kdelb_kde_info *info)
{
    const kdelb_kernel *kernel =
        scratch_kernel(problem->kernel.family, problem->scale, problem->kernel.shape);
    options.size = sizeof options;
    options.output = problem->output;
    if (problem->asked == ASK_SUM) {
        return (problem->sum ? problem->sum : kdelb_kde_sum)(problem->context, kernel,
                                                             problem->sources, problem->weights,
                                                             problem->targets, &options, out, info);
    }
    kdelb_kde *kde = NULL;
    kdelb_status status = kdelb_kde_new(
        problem->context, kernel, problem->sources,
        problem->asked == ASK_APPLY ? kdelb_none() : problem->weights, &options, &kde);
    if (status == KDELB_OK) {
        status = problem->asked == ASK_EVAL ? kdelb_kde_eval(kde, problem->targets, out, info)
                 : problem->asked == ASK_APPLY
                     ? kdelb_kde_apply(kde, problem->weights, problem->targets, out, info)
                 : problem->asked == ASK_GRADIENT
                     ? kdelb_kde_gradient(kde, problem->targets, out, info)
                     : kdelb_kde_leave_one_out(kde, out, info);
    }
    kdelb_kde_free(kde);
    return status;
}

double worst_share(const truth *expected, kdelb_array out, double eps, double rel_eps)
{
    const kdelb_array got = as_mpfr(out);
    const double least_normal = out.type == KDELB_F32   ? FLT_MIN
                                : out.type == KDELB_F64 ? DBL_MIN
                                                        : 0;
    NUMBER(error);
    NUMBER(allowed);
    NUMBER(term);
    double worst = 0;
    for (size_t i = 0; i < got.rows * got.cols; i++) {
        mpfr_srcptr value = at(expected->values, 0, i);
        if (mpfr_equal_p(value, at(got, 0, i))) {
            continue;
        }
        mpfr_set_ui_2exp(
            allowed, mpfr_regular_p(value) ? 4 : 0,
            mpfr_regular_p(value) ? mpfr_get_exp(value) - (long)kdelb_array_bits(out) : 0, N);
        mpfr_add_d(allowed, allowed, least_normal, N);
        mpfr_mul_d(term, at(expected->eps_units, 0, i), eps, N);
        mpfr_add(allowed, allowed, term, N);
        mpfr_mul_d(term, at(expected->rel_units, 0, i), rel_eps, N);
        mpfr_add(allowed, allowed, term, N);
        mpfr_sub(error, value, at(got, 0, i), N);
        mpfr_div(error, error, allowed, N);
        worst = mpfr_nan_p(error) ? INFINITY : fmax(worst, fabs(mpfr_get_d(error, N)));
    }
    return worst;
}

static bool has_undefined_mean(const truth *expected)
{
    for (size_t row = 0; row < expected->values.rows; row++) {
        if (mpfr_nan_p(at(expected->values, row, 0))) {
            return true;
        }
    }
    return false;
}

kdelb_kde_info assert_promise(const sum_case *problem, const truth *expected, double truth_error,
                              kdelb_kde_options options, kdelb_array out)
{
    kdelb_kde_info info = {.size = sizeof info};
    const kdelb_status status = run_case(problem, options, out, &info);
    if (has_undefined_mean(expected)) {
        assert_refused(status, KDELB_ERROR_SINGULAR, "no source reaches");
        return info;
    }
    const bool is_log = problem->output == KDELB_OUTPUT_LOG && problem->asked != ASK_GRADIENT;
    if (options.rel_eps == 0 && (is_log || options.eps == 0)) {
        *(is_log ? &options.rel_eps : &options.eps) =
            out.type == KDELB_F64   ? 1e-12
            : out.type == KDELB_F32 ? 1e-6
                                    : ldexp(1, 4 - (int)kdelb_array_bits(out));
    }
    const double share =
        status == KDELB_OK ? worst_share(expected, out, info.eps, info.rel_eps + truth_error) : 0;
    if (status != KDELB_OK || !(share <= 1) || info.eps > options.eps ||
        info.rel_eps > options.rel_eps) {
        fail_msg(
            "%s (%s) family %d shape %g scale %g, %zu x %zu sources, %zu x %zu results of type "
            "%d, question %d, output %d, method %s: asked %g + %g, promised %g + %g, and used "
            "%g of that",
            kdelb_status_name(status), status ? kdelb_last_error() : "", problem->kernel.family,
            problem->kernel.shape, problem->scale, problem->sources.rows, problem->sources.cols,
            out.rows, out.cols, out.type, problem->asked, problem->output,
            kdelb_kde_method_name(info.method), options.eps, options.rel_eps, info.eps,
            info.rel_eps, share);
    }
    return info;
}

void sweep_tolerances(const sum_case *problem, kdelb_kde_method method)
{
    const truth expected = truth_by_definition(problem);
    const kdelb_array out = scratch_array(KDELB_F64, case_rows(problem), case_cols(problem), 0);
    for (size_t i = 0; i < COUNT_OF(TOLERANCES); i++) {
        kdelb_kde_options options = TOLERANCES[i];
        options.method = method;
        assert_promise(problem, &expected, 0, options, out);
    }
}
