/* One round of a test: set-up, traffic with its interim results, and the server's report. */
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
#define STRAGGLERS_NS (300 * NS_PER_MS)

struct round {
    struct client *client;
    const struct netperf_options *options;
    struct legacy_call *call;
    struct spec *spec;
    struct trial *trial;
    struct run *run;
    uint64_t start_ns; /* set back by the time that connecting took, which stock counts too */
    bool ended_early;
    uint64_t timeouts;
    struct sample reported; /* where the last interim result ended */
    uint64_t overdue_work;  /* seen when the next one fell due; UINT64_MAX before then */
};

static void tell(const struct round *round, const char *step)
{
    const struct address *target = &round->call->target;
    if (round->options->debug)
        client_note("%s: %s, %s port %u", spec_title(round->spec), step, address_text(target).text,
                    address_port(target));
}

static int pause_before_traffic(const struct round *round, struct error *err)
{
    struct legacy_watch watch = legacy_watch_begin(NULL, round->call->control_fd);
    const uint64_t until_ns = clock_now_ns() + round->options->start_delay_s * NS_PER_S;
    enum legacy_event event = LEGACY_TICK;
    while (event == LEGACY_TICK && clock_now_ns() < until_ns)
        event = legacy_watch_wait(&watch, until_ns, err);
    legacy_watch_end(&watch);
    if (event == LEGACY_INTERRUPT)
        return error_set(err, "interrupted before any traffic");
    if (event == LEGACY_CONTROL && legacy_call_read_results(round->call, err) == 0)
        error_set(err, "the server gave up");
    return event == LEGACY_TICK ? 0 : error_prefix(err, "during the pause of -s");
}

static int prepare(const struct round *round, struct error *err)
{
    struct legacy_call *call = round->call;
    struct end_spec *near = &round->spec->ends[END_CLIENT];
    struct end_spec *far = &round->spec->ends[END_SERVER];
    *round->spec = round->options->spec;
    call->target = round->client->data_target;
    call->wants_cpu = round->options->measure_cpu[END_SERVER];
    if (legacy_call_open_socket(call, round->spec, err) < 0)
        return -1;
    if (call->refused_option.text[0] && round->client->result.trial_count <= 1)
        client_note("%s; the test is run without that", call->refused_option.text);
    netperf_choose_sizes(round->spec, END_CLIENT, &call->settings);
    if (call->control_fd < 0)
        return 0;
    far->send_ring.width = near->send_ring.width;
    far->receive_ring.width = near->receive_ring.width;
    tell(round, "asking the server");
    if (legacy_call_request(call, round->spec, err) < 0)
        return -1;
    return legacy_call_await_response(call, far, &round->trial->ends[END_SERVER], err);
}

static int start(struct round *round, struct error *err)
{
    const struct netperf_options *options = round->options;
    struct legacy_call *call = round->call;
    tell(round, "starting");
    const uint64_t before_ns = clock_now_ns();
    if (legacy_call_connect(call, round->spec, err) < 0)
        return error_prefix(err, "send_omni: connect_data_socket failed");
    const uint64_t connect_ns = clock_now_ns() - before_ns;
    const uint64_t fixed_port = options->data[END_CLIENT].port;
    const struct run_setup setup = {
        .spec = round->spec,
        .end = END_CLIENT,
        .fds = &call->data_fd,
        .fd_count = call->data_fd >= 0,
        .listener = -1,
        .peer = call->target,
        .source = call->source,
        .first_port = (uint16_t)(fixed_port ? fixed_port : options->first_port),
        .last_port = (uint16_t)(fixed_port ? fixed_port : options->last_port),
        .client_closes_first = options->no_control,
        .retries_connects = options->retries_connects,
        .payload_fd = round->client->payload_fd,
    };
    round->run = run_open(&setup, err);
    round->start_ns = clock_now_ns() - connect_ns;
    return round->run ? run_start(round->run, err) : -1;
}

static uint64_t work_in(const struct round *round, const struct sample *sample)
{
    return round->options->unit == 'x' ? sample->transactions
                                       : sample->sent_bytes + sample->received_bytes;
}

static void report_interim(struct round *round, const struct sample *now)
{
    const uint64_t work = excess_u64(work_in(round, now), work_in(round, &round->reported));
    if (work == 0 || now->at_ns <= round->reported.at_ns)
        return;
    const char unit = round->options->unit;
    const double seconds = seconds_of(now->at_ns - round->reported.at_ns);
    const struct interim interim = {
        .index = round->client->interim_count++,
        .rate = unit == 'x' ? (double)work / seconds : unit_rate(unit, (double)work, seconds),
        .seconds = seconds,
        .unix_seconds = seconds_of(clock_unix_ns()),
    };
    print_interim(stdout, round->options, &interim);
    (void)fflush(stdout);
    round->reported = *now;
    round->overdue_work = UINT64_MAX;
}

/* An interval ends with a completed call, as stock's do: flent turns its rate into a round trip.
 * Returns when to look again. */
static uint64_t follow_interim(struct round *round)
{
    const uint64_t interval_ns = round->options->interim_ns;
    if (interval_ns == 0)
        return NO_DEADLINE;
    const struct sample now = run_progress(round->run);
    const uint64_t timeouts = round->spec->response_timeout_ns.known ? run_timeouts(round->run) : 0;
    if (timeouts > round->timeouts) {
        /* With -e, stock drops an interval in which a request was lost. */
        round->timeouts = timeouts;
        round->reported = now;
        round->overdue_work = UINT64_MAX;
    }
    if (work_in(round, &now) > round->overdue_work)
        report_interim(round, &now);
    const uint64_t open_ns = now.at_ns - round->reported.at_ns;
    if (open_ns < interval_ns)
        return clock_now_ns() + interval_ns - open_ns;
    round->overdue_work = work_in(round, &now);
    return clock_now_ns() + max_u64(NS_PER_MS, (open_ns - interval_ns) / 100);
}

/* A timed test waits out a stall, as stock does, while the control connection lives. */
static bool has_stalled(const struct round *round, const struct legacy_watch *watch)
{
    const struct spec *spec = round->spec;
    const uint64_t pause_ns = spec->ends[END_CLIENT].burst_interval_ns +
                              spec->ends[END_SERVER].burst_interval_ns +
                              u64_or(spec->response_timeout_ns, 0);
    return spec->duration_ns == 0 && legacy_watch_quiet_ns(watch) > LEGACY_PATIENCE_NS + pause_ns;
}

static int explain_failure(const struct round *round, struct error *err)
{
    const struct spec *spec = round->spec;
    if (err->code == ENETUNREACH && spec->ends[END_CLIENT].dont_route)
        TEXT_APPEND(err->text, "; to pass a router this test needs `-- -R 1`");
    if (spec->pattern == PATTERN_CONNECT)
        return error_prefix(err, "send_omni: connect_data_socket failed");
    return error_prefix(err, "send_omni: %s_data failed",
                        spec_sends(spec, END_CLIENT) ? "send" : "recv");
}

/* Returns 1 to go on. */
static int take_event(struct round *round, struct legacy_watch *watch, enum legacy_event event,
                      struct error *err)
{
    const bool has_end = transport_is_stream(round->spec->transport) && round->call->data_fd >= 0;
    if (event == LEGACY_FAILED)
        return explain_failure(round, err);
    if (event == LEGACY_INTERRUPT)
        round->client->result.partial = true;
    if (event == LEGACY_INTERRUPT || event == LEGACY_DONE)
        return 0;
    if (event == LEGACY_CONTROL) {
        legacy_watch_end(watch);
        watch->control_fd = -1;
        return legacy_call_read_results(round->call, err) < 0 ? -1 : 1;
    }
    if (round->call->reported && !has_end && legacy_watch_quiet_ns(watch) > STRAGGLERS_NS)
        return 0;
    if (round->call->reported && !has_end && round->spec->pattern == PATTERN_STREAM &&
        spec_sends(round->spec, END_CLIENT))
        return 0;
    if (has_stalled(round, watch))
        return error_set(err, "no traffic for %s: the server has stopped, or the path is down",
                         format_duration(LEGACY_PATIENCE_NS).text);
    return ferror(stdout) ? error_set(err, "cannot write to standard output") : 1;
}

static int follow(struct round *round, struct error *err)
{
    const struct spec *spec = round->spec;
    const uint64_t end_ns = spec->duration_ns ? round->start_ns + spec->duration_ns : NO_DEADLINE;
    struct legacy_watch watch = legacy_watch_begin(round->run, round->call->control_fd);
    watch.always_probe = transport_is_datagram(spec->transport) && !spec_receives(spec, END_CLIENT);
    int status = 1;
    while (status > 0 && clock_now_ns() < end_ns) {
        const uint64_t until_ns = min_u64(end_ns, follow_interim(round));
        status = take_event(round, &watch, legacy_watch_wait(&watch, until_ns, err), err);
    }
    legacy_watch_end(&watch);
    const struct sample last = run_progress(round->run);
    if (round->options->interim_ns)
        report_interim(round, &last);

    /* A stock sender's timer runs through our pause, and ends its stream that much sooner. */
    const uint64_t slack_ns = (round->options->start_delay_s + 1) * NS_PER_S;
    const uint64_t done =
        spec->pattern == PATTERN_STREAM ? last.sent_bytes + last.received_bytes : last.transactions;
    const bool lossy = transport_is_datagram(spec->transport) || spec->pattern == PATTERN_CONNECT;
    round->ended_early =
        !round->client->result.partial &&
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
static int await_report(const struct round *round, struct error *err)
{
    const struct spec *spec = round->spec;
    struct legacy_call *call = round->call;
    const bool partial = round->client->result.partial;
    const bool hears_end = call->data_fd >= 0 && spec_sends(spec, END_CLIENT);
    const bool dispensable = !hears_end && (partial || spec->count > INT32_MAX);
    if (call->control_fd >= 0 && (round->ended_early || (partial && !hears_end)))
        (void)shutdown(call->control_fd, SHUT_WR); /* which makes a netproof server report */
    const uint64_t patience_ns = dispensable ? BRIEF_WAIT_NS : LEGACY_PATIENCE_NS;
    int status = legacy_call_finish(call, spec, patience_ns, err);
    if (status < 0 && err->code == EINTR && !partial) {
        round->client->result.partial = true;
        status = legacy_call_finish(call, spec, patience_ns, err);
    }
    return status < 0 && dispensable && err->code == ETIMEDOUT ? 0 : status;
}

/* The time of a test that sends over TCP includes the wait for its data to arrive. */
static int finish(const struct round *round, struct error *err)
{
    struct legacy_call *call = round->call;
    struct observation *near = &round->trial->ends[END_CLIENT];
    struct observation *far = &round->trial->ends[END_SERVER];
    const bool tcp = transport_is_stream(round->spec->transport);
    const bool drains =
        tcp && round->spec->pattern == PATTERN_STREAM && spec_sends(round->spec, END_CLIENT);
    if (tcp && call->type == NETPERF_OMNI)
        dump_tcp_info(call->data_fd);
    int status = 0;
    if (drains) {
        run_stop_sending(round->run);
        status = await_report(round, err);
    }
    const uint64_t elapsed_ns = clock_now_ns() - round->start_ns;
    run_stop(round->run, near);
    near->elapsed_ns = elapsed_ns;
    near->socket_start = call->settings;
    if (status < 0 || (!drains && await_report(round, err) < 0))
        return -1;
    tell(round, "finished");
    if (call->reported) {
        netperf_take_results(&call->results, round->spec, call->wants_cpu, far);
        far->elapsed_ns = elapsed_ns;
    }
    return 0;
}

static int check_delivery(const struct round *round, struct error *err)
{
    const struct spec *spec = round->spec;
    const struct totals *near = &round->trial->ends[END_CLIENT].totals;
    uint64_t delivered = near->transactions;
    if (spec->pattern == PATTERN_STREAM && spec->direction == DIRECTION_REVERSE)
        delivered = near->received_bytes;
    else if (spec->pattern == PATTERN_STREAM)
        delivered = round->call->reported ? round->trial->ends[END_SERVER].totals.received_bytes
                                          : near->sent_bytes;
    const bool connected = transport_is_stream(spec->transport) && spec->pattern != PATTERN_CONNECT;
    if (delivered == 0 && connected && !round->ended_early)
        return error_set(err, "nothing was delivered, though the connection opened: the path may "
                              "drop large packets (check the MTU)");
    if (delivered == 0 && !connected)
        return error_set(err, "nothing was delivered: a firewall may block %s port %u%s",
                         transport_is_datagram(spec->transport) ? "UDP" : "TCP",
                         address_port(&round->call->target),
                         transport_is_datagram(spec->transport) ? ", or datagrams of this size"
                                                                : "");
    if (!round->ended_early)
        return 0;
    error_set(err, "the server ended the test after %s",
              format_duration(round->trial->ends[END_CLIENT].elapsed_ns).text);
    if (spec->duration_ns || spec->count)
        return -1;
    client_note("%s, which is its limit", err->text);
    return 0;
}

static struct round round_of(struct client *client, struct trial *trial)
{
    return (struct round){
        .client = client,
        .options = client->options,
        .call = &client->call,
        .spec = &client->result.spec,
        .trial = trial,
        .overdue_work = UINT64_MAX,
    };
}

int client_round(struct client *client, struct error *err)
{
    struct trial *trial = LIST_GROW(client->result.trials, client->result.trial_count);
    if (!trial)
        return error_sys(err, ENOMEM, "cannot start the test");
    struct round round = round_of(client, trial);
    int status = -1;
    if (prepare(&round, err) == 0 && pause_before_traffic(&round, err) == 0 &&
        start(&round, err) == 0) {
        status = follow(&round, err) < 0 ? -1 : finish(&round, err);
        if (status < 0 && client->call.hung_up)
            TEXT_APPEND(err->text, " %s into the test",
                        format_duration(clock_now_ns() - round.start_ns).text);
    }
    run_close(round.run);
    if (status < 0)
        return -1;
    io_close(&client->call.data_fd);
    return check_delivery(&round, err);
}

int client_segment_size(struct client *client, struct opt_u64 *mss_bytes, struct error *err)
{
    struct trial trial = { 0 };
    const struct round round = round_of(client, &trial);
    if (prepare(&round, err) < 0 || legacy_call_connect(round.call, round.spec, err) < 0)
        return -1;
    struct socket_settings settings;
    socket_read_settings(round.call->data_fd, TRANSPORT_TCP, &settings);
    *mss_bytes = settings.mss_bytes;
    return legacy_call_finish(round.call, round.spec, LEGACY_PATIENCE_NS, err);
}
