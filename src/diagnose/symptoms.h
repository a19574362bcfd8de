/* Questions that several causes ask of the facts. */
#ifndef NETPROOF_DIAGNOSE_SYMPTOMS_H
#define NETPROOF_DIAGNOSE_SYMPTOMS_H

#include "diagnose/facts.h"

/* The two buffers that bound a TCP flow: the sender's for sending, the receiver's for receiving. */
enum buffer { BUFFER_SEND, BUFFER_RECEIVE };

/* Whether the test put on the wire nearly all that a limit of this speed lets through. */
bool shows_fills(const struct facts *facts, double wire_bits_per_second);
/* Whether it put there far more than such a limit could have let through. */
bool shows_outruns(const struct facts *facts, double wire_bits_per_second);

/* The end whose card is the slowest, if it is clearly below a stated link; else END_PATH. */
enum end shows_card_below_link(const struct facts *facts);
/* Whether a card or a shaper that the hosts report accounts for this speed. */
bool shows_known_limit_at(const struct facts *facts, double wire_bits_per_second);

/* Whether more flows got far less than the test, which a mere hop would not do to them. */
bool shows_more_flows_collapse(const struct facts *facts);

/* Whether a flow was so fast, with no ceiling known, that only the hosts can be its limit. */
bool shows_no_wire(const struct facts *facts, const struct flow_metrics *metrics);
/* The end that is short of CPU, else END_PATH. */
enum end shows_cpu_bound(const struct facts *facts);
/* Whether the test and other traffic on its cards fill the path between them. */
bool shows_shares_the_link(const struct facts *facts);

/* Whether an experiment did clearly better than every trial of the test. */
bool shows_helped(const struct facts *facts, enum variation variation);
enum end buffer_end(const struct facts *facts, enum buffer buffer);
/* As the system reported it at the end of those trials; 0 when unknown. */
uint64_t buffer_bytes(const struct facts *facts, const struct flow_metrics *metrics,
                      enum buffer buffer);
/* Whether the test's own evidence points at a buffer; unknown where the system tells too little. */
enum answer shows_buffer_full(const struct facts *facts, enum buffer buffer);
bool shows_window_may_bind(const struct facts *facts);
/* The experiment that proves a buffer to be the limit, else VARY_COUNT. */
enum variation shows_buffer_proof(const struct facts *facts, enum buffer buffer);

bool shows_buffer_proven(const struct facts *facts);

/* Whether TCP sent again enough to matter; unknown without TCP's counters. */
enum answer shows_tcp_loses(const struct facts *facts);

/* Whether light UDP loses enough to account for what the test lost, and that can slow the test. */
bool shows_random_loss(const struct facts *facts);
/* Whether the test can have run into the plateau, and nothing that the hosts report is that. */
bool shows_plateau_binds(const struct facts *facts);
/* Whether TCP lost packets, if only in the slow start that set its window. */
bool shows_tcp_backed_off(const struct facts *facts);
/* Whether TCP keeps losing with a window that the narrowest hop's queue could hold whole. Only
 * delay shows that: bursts that left more slowly than was asked make a queue seem deeper. */
bool shows_loses_below_queue(const struct facts *facts);
/* Whether a flow that keeps losing holds a rate more steadily than chance losses would let it. */
bool shows_pinned_rate(const struct facts *facts);
/* Without UDP: whether TCP got more, and lost far less, once its packets were spaced evenly. */
bool shows_pacing_helped(const struct facts *facts);
/* Whether fresh connections found clearly different rates. */
bool shows_connections_disagree(const struct facts *facts);
bool shows_policed(const struct facts *facts);
/* Whether the evidence against the CPU is more than that the machine is busy. */
bool shows_cpu_falls_behind(const struct facts *facts, enum end end);
/* False for BBR, which goes by delivery rate and delay. */
bool backs_off_on_loss(const struct facts *facts);

bool shows_half_duplex(const struct facts *facts);
/* Whether most small messages against the flow were lost, and came only after timeouts. */
bool shows_return_jammed(const struct facts *facts);
/* Whether a queue stands on the way of the acknowledgements. */
bool shows_return_queue(const struct facts *facts);
/* With no delays by direction: whether the rate rose behind a full queue, and no data was lost. */
bool shows_full_queue_spares_data(const struct facts *facts);
/* The wire rate that acknowledgements need when the path is full. */
double acknowledgement_bits_per_second(const struct facts *facts);
/* Whether the way back was measured, and is too narrow for that. */
bool shows_return_too_narrow(const struct facts *facts);

#endif
