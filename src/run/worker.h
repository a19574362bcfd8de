/* A worker is one thread's share of a run. It drives its flows step by step, with the same steps
 * whether they block, poll or spin. */
#ifndef NETPROOF_RUN_WORKER_H
#define NETPROOF_RUN_WORKER_H

#include <stdatomic.h>

#include "run/io/batching.h"
#include "run/io/poller.h"
#include "run/layout.h"
#include "run/requests.h"
#include "run/run.h"
#include "run/seq_tracker.h"
#include "run/timers.h"

/* What all workers of a run read, and none writes. */
struct job {
    struct spec spec;
    struct run_setup setup;
    struct layout layout;
    uint64_t start_ns;
    uint64_t unix_offset_ns; /* the wall clock less the monotonic one */
};

/* The worker alone writes these, and anyone may read them. */
struct tally {
    _Atomic uint64_t progress_ns; /* when the counts last grew; 0 if that is not kept */
    _Atomic uint64_t sent_bytes;
    _Atomic uint64_t received_bytes;
    _Atomic uint64_t send_calls;
    _Atomic uint64_t receive_calls;
    _Atomic uint64_t failed_sends;
    _Atomic uint64_t transactions;
    _Atomic uint64_t timeouts;
    _Atomic uint64_t sent_datagrams;
    _Atomic uint64_t received_datagrams;
};

static inline void tally_add(_Atomic uint64_t *counter, uint64_t amount)
{
    const uint64_t total = atomic_load_explicit(counter, memory_order_relaxed) + amount;
    atomic_store_explicit(counter, total, memory_order_release);
}

/* Goes before the counts that it dates. */
static inline void tally_date(struct tally *tally, uint64_t now_ns)
{
    atomic_store_explicit(&tally->progress_ns, now_ns, memory_order_release);
}

enum stage { STAGE_IDLE, STAGE_CONNECTING, STAGE_SENDING, STAGE_RECEIVING, STAGE_CLOSING };

struct flow {
    int fd;
    short events;     /* what the next step waits for, as poll() has them */
    uint64_t wake_ns; /* when it is due without them */
    bool ended;
    bool unconnected; /* UDP */
    enum stage stage;
    size_t sent_part_bytes; /* of the message under way */
    size_t received_part_bytes;
    uint64_t moved_bytes;
    uint64_t done;     /* towards the quota: bytes of a stream, else transactions */
    uint64_t number;   /* of the next datagram; connect pattern: of busy ports in a row */
    uint64_t start_ns; /* of the request or connection under way */
    struct pacer pacer;
    struct requests requests;
    struct ledger *ledger;
};

enum order { ORDER_OPEN_WINDOW = 1, ORDER_CLOSE_WINDOW = 2, ORDER_STOP = 4 };

/* But for the tally and the orders, other threads touch a worker only while it does not run. */
struct worker {
    struct tally tally;
    atomic_uint orders;
    unsigned obeyed;
    const struct job *job;
    const struct team *team;
    size_t rank; /* within the team */
    struct flow *flows;
    size_t flow_count;

    struct sender sender;
    struct receiver receiver;
    struct batching batching;
    struct poller poller;
    struct timers timers;
    struct address source; /* of the last datagram on an unconnected socket */
    uint32_t port_turn;    /* connect pattern, within the range of ports */

    struct socket_settings connection; /* connect pattern: of the first that was made */
    struct histogram *latency;
    unsigned techniques;
    struct opt_u64 running_ns; /* over the window */
    struct opt_u64 waiting_ns;
    bool failed;
    struct error failure;
};

/* Allocates for `worker->team` and readies the sockets of `worker->flows`. */
int worker_open(struct worker *worker, struct error *err);
/* Returns when every flow has ended, upon a failure, or upon ORDER_STOP and a signal. */
void worker_run(struct worker *worker);
/* Accepts a zeroed worker. */
void worker_close(struct worker *worker);

#endif
