/* Finds the moment at which a credit ran out. */
#include "diagnose/flow_metrics.h"
#include "diagnose/timeline.h"

#define STEP_RATIO 1.45        /* CUBIC's own fall after a loss is to 1 / 1.43 */
#define SPREAD_OF_THE_STEP 0.2 /* of its height: the most that a steady lower rate varies */
#define EVEN_RATIO 1.1         /* between the fastest and the slowest batch */
#define QUEUED_RTT_RATIO 1.5   /* more than jitter adds to a round trip */
#define SUDDEN_SHARE 0.5       /* of that height is lost at once; a radio link fades */
/* At the lower rate. Less is slow start, or a policer's burst, which in nftables is one second. */
#define LEAST_CREDIT_S 1.25
#define LEAST_AFTER_NS NS_PER_S     /* to call the lower rate steady */
#define GLANCE_NS (300 * NS_PER_MS) /* over which the higher rate is read, and the fall is over */

enum {
    STEADY_BATCHES = 8,
    FEWEST_BATCHES = 4,
    SETTLING_ROUND_TRIPS = 3,
    SLOW_START_ROUND_TRIPS = 12
};

/* Lays the trials end to end. Returns when the last one began. */
static uint64_t join_trials(const struct result *result, enum end receiver, struct series *all)
{
    struct arrivals one;
    uint64_t last_start_ns = 0;
    for (size_t t = 0; t < result->trial_count; t++) {
        if (!trial_counts(result->trials, result->trial_count, t) ||
            !timeline_of(&result->trials[t], receiver, &one))
            continue;
        last_start_ns = series_end_ns(all);
        const uint64_t before = series_count_at(all, last_start_ns);
        for (size_t i = 0; i < one.bits.length; i++)
            series_add(all, last_start_ns + one.bits.points[i].at_ns,
                       before + one.bits.points[i].count);
        all->rtt_ns = one.bits.rtt_ns;
    }
    return last_start_ns;
}

/* The count is furthest ahead of an even one where a high rate gives way to a low one. */
static struct series_point furthest_ahead(const struct series *all)
{
    const struct series_point last = all->points[all->length - 1];
    struct series_point best = all->points[0];
    double best_lead = 0;
    for (size_t i = 1; i < all->length; i++) {
        const struct series_point point = all->points[i];
        const double lead =
            (double)point.count - (double)last.count * (double)point.at_ns / (double)last.at_ns;
        if (lead > best_lead) {
            best = point;
            best_lead = lead;
        }
    }
    return best;
}

/* A brief connection that neither lost nor queued was still climbing, and shows no limit. */
static bool was_climbing(const struct trial *trial, enum end receiver,
                         const struct arrivals *timeline)
{
    return u64_or(trial->ends[other_end(receiver)].tcp.retransmitted_segments, 1) == 0 &&
           (double)timeline->bits.rtt_ns <
               QUEUED_RTT_RATIO * (double)u64_or(trial->delays.idle_rtt_ns, 0);
}

/* Finds the trial in which the step lies, and checks that those before it had the higher rate and
 * those after it the lower. A flow that merely starts fast does so on every connection. But once a
 * whole connection was fast, a credit can run out twice, as the pause before the next earns a
 * little back. */
static bool place_step(const struct result *result, enum end receiver, uint64_t settling_ns,
                       struct rate_fall *step)
{
    const double middle = sqrt(step->high_bits_per_second * step->low_bits_per_second);
    struct arrivals one;
    uint64_t start_ns = 0;
    for (size_t t = 0; t < result->trial_count; t++) {
        if (!trial_counts(result->trials, result->trial_count, t) ||
            !timeline_of(&result->trials[t], receiver, &one))
            continue;
        const uint64_t end_ns = start_ns + series_end_ns(&one.bits);
        const bool fast =
            f64_or(trial_bits_per_second_to(&result->trials[t], receiver), 0) > middle;
        const bool began_fast =
            start_ns > 0 &&
            series_rate(&one.bits, (struct interval){ 0, one.window.from_ns }) > middle;
        const bool may_precede =
            fast || began_fast || was_climbing(&result->trials[t], receiver, &one);
        if (start_ns <= step->after_ns && step->after_ns < end_ns) {
            step->trial = t;
            step->settled_ns = step->after_ns - start_ns + settling_ns;
        } else if (end_ns <= step->after_ns ? !may_precede : fast) {
            return false;
        }
        start_ns = end_ns;
    }
    step->between_connections = step->settled_ns <= settling_ns;
    return true;
}

struct rate_fall any_rate_fall_of(const struct result *result, enum end receiver)
{
    struct series all = { .length = 0 };
    const uint64_t last_start_ns = join_trials(result, receiver, &all);
    if (all.length < 2 || result->spec.pattern != PATTERN_STREAM)
        return (struct rate_fall){ 0 };
    const struct series_point peak = furthest_ahead(&all);
    /* At the lower rate a full queue can take seconds, and delivers that rate all the while. */
    const uint64_t settling_ns =
        GLANCE_NS +
        min_u64(SETTLING_ROUND_TRIPS * all.rtt_ns, excess_u64(series_end_ns(&all), peak.at_ns) / 2);
    struct interval after = { peak.at_ns + settling_ns, series_end_ns(&all) };
    /* The slow starts of later connections are no part of the rate, where one alone shows it. */
    if (last_start_ns + settling_ns + LEAST_AFTER_NS <= after.to_ns)
        after.from_ns = max_u64(after.from_ns, last_start_ns + settling_ns);
    /* A repair moves data between batches that are shorter than a round trip. */
    const uint64_t round_trips = interval_ns(after) / max_u64(all.rtt_ns, 1);
    const struct batches low =
        series_batches(&all, after, (size_t)clamp_u64(round_trips, FEWEST_BATCHES, STEADY_BATCHES));
    const double before =
        series_rate(&all, (struct interval){ excess_u64(peak.at_ns, GLANCE_NS), peak.at_ns });
    const double fall =
        before - series_rate(&all, (struct interval){ peak.at_ns, peak.at_ns + GLANCE_NS });
    struct rate_fall step = {
        .after_ns = peak.at_ns,
        .delivered_bytes = (double)peak.count / 8,
        .high_bits_per_second = fmax(series_rate(&all, (struct interval){ 0, peak.at_ns }), before),
        .low_bits_per_second = low.mean,
        .low_is_even = low.max <= EVEN_RATIO * low.min,
    };
    const double credit_s = (double)peak.count / low.mean - seconds_of(peak.at_ns);
    /* The peak of a slow start is no rate that the path held. */
    const uint64_t started_ns =
        SLOW_START_ROUND_TRIPS * u64_or(result->trials[0].delays.idle_rtt_ns, 0);
    const double drop = step.high_bits_per_second - low.mean;
    const bool had_credit = peak.at_ns >= started_ns && credit_s >= LEAST_CREDIT_S;
    const bool fell_at_once =
        step.high_bits_per_second >= STEP_RATIO * low.mean && fall >= SUDDEN_SHARE * drop;
    const bool stayed_low = interval_ns(after) >= LEAST_AFTER_NS && low.count >= FEWEST_BATCHES &&
                            low.min > 0 &&
                            low.max - low.min <= fmin(SPREAD_OF_THE_STEP * drop, low.mean);
    step.found = had_credit && fell_at_once && stayed_low &&
                 place_step(result, receiver, settling_ns, &step);
    return step.found ? step : (struct rate_fall){ 0 };
}

struct rate_fall rate_fall_of(const struct result *result, enum end receiver)
{
    const struct rate_fall step = any_rate_fall_of(result, receiver);
    return step.between_connections ? (struct rate_fall){ 0 } : step;
}
