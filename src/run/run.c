#include "run/run.h"

#include <errno.h>
#include <stdlib.h>

#include "net/io.h"
#include "net/socket.h"
#include "run/flow_list.h"
#include "run/host_counters.h"
#include "run/pool.h"
#include "run/sample_log.h"
#include "run/tracer.h"

struct run {
    struct run_config config;
    struct link link;
    struct worker_set workers;
    struct pool pool;
    struct observation seen;
    struct tracer *tracer;

    struct host_counters counters;
    struct tcp_state tcp_at_start;
    struct tcp_state sampled_tcp_at_start;
    struct tcp_state tcp_at_open;
    struct sample_log log;
    struct sample latest;
    uint64_t next_sample_ns; /* these two since the start */
    uint64_t next_snapshot_ns;
    uint64_t out_of_order_segments; /* as last sampled, and when they last grew */
    uint64_t out_of_order_at_ns;
    struct window_bounds bounds;
    bool window_opened;
    bool window_closed;
};

uint64_t run_memory_bytes(const struct spec *spec, enum end end)
{
    /* Linux doubles the buffers that are asked for, and netperf's calls are sized by them. */
    const struct run_conditions conditions = {
        .cores = os_usable_cores(),
        .send_buffer_bytes = 2 * u64_or(spec->ends[end].send_buffer_bytes, 0),
        .receive_buffer_bytes = 2 * u64_or(spec->ends[end].receive_buffer_bytes, 0),
    };
    const struct run_layout layout = layout_of(spec, end, &conditions);
    return sizeof(struct run) + worker_set_memory_bytes(&layout);
}

static bool receives_tcp_stream(const struct run_config *config)
{
    return config->spec.pattern == PATTERN_STREAM && !config->layout.datagrams &&
           spec_receives(&config->spec, config->setup.end);
}

/* Of a stream in both directions, the flows that this end sends tell the most. */
static const struct flow_group *reported_group(const struct run_layout *layout)
{
    return &layout->groups[layout->group_count == 2 && layout->groups[1].role == FLOW_SENDER];
}

static const struct flow_group *other_group(const struct run_layout *layout)
{
    return &layout->groups[reported_group(layout) == layout->groups];
}

static struct tcp_state read_tcp(const struct run *run, size_t most_flows)
{
    const struct run_layout *layout = &run->config.layout;
    if (run->config.setup.fd_count == 0)
        return (struct tcp_state){ 0 };
    if (layout->datagrams) {
        const int fd = run->workers.flows[reported_group(layout)->first_flow].fd;
        return (struct tcp_state){ .path_mtu_bytes = os_option_get(fd, OS_OPTION_PATH_MTU) };
    }
    struct tcp_state state = tcp_state_of(&run->workers, reported_group(layout), most_flows);
    if (layout->group_count == 2)
        state.out_of_order_segments =
            tcp_state_of(&run->workers, other_group(layout), most_flows).out_of_order_segments;
    return state;
}

/* A connecting client has no socket that lasts, so one is made to try the options on. */
static int try_options(const struct run_config *config, struct socket_settings *settings,
                       struct error *err)
{
    int fd = socket_open(address_family(&config->setup.peer), config->spec.transport, err);
    if (fd < 0)
        return -1;
    const int applied =
        socket_apply(fd, config->spec.transport, &config->spec.ends[END_CLIENT], err);
    socket_read_settings(fd, config->spec.transport, settings);
    io_close(&fd);
    return config->layout.native ? applied : 0;
}

static int read_settings(const struct run *run, struct socket_settings *settings, struct error *err)
{
    const struct run_config *config = &run->config;
    if (config->spec.pattern == PATTERN_CONNECT && config->setup.end == END_CLIENT)
        return try_options(config, settings, err);
    const int fd = config->setup.fd_count > 0
                       ? run->workers.flows[reported_group(&config->layout)->first_flow].fd
                       : config->setup.listener;
    socket_read_settings(fd, config->spec.transport, settings);
    if (config->layout.group_count == 2) {
        struct socket_settings receiving = { 0 };
        socket_read_settings(run->workers.flows[other_group(&config->layout)->first_flow].fd,
                             config->spec.transport, &receiving);
        settings->receive_buffer_bytes = receiving.receive_buffer_bytes;
    }
    return 0;
}

static struct run_conditions conditions_of(const struct run_setup *setup)
{
    struct run_conditions conditions = {
        .cores = os_usable_cores(),
        .mtu_bytes = setup->link ? u64_or(setup->link->mtu_bytes, 0) : 0,
        .rtt_ns = setup->rtt_ns,
    };
    if (setup->fd_count > 0) {
        const int fd = setup->fds[0];
        const struct address local = address_of_socket(fd);
        conditions.mss_bytes = u64_or(socket_state(fd, setup->spec->transport).mss_bytes, 0);
        const uint64_t path_bytes = u64_or(os_option_get(fd, OS_OPTION_PATH_MTU), UINT64_MAX);
        conditions.mtu_bytes = min_u64(conditions.mtu_bytes, path_bytes);
        conditions.family = address_family(&local);
        conditions.send_buffer_bytes = u64_or(os_option_get(fd, OS_OPTION_SEND_BUFFER), 0);
        conditions.receive_buffer_bytes = u64_or(os_option_get(fd, OS_OPTION_RECEIVE_BUFFER), 0);
    }
    return conditions;
}

static int copy_setup(struct run *run, const struct run_setup *setup, struct error *err)
{
    const size_t needed =
        setup->spec->pattern == PATTERN_CONNECT ? 0 : (size_t)spec_flow_count(setup->spec);
    if (needed > 0 && setup->fd_count != needed)
        return error_set(err, "the test needs %zu data sockets, not %zu", needed, setup->fd_count);
    struct run_config *config = &run->config;
    config->spec = *setup->spec;
    config->setup = *setup;
    config->setup.spec = &config->spec;
    config->setup.fd_count = needed;
    if (setup->link) {
        run->link = *setup->link;
        config->setup.link = &run->link;
    }
    const struct run_conditions conditions = conditions_of(&config->setup);
    config->mtu_bytes = conditions.mtu_bytes;
    config->layout = layout_of(&config->spec, setup->end, &conditions);
    if (!spec_is_netperf(&config->spec))
        config->setup.payload_fd = -1;
    return 0;
}

/* FreeBSD and macOS refuse a datagram that is larger than the send buffer, 9,216 bytes at first. */
static void fit_datagrams(const struct run_config *config)
{
    const uint64_t bytes = config->layout.send_bytes;
    if (config->spec.transport != TRANSPORT_UDP ||
        config->spec.ends[config->setup.end].send_buffer_bytes.known)
        return;
    for (size_t i = 0; i < config->setup.fd_count; i++)
        if (u64_or(os_option_get(config->setup.fds[i], OS_OPTION_SEND_BUFFER), bytes) < bytes)
            socket_set_buffer(config->setup.fds[i], OS_OPTION_SEND_BUFFER, known_u64(bytes));
}

/* Under netperf's and iperf3's names a test goes on, and reports the algorithm that it got. */
static int hold_congestion(const struct run_config *config, struct error *err)
{
    const struct spec *spec = &config->spec;
    if (!transports[spec->transport].tcp || !spec_sends(spec, config->setup.end))
        return 0;
    for (size_t i = 0; i < config->setup.fd_count; i++)
        if (socket_hold_congestion(config->setup.fds[i], spec->ends[config->setup.end].congestion,
                                   err) < 0)
            return config->layout.native ? -1 : 0;
    return 0;
}

static int prepare(struct run *run, const struct run_setup *setup, struct error *err)
{
    if (copy_setup(run, setup, err) < 0)
        return -1;
    if (setup->spec->pattern == PATTERN_CONNECT &&
        io_reserve_descriptors(run->config.layout.groups[0].flow_count, err) < 0)
        return -1;
    fit_datagrams(&run->config);
    if (hold_congestion(&run->config, err) < 0 ||
        worker_set_open(&run->workers, &run->config, err) < 0 ||
        pool_open(&run->pool, &run->workers, err) < 0)
        return -1;
    run->tracer = tracer_open(&run->config, &run->seen.trace);
    run->config.setup.fds = NULL; /* the array is the caller's; the flows now hold the sockets */
    flow_list_open(&run->workers, &run->seen);
    run->tcp_at_start = run->tcp_at_open = read_tcp(run, SIZE_MAX);
    run->sampled_tcp_at_start = read_tcp(run, RUN_SAMPLED_FLOWS);
    return read_settings(run, &run->seen.socket_start, err);
}

struct run *run_open(const struct run_setup *setup, struct error *err)
{
    struct run *run = calloc(1, sizeof *run);
    if (!run) {
        error_sys(err, ENOMEM, "cannot prepare the test");
        return NULL;
    }
    if (prepare(run, setup, err) == 0)
        return run;
    run_close(run);
    return NULL;
}

int run_start(struct run *run, struct error *err)
{
    if (run->config.start_ns != 0)
        return error_set(err, "the test has already started");
    host_counters_begin(&run->counters, run->config.setup.link);
    /* Read in this order, an arrival's stamp never comes out later than the clock. */
    run->config.start_ns = clock_now_ns();
    run->config.unix_offset_ns = clock_unix_ns() - run->config.start_ns;
    run->next_sample_ns = SAMPLE_INTERVAL_NS;
    window_bounds_add(&run->bounds, &(struct count_snapshot){ .at_ns = 0 });
    pool_start(&run->pool);
    return 0;
}

int run_done_fd(const struct run *run)
{
    return run->pool.done_pipe[0];
}

int run_failure(const struct run *run, struct error *err)
{
    return pool_failure(&run->pool, err);
}

static struct sample with_counts(struct sample sample, const struct count_snapshot *snapshot)
{
    sample.at_ns = snapshot->at_ns;
    sample.sent_bytes = snapshot->totals.sent_bytes;
    sample.received_bytes = snapshot->totals.received_bytes;
    sample.transactions = snapshot->totals.transactions;
    return sample;
}

static void take_sample(struct run *run, const struct count_snapshot *snapshot)
{
    struct tcp_state tcp = read_tcp(run, RUN_SAMPLED_FLOWS);
    tcp_state_subtract(&tcp, &run->sampled_tcp_at_start);
    const struct sample state = {
        .acked_bytes = tcp.acked_bytes,
        .retransmitted_segments = tcp.retransmitted_segments,
        .rtt_ns = tcp.rtt_ns,
        .cwnd_bytes = tcp.cwnd_bytes,
        .peer_window_bytes = tcp.peer_window_bytes,
        .in_flight_bytes = tcp.in_flight_bytes,
        .unsent_bytes = tcp.unsent_bytes,
        .out_of_order_segments = tcp.out_of_order_segments,
    };
    run->latest = with_counts(state, snapshot);
    if (tcp.out_of_order_segments.value > run->out_of_order_segments)
        run->out_of_order_at_ns = snapshot->at_ns;
    run->out_of_order_segments = tcp.out_of_order_segments.value;
}

static uint64_t next_multiple(uint64_t now_ns, uint64_t interval_ns)
{
    return (now_ns / interval_ns + 1) * interval_ns;
}

uint64_t run_tick(struct run *run)
{
    const struct count_snapshot snapshot = worker_set_snapshot(&run->workers);
    if (snapshot.at_ns >= run->next_sample_ns) {
        if (!run->window_closed) {
            take_sample(run, &snapshot);
            sample_log_offer(&run->log, &run->latest);
        }
        run->next_sample_ns = next_multiple(snapshot.at_ns, SAMPLE_INTERVAL_NS);
    }
    if (!run->window_opened || run->window_closed || !receives_tcp_stream(&run->config))
        return run->config.start_ns + run->next_sample_ns;
    if (snapshot.at_ns >= run->next_snapshot_ns) {
        window_bounds_add(&run->bounds, &snapshot);
        run->next_snapshot_ns = next_multiple(snapshot.at_ns, SNAPSHOT_INTERVAL_NS);
    }
    return run->config.start_ns + min_u64(run->next_sample_ns, run->next_snapshot_ns);
}

struct sample run_progress(const struct run *run)
{
    const struct count_snapshot snapshot = worker_set_snapshot(&run->workers);
    return with_counts(run->latest, &snapshot);
}

struct sample run_last_sample(const struct run *run)
{
    return run->latest;
}

struct flow_progress run_flow_progress(const struct run *run, size_t index)
{
    const struct flow *flow = &run->workers.flows[index];
    return (struct flow_progress){ flow->moved_bytes, flow->tracked.next_number,
                                   flow->tracked.missing, flow->tracked.reordered,
                                   flow->tracked.jitter_ns };
}

uint64_t run_timeouts(const struct run *run)
{
    return worker_set_snapshot(&run->workers).totals.timeouts;
}

void run_open_window(struct run *run)
{
    if (run->window_opened || run->window_closed)
        return;
    run->window_opened = true;
    host_counters_begin(&run->counters, run->config.setup.link);
    tracer_open_window(run->tracer);
    pool_command(&run->pool, WORKER_OPEN_WINDOW);
    const struct count_snapshot snapshot = worker_set_snapshot(&run->workers);
    run->bounds.count = 0;
    window_bounds_add(&run->bounds, &snapshot);
    run->tcp_at_open = read_tcp(run, SIZE_MAX);
}

static enum bounds_fit bounds_fit_of(const struct run *run)
{
    if (!run->window_opened)
        return BOUNDS_AS_TAKEN;
    const bool in_order = u64_or(run->seen.tcp.out_of_order_segments, 1) == 0;
    return receives_tcp_stream(&run->config) && !in_order ? BOUNDS_CLEAR_OF_HOLES
                                                          : BOUNDS_AT_PROGRESS;
}

/* A reader's silence is no stall while segments keep arriving behind a hole. */
static uint64_t excused_silence_ns(const struct run *run, const struct count_snapshot *last)
{
    const uint64_t held_ns = excess_u64(run->out_of_order_at_ns, last->progress_ns);
    const uint64_t taken_ns = last->at_ns - run->bounds.first[0].at_ns;
    return run->config.layout.pause_ns + min_u64(held_ns, taken_ns / 2);
}

static void close_window_at(struct run *run, const struct count_snapshot *snapshot)
{
    if (run->window_closed)
        return;
    run->window_closed = true;
    struct observation *seen = &run->seen;
    pool_command(&run->pool, WORKER_CLOSE_WINDOW);
    window_bounds_add(&run->bounds, snapshot);
    seen->tcp = read_tcp(run, SIZE_MAX);
    /* Read after the count, so that a delay in between can only lower the rate. */
    const uint64_t counted_ns = clock_now_ns() - run->config.start_ns - run->bounds.first[0].at_ns;
    tracer_close_window(run->tracer);
    flow_list_read_states(&run->workers, seen);
    take_sample(run, snapshot);
    host_counters_end(&run->counters, run->config.setup.link, seen);
    flow_list_read_subflows(&run->workers, seen);
    (void)read_settings(run, &seen->socket_end, &(struct error){ 0 });

    struct tcp_state during = seen->tcp;
    tcp_state_subtract(&during, &run->tcp_at_open);
    tcp_state_subtract(&seen->tcp, &run->tcp_at_start);
    seen->steady =
        window_bounds_fit(&run->bounds, bounds_fit_of(run), excused_silence_ns(run, snapshot));
    seen->steady.acked_bytes = during.acked_bytes;
    seen->steady.acked_bytes.value =
        window_prorate(&seen->steady, during.acked_bytes.value, counted_ns);
    seen->steady.retransmitted_segments = during.retransmitted_segments;
    seen->steady.sent_segments = during.sent_segments;
}

void run_close_window(struct run *run)
{
    const struct count_snapshot snapshot = worker_set_snapshot(&run->workers);
    close_window_at(run, &snapshot);
}

/* CPU times are read at the window's snapshots and judged against its length, which may be less. */
static void fit_cpu_to_window(const struct run *run, struct observation *observation)
{
    struct cpu_usage *cpu = &observation->cpu;
    struct opt_u64 *const times[] = { &cpu->process_ns, &cpu->worker_ns, &cpu->worker_wait_ns,
                                      &cpu->throttled_ns };
    const uint64_t taken_ns = window_bounds_fit(&run->bounds, BOUNDS_AS_TAKEN, 0).length_ns;
    for (size_t i = 0; i < COUNT_OF(times); i++)
        times[i]->value = window_prorate(&observation->steady, times[i]->value, taken_ns);
}

void run_stop_sending(struct run *run)
{
    pool_stop(&run->pool, true);
}

void run_stop(struct run *run, struct observation *observation)
{
    const struct run_config *config = &run->config;
    *observation = (struct observation){ 0 };
    /* A window that lasts to the end takes in everything that the workers did. */
    pool_stop(&run->pool, false);
    if (config->start_ns == 0)
        return;
    const struct count_snapshot snapshot = worker_set_snapshot(&run->workers);
    close_window_at(run, &snapshot);
    *observation = run->seen;
    tracer_close(&run->tracer, &observation->trace);
    run->seen.flows = NULL;
    run->seen.flow_count = 0;
    observation->elapsed_ns = max_u64(snapshot.at_ns, 1);
    observation->started_unix_ns = known_u64(config->start_ns + config->unix_offset_ns);
    observation->totals = snapshot.totals;
    if (spec_sends(&config->spec, config->setup.end))
        observation->send_bytes = known_u64(config->layout.send_bytes);
    if (spec_receives(&config->spec, config->setup.end))
        observation->receive_bytes = known_u64(config->layout.receive_bytes);
    sample_log_export(&run->log, &run->latest, observation);
    worker_set_report(&run->workers, observation);
    flow_list_read_bytes(&run->workers, observation);
    fit_cpu_to_window(run, observation);
}

void run_close(struct run *run)
{
    if (!run)
        return;
    tracer_close(&run->tracer, &run->seen.trace);
    pool_close(&run->pool);
    worker_set_close(&run->workers);
    host_counters_close(&run->counters);
    record_free(&observation_record, &run->seen);
    free(run);
}
