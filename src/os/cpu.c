#include "base/number.h"
#include "os/layer.h"

struct tick_sum {
    uint64_t ticks[CORE_STATES];
    uint64_t total;
};

static void add_ticks(struct tick_sum *sum, const struct core_time *start,
                      const struct core_time *end)
{
    for (size_t state = 0; state < CORE_STATES; state++) {
        /* Linux moves time between idle and iowait, so either may step back. */
        const uint64_t ticks = excess_u64(end->ticks[state], start->ticks[state]);
        sum->ticks[state] += ticks;
        sum->total += ticks;
    }
}

static struct opt_f64 share(const struct tick_sum *sum, uint64_t ticks)
{
    return opt_ratio(known_u64(ticks), known_u64(sum->total));
}

static void consider_busiest(const struct core_time *start, const struct core_time *end,
                             enum core_state last_state, struct cpu_usage *usage)
{
    struct tick_sum sum = { 0 };
    add_ticks(&sum, start, end);
    const struct opt_f64 busy =
        share(&sum, sum.total - sum.ticks[CORE_IDLE] - sum.ticks[CORE_IOWAIT]);
    if (end->off_limits || !busy.known || busy.value <= f64_or(usage->busiest_core_share, -1))
        return;
    usage->busiest_core = known_u64(end->id);
    usage->busiest_core_share = busy;
    if (last_state >= CORE_SOFTIRQ)
        usage->busiest_core_softirq_share = share(&sum, sum.ticks[CORE_SOFTIRQ]);
}

static void fill_shares(const struct tick_sum *all, enum core_state last_state,
                        struct cpu_usage *usage)
{
    usage->busy_share = share(all, all->total - all->ticks[CORE_IDLE]);
    usage->user_share = share(all, all->ticks[CORE_USER]);
    usage->system_share = share(all, all->ticks[CORE_SYSTEM]);
    if (last_state >= CORE_IRQ)
        usage->irq_share = share(all, all->ticks[CORE_IRQ]);
    if (last_state < CORE_STEAL)
        return;
    usage->iowait_share = share(all, all->ticks[CORE_IOWAIT]);
    usage->softirq_share = share(all, all->ticks[CORE_SOFTIRQ]);
    usage->steal_share = share(all, all->ticks[CORE_STEAL]);
}

void os_cpu_usage(const struct cpu_snapshot *start, const struct cpu_snapshot *end,
                  struct cpu_usage *usage)
{
    if (start->core_count == 0 || end->core_count == 0)
        return;
    struct tick_sum all = { 0 };
    uint64_t cores = 0;
    usage->busiest_core_share = UNKNOWN_F64;
    /* A core that came or went between the snapshots is left out. */
    for (size_t before = 0, after = 0; after < end->core_count; after++) {
        const struct core_time *core = &end->cores[after];
        while (before < start->core_count && start->cores[before].id < core->id)
            before++;
        if (before == start->core_count || start->cores[before].id != core->id)
            continue;
        cores++;
        add_ticks(&all, &start->cores[before], core);
        consider_busiest(&start->cores[before], core, end->last_state, usage);
    }
    usage->cores = cores ? known_u64(cores) : UNKNOWN_U64;
    usage->throttled_ns = counter_delta(start->throttled_ns, end->throttled_ns);
    fill_shares(&all, end->last_state, usage);
}
