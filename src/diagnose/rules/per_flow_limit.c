/* Each flow is held to a rate of its own, and the path has room for more. */
#include "diagnose/flow_levels.h"
#include "diagnose/loss_split.h"
#include "diagnose/rule.h"

static bool applies(const struct facts *facts)
{
    const double capacity = facts->capacity_bits_per_second;
    /* The survey's steps are single flows, so their plateau is what each of the test's may have. */
    return facts->bottleneck.unit == PLATEAU_OF_EACH_FLOW && shows_plateau_binds(facts) &&
           !flow_levels_of(facts).differ &&
           facts->test.wire_bits_per_second < CLEAR_GAIN * capacity * (double)facts->spec->streams;
}

/* Where only some paths are slow, some flows get far more. Flows that a window holds also multiply,
 * but stay far below the limit and lose nothing. */
static bool every_flow_meets_the_limit(const struct facts *facts, const struct flow_metrics *flows)
{
    const double fastest = metrics_fastest_flow(flows, facts->receiver);
    const double limit = facts->capacity_bits_per_second;
    return fastest > 0 && fastest <= LARGE_GAIN * limit && !facts->ramp.erratic &&
           (fastest >= DEGRADED_SHARE * limit || shows_tcp_loses(facts) == ANSWER_YES);
}

/* Together they do not come near what one alone may have, so something else holds them. */
static bool flows_stay_far_below(const struct facts *facts, const struct flow_metrics *flows)
{
    return flows->known &&
           flows->wire_bits_per_second < FAR_BELOW_SHARE * facts->capacity_bits_per_second;
}

static void advise_more_flows(const struct facts *facts, struct finding *finding)
{
    add_advice(finding,
               "Use more flows, as with `--streams %.0f`. Clouds, bonds and some firewalls limit "
               "each one; if that is not meant, look there.",
               (double)(MORE_FLOWS_FACTOR * facts->spec->streams));
}

static bool flows_fill_the_link(const struct facts *facts)
{
    return facts->link_bits_per_second > 0 && facts_gain(facts, VARY_MORE_FLOWS) >= LARGE_GAIN &&
           facts->with[VARY_MORE_FLOWS].wire_bits_per_second >=
               HEALTHY_SHARE * facts->link_bits_per_second;
}

/* A window or a core would also hold each flow to one rate. A larger buffer would move the first.
 */
static bool hosts_are_excluded(const struct facts *facts)
{
    const double with_buffers = facts_gain(facts, VARY_BOTH_BUFFERS);
    return with_buffers >= FULL_SHARE && with_buffers <= NO_GAIN &&
           shows_buffer_full(facts, BUFFER_SEND) == ANSWER_NO &&
           shows_buffer_full(facts, BUFFER_RECEIVE) == ANSWER_NO &&
           shows_cpu_bound(facts) == END_PATH && facts->asked_bits_per_second <= 0;
}

/* A fair queue with a rate for each flow drops nothing. */
static bool describe_shaping(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *test = &facts->test, *flows = &facts->with[VARY_MORE_FLOWS];
    const double each = test->wire_bits_per_second / (double)facts->spec->streams;
    const double fastest = metrics_fastest_flow(flows, facts->receiver);
    const bool multiplied =
        flows_fill_the_link(facts) ||
        (facts_gain(facts, VARY_MORE_FLOWS) >= 2 && fastest > FULL_SHARE * each);
    const bool each_got_the_same = multiplied && fastest < NO_GAIN * each;
    if (facts->ramp.steps > 0 || shows_tcp_loses(facts) != ANSWER_NO || !each_got_the_same ||
        !hosts_are_excluded(facts))
        return false;
    HEADLINE(finding, "Each flow seems to be limited to about %s", RATE(each));
    add_evidence(finding,
                 "It lost too little to matter, and larger buffers left the rate as it was. %s "
                 "flows got %s, and none of them more than one alone.",
                 COUNT(flows->spec->streams), RATE(flows->bits_per_second));
    advise_more_flows(facts, finding);
    return true;
}

/* Random loss also lets more flows get more. But it makes the rate wander, holds a TCP that backs
 * off to a far smaller window than its losses at a limit would, and does not stop BBR. */
static bool tcp_is_clipped(const struct facts *facts)
{
    const struct flow_metrics *const test = &facts->test;
    const double loss = f64_or(metrics_loss(test), 0);
    if (shows_pinned_rate(facts) || (light_tcp_loses(facts) == ANSWER_NO &&
                                     facts->with[VARY_PACED_TCP].known && loss >= PACED_LOSS))
        return true;
    if (shows_tcp_loses(facts) != ANSWER_YES)
        return false;
    if (!backs_off_on_loss(facts))
        return loss >= PACED_LOSS;
    const double segments =
        facts_flight_bytes(facts) / (double)packet_cost_of(&test->framing).payload_bytes;
    return !test->lost_is_inferred && segments > 2 * window_segments_at_loss(loss);
}

static bool describe_without_udp(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *test = &facts->test, *flows = &facts->with[VARY_MORE_FLOWS];
    const double loss = f64_or(metrics_loss(test), 0);
    const bool multiplies =
        facts_gain(facts, VARY_MORE_FLOWS) >= 2 || flows_fill_the_link(facts) ||
        (facts_gain(facts, VARY_MORE_FLOWS) >= LARGE_GAIN && facts->link_bits_per_second <= 0);
    /* A bad path loses at any rate, or else queues and loses little. */
    const bool paths_may_differ = shows_connections_disagree(facts) &&
                                  !(light_tcp_loses(facts) == ANSWER_NO && loss >= CLIPPED_LOSS);
    const bool rival_shown = shows_buffer_proven(facts) ||
                             shows_buffer_full(facts, BUFFER_SEND) == ANSWER_YES ||
                             shows_pacing_helped(facts) || light_tcp_loses(facts) == ANSWER_YES;
    if (facts->ramp.steps > 0 || !multiplies || !tcp_is_clipped(facts) || paths_may_differ ||
        rival_shown)
        return false;
    HEADLINE(finding, "Each flow seems to be limited to about %s",
             RATE(test->wire_bits_per_second / (double)facts->spec->streams));
    describe_tcp_loss(facts, finding);
    add_evidence(finding, "It kept to that rate all the same, and %s flows got %s.",
                 COUNT(flows->spec->streams), RATE(flows->bits_per_second));
    add_evidence(
        finding,
        light_tcp_loses(facts) == ANSWER_NO
            ? "Slower flows lost next to nothing."
            : "Loss that comes in bursts looks much the same; paced UDP would tell them apart.");
    advise_more_flows(facts, finding);
    return true;
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *spread = &facts->with[VARY_SPREAD_LOAD],
                              *flows = &facts->with[VARY_MORE_FLOWS];
    if (!applies(facts))
        return describe_without_udp(facts, finding) || describe_shaping(facts, finding);
    HEADLINE(finding, "Each flow is limited to about %s", RATE(facts->capacity_bits_per_second));
    describe_overload(facts, finding);
    add_evidence(finding,
                 "Spread over %s flows, %s arrived, so neither a window nor a core is the limit.",
                 COUNT(spread->spec->streams), RATE(spread->wire_bits_per_second));
    if (flows->known)
        add_evidence(finding, "With %s flows the same test ran at %s.", COUNT(flows->spec->streams),
                     RATE(flows->bits_per_second));
    if (flows_stay_far_below(facts, flows))
        finding->confidence = CONFIDENCE_POSSIBLE;
    else if (facts->ramp.plateau_repeats && facts_gain(facts, VARY_MORE_FLOWS) >= LARGE_GAIN &&
             every_flow_meets_the_limit(facts, flows))
        finding->confidence = CONFIDENCE_CONFIRMED;
    advise_more_flows(facts, finding);
    return true;
}

static enum choice choose_more_tcp_flows(const struct facts *facts, struct experiment_plan *plan)
{
    if (!applies(facts))
        return CHOICE_PASS;
    if (choose_more_flows(facts, plan) == CHOICE_RUN)
        return CHOICE_RUN;
    const struct flow_metrics *flows = &facts->with[VARY_MORE_FLOWS];
    return flows->known && every_flow_meets_the_limit(facts, flows) &&
                   !flows_stay_far_below(facts, flows)
               ? CHOICE_SETTLED
               : CHOICE_PASS;
}

const struct cause_rules per_flow_limit_rules = {
    .limit = limit,
    .experiments[TURN_REVIEW] = choose_more_tcp_flows,
};
