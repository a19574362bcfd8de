/* Finding an iperf3 server, and getting a turn at it. It logs an error for a client that leaves
 * without a test, and one that was started with -1 ends. So the connection that finds it out is
 * kept for the first trial. */
#include "proto/iperf3/session.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/units.h"
#include "net/io.h"
#include "net/socket.h"
#include "os/clock.h"
#include "proto/refusal.h"

/* Other servers wait for more than a cookie, so silence has to tell them apart. */
#define INQUIRY_NS (400 * NS_PER_MS)
#define INQUIRY_AT_USUAL_PORT_NS (2 * NS_PER_S)
/* After each test a server closes its port and opens it again. */
#define REOPENING_NS (10 * NS_PER_MS)
#define REOPENING_LIMIT_NS (2 * NS_PER_S)
#define BUSY_LIMIT_NS (60 * NS_PER_S)
#define LONGEST_BUSY_PAUSE_NS NS_PER_S
#define BUSY_NOTICE_NS (300 * NS_PER_MS) /* a server may still be ending the last trial */

_Static_assert(sizeof(((struct iperf3_session *)0)->cookie) == IPERF3_COOKIE_BYTES,
               "a cookie fits");

bool iperf3_is_answer(uint8_t first_byte)
{
    return first_byte == IPERF3_PARAM_EXCHANGE || first_byte == IPERF3_ACCESS_DENIED;
}

static void send_cookie(struct session *session, const char *prefix, uint64_t deadline_ns)
{
    struct error ignored; /* it shows again in the next read */
    iperf3_make_cookie(prefix, session->iperf3.cookie);
    (void)io_write_all(session->channel.out, session->iperf3.cookie, IPERF3_COOKIE_BYTES,
                       deadline_ns, &ignored);
    session->iperf3.sent_cookie = true;
}

/* Only looks at the answer. Unknown if there is none in time. */
static enum answer answers_as_iperf3(const struct session *session, uint64_t deadline_ns)
{
    struct error err;
    uint8_t answer[2];
    if (io_wait(session->channel.in, POLLIN, deadline_ns, &err) < 0)
        return ANSWER_UNKNOWN;
    return answer_of(recv(session->channel.in, answer, sizeof answer, MSG_PEEK) == 1 &&
                     iperf3_is_answer(answer[0]));
}

bool iperf3_inquire(struct session *session, uint64_t deadline_ns)
{
    const uint64_t wait_ns =
        address_port(&session->server) == IPERF3_PORT ? INQUIRY_AT_USUAL_PORT_NS : INQUIRY_NS;
    send_cookie(session, IPERF3_INQUIRY_PREFIX, deadline_ns);
    const enum answer answer = answers_as_iperf3(
        session, min_u64(deadline_ns, clock_now_ns() + wait_ns + 2 * session->handshake_ns));
    session->iperf3.sent_cookie = answer == ANSWER_YES;
    return answer == ANSWER_YES;
}

/* Sets `*may_retry` if the server is busy, or between two tests. */
static int try_turn(struct session *session, struct iperf3_test *test, bool *may_retry,
                    struct error *err)
{
    const uint64_t deadline_ns = clock_now_ns() + SESSION_OPEN_LIMIT_NS;
    const bool kept = session->iperf3.sent_cookie;
    test->fault = FAULT_NONE;
    test->peer_knows = false;
    int status = kept ? 0 : session_reconnect(session, deadline_ns, err);
    if (status == 0 && !kept)
        send_cookie(session, "", deadline_ns);
    if (status == 0)
        status = iperf3_await_state(test, IPERF3_PARAM_EXCHANGE, deadline_ns, err);
    /* Recent releases give up on a client that is slow to go on. */
    if (status == 0 && kept && answers_as_iperf3(session, 0) != ANSWER_UNKNOWN)
        status = error_with_code(err, ECONNRESET, "the server closed the connection");
    session->iperf3.sent_cookie = false;
    *may_retry = status < 0 && (test->fault == FAULT_BUSY || err->code == ECONNREFUSED ||
                                err->code == ECONNRESET);
    return status;
}

static int give_up(struct session *session, const struct iperf3_test *test, struct error *err)
{
    session->lost = err->code != EINTR;
    if (test->fault == FAULT_BUSY)
        return error_with_code(err, EBUSY,
                               "the iperf3 " REFUSAL_BUSY " with other tests for %s; try later, or "
                               "another of its ports",
                               format_duration(BUSY_LIMIT_NS).text);
    if (err->code == ECONNREFUSED && session->iperf3.has_tested)
        return error_with_code(err, ECONNREFUSED,
                               "the iperf3 server has stopped listening; one that was started "
                               "with -1 takes a single test, so give --trials 1 --no-probe");
    return -1;
}

int iperf3_take_turn(struct session *session, struct iperf3_test *test, struct error *err)
{
    const uint64_t began_ns = clock_now_ns();
    uint64_t answered_ns = began_ns;
    bool may_retry = false;
    *test = (struct iperf3_test){ .end = END_CLIENT,
                                  .control = &session->channel,
                                  .link = &session->hosts[END_CLIENT].link };
    if (session->lost)
        return error_set(err, "the server was lost earlier");
    while (try_turn(session, test, &may_retry, err) < 0) {
        const uint64_t now_ns = clock_now_ns();
        session_disconnect(session);
        if (test->fault == FAULT_BUSY)
            answered_ns = now_ns;
        if (!may_retry || now_ns > began_ns + BUSY_LIMIT_NS ||
            now_ns > answered_ns + REOPENING_LIMIT_NS + 2 * session->handshake_ns)
            return give_up(session, test, err);
        if (answered_ns > began_ns + BUSY_NOTICE_NS && !session->iperf3.told_busy) {
            session->iperf3.told_busy = true;
            session_notice(session,
                           "the iperf3 server is busy with another test; waiting for up to %s",
                           format_duration(BUSY_LIMIT_NS).text);
        }
        const uint64_t pause_ns =
            clamp_u64((now_ns - began_ns) / 2, REOPENING_NS, LONGEST_BUSY_PAUSE_NS);
        if (io_poll(NULL, 0, now_ns + pause_ns) < 0)
            return error_with_code(err, EINTR, "interrupted");
    }
    /* The least, since the last trial's queue may not have drained. */
    session->delays.idle_rtt_ns =
        known_u64(min_u64(session_rtt_ns(session), session->handshake_ns));
    session->channel.tolerant = true;
    test->rtt_ns = session_rtt_ns(session);
    memcpy(test->cookie, session->iperf3.cookie, sizeof test->cookie);
    return 0;
}

void iperf3_end_turn(struct session *session, bool completed)
{
    struct error ignored;
    session->iperf3.has_tested = true;
    if (completed &&
        io_wait(session->channel.in, POLLIN,
                clock_now_ns() + NS_PER_S / 4 + 2 * session_rtt_ns(session), &ignored) == 0)
        (void)io_poll(NULL, 0, clock_now_ns() + REOPENING_NS);
    session_disconnect(session);
}

/* A server that awaits a test is given one that moves no data. */
void iperf3_close(struct session *session)
{
    struct error err;
    uint8_t answer = 0;
    const bool awaited = session->iperf3.sent_cookie &&
                         recv(session->channel.in, &answer, 1, MSG_PEEK | MSG_DONTWAIT) == 1 &&
                         answer == IPERF3_PARAM_EXCHANGE;
    struct iperf3_test *const test = awaited ? malloc(sizeof *test) : NULL;
    if (test && iperf3_take_turn(session, test, &err) == 0) {
        const struct iperf3_route route = { session->server, session->source, NULL };
        test->parameters = (struct iperf3_parameters){ .streams = 1,
                                                       .seconds = 1,
                                                       .block_bytes = IPERF3_TCP_BLOCK_BYTES };
        test->spec = iperf3_spec_of(&test->parameters, END_CLIENT);
        const bool completed = iperf3_client_prepare(test, &route, false, &err) == 0 &&
                               iperf3_client_end(test, &err) == 0 &&
                               iperf3_client_await_end(test, &err) == 0 &&
                               iperf3_client_conclude(test, &err) == 0;
        iperf3_test_free(test);
        iperf3_end_turn(session, completed);
    }
    free(test);
    session->iperf3.sent_cookie = false;
    session_disconnect(session);
}

int iperf3_open(struct session *session, uint64_t deadline_ns, struct error *err)
{
    if (!session->iperf3.sent_cookie) {
        send_cookie(session, "", deadline_ns);
        if (socket_await_reply(session->channel.in, deadline_ns, err) < 0)
            return err->code == EINTR
                       ? -1
                       : error_set(err,
                                   "%s port %u accepted the connection and said nothing: it is "
                                   "not a working iperf3 server",
                                   address_text(&session->server).text,
                                   address_port(&session->server));
    }
    uint8_t answer = 0;
    (void)recv(session->channel.in, &answer, 1, MSG_PEEK | MSG_DONTWAIT);
    if (answer != IPERF3_SERVER_ERROR && answers_as_iperf3(session, 0) != ANSWER_YES)
        return error_set(err, "%s port %u does not answer as an iperf3 server would",
                         address_text(&session->server).text, address_port(&session->server));
    if (session->target.takes_turns)
        iperf3_close(session);
    return 0;
}
