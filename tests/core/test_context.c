/* Messages, sized structs, cancellation, the memory limit and the caller's state. */
#include <fenv.h>
#include <pthread.h>
#include <stdio.h>

#include "tests/support/support.h"

static void *fail_elsewhere(void *was_empty)
{
    *(bool *)was_empty = !*kdelb_last_error();
    (void)kdelb_kernel_parameters(NULL, NULL, NULL, NULL);
    return NULL;
}

TEST(a_message_outlives_successes_and_other_threads)
{
    assert_string_equal(kdelb_status_name(kdelb_context_new(NULL, NULL)), "KDELB_ERROR_ARGUMENT");
    scratch_kernel(KDELB_KERNEL_GAUSSIAN, 1, 0);
    pthread_t other = {0};
    bool was_empty = false;
    assert_int_equal(pthread_create(&other, NULL, fail_elsewhere, &was_empty), 0);
    assert_int_equal(pthread_join(other, NULL), 0);
    assert_true(was_empty);
    assert_string_equal(kdelb_last_error(), "out is null");
}

TEST(the_version_is_the_headers)
{
    char expected[32];
    (void)snprintf(expected, sizeof expected, "%d.%d.%d", KDELB_VERSION_MAJOR, KDELB_VERSION_MINOR,
                   KDELB_VERSION_PATCH);
    assert_string_equal(kdelb_version(), expected);
}

TEST(the_environment_picks_the_cpu_path)
{
    const char *forced = getenv("KDELB_CPU");
    assert_non_null(strstr("generic avx2 avx512 neon", kdelb_cpu_path()));
    if (forced && *forced) {
        assert_string_equal(kdelb_cpu_path(), forced);
    }
}

TEST(sized_structs_may_grow_but_not_shrink)
{
    struct {
        kdelb_context_options known;
        size_t later;
    } options = {{.size = sizeof options.known - 1}, 1};
    kdelb_context *context = NULL;
    assert_refused(kdelb_context_new(&options.known, &context), KDELB_ERROR_ARGUMENT, "size");
    options.known.size = sizeof options;
    assert_refused(kdelb_context_new(&options.known, &context), KDELB_ERROR_UNSUPPORTED, "know");
    options.later = 0;
    assert_ok(kdelb_context_new(&options.known, &context));
    kdelb_context_free(context);
}

static int cancel_if_asked(void *is_asked, double fraction)
{
    assert_true(fraction >= 0 && fraction <= 1);
    return *(bool *)is_asked;
}

TEST(cancellation_limits_and_the_callers_state)
{
    bool cancels = false;
    const kdelb_context *context = scratch_context(
        (kdelb_context_options){.progress = cancel_if_asked, .progress_user = &cancels});
    const kdelb_kernel *kernel = scratch_kernel(KDELB_KERNEL_GAUSSIAN, 1, 0);
    const kdelb_array points = kdelb_f64(scratch(100), 100, 1);
    const kdelb_array out = kdelb_f64(scratch(100), 100, 1);
    kdelb_kde *kde = NULL;
    assert_refused(kdelb_kde_new(scratch_context((kdelb_context_options){.memory_limit = 500}),
                                 kernel, points, kdelb_none(), NULL, &kde),
                   KDELB_ERROR_LIMIT, "memory limit");
    assert_ok(kdelb_kde_new(context, kernel, points, kdelb_none(), NULL, &kde));
    cancels = true;
    assert_refused(kdelb_kde_eval(kde, points, out, NULL), KDELB_ERROR_CANCELLED, "cancelled");
    cancels = false;
    assert_ok(kdelb_kde_eval(kde, points, out, NULL));
    assert_near(values_of(out)[99], 100, 1e-10);

    const mpfr_exp_t greatest = mpfr_get_emax();
    mpfr_set_emax(20);
    mpfr_flags_restore(MPFR_FLAGS_ERANGE, MPFR_FLAGS_ALL);
    fesetround(FE_UPWARD);
    feclearexcept(FE_ALL_EXCEPT);
    assert_ok(kdelb_kde_leave_one_out(kde, scratch_array(KDELB_MPFR, 100, 1, 80), NULL));
    assert_true(fegetround() == FE_UPWARD && !fetestexcept(FE_ALL_EXCEPT));
    assert_true(mpfr_get_emax() == 20 && mpfr_flags_save() == MPFR_FLAGS_ERANGE);
    fesetround(FE_TONEAREST);
    mpfr_set_emax(greatest);
    kdelb_kde_free(kde);
}

RUN_TESTS(CASE(a_message_outlives_successes_and_other_threads), CASE(the_version_is_the_headers),
          CASE(the_environment_picks_the_cpu_path), CASE(sized_structs_may_grow_but_not_shrink),
          CASE(cancellation_limits_and_the_callers_state))
