/* Puts together what the UDP ramp, TCP and the experiments show of the path's narrowest place. */
#ifndef NETPROOF_DIAGNOSE_BOTTLENECK_H
#define NETPROOF_DIAGNOSE_BOTTLENECK_H

#include "diagnose/facts.h"

/* Sets `bottleneck` and `capacity_bits_per_second`, and corrects the ramp's `overflow`. */
void find_bottleneck(struct facts *facts);

/* Whether the experiment with smaller packets offered enough to tell anything. */
bool spread_overloaded(const struct facts *facts);
/* A queue that adds this much delay cannot be mistaken for the path's jitter. */
double visible_queue_ns(const struct facts *facts);
/* The delay that a full queue adds, by UDP where its receiver tells that, else by TCP. */
struct opt_f64 full_queue_ns(const struct facts *facts);

#endif
