/* The figure of a stream: what a long transfer would get, with its 95% interval. Pure. */
#ifndef NETPROOF_DIAGNOSE_FIGURE_H
#define NETPROOF_DIAGNOSE_FIGURE_H

#include "model/result.h"

struct stream_figure {
    struct estimate total;
    struct estimate to[END_COUNT]; /* by the end that receives */
    bool precise;                  /* more time would not narrow the interval much */
};

/* From the lasting trial if there is one, else the mean of the trials. */
struct stream_figure stream_figure_of(const struct result *result);

/* Cuts an interval off at what is possible, unless the mean is clearly above that. 0 is no limit.
 */
void estimate_limit(struct estimate *estimate, double most);

#endif
