/* Whether single flows, of the test and of the experiments, ran into two different limits. */
#ifndef NETPROOF_DIAGNOSE_FLOW_LEVELS_H
#define NETPROOF_DIAGNOSE_FLOW_LEVELS_H

#include "diagnose/facts.h"

/* Rates are on the wire. */
struct flow_levels {
    double low_bits_per_second;  /* at which several flows were held; 0 if there is no such rate */
    double high_bits_per_second; /* the most that another got */
    size_t slow_flows;
    size_t fast_flows;
    bool differ;    /* of TCP alone or of UDP alone, some were slow and some fast */
    bool alternate; /* and in an order that no single change in time gives */
    /* As with a limit on TCP alone, or a bad path that the few TCP flows happened to take. */
    bool only_udp_is_fast;
};

struct flow_levels flow_levels_of(const struct facts *facts);

#endif
