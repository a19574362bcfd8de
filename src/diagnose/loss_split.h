/* Whether light flows that differed only in their port lost alike, or fall into bad and good. */
#ifndef NETPROOF_DIAGNOSE_LOSS_SPLIT_H
#define NETPROOF_DIAGNOSE_LOSS_SPLIT_H

#include "diagnose/facts.h"

enum { PATH_FLOWS = 12 };

struct flow_loss {
    double sent; /* datagrams or segments */
    double lost;
    struct opt_u64 port; /* the client's */
};

/* The flows, worst first, and the division into bad and good that fits their losses best. */
struct loss_split {
    bool of_tcp;
    struct flow_loss flows[PATH_FLOWS];
    size_t count;
    size_t bad_count;
    struct flow_loss bad;
    struct flow_loss good;
    double likelihood; /* twice the log likelihood ratio of two loss rates against one */
};

/* Of the last such experiment. */
struct loss_split loss_split_of(const struct facts *facts);

/* How many such experiments were made over TCP, or else over UDP. */
size_t loss_counts_made(const struct facts *facts, bool of_tcp);

/* Whether light TCP flows, which overflow nothing, lost about as much as the test did. */
enum answer light_tcp_loses(const struct facts *facts);

#endif
