/* What a stream delivered from moment to moment, and what happened to it on the way. Pure. */
#ifndef NETPROOF_DIAGNOSE_TIMELINE_H
#define NETPROOF_DIAGNOSE_TIMELINE_H

#include "model/result.h"
#include "stats/series.h"

/* TCP waits for 200 ms after the briefest outage, and samples show up to two intervals less. */
#define TCP_SILENCE_NS (140 * NS_PER_MS)

/* One direction of one trial. Times run from its start, at the end that counted. */
struct arrivals {
    const struct observation *seen;
    bool acknowledged; /* counted by the sender, where the receiver's samples tell less */
    bool had_holes;    /* or may have had: then the reader's own count lags behind this one */
    struct series bits;
    struct interval window;
};

/* Returns false where neither end's samples tell what arrived. */
bool timeline_of(const struct trial *trial, enum end receiver, struct arrivals *timeline);
/* The same by the sender's count alone. Returns false where that misses what lies behind a hole. */
bool timeline_of_selective_acknowledgements(const struct trial *trial, enum end receiver,
                                            struct arrivals *timeline);

/* The first stretch of at least `least_ns` that begins at or after `from_ns`, and in which nothing
 * arrived, in order or out of it. The wait for the first byte is none, nor is the gap between the
 * packets of a slow stream. Of length 0 if there is no such stretch. */
struct interval timeline_next_silence(const struct arrivals *timeline, const struct spec *spec,
                                      uint64_t from_ns, uint64_t least_ns);
/* The first silence that one retransmission timeout does not explain. */
struct interval timeline_first_stall(const struct arrivals *timeline, const struct spec *spec);
/* The median of TCP's own round trip, as the sender sampled it in that time. */
struct opt_u64 rtt_during(const struct observation *from, struct interval interval);
/* How much longer setting up and closing a trial took than a sound path explains; else 0. */
uint64_t holdup_between_trials_ns(const struct trial *trial);

/* The trial that the figure comes from; NULL if it is the mean of like trials. */
const struct trial *lasting_trial_of(const struct result *result);

/* One fall of the rate, to a steady one that held for the rest of the test. */
struct rate_fall {
    bool found;
    size_t trial;
    uint64_t settled_ns; /* in that trial: from here on the lower rate holds */
    uint64_t after_ns;   /* how long data had flowed, in all trials together */
    double delivered_bytes;
    double high_bits_per_second;
    double low_bits_per_second;
    bool low_is_even;         /* to within a few percent, as a bucket makes it */
    bool between_connections; /* which may as well have taken different paths */
};

struct rate_fall any_rate_fall_of(const struct result *result, enum end receiver);
/* Only one that a connection saw happen. */
struct rate_fall rate_fall_of(const struct result *result, enum end receiver);

/* How the brief connections of a test compare with its lasting one. Rates are of payload. */
struct connection_spread {
    bool disagree; /* by more than their own variation, as when they take different paths */
    size_t count;  /* of those that could be compared, the lasting one included */
    double mean_bits_per_second;
    double slowest_bits_per_second;
    double fastest_bits_per_second;
    size_t slowest_trial;
    size_t fastest_trial;
};

/* Where the trials are alike in length, each is compared with the last. */
struct connection_spread connection_spread_of(const struct result *result, enum end receiver);

#endif
