/* A count that grows with time, such as the bits that a flow has delivered, and the rates in it.
 *
 * Data behind a lost segment is counted late, and then all at once. So a stretch is cut where the
 * count had caught up best, and a batch shows neither the hold-up nor the release. */
#ifndef NETPROOF_STATS_SERIES_H
#define NETPROOF_STATS_SERIES_H

#include <stddef.h>

#include "base/number.h"
#include "base/opt.h"

enum { SERIES_MAX_POINTS = 512, SERIES_MAX_BATCHES = 16 };

struct series_point {
    uint64_t at_ns;
    uint64_t count;
};

/* A zeroed one is empty. */
struct series {
    struct series_point points[SERIES_MAX_POINTS];
    size_t length;
    uint64_t rtt_ns; /* under load; a repair holds the count back for about two of them */
};

struct interval {
    uint64_t from_ns;
    uint64_t to_ns;
};

/* The rates of equal parts of an interval, in order. */
struct batches {
    double per_second[SERIES_MAX_BATCHES];
    uint64_t from_ns[SERIES_MAX_BATCHES];
    size_t count;
    double mean; /* over all of their time */
    double min;
    double max;
};

static inline uint64_t interval_ns(struct interval interval)
{
    return excess_u64(interval.to_ns, interval.from_ns);
}

/* Ignores a point that is not later than the last. When full, every other point goes. */
void series_add(struct series *series, uint64_t at_ns, uint64_t count);
/* The time of the last point; 0 when there is none. */
uint64_t series_end_ns(const struct series *series);
/* The count at the last point that is not after `at_ns`. */
uint64_t series_count_at(const struct series *series, uint64_t at_ns);
/* Gives fewer batches than wanted, or none, where the points are too few. */
struct batches series_batches(const struct series *series, struct interval interval, size_t wanted);
/* Per second; 0 when fewer than two points lie in the interval. */
double series_rate(const struct series *series, struct interval interval);

/* Half the width of the 95% interval of the rate, by the method of batch means. Unknown when the
 * points are too few. */
struct opt_f64 series_margin(const struct series *series, struct interval interval);
/* When a climb at the start of the interval was over, by `latest_ns` and by the middle at most.
 * A slow beginning is no climb if the rate is nearly as low again later. */
uint64_t series_climb_end_ns(const struct series *series, struct interval interval,
                             uint64_t latest_ns);

#endif
