/* One test in iperf3's protocol, as either end runs it: its messages, its flows and its counts. */
#ifndef NETPROOF_PROTO_IPERF3_TEST_H
#define NETPROOF_PROTO_IPERF3_TEST_H

#include <sys/resource.h>

#include "proto/channel.h"
#include "proto/iperf3/codec.h"
#include "proto/iperf3/faults.h"
#include "proto/throttle.h"
#include "run/run.h"

/* For a message that is due at once. */
#define IPERF3_REPLY_NS (4500 * NS_PER_MS)
/* The protocol has no heartbeat, so a peer is given up when its data has stood still this long. */
#define IPERF3_SILENCE_NS (8 * NS_PER_S)

struct iperf3_test;

enum iperf3_event {
    IPERF3_ACCEPTED,   /* server: nothing has been read but the cookie */
    IPERF3_AGREED,     /* the parameters have crossed */
    IPERF3_STARTED,    /* the flows run */
    IPERF3_INTERVAL,   /* another `interval_ns` has passed */
    IPERF3_OMIT_ENDED, /* `omitted` is filled, and time starts again from 0 */
    IPERF3_COUNTED,    /* this end's results are final; a server may add its `output` to them */
    IPERF3_CLOSED,     /* server: the test is over, and has failed if `fault` is set */
};

/* Whoever prints a test as iperf3 does. */
struct iperf3_observer {
    void (*notify)(void *context, enum iperf3_event event, struct iperf3_test *test);
    void *context;
    uint64_t interval_ns; /* 0: no intervals */
    uint64_t silence_ns;  /* in place of IPERF3_SILENCE_NS, unless 0 */
};

/* Set the first group and zero the rest. */
struct iperf3_test {
    enum end end;
    struct channel *control;
    const struct iperf3_observer *observer; /* may be NULL */
    const struct link *link;                /* may be NULL */
    uint64_t rtt_ns;
    uint64_t crowd_ns;        /* what a server's other clients add to its timeouts */
    struct throttle throttle; /* of a client's opening of its flows */
    bool may_burst;           /* as iperf3 does; else a rate is kept from moment to moment */
    char cookie[IPERF3_COOKIE_BYTES];
    struct iperf3_parameters parameters;
    struct spec spec;

    int fds[IPERF3_MAX_FLOWS]; /* forward ones first */
    size_t flow_count;
    struct socket_settings granted; /* to the last that was tuned */
    struct run *run;
    uint64_t began_ns;
    uint64_t counted_from_ns; /* the start, or the end of the omitted seconds */
    uint64_t next_interval_ns;
    uint64_t end_ns; /* of the omitted seconds, then of an observed client's timed test */
    bool omitting;
    struct rusage usage_at_start;
    uint64_t progress; /* grows with any sign of the peer */
    uint64_t progress_at_ns;
    uint64_t probing_ns; /* the outage that keepalive probes now bear, or 0 while they are off */
    uint64_t flows_ended_ns; /* when the workers ended by themselves, or 0 */

    unsigned unread_start_messages; /* by a client, which may start before it has them */
    bool counted;
    struct iperf3_results results[END_COUNT]; /* with no flows until they are known */
    struct observation seen;
    uint32_t fault;       /* an iperf3_fault, or another number that a server sent */
    bool peer_knows;      /* of the fault, so it need not be told */
    struct error failure; /* at a server, for its observer */
};

/* Records the fault, unless there is an earlier one, and returns -1. */
int iperf3_fail(struct iperf3_test *test, enum iperf3_fault fault);
int iperf3_fail_interrupted(struct iperf3_test *test, struct error *err);
void iperf3_notify(struct iperf3_test *test, enum iperf3_event event);
const char *iperf3_peer_name(const struct iperf3_test *test);
bool iperf3_sends_on(const struct iperf3_test *test, size_t flow);

int iperf3_send_state(struct iperf3_test *test, enum iperf3_state state, struct error *err);
/* Fails upon any other state, and says what that one means. */
int iperf3_await_state(struct iperf3_test *test, enum iperf3_state wanted, uint64_t deadline_ns,
                       struct error *err);
/* Takes over `document`. */
int iperf3_send_document(struct iperf3_test *test, json_t *document, struct error *err);
int iperf3_send_results(struct iperf3_test *test, struct error *err);
int iperf3_receive_results(struct iperf3_test *test, struct error *err);

/* Applies this end's options to a flow's socket. */
int iperf3_tune_flow(struct iperf3_test *test, int fd, struct error *err);
/* Prepares the run on the open flows, so that iperf3_start is quick. */
int iperf3_open_run(struct iperf3_test *test, struct error *err);
int iperf3_start(struct iperf3_test *test, struct error *err);
/* Samples and keeps time until `wake_ns` at the latest. Returns 1 when the control connection has
 * something to read, else 0, or -1 when the test cannot go on. */
int iperf3_step(struct iperf3_test *test, uint64_t wake_ns, struct error *err);
/* Since the start, omitted seconds included. */
struct iperf3_counts iperf3_flow_counts(const struct iperf3_test *test, size_t flow);
/* By all flows together, since the start. */
uint64_t iperf3_received_bytes(const struct iperf3_test *test);
/* Half-closes the TCP flows that this end sends on, once it has stopped. Some releases wait for the
 * rest of a block before they read another message. */
void iperf3_end_output(const struct iperf3_test *test);

/* The wait for the peer's next message after the test. That sits in whatever queue the test has
 * built, so data that still gets through excuses it. */
struct iperf3_drain {
    uint64_t deadline_ns;
    uint64_t limit_ns; /* of the deadline */
    uint64_t delivered_bytes;
};

struct iperf3_drain iperf3_drain_begin(const struct iperf3_test *test);
/* Waits a moment. Returns 1 to be called again, 0 once the message has come or is overdue, and -1
 * upon an interrupt. */
int iperf3_drain_step(struct iperf3_test *test, struct iperf3_drain *drain, struct error *err);

/* Waits briefly for the datagrams that have arrived to be read. */
void iperf3_drain_datagrams(const struct iperf3_test *test);
/* Fills this end's results with the counts as they now stand. A second call does nothing. */
void iperf3_count(struct iperf3_test *test);
/* Stops the run and fills `seen`. The flows stay open, unread. A second call does nothing. */
void iperf3_stop_run(struct iperf3_test *test);
/* The same, and resets the flows. */
void iperf3_close_flows(struct iperf3_test *test);
/* Frees all but the control connection. */
void iperf3_test_free(struct iperf3_test *test);

#endif
