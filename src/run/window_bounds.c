#include "run/window_bounds.h"

#include "stats/moments.h"

/* Moving the opening edge back only ever lowers the rate, so it may go further than the other. */
#define MOST_OPENING_SHIFT_NS NS_PER_S
#define MOST_INWARD_SHIFT_NS (250 * NS_PER_MS)
#define NEGLIGIBLE_SHARE 0.0005

enum { INWARD_SHIFT_DIVISOR = 5 };

void edges_add(struct edges *edges, const struct mark *mark)
{
    if (edges->count < EDGE_MARKS)
        edges->first[edges->count] = *mark;
    edges->latest[edges->count++ % EDGE_MARKS] = *mark;
}

static struct mark at_progress(struct mark mark, uint64_t most_shift_ns)
{
    if (mark.progress_ns > 0)
        mark.at_ns = clamp_u64(mark.progress_ns, excess_u64(mark.at_ns, most_shift_ns), mark.at_ns);
    return mark;
}

/* How far the count at a mark is ahead of an even flow. Held-back data lowers it. */
static double lead_bytes(const struct mark *mark, double bytes_per_ns)
{
    return (double)mark->totals.received_bytes - bytes_per_ns * (double)mark->at_ns;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return max_u64(a, b) - min_u64(a, b);
}

/* The marks within reach of one end of the window, from the outside in. */
struct approach {
    struct mark marks[EDGE_MARKS];
    size_t count;
};

static struct approach approach_of(const struct edges *edges, bool opening, uint64_t reach_ns)
{
    struct approach approach = { .count = 0 };
    for (size_t i = 0; i < min_u64(edges->count, EDGE_MARKS); i++) {
        approach.marks[i] =
            opening ? edges->first[i] : edges->latest[(edges->count - 1 - i) % EDGE_MARKS];
        if (distance(approach.marks[i].at_ns, approach.marks[0].at_ns) > reach_ns)
            break;
        approach.count++;
    }
    return approach;
}

static double usual_bytes_per_ns(const struct approach *approach)
{
    uint64_t per_second[EDGE_MARKS];
    for (size_t i = 0; i + 1 < approach->count; i++) {
        const struct mark *pair = &approach->marks[i];
        const uint64_t bytes =
            distance(pair[0].totals.received_bytes, pair[1].totals.received_bytes);
        const uint64_t ns = max_u64(distance(pair[0].at_ns, pair[1].at_ns), 1);
        per_second[i] = round_u64((double)bytes / seconds_of(ns));
    }
    return (double)u64_or(median_u64(per_second, approach->count - 1), 0) / 1e9;
}

/* Moves `edge` inwards to a mark at which clearly less was held back, if there is one. */
static struct mark clear_of_holes(const struct edges *edges, bool opening, struct mark edge,
                                  const struct window *rough, uint64_t reach_ns)
{
    const struct approach approach = approach_of(edges, opening, reach_ns);
    const double bytes = (double)rough->totals.received_bytes;
    const double mean = bytes / (double)rough->length_ns;
    /* A stretch that is merely fast is no release of held data, and must stay in the window. */
    const double slope = opening ? fmax(mean, usual_bytes_per_ns(&approach)) : mean;
    for (size_t i = 1; i < approach.count; i++) {
        const struct mark mark = at_progress(approach.marks[i], EDGE_MARK_INTERVAL_NS);
        if (lead_bytes(&mark, slope) - lead_bytes(&edge, slope) > bytes * NEGLIGIBLE_SHARE)
            edge = mark;
    }
    return edge;
}

static struct window window_between(const struct mark *from, const struct mark *to)
{
    const struct totals *a = &from->totals;
    const struct totals *b = &to->totals;
    return (struct window){
        .from_ns = from->at_ns,
        .length_ns = excess_u64(to->at_ns, from->at_ns),
        .totals = {
            .sent_bytes = b->sent_bytes - a->sent_bytes,
            .received_bytes = b->received_bytes - a->received_bytes,
            .send_calls = b->send_calls - a->send_calls,
            .receive_calls = b->receive_calls - a->receive_calls,
            .failed_sends = b->failed_sends - a->failed_sends,
            .transactions = b->transactions - a->transactions,
            .timeouts = b->timeouts - a->timeouts,
            .sent_datagrams = b->sent_datagrams - a->sent_datagrams,
            .received_datagrams = b->received_datagrams - a->received_datagrams,
        },
    };
}

struct window edges_window(const struct edges *edges, enum edge_fit fit, uint64_t pause_ns)
{
    const struct mark *first = &edges->first[0];
    const struct mark *last = &edges->latest[(edges->count - 1) % EDGE_MARKS];
    const struct window marked = window_between(first, last);
    if (fit == EDGE_AS_MARKED || last->progress_ns <= first->at_ns)
        return marked;

    const uint64_t reach_ns =
        min_u64(marked.length_ns / INWARD_SHIFT_DIVISOR, MOST_INWARD_SHIFT_NS);
    struct mark from = at_progress(*first, MOST_OPENING_SHIFT_NS + pause_ns);
    struct mark to = at_progress(*last, reach_ns + pause_ns);
    const struct window rough = window_between(&from, &to);
    if (fit == EDGE_AT_PROGRESS || rough.length_ns == 0)
        return rough;
    from = clear_of_holes(edges, true, from, &rough, reach_ns);
    to = clear_of_holes(edges, false, to, &rough, reach_ns);
    return window_between(&from, &to);
}
