/* What paced UDP at several rates tells of one direction of the path. Rates are on the wire. */
#ifndef NETPROOF_DIAGNOSE_UDP_RAMP_H
#define NETPROOF_DIAGNOSE_UDP_RAMP_H

#include "diagnose/flow_metrics.h"

enum { SHARING_STEPS = 3 }; /* two overloads always fit a shared hop, so a third must test it */

/* What the path does with more than it can carry. */
enum overflow { OVERFLOW_NONE_SEEN, OVERFLOW_QUEUED, OVERFLOW_DROPPED, OVERFLOW_UNCLEAR };

struct udp_ramp {
    size_t attempts;
    size_t steps;       /* that delivered something */
    bool blocked;       /* the last attempt failed, or delivered nothing */
    bool host_bound;    /* an end could not keep up, which says nothing of the path */
    bool sender_lagged; /* in some step it sent less than was asked */
    double top_asked_bits_per_second;
    double top_offered_bits_per_second; /* the most that the sender got rid of */
    /* What to ask for so that a sender that was kept waiting offers what its last step should have;
     * else 0. */
    double makeup_bits_per_second;

    double top_bits_per_second; /* the most that arrived */

    enum overflow overflow;
    size_t overloads;
    bool plateau_repeats;            /* two of those steps delivered the same of different offers */
    bool erratic;                    /* a step fell short of a rate that another kept up */
    double capacity_bits_per_second; /* 0 unless an overflow was seen */
    double plateau_bits_per_second;  /* what then arrives */
    double lowest_bits_per_second;   /* that arrived in an undisturbed one of those steps */
    double overload_bits_per_second; /* asked for in the step that shows it best */
    bool overload_disturbed; /* its sender was kept waiting, so less arrived than could have */
    double overload_loss;
    struct opt_f64 overload_queue_ns; /* beyond what the light steps met */
    double overload_batch_datagrams;  /* that it sent back to back */
    double packet_wire_bytes;
    /* Others' traffic through the hop, where offering more took a larger part of it; else 0. */
    double shared_bits_per_second;

    /* The steps that the path had room for. */
    size_t light_steps;
    size_t lossy_steps;
    double light_packets;
    double light_lost;
    double light_low_bits_per_second;
    double light_high_bits_per_second;
    struct opt_f64 lossy_low_bits_per_second; /* the slowest of them that lost a datagram */
    double jitter_ns;       /* their mean delay above the least, which is no queue of ours */
    double reordered_share; /* the most in any step */
    double least_loss;      /* the most that the cleanest of those steps leaves possible */
};

/* `test` is what the test itself moved that way, if anything. */
struct udp_ramp ramp_of(const struct result *result, enum end sender,
                        const struct flow_metrics *test);

/* Whether datagrams were lost at every rate that the path had room for. */
bool ramp_loses_at_random(const struct udp_ramp *ramp);
/* The share of the datagrams lost where the path had room; 0 with no such step. */
double ramp_loss(const struct udp_ramp *ramp);

#endif
