/* A client's conversation with one server, netproof or stock netserver. */
#ifndef NETPROOF_PROTO_SESSION_H
#define NETPROOF_PROTO_SESSION_H

#include "net/address.h"
#include "proto/key.h"
#include "proto/progress.h"

enum { DEFAULT_PORT = 12865 };

struct target {
    char host[HOST_NAME_BYTES]; /* empty: an embedded server on loopback */
    uint64_t port;
    char bind[HOST_NAME_BYTES];
    enum family family;
    struct shared_key key;
    bool ssh; /* start the server on `host` through ssh */
    const char *remote_path;
};

struct session;

/* Connects to a listening server, authenticates and learns about both hosts, all within 5 s. */
struct session *session_open(const struct target *target, struct error *err);

/* Fills the hosts, the family and `stock_server`. */
void session_describe(const struct session *session, struct result *result);

/* Runs one trial on fresh data connections. `trial` always holds whatever was seen and must be
 * freed; unless it is complete, -1 is returned with its reason. A trial in which nothing arrives is
 * complete. After a failure the session goes on if session_alive says so. */
int session_trial(struct session *session, const struct spec *spec, const char *stage,
                  const struct progress_sink *sink, struct trial *trial, struct error *err);
bool session_alive(const struct session *session);
/* The idle round trip, or 0 when unknown. */
uint64_t session_rtt_ns(const struct session *session);

/* Accepts NULL. */
void session_close(struct session *session);

#endif
