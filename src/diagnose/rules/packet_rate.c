/* Something on the path handles only so many packets a second, whatever their size. */
#include "diagnose/rule.h"

#define ADVICE                                                                                     \
    "Look for a firewall, a tunnel or a virtual switch that is short of CPU, or for a cloud's "    \
    "allowance of packets. More flows will not help; a larger MTU on every hop would."

static double segments_per_second(const struct facts *facts, const struct flow_metrics *flows)
{
    return (flows->packets - f64_or(flows->lost, 0)) /
           seconds_of(observed_ns(&flows->last->ends[facts->sender]));
}

/* Light flows of small segments were cut down to about as many as a faster flow of full ones got
 * through without loss. */
static bool describe_without_udp(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *small = &facts->with[VARY_MANY_TCP_PATHS],
                              *full = &facts->with[VARY_PACED_TCP];
    if (!shows_pacing_helped(facts) || f64_or(metrics_loss(small), 0) < CLIPPED_LOSS)
        return false;
    const double asked = (double)u64_or(small->spec->rate_bits_per_second, 0);
    const double per_second = segments_per_second(facts, small);
    if (small->bits_per_second > HEALTHY_SHARE * asked ||
        CLEAR_GAIN * asked > full->bits_per_second ||
        per_second > LARGE_GAIN * segments_per_second(facts, full) ||
        per_second < HEALTHY_SHARE * segments_per_second(facts, full))
        return false;
    HEADLINE(finding, "The path seems to carry no more than about %s packets a second",
             COUNT(per_second));
    add_evidence(finding,
                 "Evenly spaced, full segments got %s through. Small ones lost %s at only %s.",
                 RATE(full->bits_per_second), PERCENT(metrics_loss(small).value), RATE(asked));
    add_advice(finding, ADVICE);
    return true;
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *smaller = &facts->with[VARY_SPREAD_LOAD];
    if (facts->bottleneck.unit != PLATEAU_OF_PACKETS || !shows_plateau_binds(facts))
        return describe_without_udp(facts, finding);
    const struct packet_cost full = packet_cost_of(&facts->test.framing),
                             small = packet_cost_of(&smaller->framing);
    const double per_second = facts->capacity_bits_per_second / 8 / (double)full.wire_bytes;
    /* A host that cannot keep up is a limit on packets too. One that mostly waits for a core sends
     * in lumps, and leaves a short queue empty between them. */
    const bool hosts_kept_up =
        smaller->receiver_drops.known &&
        (f64_or(smaller->offered_bits_per_second, 0) >=
             HEALTHY_SHARE * (double)u64_or(smaller->spec->rate_bits_per_second, 0) ||
         (!metrics_starved(smaller, facts->sender) &&
          f64_or(smaller->load[facts->sender].waiting, 0) < MOST_OF_THE_TIME));
    if (facts->ramp.plateau_repeats && !facts->ramp.erratic && hosts_kept_up &&
        facts->best_bits_per_second >= FAR_BELOW_SHARE * facts->capacity_bits_per_second)
        finding->confidence = CONFIDENCE_CONFIRMED;
    HEADLINE(finding, "The path carries no more than about %s packets a second", COUNT(per_second));
    add_evidence(
        finding,
        "Packets of %.0f bytes got %s through, and packets of %.0f bytes only %s: %s a second.",
        (double)full.ip_bytes, RATE(facts->capacity_bits_per_second), (double)small.ip_bytes,
        RATE(smaller->wire_bits_per_second),
        COUNT(smaller->wire_bits_per_second / 8 / (double)small.wire_bytes));
    add_advice(finding, ADVICE);
    return true;
}

static enum choice settle(const struct facts *facts, struct experiment_plan *plan)
{
    (void)plan;
    return facts->bottleneck.unit == PLATEAU_OF_PACKETS &&
                   shows_fills(facts, facts->capacity_bits_per_second)
               ? CHOICE_SETTLED
               : CHOICE_PASS;
}

const struct cause_rules packet_rate_rules = { .limit = limit, .experiments[TURN_REVIEW] = settle };
