/* The way back is narrow or full, and holds up the acknowledgements. */
#include "diagnose/rule.h"

#define HIDDEN_QUEUE_NS 5e6 /* with no delays by direction, only a long queue is worth placing */
#define ROOM_FACTOR 1.3     /* UDP that gets this much more than TCP shows room on the way out */
#define MOST_ACK_FACTOR 2.5 /* beyond the most that acknowledgements can need */
enum { MAX_RETURN_STEPS = 5 };

/* With no delays by direction: TCP's round trip grows, though its own way has room to spare.
 * What UDP wins from other senders is no such room. */
static bool queue_is_elsewhere(const struct facts *facts)
{
    return facts->tcp_stream && !facts->test.return_queue_ns.known &&
           facts_queue_stands(facts, &facts->test) &&
           facts->test.queue_ns.value >
               fmax((double)u64_or(facts->idle_rtt_ns, 0), HIDDEN_QUEUE_NS) &&
           facts->ramp.top_bits_per_second > ROOM_FACTOR * facts->best_bits_per_second &&
           !facts->ramp.erratic && facts->ramp.shared_bits_per_second <= 0 &&
           !shows_shares_the_link(facts);
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    const struct flow_metrics *test = &facts->test;
    const bool two_way = facts->spec->direction == DIRECTION_BOTH;
    const bool narrow = shows_return_too_narrow(facts);
    const bool behind_data =
        two_way && facts->tcp_stream && f64_or(test->return_queue_ns, 0) >= QUEUE_MIN_NS;
    const bool spares_data = shows_full_queue_spares_data(facts);
    if (!(narrow || behind_data || spares_data || shows_return_queue(facts) ||
          queue_is_elsewhere(facts)))
        return false;
    HEADLINE(finding, "The way back from %s holds up the acknowledgements",
             host_name(facts, facts->receiver));
    if (test->return_queue_ns.known)
        add_evidence(finding,
                     "Under load the delay grew by %s on the way back and by %s on the way out.",
                     TIME(test->return_queue_ns.value), TIME(f64_or(test->queue_ns, 0)));
    else if (spares_data)
        add_evidence(
            finding,
            "The round trip grew by %s and no further, as behind a full queue. Yet the rate "
            "went on rising and no data was lost, so that queue drops acknowledgements.",
            TIME(f64_or(test->peak_queue_ns, 0)));
    else
        add_evidence(finding,
                     "The round trip grew by %s, though paced UDP carried %s on the way out.",
                     TIME(test->queue_ns.value), RATE(facts->ramp.top_bits_per_second));
    if (narrow) {
        finding->confidence = shows_return_queue(facts) && !shows_random_loss(facts)
                                  ? CONFIDENCE_CONFIRMED
                                  : CONFIDENCE_LIKELY;
        add_evidence(finding, "Paced UDP got no more than %s back.",
                     RATE(facts->return_ramp.capacity_bits_per_second));
    }
    if (!narrow && !two_way && shows_random_loss(facts))
        finding->confidence = CONFIDENCE_POSSIBLE;
    if (two_way && !narrow) {
        finding->confidence = shows_buffer_proven(facts) || ramp_loses_at_random(&facts->ramp)
                                  ? CONFIDENCE_POSSIBLE
                                  : CONFIDENCE_LIKELY;
        add_advice(finding, "They wait behind the other direction's data. A fair queue such as "
                            "fq_codel at the slowest hop lets them pass.");
    } else {
        add_advice(finding,
                   "At full rate they need up to %s. Find what narrows or fills the way back, "
                   "by testing %s `--reverse`.",
                   RATE(acknowledgement_bits_per_second(facts)),
                   facts->receiver == END_SERVER ? "with" : "without");
    }
    return true;
}

static enum choice choose_return_path(const struct facts *facts, struct experiment_plan *plan)
{
    const struct udp_ramp *back = &facts->return_ramp;
    if (ceiling_awaits_survey(facts) && !shows_return_jammed(facts))
        return CHOICE_PASS;
    if (shows_return_too_narrow(facts))
        return CHOICE_SETTLED;
    if (!shows_return_queue(facts) || back->blocked || back->overloads >= 2)
        return CHOICE_PASS;
    /* It starts from what the test's own acknowledgements took, lest a narrow way be swamped. */
    const double used =
        acknowledgement_load(&facts->test.framing) * facts->test.wire_bits_per_second;
    const double most = MOST_ACK_FACTOR * acknowledgement_bits_per_second(facts);
    if (back->attempts >= MAX_RETURN_STEPS)
        return CHOICE_PASS;
    if (back->overloads > 0)
        return choose(plan, plan_paced_udp(facts, facts->receiver,
                                           LARGE_GAIN * back->top_asked_bits_per_second,
                                           FEW_STEP_DATAGRAMS));
    const double rate = fmin(fmax(fmax(used, MIN_UDP_BITS_PER_SECOND),
                                  RAMP_STEP_FACTOR * back->top_asked_bits_per_second),
                             most);
    return choose(plan, plan_paced_udp(facts, facts->receiver, rate, FEW_STEP_DATAGRAMS));
}

const struct cause_rules reverse_path_rules = {
    .limit = limit,
    .experiments[TURN_SUSPECTED] = choose_return_path,
};
