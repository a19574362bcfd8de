/* Queueing delay in each direction, from heartbeats between two clocks that need not agree. */
#ifndef NETPROOF_STATS_DELAYS_H
#define NETPROOF_STATS_DELAYS_H

#include <stddef.h>

#include "model/trial.h"

enum { DELAY_MAX_ECHOES = 256 };

struct echo {
    uint64_t sent_ns;     /* by the client's clock */
    uint64_t answered_ns; /* by the server's */
    uint64_t received_ns;
};

/* A zeroed one is empty. */
struct delay_log {
    struct opt_u64 idle_rtt_ns; /* the least seen */
    struct echo baseline;       /* a recent idle echo, which fixes the offset of the clocks */
    struct echo loaded[DELAY_MAX_ECHOES];
    uint64_t loaded_count; /* the latest overwrite the oldest */
};

void delay_log_idle(struct delay_log *log, struct echo echo);
void delay_log_loaded(struct delay_log *log, struct echo echo);
/* How much longer than on the idle path this echo took to reach the server. */
uint64_t delay_log_outward_ns(const struct delay_log *log, struct echo echo);
/* Also forgets the loaded echoes. */
struct delays delay_log_take(struct delay_log *log);

#endif
