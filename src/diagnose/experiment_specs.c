#include "diagnose/experiment_specs.h"

#define UDP_BUFFER_BYTES (2 * MIB) /* a receiver that is briefly kept waiting drops none */
#define UDP_LINK_SHARE 0.98        /* the sender's own card must not be what overflows */
#define LONGEST_LIGHT_TCP_NS (3 * NS_PER_S)

#define PACED_FACTOR 1.6 /* a clear gain, and mostly within the hop's rate */
#define PACED_LOSSES 20  /* if spacing makes no difference */
#define LONGEST_PACED_NS (3 * NS_PER_S)

/* A trial's warm-up and window: so many round trips, within bounds that keep a diagnosis brief. */
enum { SLOW_START_ROUND_TRIPS = 14, WINDOW_ROUND_TRIPS = 10 };
enum { MAX_FLOWS_TO_MULTIPLY = 32, MAX_FLOWS = 64 };

uint64_t round_trips_ns(const struct facts *facts, uint64_t count)
{
    return count * min_u64(u64_or(facts->idle_rtt_ns, 0), NS_PER_S);
}

struct experiment_plan short_trial(const struct facts *facts, enum change change, const char *stage)
{
    struct experiment_plan plan = { .change = change, .spec = *facts->spec, .stage = stage };
    plan.spec.count = 0;
    plan.spec.warm_up_ns = known_u64(
        clamp_u64(round_trips_ns(facts, SLOW_START_ROUND_TRIPS), 250 * NS_PER_MS, 2 * NS_PER_S));
    plan.spec.duration_ns =
        clamp_u64(round_trips_ns(facts, WINDOW_ROUND_TRIPS), 600 * NS_PER_MS, 1500 * NS_PER_MS);
    return plan;
}

bool can_try_paced_tcp(const struct facts *facts)
{
    return facts->tcp_stream && !facts->tried[VARY_PACED_TCP] && facts_sender_is_netproof(facts) &&
           facts->asked_bits_per_second <= 0;
}

struct experiment_plan plan_paced_tcp(const struct facts *facts, double bits_per_second)
{
    const double bytes_per_second = PACED_FACTOR * bits_per_second / 8;
    struct experiment_plan plan =
        short_trial(facts, CHANGE_PACED_TCP, "trying evenly spaced packets");
    plan.spec.ends[facts->sender].pacing_bytes_per_second =
        known_u64(max_u64(round_u64(bytes_per_second / (double)facts->spec->streams), 1));
    const double losses_per_second = bytes_per_second * metrics_loss(&facts->test).value /
                                     (double)packet_cost_of(&facts->test.framing).payload_bytes;
    plan.spec.duration_ns = clamp_u64(round_u64(1e9 * PACED_LOSSES / losses_per_second),
                                      plan.spec.duration_ns, LONGEST_PACED_NS);
    return plan;
}

static uint64_t paced_warm_up_ns(const struct facts *facts)
{
    return 150 * NS_PER_MS + round_trips_ns(facts, 1);
}

static struct opt_u64 payload_rate_of(const struct framing *framing, double wire_bits_per_second)
{
    return known_u64(max_u64(round_u64(wire_bits_per_second * wire_efficiency(framing)), 1));
}

static uint64_t sending_ns(const struct framing *framing, double wire_bits_per_second,
                           double packets)
{
    return round_u64(8e9 * packets * (double)packet_cost_of(framing).wire_bytes /
                     wire_bits_per_second);
}

/* Datagrams as large as the test's own packets, which are known to get through. */
static struct framing datagram_framing(const struct facts *facts)
{
    if (!facts->tcp_stream)
        return facts->test.framing;
    struct framing framing = framing_of_path(facts->result, TRANSPORT_UDP);
    const uint64_t packet_bytes =
        min_u64(packet_cost_of(&facts->test.framing).ip_bytes, packet_cost_of(&framing).ip_bytes);
    framing.payload_bytes =
        known_u64(max_u64(excess_u64(packet_bytes, ip_header_bytes(framing.family) +
                                                       transports[TRANSPORT_UDP].header_bytes),
                          SPEC_DATAGRAM_HEADER_BYTES));
    return framing;
}

struct experiment_plan plan_paced_udp(const struct facts *facts, enum end sender,
                                      double bits_per_second, double datagrams)
{
    return plan_smaller_udp(facts, sender, bits_per_second, datagrams, UINT64_MAX);
}

struct experiment_plan plan_smaller_udp(const struct facts *facts, enum end sender,
                                        double bits_per_second, double datagrams,
                                        uint64_t payload_bytes)
{
    struct framing framing = datagram_framing(facts);
    if (payload_bytes < packet_cost_of(&framing).payload_bytes)
        framing.payload_bytes = known_u64(max_u64(payload_bytes, SPEC_DATAGRAM_HEADER_BYTES));
    const struct packet_cost cost = packet_cost_of(&framing);
    struct experiment_plan plan = { .change = CHANGE_PACED_UDP,
                                    .spec = spec_default(),
                                    .stage = "trying paced UDP" };
    struct spec *spec = &plan.spec;
    spec->transport = TRANSPORT_UDP;
    spec->engine = facts->spec->engine;
    spec->direction = sender == END_CLIENT ? DIRECTION_FORWARD : DIRECTION_REVERSE;
    spec->rate_bits_per_second = payload_rate_of(&framing, bits_per_second);
    spec->warm_up_ns = known_u64(paced_warm_up_ns(facts));
    spec->duration_ns = clamp_u64(sending_ns(&framing, bits_per_second, datagrams), 400 * NS_PER_MS,
                                  2500 * NS_PER_MS);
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

struct experiment_plan plan_light_tcp(const struct facts *facts, double bits_per_second,
                                      double segments, uint64_t payload_bytes)
{
    struct framing framing = facts->test.framing;
    framing.payload_bytes =
        known_u64(min_u64(payload_bytes, packet_cost_of(&framing).payload_bytes));
    struct experiment_plan plan = short_trial(facts, CHANGE_PACED_TCP, "trying light TCP");
    struct spec *const spec = &plan.spec;
    spec->rate_bits_per_second = payload_rate_of(&framing, bits_per_second);
    spec->warm_up_ns = known_u64(paced_warm_up_ns(facts));
    spec->duration_ns = clamp_u64(sending_ns(&framing, bits_per_second, segments),
                                  spec->duration_ns, LONGEST_LIGHT_TCP_NS);
    spec->ends[facts->sender].send_bytes = framing.payload_bytes;
    spec->ends[facts->sender].no_delay = true;
    return plan;
}

double udp_limit_bits_per_second(const struct facts *facts)
{
    const double link = facts->link_source == CEILING_UNKNOWN
                            ? INFINITY
                            : UDP_LINK_SHARE * facts->link_bits_per_second;
    const double asked = facts->asked_bits_per_second / facts->test.efficiency;
    return asked > 0 ? fmin(link, asked) : link;
}

double udp_room_bits_per_second(const struct facts *facts)
{
    return fmin(facts->ramp.top_bits_per_second, udp_limit_bits_per_second(facts));
}

bool can_try_more_flows(const struct facts *facts)
{
    return facts->tcp_stream && facts->spec->streams <= MAX_FLOWS_TO_MULTIPLY;
}

enum choice choose_flow_count(const struct facts *facts, uint64_t count,
                              struct experiment_plan *plan)
{
    if (!can_try_more_flows(facts) || facts->tried[VARY_MORE_FLOWS])
        return CHOICE_PASS;
    *plan = short_trial(facts, CHANGE_MORE_FLOWS, "trying more flows");
    plan->spec.streams = min_u64(count, MAX_FLOWS);
    return CHOICE_RUN;
}

enum choice choose_more_flows(const struct facts *facts, struct experiment_plan *plan)
{
    return choose_flow_count(facts, MORE_FLOWS_FACTOR * facts->spec->streams, plan);
}
