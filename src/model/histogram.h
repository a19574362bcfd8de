/* Times in log-linear buckets, 64 to each power of two: any quantile is right to within 1%. */
#ifndef NETPROOF_MODEL_HISTOGRAM_H
#define NETPROOF_MODEL_HISTOGRAM_H

#include <stddef.h>
#include <stdint.h>

enum {
    HISTOGRAM_STEP_BITS = 6,
    HISTOGRAM_STEPS = 1 << HISTOGRAM_STEP_BITS,
    HISTOGRAM_RANGE_BITS = 42, /* 73 minutes; longer times count in the last bucket */
    HISTOGRAM_BUCKETS = (HISTOGRAM_RANGE_BITS - HISTOGRAM_STEP_BITS + 1) * HISTOGRAM_STEPS,
};

/* A zeroed one is empty. Everything but the buckets is exact. */
struct histogram {
    uint64_t count;
    uint64_t min_ns;
    uint64_t max_ns;
    double sum_ns;
    double sum_of_squares;
    uint64_t buckets[HISTOGRAM_BUCKETS];
};

void histogram_add(struct histogram *histogram, uint64_t ns);
void histogram_merge(struct histogram *into, const struct histogram *from);
size_t histogram_bucket_of(uint64_t ns);
uint64_t histogram_bucket_floor_ns(size_t bucket);

/* The times from one bound up to the other, as far as the buckets tell them apart. */
struct histogram_part {
    double count;
    double sum_ns;
};

struct histogram_part histogram_between(const struct histogram *histogram, double from_ns,
                                        double to_ns);

/* These need a histogram that is not empty. */
uint64_t histogram_quantile_ns(const struct histogram *histogram, double fraction);
double histogram_mean_ns(const struct histogram *histogram);
double histogram_deviation_ns(const struct histogram *histogram); /* population form */

#endif
