#include "run/host_counters.h"

#include <stdlib.h>

#include "net/socket.h"

enum combination { COMBINE_COUNT, COMBINE_SUM, COMBINE_MEAN };

/* How each figure combines over flows. A count also grows over time. */
static const struct {
    size_t offset;
    enum combination combination;
} tcp_figures[] = {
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

struct tcp_state tcp_state_of(const struct worker_set *set, const struct flow_group *group,
                              size_t most)
{
    const size_t count = group->flow_count;
    struct tcp_state all = { 0 };
    double sums[COUNT_OF(tcp_figures)] = { 0 };
    size_t known[COUNT_OF(tcp_figures)] = { 0 };
    const size_t asked = (size_t)min_u64(count, most);
    for (size_t i = 0; i < asked; i++) {
        const int fd = set->flows[group->first_flow + i * count / asked].fd;
        const struct tcp_state one = socket_state(fd, set->config->spec.transport);
        if (one.timestamps != ANSWER_UNKNOWN) {
            all.timestamps = one.timestamps;
            all.sack = one.sack;
            all.window_scaling = one.window_scaling;
        }
        for (size_t f = 0; f < COUNT_OF(tcp_figures); f++) {
            const struct opt_u64 figure = figure_of(&one, tcp_figures[f].offset);
            sums[f] += (double)u64_or(figure, 0);
            known[f] += figure.known;
        }
    }
    for (size_t f = 0; f < COUNT_OF(tcp_figures); f++) {
        if (known[f] == 0)
            continue;
        const double scale = tcp_figures[f].combination == COMBINE_MEAN
                                 ? 1 / (double)known[f]
                                 : (double)count / (double)asked;
        *figure_at(&all, tcp_figures[f].offset) = known_u64(round_u64(sums[f] * scale));
    }
    return all;
}

void tcp_state_subtract(struct tcp_state *state, const struct tcp_state *earlier)
{
    for (size_t f = 0; f < COUNT_OF(tcp_figures); f++) {
        struct opt_u64 *figure = figure_at(state, tcp_figures[f].offset);
        if (tcp_figures[f].combination == COMBINE_COUNT)
            figure->value =
                excess_u64(figure->value, u64_or(figure_of(earlier, tcp_figures[f].offset), 0));
    }
}

static void read_cpu(struct host_counters *counters)
{
    counters->process_ns = clock_read_ns(CLOCK_PROCESS_CPUTIME_ID);
    if (!os_cpu_read(&counters->cpu))
        counters->cpu.core_count = 0;
}

/* This can wait seconds for a kernel lock, so it stays outside the time that CPU use covers. */
static void read_counters(struct host_counters *counters, const struct link *link)
{
    if (link)
        os_interface_counters(link, &counters->interface);
    os_stack_counters(&counters->stack);
}

void host_counters_begin(struct host_counters *start, const struct link *link)
{
    host_counters_close(start);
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

void host_counters_end(const struct host_counters *start, const struct link *link,
                       struct observation *observation)
{
    struct host_counters end = { 0 };
    read_cpu(&end);
    read_counters(&end, link);
    store_changes(&interface_counters_record, &start->interface, &end.interface,
                  &observation->interface);
    store_changes(&stack_counters_record, &start->stack, &end.stack, &observation->stack);
    os_cpu_usage(&start->cpu, &end.cpu, &observation->cpu);
    observation->cpu.process_ns = counter_delta(start->process_ns, end.process_ns);
    host_counters_close(&end);
}

void host_counters_close(struct host_counters *counters)
{
    free(counters->cpu.cores);
    *counters = (struct host_counters){ 0 };
}
