#include "diagnose/timeline.h"

#include "diagnose/flow_metrics.h"
#include "diagnose/thresholds.h"
#include "stats/moments.h"

#define STALL_LEAST_NS (300 * NS_PER_MS) /* above the 200 ms of one retransmission timeout */
/* A lone trial of a chosen length is cut into batches if it is this long. */
#define LONE_TRIAL_LEAST_NS (2 * NS_PER_S)
/* A slow stream is silent between its packets, and a paced one between its writes. */
#define GAP_DATAGRAMS 10.0
#define GAP_BYTES (16.0 * KIB)
#define PACED_GAP_BYTES (128.0 * KIB)

enum { LONE_TRIAL_ROUND_TRIPS = 20, REPAIR_ROUND_TRIPS = 3, SETUP_ROUND_TRIPS = 8 };

/* The two ends sample at different moments, so their counts differ anyway. */
#define LUMPIER_RATIO 2
#define STOPPED_NS (200 * NS_PER_MS) /* between two samples, beyond their usual distance */

static uint64_t loaded_rtt_ns(const struct trial *trial, enum end sender)
{
    const uint64_t idle_ns = u64_or(trial->delays.idle_rtt_ns, 0);
    return max_u64(idle_ns,
                   u64_or(trial->ends[sender].tcp.rtt_ns, u64_or(trial->delays.loaded_rtt_ns, 0)));
}

static uint64_t delivered_bytes(const struct arrivals *timeline, const struct sample *sample)
{
    return timeline->acknowledged ? u64_or(sample->acked_bytes, 0) : sample->received_bytes;
}

static const struct sample *last_sample(const struct observation *seen)
{
    static const struct sample none;
    return seen->sample_count > 0 ? &seen->samples[seen->sample_count - 1] : &none;
}

/* The samples of many flows hold the acknowledgements of only some. */
static bool samples_hold_acknowledgements(const struct observation *from)
{
    const struct opt_u64 sampled = last_sample(from)->acked_bytes;
    return sampled.value > 0 && (double)sampled.value >= 0.99 * (double)from->tcp.acked_bytes.value;
}

static uint64_t segment_bytes_of(const struct tcp_state *sent, const struct tcp_state *received)
{
    if (!sent->mss_bytes.known)
        return u64_or(received->mss_bytes, 0);
    const uint64_t segments =
        excess_u64(u64_or(sent->sent_segments, 0), u64_or(sent->retransmitted_segments, 0));
    const uint64_t bytes = u64_or(sent->acked_bytes, 0) + u64_or(sent->in_flight_bytes, 0);
    return min_u64(u64_or(sent->mss_bytes, 0), segments > 0 ? bytes / segments : UINT64_MAX);
}

/* What waits behind a hole has arrived, though the reader has not seen it yet. */
static void read_samples(struct arrivals *timeline, uint64_t segment_bytes)
{
    uint64_t bytes = 0, segments = 0;
    series_add(&timeline->bits, 0, 0);
    for (size_t i = 0; i < timeline->seen->sample_count; i++) {
        const struct sample *const sample = &timeline->seen->samples[i];
        const uint64_t out_of_order =
            timeline->acknowledged ? 0 : u64_or(sample->out_of_order_segments, 0);
        bytes = max_u64(delivered_bytes(timeline, sample),
                        bytes + excess_u64(out_of_order, segments) * segment_bytes);
        segments = out_of_order;
        series_add(&timeline->bits, sample->at_ns, 8 * bytes);
    }
    timeline->had_holes = segments > 0 || timeline->acknowledged;
}

/* A reader then takes a lump that the wire never carried so fast. A sender's samples just miss it.
 */
static bool was_stopped(const struct observation *seen)
{
    uint64_t longest_ns = 0;
    for (size_t i = 1; i < seen->sample_count; i++)
        longest_ns =
            max_u64(longest_ns, excess_u64(seen->samples[i].at_ns, seen->samples[i - 1].at_ns));
    return longest_ns > STOPPED_NS + 2 * seen->elapsed_ns / max_u64(seen->sample_count, 1) ||
           u64_or(seen->cpu.throttled_ns, 0) > seen->steady.length_ns / 2;
}

/* How far the count strays from an even one, from each point to the next. */
static double lumpiness(const struct series *bits)
{
    double strayed_bits = 0;
    for (size_t i = 2; i < bits->length; i++) {
        const struct series_point *const points = &bits->points[i - 2];
        const double part = (double)(points[1].at_ns - points[0].at_ns) /
                            (double)(points[2].at_ns - points[0].at_ns);
        strayed_bits += fabs((double)(points[1].count - points[0].count) -
                             part * (double)(points[2].count - points[0].count));
    }
    return strayed_bits;
}

static bool read_end(const struct trial *trial, enum end receiver, bool acknowledged,
                     struct arrivals *timeline)
{
    const struct observation *const from = &trial->ends[other_end(receiver)];
    const struct observation *const seen = acknowledged ? from : &trial->ends[receiver];
    timeline->acknowledged = acknowledged;
    timeline->seen = seen;
    timeline->window =
        (struct interval){ seen->steady.from_ns, seen->steady.from_ns + seen->steady.length_ns };
    timeline->bits.length = 0;
    timeline->bits.rtt_ns = min_u64(loaded_rtt_ns(trial, other_end(receiver)), 60 * NS_PER_S);
    if (seen->sample_count == 0 || seen->steady.length_ns == 0)
        return false;
    read_samples(timeline, segment_bytes_of(&from->tcp, &trial->ends[receiver].tcp));
    return true;
}

bool timeline_of_selective_acknowledgements(const struct trial *trial, enum end receiver,
                                            struct arrivals *timeline)
{
    const struct observation *const from = &trial->ends[other_end(receiver)];
    return samples_hold_acknowledgements(from) && from->tcp.sack == ANSWER_YES &&
           !was_stopped(from) && read_end(trial, receiver, true, timeline);
}

/* During a repair a receiver may count a bundle of segments as one, and the rest then shows as a
 * lump. Selective acknowledgements count it all, but bunch on their way. Both count the same
 * arrivals, so the smoother count is the truer. On a long path a repair is no brief lump. */
static void take_truer_count(const struct trial *trial, enum end receiver,
                             struct arrivals *timeline)
{
    struct arrivals acknowledged;
    if (timeline_of_selective_acknowledgements(trial, receiver, &acknowledged) &&
        (u64_or(trial->delays.idle_rtt_ns, 0) > LONG_RTT_NS ||
         lumpiness(&timeline->bits) > LUMPIER_RATIO * lumpiness(&acknowledged.bits)))
        *timeline = acknowledged;
}

bool timeline_of(const struct trial *trial, enum end receiver, struct arrivals *timeline)
{
    const struct observation *const to = &trial->ends[receiver];
    const bool has_acknowledgements =
        samples_hold_acknowledgements(&trial->ends[other_end(receiver)]);
    if (has_acknowledgements && (!last_sample(to)->out_of_order_segments.known || was_stopped(to)))
        return read_end(trial, receiver, true, timeline);
    if (!read_end(trial, receiver, false, timeline))
        return false;
    if (timeline->had_holes)
        take_truer_count(trial, receiver, timeline);
    return true;
}

static bool arrived_between(const struct arrivals *timeline, const struct sample *from,
                            const struct sample *to)
{
    return delivered_bytes(timeline, to) != delivered_bytes(timeline, from) ||
           (!timeline->acknowledged &&
            to->out_of_order_segments.value != from->out_of_order_segments.value);
}

static uint64_t usual_gap_ns(const struct arrivals *timeline, const struct spec *spec)
{
    const uint64_t end_ns = series_end_ns(&timeline->bits);
    const double bytes = (double)series_count_at(&timeline->bits, end_ns) / 8;
    if (transport_is_datagram(spec->transport))
        return round_u64((double)end_ns * GAP_DATAGRAMS * (double)spec->streams /
                         fmax((double)timeline->seen->totals.received_datagrams, 1));
    const double gap_bytes = u64_or(spec->rate_bits_per_second, 0) > 0
                                 ? PACED_GAP_BYTES * (double)spec->streams
                                 : GAP_BYTES;
    return round_u64((double)end_ns * gap_bytes / fmax(bytes, 1));
}

struct interval timeline_next_silence(const struct arrivals *timeline, const struct spec *spec,
                                      uint64_t from_ns, uint64_t least_ns)
{
    const struct sample *const samples = timeline->seen->samples;
    const size_t count = timeline->seen->sample_count;
    const bool holes_are_hidden = transport_is_stream(spec->transport) && !timeline->acknowledged &&
                                  !samples[count - 1].out_of_order_segments.known;
    least_ns = max_u64(least_ns, usual_gap_ns(timeline, spec)) +
               (holes_are_hidden ? REPAIR_ROUND_TRIPS * timeline->bits.rtt_ns : 0);
    for (size_t first = 0, last = 0; first < count; first = ++last) {
        while (last + 1 < count && !arrived_between(timeline, &samples[first], &samples[last + 1]))
            last++;
        const struct interval silence = { samples[first].at_ns, samples[last].at_ns };
        if (silence.from_ns >= from_ns && interval_ns(silence) >= least_ns &&
            delivered_bytes(timeline, &samples[first]) > 0)
            return silence;
    }
    return (struct interval){ 0 };
}

struct interval timeline_first_stall(const struct arrivals *timeline, const struct spec *spec)
{
    return timeline_next_silence(timeline, spec, 0, STALL_LEAST_NS + timeline->bits.rtt_ns);
}

struct opt_u64 rtt_during(const struct observation *from, struct interval interval)
{
    uint64_t values[OBSERVATION_MAX_SAMPLES];
    size_t count = 0;
    for (size_t i = 0; i < from->sample_count && count < COUNT_OF(values); i++) {
        const struct sample *const sample = &from->samples[i];
        if (sample->rtt_ns.known && sample->at_ns > interval.from_ns &&
            sample->at_ns <= interval.to_ns)
            values[count++] = sample->rtt_ns.value;
    }
    return median_u64(values, count);
}

uint64_t holdup_between_trials_ns(const struct trial *trial)
{
    const uint64_t usual_ns = SETUP_ROUND_TRIPS * u64_or(trial->delays.idle_rtt_ns, 0) +
                              REPAIR_ROUND_TRIPS * max_u64(loaded_rtt_ns(trial, END_CLIENT),
                                                           loaded_rtt_ns(trial, END_SERVER));
    const struct observation *const client = &trial->ends[END_CLIENT];
    const uint64_t after_window_ns = excess_u64(client->elapsed_ns, last_sample(client)->at_ns);
    const uint64_t late_ns = trial->overhead_ns.known
                                 ? excess_u64(trial->overhead_ns.value + after_window_ns, usual_ns)
                                 : 0;
    return late_ns > STALL_LEAST_NS ? late_ns : 0;
}

const struct trial *lasting_trial_of(const struct result *result)
{
    const struct spec *const spec = &result->spec;
    if (spec->pattern != PATTERN_STREAM || spec_is_netperf(spec))
        return NULL;
    const struct trial *last = NULL;
    size_t count = 0;
    for (size_t i = 0; i < result->trial_count; i++) {
        if (!trial_counts(result->trials, result->trial_count, i))
            continue;
        last = &result->trials[i];
        count++;
        if (last->lasting)
            return last;
    }
    if (count != 1)
        return NULL;
    const uint64_t least_ns =
        max_u64(LONE_TRIAL_LEAST_NS, LONE_TRIAL_ROUND_TRIPS * u64_or(last->delays.idle_rtt_ns, 0));
    return last->ends[END_CLIENT].steady.length_ns >= least_ns ? last : NULL;
}
