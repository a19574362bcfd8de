#include "diagnose/facts.h"

#include "diagnose/bottleneck.h"
#include "diagnose/host_evidence.h"
#include "model/multipath.h"

/* The handshake and a token get through where data does not. */
#define LONGEST_PACKET_NS 12e6 /* a slower flow has been held back by something else */
#define TRICKLE_BYTES 256
#define UNKNOWN_JITTER_RTT_SHARE 0.25 /* a radio link adds that much to a mean delay */

static enum end sender_of(const struct result *result)
{
    const struct spec *spec = &result->spec;
    if (spec->pattern != PATTERN_STREAM)
        return spec->response_bytes > spec->request_bytes ? END_SERVER : END_CLIENT;
    if (spec->direction != DIRECTION_BOTH)
        return spec->direction == DIRECTION_REVERSE ? END_SERVER : END_CLIENT;
    const struct flow_metrics out =
        metrics_of(result, spec, result->trials, result->trial_count, END_CLIENT);
    const struct flow_metrics back =
        metrics_of(result, spec, result->trials, result->trial_count, END_SERVER);
    return back.known && back.bits_per_second < out.bits_per_second ? END_SERVER : END_CLIENT;
}

/* The kernel's own timing, of a handshake at least, has no wait for a busy host in it. */
static struct opt_u64 idle_rtt_of(const struct result *result, enum end sender)
{
    uint64_t least_ns = UINT64_MAX;
    bool timed_by_kernel = false;
    for (size_t i = 0; i < result->trial_count; i++) {
        const struct trial *trial = &result->trials[i];
        const uint64_t tcp_ns =
            u64_or(trial->ends[sender].tcp.min_rtt_ns,
                   u64_or(trial->ends[other_end(sender)].tcp.min_rtt_ns, UINT64_MAX));
        timed_by_kernel |= tcp_ns < UINT64_MAX;
        least_ns =
            min_u64(least_ns, min_u64(u64_or(trial->delays.idle_rtt_ns, UINT64_MAX), tcp_ns));
    }
    /* Without the kernel's timing, one stall can have delayed a short test's only echo. */
    for (size_t i = 0; i < result->experiment_count && !timed_by_kernel; i++)
        least_ns =
            min_u64(least_ns, u64_or(result->experiments[i].trial.delays.idle_rtt_ns, UINT64_MAX));
    return least_ns < UINT64_MAX ? known_u64(least_ns) : result->criteria.rtt_ns;
}

/* A shaper counts a frame from its Ethernet header, without checksum, preamble or gap. */
static double shaper_on_the_wire(const struct link *link, const struct spec *spec,
                                 const struct framing *framing)
{
    const struct packet_cost cost = packet_cost_of(framing);
    const uint64_t header_bytes =
        ETHERNET_HEADER_BYTES + u64_or(link->shaper_overhead_bytes, 0) +
        (link->tunnel.kind[0] && !link->tunnel.shaped_inside ? framing->tunnel_bytes : 0);
    return (double)shaper_limit_bits_per_second(link, spec) * (double)cost.wire_bytes /
           (double)(cost.ip_bytes + cost.frames * header_bytes);
}

static void lower_link(struct facts *facts, double bits_per_second, enum ceiling_source source)
{
    if (bits_per_second > 0 &&
        (facts->link_source == CEILING_UNKNOWN || bits_per_second < facts->link_bits_per_second)) {
        facts->link_bits_per_second = bits_per_second;
        facts->link_source = source;
    }
}

static bool may_be_routed(const struct link *link)
{
    return link->peer_on_link == ANSWER_NO ||
           (link->tunnel.kind[0] && link->peer_on_link != ANSWER_YES);
}

static void find_single_link(struct facts *facts)
{
    const struct result *result = facts->result;
    const struct host *hosts = result->hosts;
    facts->shaper_bits_per_second =
        shaper_on_the_wire(&hosts[facts->sender].link, facts->spec, &facts->test.framing);
    facts->routed =
        may_be_routed(&hosts[END_CLIENT].link) || may_be_routed(&hosts[END_SERVER].link);
    lower_link(facts, (double)u64_or(result->criteria.link_bits_per_second, 0), CEILING_STATED);
    if (facts->link_source == CEILING_STATED)
        return;
    for (enum end end = END_CLIENT; end <= END_SERVER; end++)
        lower_link(
            facts,
            card_bits_per_second(&hosts[end].link, facts->spec->streams, end == facts->sender),
            CEILING_INTERFACE);
    lower_link(facts, facts->shaper_bits_per_second, CEILING_SHAPER);
}

static bool took_several_routes(const struct result *result)
{
    for (size_t i = 0; i < result->trial_count; i++)
        if (multipath_of(&result->trials[i].ends[END_CLIENT]).busy_route_count > 1)
            return true;
    return false;
}

/* The cards that subflows used add up at each end. A subflow may be bound to another card than its
 * route names, so a rate above that sum shows only that the ceiling is not known. */
static void find_link_of_routes(struct facts *facts)
{
    const struct result *result = facts->result;
    lower_link(facts, (double)u64_or(result->criteria.link_bits_per_second, 0), CEILING_STATED);
    for (size_t end = 0; end < END_COUNT && facts->link_source != CEILING_STATED; end++) {
        double most = 0;
        for (size_t i = 0; i < result->trial_count; i++)
            most = fmax(most, multipath_of(&result->trials[i].ends[end]).cards_bits_per_second);
        lower_link(facts, most, CEILING_INTERFACE);
    }
    if (facts->test.wire_bits_per_second > PLAUSIBLE_SHARE * facts->link_bits_per_second) {
        facts->link_bits_per_second = 0;
        facts->link_source = CEILING_UNKNOWN;
    }
}

static void find_link(struct facts *facts)
{
    facts->several_routes = took_several_routes(facts->result);
    if (facts->several_routes)
        find_link_of_routes(facts);
    else
        find_single_link(facts);
}

double facts_link_from(const struct facts *facts, enum end sender)
{
    struct facts turned = {
        .result = facts->result, .spec = facts->spec, .sender = sender, .test = facts->test
    };
    find_link(&turned);
    return turned.link_bits_per_second;
}

static bool differs(struct opt_u64 a, struct opt_u64 b)
{
    return u64_or(a, 0) != u64_or(b, 0);
}

static enum variation variation_of(const struct facts *facts, const struct experiment *experiment)
{
    const struct end_spec *before = facts->spec->ends, *after = experiment->spec.ends;
    switch (experiment->change) {
    case CHANGE_MORE_FLOWS:
        return VARY_MORE_FLOWS;
    case CHANGE_LARGER_MESSAGES:
        return VARY_LARGER_MESSAGES;
    case CHANGE_PACED_TCP:
        return VARY_PACED_TCP;
    case CHANGE_BOTH_WAYS:
        return VARY_BOTH_WAYS;
    case CHANGE_SPREAD_LOAD:
        return VARY_SPREAD_LOAD;
    case CHANGE_BURSTS:
        return VARY_BURSTS;
    case CHANGE_MANY_PATHS:
        return transport_is_stream(experiment->spec.transport) ? VARY_MANY_TCP_PATHS
                                                               : VARY_MANY_PATHS;
    case CHANGE_LARGER_BUFFER:
        if (!differs(before[facts->sender].send_buffer_bytes,
                     after[facts->sender].send_buffer_bytes))
            return VARY_RECEIVE_BUFFER;
        return differs(before[facts->receiver].receive_buffer_bytes,
                       after[facts->receiver].receive_buffer_bytes)
                   ? VARY_BOTH_BUFFERS
                   : VARY_SEND_BUFFER;
    default:
        return VARY_COUNT;
    }
}

uint64_t packet_bytes_of(const struct result *result, const struct spec *spec, enum end sender)
{
    if (transport_is_stream(spec->transport))
        return u64_or(spec->ends[END_CLIENT].mss_bytes, 0) + ip_header_bytes(result->family) +
               TCP_HEADER_BYTES;
    const struct framing framing = framing_of_trial(result, spec, NULL, sender);
    return packet_cost_of(&framing).ip_bytes;
}

static bool nothing_reached(const struct trial *trial, enum end receiver, uint64_t streams)
{
    const struct observation *from = &trial->ends[other_end(receiver)],
                             *to = &trial->ends[receiver];
    const uint64_t bytes =
        to->elapsed_ns ? to->totals.received_bytes : u64_or(from->tcp.acked_bytes, 0);
    return bytes <= TRICKLE_BYTES * streams &&
           f64_or(trial_bits_per_second_to(trial, receiver), 0) * seconds_of(observed_ns(from)) <=
               8.0 * TRICKLE_BYTES * (double)streams;
}

static void add_size(struct facts *facts, const struct experiment *experiment)
{
    struct size_search *sizes = &facts->sizes;
    const uint64_t bytes = packet_bytes_of(facts->result, &experiment->spec, facts->sender);
    sizes->attempts++;
    if (experiment->trial.status != TRIAL_COMPLETE)
        sizes->refused = true;
    else if (!nothing_reached(&experiment->trial, facts->receiver, experiment->spec.streams))
        sizes->passed_bytes = max_u64(sizes->passed_bytes, bytes);
    else if (sizes->vanished_bytes == 0 || bytes < sizes->vanished_bytes)
        sizes->vanished_bytes = bytes;
}

static void add_experiment(struct facts *facts, const struct experiment *experiment)
{
    if (experiment->change == CHANGE_RATE_SEARCH)
        facts->asked_bits_per_second = 0;
    if (experiment->change == CHANGE_SMALLER_PACKETS)
        add_size(facts, experiment);
    const enum variation variation = variation_of(facts, experiment);
    if (variation == VARY_COUNT)
        return;
    facts->tried[variation] = true;
    facts->with[variation] = metrics_of_experiment(facts->result, experiment, facts->sender);
    if (variation == VARY_BOTH_WAYS)
        facts->both_ways_back = metrics_of_experiment(facts->result, experiment, facts->receiver);
    else if (variation < VARY_BOTH_WAYS)
        facts->best_bits_per_second =
            fmax(facts->best_bits_per_second, facts->with[variation].wire_bits_per_second);
}

struct facts facts_of(const struct result *result)
{
    const struct spec *spec = &result->spec;
    const enum end sender = sender_of(result);
    struct facts facts = {
        .result = result,
        .spec = spec,
        .sender = sender,
        .receiver = other_end(sender),
        .tcp_stream = spec->pattern == PATTERN_STREAM && transport_is_stream(spec->transport),
        .idle_rtt_ns = idle_rtt_of(result, sender),
        .asked_bits_per_second = (double)u64_or(spec->rate_bits_per_second, 0),
        .test = metrics_of(result, spec, result->trials, result->trial_count, sender),
    };
    if (!facts.test.known) {
        facts.test.framing = framing_of_trial(result, spec, NULL, sender);
        facts.test.efficiency = wire_efficiency(&facts.test.framing);
    }
    facts.ramp = ramp_of(result, sender, &facts.test);
    facts.return_ramp =
        ramp_of(result, facts.receiver, &(struct flow_metrics){ .framing = facts.test.framing });
    facts.nothing_arrived = facts.test.known && spec->pattern == PATTERN_STREAM &&
                            nothing_reached(facts.test.last, facts.receiver, spec->streams) &&
                            facts.test.best_bits_per_second < 8.0 * TRICKLE_BYTES;
    facts.best_bits_per_second = facts.test.wire_bits_per_second;
    find_link(&facts);
    for (size_t i = 0; i < result->experiment_count; i++)
        add_experiment(&facts, &result->experiments[i]);
    find_bottleneck(&facts);
    return facts;
}

double facts_path_bits_per_second(const struct facts *facts)
{
    const bool estimated = facts_hop_is_narrow(facts) || facts->link_source == CEILING_UNKNOWN;
    return estimated ? facts->capacity_bits_per_second : facts->link_bits_per_second;
}

bool facts_only_cards_tell(const struct facts *facts)
{
    return facts->routed && facts->link_source != CEILING_STATED &&
           facts->capacity_bits_per_second <= 0;
}

bool facts_sender_is_netproof(const struct facts *facts)
{
    return facts->sender == END_CLIENT || !facts->result->stock_server;
}

double facts_other_bits_per_second(const struct facts *facts, enum end *end)
{
    const double out = f64_or(facts->test.other_bits_per_second[facts->sender], 0);
    const double in = f64_or(facts->test.other_bits_per_second[facts->receiver], 0);
    /* Traffic from one host to the other shows at both, and belongs to the one that sends it. */
    const bool at_receiver = in > LARGE_GAIN * out;
    if (end)
        *end = at_receiver ? facts->receiver : facts->sender;
    return at_receiver ? in : out;
}

bool facts_hop_is_narrow(const struct facts *facts)
{
    return facts->capacity_bits_per_second > 0 &&
           facts->capacity_bits_per_second < HEALTHY_SHARE * facts->link_bits_per_second;
}

double facts_jitter_ns(const struct facts *facts)
{
    return facts->ramp.light_steps > 0
               ? facts->ramp.jitter_ns
               : UNKNOWN_JITTER_RTT_SHARE * (double)u64_or(facts->idle_rtt_ns, 0);
}

bool facts_queue_stands(const struct facts *facts, const struct flow_metrics *metrics)
{
    const double idle_ns = (double)u64_or(facts->idle_rtt_ns, 0);
    /* Less than a packet is no queue, and on a slow path a packet takes milliseconds. */
    const double least_ns = fmax(fmin(metrics_packet_ns(metrics), LONGEST_PACKET_NS),
                                 fmax(QUEUE_MIN_NS, QUEUE_MIN_RTT_SHARE * idle_ns));
    /* Where UDP has not shown the jitter, the unloaded way back shows it. */
    const double jitter_ns = facts->ramp.light_steps > 0 || facts->spec->direction == DIRECTION_BOTH
                                 ? 2 * facts->ramp.jitter_ns
                                 : f64_or(metrics->return_queue_ns, 0);
    return f64_or(metrics->queue_ns, 0) >= jitter_ns + least_ns;
}

bool facts_queue_ahead(const struct facts *facts, const struct flow_metrics *metrics)
{
    return facts_queue_stands(facts, metrics) && facts->spec->direction != DIRECTION_BOTH &&
           f64_or(metrics->return_queue_ns, 0) < f64_or(metrics->queue_ns, 0);
}

size_t facts_attempts(const struct facts *facts, enum change change)
{
    size_t count = 0;
    for (size_t i = 0; i < facts->result->experiment_count; i++)
        count += facts->result->experiments[i].change == change;
    return count;
}

double facts_gain(const struct facts *facts, enum variation variation)
{
    const double before = facts->test.best_bits_per_second;
    return before > 0 ? facts->with[variation].bits_per_second / before : 0;
}

double facts_bdp_bytes(const struct facts *facts)
{
    return facts_path_bits_per_second(facts) * facts->test.efficiency / 8 *
           seconds_of(u64_or(facts->idle_rtt_ns, 0));
}

double facts_flight_bytes(const struct facts *facts)
{
    const double rtt_ns =
        fmax(f64_or(facts->test.rtt_ns, 0), (double)u64_or(facts->idle_rtt_ns, 0));
    return facts->test.bits_per_second / 8 * rtt_ns / 1e9 /
           (double)max_u64(facts->spec->streams, 1);
}

uint64_t facts_largest_packet_bytes(const struct facts *facts)
{
    struct framing full = facts->test.framing;
    if (packet_cost_of(&full).frames > 1)
        full.payload_bytes = UNKNOWN_U64;
    return packet_cost_of(&full).ip_bytes;
}
