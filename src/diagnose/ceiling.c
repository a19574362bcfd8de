#include "diagnose/ceiling.h"

#include "diagnose/framing.h"

double wire_efficiency(const struct framing *framing)
{
    const struct packet_cost cost = packet_cost_of(framing);
    return (double)cost.payload_bytes / (double)cost.wire_bytes;
}

enum verdict verdict_of(struct opt_f64 share)
{
    if (!share.known)
        return VERDICT_UNKNOWN;
    if (share.value > PLAUSIBLE_SHARE)
        return VERDICT_IMPLAUSIBLE;
    if (share.value >= HEALTHY_SHARE)
        return VERDICT_HEALTHY;
    return share.value >= DEGRADED_SHARE ? VERDICT_DEGRADED : VERDICT_RED_FLAG;
}
