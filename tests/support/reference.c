#include "tests/support/reference.h"

#include "tests/support/numbers.h"

static size_t weight_columns(const sum_case *problem)
{
    return problem->weights.type == KDELB_NONE ? 1 : problem->weights.cols;
}

size_t case_rows(const sum_case *problem)
{
    return problem->asked == ASK_LEAVE_ONE_OUT ? problem->sources.rows : problem->targets.rows;
}

size_t case_cols(const sum_case *problem)
{
    return weight_columns(problem) * (problem->asked == ASK_GRADIENT ? problem->sources.cols : 1);
}

bool case_has_gradient(const sum_case *problem)
{
    const kernel_choice kernel = problem->kernel;
    return kernel.family != KDELB_KERNEL_EXP_DOT &&
           !(kernel.family == KDELB_KERNEL_STUDENT && kernel.shape < 0.5) &&
           !(kernel.family == KDELB_KERNEL_POLYWEIGHT && kernel.shape < 1);
}

static truth truth_new(const sum_case *problem)
{
    const size_t rows = case_rows(problem);
    const size_t cols = case_cols(problem);
    return (truth){scratch_array(KDELB_MPFR, rows, cols, REFERENCE_BITS),
                   scratch_array(KDELB_MPFR, rows, cols, REFERENCE_BITS),
                   scratch_array(KDELB_MPFR, rows, cols, REFERENCE_BITS)};
}

static kdelb_array weights_or_ones(const sum_case *problem)
{
    static const double one = 1;
    const kdelb_array ones = {(void *)&one, problem->sources.rows, 1, 0, 0, KDELB_F64, 0};
    return as_mpfr(problem->weights.type == KDELB_NONE ? ones : problem->weights);
}

/* Sets what eps is relative to, apart from the largest value of a dot product's row. */
static void set_eps_units(const sum_case *problem, kdelb_array weights, const truth *result)
{
    const bool is_gradient = problem->asked == ASK_GRADIENT;
    const size_t axes = is_gradient ? problem->sources.cols : 1;
    const double unit =
        is_gradient ? reference_steepness(problem) : problem->output != KDELB_OUTPUT_LOG;
    NUMBER(size);
    for (size_t col = 0; result->values.rows > 0 && col < result->values.cols; col++) {
        mpfr_ptr first = at(result->eps_units, 0, col);
        for (size_t source = 0; source < weights.rows; source++) {
            mpfr_abs(size, at(weights, source, col / axes), N);
            (problem->output == KDELB_OUTPUT_MEAN && !is_gradient ? mpfr_max : mpfr_add)(
                first, first, size, N);
        }
        mpfr_mul_d(first, first, unit, N);
        for (size_t row = 1; row < result->values.rows; row++) {
            mpfr_set(at(result->eps_units, row, col), first, N);
        }
    }
}

static void finish_row(const sum_case *problem, const truth *result, size_t row, mpfr_srcptr total,
                       mpfr_srcptr largest)
{
    for (size_t col = 0; problem->asked != ASK_GRADIENT && col < result->values.cols; col++) {
        mpfr_ptr value = at(result->values, row, col);
        mpfr_ptr rel_unit = at(result->rel_units, row, col);
        if (problem->output == KDELB_OUTPUT_LOG) {
            mpfr_log(value, value, N);
            mpfr_set_ui(rel_unit, 1, N);
        } else if (problem->output == KDELB_OUTPUT_MEAN) {
            mpfr_div(value, value, total, N);
            mpfr_div(rel_unit, rel_unit, total, N);
        } else if (problem->kernel.family == KDELB_KERNEL_EXP_DOT) {
            mpfr_mul(at(result->eps_units, row, col), at(result->eps_units, row, col), largest, N);
        }
    }
}

static void add_pair(const truth *result, size_t row, mpfr_srcptr weights, mpfr_srcptr pair,
                     size_t axes, mpfr_srcptr size)
{
    NUMBER(term);
    for (size_t col = 0; col < result->values.cols; col++) {
        mpfr_ptr value = at(result->values, row, col);
        mpfr_fma(value, weights + col / axes, pair + col % axes, value, N);
        mpfr_abs(term, weights + col / axes, N);
        mpfr_fma(at(result->rel_units, row, col), term, size, at(result->rel_units, row, col), N);
    }
}

truth truth_by_definition(const sum_case *problem)
{
    mpfr_set_emin(mpfr_get_emin_min());
    mpfr_set_emax(mpfr_get_emax_max());
    const bool leaves_out = problem->asked == ASK_LEAVE_ONE_OUT;
    const kdelb_array sources = as_mpfr(problem->sources);
    const kdelb_array targets = leaves_out ? sources : as_mpfr(problem->targets);
    const kdelb_array weights = weights_or_ones(problem);
    const size_t dim = sources.cols;
    mpfr_ptr pair = scratch_array(KDELB_MPFR, dim + 1, 1, REFERENCE_BITS).data;
    const truth result = truth_new(problem);
    set_eps_units(problem, weights, &result);
    NUMBER(total);
    NUMBER(largest);
    for (size_t row = 0; row < targets.rows; row++) {
        mpfr_set_zero(total, 1);
        mpfr_set_zero(largest, 1);
        for (size_t source = 0; source < sources.rows; source++) {
            if (problem->asked == ASK_GRADIENT) {
                reference_gradient(problem, at(targets, row, 0), at(sources, source, 0), dim, pair);
                add_pair(&result, row, at(weights, source, 0), pair, dim, pair + dim);
            } else if (!leaves_out || source != row) {
                reference_kernel(problem->kernel, problem->scale, at(targets, row, 0),
                                 at(sources, source, 0), dim, pair);
                add_pair(&result, row, at(weights, source, 0), pair, 1, pair);
                mpfr_add(total, total, pair, N);
                mpfr_max(largest, largest, pair, N);
            }
        }
        finish_row(problem, &result, row, total, largest);
    }
    return result;
}

/* |dk/dr| at scaled distance r > 0, in closed form. */
static double radial_slope(kernel_choice kernel, double r)
{
    const double shape = kernel.shape;
    switch (kernel.family) {
    case KDELB_KERNEL_GAUSSIAN:
        return 2 * r * exp(-r * r);
    case KDELB_KERNEL_RATIONAL_QUADRATIC:
        return 2 * shape * r * pow(1 + r * r, -shape - 1);
    case KDELB_KERNEL_STUDENT:
        return 2 * shape * pow(r, 2 * shape - 1) / pow(1 + pow(r, 2 * shape), 2);
    case KDELB_KERNEL_POLYWEIGHT:
        return r < 1 ? 2 * shape * r * pow(1 - r * r, shape - 1) : 0;
    default:
        return (shape > 2 ? r * (1 + r) / 3 : shape > 1 ? r : 1) * exp(-r);
    }
}

/* Sets every result's sum of |u| |grad k|, with the Laplacian's gradient at its least length. */
static void sum_gradient_sizes(const sum_case *problem, kdelb_array out)
{
    const size_t dim = problem->sources.cols;
    const bool is_laplacian = problem->kernel.family == KDELB_KERNEL_LAPLACIAN;
    const double stretch = is_laplacian ? problem->scale : sqrt(problem->scale);
    memset(out.data, 0, out.rows * out.cols * sizeof(double));
    for (size_t pair = 0; pair < out.rows * problem->sources.rows; pair++) {
        const size_t row = pair / problem->sources.rows;
        const size_t source = pair % problem->sources.rows;
        double total = 0;
        for (size_t axis = 0; axis < dim; axis++) {
            const double apart = values_of(problem->targets)[row * dim + axis] -
                                 values_of(problem->sources)[source * dim + axis];
            total += is_laplacian ? fabs(apart) : apart * apart;
        }
        const double r = stretch * (is_laplacian ? total : sqrt(total));
        const double size = r > 0 ? stretch * radial_slope(problem->kernel, r) : 0;
        for (size_t col = 0; dim > 0 && col < out.cols; col++) {
            const double weight =
                problem->weights.type == KDELB_NONE
                    ? 1
                    : values_of(problem->weights)[source * problem->weights.cols + col / dim];
            values_of(out)[row * out.cols + col] += fabs(weight) * size;
        }
    }
}

truth truth_by_direct_engine(const sum_case *problem, double *error)
{
    const truth result = truth_new(problem);
    set_eps_units(problem, weights_or_ones(problem), &result);
    const kdelb_array out = scratch_array(KDELB_F64, result.values.rows, result.values.cols, 0);
    const bool is_gradient = problem->asked == ASK_GRADIENT;
    const kdelb_kde_options options = {.rel_eps = is_gradient ? 1e-11 : 1e-12,
                                       .method = KDELB_KDE_DIRECT};
    *error = options.rel_eps;
    assert_ok(run_case(problem, options, out, NULL));
    assert_ok(kdelb_array_copy(out, result.values));

    sum_case magnitudes = *problem;
    if (is_gradient) {
        sum_gradient_sizes(problem, out);
    } else if (problem->weights.type != KDELB_NONE) {
        magnitudes.weights =
            scratch_array(KDELB_F64, problem->weights.rows, problem->weights.cols, 0);
        for (size_t i = 0; i < problem->weights.rows * problem->weights.cols; i++) {
            values_of(magnitudes.weights)[i] = fabs(values_of(problem->weights)[i]);
        }
        assert_ok(run_case(&magnitudes, options, out, NULL));
    }
    for (size_t i = 0; i < out.rows * out.cols; i++) {
        const bool is_log = problem->output == KDELB_OUTPUT_LOG && !is_gradient;
        mpfr_set_d(at(result.rel_units, 0, i), is_log ? 1 : fabs(values_of(out)[i]), N);
        if (problem->kernel.family == KDELB_KERNEL_EXP_DOT && problem->output == KDELB_OUTPUT_SUM) {
            mpfr_set(at(result.eps_units, 0, i), at(result.rel_units, 0, i), N);
        }
    }
    return result;
}
