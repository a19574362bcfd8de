#include "diagnose/summarize.h"

#include "base/text.h"
#include "diagnose/datagram_counts.h"
#include "diagnose/diagnose.h"
#include "diagnose/figure.h"
#include "diagnose/light_latency.h"
#include "diagnose/symptoms.h"
#include "diagnose/transfer_range.h"
#include "diagnose/verdict.h"
#include "model/multipath.h"
#include "stats/moments.h"
#include "stats/percentile.h"

#define PLATEAU_ERROR 1.004 /* a step is timed to about a datagram in 250 */

/* Sums and series over the trials that count. */
struct trial_sums {
    struct moments bits;
    struct moments transactions;
    struct moments offered;
    struct moments loaded_rtt_ns;
    struct moments jitter_ns;
    struct moments process_cores[END_COUNT];
    struct moments busy_share[END_COUNT];
    struct opt_u64 sent_segments;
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
    const struct multipath multipath = multipath_of(&trial->ends[END_CLIENT]);
    if (multipath.subflows + multipath.fallen_back_flows > 0)
        summary->mptcp = (struct mptcp_summary){ known_u64(multipath.subflows),
                                                 known_u64(multipath.fallen_back_flows) };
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
        /* The queue of a lasting flow is the one that a transfer meets. */
        if (end == facts->sender && trial->lasting)
            sums->loaded_rtt_ns = (struct moments){ 0 };
        if (end == facts->sender)
            add_known(&sums->loaded_rtt_ns, metrics.rtt_ns);
    }
    if (transport_is_datagram(spec->transport) && spec->pattern == PATTERN_STREAM)
        add_known(&sums->offered, offered);
}

static void set_figure(struct summary *summary, const struct facts *facts)
{
    const bool two_way = facts->spec->direction == DIRECTION_BOTH;
    const struct stream_figure figure =
        stream_figure_of(facts->result, two_way ? 0 : proven_room_bits_per_second(facts));
    summary->bits_per_second = figure.total;
    widen_for_transfer(&summary->bits_per_second, facts);
    if (two_way) {
        summary->forward_bits_per_second = figure.to[END_SERVER];
        summary->reverse_bits_per_second = figure.to[END_CLIENT];
    }
}

/* No interval reaches above the wire. An estimate of it counts only where UDP found the same rate
 * twice and the test filled it. */
static void limit_intervals(struct summary *summary, const struct facts *facts)
{
    const double efficiency = facts->test.efficiency;
    if (facts->spec->pattern != PATTERN_STREAM) {
        estimate_limit(&summary->bits_per_second,
                       f64_or(summary->ceiling.goodput_bits_per_second, 0));
    } else if (facts->spec->direction != DIRECTION_BOTH) {
        estimate_limit(&summary->bits_per_second, facts->link_bits_per_second * efficiency);
        const enum end card = shows_card_below_link(facts);
        if (card != END_PATH)
            estimate_limit(&summary->bits_per_second,
                           (double)facts->result->hosts[card].link.bits_per_second.value *
                               efficiency);
        const bool filled =
            (summary->ceiling.source == CEILING_ESTIMATED && summary->verdict == VERDICT_HEALTHY) ||
            (!facts->tcp_stream && facts->ramp.overflow == OVERFLOW_QUEUED &&
             shows_fills(facts, facts->capacity_bits_per_second));
        if (filled && facts->ramp.plateau_repeats)
            estimate_limit(&summary->bits_per_second, PLATEAU_ERROR *
                                                          fmax(facts->capacity_bits_per_second,
                                                               facts->ramp.top_bits_per_second) *
                                                          efficiency);
    } else {
        const double out = facts_link_from(facts, END_CLIENT) * efficiency;
        const double back = facts_link_from(facts, END_SERVER) * efficiency;
        estimate_limit(&summary->forward_bits_per_second, out);
        estimate_limit(&summary->reverse_bits_per_second, back);
        estimate_limit(&summary->bits_per_second, out > 0 && back > 0 ? out + back : 0);
    }
}

static void summarize_sums(struct summary *summary, const struct trial_sums *sums,
                           const struct facts *facts)
{
    if (facts->spec->pattern == PATTERN_STREAM)
        set_figure(summary, facts);
    else
        summary->bits_per_second = moments_estimate(&sums->bits);
    summary->transactions_per_second = moments_estimate(&sums->transactions);
    summary->light_latency = light_latency_of(facts->result);
    summary->loaded_rtt_ns = summary->light_latency.p50_ns.known
                                 ? summary->light_latency.p50_ns
                                 : whole_mean_of(&sums->loaded_rtt_ns);
    summary->retransmitted_share = opt_ratio(summary->retransmitted_segments, sums->sent_segments);
    summary->latency = latency_of_trials(TRIALS_OF(facts->result));
    summary->datagrams.offered_bits_per_second = mean_of(&sums->offered);
    summary->datagrams.loss_share = opt_ratio(summary->datagrams.lost, summary->datagrams.sent);
    summary->datagrams.jitter_ns = whole_mean_of(&sums->jitter_ns);
    count_datagrams(&summary->datagrams, facts->result);
    for (size_t end = 0; end < END_COUNT; end++)
        summary->cpu[end] = (struct cpu_summary){ mean_of(&sums->process_cores[end]),
                                                  mean_of(&sums->busy_share[end]) };
}

struct summary summary_of(const struct facts *facts)
{
    const struct result *result = facts->result;
    struct summary summary = { .idle_rtt_ns = facts->idle_rtt_ns };
    struct trial_sums sums = { 0 };
    for (size_t i = 0; i < result->trial_count; i++)
        if (trial_counts(result->trials, result->trial_count, i))
            add_trial(&summary, &sums, facts, &result->trials[i]);
    summarize_sums(&summary, &sums, facts);
    if (facts->capacity_bits_per_second > 0)
        summary.capacity_bits_per_second = known_f64(facts->capacity_bits_per_second);
    judge(&summary, facts);
    limit_intervals(&summary, facts);
    return summary;
}

void summarize(struct result *result)
{
    const struct facts facts = facts_of(result);
    result->summary = summary_of(&facts);
}
