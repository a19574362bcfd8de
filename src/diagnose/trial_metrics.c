/* Reads the metrics of one direction of one trial from its counters and samples. */
#include "diagnose/flow_metrics.h"
#include "diagnose/host_evidence.h"
#include "diagnose/interruptions.h"
#include "stats/moments.h"

/* A window counts as used up from here: senders hold back less than a burst. */
#define USED_UP_SHARE 0.7
#define CLOSED_WINDOW_DIVISOR 8 /* of the widest seen: autotuning alone never shrinks it so far */
#define EMPTY_BUFFER_DIVISOR 5  /* below MIN_BUFFER_USE, so the buffer is not what holds it back */

#define LEAST_OVERTAKERS 3 /* a sender repairs a loss once so many have passed it */

/* Of the samples; the outer ones leave out a single hiccup. */
#define LOW_QUANTILE 0.1
#define MEDIAN 0.5
#define HIGH_QUANTILE 0.95

static struct opt_f64 as_f64(struct opt_u64 value)
{
    return value.known ? known_f64((double)value.value) : UNKNOWN_F64;
}

static const struct totals *observed_totals(const struct observation *seen)
{
    return seen->steady.length_ns ? &seen->steady.totals : &seen->totals;
}

static struct opt_f64 bits_per_second_of(struct opt_f64 bytes, uint64_t ns)
{
    return bytes.known ? known_f64(8 * bytes.value / seconds_of(ns)) : UNKNOWN_F64;
}

static struct thread_load load_of(const struct observation *seen)
{
    const struct cpu_usage *cpu = &seen->cpu;
    const struct opt_u64 window_ns = known_u64(observed_ns(seen));
    if (cpu->spinning)
        return (struct thread_load){ 0 };
    return (struct thread_load){
        .running = opt_ratio(cpu->worker_ns, window_ns),
        .waiting = opt_ratio(cpu->worker_wait_ns, window_ns),
        .throttled = opt_ratio(cpu->throttled_ns, window_ns),
        .stolen = cpu->steal_share,
        .late = late_sample_share(seen),
        .busiest_core = cpu->busiest_core_share,
        .softirq = cpu->busiest_core_softirq_share,
    };
}

static struct opt_f64 steady_quantile(const struct observation *seen, size_t member_offset,
                                      double fraction)
{
    uint64_t values[OBSERVATION_MAX_SAMPLES];
    size_t count = 0;
    for (size_t i = 0; i < seen->sample_count && count < COUNT_OF(values); i++) {
        const struct opt_u64 *value =
            (const void *)((const char *)&seen->samples[i] + member_offset);
        if (value->known && sample_is_steady(seen, &seen->samples[i]))
            values[count++] = value->value;
    }
    /* The median sorts them. */
    if (!median_u64(values, count).known)
        return UNKNOWN_F64;
    return known_f64((double)values[round_u64(fraction * (double)(count - 1))]);
}

#define STEADY(seen, member, fraction)                                                             \
    steady_quantile(seen, offsetof(struct sample, member), fraction)

/* Nagle's algorithm keeps back the part of a segment that the last write left over. */
static bool has_nothing_to_send(const struct flow_metrics *metrics, const struct sample *sample)
{
    const uint64_t segment_bytes = packet_cost_of(&metrics->framing).payload_bytes;
    return sample->unsent_bytes.known &&
           sample->unsent_bytes.value < segment_bytes * metrics->spec->streams;
}

/* Where a system does not count the bytes in flight, a round trip's worth stands in. */
static void read_windows(struct flow_metrics *metrics, const struct observation *from)
{
    double seen = 0, full = 0, seen_unsent = 0, idle = 0, closed = 0;
    uint64_t widest_bytes = 0;
    for (size_t i = 0; i < from->sample_count; i++) {
        const struct sample *sample = &from->samples[i];
        widest_bytes = max_u64(widest_bytes, u64_or(sample->peer_window_bytes, 0));
        if (!sample_is_steady(from, sample) || !sample->peer_window_bytes.known)
            continue;
        const double per_round_trip =
            metrics->bits_per_second / 8 * seconds_of(u64_or(sample->rtt_ns, 0));
        const double in_flight = f64_or(as_f64(sample->in_flight_bytes), per_round_trip);
        const bool used_up = in_flight >= USED_UP_SHARE * (double)sample->peer_window_bytes.value;
        seen++;
        full += used_up;
        closed += sample->peer_window_bytes.value <= widest_bytes / CLOSED_WINDOW_DIVISOR;
        seen_unsent += sample->unsent_bytes.known;
        idle += !used_up && has_nothing_to_send(metrics, sample);
    }
    metrics->window_full = known_f64(full / seen);
    metrics->window_closed = known_f64(closed / seen);
    metrics->sender_idle = known_f64(idle / seen_unsent);
    metrics->peer_window_bytes = STEADY(from, peer_window_bytes, MEDIAN);
    metrics->high_cwnd_bytes = STEADY(from, cwnd_bytes, HIGH_QUANTILE);
    metrics->cwnd_range =
        known_f64(STEADY(from, cwnd_bytes, LOW_QUANTILE).value / metrics->high_cwnd_bytes.value);
    metrics->buffer_limited = opt_ratio(from->tcp.buffer_limited_ns, from->tcp.busy_ns);
    metrics->window_limited = opt_ratio(from->tcp.window_limited_ns, from->tcp.busy_ns);
}

static struct opt_f64 sender_empty_share(const struct flow_metrics *metrics,
                                         const struct observation *from)
{
    const uint64_t flows = metrics->spec->streams;
    const uint64_t buffer_bytes = u64_or(from->socket_end.send_buffer_bytes, 0) * flows;
    double seen = 0, empty = 0;
    for (size_t i = 0; i < from->sample_count; i++) {
        const struct sample *sample = &from->samples[i];
        if (!sample_is_steady(from, sample) || !sample->unsent_bytes.known ||
            !sample->in_flight_bytes.known)
            continue;
        seen++;
        empty += has_nothing_to_send(metrics, sample) &&
                 sample->in_flight_bytes.value < buffer_bytes / EMPTY_BUFFER_DIVISOR;
    }
    return known_f64(empty / seen);
}

double needed_retransmission_share(const struct tcp_state *tcp)
{
    const struct opt_f64 needless =
        opt_ratio(tcp->needless_retransmissions, tcp->retransmitted_segments);
    return 1 - fmin(f64_or(needless, 0), 1);
}

static void read_segments(struct flow_metrics *metrics, const struct observation *from)
{
    const bool windowed = from->steady.retransmitted_segments.known;
    const struct opt_u64 again =
        windowed ? from->steady.retransmitted_segments : from->tcp.retransmitted_segments;
    const struct opt_u64 sent = windowed ? from->steady.sent_segments : from->tcp.sent_segments;
    const double delivered = metrics->bits_per_second / 8 * seconds_of(observed_ns(from)) /
                             (double)packet_cost_of(&metrics->framing).payload_bytes;

    metrics->packets = f64_or(as_f64(sent), delivered + (double)u64_or(again, 0));
    metrics->lost = as_f64(again);
    metrics->lost.value *= needed_retransmission_share(&from->tcp);
    metrics->reordered_share = opt_ratio(from->tcp.reorderings, from->tcp.sent_segments);
    metrics->sender_empty = sender_empty_share(metrics, from);
    read_windows(metrics, from);
}

/* After each loss, a round trip's worth of segments arrives out of order. */
static void infer_loss(struct flow_metrics *metrics, const struct observation *to)
{
    if (metrics->lost.known || !to->tcp.out_of_order_segments.known ||
        to->totals.received_bytes == 0)
        return;
    const double segment_bytes = (double)packet_cost_of(&metrics->framing).payload_bytes;
    const double flight = metrics->bits_per_second / 8 * f64_or(metrics->rtt_ns, 0) / 1e9 /
                          segment_bytes / (double)metrics->spec->streams;
    const double share = (double)to->tcp.out_of_order_segments.value /
                         fmax(flight, LEAST_OVERTAKERS) /
                         ((double)to->totals.received_bytes / segment_bytes);
    metrics->packets = metrics->bits_per_second / 8 * seconds_of(observed_ns(to)) / segment_bytes;
    metrics->lost = known_f64(share * metrics->packets);
    metrics->lost_is_inferred = true;
}

static void read_datagrams(struct flow_metrics *metrics, const struct trial *trial, enum end sender)
{
    const struct observation *from = &trial->ends[sender], *to = &trial->ends[other_end(sender)];
    metrics->lost = as_f64(to->datagrams.missing);
    /* Gaps in the numbering do not show a stream that stopped arriving altogether. */
    if (metrics->lost.known && metrics->bits_per_second > 0) {
        metrics->packets = (double)to->totals.received_datagrams + metrics->lost.value;
    } else {
        metrics->packets = (double)from->totals.sent_datagrams;
        metrics->lost = trial_loss_share(trial, other_end(sender));
        metrics->lost.value *= metrics->packets;
    }
    metrics->reordered_share =
        opt_ratio(to->datagrams.reordered, known_u64(to->totals.received_datagrams));
    if (to->datagrams.queue_delay_ns.known)
        metrics->queue_ns = as_f64(to->datagrams.queue_delay_ns);
}

/* A handshake can meet the last trial's queue, so the quickest of the test's counts. */
static uint64_t quickest_handshake_ns(const struct result *result, const struct trial *trial)
{
    uint64_t least_ns = u64_or(trial->delays.idle_rtt_ns, 0);
    for (size_t i = 0; i < result->trial_count; i++)
        least_ns = min_u64(least_ns, u64_or(result->trials[i].delays.idle_rtt_ns, UINT64_MAX));
    return least_ns;
}

/* With no heartbeats, TCP's own round trip tells the growth, but not on which way it is. */
static void read_delays(struct flow_metrics *metrics, const struct result *result,
                        const struct trial *trial, enum end sender)
{
    const struct delays *delays = &trial->delays;
    const struct observation *from = timing_end(trial, sender);
    const struct opt_f64 tcp_rtt_ns = STEADY(from, rtt_ns, MEDIAN);
    struct opt_u64 idle_ns =
        from->tcp.min_rtt_ns.known ? from->tcp.min_rtt_ns : delays->idle_rtt_ns;
    /* With no heartbeats that is one handshake's, and so has the path's usual jitter in it. */
    if (!delays->loaded_rtt_ns.known)
        idle_ns.value = max_u64(idle_ns.value,
                                min_u64(quickest_handshake_ns(result, trial), 2 * idle_ns.value));

    metrics->rtt_ns = delays->loaded_rtt_ns.known ? as_f64(delays->loaded_rtt_ns) : tcp_rtt_ns;
    metrics->queue_ns = as_f64(heartbeat_growth_ns(trial, sender));
    metrics->return_queue_ns = as_f64(heartbeat_growth_ns(trial, other_end(sender)));
    if (!tcp_rtt_ns.known || !idle_ns.known)
        return;
    metrics->peak_queue_ns =
        known_f64(fmax(STEADY(from, rtt_ns, HIGH_QUANTILE).value - (double)idle_ns.value, 0));
    /* A heartbeat that was lost and sent again is late, though it met no queue. */
    const double growth_ns = fmax(tcp_rtt_ns.value - (double)idle_ns.value, 0);
    metrics->rtt_ns.value = fmin(metrics->rtt_ns.value, tcp_rtt_ns.value);
    /* A fair queue, or another of several paths, lets heartbeats pass the queue that the data
     * meets. An acknowledgement also waits for its second segment, which is no queue. */
    const double own_queue_ns = growth_ns - f64_or(metrics->return_queue_ns, 0) -
                                2 * metrics_packet_ns(metrics) * (double)metrics->spec->streams;
    const bool passed = own_queue_ns > 2 * fmax(f64_or(metrics->queue_ns, INFINITY),
                                                metrics->return_queue_ns.value) +
                                           QUEUE_MIN_NS;
    metrics->queue_ns =
        known_f64(passed ? own_queue_ns : fmin(f64_or(metrics->queue_ns, INFINITY), growth_ns));
    if (metrics->return_queue_ns.known)
        metrics->return_holdup_ns = known_f64(fmax(metrics->return_queue_ns.value - growth_ns, 0));
    metrics->return_queue_ns.value = fmin(metrics->return_queue_ns.value, growth_ns);
}

/* Our own share is taken generously, so that what is left over is certainly someone else's. */
static void read_other_traffic(struct flow_metrics *metrics, const struct result *result,
                               const struct trial *trial, enum end sender)
{
    const struct observation *from = &trial->ends[sender], *to = &trial->ends[other_end(sender)];

    const double own = transport_is_datagram(metrics->spec->transport)
                           ? f64_or(metrics->offered_bits_per_second, 0) / metrics->efficiency
                           : rate_before_loss(metrics->bits_per_second / metrics->efficiency,
                                              f64_or(metrics_loss(metrics), 0));
    const uint64_t segment_bytes = packet_cost_of(&metrics->framing).wire_bytes;
    const double own_sent = fmax(
        own, f64_or(bits_per_second_of(as_f64(from->steady.sent_segments), observed_ns(from)), 0) *
                 (double)segment_bytes);
    /* A receiver may trim its window after its counters were read. */
    const uint64_t receiver_ns = max_u64(observed_ns(to), observed_ns(from)) +
                                 counter_age_ns(&result->hosts[other_end(sender)].link);
    const uint64_t sender_ns = observed_ns(from) + counter_age_ns(&result->hosts[sender].link);
    struct opt_f64 sent = bits_per_second_of(as_f64(from->interface.sent_bytes), sender_ns);
    struct opt_f64 received = bits_per_second_of(as_f64(to->interface.received_bytes), receiver_ns);
    sent.value = fmax(sent.value - own_sent, 0);
    received.value = fmax(received.value - own, 0);
    metrics->other_bits_per_second[sender] = sent;
    metrics->other_bits_per_second[other_end(sender)] = received;
}

struct flow_metrics metrics_of_trial(const struct result *result, const struct spec *spec,
                                     const struct trial *trial, enum end sender)
{
    const struct observation *from = &trial->ends[sender];
    const struct opt_f64 delivered = trial_bits_per_second_to(trial, other_end(sender));
    struct flow_metrics metrics = {
        .known = delivered.known,
        .spec = spec,
        .last = trial,
        .framing = framing_of_trial(result, spec, trial, sender),
        .bits_per_second = delivered.value,
        .offered_bits_per_second = bits_per_second_of(
            known_f64((double)observed_totals(from)->sent_bytes), observed_ns(from)),
        .load = { load_of(&trial->ends[END_CLIENT]), load_of(&trial->ends[END_SERVER]) },
    };
    metrics.efficiency = wire_efficiency(&metrics.framing);
    read_delays(&metrics, result, trial, sender);
    if (transport_is_datagram(spec->transport))
        read_datagrams(&metrics, trial, sender);
    else
        read_segments(&metrics, from);
    if (transports[spec->transport].tcp)
        infer_loss(&metrics, &trial->ends[other_end(sender)]);
    read_host_drops(&metrics, trial, sender);
    read_other_traffic(&metrics, result, trial, sender);
    return metrics;
}
