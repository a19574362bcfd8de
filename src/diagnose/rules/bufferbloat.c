/* A queue is far deeper than the path needs. */
#include "diagnose/light_latency.h"
#include "diagnose/rule.h"

#define BLOAT_MIN_NS 75e6 /* half of the delay that a call can bear (ITU-T G.114) */
/* A queue that still grows counts once it is past a LAN switch's usual buffer. */
#define GROWING_BLOAT_MIN_NS 22e6
#define GROWING_BLOAT_MIN_BYTES 80e3
#define GROWING_BLOAT_ROUND_TRIPS 4
#define GROWTH 1.1 /* the last round trip over the median */

/* CUBIC takes seconds to fill a deep queue, so a short trial sees one that grows and never drops.
 */
static bool queue_still_grows(const struct facts *facts, double queue_ns)
{
    const struct flow_metrics *test = &facts->test;
    if (!facts->tcp_stream ||
        queue_ns < fmax(GROWING_BLOAT_MIN_NS,
                        GROWING_BLOAT_ROUND_TRIPS * (double)u64_or(facts->idle_rtt_ns, 0)) ||
        test->wire_bits_per_second / 8 * queue_ns / 1e9 < GROWING_BLOAT_MIN_BYTES)
        return false;
    const struct tcp_state *at_end = &test->last->ends[facts->sender].tcp;
    return u64_or(at_end->retransmitted_segments, 1) == 0 &&
           (double)u64_or(at_end->rtt_ns, 0) > GROWTH * test->rtt_ns.value;
}

static void describe_delay(const struct facts *facts, double queue_ns, struct finding *finding)
{
    const struct light_latency *const light = &facts->result->summary.light_latency;
    const double idle_ns = (double)u64_or(facts->idle_rtt_ns, 0);
    const double queue_bytes = facts->test.wire_bits_per_second / 8 * queue_ns / 1e9;
    if (!light->p50_ns.known) {
        add_evidence(finding, "The round trip grew from %s to %s, which is %s of queue.",
                     TIME(idle_ns), TIME(idle_ns + queue_ns), BYTES(queue_bytes));
        return;
    }
    add_evidence(finding,
                 "The round trip of a light flow beside the load grew from %s to %s (at worst %s), "
                 "which is %s of queue. %s",
                 TIME(idle_ns), TIME(light->p50_ns.value), TIME(light->max_ns.value),
                 BYTES(queue_bytes), light_latency_meaning(light));
}

/* A shaper holds all of the host's traffic, so its rate must be the hop's own, and not what others,
 * a bad moment or the way back left to the test. */
static bool test_found_the_hops_rate(const struct facts *facts)
{
    const double path = facts_only_cards_tell(facts) ? 0 : facts_path_bits_per_second(facts);
    const double test = facts->test.wire_bits_per_second;
    if (facts_other_bits_per_second(facts, NULL) > (1 - HEALTHY_SHARE) * test)
        return false;
    if (path > 0)
        return test >= FILLED_SHARE * path;
    const struct estimate *const figure = &facts->result->summary.bits_per_second;
    return facts->spec->direction != DIRECTION_BOTH && figure->low.known &&
           figure->low.value >= FILLED_SHARE * figure->mean.value;
}

/* A light flow shows what other traffic meets, which behind a fair queue is not what the load does.
 */
static bool warning(const struct facts *facts, struct finding *finding)
{
    const double idle_ns = (double)u64_or(facts->idle_rtt_ns, 0);
    const struct light_latency *const light = &facts->result->summary.light_latency;
    const double queue_ns = light->p50_ns.known ? (double)light_growth_ns(light, facts->sender)
                                                : f64_or(facts->test.queue_ns, 0);
    const bool deep = queue_ns >= fmax(BLOAT_MIN_NS, 2 * idle_ns);
    if (facts->spec->pattern != PATTERN_STREAM || !(deep || queue_still_grows(facts, queue_ns)))
        return false;
    HEADLINE(finding, "A deep queue delays everything else while the link is busy");
    describe_delay(facts, queue_ns, finding);
    if (!deep) {
        finding->confidence = CONFIDENCE_POSSIBLE;
        add_evidence(
            finding,
            "It was still growing, with nothing dropped: `--time 30` shows how deep it is.");
    }
    add_advice(finding,
               "Use fq_codel or CAKE at the slowest hop, or keep the queue on the sender.");
    if (test_found_the_hops_rate(facts))
        advise_shaping(facts, facts->test.wire_bits_per_second, finding);
    else
        add_advice(finding,
                   "That takes a shaper just below the hop's rate, which this test did not find.");
    return true;
}

const struct cause_rules bufferbloat_rules = { .warning = warning };
