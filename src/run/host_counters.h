/* Reads what the system knows of a run, and turns absolute readings into changes. */
#ifndef NETPROOF_RUN_HOST_COUNTERS_H
#define NETPROOF_RUN_HOST_COUNTERS_H

#include "model/tcp_state.h"
#include "os/os.h"
#include "run/worker_set.h"

struct host_counters {
    struct interface_counters interface;
    struct stack_counters stack;
    struct cpu_snapshot cpu;
    struct opt_u64 process_ns;
};

/* `start` is zeroed, or holds an earlier reading. `link` may be NULL. */
void host_counters_begin(struct host_counters *start, const struct link *link);
/* Fills the counters and the CPU use with the change since host_counters_begin. */
void host_counters_end(const struct host_counters *start, const struct link *link,
                       struct observation *observation);
/* Accepts zeroed counters. */
void host_counters_close(struct host_counters *counters);

/* The state of a group's connections together, estimated from at most `most` of them. */
struct tcp_state tcp_state_of(const struct worker_set *set, const struct flow_group *group,
                              size_t most);

#endif
