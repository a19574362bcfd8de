/* Which transactions waited for a timer, and whether the path loses other packets too. */
#ifndef NETPROOF_DIAGNOSE_TRANSACTION_TIMEOUTS_H
#define NETPROOF_DIAGNOSE_TRANSACTION_TIMEOUTS_H

#include "diagnose/experiment_specs.h"
#include "diagnose/transactions.h"

#define INITIAL_WINDOW_SEGMENTS 10.0 /* RFC 6928; any queue is expected to take such a burst */

/* Fills the members from `resent` to `fills_queue`, given those before them. */
void find_timeouts(const struct facts *facts, struct transaction_facts *known);

/* The end whose own counters account for the lost handshakes, else END_PATH. */
enum end end_with_full_accept_queue(const struct transaction_facts *known);
enum end end_with_full_conntrack(const struct transaction_facts *known);

/* Asks for the light stream where timeouts matter and no host owns up to them. */
chooser choose_light_udp;

#endif
