/* The bytes describe a problem and a request. The result must keep the promise, against the
 * definition in MPFR, unless a named engine declines. */
#include "tests/support/reference.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct reader {
    const uint8_t *next, *end;
} reader;

static size_t take(reader *bytes, size_t choices)
{
    return bytes->next < bytes->end ? *bytes->next++ % choices : 0;
}

static double take_tolerance(reader *bytes)
{
    const size_t digits = take(bytes, 36);
    return digits == 0 ? 0 : pow(10, 0.5 - (double)digits / 2);
}

/* Moves, shrinks or repeats one number, so that coverage can steer the data themselves. */
static void disturb(reader *bytes, kdelb_array array, int most_doublings)
{
    const size_t count = array.type == KDELB_NONE ? 0 : array.rows * array.cols;
    if (count == 0) {
        return;
    }
    double *value = &values_of(array)[take(bytes, count)];
    const double other = values_of(array)[take(bytes, count)];
    const int amount = (int)take(bytes, 256);
    const double choices[] = {0, other, nextafter(other, INFINITY), ldexp(other, -4 * amount),
                              ldexp(1, amount * most_doublings / 255)};
    *value = choices[take(bytes, COUNT_OF(choices))];
}

static sum_case take_case(reader *bytes)
{
    uint64_t seed = take(bytes, 256) << 8 | take(bytes, 256);
    sum_case problem = random_case(EVERY_KERNEL[take(bytes, KERNEL_CHOICES)], &seed);
    const bool is_dot = problem.kernel.family == KDELB_KERNEL_EXP_DOT;
    /* Enough points in few dimensions for the hierarchical engines to use their far fields. */
    if (take(bytes, 4) == 1) {
        const size_t dim = 1 + take(bytes, 3);
        const size_t count = 2 + 2 * take(bytes, 256);
        const cloud shape = (cloud)take(bytes, is_dot ? CLOUD_HEAVY_TAILED : CLOUD_OUTLIER);
        problem.sources = make_points(shape, count, dim, 0, &seed);
        problem.targets = make_points(shape, 1 + take(bytes, 8), dim, 0, &seed);
        problem.weights = make_weights((weighting)take(bytes, WEIGHTS_SIGNED), count, 1, &seed);
        problem.asked = problem.asked == ASK_LEAVE_ONE_OUT && count > 50 ? ASK_SUM : problem.asked;
    }
    if (take(bytes, 4) == 1 && problem.kernel.family != KDELB_KERNEL_MATERN) {
        problem.kernel.shape *= 100;
    }
    problem.scale = ldexp(problem.scale, -(int)take(bytes, 12));
    for (size_t changes = take(bytes, 6); changes > 0; changes--) {
        disturb(bytes, take(bytes, 2) ? problem.sources : problem.targets, is_dot ? 1 : 12);
        disturb(bytes, problem.weights, 60);
    }
    /* A named engine declines past this, long before the fuzzer's own limit. */
    problem.context = scratch_context((kdelb_context_options){.memory_limit = 64 << 20});
    return problem;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    reader bytes = {data, data + size};
    kdelb_kde_options options = {.method = (kdelb_kde_method)take(&bytes, KDELB_KDE_CORESET + 1)};
    options.eps = take_tolerance(&bytes);
    options.rel_eps = take_tolerance(&bytes);
    options.failure_probability = options.method == KDELB_KDE_SAMPLING ? 1e-12 : 0;
    const kdelb_type type = take(&bytes, 4) == 1 ? KDELB_F32 : KDELB_F64;
    const sum_case problem = take_case(&bytes);
    const kdelb_array out = scratch_array(type, case_rows(&problem), case_cols(&problem), 0);
    const kdelb_status status = run_case(&problem, options, out, NULL);
    const bool is_declined = options.method > KDELB_KDE_DIRECT &&
                             (status == KDELB_ERROR_UNSUPPORTED || status == KDELB_ERROR_ACCURACY ||
                              status == KDELB_ERROR_LIMIT);
    const bool overflows_float = type == KDELB_F32 && status == KDELB_ERROR_RANGE;
    if (!is_declined && !overflows_float) {
        mpfr_clear_underflow();
        const truth expected = truth_by_definition(&problem);
        /* Where kernel values are below MPFR's widest range, the definition gives no answer. */
        if (!mpfr_underflow_p()) {
            assert_promise(&problem, &expected, 0, options, out);
        }
    }
    return free_scratch(NULL);
}
