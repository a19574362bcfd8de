/* Packets are smaller than Ethernet's. */
#include "diagnose/rule.h"

#define SMALL_MTU_BYTES 1400 /* PPPoE and the usual tunnels leave more */

static bool warning(const struct facts *facts, struct finding *finding)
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

const struct cause_rules small_mtu_rules = { .warning = warning };
