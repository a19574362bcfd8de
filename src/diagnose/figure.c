#include "diagnose/figure.h"

#include "diagnose/flow_metrics.h"
#include "diagnose/thresholds.h"
#include "diagnose/timeline.h"
#include "stats/moments.h"
#include "stats/stop_rule.h"

/* A few steady seconds cannot rule out one retransmission timeout in such a transfer. */
#define UNSEEN_SHARE (MIN_RETRANSMISSION_TIMEOUT_NS / 1e9 / TRANSFER_S)
/* TCP settles within a warm-up here, so a brief connection is as good a sample as a long one. */
#define SETTLES_AT_ONCE_RTT_NS (2 * NS_PER_MS)

#define HEARTBEAT_BITS_PER_SECOND 24e3 /* 25 a second, with their headers */

#define LONGER_BATCH_MARGIN 1.005 /* for a true peak that such a batch smooths away */

/* A rate that does not settle also moves more slowly than the flow is long, which its batches
 * cannot show. Calibrated on emulated paths, where the plain interval covered nine transfers in
 * ten. */
#define UNSETTLED_MARGIN_FACTOR 1.4

#define BBR_DRAIN_PERIOD_S 10.0
#define BBR_DRAIN_S 0.2
#define BBR_DRAINED_BYTES (4 * 1448.0)

enum { PEAK_BATCHES = 8, QUEUE_ROUND_TRIPS = 3 };
/* A dozen doublings fill a long path, and a queue doubles the round trips of the repair. */
enum { START_ROUND_TRIPS = 25, REPAIR_ROUND_TRIPS = 2, SETTLED_ROUND_TRIPS = 4 };

/* Bits, and the time in which they arrived. */
struct delivery {
    double bits;
    double seconds;
    bool stalled;
};

/* One direction's rate, before the margins become bounds. */
struct flow_reading {
    double mean;
    struct opt_f64 margin; /* from the rate's own variation */
    double start_up_share; /* of a whole transfer, which every one loses */
    double lost_share;     /* and which it may lose to what went unmeasured */
    double displaced;      /* by the test's own heartbeats, which a transfer has not */
    double credit;         /* what a burst at the start adds to the rate of a whole transfer */
    double peak;
};

static void add_delivery(struct delivery *sum, struct delivery part)
{
    *sum = (struct delivery){ sum->bits + part.bits, sum->seconds + part.seconds,
                              sum->stalled || part.stalled };
}

/* The reader's own count. But on a long path one repair takes much of a window, and then the
 * acknowledgements are the truer one. */
static double window_bits_per_second(const struct trial *trial, enum end receiver)
{
    struct arrivals timeline;
    return u64_or(trial->delays.idle_rtt_ns, 0) > LONG_RTT_NS &&
                   timeline_of(trial, receiver, &timeline) && timeline.acknowledged
               ? brief_trial_bits_per_second(trial, receiver).value
               : trial_bits_per_second_to(trial, receiver).value;
}

/* A trial's steady window. A stall in the warm-up is no part of slow start, so counts with it. */
static struct delivery delivery_of(const struct spec *spec, const struct trial *trial,
                                   enum end receiver)
{
    struct arrivals timeline;
    const bool sampled = timeline_of(trial, receiver, &timeline);
    const double seconds =
        seconds_of(observed_ns(sampled ? timeline.seen : &trial->ends[END_CLIENT]));
    struct delivery delivery = { window_bits_per_second(trial, receiver) * seconds, seconds,
                                 false };
    if (!sampled)
        return delivery;
    const struct interval stall = timeline_first_stall(&timeline, spec);
    delivery.stalled = interval_ns(stall) > 0;
    if (delivery.stalled && stall.from_ns < timeline.window.from_ns) {
        const uint64_t end_ns = series_end_ns(&timeline.bits);
        delivery.bits = (double)excess_u64(series_count_at(&timeline.bits, end_ns),
                                           series_count_at(&timeline.bits, stall.from_ns));
        delivery.seconds = seconds_of(excess_u64(end_ns, stall.from_ns));
    }
    return delivery;
}

static bool is_measured_by(const struct result *result, size_t index)
{
    return trial_counts(result->trials, result->trial_count, index) &&
           trial_bits_per_second(&result->trials[index], &result->spec).known;
}

static double rate_of(const struct result *result, const struct trial *trial, enum end receiver)
{
    const struct delivery delivery = delivery_of(&result->spec, trial, receiver);
    return delivery.stalled && delivery.seconds > 0 ? delivery.bits / delivery.seconds
                                                    : window_bits_per_second(trial, receiver);
}

/* The best rate of a trial that kept a queue standing: the hop's own. 0 if none did. */
static double queued_peak(const struct result *result, enum end receiver)
{
    double peak = 0;
    bool queued = false;
    struct arrivals timeline;
    for (size_t t = 0; t < result->trial_count; t++) {
        const struct trial *const trial = &result->trials[t];
        if (!is_measured_by(result, t) || !timeline_of(trial, receiver, &timeline))
            continue;
        const double idle_ns = (double)u64_or(trial->delays.idle_rtt_ns, timeline.bits.rtt_ns);
        const double grown_ns = (double)timeline.bits.rtt_ns - idle_ns;
        queued |= fmax(grown_ns, (double)u64_or(trial->ends[receiver].datagrams.queue_delay_ns,
                                                0)) >= QUEUE_MIN_RTT_SHARE * idle_ns + QUEUE_MIN_NS;
        peak = fmax(peak, rate_of(result, trial, receiver));
        if (transport_is_stream(result->spec.transport)) /* which fills the hop only now and then */
            peak = fmax(peak, series_batches(&timeline.bits, timeline.window, 2).max);
    }
    return queued ? peak : 0;
}

/* Trials before a credit ran out say nothing of a long transfer. */
static struct stream_figure mean_of_trials(const struct result *result)
{
    struct moments total = { 0 }, to[END_COUNT] = { 0 };
    const enum end receiver = spec_receives(&result->spec, END_SERVER) ? END_SERVER : END_CLIENT;
    const struct rate_fall step = rate_fall_of(result, receiver);
    const bool later_trials = step.found && step.trial + 1 < result->trial_count &&
                              is_measured_by(result, step.trial + 1);
    for (size_t t = later_trials ? step.trial + 1 : 0; t < result->trial_count; t++) {
        if (!is_measured_by(result, t))
            continue;
        double sum = 0;
        for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
            if (!spec_receives(&result->spec, end))
                continue;
            const double rate = rate_of(result, &result->trials[t], end);
            moments_add(&to[end], rate);
            sum += rate;
        }
        moments_add(&total, sum);
    }
    struct estimate estimate = moments_estimate(&total);
    if (result->spec.direction != DIRECTION_BOTH)
        estimate_limit(&estimate, queued_peak(result, receiver));
    return (struct stream_figure){
        .total = estimate,
        .to = { moments_estimate(&to[END_CLIENT]), moments_estimate(&to[END_SERVER]) },
        .precise = f64_or(moments_margin(&total, 0.95), INFINITY) <= WANTED_PRECISION * total.mean,
    };
}

/* By the sender's count, or else by the gaps in what arrived. 0 if nothing was lost. */
static uint64_t last_loss_ns_of(const struct trial *trial, enum end sender)
{
    const struct observation *const seen = timing_end(trial, sender);
    const bool sends = seen == &trial->ends[sender];
    uint64_t last_ns = 0;
    for (size_t i = 1; i < seen->sample_count; i++) {
        const struct sample *const before = &seen->samples[i - 1], *const now = &seen->samples[i];
        if (sends ? now->retransmitted_segments.value > before->retransmitted_segments.value
                  : now->out_of_order_segments.value > before->out_of_order_segments.value)
            last_ns = now->at_ns;
    }
    return last_ns;
}

/* On a long path slow start overshoots by seconds of data, and repairing that takes seconds more.
 * Returns when that was over, if the flow lost nothing later and enough of it is left; else 0. */
static uint64_t start_repaired_ns(const struct trial *lasting, enum end sender,
                                  struct interval part)
{
    const uint64_t rtt_ns = u64_or(lasting->delays.idle_rtt_ns, 0);
    const uint64_t last_loss_ns = last_loss_ns_of(lasting, sender);
    const uint64_t repaired_ns = last_loss_ns + REPAIR_ROUND_TRIPS * rtt_ns;
    return rtt_ns > LONG_RTT_NS && last_loss_ns > 0 && last_loss_ns <= START_ROUND_TRIPS * rtt_ns &&
                   repaired_ns + SETTLED_ROUND_TRIPS * rtt_ns <= part.to_ns
               ? repaired_ns
               : 0;
}

/* The part of the lasting flow that counts: after a credit ran out, else after TCP's climb. */
static struct interval settled_part(const struct result *result, const struct trial *lasting,
                                    enum end sender, const struct arrivals *timeline,
                                    const struct rate_fall *step)
{
    struct interval part = timeline->window;
    if (step->found && &result->trials[step->trial] == lasting) {
        part.from_ns = max_u64(part.from_ns, step->settled_ns);
        return part;
    }
    const struct interval stall = timeline_first_stall(timeline, &result->spec);
    const uint64_t trouble_ns = interval_ns(stall) > 0 ? stall.from_ns : part.to_ns;
    const struct interval climb = { part.from_ns,
                                    series_climb_end_ns(&timeline->bits, part, trouble_ns) };
    const struct observation *const from = &lasting->ends[sender];
    const uint64_t later_ns =
        u64_or(rtt_during(from, (struct interval){ climb.to_ns, part.to_ns }), 0);
    /* TCP climbs with an empty queue. A slow start behind a longer one was the path's doing. */
    const bool queued =
        (double)u64_or(rtt_during(from, climb), 0) > (1 + QUEUE_MIN_RTT_SHARE) * (double)later_ns;
    part.from_ns = min_u64(queued ? part.from_ns : climb.to_ns, trouble_ns);
    const struct interval repaired = { start_repaired_ns(lasting, sender, part), part.to_ns };
    if (repaired.from_ns <= part.from_ns || repaired.from_ns >= trouble_ns)
        return part;
    /* The receiver's count lags during a repair, and catches up faster than the wire. */
    const bool count_lagged = from->sample_count == 0;
    return count_lagged || series_rate(&timeline->bits, repaired) >
                               NO_GAIN * series_rate(&timeline->bits, part)
               ? repaired
               : part;
}

/* The brief connections are mostly start-up, so they count only where one of them stalled. */
static void add_brief_connections(const struct result *result, const struct trial *lasting,
                                  enum end receiver, double lasting_s, struct flow_reading *reading)
{
    struct delivery brief = { 0 };
    struct moments rates = { 0 };
    for (size_t t = 0; t < result->trial_count; t++) {
        const struct trial *const trial = &result->trials[t];
        reading->lost_share += seconds_of(holdup_between_trials_ns(trial)) / TRANSFER_S;
        if (!is_measured_by(result, t))
            continue;
        moments_add(&rates, rate_of(result, trial, receiver));
        if (trial != lasting)
            add_delivery(&brief, delivery_of(&result->spec, trial, receiver));
    }
    if (brief.stalled) {
        const double pooled =
            (reading->mean * lasting_s + brief.bits) / (lasting_s + brief.seconds);
        reading->margin.value = hypot(reading->margin.value, pooled - reading->mean);
        reading->mean = pooled;
    } else if (rates.count > 2 &&
               u64_or(lasting->delays.idle_rtt_ns, UINT64_MAX) < SETTLES_AT_ONCE_RTT_NS) {
        reading->margin.value = fmax(reading->margin.value, moments_margin(&rates, 0.95).value);
        reading->peak = fmax(reading->peak, rates.max);
    }
}

/* BBR shrinks its window now and then to time the empty path, which a shorter flow may not meet. */
static double unseen_drain_share(const struct trial *lasting, enum end sender,
                                 double bits_per_second, double seconds)
{
    const double rtt_s = seconds_of(u64_or(lasting->delays.idle_rtt_ns, 0));
    if (!is_bbr(lasting->ends[sender].socket_end.congestion) || seconds >= BBR_DRAIN_PERIOD_S)
        return 0;
    const double kept = BBR_DRAINED_BYTES / fmax(bits_per_second / 8 * rtt_s, BBR_DRAINED_BYTES);
    return (1 - kept) * (BBR_DRAIN_S + rtt_s) / BBR_DRAIN_PERIOD_S;
}

/* Of an even rate, jitter lifts a batch above the wire at its neighbour's cost, and a longer batch
 * far less. */
static double peak_of(const struct series *bits, struct interval part)
{
    const struct batches batches = series_batches(bits, part, PEAK_BATCHES);
    const double longer = LONGER_BATCH_MARGIN * series_batches(bits, part, PEAK_BATCHES / 2).max;
    return batches.max <= NO_GAIN * batches.mean ? fmin(batches.max, longer) : batches.max;
}

static struct flow_reading read_lasting(const struct result *result, const struct trial *lasting,
                                        enum end receiver)
{
    struct flow_reading reading = { .mean = rate_of(result, lasting, receiver), .peak = INFINITY };
    struct arrivals timeline;
    if (!timeline_of(lasting, receiver, &timeline))
        return reading;
    const struct rate_fall step = rate_fall_of(result, receiver);
    const struct interval part =
        settled_part(result, lasting, other_end(receiver), &timeline, &step);
    const double arrived = series_rate(&timeline.bits, part);
    if (arrived > 0 && (part.from_ns > timeline.window.from_ns || timeline.had_holes))
        reading.mean = arrived;
    const double seconds = seconds_of(interval_ns(part));
    reading.margin = series_margin(&timeline.bits, part);
    /* That transfer has its own luck, as this flow had. */
    reading.margin.value *= sqrt(1 + fmin(seconds / TRANSFER_S, 1));
    reading.peak = peak_of(&timeline.bits, part);
    /* A true peak shows in the counts of both ends, and a repair's lump in one. */
    struct arrivals acknowledged;
    if (timeline.had_holes &&
        timeline_of_selective_acknowledgements(lasting, receiver, &acknowledged))
        reading.peak = fmin(reading.peak, peak_of(&acknowledged.bits, part));
    /* A transfer also waits for its handshake, and for the last of its data to leave the queue. */
    const uint64_t idle_ns = u64_or(lasting->delays.idle_rtt_ns, 0);
    const uint64_t settled_ns = part.from_ns + idle_ns + max_u64(timeline.bits.rtt_ns, idle_ns);
    const double start_up_s = seconds_of(settled_ns) -
                              (double)series_count_at(&timeline.bits, part.from_ns) / reading.mean;
    reading.start_up_share = fmax(start_up_s, 0) / TRANSFER_S;
    reading.credit = fmax(-start_up_s, 0) / TRANSFER_S * reading.mean;
    reading.lost_share =
        UNSEEN_SHARE + unseen_drain_share(lasting, other_end(receiver), reading.mean, seconds);
    reading.displaced = lasting->delays.loaded_rtt_ns.known ? HEARTBEAT_BITS_PER_SECOND : 0;
    if (step.found)
        reading.credit =
            fmax(8 * step.delivered_bytes - reading.mean * seconds_of(step.after_ns), 0) /
            fmax(TRANSFER_S, seconds_of(step.after_ns));
    else
        add_brief_connections(result, lasting, receiver, seconds, &reading);
    return reading;
}

static bool is_settled(const struct flow_reading *reading)
{
    return f64_or(reading->margin, INFINITY) <= WANTED_PRECISION * reading->mean;
}

/* Where connections disagree, a transfer may get what any of them got. */
static struct estimate estimate_of(const struct flow_reading *reading,
                                   const struct connection_spread *spread)
{
    const double mean = reading->mean;
    const double margin =
        (is_settled(reading) ? 1 : UNSETTLED_MARGIN_FACTOR) * reading->margin.value;
    struct estimate estimate = { .mean = known_f64(mean) };
    if (reading->margin.known) {
        estimate.low = known_f64(fmax(
            (1 - reading->start_up_share) * mean - hypot(margin, reading->lost_share * mean), 0));
        estimate.high = known_f64(mean + margin);
        estimate_limit(&estimate, fmax(reading->peak, mean));
        estimate.high.value += reading->credit + reading->displaced;
    }
    if (spread->disagree) {
        estimate.mean = known_f64(spread->mean_bits_per_second);
        estimate.low = known_f64(fmin(f64_or(estimate.low, mean), spread->slowest_bits_per_second));
        estimate.high =
            known_f64(fmax(f64_or(estimate.high, mean), spread->fastest_bits_per_second));
    }
    return estimate;
}

/* A window that is shorter than the queue shows a repair, or its release, and no rate. */
static bool shows_a_rate(const struct trial *trial)
{
    return observed_ns(&trial->ends[END_CLIENT]) >=
           QUEUE_ROUND_TRIPS * u64_or(trial->delays.loaded_rtt_ns, 0);
}

static void set_extremes(const struct result *result, enum end receiver, struct estimate *estimate)
{
    estimate->min = estimate->max = estimate->mean;
    for (size_t t = 0; t < result->trial_count && result->trial_count > 1; t++) {
        if (!is_measured_by(result, t) || !shows_a_rate(&result->trials[t]))
            continue;
        const struct trial *const trial = &result->trials[t];
        const double rate = fmin(rate_of(result, trial, receiver),
                                 f64_or(brief_trial_bits_per_second(trial, receiver), INFINITY));
        estimate->min.value = fmin(estimate->min.value, rate);
        estimate->max.value = fmax(estimate->max.value, rate);
    }
}

static struct opt_f64 sum_of(struct opt_f64 a, struct opt_f64 b)
{
    return a.known && b.known ? known_f64(a.value + b.value) : UNKNOWN_F64;
}

static struct estimate both_ways(const struct estimate *a, const struct estimate *b)
{
    return (struct estimate){ sum_of(a->mean, b->mean), sum_of(a->low, b->low),
                              sum_of(a->high, b->high), sum_of(a->min, b->min),
                              sum_of(a->max, b->max) };
}

struct stream_figure stream_figure_of(const struct result *result, double carried_bits_per_second)
{
    const struct trial *const lasting = lasting_trial_of(result);
    if (!lasting || !trial_bits_per_second(lasting, &result->spec).known)
        return mean_of_trials(result);
    struct stream_figure figure = { .precise = true };
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        if (!spec_receives(&result->spec, end))
            continue;
        struct flow_reading reading = read_lasting(result, lasting, end);
        reading.peak = fmax(reading.peak, carried_bits_per_second);
        if (!reading.margin.known && result->trial_count > 1)
            return mean_of_trials(result);
        const struct connection_spread spread = connection_spread_of(result, end);
        figure.to[end] = estimate_of(&reading, &spread);
        set_extremes(result, end, &figure.to[end]);
        figure.total =
            figure.total.mean.known ? both_ways(&figure.total, &figure.to[end]) : figure.to[end];
        figure.precise &= !spread.disagree && is_settled(&reading);
    }
    return figure;
}

void estimate_limit(struct estimate *estimate, double most)
{
    if (estimate->high.known && most > 0 && estimate->mean.value <= PLAUSIBLE_SHARE * most)
        estimate->high.value = fmin(estimate->high.value, fmax(most, estimate->mean.value));
}
