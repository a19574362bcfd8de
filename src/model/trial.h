/* One run of a spec, as each end saw it: raw counts and nanoseconds, no rates. */
#ifndef NETPROOF_MODEL_TRIAL_H
#define NETPROOF_MODEL_TRIAL_H

#include "base/error.h"
#include "base/number.h"
#include "model/evidence.h"
#include "model/histogram.h"
#include "model/host.h"
#include "model/light_flow.h"
#include "model/marks.h"

#define SAMPLE_INTERVAL_NS (50 * NS_PER_MS) /* samples are due at its multiples */

enum { OBSERVATION_MAX_SAMPLES = 256, OBSERVATION_MAX_FLOWS = 128 };

struct totals {
    uint64_t sent_bytes;
    uint64_t received_bytes;
    uint64_t send_calls;
    uint64_t receive_calls;
    uint64_t failed_sends;
    uint64_t transactions;
    uint64_t timeouts;       /* requests or connections given up on */
    uint64_t port_shortages; /* connections that at first found no local port free */
    uint64_t sent_datagrams;
    uint64_t received_datagrams; /* each counted once */
};

/* Known for a native UDP stream, at its receiver. */
struct datagram_faults {
    struct opt_u64 missing; /* gaps in the numbering; the sender's count shows a lost tail too */
    struct opt_u64 socket_drops; /* of those, the ones that found the socket's buffer full */
    struct opt_u64 reordered;
    struct opt_u64 duplicated;
    struct opt_u64 jitter_ns;      /* RFC 3550 */
    struct opt_u64 queue_delay_ns; /* mean transit time in the steady window, above the least */
};

/* Counts are cumulative from the start of the run. */
struct sample {
    uint64_t at_ns;
    uint64_t sent_bytes;
    uint64_t received_bytes;
    uint64_t transactions;
    struct opt_u64 acked_bytes;
    struct opt_u64 retransmitted_segments;
    struct opt_u64 rtt_ns;
    struct opt_u64 cwnd_bytes;
    struct opt_u64 peer_window_bytes;
    struct opt_u64 in_flight_bytes;
    struct opt_u64 unsent_bytes;
    struct opt_u64 out_of_order_segments; /* received behind a hole */
};

/* The part of a run that the headline comes from. */
struct window {
    uint64_t from_ns; /* since the start of the run */
    uint64_t length_ns;
    struct totals totals;
    struct opt_u64 acked_bytes; /* stands in when the receiver cannot report a window */
    struct opt_u64 retransmitted_segments;
    struct opt_u64 sent_segments;
};

/* One of the TCP connections that carry an MPTCP flow. Counts are as the window closed. */
struct subflow {
    char local_address[ADDRESS_TEXT_BYTES];
    char remote_address[ADDRESS_TEXT_BYTES];
    uint64_t local_port;
    uint64_t remote_port;
    char device[INTERFACE_NAME_BYTES]; /* the card on its route */
    struct opt_u64 link_bits_per_second;
    struct opt_u64 acked_bytes;
    struct opt_u64 received_bytes;
    struct opt_u64 retransmitted_segments;
    struct opt_u64 rtt_ns;
};

/* One data socket. Bytes are those that this end moved: of requests and responses, both ways. */
struct flow_figures {
    enum direction direction;
    struct opt_u64 local_port;
    struct opt_u64 remote_port;
    uint64_t bytes;
    uint64_t steady_bytes;        /* to within a call at each bound of the window */
    struct opt_u64 sent_segments; /* these three as the window closed */
    struct opt_u64 retransmitted_segments;
    struct opt_u64 rtt_ns;
    enum answer fell_back; /* MPTCP: to plain TCP, and then it has no subflows */
    struct subflow *subflows;
    size_t subflow_count;
};

/* One end's view. With an `elapsed_ns` of 0 that end reported nothing. */
struct observation {
    uint64_t elapsed_ns;
    struct opt_u64 started_unix_ns; /* the start of the run, by this end's clock */
    char engine[64]; /* the techniques really used, such as "splice, kernel pacing" */
    uint64_t workers;
    struct opt_u64 send_bytes; /* per call or datagram, as used */
    struct opt_u64 receive_bytes;
    struct totals totals;
    struct window steady; /* length 0 when this end has none */
    struct opt_u64 slowest_flow_bytes;
    struct opt_u64 fastest_flow_bytes;
    struct datagram_faults datagrams;
    struct seen_marks marks;   /* of the other end's packets, if they were sent with a TOS */
    struct histogram *latency; /* over the steady window */
    struct socket_settings socket_start;
    struct socket_settings socket_end;
    struct tcp_state tcp; /* at the end */
    struct interface_counters interface;
    struct stack_counters stack;
    struct cpu_usage cpu;
    struct sample *samples;
    size_t sample_count;
    struct flow_figures *flows; /* forward ones first; of too many, an evenly spaced choice */
    size_t flow_count;
    uint64_t unlisted_flows;
    struct hop_trace trace; /* of the way to the other end, if the spec asked for probes */
};

enum trial_status { TRIAL_COMPLETE, TRIAL_INTERRUPTED, TRIAL_FAILED };

/* From heartbeats on the control connection, so known on every system. Loaded values are medians
 * over the steady window. */
struct delays {
    struct opt_u64 idle_rtt_ns;
    struct opt_u64 loaded_rtt_ns;
    struct opt_u64 forward_growth_ns; /* client to server, above idle */
    struct opt_u64 reverse_growth_ns;
};

/* A heartbeat that took a retransmission timeout longer than those before it. */
struct late_beat {
    uint64_t sent_ns;          /* since the start of the client's run */
    uint64_t rtt_ns;           /* or until the trial ended */
    struct opt_u64 outward_ns; /* of that, on the way to the server, above idle */
};

struct trial {
    enum trial_status status;
    char reason[ERROR_TEXT_BYTES];
    bool still_rising;                /* the warm-up hit its cap before the rate settled */
    struct opt_u64 overlapping_tests; /* others that the server ran meanwhile */
    bool lasting;                     /* the long flow that gives the figure */
    struct opt_u64 overhead_ns;       /* spent on setting it up and closing it */
    struct delays delays;
    struct late_beat *late_beats;
    size_t late_beat_count;
    struct light_flow light_flow; /* beside it, if the plan ran one */
    struct observation ends[END_COUNT];
};

extern const struct names trial_status_names;
extern const struct record totals_record, observation_record, trial_record;

/* Payload delivered to `receiver` per second of the steady window: by its own count, else by what
 * its peer saw acknowledged, else over its whole run. */
struct opt_f64 trial_bits_per_second_to(const struct trial *trial, enum end receiver);
/* The sum over the ends that receive. */
struct opt_f64 trial_bits_per_second(const struct trial *trial, const struct spec *spec);
struct opt_f64 trial_transactions_per_second(const struct trial *trial);
/* The figure that a test is about: bits of a stream, else transactions. */
struct opt_f64 trial_headline(const struct trial *trial, const struct spec *spec);
/* The share of the datagrams sent to `receiver` that never arrived. */
struct opt_f64 trial_loss_share(const struct trial *trial, enum end receiver);
void trial_free(struct trial *trial);

#endif
