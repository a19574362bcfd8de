#include "run/host_counters.h"

#include <stdlib.h>

#include "net/socket.h"

struct tcp_state tcp_state_of(const struct worker_set *set, const struct flow_group *group,
                              size_t most)
{
    struct tcp_sum sum = { 0 };
    const size_t asked = (size_t)min_u64(group->flow_count, most);
    for (size_t i = 0; i < asked; i++) {
        const int fd = set->flows[group->first_flow + i * group->flow_count / asked].fd;
        const struct tcp_state one = socket_state(fd, set->config->spec.transport);
        tcp_sum_add(&sum, &one);
    }
    return tcp_sum_state(&sum, (double)group->flow_count / (double)asked);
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
        const struct field *field = &record->fields[i];
        const struct opt_u64 *before = (const void *)((const char *)start + field->offset);
        const struct opt_u64 *after = (const void *)((const char *)end + field->offset);
        if (field->type == FIELD_OPT_U64)
            *(struct opt_u64 *)(void *)((char *)changes + field->offset) =
                counter_delta(*before, *after);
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
