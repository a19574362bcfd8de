#include "diagnose/summarize.h"

#include "base/text.h"
#include "diagnose/diagnose.h"
#include "stats/moments.h"

/* Request and response fill a link only when sending them takes this many round trips. */
#define BULK_ROUND_TRIPS 20
/* What a shaper's or a queue's stored burst may add to a short window. */
#define BURST_BYTES (64.0 * KIB)
#define SOFT_CEILING_MARGIN 1.1 /* an estimate, or a shaper's count of bundles, is no more exact   \
                                 */

/* Sums and series over the trials that count. */
struct trial_sums {
    struct moments bits;
    struct moments bits_to[END_COUNT];
    struct moments transactions;
    struct moments offered;
    struct moments loaded_rtt_ns;
    struct moments jitter_ns;
    struct moments process_cores[END_COUNT];
    struct moments busy_share[END_COUNT];
    struct opt_u64 sent_segments;
    struct histogram latency;
};

static void add_known(struct moments *moments, struct opt_f64 value)
{
    if (value.known)
        moments_add(moments, value.value);
}

static struct opt_f64 mean_of(const struct moments *moments)
{
    return moments->count ? known_f64(moments->mean) : UNKNOWN_F64;
}

static struct opt_u64 whole_mean_of(const struct moments *moments)
{
    return moments->count ? known_u64(round_u64(moments->mean)) : UNKNOWN_U64;
}

static void add_datagrams(struct datagram_summary *summary, struct trial_sums *sums,
                          const struct trial *trial, enum end sender)
{
    const struct datagram_faults *faults = &trial->ends[other_end(sender)].datagrams;
    const uint64_t sent = trial->ends[sender].totals.sent_datagrams;
    const struct opt_f64 loss = trial_loss_share(trial, other_end(sender));
    if (trial->ends[sender].elapsed_ns > 0)
        summary->sent = opt_sum(summary->sent, known_u64(sent));
    if (loss.known)
        summary->lost = opt_sum(summary->lost, known_u64(round_u64(loss.value * (double)sent)));
    summary->reordered = opt_sum(summary->reordered, faults->reordered);
    summary->duplicated = opt_sum(summary->duplicated, faults->duplicated);
    if (faults->jitter_ns.known)
        moments_add(&sums->jitter_ns, (double)faults->jitter_ns.value);
}

static void add_end(struct summary *summary, struct trial_sums *sums, const struct spec *spec,
                    const struct trial *trial, enum end end)
{
    const struct observation *seen = &trial->ends[end];
    add_known(&sums->process_cores[end],
              opt_ratio(seen->cpu.process_ns, known_u64(observed_ns(seen))));
    add_known(&sums->busy_share[end], seen->cpu.busy_share);
    if (spec_receives(spec, end))
        add_known(&sums->bits_to[end], trial_bits_per_second_to(trial, end));
    if (seen->latency && end == END_CLIENT)
        histogram_merge(&sums->latency, seen->latency);
    if (spec->pattern != PATTERN_STREAM && end == END_CLIENT)
        summary->timeouts = opt_sum(summary->timeouts, known_u64(seen->totals.timeouts));
    if (!spec_sends(spec, end))
        return;
    if (transport_is_datagram(spec->transport) && spec->pattern == PATTERN_STREAM)
        add_datagrams(&summary->datagrams, sums, trial, end);
    if (!summary->congestion[0])
        TEXT_COPY(summary->congestion, seen->socket_end.congestion);
    const bool windowed = seen->steady.retransmitted_segments.known;
    summary->retransmitted_segments =
        opt_sum(summary->retransmitted_segments,
                windowed ? seen->steady.retransmitted_segments : seen->tcp.retransmitted_segments);
    sums->sent_segments = opt_sum(sums->sent_segments,
                                  windowed ? seen->steady.sent_segments : seen->tcp.sent_segments);
}

static void add_trial(struct summary *summary, struct trial_sums *sums, const struct facts *facts,
                      const struct trial *trial)
{
    const struct spec *spec = facts->spec;
    if (!trial_headline(trial, spec).known)
        return;
    summary->trials++;
    add_known(&sums->bits, trial_bits_per_second(trial, spec));
    if (spec->pattern != PATTERN_STREAM)
        add_known(&sums->transactions, trial_transactions_per_second(trial));
    struct opt_f64 offered = UNKNOWN_F64;
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        add_end(summary, sums, spec, trial, end);
        if (!spec_sends(spec, end))
            continue;
        const struct flow_metrics metrics = metrics_of(facts->result, spec, trial, 1, end);
        if (metrics.offered_bits_per_second.known)
            offered = known_f64(f64_or(offered, 0) + metrics.offered_bits_per_second.value);
        if (end == facts->sender)
            add_known(&sums->loaded_rtt_ns, metrics.rtt_ns);
    }
    if (transport_is_datagram(spec->transport) && spec->pattern == PATTERN_STREAM)
        add_known(&sums->offered, offered);
}

static struct latency latency_of(const struct histogram *histogram)
{
    if (histogram->count == 0)
        return (struct latency){ 0 };
    return (struct latency){
        .min_ns = known_u64(histogram->min_ns),
        .mean_ns = known_u64(round_u64(histogram_mean_ns(histogram))),
        .p50_ns = known_u64(histogram_quantile_ns(histogram, 0.5)),
        .p90_ns = known_u64(histogram_quantile_ns(histogram, 0.9)),
        .p99_ns = known_u64(histogram_quantile_ns(histogram, 0.99)),
        .p99_9_ns = known_u64(histogram_quantile_ns(histogram, 0.999)),
        .p99_99_ns = known_u64(histogram_quantile_ns(histogram, 0.9999)),
        .max_ns = known_u64(histogram->max_ns),
    };
}

static void summarize_sums(struct summary *summary, const struct trial_sums *sums,
                           const struct spec *spec)
{
    summary->bits_per_second = moments_estimate(&sums->bits);
    summary->transactions_per_second = moments_estimate(&sums->transactions);
    if (spec->pattern == PATTERN_STREAM && spec->direction == DIRECTION_BOTH) {
        summary->forward_bits_per_second = moments_estimate(&sums->bits_to[END_SERVER]);
        summary->reverse_bits_per_second = moments_estimate(&sums->bits_to[END_CLIENT]);
    }
    summary->loaded_rtt_ns = whole_mean_of(&sums->loaded_rtt_ns);
    summary->retransmitted_share = opt_ratio(summary->retransmitted_segments, sums->sent_segments);
    summary->latency = latency_of(&sums->latency);
    summary->datagrams.offered_bits_per_second = mean_of(&sums->offered);
    summary->datagrams.loss_share = opt_ratio(summary->datagrams.lost, summary->datagrams.sent);
    summary->datagrams.jitter_ns = whole_mean_of(&sums->jitter_ns);
    for (size_t end = 0; end < END_COUNT; end++)
        summary->cpu[end] = (struct cpu_summary){ mean_of(&sums->process_cores[end]),
                                                  mean_of(&sums->busy_share[end]) };
}

/* A policer and other traffic are faults of the moment, and no measure of the path. */
static bool estimate_is_the_ceiling(const struct facts *facts)
{
    if (facts->capacity_bits_per_second <= 0 || facts->ramp.overflow == OVERFLOW_DROPPED)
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
    const bool estimated = estimate_is_the_ceiling(facts);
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
        .link_bits_per_second =
            known_f64(source == CEILING_SHAPER ? (double)link->shaper_bits_per_second.value : wire),
        .goodput_bits_per_second = known_f64(goodput),
        .source = source,
    };
    return possible;
}

static void judge(struct summary *summary, const struct facts *facts)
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

struct summary summary_of(const struct facts *facts)
{
    const struct result *result = facts->result;
    struct summary summary = { .idle_rtt_ns = facts->idle_rtt_ns };
    struct trial_sums sums = { 0 };
    for (size_t i = 0; i < result->trial_count; i++)
        if (trial_counts(result->trials, result->trial_count, i))
            add_trial(&summary, &sums, facts, &result->trials[i]);
    summarize_sums(&summary, &sums, facts->spec);
    if (facts->capacity_bits_per_second > 0)
        summary.capacity_bits_per_second = known_f64(facts->capacity_bits_per_second);
    judge(&summary, facts);
    return summary;
}

void summarize(struct result *result)
{
    const struct facts facts = facts_of(result);
    result->summary = summary_of(&facts);
}
