#include "run/crew.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "net/io.h"
#include "os/os.h"

/* Breaks a worker out of a call. Its default action is none, so a stray one is harmless. */
enum { STOP_SIGNAL = SIGURG, STACK_BYTES = 256 * 1024, TOUCHED_STACK_BYTES = 32 * 1024 };

#define SIGNAL_AGAIN_NS (200 * NS_PER_US)

struct thread {
    struct crew *crew;
    struct worker *worker;
    pthread_t id;
    bool joinable;
    atomic_bool finished;
};

struct crew {
    struct roster roster;
    struct thread *threads;
    int done_pipe[2];
    atomic_size_t running;

    pthread_mutex_t lock; /* guards the three that follow the condition */
    pthread_cond_t changed;
    size_t waiting;
    bool released;
    int pin_error;
};

static void ignore_signal(int number)
{
    (void)number;
}

static void wait_for_release(struct crew *crew, int pin_error)
{
    pthread_mutex_lock(&crew->lock);
    if (pin_error)
        crew->pin_error = pin_error;
    if (++crew->waiting == crew->roster.worker_count)
        pthread_cond_broadcast(&crew->changed);
    while (!crew->released)
        pthread_cond_wait(&crew->changed, &crew->lock);
    pthread_mutex_unlock(&crew->lock);
}

static void *thread_main(void *argument)
{
    struct thread *thread = argument;
    struct crew *crew = thread->crew;
    const struct job *job = thread->worker->job;
    const struct opt_u64 cpu = job->spec.ends[job->setup.end].cpu;
    wait_for_release(crew, cpu.known ? -os_thread_pin(cpu.value) : 0);
    worker_run(thread->worker);
    atomic_store(&thread->finished, true);
    if (atomic_fetch_sub(&crew->running, 1) == 1 || thread->worker->failed) {
        const ssize_t written = write(crew->done_pipe[1], "", 1);
        (void)written; /* a full pipe is readable already */
    }
    return NULL;
}

/* A thread inherits its mask, which also keeps SIGPIPE from it. Returns 0 or an errno. */
static int create_threads(struct crew *crew)
{
    struct sigaction action = { .sa_handler = ignore_signal };
    sigemptyset(&action.sa_mask);
    sigaction(STOP_SIGNAL, &action, NULL);
    sigset_t blocked;
    sigset_t before;
    sigfillset(&blocked);
    sigdelset(&blocked, STOP_SIGNAL);
    pthread_sigmask(SIG_SETMASK, &blocked, &before);
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    int code = 0;
    for (size_t i = 0; i < crew->roster.worker_count && code == 0; i++) {
        struct thread *thread = &crew->threads[i];
        thread->crew = crew;
        thread->worker = &crew->roster.workers[i];
        code = pthread_create(&thread->id, &attributes, thread_main, thread);
        thread->joinable = code == 0;
    }
    pthread_attr_destroy(&attributes);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return code;
}

static int start_threads(struct crew *crew, const struct job *job, struct error *err)
{
    const size_t count = crew->roster.worker_count;
    crew->threads = calloc(count, sizeof *crew->threads);
    atomic_store(&crew->running, count);
    const int code = crew->threads ? create_threads(crew) : ENOMEM;
    if (code != 0)
        return error_sys(err, code, "cannot start %zu threads", count);
    pthread_mutex_lock(&crew->lock);
    while (crew->waiting < count)
        pthread_cond_wait(&crew->changed, &crew->lock);
    const int pin_error = crew->pin_error;
    pthread_mutex_unlock(&crew->lock);
    if (pin_error && job->layout.native) /* stock netperf goes on unpinned */
        return error_sys(err, pin_error, "cannot pin to CPU %" PRIu64,
                         job->spec.ends[job->setup.end].cpu.value);
    return 0;
}

uint64_t crew_memory_bytes(const struct layout *layout)
{
    uint64_t bytes = roster_memory_bytes(layout);
    for (size_t i = 0; i < layout->team_count; i++)
        bytes += (uint64_t)layout->teams[i].worker_count * TOUCHED_STACK_BYTES;
    return bytes;
}

struct crew *crew_open(const struct job *job, struct error *err)
{
    struct crew *crew = calloc(1, sizeof *crew);
    if (!crew) {
        error_sys(err, ENOMEM, "cannot prepare the workers");
        return NULL;
    }
    crew->done_pipe[0] = crew->done_pipe[1] = -1;
    pthread_mutex_init(&crew->lock, NULL);
    pthread_cond_init(&crew->changed, NULL);
    if (io_pipe(crew->done_pipe, err) == 0 && roster_open(&crew->roster, job, err) == 0 &&
        start_threads(crew, job, err) == 0)
        return crew;
    crew_close(crew);
    return NULL;
}

void crew_start(struct crew *crew)
{
    pthread_mutex_lock(&crew->lock);
    crew->released = true;
    pthread_mutex_unlock(&crew->lock);
    pthread_cond_broadcast(&crew->changed);
}

void crew_order(struct crew *crew, enum order order)
{
    for (size_t i = 0; i < crew->roster.worker_count; i++)
        atomic_fetch_or(&crew->roster.workers[i].orders, order);
}

static bool is_meant(const struct thread *thread, bool leaders_only)
{
    return thread->joinable && (!leaders_only || duty_leads(thread->worker->team->duty));
}

/* Joins the threads that have finished and signals the rest. Returns whether any is left. */
static bool reap(struct crew *crew, bool leaders_only)
{
    bool left = false;
    for (size_t i = 0; i < crew->roster.worker_count; i++) {
        struct thread *thread = &crew->threads[i];
        if (!is_meant(thread, leaders_only))
            continue;
        if (atomic_load(&thread->finished)) {
            pthread_join(thread->id, NULL);
            thread->joinable = false;
        } else {
            pthread_kill(thread->id, STOP_SIGNAL);
            left = true;
        }
    }
    return left;
}

void crew_stop(struct crew *crew, bool leaders_only)
{
    for (size_t i = 0; i < crew->roster.worker_count; i++) {
        if (is_meant(&crew->threads[i], leaders_only))
            atomic_fetch_or(&crew->threads[i].worker->orders, ORDER_STOP);
    }
    crew_start(crew);
    /* A signal is lost if it comes between a worker's look at its orders and its next call. */
    while (reap(crew, leaders_only))
        path_wait(-1, 0, clock_now_ns() + SIGNAL_AGAIN_NS);
}

void crew_close(struct crew *crew)
{
    if (!crew)
        return;
    if (crew->threads)
        crew_stop(crew, false);
    roster_close(&crew->roster);
    io_close(&crew->done_pipe[0]);
    io_close(&crew->done_pipe[1]);
    pthread_cond_destroy(&crew->changed);
    pthread_mutex_destroy(&crew->lock);
    free(crew->threads);
    free(crew);
}

int crew_done_fd(const struct crew *crew)
{
    return crew->done_pipe[0];
}

int crew_failure(const struct crew *crew, struct error *err)
{
    for (size_t i = 0; i < crew->roster.worker_count; i++) {
        const struct thread *thread = &crew->threads[i];
        if (atomic_load(&thread->finished) && thread->worker->failed) {
            *err = thread->worker->failure;
            return -1;
        }
    }
    return 0;
}

const struct roster *crew_roster(const struct crew *crew)
{
    return &crew->roster;
}
