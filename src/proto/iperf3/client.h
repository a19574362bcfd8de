/* The client's steps in a test, for netproof's trials and for the program iperf3 alike. */
#ifndef NETPROOF_PROTO_IPERF3_CLIENT_H
#define NETPROOF_PROTO_IPERF3_CLIENT_H

#include "proto/iperf3/test.h"

#define IPERF3_RESULTS_MAX_BYTES (64 * MIB) /* they may hold a day of the server's output */

/* Where the flows go. */
struct iperf3_route {
    struct address server;
    struct address source; /* may be unset; the flows take its port and the following ones */
    const char *device;    /* or NULL */
};

/* Random text that starts with `prefix`. */
void iperf3_make_cookie(const char *prefix, char cookie[IPERF3_COOKIE_BYTES]);
/* Sends the cookie, and waits for the server to take the test. */
int iperf3_client_greet(struct iperf3_test *test, uint64_t deadline_ns, struct error *err);
/* Sends the parameters and opens the flows. It returns when the server says that the test runs,
 * with the run open if `with_run` is set. */
int iperf3_client_prepare(struct iperf3_test *test, const struct iperf3_route *route, bool with_run,
                          struct error *err);
/* As iperf3_step, but any message is a failure, since none is due. */
int iperf3_client_step(struct iperf3_test *test, uint64_t wake_ns, struct error *err);

/* Stops sending and tells the server so. */
int iperf3_client_end(struct iperf3_test *test, struct error *err);
/* Waits for the server's answer to the end of the test. If the server goes on sending TCP instead,
 * this counts the test and stops the run. */
int iperf3_client_await_end(struct iperf3_test *test, struct error *err);
/* Closes the flows, exchanges results and takes leave. */
int iperf3_client_conclude(struct iperf3_test *test, struct error *err);
/* After a failure: frees the server for its next client, if it can still be told. */
void iperf3_client_abandon(struct iperf3_test *test);

#endif
