#include "proto/iperf3/client.h"

#include <errno.h>
#include <sodium.h>
#include <string.h>

#include "model/rate_limit.h"
#include "net/io.h"
#include "net/socket.h"
#include "os/clock.h"

#define GREETING_PAUSE_NS (250 * NS_PER_MS)
#define END_PATIENCE_NS (500 * NS_PER_MS) /* in which TCP sends a lost message again */
enum {
    CONNECTS_AT_ONCE = 4, /* an old server queues only five */
    GREETINGS_IN_A_ROW = 3,
    FLOW_SET_UP_BYTES = HANDSHAKE_BYTES + PACKET_HEADER_BYTES + IPERF3_COOKIE_BYTES + RESET_BYTES,
};

void iperf3_make_cookie(const char *prefix, char cookie[IPERF3_COOKIE_BYTES])
{
    static const char base32[] = "abcdefghijklmnopqrstuvwxyz234567";
    text_copy(cookie, IPERF3_COOKIE_BYTES, prefix);
    for (size_t i = strlen(cookie); i < IPERF3_COOKIE_BYTES - 1; i++)
        cookie[i] = base32[randombytes_uniform(sizeof base32 - 1)];
    cookie[IPERF3_COOKIE_BYTES - 1] = '\0';
}

int iperf3_client_greet(struct iperf3_test *test, uint64_t deadline_ns, struct error *err)
{
    test->control->tolerant = true;
    test->control->max_frame_bytes = IPERF3_RESULTS_MAX_BYTES;
    /* A failed write shows again in the read, after anything that the server said first. */
    (void)io_write_all(test->control->out, test->cookie, sizeof test->cookie, deadline_ns, err);
    return iperf3_await_state(test, IPERF3_PARAM_EXCHANGE, deadline_ns, err);
}

static int begin_flow(struct iperf3_test *test, const struct iperf3_route *route, struct error *err)
{
    if (throttle_wait(&test->throttle, FLOW_SET_UP_BYTES, err) < 0)
        return -1;
    struct address source = route->source;
    if (source.length > 0 && address_port(&source) != 0)
        source = address_with_port(source, (uint16_t)(address_port(&source) + test->flow_count));
    const int fd = socket_open_towards(&route->server, &source, test->spec.transport, err);
    if (fd < 0)
        return -1;
    test->fds[test->flow_count++] = fd;
    if (socket_bind_device(fd, route->device, err) < 0)
        return iperf3_fail(test, FAULT_BIND_DEVICE);
    return iperf3_tune_flow(test, fd, err) < 0 ? -1 : socket_connect_begin(fd, &route->server, err);
}

static int send_cookie(struct iperf3_test *test, int fd, uint64_t deadline_ns, struct error *err)
{
    const struct opt_u64 mss_bytes = test->spec.ends[END_CLIENT].mss_bytes;
    if (mss_bytes.known && spec_sends(&test->spec, END_CLIENT) &&
        socket_limit_segments(fd, mss_bytes.value, err) < 0)
        return iperf3_fail(test, FAULT_SET_MSS);
    return io_write_all(fd, test->cookie, sizeof test->cookie, deadline_ns, err);
}

/* The server tells the directions apart by the order in which the flows arrive. */
static int connect_flows(struct iperf3_test *test, const struct iperf3_route *route, size_t until,
                         struct error *err)
{
    while (test->flow_count < until) {
        const size_t first = test->flow_count;
        while (test->flow_count < min_u64(first + CONNECTS_AT_ONCE, until))
            if (begin_flow(test, route, err) < 0)
                return -1;
        const uint64_t deadline_ns = clock_now_ns() + IPERF3_SILENCE_NS;
        for (size_t i = first; i < test->flow_count; i++)
            if (socket_connect_finish(test->fds[i], &route->server, deadline_ns, err) < 0 ||
                (transport_is_stream(test->spec.transport) &&
                 send_cookie(test, test->fds[i], deadline_ns, err) < 0))
                return -1;
    }
    return 0;
}

enum greeted { GREETED_FAILED = -1, GREETED_UNANSWERED, GREETED_ANSWERED, GREETED_ALL };

/* The server speaks on the control connection once it has every flow, or has given up. */
static enum greeted greet_flow(struct iperf3_test *test, int fd, struct error *err)
{
    struct pollfd fds[] = { { .fd = fd, .events = POLLIN },
                            { .fd = test->control->in, .events = POLLIN } };
    (void)send(fd, iperf3_greeting, sizeof iperf3_greeting, 0);
    if (io_poll(fds, COUNT_OF(fds), clock_now_ns() + GREETING_PAUSE_NS + 2 * test->rtt_ns) < 0)
        return error_with_code(err, EINTR, "interrupted");
    if (fds[1].revents)
        return GREETED_ALL;
    if (!fds[0].revents)
        return GREETED_UNANSWERED;
    /* The runner passes over the answer, and what is read here may be data that overtook it. */
    if (recv(fd, &(uint8_t){ 0 }, 1, MSG_PEEK | MSG_DONTWAIT) < 0)
        return error_sys(err, errno, "UDP does not get through to the server's port");
    return GREETED_ANSWERED;
}

/* A server never answers a flow twice, so one that stays silent may have arrived all the same. */
static int greet_flows(struct iperf3_test *test, struct error *err)
{
    bool answered[IPERF3_MAX_FLOWS] = { false };
    uint64_t deadline_ns = clock_now_ns() + IPERF3_REPLY_NS / 2 + 4 * test->rtt_ns;
    for (size_t left = test->flow_count, turn = 0; left > 0; turn++) {
        const size_t flow = turn / GREETINGS_IN_A_ROW % test->flow_count;
        if (answered[flow])
            continue;
        if (clock_now_ns() > deadline_ns)
            return error_with_code(err, ETIMEDOUT,
                                   "UDP does not get through to the server's port, or not back: "
                                   "a firewall may let only TCP pass");
        const enum greeted greeted = greet_flow(test, test->fds[flow], err);
        if (greeted == GREETED_FAILED || greeted == GREETED_ALL)
            return greeted == GREETED_ALL ? 0 : -1;
        answered[flow] = greeted == GREETED_ANSWERED;
        left -= answered[flow];
        if (answered[flow])
            deadline_ns = clock_now_ns() + IPERF3_REPLY_NS;
    }
    return 0;
}

static int open_flows(struct iperf3_test *test, const struct iperf3_route *route, struct error *err)
{
    const size_t count = (size_t)spec_flow_count(&test->spec);
    if (io_reserve_descriptors(count, err) < 0 ||
        connect_flows(test, route, (size_t)test->spec.streams, err) < 0 ||
        connect_flows(test, route, count, err) < 0)
        return iperf3_fail(test,
                           err->code == EINTR ? FAULT_CLIENT_TERMINATED : FAULT_STREAM_CONNECT);
    return 0;
}

static int await_promptly(struct iperf3_test *test, enum iperf3_state state, struct error *err)
{
    return iperf3_await_state(test, state, clock_now_ns() + IPERF3_REPLY_NS + 2 * test->rtt_ns,
                              err);
}

/* Reads the next of the two messages with which a server starts. */
static int read_start_message(struct iperf3_test *test, struct error *err)
{
    return await_promptly(
        test, --test->unread_start_messages > 0 ? IPERF3_TEST_START : IPERF3_TEST_RUNNING, err);
}

static int finish_start(struct iperf3_test *test, struct error *err)
{
    while (test->unread_start_messages > 0)
        if (read_start_message(test, err) < 0)
            return -1;
    return 0;
}

/* Those messages can come long after the server's first data, held by Nagle's algorithm and then by
 * the queue. A receiver whose clock waited for them would count more than the wire carried. */
static int await_start_or_data(struct iperf3_test *test, struct error *err)
{
    struct pollfd fds[1 + IPERF3_MAX_FLOWS] = { { .fd = test->control->in, .events = POLLIN } };
    for (size_t i = 0; i < test->flow_count; i++)
        fds[1 + i] = (struct pollfd){ .fd = test->fds[i], .events = POLLIN };
    const int ready = io_poll(fds, 1 + test->flow_count, clock_now_ns() + NS_PER_S + test->rtt_ns);
    if (ready < 0)
        return iperf3_fail_interrupted(test, err);
    return ready == 0 || fds[0].revents ? read_start_message(test, err) : 0;
}

int iperf3_client_prepare(struct iperf3_test *test, const struct iperf3_route *route, bool with_run,
                          struct error *err)
{
    TEXT_COPY(test->parameters.client_version, IPERF3_VERSION);
    if (iperf3_send_document(test, iperf3_encode_parameters(&test->parameters), err) < 0)
        return -1;
    iperf3_notify(test, IPERF3_AGREED);
    /* A server sends as soon as it has the last flow, so a receiver of UDP gets ready first. */
    if (await_promptly(test, IPERF3_CREATE_STREAMS, err) < 0 || open_flows(test, route, err) < 0 ||
        (with_run && iperf3_open_run(test, err) < 0))
        return -1;
    if (transport_is_datagram(test->spec.transport) && greet_flows(test, err) < 0)
        return iperf3_fail(test, err->code == EINTR ? FAULT_CLIENT_TERMINATED : FAULT_STREAM_READ);
    test->unread_start_messages = 2;
    return with_run && spec_receives(&test->spec, END_CLIENT) ? await_start_or_data(test, err)
                                                              : finish_start(test, err);
}

int iperf3_client_step(struct iperf3_test *test, uint64_t wake_ns, struct error *err)
{
    const int status = iperf3_step(test, wake_ns, err);
    if (status > 0 && test->unread_start_messages > 0)
        return read_start_message(test, err);
    /* No server sends the state that is awaited here. */
    if (status > 0 && await_promptly(test, IPERF3_TEST_END, err) == 0) {
        error_with_code(err, EPROTO, "the server broke the protocol: it ended the test itself");
        return iperf3_fail(test, FAULT_UNKNOWN_MESSAGE);
    }
    return status == 0 ? 0 : -1;
}

int iperf3_client_end(struct iperf3_test *test, struct error *err)
{
    if (test->run)
        run_stop_sending(test->run);
    if (iperf3_send_state(test, IPERF3_TEST_END, err) < 0)
        return -1;
    iperf3_end_output(test);
    return 0;
}

/* The most that can be on its way from the server: TCP's windows, or all that paced UDP has sent.
 * More than that shows that it goes on sending. */
static uint64_t most_queued_bytes(const struct iperf3_test *test, uint64_t ended_ns)
{
    if (transport_is_datagram(test->spec.transport)) {
        const uint64_t rate = u64_or(test->spec.rate_bits_per_second, 0);
        const double sent_s = seconds_of(ended_ns - test->began_ns);
        return rate > 0 ? round_u64((double)rate / 8 * sent_s) : UINT64_MAX;
    }
    uint64_t bytes = 0;
    for (size_t i = 0; i < test->flow_count; i++) {
        struct socket_settings settings = { 0 };
        socket_read_settings(test->fds[i], test->spec.transport, &settings);
        bytes += u64_or(settings.receive_buffer_bytes, SPEC_MAX_BUFFER_BYTES);
    }
    return bytes;
}

/* On a half-duplex link the server's data keeps the end of the test from reaching it. Closed
 * windows clear the wire, and TCP's back-off may then take as long again. Nothing holds back UDP,
 * so its arrival no longer excuses the wait. */
static void break_jam(struct iperf3_test *test, uint64_t waited_ns, struct iperf3_drain *drain)
{
    if (transport_is_datagram(test->spec.transport)) {
        drain->limit_ns = drain->deadline_ns;
        return;
    }
    iperf3_count(test);
    iperf3_stop_run(test);
    *drain = iperf3_drain_begin(test);
    drain->deadline_ns += waited_ns;
}

int iperf3_client_await_end(struct iperf3_test *test, struct error *err)
{
    if (finish_start(test, err) < 0)
        return -1;
    struct iperf3_drain drain = iperf3_drain_begin(test);
    const uint64_t ended_ns = clock_now_ns(), bytes_at_end = iperf3_received_bytes(test);
    bool jammed = false;
    int status = 1;
    while (status > 0) {
        status = iperf3_drain_step(test, &drain, err);
        const uint64_t waited_ns = clock_now_ns() - ended_ns;
        if (status > 0 && !jammed && waited_ns > END_PATIENCE_NS + 2 * test->rtt_ns &&
            excess_u64(iperf3_received_bytes(test), bytes_at_end) >
                most_queued_bytes(test, ended_ns)) {
            jammed = true;
            break_jam(test, waited_ns, &drain);
        }
    }
    if (status < 0)
        return -1;
    status = iperf3_await_state(test, IPERF3_EXCHANGE_RESULTS, clock_now_ns(), err);
    if (status < 0 && jammed && err->code != EINTR)
        TEXT_COPY(err->text, "the server went on sending, so the request to stop did not reach it; "
                             "a duplex mismatch does that");
    return status;
}

int iperf3_client_conclude(struct iperf3_test *test, struct error *err)
{
    iperf3_count(test);
    iperf3_close_flows(test);
    if (iperf3_send_results(test, err) < 0 || iperf3_receive_results(test, err) < 0 ||
        await_promptly(test, IPERF3_DISPLAY_RESULTS, err) < 0)
        return -1;
    /* The results are whole by now, whatever becomes of this. */
    (void)send(test->control->out, &(uint8_t){ IPERF3_DONE }, 1, MSG_DONTWAIT | MSG_NOSIGNAL);
    return 0;
}

void iperf3_client_abandon(struct iperf3_test *test)
{
    if (!test->peer_knows && test->control->out >= 0)
        (void)send(test->control->out, &(uint8_t){ IPERF3_CLIENT_TERMINATE }, 1,
                   MSG_DONTWAIT | MSG_NOSIGNAL);
    iperf3_close_flows(test);
}
