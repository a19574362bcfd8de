/* One end of a cable is half duplex, so frames that overlap in time are lost. */
#include "diagnose/rule.h"

#define COLLISION_LOSS 0.03    /* two ways at over half the wire's time each must lose more */
#define BOTH_WAYS_SHARE 0.6    /* of the wire's time each way, so that frames must overlap */
#define SECOND_STEP_FACTOR 1.3 /* the way back is also tried above the rate that lost */
#define OWN_QUEUE_NS 2e6       /* a longer queue drops by itself */

/* The least loss, both ways at once, that one way's own loss cannot account for. */
static double collision_loss(const struct udp_ramp *alone)
{
    return COLLISION_LOSS + LOSS_SPREAD * ramp_loss(alone);
}

static bool loses_both_ways(const struct flow_metrics *both, const struct udp_ramp *alone,
                            enum end receiver)
{
    if (!both->known || alone->light_steps == 0 || !both->lost.known)
        return false;
    const double on_the_way = both->lost.value - f64_or(both->receiver_drops, 0);
    const bool queued = f64_or(both->queue_ns, 0) > OWN_QUEUE_NS &&
                        alone->overload_queue_ns.known &&
                        both->queue_ns.value > alone->overload_queue_ns.value / 2;
    return on_the_way / both->packets >= collision_loss(alone) && !queued &&
           (both->receiver_drops.known || metrics_demand(both, receiver) < BUSY_CPU);
}

/* Of the two directions of that experiment, the larger. */
static double both_ways_loss(const struct facts *facts)
{
    return fmax(f64_or(metrics_loss(&facts->with[VARY_BOTH_WAYS]), 0),
                f64_or(metrics_loss(&facts->both_ways_back), 0));
}

/* Hosts that send and receive at once bunch their datagrams, and a hop that drops bursts then loses
 * a few of them. Collisions take far more. */
static bool bursts_explain_the_loss(const struct facts *facts)
{
    return both_ways_loss(facts) < BURST_LOSS &&
           f64_or(metrics_loss(&facts->with[VARY_BURSTS]), 0) >= BURST_LOSS;
}

static bool collides_both_ways(const struct facts *facts)
{
    if (bursts_explain_the_loss(facts))
        return false;
    const struct flow_metrics *back = &facts->both_ways_back;
    const double asked_back =
        back->known ? (double)u64_or(back->spec->rate_bits_per_second, 0) / back->efficiency : 0;
    return loses_both_ways(&facts->with[VARY_BOTH_WAYS], &facts->ramp, facts->receiver) ||
           (facts->return_ramp.light_high_bits_per_second >= HEALTHY_SHARE * asked_back &&
            loses_both_ways(back, &facts->return_ramp, facts->sender));
}

static enum end half_duplex_end(const struct facts *facts)
{
    for (enum end end = END_CLIENT; end <= END_SERVER; end++)
        if (link_at(facts, end)->duplex == DUPLEX_MODE_HALF || COUNTED(facts, end, collisions) > 0)
            return end;
    return END_PATH;
}

/* Faster Ethernet always negotiates. A radio carries one way at a time by design, and so loses both
 * ways at once without any fault. A card's own report outweighs both. */
static bool is_possible(const struct facts *facts)
{
    const double carried = fmax(facts->best_bits_per_second, facts->ramp.top_bits_per_second);
    for (enum end end = END_CLIENT; end <= END_SERVER; end++)
        if (link_at(facts, end)->kind == LINK_WIRELESS ||
            link_at(facts, end)->kind == LINK_LOOPBACK)
            return shows_half_duplex(facts);
    return carried <= NO_GAIN * FAST_ETHERNET_BITS_PER_SECOND || half_duplex_end(facts) != END_PATH;
}

/* Where UDP cannot be sent both ways: TCP loses what one-way UDP does not, smooth or in bursts. */
static bool describe_without_both_ways(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *bursts = &facts->with[VARY_BURSTS];
    const double loss = f64_or(metrics_loss(&facts->test), 0);
    if (!facts->tried[VARY_BOTH_WAYS] || facts->with[VARY_BOTH_WAYS].known || facts->routed ||
        loss < NOTABLE_LOSS || LOSS_SPREAD * facts->ramp.least_loss >= loss || !bursts->known ||
        f64_or(metrics_loss(bursts), 1) >= BURST_LOSS)
        return false;
    finding->confidence = CONFIDENCE_POSSIBLE;
    HEADLINE(finding, "A duplex mismatch may lose frames whenever both ends send");
    describe_tcp_loss(facts, finding);
    add_evidence(finding, "UDP, which nothing answers, carried %s and lost next to none.",
                 RATE(facts->ramp.top_bits_per_second));
    add_advice(finding,
               "Check the duplex of the cards and switch ports. With `netproof serve` on %s, UDP "
               "both ways at once would tell.",
               host_name(facts, END_SERVER));
    return true;
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *both = &facts->with[VARY_BOTH_WAYS];
    const enum end half = half_duplex_end(facts);
    const bool collides = collides_both_ways(facts);
    const bool jammed = shows_return_jammed(facts) && !shows_return_too_narrow(facts);
    const bool cleared = both->known && both_ways_loss(facts) < collision_loss(&facts->ramp);
    if (!is_possible(facts))
        return false;
    if (!collides && (cleared || !(jammed || half != END_PATH)))
        return describe_without_both_ways(facts, finding);
    finding->end = half;
    HEADLINE(finding, "A duplex mismatch loses frames whenever both ends send");
    if (collides) {
        finding->confidence = CONFIDENCE_CONFIRMED;
        add_evidence(finding, "Paced UDP lost %s one way, and %s at %s both ways at once.",
                     PERCENT(ramp_loss(&facts->ramp)), PERCENT(both_ways_loss(facts)),
                     RATE(u64_or(both->spec->rate_bits_per_second, 0)));
    }
    if (jammed && !collides)
        add_evidence(finding, "While data flowed, small messages the other way were lost for %s.",
                     TIME(facts->test.return_holdup_ns.value));
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        if (link_at(facts, end)->duplex == DUPLEX_MODE_HALF)
            add_evidence(finding, "The card in %s runs half duplex.", host_name(facts, end));
        if (COUNTED(facts, end, collisions) + COUNTED(facts, end, crc_errors) > 0)
            add_evidence(finding, "%s counted %s collisions and %s checksum errors.",
                         host_name(facts, end), COUNT(COUNTED(facts, end, collisions)),
                         COUNT(COUNTED(facts, end, crc_errors)));
    }
    add_advice(finding,
               "Both ends of every cable must negotiate, or both be fixed alike: check the "
               "switch ports too.");
    advise(finding, facts->result, half == END_PATH ? facts->sender : half,
           half == END_PATH ? REMEDY_SHOW_LINK : REMEDY_NEGOTIATE, 0);
    return true;
}

static bool warning(const struct facts *facts, struct finding *finding)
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

static struct experiment_plan plan_both_ways(const struct facts *facts, double bits_per_second)
{
    struct experiment_plan plan = plan_paced_udp(facts, facts->sender, bits_per_second, 0);
    plan.change = CHANGE_BOTH_WAYS;
    plan.stage = "trying both ways at once";
    plan.spec.direction = DIRECTION_BOTH;
    return plan;
}

static enum choice choose_both_ways(const struct facts *facts, struct experiment_plan *plan)
{
    if (!is_possible(facts) || facts->ramp.light_steps == 0 || shows_policed(facts))
        return CHOICE_PASS;
    const double rate = BOTH_WAYS_SHARE * udp_room_bits_per_second(facts);
    if (!facts->tried[VARY_BOTH_WAYS])
        return choose(plan, plan_both_ways(facts, rate));
    /* Loss on the way back alone may be that way's own, so it is measured by itself too. */
    const struct udp_ramp *back = &facts->return_ramp;
    const bool only_back_loses =
        f64_or(metrics_loss(&facts->both_ways_back), 0) > collision_loss(&facts->ramp);
    if (only_back_loses && back->attempts < 2 && !back->blocked && back->overloads == 0)
        return choose(plan, plan_paced_udp(facts, facts->receiver,
                                           back->attempts ? SECOND_STEP_FACTOR * rate : rate,
                                           STEP_DATAGRAMS));
    return CHOICE_PASS;
}

static enum choice choose_if_suspected(const struct facts *facts, struct experiment_plan *plan)
{
    const bool may_lose = facts->tcp_stream ? shows_tcp_loses(facts) != ANSWER_NO
                                            : facts->spec->direction == DIRECTION_BOTH;
    return (may_lose && !shows_random_loss(facts)) || shows_half_duplex(facts) ||
                   shows_return_jammed(facts)
               ? choose_both_ways(facts, plan)
               : CHOICE_PASS;
}

/* Collisions may take only acknowledgements, and TCP then waits without losing any data. */
static enum choice choose_if_unexplained(const struct facts *facts, struct experiment_plan *plan)
{
    return facts->tcp_stream && shows_tcp_loses(facts) == ANSWER_NO ? choose_both_ways(facts, plan)
                                                                    : CHOICE_PASS;
}

static enum choice settle(const struct facts *facts, struct experiment_plan *plan)
{
    (void)plan;
    return is_possible(facts) && collides_both_ways(facts) ? CHOICE_SETTLED : CHOICE_PASS;
}

const struct cause_rules duplex_mismatch_rules = {
    .limit = limit,
    .warning = warning,
    .experiments = { [TURN_REVIEW] = settle,
                     [TURN_RIVALS] = choose_if_suspected,
                     [TURN_LAST] = choose_if_unexplained },
};
