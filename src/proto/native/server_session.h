/* One native client's trial, for the files that make up the native server. */
#ifndef NETPROOF_PROTO_NATIVE_SERVER_SESSION_H
#define NETPROOF_PROTO_NATIVE_SERVER_SESSION_H

#include "proto/native/flows.h"
#include "proto/native/message_io.h"
#include "proto/native/native.h"

struct server_session {
    struct service *service;
    const struct doorway *doorway;
    struct channel channel;
    struct host host;
    bool lost;             /* the connection is of no further use */
    struct message report; /* of the last trial, until the client asks for it */
};

/* How a step of a trial ended. */
enum step { STEP_FAILED = -1, STEP_DONE, STEP_STOPPED /* by the client */ };

/* Adds the count of other clients. Marks the client as lost on failure. */
int server_send(struct server_session *session, struct message *message, struct error *err);
/* By when the client has to take its next step. */
uint64_t server_deadline_ns(struct server_session *session);

/* Takes in every flow of the spec. */
enum step server_accept_flows(struct server_session *session, const struct spec *spec,
                              struct flows *flows, struct error *err);

/* Runs a trial until the client stops it or it fails, and leaves the outcome in `report`. */
int server_run_trial(struct server_session *session, const struct message *request,
                     struct error *err);

#endif
