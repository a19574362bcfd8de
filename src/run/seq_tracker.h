/* Accounts for every numbered datagram of one flow. Pure. */
#ifndef NETPROOF_RUN_SEQ_TRACKER_H
#define NETPROOF_RUN_SEQ_TRACKER_H

#include "model/trial.h"

struct seq_tracker {
    uint64_t *seen;     /* one bit for each of the latest `span` numbers; the caller's, zeroed */
    uint64_t span;      /* a power of two, 64 or more */
    uint64_t next;      /* one above the highest number seen */
    uint64_t received;  /* each number once */
    uint64_t reordered; /* arrived after a higher number */
    uint64_t duplicated;

    bool counts_overflows; /* the caller's: whether the socket reports them */
    uint32_t overflows;
    uint64_t longest_run; /* of datagrams in one read */
    uint64_t socket_drops;

    /* The clocks of the two ends are unrelated, so transit times count from the first. */
    bool timed;
    uint64_t first_transit_ns;
    uint64_t last_sent_ns;
    double last_transit_ns;
    double least_transit_ns;
    double jitter_ns;
    double steady_transit_sum_ns;
    uint64_t steady_transits;
};

/* Returns whether the number is new. One too late for the span counts while any is missing. */
bool seq_tracker_add(struct seq_tracker *tracker, uint64_t number);
/* Ends a read that added `datagrams`, with `next` as it was before and the socket's count of
 * overflows. One overflow can drop a whole run, so the numbers skipped tell how many went. */
void seq_tracker_end_read(struct seq_tracker *tracker, uint64_t earlier_next, uint64_t datagrams,
                          uint32_t overflows);
/* Datagrams that one call sent share a time, and only the first of them is timed. */
void seq_tracker_time(struct seq_tracker *tracker, uint64_t sent_ns, uint64_t arrived_ns,
                      bool steady);
/* Forgets the transit times that were called steady so far. */
void seq_tracker_restart_steady(struct seq_tracker *tracker);

/* Counts are sums over the flows, and times are means. */
struct datagram_faults seq_tracker_faults(const struct seq_tracker *trackers, size_t count);

#endif
