/* The sockets of each transport in model/transport.h. */
#ifndef NETPROOF_NET_TRANSPORT_H
#define NETPROOF_NET_TRANSPORT_H

#include "os/os.h"

/* A function that is NULL has nothing to do. */
struct transport_ops {
    int domain; /* these three as socket() takes them; a domain of 0 is IPv4 or IPv6 */
    int type;
    int protocol;
    const char *how_to_enable; /* for a transport that some systems lack */
    /* These two concern the options that are the transport's own. */
    int (*tune)(int fd, const struct end_spec *end, struct error *err);
    void (*read_settings)(int fd, struct socket_settings *settings);
    void (*read_state)(int fd, struct tcp_state *state);
    /* As os_subflows. */
    int (*read_subflows)(int fd, struct subflow_reading readings[OS_MAX_SUBFLOWS]);
};

#define DECLARE_TRANSPORT(constant, name, ...) extern const struct transport_ops name##_transport;
TRANSPORTS(DECLARE_TRANSPORT)

int tcp_tune(int fd, const struct end_spec *end, struct error *err);
void tcp_read_settings(int fd, struct socket_settings *settings);

struct wanted_option {
    enum os_option option;
    struct opt_u64 value; /* unknown leaves it alone */
    const char *what;
};

#define SWITCH_ON_IF(wanted)                                                                       \
    {                                                                                              \
        .value = 1, .known = (wanted)                                                              \
    }

/* Tries them all, and returns the first failure. An earlier one, in `status`, comes first. */
int socket_set_options(int fd, const struct wanted_option *options, size_t count, int status,
                       struct error *err);

#endif
