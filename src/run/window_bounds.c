#include "run/window_bounds.h"

#include "stats/moments.h"

/* Moving the opening bound back only ever lowers the rate, so it may go further than the other. */
#define MOST_OPENING_SHIFT_NS NS_PER_S
#define MOST_INWARD_SHIFT_NS (250 * NS_PER_MS)
#define NEGLIGIBLE_SHARE 0.0005

enum { INWARD_SHIFT_DIVISOR = 5 };

void window_bounds_add(struct window_bounds *bounds, const struct count_snapshot *snapshot)
{
    if (bounds->count < BOUND_SNAPSHOTS)
        bounds->first[bounds->count] = *snapshot;
    bounds->latest[bounds->count++ % BOUND_SNAPSHOTS] = *snapshot;
}

static struct count_snapshot at_progress(struct count_snapshot snapshot, uint64_t most_shift_ns)
{
    if (snapshot.progress_ns > 0)
        snapshot.at_ns = clamp_u64(snapshot.progress_ns, excess_u64(snapshot.at_ns, most_shift_ns),
                                   snapshot.at_ns);
    return snapshot;
}

/* How far the count at a snapshot is ahead of an even flow. Held-back data lowers it. */
static double lead_bytes(const struct count_snapshot *snapshot, double bytes_per_ns)
{
    return (double)snapshot->totals.received_bytes - bytes_per_ns * (double)snapshot->at_ns;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return max_u64(a, b) - min_u64(a, b);
}

/* The snapshots within reach of one end of the window, from the outside in. */
struct bound_candidates {
    struct count_snapshot snapshots[BOUND_SNAPSHOTS];
    size_t count;
};

static struct bound_candidates candidates_of(const struct window_bounds *bounds, bool opening,
                                             uint64_t reach_ns)
{
    struct bound_candidates candidates = { .count = 0 };
    for (size_t i = 0; i < min_u64(bounds->count, BOUND_SNAPSHOTS); i++) {
        candidates.snapshots[i] =
            opening ? bounds->first[i] : bounds->latest[(bounds->count - 1 - i) % BOUND_SNAPSHOTS];
        if (distance(candidates.snapshots[i].at_ns, candidates.snapshots[0].at_ns) > reach_ns)
            break;
        candidates.count++;
    }
    return candidates;
}

static double usual_bytes_per_ns(const struct bound_candidates *candidates)
{
    uint64_t per_second[BOUND_SNAPSHOTS];
    for (size_t i = 0; i + 1 < candidates->count; i++) {
        const struct count_snapshot *pair = &candidates->snapshots[i];
        const uint64_t bytes =
            distance(pair[0].totals.received_bytes, pair[1].totals.received_bytes);
        const uint64_t ns = max_u64(distance(pair[0].at_ns, pair[1].at_ns), 1);
        per_second[i] = round_u64((double)bytes / seconds_of(ns));
    }
    return (double)u64_or(median_u64(per_second, candidates->count - 1), 0) / 1e9;
}

/* Moves `bound` inwards to a snapshot at which clearly less was held back, if there is one. */
static struct count_snapshot clear_of_holes(const struct window_bounds *bounds, bool opening,
                                            struct count_snapshot bound, const struct window *rough,
                                            uint64_t reach_ns)
{
    const struct bound_candidates candidates = candidates_of(bounds, opening, reach_ns);
    const double bytes = (double)rough->totals.received_bytes;
    const double mean = bytes / (double)rough->length_ns;
    /* A stretch that is merely fast is no release of held data, and must stay in the window. */
    const double slope = opening ? fmax(mean, usual_bytes_per_ns(&candidates)) : mean;
    for (size_t i = 1; i < candidates.count; i++) {
        const struct count_snapshot snapshot =
            at_progress(candidates.snapshots[i], SNAPSHOT_INTERVAL_NS);
        if (lead_bytes(&snapshot, slope) - lead_bytes(&bound, slope) > bytes * NEGLIGIBLE_SHARE)
            bound = snapshot;
    }
    return bound;
}

static struct window window_between(const struct count_snapshot *from,
                                    const struct count_snapshot *to)
{
    struct count_snapshot change = *to;
    for (size_t i = 0; i < TOTALS_COUNT; i++)
        change.counts[i] -= from->counts[i];
    return (struct window){ .from_ns = from->at_ns,
                            .length_ns = excess_u64(to->at_ns, from->at_ns),
                            .totals = change.totals };
}

struct window window_bounds_fit(const struct window_bounds *bounds, enum bounds_fit fit,
                                uint64_t pause_ns)
{
    const struct count_snapshot *first = &bounds->first[0];
    const struct count_snapshot *last = &bounds->latest[(bounds->count - 1) % BOUND_SNAPSHOTS];
    const struct window as_taken = window_between(first, last);
    if (fit == BOUNDS_AS_TAKEN || last->progress_ns <= first->at_ns)
        return as_taken;

    const uint64_t reach_ns =
        min_u64(as_taken.length_ns / INWARD_SHIFT_DIVISOR, MOST_INWARD_SHIFT_NS);
    struct count_snapshot from = at_progress(*first, MOST_OPENING_SHIFT_NS + pause_ns);
    struct count_snapshot to = at_progress(*last, reach_ns + pause_ns);
    const struct window rough = window_between(&from, &to);
    if (fit == BOUNDS_AT_PROGRESS || rough.length_ns == 0)
        return rough;
    from = clear_of_holes(bounds, true, from, &rough, reach_ns);
    to = clear_of_holes(bounds, false, to, &rough, reach_ns);
    return window_between(&from, &to);
}

uint64_t window_prorate(const struct window *window, uint64_t count, uint64_t counted_ns)
{
    if (counted_ns == 0)
        return count;
    return round_u64((double)count / (double)counted_ns * (double)window->length_ns);
}
