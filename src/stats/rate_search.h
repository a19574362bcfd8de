/* Finds the highest UDP rate that arrives, from below, so that the path is never flooded. */
#ifndef NETPROOF_STATS_RATE_SEARCH_H
#define NETPROOF_STATS_RATE_SEARCH_H

#include "base/opt.h"

/* What one short step showed, in bits per second. */
struct rate_step {
    double sent;
    double delivered;
    uint64_t datagrams;
};

struct rate_search {
    double next;    /* to offer in the next step; once done, the answer */
    double ceiling; /* never offered more than */
    double kept;    /* the share that arrives below the limit: not all, on a lossy path */
    struct rate_step overload; /* the step that the next one checks; zeroed while rising */
    unsigned steps;
    bool done;
};

struct rate_search rate_search_begin(struct opt_f64 ceiling);
void rate_search_add(struct rate_search *search, struct rate_step step);

#endif
