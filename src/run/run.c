#include "run/run.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "net/io.h"
#include "net/socket.h"
#include "run/host_counters.h"
#include "run/io/tuning.h"
#include "run/pool.h"
#include "run/sample_log.h"

#define SAMPLE_INTERVAL_NS (50 * NS_PER_MS)
enum { SAMPLED_FLOWS = 32 };

struct run {
    struct job job;
    struct link link;
    int *fds;
    struct pool *pool;
    struct observation seen;

    struct gauges gauges;
    struct tcp_state tcp_at_start;
    struct tcp_state sampled_tcp_at_start;
    struct tcp_state tcp_at_open; /* since the start */
    struct series series;
    struct sample latest;
    uint64_t next_sample_ns; /* these two since the start */
    uint64_t next_mark_ns;
    uint64_t out_of_order_segments; /* as last sampled, and when they last grew */
    uint64_t out_of_order_at_ns;
    struct edges edges;
    bool window_opened;
    bool window_closed;
};

uint64_t run_memory_bytes(const struct spec *spec, enum end end)
{
    /* Linux doubles the buffers that are asked for, and netperf's calls are sized by them. */
    const struct conditions conditions = {
        .cores = os_usable_cores(),
        .send_buffer_bytes = 2 * u64_or(spec->ends[end].send_buffer_bytes, 0),
        .receive_buffer_bytes = 2 * u64_or(spec->ends[end].receive_buffer_bytes, 0),
    };
    const struct layout layout = layout_of(spec, end, &conditions);
    return sizeof(struct run) + pool_memory_bytes(&layout);
}

static bool receives_tcp_stream(const struct job *job)
{
    return job->spec.pattern == PATTERN_STREAM && !job->layout.datagrams &&
           spec_receives(&job->spec, job->setup.end);
}

/* Of a stream in both directions, the flows that this end sends tell the most. */
static const struct team *telling_team(const struct layout *layout)
{
    return &layout->teams[layout->team_count == 2 && layout->teams[1].duty == DUTY_SEND];
}

static struct tcp_state read_tcp(const struct run *run, size_t most_flows)
{
    const struct layout *layout = &run->job.layout;
    if (layout->datagrams || run->job.setup.fd_count == 0)
        return (struct tcp_state){ 0 };
    const struct team *team = telling_team(layout);
    struct tcp_state state =
        tcp_state_of(run->fds + team->first_flow, team->flow_count, most_flows);
    if (layout->team_count == 2) {
        const int *receiving = run->fds + (team->first_flow == 0 ? team->flow_count : 0);
        state.out_of_order_segments =
            tcp_state_of(receiving, team->flow_count, most_flows).out_of_order_segments;
    }
    return state;
}

static struct tcp_state tcp_since_start(const struct run *run)
{
    struct tcp_state state = read_tcp(run, SIZE_MAX);
    tcp_state_subtract(&state, &run->tcp_at_start);
    return state;
}

/* A connecting client has no socket that lasts, so one is made to try the options on. */
static int try_options(const struct job *job, struct socket_settings *settings, struct error *err)
{
    int fd = socket_open(address_family(&job->setup.peer), TRANSPORT_TCP, err);
    if (fd < 0)
        return -1;
    const int applied = socket_apply(fd, TRANSPORT_TCP, &job->spec.ends[END_CLIENT], err);
    socket_read_settings(fd, TRANSPORT_TCP, settings);
    io_close(&fd);
    return job->layout.native ? applied : 0;
}

static int read_settings(const struct run *run, struct socket_settings *settings, struct error *err)
{
    const struct job *job = &run->job;
    if (job->spec.pattern == PATTERN_CONNECT && job->setup.end == END_CLIENT)
        return try_options(job, settings, err);
    const int fd = job->setup.fd_count > 0 ? run->fds[telling_team(&job->layout)->first_flow]
                                           : job->setup.listener;
    socket_read_settings(fd, job->spec.transport, settings);
    if (job->layout.team_count == 2) {
        struct socket_settings receiving = { 0 };
        socket_read_settings(run->fds[job->setup.end == END_CLIENT ? job->spec.streams : 0],
                             job->spec.transport, &receiving);
        settings->receive_buffer_bytes = receiving.receive_buffer_bytes;
    }
    return 0;
}

static struct conditions conditions_of(const struct run_setup *setup)
{
    struct conditions conditions = {
        .cores = os_usable_cores(),
        .mtu_bytes = setup->link ? u64_or(setup->link->mtu_bytes, 0) : 0,
        .rtt_ns = setup->rtt_ns,
    };
    if (setup->fd_count > 0) {
        const struct address local = address_of_socket(setup->fds[0]);
        if (transport_is_stream(setup->spec->transport))
            conditions.mss_bytes = u64_or(tcp_state_of(setup->fds, 1, 1).mss_bytes, 0);
        conditions.family = address_family(&local);
        conditions.send_buffer_bytes = buffer_bytes_of(setup->fds[0], SO_SNDBUF);
        conditions.receive_buffer_bytes = buffer_bytes_of(setup->fds[0], SO_RCVBUF);
    }
    return conditions;
}

static int copy_setup(struct run *run, const struct run_setup *setup, struct error *err)
{
    const size_t needed =
        setup->spec->pattern == PATTERN_CONNECT ? 0 : (size_t)spec_flow_count(setup->spec);
    if (needed > 0 && setup->fd_count != needed)
        return error_set(err, "the test needs %zu data sockets, not %zu", needed, setup->fd_count);
    run->fds = calloc(needed + 1, sizeof *run->fds);
    if (!run->fds)
        return error_sys(err, ENOMEM, "cannot prepare %zu flows", needed);
    if (needed > 0)
        memcpy(run->fds, setup->fds, needed * sizeof *run->fds);
    struct job *job = &run->job;
    job->spec = *setup->spec;
    job->setup = *setup;
    job->setup.spec = &job->spec;
    job->setup.fds = run->fds;
    job->setup.fd_count = needed;
    if (setup->link) {
        run->link = *setup->link;
        job->setup.link = &run->link;
    }
    const struct conditions conditions = conditions_of(&job->setup);
    job->layout = layout_of(&job->spec, setup->end, &conditions);
    if (!spec_is_netperf(&job->spec))
        job->setup.payload_fd = -1;
    return 0;
}

static int prepare(struct run *run, const struct run_setup *setup, struct error *err)
{
    if (copy_setup(run, setup, err) < 0)
        return -1;
    if (setup->spec->pattern == PATTERN_CONNECT &&
        io_reserve_descriptors(run->job.layout.teams[0].flow_count, err) < 0)
        return -1;
    run->pool = pool_open(&run->job, err);
    if (!run->pool)
        return -1;
    run->tcp_at_start = read_tcp(run, SIZE_MAX);
    run->sampled_tcp_at_start = read_tcp(run, SAMPLED_FLOWS);
    run->tcp_at_open = run->tcp_at_start;
    tcp_state_subtract(&run->tcp_at_open, &run->tcp_at_start);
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
    if (run->job.start_ns != 0)
        return error_set(err, "the test has already started");
    gauges_begin(&run->gauges, run->job.setup.link);
    /* Read in this order, an arrival's stamp never comes out later than the clock. */
    run->job.start_ns = clock_now_ns();
    run->job.unix_offset_ns = clock_unix_ns() - run->job.start_ns;
    run->next_sample_ns = SAMPLE_INTERVAL_NS;
    edges_add(&run->edges, &(struct mark){ 0 });
    pool_start(run->pool);
    return 0;
}

int run_done_fd(const struct run *run)
{
    return pool_done_fd(run->pool);
}

int run_failure(const struct run *run, struct error *err)
{
    return pool_failure(run->pool, err);
}

static struct mark mark_now(const struct run *run)
{
    return roster_mark(pool_roster(run->pool));
}

static struct sample with_counts(struct sample sample, const struct mark *mark)
{
    sample.at_ns = mark->at_ns;
    sample.sent_bytes = mark->totals.sent_bytes;
    sample.received_bytes = mark->totals.received_bytes;
    sample.transactions = mark->totals.transactions;
    return sample;
}

static void take_sample(struct run *run, const struct mark *mark)
{
    struct tcp_state tcp = read_tcp(run, SAMPLED_FLOWS);
    tcp_state_subtract(&tcp, &run->sampled_tcp_at_start);
    const struct sample state = {
        .acked_bytes = tcp.acked_bytes,
        .retransmitted_segments = tcp.retransmitted_segments,
        .rtt_ns = tcp.rtt_ns,
        .cwnd_bytes = tcp.cwnd_bytes,
        .peer_window_bytes = tcp.peer_window_bytes,
        .in_flight_bytes = tcp.in_flight_bytes,
        .unsent_bytes = tcp.unsent_bytes,
    };
    run->latest = with_counts(state, mark);
    if (tcp.out_of_order_segments.value > run->out_of_order_segments)
        run->out_of_order_at_ns = mark->at_ns;
    run->out_of_order_segments = tcp.out_of_order_segments.value;
}

static uint64_t next_multiple(uint64_t now_ns, uint64_t interval_ns)
{
    return (now_ns / interval_ns + 1) * interval_ns;
}

uint64_t run_tick(struct run *run)
{
    const struct mark mark = mark_now(run);
    if (mark.at_ns >= run->next_sample_ns) {
        if (!run->window_closed) {
            take_sample(run, &mark);
            series_offer(&run->series, &run->latest);
        }
        run->next_sample_ns = next_multiple(mark.at_ns, SAMPLE_INTERVAL_NS);
    }
    if (!run->window_opened || run->window_closed || !receives_tcp_stream(&run->job))
        return run->job.start_ns + run->next_sample_ns;
    if (mark.at_ns >= run->next_mark_ns) {
        edges_add(&run->edges, &mark);
        run->next_mark_ns = next_multiple(mark.at_ns, EDGE_MARK_INTERVAL_NS);
    }
    return run->job.start_ns + min_u64(run->next_sample_ns, run->next_mark_ns);
}

struct sample run_progress(const struct run *run)
{
    const struct mark mark = mark_now(run);
    return with_counts(run->latest, &mark);
}

uint64_t run_timeouts(const struct run *run)
{
    return mark_now(run).totals.timeouts;
}

void run_open_window(struct run *run)
{
    if (run->window_opened || run->window_closed)
        return;
    run->window_opened = true;
    gauges_close(&run->gauges);
    gauges_begin(&run->gauges, run->job.setup.link);
    pool_order(run->pool, ORDER_OPEN_WINDOW);
    const struct mark mark = mark_now(run);
    run->edges.count = 0;
    edges_add(&run->edges, &mark);
    run->tcp_at_open = tcp_since_start(run);
}

static enum edge_fit edge_fit_of(const struct run *run)
{
    if (!run->window_opened)
        return EDGE_AS_MARKED;
    const bool in_order = u64_or(run->seen.tcp.out_of_order_segments, 1) == 0;
    return receives_tcp_stream(&run->job) && !in_order ? EDGE_CLEAR_OF_HOLES : EDGE_AT_PROGRESS;
}

/* A reader's silence is no stall while segments keep arriving behind a hole. */
static uint64_t excused_silence_ns(const struct run *run, const struct mark *last)
{
    const uint64_t held_ns = excess_u64(run->out_of_order_at_ns, last->progress_ns);
    const uint64_t marked_ns = last->at_ns - run->edges.first[0].at_ns;
    return run->job.layout.pause_ns + min_u64(held_ns, marked_ns / 2);
}

static void close_window_at(struct run *run, const struct mark *mark)
{
    if (run->window_closed)
        return;
    run->window_closed = true;
    struct observation *seen = &run->seen;
    pool_order(run->pool, ORDER_CLOSE_WINDOW);
    edges_add(&run->edges, mark);
    seen->tcp = tcp_since_start(run);
    take_sample(run, mark);
    gauges_end(&run->gauges, run->job.setup.link, seen);
    (void)read_settings(run, &seen->socket_end, &(struct error){ 0 });

    struct tcp_state during = seen->tcp;
    tcp_state_subtract(&during, &run->tcp_at_open);
    seen->steady = edges_window(&run->edges, edge_fit_of(run), excused_silence_ns(run, mark));
    seen->steady.acked_bytes = during.acked_bytes;
    seen->steady.retransmitted_segments = during.retransmitted_segments;
    seen->steady.sent_segments = during.sent_segments;
}

void run_close_window(struct run *run)
{
    const struct mark mark = mark_now(run);
    close_window_at(run, &mark);
}

/* CPU times are read at the window's marks and judged against its length, which may be less. */
static void fit_cpu_to_window(const struct run *run, struct observation *observation)
{
    struct cpu_usage *cpu = &observation->cpu;
    struct opt_u64 *const times[] = { &cpu->process_ns, &cpu->worker_ns, &cpu->worker_wait_ns,
                                      &cpu->throttled_ns };
    const uint64_t marked_ns = edges_window(&run->edges, EDGE_AS_MARKED, 0).length_ns;
    for (size_t i = 0; i < COUNT_OF(times) && marked_ns > 0; i++)
        times[i]->value = round_u64((double)times[i]->value / (double)marked_ns *
                                    (double)observation->steady.length_ns);
}

void run_stop_sending(struct run *run)
{
    pool_stop(run->pool, true);
}

void run_stop(struct run *run, struct observation *observation)
{
    const struct job *job = &run->job;
    *observation = (struct observation){ 0 };
    /* A window that lasts to the end takes in everything that the workers did. */
    pool_stop(run->pool, false);
    if (job->start_ns == 0)
        return;
    const struct mark mark = mark_now(run);
    close_window_at(run, &mark);
    *observation = run->seen;
    observation->elapsed_ns = max_u64(mark.at_ns, 1);
    observation->totals = mark.totals;
    if (spec_sends(&job->spec, job->setup.end))
        observation->send_bytes = known_u64(job->layout.send_bytes);
    if (spec_receives(&job->spec, job->setup.end))
        observation->receive_bytes = known_u64(job->layout.receive_bytes);
    series_export(&run->series, &run->latest, observation);
    roster_report(pool_roster(run->pool), observation);
    fit_cpu_to_window(run, observation);
}

void run_close(struct run *run)
{
    if (!run)
        return;
    pool_close(run->pool);
    gauges_close(&run->gauges);
    free(run->fds);
    free(run);
}
