/* The limits and formulas that several rules go by, those for live tests and for pastes alike.
 * A limit that only one rule uses stands at the top of that rule's file. */
#ifndef NETPROOF_DIAGNOSE_THRESHOLDS_H
#define NETPROOF_DIAGNOSE_THRESHOLDS_H

#include <math.h>
#include <stdbool.h>
#include <string.h>

#include "base/number.h"

/* Shares of a ceiling or of another limit. The first two define the verdicts. */
#define HEALTHY_SHARE 0.9
#define DEGRADED_SHARE 0.5
#define PLAUSIBLE_SHARE 1.03 /* a shaper passes 1.6% more than Ethernet; the rest is noise */
#define FULL_SHARE 0.95      /* only a sender that this very limit holds gets so close */
#define FILLED_SHARE 0.8     /* the mean of a TCP that keeps backing off from this limit */
#define FAR_BELOW_SHARE 0.25 /* a limit that drops still lets the flows that it holds get more */

/* An experiment's rate over the test's. */
#define NO_GAIN 1.05   /* short trials differ this much by chance */
#define CLEAR_GAIN 1.2 /* beyond chance on a steady path */
#define LARGE_GAIN 1.5 /* beyond chance also where TCP backs off now and then */

#define GAIN_UNDER_LOSS 2.5 /* beyond chance where TCP keeps losing */
#define STEADY_SPREAD 1.15  /* the best trial over the mean, where a fixed limit sets the rate */

/* Shares of the time that a thread wants a core. */
#define SATURATED_CPU 0.9
#define BUSY_CPU 0.8  /* it falls behind in bursts */
#define SPARE_CPU 0.5 /* it could do twice the work */
/* Of the time; below it a quota or a hypervisor is not worth a word. */
#define NOTABLE_HOLDUP 0.05

/* Loss. */
#define NOTABLE_LOSS 0.002      /* holds a TCP to 27 segments a round trip */
#define PACED_LOSS 0.01         /* a call or a video stream suffers from here */
#define CLIPPED_LOSS 0.05       /* more than a queue that TCP keeps standing would drop */
#define MOST_CORRECTED_LOSS 0.5 /* above it, adding the lost packets back magnifies any error */
#define LOSS_SPREAD 3        /* random loss varies by less than this factor between short trials */
#define BURST_LOSS 0.15      /* of a burst, to show that something could not hold it */
#define MIN_LOST_DATAGRAMS 4 /* fewer can come from one hiccup of a host */

#define MIN_RETRANSMISSION_TIMEOUT_NS 200e6 /* Linux's; other systems wait longer */

/* A queue stands when it adds more than the timers' jitter and a round trip's own variation. */
#define QUEUE_MIN_NS 1e6
#define QUEUE_MIN_RTT_SHARE 0.1

/* Bookkeeping takes up to half of a buffer, and a sender refills it only once a third is free. */
#define MIN_BUFFER_USE 0.25
/* The system's limit timers read this much, or a flow sits idle this long, only when limited. */
#define LIMITED_TIME_SHARE 0.2
#define MOST_OF_THE_TIME 0.5
#define WINDOW_FULL_SHARE 0.6 /* of the samples: most, allowing for those just after an ACK */

#define UNSCALED_WINDOW_BYTES 65535.0 /* all that the header's 16 bits can offer */
#define SMALL_WRITE_BYTES (16 * KIB)  /* below it, the call costs more than the copy */
#define STALL_NS NS_PER_S             /* longer than two retransmission timeouts in a row */

#define FAST_ETHERNET_BITS_PER_SECOND 100e6 /* faster Ethernet has no half duplex */

#define LAN_RTT_NS (3 * NS_PER_MS) /* a few switches take less, even under light load */
/* Beyond it a slow start is given time of its own, and few experiments fit. */
#define LONG_RTT_NS (100 * NS_PER_MS)
#define TIMEOUT_ROUND_TRIPS 4 /* the most that a retransmission timeout adds on a long path */
#define UNKNOWN_PATH_FACTOR 4 /* with no ceiling known, advice allows for this much more rate */

/* Loss holds a flow that backs off to this many segments a round trip (Mathis et al., 1997). */
static inline double window_segments_at_loss(double loss_share)
{
    return sqrt(1.5 / loss_share);
}

/* The upper end of the 95% interval of a count of chance events. */
static inline double poisson_upper_bound(double count)
{
    return count + 2 * sqrt(count) + 3;
}

static inline bool is_bbr(const char *congestion)
{
    return strncmp(congestion, "bbr", strlen("bbr")) == 0;
}

/* What was sent, given what arrived. */
static inline double rate_before_loss(double bits_per_second, double loss_share)
{
    return bits_per_second / (1 - fmin(loss_share, MOST_CORRECTED_LOSS));
}

#endif
