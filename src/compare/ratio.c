#include "compare/ratio.h"

#define LEVEL 0.95 /* that of every interval in a report */

/* The interval is even on a log scale, so swapping A and B gives the same conclusion. */
static struct estimate with_interval(struct estimate ratio, double relative_variance,
                                     uint64_t freedom)
{
    const double factor = exp(student_t_multiplier(LEVEL, freedom) * sqrt(relative_variance));

    if (isfinite(ratio.mean.value * factor)) {
        ratio.low = known_f64(ratio.mean.value / factor);
        ratio.high = known_f64(ratio.mean.value * factor);
    }
    return ratio;
}

static double relative_variance_of_mean(const struct moments *side)
{
    if (side->mean <= 0)
        return 0;
    return moments_variance(side) / (double)side->count / (side->mean * side->mean);
}

struct estimate ratio_welch(const struct moments *a, const struct moments *b)
{
    if (a->count == 0 || b->count == 0 || a->mean <= 0)
        return (struct estimate){ 0 };
    const struct estimate ratio = { .mean = known_f64(b->mean / a->mean) };
    if (a->count < 2 || b->count < 2)
        return ratio;

    const double va = relative_variance_of_mean(a);
    const double vb = relative_variance_of_mean(b);
    /* Welch's degrees of freedom promise too much when one side has few trials and the other
     * many. The smaller side's own never do. */
    uint64_t freedom = min_u64(a->count, b->count) - 1;
    if (a->count == b->count && va + vb > 0)
        freedom =
            (uint64_t)((double)freedom * fmax(1, (va + vb) * (va + vb) / (va * va + vb * vb)));
    return with_interval(ratio, va + vb, freedom);
}

struct estimate ratio_paired(const double *a, const double *b, size_t pairs)
{
    struct moments sides[2] = { 0 };
    struct moments ratios = { 0 };
    struct moments residuals = { 0 };

    for (size_t i = 0; i < pairs; i++) {
        moments_add(&sides[0], a[i]);
        moments_add(&sides[1], b[i]);
        if (a[i] > 0)
            moments_add(&ratios, b[i] / a[i]);
    }
    if (sides[0].mean <= 0)
        return (struct estimate){ 0 };
    const struct estimate ratio = { .mean = known_f64(sides[1].mean / sides[0].mean),
                                    .min = known_f64(ratios.min),
                                    .max = known_f64(ratios.max) };
    if (pairs < 2)
        return ratio;
    for (size_t i = 0; i < pairs && sides[1].mean > 0; i++)
        moments_add(&residuals, b[i] / sides[1].mean - a[i] / sides[0].mean);
    return with_interval(ratio, moments_variance(&residuals) / (double)pairs, pairs - 1);
}

enum conclusion conclusion_of(const struct estimate *ratio)
{
    if (!ratio->low.known || !ratio->high.known)
        return CONCLUSION_INCONCLUSIVE;
    if (ratio->low.value >= 1 - EQUIVALENCE_MARGIN && ratio->high.value <= 1 + EQUIVALENCE_MARGIN)
        return CONCLUSION_EQUIVALENT;
    if (ratio->low.value > 1)
        return CONCLUSION_B_FASTER;
    return ratio->high.value < 1 ? CONCLUSION_A_FASTER : CONCLUSION_INCONCLUSIVE;
}

struct moments result_moments(const struct result *result)
{
    struct moments moments = { 0 };

    for (size_t i = 0; i < result->trial_count; i++) {
        const struct opt_f64 value = trial_headline(&result->trials[i], &result->spec);
        if (value.known && result->trials[i].status == TRIAL_COMPLETE)
            moments_add(&moments, value.value);
    }
    return moments;
}
