/* Decides, while a lasting flow runs, when its rate is known well enough. */
#ifndef NETPROOF_STATS_STOP_RULE_H
#define NETPROOF_STATS_STOP_RULE_H

#include "stats/series.h"

#define WANTED_PRECISION 0.01 /* of the rate: half the width of its interval */

/* Set the first four members and zero the rest. Lengths are those of the steady window. */
struct stop_rule {
    uint64_t least_ns;              /* for a steady rate */
    uint64_t least_when_full_ns;    /* for one that fills the link, however it varies */
    struct opt_f64 full_per_second; /* from here it does */
    uint64_t rtt_ns;                /* idle */

    struct series series;
    uint64_t window_from_ns; /* 0 during the warm-up */
    uint64_t progress_at_ns;
    bool paused; /* nothing arrived for a while, and only a long look tells how often that is */
};

/* `work` is the bits delivered by `at_ns`, which runs from the start of the flow. */
bool stop_rule_met(struct stop_rule *rule, bool steady, uint64_t at_ns, uint64_t work);

#endif
