#include "stats/stop_rule.h"

/* Longer than one retransmission timeout, or than the repair of a loss on a long path. */
#define PAUSE_NS (300 * NS_PER_MS)
/* A fall that has only just begun hardly shows in the batches. */
#define JUST_NOW_NS (160 * NS_PER_MS)
#define FALLEN_SHARE 0.85

enum { PAUSE_ROUND_TRIPS = 6 };

static void add_point(struct stop_rule *rule, uint64_t at_ns, uint64_t work)
{
    const uint64_t before = series_count_at(&rule->series, at_ns);
    const uint64_t quiet_ns = excess_u64(at_ns, rule->progress_at_ns);
    rule->paused |= before > 0 && quiet_ns > PAUSE_NS + PAUSE_ROUND_TRIPS * rule->rtt_ns;
    if (work > before)
        rule->progress_at_ns = at_ns;
    rule->series.rtt_ns = 2 * rule->rtt_ns; /* with a queue of the usual size */
    series_add(&rule->series, at_ns, work);
}

bool stop_rule_met(struct stop_rule *rule, bool steady, uint64_t at_ns, uint64_t work)
{
    add_point(rule, at_ns, work);
    if (steady && rule->window_from_ns == 0)
        rule->window_from_ns = at_ns;
    struct interval window = { rule->window_from_ns, at_ns };
    if (!steady || rule->paused || interval_ns(window) < rule->least_when_full_ns)
        return false;
    window.from_ns = series_climb_end_ns(&rule->series, window, at_ns);
    const double rate = series_rate(&rule->series, window);
    const double margin = f64_or(series_margin(&rule->series, window), INFINITY);
    const struct interval just_now = { excess_u64(at_ns, JUST_NOW_NS + 2 * rule->rtt_ns), at_ns };
    if (series_rate(&rule->series, just_now) < FALLEN_SHARE * rate)
        return false;
    if (rate - margin >= f64_or(rule->full_per_second, INFINITY))
        return true;
    return interval_ns(window) >= rule->least_ns && margin < WANTED_PRECISION * rate;
}
