/* Finds the highest UDP rate that arrives, from below, so that the path is never flooded. */
#ifndef NETPROOF_STATS_RATE_SEARCH_H
#define NETPROOF_STATS_RATE_SEARCH_H

#include "base/opt.h"

/* What one short step showed, in bits per second. */
struct rate_step {
    double sent;
    double delivered;
    double loss_share;
};

struct rate_search {
    double next;       /* to offer in the next step; once done, the answer */
    double ceiling;    /* never offered more than; 0 when unknown */
    double passed;     /* the highest offer that arrived */
    double floor_loss; /* the share that is lost at any rate */
    unsigned steps;
    bool bounded; /* a step has met the path's limit */
    bool done;
};

struct rate_search rate_search_begin(struct opt_f64 ceiling);
void rate_search_add(struct rate_search *search, struct rate_step step);

#endif
