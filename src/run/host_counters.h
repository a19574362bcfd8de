/* Reads what the system knows of a run, and turns absolute readings into changes. */
#ifndef NETPROOF_RUN_HOST_COUNTERS_H
#define NETPROOF_RUN_HOST_COUNTERS_H

#include <time.h>

#include "model/trial.h"
#include "os/os.h"

struct opt_u64 cpu_time_ns(clockid_t clock);

struct gauges {
    struct interface_counters interface;
    struct stack_counters stack;
    struct cpu_snapshot *cpu;
    struct opt_u64 process_ns;
};

/* `link` may be NULL. */
void gauges_begin(struct gauges *start, const struct link *link);
/* Fills the counters and the CPU use with the change since gauges_begin. */
void gauges_end(const struct gauges *start, const struct link *link,
                struct observation *observation);
/* Accepts zeroed gauges. */
void gauges_close(struct gauges *gauges);

/* The state of `count` connections together, estimated from at most `most` of them. */
struct tcp_state tcp_state_of(const int *fds, size_t count, size_t most);
/* Takes the counts of an earlier reading from `state`. */
void tcp_state_subtract(struct tcp_state *state, const struct tcp_state *earlier);

#endif
