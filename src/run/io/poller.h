/* Level-triggered readiness of many sockets: the system's queue where it has one, else poll(). */
#ifndef NETPROOF_RUN_IO_POLLER_H
#define NETPROOF_RUN_IO_POLLER_H

#include <poll.h>

#include "base/error.h"
#include "os/datapath.h"
#include "run/io/technique.h"

struct poller {
    enum technique technique; /* QUEUE or POLL */
    int queue;
    struct pollfd *slots;
    uint32_t *ready; /* slot numbers, after poller_wait */
    size_t slot_count;
};

int poller_open(struct poller *poller, size_t slot_count, bool portable, struct error *err);
/* Accepts a zeroed poller. */
void poller_close(struct poller *poller);

/* A slot keeps one descriptor for good; `events` of 0 suspends it. Returns 0 or a negative errno.
 */
int poller_watch(struct poller *poller, uint32_t slot, int fd, short events);
/* Returns how many slots are ready; none at the deadline or upon a signal. */
size_t poller_wait(struct poller *poller, uint64_t deadline_ns);

#endif
