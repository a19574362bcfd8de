/* Running statistics of independent trials. */
#ifndef NETPROOF_STATS_MOMENTS_H
#define NETPROOF_STATS_MOMENTS_H

#include "model/summary.h"

/* A zeroed one is empty. */
struct moments {
    uint64_t count;
    double mean;
    double squared_deviations;
    double min;
    double max;
};

void moments_add(struct moments *moments, double value);
/* The sample variance; 0 below two values. */
double moments_variance(const struct moments *moments);
/* Half the width of the interval of the mean at `level`, such as 0.95; unknown below two values. */
struct opt_f64 moments_margin(const struct moments *moments, double level);
/* With the 95% interval, cut off at 0. */
struct estimate moments_estimate(const struct moments *moments);

/* The two-sided multiplier of Student's t. `freedom` is at least 1. */
double student_t_multiplier(double level, uint64_t freedom);

/* Sorts the values. Unknown when there are none. */
struct opt_u64 median_u64(uint64_t *values, size_t count);

#endif
