/* Streams that are sent at a chosen rate, and the datagrams that a stream loses. */
#ifndef NETPROOF_DIAGNOSE_PACED_H
#define NETPROOF_DIAGNOSE_PACED_H

#include "diagnose/facts.h"

/* Of the direction that fared worse. */
struct paced_outcome {
    double asked_bits_per_second; /* 0: the stream was not paced, and all the rest is zero */
    double share;                 /* of that rate, which arrived */
    bool loses;
    bool jitters;
};

struct paced_outcome paced_outcome_of(const struct summary *summary, const struct facts *facts);

/* Adds to the evidence how many datagrams each direction lost, and where. */
void describe_lost_datagrams(const struct facts *facts, struct finding *finding);

#endif
