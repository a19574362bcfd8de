#include "model/tcp_state.h"

enum combination { COMBINE_COUNT, COMBINE_SUM, COMBINE_MEAN };

/* How each figure combines over flows. A count also grows over time. */
static const struct {
    size_t offset;
    enum combination combination;
} tcp_figures[TCP_FIGURES] = {
    { offsetof(struct tcp_state, rtt_ns), COMBINE_MEAN },
    { offsetof(struct tcp_state, min_rtt_ns), COMBINE_MEAN },
    { offsetof(struct tcp_state, cwnd_bytes), COMBINE_SUM },
    { offsetof(struct tcp_state, peer_window_bytes), COMBINE_SUM },
    { offsetof(struct tcp_state, in_flight_bytes), COMBINE_SUM },
    { offsetof(struct tcp_state, unsent_bytes), COMBINE_SUM },
    { offsetof(struct tcp_state, mss_bytes), COMBINE_MEAN },
    { offsetof(struct tcp_state, path_mtu_bytes), COMBINE_MEAN },
    { offsetof(struct tcp_state, acked_bytes), COMBINE_COUNT },
    { offsetof(struct tcp_state, sent_segments), COMBINE_COUNT },
    { offsetof(struct tcp_state, retransmitted_segments), COMBINE_COUNT },
    { offsetof(struct tcp_state, needless_retransmissions), COMBINE_COUNT },
    { offsetof(struct tcp_state, reorderings), COMBINE_COUNT },
    { offsetof(struct tcp_state, out_of_order_segments), COMBINE_COUNT },
    { offsetof(struct tcp_state, busy_ns), COMBINE_MEAN },
    { offsetof(struct tcp_state, window_limited_ns), COMBINE_MEAN },
    { offsetof(struct tcp_state, buffer_limited_ns), COMBINE_MEAN },
};

static struct opt_u64 *figure_at(void *object, size_t offset)
{
    return (void *)((char *)object + offset);
}

static struct opt_u64 figure_of(const void *object, size_t offset)
{
    return *(const struct opt_u64 *)(const void *)((const char *)object + offset);
}

void tcp_sum_add(struct tcp_sum *sum, const struct tcp_state *state)
{
    if (state->timestamps != ANSWER_UNKNOWN)
        sum->options = (struct tcp_state){ .timestamps = state->timestamps,
                                           .sack = state->sack,
                                           .window_scaling = state->window_scaling };
    for (size_t f = 0; f < TCP_FIGURES; f++) {
        const struct opt_u64 figure = figure_of(state, tcp_figures[f].offset);
        sum->values[f] += (double)u64_or(figure, 0);
        sum->known[f] += figure.known;
    }
}

struct tcp_state tcp_sum_state(const struct tcp_sum *sum, double scale)
{
    struct tcp_state all = sum->options;
    for (size_t f = 0; f < TCP_FIGURES; f++) {
        if (sum->known[f] == 0)
            continue;
        const bool mean = tcp_figures[f].combination == COMBINE_MEAN;
        *figure_at(&all, tcp_figures[f].offset) =
            known_u64(round_u64(sum->values[f] * (mean ? 1 / (double)sum->known[f] : scale)));
    }
    return all;
}

void tcp_state_subtract(struct tcp_state *state, const struct tcp_state *earlier)
{
    for (size_t f = 0; f < TCP_FIGURES; f++) {
        struct opt_u64 *figure = figure_at(state, tcp_figures[f].offset);
        if (tcp_figures[f].combination == COMBINE_COUNT)
            figure->value =
                excess_u64(figure->value, u64_or(figure_of(earlier, tcp_figures[f].offset), 0));
    }
}
