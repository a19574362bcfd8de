#include "diagnose/flow_metrics.h"

#include "diagnose/thresholds.h"
#include "diagnose/timeline.h"
#include "stats/moments.h"

/* Of what was delivered: two measures of one plateau agree to within this. */
#define DISTORTING_DROP_SHARE 0.1

enum { MOST_WEIGHT = 64 };

/* One member of the metrics, folded over the trials. */
struct fold {
    size_t offset;
    enum { FOLD_MEAN, FOLD_SUM, FOLD_AT_LEAST /* the mean, less twice its standard error */ } kind;
};

/* clang-format off */
#define MEAN(member) { offsetof(struct flow_metrics, member), FOLD_MEAN }
#define SUM(member) { offsetof(struct flow_metrics, member), FOLD_SUM }
#define AT_LEAST(member) { offsetof(struct flow_metrics, member), FOLD_AT_LEAST }
/* clang-format on */
#define OF_END(end)                                                                                \
    MEAN(load[end].running), MEAN(load[end].waiting), MEAN(load[end].throttled),                   \
        MEAN(load[end].stolen), MEAN(load[end].busiest_core), MEAN(load[end].softirq),             \
        MEAN(load[end].late), AT_LEAST(other_bits_per_second[end])

static const struct fold folds[] = {
    MEAN(offered_bits_per_second),
    SUM(lost),
    SUM(sender_drops),
    SUM(receiver_drops),
    SUM(socket_drops),
    SUM(backlog_drops),
    SUM(card_drops),
    MEAN(reordered_share),
    AT_LEAST(rtt_ns),
    AT_LEAST(queue_ns),
    AT_LEAST(return_queue_ns),
    MEAN(return_holdup_ns),
    MEAN(peak_queue_ns),
    MEAN(cwnd_range),
    MEAN(high_cwnd_bytes),
    MEAN(peer_window_bytes),
    MEAN(window_limited),
    MEAN(buffer_limited),
    MEAN(window_full),
    MEAN(window_closed),
    MEAN(sender_idle),
    MEAN(sender_empty),
    OF_END(END_CLIENT),
    OF_END(END_SERVER),
};

double metrics_batch_datagrams(const struct flow_metrics *metrics, enum end sender)
{
    const struct totals *const sent = &metrics->last->ends[sender].totals;
    return (double)sent->sent_datagrams / (double)max_u64(sent->send_calls, 1);
}

double metrics_packet_ns(const struct flow_metrics *metrics)
{
    return 8e9 * (double)packet_cost_of(&metrics->framing).payload_bytes /
           fmax(metrics->bits_per_second, 1);
}

bool trial_counts(const struct trial *trials, size_t count, size_t index)
{
    if (trials[index].status != TRIAL_INTERRUPTED)
        return trials[index].status == TRIAL_COMPLETE;
    if (trials[index].lasting && trials[index].ends[END_CLIENT].steady.length_ns >= NS_PER_S)
        return true;
    for (size_t i = 0; i < count; i++)
        if (trials[i].status == TRIAL_COMPLETE)
            return false;
    return true;
}

bool trial_was_cut_short(const struct trial *trial, const struct spec *spec)
{
    for (size_t end = 0; end < END_COUNT; end++) {
        const struct window *steady = &trial->ends[end].steady;
        if (steady->from_ns > 0 && steady->length_ns < spec->duration_ns / 2)
            return trial->status == TRIAL_COMPLETE;
    }
    return false;
}

uint64_t observed_ns(const struct observation *seen)
{
    return seen->steady.length_ns ? seen->steady.length_ns : seen->elapsed_ns;
}

const struct observation *timing_end(const struct trial *trial, enum end sender)
{
    return &trial->ends[trial->ends[sender].sample_count > 0 ? sender : other_end(sender)];
}

struct opt_u64 heartbeat_growth_ns(const struct trial *trial, enum end from)
{
    return from == END_CLIENT ? trial->delays.forward_growth_ns : trial->delays.reverse_growth_ns;
}

bool sample_is_steady(const struct observation *seen, const struct sample *sample)
{
    return sample->at_ns >= seen->steady.from_ns &&
           sample->at_ns - seen->steady.from_ns <= observed_ns(seen);
}

const struct sample *sample_at(const struct observation *seen, uint64_t at_ns)
{
    static const struct sample none;
    const struct sample *found = &none;
    for (size_t i = 0; i < seen->sample_count && seen->samples[i].at_ns <= at_ns; i++)
        found = &seen->samples[i];
    return found;
}

static struct opt_f64 *member_of(struct flow_metrics *metrics, const struct fold *fold)
{
    return (void *)((char *)metrics + fold->offset);
}

static double fold_value(const struct fold *fold, const struct moments *values)
{
    const double count = (double)values->count;
    if (fold->kind == FOLD_AT_LEAST)
        return fmax(values->mean - 2 * sqrt(moments_variance(values) / count), values->min);
    return fold->kind == FOLD_SUM ? values->mean * count : values->mean;
}

/* A lasting flow counts as many times as the first, brief one would fit into it. */
static uint64_t weight_of(const struct trial *trials, size_t index)
{
    const uint64_t brief_ns = max_u64(observed_ns(&trials[0].ends[END_CLIENT]), 1);
    const uint64_t times = observed_ns(&trials[index].ends[END_CLIENT]) / brief_ns;
    return trials[index].lasting ? clamp_u64(times, 1, MOST_WEIGHT) : 1;
}

static void add_weighted(struct moments *values, struct opt_f64 value, uint64_t weight)
{
    for (uint64_t i = 0; i < weight && value.known; i++)
        moments_add(values, value.value);
}

struct flow_metrics metrics_of(const struct result *result, const struct spec *spec,
                               const struct trial *trials, size_t count, enum end sender)
{
    struct moments folded[COUNT_OF(folds)] = { 0 }, rate = { 0 };
    struct flow_metrics all = { 0 };
    double packets = 0;
    for (size_t i = 0; i < count; i++) {
        if (!trial_counts(trials, count, i))
            continue;
        struct flow_metrics one = metrics_of_trial(result, spec, &trials[i], sender);
        if (!one.known)
            continue;
        const uint64_t weight = weight_of(trials, i);
        for (size_t f = 0; f < COUNT_OF(folds); f++)
            add_weighted(&folded[f], *member_of(&one, &folds[f]),
                         folds[f].kind == FOLD_SUM ? 1 : weight);
        add_weighted(&rate, known_f64(one.bits_per_second), weight);
        packets += one.packets;
        all = one;
    }
    if (!all.known)
        return all;
    for (size_t f = 0; f < COUNT_OF(folds); f++)
        if (folded[f].count > 0)
            *member_of(&all, &folds[f]) = known_f64(fold_value(&folds[f], &folded[f]));
    all.packets = packets;
    all.bits_per_second = rate.mean;
    all.best_bits_per_second = rate.max;
    all.wire_bits_per_second = rate.mean / all.efficiency;
    return all;
}

/* Infinite unless segments arrived out of order just before the window opened. */
static double rate_since_repair_began(const struct trial *trial, enum end receiver)
{
    struct arrivals timeline;
    if (!timeline_of(trial, receiver, &timeline) || timeline.acknowledged)
        return INFINITY;
    const struct sample *const samples = timeline.seen->samples;
    const uint64_t earliest_ns = excess_u64(timeline.window.from_ns, timeline.bits.rtt_ns);
    for (size_t i = 1; i < timeline.seen->sample_count && samples[i].at_ns <= timeline.window.to_ns;
         i++)
        if (samples[i].at_ns >= earliest_ns && samples[i - 1].at_ns < timeline.window.from_ns &&
            samples[i].out_of_order_segments.value > samples[i - 1].out_of_order_segments.value)
            return series_rate(&timeline.bits,
                               (struct interval){ samples[i - 1].at_ns, timeline.window.to_ns });
    return INFINITY;
}

struct opt_f64 brief_trial_bits_per_second(const struct trial *trial, enum end receiver)
{
    const struct opt_f64 read = trial_bits_per_second_to(trial, receiver);
    const struct window *const sent = &trial->ends[other_end(receiver)].steady;
    const double acked = 8e9 * f64_or(opt_ratio(sent->acked_bytes, known_u64(sent->length_ns)), 0);
    if (read.known && acked <= 0)
        return known_f64(fmin(read.value, rate_since_repair_began(trial, receiver)));
    const bool differ = PLAUSIBLE_SHARE * fmin(acked, read.value) < fmax(acked, read.value);
    return read.known && u64_or(sent->retransmitted_segments, 0) > 0 && acked > 0 && differ
               ? known_f64(acked)
               : read;
}

struct flow_metrics metrics_of_experiment(const struct result *result,
                                          const struct experiment *experiment, enum end sender)
{
    if (experiment->trial.status != TRIAL_COMPLETE ||
        trial_was_cut_short(&experiment->trial, &experiment->spec) ||
        !spec_sends(&experiment->spec, sender))
        return (struct flow_metrics){ 0 };
    struct flow_metrics metrics =
        metrics_of(result, &experiment->spec, &experiment->trial, 1, sender);
    if (metrics.known) {
        metrics.bits_per_second = metrics.best_bits_per_second =
            brief_trial_bits_per_second(&experiment->trial, other_end(sender)).value;
        metrics.wire_bits_per_second = metrics.bits_per_second / metrics.efficiency;
    }
    return metrics;
}

struct opt_f64 metrics_loss(const struct flow_metrics *metrics)
{
    return metrics->lost.known ? known_f64(metrics->lost.value / metrics->packets) : UNKNOWN_F64;
}

bool metrics_receiver_set_the_rate(const struct flow_metrics *metrics)
{
    return f64_or(metrics->receiver_drops, 0) >
           DISTORTING_DROP_SHARE * (metrics->packets - f64_or(metrics->lost, 0));
}

double metrics_demand(const struct flow_metrics *metrics, enum end end)
{
    const struct thread_load *load = &metrics->load[end];
    /* A throttled thread also counts as waiting, so the two do not add up. */
    const double held_back = fmax(f64_or(load->waiting, 0), f64_or(load->throttled, 0));
    return fmin(f64_or(load->running, 0) + held_back + f64_or(load->stolen, 0), 1);
}

bool metrics_throttled(const struct flow_metrics *metrics, enum end end)
{
    return f64_or(metrics->load[end].throttled, 0) >= MOST_OF_THE_TIME;
}

double metrics_untimed_waiting(const struct flow_metrics *metrics, enum end end)
{
    return metrics->load[end].waiting.known ? 0 : f64_or(metrics->load[end].late, 0);
}

bool metrics_starved(const struct flow_metrics *metrics, enum end end)
{
    return metrics_throttled(metrics, end) || f64_or(metrics->load[end].waiting, 0) >= BUSY_CPU ||
           metrics_untimed_waiting(metrics, end) >= MOST_OF_THE_TIME;
}

/* The flows' own counts cover a slightly different time, so only their shares are used. */
double metrics_fastest_flow(const struct flow_metrics *metrics, enum end receiver)
{
    uint64_t most_bytes = 0, all_bytes = 0;
    for (size_t i = 0; metrics->known && i < metrics->last->ends[receiver].flow_count; i++) {
        const uint64_t bytes = metrics->last->ends[receiver].flows[i].steady_bytes;
        most_bytes = max_u64(most_bytes, bytes);
        all_bytes += bytes;
    }
    return all_bytes > 0 ? metrics->wire_bits_per_second * (double)most_bytes / (double)all_bytes
                         : 0;
}
