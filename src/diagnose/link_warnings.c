/* What is wrong with a link or worth knowing about it, whatever the verdict. */
#include "diagnose/rule.h"

#define BLOAT_MIN_NS 75e6
#define GROWING_BLOAT_MIN_NS 22e6
#define GROWING_BLOAT_MIN_BYTES 80e3
#define SMALL_MTU_BYTES 1400

/* The speed that a card could be expected to run at, going by what it and its peer offer. */
static uint64_t expected_speed(const struct facts *facts, enum end end)
{
    const struct link *link = link_at(facts, end);
    if (link->supported_bits_per_second.known)
        return link->supported_bits_per_second.value;
    if (link->partner_bits_per_second.known)
        return link->partner_bits_per_second.value;
    return facts->routed ? 0 : u64_or(link_at(facts, other_end(end))->bits_per_second, 0);
}

bool warn_link_speed(const struct facts *facts, struct finding *finding)
{
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        const struct link *link = link_at(facts, end);
        if (!link->bits_per_second.known ||
            link->bits_per_second.value >= expected_speed(facts, end))
            continue;
        finding->end = end;
        HEADLINE(finding, "The card in %s runs at only %s", host_name(facts, end),
                 RATE(link->bits_per_second.value));
        if (link->supported_bits_per_second.known)
            add_evidence(finding, "It supports %s.", RATE(link->supported_bits_per_second.value));
        if (link->partner_bits_per_second.known)
            add_evidence(finding, "The port at the other end of its cable offers %s.",
                         RATE(link->partner_bits_per_second.value));
        if (!finding->evidence[0])
            add_evidence(finding, "The card in %s, on the same subnet, runs at %s.",
                         host_name(facts, other_end(end)), RATE(expected_speed(facts, end)));
        add_advice(finding, "Check the cable and the switch port, then negotiate again.");
        advise(finding, facts->result, end, REMEDY_NEGOTIATE, 0);
        return true;
    }
    return false;
}

bool warn_half_duplex(const struct facts *facts, struct finding *finding)
{
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        if (link_at(facts, end)->duplex != DUPLEX_MODE_HALF)
            continue;
        finding->end = end;
        finding->confidence = CONFIDENCE_POSSIBLE;
        HEADLINE(finding, "The card in %s runs half duplex", host_name(facts, end));
        add_evidence(
            finding,
            "A card falls back to that when the switch port is fixed and does not negotiate.");
        advise(finding, facts->result, end, REMEDY_NEGOTIATE, 0);
        return true;
    }
    return false;
}

bool warn_link_errors(const struct facts *facts, struct finding *finding)
{
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        const uint64_t received =
            max_u64(COUNTED(facts, end, receive_errors), COUNTED(facts, end, crc_errors));
        const uint64_t sent = COUNTED(facts, end, send_errors);
        if (received + sent == 0)
            continue;
        finding->end = finding->evidence[0] ? END_PATH : end;
        add_evidence(finding, "%s on %s counted %s errors in receiving and %s in sending.",
                     link_at(facts, end)->device, host_name(facts, end), COUNT(received),
                     COUNT(sent));
        if (!finding->advice[0])
            add_advice(finding, "Replace the cable or the optic, or try another port.");
        advise(finding, facts->result, end, REMEDY_SHOW_ERRORS, 0);
    }
    HEADLINE(finding, "Frames were damaged during the test");
    return finding->evidence[0] != '\0';
}

/* A full queue drops in bursts, when the sender probes for more. Random loss falls evenly, so the
 * counts in the sampled intervals vary no more than a Poisson process's. */
static bool resends_evenly(const struct facts *facts)
{
    const double loss = f64_or(metrics_loss(&facts->test), 0);
    const double segment_bytes = (double)packet_cost_of(&facts->test.framing).payload_bytes;
    double intervals = 0, dispersion = 0;
    for (size_t t = 0; t < facts->result->trial_count; t++) {
        const struct observation *from = &facts->result->trials[t].ends[facts->sender];
        for (size_t i = 1; i < from->sample_count; i++) {
            const struct sample *start = &from->samples[i - 1], *end = &from->samples[i];
            const struct opt_u64 again =
                counter_delta(start->retransmitted_segments, end->retransmitted_segments);
            const double expected = loss * facts->test.bits_per_second / 8 / segment_bytes *
                                    seconds_of(excess_u64(end->at_ns, start->at_ns));
            if (!again.known || expected <= 0 || !sample_is_steady(from, start) ||
                !sample_is_steady(from, end))
                continue;
            intervals++;
            dispersion += pow((double)again.value - expected, 2) / expected;
        }
    }
    /* Light random loss is mixed with the odd overflow. Heavy loss would drown that. */
    const double most = loss < 0.02 ? 3 : 1.7;
    return intervals >= 10 && dispersion / intervals > 0.4 && dispersion / intervals < most;
}

/* A sender that backs off on loss can keep a queue standing only if that queue is what drops. Any
 * sender with a small window overflows it every few round trips. */
static bool is_a_sawtooth(const struct facts *facts)
{
    const double window =
        facts_flight_bytes(facts) / (double)packet_cost_of(&facts->test.framing).payload_bytes;
    const bool rare = f64_or(metrics_loss(&facts->test), 0) * window * window < 6;
    return (backs_off_on_loss(facts) || rare) && facts_queue_stands(facts, &facts->test);
}

/* Each lone loss leaves many segments to arrive out of order. A queue drops runs of them. */
static bool loses_singly(const struct facts *facts)
{
    struct opt_u64 out_of_order = UNKNOWN_U64, again = UNKNOWN_U64;
    for (size_t i = 0; i < facts->result->trial_count; i++) {
        const struct observation *ends = facts->result->trials[i].ends;
        out_of_order = opt_sum(out_of_order, ends[facts->receiver].tcp.out_of_order_segments);
        again = opt_sum(again, ends[facts->sender].tcp.retransmitted_segments);
    }
    const double per_loss = f64_or(opt_ratio(out_of_order, again), INFINITY);
    return per_loss >= fmin(5.5, 0.5 / f64_or(metrics_loss(&facts->test), 1));
}

bool warn_loss(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *test = &facts->test;
    const double in_hosts = f64_or(test->sender_drops, 0) + f64_or(test->receiver_drops, 0);
    const double on_path = fmax(f64_or(test->lost, 0) - in_hosts, 0);
    const bool udp = transport_is_datagram(facts->spec->transport);
    const bool had_room = f64_or(test->offered_bits_per_second, 0) / test->efficiency <
                          0.95 * facts_path_bits_per_second(facts);
    const bool udp_is_clean =
        facts->ramp.light_steps > 0 && facts->ramp.least_loss < on_path / test->packets;
    if (shows_collides(facts) || shows_policed(facts))
        return false;
    if (ramp_loses_at_random(&facts->ramp) && ramp_loss(&facts->ramp) >= NOTABLE_LOSS) {
        HEADLINE(finding, "The path loses %s of its packets", PERCENT(ramp_loss(&facts->ramp)));
        add_evidence(finding, "Paced UDP lost them at rates that the path had room for.");
    } else if (on_path >= 20 && on_path >= NOTABLE_LOSS * test->packets &&
               (udp ? had_room
                    : resends_evenly(facts) && loses_singly(facts) && !is_a_sawtooth(facts) &&
                          !udp_is_clean)) {
        HEADLINE(finding, "The path loses %s of its packets", PERCENT(on_path / test->packets));
        add_evidence(finding, "%s of %s were lost between the hosts, %s.", COUNT(on_path),
                     COUNT(test->packets),
                     udp ? "at a rate that the link has room for"
                         : "evenly, and not in the bursts of a full queue");
    } else {
        return false;
    }
    add_advice(finding, "A TCP that backs off on loss will be slower here. Compare the error "
                        "counters along the path.");
    advise(finding, facts->result, facts->receiver, REMEDY_SHOW_ERRORS, 0);
    return true;
}

/* CUBIC takes seconds to fill a deep queue, so a short trial sees one that grows and never drops.
 */
static bool queue_has_no_bottom(const struct facts *facts)
{
    const struct flow_metrics *test = &facts->test;
    const double queue_ns = f64_or(test->queue_ns, 0);
    if (!facts->tcp_stream ||
        queue_ns < fmax(GROWING_BLOAT_MIN_NS, 4 * (double)u64_or(facts->idle_rtt_ns, 0)) ||
        test->wire_bits_per_second / 8 * queue_ns / 1e9 < GROWING_BLOAT_MIN_BYTES)
        return false;
    const struct tcp_state *at_end = &test->last->ends[facts->sender].tcp;
    return u64_or(at_end->retransmitted_segments, 1) == 0 &&
           (double)u64_or(at_end->rtt_ns, 0) > 1.1 * test->rtt_ns.value;
}

bool warn_bufferbloat(const struct facts *facts, struct finding *finding)
{
    const double idle_ns = (double)u64_or(facts->idle_rtt_ns, 0);
    const double queue_ns = f64_or(facts->test.queue_ns, 0);
    const bool deep = queue_ns >= fmax(BLOAT_MIN_NS, 2 * idle_ns);
    if (facts->spec->pattern != PATTERN_STREAM || !(deep || queue_has_no_bottom(facts)) ||
        shows_cpu_bound(facts) != END_PATH)
        return false;
    HEADLINE(finding, "A deep queue delays everything else while the link is busy");
    add_evidence(finding, "The round trip grew from %s to %s, which is %s of queue.", TIME(idle_ns),
                 TIME(idle_ns + queue_ns),
                 BYTES(facts->test.wire_bits_per_second / 8 * queue_ns / 1e9));
    if (!deep) {
        finding->confidence = CONFIDENCE_POSSIBLE;
        add_evidence(
            finding,
            "It was still growing, with nothing dropped: `--time 5` shows how deep it is.");
    }
    add_advice(finding,
               "Use fq_codel or CAKE at the slowest hop, or keep the queue on the sender.");
    advise(finding, facts->result, facts->sender, REMEDY_SHAPE,
           round_u64(0.95 * facts->test.wire_bits_per_second / 1e4) * 10000);
    return true;
}

bool warn_small_mtu(const struct facts *facts, struct finding *finding)
{
    struct framing usual = { .transport = facts->spec->transport, .family = facts->result->family };
    const struct framing path = framing_of_path(facts->result, facts->spec->transport);
    const bool chosen = facts->spec->ends[END_CLIENT].mss_bytes.known ||
                        facts->spec->ends[END_SERVER].mss_bytes.known ||
                        facts->spec->ends[facts->receiver].receive_buffer_bytes.known;
    const bool by_segments = facts->tcp_stream && !chosen && !facts->nothing_arrived;
    const struct framing *used = by_segments ? &facts->test.framing : &path;
    const uint64_t bytes = packet_cost_of(used).ip_bytes;
    if (bytes > SMALL_MTU_BYTES)
        return false;
    for (enum end end = END_CLIENT; end <= END_SERVER; end++)
        if (u64_or(link_at(facts, end)->mtu_bytes, UINT64_MAX) <= SMALL_MTU_BYTES &&
            finding->end == END_PATH)
            finding->end = end;
    HEADLINE(finding, "Packets on this path are limited to %.0f bytes", (double)bytes);
    add_evidence(finding,
                 "Payload is %s of the wire's bits, against %s with Ethernet's 1500. The ceiling "
                 "allows for it.",
                 PERCENT(wire_efficiency(used)), PERCENT(wire_efficiency(&usual)));
    add_advice(finding, "Unless a tunnel needs the room, raise the MTU.");
    if (finding->end != END_PATH)
        advise(finding, facts->result, finding->end, REMEDY_SET_MTU, ETHERNET_MTU_BYTES);
    return true;
}

bool warn_fragmentation(const struct facts *facts, struct finding *finding)
{
    struct framing framing = facts->test.framing;
    if (facts->spec->pattern != PATTERN_STREAM)
        framing.payload_bytes =
            known_u64(max_u64(facts->spec->request_bytes, facts->spec->response_bytes));
    const struct packet_cost cost = packet_cost_of(&framing);
    if (cost.frames < 2 || link_at(facts, END_CLIENT)->kind == LINK_LOOPBACK)
        return false;
    framing.payload_bytes = UNKNOWN_U64;
    finding->end = facts->sender;
    HEADLINE(finding, "Each datagram travels in %s fragments", COUNT(cost.frames));
    add_evidence(finding, "%s do not fit in one packet, and one lost fragment loses them all.",
                 BYTES(cost.payload_bytes));
    add_advice(finding, "Send at most %.0f bytes at a time.",
               (double)packet_cost_of(&framing).payload_bytes);
    return true;
}

bool warn_loopback(const struct facts *facts, struct finding *finding)
{
    if (link_at(facts, END_CLIENT)->kind != LINK_LOOPBACK)
        return false;
    HEADLINE(finding, "No wire was tested");
    add_evidence(finding, "Both ends are on one host, so the figure measures its CPU and memory.");
    add_advice(finding, "Run `netproof serve` on another host, and name that host.");
    return true;
}

bool warn_wireless(const struct facts *facts, struct finding *finding)
{
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        if (link_at(facts, end)->kind != LINK_WIRELESS)
            continue;
        finding->end = end;
        HEADLINE(finding, "%s is on Wi-Fi", host_name(facts, end));
        add_evidence(finding,
                     "Its rate changes with the signal and the neighbours, and is no ceiling.");
        add_advice(finding, "Use a cable to judge the rest of the path.");
        return true;
    }
    return false;
}
