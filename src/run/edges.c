#include "run/edges.h"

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

/* Walks inwards from `edge`, one of the two outer marks, for one with clearly less held back. */
static struct mark clear_of_holes(const struct edges *edges, bool opening, struct mark edge,
                                  const struct window *rough, uint64_t reach_ns)
{
    const double bytes = (double)rough->totals.received_bytes;
    const double bytes_per_ns = bytes / (double)rough->length_ns;
    const uint64_t outer_ns =
        opening ? edges->first[0].at_ns : edges->latest[(edges->count - 1) % EDGE_MARKS].at_ns;
    for (size_t i = 1; i < min_u64(edges->count, EDGE_MARKS); i++) {
        const struct mark mark = at_progress(
            opening ? edges->first[i] : edges->latest[(edges->count - 1 - i) % EDGE_MARKS],
            EDGE_MARK_INTERVAL_NS);
        if (max_u64(mark.at_ns, outer_ns) - min_u64(mark.at_ns, outer_ns) > reach_ns)
            break;
        if (lead_bytes(&mark, bytes_per_ns) - lead_bytes(&edge, bytes_per_ns) >
            bytes * NEGLIGIBLE_SHARE)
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
