#include "police.h"

#include "chance.h"
#include "timing.h"

enum {
    UDP_BURST_BYTES = 64 * 1024,
    PACKET_BURST_MIN = 64,
    PACKET_BURST_NS = 20 * NS_PER_MS,
    SYN_BURST = 10,
};

static bool take(uint64_t *full_ns, uint64_t cost_ns, uint64_t depth_ns, uint64_t now_ns)
{
    if (cost_ns == 0)
        return true;
    const uint64_t next_full_ns = later(*full_ns, now_ns) + cost_ns;
    if (next_full_ns > now_ns + depth_ns)
        return false;
    *full_ns = next_full_ns;
    return true;
}

static bool take_bytes(uint64_t *full_ns, uint64_t bytes, uint64_t rate_bps, uint64_t burst_bytes,
                       uint64_t now_ns)
{
    return take(full_ns, duration_ns(bytes, rate_bps), duration_ns(burst_bytes, rate_bps), now_ns);
}

static bool firewall_allows(struct policers *policers, const struct lane_settings *settings,
                            const struct headers *headers, uint64_t wire_bytes, uint64_t now_ns)
{
    if (headers->udp)
        return !settings->udp_filtered &&
               take_bytes(&policers->udp_full_ns, wire_bytes, settings->udp_police_bps,
                          UDP_BURST_BYTES, now_ns);
    const uint64_t syn_ns = headers->opens ? spacing_ns(settings->syns_per_s) : 0;
    return take(&policers->syns_full_ns, syn_ns, SYN_BURST * syn_ns, now_ns);
}

bool policers_allow(struct policers *policers, const struct lane_settings *settings,
                    const struct headers *headers, uint64_t wire_bytes, uint64_t now_ns)
{
    const size_t flow = (size_t)(chance_at(0, USE_PATH, headers->flow) * FLOW_BUCKETS);
    const uint64_t packet_ns = spacing_ns(settings->police_packets_per_s);
    return firewall_allows(policers, settings, headers, wire_bytes, now_ns) &&
           take_bytes(&policers->flows_full_ns[flow], wire_bytes, settings->flow_police_bps,
                      settings->flow_police_burst_bytes, now_ns) &&
           take(&policers->packets_full_ns, packet_ns,
                later(PACKET_BURST_MIN * packet_ns, PACKET_BURST_NS), now_ns) &&
           take_bytes(&policers->bytes_full_ns, wire_bytes, settings->police_bps,
                      settings->police_burst_bytes, now_ns);
}
