/* The thread that asks or answers is ready, and gets no core. */
#include "diagnose/transaction_rules.h"

static bool limit(const struct facts *facts, enum end end, struct finding *finding)
{
    const struct transaction_facts known = transaction_facts_of(facts);
    const struct end_counts *counts = &known.test.ends[end];
    if (known.starved_share[end] <= 0)
        return false;
    finding->end = end;
    HEADLINE(finding, "Each %s waits for a core on %s", transaction_noun(facts),
             host_name(facts, end));
    if ((double)u64_or(counts->throttled_ns, 0) >= LIMITED_TIME_SHARE * known.test.window_ns) {
        add_evidence(finding, "A CPU quota stopped the test there for %s of the time.",
                     PERCENT(known.starved_share[end]));
        add_advice(finding, "Raise the CPU quota of the container or service.");
        return true;
    }
    add_evidence(finding, "The thread there was ready and not running for %s of the time.",
                 PERCENT(known.starved_share[end]));
    if (known.test.latency.count > 0)
        add_evidence(finding, "The mean latency was %s, where the path needs %s.",
                     TIME(histogram_mean_ns(&known.test.latency)), TIME(known.floor_ns));
    add_advice(finding,
               "Free a core, raise the test's priority, or choose an idle core with `--pin`.");
    advise(finding, facts->result, end, REMEDY_SHOW_CPU, 0);
    return true;
}

static bool sender_limit(const struct facts *facts, struct finding *finding)
{
    return limit(facts, facts->sender, finding);
}

static bool receiver_limit(const struct facts *facts, struct finding *finding)
{
    return limit(facts, facts->receiver, finding);
}

const struct cause_rules sender_cpu_in_transactions = { .limit = sender_limit };
const struct cause_rules receiver_cpu_in_transactions = { .limit = receiver_limit };
