#include "lib/call/scope.h"

#include <math.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

#include <mpfr.h>

#include "lib/call/memory.h"

static const double SECONDS_BETWEEN_REPORTS = 0.05;

static _Thread_local char last_error[MESSAGE_CAPACITY];

const char *kdelb_last_error(void)
{
    return last_error;
}

/* MPFR keeps caches for each thread, which a caller that does not link it could never free. */
static pthread_key_t thread_exit;
static bool has_thread_exit;

static void free_mpfr_caches(void *unused)
{
    (void)unused;
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
}

__attribute__((constructor)) static void watch_thread_exits(void)
{
    has_thread_exit = pthread_key_create(&thread_exit, free_mpfr_caches) == 0;
}

/* After dlclose, no thread may run this library's code. */
__attribute__((destructor)) static void stop_watching_thread_exits(void)
{
    if (has_thread_exit) {
        pthread_key_delete(thread_exit);
    }
}

void scope_begin(scope *call, const kdelb_context *context)
{
    if (has_thread_exit) {
        pthread_setspecific(thread_exit, &thread_exit);
    }
    *call = (scope){.root = call};
    if (context) {
        call->settings = *context;
    }
    /* The error bounds assume rounding to nearest, gradual underflow and no traps. Modes and flags
     * are saved apart, since the whole environment takes longer than a small call does. */
    fegetmode(&call->caller_mode);
    call->caller_exceptions = fetestexcept(FE_ALL_EXCEPT);
    fesetmode(FE_DFL_MODE);
    call->caller_flags = mpfr_flags_save();
    call->caller_least_exponent = mpfr_get_emin();
    call->caller_greatest_exponent = mpfr_get_emax();
    mpfr_set_emin(mpfr_get_emin_min());
    mpfr_set_emax(mpfr_get_emax_max());
}

kdelb_status scope_end(scope *call, kdelb_status status)
{
    memory_release(call, 0);
    mpfr_set_emin(call->caller_least_exponent);
    mpfr_set_emax(call->caller_greatest_exponent);
    mpfr_flags_restore(call->caller_flags, MPFR_FLAGS_ALL);
    const int raised = fetestexcept(FE_ALL_EXCEPT) & ~call->caller_exceptions;
    if (raised) {
        feclearexcept(raised);
    }
    fesetmode(&call->caller_mode);
    if (status != KDELB_OK) {
        memcpy(last_error, call->message, sizeof last_error);
    }
    return status;
}

void scope_explain(scope *call, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(call->message, sizeof call->message, format, arguments);
    va_end(arguments);
}

void scope_expect(scope *call, double seconds)
{
    call->seconds_expected = fmax(call->seconds_expected, call->seconds_done + seconds);
}

void scope_note_progress(scope *call)
{
    if (call->seconds_expected > 0) {
        const double fraction = fmin(call->seconds_done / call->seconds_expected, 1);
        call->fraction_reported = fmax(call->fraction_reported, fraction);
    }
}

static bool progress_cancels(scope *call)
{
    struct timespec clock;
    clock_gettime(CLOCK_MONOTONIC, &clock);
    const double now = (double)clock.tv_sec + 1e-9 * (double)clock.tv_nsec;
    if (now < call->next_report_time) {
        return false;
    }
    call->next_report_time = now + SECONDS_BETWEEN_REPORTS;
    scope_note_progress(call);
    return call->settings.progress(call->settings.progress_user, call->fraction_reported) != 0;
}

kdelb_status scope_poll(scope *call)
{
    scope *root = call->root;
    if (atomic_load_explicit(&root->stopping, memory_order_relaxed) ||
        (call == root && root->settings.progress && progress_cancels(root))) {
        atomic_store(&root->stopping, true);
        return FAIL(call, KDELB_ERROR_CANCELLED, "the progress callback cancelled the call");
    }
    return KDELB_OK;
}
