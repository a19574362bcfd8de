/* A hop between the hosts is slower than their cards. Its experiment is the ramp of paced UDP. */
#include "diagnose/rule.h"

#define STEADY_SPREAD 1.1     /* the best trial over the mean, where a hop sets the rate */
#define FIRST_STEP_SHARE 0.6  /* of what TCP got, so that the path surely has room */
#define LIGHT_STEP_SHARE 0.75 /* of the capacity: near it, yet clear of its queue */
#define NEAR_STEP_FACTOR 1.5  /* over TCP's rate, when a queue shows that the capacity is near */
#define FAR_STEP_FACTOR 2.5
#define OVERLOAD_INCREMENT 0.2 /* of the capacity, between steps that look for the same plateau */
#define OUTRUN_FACTOR 6        /* two steps beyond what arrives: the sender cannot keep its pace */
#define SLOW_BITS_PER_SECOND 1e6 /* below it, a full step would take seconds */
enum { MAX_OVERLOADS = 4 };      /* if no two of so many agree, the path has no plateau */

static bool has_narrow_hop(const struct facts *facts)
{
    const double other = facts_other_bits_per_second(facts, NULL);
    return facts_hop_is_narrow(facts) &&
           facts->result->summary.ceiling.source != CEILING_ESTIMATED &&
           !shows_known_limit_at(facts, facts->capacity_bits_per_second) &&
           facts->capacity_bits_per_second + other < HEALTHY_SHARE * facts->link_bits_per_second;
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
    if (facts->ramp.overflow == OVERFLOW_UNCLEAR)
        add_evidence(finding, "No delays were to be had, so it may also be a policer.");
    if (flows->known)
        add_evidence(finding, "With %s flows the test ran at %s.", COUNT(flows->spec->streams),
                     RATE(flows->bits_per_second));
    add_advice(finding,
               "Check the speed of each switch port, uplink and tunnel between them%s. If "
               "that speed is meant, say so with `--link %.3gM`.",
               facts->result->stock_server ? ", and of the server's card" : "",
               bits_per_second / 1e6);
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
    if (looks_narrow(facts)) {
        finding->confidence = facts->routed ? CONFIDENCE_POSSIBLE : CONFIDENCE_LIKELY;
        describe_narrow_hop(facts, facts->test.wire_bits_per_second, finding);
        return true;
    }
    if (!has_narrow_hop(facts))
        return false;
    describe_narrow_hop(facts, capacity, finding);
    /* A hop that the test did not fill is the next limit, once another is lifted. */
    if (!shows_fills(facts, capacity))
        add_evidence(finding, "The test itself filled only %s of that hop.",
                     PERCENT(facts->test.wire_bits_per_second / capacity));
    else if (facts->ramp.overflow == OVERFLOW_QUEUED)
        finding->confidence = CONFIDENCE_CONFIRMED;
    return true;
}

/* Once the path has overflowed: one step just below that rate, and a second one above it. */
static double step_around_capacity(const struct facts *facts)
{
    const struct udp_ramp *ramp = &facts->ramp;
    const double capacity = ramp->capacity_bits_per_second;
    if (!ramp->plateau_repeats && ramp->overloads < MAX_OVERLOADS) {
        const double far = fmin(2 * capacity, udp_limit_bits_per_second(facts));
        return ramp->top_asked_bits_per_second < FILLED_SHARE * far
                   ? far
                   : fmin((1 + OVERLOAD_INCREMENT * (double)(ramp->overloads + 1)) * capacity,
                          udp_limit_bits_per_second(facts));
    }
    const bool known_below =
        ramp->light_steps >= 2 ||
        (ramp->light_steps == 1 && ramp->light_lost == 0 && shows_fills(facts, capacity));
    return known_below ? 0 : LIGHT_STEP_SHARE * capacity;
}

static double next_step(const struct facts *facts)
{
    const struct udp_ramp *ramp = &facts->ramp;
    const double best = fmax(facts->best_bits_per_second, MIN_UDP_BITS_PER_SECOND);
    if (ramp->blocked || ramp->host_bound || ramp->attempts >= MAX_RAMP_STEPS)
        return 0;
    if (ramp->overloads > 0)
        return step_around_capacity(facts);
    if (ramp->attempts == 0)
        return fmin(FIRST_STEP_SHARE * best, udp_limit_bits_per_second(facts));
    const double top = ramp->top_asked_bits_per_second;
    const bool near =
        facts_queue_stands(facts, &facts->test) || facts->link_source == CEILING_UNKNOWN;
    const double next =
        top < best ? (near ? NEAR_STEP_FACTOR : FAR_STEP_FACTOR) * best : RAMP_STEP_FACTOR * top;
    /* With no link to stop at, a sender that cannot keep its pace is the end. */
    const bool outrun =
        facts->link_source == CEILING_UNKNOWN && top > OUTRUN_FACTOR * ramp->top_bits_per_second;
    return top >= FULL_SHARE * udp_limit_bits_per_second(facts) || outrun
               ? 0
               : fmin(next, udp_limit_bits_per_second(facts));
}

static enum choice choose_ramp_step(const struct facts *facts, struct experiment_plan *plan)
{
    for (size_t i = 0; i < VARY_COUNT; i++)
        if (shows_no_wire(facts, &facts->with[i]))
            return CHOICE_SETTLED;
    const double rate = next_step(facts);
    return rate > 0 ? choose(plan, plan_paced_udp(facts, facts->sender, rate,
                                                  rate < SLOW_BITS_PER_SECOND ? FEW_STEP_DATAGRAMS
                                                                              : STEP_DATAGRAMS))
                    : CHOICE_PASS;
}

static enum choice settle(const struct facts *facts, struct experiment_plan *plan)
{
    (void)plan;
    return facts->ramp.overflow == OVERFLOW_QUEUED &&
                   facts->test.wire_bits_per_second >=
                       HEALTHY_SHARE * facts->capacity_bits_per_second
               ? CHOICE_SETTLED
               : CHOICE_PASS;
}

const struct cause_rules narrow_link_rules = {
    .limit = limit,
    .experiments = { [TURN_SURVEY] = choose_ramp_step, [TURN_REVIEW] = settle },
};
