#include "stats/moments.h"

#include <stdlib.h>

void moments_add(struct moments *moments, double value)
{
    const double offset = value - moments->mean;
    moments->min = moments->count == 0 ? value : fmin(moments->min, value);
    moments->max = moments->count == 0 ? value : fmax(moments->max, value);
    moments->count++;
    moments->mean += offset / (double)moments->count;
    moments->squared_deviations += offset * (value - moments->mean);
}

double moments_variance(const struct moments *moments)
{
    return moments->count < 2 ? 0 : moments->squared_deviations / (double)(moments->count - 1);
}

struct opt_f64 moments_margin(const struct moments *moments, double level)
{
    if (moments->count < 2)
        return UNKNOWN_F64;
    return known_f64(student_t_multiplier(level, moments->count - 1) *
                     sqrt(moments_variance(moments) / (double)moments->count));
}

struct estimate moments_estimate(const struct moments *moments)
{
    struct estimate estimate = { 0 };
    if (moments->count == 0)
        return estimate;
    estimate.mean = known_f64(moments->mean);
    estimate.min = known_f64(moments->min);
    estimate.max = known_f64(moments->max);
    const struct opt_f64 margin = moments_margin(moments, 0.95);
    if (margin.known) {
        estimate.low = known_f64(fmax(0, moments->mean - margin.value));
        estimate.high = known_f64(moments->mean + margin.value);
    }
    return estimate;
}

/* P(|T| < t), where t = sqrt(freedom) tan(angle). For whole degrees of freedom this is a finite
 * series in the cosine of the angle. */
static double central_probability(double angle, uint64_t freedom)
{
    const bool odd = freedom % 2 == 1;
    const double cosine = cos(angle);
    double term = odd ? cosine : 1;
    double sum = 0;
    for (uint64_t k = odd ? 3 : 2; k <= freedom; k += 2) {
        sum += term;
        term *= cosine * cosine * (double)(k - 1) / (double)k;
    }
    return odd ? (angle + sin(angle) * sum) / M_PI_2 : sin(angle) * sum;
}

double student_t_multiplier(double level, uint64_t freedom)
{
    /* Beyond this the multiplier moves by less than 0.03%, and the series only gets longer. */
    const uint64_t degrees = min_u64(freedom, 10000);
    double low = 0;
    double high = M_PI_2;
    for (int i = 0; i < 50; i++) {
        const double middle = (low + high) / 2;
        if (central_probability(middle, degrees) < level)
            low = middle;
        else
            high = middle;
    }
    return sqrt((double)degrees) * tan(low);
}

static int ascending(const void *a, const void *b)
{
    const uint64_t left = *(const uint64_t *)a;
    const uint64_t right = *(const uint64_t *)b;
    return (left > right) - (left < right);
}

struct opt_u64 median_u64(uint64_t *values, size_t count)
{
    if (count == 0)
        return UNKNOWN_U64;
    qsort(values, count, sizeof *values, ascending);
    const uint64_t lower = values[(count - 1) / 2];
    return known_u64(lower + (values[count / 2] - lower) / 2);
}
