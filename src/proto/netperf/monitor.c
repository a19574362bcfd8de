#include "proto/netperf/monitor.h"

#include "net/io.h"
#include "net/socket.h"
#include "os/clock.h"

#define STEP_NS (100 * NS_PER_MS)
#define PROBE_AFTER_NS NS_PER_S

/* A congested path loses several probes in a row. */
enum { PROBES = 7, END_MARKS = 3 };

int netperf_send(int fd, const struct netperf_message *message, struct error *err)
{
    return io_write_all(fd, message->bytes, sizeof message->bytes,
                        clock_now_ns() + NETPERF_REPLY_NS, err);
}

int netperf_receive(int fd, struct netperf_message *message, uint64_t deadline_ns,
                    struct error *err)
{
    return io_read_exact(fd, message->bytes, sizeof message->bytes, deadline_ns, err);
}

void netperf_send_empty_datagram(int fd, const struct address *to)
{
    const bool connected = socket_is_connected(fd);
    (void)sendto(fd, "", 0, MSG_DONTWAIT, connected ? NULL : &to->as.any,
                 connected ? 0 : to->length);
}

void netperf_send_end_marks(int fd, const struct address *to)
{
    for (int i = 0; i < END_MARKS; i++)
        netperf_send_empty_datagram(fd, to);
}

struct monitor monitor_begin(struct run *run, int control_fd)
{
    return (struct monitor){
        .run = run, .control_fd = control_fd, .extra_fd = -1, .progress_at_ns = clock_now_ns()
    };
}

uint64_t monitor_quiet_ns(const struct monitor *monitor)
{
    return clock_now_ns() - monitor->progress_at_ns;
}

static void set_probing(struct monitor *monitor, bool probing)
{
    if (probing == monitor->probing || monitor->control_fd < 0)
        return;
    (void)os_option_set(monitor->control_fd, OS_OPTION_KEEPALIVE_PROBES, probing ? PROBES : 0);
    monitor->probing = probing;
}

static void note_progress(struct monitor *monitor)
{
    if (monitor->run) {
        const struct sample now = run_progress(monitor->run);
        const uint64_t progress =
            now.sent_bytes + now.received_bytes + now.transactions + u64_or(now.acked_bytes, 0);
        if (progress > monitor->progress) {
            monitor->progress = progress;
            monitor->progress_at_ns = clock_now_ns();
        }
    }
    set_probing(monitor, monitor->always_probe || monitor_quiet_ns(monitor) > PROBE_AFTER_NS);
}

enum monitor_event monitor_wait(struct monitor *monitor, uint64_t until_ns, struct error *err)
{
    struct pollfd fds[] = {
        { .fd = monitor->run && !monitor->done ? run_done_fd(monitor->run) : -1, .events = POLLIN },
        { .fd = monitor->extra_fd, .events = POLLIN },
        { .fd = monitor->control_fd, .events = POLLIN },
    };
    until_ns = min_u64(until_ns, clock_now_ns() + STEP_NS);
    if (monitor->run)
        until_ns = min_u64(until_ns, run_tick(monitor->run));
    const int ready = io_poll(fds, COUNT_OF(fds), until_ns);
    note_progress(monitor);
    if (ready < 0)
        return MONITOR_INTERRUPT;
    if (fds[0].revents) {
        monitor->done = true;
        return run_failure(monitor->run, err) < 0 ? MONITOR_FAILED : MONITOR_DONE;
    }
    if (fds[1].revents)
        return MONITOR_READABLE;
    return fds[2].revents ? MONITOR_CONTROL : MONITOR_TICK;
}

void monitor_end(struct monitor *monitor)
{
    set_probing(monitor, false);
}
