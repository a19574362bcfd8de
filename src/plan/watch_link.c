#include "plan/watch_link.h"

#include <errno.h>

#include "net/io.h"
#include "os/clock.h"
#include "proto/fd_pass.h"
#include "proto/refusal.h"

/* After so long a silence either end may have a new address, or have forgotten the other. */
#define DOUBT_NS (4 * NS_PER_S)
#define LEAVING_NS (300 * NS_PER_MS) /* for the server to free the old connection's place */
#define LEAST_PAUSE_NS NS_PER_S
#define MOST_PAUSE_NS (10 * NS_PER_S)
#define MOST_SSH_PAUSE_NS (120 * NS_PER_S) /* hosts ban those who keep failing to log in */
/* For a server that has an echo and did not give it. */
#define ECHO_RETRY_NS (900 * NS_PER_S)

struct watch_link watch_link_begin(const struct plan *plan, const struct job_work *work)
{
    return (struct watch_link){ .plan = plan,
                                .work = *work,
                                .holder = NO_JOB,
                                .attempt = NO_JOB,
                                .pass_fd = -1,
                                .stale = true,
                                .pause_ns = LEAST_PAUSE_NS };
}

static void stop_attempt(struct watch_link *link)
{
    job_stop(&link->attempt);
    io_close(&link->pass_fd);
}

void watch_link_close(struct watch_link *link)
{
    stop_attempt(link);
    job_stop(&link->holder);
}

int watch_link_attempt(struct watch_link *link, struct error *err)
{
    int pair[2];
    link->due_ns = clock_now_ns() + link->pause_ns;
    if (fd_pass_pair(pair, err) < 0)
        return -1;
    const struct contact_order order = { link->plan, pair[1] };
    struct job_work work = link->work;
    work.run = contact_job;
    work.context = &order;
    link->pass_fd = pair[0];
    const int status = job_start(&link->attempt, &work, err);
    io_close(&pair[1]);
    if (status < 0)
        stop_attempt(link);
    return status;
}

enum link_event watch_link_read(struct watch_link *link, int *echo_fd)
{
    const int status = job_read(&link->attempt, &link->incoming, sizeof link->incoming);
    if (status == 0)
        return LINK_NO_NEWS;
    link->failure = link->incoming.error;
    if (status < 0)
        error_set(&link->failure, "the process that was to connect has ended");
    if (link->failure.text[0]) {
        stop_attempt(link);
        link->due_ns = clock_now_ns() + link->pause_ns;
        link->pause_ns =
            min_u64(2 * link->pause_ns, link->plan->target.ssh ? MOST_SSH_PAUSE_NS : MOST_PAUSE_NS);
        return LINK_FAILED;
    }
    struct passed_flow echo = { .fd = -1 };
    *echo_fd = fd_pass_receive(link->pass_fd, &echo) == 0 ? echo.fd : -1;
    job_stop(&link->holder);
    link->holder = link->attempt;
    link->attempt = NO_JOB;
    stop_attempt(link);
    link->server = link->incoming;
    link->has_echo = *echo_fd >= 0;
    /* Our own last connection may not have left yet. */
    link->stale = refusal_is_no_room(link->server.no_echo.text);
    link->pause_ns = LEAST_PAUSE_NS;
    link->made_ns = clock_now_ns();
    return LINK_MADE;
}

void watch_link_drop(struct watch_link *link, struct trickle *trickle)
{
    job_stop(&link->holder);
    trickle_use_echo(trickle, -1);
    link->has_echo = false;
    link->stale = true;
    link->due_ns = max_u64(link->due_ns, clock_now_ns() + LEAVING_NS);
}

void watch_link_review(struct watch_link *link, struct trickle *trickle, bool server_is_down,
                       bool may_connect)
{
    const uint64_t now_ns = clock_now_ns();
    const bool ssh = link->plan->target.ssh;
    const bool silent = now_ns > trickle_heard_ns(trickle) + DOUBT_NS;
    const bool released = job_read(&link->holder, &link->server, sizeof link->server) < 0;
    if (released)
        job_stop(&link->holder);
    if ((released && (link->has_echo || ssh)) || (link->has_echo && !trickle_has_echo(trickle)))
        watch_link_drop(link, trickle);
    /* An echo is kept through a silence, since only its count can tell which way was broken. */
    if (link->has_echo && !silent) {
        stop_attempt(link);
        link->stale = false;
        return;
    }
    link->stale |=
        silent || server_is_down ||
        (!ssh && link->server.no_echo.code != ENOTSUP && now_ns > link->made_ns + ECHO_RETRY_NS);
    const bool reachable = !silent && (ssh || !server_is_down);
    if (reachable && !link->was_reachable) {
        link->pause_ns = LEAST_PAUSE_NS;
        link->due_ns = now_ns;
    }
    link->was_reachable = reachable;
    struct error ignored;
    if (link->stale && may_connect && link->attempt.fd < 0 && now_ns >= link->due_ns)
        (void)watch_link_attempt(link, &ignored);
}
