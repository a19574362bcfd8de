#include "proto/native/client.h"

#include <errno.h>

#include "os/clock.h"

static int mark_lost(struct session *session, struct error *err)
{
    if (err->code == EINTR || err->code == ETIMEDOUT)
        return -1;
    session->lost = true;
    return error_prefix(err,
                        err->code == 0 ? "the server broke the protocol" : "the server went away");
}

int client_send(struct session *session, const struct message *message, struct error *err)
{
    if (message_send(&session->channel, message, err) == 0)
        return 0;
    session->lost = err->code == ETIMEDOUT; /* half a frame may have gone */
    return mark_lost(session, err);
}

int client_await(struct session *session, enum message_type type, struct message *message,
                 uint64_t deadline_ns, struct error *err)
{
    while (clock_now_ns() < deadline_ns) {
        if (message_receive(&session->channel, message, deadline_ns, err) < 0) {
            if (err->code == ETIMEDOUT)
                break;
            return mark_lost(session, err);
        }
        session->channel.other_clients = message->other_clients;
        if (message->type == type)
            return 0;
        message_free(message);
        if (message->type == MESSAGE_FAILURE && type != MESSAGE_REPORT)
            return error_set(err, "the server says: %s", message->reason);
    }
    error_set(err, "the server fell silent: it has stopped, or the link is down");
    err->code = ETIMEDOUT;
    return -1;
}

uint64_t client_deadline_ns(const struct session *session)
{
    return clock_now_ns() + message_timeout_ns(&session->channel);
}

int client_ping(struct session *session, struct error *err)
{
    struct message beat = { .type = MESSAGE_BEAT };
    const uint64_t sent_ns = clock_now_ns();
    if (client_send(session, &beat, err) < 0 ||
        client_await(session, MESSAGE_BEAT, &beat, client_deadline_ns(session), err) < 0) {
        session->lost = true;
        return -1;
    }
    delay_log_idle(&session->delays, (struct echo){ sent_ns, beat.clock_ns, clock_now_ns() });
    return 0;
}

uint64_t session_rtt_ns(const struct session *session)
{
    return u64_or(session->delays.idle_rtt_ns, 0);
}
