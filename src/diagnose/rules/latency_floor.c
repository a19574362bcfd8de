/* On a short path, each round trip waits for a card to raise its interrupt or for a core to wake.
 */
#include "diagnose/transaction_rules.h"

#define LEAST_STEP_NS 100e3 /* sound hosts take some tens of microseconds */
#define MOST_LATENCY_NS 2e6 /* neither delay is long enough to matter beyond it */
#define NOTABLE_WAKE_NS 20e3
#define STEP_SHARE (1.0 / 3) /* of a transaction's time */
#define STEP_SPREAD 1.5      /* from the lower quartile to the upper, where a timer sets the time */
#define QUIET_OTHER_CORES 0.5

static bool could_be_held(const struct facts *facts, const struct transaction_facts *known)
{
    return facts->spec->pattern == PATTERN_RR && known->in_flight <= 1 && known->segments <= 2 &&
           known->test.latency.count > 0 && known->typical_ns >= LEAST_STEP_NS &&
           known->typical_ns <= MOST_LATENCY_NS && known->rate_share >= 1;
}

static bool is_a_step(const struct transaction_facts *known, double delay_ns)
{
    return delay_ns >= LEAST_STEP_NS && delay_ns >= STEP_SHARE * known->typical_ns;
}

static double coalescing_at(const struct facts *facts, enum end end)
{
    return (double)u64_or(link_at(facts, end)->receive_coalescing_ns, 0);
}

/* Some cards delay each interrupt, so the delays add up. Others space them, so the longer counts.
 * A round trip shorter than the setting shows that the card does neither to a lone packet. */
static double coalescing_ns(const struct facts *facts, const struct transaction_facts *known)
{
    const double client_ns = coalescing_at(facts, END_CLIENT);
    const double server_ns = coalescing_at(facts, END_SERVER);
    const struct histogram *latency = &known->test.latency;
    const double low_ns = (double)histogram_quantile_ns(latency, 0.25);
    const bool held = low_ns >= FULL_SHARE * fmax(client_ns, server_ns) &&
                      (double)histogram_quantile_ns(latency, 0.75) <= STEP_SPREAD * low_ns;
    const double delay_ns = fmin(client_ns + server_ns, known->typical_ns);
    return held && is_a_step(known, delay_ns) ? delay_ns : 0;
}

static double wake_latency_at(const struct facts *facts, enum end end)
{
    return (double)u64_or(facts->result->hosts[end].wake_latency_ns, 0);
}

/* Spinning also helps where a thread waits behind other work, so both hosts must be quiet. And it
 * needs a core to spare. */
static bool may_be_asleep(const struct facts *facts, const struct transaction_facts *known)
{
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        const struct end_counts *counts = &known->test.ends[end];
        const double own_cores = (double)u64_or(counts->process_ns, 0) / known->test.window_ns;
        if (counts->busy_cores - own_cores > QUIET_OTHER_CORES ||
            u64_or(facts->result->hosts[end].cpu_count, 0) < 2)
            return false;
    }
    const double wake_ns = wake_latency_at(facts, END_CLIENT) + wake_latency_at(facts, END_SERVER);
    return !facts->spec->busy_poll && wake_ns >= NOTABLE_WAKE_NS &&
           link_at(facts, END_CLIENT)->kind != LINK_LOOPBACK;
}

static double saved_by_spinning_ns(const struct facts *facts, const struct transaction_facts *known)
{
    const struct transaction_metrics with =
        transaction_metrics_with(facts->result, CHANGE_BUSY_POLL);
    if (with.latency.count == 0 || !may_be_asleep(facts, known))
        return 0;
    const double saved_ns = known->typical_ns - (double)histogram_quantile_ns(&with.latency, 0.5);
    return is_a_step(known, saved_ns) ? saved_ns : 0;
}

double latency_floor_cost(const struct facts *facts, const struct transaction_facts *known)
{
    if (!could_be_held(facts, known))
        return 0;
    return fmax(coalescing_ns(facts, known), saved_by_spinning_ns(facts, known)) /
           known->typical_ns;
}

static enum end end_with_more(double client, double server)
{
    return client > server ? END_CLIENT : END_SERVER;
}

static void blame_sleep(const struct facts *facts, const struct transaction_facts *known,
                        struct finding *finding)
{
    finding->confidence = CONFIDENCE_CONFIRMED;
    finding->end =
        end_with_more(wake_latency_at(facts, END_CLIENT), wake_latency_at(facts, END_SERVER));
    HEADLINE(finding, "Each round trip waits for sleeping cores to wake");
    add_evidence(
        finding, "A typical transaction took %s, and %s with `--busy-poll` on quiet hosts.",
        TIME(known->typical_ns), TIME(known->typical_ns - saved_by_spinning_ns(facts, known)));
    add_advice(finding, "Where latency matters more than power, keep cores out of deep sleep.");
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        if (wake_latency_at(facts, end) < NOTABLE_WAKE_NS / 2)
            continue;
        add_evidence(finding, "A core of %s takes up to %s to wake.", host_name(facts, end),
                     TIME(wake_latency_at(facts, end)));
        advise(finding, facts->result, end, REMEDY_LIGHT_SLEEP, 0);
    }
}

static void blame_coalescing(const struct facts *facts, const struct transaction_facts *known,
                             struct finding *finding)
{
    finding->end =
        end_with_more(coalescing_at(facts, END_CLIENT), coalescing_at(facts, END_SERVER));
    HEADLINE(finding, "Interrupt coalescing holds each round trip back");
    add_evidence(finding, "Most transactions took close to %s.", TIME(known->typical_ns));
    add_advice(finding,
               "Where latency matters more than CPU time, have interrupts raised at once.");
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        if (coalescing_at(facts, end) < NOTABLE_WAKE_NS)
            continue;
        add_evidence(finding, "The card of %s may delay an interrupt by %s.", host_name(facts, end),
                     TIME(coalescing_at(facts, end)));
        advise(finding, facts->result, end, REMEDY_NO_COALESCING, 0);
    }
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    const struct transaction_facts known = transaction_facts_of(facts);
    if (latency_floor_cost(facts, &known) <= 0)
        return false;
    if (saved_by_spinning_ns(facts, &known) > coalescing_ns(facts, &known))
        blame_sleep(facts, &known, finding);
    else
        blame_coalescing(facts, &known, finding);
    return true;
}

static enum choice choose_busy_poll(const struct facts *facts, struct experiment_plan *plan)
{
    const struct transaction_facts known = transaction_facts_of(facts);
    const double wake_ns = wake_latency_at(facts, END_CLIENT) + wake_latency_at(facts, END_SERVER);
    if (!could_be_held(facts, &known) || !may_be_asleep(facts, &known) ||
        !is_a_step(&known, wake_ns) || latest_experiment(facts->result, CHANGE_BUSY_POLL))
        return CHOICE_PASS;
    *plan = short_trial(facts, CHANGE_BUSY_POLL, "trying busy polling");
    plan->spec.busy_poll = true;
    return CHOICE_RUN;
}

static const struct cause_rules in_transactions = {
    .limit = limit,
    .experiments[TURN_RIVALS] = choose_busy_poll,
};

const struct cause_rules latency_floor_rules = { .transactions = &in_transactions };
