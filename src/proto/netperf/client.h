/* The client's side of netperf's protocol: one control connection and its one data socket. */
#ifndef NETPROOF_PROTO_NETPERF_CLIENT_H
#define NETPROOF_PROTO_NETPERF_CLIENT_H

#include "proto/netperf/monitor.h"

struct legacy_call {
    int control_fd; /* -1 for a test without a server */
    enum netperf_peer version;
    enum netperf_type type;
    bool wants_cpu;
    uint32_t extra_flags;   /* for the request */
    struct address source;  /* of the data socket */
    struct address target;  /* its port is a wish until the server has answered */
    bool name_target;       /* ask the server to bind that address */
    bool connect_datagrams; /* connect a UDP socket */

    int data_fd;
    struct socket_settings settings; /* of the data socket, before it connected */
    struct error refused_option;     /* empty unless the system refused one */
    bool reported;
    struct netperf_results results;
    int remote_error; /* the server's code, if it refused or failed */
    bool hung_up;     /* it closed the control connection */
};

/* An omni call over the addresses of the control connection, which it then owns. */
struct legacy_call legacy_call_begin(int control_fd);

/* Sends the passphrase, which may be NULL, and learns whether the peer is a netserver and which. */
int legacy_call_greet(struct legacy_call *call, const char *passphrase, uint64_t deadline_ns,
                      struct error *err);
int legacy_call_receive(struct legacy_call *call, struct netperf_message *message,
                        uint64_t deadline_ns, struct error *err);

/* The steps of a test, in order. Apart, so that several calls can take each step together. */
int legacy_call_open_socket(struct legacy_call *call, const struct spec *spec, struct error *err);
int legacy_call_request(struct legacy_call *call, const struct spec *spec, struct error *err);
int legacy_call_await_response(struct legacy_call *call, struct end_spec *server,
                               struct observation *seen, struct error *err);
int legacy_call_connect(struct legacy_call *call, const struct spec *spec, struct error *err);
/* Reads the results, once the control connection is readable. */
int legacy_call_read_results(struct legacy_call *call, struct error *err);
/* Marks the end of the data, which must have stopped, and waits for the results, or without a
 * server for the peer's close. Gives up after `patience_ns` without a sign of life. */
int legacy_call_finish(struct legacy_call *call, const struct spec *spec, uint64_t patience_ns,
                       struct error *err);

/* Resets the data connection, if there is one, and closes the control connection. */
void legacy_call_close(struct legacy_call *call);

#endif
