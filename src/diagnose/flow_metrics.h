/* One direction of one or more like trials, boiled down to rates, shares and delays. */
#ifndef NETPROOF_DIAGNOSE_FLOW_METRICS_H
#define NETPROOF_DIAGNOSE_FLOW_METRICS_H

#include "diagnose/framing.h"

/* Shares of the steady window, for an end's busiest thread. */
struct thread_load {
    struct opt_f64 running;
    struct opt_f64 waiting; /* runnable, with no core to run on */
    struct opt_f64 throttled;
    struct opt_f64 stolen;
    struct opt_f64 late; /* of that end's samples, which any system shows */
    struct opt_f64 busiest_core;
    struct opt_f64 softirq; /* of that core */
};

struct flow_metrics {
    bool known; /* false: no such trial was measured, and all the rest is zero */
    const struct spec *spec;
    const struct trial *last;
    struct framing framing;
    double efficiency;

    double bits_per_second; /* delivered payload: the mean of the trials, by their length */
    double best_bits_per_second;
    double wire_bits_per_second; /* the mean, with framing */
    struct opt_f64 offered_bits_per_second;

    double packets;              /* segments or datagrams sent */
    struct opt_f64 lost;         /* datagrams missing, or segments sent again with reason */
    bool lost_is_inferred;       /* from gaps at the receiver, so it is rough and rather too low */
    struct opt_f64 sender_drops; /* in the sender's own queue */
    struct opt_f64 receiver_drops; /* of those lost, after they arrived: the next three together */
    struct opt_f64 socket_drops;   /* of datagrams only */
    struct opt_f64 backlog_drops;  /* in the system's queue between the card and the sockets */
    struct opt_f64 card_drops;
    struct opt_f64 reordered_share; /* of the packets */

    struct opt_f64 rtt_ns;           /* under load */
    struct opt_f64 queue_ns;         /* delay that the load adds on the data's way */
    struct opt_f64 peak_queue_ns;    /* the most that TCP's round trip grew */
    struct opt_f64 return_queue_ns;  /* and on the way back */
    struct opt_f64 return_holdup_ns; /* of heartbeats on that way, beyond what TCP itself met */
    struct opt_f64 cwnd_range;       /* a low congestion window over a high one */
    struct opt_f64 high_cwnd_bytes;
    struct opt_f64 peer_window_bytes;
    struct opt_f64 window_limited; /* share of the time, by the system's own timer */
    struct opt_f64 buffer_limited; /* likewise */
    struct opt_f64 window_full;    /* share of the samples with the peer's window used up */
    struct opt_f64 window_closed;  /* share of the samples with that window far below its largest */
    struct opt_f64 sender_empty;   /* share of the time with next to nothing in the send buffer */
    struct opt_f64 sender_idle;    /* share of the samples with room to send and nothing to */

    struct thread_load load[END_COUNT];
    struct opt_f64 other_bits_per_second[END_COUNT]; /* through that card, the data's way */
};

/* Complete trials count; interrupted ones only when there is no complete one, or if it is the
 * lasting flow and has run for a while. */
bool trial_counts(const struct trial *trials, size_t count, size_t index);

/* Whether a host froze, and left a steady window too brief to mean anything. */
bool trial_was_cut_short(const struct trial *trial, const struct spec *spec);

/* A window that opens during a repair is credited with data that had arrived before it, and one
 * that closes during a repair misses some. Where that shows, this is the sender's count of
 * acknowledgements, selective ones included, which has no such jump. Of a sender that
 * reports none, the window is taken from where that repair began. */
struct opt_f64 brief_trial_bits_per_second(const struct trial *trial, enum end receiver);

/* Leaves the best and the wire's rate, which `metrics_of` adds, at 0. */
struct flow_metrics metrics_of_trial(const struct result *result, const struct spec *spec,
                                     const struct trial *trial, enum end sender);
struct flow_metrics metrics_of(const struct result *result, const struct spec *spec,
                               const struct trial *trials, size_t count, enum end sender);
struct flow_metrics metrics_of_experiment(const struct result *result,
                                          const struct experiment *experiment, enum end sender);

/* How many datagrams left back to back, in the mean. */
double metrics_batch_datagrams(const struct flow_metrics *metrics, enum end sender);
/* From one packet to the next, at the rate that arrived. */
double metrics_packet_ns(const struct flow_metrics *metrics);
/* Of the segments that a sender sent again, the share that had really been lost. */
double needed_retransmission_share(const struct tcp_state *tcp);
/* The share of the packets that were lost. */
struct opt_f64 metrics_loss(const struct flow_metrics *metrics);
/* Whether the receiving host dropped so much of what reached it that the rate is not the path's. */
bool metrics_receiver_set_the_rate(const struct flow_metrics *metrics);
/* The share of the time that an end's busiest thread wanted a core; 0 when unknown. */
double metrics_demand(const struct flow_metrics *metrics, enum end end);

/* Whether a quota stopped that thread for most of the time. */
bool metrics_throttled(const struct flow_metrics *metrics, enum end end);
/* Where the system does not time that thread's waits for a core: how often the end woke late. Else
 * 0. */
double metrics_untimed_waiting(const struct flow_metrics *metrics, enum end end);
/* Whether a quota or other work kept that thread from a core for most of the time. */
bool metrics_starved(const struct flow_metrics *metrics, enum end end);
/* On the wire; 0 where the receiver did not count each flow. */
double metrics_fastest_flow(const struct flow_metrics *metrics, enum end receiver);

/* The end whose samples hold the round trip: the sender, unless it reports nothing. */
const struct observation *timing_end(const struct trial *trial, enum end sender);
/* The delay that the load added to heartbeats on their way from that end. */
struct opt_u64 heartbeat_growth_ns(const struct trial *trial, enum end from);
/* The time that an observation's counters cover. */
uint64_t observed_ns(const struct observation *seen);
bool sample_is_steady(const struct observation *seen, const struct sample *sample);
/* The last sample up to that time, or else one in which nothing is known. */
const struct sample *sample_at(const struct observation *seen, uint64_t at_ns);

#endif
