/* Nagle's algorithm holds the end of a message back until the rest is acknowledged, and the peer
 * delays that acknowledgement until it has a response: 40 ms on Linux and FreeBSD, up to 200 ms
 * elsewhere. */
#include "diagnose/transaction_rules.h"

#define LEAST_STEP_NS 35e6
#define STEP_WIDTH_NS 15e6 /* the timer fires on a tick of the kernel's clock */
#define HELD_SHARE 0.1     /* of the transactions: fewer are a busy host's or a path's outliers */

static const double steps_ns[] = { 40e6, 80e6, 100e6, 200e6, 400e6 }; /* of one way, or of both */

static double held_share(const struct transaction_facts *known, const struct histogram *latency)
{
    const double slow_ns = fmax(known->floor_ns + LEAST_STEP_NS, LARGE_GAIN * known->allowed_ns);
    return histogram_between(latency, slow_ns, INFINITY).count / fmax((double)latency->count, 1);
}

/* A lone byte cannot be split, and one request at a time has nothing to wait behind. */
static bool is_suspected(const struct facts *facts, const struct transaction_facts *known)
{
    const struct spec *spec = facts->spec;
    const bool can_be_held =
        transports[spec->transport].tcp &&
        !(spec->ends[END_CLIENT].no_delay && spec->ends[END_SERVER].no_delay) &&
        (max_u64(spec->request_bytes, spec->response_bytes) > 1 || spec->extra_in_flight > 0);
    const double share = known->rate_share < 1 ? transactions_are_slow(known)
                                               : held_share(known, &known->test.latency);
    /* Connections have no counter of their own, so their timeouts may be these very waits. */
    const double lost = known->test.ends[END_CLIENT].retransmitted_segments.known
                            ? known->lost_packets
                            : known->handshakes.count;
    return can_be_held && share >= HELD_SHARE &&
           lost < MOST_OF_THE_TIME * share * known->test.completed;
}

static bool is_cured(const struct facts *facts, const struct transaction_facts *known)
{
    const struct transaction_metrics with =
        transaction_metrics_with(facts->result, CHANGE_NO_DELAY);
    const double saved_ns =
        known->typical_ns * (1 - 1 / transactions_gain(facts, known, CHANGE_NO_DELAY));
    return (double)with.latency.count >= 1 / HELD_SHARE &&
           transactions_gain(facts, known, CHANGE_NO_DELAY) >= CLEAR_GAIN &&
           (known->rate_share < 1 ? saved_ns >= LEAST_STEP_NS / 2
                                  : held_share(known, &with.latency) <
                                        HELD_SHARE * held_share(known, &known->test.latency));
}

static bool stands_at_a_step(const struct transaction_facts *known)
{
    const double extra_ns = known->typical_ns - known->floor_ns;
    for (size_t i = 0; i < COUNT_OF(steps_ns); i++)
        if (extra_ns > steps_ns[i] - STEP_WIDTH_NS / 3 && extra_ns < steps_ns[i] + STEP_WIDTH_NS)
            return true;
    return false;
}

double nagle_delay_cost(const struct facts *facts, const struct transaction_facts *known)
{
    return is_suspected(facts, known) && is_cured(facts, known)
               ? 1 - 1 / transactions_gain(facts, known, CHANGE_NO_DELAY)
               : 0;
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    const struct transaction_facts known = transaction_facts_of(facts);
    const struct transaction_metrics with =
        transaction_metrics_with(facts->result, CHANGE_NO_DELAY);
    if (!is_suspected(facts, &known) ||
        !(with.known ? is_cured(facts, &known) : stands_at_a_step(&known)))
        return false;
    HEADLINE(finding, "Nagle's algorithm holds messages back for a delayed acknowledgement");
    describe_typical(facts, &known, finding);
    if (with.known) {
        finding->confidence = CONFIDENCE_CONFIRMED;
        add_evidence(finding, "With TCP_NODELAY it took %s.",
                     TIME(histogram_quantile_ns(&with.latency, 0.5)));
    } else {
        finding->confidence = CONFIDENCE_POSSIBLE;
        add_evidence(finding, "The difference is as long as the timer of such an acknowledgement, "
                              "but a slow hop or a small buffer can add as much.");
    }
    add_advice(finding, "Test with `--no-delay`. An application should set TCP_NODELAY, or hand "
                        "over each message in one write.");
    return true;
}

static enum choice choose_no_delay(const struct facts *facts, struct experiment_plan *plan)
{
    const struct transaction_facts known = transaction_facts_of(facts);
    if (!is_suspected(facts, &known))
        return CHOICE_PASS;
    if (latest_experiment(facts->result, CHANGE_NO_DELAY))
        return is_cured(facts, &known) ? CHOICE_SETTLED : CHOICE_PASS;
    *plan = short_trial(facts, CHANGE_NO_DELAY, "trying TCP_NODELAY");
    plan->spec.duration_ns = clamp_u64(round_u64(2 * known.allowed_ns / HELD_SHARE),
                                       plan->spec.duration_ns, 4 * NS_PER_S);
    for (size_t end = 0; end < END_COUNT; end++)
        plan->spec.ends[end].no_delay = true;
    return CHOICE_RUN;
}

static const struct cause_rules in_transactions = {
    .limit = limit,
    .experiments[TURN_SUSPECTED] = choose_no_delay,
};

const struct cause_rules nagle_delay_rules = { .transactions = &in_transactions };
