/* The server's side of one test in netperf's protocol. */
#ifndef NETPROOF_PROTO_NETPERF_SERVER_TEST_H
#define NETPROOF_PROTO_NETPERF_SERVER_TEST_H

#include "proto/netperf/codec.h"
#include "proto/service.h"

struct legacy_client {
    int control_fd;
    struct service *service;
    enum netperf_peer version;
    bool is_netproof;
};

/* Answers the request, runs the test, and reports or refuses. Returns whether the connection is
 * fit for another. */
bool legacy_serve_test(const struct legacy_client *client, const struct netperf_request *request);

/* How long a client may pause between messages, or before its traffic. */
uint64_t legacy_idle_limit_ns(const struct policy *policy);

#endif
