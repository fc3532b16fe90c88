/* Threads change no bits, survive a fork, and are not started for small work. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/support/support.h"

enum {
    TARGETS = 3000
};

static atomic_int threads_started;

/* Stands before the system's, to count the library's calls. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): the header's are reserved
int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*run)(void *),
                   void *argument)
{
    __typeof__(pthread_create) *real = NULL;
    *(void **)&real = dlsym(RTLD_NEXT, "pthread_create");
    threads_started++;
    return real(thread, attributes, run, argument);
}

typedef struct query {
    kdelb_kde *kde;
    kdelb_array targets, out;
    kdelb_status status;
} query;

static query prepare(size_t threads, size_t count)
{
    uint64_t seed = 1;
    const kdelb_array sources = make_points(CLOUD_NORMAL, count, 2, 0, &seed);
    const kdelb_array weights = make_weights(WEIGHTS_SIGNED, count, 1, &seed);
    const kdelb_kde_options options = {.size = sizeof options, .method = KDELB_KDE_DIRECT};
    query task = {.targets = make_points(CLOUD_NORMAL, TARGETS, 2, 0, &seed),
                  .out = scratch_array(KDELB_F64, TARGETS, 1, 0)};
    assert_ok(kdelb_kde_new(scratch_context((kdelb_context_options){.threads = threads}),
                            scratch_kernel(KDELB_KERNEL_GAUSSIAN, 2, 0), sources, weights, &options,
                            &task.kde));
    return task;
}

static void *answer(void *argument)
{
    query *task = argument;
    task->status = kdelb_kde_eval(task->kde, task->targets, task->out, NULL);
    return NULL;
}

TEST(the_same_bits_on_any_threads_and_from_many_callers)
{
    const size_t counts[] = {1, 2, 7};
    query tasks[COUNT_OF(counts)];
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        tasks[i] = prepare(counts[i], 5000);
        threads_started = 0;
        answer(&tasks[i]);
        assert_ok(tasks[i].status);
        assert_true(i == 0 ? threads_started == 0 : threads_started >= (int)counts[i] - 1);
        assert_memory_equal(tasks[i].out.data, tasks[0].out.data, TARGETS * sizeof(double));
    }
    query shared[4];
    pthread_t callers[COUNT_OF(shared)];
    for (size_t i = 0; i < COUNT_OF(shared); i++) {
        shared[i] = tasks[1];
        shared[i].out = scratch_array(KDELB_F64, TARGETS, 1, 0);
        assert_int_equal(pthread_create(&callers[i], NULL, answer, &shared[i]), 0);
    }
    for (size_t i = 0; i < COUNT_OF(shared); i++) {
        assert_int_equal(pthread_join(callers[i], NULL), 0);
        assert_ok(shared[i].status);
        assert_memory_equal(shared[i].out.data, tasks[0].out.data, TARGETS * sizeof(double));
    }
    for (size_t i = 0; i < COUNT_OF(counts); i++) {
        kdelb_kde_free(tasks[i].kde);
    }
}

TEST(a_forked_child_can_use_threads)
{
    query task = prepare(2, 5000);
    answer(&task);
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        threads_started = 0;
        answer(&task);
        _exit(task.status != KDELB_OK || threads_started == 0);
    }
    int status = -1;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    kdelb_kde_free(task.kde);
}

TEST(one_target_starts_no_thread)
{
    query task = prepare(7, 1000000);
    task.targets.rows = 1;
    task.out.rows = 1;
    threads_started = 0;
    answer(&task);
    kdelb_kde_free(task.kde);
    assert_ok(task.status);
    assert_int_equal(threads_started, 0);
}

TEST(one_target_starts_no_thread_whatever_the_planner_prepared)
{
    uint64_t seed = 9;
    const kdelb_context *context = scratch_context((kdelb_context_options){.threads = 7});
    const double scales[] = {0.01, 30};
    const size_t dims[] = {1, 2, 3, 9};
    for (size_t round = 0; round < 16; round++) {
        const size_t dim = dims[round % 4];
        const kdelb_family family =
            round / 8 ? KDELB_KERNEL_GAUSSIAN : KDELB_KERNEL_RATIONAL_QUADRATIC;
        const kdelb_kde_options options = {.size = sizeof options, .eps = 1e-6};
        kdelb_kde *kde = NULL;
        assert_ok(kdelb_kde_new(context, scratch_kernel(family, scales[round / 4 % 2], 1),
                                make_points(CLOUD_CLUSTERED, 50000, dim, 0, &seed), kdelb_none(),
                                &options, &kde));
        threads_started = 0;
        for (int query_number = 0; query_number < 8; query_number++) {
            assert_ok(kdelb_kde_eval(kde, make_points(CLOUD_HEAVY_TAILED, 1, dim, 0, &seed),
                                     kdelb_f64(scratch(1), 1, 1), NULL));
        }
        kdelb_kde_free(kde);
        assert_int_equal(threads_started, 0);
    }
}

RUN_TESTS(CASE(one_target_starts_no_thread_whatever_the_planner_prepared),
          CASE(the_same_bits_on_any_threads_and_from_many_callers),
          CASE(a_forked_child_can_use_threads), CASE(one_target_starts_no_thread))
