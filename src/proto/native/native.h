/* The server's side of the native protocol. */
#ifndef NETPROOF_PROTO_NATIVE_NATIVE_H
#define NETPROOF_PROTO_NATIVE_NATIVE_H

#include "proto/native/opening.h"
#include "proto/service.h"

/* How a child reaches the flows that the listener takes in for it. */
struct doorway {
    int pass_fd;
    uint8_t token[SESSION_TOKEN_BYTES];
};

/* Serves a netproof client until it leaves, and logs one line. The caller closes the connection. */
void native_serve(int control_fd, const struct hello *hello, const struct doorway *doorway,
                  struct service *service);

#endif
