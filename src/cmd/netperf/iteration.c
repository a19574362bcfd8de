/* One iteration of a test: set-up, traffic with its interim results, and the server's report. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "base/list.h"
#include "base/units.h"
#include "cmd/netperf/client.h"
#include "cmd/netperf/tables.h"
#include "net/io.h"
#include "net/socket.h"
#include "os/clock.h"
#include "os/os.h"
#include "proto/netperf/convert.h"

/* For results that a stock server sends only when its own timer ends. */
#define BRIEF_WAIT_NS NS_PER_S
/* For datagrams and connections that were under way when the server reported. */
#define LATE_TRAFFIC_NS (300 * NS_PER_MS)

struct iteration {
    struct client *client;
    const struct netperf_options *options;
    struct netperf_flow *flow;
    struct spec *spec;
    struct trial *trial;
    struct run *run;
    uint64_t start_ns; /* set back by the time that connecting took, which netperf counts too */
    bool ended_early;
    uint64_t timeouts;
    struct sample reported; /* where the last interim result ended */
    uint64_t overdue_work;  /* seen when the next one fell due; UINT64_MAX before then */
};

static void debug_step(const struct iteration *test, const char *step)
{
    const struct address *target = &test->flow->target;
    if (test->options->debug)
        client_note("%s: %s, %s port %u", spec_title(test->spec), step, address_text(target).text,
                    address_port(target));
}

static int pause_before_traffic(const struct iteration *test, struct error *err)
{
    struct monitor monitor = monitor_begin(NULL, test->flow->control_fd);
    const uint64_t until_ns = clock_now_ns() + test->options->start_delay_s * NS_PER_S;
    enum monitor_event event = MONITOR_TICK;
    while (event == MONITOR_TICK && clock_now_ns() < until_ns)
        event = monitor_wait(&monitor, until_ns, err);
    monitor_end(&monitor);
    if (event == MONITOR_INTERRUPT)
        return error_set(err, "interrupted before any traffic");
    if (event == MONITOR_CONTROL && netperf_flow_read_results(test->flow, err) == 0)
        error_set(err, "the server gave up");
    return event == MONITOR_TICK ? 0 : error_prefix(err, "during the pause of -s");
}

static int prepare(const struct iteration *test, struct error *err)
{
    struct netperf_flow *flow = test->flow;
    struct end_spec *near = &test->spec->ends[END_CLIENT];
    struct end_spec *far = &test->spec->ends[END_SERVER];
    *test->spec = test->options->spec;
    flow->target = test->client->data_target;
    flow->wants_cpu = test->options->measure_cpu[END_SERVER];
    if (netperf_flow_open_socket(flow, test->spec, err) < 0)
        return -1;
    if (flow->refused_option.text[0] && test->client->result.trial_count <= 1)
        client_note("%s; the test is run without that", flow->refused_option.text);
    netperf_choose_sizes(test->spec, END_CLIENT, &flow->settings);
    if (test->options->shape.message_count.known && test->spec->pattern == PATTERN_STREAM) {
        test->spec->count = test->options->shape.message_count.value * near->send_bytes.value;
        test->spec->duration_ns = 0;
    }
    if (flow->control_fd < 0)
        return 0;
    far->send_ring.width = near->send_ring.width;
    far->receive_ring.width = near->receive_ring.width;
    debug_step(test, "asking the server");
    if (netperf_flow_request(flow, test->spec, err) < 0)
        return -1;
    if (netperf_flow_await_response(flow, far, &test->trial->ends[END_SERVER], err) == 0)
        return 0;
    const struct transport_facts *transport = &transports[test->spec->transport];
    return transport->native ? -1 : error_prefix(err, "no %s test", transport->title);
}

static int start(struct iteration *test, struct error *err)
{
    const struct netperf_options *options = test->options;
    struct netperf_flow *flow = test->flow;
    debug_step(test, "starting");
    const uint64_t before_ns = clock_now_ns();
    if (netperf_flow_connect(flow, test->spec, err) < 0)
        return error_prefix(err, "send_omni: connect_data_socket failed");
    const uint64_t connect_ns = clock_now_ns() - before_ns;
    if (netperf_flow_await_datagrams(flow, test->spec, err) < 0)
        return -1;
    const uint64_t fixed_port = options->data[END_CLIENT].port;
    const struct run_setup setup = {
        .spec = test->spec,
        .end = END_CLIENT,
        .fds = &flow->data_fd,
        .fd_count = flow->data_fd >= 0,
        .listener = -1,
        .peer = flow->target,
        .source = flow->source,
        .first_port = (uint16_t)(fixed_port ? fixed_port : options->first_port),
        .last_port = (uint16_t)(fixed_port ? fixed_port : options->last_port),
        .client_closes_first = options->no_control,
        .retries_connects = options->retries_connects,
        .payload_fd = test->client->payload_fd,
    };
    test->run = run_open(&setup, err);
    test->start_ns = clock_now_ns() - connect_ns;
    return test->run ? run_start(test->run, err) : -1;
}

static uint64_t work_in(const struct iteration *test, const struct sample *sample)
{
    return test->options->unit == 'x' ? sample->transactions
                                      : sample->sent_bytes + sample->received_bytes;
}

static void report_interim(struct iteration *test, const struct sample *now)
{
    const uint64_t work = excess_u64(work_in(test, now), work_in(test, &test->reported));
    if (work == 0 || now->at_ns <= test->reported.at_ns)
        return;
    const char unit = test->options->unit;
    const double seconds = seconds_of(now->at_ns - test->reported.at_ns);
    const struct interim interim = {
        .index = test->client->interim_count++,
        .rate = unit == 'x' ? (double)work / seconds : unit_rate(unit, (double)work, seconds),
        .seconds = seconds,
        .unix_seconds = seconds_of(clock_unix_ns()),
    };
    print_interim(stdout, test->options, &interim);
    (void)fflush(stdout);
    test->reported = *now;
    test->overdue_work = UINT64_MAX;
}

/* An interval ends with a completed call, as netperf's do: flent turns its rate into a round trip.
 * Returns when to look again. */
static uint64_t check_interim(struct iteration *test)
{
    const uint64_t interval_ns = test->options->interim_ns;
    if (interval_ns == 0)
        return NO_DEADLINE;
    const struct sample now = run_progress(test->run);
    const uint64_t timeouts = test->spec->response_timeout_ns.known ? run_timeouts(test->run) : 0;
    if (timeouts > test->timeouts) {
        /* With -e, netperf drops an interval in which a request was lost. */
        test->timeouts = timeouts;
        test->reported = now;
        test->overdue_work = UINT64_MAX;
    }
    if (work_in(test, &now) > test->overdue_work)
        report_interim(test, &now);
    const uint64_t open_ns = now.at_ns - test->reported.at_ns;
    if (open_ns < interval_ns)
        return clock_now_ns() + interval_ns - open_ns;
    test->overdue_work = work_in(test, &now);
    return clock_now_ns() + max_u64(NS_PER_MS, (open_ns - interval_ns) / 100);
}

/* A timed test waits out a stall, as netperf does, while the control connection lives. */
static bool has_stalled(const struct iteration *test, const struct monitor *monitor)
{
    const struct spec *spec = test->spec;
    const uint64_t pause_ns = spec->ends[END_CLIENT].burst_interval_ns +
                              spec->ends[END_SERVER].burst_interval_ns +
                              u64_or(spec->response_timeout_ns, 0);
    return spec->duration_ns == 0 && monitor_quiet_ns(monitor) > NETPERF_SILENCE_NS + pause_ns;
}

static int explain_failure(const struct iteration *test, struct error *err)
{
    const struct spec *spec = test->spec;
    if (err->code == ENETUNREACH && spec->ends[END_CLIENT].dont_route)
        TEXT_APPEND(err->text, "; to pass a router this test needs `-- -R 1`");
    if (err->code == EMSGSIZE && !transports[spec->transport].native)
        TEXT_APPEND(err->text, "; each message must fit the send buffer (-s)");
    if (spec->pattern == PATTERN_CONNECT)
        return error_prefix(err, "send_omni: connect_data_socket failed");
    return error_prefix(err, "send_omni: %s_data failed",
                        spec_sends(spec, END_CLIENT) ? "send" : "recv");
}

/* Returns 1 to go on. */
static int take_event(struct iteration *test, struct monitor *monitor, enum monitor_event event,
                      struct error *err)
{
    const bool has_end = transport_is_stream(test->spec->transport) && test->flow->data_fd >= 0;
    if (event == MONITOR_FAILED)
        return explain_failure(test, err);
    if (event == MONITOR_INTERRUPT)
        test->client->result.partial = true;
    if (event == MONITOR_INTERRUPT || event == MONITOR_DONE)
        return 0;
    if (event == MONITOR_CONTROL) {
        monitor_end(monitor);
        monitor->control_fd = -1;
        return netperf_flow_read_results(test->flow, err) < 0 ? -1 : 1;
    }
    if (test->flow->reported && !has_end && monitor_quiet_ns(monitor) > LATE_TRAFFIC_NS)
        return 0;
    if (test->flow->reported && !has_end && test->spec->pattern == PATTERN_STREAM &&
        spec_sends(test->spec, END_CLIENT))
        return 0;
    if (has_stalled(test, monitor))
        return error_set(err, "no traffic for %s: the server has stopped, or the path is down",
                         format_duration(NETPERF_SILENCE_NS).text);
    return ferror(stdout) ? error_set(err, "cannot write to standard output") : 1;
}

static int await_end(struct iteration *test, struct error *err)
{
    const struct spec *spec = test->spec;
    const uint64_t end_ns = spec->duration_ns ? test->start_ns + spec->duration_ns : NO_DEADLINE;
    struct monitor monitor = monitor_begin(test->run, test->flow->control_fd);
    monitor.always_probe =
        transport_is_datagram(spec->transport) && !spec_receives(spec, END_CLIENT);
    int status = 1;
    while (status > 0 && clock_now_ns() < end_ns) {
        const uint64_t until_ns = min_u64(end_ns, check_interim(test));
        status = take_event(test, &monitor, monitor_wait(&monitor, until_ns, err), err);
    }
    monitor_end(&monitor);
    const struct sample last = run_progress(test->run);
    if (test->options->interim_ns)
        report_interim(test, &last);

    /* A stock sender's timer runs through our pause, and ends its stream that much sooner. */
    const uint64_t slack_ns = (test->options->start_delay_s + 1) * NS_PER_S;
    const uint64_t done =
        spec->pattern == PATTERN_STREAM ? last.sent_bytes + last.received_bytes : last.transactions;
    const bool lossy = transport_is_datagram(spec->transport) || spec->pattern == PATTERN_CONNECT;
    test->ended_early =
        !test->client->result.partial &&
        (spec->count ? done < spec->count && !lossy : clock_now_ns() + slack_ns < end_ns);
    return status < 0 ? -1 : 0;
}

static void dump_tcp_info(int fd)
{
    struct tcp_internals tcp;
    if (!getenv("DUMP_TCP_INFO") || fd < 0 || os_tcp_internals(fd, &tcp) < 0)
        return;
    (void)fprintf(stderr,
                  "tcpi_rto %" PRIu32 " tcpi_ato %" PRIu32 " tcpi_pmtu %" PRIu32
                  " tcpi_rcv_ssthresh %" PRIu32 "\ntcpi_rtt %" PRIu32 " tcpi_rttvar %" PRIu32
                  " tcpi_snd_ssthresh %" PRIu32 " tpci_snd_cwnd %" PRIu32
                  "\ntcpi_reordering %" PRIu32 " tcpi_total_retrans %" PRIu32 "\n",
                  tcp.rto_us, tcp.ato_us, tcp.path_mtu_bytes, tcp.receive_threshold_bytes,
                  tcp.rtt_us, tcp.rtt_variance_us, tcp.send_threshold, tcp.cwnd_segments,
                  tcp.reordering, tcp.retransmissions);
}

/* Where only its timer stops a stock server, a test that ends sooner does without its report. */
static int await_report(const struct iteration *test, struct error *err)
{
    const struct spec *spec = test->spec;
    struct netperf_flow *flow = test->flow;
    const bool partial = test->client->result.partial;
    const bool server_sees_end =
        flow->data_fd >= 0 && spec_sends(spec, END_CLIENT) && flow->may_mark_end;
    const bool dispensable = !server_sees_end && (partial || spec->count > INT32_MAX);
    if (flow->control_fd >= 0 && (test->ended_early || (partial && !server_sees_end)))
        (void)shutdown(flow->control_fd, SHUT_WR); /* which makes a netproof server report */
    const uint64_t timeout_ns = dispensable ? BRIEF_WAIT_NS : NETPERF_SILENCE_NS;
    int status = netperf_flow_finish(flow, spec, timeout_ns, err);
    if (status < 0 && err->code == EINTR && !partial) {
        test->client->result.partial = true;
        status = netperf_flow_finish(flow, spec, timeout_ns, err);
    }
    return status < 0 && dispensable && err->code == ETIMEDOUT ? 0 : status;
}

/* These results count bytes in 32 bits, and from a stock server no CPUs. The client knows both. */
static void complete_local_results(const struct spec *spec, const struct observation *near,
                                   struct observation *far)
{
    far->totals.received_bytes = near->totals.sent_bytes;
    if (transport_is_datagram(spec->transport))
        far->totals.received_bytes =
            min_u64(far->totals.received_datagrams, near->totals.sent_datagrams) *
            near->send_bytes.value;
    if (far->cpu.busy_share.known)
        far->cpu.cores = near->cpu.cores;
}

/* The time of a test that sends over TCP includes the wait for its data to arrive. */
static int finish(const struct iteration *test, struct error *err)
{
    struct netperf_flow *flow = test->flow;
    struct observation *near = &test->trial->ends[END_CLIENT];
    struct observation *far = &test->trial->ends[END_SERVER];
    const bool stream = transport_is_stream(test->spec->transport);
    const bool drains =
        stream && test->spec->pattern == PATTERN_STREAM && spec_sends(test->spec, END_CLIENT);
    if (transports[test->spec->transport].tcp && flow->type == NETPERF_OMNI)
        dump_tcp_info(flow->data_fd);
    int status = 0;
    if (drains) {
        run_stop_sending(test->run);
        status = await_report(test, err);
    }
    const uint64_t elapsed_ns = clock_now_ns() - test->start_ns;
    run_stop(test->run, near);
    near->elapsed_ns = elapsed_ns;
    if (!near->socket_end.mss_bytes.known)
        near->socket_end.mss_bytes = near->socket_start.mss_bytes;
    near->socket_start = flow->settings;
    if (status < 0 || (!drains && await_report(test, err) < 0))
        return -1;
    debug_step(test, "finished");
    if (flow->reported) {
        netperf_take_results(&flow->results, test->spec, flow->wants_cpu, far);
        far->elapsed_ns = elapsed_ns;
        if (transport_is_local(test->spec->transport))
            complete_local_results(test->spec, near, far);
    }
    return 0;
}

static int check_delivery(const struct iteration *test, struct error *err)
{
    const struct spec *spec = test->spec;
    const struct totals *near = &test->trial->ends[END_CLIENT].totals;
    uint64_t delivered = near->transactions;
    if (spec->pattern == PATTERN_STREAM && spec->direction == DIRECTION_REVERSE)
        delivered = near->received_bytes;
    else if (spec->pattern == PATTERN_STREAM)
        delivered = test->flow->reported ? test->trial->ends[END_SERVER].totals.received_bytes
                                         : near->sent_bytes;
    const bool connected = transport_is_stream(spec->transport) && spec->pattern != PATTERN_CONNECT;
    if (delivered == 0 && transport_is_local(spec->transport))
        return error_set(err, "nothing was delivered");
    if (delivered == 0 && connected && !test->ended_early)
        return error_set(err, "nothing was delivered, though the connection opened: the path may "
                              "drop large packets (check the MTU)");
    if (delivered == 0 && !connected)
        return error_set(err, "nothing was delivered: a firewall may block %s port %u%s",
                         transports[spec->transport].title, address_port(&test->flow->target),
                         transport_is_datagram(spec->transport) ? ", or datagrams of this size"
                                                                : "");
    if (!test->ended_early)
        return 0;
    error_set(err, "the server ended the test after %s",
              format_duration(test->trial->ends[END_CLIENT].elapsed_ns).text);
    if (spec->duration_ns || spec->count)
        return -1;
    client_note("%s, which is its limit", err->text);
    return 0;
}

static struct iteration iteration_of(struct client *client, struct trial *trial)
{
    return (struct iteration){
        .client = client,
        .options = client->options,
        .flow = &client->flow,
        .spec = &client->result.spec,
        .trial = trial,
        .overdue_work = UINT64_MAX,
    };
}

int client_run_iteration(struct client *client, struct error *err)
{
    struct trial *trial = LIST_GROW(client->result.trials, client->result.trial_count);
    if (!trial)
        return error_sys(err, ENOMEM, "cannot start the test");
    struct iteration test = iteration_of(client, trial);
    int status = -1;
    if (prepare(&test, err) == 0 && pause_before_traffic(&test, err) == 0 &&
        start(&test, err) == 0) {
        status = await_end(&test, err) < 0 ? -1 : finish(&test, err);
        if (status < 0 && client->flow.hung_up)
            TEXT_APPEND(err->text, " %s into the test",
                        format_duration(clock_now_ns() - test.start_ns).text);
    }
    run_close(test.run);
    if (status < 0)
        return -1;
    io_close(&client->flow.data_fd);
    return check_delivery(&test, err);
}

int client_segment_size(struct client *client, struct opt_u64 *mss_bytes, struct error *err)
{
    struct trial trial = { 0 };
    const struct iteration test = iteration_of(client, &trial);
    if (prepare(&test, err) < 0 || netperf_flow_connect(test.flow, test.spec, err) < 0)
        return -1;
    struct socket_settings settings;
    socket_read_settings(test.flow->data_fd, TRANSPORT_TCP, &settings);
    *mss_bytes = settings.mss_bytes;
    return netperf_flow_finish(test.flow, test.spec, NETPERF_SILENCE_NS, err);
}
