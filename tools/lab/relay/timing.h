/* Arithmetic on times. */
#ifndef LAB_RELAY_TIMING_H
#define LAB_RELAY_TIMING_H

#include <stdint.h>

enum { NS_PER_MS = 1000 * 1000, NS_PER_S = 1000 * NS_PER_MS };

static inline uint64_t later(uint64_t a_ns, uint64_t b_ns)
{
    return a_ns > b_ns ? a_ns : b_ns;
}

static inline uint64_t earlier(uint64_t a_ns, uint64_t b_ns)
{
    return a_ns < b_ns ? a_ns : b_ns;
}

/* How long the bytes take at that rate; 0 at a rate of 0, which stands for no limit. */
static inline uint64_t duration_ns(uint64_t bytes, uint64_t rate_bps)
{
    return rate_bps ? (uint64_t)((double)bytes * 8e9 / (double)rate_bps + 0.5) : 0;
}

/* The time between events at that rate; 0 at a rate of 0. */
static inline uint64_t spacing_ns(uint64_t per_s)
{
    return per_s ? NS_PER_S / per_s : 0;
}

#endif
