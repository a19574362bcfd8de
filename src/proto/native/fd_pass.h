/* How the listener passes a flow that came to the shared port on to the child that it is for. */
#ifndef NETPROOF_PROTO_NATIVE_FD_PASS_H
#define NETPROOF_PROTO_NATIVE_FD_PASS_H

#include "net/address.h"
#include "proto/native/opening.h"

struct passed_flow {
    struct ticket ticket;
    struct address peer;
    int fd; /* a connection, or -1 when the ticket came in a datagram */
};

/* A local socket pair for the two calls below. Neither end blocks. */
int fd_pass_pair(int fds[2], struct error *err);

/* Both return 0 or a negative errno. The sender still has to close its copy of the descriptor;
 * -EMFILE means that the receiver had no room for it. */
int fd_pass_send(int socket, const struct passed_flow *flow);
int fd_pass_receive(int socket, struct passed_flow *flow);

#endif
