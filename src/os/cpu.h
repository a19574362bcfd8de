/* CPU time in a form common to all systems. */
#ifndef NETPROOF_OS_CPU_H
#define NETPROOF_OS_CPU_H

#include <stddef.h>

#include "base/opt.h"

enum core_state {
    CORE_USER,
    CORE_SYSTEM,
    CORE_IDLE,
    CORE_IRQ,
    CORE_IOWAIT,
    CORE_SOFTIRQ,
    CORE_STEAL,
    CORE_STATES,
};

struct core_time {
    uint64_t id;
    uint64_t ticks[CORE_STATES]; /* in any one unit; the states do not overlap */
    bool off_limits;             /* this process may not run there */
};

/* The machine's CPU time and this process's CPU quota at one moment. */
struct cpu_snapshot {
    struct core_time *cores; /* by rising id; built with list_grow */
    size_t core_count;
    enum core_state last_state; /* the system does not tell the later ones apart */
    struct opt_u64 throttled_ns;
};

#endif
