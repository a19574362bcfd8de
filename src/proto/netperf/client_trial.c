/* A native trial against a stock netserver, which runs one flow for each control connection. */
#include <errno.h>
#include <stdlib.h>

#include "net/io.h"
#include "net/socket.h"
#include "os/clock.h"
#include "proto/netperf/client.h"
#include "proto/netperf/convert.h"
#include "proto/netperf/netperf.h"
#include "stats/warm_up.h"

/* Stock's timer is only a backstop for TCP, whose trials end with a reset. */
#define BACKSTOP_MARGIN_NS (30 * NS_PER_S)
#define STEP_NS (10 * NS_PER_MS)
#define SHOW_EVERY_NS (100 * NS_PER_MS)

enum { MAX_FLOWS = 256, IPV4_HEADER_BYTES = 20, IPV6_HEADER_BYTES = 40, UDP_HEADER_BYTES = 8 };

struct job {
    struct spec spec; /* as this end runs it */
    struct legacy_call calls[MAX_FLOWS];
    size_t call_count;
    struct run *run;
    struct trial *trial;
    const struct progress_sink *sink;
    struct progress progress;
    struct sample shown;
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

/* Stock knows nothing of native datagrams, and must be the first to close a connection. */
static struct spec spec_for_stock(const struct spec *asked, const struct link *link,
                                  enum family family)
{
    struct spec spec = *asked;
    if (transport_is_datagram(spec.transport) || spec.pattern == PATTERN_CONNECT) {
        spec.engine = ENGINE_NETPERF;
        spec.time_calls = spec.pattern != PATTERN_STREAM;
    }
    if (!is_udp_stream(&spec))
        return spec;
    const uint64_t mtu_bytes = link ? u64_or(link->mtu_bytes, 1500) : 1500;
    const uint64_t headers =
        UDP_HEADER_BYTES + (family == FAMILY_IPV6 ? IPV6_HEADER_BYTES : IPV4_HEADER_BYTES);
    struct end_spec *client = &spec.ends[END_CLIENT];
    client->send_bytes = known_u64(u64_or(
        client->send_bytes, clamp_u64(excess_u64(mtu_bytes, headers), 1, SPEC_MAX_DATAGRAM_BYTES)));
    spec.ends[END_SERVER].receive_bytes = client->send_bytes;
    spec.ends[END_SERVER].receive_buffer_bytes =
        known_u64(u64_or(spec.ends[END_SERVER].receive_buffer_bytes, 4 * MIB));
    spec.warm_up_ns = known_u64(0); /* stock counts the whole run */
    return spec;
}

/* What one of the server's processes is asked for. */
static struct spec spec_of_flow(const struct spec *spec, size_t index)
{
    struct spec flow = *spec;
    if (spec->direction == DIRECTION_BOTH)
        flow.direction = index < spec->streams ? DIRECTION_FORWARD : DIRECTION_REVERSE;
    flow.count = 0;
    if (flow.duration_ns && !is_udp_stream(spec))
        flow.duration_ns += u64_or(spec->warm_up_ns, 0) + BACKSTOP_MARGIN_NS;
    struct end_spec *server = &flow.ends[END_SERVER];
    if (flow.pattern == PATTERN_STREAM && flow.direction == DIRECTION_REVERSE)
        server->send_bytes = known_u64(u64_or(server->send_bytes, 256 * KIB));
    return flow;
}

static int open_controls(struct job *job, const struct address *server,
                         const struct address *source, struct error *err)
{
    const struct address_list list = { .items = { *server }, .count = 1 };
    struct opt_u64 *rtt_ns = &job->trial->delays.idle_rtt_ns;
    const uint64_t count = job->spec.pattern == PATTERN_CONNECT ? 1 : spec_flow_count(&job->spec);
    if (io_reserve_descriptors(2 * count, err) < 0)
        return -1;
    while (job->call_count < count) {
        const uint64_t start_ns = clock_now_ns();
        const int fd = socket_connect_control(&list, source, start_ns + LEGACY_REPLY_NS, err);
        if (fd < 0)
            return -1;
        *rtt_ns = known_u64(min_u64(clock_now_ns() - start_ns, u64_or(*rtt_ns, UINT64_MAX)));
        struct legacy_call *call = &job->calls[job->call_count++];
        *call = legacy_call_begin(fd);
        call->connect_datagrams = true;
    }
    return 0;
}

static int open_flows(struct job *job, struct error *err)
{
    for (size_t i = 0; i < job->call_count; i++) {
        const struct spec flow = spec_of_flow(&job->spec, i);
        struct legacy_call *call = &job->calls[i];
        if (legacy_call_open_socket(call, &flow, err) < 0 || call->refused_option.text[0] ||
            legacy_call_request(call, &flow, err) < 0)
            return -1;
    }
    struct end_spec granted = { 0 };
    for (size_t i = 0; i < job->call_count; i++)
        if (legacy_call_await_response(&job->calls[i], &granted, &job->trial->ends[END_SERVER],
                                       err) < 0)
            return -1;
    for (size_t i = 0; i < job->call_count; i++)
        if (legacy_call_connect(&job->calls[i], &job->spec, err) < 0)
            return -1;
    return 0;
}

static int start_run(struct job *job, const struct link *link, struct error *err)
{
    int fds[MAX_FLOWS];
    for (size_t i = 0; i < job->call_count; i++)
        fds[i] = job->calls[i].data_fd;
    if (spec_is_netperf(&job->spec))
        netperf_choose_sizes(&job->spec, END_CLIENT, &job->calls[0].settings);
    const struct run_setup setup = {
        .spec = &job->spec,
        .end = END_CLIENT,
        .link = link,
        .rtt_ns = job->trial->delays.idle_rtt_ns.value,
        .fds = fds,
        .fd_count = job->spec.pattern == PATTERN_CONNECT ? 0 : job->call_count,
        .listener = -1,
        .peer = job->calls[0].target,
        .source = job->calls[0].source,
        .payload_fd = -1,
    };
    job->run = run_open(&setup, err);
    return job->run ? run_start(job->run, err) : -1;
}

static uint64_t work_of(const struct spec *spec, const struct sample *sample)
{
    if (spec->pattern != PATTERN_STREAM)
        return sample->transactions;
    const uint64_t sent_bytes = u64_or(sample->acked_bytes, sample->sent_bytes);
    return 8 * (sample->received_bytes + (spec_sends(spec, END_CLIENT) ? sent_bytes : 0));
}

static void show_progress(struct job *job, const struct sample *now)
{
    if (!job->sink || !job->sink->update || now->at_ns < job->shown.at_ns + SHOW_EVERY_NS)
        return;
    const uint64_t work = excess_u64(work_of(&job->spec, now), work_of(&job->spec, &job->shown));
    job->progress.per_second = known_f64((double)work / seconds_of(now->at_ns - job->shown.at_ns));
    job->sink->update(job->sink->context, &job->progress);
    job->shown = *now;
}

static int explain_event(struct job *job, enum legacy_event event, struct error *err)
{
    if (event == LEGACY_INTERRUPT) {
        job->trial->status = TRIAL_INTERRUPTED;
        return error_set(err, "interrupted");
    }
    if (event == LEGACY_FAILED || (event == LEGACY_DONE && job->spec.count))
        return event == LEGACY_FAILED ? -1 : 0;
    if (legacy_call_read_results(&job->calls[0], err) < 0)
        return -1;
    return error_set(err, "the server ended the trial early");
}

static int follow(struct job *job, struct error *err)
{
    const struct spec *spec = &job->spec;
    struct warm_up warm_up = warm_up_begin(spec->warm_up_ns, job->trial->delays.idle_rtt_ns.value);
    struct legacy_watch watch = legacy_watch_begin(job->run, job->calls[0].control_fd);
    watch.always_probe = is_udp_stream(spec);
    uint64_t end_ns = NO_DEADLINE;
    while (clock_now_ns() < end_ns) {
        const struct sample now = run_progress(job->run);
        if (!job->progress.steady && warm_up_over(&warm_up, now.at_ns, work_of(spec, &now))) {
            run_open_window(job->run);
            job->progress.steady = true;
            job->trial->still_rising = warm_up.capped;
            end_ns = spec->duration_ns ? clock_now_ns() + spec->duration_ns : NO_DEADLINE;
        }
        show_progress(job, &now);
        /* A stream that never got going is left to the diagnosis. */
        const bool got_going =
            work_of(spec, &now) > (spec->pattern == PATTERN_STREAM ? 8 * KIB : 0);
        if (legacy_watch_quiet_ns(&watch) > LEGACY_REPLY_NS && got_going)
            return error_set(err,
                             "the traffic stalled: the server has stopped, or the path is down");
        const uint64_t until_ns = job->progress.steady ? end_ns : clock_now_ns() + STEP_NS;
        const enum legacy_event event = legacy_watch_wait(&watch, until_ns, err);
        if (event != LEGACY_TICK)
            return explain_event(job, event, err);
    }
    return 0;
}

/* Waiting for stock's count costs a drain, so it is done only where nothing else shows delivery. */
static int collect_results(struct job *job, struct error *err)
{
    const struct spec *spec = &job->spec;
    const struct observation *own = &job->trial->ends[END_CLIENT];
    struct observation *far = &job->trial->ends[END_SERVER];
    if (spec->pattern != PATTERN_STREAM || !spec_sends(spec, END_CLIENT) ||
        own->steady.acked_bytes.known)
        return 0;
    const uint64_t stopped_ns = clock_now_ns();
    const struct spec flow = spec_of_flow(spec, 0);
    for (size_t i = 0; i < spec->streams; i++) {
        if (is_udp_stream(spec))
            legacy_send_end_marks(job->calls[i].data_fd, &job->calls[i].target);
        else
            (void)shutdown(job->calls[i].data_fd, SHUT_WR);
    }
    for (size_t i = 0; i < spec->streams; i++) {
        if (legacy_call_finish(&job->calls[i], &flow, LEGACY_PATIENCE_NS, err) < 0)
            return -1;
        netperf_take_results(&job->calls[i].results, &flow, false, far);
    }
    /* Queues go on delivering after the last send, and that time belongs to the count. */
    const uint64_t drain_ns =
        excess_u64(clock_now_ns() - stopped_ns, job->trial->delays.idle_rtt_ns.value);
    far->elapsed_ns = own->elapsed_ns + drain_ns;
    return 0;
}

static int run_job(struct job *job, const struct link *link, struct error *err)
{
    if (open_flows(job, err) < 0 || start_run(job, link, err) < 0)
        return -1;
    const int status = follow(job, err);
    run_stop(job->run, &job->trial->ends[END_CLIENT]);
    if (job->trial->status == TRIAL_INTERRUPTED) {
        struct error unused;
        (void)collect_results(job, &unused);
    }
    return status < 0 ? -1 : collect_results(job, err);
}

static void close_job(struct job *job)
{
    run_close(job->run);
    for (size_t i = 0; i < job->call_count; i++) {
        struct legacy_call *call = &job->calls[i];
        if (transport_is_datagram(job->spec.transport) && call->data_fd >= 0 && !call->reported)
            legacy_send_end_marks(call->data_fd, &call->target);
        legacy_call_close(call);
    }
    free(job);
}

int legacy_trial(const struct address *server, const struct address *source,
                 const struct link *link, const struct spec *spec, const char *stage,
                 const struct progress_sink *sink, struct trial *trial, struct error *err)
{
    *trial = (struct trial){ .status = TRIAL_FAILED };
    struct job *job = calloc(1, sizeof *job);
    int status = job ? check_possible(spec, err) : error_sys(err, ENOMEM, "cannot start a trial");
    if (job && status == 0) {
        job->spec = spec_for_stock(spec, link, address_family(server));
        job->trial = trial;
        job->sink = sink;
        job->progress = (struct progress){ .stage = stage, .pattern = spec->pattern };
        status = open_controls(job, server, source, err) < 0 ? -1 : run_job(job, link, err);
    }
    if (job)
        close_job(job);
    if (status == 0) {
        trial->status = TRIAL_COMPLETE;
        return 0;
    }
    if (err->code == EINTR)
        trial->status = TRIAL_INTERRUPTED;
    TEXT_COPY(trial->reason, err->text);
    return -1;
}
