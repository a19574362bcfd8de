#include "diagnose/interruptions.h"

#include "diagnose/flow_metrics.h"
#include "diagnose/thresholds.h"
#include "stats/moments.h"

/* A busy or throttled host gets its turn sooner than this. */
#define PAUSE_LEAST_NS (500 * NS_PER_MS)
#define LARGE_FLIGHT_SEGMENTS 12 /* random loss that can take them all allows no such flight */
/* The stolen share is of all cores, and one of two can bear all of it. Late samples miss the start
 * of each hold-up. */
#define HOLDUP_COST_FACTOR 2
#define LATE_NS (5 * NS_PER_MS)
/* A coarse timer delays most samples alike. With LATE_NS this allows for a tick of 10 ms. */
#define MOST_TIMER_DELAY_NS (7 * NS_PER_MS)
#define JUST_BEFORE_NS (400 * NS_PER_MS)

enum { PAUSE_SAMPLES = 4, FEWEST_TIMED_SAMPLES = 8 };

/* Before its first sample a client waits for the server to start, which a dead path can prolong.
 * But then a sender has had to retransmit. */
static uint64_t watched_from_ns(const struct observation *seen)
{
    if (seen->sample_count == 0)
        return 0;
    const struct sample *const first = &seen->samples[0];
    const bool paused = u64_or(first->acked_bytes, 0) > 0 && first->sent_bytes > 0 &&
                        u64_or(first->retransmitted_segments, 1) == 0 &&
                        first->at_ns >= NS_PER_S + TIMEOUT_ROUND_TRIPS * u64_or(first->rtt_ns, 0);
    return paused ? 0 : first->at_ns;
}

struct interval next_pause(const struct observation *seen, uint64_t from_ns)
{
    uint64_t last_ns = watched_from_ns(seen), spacing_ns = UINT64_MAX;
    /* A long trial keeps only some of its samples. The last may follow at any distance. */
    for (size_t i = 1; i + 1 < seen->sample_count; i++)
        spacing_ns =
            min_u64(spacing_ns, excess_u64(seen->samples[i].at_ns, seen->samples[i - 1].at_ns));
    const bool thinned = seen->sample_count >= OBSERVATION_MAX_SAMPLES / 2;
    const uint64_t least_ns = max_u64(PAUSE_LEAST_NS, thinned ? PAUSE_SAMPLES * spacing_ns : 0);
    for (size_t i = 0; i < seen->sample_count; i++) {
        const struct interval gap = { last_ns, seen->samples[i].at_ns };
        if (gap.from_ns >= from_ns && interval_ns(gap) >= least_ns)
            return gap;
        last_ns = gap.to_ns;
    }
    return (struct interval){ 0 };
}

struct opt_f64 late_sample_share(const struct observation *seen)
{
    uint64_t delays_ns[OBSERVATION_MAX_SAMPLES];
    /* The last sample is taken when the trial ends. */
    const size_t count = (size_t)min_u64(excess_u64(seen->sample_count, 1), COUNT_OF(delays_ns));
    if (count < FEWEST_TIMED_SAMPLES)
        return UNKNOWN_F64;
    for (size_t i = 0; i < count; i++)
        delays_ns[i] = seen->samples[i].at_ns % SAMPLE_INTERVAL_NS;
    (void)median_u64(delays_ns, count); /* which sorts them */
    const uint64_t late_ns = min_u64(delays_ns[count / 4], MOST_TIMER_DELAY_NS) + LATE_NS;
    size_t late = 0;
    for (size_t i = 0; i < count; i++)
        late += delays_ns[i] >= late_ns;
    return known_f64(late > 1 ? (double)late / (double)count : 0); /* one is a hiccup */
}

bool holdup_explains(const struct trial *trial, double rate_share)
{
    double held = 0;
    for (const struct observation *seen = trial->ends; seen < trial->ends + END_COUNT; seen++)
        held =
            fmax(held, fmax(f64_or(seen->cpu.steal_share, 0), f64_or(late_sample_share(seen), 0)));
    return held >= NOTABLE_HOLDUP && rate_share >= 1 - HOLDUP_COST_FACTOR * held;
}

static uint64_t overlap_ns(struct interval a, struct interval b)
{
    return excess_u64(min_u64(a.to_ns, b.to_ns), max_u64(a.from_ns, b.from_ns));
}

static bool host_paused(const struct trial *trial, struct interval silence)
{
    for (size_t end = 0; end < END_COUNT; end++)
        for (struct interval pause = next_pause(&trial->ends[end], 0); interval_ns(pause) > 0;
             pause = next_pause(&trial->ends[end], pause.to_ns))
            if (overlap_ns(pause, silence) > 0)
                return true;
    return false;
}

static uint64_t middle_ns(struct interval interval)
{
    return interval.from_ns + interval_ns(interval) / 2;
}

/* A sender with nothing in flight waits for its own writer, or for the peer's reader. */
static bool was_sending(const struct spec *spec, const struct observation *from,
                        struct interval silence)
{
    if (from->sample_count == 0)
        return true;
    if (transport_is_datagram(spec->transport))
        return sample_at(from, middle_ns(silence))->sent_bytes >
               sample_at(from, silence.from_ns)->sent_bytes;
    const struct sample *const during = sample_at(from, middle_ns(silence));
    return u64_or(during->in_flight_bytes, 1) > 0 && u64_or(during->peer_window_bytes, 1) > 0;
}

/* Of a sender that reports nothing: what arrived in a round trip, just before the silence. */
static double flight_seen_arriving(const struct arrivals *timeline, struct interval silence)
{
    const struct interval before = { excess_u64(silence.from_ns, JUST_BEFORE_NS), silence.from_ns };
    return series_rate(&timeline->bits, before) / 8 * seconds_of(timeline->bits.rtt_ns) /
           (double)u64_or(timeline->seen->tcp.mss_bytes, UINT64_MAX);
}

static void add_flight(struct silences *silences, const struct trial *trial, enum end sender,
                       const struct arrivals *timeline, struct interval silence)
{
    const struct observation *const from = &trial->ends[sender];
    const double timeout_ns =
        MIN_RETRANSMISSION_TIMEOUT_NS + (double)u64_or(trial->delays.idle_rtt_ns, 0);
    const struct opt_f64 flight =
        opt_ratio(sample_at(from, middle_ns(silence))->in_flight_bytes, from->tcp.mss_bytes);
    silences->large_flights += f64_or(flight, INFINITY) >= LARGE_FLIGHT_SEGMENTS;
    silences->whole_flights += f64_or(flight, 0) >= LARGE_FLIGHT_SEGMENTS;
    const bool backed_off = (double)interval_ns(silence) >= 2 * timeout_ns;
    silences->backed_off += backed_off;
    silences->beyond_chance +=
        f64_or(flight, from->sample_count == 0 ? flight_seen_arriving(timeline, silence) : 0) >=
            LARGE_FLIGHT_SEGMENTS &&
        backed_off;
}

/* Data goes on arriving for `lag_ns` after the way back has failed, and resumes as much later. */
static void add_heartbeats(struct silences *silences, const struct trial *trial,
                           struct interval silence, uint64_t lag_ns)
{
    /* Timeouts double, so after a second one TCP has been silent three times as long as the path
     * need have been. A heartbeat also sets out a little after the path has failed. */
    const bool backed_off = (double)interval_ns(silence) > 2 * MIN_RETRANSMISSION_TIMEOUT_NS;
    const uint64_t least_ns = interval_ns(silence) / (backed_off ? 4 : 2);
    for (size_t i = 0; i < trial->late_beat_count; i++) {
        const struct late_beat *const beat = &trial->late_beats[i];
        const struct interval under_way = { beat->sent_ns, beat->sent_ns + beat->rtt_ns + lag_ns };
        if (overlap_ns(under_way, silence) < least_ns)
            continue;
        silences->with_heartbeats++;
        if (beat->outward_ns.known)
            silences->heartbeats_late[beat->outward_ns.value > beat->rtt_ns / 3 ? END_SERVER
                                                                                : END_CLIENT]++;
        return;
    }
}

void silences_add(struct silences *silences, const struct spec *spec, const struct trial *trial,
                  enum end receiver, uint64_t least_ns)
{
    struct arrivals timeline;
    if (!timeline_of(trial, receiver, &timeline))
        return;
    silences->watched_ns += series_end_ns(&timeline.bits);
    struct opt_u64 last_from_ns = UNKNOWN_U64;
    for (struct interval silence = timeline_next_silence(&timeline, spec, 0, least_ns);
         interval_ns(silence) > 0;
         silence = timeline_next_silence(&timeline, spec, silence.to_ns, least_ns)) {
        if (host_paused(trial, silence) ||
            !was_sending(spec, &trial->ends[other_end(receiver)], silence))
            continue;
        silences->count++;
        if (last_from_ns.known) {
            silences->repeats++;
            silences->repeating_ns += silence.from_ns - last_from_ns.value;
        }
        last_from_ns = known_u64(silence.from_ns);
        silences->total_ns += interval_ns(silence);
        if (interval_ns(silence) > silences->longest_ns) {
            silences->longest_ns = interval_ns(silence);
            silences->longest_in = trial;
            silences->longest_from_ns = silence.from_ns;
        }
        add_flight(silences, trial, other_end(receiver), &timeline, silence);
        add_heartbeats(silences, trial, silence, 2 * timeline.bits.rtt_ns);
    }
}
