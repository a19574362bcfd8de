/* What to say of slow transactions when no rule applies. */
#include "diagnose/transaction_rules.h"

static bool limit(const struct facts *facts, struct finding *finding)
{
    const struct transaction_facts known = transaction_facts_of(facts);
    const struct transaction_metrics no_delay =
        transaction_metrics_with(facts->result, CHANGE_NO_DELAY);
    finding->confidence = CONFIDENCE_POSSIBLE;
    HEADLINE(finding, "The evidence does not show why %ss are slow", transaction_noun(facts));
    describe_typical(facts, &known, finding);
    if (known.test.heartbeat_ns.known)
        add_evidence(finding, "A round trip of the control connection took %s meanwhile.",
                     TIME(known.test.heartbeat_ns.value));
    if (known.test.ends[END_CLIENT].retransmitted_segments.known && known.lost_packets <= 0)
        add_evidence(finding, "Nothing was sent again.");
    if (no_delay.latency.count > 0)
        add_evidence(finding, "With TCP_NODELAY it took %s.",
                     TIME(histogram_quantile_ns(&no_delay.latency, 0.5)));
    if (facts->result->stock_server)
        add_advice(finding, "Run `netproof serve` on %s, to see that end too.",
                   host_name(facts, END_SERVER));
    if (known.in_flight * known.segments > 2)
        add_advice(finding, "A hop may be slower than the cards. A stream test, without `--mode`, "
                            "measures it.");
    else
        add_advice(finding, "Look for a proxy, a firewall or a second path that treats these "
                            "packets differently from those of the control connection.");
    return true;
}

const struct cause_rules undetermined_in_transactions = { .limit = limit };
