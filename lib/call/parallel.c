#include "lib/call/parallel.h"

#include <pthread.h>
#include <sched.h>

#include "lib/call/memory.h"

/* Creating and joining a thread takes about 20 microseconds. */
static const double SECONDS_WORTH_A_THREAD = 150e-6;

typedef struct team {
    const job *work;
    scope *root;
    double seconds_before;
    atomic_size_t next_task;
    pthread_mutex_t lock; /* guards the failure */
    size_t failed_task;
    kdelb_status failure;
    char message[MESSAGE_CAPACITY];
} team;

static size_t thread_count(const scope *call, const job *work)
{
    const double worthwhile = work->seconds / SECONDS_WORTH_A_THREAD;
    if (work->calls_back || work->tasks < 2 || worthwhile < 2) {
        return 1;
    }
    size_t threads = call->settings.threads;
    if (!threads) {
        cpu_set_t allowed;
        threads = sched_getaffinity(0, sizeof allowed, &allowed) ? 1 : (size_t)CPU_COUNT(&allowed);
    }
    threads = size_min(threads, work->tasks);
    return worthwhile < (double)threads ? (size_t)worthwhile : threads;
}

static void record_failure(team *crew, const scope *call, size_t task, kdelb_status status)
{
    pthread_mutex_lock(&crew->lock);
    if (task < crew->failed_task) {
        crew->failed_task = task;
        crew->failure = status;
        memcpy(crew->message, call->message, sizeof crew->message);
    }
    pthread_mutex_unlock(&crew->lock);
    /* Tasks already taken run to their end, so the earliest failure is always found. */
    atomic_store(&crew->next_task, crew->work->tasks);
}

static void take_tasks(team *crew, scope *call, void *workspace)
{
    const job *work = crew->work;
    for (;;) {
        const size_t task = atomic_fetch_add(&crew->next_task, 1);
        if (task >= work->tasks) {
            return;
        }
        if (call == crew->root) {
            call->seconds_done =
                crew->seconds_before + work->seconds * (double)task / (double)work->tasks;
        }
        const size_t mark = memory_mark(call);
        kdelb_status status = scope_poll(call);
        if (status == KDELB_OK) {
            status = work->run(call, work->shared, workspace, task);
        }
        memory_release(call, mark);
        if (status != KDELB_OK) {
            record_failure(crew, call, task, status);
        }
    }
}

static kdelb_status make_workspace(scope *call, const job *work, void **workspace)
{
    if (!work->set_up) {
        return KDELB_OK;
    }
    char *bytes = NULL;
    ALLOCATE_ZEROED(call, bytes, work->workspace_size);
    *workspace = bytes;
    return work->set_up(call, work->shared, bytes);
}

static void *help(void *argument)
{
    team *crew = argument;
    scope call;
    scope_begin(&call, NULL);
    call.root = crew->root;
    void *workspace = NULL;
    /* A helper with no room for its workspace leaves the tasks to the others. */
    if (make_workspace(&call, crew->work, &workspace) == KDELB_OK) {
        take_tasks(crew, &call, workspace);
    }
    scope_end(&call, KDELB_OK);
    return NULL;
}

static kdelb_status lead(scope *call, const job *work)
{
    void *workspace = NULL;
    TRY(make_workspace(call, work, &workspace));
    team crew = {.work = work,
                 .root = call,
                 .seconds_before = call->seconds_done,
                 .lock = PTHREAD_MUTEX_INITIALIZER,
                 .failed_task = SIZE_MAX};
    const size_t wanted = thread_count(call, work) - 1;
    pthread_t helpers[MOST_THREADS];
    size_t started = 0;
    while (started < wanted && pthread_create(&helpers[started], NULL, help, &crew) == 0) {
        started++;
    }
    take_tasks(&crew, call, workspace);
    while (started > 0) {
        pthread_join(helpers[--started], NULL);
    }
    call->seconds_done = crew.seconds_before + work->seconds;
    if (crew.failure != KDELB_OK) {
        memcpy(call->message, crew.message, sizeof call->message);
    }
    return crew.failure;
}

kdelb_status parallel_for(scope *call, const job *work)
{
    if (work->tasks == 0) {
        return KDELB_OK;
    }
    const size_t mark = memory_mark(call);
    const kdelb_status status = lead(call, work);
    memory_release(call, mark);
    return status;
}
