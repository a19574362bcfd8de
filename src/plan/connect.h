/* Gets a session to a target of any kind: a running server, one started by ssh, or our own. */
#ifndef NETPROOF_PLAN_CONNECT_H
#define NETPROOF_PLAN_CONNECT_H

#include "remote/ssh.h"

/* A zeroed one is closed. */
struct reach {
    struct session *session;
    struct remote *remote;
    struct spawned_server embedded;
};

/* Fills the result's hosts too. It needs reach_close after a failure as well. */
int reach_open(struct reach *reach, const struct target *target, struct result *result,
               struct error *err);
void reach_close(struct reach *reach);

#endif
