/* What the subflows of an MPTCP test add up to, as one end saw them. */
#ifndef NETPROOF_MODEL_MULTIPATH_H
#define NETPROOF_MODEL_MULTIPATH_H

#include "model/trial.h"

enum { MULTIPATH_MAX_ROUTES = 16 };

/* The subflows between one pair of addresses. */
struct subflow_route {
    const struct subflow *first; /* in the observation */
    double share;                /* of all the bytes */
};

/* Of the listed flows. */
struct multipath {
    uint64_t subflows;
    uint64_t fallen_back_flows;
    struct subflow_route routes[MULTIPATH_MAX_ROUTES];
    size_t route_count;
    size_t busy_route_count;      /* a backup route carries next to nothing */
    double cards_bits_per_second; /* of the busy routes, each card once; 0 if one is unknown */
};

struct multipath multipath_of(const struct observation *seen);

#endif
