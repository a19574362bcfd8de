/* What the path carries changes from moment to moment.
 *
 * While a queue stands, data arrives as fast as the path takes it. So a rate that is low with a
 * queue standing is the path's, whereas a TCP that slows down by itself lets the queue drain. */
#include <stdlib.h>

#include "diagnose/interruptions.h"
#include "diagnose/rule.h"
#include "stats/moments.h"

#define SLICE_NS (200 * NS_PER_MS)
#define SLICE_BYTES (96.0 * KIB) /* so that the last packet or two do not sway its rate */
#define RANGE_RATIO 1.25         /* between the fast slices and the slow: more than jitter makes */
#define LIMITING_SHARE 0.92      /* the mean, of the fast slices' rate */
/* Above the least round trip of any slice, which has the path's jitter in it. */
#define QUEUE_NS 2e6
#define QUEUE_RTT_SHARE 0.2
#define JITTER_RTT_RATIO 2     /* jitter at most doubles the mean round trip */
#define LONGER_WAIT_RATIO 1.15 /* loss and jitter leave the slow slices' round trip as it is */
#define QUEUED_SHARE 0.7       /* of the slow slices */
/* A fixed window makes the rate follow the round trip, so jitter alone must not explain that. */
#define FIXED_WINDOW_RTT_RATIO 2.5
#define SLOWER_DRAIN_RATIO 1.4 /* between the longest waits of the slow and the fast slices */

enum { FEWEST_SLICES = 10, MOST_SLICES = 128, SLICE_ROUND_TRIPS = 2, TAIL_DIVISOR = 4 };

struct slice {
    double bits_per_second;
    double rtt_ns;
};

/* Slowest first. */
struct slices {
    struct slice items[MOST_SLICES];
    size_t count;
};

/* The slowest or the fastest quarter of the slices. */
struct quarter {
    struct moments rate;
    struct moments rtt_ns;
};

/* In a silence the round trip is not measured, and a timeout says nothing of the capacity. */
static bool is_interrupted(const struct facts *facts, const struct arrivals *timeline,
                           struct interval slice)
{
    struct interval silence = { 0 };
    do
        silence = timeline_next_silence(timeline, facts->spec, silence.to_ns, SLICE_NS / 2);
    while (interval_ns(silence) > 0 && silence.to_ns + SLICE_NS / 2 < slice.from_ns);
    return interval_ns(silence) > 0 && silence.from_ns < slice.to_ns + SLICE_NS / 2;
}

static void add_slices(const struct facts *facts, const struct trial *trial, struct slices *slices)
{
    struct arrivals timeline;
    if (!timeline_of(trial, facts->receiver, &timeline))
        return;
    const uint64_t filling_ns = round_u64(8e9 * SLICE_BYTES / fmax(facts->test.bits_per_second, 1));
    const uint64_t length_ns =
        max_u64(max_u64(SLICE_NS, round_trips_ns(facts, SLICE_ROUND_TRIPS)),
                max_u64(filling_ns, interval_ns(timeline.window) / (MOST_SLICES / 2)));
    for (struct interval slice = { timeline.window.from_ns, timeline.window.from_ns + length_ns };
         slice.to_ns <= timeline.window.to_ns && slices->count < MOST_SLICES;
         slice = (struct interval){ slice.to_ns, slice.to_ns + length_ns }) {
        const struct opt_u64 rtt_ns = rtt_during(timing_end(trial, facts->sender), slice);
        const double rate = series_batches(&timeline.bits, slice, 1).mean;
        if (rtt_ns.known && rate > 0 && !is_interrupted(facts, &timeline, slice))
            slices->items[slices->count++] = (struct slice){ rate, (double)rtt_ns.value };
    }
}

static int slower_first(const void *a, const void *b)
{
    const double left = ((const struct slice *)a)->bits_per_second;
    const double right = ((const struct slice *)b)->bits_per_second;
    return (left > right) - (left < right);
}

/* Of a lasting flow alone if there is one: another connection may have had another path. */
static void gather_slices(const struct facts *facts, struct slices *slices)
{
    const struct result *const result = facts->result;
    const struct trial *const lasting = lasting_trial_of(result);
    slices->count = 0;
    for (size_t t = 0; t < result->trial_count; t++)
        if (lasting ? lasting == &result->trials[t]
                    : trial_counts(result->trials, result->trial_count, t))
            add_slices(facts, &result->trials[t], slices);
    qsort(slices->items, slices->count, sizeof *slices->items, slower_first);
}

static struct quarter quarter_of(const struct slice *items, size_t count)
{
    struct quarter quarter = { { 0 }, { 0 } };
    for (size_t i = 0; i < count; i++) {
        moments_add(&quarter.rate, items[i].bits_per_second);
        moments_add(&quarter.rtt_ns, items[i].rtt_ns);
    }
    return quarter;
}

static bool slow_slices_queued(const struct facts *facts, const struct slices *slices,
                               const struct quarter *all, bool slow_waited_longer)
{
    /* A paced sender or a managed queue keeps a small one at all times, so that no slice shows the
     * idle path. */
    const double idle_ns = (double)u64_or(facts->idle_rtt_ns, UINT64_MAX);
    const struct flow_metrics *const test = &facts->test;
    const bool always_queued =
        slow_waited_longer || (test->return_queue_ns.known && facts_queue_ahead(facts, test));
    const double floor_ns =
        always_queued ? fmin(all->rtt_ns.min, JITTER_RTT_RATIO * idle_ns) : all->rtt_ns.min;
    const bool fixed_window = fmax(f64_or(test->window_limited, f64_or(test->window_full, 0)),
                                   f64_or(test->buffer_limited, 0)) > MOST_OF_THE_TIME;
    const double queued_ns = fixed_window ? fmin(FIXED_WINDOW_RTT_RATIO * floor_ns,
                                                 FIXED_WINDOW_RTT_RATIO * (idle_ns + 2 * QUEUE_NS))
                                          : floor_ns + fmax(QUEUE_NS, QUEUE_RTT_SHARE * floor_ns);
    const size_t slow = slices->count / TAIL_DIVISOR;
    double queued = 0;
    /* An acknowledgement waits for its second segment, which is no queue. */
    const double packet_bits = 8 * (double)packet_cost_of(&test->framing).payload_bytes;
    for (size_t i = 0; i < slow; i++)
        queued += slices->items[i].rtt_ns - 1e9 * packet_bits / slices->items[i].bits_per_second >=
                  fmax(queued_ns, (double)u64_or(facts->idle_rtt_ns, 0) + QUEUE_NS);
    return queued >= QUEUED_SHARE * (double)slow;
}

/* Whether something that the hosts can see makes the rate move, or the delay. */
static bool has_visible_reason(const struct facts *facts, double range_bits_per_second)
{
    const struct flow_metrics *const test = &facts->test;
    /* A slow moment delays a heartbeat. It does not lose every one while data passes. */
    const bool heartbeats_lost =
        test->last->late_beat_count > 0 && !test->last->delays.loaded_rtt_ns.known;
    const bool in_a_host = metrics_starved(test, END_CLIENT) || metrics_starved(test, END_SERVER) ||
                           f64_or(test->window_closed, 0) > LIMITED_TIME_SHARE ||
                           f64_or(test->sender_idle, 0) > MOST_OF_THE_TIME;
    const bool on_the_way_back =
        facts->spec->direction == DIRECTION_BOTH || shows_half_duplex(facts) || heartbeats_lost ||
        shows_full_queue_spares_data(facts) ||
        f64_or(test->return_queue_ns, 0) > LARGE_GAIN * f64_or(test->queue_ns, 0) + QUEUE_NS;
    const bool other_traffic =
        facts_other_bits_per_second(facts, NULL) > range_bits_per_second / (double)TAIL_DIVISOR;
    return in_a_host || on_the_way_back || other_traffic ||
           rate_fall_of(facts->result, facts->receiver).found;
}

/* Lost acknowledgements lengthen the round trip that TCP reports. Heartbeats are then lost too, and
 * those that pass meet no queue. */
static bool heartbeats_met_no_queue(const struct facts *facts, double slow_rtt_ns)
{
    const struct trial *const last = facts->test.last;
    const struct opt_u64 growth_ns = heartbeat_growth_ns(last, facts->sender);
    const double queue_ns = slow_rtt_ns - (double)u64_or(facts->idle_rtt_ns, 0);
    return last->late_beat_count >= 2 && growth_ns.known &&
           (double)growth_ns.value < fmin(QUEUE_NS, QUEUE_MIN_RTT_SHARE * queue_ns);
}

/* A managed queue is as long in a fast moment as in a slow one, so there UDP has to tell. */
static bool udp_varied(const struct facts *facts)
{
    const struct udp_ramp *const ramp = &facts->ramp;
    const bool scattered = ramp->overloads >= SHARING_STEPS && ramp->shared_bits_per_second <= 0 &&
                           ramp->overflow == OVERFLOW_QUEUED &&
                           ramp->top_bits_per_second >= CLEAR_GAIN * ramp->lowest_bits_per_second;
    return (scattered || (ramp->erratic && ramp->overloads >= 2 && !ramp->plateau_repeats)) &&
           facts_queue_stands(facts, &facts->test);
}

/* Then the queue was not on the data's way. */
static bool udp_had_room(const struct facts *facts, double high_bits_per_second)
{
    const struct udp_ramp *const ramp = &facts->ramp;
    return !ramp->erratic &&
           ramp->top_bits_per_second * facts->test.efficiency > LARGE_GAIN * high_bits_per_second;
}

/* A full queue takes longer to drain through a slower link, and no longer through a shared one. */
static void describe_reason(const struct facts *facts, bool drains_slower, struct finding *finding)
{
    for (enum end end = END_CLIENT; end <= END_SERVER; end++) {
        const struct link *const link = link_at(facts, end);
        if (link->kind != LINK_WIRELESS)
            continue;
        finding->end = end;
        add_evidence(finding, "%s is on Wi-Fi.", host_name(facts, end));
        if (link->signal_dbm.known)
            add_evidence(finding, "Its signal is %.0f dBm, and it sent %s frames again.",
                         link->signal_dbm.value, COUNT(COUNTED(facts, end, wireless_retries)));
        add_advice(finding, "Move it closer to the access point, change channel, or use a cable.");
        return;
    }
    add_evidence(finding, drains_slower
                              ? "The wait grew as the rate fell, as when a radio link slows down; "
                                "others' traffic in a deep queue can do that too."
                              : "Other people's traffic that comes and goes looks the same from "
                                "the ends as a link that changes speed.");
    add_advice(finding, "Look for a radio link or a shared one on the way. Other traffic shows in "
                        "the routers' counters, and is gone at a quiet time.");
}

/* Collisions also slow a flow now and then, and lengthen the round trip that TCP reports. */
static void describe_half_duplex_rival(const struct facts *facts, double high_bits_per_second,
                                       struct finding *finding)
{
    const double link = facts->link_bits_per_second;
    if (finding->end != END_PATH || facts->routed || facts->link_source != CEILING_INTERFACE ||
        link > FAST_ETHERNET_BITS_PER_SECOND ||
        high_bits_per_second < HEALTHY_SHARE * link * facts->test.efficiency)
        return;
    add_evidence(finding, "On a cable of %s, a duplex mismatch can look the same.", RATE(link));
    add_advice(finding,
               "If the path is all cable, check the duplex of the cards and switch ports.");
}

static bool limit(const struct facts *facts, struct finding *finding)
{
    struct slices slices;
    if (!facts->tcp_stream || !facts->test.known || facts->nothing_arrived)
        return false;
    gather_slices(facts, &slices);
    if (slices.count < FEWEST_SLICES)
        return false;
    const size_t part = slices.count / TAIL_DIVISOR;
    const struct quarter all = quarter_of(slices.items, slices.count);
    const struct quarter slow = quarter_of(slices.items, part);
    const struct quarter fast = quarter_of(slices.items + slices.count - part, part);
    /* The very slowest and fastest slices are left out, as one late repair makes both. */
    const double low = slices.items[1].bits_per_second,
                 high = slices.items[slices.count - 2].bits_per_second;
    if (high < RANGE_RATIO * low || fast.rate.mean < RANGE_RATIO * slow.rate.mean)
        return false;
    if (all.rate.mean > LIMITING_SHARE * fmin(fast.rate.mean, high) ||
        all.rate.mean > FULL_SHARE * fast.rate.min)
        return false;
    const bool waits_longer = slow.rtt_ns.mean >= LONGER_WAIT_RATIO * fast.rtt_ns.mean;
    if (!udp_varied(facts) && !slow_slices_queued(facts, &slices, &all, waits_longer))
        return false;
    if (has_visible_reason(facts, fast.rate.mean - slow.rate.mean) || udp_had_room(facts, high) ||
        heartbeats_met_no_queue(facts, slow.rtt_ns.mean) ||
        holdup_explains(facts->test.last, slow.rate.mean / fast.rate.mean))
        return false;
    /* A rate that rises with the wait follows the window, as when acknowledgements are what queues.
     */
    if (!facts->test.return_queue_ns.known && !udp_varied(facts) &&
        fast.rtt_ns.mean >= SLOWER_DRAIN_RATIO * slow.rtt_ns.mean)
        return false;
    /* A little of others' traffic moves a rate this much, whatever else holds it down. */
    if (high < LARGE_GAIN * low)
        finding->confidence = CONFIDENCE_POSSIBLE;
    const double idle_ns = (double)u64_or(facts->idle_rtt_ns, 0);
    HEADLINE(finding, "The path's capacity varies between %s and %s", RATE(low), RATE(high));
    add_evidence(finding,
                 "In the slowest quarter of the time %s arrived, behind a queue of %s; in "
                 "the fastest, %s.",
                 RATE(slow.rate.mean), TIME(slow.rtt_ns.mean - idle_ns),
                 RATE(fmin(fast.rate.mean, high)));
    describe_reason(facts,
                    slow.rtt_ns.max - idle_ns >= SLOWER_DRAIN_RATIO * (fast.rtt_ns.max - idle_ns),
                    finding);
    describe_half_duplex_rival(facts, high, finding);
    return true;
}

/* No experiment of a second or two means much on a path that changes as quickly. UDP is tried only
 * where nothing else tells which way the queue is on. */
static enum choice settle(const struct facts *facts, struct experiment_plan *plan)
{
    struct finding found = { .confidence = CONFIDENCE_LIKELY };
    if (!limit(facts, &found) || found.confidence == CONFIDENCE_POSSIBLE)
        return CHOICE_PASS;
    const bool way_unknown = !facts->test.return_queue_ns.known && facts->ramp.overloads == 0;
    return way_unknown && choose_survey_step(facts, plan) == CHOICE_RUN ? CHOICE_RUN
                                                                        : CHOICE_SETTLED;
}

const struct cause_rules varying_capacity_rules = {
    .limit = limit,
    .warning = limit,
    .experiments[TURN_REPORTED] = settle,
};
