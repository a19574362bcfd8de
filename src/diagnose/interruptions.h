/* The times at which nothing arrived, and whether a host or the path was the reason. Pure. */
#ifndef NETPROOF_DIAGNOSE_INTERRUPTIONS_H
#define NETPROOF_DIAGNOSE_INTERRUPTIONS_H

#include "diagnose/timeline.h"

/* The first stretch, from `from_ns` on, in which this end took no sample: it did not run. Of length
 * 0 if there is none. */
struct interval next_pause(const struct observation *seen, uint64_t from_ns);

/* Silences during which both hosts ran, and the sender had data under way. */
struct silences {
    size_t count;
    size_t with_heartbeats; /* held up at the same time */
    size_t large_flights;   /* that began with more in flight than random loss takes at once */
    size_t whole_flights;   /* of those, the ones where the sender's own count shows it */
    size_t beyond_chance;   /* of those, the ones that outlasted a retransmission too */
    size_t backed_off;      /* of all, the ones that outlasted a retransmission */
    size_t heartbeats_late[END_COUNT]; /* on their way to that end */
    uint64_t total_ns;
    uint64_t longest_ns;
    const struct trial *longest_in; /* and when it began there */
    uint64_t longest_from_ns;
    uint64_t watched_ns;
    size_t repeats;        /* that followed another in the same trial */
    uint64_t repeating_ns; /* from the start of that other to their own, in all */
};

/* Adds those of one direction of a trial that last `least_ns` or more. */
void silences_add(struct silences *silences, const struct spec *spec, const struct trial *trial,
                  enum end receiver, uint64_t least_ns);

/* The share of its samples that an end took late, because it could not run. They are due at fixed
 * times, so this estimates a share of the time, on any system. Unknown with too few of them. */
struct opt_f64 late_sample_share(const struct observation *seen);

/* Whether a hypervisor or other work held a host up enough to leave the trial only that share of
 * its rate. A host that is kept waiting sends late, and drops packets. */
bool holdup_explains(const struct trial *trial, double rate_share);

#endif
