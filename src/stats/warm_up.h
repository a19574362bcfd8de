/* Decides when slow start is over: when progress over one stride no longer beats the last. */
#ifndef NETPROOF_STATS_WARM_UP_H
#define NETPROOF_STATS_WARM_UP_H

#include "base/opt.h"

struct warm_up {
    uint64_t stride_ns;
    uint64_t least_ns;
    uint64_t cap_ns;
    uint64_t last_at_ns;
    uint64_t last_progress;
    double best_rate;
    bool capped; /* ended while the rate still rose */
};

/* A known `fixed_ns` makes the warm-up exactly that long. */
struct warm_up warm_up_begin(struct opt_u64 fixed_ns, uint64_t rtt_ns);

/* `progress` is any cumulative count of work done by `at_ns`, which runs from the start. */
bool warm_up_over(struct warm_up *warm_up, uint64_t at_ns, uint64_t progress);

#endif
