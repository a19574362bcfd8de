#include "diagnose/experiment_specs.h"

#include "diagnose/symptoms.h"

#define MIN_BUFFER_BYTES (256 * KIB)
#define MAX_BUFFER_BYTES (64 * MIB)
#define UNKNOWN_PATH_BUFFER_BYTES (4 * MIB)
#define UDP_BUFFER_BYTES (2 * MIB)

enum { FLOW_FACTOR = 4, MAX_FLOWS = 64, UDP_HEADER_BYTES = 8, SLOW_START_ROUND_TRIPS = 14 };

static uint64_t round_trips_ns(const struct facts *facts, uint64_t count)
{
    return count * min_u64(u64_or(facts->idle_rtt_ns, 0), NS_PER_S);
}

static struct experiment_plan short_trial(const struct facts *facts, enum change change,
                                          const char *stage)
{
    struct experiment_plan plan = { .change = change, .spec = *facts->spec, .stage = stage };
    plan.spec.count = 0;
    plan.spec.warm_up_ns = known_u64(
        clamp_u64(round_trips_ns(facts, SLOW_START_ROUND_TRIPS), 250 * NS_PER_MS, 2 * NS_PER_S));
    plan.spec.duration_ns = clamp_u64(round_trips_ns(facts, 10), 600 * NS_PER_MS, 1500 * NS_PER_MS);
    return plan;
}

/* Some systems refuse a size above their limit, where others cut it down. */
static struct opt_u64 larger_size(const struct facts *facts, enum buffer buffer)
{
    const struct buffer_limits *limits = &facts->result->hosts[buffer_end(facts, buffer)].limits;
    const double bdp_bytes = facts_bdp_bytes(facts) / (double)facts->spec->streams;
    const double wanted = fmax(bdp_bytes > 0 ? 2 * bdp_bytes : (double)UNKNOWN_PATH_BUFFER_BYTES,
                               4 * facts_flight_bytes(facts));
    uint64_t bytes = MIN_BUFFER_BYTES;
    while ((double)bytes < wanted && bytes < MAX_BUFFER_BYTES)
        bytes *= 2;
    return known_u64(min_u64(
        bytes,
        u64_or(buffer == BUFFER_SEND ? limits->send_max_bytes : limits->receive_max_bytes, bytes)));
}

struct experiment_plan plan_larger_buffer(const struct facts *facts, enum variation variation)
{
    const char *stage = variation == VARY_SEND_BUFFER      ? "trying a larger send buffer"
                        : variation == VARY_RECEIVE_BUFFER ? "trying a larger receive buffer"
                                                           : "trying larger buffers";
    struct experiment_plan plan = short_trial(facts, CHANGE_LARGER_BUFFER, stage);
    if (variation != VARY_RECEIVE_BUFFER)
        plan.spec.ends[facts->sender].send_buffer_bytes = larger_size(facts, BUFFER_SEND);
    if (variation != VARY_SEND_BUFFER)
        plan.spec.ends[facts->receiver].receive_buffer_bytes = larger_size(facts, BUFFER_RECEIVE);
    return plan;
}

struct experiment_plan plan_more_flows(const struct facts *facts)
{
    struct experiment_plan plan = short_trial(facts, CHANGE_MORE_FLOWS, "trying more flows");
    plan.spec.streams =
        max_u64(min_u64(FLOW_FACTOR * plan.spec.streams, MAX_FLOWS), plan.spec.streams);
    return plan;
}

struct experiment_plan plan_larger_messages(const struct facts *facts)
{
    struct experiment_plan plan =
        short_trial(facts, CHANGE_LARGER_MESSAGES, "trying larger messages");
    for (size_t end = 0; end < END_COUNT; end++) {
        plan.spec.ends[end].send_bytes = UNKNOWN_U64;
        plan.spec.ends[end].receive_bytes = UNKNOWN_U64;
    }
    return plan;
}

struct experiment_plan plan_smaller_packets(const struct facts *facts, uint64_t packet_bytes)
{
    struct experiment_plan plan =
        short_trial(facts, CHANGE_SMALLER_PACKETS, "searching for the path's MTU");
    const uint64_t after_ip_bytes = packet_bytes - ip_header_bytes(facts->result->family);
    plan.spec.streams = 1;
    plan.spec.direction = facts->sender == END_CLIENT ? DIRECTION_FORWARD : DIRECTION_REVERSE;
    plan.spec.warm_up_ns = known_u64(0);
    plan.spec.duration_ns = 150 * NS_PER_MS + round_trips_ns(facts, 2);
    if (facts->tcp_stream) {
        for (size_t end = 0; end < END_COUNT; end++)
            plan.spec.ends[end].mss_bytes = known_u64(after_ip_bytes - TCP_HEADER_BYTES);
    } else {
        plan.spec.ends[facts->sender].send_bytes = known_u64(after_ip_bytes - UDP_HEADER_BYTES);
        plan.spec.rate_bits_per_second = known_u64(1000000);
    }
    return plan;
}

/* Datagrams as large as the test's own packets, which are known to get through. */
static struct framing datagram_framing(const struct facts *facts)
{
    if (!facts->tcp_stream)
        return facts->test.framing;
    struct framing framing = framing_of_path(facts->result, TRANSPORT_UDP);
    const uint64_t packet_bytes =
        min_u64(packet_cost_of(&facts->test.framing).ip_bytes, packet_cost_of(&framing).ip_bytes);
    framing.payload_bytes = known_u64(
        max_u64(excess_u64(packet_bytes, ip_header_bytes(framing.family) + UDP_HEADER_BYTES),
                SPEC_DATAGRAM_HEADER_BYTES));
    return framing;
}

struct experiment_plan plan_paced_udp(const struct facts *facts, enum end sender,
                                      double bits_per_second, double datagrams)
{
    const struct framing framing = datagram_framing(facts);
    const struct packet_cost cost = packet_cost_of(&framing);
    const double sending_ns = 1e9 * datagrams * 8 * (double)cost.wire_bytes / bits_per_second;
    struct experiment_plan plan = { .change = CHANGE_PACED_UDP,
                                    .spec = spec_default(),
                                    .stage = "trying paced UDP" };
    struct spec *spec = &plan.spec;
    spec->transport = TRANSPORT_UDP;
    spec->engine = facts->spec->engine;
    spec->direction = sender == END_CLIENT ? DIRECTION_FORWARD : DIRECTION_REVERSE;
    spec->rate_bits_per_second =
        known_u64(max_u64(round_u64(bits_per_second * wire_efficiency(&framing)), 1));
    spec->warm_up_ns = known_u64(150 * NS_PER_MS + round_trips_ns(facts, 1));
    spec->duration_ns = clamp_u64(round_u64(sending_ns), 400 * NS_PER_MS, 2500 * NS_PER_MS);
    for (size_t end = 0; end < END_COUNT; end++) {
        const struct opt_u64 most_bytes = facts->result->hosts[end].limits.receive_max_bytes;
        spec->ends[end].send_bytes = known_u64(cost.payload_bytes);
        spec->ends[end].tos = facts->spec->ends[end].tos;
        spec->ends[end].cpu = facts->spec->ends[end].cpu;
        if (most_bytes.known)
            spec->ends[end].receive_buffer_bytes =
                known_u64(min_u64(most_bytes.value, UDP_BUFFER_BYTES));
    }
    return plan;
}

struct experiment_plan plan_both_ways(const struct facts *facts, double bits_per_second)
{
    struct experiment_plan plan = plan_paced_udp(facts, facts->sender, bits_per_second, 0);
    plan.change = CHANGE_BOTH_WAYS;
    plan.stage = "trying both ways at once";
    plan.spec.direction = DIRECTION_BOTH;
    return plan;
}
