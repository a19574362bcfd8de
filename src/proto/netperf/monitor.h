/* What both ends of netperf's protocol share: its messages on a socket, and monitoring a run.
 * The protocol has no heartbeat, so a peer whose data stalls is probed through TCP instead. */
#ifndef NETPROOF_PROTO_NETPERF_MONITOR_H
#define NETPROOF_PROTO_NETPERF_MONITOR_H

#include "proto/netperf/codec.h"
#include "run/run.h"

/* How long a healthy peer may stay silent. It outlasts TCP's third retransmission of a SYN. */
#define NETPERF_SILENCE_NS (8 * NS_PER_S)
/* For a message that is due at once. */
#define NETPERF_REPLY_NS (4500 * NS_PER_MS)
/* Our server waits this long for our client's empty datagram, then sends its own regardless. */
#define NETPERF_GREETING_WAIT_NS NS_PER_S

int netperf_send(int fd, const struct netperf_message *message, struct error *err);
int netperf_receive(int fd, struct netperf_message *message, uint64_t deadline_ns,
                    struct error *err);

/* An empty datagram opens the way through a NAT; three of them end a UDP test. */
void netperf_send_empty_datagram(int fd, const struct address *to);
void netperf_send_end_marks(int fd, const struct address *to);

enum monitor_event {
    MONITOR_TICK,
    MONITOR_DONE,      /* the workers ended; reported once */
    MONITOR_FAILED,    /* one of them failed, and `err` says why */
    MONITOR_CONTROL,   /* the control connection has a message, or has ended */
    MONITOR_READABLE,  /* `extra_fd` is */
    MONITOR_INTERRUPT, /* a signal */
};

struct monitor {
    struct run *run; /* may be NULL */
    int control_fd;  /* these two are -1 when not to be watched */
    int extra_fd;
    bool always_probe; /* for a sender whose progress proves nothing */
    bool probing;
    bool done;
    uint64_t progress; /* grows with any work */
    uint64_t progress_at_ns;
};

struct monitor monitor_begin(struct run *run, int control_fd);
/* Waits until `until_ns`, an event, or a tenth of a second has passed, and keeps the run sampled.
 */
enum monitor_event monitor_wait(struct monitor *monitor, uint64_t until_ns, struct error *err);
uint64_t monitor_quiet_ns(const struct monitor *monitor);
void monitor_end(struct monitor *monitor);

#endif
