#include "cmd/netperf/figures.h"

#include <string.h>

#include "proto/netperf/convert.h"
#include "stats/moments.h"

static const struct unit {
    char letter;
    const char *label;
    const char *per_second;
    double bytes;
} units[] = {
    { 'm', "10^6bits", "10^6bits/s", 1e6 / 8 },
    { 'k', "10^3bits", "10^3bits/s", 1e3 / 8 },
    { 'g', "10^9bits", "10^9bits/s", 1e9 / 8 },
    { 'K', "KBytes", "KBytes/s", KIB },
    { 'M', "MBytes", "MBytes/s", MIB },
    { 'G', "GBytes", "GBytes/s", GIB },
    { 'B', "Bytes", "Bytes/s", 1 },
    { 'b', "10^0bits", "10^0bits/s", 1 },
    { 'x', "Trans", "Trans/s", 1e6 / 8 },
    { 'u', "Usec", "Usec/s", 1 },
};

static const struct unit *unit_of(char letter)
{
    for (size_t i = 1; i < COUNT_OF(units); i++)
        if (units[i].letter == letter)
            return &units[i];
    return &units[0];
}

const char *unit_label(char unit)
{
    return unit_of(unit)->label;
}

const char *unit_per_second(char unit)
{
    return unit_of(unit)->per_second;
}

static double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : 0;
}

double unit_rate(char unit, double bytes, double seconds)
{
    return unit == 'u' ? ratio(seconds * 1e6, bytes) : ratio(bytes / unit_of(unit)->bytes, seconds);
}

const char *direction_label(const struct spec *spec)
{
    if (spec->pattern == PATTERN_STREAM)
        return spec->direction == DIRECTION_REVERSE ? "Receive" : "Send";
    if (spec->pattern == PATTERN_RR)
        return "Send|Recv";
    return spec->request_bytes ? "Connect|Send|Recv" : "Connection";
}

static int64_t or_else(struct opt_u64 value, int64_t placeholder)
{
    return value.known ? (int64_t)value.value : placeholder;
}

static double moved_bytes(const struct observation *seen)
{
    return (double)seen->totals.sent_bytes + (double)seen->totals.received_bytes;
}

static double seconds_in(const struct trial *trial)
{
    return seconds_of(trial->ends[END_CLIENT].elapsed_ns);
}

/* The server's count is the one that shows delivery, unless the client is the receiver. */
static double throughput_of(const struct netperf_options *options, const struct trial *trial)
{
    const struct observation *near = &trial->ends[END_CLIENT];
    const struct observation *far = &trial->ends[END_SERVER];
    if (options->unit == 'x')
        return ratio((double)near->totals.transactions, seconds_in(trial));
    const bool own_count = far->elapsed_ns == 0 || options->spec.direction == DIRECTION_REVERSE;
    return unit_rate(options->unit, moved_bytes(own_count ? near : far), seconds_in(trial));
}

static double percent_of(struct opt_f64 share)
{
    return 100 * f64_or(share, 0);
}

static double service_demand_us(const struct netperf_options *options, const struct trial *trial,
                                enum end end)
{
    const struct observation *near = &trial->ends[END_CLIENT];
    const struct cpu_usage *cpu = &trial->ends[end].cpu;
    const double work =
        options->unit == 'x' ? (double)near->totals.transactions : moved_bytes(near) / KIB;
    return ratio(f64_or(cpu->busy_share, 0) * (double)cpu->cores.value * seconds_in(trial) * 1e6,
                 work);
}

static double width_percent(const struct netperf_confidence *goal, const struct moments *moments)
{
    if (!goal->wanted)
        return -1;
    const double margin = f64_or(moments_margin(moments, (double)goal->level_percent / 100), 0);
    return 100 * ratio(2 * margin, moments->mean);
}

static void derive_cpu(const struct netperf_options *options, const struct result *result,
                       enum end end, struct end_figures *own)
{
    const struct cpu_usage *cpu = &result->trials[result->trial_count - 1].ends[end].cpu;
    struct moments busy = { 0 };
    struct moments demand = { 0 };
    const bool measured = options->measure_cpu[end] && cpu->cores.known;
    for (size_t i = 0; measured && i < result->trial_count; i++) {
        moments_add(&busy, percent_of(result->trials[i].ends[end].cpu.busy_share));
        moments_add(&demand, service_demand_us(options, &result->trials[i], end));
    }
    own->cpu_width_percent = width_percent(&options->confidence, &busy);
    own->cpu_bound = or_else(result->spec.ends[end].cpu, -1);
    own->cpu_method = measured ? "S" : "U";
    own->cpu_percent = measured ? busy.mean : -1;
    own->service_demand_us = measured ? demand.mean : -1;
    if (!measured) {
        own->peak_cpu = end == END_CLIENT ? -1 : 0;
        own->peak_percent = (double)own->peak_cpu;
        return;
    }
    own->user_percent = percent_of(cpu->user_share);
    own->system_percent = percent_of(cpu->system_share);
    own->iowait_percent = percent_of(cpu->iowait_share);
    own->irq_percent = percent_of(cpu->irq_share);
    own->softirq_percent = percent_of(cpu->softirq_share);
    own->peak_percent = percent_of(cpu->busiest_core_share);
    own->peak_cpu = or_else(cpu->busiest_core, 0);
    own->cpu_count = (int64_t)cpu->cores.value;
}

struct io_counts {
    struct opt_u64 requested, initial, final, call_bytes;
    const struct ring_spec *ring;
    uint64_t calls, bytes;
};

static struct io_figures io_figures_of(const struct netperf_options *options,
                                       const struct trial *trial, enum end end, struct io_counts io)
{
    const struct opt_u64 final =
        netperf_final_buffer(&options->spec, io.requested, io.initial, io.final);
    return (struct io_figures){
        .buffer_requested_bytes = or_else(io.requested, -1),
        .buffer_initial_bytes = or_else(io.initial, options->no_control ? 0 : -1),
        .buffer_final_bytes = or_else(final, -1),
        .call_bytes = or_else(io.call_bytes, end == END_CLIENT ? 0 : -1),
        .calls = (int64_t)io.calls,
        .bytes = (int64_t)io.bytes,
        .alignment_bytes = io.ring->alignment_bytes ? (int64_t)io.ring->alignment_bytes
                                                    : NETPERF_DEFAULT_ALIGNMENT,
        .offset_bytes = (int64_t)io.ring->offset_bytes,
        .width = (int64_t)io.ring->width,
        .bytes_per_call = ratio((double)io.bytes, (double)io.calls),
        .throughput = unit_rate(options->unit, (double)io.bytes, seconds_in(trial)),
    };
}

static void derive_io(const struct netperf_options *options, const struct result *result,
                      enum end end, struct end_figures *own)
{
    const struct trial *trial = &result->trials[result->trial_count - 1];
    const struct observation *seen = &trial->ends[end];
    const struct end_spec *spec = &result->spec.ends[end];
    const bool far = end == END_SERVER;
    own->send = io_figures_of(
        options, trial, end,
        (struct io_counts){ spec->send_buffer_bytes, seen->socket_start.send_buffer_bytes,
                            seen->socket_end.send_buffer_bytes,
                            far ? seen->send_bytes : spec->send_bytes, &spec->send_ring,
                            seen->totals.send_calls, seen->totals.sent_bytes });
    own->receive = io_figures_of(
        options, trial, end,
        (struct io_counts){ spec->receive_buffer_bytes, seen->socket_start.receive_buffer_bytes,
                            seen->socket_end.receive_buffer_bytes,
                            far ? seen->receive_bytes : spec->receive_bytes, &spec->receive_ring,
                            seen->totals.receive_calls, seen->totals.received_bytes });
    own->moved_bytes = own->send.bytes + own->receive.bytes;
    own->failed_sends = (int64_t)seen->totals.failed_sends;
}

static void derive_settings(const struct netperf_options *options, const struct result *result,
                            enum end end, struct end_figures *own)
{
    const struct observation *seen = &result->trials[result->trial_count - 1].ends[end];
    const struct end_spec *spec = &result->spec.ends[end];
    const bool one_connection =
        transports[result->spec.transport].tcp && result->spec.pattern != PATTERN_CONNECT;
    own->retransmissions = one_connection ? or_else(seen->tcp.retransmitted_segments, -1) : -1;
    if (end == END_SERVER && options->no_control)
        own->retransmissions = -2; /* netperf's mark for a figure that nobody reported */
    own->congestion = one_connection ? seen->socket_end.congestion : "";
    own->no_delay = spec->no_delay;
    own->cork = result->spec.ends[END_CLIENT].cork;
    own->interval_us = (int64_t)(spec->burst_interval_ns / NS_PER_US);
    own->burst_calls = (int64_t)spec->burst_calls;
    own->priority = spec->priority.known ? or_else(seen->socket_start.priority, -1) : -1;
    own->tos = spec->tos.known ? or_else(seen->socket_start.tos, -1) : -1;
    own->fill_file = end == END_CLIENT ? options->fill_file : "";
    own->host = result->hosts[end].name;
    own->port = (int64_t)options->data[end].port;
    own->family = family_constant(end == END_SERVER ? result->family : options->data[end].family);
}

static int64_t whole_us(uint64_t ns)
{
    return (int64_t)((ns + NS_PER_US / 2) / NS_PER_US);
}

static void derive_latency(const struct result *result, struct figures *figures)
{
    struct histogram *all = &figures->latency;
    for (size_t i = 0; i < result->trial_count; i++)
        if (result->trials[i].ends[END_CLIENT].latency)
            histogram_merge(all, result->trials[i].ends[END_CLIENT].latency);
    const bool timed = all->count > 0;
    figures->min_latency_us = timed ? whole_us(all->min_ns) : -1;
    figures->max_latency_us = timed ? whole_us(all->max_ns) : -1;
    figures->p50_latency_us = timed ? whole_us(histogram_quantile_ns(all, 0.5)) : -1;
    figures->p90_latency_us = timed ? whole_us(histogram_quantile_ns(all, 0.9)) : -1;
    figures->p99_latency_us = timed ? whole_us(histogram_quantile_ns(all, 0.99)) : -1;
    figures->mean_latency_us = timed ? histogram_mean_ns(all) / 1e3 : -1;
    figures->latency_deviation_us = timed ? histogram_deviation_ns(all) / 1e3 : -1;
}

static void derive_transactions(const struct result *result, struct figures *figures)
{
    const struct spec *spec = &result->spec;
    const struct trial *last = &result->trials[result->trial_count - 1];
    figures->transactions_per_second = 1;
    figures->round_trip_us = -1;
    if (spec->pattern == PATTERN_STREAM)
        return;
    figures->transactions_per_second =
        ratio((double)last->ends[END_CLIENT].totals.transactions, seconds_in(last));
    const uint64_t in_flight = spec->pattern == PATTERN_RR ? spec->extra_in_flight + 1 : 1;
    figures->round_trip_us = spec->ends[END_CLIENT].burst_calls
                                 ? figures->mean_latency_us
                                 : ratio(1e6 * (double)in_flight, figures->transactions_per_second);
}

static void derive_iterations(const struct netperf_options *options, const struct result *result,
                              struct figures *figures)
{
    const struct netperf_confidence *goal = &options->confidence;
    struct moments throughput = { 0 };
    struct moments elapsed = { 0 };
    for (size_t i = 0; i < result->trial_count; i++) {
        moments_add(&throughput, throughput_of(options, &result->trials[i]));
        moments_add(&elapsed, seconds_in(&result->trials[i]));
    }
    figures->throughput = throughput.mean;
    figures->elapsed_s = elapsed.mean;
    figures->iterations = (int64_t)result->trial_count;
    figures->confidence_percent = (int64_t)goal->level_percent;
    figures->target_width_percent = goal->wanted ? goal->width_percent : -1;
    figures->width_percent = width_percent(goal, &throughput);
    const double cpu_width = fmax(figures->ends[END_CLIENT].cpu_width_percent,
                                  figures->ends[END_SERVER].cpu_width_percent);
    figures->confident = figures->width_percent <= goal->width_percent &&
                         (goal->result_only || cpu_width <= goal->width_percent);
}

void figures_derive(const struct netperf_options *options, const struct result *result,
                    struct figures *figures)
{
    const struct spec *spec = &result->spec;
    const struct observation *near = &result->trials[result->trial_count - 1].ends[END_CLIENT];
    const bool udp = transport_is_datagram(spec->transport);
    *figures = (struct figures){
        .socket_type = transport_is_datagram(options->test->transport) ? "Datagram" : "Stream",
        .protocol = transports[spec->transport].title,
        .direction = direction_label(spec),
        .throughput_unit = unit_per_second(options->unit),
        .demand_unit = options->unit == 'x' ? "usec/Tran" : "usec/KB",
        .brand = options->brand,
        .uuid = figures->uuid,
        .command_line = figures->command_line,
        .request_bytes = or_else(options->shape.request_bytes, -1),
        .response_bytes = or_else(options->shape.response_bytes, -1),
        .extra_in_flight = (int64_t)spec->extra_in_flight,
        .mss_bytes = udp ? -1 : or_else(near->socket_end.mss_bytes, -1),
    };
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        derive_io(options, result, end, &figures->ends[end]);
        derive_settings(options, result, end, &figures->ends[end]);
        derive_cpu(options, result, end, &figures->ends[end]);
    }
    derive_latency(result, figures);
    derive_transactions(result, figures);
    derive_iterations(options, result, figures);
}
