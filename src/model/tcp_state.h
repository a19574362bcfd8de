/* Arithmetic on the states of TCP connections. */
#ifndef NETPROOF_MODEL_TCP_STATE_H
#define NETPROOF_MODEL_TCP_STATE_H

#include "model/evidence.h"

enum { TCP_FIGURES = offsetof(struct tcp_state, timestamps) / sizeof(struct opt_u64) };

/* Several connections together. A zeroed one is empty. */
struct tcp_sum {
    double values[TCP_FIGURES];
    size_t known[TCP_FIGURES];
    struct tcp_state options; /* of the last that told them; its figures are unknown */
};

void tcp_sum_add(struct tcp_sum *sum, const struct tcp_state *state);
/* Sums are multiplied by `scale`, for when the connections were a sample. */
struct tcp_state tcp_sum_state(const struct tcp_sum *sum, double scale);
/* Takes the counts of an earlier reading from `state`. */
void tcp_state_subtract(struct tcp_state *state, const struct tcp_state *earlier);

#endif
