#include "stats/series.h"

#include "stats/moments.h"

#define REACHED_SHARE 0.99 /* of the rate that follows: the climb is over */
/* Data reaches a reader in lumps, so a cut may always move to the next point. */
#define LEAST_REACH_NS (60 * NS_PER_MS)
#define CLIMB_DEPTH_RATIO 1.5 /* of a climb's shortfall, to that of the slowest later batch */
#define LEAST_WORTH 3.0       /* in independent values, of batches that all resemble each other */

enum { FEWEST_BATCHES = 4, POINTS_PER_BATCH = 3, REPAIR_ROUND_TRIPS = 2, REACH_DIVISOR = 3 };

/* Positions of the first and the last point in an interval. */
struct point_range {
    size_t first;
    size_t last;
};

void series_add(struct series *series, uint64_t at_ns, uint64_t count)
{
    if (series->length > 0 && at_ns <= series_end_ns(series))
        return;
    if (series->length == SERIES_MAX_POINTS) {
        series->length /= 2;
        for (size_t i = 0; i < series->length; i++)
            series->points[i] = series->points[2 * i];
    }
    series->points[series->length++] = (struct series_point){ at_ns, count };
}

uint64_t series_end_ns(const struct series *series)
{
    return series->length > 0 ? series->points[series->length - 1].at_ns : 0;
}

uint64_t series_count_at(const struct series *series, uint64_t at_ns)
{
    uint64_t count = 0;
    for (size_t i = 0; i < series->length && series->points[i].at_ns <= at_ns; i++)
        count = series->points[i].count;
    return count;
}

static struct point_range range_of(const struct series *series, struct interval interval)
{
    struct point_range range = { 0, 0 };
    while (range.first < series->length && series->points[range.first].at_ns < interval.from_ns)
        range.first++;
    range.last = range.first;
    while (range.last + 1 < series->length &&
           series->points[range.last + 1].at_ns <= interval.to_ns)
        range.last++;
    return range;
}

static double rate_between(const struct series *series, size_t first, size_t last)
{
    const struct series_point from = series->points[first], to = series->points[last];
    return (double)excess_u64(to.count, from.count) / seconds_of(to.at_ns - from.at_ns);
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return max_u64(a, b) - min_u64(a, b);
}

/* Of the points within reach of a time, the one furthest ahead of an even count; else the nearest.
 */
static size_t cut_near(const struct series *series, struct point_range range, uint64_t at_ns,
                       uint64_t reach_ns)
{
    const double per_second = rate_between(series, range.first, range.last);
    size_t best = range.first;
    double best_lead = -INFINITY;
    for (size_t i = range.first; i <= range.last; i++) {
        const struct series_point point = series->points[i];
        if (i < range.last && series->points[i + 1].at_ns + reach_ns < at_ns)
            continue;
        if (i > range.first && series->points[i - 1].at_ns > at_ns + reach_ns)
            break;
        const uint64_t off_ns = distance(point.at_ns, at_ns);
        const double lead = (double)point.count - per_second * seconds_of(point.at_ns);
        if (off_ns <= reach_ns ? lead > best_lead
                               : off_ns < distance(series->points[best].at_ns, at_ns)) {
            best = i;
            best_lead = off_ns <= reach_ns ? lead : best_lead;
        }
    }
    return best;
}

struct batches series_batches(const struct series *series, struct interval interval, size_t wanted)
{
    struct batches batches = { .count = 0 };
    const struct point_range range = range_of(series, interval);
    const size_t steps = range.last - range.first;
    if (steps == 0)
        return batches;
    const size_t parts =
        (size_t)clamp_u64(steps / POINTS_PER_BATCH, 1, min_u64(wanted, SERIES_MAX_BATCHES));
    const uint64_t from_ns = series->points[range.first].at_ns;
    const uint64_t part_ns = (series->points[range.last].at_ns - from_ns) / parts;
    const uint64_t reach_ns =
        min_u64(REPAIR_ROUND_TRIPS * series->rtt_ns + LEAST_REACH_NS, part_ns / REACH_DIVISOR);
    const size_t start = cut_near(series, range, from_ns, reach_ns);
    size_t cut = start;
    for (size_t part = 1; part <= parts; part++) {
        const size_t next = cut_near(series, range, from_ns + part * part_ns, reach_ns);
        if (next <= cut)
            continue;
        const double per_second = rate_between(series, cut, next);
        batches.min = batches.count == 0 ? per_second : fmin(batches.min, per_second);
        batches.max = fmax(batches.max, per_second);
        batches.mean = rate_between(series, start, next);
        batches.from_ns[batches.count] = series->points[cut].at_ns;
        batches.per_second[batches.count++] = per_second;
        cut = next;
    }
    return batches;
}

double series_rate(const struct series *series, struct interval interval)
{
    return series_batches(series, interval, FEWEST_BATCHES).mean;
}

static struct moments moments_of(const struct batches *batches)
{
    struct moments moments = { 0 };
    for (size_t i = 0; i < batches->count; i++)
        moments_add(&moments, batches->per_second[i]);
    return moments;
}

/* Batches that resemble their neighbours are worth fewer independent ones. */
static double correlated_margin(const struct batches *batches)
{
    const struct moments moments = moments_of(batches);
    if (moments.squared_deviations <= 0)
        return 0;
    const double count = (double)batches->count;
    double products = 0;
    for (size_t i = 1; i < batches->count; i++)
        products +=
            (batches->per_second[i] - moments.mean) * (batches->per_second[i - 1] - moments.mean);
    /* So few values understate their correlation (Marriott and Pope, 1954). */
    const double seen = products / moments.squared_deviations;
    const double correlation = fmax(seen + (1 + 4 * seen) / count, 0);
    const double worth = fmax(count * (1 - correlation) / (1 + correlation), LEAST_WORTH);
    return student_t_multiplier(0.95, max_u64(round_u64(worth), FEWEST_BATCHES) - 1) *
           sqrt(moments_variance(&moments) / worth);
}

/* Four long batches are nearly independent, and their interval reaches both ends of an even trend.
 * But four can agree by chance, so many short ones are asked too. */
struct opt_f64 series_margin(const struct series *series, struct interval interval)
{
    const struct batches few = series_batches(series, interval, FEWEST_BATCHES);
    if (few.count < FEWEST_BATCHES)
        return UNKNOWN_F64;
    const struct batches many = series_batches(series, interval, SERIES_MAX_BATCHES);
    const struct moments moments = moments_of(&few);
    return known_f64(fmax(moments_margin(&moments, 0.95).value, correlated_margin(&many)));
}

static double mean_of(const double *values, size_t count)
{
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    return sum / (double)count;
}

uint64_t series_climb_end_ns(const struct series *series, struct interval interval,
                             uint64_t latest_ns)
{
    const struct batches batches = series_batches(series, interval, SERIES_MAX_BATCHES);
    const double *const rates = batches.per_second;
    size_t slow = 0;
    while (slow < batches.count / 2 && batches.from_ns[slow + 1] <= latest_ns &&
           rates[slow] < REACHED_SHARE * mean_of(rates + slow, batches.count - slow))
        slow++;
    if (slow == 0)
        return interval.from_ns;
    /* The start must lie well outside the range in which the rate moves later. */
    const double rest = mean_of(rates + slow, batches.count - slow);
    for (size_t later = slow; later < batches.count; later++)
        if (CLIMB_DEPTH_RATIO * (rest - rates[later]) >= rest - mean_of(rates, slow))
            return interval.from_ns;
    return batches.from_ns[slow];
}
