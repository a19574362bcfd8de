/* The narrowest hop's queue is too short for TCP's bursts, and for its back-off after a loss. */
#include "diagnose/rule.h"

/* Of the data in flight: CUBIC backs off to 0.7 of its window, so it needs a queue of 0.43. */
#define NEEDED_QUEUE_SHARE 0.5
#define MIN_QUEUE_BYTES (64.0 * KIB)   /* one burst of segmentation offload */
#define LEAST_BURST_BYTES (32.0 * KIB) /* the second round of a slow start */
#define BURST_SECONDS 0.005 /* Linux sends a millisecond's worth at once, and late timers more */
#define BURST_FACTOR 5      /* a burst's rate over the hop's: most of it must wait or be dropped */
#define VISIBLE_QUEUES 3    /* a burst's length: if all of it passes, a queue would have shown */

enum {
    MIN_BURST_DATAGRAMS = 16,
    MAX_BURST_DATAGRAMS = 512, /* half of a usual transmit queue */
    MIN_BURSTS = 4,
};

static double needed_bytes(const struct facts *facts)
{
    return fmax(NEEDED_QUEUE_SHARE * facts_bdp_bytes(facts), MIN_QUEUE_BYTES);
}

/* A slow flow is sent in bursts far smaller than offload allows, so less is enough for it. */
static double sufficient_bytes(const struct facts *facts)
{
    const double burst_bytes =
        fmax(LEAST_BURST_BYTES, facts_path_bits_per_second(facts) / 8 * BURST_SECONDS);
    return fmax(NEEDED_QUEUE_SHARE * facts_bdp_bytes(facts), fmin(burst_bytes, MIN_QUEUE_BYTES));
}

/* Whether TCP backs off on a path that has room for more, when it is sent smoothly. */
static bool backs_off_with_room(const struct facts *facts)
{
    return facts->ramp.light_steps > 0 && shows_tcp_backed_off(facts) &&
           !shows_random_loss(facts) &&
           facts->test.wire_bits_per_second < HEALTHY_SHARE * facts_path_bits_per_second(facts);
}

static bool reaches_link(const struct facts *facts)
{
    return facts->link_source != CEILING_UNKNOWN &&
           facts->ramp.top_bits_per_second >= FILLED_SHARE * facts->link_bits_per_second;
}

/* A hop that is as fast as the link never overflows in the survey, but bursts still find its depth.
 */
static struct opt_f64 depth_bytes(const struct facts *facts)
{
    if (facts->ramp.overloads > 0)
        return facts->bottleneck.queue_bytes;
    const double loss = f64_or(metrics_loss(&facts->with[VARY_BURSTS]), 0);
    return reaches_link(facts) && loss >= BURST_LOSS + ramp_loss(&facts->ramp)
               ? facts->bottleneck.burst_bytes
               : UNKNOWN_F64;
}

static bool is_shallow(const struct facts *facts)
{
    return backs_off_with_room(facts) && !facts_queue_stands(facts, &facts->test) &&
           !shows_loses_below_queue(facts) &&
           f64_or(depth_bytes(facts), INFINITY) < sufficient_bytes(facts);
}

/* A host that stalls also loses datagrams, but not the same part of two different offers. */
static bool ramp_is_sure(const struct facts *facts)
{
    const struct udp_ramp *ramp = &facts->ramp;
    return ramp->overloads == 0 || ramp->plateau_repeats ||
           (ramp->overloads >= 2 && shows_tcp_loses(facts) == ANSWER_YES);
}

/* A short queue holds no sender back, so one that lagged has stalled. Where nothing shows that TCP
 * lost packets, that may be what left the hop idle. */
static bool stalls_may_explain(const struct facts *facts)
{
    return shows_tcp_loses(facts) == ANSWER_UNKNOWN && facts->ramp.sender_lagged &&
           facts->test.wire_bits_per_second >= DEGRADED_SHARE * facts_path_bits_per_second(facts);
}

/* The search for the path's MTU has got a datagram of two fragments through. */
static bool describe_large_datagram(const struct facts *facts, struct finding *finding)
{
    const struct packet_cost cost = packet_cost_of(&facts->test.framing);
    if (cost.frames < 2 || facts->sizes.passed_bytes <= facts_largest_packet_bytes(facts))
        return false;
    HEADLINE(finding, "One datagram is larger than the path's queue");
    add_evidence(finding,
                 "Datagrams of two fragments arrive. The test's %s leave back to back, and "
                 "a queue of less than %s drops the last of them.",
                 COUNT(cost.frames), BYTES(cost.ip_bytes));
    add_evidence(finding, "A policer with a bucket that small looks the same.");
    add_advice(finding, "Send smaller datagrams, or raise the buffer of the slowest hop above %s.",
               BYTES(cost.wire_bytes));
    return true;
}

/* Chance loss strikes spaced packets as often, and a rate limit lets no more through. */
static bool describe_without_udp(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *paced = &facts->with[VARY_PACED_TCP];
    if (!shows_pacing_helped(facts))
        return false;
    HEADLINE(finding, "A hop seems to have too short a queue for TCP's bursts");
    describe_tcp_loss(facts, finding);
    add_evidence(finding, "With its packets spaced evenly it ran at %s and lost %s.",
                 RATE(paced->bits_per_second), PERCENT(metrics_loss(paced).value));
    add_evidence(finding, "A policer with a small bucket looks the same; UDP, which did not get "
                          "through in full, would tell them apart.");
    add_advice(finding, "Raise the buffer of the port or the shaper where the rate drops. "
                        "Meanwhile more flows, or a sender that paces its packets, get more.");
    return true;
}

/* Its delay tells it from a policer's bucket, and its unit from a limit on packets or flows. */
static bool queue_was_measured(const struct facts *facts)
{
    return facts->ramp.plateau_repeats && facts->ramp.overload_queue_ns.known &&
           !facts->bottleneck.queue_unseen && facts->bottleneck.unit == PLATEAU_OF_BITS;
}

static bool only_the_queue_holds_tcp(const struct facts *facts)
{
    const bool loses_more_than_udp =
        shows_tcp_loses(facts) == ANSWER_YES && !ramp_loses_at_random(&facts->ramp) &&
        2 * ramp_loss(&facts->ramp) < f64_or(metrics_loss(&facts->test), 0);
    return loses_more_than_udp && backs_off_on_loss(facts) && !shows_window_may_bind(facts) &&
           !shows_fills(facts, facts_path_bits_per_second(facts));
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    const struct udp_ramp *ramp = &facts->ramp;
    if (facts->nothing_arrived)
        return describe_large_datagram(facts, finding);
    if (!is_shallow(facts))
        return describe_without_udp(facts, finding);
    const double path = facts_path_bits_per_second(facts);
    /* BBR paces its packets and does not back off, so it needs far less of a queue. */
    if (shows_window_may_bind(facts) || !ramp_is_sure(facts) || !backs_off_on_loss(facts) ||
        stalls_may_explain(facts))
        finding->confidence = CONFIDENCE_POSSIBLE;
    if (queue_was_measured(facts) && only_the_queue_holds_tcp(facts))
        finding->confidence = CONFIDENCE_CONFIRMED;
    HEADLINE(finding, "A hop of %s has too short a queue for TCP", RATE(path));
    add_evidence(finding, "Smooth UDP carried %s, and TCP filled %s of the hop.",
                 RATE(ramp->top_bits_per_second), PERCENT(facts->test.wire_bits_per_second / path));
    add_evidence(finding, "The queue holds about %s, and at a round trip of %s one flow needs %s.",
                 BYTES(depth_bytes(facts).value), TIME(u64_or(facts->idle_rtt_ns, 0)),
                 BYTES(needed_bytes(facts)));
    if (facts->bottleneck.queue_unseen)
        add_evidence(finding,
                     "So short a queue did not show as delay, and a policer with a bucket that "
                     "small looks the same; only that hop's settings tell them apart.");
    add_advice(finding, "Raise the buffer to %s on the port or the shaper where the rate drops.",
               BYTES(needed_bytes(facts)));
    if (backs_off_on_loss(facts))
        add_advice(finding, "Meanwhile more flows, or a sender that paces its packets, get more.");
    return true;
}

/* Bursts of that size and rate, with pauses that halve the hop's load. A rate of 0 is unpaced. */
static struct experiment_plan plan_bursts(const struct facts *facts, double bytes,
                                          double bits_per_second)
{
    struct experiment_plan plan =
        plan_paced_udp(facts, facts->sender, fmax(bits_per_second, 1) / PACER_CATCH_UP, 0);
    const struct framing framing = framing_of_trial(facts->result, &plan.spec, NULL, facts->sender);
    const double packet_bytes = (double)packet_cost_of(&framing).wire_bytes;
    struct end_spec *sender = &plan.spec.ends[facts->sender];
    sender->burst_calls =
        clamp_u64(round_u64(bytes / packet_bytes), MIN_BURST_DATAGRAMS, MAX_BURST_DATAGRAMS);
    sender->burst_interval_ns = max_u64(round_u64(2 * (double)sender->burst_calls * packet_bytes *
                                                  8e9 / facts->ramp.top_bits_per_second),
                                        NS_PER_MS);
    plan.spec.duration_ns = max_u64(plan.spec.duration_ns, MIN_BURSTS * sender->burst_interval_ns);
    if (bits_per_second <= 0)
        plan.spec.rate_bits_per_second = known_u64(0);
    plan.change = CHANGE_BURSTS;
    plan.stage = "trying bursts of UDP";
    return plan;
}

/* Delay tells a queue from a policer only when it stands clear of the jitter. Else bursts do. */
static enum choice choose_bursts_at_plateau(const struct facts *facts, struct experiment_plan *plan)
{
    const double capacity = facts->ramp.capacity_bits_per_second;
    const double peak = fmin(BURST_FACTOR * capacity, udp_limit_bits_per_second(facts));
    const bool in_doubt =
        !facts->ramp.overload_queue_ns.known
            ? facts->ramp.overflow != OVERFLOW_QUEUED || !shows_fills(facts, capacity)
            : facts->ramp.overload_queue_ns.value < visible_queue_ns(facts);
    if (facts->ramp.overloads == 0 || facts->tried[VARY_BURSTS] || !in_doubt ||
        !facts_sender_is_netproof(facts) || peak < LARGE_GAIN * capacity ||
        facts->bottleneck.unit == PLATEAU_OF_PACKETS ||
        facts->bottleneck.unit == PLATEAU_OF_EACH_FLOW)
        return CHOICE_PASS;
    const double held_bytes = VISIBLE_QUEUES * visible_queue_ns(facts) * capacity / 8e9;
    return choose(plan, plan_bursts(facts, held_bytes / (1 - capacity / peak), peak));
}

static enum choice choose_unpaced_bursts(const struct facts *facts, struct experiment_plan *plan)
{
    if (is_shallow(facts) && !shows_window_may_bind(facts) && ramp_is_sure(facts) &&
        shows_tcp_loses(facts) != ANSWER_UNKNOWN &&
        shows_buffer_full(facts, BUFFER_SEND) != ANSWER_UNKNOWN)
        return CHOICE_SETTLED;
    if (facts->ramp.overloads > 0 || facts->tried[VARY_BURSTS] || !backs_off_with_room(facts) ||
        !reaches_link(facts) || shows_tcp_loses(facts) != ANSWER_YES ||
        facts->asked_bits_per_second > 0 || !facts_sender_is_netproof(facts))
        return CHOICE_PASS;
    return choose(plan, plan_bursts(facts, 2 * needed_bytes(facts), 0));
}

static bool may_lose_to_bursts(const struct facts *facts)
{
    return shows_tcp_loses(facts) == ANSWER_YES && backs_off_on_loss(facts) &&
           !facts_queue_stands(facts, &facts->test) && !shows_window_may_bind(facts) &&
           !shows_pinned_rate(facts);
}

/* More flows come first, because flows that share one rate have met a policer. */
static enum choice choose_paced_tcp(const struct facts *facts, struct experiment_plan *plan)
{
    if (facts->ramp.steps > 0 || !can_try_paced_tcp(facts) || !may_lose_to_bursts(facts))
        return CHOICE_PASS;
    if (choose_more_flows(facts, plan) == CHOICE_RUN)
        return CHOICE_RUN;
    return shows_policed(facts) ? CHOICE_PASS
                                : choose(plan, plan_paced_tcp(facts, facts->test.bits_per_second));
}

/* The survey's own steps come first, whatever the rank. */
static enum choice choose_in_survey(const struct facts *facts, struct experiment_plan *plan)
{
    const enum choice step = choose_survey_step(facts, plan);
    return step == CHOICE_PASS ? choose_bursts_at_plateau(facts, plan) : step;
}

const struct cause_rules shallow_queue_rules = {
    .limit = limit,
    .experiments = { [TURN_SURVEY] = choose_in_survey,
                     [TURN_RIVALS] = choose_unpaced_bursts,
                     [TURN_LAST] = choose_paced_tcp },
};
