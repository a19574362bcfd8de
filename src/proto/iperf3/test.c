/* The flows of a test while they run: its clock, its counts, and whether the peer is alive. */
#include "proto/iperf3/test.h"

#include <errno.h>

#include "base/units.h"
#include "net/io.h"
#include "net/socket.h"
#include "os/clock.h"

#define STEP_NS (100 * NS_PER_MS)
#define PROBE_AFTER_NS NS_PER_S
#define QUEUE_LIMIT_NS (60 * NS_PER_S)
#define SLOW_BLOCK_NS (10 * NS_PER_MS)
#define DRAIN_STEP_NS (100 * NS_PER_US)
#define DRAIN_LIMIT_NS (5 * NS_PER_MS)
/* An interval that would end this near the end of the test becomes its last. */
#define SHORTEST_INTERVAL_NS (10 * NS_PER_MS)

enum { MOST_KEEPALIVE_PROBES = 100 }; /* Linux takes up to 127 */

bool iperf3_sends_on(const struct iperf3_test *test, size_t flow)
{
    const bool forward = test->spec.direction != DIRECTION_REVERSE && flow < test->spec.streams;
    return forward == (test->end == END_CLIENT);
}

int iperf3_tune_flow(struct iperf3_test *test, int fd, struct error *err)
{
    struct end_spec options = test->spec.ends[test->end];
    /* Some systems take the size only before the handshake, and others only after it. */
    if (options.mss_bytes.known && transport_is_stream(test->spec.transport))
        (void)os_option_set(fd, OS_OPTION_MSS, options.mss_bytes.value);
    options.mss_bytes = UNKNOWN_U64;
    /* A server goes on with its own algorithm, and its results say which that was. */
    if (options.congestion[0] && transport_is_stream(test->spec.transport) &&
        os_congestion_set(fd, options.congestion) < 0 && test->end == END_CLIENT &&
        spec_sends(&test->spec, END_CLIENT)) {
        error_set(err, "the congestion control '%s' is not available", options.congestion);
        return iperf3_fail(test, FAULT_CONGESTION);
    }
    options.congestion[0] = '\0';
    if (socket_apply(fd, test->spec.transport, &options, err) < 0)
        return iperf3_fail(test, FAULT_START);
    socket_read_settings(fd, test->spec.transport, &test->granted);
    const uint64_t granted_bytes = min_u64(u64_or(test->granted.send_buffer_bytes, UINT64_MAX),
                                           u64_or(test->granted.receive_buffer_bytes, UINT64_MAX));
    /* iperf3's output has no place for a smaller window. netproof's own trials do. */
    const bool must_grant = test->observer || test->end == END_SERVER;
    if (!must_grant || granted_bytes >= test->parameters.window_bytes)
        return 0;
    error_set(err,
              "this host grants a socket buffer of only %s; on Linux, raise net.core.rmem_max and "
              "net.core.wmem_max",
              format_bytes(granted_bytes).text);
    return iperf3_fail(test, FAULT_BUFFER_NOT_GRANTED);
}

/* A burst keeps the rate by its interval. Recent releases count only whole blocks of TCP, which the
 * runner would cut up at a low rate, so each of those is a burst too. */
static struct spec spec_for_runner(const struct iperf3_test *test)
{
    struct spec spec = test->spec;
    struct end_spec *const own = &spec.ends[test->end];
    const uint64_t bits_per_second = u64_or(spec.rate_bits_per_second, 0);
    if (!test->may_burst || bits_per_second == 0)
        return spec;
    const double block_ns = 8e9 * (double)own->send_bytes.value / (double)bits_per_second;
    const bool slow = transport_is_stream(spec.transport) && block_ns > SLOW_BLOCK_NS;
    own->burst_calls = max_u64(test->parameters.burst_blocks, slow);
    if (own->burst_calls == 0)
        return spec;
    own->burst_interval_ns =
        max_u64(round_u64(block_ns * (double)(own->burst_calls * spec.streams)), 1);
    spec.rate_bits_per_second = known_u64(0);
    return spec;
}

int iperf3_open_run(struct iperf3_test *test, struct error *err)
{
    const struct spec spec = spec_for_runner(test);
    const struct run_setup setup = {
        .spec = &spec,
        .end = test->end,
        .link = test->link,
        .rtt_ns = test->rtt_ns,
        .fds = test->fds,
        .fd_count = test->flow_count,
        .listener = -1,
        .payload_fd = -1,
        .datagram_header = test->parameters.wide_counters ? HEADER_IPERF3_WIDE : HEADER_IPERF3,
    };
    test->run = run_open(&setup, err);
    if (test->run)
        return 0;
    const bool pinned = spec.ends[test->end].cpu.known && err->code == EINVAL;
    return iperf3_fail(test, pinned ? FAULT_AFFINITY : FAULT_START);
}

static double seconds_between(struct timeval from, struct timeval to)
{
    return (double)(to.tv_sec - from.tv_sec) + (double)(to.tv_usec - from.tv_usec) / 1e6;
}

static struct iperf3_cpu cpu_since(const struct rusage *before, uint64_t elapsed_ns)
{
    struct rusage now = *before;
    (void)getrusage(RUSAGE_SELF, &now);
    const double user = seconds_between(before->ru_utime, now.ru_utime) / seconds_of(elapsed_ns);
    const double system = seconds_between(before->ru_stime, now.ru_stime) / seconds_of(elapsed_ns);
    return (struct iperf3_cpu){ user + system, user, system };
}

static void count_time_from(struct iperf3_test *test, uint64_t now_ns)
{
    const uint64_t interval_ns = test->observer ? test->observer->interval_ns : 0;
    test->counted_from_ns = now_ns;
    test->next_interval_ns = interval_ns > 0 ? now_ns + interval_ns : NO_DEADLINE;
    if (test->omitting)
        test->end_ns = now_ns + test->parameters.omit_seconds * NS_PER_S;
    else if (test->end == END_CLIENT && test->observer && test->parameters.seconds > 0)
        test->end_ns = now_ns + test->parameters.seconds * NS_PER_S;
    else
        test->end_ns = NO_DEADLINE;
}

int iperf3_start(struct iperf3_test *test, struct error *err)
{
    (void)getrusage(RUSAGE_SELF, &test->usage_at_start);
    test->omitting = test->parameters.omit_seconds > 0;
    test->began_ns = test->progress_at_ns = clock_now_ns();
    count_time_from(test, test->began_ns);
    if (run_start(test->run, err) < 0)
        return iperf3_fail(test, FAULT_START);
    iperf3_notify(test, IPERF3_STARTED);
    return 0;
}

struct iperf3_counts iperf3_flow_counts(const struct iperf3_test *test, size_t flow)
{
    if (!test->run)
        return (struct iperf3_counts){ 0 };
    const struct flow_progress progress = run_flow_progress(test->run, flow);
    struct iperf3_counts counts = { .bytes = progress.bytes,
                                    .datagrams = progress.next_number,
                                    .lost = progress.missing,
                                    .reordered = progress.reordered,
                                    .jitter_ns = progress.jitter_ns };
    if (iperf3_sends_on(test, flow) && transport_is_datagram(test->spec.transport))
        counts.datagrams = progress.bytes / test->parameters.block_bytes;
    else if (iperf3_sends_on(test, flow))
        counts.retransmissions =
            socket_state(test->fds[flow], test->spec.transport).retransmitted_segments;
    return counts;
}

static void keep_time(struct iperf3_test *test, uint64_t now_ns)
{
    if (test->omitting && now_ns >= test->end_ns) {
        if (test->next_interval_ns != NO_DEADLINE)
            iperf3_notify(test, IPERF3_INTERVAL);
        for (size_t i = 0; i < test->flow_count; i++)
            test->results[test->end].omitted[i] = iperf3_flow_counts(test, i);
        test->omitting = false;
        count_time_from(test, now_ns);
        iperf3_notify(test, IPERF3_OMIT_ENDED);
    }
    if (now_ns < test->next_interval_ns || now_ns >= test->end_ns)
        return;
    iperf3_notify(test, IPERF3_INTERVAL);
    while (test->next_interval_ns <= now_ns)
        test->next_interval_ns += test->observer->interval_ns;
}

static uint64_t bearable_outage_ns(const struct iperf3_test *test)
{
    if (test->observer && test->observer->silence_ns > 0)
        return test->observer->silence_ns;
    return IPERF3_SILENCE_NS + test->crowd_ns;
}

/* A slow stream is silent between its blocks. */
static uint64_t silence_limit_ns(const struct iperf3_test *test)
{
    const double burst_bits = 8 * (double)iperf3_burst_bytes(&test->parameters);
    const uint64_t bits_per_second = u64_or(test->spec.rate_bits_per_second, 0);
    const double pause_ns = bits_per_second ? 1e9 * burst_bits / (double)bits_per_second : 0;
    return bearable_outage_ns(test) + round_u64(fmin(pause_ns, (double)SPEC_MAX_DURATION_NS));
}

/* While no data shows that the peer is there, TCP asks its host. A congested path loses several
 * probes in a row, so a shorter timeout than the usual one does not apply to them. */
static void probe_if_quiet(struct iperf3_test *test, uint64_t now_ns)
{
    const bool quiet = now_ns > test->progress_at_ns + PROBE_AFTER_NS;
    const uint64_t probing_ns = quiet ? max_u64(bearable_outage_ns(test), IPERF3_SILENCE_NS) : 0;
    if (probing_ns == test->probing_ns)
        return;
    test->probing_ns = probing_ns;
    const uint64_t seconds = excess_u64(probing_ns, PROBE_AFTER_NS) / NS_PER_S;
    const uint64_t gap_seconds = seconds / MOST_KEEPALIVE_PROBES + 1;
    (void)os_option_set(test->control->in, OS_OPTION_KEEPALIVE_PROBES,
                        (seconds + gap_seconds - 1) / gap_seconds);
    if (gap_seconds > 1)
        (void)os_option_set(test->control->in, OS_OPTION_KEEPALIVE_INTERVAL_SECONDS, gap_seconds);
}

/* The datagrams that a sender gets rid of prove nothing. */
static int check_peer(struct iperf3_test *test, uint64_t now_ns, struct error *err)
{
    const struct sample now = run_progress(test->run);
    const bool datagrams = transport_is_datagram(test->spec.transport);
    const uint64_t progress =
        now.received_bytes + (datagrams ? 0 : now.sent_bytes + u64_or(now.acked_bytes, 0));
    if (progress > test->progress) {
        test->progress = progress;
        test->progress_at_ns = now_ns;
    }
    probe_if_quiet(test, now_ns);
    if ((datagrams && !spec_receives(&test->spec, test->end)) ||
        now_ns < test->progress_at_ns + silence_limit_ns(test))
        return 0;
    error_with_code(err, ETIMEDOUT,
                    "the traffic stalled %s into the test: the %s has stopped, or the path is down "
                    "or drops large packets (check the MTU)",
                    format_duration(test->progress_at_ns - test->began_ns).text,
                    iperf3_peer_name(test));
    return iperf3_fail(test, FAULT_NO_DATA);
}

/* When a flow ends, the control connection gets a moment to say why. A client ends its flows along
 * with the test, and that message may have to be sent again. */
static int check_flows(struct iperf3_test *test, uint64_t now_ns, struct error *err)
{
    const uint64_t grace_ns = test->end == END_SERVER ? IPERF3_SILENCE_NS + test->crowd_ns
                                                      : NS_PER_S / 2 + 2 * test->rtt_ns;
    if (test->flows_ended_ns == 0 || now_ns < test->flows_ended_ns + grace_ns)
        return 0;
    const bool failed = run_failure(test->run, err) < 0;
    if (!failed && test->spec.count > 0)
        return 0;
    if (!failed)
        error_with_code(err, ECONNRESET, "a data connection was closed %s into the test",
                        format_duration(test->flows_ended_ns - test->began_ns).text);
    return iperf3_fail(test,
                       spec_sends(&test->spec, test->end) ? FAULT_STREAM_WRITE : FAULT_STREAM_READ);
}

int iperf3_step(struct iperf3_test *test, uint64_t wake_ns, struct error *err)
{
    struct pollfd fds[] = {
        { .fd = test->control->in, .events = POLLIN },
        { .fd = test->flows_ended_ns == 0 ? run_done_fd(test->run) : -1, .events = POLLIN },
    };
    const bool last_interval =
        test->next_interval_ns > excess_u64(test->end_ns, SHORTEST_INTERVAL_NS);
    wake_ns = min_u64(wake_ns, last_interval ? test->end_ns : test->next_interval_ns);
    wake_ns = min_u64(wake_ns, min_u64(run_tick(test->run), clock_now_ns() + STEP_NS));
    if (io_poll(fds, COUNT_OF(fds), wake_ns) < 0)
        return iperf3_fail_interrupted(test, err);
    const uint64_t now_ns = clock_now_ns();
    if (fds[1].revents)
        test->flows_ended_ns = now_ns;
    if (fds[0].revents)
        return 1;
    keep_time(test, now_ns);
    return check_flows(test, now_ns, err) < 0 ? -1 : check_peer(test, now_ns, err);
}

void iperf3_end_output(const struct iperf3_test *test)
{
    for (size_t i = 0; i < test->flow_count; i++)
        if (transport_is_stream(test->spec.transport) && iperf3_sends_on(test, i))
            (void)shutdown(test->fds[i], SHUT_WR);
}

uint64_t iperf3_received_bytes(const struct iperf3_test *test)
{
    return test->run ? run_progress(test->run).received_bytes : test->seen.totals.received_bytes;
}

static uint64_t delivered_bytes(const struct iperf3_test *test)
{
    uint64_t bytes = iperf3_received_bytes(test);
    for (size_t i = 0; i < test->flow_count && transport_is_stream(test->spec.transport); i++)
        bytes += socket_state(test->fds[i], test->spec.transport).acked_bytes.value;
    return bytes;
}

struct iperf3_drain iperf3_drain_begin(const struct iperf3_test *test)
{
    const uint64_t from_ns = clock_now_ns() + test->crowd_ns;
    return (struct iperf3_drain){ .deadline_ns = from_ns + IPERF3_REPLY_NS + 2 * test->rtt_ns,
                                  .limit_ns = from_ns + QUEUE_LIMIT_NS,
                                  .delivered_bytes = delivered_bytes(test) };
}

int iperf3_drain_step(struct iperf3_test *test, struct iperf3_drain *drain, struct error *err)
{
    if (io_wait(test->control->in, POLLIN, clock_now_ns() + STEP_NS, err) == 0)
        return 0;
    if (err->code == EINTR)
        return iperf3_fail_interrupted(test, err);
    const uint64_t bytes = delivered_bytes(test);
    if (bytes > drain->delivered_bytes)
        drain->deadline_ns =
            clamp_u64(clock_now_ns() + IPERF3_REPLY_NS + test->crowd_ns, drain->deadline_ns,
                      max_u64(drain->limit_ns, drain->deadline_ns));
    drain->delivered_bytes = bytes;
    return clock_now_ns() < drain->deadline_ns;
}

void iperf3_drain_datagrams(const struct iperf3_test *test)
{
    const uint64_t deadline_ns = clock_now_ns() + DRAIN_LIMIT_NS;
    for (size_t i = 0; i < test->flow_count && transport_is_datagram(test->spec.transport); i++) {
        struct pollfd unread = { .fd = test->fds[i], .events = POLLIN };
        while (!iperf3_sends_on(test, i) && clock_now_ns() < deadline_ns && poll(&unread, 1, 0) > 0)
            nanosleep(&(struct timespec){ .tv_nsec = DRAIN_STEP_NS }, NULL);
    }
}

void iperf3_count(struct iperf3_test *test)
{
    if (test->counted)
        return;
    test->counted = true;
    struct iperf3_results *const own = &test->results[test->end];
    own->flow_count = test->flow_count;
    own->tells_omitted = true;
    if (test->began_ns == 0)
        return;
    for (size_t i = 0; i < test->flow_count; i++)
        own->flows[i] = iperf3_counts_since(iperf3_flow_counts(test, i), own->omitted[i]);
    const uint64_t now_ns = clock_now_ns();
    own->elapsed_ns = known_u64(max_u64(now_ns - test->counted_from_ns, 1));
    own->cpu = cpu_since(&test->usage_at_start, max_u64(now_ns - test->began_ns, 1));
    if (transport_is_stream(test->spec.transport))
        os_congestion_get(test->fds[0], own->congestion);
    iperf3_notify(test, IPERF3_COUNTED);
}

void iperf3_stop_run(struct iperf3_test *test)
{
    if (test->run)
        run_stop(test->run, &test->seen);
    run_close(test->run);
    test->run = NULL;
}

void iperf3_close_flows(struct iperf3_test *test)
{
    iperf3_stop_run(test);
    for (size_t i = 0; i < test->flow_count; i++)
        socket_abort(&test->fds[i]);
}

void iperf3_test_free(struct iperf3_test *test)
{
    iperf3_close_flows(test);
    record_free(&observation_record, &test->seen);
    for (size_t end = 0; end < END_COUNT; end++) {
        json_decref(test->results[end].output);
        test->results[end].output = NULL;
    }
}
