#include "stats/warm_up.h"

#include "base/number.h"

/* Slow start at least doubles the rate over two round trips; anything under this is a plateau. */
#define STILL_RISING 1.1

struct warm_up warm_up_begin(struct opt_u64 fixed_ns, uint64_t rtt_ns)
{
    const uint64_t stride_ns = max_u64(80 * NS_PER_MS, 3 * rtt_ns);
    return (struct warm_up){
        .stride_ns = stride_ns,
        .least_ns = u64_or(fixed_ns, 3 * stride_ns),
        .cap_ns = u64_or(fixed_ns, clamp_u64(30 * rtt_ns, NS_PER_S, 6 * NS_PER_S)),
    };
}

bool warm_up_over(struct warm_up *warm_up, uint64_t at_ns, uint64_t progress)
{
    if (warm_up->least_ns == warm_up->cap_ns)
        return at_ns >= warm_up->cap_ns;
    const uint64_t stride_ns = excess_u64(at_ns, warm_up->last_at_ns);
    if (stride_ns < warm_up->stride_ns)
        return false;
    const double rate = (double)excess_u64(progress, warm_up->last_progress) / (double)stride_ns;
    const bool rising = rate > warm_up->best_rate * STILL_RISING;
    warm_up->best_rate = fmax(warm_up->best_rate, rate);
    warm_up->last_at_ns = at_ns;
    warm_up->last_progress = progress;
    if (at_ns >= warm_up->cap_ns) {
        warm_up->capped = rising;
        return true;
    }
    /* A stride without progress is a stall in loss recovery, not a plateau. */
    return at_ns >= warm_up->least_ns && !rising && rate > warm_up->best_rate / 4;
}
