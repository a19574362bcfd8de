/* The server's side of netperf's protocol. */
#ifndef NETPROOF_PROTO_NETPERF_SERVER_H
#define NETPROOF_PROTO_NETPERF_SERVER_H

#include "proto/netperf/codec.h"
#include "proto/protocol.h"

struct netperf_session {
    struct service *service;
    enum netperf_peer version;
    bool is_netproof;
};

void netperf_serve(struct service *service, const struct opening *opening);

/* Answers the request, runs the test, and reports or refuses. Returns whether the connection is
 * fit for another. */
bool netperf_serve_test(const struct netperf_session *client,
                        const struct netperf_request *request);

/* How long a client may pause between messages, or before its traffic. */
uint64_t netperf_idle_limit_ns(const struct policy *policy);

#endif
