/* Whether the connections of one test met different paths. */
#include "diagnose/flow_metrics.h"
#include "diagnose/interruptions.h"

#define APART_RATIO 1.15 /* between two connections' ranges of rates */
#define FAR_APART_RATIO 2
#define FLAT_RATIO 1.06 /* between a connection's own batches, where a fixed limit holds it */
#define LOSSIER_RATIO 4 /* between the shares of the segments that they sent again */
/* So many losses are not missed by chance, even when they come a few at a time. */
#define TELLING_LOSSES 10
#define MOMENT_NS (250 * NS_PER_MS)

enum { BRIEF_BATCHES = 2, QUEUE_ROUND_TRIPS = 3 };

struct connection_rate {
    double mean;
    double min; /* of its batches */
    double max;
    double segments; /* 0 when unknown */
    double retransmitted;
    bool brief; /* too short for its batches to show its range */
};

/* Returns false for a trial that tells nothing of its path: it stalled, or was mostly repair. */
static bool read_connection(const struct result *result, const struct trial *trial,
                            enum end receiver, size_t batch_count, struct connection_rate *rate)
{
    const struct window *const sent = &trial->ends[other_end(receiver)].steady;
    const struct opt_f64 mean = trial->lasting ? trial_bits_per_second_to(trial, receiver)
                                               : brief_trial_bits_per_second(trial, receiver);
    *rate = (struct connection_rate){ .mean = mean.value,
                                      .brief = batch_count == BRIEF_BATCHES,
                                      .min = mean.value,
                                      .max = mean.value,
                                      .segments = (double)u64_or(sent->sent_segments, 0),
                                      .retransmitted =
                                          (double)u64_or(sent->retransmitted_segments, 0) };
    if (mean.value <= 0 && holdup_between_trials_ns(trial) > 0) /* a host slept through it */
        return false;
    struct arrivals timeline;
    if (!timeline_of(trial, receiver, &timeline))
        return mean.known;
    const struct batches batches = series_batches(&timeline.bits, timeline.window, batch_count);
    if (batches.count > 0) {
        rate->min = fmin(rate->min, batches.min);
        rate->max = fmax(rate->max, batches.max);
    }
    return interval_ns(timeline_first_stall(&timeline, &result->spec)) == 0 &&
           interval_ns(next_pause(&trial->ends[END_CLIENT], 0)) == 0 &&
           interval_ns(next_pause(&trial->ends[END_SERVER], 0)) == 0 &&
           interval_ns(timeline.window) >= QUEUE_ROUND_TRIPS * timeline.bits.rtt_ns;
}

static double best_moment(const struct spec *spec, const struct trial *trial, enum end receiver)
{
    struct arrivals timeline;
    double best = 0;
    if (!timeline_of(trial, receiver, &timeline))
        return 0;
    const struct interval stall = timeline_first_stall(&timeline, spec);
    for (uint64_t at_ns = timeline.window.from_ns;
         interval_ns(stall) > 0 && at_ns + MOMENT_NS <= timeline.window.to_ns;
         at_ns += max_u64(MOMENT_NS, interval_ns(timeline.window) / SERIES_MAX_POINTS))
        best =
            fmax(best, series_rate(&timeline.bits, (struct interval){ at_ns, at_ns + MOMENT_NS }));
    return best;
}

/* A connection can be slower because it is still climbing, or by the chance of a few losses. One
 * that its path holds back is flat, or loses far more. */
static bool is_held_back(const struct connection_rate *slow, const struct connection_rate *fast)
{
    const double expected = fast->segments * slow->retransmitted / fmax(slow->segments, 1);
    const bool lossier = expected >= TELLING_LOSSES && slow->retransmitted > 1 &&
                         expected > LOSSIER_RATIO * fast->retransmitted;
    const bool both_flat =
        slow->max <= FLAT_RATIO * slow->min && fast->max <= FLAT_RATIO * fast->min;
    /* The fast one's rate would not have survived the slow one's losses. */
    if (lossier && slow->brief && fast->max <= FLAT_RATIO * fast->min)
        return APART_RATIO * slow->mean < fast->min;
    /* A capacity that changes in time would have come near that level in the longer flow too. */
    if (slow->brief && !fast->brief && slow->max <= FLAT_RATIO * slow->min &&
        FAR_APART_RATIO * slow->max < fast->min &&
        fast->max <= APART_RATIO * APART_RATIO * fast->min)
        return true;
    return (lossier || both_flat) && APART_RATIO * slow->max < fast->min;
}

static void add_connection(struct connection_spread *spread, size_t trial, double rate)
{
    if (spread->count == 0 || rate < spread->slowest_bits_per_second) {
        spread->slowest_bits_per_second = rate;
        spread->slowest_trial = trial;
    }
    if (spread->count == 0 || rate > spread->fastest_bits_per_second) {
        spread->fastest_bits_per_second = rate;
        spread->fastest_trial = trial;
    }
    spread->count++;
    spread->mean_bits_per_second += (rate - spread->mean_bits_per_second) / (double)spread->count;
}

struct connection_spread connection_spread_of(const struct result *result, enum end receiver)
{
    struct connection_spread spread = { 0 };
    if (result->spec.pattern != PATTERN_STREAM || result->trial_count == 0 ||
        rate_fall_of(result, receiver).found)
        return spread;
    const struct trial *const lasting = lasting_trial_of(result);
    const struct trial *const yardstick =
        lasting ? lasting : &result->trials[result->trial_count - 1];
    struct connection_rate usual, other;
    /* Its batches are as long as a brief connection's window, so that they vary as much. */
    const uint64_t batches = observed_ns(&yardstick->ends[END_CLIENT]) /
                             max_u64(observed_ns(&result->trials[0].ends[END_CLIENT]), 1);
    (void)read_connection(result, yardstick, receiver, (size_t)max_u64(batches, BRIEF_BATCHES),
                          &usual);
    /* Its range must hold its best moments, which stalls in every batch would hide. */
    usual.max = fmax(usual.max, best_moment(&result->spec, yardstick, receiver));
    for (size_t t = 0; t < result->trial_count; t++) {
        const struct trial *const trial = &result->trials[t];
        if (!trial_counts(result->trials, result->trial_count, t) ||
            !(read_connection(result, trial, receiver, BRIEF_BATCHES, &other) ||
              trial == yardstick))
            continue;
        add_connection(&spread, t, other.mean);
        spread.disagree |=
            (is_held_back(&other, &usual) && !holdup_explains(trial, other.mean / usual.mean)) ||
            (is_held_back(&usual, &other) && !holdup_explains(yardstick, usual.mean / other.mean));
    }
    return spread;
}
