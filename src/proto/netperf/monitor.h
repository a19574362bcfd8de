/* What both ends of netperf's protocol share: its messages on a socket, and the watch over a run.
 * The protocol has no heartbeat, so a peer whose data stalls is probed through TCP instead. */
#ifndef NETPROOF_PROTO_NETPERF_MONITOR_H
#define NETPROOF_PROTO_NETPERF_MONITOR_H

#include "proto/netperf/codec.h"
#include "run/run.h"

/* How long a healthy peer may stay silent. It outlasts TCP's third retransmission of a SYN. */
#define LEGACY_PATIENCE_NS (8 * NS_PER_S)
/* For a message that is due at once. */
#define LEGACY_REPLY_NS (4500 * NS_PER_MS)

int legacy_send(int fd, const struct netperf_message *message, struct error *err);
int legacy_receive(int fd, struct netperf_message *message, uint64_t deadline_ns,
                   struct error *err);

/* An empty datagram opens the way through a NAT; three of them end a UDP test. */
void legacy_send_empty_datagram(int fd, const struct address *to);
void legacy_send_end_marks(int fd, const struct address *to);

enum legacy_event {
    LEGACY_TICK,
    LEGACY_DONE,      /* the workers ended; reported once */
    LEGACY_FAILED,    /* one of them failed, and `err` says why */
    LEGACY_CONTROL,   /* the control connection has a message, or has ended */
    LEGACY_READABLE,  /* `extra_fd` is */
    LEGACY_INTERRUPT, /* a signal */
};

struct legacy_watch {
    struct run *run; /* may be NULL */
    int control_fd;  /* these two are -1 when not to be watched */
    int extra_fd;
    bool always_probe; /* for a sender whose progress proves nothing */
    bool probing;
    bool done;
    uint64_t progress; /* grows with any work */
    uint64_t progress_at_ns;
};

struct legacy_watch legacy_watch_begin(struct run *run, int control_fd);
/* Waits until `until_ns`, an event, or a tenth of a second has passed, and keeps the run sampled.
 */
enum legacy_event legacy_watch_wait(struct legacy_watch *watch, uint64_t until_ns,
                                    struct error *err);
uint64_t legacy_watch_quiet_ns(const struct legacy_watch *watch);
void legacy_watch_end(struct legacy_watch *watch);

#endif
