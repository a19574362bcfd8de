/* The ratio of two means with its 95% interval, and what may be concluded from it. */
#ifndef NETPROOF_COMPARE_RATIO_H
#define NETPROOF_COMPARE_RATIO_H

#include "model/comparison.h"
#include "stats/moments.h"

/* Twice the precision of 1% that a test aims for: a smaller difference is not worth acting on. */
#define EQUIVALENCE_MARGIN 0.02

/* B over A from independent trials, by Welch's method. The bounds are unknown unless both sides
 * have two trials, and the ratio too if A is not above 0. */
struct estimate ratio_welch(const struct moments *a, const struct moments *b);
/* The same from trials that ran in pairs, which cancels whatever drifts for both alike. */
struct estimate ratio_paired(const double *a, const double *b, size_t pairs);

enum conclusion conclusion_of(const struct estimate *ratio);

/* The headline figures of a result's complete trials. */
struct moments result_moments(const struct result *result);

#endif
