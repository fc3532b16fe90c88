/* Custom profiles, against the definition of the built-in family that they imitate. */
#include <pthread.h>

#include "tests/support/reference.h"

typedef struct behaviour {
    pthread_t caller;
    double height;
    int code;
} behaviour;

static int cauchy(void *user, const kdelb_array *u, const kdelb_array *values)
{
    const behaviour *chosen = user;
    for (size_t i = 0; i < u->rows; i++) {
        if (u->type == KDELB_F64) {
            values_of(*values)[i] = chosen->height / (1 + values_of(*u)[i]);
        } else {
            mpfr_ptr value = (mpfr_ptr)values->data + i;
            mpfr_add_ui(value, (mpfr_ptr)u->data + i, 1, MPFR_RNDN);
            mpfr_d_div(value, chosen->height, value, MPFR_RNDN);
        }
    }
    return pthread_equal(pthread_self(), chosen->caller) ? chosen->code : -1;
}

TEST(every_output_and_type_and_a_failing_profile)
{
    uint64_t seed = 1;
    behaviour chosen = {.caller = pthread_self()};
    const kdelb_context *context = scratch_context((kdelb_context_options){.threads = 7});
    kdelb_kernel *kernel = NULL;
    assert_ok(kdelb_kernel_custom(cauchy, &chosen, 0.7, &kernel));
    for (int round = 0; round < 12; round++) {
        const kdelb_array points = make_points(CLOUD_NORMAL, 60, 2, 0, &seed);
        const sum_case problem = {.kernel = {KDELB_KERNEL_RATIONAL_QUADRATIC, 1},
                                  .scale = 0.7,
                                  .sources = points,
                                  .targets = points,
                                  .weights = make_weights(WEIGHTS_POSITIVE, 60, 2, &seed),
                                  .asked = round % 2 ? ASK_LEAVE_ONE_OUT : ASK_EVAL,
                                  .output = round % 3};
        const truth expected = truth_by_definition(&problem);
        const kdelb_array out = scratch_array(round < 6 ? KDELB_F64 : KDELB_MPFR, 60, 2, 120);
        const kdelb_kde_options options = {
            .size = sizeof options, .rel_eps = round < 6 ? 1e-11 : 1e-30, .output = problem.output};
        kdelb_kde *kde = NULL;
        chosen.height = 1;
        chosen.code = 0;
        assert_ok(kdelb_kde_new(context, kernel, points, problem.weights, &options, &kde));
        assert_ok(round % 2 ? kdelb_kde_leave_one_out(kde, out, NULL)
                            : kdelb_kde_eval(kde, points, out, NULL));
        assert_true(worst_share(&expected, out, 0, options.rel_eps) <= 1);
        chosen.height = round % 2 ? 1.5 : NAN;
        assert_refused(kdelb_kde_eval(kde, points, out, NULL), KDELB_ERROR_CALLBACK, "[0, 1]");
        chosen.code = 42;
        assert_refused(kdelb_kde_eval(kde, points, out, NULL), KDELB_ERROR_CALLBACK, "42");
        kdelb_kde_free(kde);
    }
    kdelb_kernel_free(kernel);
}

RUN_TESTS(CASE(every_output_and_type_and_a_failing_profile))
