/* Where the steady window really begins and ends. Pure.
 *
 * Data reaches a reader in lumps, and data behind a lost segment reaches it late. A window cut at
 * arbitrary moments gains or loses a lump, and can show a rate above the link's. So each edge is
 * put at a moment when the count had just caught up with the wire. */
#ifndef NETPROOF_RUN_WINDOW_BOUNDS_H
#define NETPROOF_RUN_WINDOW_BOUNDS_H

#include "model/trial.h"

/* The counts at one moment. Times run from the start. */
struct mark {
    uint64_t at_ns;
    uint64_t progress_ns; /* when they last grew; 0 if unknown */
    struct totals totals;
};

#define EDGE_MARK_INTERVAL_NS (10 * NS_PER_MS)
enum { EDGE_MARKS = 32 };

/* The first and the latest marks of a window. A zeroed one is empty. */
struct edges {
    struct mark first[EDGE_MARKS];
    struct mark latest[EDGE_MARKS];
    size_t count;
};

enum edge_fit {
    EDGE_AS_MARKED,
    EDGE_AT_PROGRESS,
    EDGE_CLEAR_OF_HOLES, /* of a TCP stream that may have arrived out of order */
};

void edges_add(struct edges *edges, const struct mark *mark);

/* From the first mark to the last; there must be one. `pause_ns` is the usual time between two
 * steps of progress, so a silence of that length is no stall. */
struct window edges_window(const struct edges *edges, enum edge_fit fit, uint64_t pause_ns);

#endif
