/* The server's side of one test in netperf's protocol. */
#ifndef NETPROOF_PROTO_NETPERF_SERVER_TEST_H
#define NETPROOF_PROTO_NETPERF_SERVER_TEST_H

#include "proto/netperf/codec.h"
#include "proto/service.h"

struct netperf_session {
    int control_fd;
    struct service *service;
    enum netperf_peer version;
    bool is_netproof;
};

/* Answers the request, runs the test, and reports or refuses. Returns whether the connection is
 * fit for another. */
bool netperf_serve_test(const struct netperf_session *client,
                        const struct netperf_request *request);

/* How long a client may pause between messages, or before its traffic. */
uint64_t netperf_idle_limit_ns(const struct policy *policy);

#endif
