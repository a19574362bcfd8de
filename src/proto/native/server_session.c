#include "proto/native/server_session.h"

#include <errno.h>
#include <inttypes.h>
#include <sodium.h>
#include <string.h>

#include "base/units.h"
#include "net/interrupt.h"
#include "net/io.h"
#include "net/socket.h"
#include "os/clock.h"
#include "os/os.h"
#include "proto/slots.h"

#define REQUEST_MAX_BYTES (16 * KIB)

/* What the log line says. */
struct session_log {
    const char *title; /* of the first trial */
    uint64_t trials;
    uint64_t received_bytes;
    uint64_t sent_bytes;
    struct error failure; /* the last */
};

static uint64_t count_other_clients(struct server_session *session)
{
    return session->channel.other_clients =
               slots_other_clients(session->service->slots, session->service->slot);
}

uint64_t server_deadline_ns(struct server_session *session)
{
    count_other_clients(session);
    return clock_now_ns() +
           max_u64(session->service->policy->handshake_ns, message_timeout_ns(&session->channel));
}

int server_send(struct server_session *session, struct message *message, struct error *err)
{
    message->other_clients = count_other_clients(session);
    if (message_send(&session->channel, message, err) == 0)
        return 0;
    session->lost = true;
    return error_prefix(err, "the client went away");
}

static int send_failure(struct server_session *session, const struct error *reason)
{
    struct message failure = { .type = MESSAGE_FAILURE };
    TEXT_COPY(failure.reason, interrupted() ? "it is shutting down" : reason->text);
    struct error err;
    return session->lost ? -1 : server_send(session, &failure, &err);
}

static int send_welcome(struct server_session *session, const struct hello *hello,
                        struct challenge *challenge, uint64_t deadline_ns, struct error *err)
{
    struct welcome welcome = { .version = PROTOCOL_VERSION,
                               .wants_key = session->service->policy->key.set,
                               .other_clients = (uint32_t)count_other_clients(session) };
    randombytes_buf(welcome.nonce, sizeof welcome.nonce);
    memcpy(challenge->nonces[END_CLIENT], hello->nonce, NONCE_BYTES);
    memcpy(challenge->nonces[END_SERVER], welcome.nonce, NONCE_BYTES);
    uint8_t bytes[OPENING_BYTES];
    welcome_encode(&welcome, bytes);
    return io_write_all(session->channel.out, bytes, sizeof bytes, deadline_ns, err);
}

/* The client proves itself first, so that a peer without the key learns nothing of it or of this
 * host. */
static int greet(struct server_session *session, const struct hello *hello, struct error *err)
{
    const struct service *const service = session->service;
    const struct shared_key *const key = &service->policy->key;
    count_other_clients(session);
    const uint64_t deadline_ns = clock_now_ns() + service->policy->handshake_ns +
                                 message_timeout_ns(&session->channel) - SILENCE_LIMIT_NS;
    struct challenge challenge;
    struct message received;
    if (send_welcome(session, hello, &challenge, deadline_ns, err) < 0 ||
        message_receive(&session->channel, &received, deadline_ns, err) < 0)
        return error_prefix(err, err->code == ETIMEDOUT ? "no greeting (--handshake-time)"
                                                        : "no greeting");
    message_free(&received);
    if (received.type != MESSAGE_GREETING)
        return error_set(err, "no greeting");
    struct message greeting = { .type = MESSAGE_GREETING };
    uint8_t proof[PROOF_BYTES];
    if (key->set) {
        if (!secret_from_hex(proof, sizeof proof, received.proof) ||
            !key_verify(key, &challenge, END_CLIENT, proof))
            return error_set(err, "the key does not match (--key-file)");
        key_prove(key, &challenge, END_SERVER, proof);
        secret_to_hex(greeting.proof, proof, sizeof proof);
    }
    slots_set_authenticated(service->slots, service->slot, true);
    os_describe_host(&service->local.as.any, &service->peer.as.any, &session->host);
    TEXT_COPY(session->host.version, NETPROOF_VERSION);
    greeting.host = session->host;
    return server_send(session, &greeting, err);
}

static int send_report(struct server_session *session, struct error *err)
{
    const int status = server_send(session, &session->report, err);
    message_free(&session->report);
    session->report.overlapping_tests = 0;
    return status;
}

static int serve_request(struct server_session *session, const struct message *request,
                         struct session_log *logged)
{
    message_free(&session->report);
    if (logged->trials++ == 0)
        logged->title = spec_title(&request->spec);
    const int status = server_run_trial(session, request, &logged->failure);
    logged->received_bytes += session->report.observation.totals.received_bytes;
    logged->sent_bytes += session->report.observation.totals.sent_bytes;
    return status < 0 ? send_failure(session, &logged->failure)
                      : send_report(session, &logged->failure);
}

/* Only a trial renews the deadline, so heartbeats alone cannot hold a slot. */
static void serve_messages(struct server_session *session, struct session_log *logged)
{

    uint64_t deadline_ns = server_deadline_ns(session);
    int status = 0;
    while (status == 0 && !interrupted() && clock_now_ns() < deadline_ns) {
        struct message message;
        struct error err;
        if (message_receive(&session->channel, &message, deadline_ns, &err) < 0) {
            if (err.code == 0) {
                logged->failure = err;
                send_failure(session, &err);
            }
            return;
        }
        message_free(&message);
        if (message.type == MESSAGE_REQUEST) {
            status = serve_request(session, &message, logged);
            deadline_ns = server_deadline_ns(session);
        } else if (message.type == MESSAGE_STOP) {
            status = send_report(session, &logged->failure);
        } else if (message.type == MESSAGE_BEAT) {
            message.clock_ns = clock_now_ns();
            status = server_send(session, &message, &logged->failure);
        }
    }
}

void native_serve(int control_fd, const struct hello *hello, const struct doorway *doorway,
                  struct service *service)
{
    struct server_session session = {
        .service = service,
        .doorway = doorway,
        .channel = { .in = control_fd, .out = control_fd, .max_frame_bytes = REQUEST_MAX_BYTES },
        .report = { .type = MESSAGE_REPORT },
    };
    struct session_log logged = { .title = "no test" };
    socket_tune_control(control_fd);
    if (greet(&session, hello, &logged.failure) < 0) {
        send_failure(&session, &logged.failure);
        service_log(service, "refused: %s", logged.failure.text);
    } else {
        serve_messages(&session, &logged);
        service_log(service, "%s, %" PRIu64 " trial%s, received %s, sent %s: %s", logged.title,
                    logged.trials, logged.trials == 1 ? "" : "s",
                    format_bytes(logged.received_bytes).text, format_bytes(logged.sent_bytes).text,
                    logged.failure.text[0] ? logged.failure.text : "ok");
    }
    message_free(&session.report);
    channel_reset(&session.channel);
}
