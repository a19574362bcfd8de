/* The experiments themselves: the test's own request with one thing changed, and made short. */
#ifndef NETPROOF_DIAGNOSE_EXPERIMENT_SPECS_H
#define NETPROOF_DIAGNOSE_EXPERIMENT_SPECS_H

#include "diagnose/facts.h"
#include "diagnose/planner.h"

/* `variation` is one of the three that concern buffers. */
struct experiment_plan plan_larger_buffer(const struct facts *facts, enum variation variation);
struct experiment_plan plan_more_flows(const struct facts *facts);
struct experiment_plan plan_larger_messages(const struct facts *facts);
struct experiment_plan plan_smaller_packets(const struct facts *facts, uint64_t packet_bytes);

/* Runs for long enough to send `datagrams`, within bounds. The rate is on the wire. */
struct experiment_plan plan_paced_udp(const struct facts *facts, enum end sender,
                                      double bits_per_second, double datagrams);
struct experiment_plan plan_both_ways(const struct facts *facts, double bits_per_second);

#endif
