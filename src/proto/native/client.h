/* The client's side of the native protocol. */
#ifndef NETPROOF_PROTO_NATIVE_CLIENT_H
#define NETPROOF_PROTO_NATIVE_CLIENT_H

#include "proto/native/flows.h"
#include "proto/native/message_io.h"
#include "proto/session.h"

/* Sends a message, or waits for one of this type. A `failure` from the server is returned as an
 * error; failure with the connection also marks the session as lost. */
int client_send(struct session *session, const struct message *message, struct error *err);
int client_await(struct session *session, enum message_type type, struct message *message,
                 uint64_t deadline_ns, struct error *err);

/* By when an answer to what is sent now is due. */
uint64_t client_deadline_ns(const struct session *session);

/* Sends the message, and overwrites it with the answer of this type. */
int client_exchange(struct session *session, struct message *message, enum message_type answer,
                    struct error *err);

/* Sees that the server still listens, and that the last trial has left the path. */
int client_refresh(struct session *session, struct error *err);

/* Opens and announces the flows that a `ready` message asked for; TCP flows all, UDP flows all but
 * the last batch. client_await_start sees to the rest. */
int client_open_flows(struct session *session, const struct spec *spec, const struct message *ready,
                      struct flows *flows, struct error *err);
int client_await_start(struct session *session, const struct spec *spec, const struct flows *flows,
                       struct error *err);

int native_open(struct session *session, uint64_t deadline_ns, struct error *err);
int native_trial(struct session *session, const struct spec *spec, struct trial *trial,
                 struct error *err);

#endif
