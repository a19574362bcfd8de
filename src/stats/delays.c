#include "stats/delays.h"

#include "stats/moments.h"

static uint64_t rtt_ns(struct echo echo)
{
    return excess_u64(echo.received_ns, echo.sent_ns);
}

void delay_log_idle(struct delay_log *log, struct echo echo)
{
    const uint64_t least_ns = min_u64(rtt_ns(echo), u64_or(log->idle_rtt_ns, UINT64_MAX));
    log->idle_rtt_ns = known_u64(least_ns);
    /* Clocks drift, so the latest echo that met no queue is the best baseline. */
    if (rtt_ns(echo) <= least_ns + least_ns / 20 + 100 * NS_PER_US)
        log->baseline = echo;
}

void delay_log_loaded(struct delay_log *log, struct echo echo)
{
    log->loaded[log->loaded_count++ % DELAY_MAX_ECHOES] = echo;
}

/* Differences between the two clocks wrap, and only their difference again has a meaning. */
static uint64_t growth_ns(uint64_t transit, uint64_t idle_transit)
{
    const uint64_t growth = transit - idle_transit;
    return growth > INT64_MAX ? 0 : growth;
}

uint64_t delay_log_outward_ns(const struct delay_log *log, struct echo echo)
{
    const struct echo idle = log->baseline;
    return min_u64(rtt_ns(echo),
                   growth_ns(echo.answered_ns - echo.sent_ns, idle.answered_ns - idle.sent_ns));
}

struct delays delay_log_take(struct delay_log *log)
{
    uint64_t round_trips[DELAY_MAX_ECHOES];
    uint64_t forward[DELAY_MAX_ECHOES];
    uint64_t reverse[DELAY_MAX_ECHOES];
    const struct echo idle = log->baseline;
    const size_t count = (size_t)min_u64(log->loaded_count, DELAY_MAX_ECHOES);
    for (size_t i = 0; i < count; i++) {
        const struct echo echo = log->loaded[i];
        round_trips[i] = rtt_ns(echo);
        forward[i] = delay_log_outward_ns(log, echo);
        reverse[i] = min_u64(round_trips[i], growth_ns(echo.received_ns - echo.answered_ns,
                                                       idle.received_ns - idle.answered_ns));
    }
    log->loaded_count = 0;
    return (struct delays){ .idle_rtt_ns = log->idle_rtt_ns,
                            .loaded_rtt_ns = median_u64(round_trips, count),
                            .forward_growth_ns = median_u64(forward, count),
                            .reverse_growth_ns = median_u64(reverse, count) };
}
