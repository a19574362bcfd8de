/* Gets a session to a target of any kind: a running server, one started by ssh, or our own. */
#ifndef NETPROOF_PLAN_CONNECT_H
#define NETPROOF_PLAN_CONNECT_H

#include "remote/ssh.h"
#include "server/server.h"

/* A zeroed one is closed. */
struct connection {
    struct session *session;
    struct remote *remote;
    struct spawned_server embedded;
};

/* Fills the result's hosts too. It needs connection_close after a failure as well. */
int connection_open(struct connection *connection, const struct target *target,
                    struct result *result, struct error *err);
void connection_close(struct connection *connection);

#endif
