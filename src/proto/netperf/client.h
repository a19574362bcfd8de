/* The client's side of netperf's protocol: one control connection and its one data socket. */
#ifndef NETPROOF_PROTO_NETPERF_CLIENT_H
#define NETPROOF_PROTO_NETPERF_CLIENT_H

#include "net/unix_socket.h"
#include "proto/netperf/monitor.h"
#include "proto/session.h"

struct netperf_flow {
    int control_fd; /* -1 for a test without a server */
    enum netperf_peer version;
    enum netperf_type type;
    bool wants_cpu;
    uint32_t extra_flags;      /* for the request */
    struct address source;     /* of the data socket */
    struct address target;     /* its port is only a request until the server has answered */
    bool name_target;          /* ask the server to bind that address */
    bool connect_datagrams;    /* connect a UDP socket */
    const char *socket_folder; /* for the socket that takes Unix-domain responses */

    int data_fd;
    struct socket_settings settings; /* of the data socket, before it connected */
    struct error refused_option;     /* empty unless the system refused one */
    struct socket_file own_file;
    char target_path[NETPERF_PATH_FIELD_BYTES];
    bool may_mark_end;
    bool reported;
    struct netperf_results results;
    int remote_error; /* the server's code, if it refused or failed */
    bool hung_up;     /* it closed the control connection */
};

/* An omni flow over the addresses of the control connection, which it then owns. */
struct netperf_flow netperf_flow_begin(int control_fd);

/* Sends the passphrase, which may be NULL, and learns whether the peer is a netserver and which. */
int netperf_flow_greet(struct netperf_flow *flow, const char *passphrase, uint64_t deadline_ns,
                       struct error *err);
int netperf_flow_receive(struct netperf_flow *flow, struct netperf_message *message,
                         uint64_t deadline_ns, struct error *err);

/* The steps of a test, in order. Apart, so that several calls can take each step together. */
int netperf_flow_open_socket(struct netperf_flow *flow, const struct spec *spec, struct error *err);
int netperf_flow_request(struct netperf_flow *flow, const struct spec *spec, struct error *err);
int netperf_flow_await_response(struct netperf_flow *flow, struct end_spec *server,
                                struct observation *seen, struct error *err);
int netperf_flow_connect(struct netperf_flow *flow, const struct spec *spec, struct error *err);
/* A server that sends datagrams starts late if the client's own could not reach it. This waits
 * briefly for the first, so that the delay is not measured. Only an interrupt is an error. */
int netperf_flow_await_datagrams(const struct netperf_flow *flow, const struct spec *spec,
                                 struct error *err);
/* Reads the results, once the control connection is readable. */
int netperf_flow_read_results(struct netperf_flow *flow, struct error *err);
/* Marks the end of the data, which must have stopped, and waits for the results, or without a
 * server for the peer's close. Gives up after `timeout_ns` without a sign of life. */
int netperf_flow_finish(struct netperf_flow *flow, const struct spec *spec, uint64_t timeout_ns,
                        struct error *err);

/* Resets the data connection, if there is one, and closes the control connection. */
void netperf_flow_close(struct netperf_flow *flow);

int netperf_open(struct session *session, uint64_t deadline_ns, struct error *err);
int netperf_trial(struct session *session, const struct spec *spec, struct trial *trial,
                  struct error *err);

#endif
