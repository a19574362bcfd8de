/* Where the steady window really begins and ends. Pure.
 *
 * Data reaches a reader in lumps, and data behind a lost segment reaches it late. A window cut at
 * arbitrary moments gains or loses a lump, and can show a rate above the link's. So each bound is
 * put at a moment when the count had just caught up with the wire. */
#ifndef NETPROOF_RUN_WINDOW_BOUNDS_H
#define NETPROOF_RUN_WINDOW_BOUNDS_H

#include "model/trial.h"

enum { TOTALS_COUNT = sizeof(struct totals) / sizeof(uint64_t) };

/* The counts at one moment. Times run from the start. */
struct count_snapshot {
    uint64_t at_ns;
    uint64_t progress_ns; /* when they last grew; 0 if unknown */
    union {
        struct totals totals;
        uint64_t counts[TOTALS_COUNT];
    };
};

#define SNAPSHOT_INTERVAL_NS (10 * NS_PER_MS)
enum { BOUND_SNAPSHOTS = 32 };

/* The first and the latest snapshots of a window. A zeroed one is empty. */
struct window_bounds {
    struct count_snapshot first[BOUND_SNAPSHOTS];
    struct count_snapshot latest[BOUND_SNAPSHOTS];
    size_t count;
};

enum bounds_fit {
    BOUNDS_AS_TAKEN,
    BOUNDS_AT_PROGRESS,
    BOUNDS_CLEAR_OF_HOLES, /* of a TCP stream that may have arrived out of order */
};

void window_bounds_add(struct window_bounds *bounds, const struct count_snapshot *snapshot);

/* From the first snapshot to the last; there must be one. `pause_ns` is the usual time between two
 * steps of progress, so a silence of that length is no stall. */
struct window window_bounds_fit(const struct window_bounds *bounds, enum bounds_fit fit,
                                uint64_t pause_ns);

/* A count that grew over `counted_ns`, brought to the window's length at the same rate. The
 * kernel's counts need this, because they are read at the ends as taken, not as fitted. */
uint64_t window_prorate(const struct window *window, uint64_t count, uint64_t counted_ns);

#endif
