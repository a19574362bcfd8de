#include "proto/netperf/monitor.h"

#include "net/io.h"
#include "os/clock.h"
#include "os/os.h"

#define STEP_NS (100 * NS_PER_MS)
#define PROBE_AFTER_NS NS_PER_S

/* A crowded path loses several probes in a row. */
enum { PROBES = 7, END_MARKS = 3 };

int legacy_send(int fd, const struct netperf_message *message, struct error *err)
{
    return io_write_all(fd, message->bytes, sizeof message->bytes, clock_now_ns() + LEGACY_REPLY_NS,
                        err);
}

int legacy_receive(int fd, struct netperf_message *message, uint64_t deadline_ns, struct error *err)
{
    return io_read_exact(fd, message->bytes, sizeof message->bytes, deadline_ns, err);
}

void legacy_send_empty_datagram(int fd, const struct address *to)
{
    const bool connected = address_of_peer(fd).length > 0;
    (void)sendto(fd, "", 0, MSG_DONTWAIT, connected ? NULL : &to->as.any,
                 connected ? 0 : to->length);
}

void legacy_send_end_marks(int fd, const struct address *to)
{
    for (int i = 0; i < END_MARKS; i++)
        legacy_send_empty_datagram(fd, to);
}

struct legacy_watch legacy_watch_begin(struct run *run, int control_fd)
{
    return (struct legacy_watch){
        .run = run, .control_fd = control_fd, .extra_fd = -1, .progress_at_ns = clock_now_ns()
    };
}

uint64_t legacy_watch_quiet_ns(const struct legacy_watch *watch)
{
    return clock_now_ns() - watch->progress_at_ns;
}

static void set_probing(struct legacy_watch *watch, bool probing)
{
    if (probing == watch->probing || watch->control_fd < 0)
        return;
    (void)os_option_set(watch->control_fd, OS_OPTION_KEEPALIVE_PROBES, probing ? PROBES : 0);
    watch->probing = probing;
}

static void note_progress(struct legacy_watch *watch)
{
    if (watch->run) {
        const struct sample now = run_progress(watch->run);
        const uint64_t progress =
            now.sent_bytes + now.received_bytes + now.transactions + u64_or(now.acked_bytes, 0);
        if (progress > watch->progress) {
            watch->progress = progress;
            watch->progress_at_ns = clock_now_ns();
        }
    }
    set_probing(watch, watch->always_probe || legacy_watch_quiet_ns(watch) > PROBE_AFTER_NS);
}

enum legacy_event legacy_watch_wait(struct legacy_watch *watch, uint64_t until_ns,
                                    struct error *err)
{
    struct pollfd fds[] = {
        { .fd = watch->run && !watch->done ? run_done_fd(watch->run) : -1, .events = POLLIN },
        { .fd = watch->extra_fd, .events = POLLIN },
        { .fd = watch->control_fd, .events = POLLIN },
    };
    until_ns = min_u64(until_ns, clock_now_ns() + STEP_NS);
    if (watch->run)
        until_ns = min_u64(until_ns, run_tick(watch->run));
    const int ready = io_poll(fds, COUNT_OF(fds), until_ns);
    note_progress(watch);
    if (ready < 0)
        return LEGACY_INTERRUPT;
    if (fds[0].revents) {
        watch->done = true;
        return run_failure(watch->run, err) < 0 ? LEGACY_FAILED : LEGACY_DONE;
    }
    if (fds[1].revents)
        return LEGACY_READABLE;
    return fds[2].revents ? LEGACY_CONTROL : LEGACY_TICK;
}

void legacy_watch_end(struct legacy_watch *watch)
{
    set_probing(watch, false);
}
