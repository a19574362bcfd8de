/* A hop drops what exceeds a rate, and queues nothing. */
#include "diagnose/rule.h"

#define CLEAN_LOSS_SHARE 0.25 /* of the loss above the rate, at most, below it */

static bool describe_without_udp(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *flows = &facts->with[VARY_MORE_FLOWS];
    HEADLINE(finding, "A policer seems to drop whatever exceeds %s",
             RATE(facts->capacity_bits_per_second));
    if (f64_or(facts->test.lost, 0) > 0)
        describe_tcp_loss(facts, finding);
    add_evidence(finding,
                 "No queue built up, and %s flows got little more: %s, with %s sent again.",
                 COUNT(flows->spec->streams), RATE(flows->bits_per_second),
                 PERCENT(f64_or(metrics_loss(flows), 0)));
    describe_plateau_unit(facts, finding);
    add_evidence(
        finding,
        "A shallow queue looks much the same to TCP; bursts of UDP would tell them apart.");
    add_advice(finding,
               "Look for a rate limit in a switch, a firewall or the provider's contract.");
    return true;
}

/* One flow can stay below a limit on UDP alone for another reason. Several would then each get as
 * much, or else lose nothing where they end. */
static bool holds_tcp_too(const struct facts *facts)
{
    const double capacity = facts->ramp.capacity_bits_per_second;
    const struct flow_metrics *flows = &facts->with[VARY_MORE_FLOWS];
    if (!can_try_more_flows(facts))
        return shows_fills(facts, capacity);
    return flows->known && flows->wire_bits_per_second < CLEAR_GAIN * capacity &&
           flows->bits_per_second < GAIN_UNDER_LOSS * facts->test.bits_per_second &&
           f64_or(metrics_loss(flows), 1) >= NOTABLE_LOSS;
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    const struct udp_ramp *ramp = &facts->ramp;
    const struct bottleneck *found = &facts->bottleneck;
    if (!shows_policed(facts) || !shows_plateau_binds(facts))
        return false;
    if (ramp->overloads == 0)
        return describe_without_udp(facts, finding);
    const bool clean_below =
        ramp->light_steps > 0 && ramp_loss(ramp) < CLEAN_LOSS_SHARE * ramp->overload_loss;
    const bool not_a_queue = ramp->overload_queue_ns.known &&
                             f64_or(found->burst_bytes, 0) * 8e9 / ramp->capacity_bits_per_second >=
                                 visible_queue_ns(facts);

    if (clean_below && ramp->plateau_repeats && not_a_queue && holds_tcp_too(facts) &&
        found->unit == PLATEAU_OF_BITS)
        finding->confidence = CONFIDENCE_CONFIRMED;
    HEADLINE(finding, "A policer drops whatever exceeds %s", RATE(facts->capacity_bits_per_second));
    describe_overload(facts, finding);
    add_evidence(finding, "It lost %s with no queue building.", PERCENT(ramp->overload_loss));
    if (ramp->light_steps > 0)
        add_evidence(finding, "Up to %s it lost %s.", RATE(ramp->light_high_bits_per_second),
                     PERCENT(ramp_loss(ramp)));
    if (found->burst_bytes.known)
        add_evidence(finding,
                     "Bursts got %s through above that rate, which a queue would have delayed.",
                     BYTES(found->burst_bytes.value));
    else
        add_evidence(finding, "A very shallow queue looks the same, but lets no burst through.");
    describe_plateau_unit(facts, finding);
    if (facts->tcp_stream && !holds_tcp_too(facts))
        add_evidence(finding, "A firewall may hold only UDP to that rate.");
    if (facts->with[VARY_MORE_FLOWS].wire_bits_per_second >=
        CLEAR_GAIN * ramp->capacity_bits_per_second)
        finding->confidence = CONFIDENCE_POSSIBLE;
    add_advice(finding, "Look for a rate limit in a switch, a firewall or the provider's contract. "
                        "If it is meant, send just below it.");
    if (finding->confidence == CONFIDENCE_CONFIRMED)
        advise_shaping(facts, facts->capacity_bits_per_second, finding);
    return true;
}

/* TCP may be held by something else, and the policer be for UDP alone. */
static enum choice choose_tcp_overload(const struct facts *facts, struct experiment_plan *plan)
{
    if (!shows_policed(facts) || !shows_plateau_binds(facts))
        return CHOICE_PASS;
    if (choose_more_flows(facts, plan) == CHOICE_RUN)
        return CHOICE_RUN;
    if (shows_window_may_bind(facts) || facts->ramp.erratic || shows_tcp_loses(facts) != ANSWER_YES)
        return CHOICE_PASS;
    /* Flows that lose their bursts to a short queue never reach that rate. Spaced packets can. */
    const double capacity = facts->ramp.capacity_bits_per_second;
    return facts->best_bits_per_second < FILLED_SHARE * capacity && can_try_paced_tcp(facts)
               ? choose(plan, plan_paced_tcp(facts, capacity * facts->test.efficiency))
               : CHOICE_SETTLED;
}

const struct cause_rules policer_rules = {
    .limit = limit,
    .experiments[TURN_RIVALS] = choose_tcp_overload,
};
