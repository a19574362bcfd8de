#include "diagnose/survey.h"

#include "diagnose/bottleneck.h"
#include "diagnose/symptoms.h"

#define FIRST_STEP_SHARE 0.6  /* of what TCP got, so that the path surely has room */
#define LIGHT_STEP_SHARE 0.75 /* of the capacity: near it, yet clear of its queue */
#define NEAR_STEP_FACTOR 1.5  /* over TCP's rate, when a queue shows that the capacity is near */
#define FAR_STEP_FACTOR 2.5
#define SLIGHT_OVERLOAD 1.12 /* the least that clearly falls short */
#define STEP_APART 1.25      /* offers that tell a plateau from a part of a shared hop */
/* These put the three kinds of plateau at 0.67, 1 and 1.6 times the known one. */
#define SPREAD_PACKET_SHARE 0.66
#define SPREAD_OVERLOAD 1.6
#define CLIPPED_PACKET_SHARE 0.45 /* TCP's timeouts blur its rate, so it needs a wider gap */
#define OUTRUN_FACTOR 6 /* two steps beyond what arrives: the sender cannot keep its pace */
#define SLOW_BITS_PER_SECOND 1e6 /* below it, a full step would take seconds */
enum { MAX_OVERLOADS = 4 };      /* if no two of so many agree, the path has no plateau */

/* An offer above the plateau, and as far from the earlier ones as the link allows. */
static double next_overload(const struct facts *facts)
{
    const struct udp_ramp *ramp = &facts->ramp;
    const double plateau = fmax(ramp->plateau_bits_per_second, ramp->top_bits_per_second),
                 limit = udp_limit_bits_per_second(facts);
    const double top = ramp->top_asked_bits_per_second;
    /* TCP got far more, so either UDP has a limit of its own or that step was unlucky. A lower
     * offer would pass on a refilled bucket, and tell neither. */
    if (ramp->overloads == 1 && facts->tcp_stream &&
        plateau < FAR_BELOW_SHARE * facts->test.wire_bits_per_second)
        return fmin(STEP_APART * top, limit);
    if (ramp->overloads == 1 && top >= STEP_APART * NEAR_STEP_FACTOR * plateau)
        return NEAR_STEP_FACTOR * plateau;
    if (top < FAR_STEP_FACTOR * plateau && STEP_APART * top <= limit)
        return fmin(fmax(2 * plateau, STEP_APART * top), limit);
    /* The last resort, because a slight overload is slow to empty a policer's bucket. */
    return fmin(pow(SLIGHT_OVERLOAD, (double)ramp->overloads) * plateau, limit);
}

/* Once the path has overflowed: a second step above that rate, and one just below it. */
static double step_around_capacity(const struct facts *facts)
{
    const struct udp_ramp *ramp = &facts->ramp;
    if (!ramp->plateau_repeats && ramp->shared_bits_per_second <= 0 &&
        ramp->overloads < MAX_OVERLOADS)
        return next_overload(facts);
    const double room = ramp->capacity_bits_per_second - ramp->shared_bits_per_second;
    const bool known_below =
        ramp->light_steps >= 2 ||
        (ramp->light_steps == 1 && ramp->light_lost == 0 && shows_fills(facts, room));
    return known_below ? 0 : LIGHT_STEP_SHARE * fmin(room, ramp->plateau_bits_per_second);
}

static double next_step(const struct facts *facts)
{
    const struct udp_ramp *ramp = &facts->ramp;
    const double best = fmax(facts->best_bits_per_second, MIN_UDP_BITS_PER_SECOND);
    /* Only a policer's stored burst makes steps disagree on a path that has one plateau. */
    const bool no_plateau =
        ramp->erratic && ramp->overflow != OVERFLOW_DROPPED && ramp->attempts > MAX_OVERLOADS;
    if (ramp->blocked || ramp->host_bound || no_plateau || ramp->attempts >= MAX_RAMP_STEPS)
        return 0;
    const double limit = udp_limit_bits_per_second(facts);
    if (ramp->overloads > 0) {
        const double rate = step_around_capacity(facts);
        return rate > ramp->plateau_bits_per_second
                   ? fmin(fmax(rate, ramp->makeup_bits_per_second), limit)
                   : rate;
    }
    if (ramp->attempts == 0)
        return fmin(FIRST_STEP_SHARE * best, limit);
    const double top = ramp->top_asked_bits_per_second;
    const bool near =
        facts_queue_stands(facts, &facts->test) || facts->link_source == CEILING_UNKNOWN;
    const double next =
        top < best ? (near ? NEAR_STEP_FACTOR : FAR_STEP_FACTOR) * best : RAMP_STEP_FACTOR * top;
    /* With no link to stop at, a sender that cannot keep its pace is the end. */
    const bool outrun =
        facts->link_source == CEILING_UNKNOWN && top > OUTRUN_FACTOR * ramp->top_bits_per_second;
    return top >= FULL_SHARE * limit || outrun ? 0 : fmin(next, limit);
}

/* Several flows of smaller packets tell at once whether a plateau counts bits, packets or flows.
 * Where UDP is of no use, TCP with smaller segments tells bits from packets. */
static struct experiment_plan plan_spread_load(const struct facts *facts)
{
    const char *const stage = "trying smaller packets on more flows";
    const uint64_t payload_bytes = packet_cost_of(&facts->test.framing).payload_bytes;
    const bool clipped_tcp = facts->ramp.overloads == 0 && facts->ramp.overflow == OVERFLOW_DROPPED;
    const double share = clipped_tcp ? CLIPPED_PACKET_SHARE : SPREAD_PACKET_SHARE;
    const struct opt_u64 smaller_bytes =
        known_u64(max_u64(round_u64(share * (double)payload_bytes), SPEC_DATAGRAM_HEADER_BYTES));
    struct experiment_plan plan = short_trial(facts, CHANGE_SPREAD_LOAD, stage);
    if (facts->ramp.overloads == 0) {
        const struct flow_metrics *const flows = &facts->with[VARY_MORE_FLOWS];
        plan.spec.streams = flows->known ? flows->spec->streams : plan.spec.streams;
        plan.spec.duration_ns *= clipped_tcp ? 2 : 1;
        plan.spec.ends[END_CLIENT].mss_bytes = plan.spec.ends[END_SERVER].mss_bytes = smaller_bytes;
        return plan;
    }
    const double overload =
        facts->tried[VARY_SPREAD_LOAD] ? RAMP_STEP_FACTOR * SPREAD_OVERLOAD : SPREAD_OVERLOAD;
    const double rate =
        fmin(overload * facts->ramp.plateau_bits_per_second, udp_limit_bits_per_second(facts));
    plan = plan_smaller_udp(facts, facts->sender, rate, STEP_DATAGRAMS / SPREAD_PACKET_SHARE,
                            smaller_bytes.value);
    plan.spec.streams = MORE_FLOWS_FACTOR;
    plan.change = CHANGE_SPREAD_LOAD;
    plan.stage = stage;
    return plan;
}

enum choice choose_survey_step(const struct facts *facts, struct experiment_plan *plan)
{
    for (size_t i = 0; i < VARY_COUNT; i++)
        if (shows_no_wire(facts, &facts->with[i]))
            return CHOICE_SETTLED;
    const double rate = next_step(facts);
    if (rate > 0)
        return choose(plan, plan_paced_udp(facts, facts->sender, rate,
                                           rate < SLOW_BITS_PER_SECOND ? FEW_STEP_DATAGRAMS
                                                                       : STEP_DATAGRAMS));
    /* Without UDP, more flows are what finds the plateau. */
    if (facts->ramp.steps == 0 && facts_queue_stands(facts, &facts->test) &&
        choose_more_flows(facts, plan) == CHOICE_RUN)
        return CHOICE_RUN;
    const bool has_plateau = facts->capacity_bits_per_second > 0 &&
                             facts->ramp.shared_bits_per_second <= 0 &&
                             (facts->link_source == CEILING_UNKNOWN || facts_hop_is_narrow(facts));
    const bool wanted =
        !facts->tried[VARY_SPREAD_LOAD] ||
        (facts->bottleneck.unit == PLATEAU_UNTESTED && facts->ramp.overloads > 0 &&
         facts_attempts(facts, CHANGE_SPREAD_LOAD) < 2 && !spread_overloaded(facts));
    return has_plateau && wanted ? choose(plan, plan_spread_load(facts)) : CHOICE_PASS;
}

bool survey_is_unfinished(const struct facts *facts)
{
    struct experiment_plan next;
    return choose_survey_step(facts, &next) == CHOICE_RUN;
}

bool ceiling_awaits_survey(const struct facts *facts)
{
    const bool in_doubt = facts->link_source == CEILING_UNKNOWN ||
                          (facts->routed && facts->link_source != CEILING_STATED);
    return in_doubt && survey_is_unfinished(facts);
}
