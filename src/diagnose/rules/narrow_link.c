/* A hop between the hosts is slower than their cards. Its experiment is the survey. */
#include "diagnose/rule.h"

static bool has_narrow_hop(const struct facts *facts)
{
    const double other = facts_other_bits_per_second(facts, NULL);
    return facts_hop_is_narrow(facts) && !shows_outruns(facts, facts->capacity_bits_per_second) &&
           facts->result->summary.ceiling.source != CEILING_ESTIMATED &&
           !shows_known_limit_at(facts, facts->capacity_bits_per_second) &&
           facts->capacity_bits_per_second + other < HEALTHY_SHARE * facts->link_bits_per_second;
}

/* A virtual card is known to have no speed. */
static bool card_is_reported(const struct facts *facts, enum end end)
{
    return link_at(facts, end)->kind != LINK_UNKNOWN || link_at(facts, end)->bits_per_second.known;
}

/* A slow card, or a shaper on the sender, looks the same as a hop. */
static bool ends_are_excluded(const struct facts *facts)
{
    return card_is_reported(facts, END_CLIENT) && card_is_reported(facts, END_SERVER) &&
           link_at(facts, facts->sender)->queue[0];
}

static void describe_unseen_ends(const struct facts *facts, struct finding *finding)
{
    const bool client_unseen = !card_is_reported(facts, END_CLIENT);
    const bool server_unseen = !card_is_reported(facts, END_SERVER);
    if (client_unseen && server_unseen)
        add_advice(finding, "Check both hosts' cards too, whose speeds are not reported.");
    else if (client_unseen || server_unseen)
        add_advice(finding, "Check the card in %s too, whose speed is not reported.",
                   host_name(facts, client_unseen ? END_CLIENT : END_SERVER));
    if (!link_at(facts, facts->sender)->queue[0])
        add_advice(finding, "A shaper on %s would look the same.", host_name(facts, facts->sender));
}

static void describe_narrow_hop(const struct facts *facts, double bits_per_second,
                                struct finding *finding)
{
    const struct flow_metrics *flows = &facts->with[VARY_MORE_FLOWS];
    HEADLINE(finding, "A hop between the hosts carries about %s, not %s", RATE(bits_per_second),
             RATE(facts->link_bits_per_second));
    if (facts_queue_stands(facts, &facts->test))
        add_evidence(finding, "Under load a queue added %s to the round trip of %s.",
                     TIME(facts->test.queue_ns.value), TIME(u64_or(facts->idle_rtt_ns, 0)));
    if (facts->ramp.overflow != OVERFLOW_NONE_SEEN)
        describe_overload(facts, finding);
    if (facts->ramp.overflow == OVERFLOW_UNCLEAR || facts->bottleneck.queue_unseen)
        add_evidence(finding, "Its queue did not show as delay, so it may also be a policer.");
    if (facts->bottleneck.udp_restricted)
        add_evidence(finding, "UDP is held to a lower rate of its own, so only TCP could tell.");
    if (flows->known)
        add_evidence(finding, "With %s flows the test ran at %s.", COUNT(flows->spec->streams),
                     RATE(flows->bits_per_second));
    if (shows_more_flows_collapse(facts))
        add_evidence(
            finding,
            "A hop alone would not slow them so; a narrow way back or a duplex mismatch would.");
    add_advice(finding,
               "Check the speed of each switch port, uplink and tunnel between them. If that "
               "speed is meant, say so with `--link %.3gM`.",
               bits_per_second / 1e6);
    describe_unseen_ends(facts, finding);
}

/* With no experiments, a standing queue and a steady rate are all there is to go by. */
static bool looks_narrow(const struct facts *facts)
{
    const double own = facts->test.wire_bits_per_second;
    return facts->capacity_bits_per_second <= 0 && facts->ramp.steps == 0 &&
           facts->link_source != CEILING_UNKNOWN && facts_queue_stands(facts, &facts->test) &&
           !shows_known_limit_at(facts, own) && facts->best_bits_per_second < CLEAR_GAIN * own &&
           facts->test.best_bits_per_second < STEADY_SPREAD * facts->test.bits_per_second &&
           own < FILLED_SHARE * facts->link_bits_per_second;
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    const double capacity = facts->capacity_bits_per_second;
    if (facts->ramp.overloads == 0 && shows_more_flows_collapse(facts))
        finding->confidence = CONFIDENCE_POSSIBLE;
    if (looks_narrow(facts)) {
        if (facts->routed)
            finding->confidence = CONFIDENCE_POSSIBLE;
        describe_narrow_hop(facts, facts->test.wire_bits_per_second, finding);
        return true;
    }
    if (!has_narrow_hop(facts))
        return false;
    describe_narrow_hop(facts, capacity, finding);
    const bool exact = facts->ramp.overflow == OVERFLOW_QUEUED && facts->ramp.plateau_repeats &&
                       !facts->bottleneck.queue_unseen && facts->ramp.overload_queue_ns.known;
    /* A hop that the test did not fill is the next limit, once another is lifted. */
    if (!shows_fills(facts, capacity))
        add_evidence(finding, "The test itself filled only %s of that hop.",
                     PERCENT(fmin(facts->test.wire_bits_per_second / capacity, 1)));
    else if (exact && facts->bottleneck.unit == PLATEAU_OF_BITS &&
             facts->test.wire_bits_per_second >= HEALTHY_SHARE * capacity &&
             ends_are_excluded(facts))
        finding->confidence = CONFIDENCE_CONFIRMED;
    describe_plateau_unit(facts, finding);
    return true;
}

static enum choice settle(const struct facts *facts, struct experiment_plan *plan)
{
    (void)plan;
    return facts->ramp.overflow != OVERFLOW_DROPPED && facts->capacity_bits_per_second > 0 &&
                   facts->test.wire_bits_per_second >=
                       HEALTHY_SHARE * facts->capacity_bits_per_second
               ? CHOICE_SETTLED
               : CHOICE_PASS;
}

const struct cause_rules narrow_link_rules = {
    .limit = limit,
    .experiments = { [TURN_SURVEY] = choose_survey_step, [TURN_REVIEW] = settle },
};
