/* A native trial against a stock netserver, which runs one flow for each control connection. */
#include <errno.h>
#include <stdlib.h>

#include "model/rate_limit.h"
#include "net/interrupt.h"
#include "net/io.h"
#include "net/socket.h"
#include "os/clock.h"
#include "proto/live_counts.h"
#include "proto/netperf/client.h"
#include "proto/netperf/convert.h"
#include "proto/throttle.h"
#include "stats/warm_up.h"

/* netperf's timer is only a backstop for TCP, whose trials end with a reset. */
#define BACKSTOP_MARGIN_NS (30 * NS_PER_S)
#define STEP_NS (10 * NS_PER_MS)

enum { MAX_FLOWS = 256, THROTTLED_BATCH = 16, IPV4_HEADER_BYTES = 20, IPV6_HEADER_BYTES = 40 };
/* At the interface: a request or a response in two segments, and their acknowledgement. */
enum { EXCHANGE_BYTES = NETPERF_MESSAGE_BYTES + 3 * PACKET_HEADER_BYTES };

struct netperf_trial {
    struct session *session;
    struct spec spec; /* as this end runs it */
    struct netperf_flow flows[MAX_FLOWS];
    size_t flow_count;
    struct run *run;
    struct trial *trial;
    struct throttle throttle;
};

static bool is_udp_stream(const struct spec *spec)
{
    return transport_is_datagram(spec->transport) && spec->pattern == PATTERN_STREAM;
}

static int check_possible(const struct spec *spec, struct error *err)
{
    const bool server_streams = spec->pattern == PATTERN_STREAM && spec_sends(spec, END_SERVER);
    const char *what = NULL;
    if (spec_flow_count(spec) > MAX_FLOWS)
        what = "run more than 256 streams";
    else if (server_streams && transport_is_datagram(spec->transport))
        what = "pace UDP, which --reverse and --bidir need";
    else if (server_streams && u64_or(spec->rate_bits_per_second, 0) > 0)
        what = "keep to a --rate when it sends";
    else if (spec->pattern == PATTERN_CONNECT && spec->streams > 1)
        what = "take --mode connect on several streams";
    if (!what)
        return 0;
    return error_set(err, "a stock netserver cannot %s; run `netproof serve` there", what);
}

/* netperf knows nothing of native datagrams, and must be the first to close a connection. */
static struct spec spec_for_netserver(const struct session *session, const struct spec *asked)
{
    struct spec spec = *asked;
    if (transport_is_datagram(spec.transport) || spec.pattern == PATTERN_CONNECT) {
        spec.engine = ENGINE_NETPERF;
        spec.time_calls = spec.pattern != PATTERN_STREAM;
    }
    if (!is_udp_stream(&spec))
        return spec;
    const uint64_t mtu_bytes = u64_or(session->hosts[END_CLIENT].link.mtu_bytes, 1500);
    const bool ipv6 = address_family(&session->server) == FAMILY_IPV6;
    const uint64_t headers =
        transports[spec.transport].header_bytes + (ipv6 ? IPV6_HEADER_BYTES : IPV4_HEADER_BYTES);
    struct end_spec *client = &spec.ends[END_CLIENT];
    client->send_bytes = known_u64(u64_or(
        client->send_bytes, clamp_u64(excess_u64(mtu_bytes, headers), 1, SPEC_MAX_DATAGRAM_BYTES)));
    spec.ends[END_SERVER].receive_bytes = client->send_bytes;
    spec.ends[END_SERVER].receive_buffer_bytes =
        known_u64(u64_or(spec.ends[END_SERVER].receive_buffer_bytes, 4 * MIB));
    spec.warm_up_ns = known_u64(0); /* netperf counts the whole run */
    return spec;
}

/* What one of the server's processes is asked for. */
static struct spec spec_of_flow(const struct spec *spec, size_t index)
{
    struct spec own = *spec;
    if (spec->direction == DIRECTION_BOTH)
        own.direction = index < spec->streams ? DIRECTION_FORWARD : DIRECTION_REVERSE;
    own.count = 0;
    if (own.duration_ns && !is_udp_stream(spec))
        own.duration_ns += u64_or(spec->warm_up_ns, 0) + BACKSTOP_MARGIN_NS;
    struct end_spec *server = &own.ends[END_SERVER];
    if (own.pattern == PATTERN_STREAM && own.direction == DIRECTION_REVERSE)
        server->send_bytes = known_u64(u64_or(server->send_bytes, 256 * KIB));
    return own;
}

static int open_controls(struct netperf_trial *attempt, struct error *err)
{
    const struct address *source = &attempt->session->source;
    const struct address_list list = { .items = { attempt->session->server }, .count = 1 };
    /* The session's least, since a handshake can be lost or meet the last trial's queue. */
    struct opt_u64 *rtt_ns = &attempt->session->delays.idle_rtt_ns;
    const uint64_t count =
        attempt->spec.pattern == PATTERN_CONNECT ? 1 : spec_flow_count(&attempt->spec);
    if (io_reserve_descriptors(2 * count, err) < 0)
        return -1;
    while (attempt->flow_count < count) {
        if (throttle_wait(&attempt->throttle, HANDSHAKE_BYTES, err) < 0)
            return -1;
        const uint64_t start_ns = clock_now_ns();
        const int fd = socket_connect_control(&list, source, start_ns + NETPERF_REPLY_NS, err);
        if (fd < 0)
            return -1;
        *rtt_ns = known_u64(min_u64(clock_now_ns() - start_ns, u64_or(*rtt_ns, UINT64_MAX)));
        struct netperf_flow *flow = &attempt->flows[attempt->flow_count++];
        *flow = netperf_flow_begin(fd);
        flow->connect_datagrams = true;
    }
    attempt->trial->delays.idle_rtt_ns = *rtt_ns;
    return 0;
}

static int request_flows(struct netperf_trial *attempt, size_t first, size_t end, struct error *err)
{
    /* The server's timers start with each request, and have to outlast the later ones. */
    const uint64_t opening_ns =
        control_time_ns(attempt->throttle.limit_bits_per_second,
                        (attempt->flow_count - 1) * (EXCHANGE_BYTES + HANDSHAKE_BYTES));
    for (size_t i = first; i < end; i++) {
        struct spec own = spec_of_flow(&attempt->spec, i);
        own.duration_ns += own.duration_ns ? opening_ns : 0;
        struct netperf_flow *flow = &attempt->flows[i];
        if (throttle_wait(&attempt->throttle, EXCHANGE_BYTES, err) < 0 ||
            netperf_flow_open_socket(flow, &own, err) < 0 || flow->refused_option.text[0] ||
            netperf_flow_request(flow, &own, err) < 0)
            return -1;
    }
    struct end_spec granted = { 0 };
    for (size_t i = first; i < end; i++)
        if (netperf_flow_await_response(&attempt->flows[i], &granted,
                                        &attempt->trial->ends[END_SERVER], err) < 0)
            return -1;
    return 0;
}

static int open_flows(struct netperf_trial *attempt, struct error *err)
{
    /* A server that was held up sends all the responses that it owes at once. */
    const size_t batch = attempt->throttle.limit_bits_per_second ? THROTTLED_BATCH : MAX_FLOWS;
    for (size_t i = 0; i < attempt->flow_count; i += batch)
        if (request_flows(attempt, i, (size_t)min_u64(i + batch, attempt->flow_count), err) < 0)
            return -1;
    for (size_t i = 0; i < attempt->flow_count; i++)
        if (throttle_wait(&attempt->throttle, HANDSHAKE_BYTES, err) < 0 ||
            netperf_flow_connect(&attempt->flows[i], &attempt->spec, err) < 0)
            return -1;
    return 0;
}

static int start_run(struct netperf_trial *attempt, struct error *err)
{
    int fds[MAX_FLOWS];
    for (size_t i = 0; i < attempt->flow_count; i++)
        fds[i] = attempt->flows[i].data_fd;
    if (spec_is_netperf(&attempt->spec))
        netperf_choose_sizes(&attempt->spec, END_CLIENT, &attempt->flows[0].settings);
    const struct run_setup setup = {
        .spec = &attempt->spec,
        .end = END_CLIENT,
        .link = &attempt->session->hosts[END_CLIENT].link,
        .rtt_ns = attempt->trial->delays.idle_rtt_ns.value,
        .fds = fds,
        .fd_count = attempt->spec.pattern == PATTERN_CONNECT ? 0 : attempt->flow_count,
        .listener = -1,
        .peer = attempt->flows[0].target,
        .source = attempt->flows[0].source,
        .payload_fd = -1,
    };
    attempt->run = run_open(&setup, err);
    return attempt->run ? run_start(attempt->run, err) : -1;
}

static uint64_t work_of(const struct spec *spec, const struct sample *sample)
{
    if (spec->pattern != PATTERN_STREAM)
        return sample->transactions;
    const uint64_t sent_bytes = u64_or(sample->acked_bytes, sample->sent_bytes);
    return 8 * (sample->received_bytes + (spec_sends(spec, END_CLIENT) ? sent_bytes : 0));
}

static int explain_event(struct netperf_trial *attempt, enum monitor_event event, struct error *err)
{
    if (event == MONITOR_INTERRUPT)
        return error_with_code(err, EINTR, "interrupted");
    if (event == MONITOR_FAILED || (event == MONITOR_DONE && attempt->spec.count))
        return event == MONITOR_FAILED ? -1 : 0;
    if (netperf_flow_read_results(&attempt->flows[0], err) < 0)
        return -1;
    return error_set(err, "the server ended the trial early");
}

static bool has_enough(const struct netperf_trial *attempt, bool steady)
{
    struct stop_rule *const rule = attempt->session->stop_rule;
    const struct sample last = run_last_sample(attempt->run);
    return rule && stop_rule_met(rule, steady, last.at_ns, work_of(&attempt->spec, &last));
}

static int await_end(struct netperf_trial *attempt, struct error *err)
{
    const struct spec *spec = &attempt->spec;
    struct warm_up warm_up =
        warm_up_begin(spec->warm_up_ns, attempt->trial->delays.idle_rtt_ns.value);
    struct monitor monitor = monitor_begin(attempt->run, attempt->flows[0].control_fd);
    monitor.always_probe = is_udp_stream(spec);
    uint64_t end_ns = NO_DEADLINE;
    bool steady = false;
    while (clock_now_ns() < end_ns && !has_enough(attempt, steady)) {
        const struct sample now = run_progress(attempt->run);
        const uint64_t work = work_of(spec, &now);
        if (!steady && warm_up_over(&warm_up, now.at_ns, work)) {
            run_open_window(attempt->run);
            steady = true;
            attempt->trial->still_rising = warm_up.capped;
            end_ns = spec->duration_ns ? clock_now_ns() + spec->duration_ns : NO_DEADLINE;
        }
        session_show_progress(attempt->session, steady, now.at_ns, work);
        /* A stream that never got going is left to the diagnosis. */
        const bool got_going = work > (spec->pattern == PATTERN_STREAM ? 8 * KIB : 0);
        if (monitor_quiet_ns(&monitor) > NETPERF_REPLY_NS && got_going)
            return error_set(err,
                             "the traffic stalled: the server has stopped, or the path is down");
        const uint64_t until_ns = steady ? end_ns : clock_now_ns() + STEP_NS;
        const enum monitor_event event = monitor_wait(&monitor, until_ns, err);
        live_counts_show(attempt->session->sink, attempt->run, spec, steady, NULL);
        if (event != MONITOR_TICK)
            return explain_event(attempt, event, err);
    }
    return 0;
}

/* The server's count costs a drain, so it is awaited only where nothing else shows delivery. */
static int collect_results(struct netperf_trial *attempt, struct error *err)
{
    const struct spec *spec = &attempt->spec;
    const struct observation *own = &attempt->trial->ends[END_CLIENT];
    struct observation *far = &attempt->trial->ends[END_SERVER];
    if (spec->pattern != PATTERN_STREAM || !spec_sends(spec, END_CLIENT) ||
        own->steady.acked_bytes.known)
        return 0;
    const uint64_t stopped_ns = clock_now_ns();
    const struct spec asked = spec_of_flow(spec, 0);
    for (size_t i = 0; i < spec->streams; i++) {
        if (is_udp_stream(spec))
            netperf_send_end_marks(attempt->flows[i].data_fd, &attempt->flows[i].target);
        else
            (void)shutdown(attempt->flows[i].data_fd, SHUT_WR);
    }
    for (size_t i = 0; i < spec->streams; i++) {
        if (netperf_flow_finish(&attempt->flows[i], &asked, NETPERF_SILENCE_NS, err) < 0)
            return -1;
        netperf_take_results(&attempt->flows[i].results, &asked, false, far);
    }
    /* Queues go on delivering after the last send, and that time belongs to the count. */
    const uint64_t drain_ns =
        excess_u64(clock_now_ns() - stopped_ns, attempt->trial->delays.idle_rtt_ns.value);
    far->elapsed_ns = own->elapsed_ns + drain_ns;
    return 0;
}

static int run_flows(struct netperf_trial *attempt, struct error *err)
{
    if (open_controls(attempt, err) < 0 || open_flows(attempt, err) < 0 ||
        start_run(attempt, err) < 0)
        return -1;
    const int status = await_end(attempt, err);
    run_stop(attempt->run, &attempt->trial->ends[END_CLIENT]);
    if (status < 0 && err->code == EINTR) {
        struct error unused;
        (void)collect_results(attempt, &unused);
    }
    return status < 0 ? -1 : collect_results(attempt, err);
}

static void close_flows(struct netperf_trial *attempt)
{
    run_close(attempt->run);
    for (size_t i = 0; i < attempt->flow_count; i++) {
        struct netperf_flow *flow = &attempt->flows[i];
        /* The end of a flow makes the server send its results. */
        struct error interrupt;
        if (!flow->reported && !interrupted())
            (void)throttle_wait(&attempt->throttle, EXCHANGE_BYTES, &interrupt);
        if (transport_is_datagram(attempt->spec.transport) && flow->data_fd >= 0 && !flow->reported)
            netperf_send_end_marks(flow->data_fd, &flow->target);
        netperf_flow_close(flow);
    }
    free(attempt);
}

/* Each trial has control connections of its own, so this one only shows who is there. */
int netperf_open(struct session *session, uint64_t deadline_ns, struct error *err)
{
    struct netperf_flow flow = netperf_flow_begin(session->channel.in);
    const int status = netperf_flow_greet(&flow, NULL, deadline_ns, err);
    session_disconnect(session);
    return status;
}

int netperf_trial(struct session *session, const struct spec *spec, struct trial *trial,
                  struct error *err)
{
    if (check_possible(spec, err) < 0)
        return -1;
    struct netperf_trial *attempt = calloc(1, sizeof *attempt);
    if (!attempt)
        return error_sys(err, ENOMEM, "cannot start a trial");
    attempt->session = session;
    attempt->spec = spec_for_netserver(session, spec);
    attempt->trial = trial;
    attempt->throttle.limit_bits_per_second = session->limit_bits_per_second;
    const int status = run_flows(attempt, err);
    close_flows(attempt);
    return status;
}
