/* `netproof serve --stdio`: the agent that `test --ssh` and `mesh` start on another host. */
#ifndef NETPROOF_MESH_SERVE_STDIO_H
#define NETPROOF_MESH_SERVE_STDIO_H

#include "server/server.h"

/* Speaks remote/agent_message.h until standard input closes. A port of 0 picks a free one. */
int serve_stdio(struct server_config *config, struct error *err);

#endif
