/* One wake-up time for each of a worker's flows, the earliest first. */
#ifndef NETPROOF_RUN_TIMERS_H
#define NETPROOF_RUN_TIMERS_H

#include <stddef.h>
#include <stdint.h>

#include "base/error.h"

struct timer {
    uint64_t at_ns;
    uint32_t owner;
};

struct timers {
    struct timer *heap;
    uint32_t *place; /* of each owner in the heap */
    uint32_t count;
};

/* Every timer starts at NO_DEADLINE. `count` is at least 1. */
int timers_open(struct timers *timers, uint32_t count, struct error *err);
/* Accepts a zeroed one. */
void timers_close(struct timers *timers);
void timers_set(struct timers *timers, uint32_t owner, uint64_t at_ns);

static inline struct timer timers_first(const struct timers *timers)
{
    return timers->heap[0];
}

#endif
