/* What the verdict and the rules go by in a test that is judged by latency. */
#ifndef NETPROOF_DIAGNOSE_TRANSACTIONS_H
#define NETPROOF_DIAGNOSE_TRANSACTIONS_H

#include "diagnose/facts.h"
#include "diagnose/transaction_metrics.h"

#define SYN_TIMEOUT_NS 1e9 /* RFC 6298; later ones come after whole seconds too */

/* The transactions that waited for one kind of timer. */
struct timeouts {
    double count;
    double cost; /* their share of all the time that transactions took */
};

/* What a stream of few and small datagrams says of the loss that the test met. */
enum path_loss {
    PATH_LOSS_UNTESTED, /* not tried, blocked, or with an answer that fits neither of these */
    PATH_LOSS_ALIKE,
    PATH_LOSS_ABSENT,
};

struct transaction_facts {
    struct transaction_metrics test;
    double in_flight; /* the most transactions at once */
    double segments;  /* of a request and its response together */
    bool paced;
    double rate_share; /* of the rate that was asked for; 1 if that was met, or there is none */

    double floor_ns;   /* the idle round trips that a transaction needs, and sending its bytes */
    double allowed_ns; /* the same with slow start, the path's jitter and the hosts' own time */
    double typical_ns; /* the median, or behind a missed rate the time that each one took */

    struct timeouts resent;     /* for TCP to send again, or in vain for a datagram */
    struct timeouts handshakes; /* for a second SYN */
    double lost_packets;
    double loss_share;                       /* of a packet there and back */
    struct opt_f64 light_loss_to[END_COUNT]; /* of the light stream */
    enum path_loss path_loss;
    bool drops_handshakes; /* they are singled out, and not lost like any other packet */
    bool fills_queue;      /* the test's own load accounts for what it lost */

    double starved_share[END_COUNT]; /* of the time; 0 for a host that is merely busy */
};

struct transaction_facts transaction_facts_of(const struct facts *facts);

/* Whether there are enough of them, at enough cost, to decide the verdict. */
bool timeouts_matter(const struct transaction_facts *known, struct timeouts timeouts);
/* Those that loss caused: handshakes too, unless they are singled out. */
struct timeouts timeouts_from_loss(const struct transaction_facts *known);
/* Whether a typical transaction takes far longer than is allowed. */
bool transactions_are_slow(const struct transaction_facts *known);
/* The share of the connections that found no port free, if that is enough to matter; else 0. */
double port_shortage_share(const struct transaction_facts *known);
/* The test's mean time for a transaction over an experiment's; 0 if that was not measured. */
double transactions_gain(const struct facts *facts, const struct transaction_facts *known,
                         enum change change);

/* These are in the files of their causes. Each gives the share of a transaction's time that the
 * cause is shown to take, or 0. */
double nagle_delay_cost(const struct facts *facts, const struct transaction_facts *known);
double latency_floor_cost(const struct facts *facts, const struct transaction_facts *known);
double small_buffer_cost(const struct facts *facts, const struct transaction_facts *known);

#endif
