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
struct tally {
    const char *title; /* of the first trial */
    uint64_t trials;
    uint64_t received_bytes;
    uint64_t sent_bytes;
    struct error trouble; /* the last */
};

static uint64_t count_crowd(struct visit *visit)
{
    return visit->channel.crowd = board_crowd(visit->service->board, visit->service->seat);
}

uint64_t visit_deadline_ns(struct visit *visit)
{
    count_crowd(visit);
    return clock_now_ns() +
           max_u64(visit->service->policy->handshake_ns, talk_patience_ns(&visit->channel));
}

int visit_send(struct visit *visit, struct message *message, struct error *err)
{
    message->crowd = count_crowd(visit);
    if (talk_send(&visit->channel, message, err) == 0)
        return 0;
    visit->lost = true;
    return error_prefix(err, "the client went away");
}

static int send_failure(struct visit *visit, const struct error *reason)
{
    struct message failure = { .type = MESSAGE_FAILURE };
    TEXT_COPY(failure.reason, interrupted() ? "it is shutting down" : reason->text);
    struct error err;
    return visit->lost ? -1 : visit_send(visit, &failure, &err);
}

static int send_welcome(struct visit *visit, const struct hello *hello, struct challenge *challenge,
                        uint64_t deadline_ns, struct error *err)
{
    struct welcome welcome = { .version = PROTOCOL_VERSION,
                               .wants_key = visit->service->policy->key.set,
                               .crowd = (uint32_t)count_crowd(visit) };
    randombytes_buf(welcome.nonce, sizeof welcome.nonce);
    memcpy(challenge->nonces[END_CLIENT], hello->nonce, NONCE_BYTES);
    memcpy(challenge->nonces[END_SERVER], welcome.nonce, NONCE_BYTES);
    uint8_t bytes[OPENING_BYTES];
    welcome_encode(&welcome, bytes);
    return io_write_all(visit->channel.out, bytes, sizeof bytes, deadline_ns, err);
}

/* The client proves itself first, so that a stranger learns nothing of the key or of this host. */
static int greet(struct visit *visit, const struct hello *hello, struct error *err)
{
    const struct service *const service = visit->service;
    const struct shared_key *const key = &service->policy->key;
    count_crowd(visit);
    const uint64_t deadline_ns = clock_now_ns() + service->policy->handshake_ns +
                                 talk_patience_ns(&visit->channel) - SILENCE_LIMIT_NS;
    struct challenge challenge;
    struct message heard;
    if (send_welcome(visit, hello, &challenge, deadline_ns, err) < 0 ||
        talk_receive(&visit->channel, &heard, deadline_ns, err) < 0)
        return error_prefix(err, err->code == ETIMEDOUT ? "no greeting (--handshake-time)"
                                                        : "no greeting");
    message_free(&heard);
    if (heard.type != MESSAGE_GREETING)
        return error_set(err, "no greeting");
    struct message greeting = { .type = MESSAGE_GREETING };
    uint8_t proof[PROOF_BYTES];
    if (key->set) {
        if (!secret_from_hex(proof, sizeof proof, heard.proof) ||
            !key_verify(key, &challenge, END_CLIENT, proof))
            return error_set(err, "the key does not match (--key-file)");
        key_prove(key, &challenge, END_SERVER, proof);
        secret_to_hex(greeting.proof, proof, sizeof proof);
    }
    board_set_proved(service->board, service->seat, true);
    os_describe_host(&service->local.as.any, &service->peer.as.any, &visit->host);
    TEXT_COPY(visit->host.version, NETPROOF_VERSION);
    greeting.host = visit->host;
    return visit_send(visit, &greeting, err);
}

static int send_report(struct visit *visit, struct error *err)
{
    const int status = visit_send(visit, &visit->report, err);
    message_free(&visit->report);
    visit->report.overlapping_tests = 0;
    return status;
}

static int serve_request(struct visit *visit, const struct message *request, struct tally *tally)
{
    message_free(&visit->report);
    if (tally->trials++ == 0)
        tally->title = spec_title(&request->spec);
    const int status = visit_trial(visit, request, &tally->trouble);
    tally->received_bytes += visit->report.observation.totals.received_bytes;
    tally->sent_bytes += visit->report.observation.totals.sent_bytes;
    return status < 0 ? send_failure(visit, &tally->trouble) : send_report(visit, &tally->trouble);
}

/* Only a trial renews the deadline, so heartbeats alone cannot hold a seat. */
static void converse(struct visit *visit, struct tally *tally)
{

    uint64_t deadline_ns = visit_deadline_ns(visit);
    int status = 0;
    while (status == 0 && !interrupted() && clock_now_ns() < deadline_ns) {
        struct message message;
        struct error err;
        if (talk_receive(&visit->channel, &message, deadline_ns, &err) < 0) {
            if (err.code == 0) {
                tally->trouble = err;
                send_failure(visit, &err);
            }
            return;
        }
        message_free(&message);
        if (message.type == MESSAGE_REQUEST) {
            status = serve_request(visit, &message, tally);
            deadline_ns = visit_deadline_ns(visit);
        } else if (message.type == MESSAGE_STOP) {
            status = send_report(visit, &tally->trouble);
        } else if (message.type == MESSAGE_BEAT) {
            message.clock_ns = clock_now_ns();
            status = visit_send(visit, &message, &tally->trouble);
        }
    }
}

void native_serve(int control_fd, const struct hello *hello, const struct doorway *doorway,
                  struct service *service)
{
    struct visit visit = {
        .service = service,
        .doorway = doorway,
        .channel = { .in = control_fd, .out = control_fd, .max_frame_bytes = REQUEST_MAX_BYTES },
        .report = { .type = MESSAGE_REPORT },
    };
    struct tally tally = { .title = "no test" };
    socket_tune_control(control_fd);
    if (greet(&visit, hello, &tally.trouble) < 0) {
        send_failure(&visit, &tally.trouble);
        service_log(service, "refused: %s", tally.trouble.text);
    } else {
        converse(&visit, &tally);
        service_log(service, "%s, %" PRIu64 " trial%s, received %s, sent %s: %s", tally.title,
                    tally.trials, tally.trials == 1 ? "" : "s",
                    format_bytes(tally.received_bytes).text, format_bytes(tally.sent_bytes).text,
                    tally.trouble.text[0] ? tally.trouble.text : "ok");
    }
    message_free(&visit.report);
    channel_reset(&visit.channel);
}
