/* Questions that both the rules and the choice of experiments ask of the facts. */
#ifndef NETPROOF_DIAGNOSE_SYMPTOMS_H
#define NETPROOF_DIAGNOSE_SYMPTOMS_H

#include "diagnose/facts.h"

/* The two buffers that bound a TCP flow: the sender's for sending, the receiver's for receiving. */
enum buffer { BUFFER_SEND, BUFFER_RECEIVE };

/* Whether the test put on the wire nearly all that a limit of this speed lets through. */
bool sign_fills(const struct facts *facts, double wire_bits_per_second);
bool sign_reaches_asked_rate(const struct facts *facts);
/* The end whose card is the slowest, if it is clearly below a stated link; else END_PATH. */
enum end sign_card_below_link(const struct facts *facts);
/* Whether a card or a shaper that the hosts report accounts for this speed. */
bool sign_known_limit_at(const struct facts *facts, double wire_bits_per_second);

bool sign_small_writes(const struct facts *facts);
/* The end that is short of CPU, else END_PATH. */
enum end sign_cpu_bound(const struct facts *facts);
/* Whether the test and other traffic on its cards fill the path between them. */
bool sign_shares_the_link(const struct facts *facts);

/* Whether an experiment did clearly better than every trial of the test. */
bool sign_helped(const struct facts *facts, enum trying trying);
enum end buffer_end(const struct facts *facts, enum buffer buffer);
/* As the system reported it at the end of a reading; 0 when unknown. */
uint64_t buffer_bytes(const struct facts *facts, const struct reading *reading, enum buffer buffer);
/* Whether the test's own evidence points at a buffer; unknown where the system tells too little. */
enum answer sign_buffer_full(const struct facts *facts, enum buffer buffer);
/* The experiment that proves a buffer to be the limit, else TRY_COUNT. */
enum trying sign_buffer_proof(const struct facts *facts, enum buffer buffer);

bool sign_buffer_proven(const struct facts *facts);

/* Whether TCP sent again enough to matter; unknown without TCP's counters. */
enum answer sign_tcp_loses(const struct facts *facts);

bool sign_policed(const struct facts *facts);
/* Whether UDP both ways at once lost what one way alone did not. */
bool sign_collides(const struct facts *facts);
bool sign_half_duplex(const struct facts *facts);
/* Whether most small messages against the flow were lost, and came only after timeouts. */
bool sign_return_jammed(const struct facts *facts);
/* Whether a queue stands on the way of the acknowledgements. */
bool sign_return_queue(const struct facts *facts);
/* The wire rate that acknowledgements need when the path is full. */
double acknowledgement_bits_per_second(const struct facts *facts);
/* Whether the way back was measured, and is too narrow for that. */
bool sign_return_too_narrow(const struct facts *facts);

#endif
