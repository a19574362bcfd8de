/* Constants and arithmetic that every layer needs. */
#ifndef NETPROOF_BASE_NUMBER_H
#define NETPROOF_BASE_NUMBER_H

#include <stdint.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_S UINT64_C(1000000000)

#define KIB UINT64_C(1024)
#define MIB (KIB * KIB)
#define GIB (KIB * MIB)

static inline uint64_t min_u64(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static inline uint64_t max_u64(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static inline uint64_t clamp_u64(uint64_t value, uint64_t low, uint64_t high)
{
    return min_u64(max_u64(value, low), high);
}

/* a - b, or 0 where that would be negative. */
static inline uint64_t excess_u64(uint64_t a, uint64_t b)
{
    return a > b ? a - b : 0;
}

/* Rounds to the nearest; negative values and NaN give 0, huge ones INT64_MAX. */
static inline uint64_t round_u64(double value)
{
    if (!(value > 0))
        return 0;
    return value < 9e18 ? (uint64_t)(value + 0.5) : INT64_MAX;
}

static inline double seconds_of(uint64_t ns)
{
    return (double)ns / 1e9;
}

#endif
