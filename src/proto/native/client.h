/* The inside of a session, for the files that make up the native client. */
#ifndef NETPROOF_PROTO_NATIVE_CLIENT_H
#define NETPROOF_PROTO_NATIVE_CLIENT_H

#include "proto/native/flows.h"
#include "proto/native/message_io.h"
#include "proto/session.h"
#include "stats/delays.h"

struct session {
    struct target target;
    struct address server;
    struct address source; /* unset unless the user chose one */
    struct host hosts[END_COUNT];
    bool stock;
    bool lost;
    struct channel channel; /* `in` is -1 while not connected */
    uint64_t idle_since_ns;
    struct delay_log delays;
};

/* Sends a message, or waits for one of this type. A `failure` from the server is returned as an
 * error; failure with the connection also marks the session as lost. */
int client_send(struct session *session, const struct message *message, struct error *err);
int client_await(struct session *session, enum message_type type, struct message *message,
                 uint64_t deadline_ns, struct error *err);

/* By when an answer to what is sent now is due. */
uint64_t client_deadline_ns(const struct session *session);

/* Times one heartbeat on the idle path. */
int client_ping(struct session *session, struct error *err);

/* Opens and announces the flows that a `ready` message asked for; TCP flows all, UDP flows all but
 * the last batch. client_await_start sees to the rest. */
int client_open_flows(struct session *session, const struct spec *spec, const struct message *ready,
                      struct flows *flows, struct error *err);
int client_await_start(struct session *session, const struct spec *spec, const struct flows *flows,
                       struct error *err);

int client_trial(struct session *session, const struct spec *spec, const char *stage,
                 const struct progress_sink *sink, struct trial *trial, struct error *err);

#endif
