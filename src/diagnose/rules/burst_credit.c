/* The path allows a high rate until a credit is spent, and then a lower one. */
#include "diagnose/rule.h"
#include "diagnose/timeline.h"

#define REST_NS (1500 * NS_PER_MS)
#define REST_SHARE 0.01 /* of the lower rate, which a resting flow still sends */
/* Of what the lower rate would have carried during the rest: this much comes back as a burst. */
#define REFILLED_SHARE 0.3

/* After a fall between connections: so many more are seldom all on one bad path. */
enum { SLOW_CONNECTIONS = 5 };

/* The new connections that were tried: at once, and after a rest. */
struct retries {
    size_t steps; /* experiments so far, the rest included */
    size_t complete_at_once;
    const struct trial *at_once;
    const struct trial *rested;
    double fastest_at_once_bits_per_second;
};

static struct retries retries_of(const struct facts *facts)
{
    struct retries retries = { 0 };
    bool rested = false;
    for (size_t i = 0; i < facts->result->experiment_count; i++) {
        const struct experiment *const experiment = &facts->result->experiments[i];
        const bool complete = experiment->trial.status == TRIAL_COMPLETE;
        retries.steps +=
            experiment->change == CHANGE_REST || experiment->change == CHANGE_NEW_CONNECTION;
        rested |= experiment->change == CHANGE_REST;
        if (experiment->change != CHANGE_NEW_CONNECTION || !complete)
            continue;
        *(rested ? &retries.rested : &retries.at_once) = &experiment->trial;
        retries.complete_at_once += !rested;
        if (!rested)
            retries.fastest_at_once_bits_per_second =
                fmax(retries.fastest_at_once_bits_per_second,
                     f64_or(brief_trial_bits_per_second(&experiment->trial, facts->receiver), 0));
    }
    return retries;
}

static size_t retries_at_once(const struct rate_fall *step)
{
    return step->between_connections ? SLOW_CONNECTIONS : 1;
}

/* The most bits by which a connection got ahead of the lower rate, over any stretch. */
static double burst_bits(const struct facts *facts, const struct trial *trial,
                         const struct rate_fall *step)
{
    struct arrivals timeline;
    double least_lead = 0, burst = 0;
    if (!trial || !timeline_of(trial, facts->receiver, &timeline))
        return 0;
    for (size_t i = 0; i < timeline.bits.length; i++) {
        const struct series_point point = timeline.bits.points[i];
        const double lead =
            (double)point.count - step->low_bits_per_second * seconds_of(point.at_ns);
        least_lead = fmin(least_lead, lead);
        burst = fmax(burst, lead - least_lead);
    }
    return burst;
}

static double credit_bits(const struct rate_fall *step)
{
    return 8 * step->delivered_bytes - step->low_bits_per_second * seconds_of(step->after_ns);
}

/* Chance losses also bring TCP down after its start, and give bursts. But then neither a queue nor
 * a bucket holds the lower rate. */
static bool lower_rate_is_held(const struct facts *facts, const struct rate_fall *step)
{
    return facts_queue_stands(facts, &facts->test) || step->low_is_even;
}

static void describe_retries(const struct facts *facts, const struct rate_fall *step,
                             struct finding *finding)
{
    const struct retries retries = retries_of(facts);
    const double at_once = burst_bits(facts, retries.at_once, step);
    const double refilled = burst_bits(facts, retries.rested, step) - at_once;
    const double rest_bits = step->low_bits_per_second * seconds_of(REST_NS);
    /* A connection that was fast throughout may have taken another path. */
    const bool fell_again =
        !step->between_connections ||
        (retries.rested && f64_or(brief_trial_bits_per_second(retries.rested, facts->receiver), 0) <
                               FILLED_SHARE * step->high_bits_per_second);
    if (retries.at_once && lower_rate_is_held(facts, step) && fell_again &&
        refilled >= REFILLED_SHARE * fmin(rest_bits, credit_bits(step))) {
        finding->confidence = CONFIDENCE_CONFIRMED;
        add_evidence(finding, "A new connection did not undo that; a rest of %s earned %s back.",
                     TIME(REST_NS), BYTES(refilled / 8));
        return;
    }
    const double rate =
        retries.at_once ? f64_or(trial_bits_per_second_to(retries.at_once, facts->receiver), 0) : 0;
    if (retries.at_once)
        add_evidence(finding, "A new connection got %s.", RATE(rate));
    add_evidence(finding, "Other traffic or a change of route could have set in just then: a "
                          "credit comes back after some idle minutes, and is spent the same way.");
}

/* TCP's own decline after slow start begins anew with each connection, at the higher rate. */
static bool is_undone_by_new_connection(const struct facts *facts, const struct rate_fall *step)
{
    return burst_bits(facts, retries_of(facts).at_once, step) >=
           fmax(credit_bits(step) / 2,
                step->low_bits_per_second * seconds_of(NS_PER_S + round_trips_ns(facts, 12)));
}

static bool may_be_chance(const struct facts *facts, const struct rate_fall *step)
{
    return shows_tcp_loses(facts) == ANSWER_YES && backs_off_on_loss(facts) &&
           !lower_rate_is_held(facts, step) && !shows_pinned_rate(facts);
}

/* A spent credit queues or drops the excess. Linux can overshoot a small send buffer for a while,
 * and the rate then falls to what the buffer allows, with neither. */
static bool fell_to_a_buffer(const struct facts *facts, const struct rate_fall *step)
{
    if (!step->found || !shows_window_may_bind(facts) || facts_queue_stands(facts, &facts->test))
        return false;
    const struct observation *const from = &facts->result->trials[step->trial].ends[facts->sender];
    const struct opt_u64 lost =
        counter_delta(sample_at(from, step->settled_ns)->retransmitted_segments,
                      sample_at(from, UINT64_MAX)->retransmitted_segments);
    return u64_or(lost, 1) == 0;
}

static bool is_suspected(const struct facts *facts, const struct rate_fall *step)
{
    const bool another_was_fast = step->between_connections &&
                                  retries_of(facts).fastest_at_once_bits_per_second >
                                      sqrt(step->high_bits_per_second * step->low_bits_per_second);
    return step->found && !another_was_fast && !fell_to_a_buffer(facts, step) &&
           !shows_shares_the_link(facts) && !shows_return_queue(facts) &&
           !metrics_starved(&facts->test, END_CLIENT) &&
           !metrics_starved(&facts->test, END_SERVER) && !is_undone_by_new_connection(facts, step);
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    const struct rate_fall step = any_rate_fall_of(facts->result, facts->receiver);
    if (!is_suspected(facts, &step) ||
        (step.between_connections && retries_of(facts).complete_at_once < SLOW_CONNECTIONS))
        return false;
    HEADLINE(finding, "A burst credit runs out, and leaves %s", RATE(step.low_bits_per_second));
    add_evidence(finding, "The path carried %s for %s, which took %s, and then a steady %s.",
                 RATE(step.high_bits_per_second), TIME(step.after_ns), BYTES(step.delivered_bytes),
                 RATE(step.low_bits_per_second));
    add_evidence(finding, "The credit was about %s.", BYTES(credit_bits(&step) / 8));
    describe_retries(facts, &step, finding);
    if (may_be_chance(facts, &step))
        finding->confidence = CONFIDENCE_POSSIBLE;
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        if (COUNTED(facts, end, bandwidth_allowance_exceeded) == 0)
            continue;
        finding->end = end;
        add_evidence(finding, "The card of %s counts packets over its bandwidth allowance.",
                     host_name(facts, end));
    }
    add_advice(finding,
               "Plan long transfers for %s. For more, look at the baseline bandwidth of the "
               "cloud instances, or of the provider's contract.",
               RATE(step.low_bits_per_second));
    return true;
}

static enum choice retry_or_settle(const struct facts *facts, struct experiment_plan *plan)
{
    const struct rate_fall step = any_rate_fall_of(facts->result, facts->receiver);
    if (!is_suspected(facts, &step) || may_be_chance(facts, &step) ||
        (step.between_connections && !facts->tcp_stream))
        return CHOICE_PASS;
    const size_t steps = retries_of(facts).steps, rest = retries_at_once(&step);
    if (steps >= rest && !limit(facts, &(struct finding){ 0 }))
        return CHOICE_PASS;
    if (steps > rest + 1 || !facts->tcp_stream)
        return CHOICE_SETTLED;
    if (steps != rest)
        return choose(plan, short_trial(facts, CHANGE_NEW_CONNECTION, "trying a new connection"));
    *plan = short_trial(facts, CHANGE_REST, "resting, to see whether a credit comes back");
    plan->spec.direction = DIRECTION_FORWARD; /* which a stock server can be paced in */
    plan->spec.streams = 1;
    plan->spec.rate_bits_per_second =
        known_u64(round_u64(fmax(REST_SHARE * step.low_bits_per_second, MIN_UDP_BITS_PER_SECOND)));
    plan->spec.warm_up_ns = known_u64(0);
    plan->spec.duration_ns = REST_NS;
    return CHOICE_RUN;
}

const struct cause_rules burst_credit_rules = {
    .limit = limit,
    .warning = limit,
    .experiments[TURN_REPORTED] = retry_or_settle,
};
