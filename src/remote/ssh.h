/* Servers started on other hosts for one run, through ssh or another launcher. */
#ifndef NETPROOF_REMOTE_SSH_H
#define NETPROOF_REMOTE_SSH_H

#include "proto/session.h"

struct remote;

/* Starts `netproof serve --stdio` on `target->host` through ssh, then rewrites the target's host,
 * port and key so that session_open reaches that server. */
struct remote *remote_start_ssh(struct target *target, struct error *err);
/* Ends the server and the launcher. Accepts NULL. */
void remote_close(struct remote *remote);

#endif
