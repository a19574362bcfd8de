/* A result in netperf's own terms: its formulas, and its placeholders for what is unknown. */
#ifndef NETPROOF_CMD_NETPERF_FIGURES_H
#define NETPROOF_CMD_NETPERF_FIGURES_H

#include "cmd/netperf/options.h"

struct io_figures {
    int64_t buffer_requested_bytes;
    int64_t buffer_initial_bytes;
    int64_t buffer_final_bytes;
    int64_t call_bytes;
    int64_t calls;
    int64_t bytes;
    int64_t alignment_bytes;
    int64_t offset_bytes;
    int64_t width;
    double bytes_per_call;
    double throughput;
};

struct end_figures {
    struct io_figures send;
    struct io_figures receive;
    int64_t moved_bytes;
    int64_t failed_sends;
    int64_t retransmissions;
    int64_t no_delay;
    int64_t cork;
    int64_t interval_us;
    int64_t burst_calls;
    int64_t priority;
    int64_t tos;
    const char *congestion;
    const char *fill_file;
    const char *host;
    int64_t port;
    int64_t family;

    const char *cpu_method;
    double cpu_percent;
    double user_percent;
    double system_percent;
    double iowait_percent;
    double irq_percent;
    double softirq_percent;
    double peak_percent;
    double cpu_width_percent;
    double service_demand_us;
    int64_t peak_cpu;
    int64_t cpu_count;
    int64_t cpu_bound;
};

/* Texts point into the options and the result. Throughputs are in the unit of -f. */
struct figures {
    struct end_figures ends[END_COUNT];
    const char *socket_type;
    const char *protocol;
    const char *direction;
    const char *throughput_unit;
    const char *demand_unit;
    const char *brand; /* NULL without -B */
    const char *uuid;
    const char *command_line;
    double elapsed_s;
    double throughput;
    double transactions_per_second;
    double round_trip_us;
    int64_t request_bytes;
    int64_t response_bytes;
    int64_t extra_in_flight;
    int64_t mss_bytes;

    int64_t confidence_percent;
    int64_t iterations;
    double target_width_percent;
    double width_percent;
    bool confident;

    struct histogram latency; /* of all iterations */
    int64_t min_latency_us;
    int64_t max_latency_us;
    int64_t p50_latency_us;
    int64_t p90_latency_us;
    int64_t p99_latency_us;
    double mean_latency_us;
    double latency_deviation_us;
};

/* The result's trials are the iterations, of which there must be one at least. Leaves `uuid` and
 * `command_line` alone. */
void figures_derive(const struct netperf_options *options, const struct result *result,
                    struct figures *figures);

/* "10^6bits", and the same with "/s". */
const char *unit_label(char unit);
const char *unit_per_second(char unit);
/* `unit` must be one of bytes or bits. */
double unit_rate(char unit, double bytes, double seconds);
const char *direction_label(const struct spec *spec);

#endif
