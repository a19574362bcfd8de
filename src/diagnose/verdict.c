#include "diagnose/verdict.h"

#include "diagnose/host_evidence.h"

/* Request and response fill a link only when sending them takes this many round trips. */
#define BULK_ROUND_TRIPS 20
/* What a shaper's or a queue's stored burst may add to a short window. */
#define BURST_BYTES (64.0 * KIB)
/* An estimate, or a shaper's count of bundles, is no more exact. */
#define SOFT_CEILING_MARGIN 1.1
#define MOST_ESTIMATED_LOSS 0.2 /* an estimate is off by half the loss, and so by that margin */

/* A policer, a limit on packets or on each flow, and other traffic are no measure of the path. Nor
 * is what is left after heavy loss at every rate. */
static bool estimate_is_the_ceiling(const struct facts *facts)
{
    if (facts->capacity_bits_per_second <= 0 || facts->ramp.overflow == OVERFLOW_DROPPED ||
        ramp_loss(&facts->ramp) > MOST_ESTIMATED_LOSS ||
        facts->bottleneck.unit == PLATEAU_OF_PACKETS ||
        facts->bottleneck.unit == PLATEAU_OF_EACH_FLOW)
        return false;
    if (facts->link_source == CEILING_UNKNOWN)
        return true;
    const double with_other =
        facts->capacity_bits_per_second + facts_other_bits_per_second(facts, NULL);
    return facts->routed && facts->link_source != CEILING_STATED &&
           with_other < HEALTHY_SHARE * facts->link_bits_per_second;
}

/* How many times one direction's goodput the test can deliver; 0 if the link does not bound it. */
static double directions_filled(const struct facts *facts, double goodput)
{
    const struct spec *spec = facts->spec;
    if (spec->pattern == PATTERN_STREAM)
        return 1;
    const double larger_bytes = (double)max_u64(spec->request_bytes, spec->response_bytes);
    const double sending_s = 8 * larger_bytes / goodput;
    if (spec->pattern == PATTERN_CONNECT || !facts->idle_rtt_ns.known ||
        larger_bytes < BULK_ROUND_TRIPS * ETHERNET_MTU_BYTES ||
        sending_s < BULK_ROUND_TRIPS * seconds_of(facts->idle_rtt_ns.value))
        return 0;
    if (spec->streams == 1 && spec->extra_in_flight == 0)
        return 1;
    return ((double)spec->request_bytes + (double)spec->response_bytes) / larger_bytes;
}

/* The speed of the way that the facts do not describe. An estimate holds for one way only. */
static double way_back_bits_per_second(const struct facts *facts, const struct summary *summary,
                                       bool estimated)
{
    if (!estimated)
        return facts_link_from(facts, facts->receiver);
    const double carried = f64_or(summary->bits_per_second.mean, 0) - facts->test.bits_per_second;
    return fmax(facts->capacity_bits_per_second, carried / facts->test.efficiency);
}

/* Returns the most that is physically possible, which acknowledgements need not reduce. */
static double set_ceiling(struct summary *summary, const struct facts *facts)
{
    /* An estimate that the figure exceeds was made from a slower part of the test. */
    const bool exceeded = facts->spec->direction != DIRECTION_BOTH && facts->tcp_stream &&
                          f64_or(summary->bits_per_second.mean, 0) / facts->test.efficiency >
                              SOFT_CEILING_MARGIN * facts->capacity_bits_per_second;
    const bool estimated = estimate_is_the_ceiling(facts) && !exceeded;
    const enum ceiling_source source = estimated ? CEILING_ESTIMATED : facts->link_source;
    const double wire = estimated ? facts->capacity_bits_per_second : facts->link_bits_per_second;
    double possible = wire * facts->test.efficiency;
    possible *= wire > 0 ? directions_filled(facts, possible) : 0;
    double goodput = possible;
    if (facts->spec->pattern == PATTERN_STREAM && facts->spec->direction == DIRECTION_BOTH) {
        const double back = way_back_bits_per_second(facts, summary, estimated);
        possible = back > 0 && wire > 0 ? possible + back * facts->test.efficiency : 0;
        goodput = possible / (1 + acknowledgement_load(&facts->test.framing));
    }
    if (possible <= 0)
        return 0;
    const struct link *link = &facts->result->hosts[facts->sender].link;
    summary->ceiling = (struct ceiling){
        .link_bits_per_second = known_f64(
            source == CEILING_SHAPER ? (double)shaper_limit_bits_per_second(link, facts->spec)
                                     : wire),
        .goodput_bits_per_second = known_f64(goodput),
        .source = source,
    };
    return possible;
}

static void judge_by_ceiling(struct summary *summary, const struct facts *facts)
{
    const double possible = set_ceiling(summary, facts);
    const struct estimate *rate = &summary->bits_per_second;
    if (possible <= 0 || !rate->mean.known)
        return;
    summary->share = known_f64(rate->mean.value / summary->ceiling.goodput_bits_per_second.value);
    summary->verdict = verdict_of(summary->share);
    if (summary->verdict != VERDICT_IMPLAUSIBLE)
        return;
    const double window_s =
        facts->test.known ? seconds_of(observed_ns(&facts->test.last->ends[END_CLIENT])) : 0;
    const double burst = window_s > 0 ? 8 * BURST_BYTES / window_s : 0;
    const bool soft =
        summary->ceiling.source == CEILING_ESTIMATED || summary->ceiling.source == CEILING_SHAPER;
    const double allowed = (soft ? SOFT_CEILING_MARGIN : 1) * possible + burst;
    if (verdict_of(known_f64(rate->min.value / allowed)) != VERDICT_IMPLAUSIBLE)
        summary->verdict = VERDICT_HEALTHY;
}

void judge(struct summary *summary, const struct facts *facts)
{
    judge_by_ceiling(summary, facts);
    /* A little more than all comes from the edges of the window, or from a queue's burst. */
    if (summary->verdict != VERDICT_IMPLAUSIBLE)
        summary->share.value = fmin(summary->share.value, 1);
    if (facts->spec->pattern == PATTERN_STREAM)
        judge_paced(summary, facts);
    else if (is_judged_by_latency(summary, facts->spec))
        judge_transactions(summary, facts);
}
