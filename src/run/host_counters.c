#include "run/host_counters.h"

#include <stddef.h>

enum blend { BLEND_COUNT, BLEND_SUM, BLEND_MEAN };

/* How each figure combines over flows. A count also grows over time. */
static const struct {
    size_t offset;
    enum blend blend;
} tcp_figures[] = {
    { offsetof(struct tcp_state, rtt_ns), BLEND_MEAN },
    { offsetof(struct tcp_state, min_rtt_ns), BLEND_MEAN },
    { offsetof(struct tcp_state, cwnd_bytes), BLEND_SUM },
    { offsetof(struct tcp_state, peer_window_bytes), BLEND_SUM },
    { offsetof(struct tcp_state, in_flight_bytes), BLEND_SUM },
    { offsetof(struct tcp_state, unsent_bytes), BLEND_SUM },
    { offsetof(struct tcp_state, mss_bytes), BLEND_MEAN },
    { offsetof(struct tcp_state, path_mtu_bytes), BLEND_MEAN },
    { offsetof(struct tcp_state, acked_bytes), BLEND_COUNT },
    { offsetof(struct tcp_state, sent_segments), BLEND_COUNT },
    { offsetof(struct tcp_state, retransmitted_segments), BLEND_COUNT },
    { offsetof(struct tcp_state, needless_retransmissions), BLEND_COUNT },
    { offsetof(struct tcp_state, reorderings), BLEND_COUNT },
    { offsetof(struct tcp_state, out_of_order_segments), BLEND_COUNT },
    { offsetof(struct tcp_state, busy_ns), BLEND_MEAN },
    { offsetof(struct tcp_state, window_limited_ns), BLEND_MEAN },
    { offsetof(struct tcp_state, buffer_limited_ns), BLEND_MEAN },
};

static struct opt_u64 *figure_at(void *object, size_t offset)
{
    return (void *)((char *)object + offset);
}

static struct opt_u64 figure_of(const void *object, size_t offset)
{
    return *(const struct opt_u64 *)(const void *)((const char *)object + offset);
}

struct tcp_state tcp_state_of(const int *fds, size_t count, size_t most)
{
    struct tcp_state all = { 0 };
    double sums[COUNT_OF(tcp_figures)] = { 0 };
    size_t known[COUNT_OF(tcp_figures)] = { 0 };
    const size_t asked = (size_t)min_u64(count, most);
    for (size_t i = 0; i < asked; i++) {
        struct tcp_state one = { 0 };
        os_tcp_state(fds[i * count / asked], &one);
        if (one.timestamps != ANSWER_UNKNOWN)
            all.timestamps = one.timestamps;
        for (size_t f = 0; f < COUNT_OF(tcp_figures); f++) {
            const struct opt_u64 figure = figure_of(&one, tcp_figures[f].offset);
            sums[f] += (double)u64_or(figure, 0);
            known[f] += figure.known;
        }
    }
    for (size_t f = 0; f < COUNT_OF(tcp_figures); f++) {
        if (known[f] == 0)
            continue;
        const double scale = tcp_figures[f].blend == BLEND_MEAN ? 1 / (double)known[f]
                                                                : (double)count / (double)asked;
        *figure_at(&all, tcp_figures[f].offset) = known_u64(round_u64(sums[f] * scale));
    }
    return all;
}

void tcp_state_subtract(struct tcp_state *state, const struct tcp_state *earlier)
{
    for (size_t f = 0; f < COUNT_OF(tcp_figures); f++) {
        struct opt_u64 *figure = figure_at(state, tcp_figures[f].offset);
        if (tcp_figures[f].blend == BLEND_COUNT)
            figure->value =
                excess_u64(figure->value, u64_or(figure_of(earlier, tcp_figures[f].offset), 0));
    }
}

struct opt_u64 cpu_time_ns(clockid_t clock)
{
    struct timespec used;
    if (clock_gettime(clock, &used) < 0)
        return UNKNOWN_U64;
    return known_u64((uint64_t)used.tv_sec * NS_PER_S + (uint64_t)used.tv_nsec);
}

static void read_cpu(struct gauges *gauges)
{
    gauges->process_ns = cpu_time_ns(CLOCK_PROCESS_CPUTIME_ID);
    gauges->cpu = os_cpu_snapshot();
}

/* This can wait seconds for a kernel lock, so it stays outside the time that CPU use covers. */
static void read_counters(struct gauges *gauges, const struct link *link)
{
    if (link)
        os_interface_counters(link, &gauges->interface);
    os_stack_counters(&gauges->stack);
}

void gauges_begin(struct gauges *start, const struct link *link)
{
    *start = (struct gauges){ 0 };
    read_counters(start, link);
    read_cpu(start);
}

static void store_changes(const struct record *record, const void *start, const void *end,
                          void *changes)
{
    for (size_t i = 0; i < record->field_count; i++) {
        const size_t offset = record->fields[i].offset;
        if (record->fields[i].type == FIELD_OPT_U64)
            *figure_at(changes, offset) =
                counter_delta(figure_of(start, offset), figure_of(end, offset));
    }
}

void gauges_end(const struct gauges *start, const struct link *link,
                struct observation *observation)
{
    struct gauges end = { 0 };
    read_cpu(&end);
    read_counters(&end, link);
    store_changes(&interface_counters_record, &start->interface, &end.interface,
                  &observation->interface);
    store_changes(&stack_counters_record, &start->stack, &end.stack, &observation->stack);
    os_cpu_usage(start->cpu, end.cpu, &observation->cpu);
    observation->cpu.process_ns = counter_delta(start->process_ns, end.process_ns);
    gauges_close(&end);
}

void gauges_close(struct gauges *gauges)
{
    os_cpu_snapshot_free(gauges->cpu);
    gauges->cpu = NULL;
}
